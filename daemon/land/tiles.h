/* The built-in ground tiles: pictures that repeat without a seam. Pure. */
#ifndef LAND_TILES_H
#define LAND_TILES_H

#include "land/settings.h"

enum {
    TILE_PX = 128,
    TILE_BYTES = 4 * TILE_PX * TILE_PX,
    TILE_M = 4, /* of ground, for one repeat */
};

/* Every tile is this bright on average, as a linear grey, so that from afar only the ground's own colour shows. */
#define TILE_MEAN 0.62f

/* sRGB, with alpha. */
void tile_paint(enum tile tile, uint8_t pixels[TILE_BYTES]);

#endif
