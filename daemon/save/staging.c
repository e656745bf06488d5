#include "save/staging.h"

#include "save/file.h"

#define MOST_EFFORT (256 * MIB)

static const struct edit_kind {
    const char *name;
    bool (*apply)(struct staging *staging, const void *body, size_t length);
    size_t least_bytes;
} edit_kinds[] = {
    [EDIT_ADD] = {"add", edit_add, sizeof(struct edit_add)},
    [EDIT_MOVE] = {"move", edit_move, sizeof(struct edit_move)},
    [EDIT_DATA] = {"data", edit_data, sizeof(wc_id)},
    [EDIT_REMOVE] = {"remove", edit_remove, sizeof(wc_id)},
    [EDIT_CLAIM] = {"claim", edit_claim, sizeof(struct edit_claim)},
    [EDIT_SQUARE] = {"square", edit_square, sizeof(wc_square_change)},
    [EDIT_STROKE] = {"stroke", edit_stroke, sizeof(wc_stroke)},
    [EDIT_DAYS] = {"days", edit_days, sizeof(uint32_t)},
    [EDIT_TILES] = {"tiles", edit_tiles, sizeof(struct edit_tiles)},
    [EDIT_NAMED_TILES] = {"tiles", edit_named_tiles, sizeof(struct edit_named_tiles)},
    [EDIT_COMPOSITE] = {"composite", edit_composite, sizeof(struct edit_composite)},
    [EDIT_ADD_POSED] = {"add", edit_add_posed, sizeof(struct edit_add_posed)},
    [EDIT_POSE] = {"pose", edit_pose, sizeof(struct edit_pose)},
};

static const struct edit_kind expiry_kind = {"expiry", edit_expire, sizeof(struct edit_expire)};

/* ---- For edits ---- */

static void touch_ground(struct staging *staging, const struct box *box)
{
    struct rect rect = rect_widened(rect_under(box), 1); /* a vertex moves the triangles around it */
    struct box column = {{rect.min[0], -EDIT_MAX_HEIGHT_M, rect.min[1]}, {rect.max[0], EDIT_MAX_HEIGHT_M, rect.max[1]}};
    if (box_meets(box, box))
        touches_add_box(staging->touches, WC_TOUCH_GROUND, &column);
}

static void note_record(struct staging *staging, enum record_layer layer, uint64_t key, bool is_put,
                        const struct box *box)
{
    int32_t place[2];
    index_place(key, PLACE_KEY_BITS, place);
    wc_id id = land_id((unsigned)(key >> GRID_SHIFT), place[0], place[1]);
    map_put_number(&staging->written[layer], key, 1);
    box_add(layer == RECORDS_TILES || layer == RECORDS_COMPOSITES ? &staging->change->tiles : &staging->change->ground,
            box);
    if (layer == RECORDS_REMOVED || layer == RECORDS_HUTS)
        touches_add_id(staging->touches, is_put == (layer == RECORDS_HUTS) ? WC_TOUCH_ADDED : WC_TOUCH_REMOVED, id);
    else if (layer == RECORDS_OWNERS)
        touches_add_id(staging->touches, WC_TOUCH_CHANGED, id);
    else if (layer == RECORDS_SQUARES)
        touch_ground(staging, box);
    else
        box_add(&staging->edited, box);
}

bool staging_put(struct staging *staging, enum record_layer layer, uint64_t key, const void *bytes, size_t length)
{
    const struct land *land = staging->rules->terrain ? staging_natural(staging) : NULL;
    struct box box = box_empty();
    if (!save_state_put(staging->state, layer, key, bytes, length, land, &box))
        return false;
    note_record(staging, layer, key, true, &box);
    return true;
}

void staging_drop(struct staging *staging, enum record_layer layer, uint64_t key)
{
    size_t length;
    struct box box = box_empty();
    if (!save_state_get(staging->state, layer, key, &length))
        return;
    save_state_drop(staging->state, layer, key, &box);
    note_record(staging, layer, key, false, &box);
}

bool staging_spend(struct staging *staging, uint64_t bytes)
{
    staging->effort += bytes;
    return staging->effort <= MOST_EFFORT ||
           REJECT(staging, WC_ERROR_LIMIT, "the batch changes too much at once; send it as several");
}

bool staging_check_place(struct staging *staging, double x, double y, double z)
{
    struct rect bounds = rules_bounds(staging->rules);
    if (!isfinite(x) || !isfinite(y) || !isfinite(z))
        return REJECT(staging, WC_ERROR_INVALID, "the place is NaN or infinite");
    if (!rect_holds(&bounds, x, z))
        return REJECT(staging, WC_ERROR_INVALID,
                      "%.10g, %.10g is outside the world's bounds, which run from %.10g, %.10g to %.10g, %.10g", x, z,
                      bounds.min[0], bounds.min[1], bounds.max[0], bounds.max[1]);
    return fabs(y) <= EDIT_MAX_HEIGHT_M ||
           REJECT(staging, WC_ERROR_INVALID, "a height of %.10g is outside the world's bounds, %d m up and down", y,
                  EDIT_MAX_HEIGHT_M);
}

bool staging_check_terrain(struct staging *staging)
{
    return staging->rules->terrain ||
           REJECT(staging, WC_ERROR_INVALID, "the world has no terrain; give it terrain: {flat: 0} or {seed: 7}");
}

/* ---- One batch ---- */

static const struct edit_kind *kind_of(const struct entry_head *entry, const struct edit_head *edit)
{
    const struct edit_kind *kind = edit->type < COUNT_OF(edit_kinds) ? &edit_kinds[edit->type] : NULL;
    if (entry->flags)
        kind = entry->flags == ENTRY_IS_EXPIRY && edit->type == EDIT_EXPIRE ? &expiry_kind : NULL;
    return kind && kind->apply && edit->body_bytes >= kind->least_bytes ? kind : NULL;
}

/* Records of tiles are whole chunks, so the edit's own box says more. */
static void touch_edited(struct staging *staging, const struct edit_head *edit)
{
    if (edit->type != EDIT_TILES) {
        touch_ground(staging, &staging->edited);
    } else if (box_meets(&staging->edited, &staging->edited)) {
        const int32_t *box = ((const struct edit_tiles *)(edit + 1))->box;
        touches_add_box(staging->touches, WC_TOUCH_TILES,
                        &(struct box){{box[0], box[1], box[2]}, {box[3], box[4], box[5]}});
    }
}

static bool apply_edits(struct staging *staging, struct log_entry entry)
{
    struct byte_cursor edits = entry_edits(entry);
    for (unsigned number = 1; edits.left && !staging->database->has_error; number++) {
        const struct edit_head *edit = edits_next(&edits);
        if (!edit)
            return REJECT(staging, WC_ERROR_INVALID, "edit %u is cut short", number);
        const struct edit_kind *kind = kind_of(entry.head, edit);
        if (!kind)
            return REJECT(staging, WC_ERROR_INVALID,
                          "edit %u is of a kind that this daemon does not know; it may be older than the library",
                          number);
        bool is_alone = number == 1 && !edits.left;
        staging->edited = box_empty();
        if (!kind->apply(staging, edit + 1, edit->body_bytes))
            return is_alone ? false : FAIL_AT(staging->error, "nothing is changed: edit %u (%s)", number, kind->name);
        touch_edited(staging, edit);
    }
    return !entry.head->flags || staging->touches->count ||
           REJECT(staging, WC_ERROR_NOT_FOUND, "the objects that were to expire have gone or changed");
}

static bool check_size(struct staging *staging, const struct save_state *before)
{
    for (enum record_layer layer = 0; layer < RECORD_LAYERS; layer++) {
        uint64_t count = save_state_count(staging->state, layer);
        uint64_t most = layer == RECORDS_HEIGHTS ? MOST_RECORDS / 16 : MOST_RECORDS;
        if (count > most && count > save_state_count(before, layer))
            return REJECT(staging, WC_ERROR_LIMIT, "the world has its limit of %llu records of such changes",
                          (unsigned long long)most);
    }
    uint64_t bytes = save_state_bytes(staging->state);
    return bytes <= MOST_RESIDENT_BYTES || bytes <= save_state_bytes(before) ||
           REJECT(staging, WC_ERROR_LIMIT,
                  "the world's edited ground and tiles would take more than their limit of 1 GiB of memory; remove "
                  "some first");
}

static int by_number(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return COMPARE(a, b);
}

/* Records are written once the savepoint has gone, since SQLite would keep in memory every page that they replace. */
static void write_records(struct staging *staging, enum record_layer layer)
{
    VECTOR(uint64_t) keys = {0};
    MAP_EACH (slot, &staging->written[layer])
        VECTOR_PUSH(&keys, slot->key);
    VECTOR_SORT(&keys, by_number);
    VECTOR_EACH (key, &keys)
        file_write_record(staging->database, staging->state, layer, *key);
    VECTOR_FREE(&keys);
}

/* Its lists keep their memory, which may have moved. */
static void rewind_change(struct save_change *change, const struct save_change *before)
{
    change->ground = before->ground;
    change->objects = before->objects;
    change->tiles = before->tiles;
    change->groups.count = before->groups.count;
    change->changed_objects.count = before->changed_objects.count;
}

struct save_state *staging_apply(struct database *database, const struct edit_rules *rules,
                                 const struct save_state *state, struct log_entry entry, struct batch *batch,
                                 struct save_change *change, struct touches *touches)
{
    struct save_change before = *change;
    struct staging staging = {
        .database = database,
        .rules = rules,
        .state = save_state_copy(state),
        .entry = entry.head,
        .change = change,
        .touches = touches,
        .result = WC_ERROR_FAILED,
        .error = &batch->error,
    };
    bool ok = database_script(database, "SAVEPOINT batch") && apply_edits(&staging, entry) &&
              staging_recount(&staging) && check_size(&staging, state);
    ok &= database_script(database, ok ? "RELEASE batch" : "ROLLBACK TO batch; RELEASE batch");
    for (enum record_layer layer = 0; layer < RECORD_LAYERS; layer++) {
        if (ok)
            write_records(&staging, layer);
        map_free(&staging.written[layer]);
    }
    MAP_EACH (slot, &staging.recounts)
        free(slot->pointer);
    map_free(&staging.recounts);
    batch->result = ok ? WC_OK : staging.result;
    if (ok)
        return staging.state;
    rewind_change(change, &before);
    save_state_release(staging.state);
    return NULL;
}
