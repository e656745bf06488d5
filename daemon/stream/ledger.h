/* Adds up what a set of blocks costs, with their needs, counting each once. It keeps its marks in the blocks, so
 * starting one ends the one before.
 *
 * The stream owns its one ledger. The loop's thread only. */
#ifndef STREAM_LEDGER_H
#define STREAM_LEDGER_H

#include "stream/block.h"

enum costing {
    COST_ESTIMATED, /* where a block has not been planned */
    COST_KNOWN,     /* such a block counts as the least that it can be */
    /* Never below COST_ESTIMATED, and far quicker: all that is in the arena and wanted counts from the start, so those
     * blocks' needs are not gone through. `detail_bytes` means nothing. */
    COST_AT_MOST,
    /* What would come on top of the last commit: a wanted block is free, and so are the needs that it has found since.
     */
    COST_ADDED,
};

struct ledger {
    uint64_t stamp;
    enum costing costing;
    uint64_t all_bytes, detail_bytes;
    VECTOR(struct block *) touched;
    VECTOR(struct block *) committed;
};

/* Keeps the memory of an earlier start. All zeroes will do for the first. */
void ledger_start(struct ledger *ledger, struct blocks *blocks, enum costing costing);
/* A block keeps the class of its first charge. */
void ledger_charge(struct ledger *ledger, struct block *block, bool is_detail);
/* Takes back one charge. Not for COST_AT_MOST or COST_ADDED. */
void ledger_refund(struct ledger *ledger, struct block *block);

static inline bool ledger_is_within(const struct ledger *ledger, struct limits limits)
{
    return ledger->all_bytes <= limits.all_bytes && ledger->detail_bytes <= limits.detail_bytes;
}

/* Wants what is charged, in place of what the last commit did. */
void ledger_commit(struct ledger *ledger);
/* Wants it as well. */
void ledger_commit_more(struct ledger *ledger);
/* Gives back the room that its lists had to grow in. It ends the sum that was under way. */
void ledger_shrink(struct ledger *ledger);
/* Nothing is wanted after it. */
void ledger_free(struct ledger *ledger);

#endif
