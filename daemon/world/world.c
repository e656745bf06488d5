#include "world/world.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/map.h"
#include "world/kinds.h"

typedef VECTOR(struct world_part) part_list;

static struct provider_status status_of(const struct world_part *part)
{
    return part->provider->ops->status(part->provider);
}

/* ---- Handing sources to the stream ---- */

static bool is_missing(const struct member *member)
{
    return !member->source || member->source->is_partial;
}

static bool has_remote_origin(const struct world_part *part)
{
    struct provider *provider = part->provider;
    struct origin *origin;
    for (size_t i = 0; provider->ops->origin && (origin = provider->ops->origin(provider, i)); i++)
        if (!origin_status(origin).is_local)
            return true;
    return false;
}

static void add_members(struct world_part *part, member_list *members)
{
    size_t first = members->count;
    bool lacks_any = false;
    part->provider->ops->sources(part->provider, members);
    for (size_t i = first; i < members->count; i++)
        members->items[i].is_remote |= !members->items[i].source && has_remote_origin(part);
    for (struct member *member = members->items + first; part->is_joining && member < members->items + members->count;
         member++) {
        lacks_any |= is_missing(member);
        member->has_box = true;
        member->box = part->vacated;
    }
    part->is_joining &= lacks_any;
    part->member_count = members->count - first;
}

static void offer_all(struct world *world)
{
    member_list members = {0};
    VECTOR_EACH (part, &world->parts) {
        part->first_member = members.count;
        add_members(part, &members);
    }
    stream_world_set(world->host.streamed, members.items, members.count);
    VECTOR_FREE(&members);
}

/* A world may have a thousand files that open at once, so one file's news does not go through them all. */
static void offer(struct world *world, struct world_part *part)
{
    member_list members = {0};
    size_t count_before = part->member_count;
    add_members(part, &members);
    if (count_before == 1 && members.count == 1)
        stream_world_set_member(world->host.streamed, part->first_member, members.items);
    else
        offer_all(world);
    VECTOR_FREE(&members);
}

static void tell_watchers(struct world *world, struct provider *provider)
{
    LIST_EACH (watcher, &world->watchers, struct world_watcher, link)
        watcher->changed(watcher, provider);
}

static void provider_has_changed(struct provider_listener *listener, struct provider *provider)
{
    struct world *world = CONTAINER_OF(listener, struct world, host.listener);
    world->knows_fetching = false;
    VECTOR_EACH (part, &world->parts)
        if (part->provider == provider)
            offer(world, part);
    tell_watchers(world, provider);
}

/* Where its sources lie, or would if they were open. */
static struct box box_of(struct provider *provider, bool unknown_is_everywhere)
{
    struct box box = box_empty(), everywhere = box_everywhere();
    member_list members = {0};
    provider->ops->sources(provider, &members);
    VECTOR_EACH (member, &members) {
        if (member->source)
            box_add(&box, &member->source->box);
        if (is_missing(member) && (member->has_box || unknown_is_everywhere))
            box_add(&box, member->has_box ? &member->box : &everywhere);
    }
    VECTOR_FREE(&members);
    if (provider->ops->box)
        provider->ops->box(provider, &box);
    return box;
}

bool provider_may_reach(struct provider *provider, const double at[3], double radius_m)
{
    struct box box = box_of(provider, true);
    return box_distance_squared(&box, at) <= radius_m * radius_m;
}

static void wake(struct world *world, struct world_part *part)
{
    part->provider->ops->wake(part->provider);
    world->knows_fetching = false;
    offer(world, part);
}

void world_wake(struct world *world, const double at[3], double radius_m)
{
    VECTOR_EACH (part, &world->parts)
        if (status_of(part).is_unopened && (!at || provider_may_reach(part->provider, at, radius_m)))
            wake(world, part);
}

/* ---- What the stream tells and asks ---- */

static struct world *world_of(struct world_listener *listener)
{
    return CONTAINER_OF(listener, struct world, stream_listener);
}

static uint64_t fetched_bytes(struct world_listener *listener)
{
    return world_fetched_bytes(world_of(listener));
}

static void block_healed(struct world_listener *listener)
{
    free(world_of(listener)->block_error);
    world_of(listener)->block_error = NULL;
}

static void block_failed(struct world_listener *listener, const char *why)
{
    log_error("world %s: %s", world_of(listener)->config->name, why);
    block_healed(listener);
    world_of(listener)->block_error = text_copy(why);
}

static void member_wanted(struct world_listener *listener, size_t index)
{
    struct world *world = world_of(listener);
    VECTOR_EACH (part, &world->parts)
        if (index - part->first_member < part->member_count)
            wake(world, part);
}

static void revised(struct world_listener *listener, uint64_t revision)
{
    struct world *world = world_of(listener);
    /* Edits have been recorded by now, so any rise beyond the record has another cause. */
    struct recorded_revision before = record_revision(world->host.record);
    record_set_revision(world->host.record,
                        (struct recorded_revision){revision, before.offset + less_or_zero(revision, before.revision)});
}

static void take_recorded_revision(struct record_listener *listener)
{
    struct world *world = CONTAINER_OF(listener, struct world, record_listener);
    stream_world_start_at(world->host.streamed, record_revision(world->host.record).revision);
    /* Views that outlived an earlier world of this name have carried its revision past the record's. */
    revised(&world->stream_listener, stream_world_revision(world->host.streamed));
}

/* ---- What the editor tells and asks ---- */

static struct world *edited_world(struct editor_listener *listener)
{
    return CONTAINER_OF(listener, struct world, editor_listener);
}

static void editor_changed(struct editor_listener *listener)
{
    struct world *world = edited_world(listener);
    VECTOR_EACH (part, &world->parts) {
        if (part->provider->ops->edited) {
            offer(world, part);
            tell_watchers(world, part->provider);
        }
    }
    stream_world_touch(world->host.streamed, false);
}

static uint64_t edited(struct editor_listener *listener, const struct world_change *change)
{
    struct world *world = edited_world(listener);
    uint64_t revision = stream_world_revision(world->host.streamed);
    bool has_effect = box_meets(&change->effect, &change->effect);
    /* A save that has just opened brings all its edits at once, and one that was removed starts to count again. */
    uint64_t next =
        max_u64(less_or_zero(record_revision(world->host.record).offset, change->skipped) + change->sequence,
                revision + (has_effect || (world->has_sequence && change->sequence != world->sequence)));
    world->sequence = change->sequence;
    world->has_sequence = true;
    record_set_revision(world->host.record, (struct recorded_revision){next, next - change->sequence});
    stream_world_revise(world->host.streamed, next, has_effect ? &change->effect : NULL);
    VECTOR_EACH (part, &world->parts)
        if (part->provider->ops->edited)
            part->provider->ops->edited(part->provider, change);
    editor_changed(listener);
    return next;
}

static uint64_t present_revision(struct editor_listener *listener)
{
    return stream_world_revision(edited_world(listener)->host.streamed);
}

static uint64_t view_lag_ns(struct editor_listener *listener)
{
    return stream_world_lag_ns(edited_world(listener)->host.streamed);
}

static bool is_paused(struct editor_listener *listener)
{
    return stream_world_edits_paused(edited_world(listener)->host.streamed);
}

static focus_list foci(struct editor_listener *listener)
{
    struct residents clients = stream_world_clients(edited_world(listener)->host.streamed);
    return (focus_list){clients.foci.items, clients.foci.count, clients.foci.capacity};
}

/* ---- Configuring ---- */

/* Takes the provider that can serve that part of the config out of `old`. Most stay in their order, so the search
 * starts after the last that was taken. */
static struct world_part take_match(part_list *old, size_t *cursor, const struct provider_kind *kind,
                                    const struct config_world *config, size_t index)
{
    for (size_t tries = 0; tries < old->count; tries++) {
        struct world_part *part = &old->items[(*cursor)++ % old->count], match = *part;
        if (part->provider && part->provider->ops == kind->ops &&
            kind->ops->reconfigure(part->provider, config, index)) {
            part->provider = NULL;
            return match;
        }
    }
    return (struct world_part){0};
}

/* A provider that would be left unopened joins only if a player is there already. To later ones it is like any other.
 */
static void let_join(struct world_part *part, const struct residents *players)
{
    bool is_unopened = status_of(part).is_unopened;
    part->is_joining = !is_unopened;
    VECTOR_EACH (focus, &players->foci)
        part->is_joining |= is_unopened && provider_may_reach(part->provider, focus->position, focus->reach_m);
    if (is_unopened && part->is_joining)
        part->provider->ops->wake(part->provider);
}

static struct editor *configure_editor(struct world *world)
{
    struct editor *editor = world->host.editor;
    if (!world->config->editing.has_save)
        return NULL;
    const struct context *context = world->host.context;
    if (!editor) {
        world->has_sequence = false;
        return editor_open(context->loop, context->background, context->state_dir, world->config,
                           &world->editor_listener);
    }
    editor_configure(editor, world->config);
    return editor;
}

static void configure_replica(struct world *world, const struct config_world *config)
{
    const struct context *context = world->host.context;
    world->replica = replica_configure(world->replica, context->loop, context->background, world->host.editor,
                                       &world->editor_listener, config);
}

static void close_parts(part_list *parts)
{
    VECTOR_EACH (part, parts)
        if (part->provider)
            part->provider->ops->close(part->provider);
    VECTOR_FREE(parts);
}

void world_configure(struct world *world, const struct config_world *config)
{
    tell_watchers(world, NULL);
    struct editor *old_editor = world->host.editor;
    part_list old = {world->parts.items, world->parts.count};
    memset(&world->parts, 0, sizeof world->parts);
    world->config = config;
    world->host.editor = configure_editor(world);
    configure_replica(world, config);
    world->knows_fetching = false;

    VECTOR(size_t) added = {0};
    size_t cursor = 0;
    bool keeps_ground = false;
    for (const struct provider_kind *const *kind = provider_kinds; *kind; kind++) {
        for (size_t i = 0; i < (*kind)->count(config); i++) {
            struct world_part part = take_match(&old, &cursor, *kind, config, i);
            keeps_ground |= part.provider && (*kind)->is_ground;
            if (!part.provider) {
                part.provider = (*kind)->open(&world->host, config, i);
                VECTOR_PUSH(&added, world->parts.count);
            }
            VECTOR_PUSH(&world->parts, part);
        }
    }

    struct box vacated = box_empty();
    VECTOR_EACH (part, &old) {
        if (part->provider) {
            struct box box = part->is_joining ? part->vacated : box_of(part->provider, true);
            box_add(&vacated, &box);
        }
    }
    /* Where no ground is kept there is no world in play to join: the new one opens as it would at the start. */
    struct residents players = stream_world_clients(world->host.streamed);
    for (size_t i = 0; i < added.count && keeps_ground; i++) {
        world->parts.items[added.items[i]].vacated = vacated;
        let_join(&world->parts.items[added.items[i]], &players);
    }
    VECTOR_FREE(&players.foci);
    VECTOR_FREE(&added);

    offer_all(world);
    close_parts(&old);
    if (old_editor != world->host.editor)
        editor_close(old_editor);
}

struct world *world_open(struct context *context, const struct config_world *config)
{
    struct world *world = NEW(struct world);
    *world = (struct world){
        .host = {.context = context, .listener.changed = provider_has_changed},
        .stream_listener = {fetched_bytes, block_failed, block_healed, member_wanted, revised},
        .editor_listener = {edited, editor_changed, view_lag_ns, is_paused, foci, present_revision},
        .record_listener.read = take_recorded_revision,
    };
    list_init(&world->watchers);
    world->host.record = record_open(context, config->name, &world->record_listener);
    world->host.streamed = stream_world_open(context->stream, config->name, &world->stream_listener);
    take_recorded_revision(&world->record_listener);
    world_configure(world, config);
    return world;
}

void world_close(struct world *world)
{
    tell_watchers(world, NULL);
    close_parts(&(part_list){world->parts.items, world->parts.count});
    configure_replica(world, NULL);
    editor_close(world->host.editor);
    stream_world_close(world->host.streamed);
    record_close(world->host.record);
    VECTOR_FREE(&world->fetching);
    free(world->block_error);
    free(world);
}

/* ---- Questions ---- */

static void add_status(struct provider_status *all, struct provider_status one)
{
    static const uint8_t gravity[] = {
        [WC_WORLD_READY] = 0, [WC_WORLD_OFFLINE] = 1, [WC_WORLD_OPENING] = 2, [WC_WORLD_FAILED] = 3};
    if (one.error && all->state != WC_WORLD_FAILED)
        all->error = one.error;
    if (gravity[one.state] > gravity[all->state])
        all->state = one.state;
    all->version = hash_number(all->version, one.version);
    all->is_loading |= one.is_loading;
    all->is_stored &= one.is_stored;
}

static bool has_bounds(const struct world_part *part)
{
    return (part->is_joining ? part->vacated : box_of(part->provider, true)).max[0] < INFINITY;
}

struct provider_status world_status(const struct world *world)
{
    struct provider_status all = {.state = WC_WORLD_READY, .error = world->block_error, .is_stored = true};
    struct editor_status save =
        world->host.editor ? editor_status(world->host.editor) : (struct editor_status){WC_WORLD_READY};
    bool serves_any = false;
    VECTOR_EACH (part, &world->parts)
        serves_any |= status_of(part).state != WC_WORLD_FAILED;
    VECTOR_EACH (part, &world->parts) {
        struct provider_status one = status_of(part);
        /* A game gives up on a world that has failed, so one with a hole in a known place is only offline. Where
         * edits lie is not known until the save has opened. */
        if (one.state == WC_WORLD_FAILED && serves_any && has_bounds(part))
            one.state = WC_WORLD_OFFLINE;
        else if (one.state == WC_WORLD_FAILED && part->provider->ops->edited && save.state == WC_WORLD_OPENING)
            one.state = WC_WORLD_OPENING;
        add_status(&all, one);
    }
    add_status(&all, (struct provider_status){save.state, save.error ? save.error->text : NULL, .is_stored = true});
    /* The world serves whatever becomes of its replication, so that changes its error and not its state. */
    if (!all.error)
        all.error = replica_error(world->replica);
    return all;
}

static origin_list origins_of(const struct world *world, bool with_unopened)
{
    origin_list origins = {0};
    struct map listed = {0};
    VECTOR_EACH (part, &world->parts) {
        struct provider *provider = part->provider;
        if (!provider->ops->origin || (!with_unopened && status_of(part).is_unopened))
            continue;
        struct origin *origin;
        for (size_t i = 0; (origin = provider->ops->origin(provider, i)); i++) {
            if (!map_get(&listed, (uintptr_t)origin))
                VECTOR_PUSH(&origins, origin);
            map_put(&listed, (uintptr_t)origin, origin);
        }
    }
    map_free(&listed);
    return origins;
}

origin_list world_origins(const struct world *world)
{
    return origins_of(world, true);
}

uint64_t world_fetched_bytes(struct world *world)
{
    if (!world->knows_fetching) {
        VECTOR_FREE(&world->fetching);
        world->fetching = origins_of(world, false);
        world->knows_fetching = true;
    }
    uint64_t bytes = 0;
    VECTOR_EACH (origin, &world->fetching)
        bytes += origin_status(*origin).bytes_fetched;
    return bytes;
}

struct box world_box(const struct world *world)
{
    struct box all = box_empty();
    VECTOR_EACH (part, &world->parts) {
        struct box box = box_of(part->provider, false);
        box_add(&all, &box);
    }
    return all;
}

size_t world_source_count(const struct world *world)
{
    size_t count = 0;
    VECTOR_EACH (part, &world->parts)
        count += part->member_count;
    return count;
}

struct provider *world_provider_of(const struct world *world, const struct provider_kind *kind)
{
    VECTOR_EACH (part, &world->parts)
        if (part->provider->ops == kind->ops)
            return part->provider;
    return NULL;
}
