#include "store/ranges.h"

static size_t first_ending_after(const struct byte_ranges *set, uint64_t offset)
{
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->items[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Puts `count` ranges in the place of those from `first` up to `last`. */
static void replace(struct byte_ranges *set, size_t first, size_t last, const struct byte_range *with, size_t count)
{
    size_t after = set->count - last;
    VECTOR_RESERVE(set, first + count + after);
    memmove(set->items + first + count, set->items + last, after * sizeof *with);
    memcpy(set->items + first, with, count * sizeof *with);
    set->count = first + count + after;
}

void ranges_add(struct byte_ranges *set, struct byte_range range)
{
    if (!range_length(range))
        return;
    size_t first = range.start ? first_ending_after(set, range.start - 1) : 0;
    size_t last = first;
    for (; last < set->count && set->items[last].start <= range.end; last++) {
        range.start = min_u64(range.start, set->items[last].start);
        range.end = max_u64(range.end, set->items[last].end);
    }
    replace(set, first, last, &range, 1);
}

uint64_t ranges_remove(struct byte_ranges *set, struct byte_range range)
{
    size_t first = first_ending_after(set, range.start);
    size_t last = first;
    uint64_t removed = 0;
    for (; last < set->count && set->items[last].start < range.end; last++)
        removed += range_length(range_common(set->items[last], range));
    if (!removed)
        return 0;
    struct byte_range left[2];
    size_t count = 0;
    if (set->items[first].start < range.start)
        left[count++] = (struct byte_range){set->items[first].start, range.start};
    if (set->items[last - 1].end > range.end)
        left[count++] = (struct byte_range){range.end, set->items[last - 1].end};
    replace(set, first, last, left, count);
    return removed;
}

uint64_t ranges_total(const struct byte_ranges *set)
{
    uint64_t total = 0;
    VECTOR_EACH (range, set)
        total += range_length(*range);
    return total;
}

struct byte_range ranges_first_in(const struct byte_ranges *set, struct byte_range within)
{
    size_t at = first_ending_after(set, within.start);
    return at < set->count ? range_common(set->items[at], within) : (struct byte_range){0, 0};
}

struct byte_range ranges_first_gap(const struct byte_ranges *set, struct byte_range within)
{
    size_t at = first_ending_after(set, within.start);
    if (at < set->count && set->items[at].start <= within.start)
        within.start = set->items[at++].end;
    if (at < set->count)
        within.end = min_u64(within.end, set->items[at].start);
    return within;
}
