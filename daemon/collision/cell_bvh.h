/* collision: turns a cell's shapes into the cell BVH that the library's queries read, and a view's cell BVHs into a
 * scene. private/collision.h has the layout. The functions are pure, so any thread may call them; a cell BVH belongs to
 * its caller.
 *
 * A task calls cell_bvh_build() and cell_bvh_bytes() in `plan`, cell_bvh_write() in `fill`, and cell_bvh_free() in
 * `end`. */
#ifndef COLLISION_CELL_BVH_H
#define COLLISION_CELL_BVH_H

#include "base/error.h"
#include "collision/shape_input.h"

struct cell_bvh;

/* Builds on the heap, and keeps nothing of `shapes`. Those with nothing in them are left out. It fails for a number
 * that is not finite, an index out of range, a limit, or, transiently, lack of memory. Equal input gives equal bytes.
 */
struct cell_bvh *cell_bvh_build(const double origin[3], const struct shape_input *shapes, size_t count,
                                struct error *error);

/* The size of its block: a multiple of 64, and 0 when no shape is left. */
uint64_t cell_bvh_bytes(const struct cell_bvh *bvh);

/* How many shapes cell_bvh_write() lists. */
size_t cell_bvh_shape_count(const struct cell_bvh *bvh);

/* Writes the block at `at`, which is aligned to 64 bytes and which `ref` stands for, and lists its shapes in their
 * given order. Returns what `struct contents` takes as its cell BVH: 0 when there is none. */
wc_ref cell_bvh_write(const struct cell_bvh *bvh, void *at, wc_ref ref, wc_shape *shapes);

/* Follows that where there is a WC_SHAPE_PLACED. `geometries` are what cell_bvh_write() gave for the cell BVHs that
 * those name, which must stay where they are for as long as this one. */
void cell_bvh_link(const struct cell_bvh *bvh, void *at, wc_ref ref, const wc_ref *geometries);

/* Takes NULL. */
void cell_bvh_free(struct cell_bvh *bvh);

#endif
