/* All that is solid on a chunk of level 0, and its obstacle map. No mesh of the chunk is made on the way. Pure; the
 * caller owns the results. */
#ifndef LAND_OBSTACLES_H
#define LAND_OBSTACLES_H

#include "land/chunk.h"

struct building {
    const struct library_model *model;
    wc_scattered instance;
};

/* Relative to the chunk's least corner, at a height of 0. */
struct obstacles {
    float heights[CHUNK_VERTICES];
    VECTOR(wc_cylinder) solids;           /* those whose centres are in the chunk */
    VECTOR(const char *) solid_materials; /* one for each, within the library or the settings */
    VECTOR(struct building) buildings;
    uint8_t codes[CHUNK_QUADS * CHUNK_QUADS]; /* with what reaches in from other chunks */
};

struct obstacles *obstacles_survey(const struct land *land, const struct library *library, int32_t i, int32_t j);
/* Takes NULL. */
void obstacles_free(struct obstacles *obstacles);

/* How far a chunk's solids and shelters can reach past its sides, and above its ground. */
struct overhang {
    float sideways_m;
    float upward_m; /* infinite where some solid has neither top nor bottom */
};

struct overhang obstacles_overhang(const struct land *land, const struct library *library);

#endif
