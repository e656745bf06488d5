#include "support/unit.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/pool.h"
#include "base/text.h"

TEST(a_map_agrees_with_an_array_through_random_changes)
{
    uintptr_t expected[300] = {0};
    struct map map = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 20000; step++) {
        uint64_t key = random_below(&seed, COUNT_OF(expected));
        expected[key] = random_below(&seed, 3);
        if (expected[key])
            map_put_number(&map, key, expected[key]);
        else
            map_remove(&map, key);
        key = random_below(&seed, COUNT_OF(expected));
        assert_int_equal(map_get_number(&map, key), expected[key]);
    }
    map_free(&map);
}

TEST(invalid_utf8_becomes_one_replacement_for_each_broken_start)
{
    char out[64];
    text_to_utf8(out, sizeof out, "a\xE2\x82z\xC0\xAF\xED\xA0\x80\xC3\xA9", 11);
    assert_string_equal(out, "a\uFFFDz\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\u00E9");
}

TEST(text_is_cut_between_characters)
{
    char out[4];
    assert_int_equal(text_to_utf8(out, sizeof out, "\u00E9\u00E9", 4), 2);
    assert_string_equal(out, "\u00E9");
}

TEST(control_characters_cannot_forge_a_line)
{
    char out[64];
    assert_string_equal(text_printable(out, sizeof out, "\u00E9\n\x1B[0m"), "\u00E9\\x0a\\x1b[0m");
}

TEST(an_error_gains_its_place_in_front)
{
    struct error error;
    error_set(&error, "copy %d is flat", 17);
    error_prefix(&error, "%s", "city.drft");
    assert_string_equal(error.text, "city.drft: copy 17 is flat");
}

struct noting_timer {
    struct timer timer;
    int *fired, place;
};

static void note_place(struct timer *timer)
{
    struct noting_timer *noting = CONTAINER_OF(timer, struct noting_timer, timer);
    noting->place = ++*noting->fired;
}

TEST(timers_fire_soonest_first_and_stopped_ones_never)
{
    struct error error;
    struct loop *loop = loop_new(&error);
    int fired = 0;
    struct noting_timer late = {{.fire = note_place}, &fired, 0}, soon = late, stopped = late;
    timer_start(loop, &soon.timer, 0);
    timer_start(loop, &stopped.timer, 0);
    timer_start(loop, &late.timer, 2 * NS_PER_MS);
    timer_stop(&stopped.timer);
    while (fired < 2)
        loop_turn(loop, -1);
    assert_int_equal(soon.place, 1);
    assert_int_equal(late.place, 2);
    assert_int_equal(stopped.place, 0);
    loop_free(loop);
}

struct squaring {
    struct job job;
    int value, *sum;
};

static void square(struct job *job)
{
    struct squaring *squaring = CONTAINER_OF(job, struct squaring, job);
    squaring->value *= squaring->value;
}

static void add_up(struct job *job)
{
    struct squaring *squaring = CONTAINER_OF(job, struct squaring, job);
    *squaring->sum += squaring->value;
}

TEST(every_job_runs_and_is_done_once)
{
    struct error error;
    struct loop *loop = loop_new(&error);
    struct pool *pool = pool_new(loop, 3, "test", &error);
    struct squaring jobs[100];
    int sum = 0;
    for (int i = 0; i < 100; i++) {
        jobs[i] = (struct squaring){{.run = square, .done = add_up, .urgent = i % 7 == 0}, i + 1, &sum};
        pool_submit(pool, &jobs[i].job);
    }
    pool_free(pool);
    loop_free(loop);
    assert_int_equal(sum, 100 * 101 * 201 / 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_through_random_changes),
        cmocka_unit_test(invalid_utf8_becomes_one_replacement_for_each_broken_start),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(control_characters_cannot_forge_a_line),
        cmocka_unit_test(an_error_gains_its_place_in_front),
        cmocka_unit_test(timers_fire_soonest_first_and_stopped_ones_never),
        cmocka_unit_test(every_job_runs_and_is_done_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
