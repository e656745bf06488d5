/* Edits: objects, ground and tiles, and reading what has been saved. Part of worldcache.h. */
#ifndef WORLDCACHE_EDIT_H
#define WORLDCACHE_EDIT_H

#include "land.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Edits, in a world that is `editable`. The client's thread. ----
 *
 * Edits go in a batch, which is applied in order, and whole or not at all:
 *
 *     wc_batch_new(client, "valley", &batch, &error);
 *     wc_batch_remove(batch, hit.owner_id);
 *     wc_batch_add_object(batch, &log);
 *     if (wc_batch_commit(batch, &receipt, sizeof receipt, 1000, &error) == WC_OK)
 *         wc_view_wait_revision(view, receipt.revision, 1000, &error);
 *     wc_batch_free(batch);
 *
 * A call that adds to a batch only copies. If one fails, the commit fails with its cause, so they need no checking. */

enum {
    WC_OBJECT_KIND_BYTES = 64, /* with the NUL, as is the next */
    WC_KEY_BYTES = 64,
    WC_OBJECT_DATA_BYTES = 256,
    WC_MAX_BATCH_BYTES = 1 << 20, /* some 9,000 new objects */
    WC_MAX_OBJECTS_ASKED = 16384,
    WC_MAX_YAW_RAD = 10000,
    WC_MAX_OBJECT_SCALE = 100, /* the least is 0.001 */
    WC_MAX_STROKE_RADIUS_M = 512,
    WC_MAX_STROKE_LENGTH_M = 4096,
    WC_MAX_DAYS = 366
};

typedef struct wc_batch wc_batch;

wc_result wc_batch_new(wc_client *client, const char *world, wc_batch **batch, wc_error *error);

/* Before or after wc_disconnect(). A batch that has been committed carries on while the client lasts. Takes NULL. */
void wc_batch_free(wc_batch *batch);

/* Sets the batch's idempotency key: the world does not apply a key again if it has done so in its last 100,000
 * revisions. Every batch starts with a random key, which makes reconnects safe. Set your own to be safe across restarts
 * of your program too. */
wc_result wc_batch_set_key(wc_batch *batch, const char *key);

enum {
    /* The object is removed once no client's view is near, unless it lies inside a shelter that has an owner. */
    WC_OBJECT_TRANSIENT = 1 << 0,
    WC_OBJECT_SHELTER = 1 << 1 /* only in a wc_object_kind: objects of this kind are shelters */
};

typedef struct wc_object_options {
    uint32_t size;
    uint32_t flags;      /* WC_OBJECT_TRANSIENT, or none */
    const char *kind;    /* "crate", "hut", "item", or one from the config; "crate" */
    double position[3];  /* of the centre of its bottom */
    float yaw_rad;       /* its front faces sin(yaw), 0, cos(yaw) */
    uint32_t data_bytes; /* at most WC_OBJECT_DATA_BYTES */
    const void *data;    /* the game's own */
    uint64_t owner;      /* the game's own; 0 for none */
    /* It is scaled along its own axes, then rotated, both about its position. */
    float rotation[4]; /* a quaternion x, y, z, w of any length, in place of the yaw; all 0, to go by the yaw */
    float scale[3];    /* 1, 1, 1 */
    uint32_t reserved;
} wc_object_options;

void wc_object_defaults(wc_object_options *options, size_t size);

/* The new object's id is in the batch's receipt. */
wc_result wc_batch_add_object(wc_batch *batch, const wc_object_options *options);
/* A yaw stands it upright, facing that way, and NULL keeps its rotation. It keeps its scale. */
wc_result wc_batch_move_object(wc_batch *batch, wc_id id, const double position[3], const float *yaw_rad);
/* Sets any of the three, as in wc_object_options. NULL keeps one as it is. */
wc_result wc_batch_pose_object(wc_batch *batch, wc_id id, const double position[3], const float rotation[4],
                               const float scale[3]);
wc_result wc_batch_set_data(wc_batch *batch, wc_id id, const void *data, uint32_t data_bytes);

/* Removes an object, plant, rock, scatter instance or shelter, by the id that a wc_scattered or a hit's owner_id has.
 * If it is no longer there the whole batch fails, so of two players who fell one tree, only one gets the log. */
wc_result wc_batch_remove(wc_batch *batch, wc_id id);
/* Gives a shelter or an object an owner, or none with 0. */
wc_result wc_batch_claim(wc_batch *batch, wc_id id, uint64_t owner);

enum {
    WC_SQUARE_VEGETATION = 1 << 0,
    WC_SQUARE_WATER = 1 << 1,
    WC_SQUARE_FEATURES = 1 << 2
};

typedef struct wc_square_change {
    uint32_t size;
    uint32_t fields; /* WC_SQUARE_*: which of the values to set; none */
    double at[2];    /* x and z of any point in the square */
    float vegetation;
    uint32_t water; /* as in wc_square, except that WC_WATER_SEA cannot be changed */
    uint32_t features;
    uint32_t reserved;
} wc_square_change;

void wc_square_change_defaults(wc_square_change *change, size_t size);
wc_result wc_batch_change_square(wc_batch *batch, const wc_square_change *change);

enum {
    WC_STROKE_RAISE = 1, /* by `amount` metres along the path, falling off smoothly to 0 at the radius */
    WC_STROKE_LOWER = 2,
    WC_STROKE_LEVEL = 3, /* to a height of `amount` within half its radius, and blended over the rest */
    WC_STROKE_PAINT = 4  /* a road, on which nothing grows, where `amount` is 1; 0 takes paint away */
};

typedef struct wc_stroke {
    uint32_t size;
    uint32_t type;         /* WC_STROKE_*; raise */
    double from[2], to[2]; /* x and z of the ends of its path: equal for a dab */
    float radius_m;        /* 5 */
    float amount;          /* 1 */
} wc_stroke;

void wc_stroke_defaults(wc_stroke *stroke, size_t size);
wc_result wc_batch_stroke(wc_batch *batch, const wc_stroke *stroke);

/* Plants grow back, lakes fill and dry, and huts are built and abandoned, at the config's rates. */
wc_result wc_batch_advance_days(wc_batch *batch, uint32_t days);

enum {
    WC_RECEIPT_REPEATED = 1 << 0 /* its key had been applied already, and this is the receipt from then */
};

typedef struct wc_receipt {
    uint64_t revision; /* frames of this revision and later have the batch, also after the daemon restarts */
    wc_id first_id;    /* of the objects that it added, whose ids follow each other in the batch's order; or 0 */
    uint32_t added;
    uint32_t flags; /* WC_RECEIPT_* */
} wc_receipt;

/* Sends the batch, and waits until it is on disk or has been refused. WC_ERROR_TIMED_OUT means not yet: wc_pump()
 * carries on, and sends it again after a reconnect. Call this again for the answer; with a timeout of 0 it never
 * stalls a tick. A client's batches to one world are applied in the order of their first commits. `receipt` may be
 * NULL. */
wc_result wc_batch_commit(wc_batch *batch, wc_receipt *receipt, size_t size, int32_t timeout_ms, wc_error *error);

/* Pumps until the view's next take will give a frame of at least that revision. */
wc_result wc_view_wait_revision(wc_view *view, uint64_t revision, int32_t timeout_ms, wc_error *error);

/* ---- What has been saved. The client's thread. These ask the daemon, and need no view. ---- */

typedef struct wc_object {
    wc_id id; /* counted from 1 and never reused; as in wc_scattered, and in a hit's owner_id */
    double position[3];
    double distance_m; /* from the point, for wc_objects_near() */
    uint64_t owner;
    float yaw_rad;  /* the way that its front faces, seen from above */
    uint32_t flags; /* WC_OBJECT_* */
    uint32_t data_bytes;
    uint32_t reserved;
    char kind[WC_OBJECT_KIND_BYTES];
    uint8_t data[WC_OBJECT_DATA_BYTES];
    float rotation[4]; /* all of it, yaw included, as a unit quaternion x, y, z, w */
    float scale[3];
    uint32_t reserved2;
} wc_object;

/* The first objects whose ids are above `after`, by id: start at 0, and go on until `count` is 0. In this call and the
 * next two, `size` is that of one item, and at most `capacity` and WC_MAX_OBJECTS_ASKED are given. */
wc_result wc_objects_list(wc_client *client, const char *world, wc_id after, wc_object *objects, size_t size,
                          uint32_t capacity, uint32_t *count, int32_t timeout_ms, wc_error *error);

/* The nearest objects whose positions are within `radius_m`, which may be infinite, nearest first. */
wc_result wc_objects_near(wc_client *client, const char *world, const double point[3], double radius_m,
                          wc_object *objects, size_t size, uint32_t capacity, uint32_t *count, int32_t timeout_ms,
                          wc_error *error);

typedef struct wc_object_kind {
    char name[WC_OBJECT_KIND_BYTES];
    float bounds[6];   /* relative to an object's position, before its scale and rotation */
    uint32_t obstacle; /* WC_OBSTACLE_* */
    uint32_t flags;    /* WC_OBJECT_* */
} wc_object_kind;

wc_result wc_object_kinds(wc_client *client, const char *world, wc_object_kind *kinds, size_t size, uint32_t capacity,
                          uint32_t *count, int32_t timeout_ms, wc_error *error);

typedef struct wc_save {
    uint64_t fingerprint; /* a hash of the generated world: equal on machines that generate the same one */
    uint64_t edits_hash;  /* a hash of the edited state, with the day and the next id */
    uint64_t revision;    /* of the last batch, or 0 */
    uint64_t day;
    uint64_t object_count;
    double bounds[6]; /* within which edits are taken */
    uint32_t kind_count;
    uint32_t editable; /* 0 or 1 */
    uint64_t log_hash; /* a hash of its whole history: where that is equal, so is all else, remembered keys included */
    uint32_t follower; /* 0 or 1 */
    uint32_t reserved;
    uint64_t resident_bytes; /* of the daemon's memory, for all its edits but objects; the limit is 1 GiB */
} wc_save;

wc_result wc_save_get(wc_client *client, const char *world, wc_save *save, size_t size, int32_t timeout_ms,
                      wc_error *error);

/* ---- Tiles: structures built from 1 m blocks, in an editable world. ----
 *
 * The tile at x, y, z fills the cube from there to x + 1, y + 1, z + 1. A box of tiles is its least x, y and z, and
 * then each greatest plus 1. In an array of a box, x runs fastest, then z, then y. */

/* Within a tile's cube, from 0 to 1, in orientation 0. */
enum {
    WC_TILE_EMPTY = 0,
    WC_TILE_CUBE = 1,
    WC_TILE_WEDGE = 2,        /* y + z <= 1: a ramp that falls toward +z */
    WC_TILE_OUTER_CORNER = 3, /* x + y + z <= 1 */
    WC_TILE_INNER_CORNER = 4, /* x + y + z <= 2 */
    WC_TILE_SLAB = 5,         /* y <= 1/2 */
    WC_TILE_FIRST_COMPOSITE = 256
};

enum {
    WC_MAX_TILE_PLACE = 1 << 23, /* the limit on |x| and |z|. They must also be within the world's bounds */
    WC_TILE_MATERIALS = 256,
    WC_MAX_TILES_READ = 1 << 20,
    WC_MAX_COMPOSITE_BLOCKS = 16 * 16 * 16
};

/* A tile, or a sub-block of a composite. This struct will not grow. */
typedef struct wc_tile {
    uint16_t shape; /* WC_TILE_*, or the number of a composite */
    /* 24 m + 4 u + t, about its centre: x is mirrored if m is 1; then come t quarter turns about y, from +z toward +x;
     * then its top is tipped toward +y, -y (about x), +x, -x, +z or -z, by u from 0 to 5. */
    uint8_t orientation;
    uint8_t material; /* from the config. A composite's sub-blocks have their own, and its tiles read as 0 */
} wc_tile;

/* Edits, as for any batch. A batch may touch 65,536 chunks of 16 x 16 x 16 tiles. */

/* `tiles` is an array of the box; empty ones remove what is there. */
wc_result wc_batch_put_tiles(wc_batch *batch, const int32_t box[6], const wc_tile *tiles);
wc_result wc_batch_fill_tiles(wc_batch *batch, const int32_t box[6], const wc_tile *tile);
wc_result wc_batch_remove_tiles(wc_batch *batch, const int32_t box[6]);

/* Defines a composite for good: `blocks` is an array of a box whose every edge is `side`, which is 2, 4, 8 or 16.
 * `shape` is a number of your choosing, from WC_TILE_FIRST_COMPOSITE to 65535. To define it again as the same thing
 * does nothing, and as anything else fails. */
wc_result wc_batch_define_composite(wc_batch *batch, uint32_t shape, uint32_t side, const wc_tile *blocks);

/* These three ask the daemon, and need no view. The client's thread. */

/* Fills an array of the box, which has at most WC_MAX_TILES_READ places. */
wc_result wc_tiles_read(wc_client *client, const char *world, const int32_t box[6], wc_tile *tiles, int32_t timeout_ms,
                        wc_error *error);

/* `blocks` has room for WC_MAX_COMPOSITE_BLOCKS. */
wc_result wc_composite_read(wc_client *client, const char *world, uint32_t shape, uint32_t *side, wc_tile *blocks,
                            int32_t timeout_ms, wc_error *error);

typedef struct wc_tile_material {
    float color[3];
    float opacity; /* below 1 it is blended, and hides only faces of its own material */
} wc_tile_material;

/* Fills WC_TILE_MATERIALS items of `size` bytes each. */
wc_result wc_tile_materials(wc_client *client, const char *world, wc_tile_material *materials, size_t size,
                            int32_t timeout_ms, wc_error *error);

#ifdef __cplusplus
}
#endif

#endif
