/* Merges patches of one plane and material into larger convex polygons: first side by side into rows, and then rows
 * that continue each other. Pure; the caller owns the results. */
#ifndef TILES_MERGE_H
#define TILES_MERGE_H

#include "tiles/cull.h"

/* In TILE_UNITS. */
struct tile_point {
    int32_t at[3];
};

struct tile_vertex {
    struct tile_point point;
    uint32_t normal;
};

typedef VECTOR(struct tile_vertex) tile_vertices;

/* Convex, and counter-clockwise from outside. Its first point is a corner; others may lie along its edges. */
struct tile_polygon {
    uint32_t first_point, point_count;
    uint8_t material;
};

struct tile_surface {
    tile_vertices points;
    VECTOR(struct tile_polygon) polygons; /* by material */
};

/* Only the first step, which leaves fewer patches for a later merge(). */
void join_rows(patch_list *patches);

/* Uses the patches up. With `across_sizes`, rows are cut to each other's heights first, so that blocks of different
 * resolutions merge too; corners may then lie where no block has one. */
struct tile_surface merge(patch_list *patches, bool across_sizes);

#endif
