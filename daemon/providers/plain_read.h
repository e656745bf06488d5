/* Reads a range of a plain .drft file, whatever form its origin has it in. Where the file has an index, the range is
 * put together from pieces: each is found by its hash, verified by the fetcher, and decoded on a worker.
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
};

/* Takes NULL. */
void indexed_file_release(struct indexed_file *file);

/* `read` is filled in and called back as for fetch_start(), without `hash` or `keep`. Zero the rest. */
struct plain_read {
    struct fetch_read read;
    struct piece_reads *pieces;
};

/* In these calls `file` is NULL for a file without an index. It and the version must outlast the read. The pages of the
 * range have been added. */
void plain_read_start(struct version *version, struct indexed_file *file, struct plain_read *read);
/* Reads no range, but adds pages to the index: those listed, or all for NULL. After that, every cached piece of theirs
 * counts as this version's: it is on disk, it can be kept, and it is not evicted with the version that fetched it. */
void plain_read_pages(struct version *version, struct indexed_file *file, struct plain_read *read,
                      const uint32_t *pages, size_t count);
/* The latter, for a page that is added already. */
void plain_find_pieces(struct version *version, const struct drftz_page *page);
/* These two are harmless on a read that is not running. */
void plain_read_set_priority(struct plain_read *read, uint32_t priority);
void plain_read_cancel(struct plain_read *read);

static inline bool plain_read_is_running(const struct plain_read *read)
{
    return read->read.pending || read->pieces;
}

/* The first offset, from `offset` on, at which a read can end without fetching more than it uses. */
uint64_t plain_round_up(const struct indexed_file *file, uint64_t offset);
/* Adds the ranges of the origin's file that a read needs besides the index, and returns their bytes. It knows of none
 * where the page has not been added. */
uint64_t plain_stored_ranges(const struct indexed_file *file, uint64_t offset, uint64_t length,
                             struct byte_ranges *ranges);
/* About what that would return for a chunk that is not known yet. */
uint64_t plain_guess_stored_bytes(const struct indexed_file *file, const struct drft_chunk *chunk);
/* Adds the ranges of the origin's file that a running read has yet to get. */
void plain_read_awaited(const struct plain_read *read, struct byte_ranges *ranges);

#endif
