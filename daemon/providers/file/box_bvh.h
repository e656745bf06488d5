/* A binary BVH over a list of boxes, for a visitor to walk. All zeroes is an empty one. It owns its two vectors, and
 * belongs to the loop's thread. */
#ifndef PROVIDERS_FILE_BOX_BVH_H
#define PROVIDERS_FILE_BOX_BVH_H

#include "stream/source.h"

struct boxed {
    struct box box;
    uint32_t item;
};

struct box_bvh {
    VECTOR(struct boxed) leaves; /* the caller's to fill */
    VECTOR(struct box) nodes;    /* node n halves its leaves between nodes 2n + 1 and 2n + 2 */
};

/* Reorders the leaves. */
void box_bvh_build(struct box_bvh *bvh);
void box_bvh_free(struct box_bvh *bvh);

/* Calls `found` for each leaf whose nodes the visitor enters. */
void box_bvh_walk(const struct box_bvh *bvh, struct visitor *visitor,
                  void (*found)(void *context, struct visitor *visitor, const struct boxed *leaf), void *context);

#endif
