#include "land/palette.h"

#include "land/maths.h"
#include "land/textures.h"

const float palette_water[3] = {0.02f, 0.09f, 0.15f};

static const struct {
    float open[3], lush[3], stone[3];
    enum ground_texture set[TEXTURES_IN_SET];
} biomes[BIOME_COUNT] = {
    [BIOME_GRASSLAND] = {{0.2f, 0.235f, 0.055f},
                         {0.085f, 0.18f, 0.03f},
                         {0.22f, 0.205f, 0.18f},
                         {TEXTURE_GRASS, TEXTURE_MEADOW, TEXTURE_SAND, TEXTURE_STONE}},
    [BIOME_FOREST] = {{0.15f, 0.22f, 0.045f},
                      {0.065f, 0.15f, 0.025f},
                      {0.19f, 0.18f, 0.16f},
                      {TEXTURE_GRASS, TEXTURE_LITTER, TEXTURE_SAND, TEXTURE_STONE}},
    [BIOME_TAIGA] = {{0.13f, 0.16f, 0.06f},
                     {0.06f, 0.11f, 0.04f},
                     {0.17f, 0.17f, 0.17f},
                     {TEXTURE_LITTER, TEXTURE_GRASS, TEXTURE_GRAVEL, TEXTURE_STONE}},
    [BIOME_TUNDRA] = {{0.24f, 0.21f, 0.13f},
                      {0.14f, 0.15f, 0.08f},
                      {0.19f, 0.19f, 0.2f},
                      {TEXTURE_GRASS, TEXTURE_GRAVEL, TEXTURE_SNOW, TEXTURE_STONE}},
    [BIOME_DESERT] = {{0.52f, 0.37f, 0.19f},
                      {0.43f, 0.28f, 0.13f},
                      {0.36f, 0.16f, 0.075f},
                      {TEXTURE_SAND, TEXTURE_GRAVEL, TEXTURE_SOIL, TEXTURE_STONE}},
    [BIOME_SAVANNA] = {{0.37f, 0.28f, 0.09f},
                       {0.21f, 0.21f, 0.05f},
                       {0.32f, 0.18f, 0.1f},
                       {TEXTURE_GRASS, TEXTURE_SOIL, TEXTURE_SAND, TEXTURE_STONE}},
    [BIOME_SWAMP] = {{0.1f, 0.13f, 0.035f},
                     {0.05f, 0.09f, 0.025f},
                     {0.13f, 0.13f, 0.11f},
                     {TEXTURE_GRASS, TEXTURE_LITTER, TEXTURE_SOIL, TEXTURE_STONE}},
    [BIOME_ALPINE] = {{0.16f, 0.19f, 0.06f},
                      {0.075f, 0.14f, 0.035f},
                      {0.135f, 0.128f, 0.125f},
                      {TEXTURE_GRASS, TEXTURE_GRAVEL, TEXTURE_SNOW, TEXTURE_STONE}},
};

static const float texture_colours[TEXTURE_COUNT][3] = {
    [TEXTURE_GRASS] = {0.11f, 0.19f, 0.035f},  [TEXTURE_MEADOW] = {0.17f, 0.22f, 0.05f},
    [TEXTURE_LITTER] = {0.09f, 0.085f, 0.03f}, [TEXTURE_SOIL] = {0.19f, 0.15f, 0.1f},
    [TEXTURE_SAND] = {0.44f, 0.37f, 0.23f},    [TEXTURE_GRAVEL] = {0.21f, 0.19f, 0.16f},
    [TEXTURE_STONE] = {0.19f, 0.18f, 0.17f},   [TEXTURE_SNOW] = {0.62f, 0.62f, 0.62f},
};

const enum ground_texture *palette_set(enum biome biome)
{
    return biomes[biome].set;
}

static inline void paint(lanes colour[3], const float over[3], lanes share)
{
    for (int k = 0; k < 3; k++)
        colour[k] = lanes_mix(colour[k], lanes_all(over[k]), share);
}

/* From 0 to 1. A swamp's grass runs down to the water. */
static inline lanes shore(const struct site_lanes *sites)
{
    return lanes_ease(1.1f, 0.3f, sites->above_water_m + 1.5f * sites->biomes[BIOME_SWAMP]);
}

static inline void find_colours(const struct site_lanes *sites, const struct growth *growth, lanes patch,
                                lanes colour[3])
{
    static const float under_trees[3] = {0.022f, 0.055f, 0.016f}, tar[3] = {0.008f, 0.007f, 0.006f};
    static const float deep[3] = {0.004f, 0.02f, 0.045f};
    lanes lushness =
        lanes_clamp_unit(1.5f * sites->groves - 0.25f + 0.5f * (patch - 0.5f) + 0.4f * wetness(sites->above_water_m));
    lanes stone[3] = {0}, mottle = 0.55f + 0.6f * patch + 0.3f * sites->groves;
    for (int biome = 0; biome < BIOME_COUNT; biome++) {
        lanes weight = sites->biomes[biome];
        for (int k = 0; k < 3 && lanes_any(weight != 0); k++) {
            colour[k] +=
                weight * lanes_mix(lanes_all(biomes[biome].open[k]), lanes_all(biomes[biome].lush[k]), lushness);
            stone[k] += weight * biomes[biome].stone[k] * mottle;
        }
    }
    /* This is all that shows of a wood beyond the distance at which its trees are drawn. */
    paint(colour, under_trees, 0.9f * lanes_ease(0.03f, 0.45f, growth->trees));
    paint(colour, texture_colours[TEXTURE_SOIL], lanes_only(sites->above_water_m >= 0, 1 - sites->cover));
    paint(colour, texture_colours[TEXTURE_SAND], shore(sites));
    for (int k = 0; k < 3; k++)
        colour[k] = lanes_mix(colour[k], stone[k], growth->stone);
    paint(colour, texture_colours[TEXTURE_SNOW], growth->snow);
    paint(colour, tar, lanes_ease(0.1f, 0.6f, sites->tar));
    paint(colour, deep, lanes_ease(0.3f, -5, sites->above_water_m));
}

/* Each rule goes over those before it. */
static inline lanes choose_textures(const enum ground_texture *set, const struct site_lanes *sites,
                                    const struct growth *growth, lanes patch)
{
    lanes threshold = 0.2f + 0.6f * patch;
    lane_mask is_painted_bare = (sites->cover < 0.5f) & (sites->above_water_m >= 0);
    lanes textures = lanes_only(patch + 0.6f * (sites->groves - 0.5f) > 0.58f, lanes_all(1));
    textures =
        lanes_choose((shore(sites) > threshold) | is_painted_bare, lanes_all(set[2] == TEXTURE_SNOW ? 1 : 2), textures);
    textures = lanes_choose(growth->stone > threshold, lanes_all(3), textures);
    return lanes_choose(growth->snow > threshold, lanes_all(2), textures);
}

void palette_ground(const enum ground_texture *set, const struct site *sites, const float *patches, size_t count,
                    struct ground_look *looks)
{
    for (size_t i = 0; i < count; i += LANES) {
        struct site_lanes some;
        site_lanes_fill(&some, sites + i, 1, count - i);
        struct growth growth = growth_at(&some);
        lanes patch = lanes_load(patches + i), colour[3] = {0}, textures = choose_textures(set, &some, &growth, patch);
        find_colours(&some, &growth, patch, colour);
        for (size_t k = 0; k < LANES && i + k < count; k++)
            looks[i + k] = (struct ground_look){{colour[0][k], colour[1][k], colour[2][k]}, (uint8_t)textures[k]};
    }
}

void palette_texture(enum ground_texture texture, float colour[3])
{
    for (int k = 0; k < 3; k++)
        colour[k] = texture_colours[texture][k] / TEXTURE_MEAN;
}
