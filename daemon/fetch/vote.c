#include "fetch/vote.h"

#include <string.h>

#include "base/clock.h"

enum {
    EQUAL_PROBES_TO_BELIEVE = 3,
    NOVEL_PROBES_TO_IGNORE = 5,
    /* With n mirrors picked at random, this many times n misses in a row happen by chance under once in 3,000. */
    MISSES_FOR_EACH_MIRROR = 8,
    SHORT_LIVES_TO_IGNORE = 4,
    SHORT_LIVES_TO_REPORT = 8,
    /* Dates count in seconds, so a stamp that lasts longer than this is not made from the time of the reply. */
    STEADY_MS = 1500,
    SHORT_LIFE_MS = 10000,
};

void vote_watch(struct version_vote *vote, const struct stamp *whole, uint64_t now_ns)
{
    uint64_t key = stamp_hash(0, whole);
    if (key != vote->whole_key) {
        vote->whole_key = key;
        vote->whole_since_ns = now_ns;
    } else if (now_ns - vote->whole_since_ns >= STEADY_MS * NS_PER_MS) {
        vote->ignored = 0;
    }
}

static void start_afresh(struct version_vote *vote)
{
    vote->misses = vote->equal_probes = vote->novel_probes = 0;
}

void vote_hit(struct version_vote *vote, bool is_probe, uint64_t sent_ns, uint64_t now_ns)
{
    /* A reply that was on its way at the first miss may be from before a change. */
    if (vote->misses && sent_ns < vote->first_miss_ns)
        return;
    vote->mirrors_disagree |= vote->misses > 0;
    vote->confirmed_ns = is_probe ? now_ns : vote->confirmed_ns;
    start_afresh(vote);
}

static unsigned misses_to_give_up(const struct version_vote *vote)
{
    unsigned mirrors = 1;
    for (size_t i = 0; i < VOTE_CANDIDATES; i++)
        mirrors += vote->candidates[i].probes > 1;
    return MISSES_FOR_EACH_MIRROR * (unsigned)max_u64(mirrors, 2);
}

bool vote_miss(struct version_vote *vote, uint64_t now_ns)
{
    if (!vote->misses++)
        vote->first_miss_ns = now_ns;
    return vote->mirrors_disagree && vote->misses < misses_to_give_up(vote) / 2;
}

static struct vote_candidate *count_probe(struct version_vote *vote, const struct stamp *seen, uint64_t now_ns)
{
    uint64_t key = stamp_hash(0, seen);
    size_t at = 0;
    while (at < VOTE_CANDIDATES - 1 && vote->candidates[at].key != key)
        at++;
    struct vote_candidate candidate = vote->candidates[at];
    if (candidate.key != key)
        candidate = (struct vote_candidate){.key = key, .first_ns = now_ns};
    vote->equal_probes = at == 0 && candidate.probes ? vote->equal_probes + 1 : 1;
    vote->novel_probes = candidate.probes ? 0 : vote->novel_probes + 1;
    candidate.probes++;
    memmove(vote->candidates + 1, vote->candidates, at * sizeof candidate);
    vote->candidates[0] = candidate;
    vote->latest = *seen;
    return &vote->candidates[0];
}

static bool start_ignoring(struct version_vote *vote, unsigned parts)
{
    if (!(parts & ~vote->ignored))
        return false;
    vote->ignored |= parts;
    vote->short_lives = 0;
    vote->believed_ns = 0;
    vote->mirrors_disagree = false;
    start_afresh(vote);
    return true;
}

enum vote_result vote_probe(struct version_vote *vote, const struct stamp *known, const struct stamp *seen,
                            bool is_expected, uint64_t now_ns)
{
    unsigned varying = stamp_idle_differences(&vote->latest, seen);
    struct vote_candidate *candidate = count_probe(vote, seen, now_ns);
    vote_miss(vote, now_ns);
    if (vote->novel_probes >= NOVEL_PROBES_TO_IGNORE)
        return start_ignoring(vote, varying) ? VOTE_PROBE_AGAIN : VOTE_KEEPS_CHANGING;
    bool is_unanimous = !vote->mirrors_disagree && vote->equal_probes >= EQUAL_PROBES_TO_BELIEVE;
    if (!is_unanimous && (vote->misses < misses_to_give_up(vote) || candidate->probes == 1))
        return VOTE_PROBE_AGAIN;

    bool was_short = vote->believed_ns && now_ns - vote->believed_ns < SHORT_LIFE_MS * NS_PER_MS &&
                     vote->confirmed_ns - vote->believed_ns < STEADY_MS * NS_PER_MS;
    bool is_steady = candidate->was_believed || now_ns - candidate->first_ns >= STEADY_MS * NS_PER_MS;
    unsigned short_lives = (was_short || vote->short_lives >= SHORT_LIVES_TO_REPORT) && !is_steady && !is_expected
                               ? vote->short_lives + 1
                               : 0;
    if (short_lives >= SHORT_LIVES_TO_IGNORE && start_ignoring(vote, stamp_idle_differences(known, seen)))
        return VOTE_PROBE_AGAIN;
    if (short_lives > SHORT_LIVES_TO_REPORT)
        return VOTE_KEEPS_CHANGING;
    candidate->was_believed = true;
    vote->short_lives = short_lives;
    vote->believed_ns = vote->confirmed_ns = now_ns;
    vote->mirrors_disagree = false;
    start_afresh(vote);
    return VOTE_BELIEVE;
}
