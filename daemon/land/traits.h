/* What the map's squares mean for the ground, as numbers that blend from one square's centre to the next. Pure. */
#ifndef LAND_TRAITS_H
#define LAND_TRAITS_H

#include "land/lanes.h"
#include "land/square.h"

/* All of them blend, and those without a unit run from 0 to 1. */
enum form_trait {
    FORM_BASE_M, /* above the sea */
    FORM_ROLLING_M,
    FORM_PEAKS_M,
    FORM_DETAIL_M,
    FORM_RIVERS,
    FORM_CANYON,
    FORM_LAKES,
    FORM_OUTCROPS,
    FORM_TAR,
    FORM_COUNT,
};

struct life_traits {
    float biomes[BIOME_COUNT];
    float vegetation, fruit, berries;
    float spare; /* makes whole vectors of them */
};

struct traits {
    struct life_traits life;
    float form[FORM_COUNT];
};

struct traits traits_of(const struct square *square);

enum {
    BLENDER_SIDE = 4,
    TRAIT_BATCH = 192,                /* places */
    TRAIT_ROOM = TRAIT_BATCH + LANES, /* with room for a vector that starts at the last */
    TRAIT_COUNT = sizeof(struct traits) / sizeof(float),
};

/* Remembers the squares that were last used. Start it as all zeroes, and use it for one land. */
struct blender {
    struct remembered {
        bool known;
        int32_t i, j;
        struct traits traits;
    } squares[BLENDER_SIDE][BLENDER_SIDE];

    /* The four centres around the last place: for each of two rows, the first one's traits and the step to the next. */
    bool is_placed;
    int32_t i, j;
    float firsts[2][TRAIT_COUNT], steps[2][TRAIT_COUNT];
};

/* Places that are counted as square_place() does, and their traits. The caller sets the first three. */
struct trait_blend {
    size_t count;
    double u[TRAIT_BATCH], v[TRAIT_BATCH];
    float forms[FORM_COUNT][TRAIT_ROOM];
    uint32_t forms_present; /* a bit for each; the others are 0 at every place */
};

/* The blend is level at each centre, so it has no crease. The first of every `places_per_life` places fills one of
 * `lives`, unless that is NULL. */
void traits_blend(const struct land *land, struct blender *blender, struct trait_blend *blend,
                  struct life_traits *lives, size_t places_per_life);

#endif
