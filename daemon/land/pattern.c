#include "land/pattern.h"

#include "land/maths.h"

static const struct {
    float least_scale, scale_range;
    struct trunk trunk;
} kinds[] = {
    [GRID_TREES] = {0.7f, 0.7f, {0.3f, 7}},     [GRID_ROCKS] = {0.35f, 1.35f, {0.85f, 0.8f}},
    [GRID_BERRY_BUSHES] = {0.7f, 0.6f, {0, 0}}, [GRID_FRUIT_TREES] = {0.8f, 0.45f, {0.2f, 3.5f}},
    [GRID_TUFTS] = {0.6f, 0.8f, {0, 0}},
};

struct trunk pattern_trunk(enum grid grid)
{
    return kinds[grid].trunk;
}

static uint64_t cell_hash(const struct land *land, unsigned salt, int64_t i, int64_t j, uint32_t cell_m)
{
    int32_t period = (int32_t)(land->settings->pattern_m / cell_m);
    return hash_number(land->seed + salt,
                       (uint64_t)wrap((int32_t)j, period) << 32 | (uint64_t)wrap((int32_t)i, period));
}

static uint64_t entry_hash(const struct land *land, enum grid grid, int64_t i, int64_t j)
{
    return cell_hash(land, grid, i, j, grid == GRID_TUFTS ? TUFT_CELL_M : PATTERN_CELL_M);
}

float pattern_rank(const struct land *land, enum grid grid, int64_t i, int64_t j)
{
    return chance(entry_hash(land, grid, i, j), 0);
}

struct pattern_entry pattern_entry(const struct land *land, enum grid grid, int64_t i, int64_t j)
{
    uint64_t hash = entry_hash(land, grid, i, j);
    float size = chance(hash, 1);
    struct pattern_entry entry = {
        .x = TUFT_CELL_M * chance(hash, 2),
        .z = TUFT_CELL_M * chance(hash, 3),
        .species = chance(hash, 4),
        .variant = (uint32_t)(hash_number(hash, 5) >> 32),
        .scale = kinds[grid].least_scale + kinds[grid].scale_range * (grid == GRID_ROCKS ? size * size : size),
        .yaw_turns = chance(hash, 6),
        .tint = 1 + 0.2f * swing(hash, 7),
    };
    if (grid == GRID_TUFTS)
        return entry;
    /* A trunk lies wholly within its quarter, so no two solids meet, and none crosses a chunk's border. */
    uint64_t quarter = (cell_hash(land, 0, i, j, PATTERN_CELL_M) + grid) % 4;
    float side_m = PATTERN_CELL_M / 2.0f, margin_m = greater(kinds[grid].trunk.radius_m * entry.scale, 0.3f);
    entry.x = (quarter & 1 ? side_m : 0) + mix(margin_m, side_m - margin_m, chance(hash, 2));
    entry.z = (quarter & 2 ? side_m : 0) + mix(margin_m, side_m - margin_m, chance(hash, 3));
    return entry;
}

float pattern_ground_cover(const struct land *land, int64_t x, int64_t z)
{
    int32_t period = (int32_t)land->settings->pattern_m, u = wrap((int32_t)x, period), v = wrap((int32_t)z, period);
    uint64_t seed = land->seed + GRID_GROUND_COVER;
    float patches = tiled_noise(seed, (float)u / PATTERN_CELL_M, (float)v / PATTERN_CELL_M, period / PATTERN_CELL_M);
    return 0.8f * patches + 0.2f * chance(~seed, (unsigned)v << 16 | (unsigned)u);
}
