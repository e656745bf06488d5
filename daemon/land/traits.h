/* What the map's squares mean for the ground, as numbers that blend from one square's centre to the next. */
#ifndef LAND_TRAITS_H
#define LAND_TRAITS_H

#include "land/square.h"

/* All of them blend, and those without a unit run from 0 to 1. */
struct form_traits {
    float base_m; /* above the sea */
    float rolling_m, peaks_m, detail_m;
    float rivers, canyon, lakes, outcrops, tar;
    float spare[3]; /* makes whole vectors of them */
};

struct life_traits {
    float biomes[BIOME_COUNT];
    float vegetation, fruit, berries;
    float spare;
};

struct traits {
    struct form_traits form;
    struct life_traits life;
};

struct traits traits_of(const struct square *square);

enum {
    BLENDER_SIDE = 4
};

/* Remembers the squares that were last used. Start it as all zeroes, and use it for one land. */
struct blender {
    struct remembered {
        bool known;
        int32_t i, j;
        struct traits traits;
    } squares[BLENDER_SIDE][BLENDER_SIDE];
};

/* At a place that is counted as square_place() does. The blend is level at each centre, so it has no crease. `life`
 * may be NULL. */
void traits_blend(const struct land *land, struct blender *blender, double u, double v, struct form_traits *form,
                  struct life_traits *life);

#endif
