/* Things that are kept by id, with a reference count. Equal ids mean equal contents, so what is in a cache stays right
 * across frames, reconnects and new versions of a world. All zeroes is an empty cache. See common.h for memory and
 * threads. */
#ifndef VIEW_ID_CACHE_H
#define VIEW_ID_CACHE_H

#include <worldcache.h>

#include "common.h"

struct id_cache {
    void *root;
};

/* The start of each thing's own struct. */
struct id_cache_entry {
    wc_id id;
    uint32_t references; /* 1 just after id_cache_hold() has made it */
    struct id_cache *store;
};

/* Finds a thing, or makes one of `size` bytes that is zeroed past its `struct id_cache_entry`. */
void *id_cache_hold(struct id_cache *store, wc_id id, size_t size);

/* NULL when it is not there. It takes no reference. */
void *id_cache_find(const struct id_cache *store, wc_id id);

/* True after the last reference: the thing has left its cache, and the caller frees it. Takes NULL. */
bool id_cache_release(void *thing);

#endif
