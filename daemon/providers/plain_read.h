/* Reads a range of a plain .drft file, whatever form its origin has it in. Where the file has an index, the range is
 * put together from pieces: each is found by the hash in its page, verified by the fetcher, and decoded on a worker.
 * Callers own their reads. Only the loop's thread may call it. */
#ifndef PROVIDERS_PLAIN_READ_H
#define PROVIDERS_PLAIN_READ_H

#include "base/pool.h"
#include "drftz/drftz.h"
#include "fetch/fetch.h"
#include "store/ranges.h"

/* The index of one version. It is reference counted, as a worker may still be decoding when the file closes. */
struct indexed_file {
    struct drftz_index index;
    struct loop *loop;
    struct pool *pool;
    unsigned references;
    bool is_warm; /* the disk cache had some of its pages, and so may have any piece */
};

/* Takes NULL. */
void indexed_file_release(struct indexed_file *file);

/* `read` is filled in and called back as for fetch_start(), without `hash` or `keep`. Zero the rest. */
struct plain_read {
    struct fetch_read read;
    struct piece_reads *pieces;
};

/* In these calls `file` is NULL for a file without an index. It and the version must outlast the read. */
void plain_read_start(struct version *version, struct indexed_file *file, struct plain_read *read);
/* Reads no range, but those of the index's pages that the disk cache has. After that, every cached piece of theirs
 * counts as this version's: it is on disk, it can be kept, and it is not evicted with the version that fetched it. */
void plain_read_cached_pages(struct version *version, struct indexed_file *file, struct plain_read *read);
/* These two are harmless on a read that is not running. */
void plain_read_set_priority(struct plain_read *read, uint32_t priority);
void plain_read_cancel(struct plain_read *read);

static inline bool plain_read_is_running(const struct plain_read *read)
{
    return read->read.pending || read->pieces;
}

/* The first offset, from `offset` on, at which a read can end without fetching more than it uses. */
uint64_t plain_round_up(const struct indexed_file *file, uint64_t offset);
/* Adds the ranges of the origin's file that a read needs besides the root. Returns their bytes, without the pages. */
uint64_t plain_stored_ranges(const struct indexed_file *file, uint64_t offset, uint64_t length,
                             struct byte_ranges *ranges);

#endif
