#include "land/chunk.h"

#include "land/maths.h"
#include "land/pattern.h"
#include "land/shelter.h"

enum {
    /* A user's model has no cheap far version, so it stops here. */
    LAST_LEVEL_OF_REPLACED = 2,
    /* From here on every built-in prop is drawn as its first variant, to save draws. */
    FIRST_LEVEL_OF_ONE_VARIANT = 3,
    /* Here only a quarter of the trees are drawn, and they are wider. */
    THINNED_LEVEL = 4,
};

#define THINNED_WIDENING 1.9f

/* The coarsest level at which each grid is drawn. */
static const int last_levels[] = {
    [GRID_TREES] = THINNED_LEVEL, [GRID_ROCKS] = 2, [GRID_BERRY_BUSHES] = 1,
    [GRID_FRUIT_TREES] = 2,       [GRID_TUFTS] = 0, [GRID_GROUND_COVER] = -1,
    [GRID_SHELTERS] = 4,
};

void chunk_sites(const struct land *land, const struct rect *rect, int spacing_m, struct site *sites)
{
    int points = (int)(rect->max[0] - rect->min[0]) / spacing_m + 1;
    if (spacing_m == 1) {
        ground_sites_by_metre(land, (int32_t[]){(int32_t)rect->min[0], (int32_t)rect->min[1]}, points, sites);
        return;
    }
    double(*places)[2] = memory_resize(NULL, (size_t)points * (size_t)points, sizeof *places);
    for (int row = 0; row < points; row++) {
        for (int column = 0; column < points; column++) {
            places[row * points + column][0] = rect->min[0] + column * spacing_m;
            places[row * points + column][1] = rect->min[1] + row * spacing_m;
        }
    }
    ground_sites(land, (const double(*)[2])places, (size_t)points * (size_t)points, sites);
    free(places);
}

static void add_grid(const struct land *land, const struct rect *rect, const struct site *sites, int spacing_m,
                     enum grid grid, standing_list *list)
{
    int cell_m = grid == GRID_TUFTS ? TUFT_CELL_M : PATTERN_CELL_M;
    int quads = (int)(rect->max[0] - rect->min[0]) / spacing_m, step = cell_m > spacing_m ? cell_m / spacing_m : 1;
    struct cell_row cells = {.grid = grid,
                             .i = (int64_t)rect->min[0] / cell_m,
                             .i_step = step * spacing_m / cell_m,
                             .count = (size_t)(quads / step),
                             .across = (size_t)step,
                             .down = (size_t)step * (size_t)(quads + 1)};
    for (int row = 0; row < quads; row += step) {
        cells.j = (int64_t)rect->min[1] / cell_m + row * spacing_m / cell_m;
        cells.sites = &sites[row * (quads + 1)];
        growth_add(land, &cells, list);
    }
}

static void make_room(standing_list *list, const wc_shelter *shelter)
{
    size_t kept = 0;
    VECTOR_EACH (standing, list) {
        double across = standing->x - shelter->position[0], down = standing->z - shelter->position[2];
        if (across * across + down * down >= SHELTER_CLEARING_M * SHELTER_CLEARING_M)
            list->items[kept++] = *standing;
    }
    list->count = kept;
}

void chunk_standings(const struct land *land, const struct rect *rect, const struct site *sites, int spacing_m,
                     uint32_t grids, standing_list *list)
{
    for (enum grid grid = GRID_TREES; grid <= GRID_TUFTS; grid++)
        if (grids >> grid & 1)
            add_grid(land, rect, sites, spacing_m, grid, list);
    shelter_list shelters = {0};
    if (grids >> GRID_SHELTERS & 1)
        shelters_in(land, rect, &shelters);
    VECTOR_EACH (shelter, &shelters) {
        make_room(list, shelter);
        VECTOR_PUSH(list, shelter_standing(shelter));
    }
    VECTOR_FREE(&shelters);
}

static void gather_batches(struct chunk *chunk, const struct land *land, const struct library *library)
{
    unsigned level = chunk->place.level;
    uint32_t grids = 0;
    for (enum grid grid = GRID_TREES; grid <= GRID_SHELTERS; grid++)
        grids |= (uint32_t)((int)level <= last_levels[grid]) << grid;
    struct rect rect = chunk_rect(chunk->place);
    standing_list list = {0};
    chunk_standings(land, &rect, chunk->sites, 1 << level, grids, &list);
    VECTOR_EACH (standing, &list) {
        const struct prop_looks *looks = &library->props[standing->prop];
        bool is_shelter = standing->grid == GRID_SHELTERS;
        if (looks->replaced && level > LAST_LEVEL_OF_REPLACED && !is_shelter)
            continue;
        wc_scattered instance = standing_instance(standing, library, &rect, chunk->heights);
        for (int k = 0; k < 9 && level == THINNED_LEVEL && !is_shelter; k += 2)
            instance.matrix[k] *= k == 4 ? 1 : THINNED_WIDENING;
        uint32_t variant =
            level >= FIRST_LEVEL_OF_ONE_VARIANT && !looks->replaced ? 0 : standing_variant(standing, library);
        batches_add(&chunk->batches, figure_lod(&looks->variants[variant], level), instance);
    }
    VECTOR_FREE(&list);
}

/* How far a side rises above the edge that a neighbour of a coarser level would have. */
static float rise_over(const struct chunk *chunk, const struct land *land, int side, unsigned level)
{
    struct rect rect = chunk_rect(chunk->place);
    int along = side % 2 == 0; /* the axis that the side runs along: 1 for z */
    int32_t fixed = (int32_t)(side == 1 || side == 2 ? rect.max : rect.min)[1 - along];
    if (fixed % (CHUNK_QUADS << level) != 0)
        return 0;
    int32_t spacing_m = 1 << level, start = (int32_t)rect.min[along] - wrap((int32_t)rect.min[along], spacing_m);
    int32_t count = ((int32_t)rect.max[along] - start) / spacing_m + 2;
    int32_t places[CHUNK_POINTS][2];
    float heights[CHUNK_POINTS];
    for (int32_t i = 0; i < count; i++) {
        places[i][along] = start + i * spacing_m;
        places[i][1 - along] = fixed;
    }
    ground_heights(land, (const int32_t(*)[2])places, (size_t)count, heights);

    float rise_m = 0;
    for (int step = 0; step <= CHUNK_QUADS; step++) {
        uint32_t vertex = chunk_side_vertex(side, step);
        int32_t own = (int32_t)(along ? vertex / CHUNK_POINTS : vertex % CHUNK_POINTS);
        int32_t offset_m = (int32_t)rect.min[along] + (own << chunk->place.level) - start;
        const float *pair = heights + offset_m / spacing_m;
        rise_m = max_f32(rise_m, chunk->heights[vertex] -
                                     mix(pair[0], pair[1], (float)(offset_m % spacing_m) / (float)spacing_m));
    }
    return rise_m;
}

/* Deep enough to meet a neighbour of any level: measured against the coarser ones, and bounded for the finer. */
static float skirt_depth_m(const struct chunk *chunk, const struct land *land, int side)
{
    float depth_m = 0;
    for (unsigned level = chunk->place.level + 1; level <= CHUNK_TOP_LEVEL; level++)
        depth_m = max_f32(depth_m, rise_over(chunk, land, side, level));
    if (chunk->place.level == 0)
        return depth_m > 0 ? depth_m + 0.05f : 0;
    float top_m = -INFINITY;
    for (int step = 0; step <= CHUNK_QUADS; step++)
        top_m = max_f32(top_m, chunk->heights[chunk_side_vertex(side, step)]);
    struct rect rect = chunk_rect(chunk->place);
    return max_f32(depth_m, ground_deepest_dip_m(land, &rect, (float)(1 << chunk->place.level), top_m)) + 0.5f;
}

static const enum ground_texture *choose_set(const struct chunk *chunk)
{
    float weights[BIOME_COUNT] = {0};
    for (int i = 0; i < CHUNK_VERTICES; i += 37)
        for (int biome = 0; biome < BIOME_COUNT; biome++)
            weights[biome] += chunk->sites[i].life.biomes[biome];
    int best = 0;
    for (int biome = 1; biome < BIOME_COUNT; biome++)
        best = weights[biome] > weights[best] ? biome : best;
    return palette_set(best);
}

struct chunk *chunk_survey(const struct land *land, const struct library *library, struct chunk_place place)
{
    struct chunk *chunk = memory_resize(NULL, 1, sizeof *chunk);
    chunk->place = place;
    bool has_water = false;
    chunk->batches = (instance_batches){0};
    struct rect rect = chunk_rect(place);
    chunk_sites(land, &rect, 1 << place.level, chunk->sites);
    for (int i = 0; i < CHUNK_VERTICES; i++) {
        chunk->heights[i] = chunk->sites[i].height;
        has_water |= chunk->sites[i].above_water_m < 0;
    }
    uint32_t water_triangles = has_water ? (uint32_t)CHUNK_SIDES << place.level : 0;
    chunk->water_vertex_count = water_triangles + has_water;
    chunk->water_index_count = 3 * water_triangles;
    chunk->ground_textures = choose_set(chunk);
    chunk->vertex_count = CHUNK_VERTICES;
    chunk->index_count = 6 * CHUNK_QUADS * CHUNK_QUADS;
    for (int side = 0; side < CHUNK_SIDES; side++) {
        chunk->skirts_m[side] = skirt_depth_m(chunk, land, side);
        chunk->vertex_count += chunk->skirts_m[side] > 0 ? CHUNK_POINTS : 0;
        chunk->index_count += chunk->skirts_m[side] > 0 ? 6 * CHUNK_QUADS : 0;
    }
    gather_batches(chunk, land, library);
    return chunk;
}

void chunk_free(struct chunk *chunk)
{
    if (chunk)
        batches_free(&chunk->batches);
    free(chunk);
}
