/* What the daemon and the library share about land: the record behind an obstacle map, a frame's index of those maps,
 * and the questions that need no view. Plain data and pure functions, for any thread. */
#ifndef PRIVATE_LAND_H
#define PRIVATE_LAND_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "worldcache.h"

enum {
    CHUNK_QUADS = 64, /* along a side. At the finest level a quad is 1 m wide */
    CHUNK_POINTS = CHUNK_QUADS + 1,
    LAND_REACH_M = 1 << 23, /* there is ground this far from the origin, along x and along z */
};

/* By WC_BIOME_* and WC_OBSTACLE_*, as the config and worldcachectl spell them. */
static const char *const biome_names[] = {"grassland", "forest", "taiga",  "tundra", "desert",
                                          "savanna",   "swamp",  "alpine", NULL};
static const char *const obstacle_names[] = {"none", "rock", "tree", "building", "water", "object", NULL};

/* The height within a quad, from those of its first corner, the opposite one, and the third of the triangle that holds
 * the point: the next along x where `across` >= `down`, and otherwise the next along z. `slopes` are the triangle's
 * rise across the quad, along x and z. */
static inline double quad_height(float first, float third, float opposite, double across, double down, float slopes[2])
{
    int leading = across >= down ? 0 : 1;
    slopes[leading] = third - first;
    slopes[1 - leading] = opposite - third;
    return first + slopes[0] * across + slopes[1] * down;
}

/* The same in a chunk's grid, at a place that is counted in quads from its corner. */
static inline double grid_height(const float *heights, double x, double z, float slopes[2])
{
    int column = x < CHUNK_QUADS ? (int)x : CHUNK_QUADS - 1;
    int row = z < CHUNK_QUADS ? (int)z : CHUNK_QUADS - 1;
    const float *first = heights + (row * CHUNK_POINTS + column);
    double across = x - column, down = z - row;
    return quad_height(*first, first[across >= down ? 1 : CHUNK_POINTS], first[CHUNK_POINTS + 1], across, down, slopes);
}

static inline void normal_of_slopes(float normal[3], const float slopes[2])
{
    normal[1] = 1 / sqrtf(slopes[0] * slopes[0] + slopes[1] * slopes[1] + 1);
    normal[0] = -slopes[0] * normal[1];
    normal[2] = -slopes[1] * normal[1];
}

/* All of a land's water is at one level, and fills whatever ground lies below it. */
static inline double water_depth_m(float water_level_m, double ground_m)
{
    return ground_m < water_level_m ? water_level_m - ground_m : 0;
}

/* What an obstacle map's `data` leads to. Its offsets count from the start of the record, and lead to shapes. */
struct ground_record {
    uint32_t heights_offset;
    uint32_t solids_offset; /* 0 when it has none. Each solid is in the chunk that holds its centre */
    float widest_solid_m;   /* the greatest radius in the whole land */
    float water_level_m;    /* minus infinity in a land that has no water */
    uint8_t codes[CHUNK_QUADS * CHUNK_QUADS];
};

/* FRAME_OBSTACLE_INDEX is a table of uint32_t whose size is a power of two, and which is never full. Each is 0, or 1 +
 * the index of a map that belongs in that slot or, where that was taken, in one before it. */
static inline uint32_t obstacle_slot(int32_t i, int32_t j, uint32_t slot_count)
{
    uint64_t key = (uint64_t)(uint32_t)i << 32 | (uint32_t)j;
    key *= 0x9E3779B97F4A7C15u;
    return (uint32_t)((key ^ key >> 32) * 0x9E3779B97F4A7C15u >> 32) & (slot_count - 1);
}

/* ---- MESSAGE_LAND ---- */

enum land_topic {
    LAND_HEIGHTS = 1,  /* `count` pairs of x and z follow; the reply is a double for each */
    LAND_SHELTERS = 2, /* numbers: x, z and a radius; `which`: kinds; the reply is up to `count` wc_shelter */
    LAND_SQUARE = 3,   /* numbers: x and z; the reply is a wc_square */
    LAND_OUTLINE = 4,  /* the reply is a struct land_outline, then each pack's name and rows' names, all terminated */
    LAND_SCATTER = 5,  /* numbers: a rectangle; `which`: a pack; the reply is a struct scatter_item for each instance */
    LAND_PICTURE = 6,  /* numbers: x and z of a corner, and a pixel's side; `count` pixels in rows of `which`: sRGB */
    LAND_DEPTHS = 7,   /* as LAND_HEIGHTS, for the water's depths */
};

enum {
    /* Each keeps an answer short enough not to hold a worker up. */
    LAND_MAX_HEIGHTS = 1 << 14,
    LAND_MAX_SHELTERS = 1 << 16,
    LAND_MAX_SHELTER_RADIUS_M = 100000,
    LAND_MAX_SCATTER_CELLS = 1 << 15,
    LAND_MAX_PIXELS = 1 << 14,

    LAND_MAX_PACKS = 64,
    LAND_MAX_HOLLOWS = 64,
};

struct land_question {
    char world[WC_NAME_BYTES];
    uint32_t topic, which, count, reserved;
    double numbers[4];
};

struct land_outline {
    double rect[4]; /* of the world map, or of the heightmap */
    uint32_t pack_count, reserved;
    struct {
        double cell_m;
        uint32_t row_count, reserved;
    } packs[LAND_MAX_PACKS];
};

struct scatter_item {
    wc_id id;
    double position[3];
    int32_t i, j;
    uint32_t row;
    float size, yaw_rad, tint;
};

#endif
