/* Everything that meshing looks up, worked out once from the shapes' corners and the turns of a cube. It is static, and
 * any thread may read it. */
#ifndef TILES_TABLES_H
#define TILES_TABLES_H

#include "tiles/tile.h"

enum {
    TILE_NORMALS = 27, /* (x + 1) + 3 (y + 1) + 9 (z + 1), each from -1 to 1; the middle one is not used */
    TILE_SIDES = 6,    /* twice the axis, plus 1 at its high end */
    NO_SIDE = TILE_SIDES,
};

/* A polygon is kept as it looks down the first axis that its normal has, w. The next two axes are u and v. */
struct normal {
    int8_t direction[3];
    uint8_t u, v, w;
};

/* Level at `bottom` and `top`, which are values of v. Its sides are upright or at 45 degrees. */
struct trapezoid {
    int32_t bottom, top;
    int32_t left[2], right[2]; /* u, at the bottom and at the top */
};

static inline struct trapezoid trapezoid_placed(const struct trapezoid *shape, int32_t scale, int32_t u, int32_t v)
{
    return (struct trapezoid){v + scale * shape->bottom,
                              v + scale * shape->top,
                              {u + scale * shape->left[0], u + scale * shape->left[1]},
                              {u + scale * shape->right[0], u + scale * shape->right[1]}};
}

/* In halves of a block: the lattice that all shapes' corners lie on. */
struct face {
    struct trapezoid outline;
    int8_t plane; /* the normal's product with any of its points */
    uint8_t normal;
    uint8_t side; /* of the block, that it lies in; or NO_SIDE */
};

/* A cover says how much of a block's side is filled. It has four bits for each quarter of the side, (0, 0), (1, 0),
 * (0, 1) and (1, 1) in u and v: one for each triangle that the quarter's diagonals cut it into. */
enum cover_bit {
    COVER_LOW_V,
    COVER_HIGH_U,
    COVER_HIGH_V,
    COVER_LOW_U,
};

struct oriented_shape {
    uint16_t covers[TILE_SIDES];
    uint8_t sides;                  /* a bit for each of the faces that it has */
    struct face faces[NO_SIDE + 1]; /* by side: no shape has two that lie in none */
};

/* Axis k of the result is axis from[k] of the original, times sign[k]. */
struct turn {
    uint8_t from[3];
    int8_t sign[3];
};

struct tile_tables {
    struct turn turns[TILE_ORIENTATIONS];
    uint8_t compose[TILE_ORIENTATIONS][TILE_ORIENTATIONS]; /* [outer][inner]: inner first */
    struct normal normals[TILE_NORMALS];
    struct oriented_shape shapes[TILE_SHAPES][TILE_ORIENTATIONS];
    /* By level, orientation, axis and place along it. The three add up to the index of the sub-block that lands there.
     */
    uint16_t sub_blocks[TILE_MAX_LEVEL + 1][TILE_ORIENTATIONS][3][1 << TILE_MAX_LEVEL];
    int8_t neighbours[TILE_SIDES][3];
    uint16_t finer_covers[16]; /* a quarter's four bits, as the cover of a block of its own size */
};

const struct tile_tables *tile_tables(void);

#endif
