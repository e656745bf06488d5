/* A pack's way to the disk: compress, make room, write. A pack is written under its own name, since one that is cut
 * short fails its checks like any other damage. */
#include "base/text.h"
#include "store/parts.h"

#define STRANDED_LIMIT_BYTES (8 * MIB)

struct writing {
    struct job job;
    struct disk_operation operation;
    struct store *store;
    struct pack *pack;
    struct claiming claiming;
    struct pack_entry *entries; /* a copy for the keeper to complete */
    uint8_t *bytes;
    size_t length;
    char *path;
};

static void strand(struct store *store, struct pack *pack, const char *why)
{
    store_set_error(store, why);
    space_refund(pack);
    pack->state = PACK_STRANDED;
    pack_report_loss(pack, why);
    list_push_back(&store->stranded, &pack->age_link);
    store->stranded_bytes += pack->run_bytes;
    LIST_EACH (oldest, &store->stranded, struct pack, age_link) {
        if (store->stranded_bytes <= STRANDED_LIMIT_BYTES)
            break;
        pack_drop(oldest, why);
    }
}

static void mark_stored(struct store *store, struct pack *pack, const struct pack_entry *entries)
{
    store_set_error(store, NULL);
    memcpy(pack->entries.items, entries, pack->entries.count * sizeof *entries);
    VECTOR_EACH (run, &pack->runs)
        free(*run);
    VECTOR_FREE(&pack->runs);
    pack->state = PACK_STORED;
    space_note_use(pack);
}

/* `failure` is NULL once it is written. */
static void finish(struct writing *writing, const char *failure)
{
    struct store *store = writing->store;
    struct pack *pack = writing->pack;
    if (writing->path && (failure || !pack->stock))
        chores_remove(store, text_copy(writing->path));
    if (!pack->stock)
        store->removals--;
    else if (failure)
        strand(store, pack, failure);
    else
        mark_stored(store, pack, writing->entries);
    store->status.unwritten_bytes -= pack->run_bytes;
    store->jobs--;
    pack_release(pack);
    free(writing->entries);
    free(writing->bytes);
    free(writing->path);
    free(writing);
    store_wake(store);
}

static void written(struct disk_operation *operation)
{
    struct writing *writing = CONTAINER_OF(operation, struct writing, operation);
    struct store *store = writing->store;
    struct error error;
    errno = operation->error;
    if (operation->error)
        error_set_errno(&error, "cannot write to %s", store->folder.path);
    finish(writing, operation->error ? error.text : NULL);
    store->is_writing = false;
    writer_continue(store);
}

static void write_into_room(void *argument)
{
    struct writing *writing = argument;
    writing->path = folder_pack_path(&writing->store->folder, writing->pack->name);
    writing->operation = (struct disk_operation){
        .path = writing->path, .writes = true, .buffer = writing->bytes, .length = writing->length, .done = written};
    disk_start(writing->store->options.disk, &writing->operation);
}

/* One block more, in case the file has to pay for its label. */
static uint64_t room_for(const struct writing *writing)
{
    return round_up(writing->length, DISK_BLOCK_BYTES) + DISK_BLOCK_BYTES;
}

static bool find_room(struct writing *writing, struct error *error)
{
    struct store *store = writing->store;
    if (!store->owns_folder) {
        *error = writing->claiming.error;
        return false;
    }
    if (!writing->bytes)
        return FAIL(error, "there is no memory to compress with");
    char limit[TEXT_SIZE_BYTES];
    char kept[TEXT_SIZE_BYTES];
    return space_make_room(store, room_for(writing)) ||
           FAIL(error, "the disk cache is full: of its %s, %s must be kept; raise cache.disk",
                text_size(limit, store->status.limit_bytes), text_size(kept, store->status.kept_bytes));
}

static void compress(struct job *job)
{
    struct writing *writing = CONTAINER_OF(job, struct writing, job);
    const struct pack *pack = writing->pack;
    claiming_run(writing->store, &writing->claiming);
    if (writing->claiming.claim != CLAIM_REFUSED)
        writing->bytes = pack_encode(writing->store->compressor, pack->name, writing->entries, pack->runs.items,
                                     pack->runs.count, &writing->length);
}

static void compressed(struct job *job)
{
    struct writing *writing = CONTAINER_OF(job, struct writing, job);
    claiming_finish(writing->store, &writing->claiming);
    list_push_back(&writing->store->compressed, &job->link);
    writer_continue(writing->store);
}

/* One at a time: room that another write is about to fill could be neither used nor evicted. */
void writer_continue(struct store *store)
{
    LIST_EACH (writing, &store->compressed, struct writing, job.link) {
        struct pack *pack = writing->pack;
        if (store->is_writing || (pack->stock && trimmer_start(store, room_for(writing))))
            return;
        list_remove(&writing->job.link);
        struct error error = {"dropped"};
        if (!pack->stock || !find_room(writing, &error)) {
            finish(writing, error.text);
            continue;
        }
        store->is_writing = true;
        space_charge(pack, writing->length);
        chores_write_label(store, pack->stock->file);
        /* The evicted files go first, so that the folder is never over its limit. */
        chores_start(store, write_into_room, writing);
    }
    if (!store->is_writing && !store->closing && !trimmer_start(store, 0))
        space_make_room(store, 0);
}

void pack_write(struct pack *pack)
{
    struct store *store = pack->stock->store;
    pack->stock->gathering = NULL;
    timer_stop(&pack->stock->flush_timer);
    if (!store->has_folder || !store->status.limit_bytes) {
        strand(store, pack, "the disk cache is turned off");
        store_wake(store);
        return;
    }
    pack->state = PACK_WRITING;
    pack->holds++;
    store->jobs++;
    store->status.unwritten_bytes += pack->run_bytes;
    struct writing *writing = NEW(struct writing);
    writing->job = (struct job){.run = compress, .done = compressed};
    writing->store = store;
    writing->pack = pack;
    writing->entries = memory_copy(pack->entries.items, pack->entries.count * sizeof *writing->entries);
    pool_submit(store->keeper, &writing->job);
}
