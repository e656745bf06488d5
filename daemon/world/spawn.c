#include "world/spawn.h"

#include "base/backoff.h"
#include "providers/file/markers.h"
#include "providers/file/provider.h"
#include "stream/priority.h"
#include "world/prefetch.h"

struct spawn {
    struct world *world;
    const struct config_spawn_point *config;
    struct owner owner;
    bool has_disk_cache;

    bool is_placed;
    double at[3];
    struct view_page *page; /* this and the view are NULL for `hold: disk` */
    struct view *view;
    struct world_prefetch *prefetch; /* NULL where there is no disk cache to keep anything in */

    /* One at a marker looks for it again whenever a file changes. */
    struct world_watcher watcher;
    struct timer search;
    struct backoff backoff;
    char *error; /* why its marker has not been found; NULL while it may yet be */
};

/* Ranks follow priority and then the config's order. Those of one priority share their tiers. */
static struct owner owner_for(const struct config *whole, const struct config_spawn_point *point)
{
    struct owner owner = {.rank = 1};
    struct map higher = {0};
    bool is_earlier = true;
    VECTOR_EACH (world, &whole->worlds) {
        VECTOR_EACH (other, &world->spawn_points) {
            is_earlier &= other != point;
            owner.rank += other->priority > point->priority || (other->priority == point->priority && is_earlier);
            if (other->priority > point->priority)
                map_put_number(&higher, (uint64_t)other->priority, 1);
        }
    }
    owner.first_tier = (unsigned)min_u64(TIER_SPAWN * (1 + higher.count), TIER_BULK - TIER_SPAWN);
    map_free(&higher);
    return owner;
}

static wc_view_options options_for(const struct config_spawn_point *point)
{
    wc_view_options options = point->is_for_gpu ? view_gpu_options() : view_default_options();
    options.delivery = point->delivery;
    if (point->need >= CONFIG_NEED_PLAYABLE) {
        options.flags |= WC_VIEW_IMAGES_BY_SCREEN;
        options.detail = point->need == CONFIG_NEED_SETTLED ? WC_DETAIL_BY_SCREEN : WC_DETAIL_COARSEST;
        return options;
    }
    options.wants = WC_WANT_COLLISION | (point->need >= CONFIG_NEED_COARSE ? WC_WANT_DRAWING : 0) |
                    (point->need == CONFIG_NEED_FINEST ? WC_WANT_IMAGES : 0);
    options.detail = point->need == CONFIG_NEED_FINEST ? WC_DETAIL_FINEST : WC_DETAIL_COARSEST;
    options.collision_m = (float)point->radius_m;
    return options;
}

static void open_view(struct spawn *spawn)
{
    const struct world *world = spawn->world;
    const struct config_spawn_point *point = spawn->config;
    struct view_page *page = spawn->page = memory_new_aligned(_Alignof(struct view_page), sizeof *page);
    page->interest = (struct interest){.move_count = 1, .focus_count = 1, .options = options_for(point)};
    page->foci[0].reach_m = point->radius_m;
    memcpy(page->foci[0].position, spawn->at, sizeof spawn->at);
    page->interest_sequence = 2;
    struct open_view request = {.flags = OPEN_FRAMELESS};
    memcpy(request.world, world->config->name, strnlen(world->config->name, sizeof request.world - 1));
    spawn->view = view_open(world->host.context->stream, &request, &spawn->owner, page);
}

static void leave_place(struct spawn *spawn)
{
    if (spawn->view)
        view_close(spawn->view);
    world_prefetch_free(spawn->prefetch);
    free(spawn->page);
    spawn->view = NULL;
    spawn->prefetch = NULL;
    spawn->page = NULL;
    spawn->is_placed = false;
}

static void take_place(struct spawn *spawn, const double at[3])
{
    const struct config_spawn_point *point = spawn->config;
    if (spawn->is_placed && at[0] == spawn->at[0] && at[1] == spawn->at[1] && at[2] == spawn->at[2])
        return;
    leave_place(spawn);
    spawn->is_placed = true;
    memcpy(spawn->at, at, sizeof spawn->at);
    if (!point->hold_on_disk)
        open_view(spawn);
    struct prefetch_options options = {
        .at = {at[0], at[1], at[2]},
        .radius_m = point->radius_m,
        .need = point->need,
        .keeps = true,
        .tier = point->hold_on_disk ? spawn->owner.first_tier + TIER_AHEAD : TIER_BULK,
    };
    if (spawn->has_disk_cache)
        spawn->prefetch = world_prefetch_new(spawn->world, &options);
}

/* Asks the files in their order. One that is in error is passed over, so that it costs only its own markers. */
static enum gathering find_marker(struct spawn *spawn, double at[3], struct error *error)
{
    enum gathering outcome = GATHER_NOT_FOUND;
    error_set(error, "no file has a marker \"%s\"; worldcachectl markers lists them", spawn->config->marker);
    bool has_unopened = false;
    struct file_status file;
    VECTOR_EACH (part, &spawn->world->parts) {
        if (!file_provider_status(part->provider, &file))
            continue;
        struct provider_status status = part->provider->ops->status(part->provider);
        enum gathering found = status.is_unopened ? GATHER_NOT_FOUND
                               : status.error     ? GATHER_UNAVAILABLE
                                                  : GATHER_WAITING;
        struct error why;
        error_set(&why, "%s", status.error ? status.error : "");
        if (file.open)
            found = drft_marker_find(file.open, spawn->config->marker, at, &why);
        if (found == GATHER_DONE || found == GATHER_WAITING)
            return found;
        if (found != GATHER_NOT_FOUND) {
            outcome = found;
            *error = why;
        }
        has_unopened |= status.is_unopened;
    }
    if (!has_unopened)
        return outcome;
    world_wake(spawn->world, NULL, 0);
    return GATHER_WAITING;
}

static void search(struct timer *timer)
{
    struct spawn *spawn = CONTAINER_OF(timer, struct spawn, search);
    struct error error;
    double at[3];
    enum gathering outcome = find_marker(spawn, at, &error);
    if (outcome == GATHER_WAITING)
        return;
    free(spawn->error);
    spawn->error = outcome == GATHER_DONE ? NULL : text_format("spawn point %s: %s", spawn->config->name, error.text);
    if (outcome == GATHER_DONE)
        take_place(spawn, at);
    else if (outcome == GATHER_NOT_FOUND)
        leave_place(spawn);
    /* The end of a failed read is a change too, and must not start the next at once. */
    if (outcome == GATHER_DONE || outcome == GATHER_NOT_FOUND)
        spawn->backoff = (struct backoff){0};
    else
        timer_start(spawn->world->host.context->loop, timer, backoff_next_ns(&spawn->backoff));
}

static void world_changed(struct world_watcher *watcher, UNUSED struct provider *provider)
{
    struct spawn *spawn = CONTAINER_OF(watcher, struct spawn, watcher);
    if (!timer_is_running(&spawn->search))
        timer_start(spawn->world->host.context->loop, &spawn->search, 0);
}

static struct spawn *spawn_open(struct world *world, const struct config *whole, const struct config_spawn_point *point)
{
    struct spawn *spawn = NEW(struct spawn);
    *spawn = (struct spawn){.world = world,
                            .config = point,
                            .owner = owner_for(whole, point),
                            .has_disk_cache = whole->cache.disk_bytes != 0,
                            .watcher.changed = world_changed,
                            .search.fire = search};
    list_init(&spawn->watcher.link);
    if (point->marker) {
        list_push_back(&world->watchers, &spawn->watcher.link);
        search(&spawn->search);
    } else {
        take_place(spawn, point->at);
    }
    return spawn;
}

void spawns_open(struct world *world, const struct config *whole)
{
    VECTOR_EACH (point, &world->config->spawn_points)
        VECTOR_PUSH(&world->spawns, spawn_open(world, whole, point));
    if (world->config->keep_all)
        world->keep_all = world_prefetch_new(
            world, &(struct prefetch_options){.is_whole = true, .keeps = true, .tier = TIER_BULK + 2});
}

void spawns_close(struct world *world)
{
    VECTOR_EACH (each, &world->spawns) {
        struct spawn *spawn = *each;
        leave_place(spawn);
        list_remove(&spawn->watcher.link);
        timer_stop(&spawn->search);
        free(spawn->error);
        free(spawn);
    }
    VECTOR_FREE(&world->spawns);
    world_prefetch_free(world->keep_all);
    world->keep_all = NULL;
}

struct provider_status spawns_world_status(const struct world *world)
{
    struct provider_status status = world_status(world);
    VECTOR_EACH (spawn, &world->spawns) {
        if (!(*spawn)->is_placed && !(*spawn)->error && status.state != WC_WORLD_FAILED)
            status.state = WC_WORLD_OPENING;
        status.error = status.error ? status.error : (*spawn)->error;
    }
    if (!status.error && world->keep_all)
        status.error = world_prefetch_status(world->keep_all).error;
    return status;
}

static uint32_t state_in_memory(const struct config_spawn_point *point, const struct report *report)
{
    uint32_t state = report->progress.state;
    /* A renderer plays on and settles without a damaged image. The error is still shown. */
    bool lacks_only_damage = state == (WC_STATE_ANSWERED | WC_STATE_PLAYABLE | WC_STATE_SETTLED | WC_STATE_FAILED) &&
                             report->unreachable && report->fails_only_images;
    if (state & WC_STATE_COMPLETE || (lacks_only_damage && point->need >= CONFIG_NEED_PLAYABLE))
        return WC_SPAWN_READY;
    if (state & WC_STATE_TOO_LARGE)
        return WC_SPAWN_TOO_LARGE;
    if (!(state & WC_STATE_SETTLED) && !report->unreachable)
        return WC_SPAWN_LOADING;
    return state & WC_STATE_FAILED ? WC_SPAWN_FAILED : WC_SPAWN_EVICTED;
}

struct spawn_status spawn_status(const struct spawn *spawn)
{
    struct prefetch_status disk =
        spawn->prefetch ? world_prefetch_status(spawn->prefetch) : (struct prefetch_status){0};
    struct spawn_status status = {.config = spawn->config, .is_on_disk = disk.is_done, .error = disk.error};
    status.at = spawn->is_placed ? spawn->at : NULL;
    if (!spawn->is_placed)
        status.error = spawn->error;
    if (!spawn->page) {
        status.state = disk.is_done ? WC_SPAWN_READY : status.error ? WC_SPAWN_FAILED : WC_SPAWN_LOADING;
        return status;
    }
    const struct report *report = &spawn->page->report;
    status.state = state_in_memory(spawn->config, report);
    status.wanted = report->progress.wanted;
    status.pending = report->progress.pending;
    status.until_playable = report->until_playable;
    status.until_settled = report->until_settled;
    status.error = !(report->progress.state & WC_STATE_COMPLETE) && report->message[0] ? report->message : NULL;
    return status;
}
