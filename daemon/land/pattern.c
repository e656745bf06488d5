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
    float side_m = PATTERN_CELL_M / 2.0f, margin_m = max_f32(kinds[grid].trunk.radius_m * entry.scale, 0.3f);
    entry.x = (quarter & 1 ? side_m : 0) + mix(margin_m, side_m - margin_m, chance(hash, 2));
    entry.z = (quarter & 2 ? side_m : 0) + mix(margin_m, side_m - margin_m, chance(hash, 3));
    return entry;
}

/* Smooth noise with a value for each cell's corner, and a little that is rough. */
void pattern_ground_cover(const struct land *land, int64_t x, int64_t z, int32_t spacing_m, size_t count,
                          float *patches)
{
    const uint32_t period = land->settings->pattern_m, side = period / PATTERN_CELL_M;
    const uint32_t v = (uint32_t)wrap((int32_t)z, (int32_t)period), step = (uint32_t)spacing_m % period;
    const uint32_t top = v / PATTERN_CELL_M * side, bottom = (v / PATTERN_CELL_M + 1) % side * side;
    const uint64_t seed = land->seed + GRID_GROUND_COVER;
    const float down = ease(0, 1, (float)(v % PATTERN_CELL_M) / PATTERN_CELL_M);
    float corners[4] = {0};
    uint32_t u = (uint32_t)wrap((int32_t)x, (int32_t)period), left = UINT32_MAX;
    bool is_on_lattice = (u | v | step) % PATTERN_CELL_M == 0;
    for (size_t i = 0; i < count; i++, u += u + step < period ? step : step - period) {
        if (left != u / PATTERN_CELL_M) {
            left = u / PATTERN_CELL_M;
            uint32_t right = left + 1 < side ? left + 1 : 0;
            const uint32_t places[] = {top + left, top + right, bottom + left, bottom + right};
            for (int k = 0; k < (is_on_lattice ? 1 : 4); k++)
                corners[k] = chance(seed, places[k]);
        }
        float across = ease(0, 1, (float)(u % PATTERN_CELL_M) / PATTERN_CELL_M);
        float smooth = mix(mix(corners[0], corners[1], across), mix(corners[2], corners[3], across), down);
        patches[i] = 0.8f * smooth + 0.2f * chance(~seed, v << 16 | u);
    }
}
