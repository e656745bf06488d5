/* The store as a whole: starting, taking in what the folder holds, labels and clearing. */
#include <assert.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "store/parts.h"

enum {
    /* What the last run kept stays so for this long, while its users open their files and mark it again. */
    GRACE_S = 60
};

struct opening {
    struct job job;
    struct store *store;
    struct claiming claiming;
};

void store_wake(struct store *store)
{
    if (!timer_is_running(store->options.wake))
        timer_start(store->options.loop, store->options.wake, 0);
}

void store_set_error(struct store *store, const char *text)
{
    if (text && !store->status.error && store->has_folder && store->status.limit_bytes)
        log_warning("the disk cache takes nothing new: %s", text);
    if (text)
        error_set(&store->error, "%s", text);
    store->status.error = text ? store->error.text : NULL;
}

struct cached_file *store_file(struct store *store, uint64_t file_key)
{
    struct cached_file *file = map_get(&store->files, file_key);
    if (!file) {
        file = NEW(struct cached_file);
        file->label.file_key = file_key;
        list_init(&file->stocks);
        map_put(&store->files, file_key, file);
    }
    return file;
}

static void each_stock(struct store *store, void (*visit)(struct stock *stock))
{
    MAP_EACH (slot, &store->files) {
        struct cached_file *file = slot->pointer;
        LIST_EACH (stock, &file->stocks, struct stock, link)
            visit(stock);
    }
}

static uint64_t name_hash(struct pack_name name)
{
    return hash_number(hash_number(name.file_key, name.identity), name.serial);
}

static void take_in_packs(struct store *store, struct listing *listing)
{
    struct map unknown = {0};
    VECTOR_EACH (listed, &listing->packs)
        map_put(&unknown, name_hash(listed->name), listed);
    LIST_EACH (pack, &store->stored, struct pack, age_link) {
        if (!map_get(&unknown, name_hash(pack->name)))
            pack_give_up(pack, ENOENT);
    }
    MAP_EACH (slot, &store->files) {
        struct cached_file *file = slot->pointer;
        file->label_is_written = false;
        LIST_EACH (stock, &file->stocks, struct stock, link)
            LIST_EACH (pack, &stock->packs, struct pack, stock_link)
                map_remove(&unknown, name_hash(pack->name));
    }
    VECTOR_EACH (listed, &listing->packs) {
        if (!map_get(&unknown, name_hash(listed->name)))
            continue;
        struct stock *stock = stock_of(store, listed->name.file_key, listed->name.identity);
        struct pack *pack = pack_new(stock, listed->name.serial, PACK_STORED);
        pack->used_ns = listed->used_ns;
        pack->kept = pack->kept_last_run = listed->kept;
        space_charge(pack, max_u64(listed->bytes, 1));
        list_push_back(&store->stored, &pack->age_link);
    }
    map_free(&unknown);
}

static void take_in_labels(struct store *store, struct listing *listing)
{
    VECTOR_EACH (label, &listing->labels) {
        struct cached_file *file = store_file(store, label->file_key);
        if (!file->pack_bytes) {
            chores_remove(store, folder_label_path(&store->folder, label->file_key));
        } else if (!file->label.length) {
            file->label = *label;
            file->label_is_written = true;
        }
    }
}

void claiming_run(struct store *store, struct claiming *claiming)
{
    claiming->claim = folder_claim(&store->folder, &claiming->error);
    claiming->listed |= claiming->claim == CLAIM_NEW;
    if (claiming->listed)
        folder_list(&store->folder, &claiming->listing);
}

void claiming_finish(struct store *store, struct claiming *claiming)
{
    store->owns_folder = claiming->claim != CLAIM_REFUSED;
    if (!store->owns_folder)
        store_set_error(store, claiming->error.text);
    if (!claiming->listed)
        return;
    take_in_packs(store, &claiming->listing);
    take_in_labels(store, &claiming->listing);
    listing_free(&claiming->listing);
    each_stock(store, stock_index);
    timer_start(store->options.loop, &store->grace_timer, GRACE_S * NS_PER_S);
    writer_continue(store);
}

static void end_grace(struct timer *timer)
{
    struct store *store = CONTAINER_OF(timer, struct store, grace_timer);
    each_stock(store, stock_forget_last_run);
    writer_continue(store);
}

static void shrink(struct timer *timer)
{
    writer_continue(CONTAINER_OF(timer, struct store, shrink_timer));
}

static void open_folder(struct job *job)
{
    struct opening *opening = CONTAINER_OF(job, struct opening, job);
    claiming_run(opening->store, &opening->claiming);
}

static void folder_opened(struct job *job)
{
    struct opening *opening = CONTAINER_OF(job, struct opening, job);
    claiming_finish(opening->store, &opening->claiming);
    opening->store->status.listed = true;
    store_wake(opening->store);
    free(opening);
}

struct store *store_new(const struct store_options *options, struct error *error)
{
    struct pool *keeper = pool_new(options->loop, 1, "wc-cache", error);
    if (!keeper)
        return NULL;
    struct store *store = NEW(struct store);
    store->options = *options;
    store->keeper = keeper;
    store->compressor = ZSTD_createCCtx();
    store->has_folder = options->cache_dir != NULL;
    store->status.limit_bytes = options->limit_bytes;
    store->grace_timer.fire = end_grace;
    store->shrink_timer.fire = shrink;
    list_init(&store->stored);
    list_init(&store->stranded);
    list_init(&store->unstamped);
    list_init(&store->compressed);
    chores_init(store);
    folder_init(&store->folder, store->has_folder ? options->cache_dir : "");

    /* Serials rise from run to run, so no name is used twice. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    store->next_serial = (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;

    if (store->has_folder && options->limit_bytes) {
        struct opening *opening = NEW(struct opening);
        *opening = (struct opening){{.run = open_folder, .done = folder_opened}, store, {.listed = true}};
        pool_submit(keeper, &opening->job);
    } else {
        store->status.listed = true;
        store_set_error(store, "the disk cache is turned off");
    }
    return store;
}

static void flush_stock(struct stock *stock)
{
    if (stock->gathering)
        pack_write(stock->gathering);
}

void store_drain(struct store *store)
{
    each_stock(store, flush_stock);
    do {
        chores_stamp_now(store);
        chores_start(store, NULL, NULL);
        pool_drain(store->keeper);
        disk_drain(store->options.disk);
    } while (store->jobs || store->chores || !list_is_empty(&store->unstamped));
}

static void drop_packs(struct stock *stock)
{
    /* The stock goes with its last pack, unless something holds it. */
    stock->indexings++;
    LIST_EACH (pack, &stock->packs, struct pack, stock_link)
        pack_drop(pack, "the disk cache was cleared");
    stock->indexings--;
    stock_free_if_unused(stock);
}

void store_free(struct store *store)
{
    if (!store)
        return;
    store->closing = true;
    store_drain(store);
    store->owns_folder = false;
    each_stock(store, drop_packs);
    MAP_EACH (slot, &store->files)
        free(slot->pointer);
    map_free(&store->files);
    VECTOR_FREE(&store->new_loads);
    timer_stop(&store->chores_timer);
    timer_stop(&store->stamp_timer);
    timer_stop(&store->grace_timer);
    timer_stop(&store->shrink_timer);
    pool_free(store->keeper);
    ZSTD_freeCCtx(store->compressor);
    folder_free(&store->folder);
    free(store);
}

void store_set_limit(struct store *store, uint64_t limit_bytes)
{
    store->status.limit_bytes = limit_bytes;
    writer_continue(store);
}

struct store_status store_status(const struct store *store)
{
    struct store_status status = store->status;
    status.removing = store->removals > 0;
    return status;
}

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
    if (file_key) {
        struct cached_file *file = store_file(store, *file_key);
        LIST_EACH (stock, &file->stocks, struct stock, link)
            drop_packs(stock);
    } else {
        each_stock(store, drop_packs);
    }
    *freed_bytes = used_bytes - store->status.used_bytes;
    return true;
}

const void *store_label(const struct store *store, uint64_t file_key, size_t *length)
{
    const struct cached_file *file = map_get(&store->files, file_key);
    *length = file ? file->label.length : 0;
    return *length ? file->label.bytes : NULL;
}

void store_set_label(struct store *store, uint64_t file_key, const void *bytes, size_t length)
{
    assert(length <= LABEL_MAX_BYTES);
    struct cached_file *file = store_file(store, file_key);
    if (file->label.length == length && memcmp(file->label.bytes, bytes, length) == 0)
        return;
    memcpy(file->label.bytes, bytes, length);
    file->label.length = length;
    file->label_is_written = false;
    if (file->pack_bytes)
        chores_write_label(store, file);
}
