/* Collision: shapes for a physics engine, queries, and a walker. Part of worldcache.h. */
#ifndef WORLDCACHE_COLLISION_H
#define WORLDCACHE_COLLISION_H

#include "frame.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Collision shapes, for a physics engine. Any thread. They do not change with the level that is drawn. ---- */

/* What a shape belongs to. Queries take a mask of these. */
enum {
    WC_KIND_STATIC = 1 << 0, /* a file's regions and meshes */
    WC_KIND_PROP = 1 << 1,   /* a file's instanced meshes, under `collision: visible` */
    WC_KIND_HULL = 1 << 2,   /* a file's convex hulls */
    WC_KIND_TERRAIN = 1 << 3,
    WC_KIND_SCATTER = 1 << 4, /* generated trunks and rocks, and the solids of scatter packs */
    WC_KIND_SHELTER = 1 << 5,
    WC_KIND_OBJECT = 1 << 6,
    WC_KIND_TILE = 1 << 7,
    WC_KIND_ALL = 0x7FFFFFFF
};

enum {
    WC_SHAPE_TRIANGLES = 1, /* points and indices, wound as their source has them. Queries hit both sides */
    WC_SHAPE_HULL = 2,      /* a solid: its points, and indices for its faces, counter-clockwise from outside */
    WC_SHAPE_CYLINDERS = 3, /* upright solids */
    WC_SHAPE_HEIGHTS = 4,   /* a grid */
    WC_SHAPE_PLACED = 5     /* triangles that other shapes share, and a matrix. Only with WC_VIEW_PLACED_SHAPES */
};

typedef struct wc_shape {
    wc_id id;
    wc_id owner_id; /* of the instance or object that it belongs to, or 0 */
    double origin[3];
    float bounds[6]; /* measured, relative to `origin` */
    uint32_t type;   /* WC_SHAPE_* */
    uint32_t kind;   /* one WC_KIND_* */
    wc_ref data;     /* for wc_frame_shape() */
} wc_shape;

typedef struct wc_cylinder {
    wc_id owner_id;
    float base[3]; /* the centre of its bottom */
    float radius_m;
    float height_m; /* infinite for one that has neither top nor bottom */
    uint32_t reserved;
} wc_cylinder;

/* All of it is relative to the shape's origin. What its type does not use is 0. */
typedef struct wc_shape_data {
    const float *points; /* x, y, z */
    const uint32_t *indices;
    uint32_t point_count, index_count;
    wc_list cylinders; /* wc_cylinder */
    /* heights[row * columns + column] is y at x = column * spacing_m, z = row * spacing_m. Each square is cut from
     * (column, row) to (column + 1, row + 1), into two triangles that face up. */
    const float *heights;
    uint32_t columns, rows;
    float spacing_m;
    uint32_t reserved;
    /* Of WC_SHAPE_PLACED. The matrix places `points`: three columns, which are a rotation times one scale, and then the
     * translation. Shapes with the same `geometry_id` have the same points and indices. */
    const float *matrix;
    wc_id geometry_id;
} wc_shape_data;

void wc_frame_shape(const wc_frame *frame, const wc_shape *shape, wc_shape_data *data, size_t size);

/* The name of the material of one of the shape's triangles or cylinders, as wc_hit_material() gives it. */
const char *wc_shape_material(const wc_frame *frame, const wc_shape *shape, uint32_t triangle);

/* ---- Collision queries. Any thread. No system call, allocation or lock. ----
 *
 * A query that reaches a cell whose collision has not arrived answers WC_NOT_RESIDENT, and never WC_MISS. Space that
 * no cell of the world covers is empty. A direction may have any length but 0, and `max_m` may be infinite. `kinds` is
 * a mask of WC_KIND_*. */

typedef int32_t wc_answer;
enum {
    WC_MISS = 0,
    WC_HIT = 1,
    WC_NOT_RESIDENT = 2, /* it reached missing space first: the hit's distance and point say where that starts */
    WC_BAD_QUERY = 3     /* an argument is NULL, NaN or out of range */
};

/* This struct will not grow. */
typedef struct wc_hit {
    double distance_m; /* along a ray or sweep */
    double point[3];   /* on the surface */
    float normal[3];   /* of unit length, toward the query: for an overlap, the way out */
    float depth_m;     /* of an overlap, or of a sweep that starts in one; else 0 */
    wc_id shape_id;
    wc_id owner_id;    /* of the instance or object, or 0 */
    uint32_t kind;     /* one WC_KIND_* */
    uint32_t triangle; /* its index within the shape; or the index of the cylinder */
    uint64_t reserved[2];
} wc_hit;

/* Everything within `radius_m` of the line from `a` to `b`: a sphere where they are equal. It will not grow. */
typedef struct wc_capsule {
    double a[3], b[3];
    double radius_m;
} wc_capsule;

/* The nearest hit. In each of these, `hit` may be NULL. */
wc_answer wc_raycast(const wc_frame *frame, const double from[3], const double direction[3], double max_m,
                     uint32_t kinds, wc_hit *hit);

/* Line of sight: whether anything lies in the way. Faster, as it stops at whichever hit it finds first. */
wc_answer wc_raycast_any(const wc_frame *frame, const double from[3], const double direction[3], double max_m,
                         uint32_t kinds, wc_hit *hit);

/* This struct will not grow. */
typedef struct wc_ray {
    double from[3], direction[3];
    double max_m;
} wc_ray;

/* As `count` calls of wc_raycast() or wc_raycast_any(), with the same answers. `answers` has room for
 * `count`, and so has `hits` unless it is NULL. Both return how many of the answers are WC_HIT. */
uint32_t wc_raycast_batch(const wc_frame *frame, const wc_ray *rays, uint32_t count, uint32_t kinds, wc_answer *answers,
                          wc_hit *hits);
uint32_t wc_raycast_any_batch(const wc_frame *frame, const wc_ray *rays, uint32_t count, uint32_t kinds,
                              wc_answer *answers, wc_hit *hits);

/* The first touch of a moving capsule or sphere. One that starts in an overlap hits at distance 0. */
wc_answer wc_sweep(const wc_frame *frame, const wc_capsule *capsule, const double direction[3], double max_m,
                   uint32_t kinds, wc_hit *hit);

/* The deepest `capacity` contacts of a capsule or sphere, deepest first, and their number in `count`. Where it also
 * touches missing space the answer is WC_NOT_RESIDENT, with the contacts that are known. */
wc_answer wc_overlap(const wc_frame *frame, const wc_capsule *capsule, uint32_t kinds, wc_hit *contacts,
                     uint32_t capacity, uint32_t *count);

/* The first surface straight below `point`. */
wc_answer wc_ground(const wc_frame *frame, const double point[3], double max_m, uint32_t kinds, wc_hit *hit);

/* The name of the material that a hit, a contact or a walker's ground is on, for footsteps and bullet marks. It is
 * UTF-8, and lasts while the frame is held. It is "" where the surface has no named material, and for a hit on a shape
 * that this frame does not have. Each call costs about as much as a short ray. */
const char *wc_hit_material(const wc_frame *frame, const wc_hit *hit);

/* 1 when no collision is missing within `radius_m` of `point`, else 0. */
int wc_frame_has_collision(const wc_frame *frame, const double point[3], double radius_m);

/* An upright capsule that walks. */
typedef struct wc_walker_options {
    uint32_t size;
    uint32_t kinds;      /* what stops it; all */
    float radius_m;      /* 0.3 */
    float height_m;      /* from feet to crown; 1.8 */
    float step_m;        /* the highest ledge that it climbs, and the deepest drop that it follows; 0.4 */
    float max_slope_rad; /* the steepest ground that it stands on; 50 degrees */
} wc_walker_options;

enum {
    WC_WALK_GROUNDED = 1 << 0,
    WC_WALK_HIT_WALL = 1 << 1,
    WC_WALK_HIT_CEILING = 1 << 2,
    WC_WALK_STEPPED = 1 << 3
};

/* This struct will not grow. */
typedef struct wc_walk_result {
    double feet[3];
    uint32_t flags; /* WC_WALK_* */
    uint32_t reserved;
    wc_hit ground; /* when grounded */
} wc_walk_result;

void wc_walker_defaults(wc_walker_options *options, size_t size);

/* Moves the capsule from `feet` by `motion`, which includes any fall: it slides along walls and climbs steps. The
 * answer is WC_HIT if it touched anything. It stops short of missing space, with WC_NOT_RESIDENT, and so never falls
 * through a floor that has yet to arrive. result->feet is where it ends, whatever the answer, and may be passed as
 * `feet`. `options` may be NULL.
 *
 * A walker that starts inside something (raised ground, tiles, an object, a new version of a file) first comes out, on
 * top or to the side, however far that is. What it can climb depends on neither its speed nor the tick rate. */
wc_answer wc_walk(const wc_frame *frame, const wc_walker_options *options, const double feet[3], const double motion[3],
                  wc_walk_result *result);

/* ---- Collision queries that wait. The client's thread. ----
 *
 * As above, anywhere in the view's world. The daemon builds what they need ahead of all other work. When the answer
 * is still WC_NOT_RESIDENT, `error` says why. They use a hidden view, which leaves this view's frames alone and
 * counts against the daemon's limit on views. They see every edit that this client has a receipt for, and a revision at
 * least as new as the view's newest frame. */

wc_answer wc_view_raycast(wc_view *view, const double from[3], const double direction[3], double max_m, uint32_t kinds,
                          wc_hit *hit, int32_t timeout_ms, wc_error *error);
wc_answer wc_view_sweep(wc_view *view, const wc_capsule *capsule, const double direction[3], double max_m,
                        uint32_t kinds, wc_hit *hit, int32_t timeout_ms, wc_error *error);
wc_answer wc_view_overlap(wc_view *view, const wc_capsule *capsule, uint32_t kinds, wc_hit *contacts, uint32_t capacity,
                          uint32_t *count, int32_t timeout_ms, wc_error *error);
wc_answer wc_view_ground(wc_view *view, const double point[3], double max_m, uint32_t kinds, wc_hit *hit,
                         int32_t timeout_ms, wc_error *error);

/* wc_hit_material() for a hit from the view's latest waiting query. It does not wait. The name lasts until the next
 * call of this section on that view, or until the view is closed. */
const char *wc_view_hit_material(wc_view *view, const wc_hit *hit);

#ifdef __cplusplus
}
#endif

#endif
