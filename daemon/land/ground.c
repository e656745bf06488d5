#include "land/ground.h"

#include "base/memory.h"
#include "land/relief.h"

enum {
    BATCH = RELIEF_BATCH
};

struct ground_batch {
    struct relief relief;
    const struct levelled *levels[LAND_MAX_LEVELS]; /* those that may touch its places */
    size_t level_count;
};

static double distance_outside(const struct levelled *level, double x, double z)
{
    double across = x < level->min[0] ? level->min[0] - x : x > level->max[0] ? x - level->max[0] : 0;
    double down = z < level->min[1] ? level->min[1] - z : z > level->max[1] ? z - level->max[1] : 0;
    return sqrt(across * across + down * down);
}

/* From 0 within the rectangle to 1 where it has no effect. The first metre outside counts as within, so that the
 * triangles along an edge that lies between whole metres are level too. */
static float wildness(const struct levelled *level, double x, double z)
{
    return ease(0, level->blend_m, (float)distance_outside(level, x, z) - 1.5f);
}

static bool level_touches(const struct levelled *level, const struct rect *rect)
{
    struct rect wide = rect_widened(*rect, level->blend_m + 2);
    return wide.min[0] <= level->max[0] && wide.max[0] >= level->min[0] && wide.min[1] <= level->max[1] &&
           wide.max[1] >= level->min[1];
}

static void find_levels_in(const struct land *land, const struct rect *rect, struct ground_batch *batch)
{
    batch->level_count = 0;
    VECTOR_EACH (level, &land->settings->levels)
        if (level_touches(level, rect))
            batch->levels[batch->level_count++] = level;
}

static void find_levels(const struct land *land, struct ground_batch *batch)
{
    struct rect rect = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (size_t i = 0; i < batch->relief.count && land->settings->levels.count; i++) {
        for (int k = 0; k < 2; k++) {
            rect.min[k] = batch->relief.places[i][k] < rect.min[k] ? batch->relief.places[i][k] : rect.min[k];
            rect.max[k] = batch->relief.places[i][k] > rect.max[k] ? batch->relief.places[i][k] : rect.max[k];
        }
    }
    find_levels_in(land, &rect, batch);
}

static void finish_heights(const struct land *land, const struct ground_batch *batch, float *heights)
{
    const struct land_settings *settings = land->settings;
    if (!settings->flat && !land->heightmap)
        relief_heights(&batch->relief, heights);
    for (size_t i = 0; i < batch->relief.count; i++)
        heights[i] = settings->flat ? settings->flat_m
                     : land->heightmap
                         ? heightmap_at(land->heightmap, batch->relief.places[i][0], batch->relief.places[i][1])
                         : settings->sea_level_m + heights[i];
    for (size_t n = 0; n < batch->level_count; n++) {
        const struct levelled *level = batch->levels[n];
        for (size_t i = 0; i < batch->relief.count; i++) {
            float wild = wildness(level, batch->relief.places[i][0], batch->relief.places[i][1]);
            heights[i] = wild < 1 ? mix(level->height_m, heights[i], wild) : heights[i];
        }
    }
    if (land->edits)
        land->edits->shape(land->edits, batch->relief.places, batch->relief.count, heights);
}

static void run_batch(const struct land *land, struct blender *blender, struct ground_batch *batch,
                      const int32_t (*places)[2], size_t count, float *heights, struct site *sites)
{
    batch->relief.places = places;
    batch->relief.count = count;
    find_levels(land, batch);
    if (sites || !(land->heightmap || land->settings->flat))
        relief_prepare(land, blender, &batch->relief, sites);
    finish_heights(land, batch, heights);
}

void ground_heights(const struct land *land, const int32_t (*places)[2], size_t count, float *heights)
{
    struct blender blender = {0};
    struct ground_batch batch;
    batch.relief.places_per_site = 1;
    for (size_t done = 0; done < count; done += BATCH)
        run_batch(land, &blender, &batch, places + done, min_u64(BATCH, count - done), heights + done, NULL);
}

/* Up to BATCH / 3 of them. */
static void run_triangles(const struct land *land, struct blender *blender, struct ground_batch *batch,
                          const double (*places)[2], size_t count, struct surface *surfaces, struct site *sites)
{
    int32_t corners[BATCH][2];
    float heights[BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        int32_t x = (int32_t)floor_whole(places[i][0]), z = (int32_t)floor_whole(places[i][1]);
        bool along_x = places[i][0] - x >= places[i][1] - z;
#pragma GCC unroll 3
        for (size_t k = 0; k < 3; k++) {
            corners[3 * i + k][0] = x + (k == 1 ? along_x : k > 0);
            corners[3 * i + k][1] = z + (k == 1 ? !along_x : k > 0);
        }
    }
    batch->relief.places_per_site = 3;
    run_batch(land, blender, batch, (const int32_t(*)[2])corners, 3 * count, heights, sites);
    batch->relief.places = NULL;
    for (size_t i = 0; i < count; i++)
        surfaces[i].height =
            quad_height(heights[3 * i], heights[3 * i + 1], heights[3 * i + 2], places[i][0] - corners[3 * i][0],
                        places[i][1] - corners[3 * i][1], surfaces[i].slopes);
}

void ground_surfaces(const struct land *land, const double (*places)[2], size_t count, struct surface *surfaces)
{
    struct blender blender = {0};
    struct ground_batch batch;
    for (size_t done = 0; done < count; done += BATCH / 3)
        run_triangles(land, &blender, &batch, places + done, min_u64(BATCH / 3, count - done), surfaces + done, NULL);
}

static bool bares(const struct levelled *level, double x, double z)
{
    return level->bare && x >= level->min[0] && x <= level->max[0] && z >= level->min[1] && z <= level->max[1];
}

static float edited_cover(const struct land *land, double x, double z)
{
    return land->edits ? land->edits->cover(land->edits, x, z) : 1;
}

float ground_painted_cover(const struct land *land, double x, double z)
{
    VECTOR_EACH (level, &land->settings->levels)
        if (bares(level, x, z))
            return 0;
    return edited_cover(land, x, z);
}

static void describe(const struct land *land, const struct ground_batch *batch, const double place[2],
                     const struct surface *surface, struct site *site)
{
    site->height = (float)surface->height;
    normal_of_slopes(site->normal, surface->slopes);
    site->above_water_m = land->settings->flat ? INFINITY : site->height - land->settings->sea_level_m;
    bool is_bare = site->above_water_m < 0;
    for (size_t n = 0; n < batch->level_count; n++) {
        float wild = wildness(batch->levels[n], place[0], place[1]);
        is_bare |= bares(batch->levels[n], place[0], place[1]);
        site->outcrop *= wild;
        site->tar *= wild;
    }
    /* The origin is in a glade. */
    site->groves *= ease(60, 330, (float)sqrt(place[0] * place[0] + place[1] * place[1]));
    site->cover = is_bare || site->tar > 0.3f ? 0 : edited_cover(land, place[0], place[1]);
}

void ground_sites(const struct land *land, const double (*places)[2], size_t count, struct site *sites)
{
    struct blender blender = {0};
    struct ground_batch batch;
    for (size_t done = 0; done < count; done += BATCH / 3) {
        size_t step = min_u64(BATCH / 3, count - done);
        struct surface surfaces[BATCH / 3];
        run_triangles(land, &blender, &batch, places + done, step, surfaces, sites + done);
        for (size_t i = 0; i < step; i++)
            describe(land, &batch, places[done + i], &surfaces[i], &sites[done + i]);
    }
}

/* Each site's triangle has its other two corners at its neighbours, so this takes one more row and column. */
void ground_sites_by_metre(const struct land *land, const int32_t first[2], int points, struct site *sites)
{
    size_t side = (size_t)points + 1, count = side * side;
    float *heights = memory_resize(NULL, count, sizeof *heights);
    struct blender blender = {0};
    struct ground_batch batch;
    batch.relief.places_per_site = 1;
    for (size_t done = 0; done < count; done += BATCH) {
        size_t step = min_u64(BATCH, count - done);
        int32_t places[BATCH][2];
        struct site begun[BATCH];
        for (size_t i = 0; i < step; i++) {
            places[i][0] = first[0] + (int32_t)((done + i) % side);
            places[i][1] = first[1] + (int32_t)((done + i) / side);
        }
        run_batch(land, &blender, &batch, (const int32_t(*)[2])places, step, heights + done, begun);
        batch.relief.places = NULL;
        for (size_t i = 0; i < step; i++) {
            int32_t column = places[i][0] - first[0], row = places[i][1] - first[1];
            if (column < points && row < points)
                sites[row * points + column] = begun[i];
        }
    }
    find_levels_in(land, &(struct rect){{first[0], first[1]}, {first[0] + points, first[1] + points}}, &batch);
    for (int row = 0; row < points; row++) {
        for (int column = 0; column < points; column++) {
            const float *corner = heights + row * side + column;
            struct surface surface;
            surface.height = quad_height(corner[0], corner[1], corner[side + 1], 0, 0, surface.slopes);
            describe(land, &batch, (double[]){first[0] + column, first[1] + row}, &surface, sites++);
        }
    }
    free(heights);
}

float ground_highest_m(const struct land *land, const struct rect *rect)
{
    const struct land_settings *settings = land->settings;
    float highest = settings->flat    ? settings->flat_m
                    : land->heightmap ? max_f32(land->heightmap->highest_m, settings->sea_level_m)
                                      : settings->sea_level_m + relief_highest_m(land, rect);
    VECTOR_EACH (level, &settings->levels)
        if (!rect || level_touches(level, rect))
            highest = max_f32(highest, level->height_m);
    return highest;
}

float ground_lowest_m(const struct land *land)
{
    const struct land_settings *settings = land->settings;
    float lowest = settings->flat    ? settings->flat_m
                   : land->heightmap ? land->heightmap->lowest_m
                                     : settings->sea_level_m + RELIEF_LOWEST_M;
    VECTOR_EACH (level, &settings->levels)
        lowest = min_f32(lowest, level->height_m);
    return lowest;
}

float ground_deepest_dip_m(const struct land *land, const struct rect *rect, float apart_m, float top_m)
{
    float dip_m = (land->heightmap        ? land->heightmap->steepest
                   : land->settings->flat ? 0
                                          : RELIEF_STEEPEST) *
                  apart_m / 2;
    float pit_m = 0;
    VECTOR_EACH (level, &land->settings->levels)
        if (level_touches(level, rect))
            pit_m = max_f32(pit_m, fabsf(top_m - level->height_m));
    float drop_m;
    if (land->edits && land->edits->reshapes(land->edits, rect, &drop_m))
        return top_m - min_f32(ground_lowest_m(land), 0) + drop_m;
    return min_f32(dip_m + pit_m, top_m - ground_lowest_m(land));
}
