/* How a provider describes one collision shape. It only points to the caller's arrays. Any thread. */
#ifndef COLLISION_SHAPE_INPUT_H
#define COLLISION_SHAPE_INPUT_H

#include "geometry/hull.h"
#include "worldcache.h"

enum {
    CELL_BVH_MAX_PRIMITIVES = 1 << 24, /* triangles and cylinders; it keeps every offset within 32 bits */
};

/* A shape's triangles or cylinders from `first` up to the next run's. */
struct material_run {
    uint32_t first;
    const char *name; /* UTF-8 */
};

/* All of it is relative to the cell BVH's origin. Leave what its type does not use at 0. */
struct shape_input {
    wc_id id, owner_id;
    uint32_t type; /* WC_SHAPE_* */
    uint32_t kind; /* one WC_KIND_* */

    /* Triangles have points and indices. A hull has only points, which may lie in a plane, on a line or at one place.
     */
    const float *points;
    const uint32_t *indices;
    uint32_t point_count, index_count;
    const float *matrix; /* places the points: three columns, then the translation; NULL to take them as they are */
    /* WC_SHAPE_PLACED has all of those, and a matrix that keeps angles and does not mirror. Its triangles are not
     * stored, but found in the cell BVH that cell_bvh_link() is given under this number. */
    uint32_t geometry;

    /* A cylinder's own owner_id, unless it is 0, is the one that a hit gives. */
    const wc_cylinder *cylinders;
    uint32_t cylinder_count;

    /* As in wc_shape_data: the first sample stands at the origin's x and z. */
    const float *heights;
    uint32_t columns, rows;
    float spacing_m;

    /* What wc_hit_material() says, for any type: one name for all of it, or else runs by ascending `first`, or neither.
     * Names with the same address are stored once in a cell BVH. */
    const char *material;
    const struct material_run *material_runs;
    uint32_t material_run_count;
};

#endif
