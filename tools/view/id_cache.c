#include "id_cache.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>

static int by_id(const void *a, const void *b)
{
    wc_id left = ((const struct id_cache_entry *)a)->id, right = ((const struct id_cache_entry *)b)->id;
    return (left > right) - (left < right);
}

void *id_cache_hold(struct id_cache *store, wc_id id, size_t size)
{
    struct id_cache_entry key = {.id = id, .store = store};
    struct id_cache_entry **found = tfind(&key, &store->root, by_id);
    struct id_cache_entry *thing = found ? *found : allocate(1, size);
    if (!found) {
        *thing = key;
        if (!tsearch(thing, &store->root, by_id))
            out_of_memory();
    }
    thing->references++;
    return thing;
}

bool id_cache_release(void *thing)
{
    struct id_cache_entry *stored = thing;
    assert(!stored || stored->references > 0);
    if (!stored || --stored->references)
        return false;
    tdelete(stored, &stored->store->root, by_id);
    return true;
}
