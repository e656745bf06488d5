#include "store/loader.h"

#include <errno.h>

#include "store/space.h"

enum {
    NEAR_BYTES = 4096,
    LOADS_TO_SEARCH = 32,
    RETRIES_TO_WAIT_FOR = 3,
};

struct indexed_pack {
    struct cached_pack *pack;
    uint64_t file_bytes;
    struct pack_entry *entries;
    size_t count;
    int error;
};

struct index_load {
    struct job job;
    struct cached_version *version;
    VECTOR(struct indexed_pack) packs;
};

struct loaded_entry {
    struct pack_entry entry;
    struct byte_range range; /* of its extent, which may be a link */
    bool wants_bytes;
};

struct pack_load {
    struct disk_operation operation;
    struct job job;
    struct store *store;
    struct store_handle *handle;
    struct cached_pack *pack;
    char *path;
    struct byte_range span; /* of the pack */
    VECTOR(struct loaded_entry) entries;
    uint8_t *bytes; /* of the entries that want them, end to end */
    size_t length;
    int error; /* as for loader_take_error(), or 0 */
};

/* ---- Errors ---- */

static void index_when_due(struct timer *timer)
{
    loader_read_indexes(CONTAINER_OF(timer, struct cached_version, reindex_timer));
}

/* Only a missing file or a wrong checksum is in the data. After any other error the file may well be sound, and be all
 * that there is while offline, so the version does without it until its index has been read again. */
void loader_take_error(struct cached_pack *pack, int error)
{
    struct cached_version *version = pack->version;
    if (error == EBADMSG || error == ENOENT) {
        space_drop_damaged(pack);
        return;
    }
    extents_remove(pack);
    VECTOR_FREE(&pack->entries);
    version->read_error = error;
    if (timer_is_running(&version->reindex_timer))
        return;
    version->retries_soon = pack->read_backoff.retries < RETRIES_TO_WAIT_FOR;
    version->reindex_timer.fire = index_when_due;
    timer_start(version->store->options.loop, &version->reindex_timer, backoff_next_ns(&pack->read_backoff));
}

/* ---- Indexes ---- */

static void read_indexes(struct job *job)
{
    struct index_load *load = CONTAINER_OF(job, struct index_load, job);
    VECTOR_EACH (indexed, &load->packs)
        indexed->entries = folder_read_index(&load->version->store->folder, indexed->pack->name, indexed->file_bytes,
                                             &indexed->count, &indexed->error);
}

/* Returns whether the pack now has the entries. */
static bool take_index(struct indexed_pack *indexed)
{
    struct cached_pack *pack = indexed->pack;
    if (!pack->version || pack->entries.count) {
        free(indexed->entries);
        return false;
    }
    if (!indexed->entries) {
        loader_take_error(pack, indexed->error);
        return false;
    }
    pack->entries.items = indexed->entries;
    pack->entries.count = pack->entries.capacity = indexed->count;
    return true;
}

static void indexes_read(struct job *job)
{
    struct index_load *load = CONTAINER_OF(job, struct index_load, job);
    struct cached_version *version = load->version;
    VECTOR(struct cached_pack *) taken = {0};
    VECTOR_EACH (indexed, &load->packs) {
        if (take_index(indexed))
            VECTOR_PUSH(&taken, indexed->pack);
        cached_pack_release(indexed->pack);
    }
    extents_insert_packs(version, taken.items, taken.count);
    VECTOR_FREE(&taken);
    VECTOR_FREE(&load->packs);
    free(load);
    if (version->read_error && !timer_is_running(&version->reindex_timer)) {
        version->read_error = 0;
        version->store->status.recoveries++;
    }
    version->references--;
    version->store->jobs--;
    version->store->index_jobs--;
    space_review_keeps(version);
    store_wake(version->store);
    cached_version_free_if_unused(version);
}

void loader_read_indexes(struct cached_version *version)
{
    struct index_load load = {.job = {.run = read_indexes, .done = indexes_read}, .version = version};
    bool is_wanted = version->store->indexes_all || !list_is_empty(&version->handles);
    LIST_EACH (pack, &version->packs, struct cached_pack, version_link) {
        if (pack->state == PACK_ON_DISK && !pack->entries.count && is_wanted) {
            pack->references++;
            VECTOR_PUSH(&load.packs, (struct indexed_pack){.pack = pack, .file_bytes = pack->file_bytes});
        }
    }
    if (!load.packs.count) {
        version->read_error = 0;
        store_wake(version->store);
        return;
    }
    version->references++;
    version->store->jobs++;
    version->store->index_jobs++;
    struct index_load *running = memory_copy(&load, sizeof load);
    pool_submit(version->store->options.workers, &running->job);
}

void store_seek_pieces(struct store_handle *handle)
{
    struct store *store = handle->version->store;
    handle->seeks_pieces = true;
    if (store->indexes_all)
        return;
    store->indexes_all = true;
    LIST_EACH (version, &store->versions, struct cached_version, store_link)
        if (list_is_empty(&version->handles))
            loader_read_indexes(version);
}

bool store_is_indexed(const struct store_handle *handle)
{
    const struct cached_version *version = handle->version;
    if (handle->seeks_pieces && version->store->index_jobs)
        return false;
    return !version->references && !(version->retries_soon && timer_is_running(&version->reindex_timer));
}

/* ---- Extents ---- */

/* A recent load that reads so near to `packed` that one read had better do for both. */
static struct pack_load *load_beside(const struct store_handle *handle, const struct cached_pack *pack,
                                     struct byte_range packed)
{
    const struct store *store = handle->version->store;
    for (size_t i = less_or_zero(store->new_loads.count, LOADS_TO_SEARCH); i < store->new_loads.count; i++) {
        struct pack_load *load = store->new_loads.items[i];
        if (load->handle == handle && load->pack == pack && packed.start <= load->span.end + NEAR_BYTES &&
            load->span.start <= packed.end + NEAR_BYTES)
            return load;
    }
    return NULL;
}

void store_load(struct store_handle *handle, const struct store_extent *extent, bool wants_bytes)
{
    struct pack_entry entry = extent->pack->entries.items[extent->entry];
    struct byte_range packed = {entry.position, (uint64_t)entry.position + entry.packed_length};
    struct pack_load *load = load_beside(handle, extent->pack, packed);
    if (!load) {
        load = NEW(struct pack_load);
        *load =
            (struct pack_load){.store = handle->version->store, .handle = handle, .pack = extent->pack, .span = packed};
        load->pack->references++;
        space_note_use(load->pack);
        VECTOR_PUSH(&load->store->new_loads, load);
    }
    load->span = (struct byte_range){min_u64(load->span.start, packed.start), max_u64(load->span.end, packed.end)};
    VECTOR_PUSH(&load->entries, (struct loaded_entry){entry, extent->range, wants_bytes});
    load->length += wants_bytes ? entry.length : 0;
}

static void decode(struct job *job)
{
    struct pack_load *load = CONTAINER_OF(job, struct pack_load, job);
    ZSTD_DCtx *context = load->length ? ZSTD_createDCtx() : NULL;
    if (load->operation.moved < load->operation.length)
        load->error = load->operation.error ? load->operation.error : EBADMSG;
    else if (load->length && !context)
        load->error = ENOMEM;
    uint8_t *out = load->bytes;
    for (size_t i = 0; i < load->entries.count && !load->error; i++) {
        const struct pack_entry *entry = &load->entries.items[i].entry;
        const uint8_t *packed = (uint8_t *)load->operation.buffer + (entry->position - load->operation.offset);
        bool wants_bytes = load->entries.items[i].wants_bytes;
        if (wants_bytes ? !pack_decode_entry(context, load->pack->name, entry, packed, out)
                        : !pack_entry_is_sound(load->pack->name, entry, packed))
            load->error = EBADMSG;
        out += wants_bytes ? entry->length : 0;
    }
    ZSTD_freeDCtx(context);
}

static void decoded(struct job *job)
{
    struct pack_load *load = CONTAINER_OF(job, struct pack_load, job);
    if (load->error && load->pack->version)
        loader_take_error(load->pack, load->error);
    const uint8_t *bytes = load->bytes;
    VECTOR_EACH (loaded, &load->entries) {
        /* Bytes from a pack that has been evicted since are good, but no proof that they are on disk. */
        bool has_bytes = !load->error && loaded->wants_bytes;
        load->handle->loaded(load->handle, loaded->range, has_bytes ? bytes : NULL,
                             !load->error && load->pack->version);
        bytes += loaded->wants_bytes ? loaded->entry.length : 0;
    }
    load->store->jobs--;
    store_wake(load->store);
    cached_pack_release(load->pack);
    VECTOR_FREE(&load->entries);
    free(load->operation.buffer);
    free(load->bytes);
    free(load->path);
    free(load);
}

static void was_read(struct disk_operation *operation)
{
    struct pack_load *load = CONTAINER_OF(operation, struct pack_load, operation);
    pool_submit(load->store->options.workers, &load->job);
}

static void start(struct pack_load *load)
{
    load->path = folder_pack_path(&load->store->folder, load->pack->name);
    load->bytes = memory_resize(NULL, load->length, 1);
    load->job = (struct job){.run = decode, .done = decoded};
    load->operation = (struct disk_operation){.path = load->path,
                                              .buffer = memory_resize(NULL, range_length(load->span), 1),
                                              .length = range_length(load->span),
                                              .offset = load->span.start,
                                              .done = was_read};
    load->store->jobs++;
    disk_start(load->store->options.disk, &load->operation);
}

void store_start_loads(struct store *store)
{
    VECTOR_EACH (load, &store->new_loads)
        start(*load);
    store->new_loads.count = 0;
}
