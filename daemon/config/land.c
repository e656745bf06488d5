#include "config/land.h"

#include <math.h>

#include "config/land_file.h"
#include "config/land_scatter.h"

static float read_height(struct setting *setting, double fallback)
{
    return (float)setting_number(setting, -LAND_MAX_HEIGHT_M, LAND_MAX_HEIGHT_M, fallback);
}

/* One whole number for both, or a list of two. */
static void read_pair(struct setting *setting, uint32_t low, uint32_t high, uint32_t pair[2])
{
    bool listed = setting_is_list(setting);
    if (listed && setting_list(setting) != 2)
        setting_fail(setting, "give one number, or two as [along x, along z]");
    for (size_t k = 0; k < 2; k++)
        pair[k] = (uint32_t)setting_integer(listed ? setting_at(setting, k) : setting, low, high, pair[k]);
}

static void read_map(struct land_settings *settings, struct setting *map)
{
    read_pair(setting_get(map, "squares"), 4, 4096, settings->squares);
    settings->square_m = setting_number(setting_get(map, "square_size"), 1024, 65536, settings->square_m);
    double width_m = (double)max_u64(settings->squares[0], settings->squares[1]) * settings->square_m;
    if (width_m > LAND_MAX_MAP_M)
        setting_fail(map, "it is %.0f km wide, and at most %d km fit; use fewer or smaller squares", width_m / 1000,
                     LAND_MAX_MAP_M / 1000);
}

static void read_levels(struct land_settings *settings, struct setting *list)
{
    size_t count = setting_list(list);
    if (count > LAND_MAX_LEVELS)
        setting_fail(list, "it has %zu rectangles, and the limit is %d", count, LAND_MAX_LEVELS);
    for (size_t i = 0; i < count; i++) {
        struct setting *item = setting_at(list, i);
        double rect[4] = {0};
        setting_numbers(setting_require(item, "rect"), 4, -LAND_REACH_M, LAND_REACH_M, rect);
        struct levelled level = {
            .min = {fmin(rect[0], rect[2]), fmin(rect[1], rect[3])},
            .max = {fmax(rect[0], rect[2]), fmax(rect[1], rect[3])},
        };
        level.height_m = read_height(setting_get(item, "height"), 0);
        level.blend_m = (float)setting_number(setting_get(item, "blend"), 1, 10000, 200);
        level.bare = setting_bool(setting_get(item, "bare"), true);
        VECTOR_PUSH(&settings->levels, level);
    }
}

static void read_heightmap(struct land_settings *settings, struct setting *map)
{
    if (!map)
        return;
    struct heightmap_settings *heightmap = &settings->heightmap;
    uint32_t samples[2] = {0};
    heightmap->file = config_land_file(&settings->files, setting_require(map, "url"));
    read_pair(setting_get(map, "samples"), 2, 32768, samples);
    heightmap->columns = samples[0];
    heightmap->rows = samples[1];
    heightmap->spacing_m = setting_number(setting_get(map, "spacing"), 0.25, 65536, 1);
    heightmap->has_spacing = setting_get(map, "spacing") != NULL;
    heightmap->low_m = read_height(setting_get(map, "low"), 0);
    heightmap->high_m = read_height(setting_get(map, "high"), 1000);
    if (heightmap->high_m <= heightmap->low_m)
        setting_fail(map, "high, %g, must be above low, %g", heightmap->high_m, heightmap->low_m);
}

static void read_models(struct land_settings *settings, struct setting *models)
{
    settings->models = config_land_file(&settings->files, setting_require(models, "url"));
    for (int prop = 0; prop < PROP_COUNT; prop++) {
        struct setting *setting = setting_get(models, prop_names[prop]);
        bool listed = setting_is_list(setting);
        size_t count = listed ? setting_list(setting) : setting != NULL;
        if (count > PROP_MAX_VARIANTS)
            setting_fail(setting, "it has %zu variants, and the limit is %d", count, PROP_MAX_VARIANTS);
        for (size_t i = 0; i < count; i++)
            VECTOR_PUSH(&settings->props[prop], config_read_replacement(listed ? setting_at(setting, i) : setting));
    }
    for (int texture = 0; texture < TEXTURE_COUNT; texture++) {
        struct setting *setting = setting_get(models, texture_names[texture]);
        if (setting)
            VECTOR_PUSH(&settings->ground_textures[texture], config_read_replacement(setting));
    }
}

static void read_terrain(struct land_settings *settings, struct setting *terrain)
{
    struct setting *generator = setting_get(terrain, "generator");
    settings->generator = (uint32_t)setting_integer(generator, 1, INT32_MAX, 1);
    if (settings->generator > LAND_GENERATOR)
        setting_fail(generator, "version %u needs a newer worldcached; this one has up to %d", settings->generator,
                     LAND_GENERATOR);
    settings->seed = (uint64_t)setting_integer(setting_get(terrain, "seed"), INT64_MIN, INT64_MAX, 0);
    settings->sea_level_m = read_height(setting_get(terrain, "sea_level"), settings->sea_level_m);

    struct setting *pattern = setting_get(terrain, "pattern_size");
    settings->pattern_m = (uint32_t)setting_integer(pattern, 64, 65536, settings->pattern_m);
    if (settings->pattern_m % 8)
        setting_fail(pattern, "%u is not a multiple of 8", settings->pattern_m);

    struct setting *flat = setting_get(terrain, "flat");
    struct setting *heightmap = setting_get(terrain, "heightmap");
    settings->flat = flat != NULL;
    settings->flat_m = read_height(flat, 0);
    if (flat && heightmap)
        setting_fail(heightmap, "the ground is either flat or a heightmap; remove one");

    read_map(settings, setting_get(terrain, "map"));
    read_levels(settings, setting_get(terrain, "level"));
    read_heightmap(settings, heightmap);
    read_models(settings, setting_get(terrain, "models"));
}

struct land_settings *config_read_land(struct setting *world)
{
    struct setting *terrain = setting_get(world, "terrain");
    struct setting *scatter = setting_get(world, "scatter");
    if (!terrain) {
        if (scatter)
            setting_fail(scatter, "it needs ground to stand on; add terrain: {seed: 7} or terrain: {flat: 0}");
        return NULL;
    }
    struct land_settings *settings = land_settings_new();
    read_terrain(settings, terrain);
    config_read_scatter(settings, scatter);
    return settings;
}
