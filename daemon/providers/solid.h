/* Fills a block with a collision BVH, for any source. Any thread. */
#ifndef PROVIDERS_SOLID_H
#define PROVIDERS_SOLID_H

#include "collision/tree.h"
#include "stream/source.h"

/* Writes a tree that is not empty as the whole block, and lists its shapes. */
static inline void fill_tree(struct fill *fill, const struct tree *tree)
{
    struct contents *contents = fill->contents;
    VECTOR_RESERVE(&contents->shapes, tree_shape_count(tree));
    contents->shapes.count = tree_shape_count(tree);
    contents->tree = tree_write(tree, fill->bytes, fill->ref, contents->shapes.items);
}

#endif
