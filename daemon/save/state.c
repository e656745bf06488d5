#include "save/state.h"

#include "base/hash.h"
#include "land/maths.h"
#include "land/pattern.h"
#include "land/square.h"

/* A square's traits blend out to its neighbours' centres, and the borders between them wander. */
#define SQUARE_EFFECT_SQUARES 0.85
/* Keeps a thing's box off the borders of its chunk. */
#define HAIR_M 1e-3

static const struct index *layer_of(const struct edits *edits, enum record_layer layer)
{
    return CONTAINER_OF(edits, struct save_state, edits)->layers[layer];
}

static const void *bytes_of(const struct edits *edits, enum record_layer layer, uint64_t key)
{
    const struct index *record = index_get(layer_of(edits, layer), key);
    return record ? record->bytes : NULL;
}

static void shape(const struct edits *edits, const int32_t (*places)[2], size_t count, float *heights)
{
    const struct index *all = layer_of(edits, RECORDS_HEIGHTS);
    const struct height_patch *patch = NULL;
    for (size_t n = 0; all && n < count; n++) {
        int32_t x = places[n][0], z = places[n][1];
        if (n == 0 || ((x ^ places[n - 1][0]) | (z ^ places[n - 1][1])) >> PATCH_SHIFT)
            patch = bytes_of(edits, RECORDS_HEIGHTS, patch_key(x, z));
        if (!patch)
            continue;
        float kept = patch->points[patch_point(x, z)].kept, added_m = patch->points[patch_point(x, z)].added_m;
        if (kept != 1 || added_m != 0)
            heights[n] = heights[n] * kept + added_m;
    }
}

static bool reshapes(const struct edits *edits, const struct rect *rect, float *drop_m)
{
    struct box column = column_of(*rect);
    struct index_sum sum = index_sum(layer_of(edits, RECORDS_HEIGHTS), 0, UINT64_MAX, &column);
    *drop_m = (float)-sum.box.min[1];
    return sum.hash != 0;
}

static float cover(const struct edits *edits, double x, double z)
{
    if (!layer_of(edits, RECORDS_PAINT))
        return 1;
    const struct paint_patch *patch = bytes_of(edits, RECORDS_PAINT, patch_key(floor_whole(x), floor_whole(z)));
    return patch ? (float)(UINT8_MAX - patch->bareness[patch_point(floor_whole(x), floor_whole(z))]) / UINT8_MAX : 1;
}

static bool removed(const struct edits *edits, wc_id id)
{
    return layer_of(edits, RECORDS_REMOVED) && bytes_of(edits, RECORDS_REMOVED, thing_key(id));
}

static void change_shelter(const struct edits *edits, wc_shelter *shelter)
{
    const uint64_t *owner = bytes_of(edits, RECORDS_OWNERS, thing_key(shelter->id));
    shelter->owner = owner ? *owner : 0;
    if (bytes_of(edits, RECORDS_HUTS, thing_key(shelter->id)))
        shelter->kind = WC_SHELTER_HUT;
}

static void change_square(const struct edits *edits, int32_t i, int32_t j, struct square *square)
{
    const struct square_record *record = bytes_of(edits, RECORDS_SQUARES, square_key(i, j));
    if (!record)
        return;
    square->vegetation = record->vegetation;
    square->water = (uint8_t)record->water;
    square->features = (uint8_t)record->features;
}

static uint64_t content_hash(const struct save_totals *totals)
{
    return hash_number(hash_number(totals->objects_hash, totals->records_hash), totals->day);
}

/* Until an object has been removed, the objects imply the next id. */
uint64_t totals_edits_hash(const struct save_totals *totals)
{
    uint64_t hash = content_hash(totals);
    return totals->next_id == totals->object_count + 1 ? hash : hash_number(hash, totals->next_id);
}

uint64_t totals_shown_hash(const struct save_totals *totals)
{
    return totals->origin ? totals_edits_hash(totals) : content_hash(totals);
}

struct save_state *save_state_copy(const struct save_state *state)
{
    struct save_state *copy = NEW(struct save_state);
    copy->edits = (struct edits){shape, reshapes, cover, removed, change_shelter, change_square};
    atomic_init(&copy->references, 1);
    copy->totals = state ? state->totals : (struct save_totals){.next_id = 1};
    for (int layer = 0; state && layer < RECORD_LAYERS; layer++)
        copy->layers[layer] = index_hold(state->layers[layer]);
    if (state)
        copy->tiles = octree_copy(&state->tiles);
    return copy;
}

struct save_state *save_state_hold(struct save_state *state)
{
    atomic_fetch_add(&state->references, 1);
    return state;
}

void save_state_release(struct save_state *state)
{
    if (!state || atomic_fetch_sub(&state->references, 1) > 1)
        return;
    for (int layer = 0; layer < RECORD_LAYERS; layer++)
        index_release(state->layers[layer]);
    octree_free(&state->tiles);
    free(state);
}

uint64_t save_state_ground_hash(const struct save_state *state, struct rect rect)
{
    struct box column = column_of(rect);
    return index_sum(state->layers[RECORDS_HEIGHTS], 0, UINT64_MAX, &column).hash +
           index_sum(state->layers[RECORDS_PAINT], 0, UINT64_MAX, &column).hash +
           index_sum(state->layers[RECORDS_SQUARES], 0, UINT64_MAX, &column).hash;
}

uint64_t save_state_things_hash(const struct save_state *state, unsigned first_grid, unsigned last_grid,
                                struct rect rect)
{
    struct box column = column_of(rect);
    uint64_t first = (uint64_t)first_grid << GRID_SHIFT, last = ((uint64_t)(last_grid + 1) << GRID_SHIFT) - 1;
    return index_sum(state->layers[RECORDS_REMOVED], first, last, &column).hash +
           index_sum(state->layers[RECORDS_HUTS], first, last, &column).hash;
}

/* ---- Records ---- */

bool thing_rect(const struct land *land, uint64_t key, struct rect *rect)
{
    unsigned grid = (unsigned)(key >> GRID_SHIFT);
    int32_t place[2];
    index_place(key, PLACE_KEY_BITS, place);
    if (grid >= GRID_FIRST_PACK && grid - GRID_FIRST_PACK < land->settings->packs.count) {
        double cell_m = land->settings->packs.items[grid - GRID_FIRST_PACK].cell_m;
        *rect = rect_widened(rect_of_cell(place[0], place[1], cell_m), HAIR_M);
        return true;
    }
    double side_m = grid == GRID_SHELTERS ? CHUNK_QUADS : grid == GRID_TUFTS ? TUFT_CELL_M : PATTERN_CELL_M;
    *rect = rect_widened(rect_of_cell(place[0], place[1], side_m), -HAIR_M);
    return grid >= GRID_TREES && grid <= GRID_SHELTERS && grid != GRID_GROUND_COVER;
}

struct rect square_effect(const struct land *land, int32_t i, int32_t j)
{
    return rect_widened(square_rect(land, i, j), SQUARE_EFFECT_SQUARES * land->settings->square_m);
}

static void add_point(struct index *record, const int32_t patch[2], int point, double side_m, double y)
{
    int column = point % PATCH_M, row = point / PATCH_M;
    double x = (double)patch[0] * PATCH_M + column, z = (double)patch[1] * PATCH_M + row;
    box_add(&record->box, &(struct box){{x, y < 0 ? y : 0, z}, {x + side_m, y > 0 ? y : 0, z + side_m}});
}

/* Its box runs from the most that it takes away to the most that it adds. */
static bool describe_heights(struct index *record, const int32_t place[2])
{
    const struct height_patch *patch = (const void *)record->bytes;
    for (int n = 0; n < PATCH_POINTS; n++) {
        float kept = patch->points[n].kept, added_m = patch->points[n].added_m;
        if (!(kept >= 0 && kept <= 1 && fabsf(added_m) <= EDIT_MAX_HEIGHT_M))
            return false;
        if (kept != 1 || added_m != 0)
            add_point(record, place, n, 0, added_m);
    }
    return true;
}

static bool describe_paint(struct index *record, const int32_t place[2])
{
    for (int n = 0; n < PATCH_POINTS; n++)
        if (record->bytes[n])
            add_point(record, place, n, 1, 0);
    return true;
}

/* A save that has been carried over may have records of a terrain or a pack that is gone, and they affect nothing. */
static bool describe_square(struct index *record, const int32_t place[2], const struct land *land)
{
    const struct square_record *square = (const void *)record->bytes;
    if (land)
        record->box = column_of(square_effect(land, place[0], place[1]));
    return square->vegetation >= 0 && square->vegetation <= 1;
}

static bool describe_thing(struct index *record, const struct land *land)
{
    struct rect rect;
    if (land) {
        thing_rect(land, record->first, &rect);
        record->box = column_of(rect);
    }
    return true;
}

struct composite *composite_of_record(const struct index *record)
{
    uint32_t size = 1;
    while (record && size <= CHUNK_SIDE && sizeof(wc_tile) * size * size * size != record->length)
        size++;
    struct error error;
    return record ? composite_new(size, (const void *)record->bytes, &error) : NULL;
}

static bool describe_composite(struct index *record)
{
    struct composite *composite = composite_of_record(record);
    bool is_sound = composite && record->first >= WC_TILE_FIRST_COMPOSITE && record->first <= UINT16_MAX;
    free(composite);
    return is_sound;
}

/* Checks a record's bytes, and sets its box. */
static bool describe(enum record_layer layer, struct index *record, const struct land *land)
{
    int32_t place[2];
    index_place(record->first, PLACE_KEY_BITS, place);
    switch (layer) {
    case RECORDS_HEIGHTS:
        return record->length == sizeof(struct height_patch) && describe_heights(record, place);
    case RECORDS_PAINT:
        return record->length == sizeof(struct paint_patch) && describe_paint(record, place);
    case RECORDS_SQUARES:
        return record->length == sizeof(struct square_record) && describe_square(record, place, land);
    case RECORDS_COMPOSITES:
        return describe_composite(record);
    case RECORDS_REMOVED:
    case RECORDS_HUTS:
        return record->length == 0 && describe_thing(record, land);
    case RECORDS_OWNERS:
        return record->length == sizeof(uint64_t) && describe_thing(record, land);
    default:
        return false;
    }
}

const void *save_state_get(const struct save_state *state, enum record_layer layer, uint64_t key, size_t *length)
{
    if (layer == RECORDS_TILES) {
        const struct tile_chunk *chunk = octree_chunk(&state->tiles, key);
        *length = chunk ? chunk->run_count * sizeof *chunk->runs : 0;
        return chunk ? chunk->runs : NULL;
    }
    const struct index *record = index_get(state->layers[layer], key);
    *length = record ? record->length : 0;
    return record ? record->bytes : NULL;
}

/* Takes a record out of the totals, and notes what it has an effect on. */
static void count_out(struct save_state *state, enum record_layer layer, uint64_t key, struct box *touched)
{
    size_t length;
    const void *bytes = save_state_get(state, layer, key, &length);
    if (!bytes)
        return;
    state->totals.records_hash -= record_hash(layer, key, bytes, length);
    struct tile_box chunk;
    if (layer != RECORDS_TILES) {
        box_add(touched, &index_get(state->layers[layer], key)->box);
    } else if (chunk_box_of(key, &chunk)) {
        struct box space = tile_box_in_space(&chunk);
        box_add(touched, &space);
    }
}

static bool put_tiles(struct save_state *state, uint64_t number, const void *bytes, size_t length, struct box *touched)
{
    struct error error;
    struct tile_box box;
    struct tile_chunk *chunk = chunk_box_of(number, &box) ? chunk_load(bytes, length, &error) : NULL;
    if (!chunk)
        return false;
    count_out(state, RECORDS_TILES, number, touched);
    struct box space = tile_box_in_space(&box);
    box_add(touched, &space);
    state->totals.records_hash += record_hash(RECORDS_TILES, number, bytes, length);
    octree_set(&state->tiles, number, chunk);
    return true;
}

bool save_state_put(struct save_state *state, enum record_layer layer, uint64_t key, const void *bytes, size_t length,
                    const struct land *land, struct box *touched)
{
    if (layer == RECORDS_TILES)
        return put_tiles(state, key, bytes, length, touched);
    struct index *record = index_record_new(layer, key, bytes, length);
    if (!describe(layer, record, land)) {
        index_release(record);
        return false;
    }
    count_out(state, layer, key, touched);
    box_add(touched, &record->box);
    state->totals.records_hash += record->hash;
    state->layers[layer] = index_put(state->layers[layer], record);
    return true;
}

void save_state_drop(struct save_state *state, enum record_layer layer, uint64_t key, struct box *touched)
{
    count_out(state, layer, key, touched);
    if (layer == RECORDS_TILES)
        octree_set(&state->tiles, key, NULL);
    else
        state->layers[layer] = index_remove(state->layers[layer], key);
}

uint64_t save_state_count(const struct save_state *state, enum record_layer layer)
{
    if (layer == RECORDS_TILES)
        return state->tiles.root ? state->tiles.root->chunk_count : 0;
    return state->layers[layer] ? state->layers[layer]->count : 0;
}
