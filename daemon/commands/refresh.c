/* `worldcachectl refresh`: checks every file's origin, and answers once the new versions are served or refused. */
#include "commands/commands.h"

struct file_check {
    struct origin_check check;
    struct world_check *world_check;
    struct provider *provider;
    struct origin *origin;
};

struct world_check {
    struct world_watcher watcher;
    struct refresh *refresh;
    struct world *world;
    VECTOR(struct file_check) files;
    uint64_t version; /* that was served before */
};

struct refresh {
    struct attachment attachment;
    struct request request;
    struct loop *loop;
    struct timer timer;
    struct world_check *worlds;
    size_t world_count, unanswered;
};

static void refresh_free(struct attachment *attachment)
{
    struct refresh *refresh = CONTAINER_OF(attachment, struct refresh, attachment);
    for (struct world_check *world = refresh->worlds; world < refresh->worlds + refresh->world_count; world++) {
        VECTOR_EACH (file, &world->files)
            origin_check_cancel(&file->check);
        list_remove(&world->watcher.link);
        VECTOR_FREE(&world->files);
    }
    timer_stop(&refresh->timer);
    list_remove(&attachment->link);
    free(refresh->worlds);
    free(refresh);
}

static json_t *result_of(const struct world_check *check)
{
    const char *error = NULL;
    VECTOR_EACH (part, &check->world->parts)
        error = error ? error : part->provider->ops->status(part->provider).error;
    return json_pack("{sb so}", "changed", world_status(check->world).version != check->version, "error",
                     json_text(error));
}

static void answer_if_over(struct timer *timer)
{
    struct refresh *refresh = CONTAINER_OF(timer, struct refresh, timer);
    if (refresh->unanswered)
        return;
    for (size_t i = 0; i < refresh->world_count; i++)
        if (world_status(refresh->worlds[i].world).is_loading)
            return;
    json_t *worlds = json_object();
    for (size_t i = 0; i < refresh->world_count; i++)
        json_object_set_new(worlds, refresh->worlds[i].world->config->name, result_of(&refresh->worlds[i]));
    reply_json(refresh->request, json_pack("{so}", "worlds", worlds));
    refresh_free(&refresh->attachment);
}

static void world_changed(struct world_watcher *watcher, struct provider *provider)
{
    struct refresh *refresh = CONTAINER_OF(watcher, struct world_check, watcher)->refresh;
    if (provider) {
        timer_start(refresh->loop, &refresh->timer, 0);
        return;
    }
    request_refuse(refresh->request, WC_ERROR_FAILED, "the config was reloaded meanwhile: refresh again");
    refresh_free(&refresh->attachment);
}

static void checked(struct origin_check *check, UNUSED const struct error *error)
{
    struct file_check *file = CONTAINER_OF(check, struct file_check, check);
    file->world_check->refresh->unanswered--;
    file->provider->ops->update(file->provider);
    world_changed(&file->world_check->watcher, file->provider);
}

static void check_world(struct refresh *refresh, struct world *world)
{
    struct world_check *check = &refresh->worlds[refresh->world_count++];
    *check = (struct world_check){
        .watcher.changed = world_changed, .refresh = refresh, .world = world, .version = world_status(world).version};
    list_push_back(&world->watchers, &check->watcher.link);
    VECTOR_EACH (part, &world->parts) {
        struct provider *provider = part->provider;
        struct origin *origin;
        /* One that is unopened has nothing to check, and only takes note that it may open at its newest. */
        if (provider->ops->status(provider).is_unopened)
            provider->ops->update(provider);
        else
            for (size_t i = 0; provider->ops->origin && (origin = provider->ops->origin(provider, i)); i++)
                VECTOR_PUSH(&check->files, (struct file_check){{.done = checked}, check, provider, origin});
    }
    refresh->unanswered += check->files.count;
    VECTOR_EACH (file, &check->files)
        origin_check(file->origin, &file->check);
}

void command_refresh(const struct command_call *call)
{
    const struct worlds *worlds = call->commands->worlds;
    /* A client has one request at a time, so an earlier one has been given up on. */
    struct attachment *earlier = peer_attachment(call->request.peer, refresh_free);
    if (earlier)
        refresh_free(earlier);
    struct refresh *refresh = NEW(struct refresh);
    *refresh = (struct refresh){
        .attachment.drop = refresh_free,
        .request = call->request,
        .loop = worlds->context.loop,
        .timer.fire = answer_if_over,
        .worlds = memory_new(worlds->list.count, sizeof *refresh->worlds),
    };
    peer_attach(call->request.peer, &refresh->attachment);
    VECTOR_EACH (world, &worlds->list)
        if (!call->world || call->world == *world)
            check_world(refresh, *world);
    timer_start(refresh->loop, &refresh->timer, 0);
}
