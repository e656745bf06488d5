/* A hash table from any 64-bit key to a non-zero word: a pointer, or a number. All zeroes is an empty one. It does
 * not own what its values point to. One thread at a time. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/base.h"

struct map_slot {
    uint64_t key;
    union {
        void *pointer;
        uintptr_t number;
    };
};

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* NULL or 0 for a key that is not there. */
void *map_get(const struct map *map, uint64_t key);
uintptr_t map_get_number(const struct map *map, uint64_t key);
/* Adds or replaces. */
void map_put(struct map *map, uint64_t key, void *value);
void map_put_number(struct map *map, uint64_t key, uintptr_t value);
void map_remove(struct map *map, uint64_t key);
/* Empties it and keeps its memory. */
void map_clear(struct map *map);
void map_free(struct map *map);

/* The filled slot after `slot`, or the first after NULL. */
struct map_slot *map_next(const struct map *map, struct map_slot *slot);

/* The map must not change meanwhile. */
#define MAP_EACH(slot, map) for (struct map_slot *slot = map_next(map, NULL); slot; slot = map_next(map, slot))

#endif
