/* Things that are kept by id for as long as something holds them. Equal ids mean equal contents, so what is in a
 * store stays right across frames, reconnects and new versions of a world. All zeroes is an empty store. */
#ifndef VIEW_STORE_H
#define VIEW_STORE_H

#include <worldcache.h>

#include "common.h"

struct store {
    void *root;
};

/* The start of each thing's own struct. */
struct stored {
    wc_id id;
    uint32_t holds; /* 1 just after store_hold() has made it */
    struct store *store;
};

/* Finds a thing, or makes one of `size` bytes that is zeroed past its `struct stored`. */
void *store_hold(struct store *store, wc_id id, size_t size);

/* True after the last hold: the thing has left its store, and the caller frees it. Takes NULL. */
bool store_drop(void *thing);

#endif
