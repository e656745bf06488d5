/* Adds up what a set of blocks costs, with their needs, counting each once. It keeps its marks in the blocks, so
 * starting one ends the one before. */
#ifndef STREAM_LEDGER_H
#define STREAM_LEDGER_H

#include "stream/block.h"

struct ledger {
    uint64_t stamp;
    bool known_only; /* blocks that have not been planned count as their least, where otherwise they are estimated */
    uint64_t all_bytes, detail_bytes;
    VECTOR(struct block *) touched;
};

/* Keeps the memory of an earlier start. All zeroes will do for the first. */
void ledger_start(struct ledger *ledger, struct blocks *blocks, bool known_only);
/* A block keeps the class of its first charge. */
void ledger_charge(struct ledger *ledger, struct block *block, bool is_detail);
/* Takes back one charge. */
void ledger_refund(struct ledger *ledger, struct block *block);

static inline bool ledger_is_within(const struct ledger *ledger, struct limits limits)
{
    return ledger->all_bytes <= limits.all_bytes && ledger->detail_bytes <= limits.detail_bytes;
}

/* Makes what is charged the blocks that are wanted in this pass. */
void ledger_commit(const struct ledger *ledger);

#endif
