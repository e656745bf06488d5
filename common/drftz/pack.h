/* Whole files in memory: gives a plain one its index, packs it, and takes it out again. Bytes that are given are
 * aligned to 4, and those that are returned are the caller's to free(). Any thread may call; the first two calls use
 * every core. The same bytes always give the same result, as long as zstd's version is the same. */
#ifndef DRFTZ_PACK_H
#define DRFTZ_PACK_H

#include "drft/writer.h"
#include "drftz/drftz.h"

/* As drft_writer_finish(), with an index in a WCHS chunk. */
uint8_t *drftz_writer_finish(struct drft_writer *writer, size_t *length, struct error *error);

/* Called now and then, on the caller's thread. */
struct drftz_progress {
    void (*show)(void *context, uint64_t done, uint64_t total);
    void *context;
};

/* Only the file's header and table must be valid. `progress` may be NULL. */
uint8_t *drftz_pack(const void *file, size_t length, size_t *packed_length, const struct drftz_progress *progress,
                    struct error *error);

/* Reads the index of a file of any kind, and adds all its pages. For a file with none, the index is all zeroes. */
bool drftz_open(struct drftz_index *index, const void *file, size_t length, struct error *error);

/* Checks every piece of the file that an index was opened from, and decodes them into `plain`, which takes the index's
 * `plain_bytes`. For a plain file it is NULL. */
bool drftz_unpack(const struct drftz_index *index, const void *file, void *plain, struct error *error);

/* The two together, for a file of any kind. A packed one gives `unpacked`, of at most `limit_bytes`, and its new
 * `length`. For any other, and after an error, `unpacked` is NULL. */
bool drftz_read_whole(const void *file, size_t *length, uint64_t limit_bytes, uint8_t **unpacked, struct error *error);

#endif
