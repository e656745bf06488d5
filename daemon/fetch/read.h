/* Reads, from their start to their callback. A pending read belongs to its caller's struct fetch_read, and holds its
 * version. Only the loop's thread may call it. */
#ifndef FETCH_READ_H
#define FETCH_READ_H

#include "fetch/verify.h"
#include "fetch/version.h"

struct pending_read {
    struct fetch_read *read;
    struct version *version;
    struct indexed_span span;
    struct byte_ranges missing;
    struct byte_ranges unwritten; /* of a read without a buffer: in the store, and not yet on disk */
    uint32_t serial;
    struct queue_place review_place, queue_place;
    bool is_finished, awaits_index, is_leading;
    enum fetch_result result;
    struct error *error;
    struct list link;

    /* Of a piece. Its bytes gather here, and go to the caller and the store once they match. */
    uint8_t *piece;
    struct verification *verification;
    unsigned mismatches;
    bool is_verified, took_stored_bytes;
};

static inline unsigned pending_tier(const struct pending_read *pending)
{
    return pending->read->priority >> 24;
}

void pending_review_soon(struct pending_read *pending);
/* The first run of `within` that it misses and that is neither in the store nor in flight. */
struct byte_range pending_first_absent(const struct pending_read *pending, struct byte_range within);

/* Has the reads of a URL's version go through the disk cache. */
void reads_open_cache(struct version *version, uint64_t file_key);
/* Gives bytes to the reads that miss them, and to the store. Returns whether any read wanted them. */
bool reads_deliver(struct version *version, uint64_t offset, const uint8_t *bytes, size_t length);
/* These bytes will not come as was thought. */
void reads_review_range(struct version *version, struct byte_range range);
/* The version cannot be fetched any more. */
void reads_review_queue(struct version *version);
/* Ends those that miss any of these bytes with FETCH_FAILED. */
void reads_fail(struct version *version, struct byte_range range, const struct error *error);

/* Steps of the fetcher's turn. */
void reads_review(struct fetcher *fetcher);
void reads_call_back(struct fetcher *fetcher);

#endif
