/* What a kind of content implements to be streamed. A source says which cells are near a place, which block each
 * level of a cell is, what a block costs, and how to build it. Selection, priority, budget, eviction and publishing
 * are the stream's.
 *
 * A block may need other blocks, and may have no bytes of its own: a region's level only needs its meshes. Blocks
 * with equal keys are one block, built once and shared. A block never depends on a view or on a neighbour's level.
 *
 * Building a block is a task, which goes through these steps:
 *
 *     start -> gather (until its inputs are there) -> plan -> [its needs are built, memory is found] -> fill -> end
 *
 * The stream may end a task between any two steps, and start another for the same key later; the plan must come out
 * the same. After an error that is transient it tries again, with back-off: with a new task, or, for a block that has
 * begun to grow, by calling `gather` and `fill` of the same task again.
 *
 * Every call is made on the loop, except that `plan` and `fill` run on a worker. Nothing else touches a
 * task while they do, but other tasks of the same source run beside them. */
#ifndef STREAM_SOURCE_H
#define STREAM_SOURCE_H

#include "base/box.h"
#include "base/error.h"
#include "base/vector.h"
#include "geometry/detail.h"
#include "worldcache.h"

enum layer {
    LAYER_COLLISION,
    LAYER_DRAWING,
    LAYER_IMAGES,
    LAYER_COUNT,
};

enum cell_flags {
    /* Its children replace it, all at once, where its level 0 is not good enough. */
    CELL_DIVIDES = 1 << 0,
    /* `errors_m` holds the distance from which each level is good enough, whatever the screen. */
    CELL_BY_DISTANCE = 1 << 1,
    /* Every level but 0 is only a stand-in while level 0 arrives. */
    CELL_OUTLINED = 1 << 2,
    /* Optional content, such as scatter: it is all detail, and its absence is no hole. */
    CELL_OPTIONAL = 1 << 3,
    /* With CELL_DIVIDES and one level: it is not enough to play on from nearby. There it is passed over, and those of
     * its children that are within reach are essential in its place. */
    CELL_GROUP = 1 << 4,
};

/* Within this many times the distance from which a group is enough to play on, WC_DETAIL_COARSEST takes the children
 * too, so that one who moves away has them until the group has arrived. */
#define GROUP_OVERLAP 1.5f

enum {
    CELL_MAX_CHILDREN = 8,
    CELL_MAX_LEVELS = 254,
};

/* A value: the stream copies it, and hands the copy back. */
struct cell {
    uint64_t number; /* the source's own; with `kind`, unique within a layer */
    struct box box;
    const float *errors_m; /* one a level, finest first, lasting as long as the source; NULL for a single 0 */
    float reach_m;         /* it is not wanted from farther away than this; 0 for no such limit */
    uint8_t kind;          /* WC_CELL_* */
    uint8_t level_count;   /* 1 in what is walked outside LAYER_DRAWING */
    uint8_t flags;
    uint32_t slot; /* for the source to find its own record by */
};

/* The essential level of a cell whose group is passed over. */
static inline uint8_t cell_playable_level(const struct cell *cell, float distance_m, float per_error)
{
    return playable_level(cell->errors_m, cell->level_count, &cell->box, distance_m, per_error);
}

/* How a view wants its meshes, its images and its collision. */
struct form {
    uint32_t delivery, attributes;
    uint32_t geometry_format, image_format; /* WC_GEOMETRY_* and WC_IMAGES_* */
    bool places_shapes;
};

/* Steers a walk down a source's own hierarchy of boxes. */
struct visitor {
    /* Whether to go into a box that bounds some cells. It is asked of the outermost box too. */
    bool (*enter)(struct visitor *visitor, const struct box *box);
    void (*visit)(struct visitor *visitor, const struct cell *cell);
    float reach_m; /* the source may set it to the longest reach_m of the cells that it is walking; 0 for no limit */
    bool draws;    /* the view does, so LAYER_IMAGES leaves out the images that find_image() gives */
    bool wants_finest;       /* it has no use for groups: offer what they stand for */
    const struct form *form; /* the view's */
};

/* The source's own name for a block. */
struct block_key {
    uint64_t what, which;
};

struct asset_request {
    uint32_t kind, index, attributes;
    const char *name; /* empty for none */
    uint32_t geometry_format, image_format;
};

struct estimate {
    uint64_t bytes;       /* in the arena, with the blocks that it will turn out to need */
    uint64_t input_bytes; /* that its own task fetches or holds on the heap */
};

/* The images that one of a block's draws names. */
struct draw_maps {
    size_t draw;
    wc_id ids[4]; /* 0 for none */
};

/* What a block adds to a frame. The stream sets each draw's `cell`, and the `source` of draws and images. */
struct contents {
    VECTOR(wc_draw) draws;
    VECTOR(wc_image) images;
    VECTOR(wc_occluder) occluders;
    VECTOR(wc_light) lights;
    VECTOR(wc_shape) shapes;
    VECTOR(wc_chunk) chunks;
    VECTOR(wc_obstacle_map) obstacle_maps;
    wc_ref bvh; /* a collision BVH over `shapes`, or 0 */

    /* The stream's, for those draws that have any. It is listed when first needed. */
    VECTOR(struct draw_maps) maps;
    bool has_listed_maps;
};

/* The metres that one unit of a draw's uv spans, or 0 where that is not known. Until a frame is written it is kept in
 * `reserved`, so that it goes wherever the draw is copied. */
static inline void draw_set_uv_m(wc_draw *draw, float uv_m)
{
    memcpy(&draw->reserved, &uv_m, sizeof uv_m);
}

static inline float draw_uv_m(const wc_draw *draw)
{
    float uv_m;
    memcpy(&uv_m, &draw->reserved, sizeof uv_m);
    return uv_m;
}

struct need {
    struct block_key key;
    /* Its contents go into frames with this block's own; otherwise this block only refers to it. No other block of the
     * same frame may then show it. */
    bool shown;
};

struct plan {
    uint64_t bytes;
    VECTOR(struct need) needs;
};

struct built {
    const void *bytes;
    const struct contents *contents;
};

struct fill {
    void *bytes;               /* as many as planned, on a page boundary, holding anything; NULL for none */
    wc_ref ref;                /* of `bytes` */
    const struct built *needs; /* in the plan's order */
    size_t need_count;
    struct contents *contents; /* empty, to be filled */
    /* Set it for a block that grows: `gather` and `fill` are then called again. Progressive views are shown these
     * contents meanwhile, so the bytes that they cover must not change. */
    bool more;
};

/* The start of a source's own struct for a task. */
struct task {
    /* Set by `start` or `gather` where a step is so short that it may run on the loop. */
    bool quick_plan, quick_fill;
    bool is_slow; /* set by `plan`: `fill` takes long, and no frame waits for it. It runs on workers of its own */
    bool watched; /* set for `gather`: a progressive view would show the block as it grows */
    uint64_t heap_bytes; /* set with `is_slow`: the most that `fill` takes */
    struct block *block; /* the stream's */
};

/* A block that may have something left to read. */
struct unbuilt {
    struct block_key key;
    const struct task *task; /* if it has one that is waiting for its inputs; else NULL */
    bool is_planned;         /* its needs are then listed too */
};

/* As they are stored: packed, where the source is. */
struct reads {
    uint64_t link_bytes, disk_bytes;
};

enum gathering {
    GATHER_DONE,
    GATHER_WAITING,     /* the source will call task_wake() */
    GATHER_UNAVAILABLE, /* not for now, as when offline; the source will call source_retry() */
    GATHER_NOT_FOUND,   /* an asset that turns out not to exist */
    GATHER_FAILED,
};

struct source;

struct source_ops {
    /* Offers a layer's cells, children aside, in the same order each time until it is touched. In LAYER_COLLISION,
     * space that no box covers counts as empty. */
    void (*walk)(struct source *source, enum layer layer, struct visitor *visitor);
    /* For CELL_DIVIDES. Returns their number. */
    size_t (*children)(struct source *source, const struct cell *cell, struct cell children[CELL_MAX_CHILDREN]);
    struct block_key (*level_key)(struct source *source, enum layer layer, const struct cell *cell, unsigned level,
                                  const struct form *form);
    /* A hash of a drawn cell's content, for its id in frames. It is asked only once something of the cell is built. May
     * be NULL, to go by the source's identity. */
    wc_id (*cell_identity)(struct source *source, const struct cell *cell);
    /* For a source with `has_drawn_images`: the cell of an image that a material names, for level_key(). Its errors
     * are in units of uv, and its box is not used. False for an image that `walk` offers instead. */
    bool (*find_image)(struct source *source, wc_id id, struct cell *cell);
    /* The same for a view whose images are decoded. With CELL_OPTIONAL, geometry does not wait for the image, and each
     * of its levels costs as much to build as the finest. */
    bool (*find_decoded_image)(struct source *source, wc_id id, struct cell *cell);
    /* False when there is no such asset. May be NULL. */
    bool (*asset_key)(struct source *source, const struct asset_request *request, struct block_key *key,
                      struct error *error);
    /* The box of the cell that a block is of; false for one of no cell. May be NULL: maps of what is in memory then
     * show only the cells that views want. */
    bool (*locate)(struct source *source, struct block_key key, struct box *box);
    /* Used until the block has been planned. It is asked often, so it must be cheap. */
    struct estimate (*estimate)(struct source *source, struct block_key key);
    /* What the block is sure to take, so that a view far too large is told at once. May be NULL, for 0. */
    uint64_t (*least_bytes)(struct source *source, struct block_key key);

    /* What those blocks are known to have yet to read, each byte once. It says why a view is late. May be NULL. */
    struct reads (*reads_left)(struct source *source, const struct unbuilt *blocks, size_t count);

    struct task *(*start)(struct source *source, struct block_key key);
    /* Called again after task_wake(), and when the priority changes. Lower is sooner: see stream/priority.h.
     * NULL for a source without inputs. */
    enum gathering (*gather)(struct task *task, uint32_t priority, struct error *error);
    bool (*plan)(struct task *task, struct plan *plan, struct error *error);
    bool (*fill)(struct task *task, struct fill *fill, struct error *error);
    void (*end)(struct task *task);

    /* It has just taken the place of `last`, which has the same ops, and none of its own blocks has been asked for.
     * See source_move_blocks(). May be NULL. */
    void (*succeed)(struct source *source, struct source *last);

    /* Once its world has let go of it, and no frame holds a block of it. */
    void (*destroy)(struct source *source);
};

/* The start of a source's own struct. A key's block never changes: a new version of a file is a new source. */
struct source {
    const struct source_ops *ops;
    wc_id identity; /* a hash of all that its content depends on; cells' ids come from it */
    struct box box;
    bool is_partial;       /* more cells are to come: see source_touch(), and `box` in struct member */
    bool has_drawn_images; /* some of its images are wanted only for the draws that use them */
    bool has_drawn_layers; /* the same of those that vertices' layers use, under compact meshes and decoded images */
    bool lends_images;     /* other sources' draws name its images: see find_decoded_image() */
    bool is_packed;        /* its blocks take far fewer bytes to fetch than they hold */
    bool takes_edits;      /* its keys change with stream_world_revise(), and its blocks need no network */
    struct block_table *table; /* the stream's */
};

static inline float source_playable_fineness(const struct source *source)
{
    return source->is_packed ? PACKED_PLAYABLE_FINENESS : 1;
}

/* A place in a world's list of sources, which frames name by its index. */
struct member {
    struct source *source; /* NULL while it opens, and if it cannot */
    const char *error;     /* why there is no source; NULL while it opens */
    /* Where the cells lie that it does not offer yet: all of them without a source, and the rest of a partial one's.
     * Only views that reach this box have a hole, and only in it is collision not resident. An empty box means that
     * nothing is missing. Without `has_box` they may lie anywhere. */
    bool has_box;
    struct box box;
    bool is_remote;   /* what it reads comes over the link, unless the disk cache has it */
    bool is_deferred; /* it has no source, and is left unopened until member_wanted() is called */
};

/* Says which of a source's blocks its successor would build just the same. */
struct block_mover {
    /* Changes the key to the successor's. False if that has no such block. */
    bool (*rename)(struct block_mover *mover, struct block_key *key);
    /* The block has moved. Its bytes stay as they are, but its contents may be corrected for its new key. */
    void (*moved)(struct block_mover *mover, struct block_key key, struct contents *contents);
    /* Whether a block may move though one of its draws has this material. NULL if any may. */
    bool (*keeps_material)(struct block_mover *mover, struct block_key key, const wc_material *material);
};

/* For `succeed`. Moves each whole block that can be renamed, if all its needs can. It stays where it is in the arena,
 * and in the frames that hold it. */
void source_move_blocks(struct source *to, struct source *from, struct block_mover *mover);

/* An input of the task has arrived or failed. */
void task_wake(struct task *task);
/* What was unavailable may be there now. */
void source_retry(struct source *source);
/* It offers other cells, boxes or keys than before. With `new_revision`, each view gets all of that in one frame. */
void source_touch(struct source *source, bool new_revision);

#endif
