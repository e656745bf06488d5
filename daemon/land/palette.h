/* The colours of the ground, and which of its tiles lies where. Colours are linear. */
#ifndef LAND_PALETTE_H
#define LAND_PALETTE_H

#include "land/growth.h"

enum {
    TILES_IN_SET = 4
};

/* As it should look. `patch` is the ground cover's pattern there. */
void palette_ground(const struct site *site, float patch, float out[3]);

/* A biome's set: open ground, its patches, shore or snow, and steep ground. */
const enum tile *palette_set(enum biome biome);
/* Which of a set lies at a site. */
unsigned palette_choose(const enum tile *set, const struct site *site, float patch);

/* What a built-in tile is multiplied by where the ground does not colour it. */
void palette_tile(enum tile tile, float colour[3]);

extern const float palette_water[3];

#endif
