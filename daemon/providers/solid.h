/* Fills a block with a collision BVH, for any source. Any thread. */
#ifndef PROVIDERS_SOLID_H
#define PROVIDERS_SOLID_H

#include "collision/cell_bvh.h"
#include "stream/source.h"

/* Writes a cell BVH that is not empty as the whole block, and lists its shapes. */
static inline void fill_cell_bvh(struct fill *fill, const struct cell_bvh *bvh)
{
    struct contents *contents = fill->contents;
    VECTOR_RESERVE(&contents->shapes, cell_bvh_shape_count(bvh));
    contents->shapes.count = cell_bvh_shape_count(bvh);
    contents->bvh = cell_bvh_write(bvh, fill->bytes, fill->ref, contents->shapes.items);
}

#endif
