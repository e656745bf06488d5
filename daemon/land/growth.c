#include "land/growth.h"

#include "land/maths.h"
#include "land/pattern.h"

#define HOME_CLEARING_M 24.0
#define TREE_LINE_M 800.0f
#define SNOW_LINE_M 1150.0f

/* Shares of each pattern's entries. */
static const struct flora {
    float woods;   /* of the ground */
    float thick;   /* of the trees' entries, within woods */
    float strays;  /* and outside them */
    float conifer; /* of the trees; in a desert they are all cacti */
    float rocks, tufts;
} floras[BIOME_COUNT] = {
    [BIOME_GRASSLAND] = {0.26f, 0.55f, 0.012f, 0.15f, 0.012f, 0.75f},
    [BIOME_FOREST] = {0.62f, 0.8f, 0.03f, 0.35f, 0.02f, 0.55f},
    [BIOME_TAIGA] = {0.66f, 0.8f, 0.04f, 0.95f, 0.04f, 0.3f},
    [BIOME_TUNDRA] = {0.12f, 0.1f, 0.002f, 1, 0.07f, 0.2f},
    [BIOME_DESERT] = {0.3f, 0.04f, 0.008f, 0, 0.035f, 0.02f},
    [BIOME_SAVANNA] = {0.25f, 0.12f, 0.02f, 0, 0.015f, 0.7f},
    [BIOME_SWAMP] = {0.5f, 0.5f, 0.05f, 0.1f, 0.003f, 0.9f},
    [BIOME_ALPINE] = {0.55f, 0.7f, 0.03f, 1, 0.08f, 0.35f},
};

static inline struct flora flora_at(const struct site *site)
{
    struct flora sum = {0};
    for (int biome = 0; biome < BIOME_COUNT; biome++) {
        float weight = site->life.biomes[biome];
        if (weight == 0)
            continue;
        const struct flora *flora = &floras[biome];
        sum = (struct flora){
            sum.woods + weight * flora->woods,   sum.thick + weight * flora->thick,
            sum.strays + weight * flora->strays, sum.conifer + weight * flora->conifer,
            sum.rocks + weight * flora->rocks,   sum.tufts + weight * flora->tufts,
        };
    }
    return sum;
}

/* The site's height as plants feel it: the lines where they stop are ragged, and lower in the cold. */
static float altitude_m(const struct site *site)
{
    if (site->above_water_m == INFINITY)
        return 0;
    return site->above_water_m + 260 * (0.5f - site->groves) + 900 * site->life.biomes[BIOME_TUNDRA];
}

float growth_stone(const struct site *site)
{
    float bare_heights = 0.8f * ease(TREE_LINE_M, SNOW_LINE_M, altitude_m(site));
    return greater(greater(ease(0.15f, 0.27f, site_slope(site)), ease(0.1f, 0.5f, site->outcrop)), bare_heights);
}

float growth_snow(const struct site *site)
{
    return ease(SNOW_LINE_M - 90, SNOW_LINE_M + 90, altitude_m(site)) * ease(0.5f, 0.3f, site_slope(site));
}

static float fertility(const struct site *site)
{
    return site->life.vegetation * (1 - growth_stone(site)) *
           ease(0.4f, 1.4f, site->above_water_m + site->life.biomes[BIOME_SWAMP]) *
           ease(TREE_LINE_M + 100, TREE_LINE_M - 100, altitude_m(site));
}

float growth_tree_density(const struct site *site)
{
    if (site->cover == 0 || altitude_m(site) > TREE_LINE_M + 100)
        return 0;
    struct flora flora = flora_at(site);
    return mix(flora.strays, flora.thick, ease(0.92f, 1.08f, site->groves + flora.woods)) * fertility(site) *
           site->cover;
}

/* Most entries are settled by these alone. */
static const float most_densities[] = {
    [GRID_TREES] = 0.8f,         [GRID_ROCKS] = 0.43f, [GRID_BERRY_BUSHES] = 0.09f,
    [GRID_FRUIT_TREES] = 0.025f, [GRID_TUFTS] = 0.9f,
};

static float density(enum grid grid, const struct site *site)
{
    /* Bushes and fruit trees favour the edges of woods. */
    float edge = 0.25f + ease(0.25f, 0, fabsf(site->groves - 0.55f));
    switch (grid) {
    case GRID_TREES:
        return growth_tree_density(site);
    case GRID_ROCKS:
        return (flora_at(site).rocks + 0.35f * site->outcrop) * ease(0.35f, 0.2f, site_slope(site));
    case GRID_BERRY_BUSHES:
        return 0.07f * edge * site->life.berries * fertility(site);
    case GRID_FRUIT_TREES:
        return 0.018f * edge * site->life.fruit * fertility(site);
    default:
        return flora_at(site).tufts * fertility(site);
    }
}

static enum prop prop_of(enum grid grid, const struct site *site, float species)
{
    static const enum prop props[] = {
        [GRID_ROCKS] = PROP_ROCK,
        [GRID_BERRY_BUSHES] = PROP_BERRY_BUSH,
        [GRID_FRUIT_TREES] = PROP_FRUIT_TREE,
        [GRID_TUFTS] = PROP_TUFT,
    };
    if (grid != GRID_TREES)
        return props[grid];
    if (site->life.biomes[BIOME_DESERT] > 0.5f)
        return PROP_CACTUS;
    return species < flora_at(site).conifer + ease(150, 450, altitude_m(site)) ? PROP_CONIFER : PROP_BROADLEAF;
}

void growth_add(const struct land *land, enum grid grid, int64_t i, int64_t j, const struct site *const corners[4],
                standing_list *list)
{
    for (int k = 0; k < 4; k++)
        if (corners[k]->above_water_m < 0.1f || corners[k]->tar > 0.1f)
            return;
    float rank = pattern_rank(land, grid, i, j);
    if (land->settings->flat || rank >= most_densities[grid])
        return;
    float share = density(grid, corners[0]);
    if (rank >= share)
        return;
    struct pattern_entry entry = pattern_entry(land, grid, i, j);
    int64_t cell_m = grid == GRID_TUFTS ? TUFT_CELL_M : PATTERN_CELL_M;
    double x = (double)(i * cell_m) + entry.x, z = (double)(j * cell_m) + entry.z;
    wc_id id = land_id(grid, i, j);
    if ((grid != GRID_TUFTS && x * x + z * z < HOME_CLEARING_M * HOME_CLEARING_M) ||
        rank >= share * ground_painted_cover(land, x, z) || land_has_removed(land, id))
        return;
    VECTOR_PUSH(list, (struct standing){id, x, z, prop_of(grid, corners[0], entry.species), grid, entry.variant,
                                        entry.scale, entry.yaw_turns, entry.tint});
}
