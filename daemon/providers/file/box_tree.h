/* A fixed hierarchy over a list of boxes, for a visitor to walk. All zeroes is an empty one. */
#ifndef PROVIDERS_FILE_BOX_TREE_H
#define PROVIDERS_FILE_BOX_TREE_H

#include "stream/source.h"

struct boxed {
    struct box box;
    uint32_t item;
};

struct box_tree {
    VECTOR(struct boxed) leaves; /* the caller's to fill */
    VECTOR(struct box) nodes;    /* node n halves its leaves between nodes 2n + 1 and 2n + 2 */
};

/* Reorders the leaves. */
void box_tree_build(struct box_tree *tree);
void box_tree_free(struct box_tree *tree);

/* Calls `found` for each leaf whose nodes the visitor enters. */
void box_tree_walk(const struct box_tree *tree, struct visitor *visitor,
                   void (*found)(void *context, struct visitor *visitor, const struct boxed *leaf), void *context);

#endif
