/* Edits to what is generated: plants, rocks, shelters and the map's squares. */
#include <inttypes.h>

#include "land/chunk.h"
#include "land/maths.h"
#include "land/pattern.h"
#include "land/shelter.h"
#include "save/staging.h"

static bool pack_has(const struct land *land, const struct library *library, wc_id id, const struct rect *cell)
{
    size_t pack = (id >> GRID_SHIFT) - GRID_FIRST_PACK;
    scattered_list list = {0};
    bool found = false;
    scatter_in(land, pack, library->packs[pack].feet, cell, false, &list);
    VECTOR_EACH (scattered, &list)
        found |= scattered->item.id == id;
    VECTOR_FREE(&list);
    return found;
}

/* Shelters clear the ground around them, so the whole chunk is looked at. */
static bool chunk_has(const struct land *land, wc_id id, const struct rect *cell)
{
    unsigned grid = (unsigned)(id >> GRID_SHIFT);
    int spacing_m = grid == GRID_TUFTS ? TUFT_CELL_M : PATTERN_CELL_M;
    size_t points = (size_t)(CHUNK_QUADS / spacing_m) + 1;
    struct rect rect =
        rect_of_cell(floor_whole(cell->min[0] / CHUNK_QUADS), floor_whole(cell->min[1] / CHUNK_QUADS), CHUNK_QUADS);
    struct site *sites = memory_new(points * points, sizeof *sites);
    standing_list list = {0};
    bool found = false;
    chunk_sites(land, &rect, spacing_m, sites);
    chunk_standings(land, &rect, sites, spacing_m, 1u << grid | 1u << GRID_SHELTERS, &list);
    VECTOR_EACH (standing, &list)
        found |= standing->id == id;
    VECTOR_FREE(&list);
    free(sites);
    return found;
}

static bool check_stands(struct staging *staging, wc_id id)
{
    if (!staging->rules->terrain)
        return REJECT(staging, WC_ERROR_NOT_FOUND, "%016" PRIx64 " is the id of nothing here", id);
    struct land land = staging_land(staging);
    struct rect cell, reach = rect_widened((struct rect){0}, LAND_REACH_M);
    if (!staging_spend(staging, 8 * KIB))
        return false;
    bool stands = thing_rect(&land, thing_key(id), &cell) && rect_holds(&reach, cell.min[0], cell.min[1]) &&
                  (id >> GRID_SHIFT >= GRID_FIRST_PACK ? pack_has(&land, staging->rules->terrain->library, id, &cell)
                                                       : chunk_has(&land, id, &cell));
    return stands || REJECT(staging, WC_ERROR_NOT_FOUND, "%016" PRIx64 " %s", id,
                            land_has_removed(&land, id) ? "has been removed already" : "is the id of nothing here");
}

bool thing_remove(struct staging *staging, wc_id id)
{
    uint64_t key = thing_key(id);
    if (!check_stands(staging, id))
        return false;
    staging_drop(staging, RECORDS_OWNERS, key);
    if (!index_get(staging->state->layers[RECORDS_HUTS], key))
        return staging_put(staging, RECORDS_REMOVED, key, NULL, 0);
    staging_drop(staging, RECORDS_HUTS, key);
    return true;
}

bool thing_claim(struct staging *staging, wc_id id, uint64_t owner)
{
    if (id >> GRID_SHIFT != GRID_SHELTERS)
        return REJECT(staging, WC_ERROR_INVALID, "%016" PRIx64 " is neither a shelter nor a placed object", id);
    if (!check_stands(staging, id))
        return false;
    if (owner)
        return staging_put(staging, RECORDS_OWNERS, thing_key(id), &owner, sizeof owner);
    staging_drop(staging, RECORDS_OWNERS, thing_key(id));
    return true;
}

void square_write(struct staging *staging, int32_t i, int32_t j, const struct square *square)
{
    struct square natural = square_at(staging_natural(staging), i, j);
    struct square_record record = {square->vegetation + 0.0f, square->water, square->features};
    if (natural.vegetation == record.vegetation && natural.water == record.water && natural.features == record.features)
        staging_drop(staging, RECORDS_SQUARES, square_key(i, j));
    else
        staging_put(staging, RECORDS_SQUARES, square_key(i, j), &record, sizeof record);
}

static bool check_square(struct staging *staging, const wc_square_change *wanted)
{
    enum {
        ALL_FEATURES = 2 * WC_FEATURE_TAR_PITS - 1,
        ALL_WATER = 2 * WC_WATER_LAKES - 1,
        ALL_FIELDS = 2 * WC_SQUARE_FEATURES - 1,
    };
    if (!staging_check_terrain(staging) || !staging_check_place(staging, wanted->at[0], 0, wanted->at[1]))
        return false;
    if (wanted->fields & WC_SQUARE_VEGETATION && !(wanted->vegetation >= 0 && wanted->vegetation <= 1))
        return REJECT(staging, WC_ERROR_INVALID, "vegetation must be from 0 to 1, not %g", wanted->vegetation);
    if (wanted->fields > ALL_FIELDS || wanted->water > ALL_WATER || wanted->features > ALL_FEATURES)
        return REJECT(staging, WC_ERROR_INVALID, "this daemon does not know some of the square's flags");
    return staging_spend(staging, 8 * KIB);
}

bool edit_square(struct staging *staging, const void *body, UNUSED size_t length)
{
    const wc_square_change *wanted = body;
    if (!check_square(staging, wanted))
        return false;
    struct land land = staging_land(staging);
    int32_t i = (int32_t)floor_whole(square_place(&land, 0, wanted->at[0]));
    int32_t j = (int32_t)floor_whole(square_place(&land, 1, wanted->at[1]));
    struct square square = square_at(&land, i, j);
    if (wanted->fields & WC_SQUARE_VEGETATION)
        square.vegetation = wanted->vegetation;
    if (wanted->fields & WC_SQUARE_WATER)
        square.water = (uint8_t)((square.water & WC_WATER_SEA) | (wanted->water & ~(uint32_t)WC_WATER_SEA));
    if (wanted->fields & WC_SQUARE_FEATURES)
        square.features = (uint8_t)wanted->features;

    struct save_state *before = save_state_copy(staging->state);
    square_write(staging, i, j, &square);
    bool ok = wanted->fields == WC_SQUARE_VEGETATION || staging_resettle(staging, before, square_effect(&land, i, j));
    save_state_release(before);
    return ok;
}
