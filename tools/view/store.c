#include "store.h"

#include <search.h>
#include <stdlib.h>

static int by_id(const void *a, const void *b)
{
    wc_id left = ((const struct stored *)a)->id, right = ((const struct stored *)b)->id;
    return (left > right) - (left < right);
}

void *store_hold(struct store *store, wc_id id, size_t size)
{
    struct stored key = {.id = id, .store = store};
    struct stored **found = tfind(&key, &store->root, by_id);
    struct stored *thing = found ? *found : allocate(1, size);
    if (!found) {
        *thing = key;
        if (!tsearch(thing, &store->root, by_id))
            out_of_memory();
    }
    thing->holds++;
    return thing;
}

bool store_drop(void *thing)
{
    struct stored *stored = thing;
    if (!stored || --stored->holds)
        return false;
    tdelete(stored, &stored->store->root, by_id);
    return true;
}
