/* Edits to placed objects. */
#include <inttypes.h>
#include <stdio.h>

#include "land/ground.h"
#include "save/change.h"

/* An object this near the ground stands on it. */
#define STANDING_M 0.5

static void recount(struct change *change, const wc_object *object, bool comes)
{
    uint64_t hash = comes ? object_hash(object) : -object_hash(object), count = comes ? 1 : UINT64_MAX;
    struct box place = box_of_point(object->position);
    for (uint64_t key = quarter_of_object(object); key <= QUARTER_ROOT; key = quarter_parent(key)) {
        struct quarter *more = map_get(&change->recounts, key);
        if (!more) {
            more = memory_copy(&(struct quarter){.key = key, .box = box_empty()}, sizeof *more);
            map_put(&change->recounts, key, more);
        }
        more->count += count;
        more->hash += hash;
        box_add(&more->box, &place);
    }
    struct tally *tally = &change->edition->tally;
    tally->object_count += count;
    tally->objects_hash += hash;
    tally->transient_count += object->flags & WC_OBJECT_TRANSIENT ? count : 0;
    box_add(&change->touched, &place);
}

void change_object(struct change *change, const wc_object *before, const wc_object *after)
{
    if (before)
        recount(change, before, false);
    if (after) {
        recount(change, after, true);
        object_write(change->database, after);
    } else if (before) {
        object_erase(change->database, before->id);
    }
}

static int parents_first(const void *left, const void *right)
{
    const struct quarter *a = left, *b = right;
    return (a->key < b->key) - (a->key > b->key);
}

bool change_recount(struct change *change)
{
    quarter_list list = {0};
    MAP_EACH (slot, &change->recounts) {
        VECTOR_PUSH(&list, *(struct quarter *)slot->pointer);
        free(slot->pointer);
    }
    map_clear(&change->recounts);
    VECTOR_SORT(&list, parents_first);
    bool ok = true;
    VECTOR_EACH (more, &list) {
        struct quarter quarter = quarter_read(change->database, more->key);
        quarter.count += more->count;
        quarter.hash += more->hash;
        box_add(&quarter.box, &more->box);
        if (quarter_level(quarter.key) == 0 && quarter.count > SAVE_MAX_CHUNK_OBJECTS)
            ok = REFUSE(change, WC_ERROR_LIMIT, "the %d m square around %.0f, %.0f would have more than %d objects",
                        CHUNK_QUADS, more->box.min[0], more->box.min[2], SAVE_MAX_CHUNK_OBJECTS);
        quarter_write(change->database, &quarter);
        VECTOR_PUSH(change->quarters, quarter);
    }
    VECTOR_FREE(&list);
    return ok;
}

/* Adding 0 turns -0 into 0, as SQLite would. */
static bool place(struct change *change, wc_object *object, const double position[3], float yaw_rad)
{
    if (!change_check_place(change, position[0], position[1], position[2]))
        return false;
    if (!(fabsf(yaw_rad) <= WC_MAX_YAW_RAD))
        return REFUSE(change, WC_ERROR_INVALID, "the yaw is NaN, or over %d radians", WC_MAX_YAW_RAD);
    for (int k = 0; k < 3; k++)
        object->position[k] = position[k] + 0.0;
    object->yaw_rad = yaw_rad + 0.0f;
    return true;
}

static bool take_data(struct change *change, wc_object *object, const void *data, size_t length)
{
    if (length > sizeof object->data)
        return REFUSE(change, WC_ERROR_LIMIT, "an object carries at most %zu bytes of data, and this is %zu",
                      sizeof object->data, length);
    memcpy(object->data, data, length);
    object->data_bytes = (uint32_t)length;
    return true;
}

static bool refuse_kind(struct change *change, const char *name)
{
    char known[200] = "";
    VECTOR_EACH (kind, &change->backdrop->land->settings->kinds)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *known ? ", " : "", kind->name);
    return REFUSE(change, WC_ERROR_NOT_FOUND, "there is no kind \"%s\": the world has %s", name, known);
}

bool edit_add(struct change *change, const void *body, size_t length)
{
    const struct edit_add *add = body;
    wc_object object = {.id = change->edition->tally.next_id, .owner = add->owner};
    memcpy(object.kind, add->kind, sizeof object.kind - 1);
    const struct object_kind *kind = land_settings_kind(change->backdrop->land->settings, object.kind);
    if (!kind)
        return refuse_kind(change, object.kind);
    if (add->flags & ~(uint32_t)WC_OBJECT_TRANSIENT)
        return REFUSE(change, WC_ERROR_INVALID, "this daemon does not know the flags 0x%x", add->flags);
    object.flags = add->flags | (kind->is_transient ? WC_OBJECT_TRANSIENT : 0);
    if (!place(change, &object, add->position, add->yaw_rad) ||
        !take_data(change, &object, add + 1, length - sizeof *add))
        return false;
    change->edition->tally.next_id++;
    change_object(change, NULL, &object);
    return true;
}

static bool is_generated(wc_id id)
{
    return id >> GRID_SHIFT != 0;
}

static bool find(struct change *change, wc_id id, wc_object *object)
{
    if (is_generated(id))
        return REFUSE(change, WC_ERROR_INVALID, "%016" PRIx64 " is a generated thing, not a placed object", id);
    return object_read(change->database, id, object) ||
           REFUSE(change, WC_ERROR_NOT_FOUND, "there is no object %" PRIu64, id);
}

bool edit_move(struct change *change, const void *body, UNUSED size_t length)
{
    const struct edit_move *move = body;
    wc_object before;
    if (!find(change, move->id, &before))
        return false;
    wc_object after = before;
    if (!place(change, &after, move->position, move->keeps_yaw ? before.yaw_rad : move->yaw_rad))
        return false;
    change_object(change, &before, &after);
    return true;
}

bool edit_data(struct change *change, const void *body, size_t length)
{
    const wc_id *id = body;
    wc_object before;
    if (!find(change, *id, &before))
        return false;
    wc_object after = before;
    if (!take_data(change, &after, id + 1, length - sizeof *id))
        return false;
    change_object(change, &before, &after);
    return true;
}

bool edit_remove(struct change *change, const void *body, UNUSED size_t length)
{
    wc_id id = *(const wc_id *)body;
    wc_object object;
    if (is_generated(id))
        return thing_remove(change, id);
    if (!find(change, id, &object))
        return false;
    change_object(change, &object, NULL);
    return true;
}

bool edit_claim(struct change *change, const void *body, UNUSED size_t length)
{
    const struct edit_claim *claim = body;
    wc_object before;
    if (is_generated(claim->id))
        return thing_claim(change, claim->id, claim->owner);
    if (!find(change, claim->id, &before))
        return false;
    wc_object after = before;
    after.owner = claim->owner;
    change_object(change, &before, &after);
    return true;
}

static double height_under(const struct land *land, const wc_object *object)
{
    struct surface surface;
    ground_surfaces(land, (const double[][2]){{object->position[0], object->position[2]}}, 1, &surface);
    return surface.height;
}

bool change_resettle(struct change *change, const struct edition *before, struct rect rect)
{
    struct land old = edition_land(before, change->backdrop->land), new = change_land(change);
    struct box column = column_of(rect);
    quarter_list chunks = {0};
    object_list objects = {0};
    bool ok = change_recount(change);
    chunks_meeting(change->database, &column, &chunks);
    VECTOR_EACH (chunk, &chunks) {
        objects.count = 0;
        ok = ok && change_spend(change, chunk->count * sizeof(wc_object));
        if (ok)
            objects_of_chunk(change->database, chunk->key, &objects);
        VECTOR_EACH (object, &objects) {
            double was_m = height_under(&old, object), rise_m = height_under(&new, object) - was_m;
            wc_object after = *object;
            after.position[1] += rise_m;
            if (rise_m != 0 && fabs(object->position[1] - was_m) <= STANDING_M)
                change_object(change, object, &after);
        }
    }
    VECTOR_FREE(&chunks);
    VECTOR_FREE(&objects);
    return ok;
}

bool change_is_built_on(struct change *change, struct rect rect)
{
    struct box column = column_of(rect);
    for (int layer = 0; layer < RECORD_LAYERS; layer++)
        if (layer != RECORDS_REMOVED && layer != RECORDS_HUTS && layer != RECORDS_SQUARES &&
            index_sum(change->edition->layers[layer], 0, UINT64_MAX, &column).hash)
            return true;
    quarter_list chunks = {0};
    object_list objects = {0};
    bool found = false;
    if (change->edition->tally.object_count)
        chunks_meeting(change->database, &column, &chunks);
    for (size_t i = 0; i < chunks.count && !found; i++) {
        objects.count = 0;
        objects_of_chunk(change->database, chunks.items[i].key, &objects);
        /* Transient ones come and go with the views, and days must not depend on those. */
        VECTOR_EACH (object, &objects)
            found |=
                !(object->flags & WC_OBJECT_TRANSIENT) && rect_holds(&rect, object->position[0], object->position[2]);
    }
    VECTOR_FREE(&chunks);
    VECTOR_FREE(&objects);
    return found;
}
