/* Eviction goes by whole packs, so a few kept bytes could pin a great many others. When such a pack's turn comes, its
 * kept bytes are copied to a new one, and only then is it removed. The store owns the work. Only the loop's thread may
 * call it. */
#ifndef STORE_TRIMMER_H
#define STORE_TRIMMER_H

#include "store/index.h"

/* Starts to trim a pack, if that is the next step in making room for `bytes` more. The store `is_writing` until `then`
 * is called. */
bool trimmer_start(struct store *store, uint64_t bytes, void (*then)(struct store *store));

#endif
