/* Which transient objects are to go. That depends on views, on the clock and on models, so it is no part of deciding:
 * one machine looks, and names them in entries of the log, like any other change. */
#include "land/maths.h"
#include "land/pose.h"
#include "land/shelter.h"
#include "save/staging.h"

/* As much of a transient object as matters here, since there may be a million. */
struct far_item {
    wc_id id;
    uint64_t hash, chunk;
    double position[3];
};

typedef VECTOR(struct far_item) far_items;

struct removal {
    struct edit_head head;
    struct edit_expire body;
};

enum {
    BATCH_REMOVALS = (WC_MAX_BATCH_BYTES - sizeof(struct batch_head)) / sizeof(struct removal),
};

static bool is_near(const wc_object *item, const wc_focus *foci, size_t count, double near_m)
{
    struct box place = box_of_point(item->position);
    for (size_t i = 0; i < count; i++)
        if (box_distance_squared(&place, foci[i].position) <= near_m * near_m)
            return true;
    return false;
}

/* Whether it is within the bounds of an object's model. */
static bool is_inside(const struct far_item *item, struct box bounds, const wc_object *object)
{
    double local[3];
    pose_localise(object, item->position, local);
    bounds.min[1] -= 0.5 / object->scale[1];
    return box_distance_squared(&bounds, local) == 0;
}

static bool is_in_generated_shelter(const struct save *save, const struct far_item *item)
{
    const struct terrain *terrain = save->rules.terrain;
    struct rect around = rect_widened(
        (struct rect){{item->position[0], item->position[2]}, {item->position[0], item->position[2]}}, CHUNK_QUADS);
    struct box column = column_of(around);
    if (!terrain || !index_sum(save->state->layers[RECORDS_OWNERS], 0, UINT64_MAX, &column).hash)
        return false;
    struct land land = save_state_land(save->state, &terrain->land);
    shelter_list list = {0};
    bool found = false;
    shelters_in(&land, &around, &list);
    VECTOR_EACH (shelter, &list) {
        struct standing standing = shelter_standing(shelter);
        const struct prop_looks *looks = &terrain->library->props[standing.prop];
        const struct library_model *model = &looks->variants[standing.variant % looks->variant_count].lods[0];
        wc_object pose = {.scale = {1, 1, 1}};
        memcpy(pose.position, shelter->position, sizeof pose.position);
        pose_set_yaw(&pose, shelter->yaw_rad);
        found |= shelter->owner && is_inside(item, library_model_box(terrain->library, model), &pose);
    }
    VECTOR_FREE(&list);
    return found;
}

/* The placed shelters with owners that may reach into one chunk. */
struct nearby_shelters {
    uint64_t chunk;
    object_list objects;
};

static void find_shelters(struct save *save, const struct far_item *item, struct nearby_shelters *shelters)
{
    struct rect chunk = rect_of_cell(floor_whole(item->position[0] / CHUNK_QUADS),
                                     floor_whole(item->position[2] / CHUNK_QUADS), CHUNK_QUADS);
    struct box column = column_of(chunk);
    object_list *list = &shelters->objects;
    group_list chunks = {0};
    shelters->chunk = item->chunk;
    list->count = 0;
    chunks_reaching(&save->database, save->rules.kinds, &column, &chunks);
    VECTOR_EACH (near, &chunks)
        objects_of_chunk(&save->database, near->key, list);
    VECTOR_FREE(&chunks);
    size_t kept = 0;
    VECTOR_EACH (object, list) {
        const struct object_kind *kind = object->owner ? kind_named(save->rules.kinds->settings, object->kind) : NULL;
        if (kind && kind->is_shelter && !(object->flags & WC_OBJECT_TRANSIENT))
            list->items[kept++] = *object;
    }
    list->count = kept;
}

static bool is_in_placed_shelter(struct save *save, const struct far_item *item, struct nearby_shelters *shelters)
{
    const struct kinds *kinds = save->rules.kinds;
    if (shelters->chunk != item->chunk)
        find_shelters(save, item, shelters);
    VECTOR_EACH (object, &shelters->objects) {
        ptrdiff_t kind = kind_named(kinds->settings, object->kind) - kinds->settings->list.items;
        if (is_inside(item, kinds->boxes[kind], object))
            return true;
    }
    return false;
}

static int by_chunk(const void *left, const void *right)
{
    const struct far_item *a = left, *b = right;
    return a->chunk != b->chunk ? COMPARE(a->chunk, b->chunk) : COMPARE(a->id, b->id);
}

static far_items find_far(struct database *database, const wc_focus *foci, size_t count, double near_m)
{
    far_items items = {0};
    sqlite3_stmt *row = objects_transient(database);
    for (wc_object item; objects_next(database, row, &item);)
        if (!is_near(&item, foci, count, near_m))
            VECTOR_PUSH(&items, (struct far_item){item.id,
                                                  object_hash(&item),
                                                  group_of_object(&item),
                                                  {item.position[0], item.position[1], item.position[2]}});
    VECTOR_SORT(&items, by_chunk);
    return items;
}

static struct batch batch_removing(const struct far_item *items, size_t count)
{
    size_t length = sizeof(struct batch_head) + count * sizeof(struct removal);
    struct batch_head *head = memory_new(1, length);
    struct removal *removals = (void *)(head + 1);
    for (size_t i = 0; i < count; i++)
        removals[i] = (struct removal){{EDIT_EXPIRE, sizeof(struct edit_expire)}, {items[i].id, items[i].hash}};
    return (struct batch){.bytes = head, .length = length, .form = BATCH_EXPIRY};
}

bool save_find_expired(struct save *save, const wc_focus *foci, size_t count, double near_m, batch_vector *batches,
                       struct error *error)
{
    if (!save->database.connection)
        return true;
    far_items items = find_far(&save->database, foci, count, near_m);
    struct nearby_shelters shelters = {.chunk = UINT64_MAX};
    struct map lonely = {0};
    size_t expired = 0;
    VECTOR_EACH (item, &items) {
        if (is_in_generated_shelter(save, item) || is_in_placed_shelter(save, item, &shelters))
            continue;
        map_put_number(&lonely, item->id, 1);
        if (map_get_number(&save->lonely, item->id))
            items.items[expired++] = *item;
    }
    map_free(&save->lonely);
    save->lonely = lonely;
    bool ok = save_settle(save, &save->database, error);
    for (size_t first = 0; ok && first < expired; first += BATCH_REMOVALS)
        VECTOR_PUSH(batches, batch_removing(items.items + first, min_u64(expired - first, BATCH_REMOVALS)));
    VECTOR_FREE(&items);
    VECTOR_FREE(&shelters.objects);
    return ok;
}

void save_forget_lonely(struct save *save)
{
    map_free(&save->lonely);
}

bool edit_expire(struct staging *staging, const void *body, UNUSED size_t length)
{
    const struct edit_expire *expire = body;
    wc_object object;
    staging->touches->flags |= WC_ENTRY_EXPIRY;
    bool is_as_found = object_read(staging->database, expire->id, &object) && object.flags & WC_OBJECT_TRANSIENT &&
                       object_hash(&object) == expire->hash;
    return !is_as_found || edit_remove(staging, &expire->id, sizeof expire->id);
}
