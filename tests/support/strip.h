/* A source for testing the stream: a row of cells along x, whose inputs arrive when the test says so. Each block is
 * filled with its key, and draws once. */
#ifndef SUPPORT_STRIP_H
#define SUPPORT_STRIP_H

#include "base/list.h"
#include "stream/source.h"

#define STRIP_CELL_M 100.0
#define STRIP_BLOCK_BYTES (64 * KIB) /* at the coarsest level; each finer one is four times that */

enum {
    STRIP_LEVELS = 3,
    STRIP_COLLISION = STRIP_LEVELS, /* this and the next two as a key's `what` */
    STRIP_TRIM,
    STRIP_COMMON,
};

struct strip {
    struct source source;
    uint64_t cell_count;
    /* With a depth, cells have one level and halve that many times. A half's number is its parent's times 2, or that
     * plus 1, and a whole cell's starts with a 1 bit above any index. */
    unsigned depth;
    bool has_groups; /* the cells that halve are CELL_GROUP */
    bool inherits;   /* it takes two in three of the blocks of a strip of the same shape that it replaces */
    /* Level 0 then shows a trim of its own, and refers to one block that all cells have in common. Each is as large as
     * a coarsest level. */
    bool has_needs;
    double estimate_scale; /* how wrong its estimates are */

    unsigned held_levels;                    /* a bit for each `what` whose inputs do not arrive */
    uint64_t damaged_cell, unavailable_cell; /* its number + 1, or 0 */
    /* While these are set, that step fails with a transient error: for every key, or with `chance` for one in that
     * many. */
    bool gather_fails, plan_fails, fill_fails;
    unsigned chance;
    uint64_t seed;
    uint64_t edits; /* every key changes with it */
    bool uses_workers;
    bool has_least_bytes;
    bool has_shapes; /* one in each cell's collision */
    struct list tasks;
    size_t task_count;
    VECTOR(struct block_key) filled; /* in order */
    bool *destroyed;
};

struct strip *strip_new(uint64_t cell_count, wc_id identity);
void strip_hold(struct strip *strip, unsigned levels);

#endif
