/* The colours of the ground, and which of its tiles lies where. Colours are linear. Pure. */
#ifndef LAND_PALETTE_H
#define LAND_PALETTE_H

#include "land/growth.h"

enum {
    TILES_IN_SET = 4
};

/* A biome's set: open ground, its patches, shore or snow, and steep ground. */
const enum tile *palette_set(enum biome biome);

struct ground_look {
    float colour[3]; /* as it should look */
    uint8_t tile;    /* which of the set lies there */
};

/* `patches` is the ground cover's pattern at each site, and is read in whole vectors. */
void palette_ground(const enum tile *set, const struct site *sites, const float *patches, size_t count,
                    struct ground_look *looks);

/* What a built-in tile is multiplied by where the ground does not colour it. */
void palette_tile(enum tile tile, float colour[3]);

extern const float palette_water[3];

#endif
