/* New bytes' way to the disk: they gather in a pack, which is compressed, given room and written. A pack is written
 * under its own name, since one that is cut short fails its checks like any other damage. A few that cannot be written
 * stay in memory, and are tried again. The store owns the bytes. Only the loop's thread may call it. */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "store/index.h"

/* Copies those of the bytes that the version does not have. They are written after a moment, or on a flush. */
void store_add(struct store_handle *handle, uint64_t offset, const uint8_t *bytes, size_t length);
/* The same for bytes that have been checked against their hash, so that other versions can link to them. */
void store_add_piece(struct store_handle *handle, struct byte_range range, uint64_t piece_key, const uint8_t *bytes);
void writer_flush(struct cached_version *version);
/* Tries now to write an extent that is only in memory, with its neighbours. The version must be one that may be
 * stored, in a cache that is on. */
void store_write_again(const struct store_extent *extent);
/* Goes on with writing, and with getting within the limit. */
void writer_continue(struct store *store);
/* Tries a write again that has failed. Once one works, the others follow. */
void writer_retry(struct store *store);

#endif
