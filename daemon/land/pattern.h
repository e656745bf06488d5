/* Pattern maps: seeded layouts that repeat every `pattern_size` metres, one for each kind of thing. A pattern says
 * where a thing would stand and what it would look like; the ground says whether it does. An entry is a hash of its
 * cell within the tile, so a pattern takes no memory. Pure. */
#ifndef LAND_PATTERN_H
#define LAND_PATTERN_H

#include "land/land.h"

enum {
    PATTERN_CELL_M = 8, /* holds one tree, rock, bush and fruit tree, each in a quarter of its own */
    TUFT_CELL_M = 2,
};

struct pattern_entry {
    float x, z;    /* from its cell's corner */
    float species; /* in [0, 1): chooses among those that grow there */
    uint32_t variant;
    float scale, yaw_turns, tint;
};

/* For a grid from GRID_TREES to GRID_TUFTS. The entry stands only where its kind's density is above this. */
float pattern_rank(const struct land *land, enum grid grid, int64_t i, int64_t j);
struct pattern_entry pattern_entry(const struct land *land, enum grid grid, int64_t i, int64_t j);

/* The ground cover's pattern at whole metres along x, in [0, 1): patches a few metres wide. */
void pattern_ground_cover(const struct land *land, int64_t x, int64_t z, int32_t spacing_m, size_t count,
                          float *patches);

/* At a scale of 1; 0 for a kind that is not solid. */
struct trunk {
    float radius_m, height_m;
};

struct trunk pattern_trunk(enum grid grid);

#endif
