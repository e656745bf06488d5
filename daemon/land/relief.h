/* The shape that the seed alone gives the ground, for ground.c: the map's traits times noise, with rivers and lakes cut
 * into it. Heights here count from sea level. Pure. */
#ifndef LAND_RELIEF_H
#define LAND_RELIEF_H

#include "land/site.h"

enum {
    RELIEF_BATCH = TRAIT_BATCH, /* places whose noise is made together: whole vectors, and whole triangles */
};

#define RELIEF_STEEPEST 6.0f   /* above any slope, canyon walls included */
#define RELIEF_LOWEST_M (-450) /* the deepest sea's base, less the tallest hills' roll */

/* The caller sets the first three. */
struct relief {
    size_t count;
    const int32_t (*places)[2];
    size_t places_per_site;

    /* The last place is repeated to fill whole vectors, which `blend` counts. */
    struct trait_blend blend;
    /* In metres, but scaled up where the origin's surroundings must shrink to fit on the map. */
    float from_home[2][RELIEF_BATCH];
    bool is_near_home; /* some place is */
    uint32_t x[RELIEF_BATCH], z[RELIEF_BATCH];
    float rolling[RELIEF_BATCH], peaks[RELIEF_BATCH], rivers[RELIEF_BATCH], lakes[RELIEF_BATCH];
    float spots[RELIEF_BATCH], detail[RELIEF_BATCH];
};

/* With `sites`, the first of each one's places gives it its life, groves, outcrop and tar. */
void relief_prepare(const struct land *land, struct blender *blender, struct relief *batch, struct site *sites);
/* After that, on land that is neither flat nor a heightmap. */
void relief_heights(const struct relief *batch, float *heights);

/* As ground_highest_m(). */
float relief_highest_m(const struct land *land, const struct rect *rect);

#endif
