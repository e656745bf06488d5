#include "store/store.h"

#include "store/batch.h"
#include "store/loader.h"
#include "store/scan.h"
#include "store/space.h"
#include "store/writer.h"

enum {
    /* Users wait for a listing through this many errors, and then make do with what could be read. */
    RETRIES_TO_WAIT_FOR = 3
};

struct scan_job {
    struct job job;
    struct store *store;
    struct folder_scan scan;
};

/* ---- Timers ---- */

static void run_scan(struct job *job)
{
    struct scan_job *scanning = CONTAINER_OF(job, struct scan_job, job);
    scan_run(scanning->store, &scanning->scan);
}

static void scanned(struct job *job)
{
    struct scan_job *scanning = CONTAINER_OF(job, struct scan_job, job);
    struct store *store = scanning->store;
    store->jobs--;
    scan_finish(store, &scanning->scan);
    store->status.listed |= !store->needs_listing || store->backoff.retries > RETRIES_TO_WAIT_FOR;
    free(scanning);
    writer_continue(store);
    store_wake(store);
}

static void start_scan(struct store *store)
{
    struct scan_job *scanning = NEW(struct scan_job);
    *scanning = (struct scan_job){{.run = run_scan, .done = scanned}, store, {.lists = true}};
    store->jobs++;
    pool_submit(store->folder_thread, &scanning->job);
}

static void retry(struct timer *timer)
{
    struct store *store = CONTAINER_OF(timer, struct store, retry_timer);
    if (store->needs_listing)
        start_scan(store);
    LIST_EACH (pack, &store->lru, struct cached_pack, age_link) {
        pack->cannot_be_trimmed = false;
        batch_write_label(store, pack->version->file);
    }
    writer_retry(store);
    writer_continue(store);
}

static void end_grace(struct timer *timer)
{
    struct store *store = CONTAINER_OF(timer, struct store, grace_timer);
    LIST_EACH (version, &store->versions, struct cached_version, store_link)
        space_forget_last_run(version);
    writer_continue(store);
}

static void shrink(struct timer *timer)
{
    writer_continue(CONTAINER_OF(timer, struct store, shrink_timer));
}

/* ---- The store ---- */

struct store *store_new(const struct store_options *options, struct error *error)
{
    struct pool *folder_thread = pool_new(options->loop, 1, "wc-cache", error);
    if (!folder_thread)
        return NULL;
    struct store *store = NEW(struct store);
    store->options = *options;
    store->folder_thread = folder_thread;
    store->has_folder = options->cache_dir != NULL;
    store->status.limit_bytes = options->limit_bytes;
    store->grace_timer.fire = end_grace;
    store->shrink_timer.fire = shrink;
    store->retry_timer.fire = retry;
    struct list *lists[] = {&store->versions, &store->lru, &store->memory_only, &store->untouched, &store->compressed};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_init(lists[i]);
    batch_init(store);
    folder_init(&store->folder, store->has_folder ? options->cache_dir : "");
    /* Serials rise from run to run, so no name is used twice. */
    store->next_serial = store->started_ns = store_wall_clock_ns();
    if (store->has_folder && options->limit_bytes) {
        start_scan(store);
    } else {
        store->status.listed = true;
        store_set_error(store, &(struct error){.text = "the disk cache is turned off"});
    }
    return store;
}

void store_drain(struct store *store)
{
    /* A flush may drop other packs from memory, and with them their versions. */
    LIST_EACH (version, &store->versions, struct cached_version, store_link)
        version->references++;
    LIST_EACH (version, &store->versions, struct cached_version, store_link)
        writer_flush(version);
    LIST_EACH (version, &store->versions, struct cached_version, store_link) {
        version->references--;
        cached_version_free_if_unused(version);
    }
    do {
        batch_touch_now(store);
        batch_start(store, NULL, NULL);
        pool_drain(store->folder_thread);
        disk_drain(store->options.disk);
    } while (store->jobs || store->batch || !list_is_empty(&store->untouched));
}

static void drop_packs(struct cached_version *version)
{
    version->references++;
    LIST_EACH (pack, &version->packs, struct cached_pack, version_link)
        space_drop(pack, &(struct error){"the disk cache was cleared", .is_transient = true});
    version->references--;
    cached_version_free_if_unused(version);
}

void store_free(struct store *store)
{
    if (!store)
        return;
    store->closing = true;
    writer_retry(store);
    store_drain(store);
    store->owns_folder = false;
    LIST_EACH (version, &store->versions, struct cached_version, store_link)
        drop_packs(version);
    assert(!store->files.count);
    map_free(&store->files);
    map_free(&store->pieces);
    VECTOR_FREE(&store->new_loads);
    struct timer *timers[] = {&store->batch_timer, &store->touch_timer, &store->grace_timer, &store->shrink_timer,
                              &store->retry_timer};
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        timer_stop(timers[i]);
    pool_free(store->folder_thread);
    ZSTD_freeCCtx(store->compressor);
    folder_free(&store->folder);
    free(store);
}

void store_set_limit(struct store *store, uint64_t limit_bytes)
{
    store->status.recoveries += limit_bytes > store->status.limit_bytes && store->status.error;
    store->status.limit_bytes = limit_bytes;
    writer_continue(store);
}

struct store_status store_status(const struct store *store)
{
    struct store_status status = store->status;
    status.removing = store->removals > 0;
    return status;
}

/* ---- Handles ---- */

void store_open(struct store *store, uint64_t file_key, uint64_t identity, struct store_handle *handle)
{
    assert(store->status.listed && !handle->version);
    handle->version = cached_version_of(store, file_key, identity);
    list_push_back(&handle->version->handles, &handle->link);
    loader_read_indexes(handle->version);
    /* Versions that nobody has opened have had their day. */
    LIST_EACH (other, &handle->version->file->versions, struct cached_version, file_link)
        if (list_is_empty(&other->handles))
            space_forget_last_run(other);
}

/* After its last handle. */
static void release_packs(struct cached_version *version)
{
    struct map packs = {0};
    extents_list_packs(version, &packs);
    extents_unlink(version, &packs);
    MAP_EACH (slot, &packs) {
        struct cached_pack *pack = slot->pointer;
        space_review_pack(pack);
        bool is_unused = !pack->links.count && list_is_empty(&pack->version->handles);
        if (version->is_superseded && is_unused && pack->version->file == version->file && pack->state == PACK_ON_DISK)
            space_evict_first(pack);
    }
    map_free(&packs);
    space_forget_last_run(version);
}

void store_close(struct store_handle *handle)
{
    struct cached_version *version = handle->version;
    writer_flush(version);
    list_remove(&handle->link);
    handle->version = NULL;
    VECTOR_FREE(&handle->kept);
    VECTOR_FREE(&handle->to_restore);
    if (list_is_empty(&version->handles))
        release_packs(version);
    else
        space_review_keeps(version);
    cached_version_free_if_unused(version);
}

/* ---- Files ---- */

uint64_t store_file_bytes(const struct store *store, uint64_t file_key)
{
    const struct cached_file *file = map_get(&store->files, file_key);
    return file && file->pack_bytes ? file->pack_bytes + DISK_BLOCK_BYTES : 0;
}

bool store_clear(struct store *store, const uint64_t *file_key, uint64_t *freed_bytes)
{
    *freed_bytes = 0;
    if (!store->owns_folder && store->has_folder && store->status.limit_bytes)
        return false;
    uint64_t used_bytes = store->status.used_bytes;
    LIST_EACH (version, &store->versions, struct cached_version, store_link)
        if (!file_key || version->file->label.file_key == *file_key)
            drop_packs(version);
    *freed_bytes = used_bytes - store->status.used_bytes;
    return true;
}

const void *store_label(const struct store *store, uint64_t file_key, size_t *length)
{
    const struct cached_file *file = map_get(&store->files, file_key);
    *length = file ? file->label.length : 0;
    return *length ? file->label.bytes : NULL;
}

void store_set_label(struct store_handle *handle, const void *bytes, size_t length)
{
    assert(length && length <= LABEL_MAX_BYTES);
    struct cached_file *file = handle->version->file;
    if (file->label.length == length && memcmp(file->label.bytes, bytes, length) == 0)
        return;
    free(file->label.bytes);
    file->label.bytes = memory_copy(bytes, length);
    file->label.length = length;
    file->label_is_written = false;
    if (file->pack_bytes)
        batch_write_label(handle->version->store, file);
}
