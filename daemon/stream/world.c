/* A world as the stream sees it: a name, a list of sources and a revision. */
#include "base/clock.h"
#include "base/hash.h"
#include "stream/state.h"

void stream_world_watch(struct stream_world *world, struct change_watch *watch)
{
    list_push_back(&world->watches, &watch->link);
}

bool stream_world_edits_paused(const struct stream_world *world)
{
    LIST_EACH (watch, &world->watches, struct change_watch, link)
        if (watch->pauses_edits_until_ns > clock_now_ns())
            return true;
    return false;
}

static void tell_watches(struct stream_world *world, struct box where, size_t member)
{
    LIST_EACH (watch, &world->watches, struct change_watch, link)
        watch->changed(watch, &where, member);
}

/* `source` comes or goes at that index. It may be NULL. */
static void tell_watches_of_source(struct stream_world *world, const struct source *source, size_t member)
{
    if (source)
        tell_watches(world, source->is_partial || source->takes_edits ? box_everywhere() : source->box, member);
}

static void tell_wanted_members(struct timer *timer)
{
    struct stream_world *world = CONTAINER_OF(timer, struct stream_world, wanted_timer);
    struct map wanted = world->wanted_members;
    world->wanted_members = (struct map){0};
    MAP_EACH (slot, &wanted) {
        size_t index = slot->key - 1;
        if (index < world->members.count && world->members.items[index].is_deferred)
            world->listener->member_wanted(world->listener, index);
    }
    map_free(&wanted);
}

void stream_world_want_member(struct stream_world *world, uint32_t index)
{
    if (!world->listener->member_wanted)
        return;
    map_put_number(&world->wanted_members, (uint64_t)index + 1, 1);
    timer_start(world->stream->loop, &world->wanted_timer, 0);
}

struct stream_world *stream_world_open(struct stream *stream, const char *name, struct world_listener *listener)
{
    struct stream_world *world = NULL;
    LIST_EACH (closed, &stream->worlds, struct stream_world, link)
        if (!closed->listener && strcmp(closed->name, name) == 0)
            world = closed;
    if (!world) {
        world = NEW(struct stream_world);
        *world = (struct stream_world){.stream = stream, .name = text_copy(name), .revision = 1};
        world->wanted_timer.fire = tell_wanted_members;
        list_init(&world->watches);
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
    map_free(&world->wanted_members);
    free(world->name);
    free(world);
}

void stream_world_close(struct stream_world *world)
{
    world->listener = NULL;
    timer_stop(&world->wanted_timer);
    tell_watches(world, box_everywhere(), 0);
    LIST_EACH (watch, &world->watches, struct change_watch, link)
        list_remove(&watch->link);
    stream_world_set(world, NULL, 0);
    stream_world_touch(world, true);
    stream_world_tidy(world);
}

uint64_t stream_world_revision(const struct stream_world *world)
{
    return world->revision;
}

static void raise_revision(struct stream_world *world, uint64_t revision)
{
    if (revision <= world->revision)
        return;
    world->revision = revision;
    if (world->listener && world->listener->revised)
        world->listener->revised(world->listener, revision);
}

void stream_world_start_at(struct stream_world *world, uint64_t revision)
{
    stream_world_revise(world, revision, NULL);
}

static void tell_healed(struct stream_world *world)
{
    if (world->told_error && world->listener && world->listener->healed)
        world->listener->healed(world->listener);
    world->told_error = BLOCK_OK;
}

void stream_world_touch(struct stream_world *world, bool new_revision)
{
    world->generation++;
    world->epoch += new_revision;
    if (new_revision)
        tell_healed(world);
    raise_revision(world, world->revision + new_revision);
    stream_pass_within(world->stream, 0);
}

void stream_world_revise(struct stream_world *world, uint64_t revision, const struct box *effect)
{
    raise_revision(world, revision);
    if (effect)
        tell_watches(world, *effect, SIZE_MAX);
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

uint64_t stream_world_lag_ns(const struct stream_world *world)
{
    uint64_t now_ns = clock_now_ns(), lag_ns = 0;
    VECTOR_EACH (view, &world->stream->views)
        if ((*view)->world == world && (*view)->edited_since_ns && (*view)->is_withheld)
            lag_ns = max_u64(lag_ns, now_ns - (*view)->edited_since_ns);
    return lag_ns;
}

void stream_world_note_error(struct stream_world *world, const struct block *block)
{
    bool is_news =
        block->error == BLOCK_ERROR_PERMANENT || (block->error == BLOCK_ERROR_TRANSIENT && !world->told_error);
    if (!is_news)
        return;
    world->told_error = block->error;
    world->listener->block_failed(world->listener, block->why);
}

void stream_note_healing(struct stream *stream)
{
    LIST_EACH (world, &stream->worlds, struct stream_world, link) {
        if (world->told_error != BLOCK_ERROR_TRANSIENT || !world->listener)
            continue;
        bool is_retrying = false;
        VECTOR_EACH (member, &world->members)
            is_retrying |= member->source && member->source->table->retrying_pass == stream->blocks.pass;
        if (!is_retrying)
            tell_healed(world);
    }
}

void source_touch(struct source *source, bool new_revision)
{
    if (source->table && source->table->world)
        stream_world_touch(source->table->world, new_revision);
}

static void let_go(const struct member *member)
{
    if (member->source)
        member->source->table->world = NULL;
    free((char *)member->error);
}

static struct member take_over(struct stream_world *world, struct member member)
{
    member.error = member.error ? text_copy(member.error) : NULL;
    if (member.source && !member.source->table)
        block_table_new(&world->stream->blocks, member.source)->scheduler = &world->stream->scheduler;
    if (member.source)
        member.source->table->world = world;
    return member;
}

/* Once every member is in its place. A new source is shown those that had its place, while they are still there. */
static void succeed(struct stream_world *world, size_t index)
{
    struct source *source = world->members.items[index].source;
    if (!source)
        return;
    bool is_new = !source->table->place;
    source->table->place = hash_bytes(index, world->name, strlen(world->name)) | 1;
    if (!is_new || !source->ops->succeed)
        return;
    LIST_EACH (table, &world->stream->blocks.tables, struct block_table, link)
        if (!table->world && table->place == source->table->place && table->source->ops == source->ops)
            source->ops->succeed(source, table->source);
}

/* Whether the member at `index` has a source, and is to have `next` in its place, which may be NULL. */
static bool replaces_source(struct stream_world *world, size_t index, const struct source *next)
{
    const struct source *old = world->members.items[index].source;
    if (!old || old == next)
        return false;
    tell_watches_of_source(world, old, index);
    tell_watches_of_source(world, next, index);
    return true;
}

void stream_world_set(struct stream_world *world, const struct member *members, size_t count)
{
    bool loses_source = false;
    for (size_t i = 0; i < world->members.count; i++) {
        loses_source |= replaces_source(world, i, i < count ? members[i].source : NULL);
        let_go(&world->members.items[i]);
    }
    for (size_t i = world->members.count; i < count; i++)
        tell_watches_of_source(world, members[i].source, i);
    world->members.count = 0;
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&world->members, take_over(world, members[i]));
    for (size_t i = 0; i < count; i++)
        succeed(world, i);
    stream_world_touch(world, loses_source);
}

void stream_world_set_member(struct stream_world *world, size_t index, const struct member *member)
{
    assert(index < world->members.count);
    struct member *old = &world->members.items[index];
    bool loses_source = replaces_source(world, index, member->source);
    let_go(old);
    *old = take_over(world, *member);
    succeed(world, index);
    stream_world_touch(world, loses_source);
}
