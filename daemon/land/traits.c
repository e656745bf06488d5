#include "land/traits.h"

#include "land/maths.h"

enum {
    TRAIT_COUNT = 12
};

_Static_assert(sizeof(struct form_traits) == TRAIT_COUNT * sizeof(float), "it is blended as an array");
_Static_assert(sizeof(struct life_traits) == TRAIT_COUNT * sizeof(float), "it is blended as an array");

static struct form_traits form_of(const struct square *square)
{
    float relief = square->relief;
    switch (square->elevation) {
    case WC_ELEVATION_SEA:
        /* With rivers, so that those of the coast run out into it. */
        return (struct form_traits){.base_m = -42 - 110 * relief, .rolling_m = 36, .detail_m = 0.4f, .rivers = 1};
    case WC_ELEVATION_COAST:
        return (struct form_traits){.base_m = 14, .rolling_m = 42, .detail_m = 0.5f};
    case WC_ELEVATION_PLAIN:
        if (square->biome == BIOME_SWAMP)
            return (struct form_traits){.base_m = 0.8f, .rolling_m = 5, .detail_m = 1.4f};
        return (struct form_traits){.base_m = 20 + 14 * relief, .rolling_m = 30 + 26 * relief, .detail_m = 0.6f};
    case WC_ELEVATION_HILLS:
        return (struct form_traits){
            .base_m = 90 + 90 * relief, .rolling_m = 170 + 110 * relief, .peaks_m = 340 * relief, .detail_m = 0.9f};
    case WC_ELEVATION_CANYON:
        return (struct form_traits){.base_m = 150 + 70 * relief, .rolling_m = 45, .detail_m = 0.9f, .canyon = 1};
    default:
        return (struct form_traits){
            .base_m = 200 + 180 * relief, .rolling_m = 200, .peaks_m = 1900 + 900 * relief, .detail_m = 1.5f};
    }
}

struct traits traits_of(const struct square *square)
{
    struct traits traits = {form_of(square), {.vegetation = square->vegetation}};
    if (square->water & WC_WATER_RIVERS)
        traits.form.rivers = 1;
    traits.form.lakes = (square->water & WC_WATER_LAKES) != 0;
    traits.form.outcrops = (square->features & WC_FEATURE_OUTCROPS) != 0;
    traits.form.tar = (square->features & WC_FEATURE_TAR_PITS) != 0;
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

static inline void blend(void *out, const void *const corners[4], float across, float down)
{
    float values[4][TRAIT_COUNT], blended[TRAIT_COUNT];
    for (int n = 0; n < 4; n++)
        memcpy(values[n], corners[n], sizeof values[n]);
    for (int k = 0; k < TRAIT_COUNT; k++)
        blended[k] = mix(mix(values[0][k], values[1][k], across), mix(values[2][k], values[3][k], across), down);
    memcpy(out, blended, sizeof blended);
}

void traits_blend(const struct land *land, struct blender *blender, double u, double v, struct form_traits *form,
                  struct life_traits *life)
{
    int32_t i = (int32_t)floor_whole(u - 0.5), j = (int32_t)floor_whole(v - 0.5);
    float across = (float)(u - 0.5 - i), down = (float)(v - 0.5 - j);
    const struct traits *a = recall(land, blender, i, j), *b = recall(land, blender, i + 1, j);
    const struct traits *c = recall(land, blender, i, j + 1), *d = recall(land, blender, i + 1, j + 1);
    blend(form, (const void *[]){&a->form, &b->form, &c->form, &d->form}, ease(0, 1, across), ease(0, 1, down));
    /* Plants give way to each other over a shorter distance than hills do to plains. */
    if (life)
        blend(life, (const void *[]){&a->life, &b->life, &c->life, &d->life}, ease(0.3f, 0.7f, across),
              ease(0.3f, 0.7f, down));
}
