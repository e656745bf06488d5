#include "store/space.h"

#include "base/log.h"
#include "store/batch.h"

/* ---- Counting ---- */

void space_charge(struct cached_pack *pack, uint64_t file_bytes)
{
    struct store_status *status = &pack->version->store->status;
    struct cached_file *file = pack->version->file;
    pack->file_bytes = file_bytes;
    status->used_bytes += space_cost(pack) + (file->pack_bytes ? 0 : DISK_BLOCK_BYTES);
    status->kept_bytes += pack->kept ? space_cost(pack) : 0;
    file->pack_bytes += space_cost(pack);
}

void space_refund(struct cached_pack *pack)
{
    struct store *store = pack->version->store;
    struct cached_file *file = pack->version->file;
    if (!pack->file_bytes)
        return;
    file->pack_bytes -= space_cost(pack);
    store->status.used_bytes -= space_cost(pack) + (file->pack_bytes ? 0 : DISK_BLOCK_BYTES);
    store->status.kept_bytes -= pack->kept ? space_cost(pack) : 0;
    pack->file_bytes = 0;
    if (!file->pack_bytes) {
        batch_remove(store, folder_label_path(&store->folder, file->label.file_key));
        file->label_is_written = false;
    }
}

void space_note_use(struct cached_pack *pack)
{
    pack->used_ns = store_wall_clock_ns();
    list_remove(&pack->age_link);
    list_push_back(&pack->version->store->lru, &pack->age_link);
    batch_touch_soon(pack);
}

void space_validate(const struct store *store)
{
    uint64_t used_bytes = 0, kept_bytes = 0, memory_only_bytes = 0;
    MAP_EACH (slot, &store->files) {
        const struct cached_file *file = slot->pointer;
        uint64_t pack_bytes = 0;
        LIST_EACH (version, &file->versions, struct cached_version, file_link) {
            LIST_EACH (pack, &version->packs, struct cached_pack, version_link) {
                pack_bytes += space_cost(pack);
                kept_bytes += pack->kept ? space_cost(pack) : 0;
                memory_only_bytes += pack->state == PACK_MEMORY_ONLY ? pack->run_bytes : 0;
            }
        }
        assert(pack_bytes == file->pack_bytes && !list_is_empty(&file->versions));
        used_bytes += pack_bytes ? pack_bytes + DISK_BLOCK_BYTES : 0;
    }
    assert(used_bytes == store->status.used_bytes && kept_bytes == store->status.kept_bytes);
    assert(memory_only_bytes == store->memory_only_bytes);
}

/* ---- Leaving ---- */

static void note_for_restoring(struct store_handle *handle, struct byte_range lost, bool wants_all)
{
    if (wants_all)
        ranges_add(&handle->to_restore, lost);
    for (struct byte_range run; range_length(run = ranges_first_in(&handle->kept, lost)); lost.start = run.end)
        ranges_add(&handle->to_restore, run);
}

static void report_to(struct cached_version *version, struct byte_range lost, const struct error *why, bool wants_all)
{
    LIST_EACH (handle, &version->handles, struct store_handle, link) {
        if (handle->lost && (!why || why->is_transient))
            note_for_restoring(handle, lost, wants_all);
        if (handle->lost)
            handle->lost(handle, lost, why);
    }
}

void space_report_loss(struct cached_pack *pack, const struct error *why)
{
    /* Whoever has read from it still has the result in memory, and would never ask again. */
    bool wants_all = !why && pack->used_ns >= pack->version->store->started_ns;
    VECTOR_EACH (entry, &pack->entries)
        report_to(pack->version, entry_range(entry), why, wants_all);
    VECTOR_EACH (link, &pack->links)
        report_to(link->version, link->range, why, wants_all);
}

void space_drop(struct cached_pack *pack, const struct error *why)
{
    struct cached_version *version = pack->version;
    struct store *store = version->store;
    if (pack->state == PACK_MEMORY_ONLY)
        store->memory_only_bytes -= pack->run_bytes; /* its loss was reported when it was not written */
    else if (why)
        space_report_loss(pack, why);
    if (pack->state == PACK_ON_DISK)
        batch_remove(store, folder_pack_path(&store->folder, pack->name));
    else if (pack->state == PACK_WRITING)
        store->removals++; /* the writer removes its own file */
    else if (pack->state == PACK_GATHERING)
        version->gathering = NULL;
    space_refund(pack);
    extents_remove(pack);
    list_remove(&pack->version_link);
    list_remove(&pack->age_link);
    list_remove(&pack->touch_link);
    pack->version = NULL;
    cached_pack_release(pack);
    cached_version_free_if_unused(version);
    store_wake(store);
}

void space_drop_damaged(struct cached_pack *pack)
{
    if (!pack->version->store->status.damaged++)
        log_warning("an entry of the disk cache is damaged or missing; such entries are fetched again");
    space_report_loss(pack, NULL);
    space_drop(pack, NULL);
}

void store_discard(struct store_handle *handle, struct byte_range range)
{
    for (const struct store_extent *extent; (extent = extents_find(handle->version, range));) {
        struct cached_pack *pack = extent->pack;
        handle->version->store->status.damaged += pack->state == PACK_ON_DISK;
        space_report_loss(pack, NULL);
        space_drop(pack, NULL);
    }
}

void space_evict_first(struct cached_pack *pack)
{
    assert(pack->state == PACK_ON_DISK);
    pack->used_ns = NS_PER_S;
    list_remove(&pack->age_link);
    list_push_front(&pack->version->store->lru, &pack->age_link);
    batch_touch_soon(pack);
}

static bool can_free(const struct store *store, uint64_t bytes)
{
    uint64_t found = 0;
    LIST_EACH (pack, &store->lru, struct cached_pack, age_link) {
        if (found >= bytes)
            break;
        found += pack->kept ? 0 : space_cost(pack);
    }
    return found >= bytes;
}

bool space_make_room(struct store *store, uint64_t bytes)
{
    struct store_status *status = &store->status;
    if (!store->owns_folder ||
        (bytes && !can_free(store, less_or_zero(status->used_bytes + bytes, status->limit_bytes))))
        return false;
    LIST_EACH (pack, &store->lru, struct cached_pack, age_link) {
        if (status->used_bytes + bytes <= status->limit_bytes)
            break;
        if (!pack->kept) {
            status->evicted++;
            space_drop(pack, &(struct error){.text = "it does not fit in the disk cache; raise cache.disk"});
        }
    }
    return status->used_bytes + bytes <= status->limit_bytes;
}

/* ---- Keeping ---- */

void space_set_kept(struct cached_pack *pack, bool kept)
{
    if (pack->kept == kept)
        return;
    struct store_status *status = &pack->version->store->status;
    status->kept_bytes = kept ? status->kept_bytes + space_cost(pack) : status->kept_bytes - space_cost(pack);
    pack->was_kept |= pack->kept;
    pack->kept = kept;
    batch_touch_soon(pack);
}

void store_keep(struct store_handle *handle, struct byte_range range)
{
    ranges_add(&handle->kept, range);
    for (struct store_extent *extent; (extent = extents_find(handle->version, range)); range.start = extent->range.end)
        space_set_kept(extent->pack, true);
}

bool space_keeps(const struct cached_version *version, struct byte_range range)
{
    LIST_EACH (handle, &version->handles, struct store_handle, link)
        if (ranges_meet(&handle->kept, range))
            return true;
    return false;
}

bool store_link(struct store_handle *handle, struct byte_range range, uint64_t piece_key)
{
    const struct store_extent *had = extents_find(handle->version, range);
    if (had) {
        for (; had && had->range.start <= range.start; had = extents_find(handle->version, range))
            range.start = had->range.end;
        return !range_length(range);
    }
    struct cached_pack *pack = extents_link(handle->version, range, piece_key);
    if (pack && space_keeps(handle->version, range))
        space_set_kept(pack, true);
    return pack != NULL;
}

void space_review_pack(struct cached_pack *pack)
{
    /* One whose index cannot be read just now stays as it was. */
    bool kept = pack->kept_last_run || (pack->kept && !pack->entries.count && !list_is_empty(&pack->version->handles));
    for (size_t i = 0; i < pack->entries.count && !kept; i++)
        kept = space_keeps(pack->version, entry_range(&pack->entries.items[i]));
    for (size_t i = 0; i < pack->links.count && !kept; i++)
        kept = space_keeps(pack->links.items[i].version, pack->links.items[i].range);
    space_set_kept(pack, kept);
}

void space_review_keeps(struct cached_version *version)
{
    struct map packs = {0};
    extents_list_packs(version, &packs);
    MAP_EACH (slot, &packs)
        space_review_pack(slot->pointer);
    map_free(&packs);
    struct store *store = version->store;
    if (store->status.used_bytes > store->status.limit_bytes)
        timer_start(store->options.loop, &store->shrink_timer, 0);
}

void space_forget_last_run(struct cached_version *version)
{
    LIST_EACH (pack, &version->packs, struct cached_pack, version_link)
        pack->kept_last_run = false;
    space_review_keeps(version);
}
