#include "stream/ledger.h"

/* Far above any budget, and low enough that sums of it cannot wrap. */
#define MAX_COST_BYTES ((uint64_t)1 << 42)

void ledger_start(struct ledger *ledger, struct blocks *blocks, enum costing costing)
{
    ledger->stamp = ++blocks->last_stamp;
    ledger->costing = costing;
    ledger->all_bytes = costing == COST_AT_MOST ? blocks->wanted_bytes : 0;
    ledger->detail_bytes = 0;
    ledger->touched.count = 0;
}

static uint64_t cost_of(const struct ledger *ledger, const struct block *block)
{
    if (block->planned)
        return min_u64(block->bytes, MAX_COST_BYTES);
    struct source *source = block->table->source;
    if (ledger->costing == COST_KNOWN)
        return source->ops->least_bytes ? source->ops->least_bytes(source, block->key) : 0;
    return min_u64(source->ops->estimate(source, block->key).bytes, MAX_COST_BYTES);
}

void ledger_charge(struct ledger *ledger, struct block *block, bool is_detail)
{
    if (block->error >= BLOCK_ERROR_PERMANENT)
        return;
    if (block->ledger_stamp != ledger->stamp) {
        block->ledger_stamp = ledger->stamp;
        block->charges = 0;
        VECTOR_PUSH(&ledger->touched, block);
    }
    if (block->charges++)
        return;
    block->charged_as_detail = is_detail;
    if (ledger->costing == COST_AT_MOST && block->presence == BLOCK_WHOLE && block_is_wanted(block))
        return;
    block->charged_bytes = cost_of(ledger, block);
    ledger->all_bytes += block->charged_bytes;
    ledger->detail_bytes += is_detail ? block->charged_bytes : 0;
    VECTOR_EACH (need, &block->needs)
        ledger_charge(ledger, need->block, is_detail);
}

void ledger_refund(struct ledger *ledger, struct block *block)
{
    if (block->error >= BLOCK_ERROR_PERMANENT || --block->charges)
        return;
    ledger->all_bytes -= block->charged_bytes;
    ledger->detail_bytes -= block->charged_as_detail ? block->charged_bytes : 0;
    VECTOR_EACH (need, &block->needs)
        ledger_refund(ledger, need->block);
}

void ledger_commit(struct ledger *ledger)
{
    VECTOR_EACH (block, &ledger->touched)
        if ((*block)->charges)
            block_want(*block, (*block)->charged_as_detail);
    VECTOR_EACH (block, &ledger->committed)
        block_unwant(*block);
    ledger->committed.count = 0;
    VECTOR_EACH (block, &ledger->touched)
        if ((*block)->charges)
            VECTOR_PUSH(&ledger->committed, *block);
}

void ledger_shrink(struct ledger *ledger)
{
    VECTOR_FREE(&ledger->touched);
    ledger->committed.capacity = ledger->committed.count;
    ledger->committed.items = memory_resize(ledger->committed.items, ledger->committed.count, sizeof(struct block *));
}

void ledger_free(struct ledger *ledger)
{
    ledger->touched.count = 0;
    ledger_commit(ledger);
    VECTOR_FREE(&ledger->touched);
    VECTOR_FREE(&ledger->committed);
}
