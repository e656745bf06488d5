#include "support/brute.h"
#include "support/stage.h"
#include "support/unit.h"

#define DOWN ((dvec3){0, -1, 0})
#define EAST ((dvec3){1, 0, 0})

static wc_capsule capsule_of(dvec3 a, dvec3 b, double radius_m)
{
    return (wc_capsule){{a.x, a.y, a.z}, {b.x, b.y, b.z}, radius_m};
}

static wc_capsule sphere_of(dvec3 centre, double radius_m)
{
    return capsule_of(centre, centre, radius_m);
}

/* Asks both traversals, which must agree to the bit. */
static wc_answer sweep(struct stage *stage, wc_capsule capsule, dvec3 direction, double max_m, wc_hit *hit)
{
    wc_hit twin;
    wc_answer answer = wc_sweep(&stage->best.shown, &capsule, XYZ(direction), max_m, WC_KIND_ALL, hit);
    assert_int_equal(wc_sweep(&stage->scalar.shown, &capsule, XYZ(direction), max_m, WC_KIND_ALL, &twin), answer);
    assert_memory_equal(hit, &twin, sizeof twin);
    return answer;
}

static wc_hit expect(struct stage *stage, wc_capsule capsule, dvec3 direction, wc_answer answer, double distance_m)
{
    wc_hit hit;
    assert_int_equal(sweep(stage, capsule, direction, INFINITY, &hit), answer);
    assert_near(hit.distance_m, distance_m, 1e-6);
    return hit;
}

static wc_hit deepest(struct stage *stage, wc_capsule capsule, double depth_m)
{
    wc_hit contact;
    assert_int_equal(wc_overlap(&stage->best.shown, &capsule, WC_KIND_ALL, &contact, 1, NULL), WC_HIT);
    assert_near(contact.depth_m, depth_m, 1e-6);
    return contact;
}

TEST(random_sweeps_and_overlaps_agree_with_brute_force)
{
    uint64_t seed = 1;
    for (int round = 0; round < 4; round++) {
        dvec3 place = round % 2 ? (dvec3){2e6 + 0.3, -40.7, -2e6 + 0.9} : (dvec3){0};
        struct stage *stage = stage_new();
        stage_add_clutter(stage, place, &seed);
        struct brute *brute =
            brute_new(stage_frame(stage), round < 2 ? WC_KIND_ALL : WC_KIND_HULL | WC_KIND_SCATTER | WC_KIND_PROP);
        int stops = 0;
        int overlaps = 0;
        for (int i = 0; i < 500; i++) {
            wc_capsule capsule = random_capsule(&seed, dvec3_add(place, random_vec(&seed, 14)));
            dvec3 direction = random_direction(&seed);
            double max_m = random_between(&seed, 0, 20);
            wc_hit hit;
            uint32_t count = 0;
            const char *fault = brute_check_sweep(brute, &capsule, direction, max_m, &hit);
            if (fault || (fault = brute_check_overlap(brute, &capsule, &count)))
                fail_msg("round %d, capsule %d: %s", round, i, fault);
            assert_int_equal(hit.depth_m > 0, count > 0);
            stops += hit.distance_m > 0;
            overlaps += count > 0;
            sweep(stage, capsule, direction, max_m, &hit);
        }
        assert_true(stops > 25 && overlaps > 15);
        brute_free(brute);
        stage_free(stage);
    }
}

TEST(a_sphere_meets_faces_edges_and_corners)
{
    for (uint32_t type = WC_SHAPE_TRIANGLES; type <= WC_SHAPE_HULL; type++) {
        struct stage *stage = stage_new();
        stage_add_box(stage, type, (dvec3){0, -4, 0}, (dvec3){4, 0, 4});
        stage_frame(stage);
        wc_hit hit = expect(stage, sphere_of((dvec3){1, 9, 2}, 0.5), DOWN, WC_HIT, 8.5);
        assert_xyz(hit.point, 1, 0, 2);
        hit = expect(stage, sphere_of((dvec3){-3, 9, 2}, 5), DOWN, WC_HIT, 5);
        assert_xyz(hit.normal, -0.6, 0.8, 0);
        hit = expect(stage, sphere_of((dvec3){-2, 9, -3}, 7), DOWN, WC_HIT, 3);
        assert_xyz(hit.point, 0, 0, 0);
        hit =
            expect(stage, capsule_of((dvec3){-5, 3, 1}, (dvec3){-5, 3, 3}, 1), (dvec3){5, -3, 0}, WC_HIT, sqrt(34) - 1);
        assert_xyz(hit.normal, -5 / sqrt(34), 3 / sqrt(34), 0);
        expect(stage, sphere_of((dvec3){2, 9e8, 2}, 0), DOWN, WC_HIT, 9e8 - 4 * 0x1p-49 * 9e8);
        expect(stage, capsule_of((dvec3){-9, 9, 2}, (dvec3){9, 9, 2}, 0), DOWN, WC_HIT, 9);
        stage_free(stage);
    }
}

TEST(a_capsule_that_rests_on_a_floor_slides_over_its_seams_and_can_leave)
{
    struct stage *stage = stage_new();
    for (int x = 0; x < 10; x++)
        stage_add_box(stage, x % 2 ? WC_SHAPE_HULL : WC_SHAPE_TRIANGLES, (dvec3){x, -1, -9}, (dvec3){x + 1, 0, 9});
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){10, 0, -9}, (dvec3){11, 5, 9});
    const wc_frame *frame = stage_frame(stage);
    uint64_t seed = 2;
    for (int i = 0; i < 200; i++) {
        double radius_m = random_between(&seed, 0.05, 1);
        dvec3 foot = {random_between(&seed, 0, 5), 3, random_between(&seed, -2, 2)};
        foot.y -= expect(stage, sphere_of(foot, radius_m), DOWN, WC_HIT, 3 - radius_m).distance_m;
        wc_capsule resting = capsule_of(foot, dvec3_along(foot, DOWN, -1), radius_m);
        assert_int_equal(wc_overlap(frame, &resting, WC_KIND_ALL, NULL, 0, NULL), WC_MISS);
        expect(stage, resting, (dvec3){4, 0, 1}, WC_HIT, (10 - radius_m - foot.x) * sqrt(17) / 4);
        expect(stage, resting, (dvec3){0, 1, 0}, WC_MISS, 0);
        assert_true(expect(stage, resting, (dvec3){1, -0.01, 0}, WC_HIT, 0).depth_m == 0);
    }
    stage_free(stage);
}

TEST(a_sweep_that_starts_in_an_overlap_gives_the_deepest_at_once)
{
    struct stage *stage = stage_new();
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){-9, -9, -9}, (dvec3){9, 0, 9});
    stage_add_box(stage, WC_SHAPE_HULL, (dvec3){1, 0, -9}, (dvec3){9, 9, 9});
    stage_frame(stage);
    wc_hit hit = expect(stage, sphere_of((dvec3){0.8, 0.4, 0}, 0.5), (dvec3){-1, 1, 0}, WC_HIT, 0);
    assert_near(hit.depth_m, 0.3, 1e-6);
    assert_xyz(hit.normal, -1, 0, 0);
    hit = expect(stage, sphere_of((dvec3){5, 7, 0}, 0.5), EAST, WC_HIT, 0);
    assert_near(hit.depth_m, 2.5, 1e-6);
    stage_free(stage);
}

TEST(an_axis_that_is_inside_gets_the_shortest_way_out)
{
    struct stage *stage = stage_new();
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){-9, -9, -9}, (dvec3){9, 0, 9});
    stage_add_box(stage, WC_SHAPE_HULL, (dvec3){20, 0, -9}, (dvec3){30, 10, 9});
    wc_cylinder post = {.base = {40, 0, 0}, .radius_m = 2, .height_m = 10};
    stage_add(stage, (dvec3){0},
              (struct shape_input){.type = WC_SHAPE_CYLINDERS, .cylinders = &post, .cylinder_count = 1});
    stage_frame(stage);
    assert_xyz(deepest(stage, capsule_of((dvec3){0, -0.2, 0}, (dvec3){0, 1, 0}, 0.3), 0.5).normal, 0, 1, 0);
    assert_xyz(deepest(stage, capsule_of((dvec3){21, 4, 0}, (dvec3){21, 5, 0}, 0.3), 1.3).normal, -1, 0, 0);
    wc_capsule across_an_edge = capsule_of((dvec3){16, 5, 0}, (dvec3){25, 14, 0}, 0.3);
    assert_xyz(deepest(stage, across_an_edge, 0.3 + sqrt(0.5)).normal, -sqrt(0.5), sqrt(0.5), 0);
    assert_xyz(deepest(stage, sphere_of((dvec3){40, 5, 1.5}, 0.3), 0.8).normal, 0, 0, 1);
    assert_xyz(deepest(stage, sphere_of((dvec3){40, 9.5, 0}, 0.3), 0.8).normal, 0, 1, 0);
    assert_near(deepest(stage, sphere_of((dvec3){40, 5, 0}, 0.3), 2.3).normal[1], 0, 0);
    stage_free(stage);
}

TEST(flat_and_thin_shapes_still_stop_a_sphere)
{
    static const float square[] = {0, 0, 0, 2, 0, 0, 2, 0, 2, 0, 0, 2};
    static const float line[] = {10, 0, 0, 10, 0, 1, 10, 0, 2};
    static const float point[] = {20, 0, 1, 20, 0, 1, 20, 0, 1};
    struct stage *stage = stage_new();
    stage_add(stage, (dvec3){0}, (struct shape_input){.type = WC_SHAPE_HULL, .points = square, .point_count = 4});
    for (int i = 0; i < 2; i++) {
        stage_add(stage, (dvec3){0},
                  (struct shape_input){.type = WC_SHAPE_HULL, .points = i ? line : point, .point_count = 3});
        stage_add_triangles(stage, (dvec3){20, 0, 0}, i ? line : point, 1);
    }
    stage_frame(stage);
    for (int x = 0; x <= 40; x += 10) {
        assert_xyz(expect(stage, sphere_of((dvec3){x - 3, 9, 1}, 5), DOWN, WC_HIT, 5).normal, -0.6, 0.8, 0);
        assert_near(dvec3_length(dvec3_of_floats(deepest(stage, sphere_of((dvec3){x, 0, 1}, 0.5), 0.5).normal)), 1,
                    1e-6);
    }
    stage_free(stage);
}

TEST(a_short_list_keeps_the_deepest_contacts)
{
    struct stage *stage = stage_new();
    uint64_t seed = 3;
    stage_add_clutter(stage, (dvec3){0}, &seed);
    const wc_frame *frame = stage_frame(stage);
    wc_capsule large = sphere_of((dvec3){0}, 9);
    wc_hit all[512];
    wc_hit few[5];
    uint32_t count;
    assert_int_equal(wc_overlap(frame, &large, WC_KIND_ALL, all, COUNT_OF(all), &count), WC_HIT);
    assert_in_range(count, 20, COUNT_OF(all) - 1);
    assert_int_equal(wc_overlap(&stage->scalar.shown, &large, WC_KIND_ALL, few, COUNT_OF(few), &count), WC_HIT);
    assert_int_equal(count, COUNT_OF(few));
    assert_memory_equal(few, all, sizeof few);
    assert_int_equal(wc_overlap(frame, &large, WC_KIND_ALL, NULL, 0, &count), WC_HIT);
    assert_int_equal(count, 0);
    stage_free(stage);
}

TEST(missing_space_stops_a_sweep_and_qualifies_an_overlap)
{
    struct stage *stage = stage_new();
    wc_capsule ball = sphere_of((dvec3){0, 1, 0}, 0.5);
    expect(stage, ball, EAST, WC_NOT_RESIDENT, 0);
    assert_int_equal(wc_overlap(&stage->best.shown, &ball, WC_KIND_ALL, NULL, 0, NULL), WC_NOT_RESIDENT);

    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){-9, -1, -9}, (dvec3){10, 0, 9});
    stage_add_missing(stage, (dvec3){10, -INFINITY, -9}, (dvec3){INFINITY, 4, 9});
    const wc_frame *frame = stage_frame(stage);
    assert_xyz(expect(stage, ball, EAST, WC_NOT_RESIDENT, 9.5).point, 10, 1, 0);
    expect(stage, ball, (dvec3){1, -1, 0}, WC_HIT, sqrt(0.5));
    expect(stage, sphere_of((dvec3){0, 7, 0}, 5), EAST, WC_NOT_RESIDENT, 6);
    expect(stage, sphere_of((dvec3){0, 7, 0}, 2.9), EAST, WC_MISS, 0);

    wc_capsule astride = sphere_of((dvec3){9.8, 0.4, 0}, 0.5);
    wc_hit contact;
    uint32_t count;
    assert_int_equal(wc_overlap(frame, &astride, WC_KIND_ALL, &contact, 1, &count), WC_NOT_RESIDENT);
    assert_int_equal(count, 1);
    assert_near(contact.depth_m, 0.1, 1e-6);
    assert_int_equal(wc_overlap(frame, &astride, WC_KIND_ALL, NULL, 0, NULL), WC_NOT_RESIDENT);
    stage_free(stage);
}

TEST(bad_input_is_an_error)
{
    struct stage *stage = stage_new();
    const wc_frame *frame = stage_frame(stage);
    uint32_t count = 9;
    static const double bad[] = {NAN, INFINITY, -2e9};
    for (size_t i = 0; i < 7 * COUNT_OF(bad); i++) {
        double numbers[7] = {0, 0, 0, 0, 1, 0, 1};
        numbers[i % 7] = bad[i / 7];
        wc_capsule capsule = capsule_of(dvec3_of(numbers), dvec3_of(numbers + 3), numbers[6]);
        expect(stage, capsule, DOWN, WC_BAD_QUERY, 0);
        assert_int_equal(wc_overlap(frame, &capsule, WC_KIND_ALL, NULL, 0, &count), WC_BAD_QUERY);
        assert_int_equal(count, 0);
    }
    wc_capsule ball = sphere_of((dvec3){0}, 1);
    expect(stage, ball, (dvec3){0, NAN, 1}, WC_BAD_QUERY, 0);
    assert_int_equal(wc_sweep(frame, NULL, XYZ(DOWN), 1, WC_KIND_ALL, NULL), WC_BAD_QUERY);
    assert_int_equal(wc_sweep(NULL, &ball, XYZ(DOWN), 1, WC_KIND_ALL, NULL), WC_BAD_QUERY);
    assert_int_equal(wc_overlap(frame, &ball, WC_KIND_ALL, NULL, 1, &count), WC_BAD_QUERY);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_sweeps_and_overlaps_agree_with_brute_force),
        cmocka_unit_test(a_sphere_meets_faces_edges_and_corners),
        cmocka_unit_test(a_capsule_that_rests_on_a_floor_slides_over_its_seams_and_can_leave),
        cmocka_unit_test(a_sweep_that_starts_in_an_overlap_gives_the_deepest_at_once),
        cmocka_unit_test(an_axis_that_is_inside_gets_the_shortest_way_out),
        cmocka_unit_test(flat_and_thin_shapes_still_stop_a_sphere),
        cmocka_unit_test(a_short_list_keeps_the_deepest_contacts),
        cmocka_unit_test(missing_space_stops_a_sweep_and_qualifies_an_overlap),
        cmocka_unit_test(bad_input_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
