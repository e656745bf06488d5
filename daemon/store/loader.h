/* Reading packs back: their indexes, and then extents. The extents of one pack share a read, and a worker checks and
 * decompresses them. The store owns the loads. Only the loop's thread may call it. */
#ifndef STORE_LOADER_H
#define STORE_LOADER_H

#include "store/index.h"

/* Reads the indexes of those of its packs that have none, if it has handles or pieces are sought. */
void loader_read_indexes(struct cached_version *version);
/* A pack could not be read, with this errno, which is EBADMSG for damage. It is dropped or set aside. */
void loader_take_error(struct cached_pack *pack, int error);

/* Until then the version seems to have less than it does. */
bool store_is_indexed(const struct store_handle *handle);
/* Has every pack's index read, once, and this handle count as indexed only after that. */
void store_seek_pieces(struct store_handle *handle);
/* Asks for an extent on disk to be read and checked. Those asked for before store_start_loads() share reads. */
void store_load(struct store_handle *handle, const struct store_extent *extent, bool wants_bytes);
void store_start_loads(struct store *store);

#endif
