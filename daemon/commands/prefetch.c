/* `worldcachectl prefetch`. The first request starts it, each repeat tells how far it is, and it stops with the
 * connection. */
#include "world/prefetch.h"
#include "commands/commands.h"
#include "stream/priority.h"

struct prefetch_order {
    struct attachment attachment;
    struct world_watcher watcher;
    json_t *body;
    struct world_prefetch *prefetch;
};

static void order_free(struct attachment *attachment)
{
    struct prefetch_order *order = CONTAINER_OF(attachment, struct prefetch_order, attachment);
    world_prefetch_free(order->prefetch);
    json_decref(order->body);
    list_remove(&order->watcher.link);
    list_remove(&attachment->link);
    free(order);
}

/* The next repeat starts it again, under the new config. */
static void world_changed(struct world_watcher *watcher, struct provider *provider)
{
    if (!provider)
        order_free(&CONTAINER_OF(watcher, struct prefetch_order, watcher)->attachment);
}

static struct prefetch_order *order_new(const struct command_call *call)
{
    const json_t *at = json_object_get(call->body, "at");
    const json_t *radius = json_object_get(call->body, "radius");
    struct prefetch_options options = {
        .is_whole = !at, .radius_m = json_number_value(radius), .need = CONFIG_NEED_FINEST, .tier = TIER_BULK + 1};
    if (at && !(json_place(at, options.at, 3) && json_is_number(radius) && options.radius_m >= 0))
        return NULL;
    struct prefetch_order *order = NEW(struct prefetch_order);
    *order = (struct prefetch_order){.attachment.drop = order_free,
                                     .watcher.changed = world_changed,
                                     .body = json_deep_copy(call->body),
                                     .prefetch = world_prefetch_new(call->world, &options)};
    peer_attach(call->request.peer, &order->attachment);
    list_push_back(&call->world->watchers, &order->watcher.link);
    return order;
}

/* What was fetched first may have been evicted for what came last. */
static bool outgrew_cache(const struct command_call *call, const struct prefetch_status *status)
{
    return status->is_done && !json_object_get(call->body, "at") && !world_status(call->world).is_stored;
}

void command_prefetch(const struct command_call *call)
{
    struct attachment *attachment = peer_attachment(call->request.peer, order_free);
    struct prefetch_order *order = attachment ? CONTAINER_OF(attachment, struct prefetch_order, attachment) : NULL;
    if (order && !json_equal(order->body, call->body)) {
        order_free(attachment);
        order = NULL;
    }
    if (!order && !(order = order_new(call))) {
        request_refuse(call->request, WC_ERROR_INVALID, "a place needs `at` as three numbers, and a `radius`");
        return;
    }
    struct prefetch_status status = world_prefetch_status(order->prefetch);
    /* Land reads its files whole, by itself. */
    struct provider_status world = world_status(call->world);
    status.is_done &= json_object_get(call->body, "at") || (world.state != WC_WORLD_OPENING && !world.is_loading);
    if (status.error && !status.is_stalled)
        request_refuse(call->request, WC_ERROR_FAILED, "%s", status.error);
    else if (outgrew_cache(call, &status))
        request_refuse(call->request, WC_ERROR_TOO_LARGE, "the world does not fit in the disk cache: raise cache.disk");
    else
        reply_json(call->request,
                   json_pack("{sb sI sI so}", "done", status.is_done, "bytes_done", (json_int_t)status.done_bytes,
                             "bytes_total", (json_int_t)status.total_bytes, "error", json_text(status.error)));
}
