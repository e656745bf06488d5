#include "fetch/compare.h"

#include "base/hash.h"
#include "fetch/read.h"
#include "store/loader.h"

/* Each check takes other samples. One that someone has asked for takes more, since they may know of a change. */
enum {
    SAMPLES = 32,
    SAMPLE_BYTES = 8 << 10,
    ASKED_SAMPLES = 256,
    ASKED_SAMPLE_BYTES = 64 << 10,
};

/* It is read twice: from the cache, and then from the server. */
struct byte_sample {
    struct fetch_read read;
    struct comparison *comparison;
    uint64_t cached_hash;
};

struct comparison {
    struct origin *origin;
    struct version *version;
    VECTOR(struct byte_sample) samples;
    size_t unfinished;
    struct list checks; /* that wait for it */
    struct list link;   /* in the fetcher's `comparisons`, until its samples are chosen */
};

void comparison_cancel(struct origin *origin)
{
    struct comparison *comparison = origin->comparison;
    if (!comparison)
        return;
    VECTOR_EACH (sample, &comparison->samples) {
        fetch_cancel(&sample->read);
        free(sample->read.buffer);
    }
    if (comparison->version->awaits_comparison)
        reads_review_range(comparison->version, (struct byte_range){0, comparison->version->stamp.size});
    comparison->version->awaits_comparison = false;
    list_move_all(&origin->running_checks, &comparison->checks);
    list_remove(&comparison->link);
    version_release(comparison->version);
    VECTOR_FREE(&comparison->samples);
    free(comparison);
    origin->comparison = NULL;
}

static void end(struct comparison *comparison, bool is_whole)
{
    struct origin *origin = comparison->origin;
    struct version *version = comparison->version;
    list_move_all(version->is_disproved ? &origin->new_checks : &origin->answered_checks, &comparison->checks);
    origin->check_failed = origin->has_error;
    origin_has_news(origin);
    if (is_whole)
        version->compared_ns = clock_now_ns();
    if (version->is_disproved)
        version_suspect(version);
    comparison_cancel(origin);
}

static void arrived(struct fetch_read *read, enum fetch_result result, UNUSED const struct error *error)
{
    struct byte_sample *sample = CONTAINER_OF(read, struct byte_sample, read);
    struct comparison *comparison = sample->comparison;
    uint64_t hash = result == FETCH_DONE ? hash_bytes(0, read->buffer, read->length) : 0;
    if (result != FETCH_DONE) {
        end(comparison, false);
    } else if (read->comparing == FETCH_CACHED_SIDE) {
        sample->cached_hash = hash;
        read->comparing = FETCH_SERVER_SIDE;
        fetch_start(comparison->version, read);
    } else {
        comparison->version->is_disproved = hash != sample->cached_hash;
        if (comparison->version->is_disproved || !--comparison->unfinished)
            end(comparison, true);
    }
}

static void add_sample(struct comparison *comparison, uint64_t offset, uint64_t length)
{
    struct fetch_read read = {.offset = offset,
                              .length = length,
                              .buffer = memory_allocate(length),
                              .priority = comparison->version->awaits_comparison ? 0 : (uint32_t)LAST_TIER << 24,
                              .comparing = FETCH_CACHED_SIDE,
                              .done = arrived};
    VECTOR_PUSH(&comparison->samples, (struct byte_sample){read, comparison});
}

/* The cached bytes are counted as if they lay end to end, and a sample starts at every `stride` of them. Where there
 * are few, the samples meet and so cover them all. */
static void choose_samples(struct comparison *comparison)
{
    struct version *version = comparison->version;
    bool is_asked = !list_is_empty(&comparison->checks);
    struct byte_ranges cached = {0};
    VECTOR_EACH (extent, &version->cache.version->extents)
        ranges_add(&cached, extent->range);
    ranges_remove(&cached, stamp_head_range(&version->stamp));
    uint64_t length = is_asked ? ASKED_SAMPLE_BYTES : SAMPLE_BYTES;
    uint64_t stride = max_u64(ranges_total(&cached) / (is_asked ? ASKED_SAMPLES : SAMPLES), length);
    uint64_t phase = hash_number(version->identity, clock_now_ns()) % stride;
    VECTOR_EACH (run, &cached) {
        for (uint64_t at = run->start, step; at < run->end; at += step, phase = (phase + step) % stride) {
            step = min_u64((phase < length ? length : stride) - phase, run->end - at);
            if (phase < length)
                add_sample(comparison, at, step);
        }
    }
    VECTOR_FREE(&cached);
}

void comparisons_continue(struct fetcher *fetcher)
{
    LIST_EACH (comparison, &fetcher->comparisons, struct comparison, link) {
        if (!store_is_indexed(&comparison->version->cache))
            continue;
        list_remove(&comparison->link);
        choose_samples(comparison);
        comparison->unfinished = comparison->samples.count;
        VECTOR_EACH (sample, &comparison->samples)
            fetch_start(comparison->version, &sample->read);
        if (!comparison->unfinished)
            end(comparison, true);
    }
}

/* Such a server is also probed after each download, and those probes take no samples. */
void comparison_start_if_due(struct origin *origin, struct version *version)
{
    bool is_running = origin->comparison && origin->comparison->version == version;
    bool is_stale = !version->compared_ns || (origin->check_interval_ms && clock_now_ns() - version->compared_ns >=
                                                                               origin->check_interval_ms * NS_PER_MS);
    if (list_is_empty(&origin->running_checks) && (is_running || !is_stale))
        return;
    comparison_cancel(origin);
    struct comparison *comparison = origin->comparison = NEW(struct comparison);
    *comparison = (struct comparison){.origin = origin, .version = version_hold(version)};
    list_init(&comparison->checks);
    list_move_all(&comparison->checks, &origin->running_checks);
    list_push_back(&origin->fetcher->comparisons, &comparison->link);
    /* What an earlier run cached may be of another version, so nothing new joins it before it has been compared. */
    version->awaits_comparison = !version->compared_ns;
    if (version->awaits_comparison)
        reads_review_queue(version);
    fetcher_wake(origin->fetcher);
}
