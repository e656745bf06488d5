/* `worldcachectl refresh`: checks every file's origin, and answers once the new versions are served or refused. */
#include "commands/commands.h"

struct file_check {
    struct origin_check check;
    struct world_check *world_check;
    struct world_file *file; /* NULL for one of the land's */
    wc_id identity;          /* of what was served before */
};

struct world_check {
    struct world_watcher watcher;
    struct refresh *refresh;
    struct world *world;
    struct file_check *files;
    size_t file_count;
    uint64_t land_version; /* that was served before */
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
        for (size_t i = 0; i < world->file_count; i++)
            origin_check_cancel(&world->files[i].check);
        list_remove(&world->watcher.link);
        free(world->files);
    }
    timer_stop(&refresh->timer);
    list_remove(&attachment->link);
    free(refresh->worlds);
    free(refresh);
}

static wc_id served_identity(const struct world_file *file)
{
    return file->serving ? file->serving->source.identity : 0;
}

static json_t *result_of(const struct world_check *world)
{
    struct land_status land = world_land_status(world->world);
    bool changed = land.version != world->land_version;
    const char *error = land.error;
    for (size_t i = 0; i < world->world->files.count; i++) {
        const struct file_check *file = &world->files[i];
        changed |= served_identity(file->file) != file->identity;
        error = error ? error : file->file->trouble;
    }
    return json_pack("{sb so}", "changed", changed, "error", json_text(error));
}

static void answer_if_over(struct timer *timer)
{
    struct refresh *refresh = CONTAINER_OF(timer, struct refresh, timer);
    if (refresh->unanswered)
        return;
    for (size_t i = 0; i < refresh->world_count; i++) {
        if (world_land_status(refresh->worlds[i].world).is_loading)
            return;
        VECTOR_EACH (file, &refresh->worlds[i].world->files)
            if ((*file)->opener && !(*file)->stall)
                return;
    }
    json_t *worlds = json_object();
    for (size_t i = 0; i < refresh->world_count; i++)
        json_object_set_new(worlds, refresh->worlds[i].world->config->name, result_of(&refresh->worlds[i]));
    reply_json(refresh->request, json_pack("{so}", "worlds", worlds));
    refresh_free(&refresh->attachment);
}

static void world_changed(struct world_watcher *watcher, bool is_closing)
{
    struct refresh *refresh = CONTAINER_OF(watcher, struct world_check, watcher)->refresh;
    if (!is_closing) {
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
    if (file->file) {
        world_file_update(file->file);
        return;
    }
    land_keeper_update(file->world_check->world->land);
    world_changed(&file->world_check->watcher, false);
}

static void check_world(struct refresh *refresh, struct world *world)
{
    struct world_check *check = &refresh->worlds[refresh->world_count++];
    *check = (struct world_check){.watcher.changed = world_changed,
                                  .refresh = refresh,
                                  .world = world,
                                  .land_version = world_land_status(world).version};
    while (world_origin(world, check->file_count))
        check->file_count++;
    check->files = memory_new(check->file_count, sizeof *check->files);
    list_push_back(&world->watchers, &check->watcher.link);
    for (size_t i = 0; i < check->file_count; i++) {
        struct world_file *file = i < world->files.count ? world->files.items[i] : NULL;
        check->files[i] = (struct file_check){{.done = checked}, check, file, file ? served_identity(file) : 0};
        refresh->unanswered++;
        origin_check(world_origin(world, i), &check->files[i].check);
    }
}

void command_refresh(const struct call *call)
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
