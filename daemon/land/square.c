#include "land/square.h"

#include "land/maths.h"

/* The fields at a square's centre. */
struct fields {
    float land;     /* the coast is at 0 */
    float rise;     /* hills start at HILLS, and mountains at MOUNTAINS */
    float heat;     /* temperate at 0 */
    float moisture; /* woods start a little above 0 */
    float wilds;
    float home; /* 1 at the origin, and 0 a few squares out */
};

#define COAST 0.012f
#define HILLS 0.36f
#define MOUNTAINS 0.66f

struct rect square_rect(const struct land *land, int32_t i, int32_t j)
{
    const struct land_settings *settings = land->settings;
    double x = i - settings->squares[0] / 2.0, z = j - settings->squares[1] / 2.0, side_m = settings->square_m;
    return (struct rect){{x * side_m, z * side_m}, {(x + 1) * side_m, (z + 1) * side_m}};
}

/* 1 at the point, and 0 from `radius` on. */
static float nearness(float x, float z, float radius)
{
    return ease(radius, 0, sqrtf(x * x + z * z));
}

/* `x` and `z` are in squares from the origin. Whatever the seed, the origin is in green lowlands, with woods to one
 * side and a range to the north, so that a new world starts somewhere worth standing. */
static struct fields fields_at(const struct land *land, float x, float z)
{
    float across = 2 * x / (float)land->settings->squares[0], down = 2 * z / (float)land->settings->squares[1];
    double u = 16.0 * x, v = 16.0 * z;
    struct fields fields = {.home = nearness(x, z, 7), .wilds = noise_at(&land->map.wilds, u, v)};
    float homely = ease(0, 0.85f, fields.home);

    float outward = sqrtf(sqrtf(across * across * across * across + down * down * down * down));
    outward = 0.6f * outward + 0.37f * sqrtf(across * across + down * down);
    fields.land = 1.25f * noise_at(&land->map.continent, u, v) + 0.19f + 0.3f * ease(0.45f, 0, outward) -
                  0.7f * ease(0.62f, 1.1f, outward);
    fields.land = mix(fields.land, max_f32(fields.land, 0.2f), homely);

    float uplands = noise_at(&land->map.uplands, u, v);
    float crest = ease(0.11f, 0, fabsf(noise_at(&land->map.ranges, u, v))) * ease(-0.12f, 0.1f, uplands);
    fields.rise = (0.27f + 0.6f * uplands + 0.55f * crest + 0.18f * fields.wilds) * ease(-0.04f, 0.09f, fields.land);
    fields.rise = mix(fields.rise, 0.3f + 0.68f * nearness((x - 0.5f) / 2.8f, z + 1.3f + 0.12f * x, 2.1f), homely);

    fields.heat = mix(0.5f * down + 0.9f * noise_at(&land->map.heat, u, v), 0, nearness(x, z, 40));
    fields.moisture = noise_at(&land->map.moisture, u, v) + 0.12f * ease(0.15f, 0, fields.land) - 0.01f;
    fields.moisture = mix(fields.moisture, 0.03f - 0.05f * (x + z), homely);
    return fields;
}

static uint8_t biome_of(const struct fields *fields, const struct square *square)
{
    if (square->elevation == WC_ELEVATION_MOUNTAINS)
        return BIOME_ALPINE;
    float heat = fields->heat - 0.25f * max_f32(fields->rise - HILLS, 0);
    if (heat < -0.38f)
        return BIOME_TUNDRA;
    if (heat < -0.17f)
        return fields->moisture > -0.1f ? BIOME_TAIGA : BIOME_TUNDRA;
    if (fields->moisture > 0.19f && square->elevation <= WC_ELEVATION_PLAIN && fields->home == 0)
        return BIOME_SWAMP;
    if (heat > 0.17f && fields->moisture < 0.07f)
        return fields->moisture < -0.04f ? BIOME_DESERT : BIOME_SAVANNA;
    return fields->moisture > 0.01f ? BIOME_FOREST : BIOME_GRASSLAND;
}

static void shape_from_fields(struct square *square, const struct fields *fields)
{
    if (fields->land < 0) {
        square->relief = ease(0, -0.2f, fields->land);
    } else if (fields->land < COAST) {
        square->elevation = WC_ELEVATION_COAST;
    } else if (fields->rise >= MOUNTAINS) {
        square->elevation = WC_ELEVATION_MOUNTAINS;
        square->relief = ease(MOUNTAINS - 0.1f, 1.05f, fields->rise);
    } else if (fields->rise >= HILLS) {
        bool dry = fields->moisture < -0.09f && fields->heat > 0 && fields->home == 0;
        square->elevation = dry && fields->rise < 0.56f ? WC_ELEVATION_CANYON : WC_ELEVATION_HILLS;
        square->relief = ease(HILLS, MOUNTAINS, fields->rise);
    } else {
        square->elevation = WC_ELEVATION_PLAIN;
        square->relief = ease(0, HILLS, fields->rise);
    }

    if (square->elevation <= WC_ELEVATION_COAST)
        square->water |= WC_WATER_SEA;
    if (square->elevation == WC_ELEVATION_SEA || square->elevation == WC_ELEVATION_MOUNTAINS)
        return;
    if (square->elevation == WC_ELEVATION_CANYON || (fields->moisture > -0.1f && fields->rise < 0.5f))
        square->water |= WC_WATER_RIVERS;
    if (square->elevation == WC_ELEVATION_PLAIN && fields->moisture + 0.5f * fields->wilds + fields->home > 0.05f)
        square->water |= WC_WATER_LAKES;
}

static void shape_from_heightmap(struct square *square, const struct land *land, struct rect rect)
{
    enum {
        STEPS = 4
    };
    float lowest = INFINITY, highest = -INFINITY;
    double step_m = land->settings->square_m / STEPS;
    for (int row = 0; row <= STEPS; row++) {
        for (int column = 0; column <= STEPS; column++) {
            float height = heightmap_at(land->heightmap, rect.min[0] + column * step_m, rect.min[1] + row * step_m);
            lowest = min_f32(lowest, height - land->settings->sea_level_m);
            highest = max_f32(highest, height - land->settings->sea_level_m);
        }
    }
    square->water = lowest < 0 ? WC_WATER_SEA : 0;
    square->elevation = highest < 0              ? WC_ELEVATION_SEA
                        : highest - lowest > 900 ? WC_ELEVATION_MOUNTAINS
                        : highest - lowest > 150 ? WC_ELEVATION_HILLS
                        : lowest < 0             ? WC_ELEVATION_COAST
                                                 : WC_ELEVATION_PLAIN;
}

static uint8_t features_of(const struct square *square, const struct fields *fields, uint64_t hash)
{
    static const struct {
        float fruit, berries, tar;
    } odds[BIOME_COUNT] = {
        [BIOME_GRASSLAND] = {0.35f, 0.4f, 0.02f},
        [BIOME_FOREST] = {0.5f, 0.7f, 0},
        [BIOME_TAIGA] = {0, 0.6f, 0},
        [BIOME_TUNDRA] = {0, 0.25f, 0},
        [BIOME_DESERT] = {0, 0, 0.1f},
        [BIOME_SAVANNA] = {0.25f, 0.1f, 0.06f},
        [BIOME_SWAMP] = {0.1f, 0.5f, 0.15f},
        [BIOME_ALPINE] = {0, 0.2f, 0},
    };
    bool lowland = square->elevation == WC_ELEVATION_PLAIN;
    uint8_t features = 0;
    if (chance(hash, 0) < (square->elevation > WC_ELEVATION_PLAIN ? 0.6f : 0.15f) + fields->wilds)
        features |= WC_FEATURE_OUTCROPS;
    if (chance(hash, 1) < odds[square->biome].fruit * (1 + 2 * fields->home))
        features |= WC_FEATURE_FRUIT_TREES;
    if (chance(hash, 2) < odds[square->biome].berries * (1 + 2 * fields->home))
        features |= WC_FEATURE_BERRY_BUSHES;
    if (lowland && fields->home == 0 && chance(hash, 3) < odds[square->biome].tar)
        features |= WC_FEATURE_TAR_PITS;
    return features;
}

static struct square generate(const struct land *land, int32_t i, int32_t j)
{
    if (land->settings->flat)
        return (struct square){.elevation = WC_ELEVATION_PLAIN, .biome = BIOME_GRASSLAND};
    int32_t columns = (int32_t)land->settings->squares[0], rows = (int32_t)land->settings->squares[1];
    struct fields fields = fields_at(land, (float)(2 * i + 1 - columns) / 2, (float)(2 * j + 1 - rows) / 2);
    struct square square = {.elevation = WC_ELEVATION_SEA};
    if (land->heightmap) {
        shape_from_heightmap(&square, land, square_rect(land, i, j));
    } else {
        if (i < 1 || j < 1 || i > columns - 2 || j > rows - 2)
            fields.land = min_f32(fields.land, -0.05f);
        shape_from_fields(&square, &fields);
    }
    square.biome = biome_of(&fields, &square);
    square.vegetation = clamp_unit(0.8f + fields.moisture + 0.4f * fields.wilds);
    if (square.elevation != WC_ELEVATION_SEA)
        square.features = features_of(&square, &fields, hash_place(land->seed, i, j));
    return square;
}

struct square square_at(const struct land *land, int32_t i, int32_t j)
{
    struct square square = generate(land, i, j);
    if (land->edits)
        land->edits->change_square(land->edits, i, j, &square);
    return square;
}
