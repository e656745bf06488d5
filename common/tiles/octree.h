/* A world's tiles, as a sparse octree of chunks in which equal subtrees are stored once (a sparse voxel DAG). So a fill
 * takes a few kilobytes whatever its size, and memory follows only what is distinct.
 *
 * Nodes are immutable and reference counted. A change makes new nodes along one path, so a copy of a tree costs
 * nothing, and any thread may read, change or free its own copy. */
#ifndef TILES_OCTREE_H
#define TILES_OCTREE_H

#include <stdatomic.h>

#include "base/vector.h"
#include "tiles/chunk.h"

enum {
    OCTREE_ROOT_LEVEL = CHUNK_NUMBER_BITS,
    COMPOSITE_BUCKETS = 64,
};

/* A cube of CHUNK_SIDE << level tiles along an edge, which is not empty. It does not know where it lies. */
struct octree_node {
    atomic_uint references;
    uint8_t level;
    uint64_t hash;        /* of all its tiles */
    struct tile_box used; /* the least that holds its tiles, from its centre; the root's centre is the origin */
    uint64_t chunk_count, tile_count, cube_count;
    /* The most memory that it and all under it can take, the same on every machine. Equal children count once, but
     * what only cousins share counts for each. */
    uint64_t bytes;
    uint64_t cube_materials[TILE_MATERIALS / 64]; /* a bit for each */
    uint64_t composite_buckets;                   /* bit `shape % COMPOSITE_BUCKETS` for each composite in it */
    struct tile_chunk *chunk;                     /* at level 0 */
    struct octree_node *children[8];              /* above that; bit k of the index is the upper half along axis k */
};

/* All zeroes is an empty one. */
struct octree {
    struct octree_node *root;
};

struct octree octree_copy(const struct octree *tree);
/* Takes the chunk over. NULL removes it. */
void octree_set(struct octree *tree, uint64_t number, struct tile_chunk *chunk);
void octree_free(struct octree *tree);

/* NULL where there is none. It lasts as long as the tree stays as it is. */
const struct tile_chunk *octree_chunk(const struct octree *tree, uint64_t number);
/* Writes the tiles of a box into an array of that box, and leaves its empty places alone. */
void octree_read(const struct octree *tree, const struct tile_box *box, wc_tile *tiles);

typedef VECTOR(uint64_t) chunk_numbers;

/* The first `most` numbers above `after`, in order, of the chunks whose tiles' bounds overlap a box. NULL is
 * everywhere. For the caller to free. */
chunk_numbers octree_list(const struct octree *tree, const struct tile_box *box, uint64_t after, size_t most);

/* A chunk's own and its neighbours'. Those that touch it only at a corner have no say in its mesh, and are left NULL.
 */
void octree_around(const struct octree *tree, uint64_t number, const struct tile_chunk *around[CHUNK_AROUND]);
/* Of all that the chunk's finest mesh depends on, but the palette. */
uint64_t hash_around(const struct tile_chunk *const around[CHUNK_AROUND]);

/* ---- Nodes by place ---- */

struct octree_place {
    uint64_t number; /* of the node's least chunk, whether that has tiles or not */
    unsigned level;
};

struct octree_place octree_root_place(void);
struct octree_place octree_child_place(struct octree_place parent, unsigned index);
/* The least box that holds the tiles of the node that lies there. */
struct tile_box octree_used(const struct octree_node *node, struct octree_place place);

/* Remembers the way down to the last place that it was asked for, so that one nearby is found in a step or two. */
struct octree_cursor {
    struct octree_place place;
    const struct octree_node *around[OCTREE_ROOT_LEVEL + 1][CHUNK_AROUND];
};

/* It is good for as long as the tree stays as it is. */
void octree_cursor_start(struct octree_cursor *cursor, const struct octree *tree);
/* The node at a place and its neighbours of the same size, as CHUNK_AROUND items that last until the next call. */
const struct octree_node *const *octree_cursor_nodes(struct octree_cursor *cursor, struct octree_place place);
/* As octree_around(). */
void octree_cursor_chunks(struct octree_cursor *cursor, uint64_t number, const struct tile_chunk *around[CHUNK_AROUND]);

/* Whether a node's tiles are cubes of one opaque material that fill `used`, which is then its exact shape. */
bool octree_is_solid_box(const struct octree_node *node, const struct tile_palette *palette, uint8_t *material);
/* Whether a node is sure to have no face that shows, since it and the six beside it are full of cubes that hide each
 * other. */
bool octree_is_buried(const struct octree_node *const around[CHUNK_AROUND], const struct tile_palette *palette);

#endif
