/* Blocks: what is known of each, who holds it, and which leave the arena when room is needed. */
#ifndef STREAM_BLOCK_H
#define STREAM_BLOCK_H

#include "arena/arena.h"
#include "base/list.h"
#include "base/map.h"
#include "stream/contents.h"

enum presence {
    BLOCK_ABSENT,
    BLOCK_GROWING, /* it has its memory, and some of its contents */
    BLOCK_WHOLE,
};

/* From the least to the most final. */
enum block_error {
    BLOCK_OK,
    BLOCK_ERROR_UNAVAILABLE,
    BLOCK_ERROR_PERMANENT,
    BLOCK_ERROR_NOT_FOUND,
};

struct needed {
    struct block *block;
    bool shown;
};

struct block {
    /* The ledger's. */
    uint64_t ledger_stamp, charged_bytes;
    uint32_t charges;
    bool charged_as_detail;

    uint32_t wants; /* by the latest grant, and by wanted blocks in the arena that need it */
    uint8_t presence, error;
    bool planned; /* `bytes` and `needs` are known, and stay so when it is evicted */
    uint64_t bytes;
    VECTOR(struct needed) needs;

    bool is_detail;
    uint8_t idle_ticks;
    uint32_t references; /* by frames, and by blocks in the arena that need it */
    uint32_t parents;    /* blocks that list it in `needs` */
    uint64_t seen_pass;  /* the last in which it was looked up */
    uint64_t stamp;      /* for whoever is walking blocks now */
    struct list link;    /* in `wanted` or `unwanted`, from when it has memory */
    uint64_t ticket;     /* taken when it joined `unwanted` */
    struct run run;
    struct contents contents; /* with those of the needs that it shows */
    uint32_t edition;         /* rises as the contents grow */

    /* The scheduler's. */
    uint64_t requested_pass;
    uint32_t priority;
    bool watched;
    struct work *work;

    struct block_table *table;
    struct block_key key;
    struct block *same_hash;
    char *why; /* of the fault */
};

/* One source's blocks. */
struct block_table {
    struct source *source;
    struct stream_world *world; /* NULL once that has let go of it */
    struct blocks *blocks;
    struct map records;
    size_t next_to_forget; /* a slot of that */
    struct list link;

    /* The scheduler's. */
    struct scheduler *scheduler;
    uint64_t window_bytes;
    uint32_t window_tasks;
};

/* How much of the arena blocks may take. The rest is for frames. */
struct limits {
    uint64_t all_bytes, detail_bytes;
};

struct blocks {
    struct arena *arena;
    struct limits limits;
    struct list tables;
    struct list wanted;
    struct list unwanted[2]; /* by `is_detail`, and in the order of their tickets */
    uint64_t pass, last_stamp, last_ticket;
    uint64_t all_bytes, detail_bytes, wanted_bytes; /* in the arena */
    size_t count, count_after_forgetting;
    uint64_t forgetting_pass; /* in which that began, or 0 */
    uint64_t paused_until_ns; /* no block gets memory before this */
    uint64_t built, evicted, hits;
};

void blocks_init(struct blocks *blocks, struct arena *arena);

struct block_table *block_table_new(struct blocks *blocks, struct source *source);
/* Evicts what it can. Once nothing is left, it destroys the table and its source. No view may still point into it. */
void block_table_drain(struct block_table *table);

/* Finds a block's record, or makes it. */
struct block *block_of(struct block_table *table, struct block_key key);
/* The same, and quicker if it is `likely`, which may be NULL. */
struct block *block_of_likely(struct block_table *table, struct block_key key, struct block *likely);
void block_take_plan(struct block *block, const struct plan *plan);
void block_set_error(struct block *block, enum block_error error, const char *why);
/* They are counted. A block in the arena passes them on to its needs, so that wanting it again costs one step. */
void block_want(struct block *block, bool is_detail);
void block_unwant(struct block *block);

static inline bool block_is_wanted(const struct block *block)
{
    return block->wants;
}

/* Finds a wanted block's memory, evicting what nobody wants, and holds its needs. False when there is no room now. */
bool block_allot(struct block *block, struct allotment *allotment);
/* Undoes that and ends the block's work, when arena_prepare() has failed. The system gets back all that nobody wants,
 * and for a moment there is no room for any block. */
void block_pages_refused(struct block *block);
/* Finds memory for a frame, ready to be written. The run is empty when there is no room. */
struct run blocks_allot_for_frame(struct blocks *blocks, uint64_t bytes);

/* Evicts what nobody wants until the rest is within the limits, or nothing more can go. */
void blocks_shrink(struct blocks *blocks);
/* Evicts what nobody has wanted or held for `ticks` calls. True while some that nobody wants is left. */
bool blocks_age(struct blocks *blocks, unsigned ticks);

/* Whether the records of absent blocks have piled up. */
bool blocks_should_forget(const struct blocks *blocks);
/* Those that are not looked up from this pass on may go, so every view must have been selected in it. */
void blocks_start_forgetting(struct blocks *blocks);
/* Drops a few. True while there are more to look at. */
bool blocks_forget_some(struct blocks *blocks);

#endif
