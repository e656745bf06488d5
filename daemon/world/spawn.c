#include "world/spawn.h"

#include "stream/priority.h"
#include "world/prefetch.h"

struct spawn {
    const struct config_spawn_point *config;
    struct owner owner;
    struct view_page *page; /* this and the view are NULL for `hold: disk` */
    struct view *view;
    struct world_prefetch *prefetch; /* NULL where there is no disk cache to keep anything in */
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

static void open_view(struct spawn *spawn, const struct world *world)
{
    static const uint32_t wants[] = {
        [CONFIG_NEED_COLLISION] = WC_WANT_COLLISION,
        [CONFIG_NEED_COARSE] = WC_WANT_COLLISION | WC_WANT_DRAWING,
        [CONFIG_NEED_FINEST] = WC_WANT_COLLISION | WC_WANT_DRAWING | WC_WANT_IMAGES,
    };
    const struct config_spawn_point *point = spawn->config;
    struct view_page *page = spawn->page = memory_new_aligned(_Alignof(struct view_page), sizeof *page);
    page->interest = (struct interest){
        .move_count = 1,
        .focus_count = 1,
        .options = {.wants = wants[point->need],
                    .detail = point->need == CONFIG_NEED_FINEST ? WC_DETAIL_FINEST : WC_DETAIL_COARSEST,
                    .delivery = point->delivery,
                    .attributes = UINT32_MAX,
                    .height_px = 1080,
                    .fov_y_rad = 1,
                    .tolerance_px = 1,
                    .collision_m = (float)point->radius_m},
    };
    page->foci[0].reach_m = point->radius_m;
    memcpy(page->foci[0].position, point->at, sizeof point->at);
    page->interest_sequence = 2;
    struct open_view request = {.flags = OPEN_FRAMELESS};
    memcpy(request.world, world->config->name, strnlen(world->config->name, sizeof request.world - 1));
    spawn->view = view_open(world->host.context->stream, &request, &spawn->owner, page);
}

static struct spawn *spawn_open(struct world *world, const struct config *whole, const struct config_spawn_point *point)
{
    struct spawn *spawn = NEW(struct spawn);
    spawn->config = point;
    spawn->owner = owner_for(whole, point);
    if (!point->hold_on_disk)
        open_view(spawn, world);
    struct prefetch_options options = {
        .radius_m = point->radius_m,
        .need = point->need,
        .keeps = true,
        .tier = point->hold_on_disk ? spawn->owner.first_tier + TIER_AHEAD : TIER_BULK,
    };
    memcpy(options.at, point->at, sizeof options.at);
    if (whole->cache.disk_bytes || point->hold_on_disk)
        spawn->prefetch = world_prefetch_new(world, &options);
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
        if (spawn->view)
            view_close(spawn->view);
        world_prefetch_free(spawn->prefetch);
        free(spawn->page);
        free(spawn);
    }
    VECTOR_FREE(&world->spawns);
    world_prefetch_free(world->keep_all);
    world->keep_all = NULL;
}

const char *spawns_world_error(const struct world *world)
{
    const char *error = world_status(world).error;
    return error || !world->keep_all ? error : world_prefetch_status(world->keep_all).error;
}

static uint32_t state_in_memory(const struct report *report)
{
    uint32_t state = report->progress.state;
    if (state & WC_STATE_COMPLETE)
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
    memcpy(status.at, spawn->config->at, sizeof status.at);
    if (!spawn->page) {
        status.state = disk.is_done ? WC_SPAWN_READY : disk.error ? WC_SPAWN_FAILED : WC_SPAWN_LOADING;
        return status;
    }
    const struct report *report = &spawn->page->report;
    status.state = state_in_memory(report);
    status.wanted = report->progress.wanted;
    status.pending = report->progress.pending;
    status.error = status.state != WC_SPAWN_READY && report->message[0] ? report->message : NULL;
    return status;
}
