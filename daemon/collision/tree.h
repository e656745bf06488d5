/* collision: turns a cell's shapes into the tree that the library's queries read, and a view's trees into a scene.
 * private/collision.h has the layout. The functions are pure, so any thread may call them; a tree belongs to its
 * caller.
 *
 * A task calls tree_build() and tree_bytes() in `plan`, tree_write() in `fill`, and tree_free() in `end`. */
#ifndef COLLISION_TREE_H
#define COLLISION_TREE_H

#include "base/error.h"
#include "geometry/hull.h"
#include "worldcache.h"

enum {
    TREE_MAX_PRIMITIVES = 1 << 24, /* triangles and cylinders; it keeps every offset within 32 bits */
};

/* A shape's triangles or cylinders from `first` up to the next run's. */
struct material_run {
    uint32_t first;
    const char *name; /* UTF-8 */
};

/* All of it is relative to the tree's origin. Leave what its type does not use at 0. */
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

    /* A cylinder's own owner_id, unless it is 0, is the one that a hit gives. */
    const wc_cylinder *cylinders;
    uint32_t cylinder_count;

    /* As in wc_shape_data: the first sample stands at the origin's x and z. */
    const float *heights;
    uint32_t columns, rows;
    float spacing_m;

    /* What wc_hit_material() says, for any type: one name for all of it, or else runs by ascending `first`, or neither.
     * Names with the same address are stored once in a tree. */
    const char *material;
    const struct material_run *material_runs;
    uint32_t material_run_count;
};

struct tree;

/* Builds on the heap, and keeps nothing of `shapes`. Those with nothing in them are left out. It fails for a number
 * that is not finite, an index out of range, a limit, or, transiently, lack of memory. Equal input gives equal bytes.
 */
struct tree *tree_build(const double origin[3], const struct shape_input *shapes, size_t count, struct error *error);

/* The size of its block: a multiple of 64, and 0 when no shape is left. */
uint64_t tree_bytes(const struct tree *tree);

/* How many shapes tree_write() lists. */
size_t tree_shape_count(const struct tree *tree);

/* Writes the block at `at`, which is aligned to 64 bytes and which `ref` stands for, and lists its shapes in their
 * given order. Returns what `struct contents` takes as its tree: 0 when there is none. */
wc_ref tree_write(const struct tree *tree, void *at, wc_ref ref, wc_shape *shapes);

/* Takes NULL. */
void tree_free(struct tree *tree);

#endif
