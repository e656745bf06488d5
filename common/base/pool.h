/* Worker threads. Only the loop's thread calls these. The caller owns each job, and keeps it and its inputs still
 * from pool_submit() until `done` has run. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "base/loop.h"

struct pool;

struct job {
    void (*run)(struct job *job);  /* on a worker */
    void (*done)(struct job *job); /* then on the loop */
    bool urgent;                   /* goes ahead of waiting jobs that are not */
    struct list link;
};

/* The workers run below the caller's CPU priority, so that they yield to the game. `name` shows in top(1), and lasts.
 */
struct pool *pool_new(struct loop *loop, unsigned workers, const char *name, struct error *error);
/* For jobs that may block for long, such as a save's: none waits for another. It has one worker, starts another
 * whenever none is idle, and lets the extra ones go once they have been idle for a while. */
struct pool *pool_new_growing(struct loop *loop, const char *name, struct error *error);
/* Drains it first. */
void pool_free(struct pool *pool);

void pool_submit(struct pool *pool, struct job *job);
unsigned pool_workers(const struct pool *pool);
/* Returns once every job has run and is done, those that `done` submits included. */
void pool_drain(struct pool *pool);

#endif
