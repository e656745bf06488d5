/* The walk that every traversal shares. A traversal's file defines KERNEL as the attributes of its inline functions,
 * includes this, and then defines the three that are only declared here. */
#ifndef QUERY_DESCEND_H
#define QUERY_DESCEND_H

#include <string.h>

#include "query/search.h"

/* Stands for 1 / 0. Times any place or bound it is still finite. */
#define STEEPEST 1e20F

/* A search's path as floats. Along each axis, it comes to a bound after `bound * scale - near` metres and leaves one
 * after `bound * scale - far`, where `near` and `far` allow for its size and for rounding. */
struct slabs {
    float scale[3], near[3], far[3];
    size_t near_rows[3], far_rows[3]; /* in bytes from the start of a node */
};

/* A child that has yet to be entered: the bits of its distance, which sort as the float does, above the child. */
typedef uint64_t pending;

enum {
    MAX_PENDING = NODE_MAX_DEPTH * (NODE_WIDTH - 1) + NODE_WIDTH,
};

KERNEL void slabs_set(struct slabs *slabs, const struct search *search);

/* Returns a bit for each child that the path meets within `limit_m`, and sets the distances of those, from 0 up. */
KERNEL unsigned node_test(const struct node_record *node, const struct slabs *slabs, float limit_m,
                          uint32_t distances[NODE_WIDTH]);

KERNEL void leaf_test(struct search *search, enum part_type type, uint32_t child);

/* How far to widen a box whose centre and half size have these magnitudes. */
#define SLABS_MARGIN(centre, half, touch_m) ((half) + ((centre) + (half)) * NODE_SLACK + (8 * (touch_m) + 1e-6F))

KERNEL void slabs_set_rows(struct slabs *slabs, size_t axis, bool backward)
{
    size_t row_bytes = sizeof(float[NODE_WIDTH]);
    slabs->near_rows[axis] = (axis + (size_t)3 * backward) * row_bytes;
    slabs->far_rows[axis] = (axis + (size_t)3 * !backward) * row_bytes;
}

KERNEL const float *node_row(const struct node_record *node, size_t offset)
{
    return (const void *)((const char *)node + offset);
}

KERNEL pending take_lowest(unsigned *mask, const struct node_record *node, const uint32_t *distances)
{
    unsigned slot = (unsigned)__builtin_ctz(*mask);
    *mask &= *mask - 1;
    return (pending)distances[slot] << 32 | node->children[slot];
}

/* Leaves the nearer in `near`. */
KERNEL void order(pending *near, pending *far)
{
    pending a = *near;
    pending b = *far;
    *near = a < b ? a : b;
    *far = a < b ? b : a;
}

/* Returns the nearest of the children in `mask`, which is not 0, and pushes the rest with the nearest on top. */
KERNEL uint32_t push_children(unsigned mask, const struct node_record *node, const uint32_t *distances, pending **top)
{
    pending first = take_lowest(&mask, node, distances);
    if (!mask)
        return (uint32_t)first;
    pending second = take_lowest(&mask, node, distances);
    order(&first, &second);
    pending *bottom = *top;
    *(*top)++ = second;
    while (mask) {
        pending next = take_lowest(&mask, node, distances);
        for (pending *at = bottom; at < *top; at++)
            order(&next, at);
        order(&first, &next);
        *(*top)++ = next;
    }
    return (uint32_t)first;
}

/* A walk down one hierarchy. */
struct descent {
    const char *base; /* what its children count from */
    pending *bottom, *top;
};

/* Returns the next leaf on the path, or 0. It starts from `node` unless that is NULL. */
KERNEL uint32_t next_leaf(struct descent *descent, const struct node_record *node, const struct slabs *slabs,
                          float limit_m)
{
    uint32_t limit_bits;
    memcpy(&limit_bits, &limit_m, sizeof limit_bits);
    for (;;) {
        _Alignas(32) uint32_t distances[NODE_WIDTH];
        unsigned mask = node ? node_test(node, slabs, limit_m, distances) : 0;
        uint32_t child;
        if (mask) {
            child = push_children(mask, node, distances, &descent->top);
        } else {
            do {
                if (descent->top == descent->bottom)
                    return 0;
            } while (*--descent->top >> 32 > limit_bits);
            child = (uint32_t)*descent->top;
        }
        if (child & CHILD_COUNT_MASK)
            return child;
        node = (const void *)(descent->base + child);
    }
}

KERNEL float limit_of(const struct search *search)
{
    return fabsf((float)search->limit_m);
}

/* Returns false once the search has what it wants. */
KERNEL bool walk_part(struct search *search, const struct part_record *part, const struct slabs *slabs)
{
    pending stack[MAX_PENDING];
    struct descent descent = {(const char *)search->tree, stack, stack};
    const struct node_record *root = &part->root;
    for (uint32_t leaf; (leaf = next_leaf(&descent, root, slabs, limit_of(search))); root = NULL) {
        leaf_test(search, part->type, leaf);
        if (search->takes_any && search->answer == WC_HIT)
            return false;
    }
    return true;
}

KERNEL bool walk_tree(struct search *search, const struct tree_record *tree)
{
    search->tree = tree;
    search->local = vec_sub(search->from, vec_of(tree->origin));
    struct slabs slabs;
    slabs_set(&slabs, search);
    for (const struct part_record *part = tree->parts; part < tree->parts + tree->part_count; part++) {
        if ((part->kind & search->kinds) && !walk_part(search, part, &slabs))
            return false;
    }
    return true;
}

KERNEL void walk_scene(struct search *search, const struct frame *frame)
{
    const char *base = (const char *)frame->arena + frame->scene;
    const struct scene_record *scene = (const void *)base;
    const wc_ref *trees = (const void *)(base + scene->trees_offset);
    const double(*boxes)[6] = (const void *)(base + scene->missing_offset);
    search->local = search->from;
    struct slabs slabs;
    slabs_set(&slabs, search);
    pending stack[MAX_PENDING];

    struct descent descent = {base, stack, stack};
    const struct node_record *root = search->kinds ? &scene->trees : NULL;
    for (uint32_t leaf; (leaf = next_leaf(&descent, root, &slabs, limit_of(search))); root = NULL) {
        if (!walk_tree(search, (const void *)(frame->arena + trees[leaf >> CHILD_COUNT_BITS])))
            break;
    }
    if (scene->missing_count == 0)
        return;

    search->tree = NULL;
    search->local = search->from;
    descent.top = stack;
    root = &scene->missing;
    for (uint32_t leaf; (leaf = next_leaf(&descent, root, &slabs, limit_of(search))); root = NULL)
        search->meet(search, &(struct element){ELEMENT_MISSING, 0, .box = boxes[leaf >> CHILD_COUNT_BITS]});
}

#endif
