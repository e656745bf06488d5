/* Which bytes the next request asks for: those of the most urgent reads, each joined with its neighbours in the file.
 * The caller owns the ranges. Only the loop's thread may call it. */
#ifndef FETCH_PLAN_H
#define FETCH_PLAN_H

#include "fetch/read.h"

struct plan_limits {
    uint64_t bytes;
    size_t ranges;
    uint64_t free_gap_bytes; /* a gap this short costs less than another range would */
    uint64_t paid_gap_bytes; /* one this short is bridged while the version has bytes to spare */
};

/* The most urgent read with bytes to ask for, or NULL. */
struct pending_read *plan_first(struct version *version);
/* Adds the next request's ranges, all of one tier, to `ranges`, and marks them as in flight. */
void plan_request(struct version *version, const struct plan_limits *limits, struct byte_ranges *ranges);

#endif
