/* What the loop knows of where a world's objects are: as much of the save's tree of groups as views have come near. It
 * owns its nodes. Only the loop's thread may call it. */
#ifndef EDITING_OBJECT_TREE_H
#define EDITING_OBJECT_TREE_H

#include "editing/queue.h"

struct object_node {
    struct object_group group;
    bool is_known; /* `children` has been read */
    bool is_asked;
    VECTOR(struct object_node *) children; /* by key */
};

/* All zeroes, apart from `learnt`, is an empty one. */
struct object_tree {
    struct map nodes; /* by key */
    /* A node's children have been read. */
    void (*learnt)(struct object_tree *tree);
};

/* Forgets everything. */
void object_tree_clear(struct object_tree *tree);
/* The one above all others. */
struct object_node *object_tree_root(struct object_tree *tree);

/* Has a node's children read, unless that is under way. The tree must last until the queue is closed and idle. */
void object_tree_read(struct object_tree *tree, struct object_node *node, struct save_queue *queue);
/* Takes in the groups under a node, unless that has gone or is known. */
void object_tree_learn(struct object_tree *tree, uint64_t parent, const group_list *children);
/* Takes in what a commit has written. */
void object_tree_update(struct object_tree *tree, const group_list *groups);

/* Asserts that every known node is the sum of its children, and the root that of the totals. */
void object_tree_validate(struct object_tree *tree, const struct save_totals *totals);

#endif
