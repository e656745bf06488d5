#include "land/palette.h"

#include "land/maths.h"
#include "land/tiles.h"

const float palette_water[3] = {0.02f, 0.09f, 0.15f};

static const struct {
    float open[3], lush[3], stone[3];
    enum tile set[TILES_IN_SET];
} biomes[BIOME_COUNT] = {
    [BIOME_GRASSLAND] = {{0.2f, 0.235f, 0.055f},
                         {0.085f, 0.18f, 0.03f},
                         {0.22f, 0.205f, 0.18f},
                         {TILE_GRASS, TILE_MEADOW, TILE_SAND, TILE_STONE}},
    [BIOME_FOREST] = {{0.15f, 0.22f, 0.045f},
                      {0.065f, 0.15f, 0.025f},
                      {0.19f, 0.18f, 0.16f},
                      {TILE_GRASS, TILE_LITTER, TILE_SAND, TILE_STONE}},
    [BIOME_TAIGA] = {{0.13f, 0.16f, 0.06f},
                     {0.06f, 0.11f, 0.04f},
                     {0.17f, 0.17f, 0.17f},
                     {TILE_LITTER, TILE_GRASS, TILE_GRAVEL, TILE_STONE}},
    [BIOME_TUNDRA] = {{0.24f, 0.21f, 0.13f},
                      {0.14f, 0.15f, 0.08f},
                      {0.19f, 0.19f, 0.2f},
                      {TILE_GRASS, TILE_GRAVEL, TILE_SNOW, TILE_STONE}},
    [BIOME_DESERT] = {{0.52f, 0.37f, 0.19f},
                      {0.43f, 0.28f, 0.13f},
                      {0.36f, 0.16f, 0.075f},
                      {TILE_SAND, TILE_GRAVEL, TILE_SOIL, TILE_STONE}},
    [BIOME_SAVANNA] = {{0.37f, 0.28f, 0.09f},
                       {0.21f, 0.21f, 0.05f},
                       {0.32f, 0.18f, 0.1f},
                       {TILE_GRASS, TILE_SOIL, TILE_SAND, TILE_STONE}},
    [BIOME_SWAMP] = {{0.1f, 0.13f, 0.035f},
                     {0.05f, 0.09f, 0.025f},
                     {0.13f, 0.13f, 0.11f},
                     {TILE_GRASS, TILE_LITTER, TILE_SOIL, TILE_STONE}},
    [BIOME_ALPINE] = {{0.16f, 0.19f, 0.06f},
                      {0.075f, 0.14f, 0.035f},
                      {0.135f, 0.128f, 0.125f},
                      {TILE_GRASS, TILE_GRAVEL, TILE_SNOW, TILE_STONE}},
};

static const float tile_colours[TILE_COUNT][3] = {
    [TILE_GRASS] = {0.11f, 0.19f, 0.035f},  [TILE_MEADOW] = {0.17f, 0.22f, 0.05f},
    [TILE_LITTER] = {0.09f, 0.085f, 0.03f}, [TILE_SOIL] = {0.19f, 0.15f, 0.1f},
    [TILE_SAND] = {0.44f, 0.37f, 0.23f},    [TILE_GRAVEL] = {0.21f, 0.19f, 0.16f},
    [TILE_STONE] = {0.19f, 0.18f, 0.17f},   [TILE_SNOW] = {0.62f, 0.62f, 0.62f},
};

static inline void paint(float colour[3], const float over[3], float share)
{
    for (int k = 0; k < 3 && share != 0; k++)
        colour[k] = mix(colour[k], over[k], share);
}

/* From 0 to 1. A swamp's grass runs down to the water. */
static float shore(const struct site *site)
{
    return ease(1.1f, 0.3f, site->above_water_m + 1.5f * site->life.biomes[BIOME_SWAMP]);
}

static bool is_painted_bare(const struct site *site)
{
    return site->cover < 0.5f && site->above_water_m >= 0;
}

void palette_ground(const struct site *site, float patch, float out[3])
{
    static const float under_trees[3] = {0.022f, 0.055f, 0.016f}, tar[3] = {0.008f, 0.007f, 0.006f};
    static const float deep[3] = {0.004f, 0.02f, 0.045f};
    float stone[3] = {0},
          lushness = clamp_unit(1.5f * site->groves - 0.25f + 0.5f * (patch - 0.5f) + 0.4f * site_wet(site));
    float colour[3] = {0};
    for (int biome = 0; biome < BIOME_COUNT; biome++) {
        float weight = site->life.biomes[biome];
        for (int k = 0; k < 3 && weight != 0; k++) {
            colour[k] += weight * mix(biomes[biome].open[k], biomes[biome].lush[k], lushness);
            stone[k] += weight * biomes[biome].stone[k] * (0.55f + 0.6f * patch + 0.3f * site->groves);
        }
    }
    /* This is all that shows of a wood beyond the distance at which its trees are drawn. */
    paint(colour, under_trees, 0.9f * ease(0.03f, 0.45f, growth_tree_density(site)));
    if (site->above_water_m >= 0)
        paint(colour, tile_colours[TILE_SOIL], 1 - site->cover);
    paint(colour, tile_colours[TILE_SAND], shore(site));
    paint(colour, stone, growth_stone(site));
    paint(colour, tile_colours[TILE_SNOW], growth_snow(site));
    paint(colour, tar, ease(0.1f, 0.6f, site->tar));
    paint(colour, deep, ease(0.3f, -5, site->above_water_m));
    memcpy(out, colour, sizeof colour);
}

const enum tile *palette_set(enum biome biome)
{
    return biomes[biome].set;
}

unsigned palette_choose(const enum tile *set, const struct site *site, float patch)
{
    float threshold = 0.2f + 0.6f * patch;
    bool snowy = set[2] == TILE_SNOW;
    if (growth_snow(site) > threshold)
        return 2;
    if (growth_stone(site) > threshold)
        return 3;
    if (shore(site) > threshold || is_painted_bare(site))
        return snowy ? 1 : 2;
    return patch + 0.6f * (site->groves - 0.5f) > 0.58f;
}

void palette_tile(enum tile tile, float colour[3])
{
    for (int k = 0; k < 3; k++)
        colour[k] = tile_colours[tile][k] / TILE_MEAN;
}
