#include "stream/selection.h"

#include "base/sort.h"

void selection_empty(struct selection *selection)
{
    selection->entries.count = selection->claims.count = selection->order.count = selection->unknown.count = 0;
    selection->absent.count = selection->approached.count = 0;
    selection->image_uses.count = selection->drawn_image_entries = selection->drawn_image_claims = 0;
    selection->has_restless = false;
    map_clear(&selection->index);
}

void selection_clear(struct selection *selection)
{
    selection_empty(selection);
    selection->whole_reach_m = selection->detail_m = INFINITY;
    selection->halvings = 0;
    selection->has_too_many_cells = false;
    selection->effort = 0;
}

void selection_put_in_order(struct selection *selection)
{
    selection->order.count = 0;
    for (uint32_t i = 0; i < selection->claims.count; i++) {
        const struct claim *claim = &selection->claims.items[i];
        uint32_t bits;
        memcpy(&bits, &claim->value, sizeof bits);
        if (claim->group_size)
            VECTOR_PUSH(&selection->order, (uint64_t)claim->is_detail << 63 | (uint64_t)(~bits & INT32_MAX) << 32 | i);
    }
    sort_by_high_half(selection->order.items, selection->order.count);
}

void selection_free(struct selection *selection)
{
    VECTOR_FREE(&selection->entries);
    VECTOR_FREE(&selection->claims);
    VECTOR_FREE(&selection->order);
    VECTOR_FREE(&selection->unknown);
    VECTOR_FREE(&selection->absent);
    VECTOR_FREE(&selection->approached);
    VECTOR_FREE(&selection->image_uses);
    map_free(&selection->index);
}
