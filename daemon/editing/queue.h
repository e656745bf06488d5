/* Runs reads of a save on a worker, one at a time, and runs them again after transient errors. The caller owns each
 * job, and keeps it until `done` has run. Only the loop's thread may call it. */
#ifndef EDITING_QUEUE_H
#define EDITING_QUEUE_H

#include "base/backoff.h"
#include "base/pool.h"
#include "save/save.h"

#define RETRY_FOR_EVER UINT32_MAX

struct save_job {
    bool (*run)(struct save_job *job, struct save *save, struct error *error); /* on a worker */
    /* On the loop, with NULL for success. It may free the job. */
    void (*done)(struct save_job *job, const struct error *error);
    uint32_t retries; /* that are left */
    bool is_urgent;   /* goes ahead of those that are not */

    /* The queue's. */
    struct save_queue *queue;
    struct backoff backoff;
    struct timer retry;
    struct list link;
};

struct save_queue {
    struct loop *loop;
    struct pool *pool;
    struct save *save;
    /* After each run, and that job's `done` if it came to that. It may free a queue that is closed and idle. */
    void (*ran)(struct save_queue *queue, const struct error *error);

    struct list urgent, ordinary, resting;
    struct save_job *running;
    struct job job;
    bool ok, is_closed;
    struct error error;
};

/* The caller has filled in the first four fields. */
void save_queue_init(struct save_queue *queue);
void save_queue_push(struct save_queue *queue, struct save_job *job);
/* Ends every job but the one that is running with that error. Nothing more may be pushed. */
void save_queue_close(struct save_queue *queue, const struct error *error);

#endif
