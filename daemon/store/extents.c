/* A stock's index of where its bytes lie, and reading that from its packs. */
#include "store/parts.h"

struct indexed_pack {
    struct pack *pack;
    uint64_t file_bytes;
    struct pack_entry *entries;
    size_t count;
    int error;
};

struct indexing {
    struct job job;
    struct stock *stock;
    VECTOR(struct indexed_pack) packs;
};

/* ---- The index ---- */

static size_t first_ending_after(const struct stock *stock, uint64_t offset)
{
    size_t low = 0;
    for (size_t count = stock->extents.count; count;) {
        size_t half = count / 2;
        bool before = stock->extents.items[low + half].range.end <= offset;
        low += before ? half + 1 : 0;
        count = before ? count - half - 1 : half;
    }
    return low;
}

struct extent *extents_find(const struct stock *stock, struct range within)
{
    size_t at = first_ending_after(stock, within.start);
    bool meets = at < stock->extents.count && range_length(range_common(stock->extents.items[at].range, within));
    return meets ? &stock->extents.items[at] : NULL;
}

void extents_insert(struct pack *pack, size_t entry)
{
    struct stock *stock = pack->stock;
    struct extent extent = {entry_range(&pack->entries.items[entry]), pack, entry};
    size_t at = first_ending_after(stock, extent.range.start);
    VECTOR_PUSH(&stock->extents, extent);
    struct extent *place = &stock->extents.items[at];
    memmove(place + 1, place, (stock->extents.count - 1 - at) * sizeof extent);
    *place = extent;
}

void extents_remove(struct pack *pack)
{
    struct stock *stock = pack->stock;
    size_t left = 0;
    VECTOR_EACH (extent, &stock->extents)
        if (extent->pack != pack)
            stock->extents.items[left++] = *extent;
    stock->extents.count = left;
}

const struct extent *stock_find(const struct stock_user *user, struct range within)
{
    return extents_find(user->stock, within);
}

enum extent_place extent_place(const struct extent *extent)
{
    if (extent->pack->state == PACK_STORED)
        return EXTENT_ON_DISK;
    return extent->pack->state == PACK_STRANDED ? EXTENT_STRANDED : EXTENT_UNWRITTEN;
}

const uint8_t *extent_bytes(const struct extent *extent)
{
    return extent->pack->runs.items[extent->entry];
}

uint64_t stock_stored_bytes(const struct stock_user *user, struct range range)
{
    const struct stock *stock = user->stock;
    uint64_t bytes = 0;
    for (size_t at = first_ending_after(stock, range.start);
         at < stock->extents.count && stock->extents.items[at].range.start < range.end; at++)
        if (stock->extents.items[at].pack->state == PACK_STORED)
            bytes += range_length(range_common(stock->extents.items[at].range, range));
    return bytes;
}

/* ---- Reading indexes ---- */

static void read_indexes(struct job *job)
{
    struct indexing *indexing = CONTAINER_OF(job, struct indexing, job);
    VECTOR_EACH (indexed, &indexing->packs)
        indexed->entries = folder_read_index(&indexing->stock->store->folder, indexed->pack->name, indexed->file_bytes,
                                             &indexed->count, &indexed->error);
}

static void take_index(struct indexed_pack *indexed)
{
    struct pack *pack = indexed->pack;
    if (!pack->stock || pack->entries.count) {
        free(indexed->entries);
    } else if (!indexed->entries) {
        pack_give_up(pack, indexed->error);
    } else {
        pack->entries.items = indexed->entries;
        pack->entries.count = pack->entries.capacity = indexed->count;
        for (size_t i = 0; i < indexed->count; i++)
            if (!extents_find(pack->stock, entry_range(&indexed->entries[i])))
                extents_insert(pack, i);
    }
    pack_release(pack);
}

static void indexes_read(struct job *job)
{
    struct indexing *indexing = CONTAINER_OF(job, struct indexing, job);
    struct stock *stock = indexing->stock;
    VECTOR_EACH (indexed, &indexing->packs)
        take_index(indexed);
    VECTOR_FREE(&indexing->packs);
    free(indexing);
    stock->indexings--;
    stock->store->jobs--;
    stock_review_keeps(stock);
    store_wake(stock->store);
    stock_free_if_unused(stock);
}

void stock_index(struct stock *stock)
{
    if (list_is_empty(&stock->users))
        return;
    struct indexing indexing = {.job = {.run = read_indexes, .done = indexes_read}, .stock = stock};
    LIST_EACH (pack, &stock->packs, struct pack, stock_link) {
        if (pack->state == PACK_STORED && !pack->entries.count) {
            pack->holds++;
            VECTOR_PUSH(&indexing.packs, (struct indexed_pack){.pack = pack, .file_bytes = pack->file_bytes});
        }
    }
    if (!indexing.packs.count)
        return;
    stock->indexings++;
    stock->store->jobs++;
    struct indexing *running = memory_copy(&indexing, sizeof indexing);
    pool_submit(stock->store->options.workers, &running->job);
}
