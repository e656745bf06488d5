/* The colours of the ground, and which of its textures lies where. Colours are linear. Pure. */
#ifndef LAND_PALETTE_H
#define LAND_PALETTE_H

#include "land/growth.h"

enum {
    TEXTURES_IN_SET = 4
};

/* A biome's set: open ground, its patches, shore or snow, and steep ground. */
const enum ground_texture *palette_set(enum biome biome);

struct ground_look {
    float colour[3]; /* as it should look */
    uint8_t texture; /* which of the set lies there */
};

/* `patches` is the ground cover's pattern at each site, and is read in whole vectors. */
void palette_ground(const enum ground_texture *set, const struct site *sites, const float *patches, size_t count,
                    struct ground_look *looks);

/* What a built-in texture is multiplied by where the ground does not colour it. */
void palette_texture(enum ground_texture texture, float colour[3]);

extern const float palette_water[3];

#endif
