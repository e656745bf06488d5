/* The tiles that one mesh is made from: a box of them, with those that touch it. Pure; the caller owns the results. */
#ifndef TILES_GRID_H
#define TILES_GRID_H

#include "tiles/octree.h"

enum {
    GRID_SIDE = CHUNK_SIDE + 2,
    TILE_LEVELS = 3,
};

/* Places count from the chunk's corner. */
struct tile_grid {
    const struct tile_palette *palette;
    wc_tile tiles[GRID_SIDE * GRID_SIDE * GRID_SIDE];
};

static inline const wc_tile *grid_place(const struct tile_grid *grid, int32_t x, int32_t y, int32_t z)
{
    return &grid->tiles[((y + 1) * GRID_SIDE + z + 1) * GRID_SIDE + x + 1];
}

static inline wc_tile grid_at(const struct tile_grid *grid, int32_t x, int32_t y, int32_t z)
{
    return *grid_place(grid, x, y, z);
}

/* For free(). The chunk itself is not NULL. A composite that the palette lacks counts as empty. */
struct tile_grid *grid_new(const struct tile_chunk *const around[CHUNK_AROUND], const struct tile_palette *palette);

/* How many metres a cube of each level is, and so how far the level may stand from the tiles. Level 0 is the tiles. */
extern const float tile_level_errors_m[TILE_LEVELS];

/* A node alone, as cubes that hold all its tiles. So whatever a neighbour's finest level hides stays hidden. A cube is
 * `scale` tiles along an edge: a power of two, at least 1 << level and at most CHUNK_SIDE. */
struct tile_grid *grid_new_coarse(const struct octree_node *node, int32_t scale, const struct tile_palette *palette);

/* Which of the faces in a box. An intricate composite is two parts, so that an edit beside it leaves its core alone. */
enum portion {
    PORTION_ALL,
    PORTION_CORE, /* those that lie in none of its tile's sides */
    PORTION_SKIN, /* those that do */
};

/* A cube within a chunk that is meshed on its own. */
struct tile_part {
    struct tile_box box;
    enum portion portion;
    uint64_t hash; /* of all that its mesh depends on, but which materials are clear */
};

typedef VECTOR(struct tile_part) tile_parts;

/* A chunk is one part, unless it has so many composites or slopes that an edit would be slow to show. */
tile_parts grid_parts(const struct tile_grid *grid);
/* What the part's hash is in this grid. */
uint64_t grid_part_hash(const struct tile_grid *grid, const struct tile_part *part);

#endif
