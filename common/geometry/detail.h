/* The rules that say how much detail a view needs from a distance. The daemon selects by them, and `worldcache-bake
 * inspect --at` prices a spawn by them. Pure. */
#ifndef GEOMETRY_DETAIL_H
#define GEOMETRY_DETAIL_H

#include "base/box.h"
#include "worldcache.h"

/* What lies within these distances of a player is fetched before the rest. */
#define UNDERFOOT_M 16.0f
#define NEARBY_M 150.0f

/* A player who sets off from standing has had no look-ahead. This gives a second at a car's speed, for the collision of
 * a view that draws. It is less for a short reach. */
#define HEAD_START_M 20.0

static inline double head_start_m(double reach_m)
{
    return fmin(HEAD_START_M, reach_m / 8);
}

/* A level is good enough from its error times this. */
static inline float metres_per_error(const wc_view_options *options)
{
    return options->height_px / (2 * tanf(options->fov_y_rad / 2)) / options->tolerance_px;
}

static inline float detail_size_m(const struct box *box)
{
    return (float)hypot(hypot(box->max[0] - box->min[0], box->max[1] - box->min[1]), box->max[2] - box->min[2]);
}

/* ---- Enough to play on, within a hierarchy ---- */

/* A level is enough to play on while its error is within this many times the view's tolerance. */
#define PLAYABLE_TOLERANCES 8
/* But always from its error times this: 12 px at 1080 px and 60 degrees. Errors are worst cases, and most of a model is
 * far better. It is the same for every larger screen, so that a spawn point holds what any view needs to start. */
#define GROUP_PLAYABLE_PER_ERROR 78.0f
/* A packed source is held to an error this many times smaller. It costs a sixth of the bytes, so it is still playable
 * sooner, and from the air it then shows windows and textures and not only shapes. */
#define PACKED_PLAYABLE_FINENESS 2.0f
/* That holds for groups within this distance. Beyond it they are shapes with no windows or textures either way, and
 * most of a large world's bytes. */
#define PACKED_FINER_WITHIN_M 500.0f
/* One who stands in a cell is taken to be half its size away from what is in it, up to a street's length. */
#define PLAYABLE_INSIDE_M 64.0f

/* A level is enough to play on from its error times this. */
static inline float playable_metres_per_error(const wc_view_options *options, bool is_packed)
{
    return fminf(metres_per_error(options) / PLAYABLE_TOLERANCES, GROUP_PLAYABLE_PER_ERROR) *
           (is_packed ? PACKED_PLAYABLE_FINENESS : 1);
}

/* The distance from which a group is enough to play on. */
static inline float group_playable_from_m(float error_m, const wc_view_options *options, bool is_packed)
{
    return fmaxf(error_m * playable_metres_per_error(options, false),
                 fminf(error_m * playable_metres_per_error(options, is_packed), PACKED_FINER_WITHIN_M));
}

/* The coarsest of a cell's levels that is enough to play on, where its group is not. The finest may be of any size, so
 * it is taken only if the next would not do even for a plain file. */
static inline uint8_t playable_level(const float *errors_m, unsigned level_count, const struct box *box,
                                     float distance_m, float per_error)
{
    float from_m = fmaxf(distance_m, fminf(detail_size_m(box) / 2, PLAYABLE_INSIDE_M));
    unsigned level = level_count - 1;
    while (level > 0 && errors_m[level] * (level > 1 ? per_error : fminf(per_error, GROUP_PLAYABLE_PER_ERROR)) > from_m)
        level--;
    return (uint8_t)level;
}

/* How many of a cell's levels count under a group. Those that are no finer than it are for readers that know no
 * hierarchy. */
static inline uint8_t levels_under_group(const float *errors_m, unsigned level_count, float group_error_m)
{
    while (level_count > 1 && errors_m[level_count - 1] >= group_error_m)
        level_count--;
    return (uint8_t)level_count;
}

/* ---- Images by screen size. Their bytes are those that they have in their file. ---- */

/* Geometry does not wait for an image whose coarsest level is larger, as in a file that has no levels. */
#define IMAGE_MOST_AWAITED_BYTES (64 * KIB)
/* A finer level that is this small takes a fraction of a round trip, and does much for what is right at hand. */
#define IMAGE_MOST_EARLY_BYTES (32 * KIB)

/* A box does not say where in it the surface is, and a player often stands in the box of the ground or of a room. So a
 * draw counts as being at least a share of its size away, up to about the height of an eye. */
static inline float draw_nearest_m(const struct box *box)
{
    return fmaxf(fminf(detail_size_m(box) / 32, 2), 1e-3f);
}

#endif
