#include "providers/file/box_bvh.h"

#include "base/hash.h"
#include "base/vec3.h"

enum {
    LEAVES_PER_NODE = 4
};

/* Finite, even for a box that is not. */
static double centre_of(const struct box *box, int axis)
{
    return clamped(box->min[axis], -1e15, 1e15) + clamped(box->max[axis], -1e15, 1e15);
}

static void swap_leaves(struct boxed *a, struct boxed *b)
{
    struct boxed first = *a;
    *a = *b;
    *b = first;
}

/* Puts the half with the lesser centres first, by quickselect: sorting would hold up the loop several times as long. */
static void halve(struct boxed *leaves, size_t count, int axis)
{
    for (size_t low = 0, high = count; high - low > 1;) {
        double pivot = centre_of(&leaves[low + hash_number(low, high) % (high - low)].box, axis);
        size_t below = low, above = high;
        for (size_t i = low; i < above;) {
            double centre = centre_of(&leaves[i].box, axis);
            if (centre < pivot)
                swap_leaves(&leaves[i++], &leaves[below++]);
            else if (centre > pivot)
                swap_leaves(&leaves[i], &leaves[--above]);
            else
                i++;
        }
        if (count / 2 < below)
            high = below;
        else if (count / 2 >= above)
            low = above;
        else
            return;
    }
}

static void build(struct box_bvh *bvh, size_t node, struct boxed *leaves, size_t count)
{
    struct box box = box_empty();
    struct box centres = box_empty();
    for (size_t i = 0; i < count; i++) {
        struct box centre;
        for (int k = 0; k < 3; k++)
            centre.min[k] = centre.max[k] = centre_of(&leaves[i].box, k);
        box_add(&box, &leaves[i].box);
        box_add(&centres, &centre);
    }
    while (bvh->nodes.count <= node)
        VECTOR_PUSH(&bvh->nodes, box);
    bvh->nodes.items[node] = box;
    if (count <= LEAVES_PER_NODE)
        return;
    int axis = 0;
    for (int k = 1; k < 3; k++)
        axis = centres.max[k] - centres.min[k] > centres.max[axis] - centres.min[axis] ? k : axis;
    halve(leaves, count, axis);
    build(bvh, 2 * node + 1, leaves, count / 2);
    build(bvh, 2 * node + 2, leaves + count / 2, count - count / 2);
}

void box_bvh_build(struct box_bvh *bvh)
{
    bvh->nodes.count = 0;
    if (bvh->leaves.count)
        build(bvh, 0, bvh->leaves.items, bvh->leaves.count);
}

void box_bvh_free(struct box_bvh *bvh)
{
    VECTOR_FREE(&bvh->leaves);
    VECTOR_FREE(&bvh->nodes);
}

struct bvh_walk {
    const struct box *nodes;
    struct visitor *visitor;
    void (*found)(void *context, struct visitor *visitor, const struct boxed *leaf);
    void *context;
};

static void descend(const struct bvh_walk *walk, size_t node, const struct boxed *leaves, size_t count)
{
    if (!walk->visitor->enter(walk->visitor, &walk->nodes[node]))
        return;
    if (count > LEAVES_PER_NODE) {
        descend(walk, 2 * node + 1, leaves, count / 2);
        descend(walk, 2 * node + 2, leaves + count / 2, count - count / 2);
        return;
    }
    for (size_t i = 0; i < count; i++)
        walk->found(walk->context, walk->visitor, &leaves[i]);
}

void box_bvh_walk(const struct box_bvh *bvh, struct visitor *visitor,
                  void (*found)(void *context, struct visitor *visitor, const struct boxed *leaf), void *context)
{
    if (bvh->nodes.count)
        descend(&(struct bvh_walk){bvh->nodes.items, visitor, found, context}, 0, bvh->leaves.items, bvh->leaves.count);
}
