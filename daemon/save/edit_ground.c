/* Strokes on the ground. */
#include "land/maths.h"
#include "save/staging.h"

/* Half the diagonal of a square metre: paint covers every square that it reaches into. */
#define HALF_DIAGONAL_M 0.7072

static double distance_from_path_m(const wc_stroke *stroke, double x, double z)
{
    double along[2] = {stroke->to[0] - stroke->from[0], stroke->to[1] - stroke->from[1]};
    double away[2] = {x - stroke->from[0], z - stroke->from[1]}, squared = along[0] * along[0] + along[1] * along[1];
    double share = squared > 0 ? (away[0] * along[0] + away[1] * along[1]) / squared : 0;
    share = share < 0 ? 0 : share > 1 ? 1 : share;
    double across = away[0] - share * along[0], down = away[1] - share * along[1];
    return sqrt(across * across + down * down);
}

/* Returns whether anything changed. */
static bool sculpt(struct height_patch *patch, const wc_stroke *stroke, int64_t x, int64_t z)
{
    float out = (float)(distance_from_path_m(stroke, (double)x, (double)z) / stroke->radius_m);
    if (out >= 1)
        return false;
    __typeof__(patch->points[0]) *point = &patch->points[patch_point(x, z)];
    if (stroke->type == WC_STROKE_LEVEL) {
        float left = ease(0.5f, 1, out);
        point->kept *= left;
        point->added_m = point->added_m * left + stroke->amount * (1 - left);
    } else {
        point->added_m += (stroke->type == WC_STROKE_LOWER ? -stroke->amount : stroke->amount) * ease(1, 0, out);
    }
    return true;
}

static bool stroke_heights(struct staging *staging, const wc_stroke *stroke, int64_t x, int64_t z)
{
    const struct index *old = index_get(staging->state->layers[RECORDS_HEIGHTS], patch_key(x, z));
    struct height_patch patch;
    for (int n = 0; n < PATCH_POINTS; n++)
        patch.points[n] = (__typeof__(patch.points[0])){1, 0};
    if (old)
        memcpy(&patch, old->bytes, sizeof patch);
    bool is_changed = false, is_natural = true;
    for (int n = 0; n < PATCH_POINTS; n++) {
        is_changed |= sculpt(&patch, stroke, x + n % PATCH_M, z + n / PATCH_M);
        is_natural &= patch.points[n].kept == 1 && patch.points[n].added_m == 0;
    }
    if (is_natural)
        staging_drop(staging, RECORDS_HEIGHTS, patch_key(x, z));
    return is_natural || !is_changed || staging_put(staging, RECORDS_HEIGHTS, patch_key(x, z), &patch, sizeof patch) ||
           REJECT(staging, WC_ERROR_INVALID, "it would take the ground outside the world's bounds, %d m up and down",
                  EDIT_MAX_HEIGHT_M);
}

static bool stroke_paint(struct staging *staging, const wc_stroke *stroke, int64_t x, int64_t z)
{
    const struct index *old = index_get(staging->state->layers[RECORDS_PAINT], patch_key(x, z));
    struct paint_patch patch = {0};
    if (old)
        memcpy(&patch, old->bytes, sizeof patch);
    bool is_natural = true;
    for (int n = 0; n < PATCH_POINTS; n++) {
        int64_t column = x + n % PATCH_M, row = z + n / PATCH_M;
        if (distance_from_path_m(stroke, (double)column + 0.5, (double)row + 0.5) <= stroke->radius_m + HALF_DIAGONAL_M)
            patch.bareness[n] = (uint8_t)floor_whole(stroke->amount * UINT8_MAX + 0.5);
        is_natural &= patch.bareness[n] == 0;
    }
    if (is_natural)
        staging_drop(staging, RECORDS_PAINT, patch_key(x, z));
    return is_natural || staging_put(staging, RECORDS_PAINT, patch_key(x, z), &patch, sizeof patch);
}

static bool check(struct staging *staging, const wc_stroke *stroke)
{
    if (!staging_check_terrain(staging) || !staging_check_place(staging, stroke->from[0], 0, stroke->from[1]) ||
        !staging_check_place(staging, stroke->to[0], 0, stroke->to[1]))
        return false;
    double across = stroke->to[0] - stroke->from[0], down = stroke->to[1] - stroke->from[1];
    if (stroke->type < WC_STROKE_RAISE || stroke->type > WC_STROKE_PAINT)
        return REJECT(staging, WC_ERROR_INVALID, "this daemon does not know strokes of type %u", stroke->type);
    if (isnan(stroke->radius_m) || isnan(stroke->amount))
        return REJECT(staging, WC_ERROR_INVALID, "the stroke's radius or amount is NaN");
    if (stroke->radius_m <= 0 || stroke->radius_m > WC_MAX_STROKE_RADIUS_M)
        return REJECT(staging, stroke->radius_m <= 0 ? WC_ERROR_INVALID : WC_ERROR_LIMIT,
                      "a stroke's radius must be above 0 and at most %d m, not %g", WC_MAX_STROKE_RADIUS_M,
                      stroke->radius_m);
    if (sqrt(across * across + down * down) > WC_MAX_STROKE_LENGTH_M)
        return REJECT(staging, WC_ERROR_LIMIT, "a stroke may be at most %d m long", WC_MAX_STROKE_LENGTH_M);
    if (stroke->type == WC_STROKE_PAINT && (stroke->amount < 0 || stroke->amount > 1))
        return REJECT(staging, WC_ERROR_INVALID, "paint's amount must be from 0 to 1, not %g", stroke->amount);
    return staging_check_place(staging, stroke->from[0], stroke->amount, stroke->from[1]);
}

bool edit_stroke(struct staging *staging, const void *body, UNUSED size_t length)
{
    const wc_stroke *stroke = body;
    if (!check(staging, stroke))
        return false;
    struct rect rect;
    int64_t first[2];
    for (int k = 0; k < 2; k++) {
        rect.min[k] = fmin(stroke->from[k], stroke->to[k]) - stroke->radius_m - 2;
        rect.max[k] = fmax(stroke->from[k], stroke->to[k]) + stroke->radius_m + 2;
        first[k] = floor_whole(rect.min[k] / PATCH_M) * PATCH_M;
    }
    struct save_state *before = save_state_copy(staging->state);
    bool ok = true, paints = stroke->type == WC_STROKE_PAINT;
    for (int64_t z = first[1]; ok && (double)z <= rect.max[1]; z += PATCH_M)
        for (int64_t x = first[0]; ok && (double)x <= rect.max[0]; x += PATCH_M)
            if (distance_from_path_m(stroke, (double)x + PATCH_M / 2.0, (double)z + PATCH_M / 2.0) <=
                stroke->radius_m + PATCH_M)
                ok = staging_spend(staging, sizeof(struct height_patch)) &&
                     (paints ? stroke_paint : stroke_heights)(staging, stroke, x, z);
    ok = ok && (paints || staging_resettle(staging, before, rect));
    save_state_release(before);
    return ok;
}
