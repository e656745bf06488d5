/* What the map's squares mean for the ground, as numbers that blend from one square's centre to the next. */
#ifndef LAND_TRAITS_H
#define LAND_TRAITS_H

#include "land/maths.h"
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
    BLENDER_SIDE = 4,
    TRAIT_VECTORS = sizeof(struct form_traits) / sizeof(float[4]), /* in each half of the traits */
};

typedef float trait_vector __attribute__((vector_size(16)));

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
    trait_vector firsts[2][2 * TRAIT_VECTORS], steps[2][2 * TRAIT_VECTORS];
};

void blender_move(const struct land *land, struct blender *blender, int32_t i, int32_t j);

static inline void blender_mix(const struct blender *blender, int first, float across, float down, void *out)
{
    for (int k = first; k < first + TRAIT_VECTORS; k++) {
        trait_vector upper = blender->firsts[0][k] + blender->steps[0][k] * across;
        trait_vector lower = blender->firsts[1][k] + blender->steps[1][k] * across;
        trait_vector mixed = upper + (lower - upper) * down;
        memcpy((char *)out + (size_t)(k - first) * sizeof mixed, &mixed, sizeof mixed);
    }
}

/* At a place that is counted as square_place() does. The blend is level at each centre, so it has no crease. `life`
 * may be NULL. */
static inline void traits_blend(const struct land *land, struct blender *blender, double u, double v,
                                struct form_traits *form, struct life_traits *life)
{
    double past_i = u - 0.5 - blender->i, past_j = v - 0.5 - blender->j;
    if (!(blender->is_placed && past_i >= 0 && past_i < 1 && past_j >= 0 && past_j < 1)) {
        blender_move(land, blender, (int32_t)floor_whole(u - 0.5), (int32_t)floor_whole(v - 0.5));
        past_i = u - 0.5 - blender->i;
        past_j = v - 0.5 - blender->j;
    }
    float across = (float)past_i, down = (float)past_j;
    blender_mix(blender, 0, across * across * (3 - 2 * across), down * down * (3 - 2 * down), form);
    /* Plants give way to each other over a shorter distance than hills do to plains. */
    if (life)
        blender_mix(blender, TRAIT_VECTORS, ease(0.3f, 0.7f, across), ease(0.3f, 0.7f, down), life);
}

#endif
