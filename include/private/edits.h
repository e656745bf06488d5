/* What the daemon and the library say about edits: MESSAGE_BATCH and MESSAGE_SAVED. It is plain data, for any thread.
 * Edits are also in saves and go between machines, so their types and bytes never change. */
#ifndef PRIVATE_EDITS_H
#define PRIVATE_EDITS_H

#include "worldcache.h"

enum {
    EDIT_ALIGNMENT = 8,
    BATCH_WINDOW = 32, /* batches that the library has sent and the daemon has not answered */
};

/* ---- MESSAGE_BATCH: a head, then its edits. The reply is a wc_receipt. ---- */

struct batch_head {
    char world[WC_NAME_BYTES];
    char key[WC_KEY_BYTES];
};

/* Its body follows, padded to EDIT_ALIGNMENT. */
struct edit_head {
    uint32_t type, body_bytes;
};

enum edit_type {
    EDIT_ADD = 1,          /* struct edit_add, then the object's data */
    EDIT_MOVE = 2,         /* struct edit_move */
    EDIT_DATA = 3,         /* a wc_id, then the object's data */
    EDIT_REMOVE = 4,       /* a wc_id */
    EDIT_CLAIM = 5,        /* struct edit_claim */
    EDIT_SQUARE = 6,       /* wc_square_change */
    EDIT_STROKE = 7,       /* wc_stroke */
    EDIT_DAYS = 8,         /* a uint32_t */
    EDIT_TILES = 9,        /* struct edit_tiles, then one wc_tile that fills its box, or an array of it */
    EDIT_NAMED_TILES = 10, /* struct edit_named_tiles */
    EDIT_COMPOSITE = 11,   /* struct edit_composite, then its sub-blocks */
    EDIT_ADD_POSED = 12,   /* struct edit_add_posed, then the object's data */
    EDIT_POSE = 13,        /* struct edit_pose */
};

struct edit_add {
    char kind[WC_OBJECT_KIND_BYTES];
    double position[3];
    uint64_t owner;
    float yaw_rad;
    uint32_t flags;
};

/* For one with a rotation or a scale. The others go as the shorter EDIT_ADD. */
struct edit_add_posed {
    struct edit_add add;
    float rotation[4]; /* all 0 to go by the yaw */
    float scale[3];
    uint32_t reserved;
};

enum {
    POSE_POSITION = 1 << 0,
    POSE_ROTATION = 1 << 1,
    POSE_SCALE = 1 << 2,
};

struct edit_pose {
    wc_id id;
    double position[3];
    float rotation[4];
    float scale[3];
    uint32_t fields; /* POSE_*: which of those to set. The others are 0 */
};

struct edit_move {
    wc_id id;
    double position[3];
    float yaw_rad;
    uint32_t keeps_yaw;
};

struct edit_claim {
    wc_id id;
    uint64_t owner;
};

struct edit_tiles {
    int32_t box[6];
};

/* Fills a box with a composite of the config. */
struct edit_named_tiles {
    int32_t box[6];
    wc_tile tile; /* but for its shape */
    char name[WC_OBJECT_KIND_BYTES];
};

struct edit_composite {
    uint32_t shape, size;
};

/* ---- MESSAGE_SAVED ---- */

enum saved_topic {
    SAVED_SUMMARY = 1,     /* the reply is a wc_save */
    SAVED_KINDS = 2,       /* the reply is up to `count` wc_object_kind */
    SAVED_OBJECTS = 3,     /* the reply is the first `count` wc_object whose ids are above `id` */
    SAVED_NEAR = 4,        /* numbers: a point and a radius; the reply is the nearest `count` wc_object */
    SAVED_TILES = 5,       /* numbers: a box of tiles; the reply is an array of it */
    SAVED_TILE_CHUNKS = 6, /* numbers: such a box; the reply is the first `count` of its chunks' numbers above `id` */
    SAVED_COMPOSITE = 7,   /* the reply is the sub-blocks of shape `id`, or none */
    SAVED_TILE_MATERIALS = 8, /* the reply is each wc_tile_material */
    /* numbers: a rectangle, and unless `id` is 0 the x and z of the last object so far. The reply is up to `count`
     * wc_object, or none at the end: those of the next chunks whose objects may reach into the rectangle. */
    SAVED_OBJECTS_OVER = 32,
};

struct saved_question {
    char world[WC_NAME_BYTES];
    uint32_t topic, count;
    wc_id id;
    double numbers[6];
};

/* A reply about what is saved starts with this, and its items follow. */
struct saved_answer {
    uint32_t count, stride;
};

/* ---- A backup, on the socket that comes with the reply to "save_send": parts of one file, in any order. ---- */

#define BACKUP_END UINT64_MAX

/* Its bytes follow. The last has the offset BACKUP_END, and its bytes are an error's text, or none for a whole copy. */
struct backup_part {
    uint64_t offset, length;
};

#endif
