#include "providers/file/box_tree.h"

enum {
    LEAVES_PER_NODE = 4
};

/* Finite, even for a box that is not. */
static double centre_of(const struct box *box, int axis)
{
    return fmin(fmax(box->min[axis], -1e15), 1e15) + fmin(fmax(box->max[axis], -1e15), 1e15);
}

static int along_axis(const void *a, const void *b, void *axis)
{
    const struct boxed *x = a;
    const struct boxed *y = b;
    double difference = centre_of(&x->box, *(int *)axis) - centre_of(&y->box, *(int *)axis);
    return difference != 0 ? (difference > 0) - (difference < 0) : (x->item > y->item) - (x->item < y->item);
}

static void build(struct box_tree *tree, size_t node, struct boxed *leaves, size_t count)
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
    while (tree->nodes.count <= node)
        VECTOR_PUSH(&tree->nodes, box);
    tree->nodes.items[node] = box;
    if (count <= LEAVES_PER_NODE)
        return;
    int axis = 0;
    for (int k = 1; k < 3; k++)
        axis = centres.max[k] - centres.min[k] > centres.max[axis] - centres.min[axis] ? k : axis;
    qsort_r(leaves, count, sizeof *leaves, along_axis, &axis);
    build(tree, 2 * node + 1, leaves, count / 2);
    build(tree, 2 * node + 2, leaves + count / 2, count - count / 2);
}

void box_tree_build(struct box_tree *tree)
{
    tree->nodes.count = 0;
    if (tree->leaves.count)
        build(tree, 0, tree->leaves.items, tree->leaves.count);
}

void box_tree_free(struct box_tree *tree)
{
    VECTOR_FREE(&tree->leaves);
    VECTOR_FREE(&tree->nodes);
}

struct walk {
    const struct box *nodes;
    struct visitor *visitor;
    void (*found)(void *context, struct visitor *visitor, const struct boxed *leaf);
    void *context;
};

static void descend(const struct walk *walk, size_t node, const struct boxed *leaves, size_t count)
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

void box_tree_walk(const struct box_tree *tree, struct visitor *visitor,
                   void (*found)(void *context, struct visitor *visitor, const struct boxed *leaf), void *context)
{
    if (tree->nodes.count)
        descend(&(struct walk){tree->nodes.items, visitor, found, context}, 0, tree->leaves.items, tree->leaves.count);
}
