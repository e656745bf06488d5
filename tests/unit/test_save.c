/* The save by itself: its index, and batches that no library would send. */
#include "support/yard.h"

#include "save/file.h"

enum {
    SIDE = 12,
    SQUARES = SIDE * SIDE,
};

static struct box box_of_square(uint64_t square)
{
    uint64_t row = square / SIDE;
    return column_of(rect_of_cell((int64_t)(square % SIDE) - SIDE / 2, (int64_t)row - SIDE / 2, 1));
}

static uint64_t key_of_square(uint64_t square)
{
    return index_key((int64_t)box_of_square(square).min[0], (int64_t)box_of_square(square).min[2], PLACE_KEY_BITS);
}

static void assert_holds(const struct index *index, const uint64_t hashes[SQUARES], uint64_t *seed)
{
    struct box box = box_of_square(random_below(seed, SQUARES)), other = box_of_square(random_below(seed, SQUARES));
    box_add(&box, &other);
    uint64_t sum = 0;
    for (uint64_t square = 0; square < SQUARES; square++) {
        const struct index *record = index_get(index, key_of_square(square));
        struct box own = box_of_square(square);
        assert_true((record ? record->hash : 0) == hashes[square]);
        sum += box_meets(&own, &box) ? hashes[square] : 0;
    }
    assert_true(index_sum(index, 0, UINT64_MAX, &box).hash == sum);
}

TEST(an_index_agrees_with_an_array_and_its_snapshots_never_change)
{
    struct index *index = NULL, *snapshot = NULL;
    uint64_t seed = 1, hashes[SQUARES] = {0}, old_hashes[SQUARES] = {0};
    for (int step = 0; step < 2000; step++) {
        uint64_t square = random_below(&seed, SQUARES);
        struct index *record = step % 3 ? index_record_new(0, key_of_square(square), &step, sizeof step) : NULL;
        hashes[square] = record ? record->hash : 0;
        if (record)
            record->box = box_of_square(square);
        index = record ? index_put(index, record) : index_remove(index, key_of_square(square));
        assert_holds(index, hashes, &seed);
        assert_holds(snapshot, old_hashes, &seed);
        if (step % 100 == 0) {
            index_release(snapshot);
            snapshot = index_hold(index);
            memcpy(old_hashes, hashes, sizeof hashes);
        }
    }
    index_release(index);
    index_release(snapshot);
}

static void yard_open(struct yard *yard)
{
    *yard = yard_new("editable: true, terrain: {seed: 7, map: {squares: 8}},"
                     "rates: {regrowth: 0.5, water: 0.5, huts_built: 0.5, huts_abandoned: 0.5}");
    yard_reopen(yard);
}

/* What is on disk must then be sound, and be what was in memory. */
static void yard_close(struct yard *yard)
{
    struct save_totals totals = yard->save->state->totals;
    yard_reopen(yard);
    assert_memory_equal(&yard->save->state->totals, &totals, sizeof totals);
    yard_free(yard);
}

TEST(nan_is_refused_wherever_it_stands)
{
    struct yard yard;
    yard_open(&yard);
    assert_int_equal(COMMIT(&yard, EDIT_ADD, (struct edit_add){.kind = "crate"}).result, WC_OK);
    const struct batch refused[] = {
        COMMIT(&yard, EDIT_ADD, (struct edit_add){.kind = "crate", .position = {0, NAN, 0}}),
        COMMIT(&yard, EDIT_ADD, (struct edit_add){.kind = "crate", .yaw_rad = NAN}),
        COMMIT(&yard, EDIT_MOVE, (struct edit_move){.id = 1, .position = {NAN, 0, 0}}),
        COMMIT(&yard, EDIT_ADD_POSED, (struct edit_add_posed){{.kind = "crate"}, .scale = {1, NAN, 1}}),
        COMMIT(&yard, EDIT_POSE, (struct edit_pose){.id = 1, .rotation = {0, 0, NAN, 1}, .fields = POSE_ROTATION}),
        COMMIT(&yard, EDIT_STROKE, (wc_stroke){.type = WC_STROKE_RAISE, .to = {0, NAN}, .radius_m = 1}),
        COMMIT(&yard, EDIT_STROKE, (wc_stroke){.type = WC_STROKE_PAINT, .radius_m = NAN}),
        COMMIT(&yard, EDIT_STROKE, (wc_stroke){.type = WC_STROKE_LEVEL, .radius_m = 1, .amount = NAN}),
        COMMIT(&yard, EDIT_SQUARE, (wc_square_change){.fields = WC_SQUARE_VEGETATION, .vegetation = NAN}),
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_true(refused[i].result == WC_ERROR_INVALID && strcasestr(refused[i].error.text, "nan"));
    assert_int_equal(yard.save->state->totals.sequence, 1);
    yard_close(&yard);
}

TEST(ground_and_tiles_are_refused_past_their_memory_and_may_still_be_removed)
{
    struct yard yard;
    yard_open(&yard);
    wc_stroke road = {.type = WC_STROKE_PAINT, .from = {8, 8}, .to = {8, 8}, .radius_m = 1, .amount = 1};
    wc_stroke hill = {.type = WC_STROKE_RAISE, .from = {8, 8}, .to = {8, 8}, .radius_m = 1, .amount = 1};
    assert_int_equal(COMMIT(&yard, EDIT_STROKE, road).result, WC_OK);
    assert_int_equal(COMMIT(&yard, EDIT_STROKE, hill).result, WC_OK);
    /* The paint stands in for a gigabyte of it. */
    struct index *paint = yard.save->state->layers[RECORDS_PAINT];
    size_t length = paint->length;
    paint->length += GIB - save_state_bytes(yard.save->state);

    struct {
        struct edit_tiles edit;
        wc_tile tile;
    } cube = {{{0, 0, 0, 1, 1, 1}}, {WC_TILE_CUBE, 0, 0}};
    struct batch refused = COMMIT(&yard, EDIT_TILES, cube);
    assert_true(refused.result == WC_ERROR_LIMIT && strstr(refused.error.text, "1 GiB"));
    hill.to[0] = 24;
    assert_int_equal(COMMIT(&yard, EDIT_STROKE, hill).result, WC_ERROR_LIMIT);
    assert_int_equal(COMMIT(&yard, EDIT_ADD, (struct edit_add){.kind = "crate", .position = {99}}).result, WC_OK);

    /* A save from before the limit may be over it. */
    paint->length += MIB;
    hill.to[0] = 8;
    hill.type = WC_STROKE_LOWER;
    assert_int_equal(COMMIT(&yard, EDIT_STROKE, hill).result, WC_OK);
    assert_null(yard.save->state->layers[RECORDS_HEIGHTS]);
    paint->length = length;
    yard_close(&yard);
}

TEST(pages_of_the_objects_over_a_rectangle_have_each_once)
{
    struct yard yard;
    yard_open(&yard);
    uint64_t seed = 5, expected = 0, found = 0;
    struct box column = column_of((struct rect){{-1500, -1500}, {1500, 1500}});
    database_script(&yard.save->database, "PRAGMA synchronous = OFF");
    for (unsigned id = 1; id < 60; id++) {
        double x = 200.0 * (double)random_below(&seed, 21) - 2000, z = 200.0 * (double)random_below(&seed, 21) - 2000;
        assert_int_equal(COMMIT(&yard, EDIT_ADD, (struct edit_add){.kind = "crate", .position = {x, 0, z}}).result,
                         WC_OK);
        expected |= (uint64_t)(fabs(x) < 1500 && fabs(z) < 1500) << id;
    }
    for (uint64_t first = 0, count = 1; count;) {
        object_list page = {0};
        objects_reaching(&yard.save->database, yard.rules.kinds, &column, first, 3, &page);
        assert_in_range(count = page.count, 0, 3);
        VECTOR_EACH (object, &page) {
            found += (uint64_t)1 << object->id;
            first = group_of_object(object) + 1;
        }
        VECTOR_FREE(&page);
    }
    assert_int_equal(found, expected);
    assert_true(database_settle(&yard.save->database, &(struct error){0}));
    yard_close(&yard);
}

TEST(any_bytes_are_applied_or_refused_and_leave_the_save_sound)
{
    static const union {
        struct edit_add add;
        struct edit_move move;
        struct edit_claim claim;
        wc_square_change square;
        wc_stroke stroke;
        uint32_t days;
    } sound[] = {
        [EDIT_ADD].add = {.kind = "hut", .position = {1, 0, -1}},
        [EDIT_MOVE].move = {.id = 2, .position = {-70, 0, 9}},
        [EDIT_DATA].claim = {2, 7},
        [EDIT_REMOVE].claim = {3, 0},
        [EDIT_CLAIM].claim = {2, 7},
        [EDIT_SQUARE].square = {.fields = WC_SQUARE_WATER},
        [EDIT_STROKE].stroke = {.type = WC_STROKE_RAISE, .to = {9, 9}, .radius_m = 3, .amount = 1},
        [EDIT_DAYS].days = 1,
    };
    struct yard yard;
    uint64_t seed = 2, applied = 0;
    yard_open(&yard);
    database_script(&yard.save->database, "PRAGMA synchronous = OFF");
    for (int round = 0; round < 1500; round++) {
        unsigned char body[sizeof sound[0]];
        uint32_t type = (uint32_t)random_below(&seed, COUNT_OF(sound));
        memcpy(body, &sound[type], sizeof body);
        for (int n = 0; n < 3; n++)
            body[random_below(&seed, sizeof body)] = (unsigned char)random_below(&seed, 256);
        struct batch batch = yard_commit(&yard, type, body, round % 8 ? sizeof body : random_below(&seed, sizeof body));
        assert_int_not_equal(batch.result, WC_ERROR_FAILED);
        applied += batch.result == WC_OK;
    }
    assert_in_range(applied, 300, 1400);
    assert_int_equal(yard.save->state->totals.sequence, applied);
    yard_close(&yard);
}

TEST(a_full_database_fails_the_batch_and_takes_the_next)
{
    struct yard yard;
    wc_stroke stroke = {.type = WC_STROKE_RAISE, .radius_m = 100, .amount = 1};
    yard_open(&yard);
    database_script(&yard.save->database, "PRAGMA max_page_count = 30");
    struct batch batch = COMMIT(&yard, EDIT_STROKE, stroke);
    assert_true(batch.result == WC_ERROR_FAILED && strstr(batch.error.text, "the disk is full"));
    assert_null(yard.save->state->layers[RECORDS_HEIGHTS]);
    assert_int_equal(COMMIT(&yard, EDIT_ADD, (struct edit_add){.kind = "crate"}).receipt.revision, 1);
    yard_close(&yard);
}

TEST(no_statement_that_is_left_open_keeps_the_log_from_being_reused)
{
    struct yard yard;
    struct error error;
    yard_open(&yard);
    struct database *database = &yard.save->database;
    database_script(database, "BEGIN IMMEDIATE; UPDATE world SET day = 1; UPDATE world SET day = 0");
    assert_true(database_row(database, database_ask(database, "SELECT day FROM world", "")));
    assert_true(database_script(database, "COMMIT"));
    assert_int_equal(sqlite3_txn_state(database->connection, NULL), SQLITE_TXN_NONE);
    assert_true(database_settle(database, &error));
    yard_close(&yard);
}

TEST(a_commit_that_the_state_has_missed_is_found_before_the_next)
{
    struct yard yard;
    struct error error;
    struct edit_add add = {.kind = "crate"};
    yard_open(&yard);
    struct save_state *before = save_state_hold(yard.save->state);
    assert_int_equal(COMMIT(&yard, EDIT_ADD, add).receipt.first_id, 1);
    save_state_release(yard.save->state);
    yard.save->state = before;
    assert_true(COMMIT(&yard, EDIT_ADD, add).error.is_transient && yard.save->is_stale);
    assert_true(yard_try_open(&yard, &error));
    assert_int_equal(COMMIT(&yard, EDIT_ADD, add).receipt.first_id, 2);
    yard_close(&yard);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_agrees_with_an_array_and_its_snapshots_never_change),
        cmocka_unit_test(nan_is_refused_wherever_it_stands),
        cmocka_unit_test(ground_and_tiles_are_refused_past_their_memory_and_may_still_be_removed),
        cmocka_unit_test(pages_of_the_objects_over_a_rectangle_have_each_once),
        cmocka_unit_test(any_bytes_are_applied_or_refused_and_leave_the_save_sound),
        cmocka_unit_test(a_full_database_fails_the_batch_and_takes_the_next),
        cmocka_unit_test(no_statement_that_is_left_open_keeps_the_log_from_being_reused),
        cmocka_unit_test(a_commit_that_the_state_has_missed_is_found_before_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
