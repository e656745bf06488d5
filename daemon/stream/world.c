/* A world as the stream sees it: a name, a list of sources and a revision. */
#include "base/clock.h"
#include "stream/state.h"

struct stream_world *stream_world_open(struct stream *stream, const char *name, struct world_listener *listener)
{
    struct stream_world *world = NULL;
    LIST_EACH (closed, &stream->worlds, struct stream_world, link)
        if (!closed->listener && strcmp(closed->name, name) == 0)
            world = closed;
    if (!world) {
        world = NEW(struct stream_world);
        *world = (struct stream_world){.stream = stream, .name = text_copy(name), .revision = 1};
        list_push_back(&stream->worlds, &world->link);
    }
    world->listener = listener;
    stream_world_touch(world, false);
    return world;
}

void stream_world_tidy(struct stream_world *world)
{
    if (world->listener || world->view_count)
        return;
    list_remove(&world->link);
    VECTOR_FREE(&world->members);
    free(world->name);
    free(world);
}

void stream_world_close(struct stream_world *world)
{
    stream_world_set(world, NULL, 0);
    stream_world_touch(world, true);
    world->listener = NULL;
    stream_world_tidy(world);
}

uint64_t stream_world_revision(const struct stream_world *world)
{
    return world->revision;
}

void stream_world_touch(struct stream_world *world, bool new_revision)
{
    world->edition++;
    world->epoch += new_revision;
    world->revision += new_revision && !world->is_reserved;
    world->owes_revision |= new_revision && world->is_reserved;
    stream_pass_within(world->stream, 0);
}

void stream_world_revise(struct stream_world *world, uint64_t revision, const struct box *effect)
{
    world->revision = max_u64(world->revision, revision);
    VECTOR_EACH (each, &world->stream->views) {
        struct view *view = *each;
        if (view->world != world || !effect || !view->outbox.latest)
            continue;
        if (!view->edited_since_ns) {
            view->edited_since_ns = clock_now_ns();
            view->edited = box_empty();
        }
        box_add(&view->edited, effect);
    }
    stream_world_touch(world, false);
}

void stream_world_reserve(struct stream_world *world, bool is_reserved)
{
    world->is_reserved = is_reserved;
    if (is_reserved || !world->owes_revision)
        return;
    world->owes_revision = false;
    stream_world_revise(world, world->revision + 1, NULL);
}

uint64_t stream_world_lag_ns(const struct stream_world *world)
{
    uint64_t now_ns = clock_now_ns(), lag_ns = 0;
    VECTOR_EACH (view, &world->stream->views)
        if ((*view)->world == world && (*view)->edited_since_ns && (*view)->is_withheld)
            lag_ns = max_u64(lag_ns, now_ns - (*view)->edited_since_ns);
    return lag_ns;
}

void source_touch(struct source *source, bool new_revision)
{
    if (source->shelf && source->shelf->world)
        stream_world_touch(source->shelf->world, new_revision);
}

static bool lists(const struct member *members, size_t count, const struct source *source)
{
    for (size_t i = 0; i < count; i++)
        if (members[i].source == source)
            return true;
    return false;
}

void stream_world_set(struct stream_world *world, const struct member *members, size_t count)
{
    struct stream *stream = world->stream;
    bool lets_go = false;
    for (size_t i = 0; i < world->members.count; i++) {
        const struct member *old = &world->members.items[i];
        bool stays_put = i < count && members[i].source == old->source;
        lets_go |= old->source && !stays_put;
        if (old->source && !stays_put && !lists(members, count, old->source))
            old->source->shelf->world = NULL;
        free((char *)old->failure);
    }
    world->members.count = 0;
    for (const struct member *member = members; member && member < members + count; member++) {
        VECTOR_PUSH(&world->members,
                    (struct member){member->source, member->failure ? text_copy(member->failure) : NULL});
        if (member->source && !member->source->shelf) {
            struct shelf *shelf = shelf_new(&stream->blocks, member->source);
            shelf->world = world;
            shelf->scheduler = &stream->scheduler;
        }
    }
    stream_world_touch(world, lets_go);
}
