/* Takes blocks through the steps that source.h describes, in order of priority. Each pass asks anew for every block
 * that it lacks, and the work on any other ends.
 *
 * It owns the tasks. The loop's thread only; it hands `plan` and `fill` to the pool. */
#ifndef STREAM_SCHEDULER_H
#define STREAM_SCHEDULER_H

#include "base/pool.h"
#include "stream/block.h"

struct scheduler {
    struct blocks *blocks;
    struct loop *loop;
    struct pool *pool, *slow_pool;
    uint64_t window_bytes; /* of inputs, that one source's tasks may have on their way or in hand */
    /* A block has been planned, has grown, is whole or has an error. With NULL: there was no room for one, or one has
     * changed and no job is left to run. */
    void (*changed)(struct scheduler *scheduler, const struct block *block);
    uint64_t most_slow_bytes; /* of heap, for all slow jobs together. One that needs more runs alone */
    bool starved;             /* a block waits for memory */

    uint64_t next_retry_ns; /* the soonest at which a block that this pass asked for may be retried; or 0 */

    VECTOR(struct block *) queue;
    size_t first; /* of those that are still in it */
    uint64_t next_sweep_ns;
    bool has_news; /* a block has changed since the last pass */
    struct list works;
    unsigned running, running_urgent; /* jobs */
    unsigned running_slow;            /* these are not among those */
    uint64_t slow_bytes;              /* their `heap_bytes` */
    uint64_t steps_taken;             /* on the loop */
    uint64_t usual_job_ns;
    struct timer timer;
};

/* Fill in the first seven fields before. */
void scheduler_init(struct scheduler *scheduler);
/* Ends all work, waiting for what is on a worker. */
void scheduler_stop(struct scheduler *scheduler);

/* What stands between a block and being whole. */
struct outlook {
    bool pending;               /* work is on its way */
    const struct block *failed; /* itself or a need, with the most final error, or being retried; or NULL */
};

struct block_request {
    uint32_t priority;
    const void *requester; /* those that differ share the workers fairly */
    bool watched;          /* a progressive view is waiting for it */
    bool may_use_reserve;
    bool is_kept; /* see scheduler_begin_partial() */
};

/* A pass calls begin, then request for each block, then commit. A block that is not wanted is only planned, which
 * tells its cost. */
void scheduler_begin(struct scheduler *scheduler);
typedef VECTOR(struct block *) block_queue;
/* The same for a pass that leaves some views out. Gives the blocks that were asked for as `is_kept` and are still to be
 * built, in a list for the caller to free. scheduler_request_again() asks for one just as before. */
block_queue scheduler_begin_partial(struct scheduler *scheduler);
void scheduler_request_again(struct scheduler *scheduler, struct block *block);
struct outlook scheduler_request(struct scheduler *scheduler, struct block *block, struct block_request request);
void scheduler_commit(struct scheduler *scheduler);

enum work_stage {
    WORK_IDLE, /* it has no task, or waits for its needs */
    WORK_READING,
    WORK_BUILDING, /* on a worker, or waiting for one */
    WORK_STARVED,  /* waiting for memory */
    WORK_STAGES,
};

/* For a block that is not whole. `task` is set to its task while that is reading, and to NULL otherwise. */
enum work_stage scheduler_stage(const struct block *block, const struct task **task);

/* Asserts its invariants, right after a commit. The blocks that it may work on have `stamp`. */
void scheduler_validate(const struct scheduler *scheduler, uint64_t stamp);

#endif
