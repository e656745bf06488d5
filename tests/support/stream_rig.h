/* A stream with one world of strips, and players that read it through the library's own view. For one test program,
 * which is linked with --wrap=madvise. */
#ifndef SUPPORT_STREAM_RIG_H
#define SUPPORT_STREAM_RIG_H

#include <errno.h>

#include "stream/state.h"
#include "support/reader.h"
#include "support/strip.h"
#include "support/unit.h"

#define ALL_LEVELS 0xFu

struct player {
    struct reader reader;
    struct owner owner;
    struct view *view;
    const wc_frame *frame;
};

static struct rig {
    struct loop *loop;
    struct pool *pool, *scene_pool;
    bool has_partial_passes; /* as if a full one were not due for a long time; otherwise it always is */
    struct arena *arena;
    struct stream *stream;
    struct stream_world *world;
    struct world_listener listener;
    struct strip *strip;
    struct player *players[4];
    unsigned errors, healings;
    size_t refused_from_bytes; /* the system has no memory for a run as long as this, unless it is 0 */
    unsigned refusals;
} rig;

int __real_madvise(void *start, size_t bytes, int advice);
int __wrap_madvise(void *start, size_t bytes, int advice);

int __wrap_madvise(void *start, size_t bytes, int advice)
{
    if (!rig.refused_from_bytes || bytes < rig.refused_from_bytes)
        return __real_madvise(start, bytes, advice);
    rig.refusals++;
    errno = ENOMEM;
    return -1;
}

static inline uint64_t no_bytes(UNUSED struct world_listener *listener)
{
    return 0;
}

static inline void count_error(UNUSED struct world_listener *listener, UNUSED const char *why)
{
    rig.errors++;
}

static inline void count_healing(UNUSED struct world_listener *listener)
{
    rig.healings++;
}

static inline void serve(struct strip *strip)
{
    rig.strip = strip;
    stream_world_set(rig.world, &(struct member){.source = &strip->source}, 1);
}

static inline void start(uint64_t budget_bytes)
{
    struct error error;
    rig = (struct rig){.loop = loop_new(&error),
                       .listener = {.fetched_bytes = no_bytes, .block_failed = count_error, .healed = count_healing}};
    rig.pool = pool_new(rig.loop, 1, "worker", &error);
    rig.arena = arena_new(budget_bytes, &error);
    rig.stream = stream_new(rig.loop, rig.pool, rig.arena,
                            &(struct stream_options){budget_bytes, budget_bytes / 4, 64 * MIB, 0});
    rig.scene_pool = pool_new(rig.loop, 1, "scene", &error);
    stream_use_background_pool(rig.stream, rig.scene_pool);
    rig.world = stream_world_open(rig.stream, "strip", &rig.listener);
    serve(strip_new(200, 1));
}

static inline int stop(UNUSED void **state)
{
    for (size_t i = 0; i < COUNT_OF(rig.players) && rig.players[i]; i++) {
        view_close(rig.players[i]->view);
        free(rig.players[i]);
    }
    stream_world_close(rig.world);
    stream_free(rig.stream);
    uint64_t left_bytes = rig.arena->used_bytes;
    arena_free(rig.arena);
    pool_free(rig.pool);
    pool_free(rig.scene_pool);
    loop_free(rig.loop);
    return left_bytes != 0;
}

static inline struct player *join(void)
{
    struct player *player = memory_new_aligned(_Alignof(struct player), sizeof *player);
    reader_init(&player->reader, rig.arena->bytes);
    player->view = view_open(rig.stream, &(struct open_view){.world = "strip"}, &player->owner, &player->reader.page);
    size_t at = 0;
    while (rig.players[at])
        at++;
    rig.players[at] = player;
    return player;
}

/* Runs a pass, checks it, and turns the loop once. */
static inline void pass_once(void)
{
    struct stream *stream = rig.stream;
    /* As if work had been waiting for memory for a long time, and no view had to rest. */
    stream->starved_since_ns = stream->starved_since_ns != 0;
    VECTOR_EACH (view, &stream->views)
        (*view)->next_selection_ns = (*view)->next_serve_ns = 0;
    stream->full_pass_ended_ns = rig.has_partial_passes ? UINT64_MAX / 2 : 0;
    stream->full_pass_took_ns = 0;
    timer_stop(&stream->pass_timer);
    stream->pass_timer.fire(&stream->pass_timer);
    pool_drain(rig.scene_pool);
    if (stream->blocks.count < LARGE_ENTRIES)
        stream_validate(stream);
    if (timer_is_running(&stream->forget_timer))
        timer_start(rig.loop, &stream->forget_timer, 0);
    loop_turn(rig.loop, 0);
}

static inline void turn(void)
{
    for (int i = 0; i < 4; i++) {
        pass_once();
        while (!list_is_empty(&rig.stream->backlog) || rig.stream->deliveries.count)
            loop_turn(rig.loop, -1);
    }
}

/* As if the back-off of every block had passed. */
static inline void make_retries_due(void)
{
    LIST_EACH (table, &rig.stream->blocks.tables, struct block_table, link)
        MAP_EACH (slot, &table->records)
            for (struct block *block = slot->pointer; block; block = block->same_hash)
                block->retry_at_ns = 0;
}

static inline void move(struct player *player, double x_m, double speed, double reach_m)
{
    assert_int_equal(wc_view_move(&player->reader.view, (double[]){x_m, 0, 0}, (double[]){speed, 0, 0}, reach_m),
                     WC_OK);
    turn();
}

/* Takes the newest frame, and checks that each of its blocks still holds what it was filled with. */
static inline const wc_frame *look(struct player *player)
{
    wc_frame_release(player->frame);
    assert_int_equal(wc_view_take(&player->reader.view, &player->frame), WC_OK);
    for (uint32_t i = 0; i < player->frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&player->frame->draws, i);
        assert_memory_equal(wc_frame_at(player->frame, draw->mesh), &draw->id, sizeof draw->id);
    }
    return player->frame;
}

static inline const wc_frame *settle(struct player *player)
{
    for (int i = 0; i < 50; i++) {
        turn();
        for (size_t k = 0; k < COUNT_OF(rig.players) && rig.players[k]; k++)
            look(rig.players[k]);
    }
    assert_true(player->frame->state & WC_STATE_SETTLED);
    return player->frame;
}

#define STREAM_TEST(name) cmocka_unit_test_teardown(name, stop)

#endif
