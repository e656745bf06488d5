#include "land/land.h"

#include "base/hash.h"

struct land land_make(const struct land_settings *settings, const struct heightmap *heightmap, enum simd simd)
{
    uint64_t seed = hash_number(0x6C616E64, settings->seed);
    struct land land = {.settings = settings, .heightmap = heightmap, .simd = simd, .seed = seed};

    /* To the map's noises, a square is 16 m wide. */
    double map_m = 16.0 * (double)max_u64(settings->squares[0], settings->squares[1]);
    land.map.continent = noise_rolling(hash_number(seed, 101), map_m / 3.2, map_m > 1000 ? 7 : 3, 0.56f);
    land.map.ranges = noise_rolling(hash_number(seed, 102), 16 * 55, 4, 0.42f);
    land.map.uplands = noise_rolling(hash_number(seed, 103), 16 * 36, 5, 0.62f);
    land.map.heat = noise_rolling(hash_number(seed, 104), 16 * 70, 5, 0.55f);
    land.map.moisture = noise_rolling(hash_number(seed, 105), 16 * 48, 6, 0.62f);
    land.map.wilds = noise_rolling(hash_number(seed, 106), 16 * 7, 3, 0.6f);

    for (unsigned k = 0; k < 2; k++)
        land.ground.warp[k] = noise_rolling(hash_number(seed, 111 + k), settings->square_m / 2, 2, 0.45f);
    land.ground.rolling = noise_rolling(hash_number(seed, 113), 1900, 6, 0.42f);
    land.ground.peaks = noise_ridged(hash_number(seed, 114), 7400, 8, 0.45f);
    land.ground.rivers = noise_rolling(hash_number(seed, 115), 6500, 5, 0.42f);
    land.ground.lakes = noise_rolling(hash_number(seed, 116), 2600, 3, 0.4f);
    land.ground.spots = noise_rolling(hash_number(seed, 117), 130, 3, 0.4f);
    land.ground.detail = noise_rolling(hash_number(seed, 118), 26, 3, 0.4f);
    land.ground.groves = noise_rolling(hash_number(seed, 119), 900, 4, 0.6f);
    return land;
}

struct rect land_bounds(const struct land *land)
{
    const struct land_settings *settings = land->settings;
    struct rect bounds;
    for (int k = 0; k < 2; k++) {
        double half_m = land->heightmap ? land->heightmap->half_m[k] : settings->squares[k] * settings->square_m / 2;
        bounds.max[k] = half_m < LAND_REACH_M && !settings->flat ? half_m : LAND_REACH_M;
        bounds.min[k] = -bounds.max[k];
    }
    return bounds;
}
