#include "store/writer.h"

#include <errno.h>

#include "base/text.h"
#include "store/batch.h"
#include "store/scan.h"
#include "store/space.h"
#include "store/trimmer.h"

enum {
    FLUSH_DELAY_MS = 250,
    RUN_BYTES = 64 << 10, /* of an entry that is no piece */
    /* Eviction goes by whole packs, so a small cache has small ones. */
    PACKS_IN_A_SMALL_CACHE = 32,
    MOST_MEMORY_ONLY_BYTES = 8 << 20,
};

struct pack_writing {
    struct job job;
    struct disk_operation operation;
    struct store *store;
    struct cached_pack *pack;
    struct folder_scan scan;
    struct pack_entry *entries; /* a copy for the folder's thread to complete */
    uint8_t *bytes;
    size_t length;
    char *path;
};

/* ---- Writing ---- */

static void leave_in_memory(struct store *store, struct cached_pack *pack, const struct error *why)
{
    space_refund(pack);
    pack->state = PACK_MEMORY_ONLY;
    pack->awaits_retry = why->is_transient;
    space_report_loss(pack, why);
    list_push_back(&store->memory_only, &pack->age_link);
    store->memory_only_bytes += pack->run_bytes;
    LIST_EACH (oldest, &store->memory_only, struct cached_pack, age_link) {
        if (store->memory_only_bytes <= MOST_MEMORY_ONLY_BYTES)
            break;
        space_drop(oldest, why);
    }
    if (why->is_transient)
        store_retry_later(store);
    store_wake(store);
}

static void mark_stored(struct store *store, struct cached_pack *pack, const struct pack_entry *entries)
{
    store_set_error(store, NULL);
    memcpy(pack->entries.items, entries, pack->entries.count * sizeof *entries);
    VECTOR_EACH (run, &pack->runs)
        free(*run);
    VECTOR_FREE(&pack->runs);
    pack->state = PACK_ON_DISK;
    space_note_use(pack);
    store->backoff = (struct backoff){0};
    writer_retry(store);
}

/* `error` is NULL once it is written. */
static void finish(struct pack_writing *writing, const struct error *error)
{
    struct store *store = writing->store;
    struct cached_pack *pack = writing->pack;
    if (writing->path && (error || !pack->version))
        batch_remove(store, text_copy(writing->path));
    if (!pack->version) {
        store->removals--;
    } else if (error) {
        store_set_error(store, error);
        leave_in_memory(store, pack, error);
    } else {
        mark_stored(store, pack, writing->entries);
    }
    store->status.unwritten_bytes -= pack->run_bytes;
    store->jobs--;
    cached_pack_release(pack);
    free(writing->entries);
    free(writing->bytes);
    free(writing->path);
    free(writing);
    store_wake(store);
}

static void written(struct disk_operation *operation)
{
    struct pack_writing *writing = CONTAINER_OF(operation, struct pack_writing, operation);
    struct store *store = writing->store;
    struct error error;
    errno = operation->error;
    if (operation->error)
        error_set_errno(&error, "cannot write to %s", store->folder.path);
    finish(writing, operation->error ? &error : NULL);
    store->is_writing = false;
    writer_continue(store);
}

static void write_into_room(void *argument)
{
    struct pack_writing *writing = argument;
    writing->path = folder_pack_path(&writing->store->folder, writing->pack->name);
    writing->operation = (struct disk_operation){
        .path = writing->path, .writes = true, .buffer = writing->bytes, .length = writing->length, .done = written};
    disk_start(writing->store->options.disk, &writing->operation);
}

/* One block more, in case the file has to pay for its label. */
static uint64_t room_for(const struct pack_writing *writing)
{
    return round_up(writing->length, DISK_BLOCK_BYTES) + DISK_BLOCK_BYTES;
}

static bool find_room(struct pack_writing *writing, struct error *error)
{
    struct store *store = writing->store;
    if (!store->owns_folder) {
        *error = writing->scan.lock == FOLDER_NOT_OURS ? writing->scan.error : store->error;
        return false;
    }
    if (!writing->bytes)
        return FAIL_TRANSIENT(error, "there is no memory to compress with");
    char limit[TEXT_SIZE_BYTES];
    char kept[TEXT_SIZE_BYTES];
    return space_make_room(store, room_for(writing)) ||
           FAIL(error, "the disk cache is full: of its %s, %s must be kept; raise cache.disk",
                text_size(limit, store->status.limit_bytes), text_size(kept, store->status.kept_bytes));
}

static void compress(struct job *job)
{
    struct pack_writing *writing = CONTAINER_OF(job, struct pack_writing, job);
    const struct cached_pack *pack = writing->pack;
    struct store *store = writing->store;
    scan_run(store, &writing->scan);
    store->compressor = store->compressor ? store->compressor : ZSTD_createCCtx();
    if (writing->scan.lock != FOLDER_NOT_OURS)
        writing->bytes = pack_encode(store->compressor, pack->name, writing->entries, pack->runs.items,
                                     pack->runs.count, &writing->length);
}

static void compressed(struct job *job)
{
    struct pack_writing *writing = CONTAINER_OF(job, struct pack_writing, job);
    scan_finish(writing->store, &writing->scan);
    list_push_back(&writing->store->compressed, &job->link);
    writer_continue(writing->store);
}

/* One at a time: room that another write is about to fill could be neither used nor evicted. */
void writer_continue(struct store *store)
{
    LIST_EACH (writing, &store->compressed, struct pack_writing, job.link) {
        struct cached_pack *pack = writing->pack;
        if (store->is_writing || (pack->version && trimmer_start(store, room_for(writing), writer_continue)))
            return;
        list_remove(&writing->job.link);
        struct error error = {.text = "it was dropped"};
        if (!pack->version || !find_room(writing, &error)) {
            finish(writing, &error);
            continue;
        }
        store->is_writing = true;
        space_charge(pack, writing->length);
        batch_write_label(store, pack->version->file);
        /* The evicted files go first, so that the folder is never over its limit. */
        batch_start(store, write_into_room, writing);
    }
    if (!store->is_writing && !store->closing && !trimmer_start(store, 0, writer_continue))
        space_make_room(store, 0);
    if (VALIDATING)
        space_validate(store);
}

static void write_pack(struct cached_pack *pack)
{
    struct store *store = pack->version->store;
    if (!store->has_folder || !store->status.limit_bytes) {
        store_set_error(store, &(struct error){.text = "the disk cache is turned off"});
        leave_in_memory(store, pack, &store->error);
        return;
    }
    if (!cached_version_may_be_stored(pack->version)) {
        leave_in_memory(store, pack, &(struct error){.text = "its server forbids storing it"});
        return;
    }
    pack->state = PACK_WRITING;
    pack->references++;
    store->jobs++;
    store->status.unwritten_bytes += pack->run_bytes;
    struct pack_writing *writing = NEW(struct pack_writing);
    writing->job = (struct job){.run = compress, .done = compressed};
    writing->store = store;
    writing->pack = pack;
    writing->entries = memory_copy(pack->entries.items, pack->entries.count * sizeof *writing->entries);
    pool_submit(store->folder_thread, &writing->job);
}

static void write_again(struct cached_pack *pack)
{
    assert(pack->state == PACK_MEMORY_ONLY);
    list_remove(&pack->age_link);
    pack->version->store->memory_only_bytes -= pack->run_bytes;
    write_pack(pack);
}

void store_write_again(const struct store_extent *extent)
{
    write_again(extent->pack);
}

void writer_retry(struct store *store)
{
    LIST_EACH (pack, &store->memory_only, struct cached_pack, age_link) {
        if (pack->awaits_retry) {
            write_again(pack);
            return;
        }
    }
}

/* ---- Gathering ---- */

void writer_flush(struct cached_version *version)
{
    struct cached_pack *pack = version->gathering;
    version->gathering = NULL;
    timer_stop(&version->flush_timer);
    if (pack)
        write_pack(pack);
}

static void flush_when_due(struct timer *timer)
{
    writer_flush(CONTAINER_OF(timer, struct cached_version, flush_timer));
}

static struct cached_pack *gathering_pack(struct cached_version *version)
{
    if (!version->gathering) {
        version->gathering = cached_pack_new(version, version->store->next_serial++, PACK_GATHERING);
        version->flush_timer.fire = flush_when_due;
        timer_start(version->store->options.loop, &version->flush_timer, FLUSH_DELAY_MS * NS_PER_MS);
    }
    return version->gathering;
}

static void add_entry(struct cached_pack *pack, struct pack_entry entry, const uint8_t *bytes)
{
    VECTOR_PUSH(&pack->entries, entry);
    VECTOR_PUSH(&pack->runs, memory_copy(bytes, entry.length));
    extents_insert(pack, pack->entries.count - 1);
}

static void note_gathered(struct cached_pack *pack, struct byte_range range)
{
    struct cached_version *version = pack->version;
    pack->run_bytes += range_length(range);
    if (space_keeps(version, range))
        space_set_kept(pack, true);
    uint64_t full_bytes = min_u64(version->store->status.limit_bytes / PACKS_IN_A_SMALL_CACHE, MIB);
    if (pack->run_bytes >= max_u64(full_bytes, RUN_BYTES) || pack->entries.count == PACK_MAX_ENTRIES)
        writer_flush(version);
}

/* Takes as many of the bytes as fit in one extent, which is the one that they follow if possible. */
static size_t gather(struct cached_version *version, uint64_t offset, const uint8_t *bytes, size_t length)
{
    struct cached_pack *pack = gathering_pack(version);
    struct store_extent *extent = offset ? extents_find(version, (struct byte_range){offset - 1, offset}) : NULL;
    if (extent && extent->pack == pack && !pack->entries.items[extent->entry].piece_key &&
        range_length(extent->range) < RUN_BYTES) {
        struct pack_entry *entry = &pack->entries.items[extent->entry];
        uint8_t **run = &pack->runs.items[extent->entry];
        length = min_u64(length, RUN_BYTES - entry->length);
        *run = memory_resize(*run, entry->length + length, 1);
        memcpy(*run + entry->length, bytes, length);
        entry->length += (uint32_t)length;
        extent->range.end += length;
    } else {
        length = min_u64(length, RUN_BYTES);
        add_entry(pack, (struct pack_entry){.offset = offset, .length = (uint32_t)length}, bytes);
    }
    note_gathered(pack, (struct byte_range){offset, offset + length});
    return length;
}

void store_add(struct store_handle *handle, uint64_t offset, const uint8_t *bytes, size_t length)
{
    for (struct byte_range rest = {offset, offset + length}; range_length(rest);) {
        const struct store_extent *had = extents_find(handle->version, rest);
        if (had && had->range.start <= rest.start)
            rest.start = had->range.end;
        else
            rest.start += gather(handle->version, rest.start, bytes + (rest.start - offset),
                                 (had ? had->range.start : rest.end) - rest.start);
    }
}

/* Where the version has a part of it as other bytes, as when the first request ended within it, the rest joins them,
 * and the piece is a copy that only other versions use. One that it has whole gets such a copy only near the start of
 * the file, or a server that ignores ranges would have everything stored twice. */
void store_add_piece(struct store_handle *handle, struct byte_range range, uint64_t piece_key, const uint8_t *bytes)
{
    assert(piece_key && range_length(range) <= PACK_MAX_ENTRY_BYTES);
    struct cached_version *version = handle->version;
    if (store_link(handle, range, piece_key) && (range.end > RUN_BYTES || map_get(&version->store->pieces, piece_key)))
        return;
    if (extents_find(version, range))
        store_add(handle, range.start, bytes, range_length(range));
    struct cached_pack *pack = gathering_pack(version);
    struct pack_entry entry = {.offset = range.start, .length = (uint32_t)range_length(range), .piece_key = piece_key};
    add_entry(pack, entry, bytes);
    note_gathered(pack, range);
}
