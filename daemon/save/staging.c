#include "save/staging.h"

#include "save/file.h"

#define MOST_EFFORT (256 * MIB)
/* All of it is in memory while the daemon runs. */
#define MOST_RECORDS ((uint64_t)1 << 22)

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
};

/* ---- For edits ---- */

static struct box *touched_by(struct staging *staging, enum record_layer layer)
{
    return layer == RECORDS_TILES || layer == RECORDS_COMPOSITES ? &staging->change->tiles : &staging->change->ground;
}

bool staging_put(struct staging *staging, enum record_layer layer, uint64_t key, const void *bytes, size_t length)
{
    const struct land *land = staging->rules->terrain ? staging_natural(staging) : NULL;
    map_put_number(&staging->written[layer], key, 1);
    return save_state_put(staging->state, layer, key, bytes, length, land, touched_by(staging, layer));
}

void staging_drop(struct staging *staging, enum record_layer layer, uint64_t key)
{
    size_t length;
    if (!save_state_get(staging->state, layer, key, &length))
        return;
    map_put_number(&staging->written[layer], key, 1);
    save_state_drop(staging->state, layer, key, touched_by(staging, layer));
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

static bool apply_edits(struct staging *staging, const struct batch *batch)
{
    size_t at = sizeof(struct batch_head);
    for (unsigned number = 1; at < batch->length && !staging->database->has_error; number++) {
        const struct edit_head *head = (const void *)((const char *)batch->bytes + at);
        if (batch->length - at < sizeof *head || batch->length - at - sizeof *head < head->body_bytes)
            return REJECT(staging, WC_ERROR_INVALID, "edit %u is cut short", number);
        const struct edit_kind *kind = head->type < COUNT_OF(edit_kinds) ? &edit_kinds[head->type] : NULL;
        if (!kind || !kind->apply || head->body_bytes < kind->least_bytes)
            return REJECT(staging, WC_ERROR_INVALID,
                          "edit %u is of a kind that this daemon does not know; it may be older than the library",
                          number);
        at += sizeof *head + round_up(head->body_bytes, EDIT_ALIGNMENT);
        bool is_alone = number == 1 && at >= batch->length;
        if (!kind->apply(staging, head + 1, head->body_bytes))
            return is_alone ? false : FAIL_AT(staging->error, "nothing is changed: edit %u (%s)", number, kind->name);
    }
    return true;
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
    return true;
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
                                 const struct save_state *state, struct batch *batch, struct save_change *change)
{
    struct save_change before = *change;
    struct staging staging = {
        .database = database,
        .rules = rules,
        .state = save_state_copy(state),
        .change = change,
        .result = WC_ERROR_FAILED,
        .error = &batch->error,
    };
    bool ok = database_script(database, "SAVEPOINT batch") && apply_edits(&staging, batch) &&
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
    if (ok) {
        staging.state->totals.sequence++;
        return staging.state;
    }
    rewind_change(change, &before);
    save_state_release(staging.state);
    return NULL;
}
