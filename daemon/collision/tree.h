/* collision: turns a cell's shapes into the tree that the library's queries read, and a view's trees into a scene.
 * private/collision.h has the layout. The functions are pure, so any thread may call them; a tree belongs to its
 * caller.
 *
 * A task calls tree_build() and tree_bytes() in `plan`, tree_write() in `fill`, and tree_free() in `end`. */
#ifndef COLLISION_TREE_H
#define COLLISION_TREE_H

#include "base/error.h"
#include "collision/shape_input.h"

struct tree;

/* Builds on the heap, and keeps nothing of `shapes`. Those with nothing in them are left out. It fails for a number
 * that is not finite, an index out of range, a limit, or, transiently, lack of memory. Equal input gives equal bytes.
 */
struct tree *tree_build(const double origin[3], const struct shape_input *shapes, size_t count, struct error *error);

/* The size of its block: a multiple of 64, and 0 when no shape is left. */
uint64_t tree_bytes(const struct tree *tree);

/* How many shapes tree_write() lists. */
size_t tree_shape_count(const struct tree *tree);

/* Writes the block at `at`, which is aligned to 64 bytes and which `ref` stands for, and lists its shapes in their
 * given order. Returns what `struct contents` takes as its tree: 0 when there is none. */
wc_ref tree_write(const struct tree *tree, void *at, wc_ref ref, wc_shape *shapes);

/* Takes NULL. */
void tree_free(struct tree *tree);

#endif
