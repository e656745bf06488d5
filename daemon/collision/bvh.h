/* Builds a bounding volume hierarchy (BVH) of struct node_record over a list of boxes: top down, eight children to a
 * node, by the binned surface area heuristic. It allocates nothing, and writes into the caller's block. Any thread. */
#ifndef COLLISION_BVH_H
#define COLLISION_BVH_H

#include "collision/aabb.h"
#include "private/collision.h"

/* A box, with a number in its spare lane. */
struct bvh_item {
    struct aabb extent;
};

/* Above every number. It makes the lane an ordinary float, where arithmetic on a subnormal one would be slow. */
#define ITEM_MARK (1 << 29)

static inline struct bvh_item item_new(struct aabb extent, uint32_t number)
{
    float4 low = float4_all(-NODE_REACH_M);
    float4 high = float4_all(NODE_REACH_M);
    int4 min = (int4)float4_min(float4_max(extent.min, low), high);
    min = (min & (int4){-1, -1, -1, 0}) | (int4){0, 0, 0, (int32_t)number | ITEM_MARK};
    return (struct bvh_item){{(float4)min, float4_min(float4_max(extent.max, low), high)}};
}

static inline uint32_t item_number(const struct bvh_item *item)
{
    return (uint32_t)((int4)item->extent.min)[3] & (ITEM_MARK - 1);
}

struct bvh_builder {
    unsigned char *block; /* what children count from, with room for bvh_max_bytes() and the leaves */
    uint64_t used_bytes;
    /* Stores a leaf of up to LEAF_MAX_QUADS items, and returns its child. Where it is NULL, a leaf is one item
     * and its child holds the number. */
    uint32_t (*store_leaf)(struct bvh_builder *builder, const struct bvh_item *items, uint32_t count);
    /* Where the items are only the parts of boxes that matter most, the whole boxes by their numbers; or NULL. */
    const struct bvh_item *whole_items;
};

/* The most that the nodes below a root take, with their alignment. */
uint64_t bvh_max_bytes(uint64_t item_count);

/* Fills `root`, and adds all other nodes to the block. It reorders `items`, of which there may be none. */
void bvh_build(struct bvh_builder *builder, struct node_record *root, struct bvh_item *items, uint32_t count);

#endif
