/* What may not be evicted. A pack is kept if any of its bytes are. */
#include "store/parts.h"

bool stock_keeps(const struct stock *stock, struct range range)
{
    LIST_EACH (user, &stock->users, struct stock_user, link)
        if (ranges_meet(&user->kept, range))
            return true;
    return false;
}

void stock_review_keeps(struct stock *stock)
{
    LIST_EACH (pack, &stock->packs, struct pack, stock_link) {
        bool kept = pack->kept_last_run;
        for (size_t i = 0; i < pack->entries.count && !kept; i++)
            kept = stock_keeps(stock, entry_range(&pack->entries.items[i]));
        space_set_kept(pack, kept);
    }
    struct store *store = stock->store;
    if (store->status.used_bytes > store->status.limit_bytes)
        timer_start(store->options.loop, &store->shrink_timer, 0);
}

void stock_keep(struct stock_user *user, struct range range)
{
    ranges_add(&user->kept, range);
    for (struct extent *extent; (extent = extents_find(user->stock, range)); range.start = extent->range.end)
        space_set_kept(extent->pack, true);
}

void stock_forget_last_run(struct stock *stock)
{
    LIST_EACH (pack, &stock->packs, struct pack, stock_link)
        pack->kept_last_run = false;
    stock_review_keeps(stock);
}

void pack_find_kept(const struct pack *pack, size_t entry, struct ranges *kept)
{
    struct range whole = entry_range(&pack->entries.items[entry]);
    const struct extent *extent = extents_find(pack->stock, whole);
    if (!extent || extent->pack != pack || extent->entry != entry)
        return;
    LIST_EACH (user, &pack->stock->users, struct stock_user, link) {
        for (struct range rest = whole, run; range_length(run = ranges_first_in(&user->kept, rest));
             rest.start = run.end)
            ranges_add(kept, run);
    }
}
