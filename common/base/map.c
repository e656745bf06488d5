#include "base/map.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

static size_t home_of(const struct map *map, uint64_t key)
{
    return hash_number(0, key) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it would go. */
static struct map_slot *probe(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].number && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = memory_new(map->capacity, sizeof *map->slots);
    MAP_EACH (slot, &old)
        *probe(map, slot->key) = *slot;
    free(old.slots);
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? probe(map, key)->pointer : NULL;
}

uintptr_t map_get_number(const struct map *map, uint64_t key)
{
    return map->count ? probe(map, key)->number : 0;
}

void map_put(struct map *map, uint64_t key, void *value)
{
    map_put_number(map, key, (uintptr_t)value);
}

void map_put_number(struct map *map, uint64_t key, uintptr_t value)
{
    assert(value);
    if (2 * (map->count + 1) > map->capacity)
        grow(map);
    struct map_slot *slot = probe(map, key);
    map->count += !slot->number;
    *slot = (struct map_slot){.key = key, .number = value};
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_get_number(map, key))
        return;
    /* Later entries of the run move up, so that no probe meets a gap before its key. */
    size_t mask = map->capacity - 1;
    size_t gap = (size_t)(probe(map, key) - map->slots);
    for (size_t at = (gap + 1) & mask; map->slots[at].number; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - gap) & mask)) {
            map->slots[gap] = map->slots[at];
            gap = at;
        }
    }
    map->slots[gap].number = 0;
    map->count--;
}

void map_clear(struct map *map)
{
    if (map->count)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

struct map_slot *map_next(const struct map *map, struct map_slot *slot)
{
    for (size_t at = slot ? (size_t)(slot - map->slots) + 1 : 0; at < map->capacity; at++)
        if (map->slots[at].number)
            return &map->slots[at];
    return NULL;
}
