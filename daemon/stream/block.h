/* Blocks: what is known of each, who refers to it, and which leave the arena when room is needed.
 *
 * Two counts keep a block in the arena. `wants` says that the latest grant includes it; `references` says that a frame
 * or another resident block points into it. A block with neither waits in an LRU list, and is evicted when the room is
 * needed. Its record outlives its memory, so that its true cost stays known.
 *
 * A table owns its records and its source. A block needs only blocks of its own table, unless those have moved on to a
 * later one. The loop's thread only. */
#ifndef STREAM_BLOCK_H
#define STREAM_BLOCK_H

#include "arena/arena.h"
#include "base/backoff.h"
#include "base/list.h"
#include "base/map.h"
#include "stream/contents.h"
#include "stream/rate.h"

enum presence {
    BLOCK_ABSENT,
    BLOCK_GROWING, /* it has its memory, and some of its contents */
    BLOCK_WHOLE,
};

/* From the least to the most final. */
enum block_error {
    BLOCK_OK,
    BLOCK_ERROR_TRANSIENT,   /* until `retry_at_ns` */
    BLOCK_ERROR_UNAVAILABLE, /* until source_retry() */
    BLOCK_ERROR_PERMANENT,
    BLOCK_ERROR_NOT_FOUND,
};

struct needed {
    struct block *block;
    bool shown;
};

/* A pass touches the first 64 bytes of every block that a view claims, so what it needs lies there or just after. */
struct block {
    struct block_table *table;
    struct block_key key;
    uint64_t seen_pass;  /* the last in which it was looked up */
    uint64_t stamp;      /* for whoever is walking blocks now */
    uint32_t wants;      /* by the latest grant, and by wanted blocks in the arena that need it */
    uint32_t references; /* by frames, and by blocks in the arena that need it */
    uint32_t generation; /* rises as the contents grow */
    uint8_t presence, error;
    bool is_detail;
    bool planned; /* `bytes` and `needs` are known, and stay so when it is evicted */

    /* The ledger's. */
    uint64_t ledger_stamp, charged_bytes;
    uint32_t charges;
    bool charged_as_detail;

    uint8_t idle_ticks;
    uint64_t bytes;
    VECTOR(struct needed) needs;
    struct contents contents; /* with those of the needs that it shows */
    struct arena_run run;
    struct list link; /* in `wanted` or `unwanted`, from when it has memory */
    uint64_t ticket;  /* taken when it joined `unwanted` */
    uint32_t parents; /* blocks that list it in `needs` */

    /* The scheduler's. */
    uint32_t priority, place; /* the second orders the queue among requesters */
    bool watched, is_urgent;
    bool is_kept;           /* a view that partial passes leave out has asked for it */
    bool may_use_reserve;   /* a modest owner has asked for it */
    bool is_on_worker;      /* so it cannot be evicted */
    struct backoff backoff; /* counts the transient errors since it was last built */
    uint64_t requested_pass;
    const void *requester; /* who gave it its priority */
    uint64_t retry_at_ns;
    struct work *work;

    struct block *same_hash;
    char *why; /* of its error, or of the last one while it is being retried */
};

/* One source's blocks. */
struct block_table {
    struct source *source;
    struct stream_world *world; /* NULL once that has let go of it */
    uint64_t place;             /* a hash of that world's name and of its index among the members */
    struct blocks *blocks;
    struct map records;
    size_t next_to_forget; /* a slot of that */
    struct list link;

    /* The scheduler's. */
    struct scheduler *scheduler;
    uint64_t window_bytes;
    uint32_t window_tasks;
    struct rate build_rates[2]; /* of one worker, by `is_slow` */
    uint64_t retrying_pass;     /* the last that asked for a block which is being retried */
};

/* How much of the arena blocks may take. The rest is for frames. */
struct limits {
    uint64_t all_bytes, detail_bytes;
};

struct blocks {
    struct arena *arena;
    void (*end_work)(struct work *work); /* of a block that is being evicted */
    struct limits limits;
    uint64_t common_bytes; /* within `limits.all_bytes`: the most, for a block that may not use all of the reserve */
    uint64_t last_reserve_bytes; /* the part that only modest clients may use */
    struct list tables;
    struct list wanted;
    struct list unwanted[2]; /* LRU lists, by `is_detail`, in the order of their tickets */
    uint64_t pass, last_stamp, last_ticket;
    uint64_t all_bytes, detail_bytes, wanted_bytes; /* in the arena */
    size_t count, count_after_forgetting;
    uint64_t forgetting_pass; /* in which that began, or 0 */
    uint64_t paused_until_ns; /* no block gets memory before this */
    uint64_t built, evicted, hits;
};

void blocks_init(struct blocks *blocks, struct arena *arena);

struct block_table *block_table_new(struct blocks *blocks, struct source *source);
bool blocks_have_old_tables(const struct blocks *blocks);
/* Evicts some blocks of the tables that have no world, and destroys each such table and its source once nothing is
 * left. No view may still point into them. True when it stopped early, and should be called again soon. */
bool blocks_drain_old_tables(struct blocks *blocks);

/* Finds a block's record, or makes it. */
struct block *block_of(struct block_table *table, struct block_key key);
/* The same, and quicker if it is `likely`, which may be NULL. */
struct block *block_of_likely(struct block_table *table, struct block_key key, struct block *likely);
void block_take_plan(struct block *block, const struct plan *plan);
void block_set_error(struct block *block, enum block_error error, const char *why);
/* They are counted. A block in the arena passes them on to its needs, so that wanting it again costs one step. */
void block_want(struct block *block, bool is_detail);
void block_unwant(struct block *block);

enum {
    PREFETCH_AHEAD = 12 /* blocks */
};

static inline void block_prefetch(const struct block *block)
{
    __builtin_prefetch(block);
    __builtin_prefetch(&block->ledger_stamp);
    __builtin_prefetch(&block->needs.count);
}

static inline void contents_prefetch(const struct block *block)
{
    for (size_t at = 0; at < offsetof(struct contents, maps); at += 64)
        __builtin_prefetch((const char *)&block->contents + at);
}

static inline bool block_is_wanted(const struct block *block)
{
    return block->wants;
}

static inline bool block_may_use_reserve(const struct block *block)
{
    return block->may_use_reserve && !block->is_detail;
}

static inline bool block_is_resident(const struct block *block)
{
    return !list_is_empty(&block->link);
}

/* A block with a transient error is only late, until it has failed for about a second. Then views are told that it has
 * failed, so that none waits for ever. It is still retried. */
static inline bool block_has_failed(const struct block *block)
{
    return block->error > BLOCK_ERROR_TRANSIENT || block->backoff.retries > 4;
}

/* Of two blocks that have an error or are being retried, the one whose error is more final. Takes NULL. */
static inline const struct block *block_worse(const struct block *a, const struct block *b)
{
    if (!a || !b)
        return a ? a : b;
    return block_has_failed(b) && (b->error > a->error || !block_has_failed(a)) ? b : a;
}

/* Finds a wanted block's memory, evicting what nobody wants, and holds its needs. False when there is no room now. */
bool block_allot(struct block *block, struct allotment *allotment);
/* Undoes that and ends the block's work. Nothing may refer to it. */
void block_discard(struct block *block);
/* The same when arena_prepare() has failed. The system gets back all that nobody wants,
 * and for a moment there is no room for any block. */
void block_pages_refused(struct block *block);
/* Finds memory for a frame, ready to be written. The run is empty when there is no room. */
struct arena_run blocks_allot_for_frame(struct blocks *blocks, uint64_t bytes);

/* Evicts what nobody wants until that much of the budget is free. False if that is not enough. */
bool blocks_have_room(struct blocks *blocks, uint64_t bytes);
/* As blocks_allot_for_frame(), where the caller prepares and settles it. If that fails, it releases the run and calls
 * blocks_back_off().
 */
struct arena_run blocks_allot_unprepared(struct blocks *blocks, uint64_t bytes, struct allotment *allotment);
void blocks_back_off(struct blocks *blocks);

/* Evicts what nobody wants until the rest is within the limits, or nothing more can go. */
void blocks_shrink(struct blocks *blocks);
/* Counts one tick of idleness, up to `ticks`, for the blocks that nobody wants. False if there are none. */
bool blocks_age(struct blocks *blocks, unsigned ticks);
/* Evicts some that have reached `ticks`. True when it stopped early. */
bool blocks_evict_idle(struct blocks *blocks, unsigned ticks);

/* Whether the records of absent blocks have piled up. */
bool blocks_should_forget(const struct blocks *blocks);
/* Those whose `seen_pass` is before this pass may go, so first set it in every block that a view points to. */
void blocks_start_forgetting(struct blocks *blocks);
/* Drops a few. True while there are more to look at. */
bool blocks_forget_some(struct blocks *blocks);

#endif
