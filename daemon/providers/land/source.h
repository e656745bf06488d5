/* A land is several sources, so that a change to one pack rebuilds nothing else: its drawn chunks, its solids, its
 * images, its placed objects, and one for each scatter pack. This is what they have in common. */
#ifndef PROVIDERS_LAND_SOURCE_H
#define PROVIDERS_LAND_SOURCE_H

#include "editing/editor.h"

enum land_role {
    ROLE_IMAGES,
    ROLE_CHUNKS,
    ROLE_SOLIDS,
    ROLE_PACK,
    ROLE_OBJECTS,
};

/* Land never ends in any useful sense, so a view of "everything" must stop somewhere. */
#define LAND_HORIZON_M 100000.0f

struct land_source {
    struct source source;
    struct realm *realm;
    struct editor *editor; /* held, or NULL */
    enum land_role role;
    struct overhang overhang; /* of its cells */
    struct model parts;       /* those of the library that it draws */
    uint32_t attributes;      /* that any of those has */
    size_t pack;
    bool divides;  /* a key's level then says how wide its square is */
    double side_m; /* of its cells, or of their roots: a power of two */
};

/* Each holds the realm. */
struct source *land_chunks_new(struct realm *realm);
struct source *land_solids_new(struct realm *realm);
struct source *land_images_new(struct realm *realm);
struct source *land_pack_new(struct realm *realm, size_t pack);
struct source *land_objects_new(struct realm *realm);

/* Has edits laid over it. Takes NULL. */
void land_source_take_editor(struct land_source *source, struct editor *editor);

/* ---- For those five. ---- */

static inline struct land_source *land_source_of(struct source *source)
{
    return CONTAINER_OF(source, struct land_source, source);
}

/* Takes a filled-in value, and completes it. */
struct source *land_source_new(struct land_source value);
void land_source_destroy(struct source *source);

/* Offers a cell like `pattern` for each square of the source's side that the visitor wants. */
void land_source_walk(struct land_source *source, struct cell pattern, struct visitor *visitor);
struct cell land_source_cell(struct land_source *source, struct cell pattern, int32_t i, int32_t j, double side_m);

/* What a block key stands for. */
struct land_key {
    bool is_models; /* the meshes and materials that the source's instances draw */
    unsigned level; /* of a chunk, or a pack's LOD */
    uint32_t attributes;
    int32_t i, j;
    uint32_t stamp; /* see land_edits.h */
};

/* The level in the key of a district whose objects are still being looked for. */
#define LEVEL_UNKNOWN_OBJECTS 15

struct block_key land_key_write(struct land_key key);
struct land_key land_key_read(struct block_key key);
/* A cell's number holds its square's place and side. */
struct land_key land_key_of_cell(const struct cell *cell, unsigned level, uint32_t attributes);

bool land_source_locate(struct source *source, struct block_key key, struct box *box);

struct land_task {
    struct task task;
    const struct land_source *source;
    struct land_key key;
    wc_id id;         /* of its block: a hash of all that went into it */
    struct land land; /* with its edition's edits */
    struct edition *edition;
    object_list objects; /* within `read` */
    struct object_read *read;
    struct awaited awaited;
    struct chunk *chunk;
    crowd_list crowds;
    struct obstacles *obstacles;
    struct tree *tree;
};

struct task *land_task_start(struct source *source, struct block_key key);
void land_task_end(struct task *task);

static inline struct land_task *land_task_of(struct task *task)
{
    return CONTAINER_OF(task, struct land_task, task);
}

#endif
