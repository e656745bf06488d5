#include "world/world.h"

#include "base/log.h"
#include "stream/priority.h"
#include "world/prefetch.h"
#include "world/spawn.h"

typedef VECTOR(struct member) member_list;

struct land_status world_land_status(const struct world *world)
{
    return world->land ? land_keeper_status(world->land) : (struct land_status){.state = WC_WORLD_READY};
}

static member_list members_of(const struct world *world)
{
    member_list members = {0};
    VECTOR_EACH (file, &world->files)
        VECTOR_PUSH(&members, (struct member){(*file)->serving ? &(*file)->serving->source : NULL, (*file)->failure});
    struct land_status land = world_land_status(world);
    for (size_t i = 0; i < land.source_count; i++)
        VECTOR_PUSH(&members, (struct member){land.sources[i], NULL});
    if (world->land && land.source_count == 0)
        VECTOR_PUSH(&members, (struct member){NULL, land.error});
    return members;
}

/* Tells the stream what the world's sources are now. */
static void offer(struct world *world)
{
    member_list members = members_of(world);
    uint64_t revision = stream_world_revision(world->streamed);
    stream_world_set(world->streamed, members.items, members.count);
    VECTOR_FREE(&members);
    if (revision != stream_world_revision(world->streamed)) {
        free(world->fault);
        world->fault = NULL;
    }
    stockings_follow(world);
}

static void tell_watchers(struct world *world, bool is_closing)
{
    LIST_EACH (watcher, &world->watchers, struct world_watcher, link)
        watcher->changed(watcher, is_closing);
}

static void file_changed(struct file_listener *listener, UNUSED struct world_file *file)
{
    struct world *world = CONTAINER_OF(listener, struct world, file_listener);
    offer(world);
    tell_watchers(world, false);
}

static void land_changed(struct land_listener *listener)
{
    struct world *world = CONTAINER_OF(listener, struct world, land_listener);
    offer(world);
    tell_watchers(world, false);
}

static void cell_failed(struct world_listener *listener, const char *why)
{
    struct world *world = CONTAINER_OF(listener, struct world, world_listener);
    log_error("world %s: %s", world->config->name, why);
    free(world->fault);
    world->fault = text_copy(why);
}

static uint64_t fetched_bytes(struct world_listener *listener)
{
    return world_fetched_bytes(CONTAINER_OF(listener, struct world, world_listener));
}

static void drop_standing_orders(struct world *world)
{
    tell_watchers(world, true);
    VECTOR_EACH (spawn, &world->spawns)
        spawn_close(*spawn);
    VECTOR_FREE(&world->spawns);
    stocking_free(world->keeping);
    world->keeping = NULL;
}

/* Takes it out of `files`. */
static struct world_file *take_match(struct world_file **files, size_t count, const struct config_world *world,
                                     const struct config_file *config)
{
    for (size_t i = 0; i < count; i++) {
        struct world_file *file = files[i];
        if (file && world_file_matches(file, world, config)) {
            files[i] = NULL;
            file->world_config = world;
            file->config = config;
            return file;
        }
    }
    return NULL;
}

static void close_land(struct world *world)
{
    land_keeper_close(world->land);
    editor_close(world->editor);
    world->land = NULL;
    world->editor = NULL;
}

static void configure_land(struct world *world)
{
    const struct config_world *config = world->config;
    if (!config->land || config->editing.has_save != (world->editor != NULL))
        close_land(world);
    if (world->editor)
        editor_configure(world->editor, config);
    else if (config->editing.has_save)
        world->editor = editor_new(world->context, world->streamed, config);
    if (world->land)
        land_keeper_configure(world->land, config);
    else if (config->land)
        world->land = land_keeper_open(world->context, config, world->editor, &world->land_listener);
}

void world_configure(struct world *world, const struct config *whole, const struct config_world *config)
{
    drop_standing_orders(world);
    struct world_file **old = world->files.items;
    size_t old_count = world->files.count;
    memset(&world->files, 0, sizeof world->files);
    world->config = config;
    VECTOR_EACH (wanted, &config->files) {
        struct world_file *file = take_match(old, old_count, config, wanted);
        VECTOR_PUSH(&world->files,
                    file ? file : world_file_open(world->context, config, wanted, &world->file_listener));
    }
    configure_land(world);
    offer(world);
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            world_file_close(old[i]);
    free(old);

    VECTOR_EACH (point, &config->spawn_points)
        VECTOR_PUSH(&world->spawns, spawn_open(world, whole, point));
    if (config->keep_all)
        world->keeping =
            stocking_new(world, &(struct prefetch_options){.is_whole = true, .keeps = true, .tier = TIER_BULK + 2});
}

struct world *world_open(struct context *context, const struct config *whole, const struct config_world *config)
{
    struct world *world = NEW(struct world);
    world->context = context;
    world->world_listener = (struct world_listener){fetched_bytes, cell_failed};
    world->file_listener.changed = file_changed;
    world->land_listener.changed = land_changed;
    list_init(&world->stockings);
    list_init(&world->watchers);
    world->streamed = stream_world_open(context->stream, config->name, &world->world_listener);
    world_configure(world, whole, config);
    return world;
}

void world_close(struct world *world)
{
    drop_standing_orders(world);
    VECTOR_EACH (file, &world->files)
        world_file_close(*file);
    VECTOR_FREE(&world->files);
    close_land(world);
    stream_world_close(world->streamed);
    free(world->fault);
    free(world);
}

uint32_t world_state(const struct world *world)
{
    static const uint32_t worst_first[] = {WC_WORLD_FAILED, WC_WORLD_OPENING, WC_WORLD_OFFLINE};
    uint32_t states = 1u << world_land_status(world).state;
    VECTOR_EACH (file, &world->files)
        states |= 1u << world_file_state(*file);
    for (size_t i = 0; i < COUNT_OF(worst_first); i++)
        if (states >> worst_first[i] & 1)
            return worst_first[i];
    return WC_WORLD_READY;
}

const char *world_error(const struct world *world)
{
    const char *error = world->keeping && !world->fault ? stocking_status(world->keeping).error : world->fault;
    VECTOR_EACH (file, &world->files) {
        if ((*file)->failure)
            return (*file)->failure;
        error = (*file)->trouble ? (*file)->trouble : error;
    }
    return world_land_status(world).error ? world_land_status(world).error : error;
}

struct origin *world_origin(const struct world *world, size_t index)
{
    if (index < world->files.count)
        return world->files.items[index]->origin;
    return world->land ? land_keeper_origin(world->land, index - world->files.count) : NULL;
}

uint64_t world_fetched_bytes(const struct world *world)
{
    uint64_t bytes = 0;
    struct map counted = {0};
    struct origin *origin;
    for (size_t i = 0; (origin = world_origin(world, i)); i++) {
        if (!map_get(&counted, (uintptr_t)origin))
            bytes += origin_status(origin).bytes_fetched;
        if (world_origin(world, 1))
            map_put(&counted, (uintptr_t)origin, origin);
    }
    map_free(&counted);
    return bytes;
}

struct box world_box(const struct world *world)
{
    struct box box = box_empty();
    member_list members = members_of(world);
    VECTOR_EACH (member, &members) {
        if (member->source && member->source->ops->catch_up)
            member->source->ops->catch_up(member->source);
        if (member->source)
            box_add(&box, &member->source->box);
    }
    VECTOR_FREE(&members);
    if (world->editor)
        editor_widen(world->editor, &box);
    return box;
}

size_t world_source_count(const struct world *world)
{
    member_list members = members_of(world);
    free(members.items);
    return members.count;
}

bool world_is_offline_ready(const struct world *world)
{
    VECTOR_EACH (file, &world->files)
        if (!(*file)->serving || !version_status((*file)->serving->reader.version).whole)
            return false;
    return !world->land || world_land_status(world).is_stored;
}
