#include "save/edition.h"

#include "land/maths.h"
#include "land/pattern.h"
#include "land/square.h"
#include "save/tiles.h"

/* A square's traits blend out to its neighbours' centres, and the borders between them wander. */
#define SQUARE_EFFECT_SQUARES 0.85
/* Keeps a thing's box off the borders of its chunk. */
#define HAIR_M 1e-3

static const struct index *layer_of(const struct edits *edits, enum record_layer layer)
{
    return CONTAINER_OF(edits, struct edition, edits)->layers[layer];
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

struct edition *edition_copy(const struct edition *edition)
{
    struct edition *copy = NEW(struct edition);
    copy->edits = (struct edits){shape, reshapes, cover, removed, change_shelter, change_square};
    atomic_init(&copy->holds, 1);
    copy->tally = edition ? edition->tally : (struct tally){.next_id = 1};
    for (int layer = 0; edition && layer < RECORD_LAYERS; layer++)
        copy->layers[layer] = index_hold(edition->layers[layer]);
    return copy;
}

struct edition *edition_hold(struct edition *edition)
{
    atomic_fetch_add(&edition->holds, 1);
    return edition;
}

void edition_release(struct edition *edition)
{
    if (!edition || atomic_fetch_sub(&edition->holds, 1) > 1)
        return;
    for (int layer = 0; layer < RECORD_LAYERS; layer++)
        index_release(edition->layers[layer]);
    free(edition);
}

uint64_t edition_records_hash(const struct edition *edition)
{
    uint64_t hash = 0;
    for (int layer = 0; layer < RECORD_LAYERS; layer++)
        hash += edition->layers[layer] ? edition->layers[layer]->hash : 0;
    return hash;
}

uint64_t edition_ground_hash(const struct edition *edition, struct rect rect)
{
    struct box column = column_of(rect);
    return index_sum(edition->layers[RECORDS_HEIGHTS], 0, UINT64_MAX, &column).hash +
           index_sum(edition->layers[RECORDS_PAINT], 0, UINT64_MAX, &column).hash +
           index_sum(edition->layers[RECORDS_SQUARES], 0, UINT64_MAX, &column).hash;
}

uint64_t edition_things_hash(const struct edition *edition, unsigned first_grid, unsigned last_grid, struct rect rect)
{
    struct box column = column_of(rect);
    uint64_t first = (uint64_t)first_grid << GRID_SHIFT, last = ((uint64_t)(last_grid + 1) << GRID_SHIFT) - 1;
    return index_sum(edition->layers[RECORDS_REMOVED], first, last, &column).hash +
           index_sum(edition->layers[RECORDS_HUTS], first, last, &column).hash;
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

static bool describe_square(struct index *record, const int32_t place[2], const struct land *land)
{
    const struct square_record *square = (const void *)record->bytes;
    record->box = column_of(square_effect(land, place[0], place[1]));
    return square->vegetation >= 0 && square->vegetation <= 1;
}

bool record_describe(enum record_layer layer, struct index *record, const struct backdrop *backdrop)
{
    int32_t place[2];
    struct rect rect;
    index_place(record->first, PLACE_KEY_BITS, place);
    switch (layer) {
    case RECORDS_HEIGHTS:
        return record->length == sizeof(struct height_patch) && describe_heights(record, place);
    case RECORDS_PAINT:
        return record->length == sizeof(struct paint_patch) && describe_paint(record, place);
    case RECORDS_SQUARES:
        return record->length == sizeof(struct square_record) && describe_square(record, place, backdrop->land);
    case RECORDS_TILES:
        return describe_tiles(record);
    case RECORDS_COMPOSITES:
        return describe_composite(record);
    case RECORDS_REMOVED:
    case RECORDS_HUTS:
    case RECORDS_OWNERS:
        /* A save that has been carried over may name a pack that is gone. */
        thing_rect(backdrop->land, record->first, &rect);
        record->box = column_of(rect);
        return record->length == (layer == RECORDS_OWNERS ? sizeof(uint64_t) : 0);
    default:
        return false;
    }
}
