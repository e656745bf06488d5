/* Small changes to the folder, gathered on the loop and made in batches by the keeper. */
#include <unistd.h>

#include "base/clock.h"
#include "store/parts.h"

enum {
    STAMP_DELAY_MS = 1000
};

struct label_chore {
    struct label label;
    bool written;
};

/* Removals come first, so a label that is removed and then written again stays. */
struct chores {
    struct job job;
    struct store *store;
    VECTOR(char *) removals;
    VECTOR(struct label_chore) labels;
    VECTOR(struct listed_pack) stamps;
    void (*then)(void *argument);
    void *argument;
};

static void run(struct job *job)
{
    struct chores *chores = CONTAINER_OF(job, struct chores, job);
    const struct folder *folder = &chores->store->folder;
    VECTOR_EACH (path, &chores->removals)
        unlink(*path);
    VECTOR_EACH (chore, &chores->labels)
        chore->written = folder_write_label(folder, &chore->label);
    VECTOR_EACH (stamp, &chores->stamps)
        folder_stamp(folder, stamp);
}

static void done(struct job *job)
{
    struct chores *chores = CONTAINER_OF(job, struct chores, job);
    struct store *store = chores->store;
    store->jobs--;
    store->removals -= chores->removals.count > 0;
    VECTOR_EACH (path, &chores->removals)
        free(*path);
    VECTOR_EACH (chore, &chores->labels)
        store_file(store, chore->label.file_key)->label_is_written &= chore->written;
    if (chores->then)
        chores->then(chores->argument);
    VECTOR_FREE(&chores->removals);
    VECTOR_FREE(&chores->labels);
    VECTOR_FREE(&chores->stamps);
    free(chores);
    store_wake(store);
}

static struct chores *gathered(struct store *store)
{
    if (!store->chores) {
        store->chores = NEW(struct chores);
        store->chores->job = (struct job){.run = run, .done = done, .urgent = true};
        store->chores->store = store;
        timer_start(store->options.loop, &store->chores_timer, 0);
    }
    return store->chores;
}

void chores_start(struct store *store, void (*then)(void *argument), void *argument)
{
    if (!store->chores && !then)
        return;
    struct chores *chores = gathered(store);
    chores->then = then;
    chores->argument = argument;
    store->chores = NULL;
    store->jobs++;
    timer_stop(&store->chores_timer);
    pool_submit(store->keeper, &chores->job);
}

void chores_remove(struct store *store, char *path)
{
    if (!store->owns_folder) {
        free(path);
        return;
    }
    struct chores *chores = gathered(store);
    store->removals += chores->removals.count == 0;
    VECTOR_PUSH(&chores->removals, path);
}

void chores_write_label(struct store *store, struct cached_file *file)
{
    if (!store->owns_folder || file->label_is_written || !file->label.length)
        return;
    struct chores *chores = gathered(store);
    VECTOR_PUSH(&chores->labels, (struct label_chore){.label = file->label});
    file->label_is_written = true;
}

void chores_stamp_soon(struct pack *pack)
{
    struct store *store = pack->stock->store;
    if (pack->state != PACK_STORED || !store->owns_folder || !list_is_empty(&pack->stamp_link))
        return;
    list_push_back(&store->unstamped, &pack->stamp_link);
    if (!timer_is_running(&store->stamp_timer))
        timer_start(store->options.loop, &store->stamp_timer, STAMP_DELAY_MS * NS_PER_MS);
}

void chores_stamp_now(struct store *store)
{
    LIST_EACH (pack, &store->unstamped, struct pack, stamp_link) {
        list_remove(&pack->stamp_link);
        struct chores *chores = gathered(store);
        /* Users let go on the way out, and will want the same again after the next start. */
        bool kept = pack->kept || (store->closing && pack->was_kept);
        pack->was_kept = false;
        VECTOR_PUSH(&chores->stamps, (struct listed_pack){.name = pack->name, .used_ns = pack->used_ns, .kept = kept});
    }
}

static void start_when_due(struct timer *timer)
{
    chores_start(CONTAINER_OF(timer, struct store, chores_timer), NULL, NULL);
}

static void stamp_when_due(struct timer *timer)
{
    chores_stamp_now(CONTAINER_OF(timer, struct store, stamp_timer));
}

void chores_init(struct store *store)
{
    store->chores_timer.fire = start_when_due;
    store->stamp_timer.fire = stamp_when_due;
}
