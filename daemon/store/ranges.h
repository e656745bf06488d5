/* Sets of byte ranges. All zeroes is an empty one; free it with VECTOR_FREE(). One thread at a time. */
#ifndef STORE_RANGES_H
#define STORE_RANGES_H

#include "base/vector.h"

/* From `start` up to, and without, `end`. */
struct range {
    uint64_t start, end;
};

/* A vector whose ranges ascend, and neither touch nor are empty. */
struct ranges {
    struct range *items;
    size_t count, capacity;
};

static inline uint64_t range_length(struct range range)
{
    return less_or_zero(range.end, range.start);
}

/* Its length is 0 where they do not meet. */
static inline struct range range_common(struct range a, struct range b)
{
    return (struct range){max_u64(a.start, b.start), min_u64(a.end, b.end)};
}

void ranges_add(struct ranges *set, struct range range);
/* Returns how many of its bytes were in the set. */
uint64_t ranges_remove(struct ranges *set, struct range range);
uint64_t ranges_total(const struct ranges *set);

/* The first run of `within` that is in the set, or that is not. Its length is 0 where there is none. */
struct range ranges_first_in(const struct ranges *set, struct range within);
struct range ranges_first_gap(const struct ranges *set, struct range within);

static inline bool ranges_meet(const struct ranges *set, struct range range)
{
    return range_length(ranges_first_in(set, range)) > 0;
}

#endif
