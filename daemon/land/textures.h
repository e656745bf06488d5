/* The built-in ground textures: images that repeat without a seam. Pure: the caller owns the pixels. */
#ifndef LAND_TEXTURES_H
#define LAND_TEXTURES_H

#include "land/settings.h"

enum {
    TEXTURE_PX = 128,
    TEXTURE_BYTES = 4 * TEXTURE_PX * TEXTURE_PX,
    TEXTURE_M = 4, /* of ground, for one repeat */
};

/* Every texture is this bright on average, as a linear grey, so that from afar only the ground's own colour shows. */
#define TEXTURE_MEAN 0.62f

/* sRGB, with alpha. */
void texture_paint(enum ground_texture texture, uint8_t pixels[TEXTURE_BYTES]);

#endif
