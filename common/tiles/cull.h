/* Lists the faces of tiles and sub-blocks that their neighbours do not hide. Pure; the caller owns the results. */
#ifndef TILES_CULL_H
#define TILES_CULL_H

#include "tiles/grid.h"
#include "tiles/tables.h"

/* In TILE_UNITS. */
struct patch {
    struct trapezoid outline;
    int32_t plane;
    uint8_t normal, material;
};

typedef VECTOR(struct patch) patch_list;

enum culling {
    CULL_WHOLE_FACES, /* a face stays unless all of it is hidden */
    CULL_AND_CLIP,    /* only what shows of it stays */
};

/* Adds those of a part. `origin` is where the grid's chunk lies, in tiles. */
void cull(const struct tile_grid *grid, const struct tile_part *part, const int32_t origin[3], enum culling culling,
          patch_list *patches);

#endif
