#include "store/batch.h"

#include <unistd.h>

enum {
    TOUCH_DELAY_MS = 1000
};

struct label_write {
    struct label label;
    bool written;
};

/* Removals come first, so a label that is removed and then written again stays. */
struct folder_batch {
    struct job job;
    struct store *store;
    VECTOR(char *) removals;
    VECTOR(struct label_write) labels;
    VECTOR(struct listed_pack) touches;
    void (*then)(void *argument);
    void *argument;
};

static void run(struct job *job)
{
    struct folder_batch *batch = CONTAINER_OF(job, struct folder_batch, job);
    const struct folder *folder = &batch->store->folder;
    VECTOR_EACH (path, &batch->removals)
        unlink(*path);
    VECTOR_EACH (write, &batch->labels)
        write->written = folder_write_label(folder, &write->label);
    VECTOR_EACH (pack, &batch->touches)
        folder_touch(folder, pack);
}

static void done(struct job *job)
{
    struct folder_batch *batch = CONTAINER_OF(job, struct folder_batch, job);
    struct store *store = batch->store;
    store->jobs--;
    store->removals -= batch->removals.count > 0;
    VECTOR_EACH (path, &batch->removals)
        free(*path);
    VECTOR_EACH (write, &batch->labels) {
        struct cached_file *file = map_get(&store->files, write->label.file_key);
        if (file && !write->written) {
            file->label_is_written = false;
            store_retry_later(store);
        }
        free(write->label.bytes);
    }
    if (batch->then)
        batch->then(batch->argument);
    VECTOR_FREE(&batch->removals);
    VECTOR_FREE(&batch->labels);
    VECTOR_FREE(&batch->touches);
    free(batch);
    store_wake(store);
}

static struct folder_batch *gathered(struct store *store)
{
    if (!store->batch) {
        store->batch = NEW(struct folder_batch);
        store->batch->job = (struct job){.run = run, .done = done, .urgent = true};
        store->batch->store = store;
        timer_start(store->options.loop, &store->batch_timer, 0);
    }
    return store->batch;
}

void batch_start(struct store *store, void (*then)(void *argument), void *argument)
{
    if (!store->batch && !then)
        return;
    struct folder_batch *batch = gathered(store);
    batch->then = then;
    batch->argument = argument;
    store->batch = NULL;
    store->jobs++;
    timer_stop(&store->batch_timer);
    pool_submit(store->folder_thread, &batch->job);
}

void batch_remove(struct store *store, char *path)
{
    if (!store->owns_folder) {
        free(path);
        return;
    }
    struct folder_batch *batch = gathered(store);
    store->removals += batch->removals.count == 0;
    VECTOR_PUSH(&batch->removals, path);
}

void batch_write_label(struct store *store, struct cached_file *file)
{
    if (!store->owns_folder || file->label_is_written || !file->label.length)
        return;
    struct folder_batch *batch = gathered(store);
    struct label copy = {file->label.file_key, file->label.length, memory_copy(file->label.bytes, file->label.length)};
    VECTOR_PUSH(&batch->labels, (struct label_write){.label = copy});
    file->label_is_written = true;
}

void batch_touch_soon(struct cached_pack *pack)
{
    struct store *store = pack->version->store;
    if (pack->state != PACK_ON_DISK || !store->owns_folder || !list_is_empty(&pack->touch_link))
        return;
    list_push_back(&store->untouched, &pack->touch_link);
    if (!timer_is_running(&store->touch_timer))
        timer_start(store->options.loop, &store->touch_timer, TOUCH_DELAY_MS * NS_PER_MS);
}

void batch_touch_now(struct store *store)
{
    LIST_EACH (pack, &store->untouched, struct cached_pack, touch_link) {
        list_remove(&pack->touch_link);
        struct folder_batch *batch = gathered(store);
        /* Users let go on the way out, and will want the same again after the next start. */
        bool kept = pack->kept || (store->closing && pack->was_kept);
        pack->was_kept = false;
        VECTOR_PUSH(&batch->touches, (struct listed_pack){.name = pack->name, .used_ns = pack->used_ns, .kept = kept});
    }
}

static void start_when_due(struct timer *timer)
{
    batch_start(CONTAINER_OF(timer, struct store, batch_timer), NULL, NULL);
}

static void touch_when_due(struct timer *timer)
{
    batch_touch_now(CONTAINER_OF(timer, struct store, touch_timer));
}

void batch_init(struct store *store)
{
    store->batch_timer.fire = start_when_due;
    store->touch_timer.fire = touch_when_due;
}
