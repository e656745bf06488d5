#include "store/trimmer.h"

#include <errno.h>

#include "store/batch.h"
#include "store/loader.h"
#include "store/space.h"

struct pack_trimming {
    struct job job;
    struct store *store;
    struct cached_pack *pack;
    struct pack_name name; /* of the new one */
    uint64_t old_bytes, new_bytes;
    VECTOR(struct pack_entry) entries;
    VECTOR(struct pack_entry) sources; /* the old entry that holds each */
    bool is_written;
    int read_error; /* as for loader_take_error(), or 0 */
    void (*then)(struct store *store);
};

/* Adds the kept bytes of one entry to `kept`. A piece is kept whole or not at all. */
static void find_kept(const struct cached_pack *pack, size_t entry, bool has_kept_link, struct byte_ranges *kept)
{
    struct byte_range whole = entry_range(&pack->entries.items[entry]);
    const struct store_extent *extent = extents_find(pack->version, whole);
    bool is_extent = extent && extent->pack == pack && extent->entry == entry;
    bool is_piece = pack->entries.items[entry].piece_key != 0;
    if (has_kept_link || (is_piece && is_extent && space_keeps(pack->version, whole)))
        ranges_add(kept, whole);
    if (is_piece || !is_extent)
        return;
    LIST_EACH (handle, &pack->version->handles, struct store_handle, link) {
        for (struct byte_range rest = whole, run; range_length(run = ranges_first_in(&handle->kept, rest));
             rest.start = run.end)
            ranges_add(kept, run);
    }
}

/* Lists the pack's kept runs, and returns their bytes. */
static uint64_t list_kept(const struct cached_pack *pack, struct pack_trimming *trimming)
{
    bool has_kept_link[PACK_MAX_ENTRIES] = {0};
    VECTOR_EACH (link, &pack->links)
        has_kept_link[link->entry] |= space_keeps(link->version, link->range);
    uint64_t bytes = 0;
    for (size_t i = 0; i < pack->entries.count; i++) {
        struct byte_ranges kept = {0};
        find_kept(pack, i, has_kept_link[i], &kept);
        bytes += ranges_total(&kept);
        for (size_t j = 0; trimming && j < kept.count; j++) {
            struct pack_entry entry = {.offset = kept.items[j].start,
                                       .length = (uint32_t)range_length(kept.items[j]),
                                       .piece_key = pack->entries.items[i].piece_key};
            VECTOR_PUSH(&trimming->entries, entry);
            VECTOR_PUSH(&trimming->sources, pack->entries.items[i]);
        }
        VECTOR_FREE(&kept);
    }
    return bytes;
}

static bool is_worth_trimming(const struct cached_pack *pack)
{
    if (pack->kept_last_run || pack->cannot_be_trimmed || pack->file_bytes <= DISK_BLOCK_BYTES)
        return false;
    uint64_t bytes = 0;
    VECTOR_EACH (entry, &pack->entries)
        bytes += entry->length;
    uint64_t kept_bytes = list_kept(pack, NULL);
    return kept_bytes && kept_bytes <= bytes / 4 * 3;
}

/* Returns an errno, or 0. */
static int copy_runs(struct pack_trimming *trimming, const uint8_t *old, uint8_t **runs)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    uint8_t *whole = memory_new(PACK_MAX_ENTRY_BYTES, 1);
    bool sound = context != NULL;
    for (size_t i = 0; i < trimming->entries.count && sound; i++) {
        const struct pack_entry *entry = &trimming->entries.items[i];
        const struct pack_entry *source = &trimming->sources.items[i];
        if (!i || source->position != source[-1].position)
            sound = pack_decode_entry(context, trimming->pack->name, source, old + source->position, whole);
        runs[i] = memory_copy(whole + (entry->offset - source->offset), entry->length);
    }
    free(whole);
    int error = !context ? ENOMEM : sound ? 0 : EBADMSG;
    ZSTD_freeDCtx(context);
    return error;
}

static void trim(struct job *job)
{
    struct pack_trimming *trimming = CONTAINER_OF(job, struct pack_trimming, job);
    struct store *store = trimming->store;
    char *old_path = folder_pack_path(&store->folder, trimming->pack->name);
    char *new_path = folder_pack_path(&store->folder, trimming->name);
    uint8_t **runs = memory_new(trimming->entries.count, sizeof *runs);
    struct disk_operation read = {
        .path = old_path, .buffer = memory_new(trimming->old_bytes, 1), .length = trimming->old_bytes};
    struct disk_operation write = {.path = new_path, .writes = true};
    disk_run_blocking(&read);
    if (read.moved < read.length)
        trimming->read_error = read.error ? read.error : EBADMSG;
    else
        trimming->read_error = copy_runs(trimming, read.buffer, runs);
    store->compressor = store->compressor ? store->compressor : ZSTD_createCCtx();
    if (!trimming->read_error && trimming->entries.count <= PACK_MAX_ENTRIES)
        write.buffer = pack_encode(store->compressor, trimming->name, trimming->entries.items, runs,
                                   trimming->entries.count, &write.length);
    if (write.buffer)
        disk_run_blocking(&write);
    trimming->is_written = write.buffer && !write.error;
    trimming->new_bytes = write.length;
    for (size_t i = 0; i < trimming->entries.count; i++)
        free(runs[i]);
    free(runs);
    free(read.buffer);
    free(write.buffer);
    free(old_path);
    free(new_path);
}

/* Marks may have changed while it was copied. */
static bool still_fits(const struct pack_trimming *trimming)
{
    struct pack_trimming now = {0};
    list_kept(trimming->pack, &now);
    bool same = now.entries.count == trimming->entries.count;
    for (size_t i = 0; same && i < now.entries.count; i++)
        same = now.entries.items[i].offset == trimming->entries.items[i].offset &&
               now.entries.items[i].length == trimming->entries.items[i].length;
    VECTOR_FREE(&now.entries);
    VECTOR_FREE(&now.sources);
    return same;
}

static void replace(struct pack_trimming *trimming)
{
    struct cached_pack *pack = cached_pack_new(trimming->pack->version, trimming->name.serial, PACK_ON_DISK);
    space_charge(pack, trimming->new_bytes);
    struct cached_pack *old = trimming->pack;
    size_t link_count = old->links.count;
    struct pack_link *links = link_count ? memory_copy(old->links.items, link_count * sizeof *links) : NULL;
    space_drop(old, NULL);
    VECTOR_EACH (entry, &trimming->entries) {
        VECTOR_PUSH(&pack->entries, *entry);
        extents_insert(pack, pack->entries.count - 1);
    }
    for (size_t i = 0; i < link_count; i++)
        extents_link(links[i].version, links[i].range, old->entries.items[links[i].entry].piece_key);
    free(links);
    space_set_kept(pack, true);
    space_note_use(pack);
    trimming->store->status.evicted++;
}

static void trimmed(struct job *job)
{
    struct pack_trimming *trimming = CONTAINER_OF(job, struct pack_trimming, job);
    struct store *store = trimming->store;
    struct cached_pack *pack = trimming->pack;
    pack->cannot_be_trimmed = !trimming->is_written;
    if (pack->version && trimming->is_written && still_fits(trimming))
        replace(trimming);
    else
        batch_remove(store, folder_pack_path(&store->folder, trimming->name));
    if (pack->version && trimming->read_error)
        loader_take_error(pack, trimming->read_error);
    if (!trimming->is_written && trimming->entries.count <= PACK_MAX_ENTRIES)
        store_retry_later(store);
    void (*then)(struct store * store) = trimming->then;
    cached_pack_release(pack);
    VECTOR_FREE(&trimming->entries);
    VECTOR_FREE(&trimming->sources);
    free(trimming);
    store->jobs--;
    store->is_writing = false;
    then(store);
}

static void start(struct store *store, struct cached_pack *pack, void (*then)(struct store *store))
{
    struct pack_trimming *trimming = NEW(struct pack_trimming);
    *trimming = (struct pack_trimming){.job = {.run = trim, .done = trimmed, .urgent = true},
                                       .store = store,
                                       .pack = pack,
                                       .name = {pack->name.file_key, pack->name.identity, store->next_serial++},
                                       .old_bytes = pack->file_bytes,
                                       .then = then};
    list_kept(pack, trimming);
    pack->references++;
    store->jobs++;
    store->is_writing = true;
    pool_submit(store->folder_thread, &trimming->job);
}

bool trimmer_start(struct store *store, uint64_t bytes, void (*then)(struct store *store))
{
    uint64_t wanted_bytes = less_or_zero(store->status.used_bytes + bytes, store->status.limit_bytes);
    LIST_EACH (pack, &store->lru, struct cached_pack, age_link) {
        if (!wanted_bytes || !store->owns_folder)
            break;
        if (!pack->kept) {
            wanted_bytes = less_or_zero(wanted_bytes, space_cost(pack));
        } else if (is_worth_trimming(pack)) {
            start(store, pack, then);
            return true;
        }
    }
    return false;
}
