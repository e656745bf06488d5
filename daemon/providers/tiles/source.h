/* The source of a world's tiles: a cell for each chunk, or for a group of chunks where they are crowded. An intricate
 * chunk's finest level and its collision only list its parts, whose keys hash what they are made from, so an edit
 * leaves the others as they are. It holds its editor and its style, and is called as stream/source.h says. */
#ifndef PROVIDERS_TILES_SOURCE_H
#define PROVIDERS_TILES_SOURCE_H

#include "providers/generated.h"
#include "tiles/grid.h"

/* Tasks hold one while composites are defined. Only the loop's thread holds and releases it. */
struct shared_palette {
    unsigned references;
    struct tile_palette palette;
    uint64_t hashes[COMPOSITE_BUCKETS]; /* of the composites in each of an octree's buckets */
};

struct tiles_source {
    struct generated_source generated;
    struct tile_style *style;
    struct octree tree;
    struct octree_cursor cursor; /* in that tree */
    struct index *composites;    /* the save's, as the palette has them */
    struct shared_palette *palette;
    struct map loaded; /* every composite that a palette has had from the save, by its record's hash */
};

static inline wc_id tiles_identity(const struct tile_style *style)
{
    return hash_number(style->hash, WC_CELL_TILES);
}

struct tiles_source *tiles_source_new(struct editor *editor, struct tile_style *style);
/* Takes on the editor's state. Call it before the source is listed, and after every change. */
void tiles_source_follow(struct tiles_source *source);

/* ---- For its tasks ---- */

/* A block_key, taken apart. */
struct tiles_key {
    struct octree_place place;
    uint8_t level; /* of a chunk, or TILE_LEVELS for its collision; 0 for a group */
    bool is_part;
    struct tile_part part; /* or only a hash, of all that the block is made from; either is within TILES_KEY_HASH */
    uint32_t attributes;
};

#define TILES_KEY_HASH (((uint64_t)1 << 45) - 1)

struct block_key tiles_key_pack(struct tiles_key key);
struct tiles_key tiles_key_unpack(struct block_key key);

/* The node that is at a key's place now, or NULL. */
const struct octree_node *tiles_node(struct tiles_source *source, const struct tiles_key *key);
/* What a key that is not a part's has as its hash now. Its node is there. */
uint64_t tiles_hash(struct tiles_source *source, const struct tiles_key *key);

/* Takes NULL. */
void shared_palette_release(struct shared_palette *palette);

struct task *tiles_task_start(struct source *source, struct block_key key);
enum gathering tiles_task_gather(struct task *task, uint32_t priority, struct error *error);
bool tiles_task_plan(struct task *task, struct plan *plan, struct error *error);
bool tiles_task_fill(struct task *task, struct fill *fill, struct error *error);
void tiles_task_end(struct task *task);

#endif
