/* Generated land: heights, obstacles, shelters and the world map. Part of worldcache.h. */
#ifndef WORLDCACHE_LAND_H
#define WORLDCACHE_LAND_H

#include "collision.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Land, from a frame. Any thread. No system call, allocation or lock. ----
 *
 * All but wc_hollow_out() read what comes with WC_WANT_COLLISION, and answer WC_MISS where there is no terrain. */

enum {
    WC_OBSTACLE_NONE = 0,
    WC_OBSTACLE_ROCK = 1,
    WC_OBSTACLE_TREE = 2,
    WC_OBSTACLE_BUILDING = 3,
    WC_OBSTACLE_WATER = 4,
    WC_OBSTACLE_OBJECT = 5
};

/* codes[row * side + column] is the WC_OBSTACLE_* of the square that starts at x = origin[0] + column * spacing_m,
 * z = origin[1] + row * spacing_m. */
typedef struct wc_obstacle_map {
    wc_id id;
    double origin[2];
    wc_ref codes; /* for wc_frame_at(): a uint8_t each */
    uint32_t side;
    float spacing_m;
    wc_ref data; /* the library's */
} wc_obstacle_map;

/* The code of the square under a point: WC_HIT unless it is WC_OBSTACLE_NONE. Constant time. `code` may be NULL. */
wc_answer wc_obstacle_at(const wc_frame *frame, double x, double z, uint32_t *code);

/* The height of the finest terrain mesh, whatever stands on it or covers it. Constant time. `normal` may be NULL. */
wc_answer wc_terrain_height(const wc_frame *frame, double x, double z, double *height, float normal[3]);

/* How deep the sea, a river or a lake is over that terrain: WC_HIT under water, and WC_MISS with a depth of 0 where it
 * is dry. The surface is at the terrain's height plus the depth. Constant time. */
wc_answer wc_water_depth(const wc_frame *frame, double x, double z, double *depth_m);

/* A trunk or a rock, as an upright cylinder. This struct will not grow. */
typedef struct wc_solid {
    wc_id id;       /* of its instance, as in wc_scattered */
    double base[3]; /* the centre of its bottom */
    float radius_m;
    float height_m;   /* infinite for one that has neither top nor bottom */
    float distance_m; /* from the point to its side, seen from above; 0 inside */
    uint32_t reserved;
} wc_solid;

/* The nearest `capacity` solids that reach within `radius_m` of a point, seen from above, nearest first. With
 * WC_NOT_RESIDENT, they are those that are known. */
wc_answer wc_solids_near(const wc_frame *frame, double x, double z, double radius_m, wc_solid *solids,
                         uint32_t capacity, uint32_t *count);

/* A box in which no plant or rock should be drawn, such as a car's body. This struct will not grow. */
typedef struct wc_hollow {
    double position[3];    /* of its centre */
    float half_axes[3][3]; /* from the centre to the middles of three faces, at right angles to each other */
    uint32_t reserved;
} wc_hollow;

/* Leaves out the WC_INSTANCES_SCATTER instances whose points lie in a hollow. Only the hollows whose centres are
 * nearest `eye` count: as many as the world's `scatter.hollows`. Returns how many instances remain. If that is
 * less than draw->instance_count, their indices are in `kept`, which must have room for all. */
uint32_t wc_hollow_out(const wc_frame *frame, const wc_draw *draw, const double eye[3], const wc_hollow *hollows,
                       uint32_t hollow_count, uint32_t *kept);

/* ---- Land, anywhere. The client's thread. ----
 *
 * These ask the daemon, need no view, and build no chunk. A world without terrain gives WC_ERROR_NOT_FOUND. */

/* As wc_terrain_height(), for `count` pairs of x and z. */
wc_result wc_land_heights(wc_client *client, const char *world, const double *places, uint32_t count, double *heights,
                          int32_t timeout_ms, wc_error *error);

/* As wc_water_depth(), likewise. */
wc_result wc_land_water_depths(wc_client *client, const char *world, const double *places, uint32_t count,
                               double *depths_m, int32_t timeout_ms, wc_error *error);

enum {
    WC_SHELTER_CAVE = 1 << 0,
    WC_SHELTER_ROCK = 1 << 1,
    WC_SHELTER_HUT = 1 << 2,
    WC_SHELTER_ALL = 0x7FFFFFFF
};

/* This struct will not grow. */
typedef struct wc_shelter {
    wc_id id;           /* as in wc_scattered, and in a hit's owner_id */
    double position[3]; /* the middle of its floor */
    double distance_m;  /* from the point, seen from above */
    int32_t square[2];  /* of the world map */
    uint32_t kind;      /* one WC_SHELTER_* */
    float yaw_rad;      /* its opening faces sin(yaw), 0, cos(yaw) */
    uint64_t owner;     /* see wc_batch_claim(); 0 for none */
    uint64_t reserved;
} wc_shelter;

/* The nearest `capacity` shelters of some kinds within `radius_m`, which is at most 100 km, nearest first. */
wc_result wc_land_shelters(wc_client *client, const char *world, double x, double z, double radius_m, uint32_t kinds,
                           wc_shelter *shelters, uint32_t capacity, uint32_t *count, int32_t timeout_ms,
                           wc_error *error);

enum {
    WC_ELEVATION_SEA = 0,
    WC_ELEVATION_COAST = 1,
    WC_ELEVATION_PLAIN = 2,
    WC_ELEVATION_HILLS = 3,
    WC_ELEVATION_MOUNTAINS = 4,
    WC_ELEVATION_CANYON = 5
};

enum {
    WC_BIOME_GRASSLAND = 0,
    WC_BIOME_FOREST = 1,
    WC_BIOME_TAIGA = 2,
    WC_BIOME_TUNDRA = 3,
    WC_BIOME_DESERT = 4,
    WC_BIOME_SAVANNA = 5,
    WC_BIOME_SWAMP = 6,
    WC_BIOME_ALPINE = 7
};

enum {
    WC_WATER_SEA = 1 << 0,
    WC_WATER_RIVERS = 1 << 1,
    WC_WATER_LAKES = 1 << 2
};

enum {
    WC_FEATURE_OUTCROPS = 1 << 0,
    WC_FEATURE_FRUIT_TREES = 1 << 1,
    WC_FEATURE_BERRY_BUSHES = 1 << 2,
    WC_FEATURE_TAR_PITS = 1 << 3
};

/* A square of the world map. */
typedef struct wc_square {
    double rect[4];     /* min x, z, then max x, z */
    int32_t square[2];  /* its column and row, from 0 at the map's least x and z */
    uint32_t elevation; /* WC_ELEVATION_* */
    uint32_t biome;     /* WC_BIOME_* */
    uint32_t water;     /* WC_WATER_* flags */
    uint32_t features;  /* WC_FEATURE_* flags */
    float vegetation;   /* from 0 to 1 */
    float sea_level_m;  /* the height of all water */
} wc_square;

/* The square that holds a point. */
wc_result wc_land_square(wc_client *client, const char *world, double x, double z, wc_square *square, size_t size,
                         int32_t timeout_ms, wc_error *error);

#ifdef __cplusplus
}
#endif

#endif
