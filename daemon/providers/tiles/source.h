/* The source of a world's tiles: a cell for each chunk. A chunk's finest level and its collision only list its parts,
 * whose keys hash what they are made from, so an edit leaves the others as they are. */
#ifndef PROVIDERS_TILES_SOURCE_H
#define PROVIDERS_TILES_SOURCE_H

#include "editing/editor.h"
#include "providers/tiles/mirror.h"
#include "tiles/grid.h"

/* It holds both. */
struct source *tiles_source_new(struct editor *editor, struct tile_style *style);

/* ---- For its tasks ---- */

struct tiles_source {
    struct source source;
    struct editor *editor;
    struct tiles_mirror mirror;
};

/* A block_key, taken apart. */
struct tiles_key {
    uint64_t chunk;
    uint8_t level; /* or TILE_LEVELS, for collision */
    bool is_part;
    struct tile_part part; /* or only a hash, of all the chunk's tiles; either is within TILES_KEY_HASH */
    uint32_t attributes;
};

#define TILES_KEY_HASH (((uint64_t)1 << 45) - 1)

struct block_key tiles_key_pack(struct tiles_key key);
struct tiles_key tiles_key_unpack(struct block_key key);
/* What the key of a whole chunk's level has as its hash now. */
uint64_t tiles_chunk_hash(const struct tiles_mirror *mirror, uint64_t number, unsigned level);

struct task *tiles_task_start(struct source *source, struct block_key key);
enum gathering tiles_task_gather(struct task *task, uint32_t priority, struct error *error);
bool tiles_task_plan(struct task *task, struct plan *plan, struct error *error);
bool tiles_task_fill(struct task *task, struct fill *fill, struct error *error);
void tiles_task_end(struct task *task);

#endif
