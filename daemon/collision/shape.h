/* One shape of a cell BVH: checks it, stores what a physics engine reads of it, and boxes its primitives. Pure. */
#ifndef COLLISION_SHAPE_H
#define COLLISION_SHAPE_H

#include "base/error.h"
#include "collision/bvh.h"
#include "collision/shape_input.h"

/* What a shape will take, at most. */
struct shape_size {
    uint64_t numbers; /* 0 when it has nothing in it */
    uint64_t items;
    uint64_t bytes;
};

/* Checks all but the contents of its arrays. */
bool shape_measure(const struct shape_input *input, struct shape_size *size, struct error *error);

/* Checks its arrays, fills `record`, and writes them at `*at`, which lies before the record and moves on. */
bool shape_store(const struct shape_input *input, struct shape_record *record, unsigned char **at, struct error *error);

/* The quad that starts at a face of WC_SHAPE_TRIANGLES. Returns whether it takes in the next face too. */
bool shape_quad(const struct shape_record *record, uint32_t face, const float *corners[4]);

/* Writes an item for each leaf's worth of it, numbered from `first`, and joins them into `extent`. Returns how many. */
uint32_t shape_items(const struct shape_record *record, uint32_t first, struct bvh_item *items, struct aabb *extent);

#endif
