/* When to believe that a server has a new version.
 *
 * A reply whose stamp is not the known version's is a miss, and its bytes are never used for that version. One miss
 * proves little, as there are three causes:
 *
 * - The file has changed. Then the next probes all show one new stamp, and it is believed.
 * - Mirrors disagree. Their bytes may be the same or not, and no sample could prove it, so the origin stays with its
 *   version and asks again after each miss, for as long as some mirror still has it.
 * - The server makes up part of the stamp anew for each reply, or each second. That part is ignored from then on, until
 *   it is seen to hold still.
 *
 * All zeroes is a new vote. The caller owns it and hands in the time. Pure. */
#ifndef FETCH_VOTE_H
#define FETCH_VOTE_H

#include "fetch/stamp.h"

enum {
    VOTE_CANDIDATES = 8
};

struct vote_candidate {
    uint64_t key; /* a hash of its stamp */
    uint64_t first_ns;
    unsigned probes;
    bool was_believed;
};

struct version_vote {
    unsigned ignored; /* STAMP_* parts: take them out of every stamp before it is compared or handed in */
    unsigned misses;  /* since the known version was last seen */
    bool mirrors_disagree;

    struct vote_candidate candidates[VOTE_CANDIDATES]; /* the latest first */
    struct stamp latest;                               /* the first of them */
    unsigned equal_probes, novel_probes;               /* in a row: with one stamp; with one never seen before */
    unsigned short_lives;                              /* versions in a row that were replaced at once */
    uint64_t first_miss_ns, believed_ns, confirmed_ns;
    uint64_t whole_key, whole_since_ns; /* the latest probe's stamp with nothing ignored */
};

enum vote_result {
    VOTE_PROBE_AGAIN,
    VOTE_BELIEVE,
    VOTE_KEEPS_CHANGING, /* the bytes themselves: report it, and probe again after a while */
};

/* Takes every probe's stamp with nothing ignored, before the calls below. */
void vote_watch(struct version_vote *vote, const struct stamp *whole, uint64_t now_ns);
/* A request that was sent at `sent_ns` has found the known version. */
void vote_hit(struct version_vote *vote, bool is_probe, uint64_t sent_ns, uint64_t now_ns);
/* A read has missed, or a probe that brought too little to judge by. Returns whether to simply make it again. */
bool vote_miss(struct version_vote *vote, uint64_t now_ns);
/* A probe has missed. `is_expected` if someone has asked for the check, and so may know of a change. */
enum vote_result vote_probe(struct version_vote *vote, const struct stamp *known, const struct stamp *seen,
                            bool is_expected, uint64_t now_ns);

#endif
