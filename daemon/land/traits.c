#include "land/traits.h"

enum {
    LIFE_FLOATS = sizeof(struct life_traits) / sizeof(float)
};

_Static_assert(LIFE_FLOATS % LANES == 0, "they are blended as vectors");

/* Each starts with its base, rolling, peaks and detail. */
static struct traits form_of(const struct square *square)
{
    float relief = square->relief;
    switch (square->elevation) {
    case WC_ELEVATION_SEA:
        /* With rivers, so that those of the coast run out into it. */
        return (struct traits){.form = {-42 - 110 * relief, 36, 0, 0.4f, [FORM_RIVERS] = 1}};
    case WC_ELEVATION_COAST:
        return (struct traits){.form = {14, 42, 0, 0.5f}};
    case WC_ELEVATION_PLAIN:
        if (square->biome == BIOME_SWAMP)
            return (struct traits){.form = {1.1f, 3.5f, 0, 2.6f}};
        return (struct traits){.form = {20 + 14 * relief, 30 + 26 * relief, 0, 0.6f}};
    case WC_ELEVATION_HILLS:
        return (struct traits){.form = {90 + 90 * relief, 170 + 110 * relief, 340 * relief, 0.9f}};
    case WC_ELEVATION_CANYON:
        return (struct traits){.form = {150 + 70 * relief, 45, 0, 0.9f, [FORM_CANYON] = 1}};
    default:
        return (struct traits){.form = {200 + 180 * relief, 200, 1800 + 800 * relief, 3.5f}};
    }
}

struct traits traits_of(const struct square *square)
{
    struct traits traits = form_of(square);
    if (square->water & WC_WATER_RIVERS)
        traits.form[FORM_RIVERS] = 1;
    /* A swamp is so low that a full share of lakes would drown it. */
    if (square->water & WC_WATER_LAKES)
        traits.form[FORM_LAKES] = square->biome == BIOME_SWAMP ? 0.25f : 1;
    traits.form[FORM_OUTCROPS] = (square->features & WC_FEATURE_OUTCROPS) != 0;
    traits.form[FORM_TAR] = (square->features & WC_FEATURE_TAR_PITS) != 0;
    traits.life.vegetation = square->vegetation;
    traits.life.biomes[square->biome] = 1;
    traits.life.fruit = (square->features & WC_FEATURE_FRUIT_TREES) != 0;
    traits.life.berries = (square->features & WC_FEATURE_BERRY_BUSHES) != 0;
    return traits;
}

static inline const struct traits *recall(const struct land *land, struct blender *blender, int32_t i, int32_t j)
{
    struct remembered *slot = &blender->squares[(uint32_t)j % BLENDER_SIDE][(uint32_t)i % BLENDER_SIDE];
    if (!slot->known || slot->i != i || slot->j != j) {
        struct square square = square_at(land, i, j);
        *slot = (struct remembered){true, i, j, traits_of(&square)};
    }
    return &slot->traits;
}

static void blender_move(const struct land *land, struct blender *blender, int32_t i, int32_t j)
{
    blender->is_placed = true;
    blender->i = i;
    blender->j = j;
    for (int row = 0; row < 2; row++) {
        memcpy(blender->firsts[row], recall(land, blender, i, j + row), sizeof(struct traits));
        memcpy(blender->steps[row], recall(land, blender, i + 1, j + row), sizeof(struct traits));
        for (int k = 0; k < TRAIT_COUNT; k++)
            blender->steps[row][k] -= blender->firsts[row][k];
    }
}

/* Places that lie between the same four centres, and how far past the first of those. */
struct trait_run {
    size_t first, count;
    float across[TRAIT_ROOM], down[TRAIT_ROOM];
};

static void find_run(const struct land *land, struct blender *blender, const struct trait_blend *blend,
                     struct trait_run *run)
{
    const double *u = blend->u + run->first, *v = blend->v + run->first;
    int32_t i = (int32_t)floor_whole(*u - 0.5), j = (int32_t)floor_whole(*v - 0.5);
    if (!blender->is_placed || blender->i != i || blender->j != j)
        blender_move(land, blender, i, j);
    size_t count = 0;
    for (; count < blend->count - run->first; count++) {
        double past_i = u[count] - 0.5 - i, past_j = v[count] - 0.5 - j;
        if (count && !(past_i >= 0 && past_i < 1 && past_j >= 0 && past_j < 1))
            break;
        run->across[count] = (float)past_i;
        run->down[count] = (float)past_j;
    }
    run->count = count;
    lanes_store(run->across + count, lanes_all(0));
    lanes_store(run->down + count, lanes_all(0));
}

static void blend_forms(const struct blender *blender, const struct trait_run *run, struct trait_blend *blend)
{
    lanes across[TRAIT_BATCH / LANES], down[TRAIT_BATCH / LANES];
    size_t vectors = (run->count + LANES - 1) / LANES;
    for (size_t i = 0; i < vectors; i++) {
        lanes x = lanes_load(run->across + LANES * i), z = lanes_load(run->down + LANES * i);
        across[i] = x * x * (3 - 2 * x);
        down[i] = z * z * (3 - 2 * z);
    }
    for (int form = 0, k = LIFE_FLOATS; form < FORM_COUNT; form++, k++) {
        const float upper = blender->firsts[0][k], upper_step = blender->steps[0][k];
        const float lower = blender->firsts[1][k], lower_step = blender->steps[1][k];
        float *out = blend->forms[form] + run->first;
        if (upper == 0 && upper_step == 0 && lower == 0 && lower_step == 0) {
            memset(out, 0, vectors * sizeof(lanes));
            continue;
        }
        blend->forms_present |= 1u << form;
        for (size_t i = 0; i < vectors; i++)
            lanes_store(out + LANES * i,
                        lanes_mix(upper + upper_step * across[i], lower + lower_step * across[i], down[i]));
    }
}

/* Plants give way to each other over a shorter distance than hills do to plains. */
static void blend_lives(const struct blender *blender, const struct trait_run *run, struct life_traits *lives,
                        size_t places_per_life)
{
    size_t life = (run->first + places_per_life - 1) / places_per_life;
    for (size_t i = life * places_per_life - run->first; i < run->count; i += places_per_life, life++) {
        lanes shares = lanes_ease(0.3f, 0.7f, (lanes){run->across[i], run->down[i]});
#pragma GCC unroll 4
        for (int k = 0; k < LIFE_FLOATS; k += LANES) {
            lanes upper = lanes_load(blender->firsts[0] + k) + lanes_load(blender->steps[0] + k) * shares[0];
            lanes lower = lanes_load(blender->firsts[1] + k) + lanes_load(blender->steps[1] + k) * shares[0];
            lanes mixed = lanes_mix(upper, lower, lanes_all(shares[1]));
            memcpy((char *)&lives[life] + sizeof(float) * (size_t)k, &mixed, sizeof mixed);
        }
    }
}

void traits_blend(const struct land *land, struct blender *blender, struct trait_blend *blend,
                  struct life_traits *lives, size_t places_per_life)
{
    blend->forms_present = 0;
    struct trait_run run;
    for (run.first = 0; run.first < blend->count; run.first += run.count) {
        find_run(land, blender, blend, &run);
        blend_forms(blender, &run, blend);
        if (lives)
            blend_lives(blender, &run, lives, places_per_life);
    }
}
