/* A world's chunks, in a sparse octree. All zeroes is an empty one. One thread at a time. */
#ifndef TILES_OCTREE_H
#define TILES_OCTREE_H

#include "tiles/chunk.h"

struct octree_node {
    struct tile_box used; /* the least that holds all the tiles below */
    uint64_t number;      /* of its chunk; 0 in a node that has children instead */
    struct tile_chunk *chunk;
    struct octree_node *children[8];
};

struct octree {
    struct octree_node *root;
    struct map chunks; /* by number, to spare neighbours the descent */
    uint64_t tile_count;
};

static inline struct tile_chunk *octree_chunk(const struct octree *tree, uint64_t number)
{
    return map_get(&tree->chunks, number);
}

/* Takes the chunk over. NULL removes it. */
void octree_set(struct octree *tree, uint64_t number, struct tile_chunk *chunk);
void octree_free(struct octree *tree);

/* A chunk's own and its neighbours'. Those that touch it only at a corner have no say in its mesh, and
 * are left NULL. */
void octree_around(const struct octree *tree, uint64_t number, struct tile_chunk *around[CHUNK_AROUND]);
/* Of all that the chunk's finest mesh depends on, but the palette. */
uint64_t hash_around(struct tile_chunk *const around[CHUNK_AROUND]);

#endif
