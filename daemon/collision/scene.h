/* The top level of a frame's collision: which cell BVHs it has, and which space is missing. Space that no entry covers
 * is empty, so leave out a resident cell that has no cell BVH. The caller owns all the memory. Any thread. */
#ifndef COLLISION_SCENE_H
#define COLLISION_SCENE_H

#include "base/box.h"
#include "worldcache.h"

struct scene_entry {
    struct box box; /* missing space, which may be infinite; not read where there is a cell BVH */
    wc_ref bvh;     /* from cell_bvh_write(), whose measured bounds count; or 0 */
};

/* Enough for any `count` entries, 0 included: a multiple of 64. */
uint64_t scene_bytes(size_t count);

/* `at` is aligned to 64 bytes, and `arena` is what the cell BVHs count from. The scene serves while they stay put. */
void scene_build(void *at, const struct scene_entry *entries, size_t count, const void *arena);

#endif
