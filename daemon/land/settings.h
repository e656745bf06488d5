/* What a world's `terrain:` and `scatter:` say, checked and with every default filled in. docs/land.md describes the
 * keys. Settings own all that they point to, and never change once read, so any thread may read, hold and
 * release them. */
#ifndef LAND_SETTINGS_H
#define LAND_SETTINGS_H

#include <stdatomic.h>

#include "base/hash.h"
#include "base/vector.h"
#include "private/land.h"

enum {
    LAND_GENERATOR = 1,        /* the newest version */
    LAND_MAX_MAP_M = 16000000, /* from edge to edge */
    LAND_MAX_HEIGHT_M = 10000, /* of any height in the settings, up or down */
    LAND_MAX_LEVELS = 256,     /* levelled rectangles */
    PROP_MAX_VARIANTS = 8,
    PACK_MAX_ROWS = 64,
    PACK_MAX_LODS = 8,
    PACK_MAX_RULES = 16,
    PACK_MAX_CELLS_IN_REACH = 1000,
    PACK_MAX_SOLID_CELLS = 100, /* in a solid's radius */
    PACK_MAX_SOLID_M = 500,
    NO_FILE = -1,
};

enum biome {
    BIOME_GRASSLAND = WC_BIOME_GRASSLAND,
    BIOME_FOREST = WC_BIOME_FOREST,
    BIOME_TAIGA = WC_BIOME_TAIGA,
    BIOME_TUNDRA = WC_BIOME_TUNDRA,
    BIOME_DESERT = WC_BIOME_DESERT,
    BIOME_SAVANNA = WC_BIOME_SAVANNA,
    BIOME_SWAMP = WC_BIOME_SWAMP,
    BIOME_ALPINE = WC_BIOME_ALPINE,
    BIOME_COUNT,
};

/* What the land draws by itself, and a user's model may replace. */
enum prop {
    PROP_CONIFER,
    PROP_BROADLEAF,
    PROP_CACTUS,
    PROP_FRUIT_TREE,
    PROP_BERRY_BUSH,
    PROP_ROCK,
    PROP_TUFT,
    PROP_CAVE,
    PROP_ROCK_SHELTER,
    PROP_HUT,
    PROP_COUNT,
};

enum ground_texture {
    TEXTURE_GRASS,
    TEXTURE_MEADOW,
    TEXTURE_LITTER,
    TEXTURE_SOIL,
    TEXTURE_SAND,
    TEXTURE_GRAVEL,
    TEXTURE_STONE,
    TEXTURE_SNOW,
    TEXTURE_COUNT,
};

/* As the config spells them. Each list ends with NULL. */
extern const char *const prop_names[PROP_COUNT + 1];
extern const char *const texture_names[TEXTURE_COUNT + 1];

struct levelled {
    double min[2], max[2]; /* x and z */
    float height_m;
    float blend_m; /* outside it, over which the ground returns to its own height */
    bool bare;     /* nothing grows on it */
};

struct heightmap_settings {
    int file;               /* index into the settings' files, or NO_FILE */
    uint32_t columns, rows; /* 0 where the file's size is to say */
    double spacing_m;
    bool has_spacing;    /* the config gives it, which outranks the file's own */
    float low_m, high_m; /* what 0 and 65535 stand for */
};

/* A mesh of the `models` file. */
struct replacement {
    char *material; /* its material's name, or NULL to go by `ordinal` */
    uint32_t ordinal;
};

typedef VECTOR(struct replacement) replacement_list;

enum quantity {
    QUANTITY_HEIGHT,
    QUANTITY_SLOPE,
    QUANTITY_WET,
    QUANTITY_BIOME,
};

struct rule {
    enum quantity quantity;
    enum biome biome;
    double low, high;
};

struct row {
    char *name;
    double weight;
    float solid_m; /* 0 for a row that is not solid */
    float tall_m;  /* may be infinite */
};

struct boulder {
    uint32_t detail;
    float lumpy[2];
    float squash;
    float colours[2][3]; /* linear: where the noises are lowest, and highest */
    float mix[2];        /* the weights of the broad noise and the fine one */
    float cycles_per_m[2];
};

struct scatter_pack {
    char *name;
    int asset; /* index into the settings' files, or NO_FILE for a boulder */
    struct boulder boulder;
    VECTOR(struct row) rows;
    VECTOR(struct rule) rules;
    float biome_weights[BIOME_COUNT];
    uint64_t seed;
    double cell_m, density, clearing_m;
    float size[2], vary;
    float reach_m;
    float lods_m[PACK_MAX_LODS]; /* from which each is drawn; the first is 0 */
    uint32_t lod_count;
    float shadow_m, leaf;
    uint32_t obstacle; /* WC_OBSTACLE_*, for its solid rows */
};

/* Chances a day: for each thing that has been felled, and for each map square. */
struct day_rates {
    float regrowth;
    float water, huts_built, huts_abandoned;
};

/* URLs and absolute paths, each once. */
typedef VECTOR(char *) location_list;

struct land_settings {
    atomic_uint references;
    uint32_t generator;
    uint64_t seed;
    bool flat;
    float flat_m;
    uint32_t squares[2]; /* along x and z */
    double square_m;
    float sea_level_m;
    uint32_t pattern_m;
    VECTOR(struct levelled) levels;
    struct heightmap_settings heightmap;

    int models;                                      /* index into `files`, or NO_FILE */
    replacement_list props[PROP_COUNT];              /* one a variant */
    replacement_list ground_textures[TEXTURE_COUNT]; /* one at most */

    VECTOR(struct scatter_pack) packs;
    float cutout, coverage;
    uint32_t hollows;

    location_list files;
};

/* As for `terrain: {}`, and held once. */
struct land_settings *land_settings_new(void);
struct land_settings *land_settings_hold(struct land_settings *settings);
/* Takes NULL. */
void land_settings_release(struct land_settings *settings);

/* A pack with every default and no rows. It takes `name`. */
struct scatter_pack pack_default(char *name);

/* Of all that shapes the ground and places the patterns. The next two go on from such a hash: one with the models of
 * the patterns, and one with a pack. None looks at the files, or at where they are. */
uint64_t land_settings_hash_terrain(const struct land_settings *settings);
uint64_t land_settings_hash_models(const struct land_settings *settings, uint64_t hash);
uint64_t land_settings_hash_pack(const struct land_settings *settings, size_t index, uint64_t hash);
/* Of all of those, and of which file is for what. */
uint64_t land_settings_hash(const struct land_settings *settings);

/* Fields go in as doubles, so that no padding is hashed. */
#define HASH_NUMBERS(hash, ...) hash_bytes(hash, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}))

/* Takes NULL. */
static inline uint64_t hash_optional_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash_number(hash, 0);
}

#endif
