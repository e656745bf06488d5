/* Finds which of many ranges, of any lengths and overlapping or not, meet a short one. All zeroes is an empty index.
 * Callers own the spans. One thread at a time. */
#ifndef FETCH_SPANS_H
#define FETCH_SPANS_H

#include "base/map.h"
#include "store/ranges.h"

enum {
    SPAN_LEVELS = 13
};

struct indexed_span {
    struct byte_range range; /* not empty, and below 2^63 */
    struct indexed_span *previous, *next;
};

struct spans {
    struct map cells;
    size_t counts[SPAN_LEVELS];
    VECTOR(struct indexed_span *) found;
};

void spans_add(struct spans *spans, struct indexed_span *span);
void spans_remove(struct spans *spans, struct indexed_span *span);
/* Fills `found`, which stays as it is until the next call of this. */
void spans_find(struct spans *spans, struct byte_range range);
void spans_free(struct spans *spans);

#endif
