/* The stream with a made-up source, read through the library's own view. Nothing here waits on a clock: a test turns
 * the loop until the stream has no more to do at once. */
#include <sys/stat.h>

#include "base/log.h"
#include "support/stream_rig.h"

/* -1 for a cell that the frame lacks. */
static int level_of(const wc_frame *frame, uint64_t number)
{
    for (uint32_t i = 0; i < frame->cells.count; i++) {
        const wc_cell *cell = wc_list_at(&frame->cells, i);
        if (cell->number == number)
            return (int)cell->level;
    }
    return -1;
}

static unsigned count_at_level(const wc_frame *frame, uint32_t level)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < frame->cells.count; i++)
        count += ((const wc_cell *)wc_list_at(&frame->cells, i))->level == level;
    return count;
}

TEST(levels_follow_screen_error_and_change_only_past_the_hysteresis)
{
    start(64 * MIB);
    struct player *player = join();
    move(player, 0, 0, 950);
    const wc_frame *frame = settle(player);
    const int expected[] = {0, 0, 0, 0, 1, 1, 1, 2, 2, 2, -1};
    for (uint64_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(level_of(frame, i), expected[i]);
    /* Cell 4 starts at 400 m, and its boundary is 312 m, give or take 47. */
    const struct {
        double x_m;
        int level;
    } steps[] = {{130, 1}, {140, 0}, {45, 0}, {35, 1}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        move(player, steps[i].x_m, 0, 950);
        assert_int_equal(level_of(settle(player), 4), steps[i].level);
    }
}

TEST(work_goes_from_collision_underfoot_to_coarse_nearby_to_fine_to_the_horizon)
{
    start(64 * MIB);
    move(join(), 50, 0, 260);
    const struct block_key expected[] = {{STRIP_COLLISION, 0},
                                         {2, 0},
                                         {STRIP_COLLISION, 1},
                                         {2, 1},
                                         {STRIP_COLLISION, 2},
                                         {2, 2},
                                         {0, 0},
                                         {0, 1},
                                         {0, 2},
                                         {2, 3},
                                         {0, 3}};
    assert_int_equal(rig.strip->filled.count, COUNT_OF(expected));
    assert_memory_equal(rig.strip->filled.items, expected, sizeof expected);
}

TEST(the_level_that_is_shown_stands_in_until_the_next_is_whole)
{
    start(64 * MIB);
    struct player *player = join();
    move(player, 0, 0, 950);
    assert_int_equal(level_of(settle(player), 5), 1);
    strip_hold(rig.strip, 1 << 0);
    move(player, 450, 0, 950);
    assert_int_equal(level_of(look(player), 5), 1);
    assert_false(player->frame->state & WC_STATE_COMPLETE);
    strip_hold(rig.strip, 0);
    assert_int_equal(level_of(settle(player), 5), 0);
}

TEST(a_teleport_ends_the_tasks_that_nobody_wants)
{
    start(64 * MIB);
    struct player *player = join();
    strip_hold(rig.strip, ALL_LEVELS);
    move(player, 0, 0, 950);
    assert_true(rig.strip->task_count > 10);
    move(player, 10050, 0, 10);
    assert_int_equal(rig.strip->task_count, 3);
    strip_hold(rig.strip, 0);
    settle(player);
    VECTOR_EACH (key, &rig.strip->filled)
        assert_int_equal(key->which, 100);
}

TEST(look_ahead_builds_along_the_velocity_and_shows_none_of_it_yet)
{
    start(64 * MIB);
    struct player *player = join();
    move(player, 5050, 200, 60);
    assert_int_equal(level_of(settle(player), 54), -1);
    strip_hold(rig.strip, ALL_LEVELS);
    move(player, 5450, 0, 40);
    assert_int_equal(level_of(look(player), 54), 0);
    move(player, 4650, 0, 40);
    assert_int_equal(look(player)->holes, 1);
}

TEST(under_pressure_the_farthest_detail_goes_and_standing_still_builds_nothing)
{
    const double estimate_scales[] = {1, 0.01, 100};
    for (size_t i = 0; i < COUNT_OF(estimate_scales); i++) {
        if (i)
            assert_int_equal(stop(NULL), 0);
        start(6 * MIB);
        rig.strip->estimate_scale = estimate_scales[i];
        struct player *player = join();
        move(player, 1050, 0, 500);
        const wc_frame *frame = settle(player);
        assert_int_equal(frame->state & (WC_STATE_PLAYABLE | WC_STATE_GAVE_UP_DETAIL | WC_STATE_GAVE_UP_REACH),
                         WC_STATE_PLAYABLE | WC_STATE_GAVE_UP_DETAIL);
        /* 4.5 MiB is for detail: three finest levels, and not a fourth with its neighbours' middle ones. */
        assert_int_equal(count_at_level(frame, 0), 3);
        assert_int_equal(level_of(frame, 9) + level_of(frame, 10) + level_of(frame, 11), 0);
        size_t built = rig.strip->filled.count;
        for (int sway = 0; sway < 20; sway++) {
            move(player, 1050 + (sway % 2 ? 5 : -5), 0, 500);
            look(player);
        }
        assert_int_equal(rig.strip->filled.count, built);
    }
}

TEST(two_clients_share_the_detail_evenly)
{
    start(16 * MIB);
    struct player *first = join();
    move(first, 1050, 0, 700);
    assert_int_equal(count_at_level(settle(first), 0), 7);
    struct player *second = join();
    move(second, 9050, 0, 700);
    settle(second);
    assert_in_range(count_at_level(first->frame, 0), 4, 5);
    assert_in_range(count_at_level(second->frame, 0), 4, 5);
}

TEST(reach_shrinks_when_even_the_coarsest_levels_do_not_fit)
{
    start(4 * MIB);
    struct player *player = join();
    move(player, 0, 0, 20000);
    const wc_frame *frame = settle(player);
    assert_true(frame->state & WC_STATE_GAVE_UP_REACH);
    assert_true(frame->state & WC_STATE_TOO_LARGE);
    assert_in_range(frame->cells.count, 48, 64);
    assert_true(frame->whole_reach_m == frame->cells.count * STRIP_CELL_M);
}

static void assert_covers_once(const wc_frame *frame, double from_m, double to_m)
{
    for (int x_m = (int)from_m + 1; x_m < to_m; x_m += 3) {
        unsigned covers = 0;
        for (uint32_t i = 0; i < frame->cells.count; i++) {
            const wc_cell *cell = wc_list_at(&frame->cells, i);
            covers += cell->box[0] <= x_m && x_m < cell->box[3];
        }
        assert_int_equal(covers, 1);
    }
}

TEST(children_replace_their_parent_with_no_gap_or_overlap)
{
    start(4 * MIB);
    rig.strip->depth = 4;
    struct player *player = join();
    uint64_t seed = 1;
    double x_m = 5000;
    move(player, x_m, 0, 600);
    assert_true(((const wc_cell *)wc_list_at(&settle(player)->cells, 0))->finest);
    for (int i = 0; i < 300; i++) {
        strip_hold(rig.strip, random_below(&seed, 3) ? 0 : ALL_LEVELS);
        x_m += random_between(&seed, -20, 30);
        move(player, x_m, random_between(&seed, -50, 50), 600);
        assert_covers_once(look(player), x_m - 400, x_m + 400);
    }
}

static void apply(struct map *ids, const wc_list *changes, bool came)
{
    for (uint32_t i = 0; i < changes->count; i++) {
        const wc_change *change = wc_list_at(changes, i);
        assert_int_equal(map_get_number(ids, change->id) == 0, came);
        if (came)
            map_put_number(ids, change->id, change->kind);
        else
            map_remove(ids, change->id);
    }
}

TEST(came_and_went_lead_from_the_frame_last_taken_however_many_were_missed)
{
    start(8 * MIB);
    struct player *player = join();
    struct map known = {0};
    uint64_t seed = 2;
    for (int i = 0; i < 400; i++) {
        move(player, random_between(&seed, 0, 1500), 0, random_between(&seed, 0, 500));
        if (random_below(&seed, 3))
            continue;
        const wc_frame *frame = look(player);
        struct map listed = {0};
        for (uint32_t k = 0; k < frame->draws.count; k++) {
            const wc_draw *draw = wc_list_at(&frame->draws, k);
            map_put_number(&listed, draw->id, WC_ID_DRAW);
            map_put_number(&listed, draw->material_id, WC_ID_MATERIAL);
        }
        assert_int_equal(!!(frame->flags & WC_FRAME_RESET), !known.slots);
        if (known.slots) {
            apply(&known, &frame->came, true);
            apply(&known, &frame->went, false);
            assert_int_equal(known.count, listed.count);
            MAP_EACH (slot, &listed)
                assert_int_equal(map_get_number(&known, slot->key), slot->number);
        }
        map_free(&known);
        known = listed;
    }
    map_free(&known);
}

TEST(a_new_source_comes_in_one_frame_and_the_old_goes_when_its_frames_do)
{
    start(64 * MIB);
    bool destroyed = false;
    rig.strip->destroyed = &destroyed;
    struct player *player = join();
    move(player, 0, 0, 450);
    uint64_t revision = settle(player)->revision;
    serve(strip_new(200, 2));
    strip_hold(rig.strip, 1 << 0);
    turn();
    assert_false(look(player)->flags & WC_FRAME_NEW);
    strip_hold(rig.strip, 0);
    turn();
    assert_false(destroyed);
    const wc_frame *frame = look(player);
    assert_int_equal(frame->revision, revision + 1);
    assert_true(frame->state & WC_STATE_COMPLETE);
    assert_int_equal(frame->went.count, 5);
    turn();
    assert_true(destroyed);
}

TEST(a_damaged_cell_is_the_only_hole_and_is_not_tried_again)
{
    start(64 * MIB);
    rig.strip->damaged_cell = 8 + 1;
    struct player *player = join();
    move(player, 0, 0, 950);
    const wc_frame *frame = settle(player);
    assert_true(frame->state & WC_STATE_FAILED);
    assert_int_equal(frame->holes, 1);
    assert_int_equal(frame->cells.count, 9);
    assert_int_equal(rig.errors, 1);
    assert_string_equal(player->reader.page.report.message, "this cell is damaged");
}

/* Of a cell within 312 m, where it has needs: its coarsest level, its finest, and the trim. */
#define NEAR_CELL_BYTES ((1 + 16 + 1) * STRIP_BLOCK_BYTES)

TEST(needs_are_drawn_and_counted_once_and_wanted_for_as_long_as_any_cell_needs_them)
{
    start(64 * MIB);
    rig.strip->has_needs = true;
    struct player *player = join();
    const struct {
        double x_m, reach_m;
        uint64_t cells;
    } stops[] = {{50, 100, 2}, {250, 100, 3}, {250, 10, 1}, {5050, 100, 3}, {-5000, 10, 0}, {250, 100, 3}};
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        move(player, stops[i].x_m, 0, stops[i].reach_m);
        uint64_t cells = stops[i].cells;
        uint64_t common_bytes = cells ? STRIP_BLOCK_BYTES : 0;
        assert_int_equal(settle(player)->draws.count, 2 * cells);
        assert_int_equal(rig.stream->blocks.wanted_bytes, cells * NEAR_CELL_BYTES + common_bytes);
        assert_int_equal(player->reader.page.report.progress.view_bytes,
                         cells * (NEAR_CELL_BYTES - STRIP_BLOCK_BYTES) + common_bytes);
    }
}

static size_t place_in_filled(uint64_t what, uint64_t which)
{
    size_t place = 0;
    for (; rig.strip->filled.items[place].what != what || rig.strip->filled.items[place].which != which; place++)
        assert_true(place + 1 < rig.strip->filled.count);
    return place;
}

/* On a link that detail keeps full, anything behind it in the queue comes too late. */
TEST(what_a_player_who_sets_off_will_need_goes_before_any_detail)
{
    start(64 * MIB);
    rig.strip->depth = 1;
    rig.strip->has_groups = true;
    struct player *player = join();
    move(player, 35, 0, 1000);
    settle(player);
    const uint64_t root = (uint64_t)1 << 32, drawn = STRIP_LEVELS - 1;
    size_t first_detail = place_in_filled(drawn, 2 * (root | 2));
    assert_true(place_in_filled(STRIP_COLLISION, 2) < first_detail);
    assert_true(place_in_filled(drawn, root | 9) < first_detail);
    assert_true(place_in_filled(drawn, 2 * root + 1) < place_in_filled(drawn, root | 2));
    assert_int_equal(block_of(rig.strip->source.table, (struct block_key){drawn, root})->presence, BLOCK_ABSENT);
}

TEST(the_cell_that_was_left_first_is_evicted_first_with_its_needs)
{
    start(8 * MIB);
    rig.strip->has_needs = true;
    struct player *player = join();
    /* Five cells fit in the 6 MiB for detail. */
    for (int cell = 0; cell < 8; cell++) {
        move(player, (cell + 0.5) * STRIP_CELL_M, 0, 10);
        assert_true(settle(player)->state & WC_STATE_COMPLETE);
    }
    struct block_table *table = rig.strip->source.table;
    for (uint64_t cell = 0; cell < 8; cell++)
        assert_int_equal(block_of(table, (struct block_key){0, cell})->presence, cell < 3 ? BLOCK_ABSENT : BLOCK_WHOLE);
    assert_int_equal(block_of(table, (struct block_key){STRIP_TRIM, 1})->presence, BLOCK_ABSENT);
    assert_int_equal(block_of(table, (struct block_key){STRIP_TRIM, 3})->presence, BLOCK_WHOLE);
}

TEST(records_of_cells_long_left_are_forgotten_in_steps_and_those_in_view_stay)
{
    start(8 * MIB);
    struct player *player = join();
    move(player, 0.5 * STRIP_CELL_M, 0, 10);
    assert_true(settle(player)->state & WC_STATE_COMPLETE);
    struct blocks *blocks = &rig.stream->blocks;
    size_t count = blocks->count, filled = rig.strip->filled.count;
    for (uint64_t cell = 1000; cell < 21000; cell++)
        block_of(rig.strip->source.table, (struct block_key){0, cell});
    turn();
    assert_in_range(blocks->count, count + 10000, count + 19999);
    move(player, 0.6 * STRIP_CELL_M, 0, 10);
    assert_true(settle(player)->state & WC_STATE_COMPLETE);
    assert_int_equal(blocks->count, count);
    assert_int_equal(rig.strip->filled.count, filled);
}

TEST(needs_count_against_the_budget_when_a_view_grows_past_it)
{
    /* Its 6.3 MiB for detail would hold six finest levels, but for their needs. */
    start(8576 * KIB);
    rig.strip->has_needs = true;
    struct player *player = join();
    move(player, 300, 0, 150);
    assert_true(settle(player)->state & WC_STATE_COMPLETE);
    move(player, 300, 0, 250);
    const wc_frame *frame = settle(player);
    assert_true(frame->state & WC_STATE_GAVE_UP_DETAIL);
    assert_int_equal(frame->holes, 0);
    assert_int_equal(count_at_level(frame, 0), 5);
    assert_false(rig.stream->scheduler.starved);
}

TEST(a_view_that_had_too_many_cells_is_whole_again_after_one_move)
{
    start(64 * MIB);
    serve(strip_new(70000, 2));
    strip_hold(rig.strip, ALL_LEVELS);
    struct player *player = join();
    /* It asks for less, and then goes where there is less. */
    const struct {
        double x_m, reach_m;
        bool is_halved;
    } stops[] = {{0, 1e7, true}, {0, 3e6, false}, {0, 1e7, true}, {-2e7, 1e7, false}};
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        move(player, stops[i].x_m, 0, stops[i].reach_m);
        assert_int_equal(strstr(player->reader.page.report.message, "too many cells") != NULL, stops[i].is_halved);
    }
}

TEST(a_frame_that_was_made_for_no_focus_does_not_pass_for_a_playable_one)
{
    start(64 * MIB);
    struct player *player = join();
    wc_view *view = &player->reader.view;
    move(player, 5050, 0, 10);
    assert_int_equal(wc_view_set_foci(view, NULL, 0), WC_OK);
    assert_true(settle(player)->state & WC_STATE_COMPLETE);
    assert_int_equal(wc_view_move(view, (double[]){50, 0, 0}, NULL, 10), WC_OK);
    const wc_frame *frame = look(player);
    assert_int_equal(frame->state, 0);
    assert_true(frame->holes && frame->missing_collision && frame->whole_reach_m == 0);
    assert_true(settle(player)->state & WC_STATE_COMPLETE);
    assert_int_equal(player->frame->holes, 0);
}

TEST(blocks_that_the_system_had_no_memory_for_are_built_once_it_has)
{
    start(64 * MIB);
    rig.strip->has_needs = true;
    struct blocks *blocks = &rig.stream->blocks;
    struct player *player = join();
    move(player, 5050, 0, 10);
    settle(player);
    rig.refused_from_bytes = 4 * STRIP_BLOCK_BYTES;
    move(player, 250, 0, 100);
    for (int i = 0; i < 5; i++) {
        blocks->paused_until_ns = 0;
        turn();
        look(player);
    }
    assert_in_range(rig.refusals, 6, 24);
    assert_int_equal(player->frame->state & (WC_STATE_PLAYABLE | WC_STATE_COMPLETE | WC_STATE_FAILED),
                     WC_STATE_PLAYABLE);
    assert_int_equal(block_of(rig.strip->source.table, (struct block_key){0, 50})->presence, BLOCK_ABSENT);
    struct error warning;
    assert_non_null(strstr(log_last_error(&warning), "out of memory"));
    assert_true(timer_is_running(&rig.stream->pass_timer));

    rig.refused_from_bytes = 0;
    blocks->paused_until_ns = 0;
    assert_true(settle(player)->state & WC_STATE_COMPLETE);
    assert_int_equal(blocks->wanted_bytes, 3 * NEAR_CELL_BYTES + STRIP_BLOCK_BYTES);
    assert_int_equal(rig.errors, 0);
}

TEST(pages_that_were_refused_for_a_frame_are_not_taken_for_touched_ones)
{
    start(64 * MIB);
    struct player *player = join();
    rig.refused_from_bytes = 1;
    move(player, -5000, 0, 10);
    assert_int_not_equal(rig.refusals, 0);
    struct stat status;
    assert_int_equal(fstat(rig.arena->fd, &status), 0);
    assert_int_equal(status.st_blocks, 0);
    assert_int_equal(arena_resident_bytes(rig.arena), 0);
    rig.refused_from_bytes = 0;
    assert_int_equal(settle(player)->moves_behind, 0);
}

/* Moves as the server would pass it on. Returns whether its frame was there before any pass. */
static bool is_answered_early(struct player *player, double x_m)
{
    uint64_t pass = rig.stream->blocks.pass;
    timer_stop(&rig.stream->pass_timer);
    assert_int_equal(wc_view_move(&player->reader.view, (double[]){x_m, 0, 0}, NULL, 10), WC_OK);
    stream_wake(rig.stream);
    loop_turn(rig.loop, 0);
    assert_int_equal(rig.stream->blocks.pass, pass);
    assert_true(timer_is_running(&rig.stream->pass_timer));
    return look(player)->moves_behind == 0;
}

TEST(a_move_needs_no_pass_if_all_that_it_claims_is_in_the_arena)
{
    start(64 * MIB);
    struct player *player = join();
    move(player, 0.5 * STRIP_CELL_M, 0, 10);
    settle(player);
    assert_false(is_answered_early(player, 5.5 * STRIP_CELL_M));
    turn();
    assert_true(settle(player)->state & WC_STATE_COMPLETE);

    struct block *first = block_of(rig.strip->source.table, (struct block_key){0, 0});
    assert_false(block_is_wanted(first));
    assert_true(is_answered_early(player, 0.5 * STRIP_CELL_M));
    assert_true(player->frame->state & WC_STATE_COMPLETE);
    assert_int_equal(((const wc_cell *)wc_list_at(&player->frame->cells, 0))->number, 0);
    turn();
    assert_true(block_is_wanted(first));
}

TEST(a_view_that_was_denied_something_waits_for_a_pass)
{
    start(8 * MIB);
    struct player *player = join();
    move(player, 1000, 0, 600);
    assert_true(settle(player)->state & WC_STATE_GAVE_UP_DETAIL);
    assert_false(is_answered_early(player, 1050));
}

static size_t wanted_member;

static void note_wanted(UNUSED struct world_listener *listener, size_t index)
{
    wanted_member = index;
}

TEST(a_member_without_a_source_is_missing_only_in_its_box_and_is_asked_for_before_it_is_reached)
{
    start(64 * MIB);
    rig.listener.member_wanted = note_wanted;
    struct member members[] = {
        {.source = &rig.strip->source},
        {.error = "it is dead", .has_box = true, .box = {{5000, -10, -10}, {5100, 10, 10}}},
        {.is_deferred = true, .has_box = true, .box = {{9000, -10, -10}, {9100, 10, 10}}},
        {.error = "it has not joined", .has_box = true, .box = box_empty()},
    };
    stream_world_set(rig.world, members, COUNT_OF(members));
    struct player *player = join();
    move(player, 0, 0, 200);
    assert_int_equal(settle(player)->state & (WC_STATE_COMPLETE | WC_STATE_FAILED), WC_STATE_COMPLETE);
    move(player, 4850, 0, 200);
    assert_int_equal(settle(player)->state & (WC_STATE_PLAYABLE | WC_STATE_FAILED), WC_STATE_FAILED);
    assert_int_equal(player->frame->holes, 1);
    assert_true(player->frame->whole_reach_m == 150);
    assert_int_equal(wanted_member, 0);

    move(player, 8600, 40, 200);
    assert_true(settle(player)->state & WC_STATE_COMPLETE);
    assert_int_equal(wanted_member, 2);
    stream_world_set_member(rig.world, 2, &(struct member){.source = &strip_new(1, 2)->source});
    move(player, 9000, 0, 200);
    assert_true(settle(player)->state & WC_STATE_COMPLETE);
    assert_int_equal(player->frame->revision, 1);
}

/* As if the player had outrun its frame long ago, if it has. */
static void lose_patience(struct player *player)
{
    player->view->outrun_since_ns = player->view->outrun_since_ns != 0;
    turn();
}

TEST(a_frame_is_kept_through_a_swap_only_while_it_serves_the_player)
{
    start(64 * MIB);
    struct player *player = join();
    move(player, 5050, 0, 120);
    uint64_t revision = settle(player)->revision;
    serve(strip_new(200, 2));
    strip_hold(rig.strip, ALL_LEVELS);
    /* No new cell is within reach; then one is, but only the old frame has ground; then neither has. */
    const struct {
        double x_m;
        bool is_outrun, follows;
    } steps[] = {{5050, false, false}, {5070, false, false}, {5100, true, false}, {5300, true, true}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        move(player, steps[i].x_m, 0, 120);
        assert_true(steps[i].follows || (player->view->outrun_since_ns != 0) == steps[i].is_outrun);
        lose_patience(player);
        assert_int_equal(look(player)->revision, revision + steps[i].follows);
        assert_int_equal(player->frame->state & WC_STATE_PLAYABLE, steps[i].is_outrun ? 0 : WC_STATE_PLAYABLE);
        if (steps[i].is_outrun && !steps[i].follows) {
            /* The old frame reached 5170 m and a margin, so it lacks cell 52. */
            assert_int_equal(player->frame->holes, 1);
            assert_int_equal(player->frame->missing_collision, 1);
            assert_true(player->frame->whole_reach_m == 100);
        }
    }
    assert_int_equal(player->frame->moves_behind, 0);
    assert_int_equal(player->frame->holes, 4);
    assert_false(player->frame->state & WC_STATE_PLAYABLE);
}

TEST(a_swap_that_cannot_finish_is_given_up_at_the_first_move)
{
    start(64 * MIB);
    struct player *player = join();
    move(player, 5050, 0, 120);
    uint64_t revision = settle(player)->revision;
    serve(strip_new(200, 2));
    rig.strip->unavailable_cell = 51 + 1;
    turn();
    assert_int_equal(look(player)->revision, revision);
    move(player, 5051, 0, 120);
    lose_patience(player);
    assert_int_equal(look(player)->revision, revision + 1);
    assert_int_equal(player->frame->holes, 1);
    assert_true(player->frame->whole_reach_m == 49);
}

TEST(a_player_who_stands_still_is_not_kept_waiting_for_ever_for_a_source_that_never_opens)
{
    start(64 * MIB);
    struct player *player = join();
    move(player, 5050, 0, 120);
    uint64_t revision = settle(player)->revision;
    struct member silent = {.has_box = true, .box = {{5150, 0, 0}, {5160, 10, 10}}};
    stream_world_set(rig.world, (struct member[]){{.source = &strip_new(200, 2)->source}, silent}, 2);
    turn();
    lose_patience(player);
    assert_int_equal(look(player)->revision, revision);
    player->view->withheld_since_ns = 1;
    stream_world_touch(rig.world, false);
    turn();
    lose_patience(player);
    assert_int_equal(look(player)->revision, revision + 1);
    assert_int_equal(player->frame->holes, 1);
}

TEST(a_transient_error_at_any_step_is_late_then_failed_and_then_heals)
{
    for (int step = 0; step < 3; step++) {
        if (step)
            assert_int_equal(stop(NULL), 0);
        start(64 * MIB);
        rig.strip->has_needs = true;
        bool *fails = step == 0   ? &rig.strip->gather_fails
                      : step == 1 ? &rig.strip->plan_fails
                                  : &rig.strip->fill_fails;
        *fails = true;
        struct player *player = join();
        const struct report *report = &player->reader.page.report;
        assert_int_equal(wc_view_move(&player->reader.view, (double[]){50, 0, 0}, NULL, 100), WC_OK);
        pass_once();
        pass_once();
        assert_int_equal(look(player)->state & (WC_STATE_FAILED | WC_STATE_SETTLED), 0);
        assert_string_equal(report->message, "the disk is busy");
        assert_true(timer_is_running(&rig.stream->pass_timer));
        for (int retry = 0; retry < 20; retry++) {
            make_retries_due();
            turn();
        }
        assert_true(look(player)->state & WC_STATE_FAILED);
        assert_int_equal(report->unreachable, 0);
        assert_int_equal(rig.errors, 1);
        assert_int_equal(rig.healings, 0);

        *fails = false;
        make_retries_due();
        assert_int_equal(settle(player)->state & (WC_STATE_COMPLETE | WC_STATE_FAILED), WC_STATE_COMPLETE);
        assert_int_equal(rig.healings, 1);
    }
}

TEST(too_large_is_said_beside_another_view_and_only_of_what_is)
{
    start(16 * MIB);
    move(join(), 10050, 0, 700);
    struct player *player = join();
    player->reader.view.interest.options.detail = WC_DETAIL_FINEST;
    /* 12 MiB is for detail, and a finest level takes 1. */
    move(player, 1050, 0, 500);
    assert_int_equal(settle(player)->state & (WC_STATE_TOO_LARGE | WC_STATE_GAVE_UP_DETAIL), WC_STATE_GAVE_UP_DETAIL);
    move(player, 1050, 0, 600);
    assert_true(settle(player)->state & WC_STATE_TOO_LARGE);
}

TEST(a_selection_that_takes_many_turns_has_each_cell_once_and_keeps_nobody_waiting)
{
    start(64 * MIB);
    rig.strip->depth = 4;
    rig.strip->cell_count = 1000;
    struct player *large = join(), *small = join();
    strip_hold(rig.strip, ALL_LEVELS);
    large->reader.view.interest.options.detail = WC_DETAIL_FINEST;
    large->reader.view.interest.options.collision_m = 1e9f;
    assert_int_equal(wc_view_move(&large->reader.view, (double[]){0, 0, 0}, NULL, 1e9), WC_OK);
    assert_int_equal(wc_view_move(&small->reader.view, (double[]){50, 0, 0}, NULL, 10), WC_OK);
    pass_once();
    assert_int_equal(look(small)->moves_behind, 0);
    assert_int_not_equal(look(large)->moves_behind, 0);
    turn();
    assert_int_equal(look(large)->moves_behind, 0);
    assert_int_equal(large->view->selection.entries.count, 1000 * (1 + 31));
    assert_int_equal(large->view->selection.index.count, 1000 * (1 + 31));
    assert_in_range(rig.stream->scheduler.queue.count, 1, LARGE_ENTRIES);
    stream_validate(rig.stream);
}

TEST(a_view_that_is_sure_not_to_fit_gives_up_far_detail_before_reach)
{
    start(256 * MIB);
    rig.strip->depth = 4;
    rig.strip->cell_count = 1000;
    rig.strip->has_least_bytes = true;
    strip_hold(rig.strip, ALL_LEVELS);
    struct player *player = join();
    player->reader.view.interest.options.detail = WC_DETAIL_FINEST;
    move(player, 0, 0, 1e9);
    assert_int_equal(look(player)->state & (WC_STATE_TOO_LARGE | WC_STATE_GAVE_UP_DETAIL | WC_STATE_GAVE_UP_REACH),
                     WC_STATE_TOO_LARGE | WC_STATE_GAVE_UP_DETAIL);
    assert_int_equal(player->frame->holes, 1000);
    assert_in_range(player->view->selection.entries.count, 4096, 16384);
}

TEST(a_client_with_many_foci_does_not_keep_the_workers_from_another)
{
    start(64 * MIB);
    struct player *crowd = join(), *player = join();
    wc_focus foci[150];
    for (size_t i = 0; i < COUNT_OF(foci); i++)
        foci[i] = (wc_focus){.position = {((double)i + 0.5) * STRIP_CELL_M}, .reach_m = 1};
    crowd->reader.view.interest.options.wants = player->reader.view.interest.options.wants = WC_WANT_COLLISION;
    assert_int_equal(wc_view_set_foci(&crowd->reader.view, foci, COUNT_OF(foci)), WC_OK);
    /* Cell 199 is 100 m away, and so less urgent than any of the crowd's. */
    move(player, 201 * STRIP_CELL_M, 0, 120);
    settle(player);
    size_t place = 0;
    while (rig.strip->filled.items[place].which != 199)
        place++;
    assert_in_range(place, 0, 8);
}

TEST(a_large_view_gets_its_frame_in_a_world_that_is_edited_in_every_turn)
{
    start(64 * MIB);
    rig.strip->cell_count = 30000;
    strip_hold(rig.strip, ALL_LEVELS);
    struct player *player = join();
    assert_int_equal(wc_view_move(&player->reader.view, (double[]){0, 0, 0}, NULL, 1e9), WC_OK);
    for (int edits = 0; look(player)->moves_behind; edits++) {
        assert_in_range(edits, 0, 10);
        stream_world_revise(rig.world, stream_world_revision(rig.world) + 1, NULL);
        pass_once();
    }
    assert_int_equal(player->frame->holes, 30000);
}

TEST(cutting_one_endless_reach_leaves_the_other_foci_theirs)
{
    start(64 * MIB);
    rig.strip->cell_count = 60000;
    rig.strip->has_least_bytes = true;
    struct player *player = join();
    wc_focus foci[] = {{.reach_m = 1e9}, {.position = {5000050}, .reach_m = 120}};
    assert_int_equal(wc_view_set_foci(&player->reader.view, foci, COUNT_OF(foci)), WC_OK);
    turn();
    assert_true(look(player)->state & WC_STATE_GAVE_UP_REACH);
    for (uint64_t cell = 49999; cell <= 50001; cell++)
        assert_int_not_equal(level_of(player->frame, cell), -1);
}

TEST(a_kept_frame_declares_its_edge_while_the_new_version_is_still_opening)
{
    start(64 * MIB);
    struct player *player = join();
    move(player, 5050, 0, 500);
    uint64_t revision = settle(player)->revision;
    stream_world_set(rig.world, &(struct member){0}, 1);
    move(player, 5150, 0, 500);
    lose_patience(player);
    assert_int_equal(look(player)->revision, revision);
    assert_false(player->frame->state & WC_STATE_PLAYABLE);
    assert_in_range(player->frame->whole_reach_m, 50, 100);
}

TEST(a_kept_frame_without_collision_does_not_serve_a_view_that_now_wants_it)
{
    start(64 * MIB);
    struct player *player = join();
    wc_view_options *options = &player->reader.view.interest.options;
    options->wants = WC_WANT_DRAWING;
    move(player, 5050, 0, 120);
    uint64_t revision = settle(player)->revision;
    serve(strip_new(200, 2));
    strip_hold(rig.strip, ALL_LEVELS & ~(1u << STRIP_COLLISION));
    options->wants |= WC_WANT_COLLISION;
    move(player, 5051, 0, 120);
    lose_patience(player);
    assert_int_equal(look(player)->revision, revision + 1);
    assert_int_equal(player->frame->missing_collision, 0);
}

TEST(a_change_of_format_comes_as_a_reset_even_if_another_frame_follows_before_the_take)
{
    start(64 * MIB);
    struct player *player = join();
    move(player, 5050, 0, 120);
    settle(player);
    move(player, 5150, 0, 120);
    player->reader.view.interest.options.image_format = WC_IMAGES_RGBA8;
    move(player, 5250, 0, 120);
    move(player, 5350, 0, 120);
    assert_int_equal(look(player)->flags, WC_FRAME_NEW | WC_FRAME_RESET);
    assert_int_equal(player->frame->came.count + player->frame->went.count, 0);
    move(player, 5450, 0, 120);
    assert_int_equal(look(player)->flags, WC_FRAME_NEW);
}

TEST(a_view_settles_without_the_stand_ins_of_a_cell_that_is_edited_without_end)
{
    start(64 * MIB);
    struct player *player = join();
    rig.strip->source.takes_edits = true;
    strip_hold(rig.strip, 1u << (STRIP_LEVELS - 1));
    move(player, 5050, 0, 10);
    struct box stroke = {{5049, -1, -1}, {5051, 1, 1}};
    for (int edits = 0; edits < RESTLESS_EDITS; edits++) {
        assert_false(wc_view_progress(&player->reader.view, NULL, 0) & WC_STATE_SETTLED);
        rig.strip->edits++;
        stream_world_revise(rig.world, stream_world_revision(rig.world) + 1, &stroke);
        turn();
    }
    assert_int_equal(look(player)->state, WC_STATE_ANSWERED | WC_STATE_PLAYABLE | WC_STATE_SETTLED | WC_STATE_COMPLETE);
    assert_int_equal(level_of(player->frame, 50), 0);
    move(player, 5150, 0, 10);
    assert_false(look(player)->state & WC_STATE_SETTLED);
}

/* As if the frames that have been superseded had been so for a long time. */
static void let_frames_get_stuck(void)
{
    VECTOR_EACH (view, &rig.stream->views)
        for (int slot = 0; slot < FRAME_SLOTS; slot++)
            if ((*view)->outbox.slots[slot])
                (*view)->outbox.slots[slot]->superseded_ns = (*view)->outbox.slots[slot]->superseded_ns != 0;
}

TEST(clients_that_stop_with_all_they_could_get_leave_a_newcomer_its_essentials)
{
    /* Essentials that would just fit; some with detail on top; few at a time, in frames that are all kept; and the same
     * with frames that are large themselves, as they list every cell whose collision they lack. */
    const struct {
        double reach_m;
        uint32_t detail;
        int frames;
        uint32_t wants;
    } hoards[] = {{11500, WC_DETAIL_COARSEST, 1},
                  {6000, WC_DETAIL_FINEST, 1},
                  {2000, WC_DETAIL_COARSEST, 7},
                  {2000, WC_DETAIL_COARSEST, 7, WC_WANT_COLLISION}};
    for (size_t i = 0; i < COUNT_OF(hoards); i++) {
        if (i)
            assert_int_equal(stop(NULL), 0);
        start(16 * MIB);
        rig.strip->cell_count = 3000;
        for (int stopped = 0; stopped < 2; stopped++) {
            struct player *hoarder = join();
            hoarder->reader.view.interest.options.detail = hoards[i].detail;
            hoarder->reader.view.interest.options.wants = WC_WANT_DRAWING | hoards[i].wants;
            for (int k = 0; k < hoards[i].frames; k++) {
                move(hoarder, 3e4 + 1e5 * stopped + 1e4 * k, 0, hoards[i].reach_m);
                turn();
                assert_int_equal(wc_view_take(&hoarder->reader.view, &hoarder->frame), WC_OK);
            }
        }
        let_frames_get_stuck();
        assert_in_range(rig.arena->used_bytes, 12 * MIB, 16 * MIB);
        struct player *player = join();
        player->reader.view.interest.options.wants = WC_WANT_DRAWING;
        move(player, 1050, 0, 120);
        assert_true(look(player)->state & WC_STATE_PLAYABLE);
    }
}

/* A view of 10,000 cells, whose inputs do not arrive, and a small one that has all it wants. */
static struct player *join_beside_heavy(struct player **heavy)
{
    start(256 * MIB);
    rig.strip->cell_count = 20000;
    struct player *light = join();
    move(light, 1500050, 0, 120);
    settle(light);
    *heavy = join();
    (*heavy)->reader.view.interest.options.wants = WC_WANT_COLLISION;
    strip_hold(rig.strip, 1u << STRIP_COLLISION);
    move(*heavy, 0, 0, 999999);
    return light;
}

TEST(a_partial_pass_serves_a_light_view_and_keeps_a_heavy_ones_work_going)
{
    struct player *heavy, *light = join_beside_heavy(&heavy);
    size_t tasks = rig.strip->task_count;
    assert_in_range(tasks, 1000, 2048);
    rig.has_partial_passes = true;
    light->reader.view.interest.options.wants = WC_WANT_DRAWING;
    move(light, 1600050, 0, 120);
    assert_true(rig.stream->is_pass_partial);
    assert_true(look(light)->state & WC_STATE_COMPLETE);
    assert_int_equal(level_of(light->frame, 16000), 0);
    assert_int_equal(rig.strip->task_count, tasks);
    stream_validate(rig.stream);

    /* What would not fit on top is decided among all. */
    light->reader.view.interest.options.detail = WC_DETAIL_FINEST;
    assert_int_equal(wc_view_move(&light->reader.view, (double[]){1600050, 0, 0}, NULL, 20000), WC_OK);
    pass_once();
    assert_false(rig.stream->is_pass_partial);

    rig.has_partial_passes = false;
    strip_hold(rig.strip, 0);
    assert_int_equal(settle(heavy)->missing_collision, 0);
}

TEST(a_large_scene_is_built_beside_the_loop_and_its_view_may_close_meanwhile)
{
    struct player *heavy;
    join_beside_heavy(&heavy);
    heavy->reader.client.traversal = traversal_choose();
    assert_int_equal(look(heavy)->missing_collision, 10000);
    assert_int_equal(wc_ground(heavy->frame, (double[]){500050, 5, 0}, 10, WC_KIND_ALL, NULL), WC_NOT_RESIDENT);
    strip_hold(rig.strip, 0);
    stream_wake(rig.stream);
    while (!rig.stream->deliveries.count)
        loop_turn(rig.loop, -1);
    /* Neither the frame nor its report is out yet. */
    wc_progress progress;
    wc_view_progress(&heavy->reader.view, &progress, sizeof progress);
    assert_int_equal(progress.missing_collision, 10000);
    assert_false(look(heavy)->flags & WC_FRAME_NEW);
    view_close(heavy->view);
    free(heavy);
    rig.players[1] = NULL;
    turn();
    stream_validate(rig.stream);
}

TEST(a_large_scene_that_the_system_had_no_memory_for_comes_later_as_a_reset)
{
    struct player *heavy;
    join_beside_heavy(&heavy);
    look(heavy);
    arena_trim(rig.arena, UINT64_MAX);
    rig.refused_from_bytes = 64 * KIB;
    strip_hold(rig.strip, 0);
    turn();
    assert_int_not_equal(rig.refusals, 0);
    assert_int_equal(look(heavy)->missing_collision, 10000);
    stream_validate(rig.stream);
    rig.refused_from_bytes = 0;
    turn();
    assert_int_equal(look(heavy)->flags, WC_FRAME_NEW | WC_FRAME_RESET);
    assert_in_range(heavy->frame->missing_collision, 0, 9999);
}

TEST(a_large_frame_is_written_over_several_turns_and_has_every_change)
{
    struct player *heavy;
    join_beside_heavy(&heavy);
    rig.strip->has_shapes = true;
    strip_hold(rig.strip, 0);
    uint32_t shapes_before = settle(heavy)->shapes.count;
    assert_in_range(shapes_before, 10000, 10500);
    assert_int_equal(wc_view_move(&heavy->reader.view, (double[]){1400000, 0, 0}, NULL, 300050), WC_OK);
    for (int i = 0; i < 50; i++)
        turn();
    assert_in_range(look(heavy)->shapes.count, 6000, 6500);
    assert_int_equal(heavy->frame->came.count, heavy->frame->shapes.count);
    assert_int_equal(heavy->frame->went.count, shapes_before);

    assert_int_equal(wc_view_move(&heavy->reader.view, (double[]){0, 0, 0}, NULL, 999999), WC_OK);
    stream_wake(rig.stream);
    while (!heavy->view->outbox.delivery)
        loop_turn(rig.loop, -1);
    pool_drain(rig.scene_pool);
    assert_non_null(heavy->view->outbox.delivery);
    assert_false(look(heavy)->flags & WC_FRAME_NEW);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STREAM_TEST(levels_follow_screen_error_and_change_only_past_the_hysteresis),
        STREAM_TEST(work_goes_from_collision_underfoot_to_coarse_nearby_to_fine_to_the_horizon),
        STREAM_TEST(the_level_that_is_shown_stands_in_until_the_next_is_whole),
        STREAM_TEST(a_teleport_ends_the_tasks_that_nobody_wants),
        STREAM_TEST(look_ahead_builds_along_the_velocity_and_shows_none_of_it_yet),
        STREAM_TEST(under_pressure_the_farthest_detail_goes_and_standing_still_builds_nothing),
        STREAM_TEST(two_clients_share_the_detail_evenly),
        STREAM_TEST(reach_shrinks_when_even_the_coarsest_levels_do_not_fit),
        STREAM_TEST(children_replace_their_parent_with_no_gap_or_overlap),
        STREAM_TEST(came_and_went_lead_from_the_frame_last_taken_however_many_were_missed),
        STREAM_TEST(a_new_source_comes_in_one_frame_and_the_old_goes_when_its_frames_do),
        STREAM_TEST(a_damaged_cell_is_the_only_hole_and_is_not_tried_again),
        STREAM_TEST(needs_are_drawn_and_counted_once_and_wanted_for_as_long_as_any_cell_needs_them),
        STREAM_TEST(what_a_player_who_sets_off_will_need_goes_before_any_detail),
        STREAM_TEST(the_cell_that_was_left_first_is_evicted_first_with_its_needs),
        STREAM_TEST(records_of_cells_long_left_are_forgotten_in_steps_and_those_in_view_stay),
        STREAM_TEST(needs_count_against_the_budget_when_a_view_grows_past_it),
        STREAM_TEST(a_view_that_had_too_many_cells_is_whole_again_after_one_move),
        STREAM_TEST(a_frame_that_was_made_for_no_focus_does_not_pass_for_a_playable_one),
        STREAM_TEST(blocks_that_the_system_had_no_memory_for_are_built_once_it_has),
        STREAM_TEST(pages_that_were_refused_for_a_frame_are_not_taken_for_touched_ones),
        STREAM_TEST(a_move_needs_no_pass_if_all_that_it_claims_is_in_the_arena),
        STREAM_TEST(a_view_that_was_denied_something_waits_for_a_pass),
        STREAM_TEST(a_member_without_a_source_is_missing_only_in_its_box_and_is_asked_for_before_it_is_reached),
        STREAM_TEST(a_frame_is_kept_through_a_swap_only_while_it_serves_the_player),
        STREAM_TEST(a_swap_that_cannot_finish_is_given_up_at_the_first_move),
        STREAM_TEST(a_player_who_stands_still_is_not_kept_waiting_for_ever_for_a_source_that_never_opens),
        STREAM_TEST(a_transient_error_at_any_step_is_late_then_failed_and_then_heals),
        STREAM_TEST(too_large_is_said_beside_another_view_and_only_of_what_is),
        STREAM_TEST(a_selection_that_takes_many_turns_has_each_cell_once_and_keeps_nobody_waiting),
        STREAM_TEST(a_view_that_is_sure_not_to_fit_gives_up_far_detail_before_reach),
        STREAM_TEST(a_client_with_many_foci_does_not_keep_the_workers_from_another),
        STREAM_TEST(a_large_view_gets_its_frame_in_a_world_that_is_edited_in_every_turn),
        STREAM_TEST(cutting_one_endless_reach_leaves_the_other_foci_theirs),
        STREAM_TEST(a_kept_frame_declares_its_edge_while_the_new_version_is_still_opening),
        STREAM_TEST(a_kept_frame_without_collision_does_not_serve_a_view_that_now_wants_it),
        STREAM_TEST(a_change_of_format_comes_as_a_reset_even_if_another_frame_follows_before_the_take),
        STREAM_TEST(a_view_settles_without_the_stand_ins_of_a_cell_that_is_edited_without_end),
        STREAM_TEST(clients_that_stop_with_all_they_could_get_leave_a_newcomer_its_essentials),
        STREAM_TEST(a_partial_pass_serves_a_light_view_and_keeps_a_heavy_ones_work_going),
        STREAM_TEST(a_large_scene_is_built_beside_the_loop_and_its_view_may_close_meanwhile),
        STREAM_TEST(a_large_scene_that_the_system_had_no_memory_for_comes_later_as_a_reset),
        STREAM_TEST(a_large_frame_is_written_over_several_turns_and_has_every_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
