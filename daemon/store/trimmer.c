/* Eviction goes by whole packs, so a few kept bytes could pin a great many others. When such a pack's turn comes, its
 * kept bytes are copied to a new one, and only then is it removed. */
#include "store/parts.h"

struct trimming {
    struct job job;
    struct store *store;
    struct pack *pack;
    struct pack_name name; /* of the new one */
    uint64_t old_bytes, new_bytes;
    VECTOR(struct pack_entry) entries;
    VECTOR(struct pack_entry) sources; /* the old entry that holds each */
    bool is_sound, is_written;
    int read_error;
};

/* Lists the pack's kept runs, and returns their bytes. */
static uint64_t list_kept(const struct pack *pack, struct trimming *trimming)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < pack->entries.count; i++) {
        struct ranges kept = {0};
        pack_find_kept(pack, i, &kept);
        bytes += ranges_total(&kept);
        for (size_t j = 0; trimming && j < kept.count; j++) {
            struct pack_entry entry = {.offset = kept.items[j].start, .length = (uint32_t)range_length(kept.items[j])};
            VECTOR_PUSH(&trimming->entries, entry);
            VECTOR_PUSH(&trimming->sources, pack->entries.items[i]);
        }
        VECTOR_FREE(&kept);
    }
    return bytes;
}

static bool is_worth_trimming(const struct pack *pack)
{
    if (pack->kept_last_run || pack->trim_failed || pack->file_bytes <= DISK_BLOCK_BYTES)
        return false;
    uint64_t bytes = 0;
    VECTOR_EACH (entry, &pack->entries)
        bytes += entry->length;
    uint64_t kept_bytes = list_kept(pack, NULL);
    return kept_bytes && kept_bytes <= bytes / 4 * 3;
}

static bool copy_runs(struct trimming *trimming, const uint8_t *old, uint8_t **runs)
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
    ZSTD_freeDCtx(context);
    return sound;
}

static void trim(struct job *job)
{
    struct trimming *trimming = CONTAINER_OF(job, struct trimming, job);
    struct store *store = trimming->store;
    char *old_path = folder_pack_path(&store->folder, trimming->pack->name);
    char *new_path = folder_pack_path(&store->folder, trimming->name);
    uint8_t **runs = memory_new(trimming->entries.count, sizeof *runs);
    struct disk_operation read = {
        .path = old_path, .buffer = memory_new(trimming->old_bytes, 1), .length = trimming->old_bytes};
    struct disk_operation write = {.path = new_path, .writes = true};
    disk_run_blocking(&read);
    trimming->read_error = read.error;
    trimming->is_sound = read.moved == read.length && copy_runs(trimming, read.buffer, runs);
    if (trimming->is_sound && trimming->entries.count <= PACK_MAX_ENTRIES)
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
static bool still_fits(const struct trimming *trimming)
{
    struct trimming now = {0};
    list_kept(trimming->pack, &now);
    bool same = now.entries.count == trimming->entries.count;
    for (size_t i = 0; same && i < now.entries.count; i++)
        same = now.entries.items[i].offset == trimming->entries.items[i].offset &&
               now.entries.items[i].length == trimming->entries.items[i].length;
    VECTOR_FREE(&now.entries);
    VECTOR_FREE(&now.sources);
    return same;
}

static void replace(struct trimming *trimming)
{
    struct pack *pack = pack_new(trimming->pack->stock, trimming->name.serial, PACK_STORED);
    space_charge(pack, trimming->new_bytes);
    pack_drop(trimming->pack, NULL);
    VECTOR_EACH (entry, &trimming->entries) {
        VECTOR_PUSH(&pack->entries, *entry);
        extents_insert(pack, pack->entries.count - 1);
    }
    space_set_kept(pack, true);
    space_note_use(pack);
    trimming->store->status.evicted++;
}

static void trimmed(struct job *job)
{
    struct trimming *trimming = CONTAINER_OF(job, struct trimming, job);
    struct store *store = trimming->store;
    struct pack *pack = trimming->pack;
    pack->trim_failed = !trimming->is_written;
    if (pack->stock && trimming->is_written && still_fits(trimming))
        replace(trimming);
    else
        chores_remove(store, folder_pack_path(&store->folder, trimming->name));
    if (pack->stock && !trimming->is_sound)
        pack_give_up(pack, trimming->read_error);
    pack_release(pack);
    VECTOR_FREE(&trimming->entries);
    VECTOR_FREE(&trimming->sources);
    free(trimming);
    store->jobs--;
    store->is_writing = false;
    writer_continue(store);
}

static void start(struct store *store, struct pack *pack)
{
    struct trimming *trimming = NEW(struct trimming);
    *trimming = (struct trimming){.job = {.run = trim, .done = trimmed, .urgent = true},
                                  .store = store,
                                  .pack = pack,
                                  .name = {pack->name.file_key, pack->name.identity, store->next_serial++},
                                  .old_bytes = pack->file_bytes};
    list_kept(pack, trimming);
    pack->holds++;
    store->jobs++;
    store->is_writing = true;
    pool_submit(store->keeper, &trimming->job);
}

bool trimmer_start(struct store *store, uint64_t bytes)
{
    uint64_t wanted_bytes = less_or_zero(store->status.used_bytes + bytes, store->status.limit_bytes);
    LIST_EACH (pack, &store->stored, struct pack, age_link) {
        if (!wanted_bytes || !store->owns_folder)
            break;
        if (!pack->kept) {
            wanted_bytes = less_or_zero(wanted_bytes, pack_cost(pack));
        } else if (is_worth_trimming(pack)) {
            start(store, pack);
            return true;
        }
    }
    return false;
}
