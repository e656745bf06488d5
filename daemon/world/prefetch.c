#include "world/prefetch.h"

#include "providers/file/provider.h"

struct prefetched_file {
    struct provider *provider;
    const struct drft_file *file;
    struct prefetch *prefetch; /* NULL for a local file */
};

struct world_prefetch {
    struct world_watcher watcher;
    struct prefetch_options options;
    VECTOR(struct prefetched_file) files;
};

static void follow(const struct prefetch_options *options, struct prefetched_file *followed, bool restarts)
{
    struct file_status file;
    file_provider_status(followed->provider, &file);
    struct origin_status origin = origin_status(file.origin);
    if (followed->file != file.open || restarts) {
        struct loop *loop = followed->provider->host->context->loop;
        prefetch_free(followed->prefetch);
        followed->file = file.open;
        followed->prefetch = file.open && !origin.is_local ? prefetch_new(loop, file.open, options) : NULL;
    } else if (origin.state == ORIGIN_READY) {
        prefetch_resume(followed->prefetch);
    }
}

static void world_changed(struct world_watcher *watcher, struct provider *provider)
{
    struct world_prefetch *prefetch = CONTAINER_OF(watcher, struct world_prefetch, watcher);
    VECTOR_EACH (file, &prefetch->files)
        if (file->provider == provider)
            follow(&prefetch->options, file, false);
}

struct world_prefetch *world_prefetch_new(struct world *world, const struct prefetch_options *options)
{
    struct world_prefetch *prefetch = NEW(struct world_prefetch);
    *prefetch = (struct world_prefetch){.watcher.changed = world_changed, .options = *options};
    /* At the front, so that an owner who frees it when the world closes has been told last. */
    list_push_front(&world->watchers, &prefetch->watcher.link);
    world_wake(world, options->is_whole ? NULL : options->at, options->radius_m);
    struct file_status status;
    VECTOR_EACH (part, &world->parts)
        if (file_provider_status(part->provider, &status))
            VECTOR_PUSH(&prefetch->files, (struct prefetched_file){part->provider});
    VECTOR_EACH (file, &prefetch->files)
        follow(options, file, false);
    return prefetch;
}

void world_prefetch_free(struct world_prefetch *prefetch)
{
    if (!prefetch)
        return;
    VECTOR_EACH (file, &prefetch->files)
        prefetch_free(file->prefetch);
    VECTOR_FREE(&prefetch->files);
    list_remove(&prefetch->watcher.link);
    free(prefetch);
}

static struct prefetch_status status_of(const struct prefetch_options *options, const struct prefetched_file *file)
{
    if (file->prefetch)
        return prefetch_status(file->prefetch);
    if (file->file || (!options->is_whole && !provider_may_reach(file->provider, options->at, options->radius_m)))
        return (struct prefetch_status){.is_done = true};
    struct provider_status status = file->provider->ops->status(file->provider);
    return (struct prefetch_status){.error = status.state == WC_WORLD_FAILED ? status.error : NULL};
}

struct prefetch_status world_prefetch_status(const struct world_prefetch *prefetch)
{
    struct prefetch_status all = {.is_done = true};
    VECTOR_EACH (file, &prefetch->files) {
        struct prefetch_status one = status_of(&prefetch->options, file);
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

void world_prefetch_restart_all(struct world *world)
{
    LIST_EACH (watcher, &world->watchers, struct world_watcher, link) {
        struct world_prefetch *prefetch = CONTAINER_OF(watcher, struct world_prefetch, watcher);
        for (size_t i = 0; watcher->changed == world_changed && i < prefetch->files.count; i++)
            follow(&prefetch->options, &prefetch->files.items[i], true);
    }
}
