/* A set of free runs of addresses, kept in order with neighbours joined. All zeroes is an empty one. The caller
 * owns it, and frees its list. One thread at a time. */
#ifndef ARENA_RUNS_H
#define ARENA_RUNS_H

#include "base/vector.h"

struct arena_run {
    uint64_t offset, bytes;
};

struct runs {
    VECTOR(struct arena_run) list;
    uint64_t bytes;
};

/* `run` overlaps none that the set has. */
void runs_add(struct runs *runs, struct arena_run run);

/* Cuts `bytes` from the shortest run that has them. The result is empty when none does. */
struct arena_run runs_take(struct runs *runs, uint64_t bytes);

/* Cuts up to `bytes` from the shortest run of all, which is the least likely to be of use. The set is not empty. */
struct arena_run runs_take_scrap(struct runs *runs, uint64_t bytes);

/* Asserts that the runs are in order, apart, and add up to `bytes`. */
void runs_validate(const struct runs *runs);

#endif
