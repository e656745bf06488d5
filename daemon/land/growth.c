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
        sum.conifer += site->life.biomes[biome] * floras[biome].conifer;
        sum.rocks += site->life.biomes[biome] * floras[biome].rocks;
        sum.tufts += site->life.biomes[biome] * floras[biome].tufts;
    }
    return sum;
}

static lanes woodedness(const struct site_lanes *sites)
{
    lanes woods = {0}, thick = {0}, strays = {0};
    for (int biome = 0; biome < BIOME_COUNT; biome++) {
        woods += sites->biomes[biome] * floras[biome].woods;
        thick += sites->biomes[biome] * floras[biome].thick;
        strays += sites->biomes[biome] * floras[biome].strays;
    }
    return lanes_mix(strays, thick, lanes_ease(0.92f, 1.08f, sites->groves + woods));
}

struct growth growth_at(const struct site_lanes *sites)
{
    lanes altitude_m =
        lanes_only(sites->above_water_m != INFINITY,
                   sites->above_water_m + 260 * (0.5f - sites->groves) + 900 * sites->biomes[BIOME_TUNDRA]);
    lanes stone =
        lanes_greater(lanes_greater(lanes_ease(0.15f, 0.27f, sites->slope), lanes_ease(0.1f, 0.5f, sites->outcrop)),
                      0.8f * lanes_ease(TREE_LINE_M, SNOW_LINE_M, altitude_m));
    lanes snow = lanes_ease(SNOW_LINE_M - 90, SNOW_LINE_M + 90, altitude_m) * lanes_ease(0.5f, 0.3f, sites->slope);
    lanes fertility = sites->vegetation * (1 - stone) *
                      lanes_ease(0.4f, 1.4f, sites->above_water_m + sites->biomes[BIOME_SWAMP]) *
                      lanes_ease(TREE_LINE_M + 100, TREE_LINE_M - 100, altitude_m);
    return (struct growth){altitude_m, stone, snow, fertility, woodedness(sites) * fertility * sites->cover};
}

static float density(enum grid grid, const struct site *site, const struct growth *growth, size_t lane)
{
    /* Bushes and fruit trees favour the edges of woods. */
    float edge = 0.25f + ease(0.25f, 0, fabsf(site->groves - 0.55f));
    switch (grid) {
    case GRID_TREES:
        return growth->trees[lane];
    case GRID_ROCKS:
        return (flora_at(site).rocks + 0.35f * site->outcrop) * ease(0.35f, 0.2f, site_slope(site));
    case GRID_BERRY_BUSHES:
        return 0.07f * edge * site->life.berries * growth->fertility[lane];
    case GRID_FRUIT_TREES:
        return 0.018f * edge * site->life.fruit * growth->fertility[lane];
    default:
        return flora_at(site).tufts * growth->fertility[lane];
    }
}

static enum prop prop_of(enum grid grid, const struct site *site, float altitude_m, float species)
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
    return species < flora_at(site).conifer + ease(150, 450, altitude_m) ? PROP_CONIFER : PROP_BROADLEAF;
}

static bool is_dry(const struct cell_row *row, const struct site *site)
{
    const struct site *corners[] = {site, site + row->across, site + row->down, site + row->down + row->across};
    for (int k = 0; k < 4; k++)
        if (corners[k]->above_water_m < 0.1f || corners[k]->tar > 0.1f)
            return false;
    return true;
}

static void add_cell(const struct land *land, const struct cell_row *row, size_t cell, const struct growth *growth,
                     standing_list *list)
{
    const struct site *site = row->sites + cell * row->across;
    const enum grid grid = row->grid;
    const int64_t i = row->i + (int64_t)cell * row->i_step, j = row->j;
    float share = density(grid, site, growth, cell % LANES);
    if (share <= 0)
        return;
    float rank = pattern_rank(land, grid, i, j);
    if (rank >= share || !is_dry(row, site))
        return;
    struct pattern_entry entry = pattern_entry(land, grid, i, j);
    int64_t cell_m = grid == GRID_TUFTS ? TUFT_CELL_M : PATTERN_CELL_M;
    double x = (double)(i * cell_m) + entry.x, z = (double)(j * cell_m) + entry.z;
    wc_id id = land_id(grid, i, j);
    if ((grid != GRID_TUFTS && x * x + z * z < HOME_CLEARING_M * HOME_CLEARING_M) ||
        rank >= share * ground_painted_cover(land, x, z) || land_has_removed(land, id))
        return;
    VECTOR_PUSH(list, (struct standing){id, x, z, prop_of(grid, site, growth->altitude_m[cell % LANES], entry.species),
                                        grid, entry.variant, entry.scale, entry.yaw_turns, entry.tint});
}

void growth_add(const struct land *land, const struct cell_row *row, standing_list *list)
{
    for (size_t first = 0; first < row->count && !land->settings->flat; first += LANES) {
        struct site_lanes sites;
        site_lanes_fill(&sites, row->sites + first * row->across, row->across, row->count - first);
        struct growth growth = growth_at(&sites);
        for (size_t cell = first; cell < first + LANES && cell < row->count; cell++)
            add_cell(land, row, cell, &growth, list);
    }
}
