/* Seeded runs of all that can happen to a stream, in any order. The validators check every pass, frames are checked
 * for as long as they are held, and at the end every view must come whole. */
#include "support/stream_rig.h"

enum {
    SEEDS = 12,
    STEPS = 600,
    HELD = 4
};

struct run_state {
    uint64_t seed;
    const wc_frame *held[COUNT_OF(rig.players)][HELD];
    wc_id last_identity;
};

static void check_draws(const wc_frame *frame)
{
    for (uint32_t i = 0; frame && i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        assert_memory_equal(wc_frame_at(frame, draw->mesh), &draw->id, sizeof draw->id);
    }
}

static void swap_source(struct run_state *run)
{
    struct strip *strip = strip_new(60, ++run->last_identity);
    strip->depth = random_below(&run->seed, 2) ? 0 : 3;
    strip->has_groups = random_below(&run->seed, 2);
    strip->inherits = random_below(&run->seed, 4);
    strip->has_needs = !strip->depth && random_below(&run->seed, 4);
    strip->estimate_scale = random_between(&run->seed, 0.1, 4);
    strip->uses_workers = random_below(&run->seed, 2);
    strip->source.takes_edits = random_below(&run->seed, 2);
    strip->chance = 6;
    strip->seed = run->last_identity;
    serve(strip);
}

static void release_all(struct run_state *run, size_t index)
{
    for (int k = 0; k < HELD; k++) {
        wc_frame_release(run->held[index][k]);
        run->held[index][k] = NULL;
    }
}

static void rejoin(struct run_state *run, size_t index)
{
    release_all(run, index);
    view_close(rig.players[index]->view);
    free(rig.players[index]);
    rig.players[index] = NULL;
    join();
}

static void set_budget(uint64_t bytes)
{
    stream_configure(rig.stream, &(struct stream_options){bytes, bytes / 4, 64 * MIB, 0});
}

static void move_at_random(struct run_state *run, struct player *player)
{
    uint64_t *seed = &run->seed;
    wc_view_options *options = &player->reader.view.interest.options;
    options->wants = 1 + (uint32_t)random_below(seed, 7);
    options->flags = random_below(seed, 2) ? WC_VIEW_PROGRESSIVE : 0;
    options->max_bytes = random_below(seed, 8) ? 0 : 2 * MIB;
    double position[3] = {random_between(seed, 0, 2000)}, velocity[3] = {random_between(seed, -50, 50)};
    double reach_m = random_between(seed, 0, 900);
    /* The first is heavy, as if its owner had other views with many cells. */
    if (player == rig.players[0] && player->owner.entry_count < LARGE_ENTRIES)
        player->owner.entry_count += LARGE_ENTRIES;
    reach_m *= player == rig.players[0] ? 10 : 1;
    assert_int_equal(wc_view_move(&player->reader.view, position, velocity, reach_m), WC_OK);
    stream_wake(rig.stream);
}

static void upset_world(struct run_state *run)
{
    uint64_t *seed = &run->seed;
    struct strip *strip = rig.strip;
    switch (random_below(seed, 9)) {
    case 0:
    case 7:
    case 8:
        swap_source(run);
        break;
    case 1:
        strip_hold(strip, random_below(seed, 2) ? 0 : (unsigned)random_below(seed, 64));
        break;
    case 2:
        strip->gather_fails = random_below(seed, 2);
        strip->plan_fails = random_below(seed, 2);
        strip->fill_fails = random_below(seed, 2);
        break;
    case 3:
        strip->unavailable_cell = random_below(seed, 20);
        source_retry(&strip->source);
        break;
    case 4:
        stream_world_revise(rig.world, stream_world_revision(rig.world) + 1, &(struct box){{500, -9, -9}, {900, 9, 9}});
        break;
    case 5:
        set_budget((4 + random_below(seed, 20)) * MIB);
        break;
    default:
        rig.stream->is_untidy = true;
    }
}

static void pass_time(struct player *player)
{
    make_retries_due();
    player->view->outrun_since_ns = player->view->outrun_since_ns != 0;
    for (int slot = 0; slot < FRAME_SLOTS; slot++)
        if (player->view->outbox.slots[slot] && player->view->outbox.slots[slot]->superseded_ns)
            player->view->outbox.slots[slot]->superseded_ns = 1;
    blocks_age(&rig.stream->blocks, 2);
    blocks_evict_idle(&rig.stream->blocks, 2);
}

static unsigned partial_passes;

static void take_a_step(struct run_state *run)
{
    size_t index = random_below(&run->seed, COUNT_OF(rig.players));
    struct player *player = rig.players[index];
    const wc_frame **held = &run->held[index][random_below(&run->seed, HELD)];
    uint64_t dice = random_below(&run->seed, 100);
    if (dice < 25) {
        move_at_random(run, player);
    } else if (dice < 50) {
        wc_frame_release(*held);
        assert_int_equal(wc_view_take(&player->reader.view, held), WC_OK);
    } else if (dice < 58) {
        upset_world(run);
    } else if (dice < 64) {
        pass_time(player);
    } else if (dice < 66) {
        rejoin(run, index);
    } else if (dice < 74) {
        pool_drain(rig.pool);
    } else if (dice < 82) {
        loop_turn(rig.loop, 0);
    } else {
        rig.has_partial_passes = dice < 96;
        pass_once();
        partial_passes += rig.stream->is_pass_partial;
    }
    for (int k = 0; k < HELD; k++)
        check_draws(run->held[index][k]);
}

static bool is_complete(struct player *player)
{
    return look(player)->moves_behind == 0 && (player->frame->state & WC_STATE_COMPLETE) &&
           player->frame->revision == stream_world_revision(rig.world);
}

static void heal(struct run_state *run)
{
    struct strip *strip = rig.strip;
    strip->gather_fails = strip->plan_fails = strip->fill_fails = false;
    strip->unavailable_cell = 0;
    source_retry(&strip->source);
    strip_hold(strip, 0);
    set_budget(32 * MIB);
    rig.has_partial_passes = false;
    for (size_t i = 0; i < COUNT_OF(rig.players); i++) {
        rig.players[i]->view->edited_since_ns = rig.players[i]->view->edited_since_ns != 0;
        release_all(run, i);
        rig.players[i]->reader.view.interest.options.max_bytes = 0;
        assert_int_equal(wc_view_move(&rig.players[i]->reader.view, (double[]){500.0 * (double)i, 0, 0}, NULL, 150),
                         WC_OK);
    }
    for (size_t whole = 0, passes = 0; whole < COUNT_OF(rig.players); passes++) {
        assert_in_range(passes, 0, 1000);
        pool_drain(rig.pool);
        make_retries_due();
        pass_once();
        whole = 0;
        for (size_t i = 0; i < COUNT_OF(rig.players); i++)
            whole += is_complete(rig.players[i]);
    }
}

TEST(the_invariants_hold_whatever_happens_and_every_view_comes_whole_afterwards)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        if (seed > 1)
            assert_int_equal(stop(NULL), 0);
        start(16 * MIB);
        struct run_state run = {.seed = seed, .last_identity = 1};
        for (size_t i = 0; i < COUNT_OF(rig.players); i++)
            join();
        swap_source(&run);
        for (int step = 0; step < STEPS; step++)
            take_a_step(&run);
        heal(&run);
    }
    assert_in_range(partial_passes, SEEDS, UINT32_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STREAM_TEST(the_invariants_hold_whatever_happens_and_every_view_comes_whole_afterwards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
