/* The "watch" command, by which `export` and `dump` come out with one revision although they read many frames. Each
 * reply says where the world has changed since the client last asked, so the client reads those places again. The first
 * reply says everywhere.
 *
 *     {"source": N}     counts only new versions of that source
 *     {"pause_ms": N}   has edits wait for that long, or until the client asks again or leaves
 *
 * The reply is {"changed": [boxes], "replaced": whether a source was, as by a new version of a file}. */
#include "base/clock.h"
#include "commands/commands.h"

#define FARTHEST_M 2e9 /* past every valid place, and finite for JSON */

enum {
    MOST_BOXES = 64,
    LONGEST_PAUSE_MS = 600 * 1000,
    ANY_SOURCE = -1,
};

struct client_watch {
    struct attachment attachment;
    struct change_watch watch;
    const struct stream_world *world;
    json_int_t source;
    struct box changed[MOST_BOXES];
    size_t count;
    bool was_replaced;
};

static double girth_m(const struct box *box)
{
    return box->max[0] - box->min[0] + box->max[2] - box->min[2];
}

/* When the list is full, the box that grows least takes the change in, so that far edits stay apart from near ones. */
static void note_change(struct change_watch *watch, const struct box *where, size_t member)
{
    struct client_watch *self = CONTAINER_OF(watch, struct client_watch, watch);
    if (self->source != ANY_SOURCE && member != (size_t)self->source)
        return;
    self->was_replaced |= member != SIZE_MAX;
    struct box box;
    for (int k = 0; k < 3; k++) {
        box.min[k] = fmax(where->min[k], -FARTHEST_M);
        box.max[k] = fmin(where->max[k], FARTHEST_M);
        if (!(box.min[k] <= box.max[k]))
            return;
    }
    struct box *best = NULL;
    double least_m = self->count < MOST_BOXES ? girth_m(&box) / 2 : INFINITY;
    for (struct box *other = self->changed; other < self->changed + self->count; other++) {
        struct box both = *other;
        box_add(&both, &box);
        if (girth_m(&both) - girth_m(other) <= least_m) {
            least_m = girth_m(&both) - girth_m(other);
            best = other;
        }
    }
    if (best)
        box_add(best, &box);
    else
        self->changed[self->count++] = box;
}

static void drop_watch(struct attachment *attachment)
{
    struct client_watch *self = CONTAINER_OF(attachment, struct client_watch, attachment);
    list_remove(&self->watch.link);
    list_remove(&attachment->link);
    free(self);
}

/* A client has one. It starts afresh for another world or source, and after its world has been closed. */
static struct client_watch *watch_of(struct peer *peer, struct stream_world *world, json_int_t source)
{
    struct attachment *attachment = peer_attachment(peer, drop_watch);
    if (attachment) {
        struct client_watch *self = CONTAINER_OF(attachment, struct client_watch, attachment);
        if (!list_is_empty(&self->watch.link) && self->world == world && self->source == source)
            return self;
        drop_watch(attachment);
    }
    struct client_watch *self = NEW(struct client_watch);
    *self = (struct client_watch){
        .attachment.drop = drop_watch, .watch.changed = note_change, .world = world, .source = source};
    peer_attach(peer, &self->attachment);
    stream_world_watch(world, &self->watch);
    struct box everywhere = box_everywhere();
    note_change(&self->watch, &everywhere, source == ANY_SOURCE ? 0 : (size_t)source);
    return self;
}

void command_watch(const struct command_call *call)
{
    const json_t *source = json_object_get(call->body, "source");
    struct client_watch *self =
        watch_of(call->request.peer, call->world->host.streamed, source ? json_integer_value(source) : ANY_SOURCE);
    double pause_ms = fmin(fmax(json_number_value(json_object_get(call->body, "pause_ms")), 0), LONGEST_PAUSE_MS);
    self->watch.pauses_edits_until_ns = pause_ms > 0 ? clock_now_ns() + (uint64_t)pause_ms * NS_PER_MS : 0;

    json_t *changed = json_array();
    for (const struct box *box = self->changed; box < self->changed + self->count; box++)
        json_array_append_new(changed, json_pack("[ffffff]", box->min[0], box->min[1], box->min[2], box->max[0],
                                                 box->max[1], box->max[2]));
    reply_json(call->request, json_pack("{so sb}", "changed", changed, "replaced", self->was_replaced));
    self->count = 0;
    self->was_replaced = false;
}
