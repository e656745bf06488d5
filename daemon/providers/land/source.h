/* Land is several sources, so that a change to one pack rebuilds nothing else: its drawn chunks, its solids, its
 * images, and one for each scatter pack. This is what they have in common. Each holds its terrain and its editor, and
 * is called as stream/source.h says. */
#ifndef PROVIDERS_LAND_SOURCE_H
#define PROVIDERS_LAND_SOURCE_H

#include "providers/models.h"
#include "providers/object_cache.h"

/* Land never ends in any useful sense, so a view of "everything" must stop somewhere. */
#define LAND_HORIZON_M 100000.0f

enum {
    ROOT_M = CHUNK_QUADS << CHUNK_TOP_LEVEL, /* the side of the coarsest chunks */
    REMEMBERED_ROOTS = 4096,
};

/* What a block key stands for. */
struct land_key {
    bool is_models; /* the meshes and materials that the source's instances draw */
    unsigned level; /* of a chunk, or a pack's LOD */
    uint32_t attributes;
    int32_t i, j;
    uint32_t stamp; /* a hash of the edits that it is built from, which is 0 where there are none */
};

/* The edits that one block is built from. */
struct block_edits {
    uint64_t land_hash, objects_hash;
    bool is_unknown; /* the editor is still looking for its objects */
};

struct land_source {
    struct generated_source generated;
    struct terrain *terrain;
    /* Of the block for a square, as they are now. NULL for a source that edits do not change. */
    struct block_edits (*edits_of)(const struct land_source *source, struct land_key key, struct rect square);
    const struct error *absence; /* or NULL. With one, none of its blocks can be built */
    struct overhang overhang;    /* of its cells */
    double depth_m;              /* that its cells reach down to at least */
    struct model_set models;
    struct object_cache objects; /* unused without its kinds, which only the solids of a world with a save have */
    struct map unreaching;       /* for those solids: see land_solids_follow() */
    size_t pack;
    bool divides;  /* a key's level then says how wide its square is */
    double side_m; /* of its cells, or of their roots: a power of two */
    struct root_top {
        bool is_known;
        int32_t i, j;
        float highest_m;
    } * roots; /* REMEMBERED_ROOTS of them */
};

/* Each describes a source, for land_source_new(). `kinds` is NULL in a world without a save. */
struct land_source land_chunks(struct terrain *terrain);
struct land_source land_solids(struct terrain *terrain, struct kinds *kinds);
struct land_source land_images(struct terrain *terrain);
struct land_source land_pack(struct terrain *terrain, size_t pack);

/* `editor` may be NULL. */
struct land_source *land_source_new(const struct land_source *description, struct editor *editor);

/* Call it at every change, for a source whose `objects` has kinds. */
void land_solids_follow(struct land_source *source, const struct world_change *change);

/* For such a source: the chunks whose objects may reach into a block. The caller frees the list. */
group_list land_solids_object_chunks(const struct land_source *source, struct land_key key);

/* ---- For those four ---- */

static inline struct land_source *land_source_of(struct source *source)
{
    return CONTAINER_OF(source, struct land_source, generated.source);
}

void land_source_destroy(struct source *source);

/* Offers a cell like `pattern` for each square of the source's side that the visitor wants. */
void land_source_walk(struct land_source *source, struct cell pattern, struct visitor *visitor);
struct cell land_source_cell(struct land_source *source, struct cell pattern, int32_t i, int32_t j, double side_m);
bool land_source_locate(struct source *source, struct block_key key, struct box *box);

/* Of what edits have done to a pack's instances within a rectangle. */
uint64_t land_pack_edits_hash(const struct land_source *source, size_t pack, struct rect rect);

struct block_key land_key_write(struct land_key key);
struct land_key land_key_read(struct block_key key);
/* A cell's number holds its square's place and side. */
struct land_key land_key_of_cell(const struct cell *cell, unsigned level, uint32_t attributes);
/* Writes a key with the stamp that it has now. */
struct block_key land_key_stamped(const struct land_source *source, struct land_key key);

struct land_task {
    struct generated_task generated;
    struct land_source *source;
    struct land_key key;
    wc_id id;         /* of its block: a hash of all that went into it */
    struct land land; /* with the edits of `state` */
    struct save_state *state;
    VECTOR(struct object_lease) objects;
    struct chunk *chunk;
    instance_batches batches;
    struct obstacles *obstacles;
    struct cell_bvh *bvh;
};

struct task *land_task_start(struct source *source, struct block_key key);
/* Gives the task its edited land, and its objects. */
enum gathering land_task_gather(struct task *task, uint32_t priority, struct error *error);
void land_task_end(struct task *task);

/* The ops that are the same for chunks, solids and packs. */
#define LAND_SOURCE_OPS                                                                                       \
    .locate = land_source_locate, .start = land_task_start, .gather = land_task_gather, .end = land_task_end, \
    .destroy = land_source_destroy

/* Adds its instances to a plan. */
void land_task_plan_batches(const struct land_task *task, const instance_batches *batches, struct plan *plan);

static inline struct land_task *land_task_of(struct task *task)
{
    return CONTAINER_OF(task, struct land_task, generated.task);
}

#endif
