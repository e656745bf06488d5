/* Grids of cells, each 16 times as coarse as the one before. A span is chained to the cell of its start, in the finest
 * grid whose cells are as long as it is, so it reaches into the next cell at most. */
#include "fetch/spans.h"

static unsigned shift_of(unsigned level)
{
    return 15 + 4 * level;
}

static unsigned level_of(const struct indexed_span *span)
{
    unsigned level = 0;
    while (range_length(span->range) >> shift_of(level))
        level++;
    return level;
}

static uint64_t cell_key(unsigned level, uint64_t cell)
{
    return cell * SPAN_LEVELS + level;
}

void spans_add(struct spans *spans, struct indexed_span *span)
{
    unsigned level = level_of(span);
    uint64_t key = cell_key(level, span->range.start >> shift_of(level));
    span->previous = NULL;
    span->next = map_get(&spans->cells, key);
    if (span->next)
        span->next->previous = span;
    map_put(&spans->cells, key, span);
    spans->counts[level]++;
}

void spans_remove(struct spans *spans, struct indexed_span *span)
{
    unsigned level = level_of(span);
    uint64_t key = cell_key(level, span->range.start >> shift_of(level));
    if (span->next)
        span->next->previous = span->previous;
    if (span->previous)
        span->previous->next = span->next;
    else if (span->next)
        map_put(&spans->cells, key, span->next);
    else
        map_remove(&spans->cells, key);
    spans->counts[level]--;
}

void spans_find(struct spans *spans, struct byte_range range)
{
    spans->found.count = 0;
    for (unsigned level = 0; level < SPAN_LEVELS && range_length(range); level++) {
        if (!spans->counts[level])
            continue;
        uint64_t last = (range.end - 1) >> shift_of(level);
        for (uint64_t cell = less_or_zero(range.start >> shift_of(level), 1); cell <= last; cell++)
            for (struct indexed_span *span = map_get(&spans->cells, cell_key(level, cell)); span; span = span->next)
                if (range_length(range_common(span->range, range)))
                    VECTOR_PUSH(&spans->found, span);
    }
}

void spans_free(struct spans *spans)
{
    map_free(&spans->cells);
    VECTOR_FREE(&spans->found);
}
