/* Days. What one does is a function of the seed, its number, its entry's rates and the edits so far. */
#include "land/maths.h"
#include "land/shelter.h"
#include "save/staging.h"

/* Nothing comes back or is built this near to what players have made. */
#define ELBOW_ROOM_M 4.0
#define VEGETATION_SETTLED 0.005f
#define VISIT_EFFORT 256

/* Which of a day's independent numbers decides what. */
enum {
    DRAW_REGROWTH,
    DRAW_WATER,
    DRAW_BUILD,
    DRAW_ABANDON,
    DRAW_OLD_PLOT,
    DRAW_NEW_PLOT,
};

static bool is_plant(const struct staging *staging, unsigned grid)
{
    if (grid >= GRID_FIRST_PACK)
        return staging->entry->plant_packs >> (grid - GRID_FIRST_PACK) & 1;
    return grid != GRID_ROCKS && grid != GRID_SHELTERS;
}

static const struct index *next_record(const struct index *all, const struct index *record)
{
    return record->first == UINT64_MAX ? NULL : index_from(all, record->first + 1);
}

static void regrow_plants(struct staging *staging, uint64_t day_hash)
{
    const struct land *land = staging_natural(staging);
    struct index *all = index_hold(staging->state->layers[RECORDS_REMOVED]);
    for (const struct index *record = index_from(all, 0); record; record = next_record(all, record)) {
        struct rect cell;
        if (chance(hash_number(day_hash, record->first), DRAW_REGROWTH) < staging->entry->rates.regrowth &&
            thing_rect(land, record->first, &cell) && is_plant(staging, (unsigned)(record->first >> GRID_SHIFT)) &&
            !staging_is_built_on(staging, rect_widened(cell, ELBOW_ROOM_M)))
            staging_drop(staging, RECORDS_REMOVED, record->first);
    }
    staging->effort += all ? all->count : 0;
    index_release(all);
}

static void regrow_squares(struct staging *staging)
{
    struct land land = staging_land(staging);
    struct index *all = index_hold(staging->state->layers[RECORDS_SQUARES]);
    for (const struct index *record = index_from(all, 0); record; record = next_record(all, record)) {
        int32_t place[2];
        index_place(record->first, PLACE_KEY_BITS, place);
        struct square square = square_at(&land, place[0], place[1]);
        float natural = square_at(staging_natural(staging), place[0], place[1]).vegetation;
        if (square.vegetation == natural)
            continue;
        square.vegetation = clamp_unit(mix(square.vegetation, natural, staging->entry->rates.regrowth));
        if (fabsf(square.vegetation - natural) < VEGETATION_SETTLED)
            square.vegetation = natural;
        square_write(staging, place[0], place[1], &square);
    }
    staging->effort += all ? 16 * all->count : 0;
    index_release(all);
}

/* Lakes move the ground, so they neither fill nor dry where anyone has built. */
static void turn_lakes(struct staging *staging, int32_t i, int32_t j)
{
    struct land land = staging_land(staging);
    struct square square = square_at(&land, i, j);
    if (square.elevation != WC_ELEVATION_PLAIN || staging_is_built_on(staging, square_effect(&land, i, j)))
        return;
    square.water ^= WC_WATER_LAKES;
    square_write(staging, i, j, &square);
}

static bool may_build(struct staging *staging, const struct land *land, const wc_shelter *site)
{
    struct rect point = {{site->position[0], site->position[2]}, {site->position[0], site->position[2]}};
    return (!site->kind || (site->kind == WC_SHELTER_HUT && land_has_removed(land, site->id))) &&
           !staging_is_built_on(staging, rect_widened(point, SHELTER_CLEARING_M + ELBOW_ROOM_M));
}

/* Builds a hut, or abandons one that has no owner, in the first plot from a random one on where that can be done. */
static void turn_hut(struct staging *staging, int32_t i, int32_t j, uint64_t hash, bool builds)
{
    struct land land = staging_land(staging);
    struct square square = square_at(&land, i, j);
    uint64_t plots = square.elevation == WC_ELEVATION_SEA ? 0 : shelter_plot_count(&land);
    for (uint64_t n = 0; n < plots; n++) {
        wc_shelter site = shelter_of_plot(&land, &square, i, j, (hash % plots + n) % plots);
        bool stands = site.kind == WC_SHELTER_HUT && !land_has_removed(&land, site.id);
        if ((builds ? stands : !stands || site.owner) || !shelter_settle(&land, &site) ||
            (builds && !may_build(staging, &land, &site)))
            continue;
        uint64_t key = thing_key(site.id);
        bool is_natural = site.kind && !index_get(staging->state->layers[RECORDS_HUTS], key);
        if (builds == is_natural)
            staging_drop(staging, is_natural ? RECORDS_REMOVED : RECORDS_HUTS, key);
        else
            staging_put(staging, is_natural ? RECORDS_REMOVED : RECORDS_HUTS, key, NULL, 0);
        staging->effort += VISIT_EFFORT;
        return;
    }
}

static void pass_over_map(struct staging *staging, uint64_t day_hash)
{
    const struct day_rates *rates = &staging->entry->rates;
    const uint32_t *squares = staging_natural(staging)->settings->squares;
    for (int32_t j = 0; j < (int32_t)squares[1]; j++) {
        for (int32_t i = 0; i < (int32_t)squares[0]; i++) {
            uint64_t hash = hash_place(day_hash, i, j);
            if (chance(hash, DRAW_WATER) < rates->water)
                turn_lakes(staging, i, j);
            if (chance(hash, DRAW_ABANDON) < rates->huts_abandoned)
                turn_hut(staging, i, j, hash_number(hash, DRAW_OLD_PLOT), false);
            if (chance(hash, DRAW_BUILD) < rates->huts_built)
                turn_hut(staging, i, j, hash_number(hash, DRAW_NEW_PLOT), true);
        }
    }
}

static bool is_chance(float rate)
{
    return rate >= 0 && rate <= 1;
}

bool edit_days(struct staging *staging, const void *body, UNUSED size_t length)
{
    uint32_t count = *(const uint32_t *)body;
    if (count < 1 || count > WC_MAX_DAYS)
        return REJECT(staging, count ? WC_ERROR_LIMIT : WC_ERROR_INVALID, "from 1 to %d days may pass at once, not %u",
                      WC_MAX_DAYS, count);
    const struct day_rates *rates = &staging->entry->rates;
    if (!is_chance(rates->regrowth) || !is_chance(rates->water) || !is_chance(rates->huts_built) ||
        !is_chance(rates->huts_abandoned))
        return REJECT(staging, WC_ERROR_INVALID, "its rates are not from 0 to 1");
    staging->touches->flags |= WC_ENTRY_DAYS;
    if (!staging->rules->terrain) {
        staging->state->totals.day += count;
        return true;
    }
    const struct land *land = staging_natural(staging);
    bool has_map = !land->settings->flat;
    bool ok = staging_recount(staging);
    for (uint32_t n = 0; ok && n < count; n++) {
        uint64_t day_hash = hash_number(hash_number(land->seed, 0x646179), ++staging->state->totals.day);
        if (staging->entry->rates.regrowth > 0) {
            regrow_plants(staging, day_hash);
            regrow_squares(staging);
        }
        if (has_map)
            pass_over_map(staging, day_hash);
        ok = staging_spend(staging, has_map ? (uint64_t)land->settings->squares[0] * land->settings->squares[1] : 1);
    }
    return ok;
}
