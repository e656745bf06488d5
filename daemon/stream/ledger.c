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

static void charge(struct ledger *ledger, struct block *block, bool is_detail, bool is_free)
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
    if (ledger->costing >= COST_AT_MOST && block->presence == BLOCK_WHOLE && block_is_wanted(block))
        return;
    is_free |= ledger->costing == COST_ADDED && block_is_wanted(block);
    block->charged_bytes = is_free ? 0 : cost_of(ledger, block);
    ledger->all_bytes += block->charged_bytes;
    ledger->detail_bytes += is_detail ? block->charged_bytes : 0;
    VECTOR_EACH (need, &block->needs)
        charge(ledger, need->block, is_detail, is_free);
}

void ledger_charge(struct ledger *ledger, struct block *block, bool is_detail)
{
    charge(ledger, block, is_detail, false);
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
    struct block **touched = ledger->touched.items, **before = ledger->committed.items;
    size_t count = 0;
    for (size_t i = 0; i < ledger->touched.count; i++) {
        if (i + PREFETCH_AHEAD < ledger->touched.count)
            block_prefetch(touched[i + PREFETCH_AHEAD]);
        if (!touched[i]->charges)
            continue;
        block_want(touched[i], touched[i]->charged_as_detail);
        touched[count++] = touched[i];
    }
    for (size_t i = 0; i < ledger->committed.count; i++) {
        if (i + PREFETCH_AHEAD < ledger->committed.count)
            __builtin_prefetch(&before[i + PREFETCH_AHEAD]->wants);
        block_unwant(before[i]);
    }
    ledger->committed.count = ledger->touched.count = 0;
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&ledger->committed, touched[i]);
}

void ledger_commit_more(struct ledger *ledger)
{
    VECTOR_EACH (block, &ledger->touched) {
        if (block_is_wanted(*block))
            continue;
        block_want(*block, (*block)->charged_as_detail);
        VECTOR_PUSH(&ledger->committed, *block);
    }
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
