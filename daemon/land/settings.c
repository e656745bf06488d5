#include "land/settings.h"

#include <math.h>

const char *const prop_names[] = {"conifer", "broadleaf", "cactus",       "fruit_tree", "berry_bush", "rock",
                                  "tuft",    "cave",      "rock_shelter", "hut",        NULL};
const char *const texture_names[] = {"grass", "meadow", "litter", "soil", "sand", "gravel", "stone", "snow", NULL};

struct land_settings *land_settings_new(void)
{
    struct land_settings *settings = NEW(struct land_settings);
    *settings = (struct land_settings){
        .references = 1,
        .generator = LAND_GENERATOR,
        .squares = {500, 500},
        .square_m = 8047,
        .sea_level_m = -8,
        .pattern_m = 1024,
        .heightmap = {.file = NO_FILE},
        .models = NO_FILE,
        .cutout = 0.5f,
        .hollows = 4,
    };
    return settings;
}

struct scatter_pack pack_default(char *name)
{
    struct scatter_pack pack = {
        .name = name,
        .asset = NO_FILE,
        .boulder = {.detail = 1, .lumpy = {1, 0}, .squash = 1, .colours = {{0.2f, 0.2f, 0.2f}, {0.2f, 0.2f, 0.2f}}},
        .seed = hash_optional_text(0, name),
        .cell_m = 10,
        .density = 1,
        .size = {1, 0},
        .reach_m = 300,
        .lod_count = 1,
        .shadow_m = INFINITY,
    };
    for (int biome = 0; biome < BIOME_COUNT; biome++)
        pack.biome_weights[biome] = 1;
    return pack;
}

struct land_settings *land_settings_hold(struct land_settings *settings)
{
    settings->references++;
    return settings;
}

static void free_replacements(replacement_list *lists, size_t count)
{
    for (replacement_list *list = lists; list < lists + count; list++) {
        VECTOR_EACH (replacement, list)
            free(replacement->material);
        VECTOR_FREE(list);
    }
}

void land_settings_release(struct land_settings *settings)
{
    if (!settings || --settings->references)
        return;
    VECTOR_FREE(&settings->levels);
    free_replacements(settings->props, PROP_COUNT);
    free_replacements(settings->ground_textures, TEXTURE_COUNT);
    VECTOR_EACH (pack, &settings->packs) {
        free(pack->name);
        VECTOR_EACH (row, &pack->rows)
            free(row->name);
        VECTOR_FREE(&pack->rows);
        VECTOR_FREE(&pack->rules);
    }
    VECTOR_FREE(&settings->packs);
    VECTOR_EACH (file, &settings->files)
        free(*file);
    VECTOR_FREE(&settings->files);
    free(settings);
}

uint64_t land_settings_hash_terrain(const struct land_settings *settings)
{
    const struct heightmap_settings *map = &settings->heightmap;
    uint64_t hash = HASH_NUMBERS(settings->seed, settings->generator, settings->flat, settings->flat_m,
                                 settings->squares[0], settings->squares[1], settings->square_m, settings->sea_level_m,
                                 settings->pattern_m, map->columns, map->rows, map->spacing_m, map->low_m, map->high_m);
    VECTOR_EACH (level, &settings->levels)
        hash = HASH_NUMBERS(hash, level->min[0], level->min[1], level->max[0], level->max[1], level->height_m,
                            level->blend_m, level->bare);
    return hash;
}

static uint64_t hash_scatter_options(const struct land_settings *settings, uint64_t hash)
{
    return HASH_NUMBERS(hash, settings->cutout, settings->coverage, settings->hollows);
}

uint64_t land_settings_hash_pack(const struct land_settings *settings, size_t index, uint64_t hash)
{
    const struct scatter_pack *pack = &settings->packs.items[index];
    _Static_assert(sizeof pack->boulder == 14 * sizeof(float), "padding would be hashed");
    hash = hash_number(hash_number(hash_scatter_options(settings, hash), index), pack->seed);
    hash = hash_bytes(hash_optional_text(hash, pack->name), &pack->boulder, sizeof pack->boulder);
    hash = HASH_NUMBERS(hash, pack->cell_m, pack->density, pack->clearing_m, pack->size[0], pack->size[1], pack->vary,
                        pack->reach_m, pack->shadow_m, pack->leaf, pack->obstacle);
    hash = hash_bytes(hash, pack->biome_weights, sizeof pack->biome_weights);
    hash = hash_bytes(hash, pack->lods_m, pack->lod_count * sizeof *pack->lods_m);
    VECTOR_EACH (row, &pack->rows)
        hash = HASH_NUMBERS(hash_optional_text(hash, row->name), row->weight, row->solid_m, row->tall_m);
    VECTOR_EACH (rule, &pack->rules)
        hash = HASH_NUMBERS(hash, rule->quantity, rule->biome, rule->low, rule->high);
    return hash;
}

static uint64_t hash_replacements(uint64_t hash, const replacement_list *lists, size_t count)
{
    for (size_t i = 0; i < count; i++)
        VECTOR_EACH (replacement, &lists[i])
            hash = HASH_NUMBERS(hash_optional_text(hash, replacement->material), (double)i, replacement->ordinal);
    return hash_number(hash, count);
}

uint64_t land_settings_hash_models(const struct land_settings *settings, uint64_t hash)
{
    hash = hash_replacements(hash_scatter_options(settings, hash), settings->props, PROP_COUNT);
    return hash_replacements(hash, settings->ground_textures, TEXTURE_COUNT);
}

uint64_t land_settings_hash(const struct land_settings *settings)
{
    uint64_t hash = land_settings_hash_models(settings, land_settings_hash_terrain(settings));
    for (size_t i = 0; i < settings->packs.count; i++)
        hash = HASH_NUMBERS(land_settings_hash_pack(settings, i, hash), settings->packs.items[i].asset);
    return HASH_NUMBERS(hash, settings->heightmap.file, settings->heightmap.has_spacing, settings->models,
                        (double)settings->files.count);
}
