#include "land/relief.h"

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

/* Noise that every place multiplies by 0 is not made. */
static void make_noise(const struct land *land, const struct relief *batch, const struct noise *noise, bool used,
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

static inline float outcrop_at(const struct relief *batch, size_t i)
{
    return batch->spots[i] > 0.27f ? batch->forms[i].outcrops * ease(0.27f, 0.46f, batch->spots[i]) : 0;
}

static inline float tar_at(const struct relief *batch, size_t i)
{
    return batch->spots[i] < -0.33f ? batch->forms[i].tar * ease(-0.33f, -0.38f, batch->spots[i]) : 0;
}

static void describe(const struct land *land, const struct relief *batch, struct site *sites)
{
    uint32_t x[RELIEF_BATCH] = {0}, z[RELIEF_BATCH] = {0};
    float groves[RELIEF_BATCH];
    size_t step = batch->places_per_site, count = batch->count / step;
    for (size_t i = 0; i < count; i++) {
        x[i] = batch->x[step * i];
        z[i] = batch->z[step * i];
    }
    noise_fill(&land->ground.groves, land->simd, x, z, count, groves);
    for (size_t i = 0; i < count; i++) {
        sites[i].groves = clamp_unit(0.5f + 1.6f * groves[i]);
        sites[i].outcrop = outcrop_at(batch, step * i);
        sites[i].tar = tar_at(batch, step * i);
    }
}

void relief_prepare(const struct land *land, struct blender *blender, struct relief *batch, struct site *sites)
{
    size_t count = batch->count;
    for (size_t i = 0; i < count; i++) {
        batch->x[i] = (uint32_t)batch->places[i][0] * NOISE_STEPS;
        batch->z[i] = (uint32_t)batch->places[i][1] * NOISE_STEPS;
    }
    double inland_m =
        ((double)min_u64(land->settings->squares[0], land->settings->squares[1]) / 2 - 1) * land->settings->square_m;
    batch->home_scale = greater(HOME_REACH_M / (float)inland_m, 1);
    float warp[2][RELIEF_BATCH];
    for (int k = 0; k < 2; k++)
        make_noise(land, batch, &land->ground.warp[k], true, warp[k]);
    double u[RELIEF_BATCH], v[RELIEF_BATCH], squares_per_m = 1 / land->settings->square_m;
    double middle[2] = {square_place(land, 0, 0), square_place(land, 1, 0)};
    for (size_t i = 0; i < count; i++) {
        u[i] = batch->places[i][0] * squares_per_m + middle[0] + WARP_SQUARES * warp[0][i];
        v[i] = batch->places[i][1] * squares_per_m + middle[1] + WARP_SQUARES * warp[1][i];
    }
    for (size_t i = 0, site = 0; i < count; i++)
        traits_blend(land, blender, u[i], v[i], &batch->forms[i],
                     sites && i == site * batch->places_per_site ? &sites[site++].life : NULL);

    float peaks = 0, rivers = 0, lakes = 0, spots = 0;
    for (size_t i = 0; i < count; i++) {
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
    if (sites)
        describe(land, batch, sites);
}

/* Takes a share of the way down to `bed`, and leaves what is already lower alone. */
static inline float carve(float height, float bed, float share)
{
    return height - (height - bed + soft_abs(height - bed, 1)) / 2 * share;
}

/* A river runs where its noise crosses 0. This is the share of the ground's height that it leaves. */
static inline float river_bank(const struct relief *batch, size_t i)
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
static inline float around_home(const struct relief *batch, size_t i, float height)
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

static inline float natural_height(const struct relief *batch, size_t i)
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

void relief_heights(const struct relief *batch, float *heights)
{
    for (size_t i = 0; i < batch->count; i++)
        heights[i] = natural_height(batch, i);
}

/* The origin's lowlands stay under 70 m. */
static float highest_of(const struct square *square)
{
    struct form_traits form = traits_of(square).form;
    return greater(form.base_m + form.rolling_m + form.peaks_m + 1.5f * OUTCROP_M, 70) + 4;
}

float relief_highest_m(const struct land *land, const struct rect *rect)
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
