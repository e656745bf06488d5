/* Edits to placed objects. */
#include <inttypes.h>
#include <stdio.h>

#include "land/ground.h"
#include "land/maths.h"
#include "land/pose.h"
#include "save/staging.h"

/* An object this near the ground stands on it. */
#define STANDING_M 0.5
/* For staging_spend(), of looking at one object. */
#define OBJECT_EFFORT 384

static void recount(struct staging *staging, const wc_object *object, bool comes)
{
    uint64_t hash = comes ? object_hash(object) : -object_hash(object), count = comes ? 1 : UINT64_MAX;
    struct box place = box_of_point(object->position);
    float stretch = pose_stretch(object);
    for (uint64_t key = group_of_object(object); key <= GROUP_ROOT; key = group_parent(key)) {
        struct object_group *more = map_get(&staging->recounts, key);
        if (!more) {
            more = memory_copy(&(struct object_group){.key = key, .box = box_empty()}, sizeof *more);
            map_put(&staging->recounts, key, more);
        }
        more->count += count;
        more->hash += hash;
        box_add(&more->box, &place);
        more->stretch = max_f32(more->stretch, stretch);
    }
    struct save_totals *totals = &staging->state->totals;
    totals->object_count += count;
    totals->objects_hash += hash;
    totals->transient_count += object->flags & WC_OBJECT_TRANSIENT ? count : 0;
    struct box reach = kinds_widen(staging->rules->kinds, place, stretch);
    box_add(&staging->change->objects, stretch > 0 ? &reach : &place);
}

/* Writes an object in the place of what it was. Either may be NULL. */
static void staging_object(struct staging *staging, const wc_object *before, const wc_object *after)
{
    if (staging->change->changed_objects.count < SAVE_LISTED_OBJECTS)
        VECTOR_PUSH(&staging->change->changed_objects,
                    (struct object_change){before ? *before : (wc_object){0}, after ? *after : (wc_object){0}});
    const wc_object *either = after ? after : before;
    assert(either);
    touches_add_id(staging->touches,
                   !before ? WC_TOUCH_ADDED
                   : after ? WC_TOUCH_CHANGED
                           : WC_TOUCH_REMOVED,
                   either->id);
    if (before)
        recount(staging, before, false);
    if (after) {
        recount(staging, after, true);
        object_write(staging->database, after);
    } else if (before) {
        object_erase(staging->database, before->id);
    }
}

static int parents_first(const void *left, const void *right)
{
    const struct object_group *a = left, *b = right;
    return COMPARE(b->key, a->key);
}

bool staging_recount(struct staging *staging)
{
    group_list list = {0};
    MAP_EACH (slot, &staging->recounts) {
        VECTOR_PUSH(&list, *(struct object_group *)slot->pointer);
        free(slot->pointer);
    }
    map_clear(&staging->recounts);
    VECTOR_SORT(&list, parents_first);
    bool ok = true;
    VECTOR_EACH (more, &list) {
        struct object_group group = group_read(staging->database, more->key);
        group.count += more->count;
        group.hash += more->hash;
        box_add(&group.box, &more->box);
        group.stretch = max_f32(group.stretch, more->stretch);
        if (group_level(group.key) == 0 && group.count > SAVE_MAX_CHUNK_OBJECTS)
            ok = REJECT(staging, WC_ERROR_LIMIT, "the %d m square around %.0f, %.0f would have more than %d objects",
                        CHUNK_QUADS, more->box.min[0], more->box.min[2], SAVE_MAX_CHUNK_OBJECTS);
        group_write(staging->database, &group);
        VECTOR_PUSH(&staging->change->groups, group);
    }
    VECTOR_FREE(&list);
    return ok;
}

/* Adding 0 turns -0 into 0, as SQLite would. */
static bool take_position(struct staging *staging, wc_object *object, const double position[3])
{
    for (int k = 0; k < 3; k++)
        object->position[k] = position[k] + 0.0;
    return staging_check_place(staging, position[0], position[1], position[2]);
}

static bool take_yaw(struct staging *staging, wc_object *object, float yaw_rad)
{
    if (!(fabsf(yaw_rad) <= WC_MAX_YAW_RAD))
        return REJECT(staging, WC_ERROR_INVALID, "the yaw is NaN, or over %d radians", WC_MAX_YAW_RAD);
    pose_set_yaw(object, yaw_rad);
    return true;
}

static bool take_rotation(struct staging *staging, wc_object *object, const float rotation[4])
{
    return pose_set_rotation(object, rotation) ||
           REJECT(staging, WC_ERROR_INVALID, "the rotation is all 0, NaN or infinite; for none, give 0, 0, 0, 1");
}

static bool take_scale(struct staging *staging, wc_object *object, const float scale[3])
{
    return pose_set_scale(object, scale) ||
           REJECT(staging, WC_ERROR_INVALID, "a scale must be from %g to %d along each axis, not %g, %g, %g",
                  POSE_LEAST_SCALE, WC_MAX_OBJECT_SCALE, scale[0], scale[1], scale[2]);
}

static bool take_data(struct staging *staging, wc_object *object, const void *data, size_t length)
{
    if (length > sizeof object->data)
        return REJECT(staging, WC_ERROR_LIMIT, "an object carries at most %zu bytes of data, and this is %zu",
                      sizeof object->data, length);
    memcpy(object->data, data, length);
    object->data_bytes = (uint32_t)length;
    return true;
}

static bool reject_kind(struct staging *staging, const char *name)
{
    char known[200] = "";
    VECTOR_EACH (kind, &staging->rules->kinds->settings->list)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *known ? ", " : "", kind->name);
    return REJECT(staging, WC_ERROR_NOT_FOUND, "there is no kind \"%s\": the world has %s", name, known);
}

static bool add_object(struct staging *staging, const struct edit_add_posed *posed, const void *data, size_t data_bytes)
{
    const struct edit_add *add = &posed->add;
    const float *q = posed->rotation;
    bool is_by_yaw = q[0] == 0 && q[1] == 0 && q[2] == 0 && q[3] == 0;
    wc_object object = {.id = staging->state->totals.next_id, .owner = add->owner};
    memcpy(object.kind, add->kind, sizeof object.kind - 1);
    const struct object_kind *kind = kind_named(staging->rules->kinds->settings, object.kind);
    if (!kind)
        return reject_kind(staging, object.kind);
    if (add->flags & ~(uint32_t)WC_OBJECT_TRANSIENT)
        return REJECT(staging, WC_ERROR_INVALID, "this daemon does not know the flags 0x%x", add->flags);
    object.flags = add->flags;
    if (!take_position(staging, &object, add->position) ||
        !(is_by_yaw ? take_yaw(staging, &object, add->yaw_rad) : take_rotation(staging, &object, q)) ||
        !take_scale(staging, &object, posed->scale) || !take_data(staging, &object, data, data_bytes))
        return false;
    staging->state->totals.next_id++;
    staging_object(staging, NULL, &object);
    return true;
}

bool edit_add(struct staging *staging, const void *body, size_t length)
{
    const struct edit_add *add = body;
    return add_object(staging, &(struct edit_add_posed){.add = *add, .scale = {1, 1, 1}}, add + 1,
                      length - sizeof *add);
}

bool edit_add_posed(struct staging *staging, const void *body, size_t length)
{
    const struct edit_add_posed *posed = body;
    return add_object(staging, posed, posed + 1, length - sizeof *posed);
}

static bool is_generated(wc_id id)
{
    return id >> GRID_SHIFT != 0;
}

static bool find(struct staging *staging, wc_id id, wc_object *object)
{
    if (is_generated(id))
        return REJECT(staging, WC_ERROR_INVALID, "%016" PRIx64 " is a generated thing, not a placed object", id);
    return object_read(staging->database, id, object) ||
           REJECT(staging, WC_ERROR_NOT_FOUND, "there is no object %" PRIu64, id);
}

bool edit_move(struct staging *staging, const void *body, UNUSED size_t length)
{
    const struct edit_move *move = body;
    wc_object before;
    if (!find(staging, move->id, &before))
        return false;
    wc_object after = before;
    if (!take_position(staging, &after, move->position) ||
        (!move->keeps_yaw && !take_yaw(staging, &after, move->yaw_rad)))
        return false;
    staging_object(staging, &before, &after);
    return true;
}

bool edit_pose(struct staging *staging, const void *body, UNUSED size_t length)
{
    const struct edit_pose *pose = body;
    wc_object before;
    if (pose->fields >= 2 * POSE_SCALE)
        return REJECT(staging, WC_ERROR_INVALID, "this daemon does not know the fields 0x%x", pose->fields);
    if (!find(staging, pose->id, &before))
        return false;
    wc_object after = before;
    if ((pose->fields & POSE_POSITION && !take_position(staging, &after, pose->position)) ||
        (pose->fields & POSE_ROTATION && !take_rotation(staging, &after, pose->rotation)) ||
        (pose->fields & POSE_SCALE && !take_scale(staging, &after, pose->scale)))
        return false;
    staging_object(staging, &before, &after);
    return true;
}

bool edit_data(struct staging *staging, const void *body, size_t length)
{
    const wc_id *id = body;
    wc_object before;
    if (!find(staging, *id, &before))
        return false;
    wc_object after = before;
    if (!take_data(staging, &after, id + 1, length - sizeof *id))
        return false;
    staging_object(staging, &before, &after);
    return true;
}

bool edit_remove(struct staging *staging, const void *body, UNUSED size_t length)
{
    wc_id id = *(const wc_id *)body;
    wc_object object;
    if (is_generated(id))
        return thing_remove(staging, id);
    if (!find(staging, id, &object))
        return false;
    staging_object(staging, &object, NULL);
    return true;
}

bool edit_claim(struct staging *staging, const void *body, UNUSED size_t length)
{
    const struct edit_claim *claim = body;
    wc_object before;
    if (is_generated(claim->id))
        return thing_claim(staging, claim->id, claim->owner);
    if (!find(staging, claim->id, &before))
        return false;
    wc_object after = before;
    after.owner = claim->owner;
    staging_object(staging, &before, &after);
    return true;
}

static double height_under(const struct land *land, const wc_object *object)
{
    struct surface surface;
    ground_surfaces(land, (const double[][2]){{object->position[0], object->position[2]}}, 1, &surface);
    return surface.height;
}

/* The chunks whose squares meet a rectangle. A group's box remembers objects that have left, so two saves in one state
 * may differ in it, and it must decide nothing. */
static group_list chunks_under(struct database *database, struct rect rect)
{
    struct rect squares;
    for (int k = 0; k < 2; k++) {
        squares.min[k] = floor(rect.min[k] / CHUNK_QUADS) * CHUNK_QUADS;
        squares.max[k] = (floor(rect.max[k] / CHUNK_QUADS) + 1) * CHUNK_QUADS;
    }
    struct box column = column_of(squares);
    group_list chunks = {0};
    chunks_meeting(database, &column, &chunks);
    size_t kept = 0;
    VECTOR_EACH (chunk, &chunks)
        if (rect_holds(&squares, chunk->box.min[0], chunk->box.min[2]))
            chunks.items[kept++] = *chunk;
    chunks.count = kept;
    return chunks;
}

bool staging_resettle(struct staging *staging, const struct save_state *before, struct rect rect)
{
    struct land old = save_state_land(before, staging_natural(staging)), new = staging_land(staging);
    struct box column = column_of(rect);
    object_list objects = {0};
    bool ok = staging_recount(staging);
    group_list chunks = chunks_under(staging->database, rect);
    VECTOR_EACH (chunk, &chunks) {
        objects.count = 0;
        ok = ok && staging_spend(staging, chunk->count * OBJECT_EFFORT);
        if (ok && box_meets(&chunk->box, &column))
            objects_within(staging->database, chunk->key, &column, &objects);
        VECTOR_EACH (object, &objects) {
            double was_m = height_under(&old, object), rise_m = height_under(&new, object) - was_m;
            wc_object after = *object;
            after.position[1] += rise_m;
            if (rise_m != 0 && fabs(object->position[1] - was_m) <= STANDING_M)
                staging_object(staging, object, &after);
        }
    }
    VECTOR_FREE(&chunks);
    VECTOR_FREE(&objects);
    return ok;
}

/* Within a tile of it. */
static bool has_tiles_near(const struct octree *tiles, struct rect rect)
{
    struct tile_box box = {{0, -WC_MAX_TILE_PLACE, 0}, {0, WC_MAX_TILE_PLACE, 0}};
    for (int k = 0; k < 2; k++) {
        box.low[2 * k] = (int32_t)ceil(rect.min[k]) - 2;
        box.high[2 * k] = (int32_t)floor(rect.max[k]) + 2;
    }
    chunk_numbers numbers = octree_list(tiles, &box, 0, 1);
    free(numbers.items);
    return numbers.count;
}

bool staging_is_built_on(struct staging *staging, struct rect rect)
{
    struct box column = column_of(rect);
    for (int layer = 0; layer < RECORD_LAYERS; layer++)
        if (layer != RECORDS_REMOVED && layer != RECORDS_HUTS && layer != RECORDS_SQUARES &&
            index_sum(staging->state->layers[layer], 0, UINT64_MAX, &column).hash)
            return true;
    if (has_tiles_near(&staging->state->tiles, rect))
        return true;
    group_list chunks = {0};
    object_list objects = {0};
    bool found = false;
    if (staging->state->totals.object_count)
        chunks_meeting(staging->database, &column, &chunks);
    for (size_t i = 0; i < chunks.count && !found; i++) {
        objects.count = 0;
        objects_within(staging->database, chunks.items[i].key, &column, &objects);
        /* Transient ones come and go with the views, and days must not depend on those. */
        VECTOR_EACH (object, &objects)
            found |=
                !(object->flags & WC_OBJECT_TRANSIENT) && rect_holds(&rect, object->position[0], object->position[2]);
    }
    VECTOR_FREE(&chunks);
    VECTOR_FREE(&objects);
    return found;
}
