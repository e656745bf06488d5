/* The placed objects of the chunks that a source has lately built from, with the least recently used out first. It
 * follows each edit in place, so showing one reads nothing from the save, however many objects stand beside it.
 *
 * Only the loop's thread may call it. A list that is held does not change, and any thread may read it. */
#ifndef PROVIDERS_OBJECT_CACHE_H
#define PROVIDERS_OBJECT_CACHE_H

#include "providers/generated.h"

/* A path names a part of a chunk: WHOLE_CHUNK, and then a bit for each halving. Halving goes by x and z in turn, down
 * to a square metre, and then by id, for objects that share a spot. */
enum {
    WHOLE_CHUNK = 1,
    PLACE_STEPS = 12,
    PATH_STEPS = 20,
};

struct placed_object {
    wc_scattered instance; /* relative to its chunk's least corner, at a height of 0 */
    uint64_t hash;         /* of that and its kind */
    uint32_t kind;         /* index into the cache's kinds */
    uint32_t path;         /* of the least part that it could be in */
};

struct chunk_objects {
    uint64_t key;
    uint64_t hash; /* as its node has it in the editor's tree */
    /* By id. One whose kind the config has dropped stays in the save, with nothing to show, and is left out. */
    VECTOR(struct placed_object) list;
    unsigned references;
    struct list link; /* in the cache's LRU list, while nobody holds it */
};

struct object_cache {
    struct generated_source *source;
    struct kinds *kinds; /* held */
    struct map chunks;   /* by key */
    struct list unheld;
    size_t unheld_bytes;
};

void object_cache_init(struct object_cache *cache, struct generated_source *source, struct kinds *kinds);
/* Release every list first. */
void object_cache_free(struct object_cache *cache);
void object_cache_follow(struct object_cache *cache, const struct world_change *change);

/* One chunk's objects, for one task. All zeroes has none. */
struct object_lease {
    struct chunk_objects *objects;
    struct object_read *read;
};

/* For `gather`. Once it is done, the lease holds the objects that the node has now. */
enum gathering object_cache_gather(struct object_cache *cache, struct object_lease *lease,
                                   const struct object_group *chunk, struct generated_task *task, struct error *error);
void object_cache_release(struct object_cache *cache, struct object_lease *lease);

#endif
