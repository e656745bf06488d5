/* The reply to `worldcachectl status`. docs/commands.md describes its fields. */
#include "base/cpu.h"
#include "base/log.h"
#include "commands/commands.h"
#include "providers/file/provider.h"
#include "world/spawn.h"

static const char *const world_states[] = {[WC_WORLD_OPENING] = "opening",
                                           [WC_WORLD_READY] = "ready",
                                           [WC_WORLD_OFFLINE] = "offline",
                                           [WC_WORLD_FAILED] = "failed"};

enum {
    MOST_LATE_VIEWS = 16 /* that are listed for one world */
};

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static json_t *place_json(const double *at)
{
    return at ? json_pack("[fff]", at[0], at[1], at[2]) : json_null();
}

static json_t *delay_json(wc_delay delay)
{
    if (delay.cause == WC_CAUSE_NONE)
        return json_null();
    json_t *object = json_pack("{ss so}", "waits_for", delay_cause_name(delay.cause), "seconds",
                               isfinite(delay.time_s) ? json_real(round(delay.time_s * 1e3) / 1e3) : json_null());
    set_count(object, "link_bytes", delay.link_bytes);
    set_count(object, "disk_bytes", delay.disk_bytes);
    set_count(object, "memory_bytes", delay.memory_bytes);
    return object;
}

static json_t *with_delays(json_t *object, wc_delay until_playable, wc_delay until_settled)
{
    json_object_set_new(object, "until_playable", delay_json(until_playable));
    json_object_set_new(object, "until_settled", delay_json(until_settled));
    return object;
}

static void set_late_views(json_t *object, const struct stream_world *world)
{
    struct late_view late[MOST_LATE_VIEWS];
    size_t count = stream_world_late_views(world, late, COUNT_OF(late));
    json_t *views = json_array();
    for (size_t i = 0; i < count && i < COUNT_OF(late); i++) {
        const struct report *report = late[i].report;
        json_t *view = json_pack("{si so so}", "process", late[i].process, "at", place_json(late[i].position), "error",
                                 json_text(report->progress.state & WC_STATE_FAILED ? report->message : NULL));
        json_array_append_new(views, with_delays(view, report->until_playable, report->until_settled));
    }
    json_object_set_new(object, "late_views", views);
    set_count(object, "late_view_count", count);
}

static json_t *spawn_json(struct spawn_status status)
{
    static const char *const states[] = {[WC_SPAWN_LOADING] = "loading",
                                         [WC_SPAWN_READY] = "ready",
                                         [WC_SPAWN_EVICTED] = "evicted",
                                         [WC_SPAWN_TOO_LARGE] = "too_large",
                                         [WC_SPAWN_FAILED] = "failed"};
    static const char *const needs[] = {[CONFIG_NEED_COLLISION] = "collision",
                                        [CONFIG_NEED_COARSE] = "coarse",
                                        [CONFIG_NEED_FINEST] = "finest",
                                        [CONFIG_NEED_PLAYABLE] = "playable",
                                        [CONFIG_NEED_SETTLED] = "settled"};
    const struct config_spawn_point *point = status.config;
    json_t *object = json_pack(
        "{sb ss so so sf ss ss ss ss si si si sb}", "ready", status.state == WC_SPAWN_READY, "state",
        states[status.state], "error", json_text(status.error), "at", place_json(status.at), "radius", point->radius_m,
        "need", needs[point->need], "delivery", point->delivery == WC_DELIVERY_PLACEMENTS ? "placements" : "expanded",
        "format", point->is_for_gpu ? "gpu" : "plain", "hold", point->hold_on_disk ? "disk" : "memory", "priority",
        point->priority, "wanted", (int)status.wanted, "pending", (int)status.pending, "on_disk", status.is_on_disk);
    return with_delays(object, status.until_playable, status.until_settled);
}

static json_t *file_json(struct provider_status status, const struct file_status *file)
{
    json_t *object = json_pack("{so ss so sb}", "url", json_text(origin_status(file->origin).name), "state",
                               status.is_unopened ? "unopened" : world_states[status.state], "error",
                               json_text(status.error), "update_waiting", file->update_waits);
    const struct drftz_index *index = file->open ? input_reader_index(&file->open->reader) : NULL;
    char digest[DRFTZ_DIGEST_TEXT_BYTES];
    json_object_set_new(object, "digest", json_text(index ? drftz_digest_text(digest, index->header.digest) : NULL));
    const struct version *version = file->version;
    set_count(object, "bytes", version ? version_size(version) : 0);
    set_count(object, "bytes_on_disk", version ? version_status(version).stored_bytes : 0);
    return object;
}

static json_t *world_json(struct world *world)
{
    json_t *spawn_points = json_object();
    VECTOR_EACH (spawn, &world->spawns) {
        struct spawn_status point = spawn_status(*spawn);
        json_object_set_new(spawn_points, point.config->name, spawn_json(point));
    }
    json_t *files = json_array();
    struct file_status file;
    VECTOR_EACH (part, &world->parts)
        if (file_provider_status(part->provider, &file))
            json_array_append_new(files, file_json(part->provider->ops->status(part->provider), &file));
    struct provider_status status = spawns_world_status(world);
    json_t *object =
        json_pack("{ss so so so sb}", "state", world_states[status.state], "error", json_text(status.error),
                  "spawn_points", spawn_points, "files", files, "offline_ready", status.is_stored);
    json_object_set_new(object, "replication", replica_json(world->replica));
    set_late_views(object, world->host.streamed);
    set_count(object, "bytes_fetched", world_fetched_bytes(world));
    set_count(object, "revision", stream_world_revision(world->host.streamed));
    return object;
}

static json_t *memory_json(const struct commands *commands, const struct stream_status *stream)
{
    json_t *memory = json_object();
    set_count(memory, "budget", commands->config->cache.memory_bytes);
    set_count(memory, "used", stream->used_bytes);
    set_count(memory, "held", stream->held_bytes);
    set_count(memory, "resident", stream->resident_bytes);
    set_count(memory, "reserve", commands->config->cache.reserve_bytes);
    set_count(memory, "inputs", commands->worlds->context.inputs.used_bytes);
    return memory;
}

static json_t *fetch_json(const struct fetcher *fetcher)
{
    struct fetcher_status status = fetcher_status(fetcher);
    json_t *fetch = json_pack("{so sb}", "cache_error", json_text(status.cache_error), "uring", status.uses_uring);
    set_count(fetch, "requests", status.requests);
    set_count(fetch, "faults", status.errors);
    set_count(fetch, "hit_bytes", status.hit_bytes);
    set_count(fetch, "miss_bytes", status.miss_bytes);
    set_count(fetch, "cache_evicted", status.cache_evicted);
    set_count(fetch, "cache_damaged", status.cache_damaged);
    return fetch;
}

void command_status(const struct command_call *call)
{
    const struct commands *commands = call->commands;
    const struct context *context = &commands->worlds->context;
    struct stream_status stream = stream_status(context->stream);
    struct server_status server = server_status(commands->server);
    json_t *worlds = json_object();
    VECTOR_EACH (world, &commands->worlds->list)
        json_object_set_new(worlds, (*world)->config->name, world_json(*world));
    struct error last;
    json_t *status = json_pack("{ss ss so so so so}", "version", PACKAGE_VERSION, "simd", simd_name(cpu_simd()),
                               "memory", memory_json(commands, &stream), "worlds", worlds, "fetch",
                               fetch_json(context->fetcher), "last_error", json_text(log_last_error(&last)));
    /* Whoever asks is not a user of the daemon by that alone. */
    set_count(status, "clients", server.clients - 1);
    set_count(status, "views", server.views);
    json_object_set_new(status, "loading", json_boolean(stream.is_loading || fetcher_status(context->fetcher).is_busy));
    set_count(status, "blocks_built", stream.blocks_built);
    set_count(status, "blocks_evicted", stream.blocks_evicted);
    set_count(status, "block_hits", stream.block_hits);
    set_count(status, "frames_published", stream.frames_published);
    reply_json(call->request, status);
}
