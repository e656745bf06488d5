#include "land/traits.h"

_Static_assert(sizeof(struct traits) == sizeof(trait_vector[2 * TRAIT_VECTORS]), "they are blended as vectors");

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
            return (struct form_traits){.base_m = 1.1f, .rolling_m = 3.5f, .detail_m = 2.6f};
        return (struct form_traits){.base_m = 20 + 14 * relief, .rolling_m = 30 + 26 * relief, .detail_m = 0.6f};
    case WC_ELEVATION_HILLS:
        return (struct form_traits){
            .base_m = 90 + 90 * relief, .rolling_m = 170 + 110 * relief, .peaks_m = 340 * relief, .detail_m = 0.9f};
    case WC_ELEVATION_CANYON:
        return (struct form_traits){.base_m = 150 + 70 * relief, .rolling_m = 45, .detail_m = 0.9f, .canyon = 1};
    default:
        return (struct form_traits){
            .base_m = 200 + 180 * relief, .rolling_m = 200, .peaks_m = 1800 + 800 * relief, .detail_m = 3.5f};
    }
}

struct traits traits_of(const struct square *square)
{
    struct traits traits = {form_of(square), {.vegetation = square->vegetation}};
    if (square->water & WC_WATER_RIVERS)
        traits.form.rivers = 1;
    /* A swamp is so low that a full share of lakes would drown it. */
    if (square->water & WC_WATER_LAKES)
        traits.form.lakes = square->biome == BIOME_SWAMP ? 0.25f : 1;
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

void blender_move(const struct land *land, struct blender *blender, int32_t i, int32_t j)
{
    blender->is_placed = true;
    blender->i = i;
    blender->j = j;
    for (int row = 0; row < 2; row++) {
        memcpy(blender->firsts[row], recall(land, blender, i, j + row), sizeof(struct traits));
        memcpy(blender->steps[row], recall(land, blender, i + 1, j + row), sizeof(struct traits));
        for (int k = 0; k < 2 * TRAIT_VECTORS; k++)
            blender->steps[row][k] -= blender->firsts[row][k];
    }
}
