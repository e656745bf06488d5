/* Sets of byte ranges. All zeroes is an empty one; free it with VECTOR_FREE(). One thread at a time. */
#ifndef STORE_RANGES_H
#define STORE_RANGES_H

#include "base/vector.h"

/* From `start` up to, and without, `end`. */
struct byte_range {
    uint64_t start, end;
};

/* A vector whose ranges ascend, and neither touch nor are empty. */
struct byte_ranges {
    struct byte_range *items;
    size_t count, capacity;
};

static inline uint64_t range_length(struct byte_range range)
{
    return less_or_zero(range.end, range.start);
}

/* Its length is 0 where they do not meet. */
static inline struct byte_range range_common(struct byte_range a, struct byte_range b)
{
    return (struct byte_range){max_u64(a.start, b.start), min_u64(a.end, b.end)};
}

void ranges_add(struct byte_ranges *set, struct byte_range range);
/* Returns how many of its bytes were in the set. */
uint64_t ranges_remove(struct byte_ranges *set, struct byte_range range);
uint64_t ranges_total(const struct byte_ranges *set);

/* The first run of `within` that is in the set, or that is not. Its length is 0 where there is none. */
struct byte_range ranges_first_in(const struct byte_ranges *set, struct byte_range within);
struct byte_range ranges_first_gap(const struct byte_ranges *set, struct byte_range within);

static inline bool ranges_meet(const struct byte_ranges *set, struct byte_range range)
{
    return range_length(ranges_first_in(set, range)) > 0;
}

#endif
