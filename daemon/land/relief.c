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

enum {
    NOISE_LANES = 8
};

static inline lanes form_at(const struct relief *batch, enum form_trait form, size_t i)
{
    return lanes_load(batch->blend.forms[form] + i);
}

/* Noise that every place multiplies by 0 is not made. */
static void make_noise(const struct land *land, const struct relief *batch, const struct noise *noise, bool used,
                       float *values)
{
    if (used)
        noise_fill(noise, land->simd, batch->x, batch->z, batch->blend.count, values);
    else
        memset(values, 0, batch->blend.count * sizeof *values);
}

static inline lanes squared_from_home(const struct relief *batch, size_t i)
{
    lanes x = lanes_load(batch->from_home[0] + i), z = lanes_load(batch->from_home[1] + i);
    return x * x + z * z;
}

/* Hills and mountains keep their distance from the origin. */
static void tame(struct relief *batch)
{
    batch->is_near_home = false;
    for (size_t i = 0; i < batch->blend.count; i += LANES) {
        lanes squared = squared_from_home(batch, i);
        lane_mask is_near = squared < HOME_REACH_M * HOME_REACH_M;
        if (!lanes_any(is_near))
            continue;
        batch->is_near_home = true;
        lanes wild = lanes_ease(HOME_RADIUS_M, HOME_REACH_M, lanes_sqrt(squared));
        const lanes tamed[] = {
            [FORM_BASE_M] = lanes_mix(lanes_all(17), form_at(batch, FORM_BASE_M, i), wild),
            [FORM_ROLLING_M] = lanes_mix(lanes_all(32), form_at(batch, FORM_ROLLING_M, i), wild),
            [FORM_PEAKS_M] = form_at(batch, FORM_PEAKS_M, i) * wild,
        };
        for (enum form_trait form = 0; form < COUNT_OF(tamed); form++)
            lanes_store(batch->blend.forms[form] + i, lanes_choose(is_near, tamed[form], form_at(batch, form, i)));
    }
}

static inline lanes outcrop_at(const struct relief *batch, size_t i)
{
    lanes spots = lanes_load(batch->spots + i);
    return lanes_only(spots > 0.27f, form_at(batch, FORM_OUTCROPS, i) * lanes_ease(0.27f, 0.46f, spots));
}

static inline lanes tar_at(const struct relief *batch, size_t i)
{
    lanes spots = lanes_load(batch->spots + i);
    return lanes_only(spots < -0.33f, form_at(batch, FORM_TAR, i) * lanes_ease(-0.33f, -0.38f, spots));
}

static void describe(const struct land *land, const struct relief *batch, const struct life_traits *lives,
                     struct site *sites)
{
    uint32_t x[RELIEF_BATCH] = {0}, z[RELIEF_BATCH] = {0};
    float groves[RELIEF_BATCH], outcrops[RELIEF_BATCH], tars[RELIEF_BATCH];
    size_t step = batch->places_per_site, count = batch->count / step;
    for (size_t i = 0; i < count; i++) {
        x[i] = batch->x[step * i];
        z[i] = batch->z[step * i];
    }
    noise_fill(&land->ground.groves, land->simd, x, z, round_up(count, NOISE_LANES), groves);
    for (size_t i = 0; i < batch->count; i += LANES) {
        lanes_store(outcrops + i, outcrop_at(batch, i));
        lanes_store(tars + i, tar_at(batch, i));
    }
    for (size_t i = 0; i < count; i++) {
        sites[i].groves = clamp_unit(0.5f + 1.6f * groves[i]);
        sites[i].outcrop = outcrops[step * i];
        sites[i].tar = tars[step * i];
        sites[i].life = lives[i];
    }
}

static void locate(const struct land *land, struct relief *batch)
{
    struct trait_blend *blend = &batch->blend;
    blend->count = round_up(batch->count, NOISE_LANES);
    double inland_m =
        ((double)min_u64(land->settings->squares[0], land->settings->squares[1]) / 2 - 1) * land->settings->square_m;
    float home_scale = max_f32(HOME_REACH_M / (float)inland_m, 1);
    double squares_per_m = 1 / land->settings->square_m;
    const double middle[2] = {square_place(land, 0, 0), square_place(land, 1, 0)};
    for (size_t i = 0, last = batch->count - 1; i < blend->count; i++) {
        const int32_t *place = batch->places[min_u64(i, last)], x = place[0], z = place[1];
        batch->x[i] = (uint32_t)x * NOISE_STEPS;
        batch->z[i] = (uint32_t)z * NOISE_STEPS;
        batch->from_home[0][i] = (float)x * home_scale;
        batch->from_home[1][i] = (float)z * home_scale;
        blend->u[i] = x * squares_per_m + middle[0];
        blend->v[i] = z * squares_per_m + middle[1];
    }
    float warp[2][RELIEF_BATCH];
    for (int k = 0; k < 2; k++)
        make_noise(land, batch, &land->ground.warp[k], true, warp[k]);
    for (size_t i = 0; i < blend->count; i++) {
        blend->u[i] += WARP_SQUARES * warp[0][i];
        blend->v[i] += WARP_SQUARES * warp[1][i];
    }
}

void relief_prepare(const struct land *land, struct blender *blender, struct relief *batch, struct site *sites)
{
    struct life_traits lives[RELIEF_BATCH];
    locate(land, batch);
    traits_blend(land, blender, &batch->blend, sites ? lives : NULL, batch->places_per_site);
    tame(batch);
    uint32_t present = batch->blend.forms_present;
    bool shaped = !land->heightmap && !land->settings->flat;
    make_noise(land, batch, &land->ground.rolling, shaped, batch->rolling);
    make_noise(land, batch, &land->ground.detail, shaped, batch->detail);
    make_noise(land, batch, &land->ground.peaks, shaped && present >> FORM_PEAKS_M & 1, batch->peaks);
    make_noise(land, batch, &land->ground.rivers, shaped && present >> FORM_RIVERS & 1, batch->rivers);
    make_noise(land, batch, &land->ground.lakes, shaped && present >> FORM_LAKES & 1, batch->lakes);
    make_noise(land, batch, &land->ground.spots, batch->is_near_home || present & (1 << FORM_OUTCROPS | 1 << FORM_TAR),
               batch->spots);
    if (sites)
        describe(land, batch, lives, sites);
}

/* Takes a share of the way down to `bed`, and leaves what is already lower alone. The corner between is rounded. */
static inline lanes carve(lanes height, float bed, lanes share)
{
    lanes above = height - bed;
    return height - (above + lanes_sqrt(above * above + 1)) / 2 * share;
}

/* A river runs where its noise crosses 0. This is the share of the ground's height that it leaves. */
static inline lanes river_bank(const struct relief *batch, size_t i, lanes away)
{
    lanes valley = 0.16f * lanes_ease(0.001f, 0.011f, away) + 0.84f * lanes_ease(0.006f, VALLEY_EDGE, away);
    lanes share = form_at(batch, FORM_CANYON, i);
    if (!lanes_any(share > 0.2f))
        return valley;
    lanes ragged = away + 0.02f * lanes_load(batch->rolling + i);
    lanes canyon = 0.04f * lanes_ease(0.0008f, 0.005f, away) + 0.5f * lanes_ease(0.012f, 0.026f, ragged) +
                   0.46f * lanes_ease(0.036f, 0.05f, ragged);
    return lanes_choose(share > 0.2f, lanes_mix(valley, canyon, lanes_ease(0.2f, 0.8f, share)), valley);
}

static inline lanes with_water(const struct relief *batch, size_t i, lanes height, lanes lowland)
{
    lanes lakes = form_at(batch, FORM_LAKES, i), depth = lanes_load(batch->lakes + i);
    lane_mask in_lake = (lakes != 0) & (depth > LAKE_SHORE);
    if (lanes_any(in_lake))
        height = lanes_choose(
            in_lake, carve(height, -LAKE_DEPTH_M, lowland * lakes * lanes_ease(LAKE_SHORE, 0.34f, depth)), height);
    lanes rivers = form_at(batch, FORM_RIVERS, i), away = lanes_abs(lanes_load(batch->rivers + i));
    lane_mask in_valley = (rivers != 0) & (away < VALLEY_EDGE);
    if (!lanes_any(in_valley))
        return height;
    lanes share = lowland * lanes_ease(0, 0.6f, rivers) * (1 - river_bank(batch, i, away));
    return lanes_choose(in_valley, carve(height, -RIVER_DEPTH_M, share), height);
}

/* Whatever the seed, the origin is on dry and gentle ground at a known height, with a lake to its south-west. */
static inline lanes around_home(const struct relief *batch, size_t i, lanes height)
{
    lanes across = 0.65f * (lanes_load(batch->from_home[0] + i) + 700),
          down = lanes_load(batch->from_home[1] + i) - 1550;
    lanes from_lake = lanes_sqrt(across * across + down * down) + 800 * lanes_load(batch->rolling + i) +
                      90 * lanes_load(batch->spots + i);
    lanes carved = carve(height, -LAKE_DEPTH_M, lanes_ease(950, 200, from_lake));
    lanes squared = squared_from_home(batch, i), out = lanes_sqrt(squared);
    lanes bumps = form_at(batch, FORM_DETAIL_M, i) * lanes_load(batch->detail + i) * lanes_ease(0, 30, out);
    return lanes_choose(squared < HOME_REACH_M * HOME_REACH_M,
                        lanes_mix(HOME_M + bumps, carved, lanes_ease(0, HOME_RADIUS_M, out)), height);
}

static inline lanes natural_height(const struct relief *batch, size_t i)
{
    lanes height = form_at(batch, FORM_BASE_M, i) + form_at(batch, FORM_ROLLING_M, i) * lanes_load(batch->rolling + i);
    lanes peaks_m = form_at(batch, FORM_PEAKS_M, i), lowland = lanes_all(1), detail = lanes_load(batch->detail + i);
    if (lanes_any(peaks_m != 0)) {
        /* Peaks keep to their own squares, and leave foothills to the neighbours. */
        lanes peaks = lanes_load(batch->peaks + i);
        height += peaks_m * (0.4f + 0.6f * lanes_ease(0, 1600, peaks_m)) * peaks * peaks;
        lowland = lanes_choose(peaks_m != 0, lanes_ease(900, 200, peaks_m), lowland);
    }
    height = with_water(batch, i, height + outcrop_at(batch, i) * OUTCROP_M * (1 + 0.5f * detail), lowland);
    lanes tar = tar_at(batch, i);
    height += form_at(batch, FORM_DETAIL_M, i) * detail * (1 - tar) - TAR_DEPTH_M * tar;
    return batch->is_near_home ? around_home(batch, i, height) : height;
}

void relief_heights(const struct relief *batch, float *heights)
{
    float all[RELIEF_BATCH];
    for (size_t i = 0; i < batch->count; i += LANES)
        lanes_store(all + i, natural_height(batch, i));
    memcpy(heights, all, batch->count * sizeof *heights);
}

/* The origin's lowlands stay under 70 m. */
static float highest_of(const struct square *square)
{
    struct traits traits = traits_of(square);
    return max_f32(traits.form[FORM_BASE_M] + traits.form[FORM_ROLLING_M] + traits.form[FORM_PEAKS_M] +
                       1.5f * OUTCROP_M,
                   70) +
           4;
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
            highest = max_f32(highest, highest_of(&square));
        }
    }
    return highest;
}
