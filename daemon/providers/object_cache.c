#include "providers/object_cache.h"

#include <assert.h>

#include "land/maths.h"

/* Room for a crowded chunk and its eight neighbours. */
#define MOST_UNHELD_BYTES (4 * MIB)

static size_t bytes_of(const struct chunk_objects *objects)
{
    return sizeof *objects + objects->list.capacity * sizeof *objects->list.items;
}

static struct chunk_objects *objects_new(uint64_t key, uint64_t hash)
{
    struct chunk_objects *objects = NEW(struct chunk_objects);
    *objects = (struct chunk_objects){.key = key, .hash = hash, .references = 1};
    list_init(&objects->link);
    return objects;
}

static struct chunk_objects *hold(struct object_cache *cache, struct chunk_objects *objects)
{
    if (objects->references++ == 0) {
        list_remove(&objects->link);
        cache->unheld_bytes -= bytes_of(objects);
    }
    return objects;
}

static void release(struct object_cache *cache, struct chunk_objects *objects)
{
    if (!objects || --objects->references)
        return;
    if (map_get(&cache->chunks, objects->key) == objects) {
        list_push_back(&cache->unheld, &objects->link);
        cache->unheld_bytes += bytes_of(objects);
        return;
    }
    VECTOR_FREE(&objects->list);
    free(objects);
}

/* Whoever holds the list that was there keeps it. `objects` may be NULL. */
static void replace(struct object_cache *cache, uint64_t key, struct chunk_objects *objects)
{
    struct chunk_objects *old = map_get(&cache->chunks, key);
    if (objects)
        map_put(&cache->chunks, key, objects);
    else
        map_remove(&cache->chunks, key);
    if (old)
        release(cache, hold(cache, old));
}

static void trim(struct object_cache *cache, size_t most_bytes)
{
    while (cache->unheld_bytes > most_bytes)
        replace(cache, LIST_FIRST_OF(&cache->unheld, struct chunk_objects, link)->key, NULL);
}

void object_cache_init(struct object_cache *cache, struct generated_source *source, struct kinds *kinds)
{
    *cache = (struct object_cache){.source = source, .kinds = kinds_hold(kinds)};
    list_init(&cache->unheld);
}

void object_cache_free(struct object_cache *cache)
{
    trim(cache, 0);
    assert(cache->chunks.count == 0);
    map_free(&cache->chunks);
    kinds_release(cache->kinds);
}

/* ---- Objects in a list ---- */

/* Of the first object with at least that id. */
static size_t place_of(const struct chunk_objects *objects, wc_id id)
{
    size_t low = 0;
    for (size_t high = objects->list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (objects->list.items[middle].instance.id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t path_of(const wc_scattered *instance)
{
    const float *at = &instance->matrix[9];
    uint64_t place = index_key(clamp_whole(floor_whole(at[0]), 0, CHUNK_QUADS - 1),
                               clamp_whole(floor_whole(at[2]), 0, CHUNK_QUADS - 1), PLACE_STEPS / 2);
    uint64_t rest = hash_number(0, instance->id) % (1 << (PATH_STEPS - PLACE_STEPS));
    return (uint32_t)((WHOLE_CHUNK << PLACE_STEPS | place) << (PATH_STEPS - PLACE_STEPS) | rest);
}

static void insert(const struct object_cache *cache, struct chunk_objects *objects, const wc_object *object)
{
    const struct object_kind *kind = kind_named(cache->kinds->settings, object->kind);
    if (!kind)
        return;
    struct rect chunk = rect_of_cell(floor_whole(object->position[0] / CHUNK_QUADS),
                                     floor_whole(object->position[2] / CHUNK_QUADS), CHUNK_QUADS);
    struct placed_object placed = {.instance = object_instance(object, &chunk),
                                   .kind = (uint32_t)(kind - cache->kinds->settings->list.items)};
    placed.hash = hash_bytes(placed.kind, &placed.instance, sizeof placed.instance);
    placed.path = path_of(&placed.instance);
    size_t at = place_of(objects, object->id), after = objects->list.count - at;
    VECTOR_PUSH(&objects->list, placed);
    memmove(objects->list.items + at + 1, objects->list.items + at, after * sizeof placed);
    objects->list.items[at] = placed;
}

/* ---- Edits ---- */

/* The list of an object's chunk, held by the caller alone; or NULL where that is not cached. */
static struct chunk_objects *hold_to_change(struct object_cache *cache, const wc_object *object)
{
    struct chunk_objects *objects = object->id ? map_get(&cache->chunks, group_of_object(object)) : NULL;
    if (!objects || !objects->references)
        return objects ? hold(cache, objects) : NULL;
    struct chunk_objects *copy = objects_new(objects->key, objects->hash);
    VECTOR_RESERVE(&copy->list, objects->list.count + 1);
    copy->list.count = objects->list.count;
    if (copy->list.count)
        memcpy(copy->list.items, objects->list.items, copy->list.count * sizeof *copy->list.items);
    replace(cache, copy->key, copy);
    return copy;
}

/* A list that misses a change, as after a restore, is left with a hash that is not its node's, and is read again. */
void object_cache_follow(struct object_cache *cache, const struct world_change *change)
{
    for (size_t i = 0; i < change->changed_object_count; i++) {
        const wc_object *before = &change->changed_objects[i].before, *after = &change->changed_objects[i].after;
        struct chunk_objects *left = hold_to_change(cache, before);
        if (left) {
            size_t at = place_of(left, before->id);
            if (at < left->list.count && left->list.items[at].instance.id == before->id)
                VECTOR_REMOVE(&left->list, at);
            left->hash -= object_hash(before);
            release(cache, left);
        }
        struct chunk_objects *entered = hold_to_change(cache, after);
        if (entered) {
            insert(cache, entered, after);
            entered->hash += object_hash(after);
            release(cache, entered);
        }
    }
    trim(cache, MOST_UNHELD_BYTES);
}

/* ---- Tasks ---- */

void object_cache_release(struct object_cache *cache, struct object_lease *lease)
{
    release(cache, lease->objects);
    object_read_free(lease->read);
    *lease = (struct object_lease){0};
    trim(cache, MOST_UNHELD_BYTES);
}

static bool is_of(const struct chunk_objects *objects, const struct object_group *chunk)
{
    return objects && objects->key == chunk->key && objects->hash == chunk->hash;
}

enum gathering object_cache_gather(struct object_cache *cache, struct object_lease *lease,
                                   const struct object_group *chunk, struct generated_task *task, struct error *error)
{
    struct chunk_objects *objects = map_get(&cache->chunks, chunk->key);
    const struct object_read *read = lease->read;
    if (is_of(objects, chunk)) {
        hold(cache, objects);
    } else if (read && !read->is_done) {
        return GATHER_WAITING;
    } else if (read && read->error) {
        *error = *read->error;
        cache->source->has_met_damage = true;
        return GATHER_FAILED;
    } else if (read && read->hash == chunk->hash) {
        objects = objects_new(chunk->key, chunk->hash);
        VECTOR_EACH (object, &read->objects)
            insert(cache, objects, object);
        replace(cache, chunk->key, objects);
    } else {
        /* Or what was read is a batch ahead of what is in service, or behind it. */
        objects = NULL;
    }
    object_cache_release(cache, lease);
    if (!(lease->objects = objects))
        lease->read = editor_read_objects(cache->source->editor, &chunk->key, 1, &task->waiter);
    return objects ? GATHER_DONE : GATHER_WAITING;
}
