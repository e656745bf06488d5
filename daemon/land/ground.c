#include "land/ground.h"

#include "land/maths.h"

enum {
    BATCH = 192, /* places whose noise is made together: whole vectors, and whole triangles */
};

#define WARP_SQUARES 0.3f /* the most by which the map's borders wander */
#define RIVER_DEPTH_M 2.5f
#define LAKE_DEPTH_M 7.0f
/* Values of their noises. */
#define LAKE_SHORE 0.05f
#define VALLEY_EDGE 0.14f
#define OUTCROP_M 9.0f
#define TAR_DEPTH_M 0.8f
#define HOME_M 8.0f /* the origin's height above the sea */
#define HOME_RADIUS_M 900.0f
#define HOME_REACH_M 5500.0f /* takes in its lowlands and all of its lake */
#define WET_M 6.0f
#define STEEPEST 6.0f /* above any slope that the noise makes, canyon walls included */

struct batch {
    size_t count;
    const int32_t (*places)[2];
    float home_scale; /* above 1 where the origin's surroundings must shrink to fit on the map */
    const struct levelled *levels[LAND_MAX_LEVELS]; /* those that may touch its places */
    size_t level_count;
    uint32_t x[BATCH], z[BATCH];
    struct form_traits forms[BATCH];
    float rolling[BATCH], peaks[BATCH], rivers[BATCH], lakes[BATCH], spots[BATCH], detail[BATCH];
};

/* Noise that every place multiplies by 0 is not made. */
static void make_noise(const struct land *land, const struct batch *batch, const struct noise *noise, bool used,
                       float *values)
{
    if (used)
        noise_fill(noise, land->simd, batch->x, batch->z, batch->count, values);
    else
        memset(values, 0, batch->count * sizeof *values);
}

/* Hills and mountains keep their distance from the origin. Returns whether the place is that near. */
static inline bool tame(struct form_traits *form, const int32_t place[2], float home_scale)
{
    float x = (float)place[0] * home_scale, z = (float)place[1] * home_scale;
    if (x * x + z * z >= HOME_REACH_M * HOME_REACH_M)
        return false;
    float wild = ease(HOME_RADIUS_M, HOME_REACH_M, sqrtf(x * x + z * z));
    form->base_m = mix(17, form->base_m, wild);
    form->rolling_m = mix(32, form->rolling_m, wild);
    form->peaks_m *= wild;
    return true;
}

/* With `sites`, places come in threes, and the first of each gives a site its life. */
static void prepare(const struct land *land, struct blender *blender, struct batch *batch, struct site *sites)
{
    for (size_t i = 0; i < batch->count; i++) {
        batch->x[i] = (uint32_t)batch->places[i][0] * NOISE_STEPS;
        batch->z[i] = (uint32_t)batch->places[i][1] * NOISE_STEPS;
    }
    double inland_m =
        ((double)min_u64(land->settings->squares[0], land->settings->squares[1]) / 2 - 1) * land->settings->square_m;
    batch->home_scale = greater(HOME_REACH_M / (float)inland_m, 1);
    float warp[2][BATCH];
    for (int k = 0; k < 2; k++)
        make_noise(land, batch, &land->ground.warp[k], true, warp[k]);
    double u[BATCH], v[BATCH], squares_per_m = 1 / land->settings->square_m;
    double middle[2] = {square_place(land, 0, 0), square_place(land, 1, 0)};
    for (size_t i = 0; i < batch->count; i++) {
        u[i] = batch->places[i][0] * squares_per_m + middle[0] + WARP_SQUARES * warp[0][i];
        v[i] = batch->places[i][1] * squares_per_m + middle[1] + WARP_SQUARES * warp[1][i];
    }
    for (size_t i = 0; i < batch->count; i++)
        traits_blend(land, blender, u[i], v[i], &batch->forms[i], sites && i % 3 == 0 ? &sites[i / 3].life : NULL);

    float peaks = 0, rivers = 0, lakes = 0, spots = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct form_traits *form = &batch->forms[i];
        spots += fabsf(form->outcrops) + fabsf(form->tar) + (float)tame(form, batch->places[i], batch->home_scale);
        peaks += fabsf(form->peaks_m);
        rivers += fabsf(form->rivers);
        lakes += fabsf(form->lakes);
    }
    bool shaped = !land->heightmap && !land->settings->flat;
    make_noise(land, batch, &land->ground.rolling, shaped, batch->rolling);
    make_noise(land, batch, &land->ground.detail, shaped, batch->detail);
    make_noise(land, batch, &land->ground.peaks, shaped && peaks > 0, batch->peaks);
    make_noise(land, batch, &land->ground.rivers, shaped && rivers > 0, batch->rivers);
    make_noise(land, batch, &land->ground.lakes, shaped && lakes > 0, batch->lakes);
    make_noise(land, batch, &land->ground.spots, spots > 0, batch->spots);
}

static inline float outcrop_at(const struct batch *batch, size_t i)
{
    return batch->spots[i] > 0.27f ? batch->forms[i].outcrops * ease(0.27f, 0.46f, batch->spots[i]) : 0;
}

static inline float tar_at(const struct batch *batch, size_t i)
{
    return batch->spots[i] < -0.33f ? batch->forms[i].tar * ease(-0.33f, -0.38f, batch->spots[i]) : 0;
}

/* Takes a share of the way down to `bed`, and leaves what is already lower alone. */
static inline float carve(float height, float bed, float share)
{
    return height - (height - bed + soft_abs(height - bed, 1)) / 2 * share;
}

/* A river runs where its noise crosses 0. This is the share of the ground's height that it leaves. */
static inline float river_bank(const struct batch *batch, size_t i)
{
    float away = fabsf(batch->rivers[i]);
    float valley = 0.16f * ease(0.001f, 0.011f, away) + 0.84f * ease(0.006f, VALLEY_EDGE, away);
    if (batch->forms[i].canyon <= 0.2f)
        return valley;
    float ragged = away + 0.02f * batch->rolling[i];
    float canyon =
        0.04f * ease(0.0008f, 0.005f, away) + 0.5f * ease(0.012f, 0.026f, ragged) + 0.46f * ease(0.036f, 0.05f, ragged);
    return mix(valley, canyon, ease(0.2f, 0.8f, batch->forms[i].canyon));
}

/* Whatever the seed, the origin is on dry and gentle ground at a known height, with a lake to its south-west. */
static inline float around_home(const struct batch *batch, size_t i, float height)
{
    float x = (float)batch->places[i][0] * batch->home_scale, z = (float)batch->places[i][1] * batch->home_scale;
    if (x * x + z * z >= HOME_REACH_M * HOME_REACH_M)
        return height;
    float across = 0.65f * (x + 700), down = z - 1550;
    float from_lake = sqrtf(across * across + down * down) + 800 * batch->rolling[i] + 90 * batch->spots[i];
    height = carve(height, -LAKE_DEPTH_M, ease(950, 200, from_lake));
    float out = sqrtf(x * x + z * z), bumps = batch->forms[i].detail_m * batch->detail[i] * ease(0, 30, out);
    return mix(HOME_M + bumps, height, ease(0, HOME_RADIUS_M, out));
}

/* Above the sea. */
static inline float natural_height(const struct batch *batch, size_t i)
{
    const struct form_traits *form = &batch->forms[i];
    float height = form->base_m + form->rolling_m * batch->rolling[i], lowland = 1;
    if (form->peaks_m != 0) {
        /* Peaks keep to their own squares, and leave foothills to the neighbours. */
        height += form->peaks_m * (0.4f + 0.6f * ease(0, 1600, form->peaks_m)) * batch->peaks[i] * batch->peaks[i];
        lowland = ease(900, 200, form->peaks_m);
    }
    height += outcrop_at(batch, i) * OUTCROP_M * (1 + 0.5f * batch->detail[i]);
    if (form->lakes != 0 && batch->lakes[i] > LAKE_SHORE)
        height = carve(height, -LAKE_DEPTH_M, lowland * form->lakes * ease(LAKE_SHORE, 0.34f, batch->lakes[i]));
    if (form->rivers != 0 && fabsf(batch->rivers[i]) < VALLEY_EDGE)
        height = carve(height, -RIVER_DEPTH_M, lowland * ease(0, 0.6f, form->rivers) * (1 - river_bank(batch, i)));
    float tar = tar_at(batch, i);
    height += form->detail_m * batch->detail[i] * (1 - tar) - TAR_DEPTH_M * tar;

    return around_home(batch, i, height);
}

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

static void find_levels(const struct land *land, struct batch *batch)
{
    batch->level_count = 0;
    if (land->settings->levels.count == 0)
        return;
    struct rect rect = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (size_t i = 0; i < batch->count; i++) {
        for (int k = 0; k < 2; k++) {
            rect.min[k] = batch->places[i][k] < rect.min[k] ? batch->places[i][k] : rect.min[k];
            rect.max[k] = batch->places[i][k] > rect.max[k] ? batch->places[i][k] : rect.max[k];
        }
    }
    VECTOR_EACH (level, &land->settings->levels)
        if (level_touches(level, &rect))
            batch->levels[batch->level_count++] = level;
}

static void finish_heights(const struct land *land, const struct batch *batch, float *heights)
{
    const struct land_settings *settings = land->settings;
    for (size_t i = 0; i < batch->count; i++)
        heights[i] = settings->flat    ? settings->flat_m
                     : land->heightmap ? heightmap_at(land->heightmap, batch->places[i][0], batch->places[i][1])
                                       : settings->sea_level_m + natural_height(batch, i);
    for (size_t n = 0; n < batch->level_count; n++) {
        const struct levelled *level = batch->levels[n];
        for (size_t i = 0; i < batch->count; i++) {
            float wild = wildness(level, batch->places[i][0], batch->places[i][1]);
            heights[i] = wild < 1 ? mix(level->height_m, heights[i], wild) : heights[i];
        }
    }
    if (land->edits)
        land->edits->shape(land->edits, batch->places, batch->count, heights);
}

static void run_batch(const struct land *land, struct blender *blender, struct batch *batch, const int32_t (*places)[2],
                      size_t count, float *heights, struct site *sites)
{
    batch->places = places;
    batch->count = count;
    find_levels(land, batch);
    if (sites || !(land->heightmap || land->settings->flat))
        prepare(land, blender, batch, sites);
    finish_heights(land, batch, heights);
}

void ground_heights(const struct land *land, const int32_t (*places)[2], size_t count, float *heights)
{
    struct blender blender = {0};
    struct batch batch;
    for (size_t done = 0; done < count; done += BATCH)
        run_batch(land, &blender, &batch, places + done, min_u64(BATCH, count - done), heights + done, NULL);
}

/* Up to BATCH / 3 of them. */
static void run_triangles(const struct land *land, struct blender *blender, struct batch *batch,
                          const double (*places)[2], size_t count, struct surface *surfaces, struct site *sites)
{
    int32_t corners[BATCH][2];
    float heights[BATCH];
    for (size_t i = 0; i < count; i++) {
        int32_t x = (int32_t)floor_whole(places[i][0]), z = (int32_t)floor_whole(places[i][1]);
        bool along_x = places[i][0] - x >= places[i][1] - z;
        memcpy(corners[3 * i], (int32_t[]){x, z, x + along_x, z + !along_x, x + 1, z + 1}, 3 * sizeof *corners);
    }
    run_batch(land, blender, batch, (const int32_t(*)[2])corners, 3 * count, heights, sites);
    batch->places = NULL;
    for (size_t i = 0; i < count; i++)
        surfaces[i].height =
            quad_height(heights[3 * i], heights[3 * i + 1], heights[3 * i + 2], places[i][0] - corners[3 * i][0],
                        places[i][1] - corners[3 * i][1], surfaces[i].slopes);
}

void ground_surfaces(const struct land *land, const double (*places)[2], size_t count, struct surface *surfaces)
{
    struct blender blender = {0};
    struct batch batch;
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

static void describe(const struct land *land, const struct batch *batch, const double place[2],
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
    struct batch batch;
    for (size_t done = 0; done < count; done += BATCH / 3) {
        size_t step = min_u64(BATCH / 3, count - done);
        struct surface surfaces[BATCH / 3];
        uint32_t x[BATCH / 3], z[BATCH / 3];
        float groves[BATCH / 3];
        run_triangles(land, &blender, &batch, places + done, step, surfaces, sites + done);
        for (size_t i = 0; i < step; i++) {
            x[i] = batch.x[3 * i];
            z[i] = batch.z[3 * i];
        }
        noise_fill(&land->ground.groves, land->simd, x, z, step, groves);
        for (size_t i = 0; i < step; i++) {
            struct site *site = &sites[done + i];
            site->groves = clamp_unit(0.5f + 1.6f * groves[i]);
            site->outcrop = outcrop_at(&batch, 3 * i);
            site->tar = tar_at(&batch, 3 * i);
            describe(land, &batch, places[done + i], &surfaces[i], site);
        }
    }
}

float site_wet(const struct site *site)
{
    return clamp_unit(1 - site->above_water_m / WET_M);
}

/* The origin's lowlands stay under 70 m. */
static float highest_of(const struct square *square)
{
    struct form_traits form = traits_of(square).form;
    return greater(form.base_m + form.rolling_m + form.peaks_m + 1.5f * OUTCROP_M, 70) + 4;
}

static float natural_highest_m(const struct land *land, const struct rect *rect)
{
    if (!rect)
        return highest_of(&(struct square){.elevation = WC_ELEVATION_MOUNTAINS, .relief = 1});
    int32_t first[2], last[2];
    for (int k = 0; k < 2; k++) {
        first[k] = (int32_t)floor_whole(square_place(land, k, rect->min[k]) - 0.5 - WARP_SQUARES);
        last[k] = (int32_t)floor_whole(square_place(land, k, rect->max[k]) + 0.5 + WARP_SQUARES);
    }
    float highest = 0;
    for (int32_t j = first[1]; j <= last[1]; j++) {
        for (int32_t i = first[0]; i <= last[0]; i++) {
            struct square square = square_at(land, i, j);
            highest = greater(highest, highest_of(&square));
        }
    }
    return highest;
}

float ground_highest_m(const struct land *land, const struct rect *rect)
{
    const struct land_settings *settings = land->settings;
    float highest = settings->flat    ? settings->flat_m
                    : land->heightmap ? greater(land->heightmap->highest_m, settings->sea_level_m)
                                      : settings->sea_level_m + natural_highest_m(land, rect);
    VECTOR_EACH (level, &settings->levels)
        if (!rect || level_touches(level, rect))
            highest = greater(highest, level->height_m);
    return highest + (land->edits ? land->edits->reach_m : 0);
}

float ground_lowest_m(const struct land *land)
{
    const struct land_settings *settings = land->settings;
    /* The deepest sea's base, less the tallest hills' roll. */
    float lowest = settings->flat    ? settings->flat_m
                   : land->heightmap ? land->heightmap->lowest_m
                                     : settings->sea_level_m - 450;
    VECTOR_EACH (level, &settings->levels)
        lowest = lesser(lowest, level->height_m);
    return lowest - (land->edits ? land->edits->reach_m : 0);
}

float ground_deepest_dip_m(const struct land *land, const struct rect *rect, float apart_m, float top_m)
{
    float dip_m = (land->heightmap ? land->heightmap->steepest : land->settings->flat ? 0 : STEEPEST) * apart_m / 2;
    float pit_m = 0;
    VECTOR_EACH (level, &land->settings->levels)
        if (level_touches(level, rect))
            pit_m = greater(pit_m, fabsf(top_m - level->height_m));
    if (land->edits && land->edits->hash(land->edits, rect))
        pit_m += 2 * land->edits->reach_m;
    return lesser(dip_m + pit_m, top_m - ground_lowest_m(land));
}
