/* What the store has of one version: its packs, and gathering new bytes into one. */
#include "base/clock.h"
#include "base/log.h"
#include "store/parts.h"

enum {
    FLUSH_DELAY_MS = 250,
    REINDEX_DELAY_MS = 1000,
    /* Eviction goes by whole packs, so a small cache has small ones. */
    PACKS_IN_A_SMALL_CACHE = 32,
};

/* ---- Packs ---- */

struct pack *pack_new(struct stock *stock, uint64_t serial, enum pack_state state)
{
    struct pack *pack = NEW(struct pack);
    pack->stock = stock;
    pack->name = (struct pack_name){stock->file->label.file_key, stock->identity, serial};
    pack->state = state;
    pack->holds = 1;
    list_init(&pack->age_link);
    list_init(&pack->stamp_link);
    list_push_back(&stock->packs, &pack->stock_link);
    return pack;
}

void pack_release(struct pack *pack)
{
    if (--pack->holds)
        return;
    VECTOR_EACH (run, &pack->runs)
        free(*run);
    VECTOR_FREE(&pack->runs);
    VECTOR_FREE(&pack->entries);
    free(pack);
}

void pack_report_loss(struct pack *pack, const char *why)
{
    LIST_EACH (user, &pack->stock->users, struct stock_user, link)
        for (size_t i = 0; user->lost && i < pack->entries.count; i++)
            user->lost(user, entry_range(&pack->entries.items[i]), why);
}

void pack_drop(struct pack *pack, const char *why)
{
    struct stock *stock = pack->stock;
    struct store *store = stock->store;
    if (pack->state == PACK_STRANDED)
        store->stranded_bytes -= pack->run_bytes;
    else if (why)
        pack_report_loss(pack, why);
    if (pack->state == PACK_STORED)
        chores_remove(store, folder_pack_path(&store->folder, pack->name));
    else if (pack->state == PACK_WRITING)
        store->removals++; /* the writer removes its own file */
    else if (pack->state == PACK_GATHERING)
        stock->gathering = NULL;
    space_refund(pack);
    extents_remove(pack);
    list_remove(&pack->stock_link);
    list_remove(&pack->age_link);
    list_remove(&pack->stamp_link);
    pack->stock = NULL;
    pack_release(pack);
    stock_free_if_unused(stock);
    store_wake(store);
}

void pack_give_up(struct pack *pack, int error)
{
    struct stock *stock = pack->stock;
    if (error == EMFILE || error == ENFILE || error == ENOMEM) {
        /* The file may well be sound, and be all there is while offline: set it aside, and look again later. */
        extents_remove(pack);
        VECTOR_FREE(&pack->entries);
        timer_start(stock->store->options.loop, &stock->reindex_timer, REINDEX_DELAY_MS * NS_PER_MS);
        return;
    }
    if (!stock->store->status.damaged++)
        log_warning("an entry of the disk cache is damaged or missing; such entries are fetched again");
    pack_report_loss(pack, NULL);
    pack_drop(pack, NULL);
}

void stock_forget_stranded(const struct extent *extent)
{
    pack_drop(extent->pack, NULL);
}

/* ---- Adding ---- */

static struct pack *gathering_pack(struct stock *stock)
{
    if (!stock->gathering) {
        stock->gathering = pack_new(stock, stock->store->next_serial++, PACK_GATHERING);
        timer_start(stock->store->options.loop, &stock->flush_timer, FLUSH_DELAY_MS * NS_PER_MS);
    }
    return stock->gathering;
}

/* Takes as many of the bytes as fit in one extent, which is the one that they follow if possible. */
static size_t gather(struct stock *stock, uint64_t offset, const uint8_t *bytes, size_t length)
{
    struct pack *pack = gathering_pack(stock);
    struct extent *extent = offset ? extents_find(stock, (struct range){offset - 1, offset}) : NULL;
    if (extent && extent->pack == pack && range_length(extent->range) < PACK_MAX_ENTRY_BYTES) {
        struct pack_entry *entry = &pack->entries.items[extent->entry];
        uint8_t **run = &pack->runs.items[extent->entry];
        length = min_u64(length, PACK_MAX_ENTRY_BYTES - entry->length);
        *run = memory_resize(*run, entry->length + length, 1);
        memcpy(*run + entry->length, bytes, length);
        entry->length += (uint32_t)length;
        extent->range.end += length;
    } else {
        length = min_u64(length, PACK_MAX_ENTRY_BYTES);
        VECTOR_PUSH(&pack->entries, (struct pack_entry){.offset = offset, .length = (uint32_t)length});
        VECTOR_PUSH(&pack->runs, memory_copy(bytes, length));
        extents_insert(pack, pack->entries.count - 1);
    }
    pack->run_bytes += length;
    if (stock_keeps(stock, (struct range){offset, offset + length}))
        space_set_kept(pack, true);

    uint64_t full_bytes = min_u64(stock->store->status.limit_bytes / PACKS_IN_A_SMALL_CACHE, MIB);
    if (pack->run_bytes >= max_u64(full_bytes, PACK_MAX_ENTRY_BYTES) || pack->entries.count == PACK_MAX_ENTRIES)
        pack_write(pack);
    return length;
}

void stock_add(struct stock_user *user, uint64_t offset, const uint8_t *bytes, size_t length)
{
    for (struct range rest = {offset, offset + length}; range_length(rest);) {
        const struct extent *had = extents_find(user->stock, rest);
        if (had && had->range.start <= rest.start)
            rest.start = had->range.end;
        else
            rest.start += gather(user->stock, rest.start, bytes + (rest.start - offset),
                                 (had ? had->range.start : rest.end) - rest.start);
    }
}

void stock_flush(struct stock_user *user)
{
    if (user->stock->gathering)
        pack_write(user->stock->gathering);
}

static void flush_when_due(struct timer *timer)
{
    struct stock *stock = CONTAINER_OF(timer, struct stock, flush_timer);
    if (stock->gathering)
        pack_write(stock->gathering);
}

/* ---- Stocks ---- */

static void index_when_due(struct timer *timer)
{
    stock_index(CONTAINER_OF(timer, struct stock, reindex_timer));
}

bool stock_is_indexed(const struct stock_user *user)
{
    return !user->stock->indexings;
}

struct stock *stock_of(struct store *store, uint64_t file_key, uint64_t identity)
{
    struct cached_file *file = store_file(store, file_key);
    LIST_EACH (stock, &file->stocks, struct stock, link)
        if (stock->identity == identity)
            return stock;
    struct stock *stock = NEW(struct stock);
    stock->store = store;
    stock->file = file;
    stock->identity = identity;
    stock->flush_timer.fire = flush_when_due;
    stock->reindex_timer.fire = index_when_due;
    list_init(&stock->users);
    list_init(&stock->packs);
    list_push_back(&file->stocks, &stock->link);
    return stock;
}

void stock_free_if_unused(struct stock *stock)
{
    if (!list_is_empty(&stock->users) || !list_is_empty(&stock->packs) || stock->indexings)
        return;
    timer_stop(&stock->flush_timer);
    timer_stop(&stock->reindex_timer);
    list_remove(&stock->link);
    VECTOR_FREE(&stock->extents);
    free(stock);
}

void stock_open(struct store *store, uint64_t file_key, uint64_t identity, struct stock_user *user)
{
    user->stock = stock_of(store, file_key, identity);
    list_push_back(&user->stock->users, &user->link);
    stock_index(user->stock);
    /* Versions that nobody has opened have had their day. */
    LIST_EACH (other, &user->stock->file->stocks, struct stock, link)
        if (list_is_empty(&other->users))
            stock_forget_last_run(other);
}

void stock_close(struct stock_user *user)
{
    struct stock *stock = user->stock;
    stock_flush(user);
    list_remove(&user->link);
    VECTOR_FREE(&user->kept);
    if (list_is_empty(&stock->users))
        stock_forget_last_run(stock);
    else
        stock_review_keeps(stock);
    stock_free_if_unused(stock);
}
