#include "id_cache.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>

static int by_id(const void *a, const void *b)
{
    wc_id left = ((const struct id_cache_entry *)a)->id, right = ((const struct id_cache_entry *)b)->id;
    return (left > right) - (left < right);
}

void *id_cache_find(const struct id_cache *store, wc_id id)
{
    struct id_cache_entry **found = tfind(&(struct id_cache_entry){.id = id}, &store->root, by_id);
    return found ? *found : NULL;
}

void *id_cache_hold(struct id_cache *store, wc_id id, size_t size)
{
    struct id_cache_entry *thing = id_cache_find(store, id);
    if (!thing) {
        thing = allocate(1, size);
        *thing = (struct id_cache_entry){.id = id, .store = store};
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
