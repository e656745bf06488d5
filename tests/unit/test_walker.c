#include "support/brute.h"
#include "support/stage.h"
#include "support/unit.h"

#define FALL_M 0.05

enum {
    TRIALS = 40,
    PACES = 5,
};

/* With a floor at y = 0. */
static struct stage *yard(void)
{
    struct stage *stage = stage_new();
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){-50, -1, -50}, (dvec3){50, 0, 50});
    return stage;
}

/* It rises from x = 0, for 20 m of its own length. */
static void add_ramp(struct stage *stage, double degrees)
{
    float x = (float)(20 * cos(degrees * M_PI / 180));
    float y = (float)(20 * sin(degrees * M_PI / 180));
    stage_add_triangles(stage, (dvec3){0}, (float[]){0, 0, -40, 0, 0, 40, x, y, 40, 0, 0, -40, x, y, 40, x, y, -40}, 2);
}

struct trip {
    wc_walk_result end;
    wc_answer answer;
    uint32_t ever, always; /* flags */
};

static struct trip go(const wc_frame *frame, const wc_walker_options *options, dvec3 feet, dvec3 motion, int ticks)
{
    struct trip trip = {.always = UINT32_MAX};
    dvec3_store(feet, trip.end.feet);
    for (int i = 0; i < ticks; i++) {
        trip.answer = wc_walk(frame, options, trip.end.feet, XYZ(motion), &trip.end);
        trip.ever |= trip.end.flags;
        trip.always &= trip.end.flags;
    }
    return trip;
}

static void assert_ends_at(const struct trip *trip, double x, double y, double z)
{
    assert_near(trip->end.feet[0], x, 0.005);
    assert_near(trip->end.feet[1], y, 0.005);
    assert_near(trip->end.feet[2], z, 0.005);
}

TEST(it_falls_lands_walks_and_jumps)
{
    struct stage *stage = yard();
    const wc_frame *frame = stage_frame(stage);
    struct trip trip = go(frame, NULL, (dvec3){0, 5, 0}, (dvec3){1, -1, 0}, 1);
    assert_true(trip.answer == WC_MISS && trip.ever == 0);
    assert_ends_at(&trip, 1, 4, 0);
    trip = go(frame, NULL, (dvec3){0, 5, 0}, (dvec3){0, -1000, 0}, 1);
    assert_true(trip.answer == WC_HIT && trip.ever == WC_WALK_GROUNDED);
    assert_ends_at(&trip, 0, 0, 0);
    assert_xyz(trip.end.ground.normal, 0, 1, 0);
    assert_int_equal(trip.end.ground.shape_id, 1);
    for (int falls = 0; falls < 2; falls++) {
        trip = go(frame, NULL, (dvec3){-5, 0, 3}, (dvec3){0.1, -FALL_M * falls, -0.05}, 100);
        assert_true(trip.always == WC_WALK_GROUNDED && trip.ever == WC_WALK_GROUNDED);
        assert_ends_at(&trip, 5, 0, -2);
    }
    trip = go(frame, NULL, (dvec3){0}, (dvec3){0, 0.1, 0}, 1);
    assert_int_equal(trip.ever, 0);
    assert_ends_at(&trip, 0, 0.1, 0);
    stage_free(stage);
}

TEST(it_slides_along_a_wall_and_stops_in_a_corner_at_any_speed)
{
    struct stage *stage = yard();
    stage_add_triangles(stage, (dvec3){0}, (float[]){2, -9, -99, 2, -9, 99, 2, 99, 0}, 1);
    stage_add_box(stage, WC_SHAPE_HULL, (dvec3){-9, 0, 8}, (dvec3){9, 9, 9});
    const wc_frame *frame = stage_frame(stage);
    struct trip trip = go(frame, NULL, (dvec3){0}, (dvec3){0.1, -FALL_M, 0.1}, 50);
    assert_int_equal(trip.end.flags, WC_WALK_GROUNDED | WC_WALK_HIT_WALL);
    assert_ends_at(&trip, 1.7, 0, 5);
    trip = go(frame, NULL, (dvec3){0}, (dvec3){5000, -FALL_M, 5000}, 2);
    assert_ends_at(&trip, 1.7, 0, 7.7);
    stage_free(stage);
}

TEST(it_climbs_a_ledge_up_to_its_step_and_no_higher_at_any_speed)
{
    static const double heights_m[] = {0.05, 0.2, 0.3, 0.39, 0.4, 0.41, 0.5, 0.69};
    static const double strides_m[] = {0.004, 0.02, 0.1, 0.5, 4};
    for (size_t i = 0; i < 2 * COUNT_OF(heights_m); i++) {
        double height_m = heights_m[i / 2];
        struct stage *stage = yard();
        stage_add_box(stage, i % 2 ? WC_SHAPE_HULL : WC_SHAPE_TRIANGLES, (dvec3){0, 0, -9}, (dvec3){9, height_m, 9});
        const wc_frame *frame = stage_frame(stage);
        for (size_t k = 0; k < COUNT_OF(strides_m); k++) {
            struct trip trip = go(frame, NULL, (dvec3){-2.003, 0, 0}, (dvec3){strides_m[k], -FALL_M, 0},
                                  (int)lround(4 / strides_m[k]));
            bool climbs = height_m <= 0.4;
            assert_ends_at(&trip, climbs ? 2 : -0.3, climbs ? height_m : 0, 0);
            assert_true(trip.always & WC_WALK_GROUNDED);
            if (height_m > 0.15)
                assert_int_equal(trip.ever & (WC_WALK_STEPPED | WC_WALK_HIT_WALL),
                                 climbs ? WC_WALK_STEPPED : WC_WALK_HIT_WALL);
        }
        stage_free(stage);
    }
}

TEST(it_keeps_its_feet_up_and_down_stairs_and_leaves_a_cliff)
{
    struct stage *stage = yard();
    for (int i = 0; i < 10; i++)
        stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){0.28 * i, 0, -2}, (dvec3){6, 0.2 * (i + 1), 2});
    const wc_frame *frame = stage_frame(stage);
    for (int ticks = 2; ticks <= 250; ticks *= 5) {
        struct trip trip = go(frame, NULL, (dvec3){-1, 0, 0}, (dvec3){5.0 / ticks, -FALL_M, 0.5 / ticks}, ticks);
        assert_ends_at(&trip, 4, 2, 0.5);
        assert_true(trip.always & WC_WALK_GROUNDED);
        trip = go(frame, NULL, (dvec3){4, 2, 0}, (dvec3){-5.0 / ticks, 0, 0}, ticks);
        assert_ends_at(&trip, -1, 0, 0);
        assert_true(trip.always & WC_WALK_GROUNDED);
    }
    struct trip trip = go(frame, NULL, (dvec3){5, 2, 0}, (dvec3){0.1, 0, 0}, 20);
    assert_true(trip.end.flags == 0 && trip.end.feet[1] > 1.69);
    stage_free(stage);
}

TEST(it_stands_on_slopes_up_to_its_limit_and_slides_down_steeper_ones)
{
    static const double slopes[] = {10, 45, 49.5, 50.5, 60, 85};
    for (size_t i = 0; i < COUNT_OF(slopes); i++) {
        struct stage *stage = yard();
        add_ramp(stage, slopes[i]);
        const wc_frame *frame = stage_frame(stage);
        double angle = slopes[i] * M_PI / 180;
        struct trip up = go(frame, NULL, (dvec3){-1, 0, 0}, (dvec3){0.05, -FALL_M, 0.02}, 100);
        struct trip dropped = go(frame, NULL, (dvec3){1, tan(angle) + 4, 0}, (dvec3){0, -0.2, 0}, 200);
        assert_true(up.always & dropped.end.flags & WC_WALK_GROUNDED);
        if (slopes[i] < 50) {
            double lift_m = 0.3 / cos(angle) - 0.3;
            assert_ends_at(&up, 4, 4 * tan(angle) + lift_m, 2);
            assert_ends_at(&dropped, 1, tan(angle) + lift_m, 0);
            assert_true(go(frame, NULL, dvec3_of(up.end.feet), (dvec3){-0.5, 0, 0}, 10).always & WC_WALK_GROUNDED);
        } else {
            assert_ends_at(&up, -0.3 * tan(angle / 2), 0, 2);
            assert_near(dropped.end.feet[1], 0, 0.005);
        }
        stage_free(stage);
    }
}

TEST(it_keeps_its_speed_and_its_feet_on_rough_ground)
{
    enum {
        SAMPLES = 65
    };
    uint64_t seed = 2;
    float heights[SAMPLES * SAMPLES];
    for (size_t i = 0; i < COUNT_OF(heights); i++)
        heights[i] = (float)random_between(&seed, 0, 0.7);
    struct stage *stage = stage_new();
    const dvec3 origin = {-2e6, 0, 2e6};
    stage_add(stage, origin,
              (struct shape_input){
                  .type = WC_SHAPE_HEIGHTS, .heights = heights, .columns = SAMPLES, .rows = SAMPLES, .spacing_m = 1});
    const wc_frame *frame = stage_frame(stage);
    dvec3 middle = dvec3_of(go(frame, NULL, dvec3_add(origin, (dvec3){32, 2, 32}), (dvec3){0, -5, 0}, 1).end.feet);
    for (int i = 0; i < 40; i++) {
        int ticks = i % 2 ? 400 : 30;
        dvec3 way = {25 * cos(i * M_PI / 20), 0, 25 * sin(i * M_PI / 20)};
        struct trip trip = go(frame, NULL, middle, (dvec3){way.x / ticks, -FALL_M, way.z / ticks}, ticks);
        assert_true(trip.always == WC_WALK_GROUNDED && trip.ever == WC_WALK_GROUNDED);
        assert_ends_at(&trip, middle.x + way.x, trip.end.feet[1], middle.z + way.z);
    }
    stage_free(stage);
}

TEST(it_slides_past_the_seams_of_a_slanted_wall_and_round_a_post)
{
    struct stage *stage = yard();
    for (int i = 0; i < 40; i++) {
        float x = 0.3F * (float)i;
        float z = 0.4F * (float)i;
        float far_x = 0.3F * (float)(i + 1);
        float far_z = 0.4F * (float)(i + 1);
        stage_add_triangles(stage, (dvec3){0},
                            (float[]){x, 0, z, far_x, 0, far_z, far_x, 3, far_z, x, 0, z, far_x, 3, far_z, x, 3, z}, 2);
    }
    wc_cylinder post = {.base = {-20, 0, 0}, .radius_m = 1, .height_m = INFINITY};
    stage_add(stage, (dvec3){0},
              (struct shape_input){.type = WC_SHAPE_CYLINDERS, .cylinders = &post, .cylinder_count = 1});
    const wc_frame *frame = stage_frame(stage);
    struct trip trip = go(frame, NULL, (dvec3){0.24, 0, -0.18}, (dvec3){0, -FALL_M, 0.1}, 200);
    assert_ends_at(&trip, 0.24 + 16 * 0.6, 0, -0.18 + 16 * 0.8);
    trip = go(frame, NULL, (dvec3){-19.8, 0, -3}, (dvec3){0, -FALL_M, 0.1}, 100);
    assert_near(trip.end.feet[0], -18.7, 0.02);
    assert_true(trip.end.feet[2] > 3);
    stage_free(stage);
}

TEST(a_ceiling_ends_a_jump_and_bars_a_step_but_not_a_lower_one)
{
    struct stage *stage = yard();
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){-9, 2, -9}, (dvec3){9, 3, 9});
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){1, 0, -9}, (dvec3){9, 0.15, 9});
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){3, 0, -9}, (dvec3){9, 0.5, 9});
    const wc_frame *frame = stage_frame(stage);
    struct trip trip = go(frame, NULL, (dvec3){0}, (dvec3){0, 1, 0}, 1);
    assert_int_equal(trip.ever, WC_WALK_HIT_CEILING);
    assert_ends_at(&trip, 0, 0.2, 0);
    trip = go(frame, NULL, (dvec3){0}, (dvec3){0.1, -FALL_M, 0}, 60);
    assert_near(trip.end.feet[0], 2.7, 0.005);
    assert_in_range(trip.end.feet[1] * 100, 15, 20);
    stage_free(stage);
}

TEST(steep_sides_that_hold_it_up_count_as_ground)
{
    struct stage *stage = stage_new();
    add_ramp(stage, 70);
    add_ramp(stage, 110);
    struct trip trip = go(stage_frame(stage), NULL, (dvec3){0.5, 6, 0}, (dvec3){0, -0.2, 0}, 60);
    assert_true(trip.end.flags & WC_WALK_GROUNDED);
    assert_ends_at(&trip, 0, 0.3 / cos(70 * M_PI / 180) - 0.3, 0);
    stage_free(stage);
}

TEST(it_is_pushed_out_of_what_it_starts_in)
{
    struct stage *stage = yard();
    stage_add_box(stage, WC_SHAPE_HULL, (dvec3){5, -5, -9}, (dvec3){9, 9, 9});
    struct trip trip = go(stage_frame(stage), NULL, (dvec3){5.5, -0.6, 0}, (dvec3){0}, 1);
    assert_true(trip.answer == WC_HIT && (trip.ever & WC_WALK_GROUNDED));
    assert_ends_at(&trip, 4.7, 0, 0);
    stage_free(stage);
}

TEST(it_stops_short_of_missing_space_and_can_turn_back)
{
    struct stage *stage = yard();
    assert_int_equal(go(&stage->best.shown, NULL, (dvec3){0}, (dvec3){1, -1, 0}, 1).answer, WC_NOT_RESIDENT);
    stage_add_missing(stage, (dvec3){50, -1, -50}, (dvec3){150, 10, 50});
    const wc_frame *frame = stage_frame(stage);
    struct trip trip = go(frame, NULL, (dvec3){48, 0, 0}, (dvec3){0.1, -FALL_M, 0}, 50);
    assert_true(trip.answer == WC_NOT_RESIDENT && (trip.always & WC_WALK_GROUNDED));
    assert_ends_at(&trip, 49.7, 0, 0);
    assert_int_equal(go(frame, NULL, dvec3_of(trip.end.feet), (dvec3){-0.1, -FALL_M, 0}, 1).answer, WC_HIT);
    trip = go(frame, NULL, (dvec3){70, 20, 0}, (dvec3){0, -7, 0}, 5);
    assert_int_equal(trip.answer, WC_NOT_RESIDENT);
    assert_ends_at(&trip, 70, 10, 0);
    trip = go(frame, NULL, (dvec3){70, 5, 0}, (dvec3){1, -7, 0}, 5);
    assert_int_equal(trip.answer, WC_NOT_RESIDENT);
    assert_ends_at(&trip, 70, 5, 0);
    stage_free(stage);
}

TEST(its_options_are_followed_and_checked)
{
    struct stage *stage = yard();
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){0, 0, -9}, (dvec3){9, 0.9, 9});
    const wc_frame *frame = stage_frame(stage);
    wc_walker_options options;
    wc_walker_defaults(&options, sizeof options);
    options.radius_m = 0.5F;
    struct trip trip = go(frame, &options, (dvec3){-2, 0, 0}, (dvec3){0.1, -FALL_M, 0}, 40);
    assert_ends_at(&trip, -0.5, 0, 0);
    options.step_m = 1;
    trip = go(frame, &options, (dvec3){-2, 0, 0}, (dvec3){0.1, -FALL_M, 0}, 40);
    assert_ends_at(&trip, 2, 0.9, 0);
    options.kinds = WC_KIND_TERRAIN;
    assert_int_equal(go(frame, &options, (dvec3){0}, (dvec3){1, -1, 0}, 1).answer, WC_MISS);

    float *fields[] = {&options.radius_m, &options.height_m, &options.step_m, &options.max_slope_rad};
    for (size_t i = 0; i < 2 * COUNT_OF(fields); i++) {
        wc_walker_defaults(&options, sizeof options);
        *fields[i / 2] = i % 2 ? NAN : -1;
        trip = go(frame, &options, (dvec3){-2, 0, 0}, (dvec3){1, 0, 0}, 1);
        assert_int_equal(trip.answer, WC_BAD_QUERY);
        assert_ends_at(&trip, -2, 0, 0);
    }
    assert_int_equal(go(frame, NULL, (dvec3){NAN, 0, 0}, (dvec3){0}, 1).answer, WC_BAD_QUERY);
    assert_int_equal(go(frame, NULL, (dvec3){0}, (dvec3){0, NAN, 0}, 1).answer, WC_BAD_QUERY);
    assert_int_equal(go(NULL, NULL, (dvec3){0}, (dvec3){0}, 1).answer, WC_BAD_QUERY);
    stage_free(stage);
}

TEST(it_never_ends_in_any_type_of_shape)
{
    uint64_t seed = 1;
    struct stage *stage = stage_new();
    stage_add_clutter(stage, (dvec3){1e6, 0, -1e6}, &seed);
    const wc_frame *frame = stage_frame(stage);
    struct brute *brute = brute_new(frame, WC_KIND_ALL);
    int touches = 0;
    for (int start = 0; start < 300; start++) {
        dvec3 feet = dvec3_add((dvec3){1e6, 0, -1e6}, random_vec(&seed, 12));
        dvec3 motion = dvec3_add(random_vec(&seed, 0.3), (dvec3){0, -0.15, 0});
        for (int tick = 0; tick < 60; tick++) {
            wc_capsule body = {{feet.x, feet.y + 0.3, feet.z}, {feet.x, feet.y + 1.5, feet.z}, 0.3};
            double gap_m = brute_clearance(brute, &body, (dvec3){0});
            if (gap_m < 0 && tick == 0)
                break;
            assert_true(gap_m > -1e-6);
            struct trip trip = go(frame, NULL, feet, motion, 1);
            touches += trip.answer == WC_HIT;
            feet = dvec3_of(trip.end.feet);
        }
    }
    assert_true(touches > 1000);
    brute_free(brute);
    stage_free(stage);
}

/* ---- Speeds and tick rates ---- */

/* The loop of docs/collision.md, toward +x and a little aside, until it has tried to go `way_m`. */
static dvec3 play(const wc_frame *frame, dvec3 feet, double way_m, double speed, double hz, double aside)
{
    wc_walk_result moved = {.feet = {feet.x, feet.y, feet.z}};
    double fall = 0;
    for (int tick = 0; tick < way_m * hz / speed; tick++) {
        double stride_m = fmin(speed / hz, way_m - tick * speed / hz);
        fall -= 9.8 / hz;
        wc_walk(frame, NULL, moved.feet, (double[]){stride_m, fall / hz, stride_m * aside}, &moved);
        fall = moved.flags & (WC_WALK_GROUNDED | WC_WALK_HIT_CEILING) ? 0 : fall;
    }
    return dvec3_of(moved.feet);
}

/* Ground with this outline of x and y, from side to side. */
static struct stage *profile(const double (*outline)[2], size_t count)
{
    struct stage *stage = stage_new();
    for (size_t i = 0; i + 1 < count; i++) {
        float x = (float)outline[i][0], y = (float)outline[i][1];
        float far_x = (float)outline[i + 1][0], far_y = (float)outline[i + 1][1];
        stage_add_triangles(stage, (dvec3){0},
                            (float[]){x, y, -9, x, y, 9, far_x, far_y, 9, x, y, -9, far_x, far_y, 9, far_x, far_y, -9},
                            2);
    }
    return stage;
}

static double tangent_of(double degrees)
{
    return tan(degrees * M_PI / 180);
}

/* Two risers of any height and lean, after ground that is level or slopes either way. Strides are from 0.5 mm to 1 m.
 * From level ground the outcome is known; from a slope it must be the same at every pace. */
TEST(what_it_climbs_depends_on_the_shape_alone)
{
    uint64_t seed = 3;
    int climbs = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double rise_m = random_between(&seed, 0.02, 0.6);
        double lean = random_below(&seed, 2) ? 90 : random_between(&seed, 45, 90);
        double approach = trial % 2 ? 0 : random_between(&seed, -40, 40), aside = random_between(&seed, -1, 1);
        double run_m = rise_m / tangent_of(lean), tread_m = random_between(&seed, 0.1, 0.5);
        const double outline[][2] = {
            {-3, -3 * tangent_of(approach)},   {0, 0},          {run_m, rise_m}, {run_m + tread_m, rise_m},
            {2 * run_m + tread_m, 2 * rise_m}, {99, 2 * rise_m}};
        struct stage *stage = profile(outline, COUNT_OF(outline));
        const wc_frame *frame = stage_frame(stage);
        dvec3 start = dvec3_of(go(frame, NULL, (dvec3){-0.7, 2, 0}, (dvec3){0, -5, 0}, 1).end.feet);
        bool should = rise_m <= 0.4 || lean <= 50;
        for (int pace = 0; pace < PACES; pace++) {
            double hz = random_between(&seed, 20, 240);
            double speed = hz * 5e-4 * pow(2000, (pace + random_between(&seed, 0, 1)) / PACES);
            dvec3 end = play(frame, start, 1 + 2 * run_m + tread_m + 6 * speed / hz, speed, hz, aside);
            bool is_on_top = fabs(end.y - 2 * rise_m) < 0.005 && end.x > 2 * run_m + tread_m;
            should = pace == 0 && (approach != 0 || tread_m < 0.3) ? is_on_top : should;
            if (is_on_top != should)
                fail_msg("trial %d: %.3f m at %.1f degrees after %.1f, %.4f m/s at %.0f Hz: it ends at %.3f, %.3f",
                         trial, rise_m, lean, approach, speed, hz, end.x, end.y);
        }
        climbs += should;
        stage_free(stage);
    }
    assert_in_range(climbs, TRIALS / 3, TRIALS - 5);
}

TEST(it_climbs_a_step_at_a_crawl)
{
    for (int i = 0; i < 4; i++) {
        double height_m = 0.25 + 0.05 * i;
        struct stage *stage = yard();
        stage_add_box(stage, i % 2 ? WC_SHAPE_HULL : WC_SHAPE_TRIANGLES, (dvec3){0, 0, -9}, (dvec3){9, height_m, 9});
        const wc_frame *frame = stage_frame(stage);
        /* A hundredth of a millimetre a tick, where the edge is level with the middle of its foot. */
        dvec3 feet = play(frame, (dvec3){-0.305, 0.001, 0}, 0.02, 0.01, 1000, 0);
        assert_near(feet.x, -0.285, 0.001);
        assert_near(play(frame, feet, 0.5, 0.1, 120, 0).y, height_m, 0.005);
        stage_free(stage);
    }
}

/* ---- Things put where it stands ---- */

static void add_terrain(struct stage *stage, float height_m)
{
    float heights[81];
    for (size_t i = 0; i < COUNT_OF(heights); i++)
        heights[i] = height_m;
    stage_add(stage, (dvec3){-16, 0, -16},
              (struct shape_input){.type = WC_SHAPE_HEIGHTS,
                                   .kind = WC_KIND_TERRAIN,
                                   .heights = heights,
                                   .columns = 9,
                                   .rows = 9,
                                   .spacing_m = 4});
}

/* It faces up. */
static void add_sheet(struct stage *stage, float y)
{
    stage_add_triangles(stage, (dvec3){0}, (float[]){-9, y, -9, -9, y, 9, 9, y, 9, -9, y, -9, 9, y, 9, 9, y, -9}, 2);
}

/* From one corner on the ground to the next. Its front is to the right, seen from above with -z at the top. */
static void add_wall(struct stage *stage, const float from[2], const float to[2])
{
    float x = from[0], z = from[1], far_x = to[0], far_z = to[1];
    stage_add_triangles(stage, (dvec3){0},
                        (float[]){x, 0, z, far_x, 0, far_z, far_x, 3, far_z, x, 0, z, far_x, 3, far_z, x, 3, z}, 2);
}

/* Sealed, 4 m wide and 2.5 m high. */
static void add_room(struct stage *stage, uint32_t type)
{
    stage_add_box(stage, type, (dvec3){-3, -1, -3}, (dvec3){3, 0, 3});
    stage_add_box(stage, type, (dvec3){-3, 2.5, -3}, (dvec3){3, 3, 3});
    for (int side = -3; side <= 2; side += 5) {
        stage_add_box(stage, type, (dvec3){side, 0, -3}, (dvec3){side + 1, 2.5, 3});
        stage_add_box(stage, type, (dvec3){-2, 0, side}, (dvec3){2, 2.5, side + 1});
    }
}

/* Where one call leaves a walker that stood at the origin. It must then stay there. */
static struct trip stand(struct stage *stage)
{
    const wc_frame *frame = stage_frame(stage);
    struct trip trip = go(frame, NULL, (dvec3){0, 0.001, 0}, (dvec3){0, -0.003, 0}, 1);
    struct trip later = go(frame, NULL, dvec3_of(trip.end.feet), (dvec3){0, -FALL_M, 0}, 10);
    assert_true(later.always & WC_WALK_GROUNDED);
    assert_ends_at(&later, trip.end.feet[0], trip.end.feet[1], trip.end.feet[2]);
    stage_free(stage);
    return trip;
}

TEST(it_rises_with_the_ground_by_any_amount)
{
    static const float rises_m[] = {0.01F, 0.5F, 0.89F, 0.91F, 1.4F, 1.6F, 1.79F, 1.81F, 3, 100, 16000};
    for (size_t i = 0; i < 2 * COUNT_OF(rises_m); i++) {
        struct stage *stage = stage_new();
        (i % 2 ? add_terrain : add_sheet)(stage, rises_m[i / 2]);
        struct trip trip = stand(stage);
        assert_ends_at(&trip, 0, rises_m[i / 2], 0);
    }
    struct stage *paved = yard();
    add_terrain(paved, 3);
    struct trip trip = stand(paved);
    assert_ends_at(&trip, 0, 3, 0);
}

TEST(a_slab_over_nothing_takes_it_up_only_when_it_is_new_or_touches_it)
{
    for (int i = 1; i <= 30; i++) {
        double top_m = 0.1 * i;
        struct stage *stage = stage_new();
        stage_add_box(stage, i % 2 ? WC_SHAPE_HULL : WC_SHAPE_TRIANGLES, (dvec3){-9, top_m - 0.25, -9},
                      (dvec3){9, top_m, 9});
        if (top_m - 0.25 > 1.8) {
            assert_int_equal(go(stage_frame(stage), NULL, (dvec3){0}, (dvec3){0, -FALL_M, 0}, 9).answer, WC_MISS);
            stage->best.has_new_files = true;
        }
        struct trip trip = stand(stage);
        assert_ends_at(&trip, 0, top_m, 0);
    }
}

TEST(it_comes_out_of_any_box_on_top_or_to_the_side)
{
    uint64_t seed = 4;
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        double size_m = pow(80, random_between(&seed, 0, 1));
        dvec3 low = dvec3_scale(dvec3_abs(random_vec(&seed, size_m / 2)), -1);
        dvec3 high = dvec3_abs(random_vec(&seed, size_m / 2));
        low.y = trial % 3 ? trial % 3 == 1 ? 0 : low.y : random_between(&seed, 0, 1.7);
        high.y += fmax(low.y, 0) + 0.05;
        struct stage *stage = yard();
        stage_add_box(stage, trial % 2 ? WC_SHAPE_HULL : WC_SHAPE_TRIANGLES, low, high);
        struct trip trip = go(stage_frame(stage), NULL, (dvec3){0, 0.001, 0}, (dvec3){0, -0.1, 0}, 5);
        dvec3 end = dvec3_of(trip.end.feet);
        bool is_beside = end.x < low.x || end.x > high.x || end.z < low.z || end.z > high.z;
        if (end.y < 0 || (!is_beside && end.y < high.y))
            fail_msg("trial %d: it ends at %.3f, %.3f, %.3f", trial, end.x, end.y, end.z);
        stage_free(stage);
    }
}

TEST(a_crate_against_a_wall_puts_it_neither_through_the_wall_nor_on_the_roof)
{
    for (uint32_t type = WC_SHAPE_TRIANGLES; type <= WC_SHAPE_HULL; type++) {
        struct stage *stage = yard();
        stage_add_box(stage, type, (dvec3){-9, 2, -9}, (dvec3){9, 2.1, 9});
        add_wall(stage, (float[]){0.31F, 9}, (float[]){0.31F, -9});
        add_wall(stage, (float[]){0.31F, -9}, (float[]){0.31F, 9});
        stage_add_box(stage, type, (dvec3){-1.5, 0, -3}, (dvec3){0.1, 1.2, 3});
        struct trip trip = stand(stage);
        assert_near(trip.end.feet[0], -1.95, 0.16);
        assert_near(trip.end.feet[1], 0, 0.005);
    }
}

TEST(it_stays_in_a_room_in_a_cave_and_under_a_bridge)
{
    /* The walls of an L face outward, and its door is round the corner. */
    static const float hall[][2] = {{8, 7}, {8, -1}, {-1, -1}, {-1, 1}, {6, 1}, {6, 8}, {8, 8}};
    for (int scene = 0; scene < 7; scene++) {
        struct stage *stage = scene < 4 ? stage_new() : yard();
        if (scene < 4)
            add_room(stage, scene % 2 ? WC_SHAPE_HULL : WC_SHAPE_TRIANGLES);
        if (scene == 2 || scene == 3)
            add_terrain(stage, 30);
        if (scene == 4)
            stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){-9, 1.9, -9}, (dvec3){9, 4, 9});
        if (scene > 4)
            add_sheet(stage, 3);
        for (size_t i = 0; scene == 6 && i + 1 < COUNT_OF(hall); i++)
            add_wall(stage, hall[i], hall[i + 1]);
        struct trip trip = stand(stage);
        assert_ends_at(&trip, 0, 0, 0);
    }
}

TEST(it_comes_out_of_a_sealed_shell_with_no_floor_and_with_things_inside)
{
    static const float corners[][2] = {{8, 8}, {8, -8}, {-8, -8}, {-8, 8}, {8, 8}};
    struct stage *stage = yard();
    add_sheet(stage, 3);
    for (size_t i = 0; i + 1 < COUNT_OF(corners); i++)
        add_wall(stage, corners[i], corners[i + 1]);
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){2, 0, -1}, (dvec3){3, 2, 1});
    stage_add_box(stage, WC_SHAPE_HULL, (dvec3){-3, 0, -1}, (dvec3){-2, 2, 1});
    struct trip trip = stand(stage);
    assert_ends_at(&trip, 0, 3, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_falls_lands_walks_and_jumps),
        cmocka_unit_test(it_slides_along_a_wall_and_stops_in_a_corner_at_any_speed),
        cmocka_unit_test(it_climbs_a_ledge_up_to_its_step_and_no_higher_at_any_speed),
        cmocka_unit_test(it_keeps_its_feet_up_and_down_stairs_and_leaves_a_cliff),
        cmocka_unit_test(it_stands_on_slopes_up_to_its_limit_and_slides_down_steeper_ones),
        cmocka_unit_test(it_keeps_its_speed_and_its_feet_on_rough_ground),
        cmocka_unit_test(it_slides_past_the_seams_of_a_slanted_wall_and_round_a_post),
        cmocka_unit_test(a_ceiling_ends_a_jump_and_bars_a_step_but_not_a_lower_one),
        cmocka_unit_test(steep_sides_that_hold_it_up_count_as_ground),
        cmocka_unit_test(it_is_pushed_out_of_what_it_starts_in),
        cmocka_unit_test(it_stops_short_of_missing_space_and_can_turn_back),
        cmocka_unit_test(its_options_are_followed_and_checked),
        cmocka_unit_test(it_never_ends_in_any_type_of_shape),
        cmocka_unit_test(what_it_climbs_depends_on_the_shape_alone),
        cmocka_unit_test(it_climbs_a_step_at_a_crawl),
        cmocka_unit_test(it_rises_with_the_ground_by_any_amount),
        cmocka_unit_test(a_slab_over_nothing_takes_it_up_only_when_it_is_new_or_touches_it),
        cmocka_unit_test(it_comes_out_of_any_box_on_top_or_to_the_side),
        cmocka_unit_test(a_crate_against_a_wall_puts_it_neither_through_the_wall_nor_on_the_roof),
        cmocka_unit_test(it_stays_in_a_room_in_a_cave_and_under_a_bridge),
        cmocka_unit_test(it_comes_out_of_a_sealed_shell_with_no_floor_and_with_things_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
