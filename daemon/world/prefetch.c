#include "world/prefetch.h"

struct stocked_file {
    const struct drft_file *file;
    struct prefetch *prefetch; /* NULL for a local file */
};

struct stocking {
    struct world *world;
    struct prefetch_options options;
    struct stocked_file *files; /* as the world's */
    size_t file_count;
    struct list link;
};

static void follow(struct stocking *stocking, bool restarts)
{
    for (size_t i = 0; i < stocking->file_count; i++) {
        const struct world_file *member = stocking->world->files.items[i];
        const struct drft_file *file = member->serving && !member->serving->source.is_partial ? member->serving : NULL;
        struct origin_status status = origin_status(member->origin);
        struct stocked_file *stocked = &stocking->files[i];
        if (stocked->file != file || restarts) {
            prefetch_free(stocked->prefetch);
            *stocked =
                (struct stocked_file){file, file && !status.is_local ? prefetch_new(file, &stocking->options) : NULL};
        } else if (status.state == ORIGIN_READY) {
            prefetch_resume(stocked->prefetch);
        }
    }
}

struct stocking *stocking_new(struct world *world, const struct prefetch_options *options)
{
    struct stocking *stocking = NEW(struct stocking);
    stocking->world = world;
    stocking->options = *options;
    stocking->file_count = world->files.count;
    stocking->files = memory_new(stocking->file_count, sizeof *stocking->files);
    list_push_back(&world->stockings, &stocking->link);
    follow(stocking, false);
    return stocking;
}

void stocking_free(struct stocking *stocking)
{
    if (!stocking)
        return;
    for (size_t i = 0; i < stocking->file_count; i++)
        prefetch_free(stocking->files[i].prefetch);
    list_remove(&stocking->link);
    free(stocking->files);
    free(stocking);
}

struct prefetch_status stocking_status(const struct stocking *stocking)
{
    struct prefetch_status all = {.is_done = true};
    for (size_t i = 0; i < stocking->file_count; i++) {
        const struct stocked_file *stocked = &stocking->files[i];
        struct prefetch_status one = {.is_done = stocked->file, .error = stocking->world->files.items[i]->failure};
        if (stocked->prefetch)
            one = prefetch_status(stocked->prefetch);
        all.is_done &= one.is_done;
        all.done_bytes += one.done_bytes;
        all.total_bytes += one.total_bytes;
        if (one.error && (!all.error || all.is_stalled)) {
            all.error = one.error;
            all.is_stalled = one.is_stalled;
        }
    }
    return all;
}

void stockings_follow(struct world *world)
{
    LIST_EACH (stocking, &world->stockings, struct stocking, link)
        follow(stocking, false);
}

void stockings_restart(struct world *world)
{
    LIST_EACH (stocking, &world->stockings, struct stocking, link)
        follow(stocking, true);
}
