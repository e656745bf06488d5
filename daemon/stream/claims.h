/* What the two halves of a selector share. selector.c finds the cells, and claims.c claims their blocks. Nothing else
 * includes it. A view owns its selector. The loop's thread only. */
#ifndef STREAM_CLAIMS_H
#define STREAM_CLAIMS_H

#include "stream/reach.h"
#include "stream/selection.h"

enum {
    MAX_EFFORT = 1 << 22 /* of one attempt's distances */
};

/* What the view's last selection made of a cell. */
struct history {
    bool is_known, divided;
    uint8_t level;
    uint8_t granted_level; /* the finest, or NO_LEVEL */
    bool children_granted;
    uint8_t edits;
    const struct block *first_block; /* or NULL */
};

/* A cell that has its first claim, and not yet those on finer levels and children. */
struct unrefined {
    uint32_t entry;
    struct nearness nearness;
    struct history history;
};

/* What an attempt has found so far. */
struct attempt {
    enum layer layer;
    uint32_t source_index;
    bool has_begun_layer;
    enum {
        WALKING,
        PAUSED,
        SEEKING /* for `last_visited` */
    } mode;
    struct cell last_visited;
    uint64_t image_bytes;
    uint64_t least_bytes[2]; /* of required claims, by `is_detail`; counted only once `keys` are put off */
    size_t detail_entries;
    float farthest_m, farthest_detail_m;
    size_t looked_up, indexed; /* of `keys`, and of entries */
};

struct selector {
    struct visitor visitor;
    struct selection *selection;
    struct selection *last;
    /* A selection is mostly like the last, so these follow it through that, and save most look-ups. */
    size_t last_entry, last_claim;
    struct selection_input input;
    struct form form;
    float metres_per_error; /* a level is good enough from its error times this */
    size_t most_entries;

    struct attempt attempt;
    struct source *source;
    struct reach reach;
    VECTOR(struct unrefined) unrefined; /* a stack */
    /* Of the last claims. An attempt that may yet be given up makes no block records: they are looked up at its end. */
    VECTOR(struct block_key) keys;
    uint64_t pause_at_effort;
};

static inline struct entry *selector_entry(const struct selector *selector, uint32_t index)
{
    return &selector->selection->entries.items[index];
}

static inline bool selector_has_too_many_cells(const struct selector *selector)
{
    const struct selection *selection = selector->selection;
    return selection->entries.count > selector->most_entries ||
           selection->entries.count + selection->unknown.count > MAX_ENTRIES || selector->reach.effort > MAX_EFFORT;
}

static inline bool selector_overflows(const struct selector *selector)
{
    /* Detail counts half, so that what is left of it after a cut can still fill the budget. */
    const uint64_t *least_bytes = selector->attempt.least_bytes;
    return selector_has_too_many_cells(selector) ||
           (selection_is_large(selector->selection) &&
            least_bytes[false] + least_bytes[true] / 2 > selector->input.budget_bytes);
}

static inline uint64_t selector_effort(const struct selector *selector)
{
    return selector->selection->effort + selector->reach.effort;
}

static inline bool selector_should_pause(const struct selector *selector)
{
    return selector_effort(selector) >= selector->pause_at_effort;
}

/* Adds a cell that a source offers, if it is within reach, with its claims. Its children are left in `unrefined`. */
void claim_cell(struct selector *selector, const struct cell *cell);
/* Goes on with those. False if it has to pause first. */
bool claim_unrefined(struct selector *selector);

#endif
