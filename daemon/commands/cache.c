/* `worldcachectl cache`: shows and clears the disk cache. */
#include "commands/commands.h"
#include "world/prefetch.h"

struct clearing {
    struct attachment attachment;
    struct world_watcher watcher;
    struct cache_clearing step;
    struct command_call call; /* without its body */
    origin_list origins;      /* of its world */
    size_t next_file;
};

void command_cache(const struct command_call *call)
{
    const struct commands *commands = call->commands;
    struct fetcher_status status = fetcher_status(commands->worlds->context.fetcher);
    json_t *worlds = json_object();
    VECTOR_EACH (world, &commands->worlds->list) {
        json_int_t bytes = 0;
        origin_list origins = world_origins(*world);
        VECTOR_EACH (origin, &origins)
            bytes += (json_int_t)origin_status(*origin).cache_bytes;
        VECTOR_FREE(&origins);
        if (!call->world || call->world == *world)
            json_object_set_new(worlds, (*world)->config->name, json_pack("{sI}", "bytes", bytes));
    }
    reply_json(call->request,
               json_pack("{so sI sI sI so so}", "dir", json_text(commands->config->cache.dir), "limit",
                         (json_int_t)status.cache_limit_bytes, "used", (json_int_t)status.cache_used_bytes, "kept",
                         (json_int_t)status.cache_kept_bytes, "error", json_text(status.cache_error), "worlds",
                         worlds));
}

static void clearing_free(struct attachment *attachment)
{
    struct clearing *clearing = CONTAINER_OF(attachment, struct clearing, attachment);
    cache_clearing_cancel(&clearing->step);
    list_remove(&clearing->watcher.link);
    list_remove(&attachment->link);
    VECTOR_FREE(&clearing->origins);
    free(clearing);
}

/* One world is cleared a file at a time, and everything in one step. */
static void take_step(struct cache_clearing *step, const struct error *error)
{
    struct clearing *clearing = CONTAINER_OF(step, struct clearing, step);
    const struct command_call *call = &clearing->call;
    const struct worlds *worlds = call->commands->worlds;
    size_t file = clearing->next_file++;
    struct origin *origin = file < clearing->origins.count ? clearing->origins.items[file] : NULL;
    if (!error && (call->world ? origin != NULL : file == 0)) {
        fetcher_clear_cache(worlds->context.fetcher, origin, step);
        return;
    }
    if (error)
        request_refuse(call->request, WC_ERROR_FAILED, "%s", error->text);
    else
        command_cache(call);
    VECTOR_EACH (world, &worlds->list)
        if (!call->world || call->world == *world)
            world_prefetch_restart_all(*world);
    clearing_free(&clearing->attachment);
}

static void world_changed(struct world_watcher *watcher, struct provider *provider)
{
    struct clearing *clearing = CONTAINER_OF(watcher, struct clearing, watcher);
    if (provider)
        return;
    request_refuse(clearing->call.request, WC_ERROR_FAILED, "the config was reloaded meanwhile: clear it again");
    clearing_free(&clearing->attachment);
}

void command_cache_clear(const struct command_call *call)
{
    struct clearing *clearing = NEW(struct clearing);
    *clearing = (struct clearing){
        .attachment.drop = clearing_free,
        .watcher.changed = world_changed,
        .step.done = take_step,
        .call = {call->commands, call->request, NULL, call->world},
    };
    list_init(&clearing->watcher.link);
    if (call->world) {
        clearing->origins = world_origins(call->world);
        list_push_back(&call->world->watchers, &clearing->watcher.link);
    }
    peer_attach(call->request.peer, &clearing->attachment);
    take_step(&clearing->step, NULL);
}
