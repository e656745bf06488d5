/* All that has been done to a world up to one sequence number, but for its objects, which stay on disk until they are
 * needed. A state never changes once it is shared, and any thread may read, hold and release one. */
#ifndef SAVE_STATE_H
#define SAVE_STATE_H

#include "land/land.h"
#include "save/index.h"
#include "tiles/octree.h"

/* Each is a set of records. The numbers, keys and bytes are in saves, and never change. */
enum record_layer {
    RECORDS_HEIGHTS = 0,    /* struct height_patch, by patch_key() */
    RECORDS_PAINT = 1,      /* struct paint_patch, by patch_key() */
    RECORDS_REMOVED = 2,    /* nothing, by thing_key() */
    RECORDS_HUTS = 3,       /* nothing, by thing_key(): those that days have built */
    RECORDS_OWNERS = 4,     /* a uint64_t, by thing_key() */
    RECORDS_SQUARES = 5,    /* struct square_record, by square_key() */
    RECORDS_TILES = 6,      /* struct tile_run, each in turn, by chunk_number_of() */
    RECORDS_COMPOSITES = 7, /* wc_tile, for each sub-block, by shape number */
    RECORD_LAYERS,
};

enum {
    PATCH_SHIFT = 4,
    PATCH_M = 1 << PATCH_SHIFT,
    PATCH_POINTS = PATCH_M * PATCH_M,
    PLACE_KEY_BITS = 28,
    GRID_SHIFT = 2 * PLACE_KEY_BITS,
    EDIT_MAX_HEIGHT_M = 16384,   /* up or down */
    SAVE_KEPT_RECEIPTS = 100000, /* a batch is known again for this many revisions */
};

/* Any run of strokes leaves a whole metre at `kept` times its natural height, plus `added_m`. So ground costs the same
 * to build however often it has been sculpted. */
struct height_patch {
    struct {
        float kept, added_m;
    } points[PATCH_POINTS];
};

struct paint_patch {
    uint8_t bareness[PATCH_POINTS]; /* of each square metre: 0 untouched, 255 a road */
};

struct square_record {
    float vegetation;
    uint16_t water, features;
};

/* All of a save but its objects is in memory while the daemon runs. */
#define MOST_RESIDENT_BYTES GIB
#define MOST_RECORDS ((uint64_t)1 << 22) /* in each layer */
#define SAVE_MAX_SEQUENCE ((uint64_t)INT64_MAX / 2)

/* How far a replicated save has come in its stream. */
struct stream_place {
    uint64_t stream;   /* the replicator's name for it; 0 once anything else has changed the save */
    uint64_t position; /* of the last proposal that was decided, accepted or not */
    uint64_t notes[4]; /* the replicator's own */
};

struct save_totals {
    uint64_t sequence; /* the save's revision; 0 until the first batch */
    uint64_t day;
    wc_id next_id;
    uint64_t object_count, transient_count, objects_hash;
    uint64_t records_hash; /* the sum of record_hash() over all of them */
    /* Of every entry so far, and of the state after each. Where it is equal, so is everything, the keys included. */
    uint64_t log_hash;
    uint64_t origin; /* its first entry's log_hash, which tells worlds of equal settings apart; or 0 */
    struct stream_place place;
};

/* Of all that decides an entry with a new key, however it came about. */
uint64_t totals_edits_hash(const struct save_totals *totals);
/* The same for users, except that a save of schema 1 keeps the hash that it had, without the next id, until it changes.
 */
uint64_t totals_shown_hash(const struct save_totals *totals);

struct save_state {
    struct edits edits; /* for a struct land */
    atomic_uint references;
    struct index *layers[RECORD_LAYERS]; /* but for RECORDS_TILES, which are in `tiles` */
    struct octree tiles;
    struct save_totals totals;
};

/* A copy that is held once, and may be changed until it is shared. NULL gives an empty one. */
struct save_state *save_state_copy(const struct save_state *state);
struct save_state *save_state_hold(struct save_state *state);
/* Takes NULL. */
void save_state_release(struct save_state *state);

/* A record's bytes, or NULL. They last as long as the state stays as it is. */
const void *save_state_get(const struct save_state *state, enum record_layer layer, uint64_t key, size_t *length);
/* Each widens `touched` by what the old record and the new one have an effect on. The first adds or replaces one, and
 * is false for bytes that no edit could have made. `land` is without edits, or NULL. */
bool save_state_put(struct save_state *state, enum record_layer layer, uint64_t key, const void *bytes, size_t length,
                    const struct land *land, struct box *touched);
void save_state_drop(struct save_state *state, enum record_layer layer, uint64_t key, struct box *touched);
uint64_t save_state_count(const struct save_state *state, enum record_layer layer);

/* About the most memory that it takes. It depends only on what the state holds, so it may decide a batch. */
static inline uint64_t save_state_bytes(const struct save_state *state)
{
    uint64_t bytes = state->tiles.root ? state->tiles.root->bytes : 0;
    for (int layer = 0; layer < RECORD_LAYERS; layer++)
        bytes += index_bytes(state->layers[layer]);
    return bytes;
}

/* For free(); NULL for a NULL record. */
struct composite *composite_of_record(const struct index *record);

static inline struct land save_state_land(const struct save_state *state, const struct land *natural)
{
    struct land land = *natural;
    land.edits = state ? &state->edits : NULL;
    return land;
}

/* Of the patch that holds a whole metre. */
static inline uint64_t patch_key(int64_t x, int64_t z)
{
    return index_key(x >> PATCH_SHIFT, z >> PATCH_SHIFT, PLACE_KEY_BITS);
}

static inline size_t patch_point(int64_t x, int64_t z)
{
    return (size_t)((z & (PATCH_M - 1)) * PATCH_M + (x & (PATCH_M - 1)));
}

static inline uint64_t square_key(int32_t i, int32_t j)
{
    return index_key(i, j, PLACE_KEY_BITS);
}

/* Of a generated thing's id. A grid's things have keys that follow each other. */
static inline uint64_t thing_key(wc_id id)
{
    return id >> GRID_SHIFT << GRID_SHIFT | index_key((int64_t)(id >> PLACE_KEY_BITS), (int64_t)id, PLACE_KEY_BITS);
}

/* The cell of its grid that a thing is in. False where the land has no such grid. */
bool thing_rect(const struct land *land, uint64_t key, struct rect *rect);

/* All the ground that a map square has a say in. */
struct rect square_effect(const struct land *land, int32_t i, int32_t j);

/* From the lowest to the highest. */
static inline struct box column_of(struct rect rect)
{
    return (struct box){{rect.min[0], -INFINITY, rect.min[1]}, {rect.max[0], INFINITY, rect.max[1]}};
}

static inline struct rect rect_under(const struct box *box)
{
    return (struct rect){{box->min[0], box->min[2]}, {box->max[0], box->max[2]}};
}

/* Hashes of what has been done within a rectangle, its sides included: to the ground, and to the things of some grids.
 * Each is 0 where nothing has. */
uint64_t save_state_ground_hash(const struct save_state *state, struct rect rect);
uint64_t save_state_things_hash(const struct save_state *state, unsigned first_grid, unsigned last_grid,
                                struct rect rect);

#endif
