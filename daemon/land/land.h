/* land: a continent from a seed: the world map, the ground, what stands on it, and how all of it looks. Everything is
 * a pure function of a struct land and a place, so any thread may call anything. Results belong to the caller.
 *
 * What a generator version gives is part of saved worlds, and never changes. tests/unit/test_land_golden.c pins it. A
 * different landscape is a new version, chosen by `settings->generator`, beside the old one.
 *
 * This header holds the land itself, and the ids of what is generated. */
#ifndef LAND_LAND_H
#define LAND_LAND_H

#include "land/heightmap.h"
#include "land/noise.h"
#include "land/settings.h"
#include "private/land.h"

struct square;

/* Of ground, seen from above. It holds its least x and z, and not its greatest. */
struct rect {
    double min[2], max[2];
};

/* Changes that are laid over what the seed gives. They never change themselves: more edits make another land. */
struct edits {
    /* Reshapes the ground at whole metres, each x then z. */
    void (*shape)(const struct edits *edits, const int32_t (*places)[2], size_t count, float *heights);
    /* Whether it does so within a rectangle. None of that is then `*drop_m` below both 0 and the lowest natural ground.
     */
    bool (*reshapes)(const struct edits *edits, const struct rect *rect, float *drop_m);
    /* From 0 on a painted road to 1 on untouched ground. */
    float (*cover)(const struct edits *edits, double x, double z);
    /* Whether a plant, rock or shelter has been taken away. */
    bool (*removed)(const struct edits *edits, wc_id id);
    /* Gives a plot's shelter its owner, and its kind if one has been built there. */
    void (*change_shelter)(const struct edits *edits, wc_shelter *shelter);
    void (*change_square)(const struct edits *edits, int32_t i, int32_t j, struct square *square);
};

/* A value that owns nothing. What it points to must outlive it. */
struct land {
    const struct land_settings *settings;
    const struct heightmap *heightmap; /* or NULL */
    const struct edits *edits;         /* or NULL */
    enum simd simd;
    uint64_t seed; /* the settings', mixed so that neighbouring seeds have nothing in common */

    struct {
        struct noise continent, ranges, uplands, heat, moisture, wilds;
    } map;
    struct {
        struct noise warp[2], rolling, peaks, rivers, lakes, spots, detail, groves;
    } ground;
};

struct land land_make(const struct land_settings *settings, const struct heightmap *heightmap, enum simd simd);

/* Of its map, or all its reach where it is flat. */
struct rect land_bounds(const struct land *land);

/* The height of the sea, and of every river and lake. Flat land has none. */
static inline float land_water_level_m(const struct land *land)
{
    return land->settings->flat ? -INFINITY : land->settings->sea_level_m;
}

static inline bool rect_holds(const struct rect *rect, double x, double z)
{
    return x >= rect->min[0] && x < rect->max[0] && z >= rect->min[1] && z < rect->max[1];
}

static inline struct rect rect_widened(struct rect rect, double by_m)
{
    return (struct rect){{rect.min[0] - by_m, rect.min[1] - by_m}, {rect.max[0] + by_m, rect.max[1] + by_m}};
}

static inline struct rect rect_of_cell(int64_t i, int64_t j, double side_m)
{
    return (struct rect){{(double)i * side_m, (double)j * side_m},
                         {(double)(i + 1) * side_m, (double)(j + 1) * side_m}};
}

/* Each generated thing has a cell to itself in one of these grids. */
enum grid {
    GRID_TREES = 1,
    GRID_ROCKS,
    GRID_BERRY_BUSHES,
    GRID_FRUIT_TREES,
    GRID_TUFTS,
    GRID_GROUND_COVER,
    GRID_SHELTERS,
    GRID_FIRST_PACK = 64,
};

/* An id spells out the grid and the cell, so it survives any change to the ground, and says where its thing is. */
static inline wc_id land_id(unsigned grid, int64_t i, int64_t j)
{
    uint64_t mask = (1 << 28) - 1;
    return (uint64_t)grid << 56 | ((uint64_t)i & mask) << 28 | ((uint64_t)j & mask);
}

static inline bool land_has_removed(const struct land *land, wc_id id)
{
    return land->edits && land->edits->removed(land->edits, id);
}

#endif
