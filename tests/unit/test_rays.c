#include "query/traverse.h"
#include "support/brute.h"
#include "support/stage.h"
#include "support/unit.h"

#define DOWN ((dvec3){0, -1, 0})
#define EAST ((dvec3){1, 0, 0})

static const dvec3 places[] = {{0, 0, 0}, {-2e6 + 0.37, 812.1, 2e6 - 0.11}};

/* Asks both traversals, which must agree to the bit. */
static wc_answer cast(struct stage *stage, dvec3 from, dvec3 direction, double max_m, wc_hit *hit)
{
    wc_hit twin;
    wc_answer answer = wc_raycast(&stage->best.shown, XYZ(from), XYZ(direction), max_m, WC_KIND_ALL, hit);
    assert_int_equal(wc_raycast(&stage->scalar.shown, XYZ(from), XYZ(direction), max_m, WC_KIND_ALL, &twin), answer);
    assert_memory_equal(hit, &twin, sizeof twin);
    assert_int_equal(wc_raycast_any(&stage->best.shown, XYZ(from), XYZ(direction), max_m, WC_KIND_ALL, NULL), answer);
    assert_int_equal(wc_raycast_any(&stage->scalar.shown, XYZ(from), XYZ(direction), max_m, WC_KIND_ALL, NULL), answer);
    return answer;
}

static wc_hit expect(struct stage *stage, dvec3 from, dvec3 direction, wc_answer answer, double distance_m)
{
    wc_hit hit;
    assert_int_equal(cast(stage, from, direction, INFINITY, &hit), answer);
    assert_near(hit.distance_m, distance_m, 1e-6);
    return hit;
}

TEST(random_rays_agree_with_brute_force)
{
    static const uint32_t masks[] = {WC_KIND_ALL, WC_KIND_STATIC | WC_KIND_SCATTER, WC_KIND_HULL,
                                     WC_KIND_TERRAIN | WC_KIND_PROP};
    uint64_t seed = 1;
    for (size_t round = 0; round < 2 * COUNT_OF(masks); round++) {
        struct stage *stage = stage_new();
        stage_add_clutter(stage, places[round % 2], &seed);
        struct brute *brute = brute_new(stage_frame(stage), masks[round / 2]);
        int hits = 0;
        for (int i = 0; i < 1500; i++) {
            dvec3 from = dvec3_add(places[round % 2], random_vec(&seed, 16));
            dvec3 direction = random_direction(&seed);
            double max_m = i % 2 ? random_between(&seed, 0, 30) : INFINITY;
            wc_hit hit;
            const char *fault = brute_check_ray(brute, from, direction, max_m, &hit);
            if (fault)
                fail_msg("round %zu, ray %d: %s", round, i, fault);
            hits += hit.shape_id != 0;
            cast(stage, from, direction, max_m, &hit);
        }
        assert_in_range(hits, 30, 1400);
        brute_free(brute);
        stage_free(stage);
    }
}

enum {
    SIDE = 8, /* squares along a cell */
    CELLS = 3,
};

/* A gentle slope whose samples are exact in floats, from any cell's origin. */
static dvec3 ground_at(int column, int row)
{
    return (dvec3){column * 0.75, (double)(hash_number((uint64_t)column, (uint64_t)row) % 64) / 512, row * 0.75};
}

/* As triangles or as a height grid, each around an origin of its own. */
static void add_ground_cell(struct stage *stage, dvec3 place, int first_column, int first_row, bool as_grid)
{
    dvec3 corner = ground_at(first_column, first_row);
    float points[SIDE + 1][SIDE + 1][3];
    float heights[SIDE + 1][SIDE + 1];
    uint32_t indices[SIDE][SIDE][6];
    for (int row = 0; row <= SIDE; row++) {
        for (int column = 0; column <= SIDE; column++) {
            dvec3 at = dvec3_sub(ground_at(first_column + column, first_row + row), corner);
            memcpy(points[row][column], (float[]){(float)at.x, (float)at.y, (float)at.z}, sizeof points[0][0]);
            heights[row][column] = (float)at.y;
            uint32_t n = (uint32_t)(row * (SIDE + 1) + column);
            if (row < SIDE && column < SIDE)
                memcpy(indices[row][column], (uint32_t[]){n, n + SIDE + 1, n + SIDE + 2, n, n + 1, n + SIDE + 2},
                       sizeof indices[0][0]);
        }
    }
    struct shape_input grid = {
        .type = WC_SHAPE_HEIGHTS, .heights = heights[0], .columns = SIDE + 1, .rows = SIDE + 1, .spacing_m = 0.75F};
    struct shape_input mesh = {.type = WC_SHAPE_TRIANGLES,
                               .points = points[0][0],
                               .indices = indices[0][0],
                               .point_count = (SIDE + 1) * (SIDE + 1),
                               .index_count = 6 * SIDE * SIDE};
    stage_add(stage, dvec3_add(place, corner), as_grid ? grid : mesh);
}

static void aim_at_seams(dvec3 place, uint64_t *seed)
{
    struct stage *stage = stage_new();
    for (int cell = 0; cell < CELLS * CELLS; cell++)
        add_ground_cell(stage, place, cell % CELLS * SIDE, cell / CELLS * SIDE, cell % 4 == 1);
    stage_frame(stage);
    for (int i = 0; i < 40000; i++) {
        int column = i % 2 ? SIDE : 1 + (int)random_below(seed, CELLS * SIDE - 2);
        int row = 1 + (int)random_below(seed, CELLS * SIDE - 2);
        int edge = (int)random_below(seed, 4); /* 0 aims at the vertex itself */
        dvec3 vertex = ground_at(column, row);
        dvec3 along = dvec3_sub(ground_at(column + (edge & 1), row + (edge >> 1)), vertex);
        dvec3 target = dvec3_add(place, dvec3_along(vertex, along, random_between(seed, 0, 1)));
        dvec3 direction = random_direction(seed);
        direction =
            dvec3_unit_or((dvec3){direction.x, copysign(fabs(direction.y) + 0.5, direction.y), direction.z}, DOWN);
        double distance_m = pow(10, random_between(seed, -3, 5));
        expect(stage, dvec3_along(target, direction, -distance_m), direction, WC_HIT, distance_m);
    }
    stage_free(stage);
}

TEST(no_ray_slips_through_an_edge_a_vertex_or_a_cell_border)
{
    uint64_t seed = 2;
    aim_at_seams((dvec3){-9.1, 0.3, -8.7}, &seed);
    aim_at_seams(places[1], &seed);
}

/* Floats are at their worst on small triangles far from their origin, and at the very ends of a ray. */
TEST(floats_never_change_an_answer)
{
    enum {
        QUADS = 300
    };
    uint64_t seed = 8;
    for (int round = 0; round < 12; round++) {
        dvec3 centre = random_vec(&seed, pow(10, round % 6));
        float points[QUADS][6][3];
        for (int i = 0; i < QUADS; i++) {
            dvec3 at = dvec3_add(centre, random_vec(&seed, 5));
            for (int k = 0; k < 6; k++) {
                dvec3 corner = dvec3_add(at, random_vec(&seed, pow(10, random_between(&seed, -3, 1))));
                memcpy(points[i][k], (float[]){(float)corner.x, (float)corner.y, (float)corner.z}, sizeof points[0][0]);
            }
            memcpy(points[i][3], points[i][0], sizeof points[0][0]);
            memcpy(points[i][4], points[i][2], sizeof points[0][0]);
        }
        struct stage *stage = stage_new();
        stage_add_triangles(stage, (dvec3){0}, points[0][0], 2 * QUADS);
        stage_frame(stage);
        for (int i = 0; i < 4000; i++) {
            const float *corners = points[random_below(&seed, QUADS)][3 * random_below(&seed, 2)];
            dvec3 target = dvec3_of_floats(corners);
            for (int k = 1; k < 3; k++)
                target = dvec3_along(target, dvec3_sub(dvec3_of_floats(corners + 3 * k), target),
                                     pow(random_between(&seed, 0, 1), 6));
            dvec3 direction = random_direction(&seed);
            double distance_m = pow(10, random_between(&seed, -7, 3));
            double max_m = fabs(distance_m + copysign(pow(10, random_between(&seed, -7, 0)), i % 2 - 0.5));
            cast(stage, dvec3_along(target, direction, i % 5 ? -distance_m : distance_m), direction, max_m,
                 &(wc_hit){0});
        }
        stage_free(stage);
    }
}

TEST(no_ray_leaves_a_closed_box_by_its_edges_or_corners)
{
    struct stage *stage = stage_new();
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){-1, -1, -1}, (dvec3){1, 1, 1});
    stage_frame(stage);
    uint64_t seed = 3;
    for (int i = 0; i < 20000; i++) {
        dvec3 from = i % 2 ? random_vec(&seed, 0.99) : (dvec3){0};
        dvec3 target = random_vec(&seed, 1);
        target = (dvec3){i % 3 ? copysign(1, target.x) : target.x, copysign(1, target.y),
                         i % 5 ? copysign(1, target.z) : target.z};
        dvec3 way = dvec3_sub(target, from);
        expect(stage, from, way, WC_HIT, dvec3_length(way));
    }
    stage_free(stage);
}

TEST(rays_along_an_axis_hit_the_faces_that_they_skim_into)
{
    for (uint32_t type = WC_SHAPE_TRIANGLES; type <= WC_SHAPE_HULL; type++) {
        struct stage *stage = stage_new();
        stage_add_box(stage, type, (dvec3){0, 0, 0}, (dvec3){2, 2, 2});
        stage_frame(stage);
        for (int i = 0; i < 3 * 2 * 9; i++) {
            double from[3];
            double direction[3] = {-0.0, 0, -0.0};
            int axis = i % 3;
            direction[axis] = i / 3 % 2 ? 1 : -1;
            from[axis] = 1 - 6 * direction[axis];
            from[(axis + 1) % 3] = i / 6 % 3;
            from[(axis + 2) % 3] = i / 18 % 3;
            wc_hit hit = expect(stage, dvec3_of(from), dvec3_of(direction), WC_HIT, 5);
            assert_xyz(hit.normal, -direction[0], -direction[1], -direction[2]);
            from[(axis + 1) % 3] = -1e-6;
            expect(stage, dvec3_of(from), dvec3_of(direction), WC_MISS, 0);
        }
        stage_free(stage);
    }
}

TEST(a_ray_that_starts_on_a_surface_hits_it_at_once)
{
    struct stage *stage = stage_new();
    uint64_t seed = 4;
    stage_add_clutter(stage, places[1], &seed);
    stage_frame(stage);
    int tried = 0;
    for (int i = 0; i < 4000; i++) {
        wc_hit hit;
        if (cast(stage, dvec3_add(places[1], random_vec(&seed, 16)), random_direction(&seed), INFINITY, &hit) != WC_HIT)
            continue;
        dvec3 away = dvec3_along(dvec3_of_floats(hit.normal), random_direction(&seed), 0.8);
        expect(stage, dvec3_of(hit.point), dvec3_scale(away, i % 2 ? 1 : -1), WC_HIT, 0);
        tried++;
    }
    assert_true(tried > 1000);
    stage_free(stage);
}

TEST(a_ray_that_starts_in_a_solid_hits_at_once_and_one_in_a_mesh_hits_its_wall)
{
    struct stage *stage = stage_new();
    stage_add_box(stage, WC_SHAPE_HULL, (dvec3){0, 0, 0}, (dvec3){2, 2, 2});
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){10, 0, 0}, (dvec3){12, 2, 2});
    wc_cylinder endless = {.owner_id = 9, .base = {20, 0, 0}, .radius_m = 1, .height_m = INFINITY};
    stage_add(stage, (dvec3){0},
              (struct shape_input){.type = WC_SHAPE_CYLINDERS, .cylinders = &endless, .cylinder_count = 1});
    stage_frame(stage);
    wc_hit hit = expect(stage, (dvec3){1, 1, 1}, EAST, WC_HIT, 0);
    assert_xyz(hit.normal, -1, 0, 0);
    hit = expect(stage, (dvec3){11, 1, 1}, EAST, WC_HIT, 1);
    assert_xyz(hit.normal, -1, 0, 0);
    assert_int_equal(expect(stage, (dvec3){20.5, -9e8, 0}, DOWN, WC_HIT, 0).owner_id, 9);
    expect(stage, (dvec3){0, 9e8, 0}, EAST, WC_HIT, 19);
    expect(stage, (dvec3){21.5, 0, 0}, DOWN, WC_MISS, 0);
    stage_free(stage);
}

TEST(degenerate_triangles_hide_nothing_and_are_never_hit)
{
    static const float points[] = {
        0,  1, 0,  0, 1, 0,  0, 1, 0, /* a point */
        -1, 2, -1, 1, 2, 1,  1, 2, 1, /* two corners alike */
        -3, 3, -1, 0, 3, 0,  3, 3, 1, /* in a line */
        0,  1, 0,  0, 2, 0,  0, 4, 0, /* along the ray */
        -5, 0, -5, 5, 0, -5, 0, 0, 5,
    };
    struct stage *stage = stage_new();
    stage_add_triangles(stage, (dvec3){0}, points, 5);
    stage_frame(stage);
    assert_int_equal(expect(stage, (dvec3){0, 5, 0}, DOWN, WC_HIT, 5).triangle, 4);
    uint64_t seed = 5;
    for (int i = 0; i < 2000; i++) {
        dvec3 direction = dvec3_unit_or(dvec3_add(DOWN, random_vec(&seed, 0.2)), DOWN);
        dvec3 from = dvec3_along((dvec3){0, 1 + i % 3, 0}, direction, -7);
        assert_int_equal(expect(stage, from, direction, WC_HIT, from.y / -direction.y).triangle, 4);
    }
    stage_free(stage);
}

TEST(a_ray_in_a_slanted_triangles_plane_misses_it)
{
    static const float points[] = {0.1F, 0.2F, 0.3F, 3.7F, 1.1F, 0.9F, 1.3F, 2.9F, 4.1F};
    struct stage *stage = stage_new();
    stage_add_triangles(stage, (dvec3){0}, points, 1);
    stage_frame(stage);
    dvec3 first = dvec3_sub(dvec3_of_floats(points + 3), dvec3_of_floats(points));
    dvec3 second = dvec3_sub(dvec3_of_floats(points + 6), dvec3_of_floats(points));
    uint64_t seed = 6;
    for (int i = 0; i < 5000; i++) {
        dvec3 shares = random_vec(&seed, 2);
        dvec3 from = dvec3_along(dvec3_along(dvec3_of_floats(points), first, shares.x), second, shares.y);
        expect(stage, from, dvec3_along(first, second, shares.z), WC_MISS, 0);
    }
    stage_free(stage);
}

TEST(very_deep_and_crowded_trees_are_searched_to_the_bottom)
{
    enum {
        SHELLS = 700,
        STACKED = 30000
    };
    float(*points)[9] = memory_new(STACKED, sizeof *points);
    /* Each size is lopped off from all the smaller ones, level after level. */
    for (int i = 0; i < 9 * SHELLS; i++) {
        float size = (float)(1e10 * pow(0.87, i / 9 % SHELLS));
        memcpy(points[i], (float[]){size, -size, -size, size, size, -size, size, 0, size}, sizeof *points);
    }
    struct stage *stage = stage_new();
    stage_add_triangles(stage, (dvec3){0}, points[0], 9 * SHELLS);
    for (int i = 0; i < STACKED; i++)
        memcpy(points[i], (float[]){-9, 0, -1, -7, 0, -1, -8, 0, 1}, sizeof *points);
    stage_add_triangles(stage, (dvec3){0}, points[0], STACKED);
    stage_frame(stage);
    for (int shell = 20; shell < 250; shell++) {
        double size = (float)(1e10 * pow(0.87, shell));
        assert_int_equal(expect(stage, (dvec3){size * 0.95, 0, 0}, EAST, WC_HIT, size * 0.05).triangle, 9 * shell);
    }
    expect(stage, (dvec3){-1, 0, 0}, EAST, WC_HIT, 1);
    assert_int_equal(expect(stage, (dvec3){-8, 3, 0}, DOWN, WC_HIT, 3).triangle, 0);
    free(points);
    stage_free(stage);
}

TEST(the_largest_floats_do_not_hide_their_neighbours)
{
    static const float points[] = {-3e38F, 3e38F, -3e38F, 3e38F, 3e38F, -3e38F, 0, 3e38F, 3e38F,
                                   -1e7F,  0,     -1e7F,  1e7F,  0,     -1e7F,  0, 0,     1e7F};
    struct stage *stage = stage_new();
    stage_add_triangles(stage, (dvec3){0}, points, 2);
    stage_frame(stage);
    expect(stage, (dvec3){3, 2, 1}, DOWN, WC_HIT, 2);
    expect(stage, (dvec3){3, 9e8, 1}, DOWN, WC_HIT, 9e8);
    expect(stage, (dvec3){3, 2, 1}, (dvec3){0, 1, 0}, WC_MISS, 0);
    stage_free(stage);
}

TEST(the_limit_is_inclusive_and_the_direction_may_have_any_length)
{
    struct stage *stage = stage_new();
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){-9, -1, -9}, (dvec3){9, 0, 9});
    const wc_frame *frame = stage_frame(stage);
    wc_hit hit;
    assert_int_equal(cast(stage, (dvec3){1, 3, 2}, DOWN, 3, &hit), WC_HIT);
    assert_int_equal(cast(stage, (dvec3){1, 3, 2}, DOWN, 3 - 1e-6, &hit), WC_MISS);
    assert_int_equal(cast(stage, (dvec3){1, 0, 2}, DOWN, -0.0, &hit), WC_HIT);
    static const double lengths[] = {0x1p-1074, 1e-160, 7, 1e160, 1e307};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        expect(stage, (dvec3){0, 4, 0}, dvec3_scale((dvec3){3, -4, 0}, lengths[i]), WC_HIT, 5);
    assert_int_equal(wc_ground(frame, (double[]){1, 3, 2}, 10, WC_KIND_ALL, &hit), WC_HIT);
    assert_xyz(hit.point, 1, 0, 2);
    assert_int_equal(wc_ground(frame, (double[]){1, 3, 2}, 10, WC_KIND_TERRAIN, NULL), WC_MISS);
    stage_free(stage);
}

TEST(missing_space_is_reported_where_it_starts_unless_a_hit_comes_first)
{
    struct stage *stage = stage_new();
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){5, 0, 0}, (dvec3){6, 1, 1});
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){10, 0, 2}, (dvec3){11, 1, 3});
    stage_add_box(stage, WC_SHAPE_TRIANGLES, (dvec3){30, 0, 0}, (dvec3){31, 9, 9});
    stage_add_missing(stage, (dvec3){10, 0, 0}, (dvec3){20, 5, 9});
    stage_add_missing(stage, (dvec3){-INFINITY, -INFINITY, -INFINITY}, (dvec3){-100, INFINITY, INFINITY});
    const wc_frame *frame = stage_frame(stage);
    expect(stage, (dvec3){0, 0.5, 0.5}, EAST, WC_HIT, 5);
    expect(stage, (dvec3){0, 0.5, 2.5}, EAST, WC_HIT, 10);
    wc_hit hit = expect(stage, (dvec3){0, 0.5, 4}, EAST, WC_NOT_RESIDENT, 10);
    assert_xyz(hit.point, 10, 0.5, 4);
    assert_int_equal(hit.shape_id, 0);
    assert_int_equal(cast(stage, (dvec3){0, 0.5, 4}, EAST, 9.9, &hit), WC_MISS);
    expect(stage, (dvec3){15, 1, 4}, EAST, WC_NOT_RESIDENT, 0);
    expect(stage, (dvec3){0, 6, 4}, EAST, WC_HIT, 30);
    expect(stage, (dvec3){0, 10, 4}, EAST, WC_MISS, 0);
    expect(stage, (dvec3){0, 7e8, 0}, (dvec3){-1, 0, 0}, WC_NOT_RESIDENT, 100);

    assert_true(wc_frame_has_collision(frame, (double[]){7, 9, 4}, 4.99));
    assert_false(wc_frame_has_collision(frame, (double[]){7, 9, 4}, 5));
    assert_false(wc_frame_has_collision(frame, (double[]){15, 1, 4}, 0));
    assert_false(wc_frame_has_collision(frame, (double[]){0, 0, 0}, INFINITY));
    stage_free(stage);
}

TEST(line_of_sight_answers_as_the_nearest_hit_does_among_missing_cells)
{
    uint64_t seed = 7;
    struct stage *stage = stage_new();
    stage_add_clutter(stage, (dvec3){0}, &seed);
    for (int i = 0; i < 40; i++) {
        dvec3 min = random_vec(&seed, 16);
        stage_add_missing(stage, min, dvec3_add(min, (dvec3){4, 4, 4}));
    }
    stage_frame(stage);
    int answers[3] = {0};
    for (int i = 0; i < 10000; i++)
        answers[cast(stage, random_vec(&seed, 16), random_direction(&seed), 40, &(wc_hit){0})]++;
    assert_true(answers[WC_MISS] > 500 && answers[WC_HIT] > 500 && answers[WC_NOT_RESIDENT] > 500);
    stage_free(stage);
}

TEST(a_frame_without_a_scene_has_nothing_resident_and_an_empty_scene_is_empty)
{
    struct stage *stage = stage_new();
    wc_hit hit = expect(stage, (dvec3){1, 2, 3}, DOWN, WC_NOT_RESIDENT, 0);
    assert_xyz(hit.point, 1, 2, 3);
    assert_false(wc_frame_has_collision(&stage->best.shown, (double[]){0, 0, 0}, 0));
    stage_frame(stage);
    expect(stage, (dvec3){1, 2, 3}, DOWN, WC_MISS, 0);
    assert_true(wc_frame_has_collision(&stage->best.shown, (double[]){0, 0, 0}, INFINITY));
    stage_free(stage);
}

TEST(bad_input_is_an_error)
{
    struct stage *stage = stage_new();
    const wc_frame *frame = stage_frame(stage);
    static const double bad[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < 6 * COUNT_OF(bad); i++) {
        double numbers[6] = {0, 0, 0, 1, 1, 1};
        numbers[i % 6] = bad[i / 6];
        expect(stage, dvec3_of(numbers), dvec3_of(numbers + 3), WC_BAD_QUERY, 0);
    }
    wc_hit hit;
    expect(stage, (dvec3){0}, (dvec3){0}, WC_BAD_QUERY, 0);
    expect(stage, (dvec3){2e9, 0, 0}, DOWN, WC_BAD_QUERY, 0);
    assert_int_equal(cast(stage, (dvec3){0}, DOWN, NAN, &hit), WC_BAD_QUERY);
    assert_int_equal(cast(stage, (dvec3){0}, DOWN, -1, &hit), WC_BAD_QUERY);
    assert_int_equal(wc_raycast(NULL, XYZ(DOWN), XYZ(DOWN), 1, WC_KIND_ALL, &hit), WC_BAD_QUERY);
    assert_int_equal(wc_raycast(frame, NULL, XYZ(DOWN), 1, WC_KIND_ALL, &hit), WC_BAD_QUERY);
    assert_int_equal(wc_raycast(frame, XYZ(DOWN), NULL, 1, WC_KIND_ALL, &hit), WC_BAD_QUERY);
    assert_false(wc_frame_has_collision(frame, (double[]){NAN, 0, 0}, 1));
    assert_false(wc_frame_has_collision(frame, XYZ(DOWN), NAN));
    stage_free(stage);
}

TEST(the_environment_turns_vector_code_off)
{
    unsetenv("WORLDCACHE_SIMD");
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi"))
        assert_true(traversal_choose().search == traversal_avx2().search);
#endif
    setenv("WORLDCACHE_SIMD", "scalar", 1);
    assert_true(traversal_choose().search == traversal_scalar().search);
    unsetenv("WORLDCACHE_SIMD");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_rays_agree_with_brute_force),
        cmocka_unit_test(no_ray_slips_through_an_edge_a_vertex_or_a_cell_border),
        cmocka_unit_test(floats_never_change_an_answer),
        cmocka_unit_test(no_ray_leaves_a_closed_box_by_its_edges_or_corners),
        cmocka_unit_test(rays_along_an_axis_hit_the_faces_that_they_skim_into),
        cmocka_unit_test(a_ray_that_starts_on_a_surface_hits_it_at_once),
        cmocka_unit_test(a_ray_that_starts_in_a_solid_hits_at_once_and_one_in_a_mesh_hits_its_wall),
        cmocka_unit_test(degenerate_triangles_hide_nothing_and_are_never_hit),
        cmocka_unit_test(a_ray_in_a_slanted_triangles_plane_misses_it),
        cmocka_unit_test(very_deep_and_crowded_trees_are_searched_to_the_bottom),
        cmocka_unit_test(the_largest_floats_do_not_hide_their_neighbours),
        cmocka_unit_test(the_limit_is_inclusive_and_the_direction_may_have_any_length),
        cmocka_unit_test(missing_space_is_reported_where_it_starts_unless_a_hit_comes_first),
        cmocka_unit_test(line_of_sight_answers_as_the_nearest_hit_does_among_missing_cells),
        cmocka_unit_test(a_frame_without_a_scene_has_nothing_resident_and_an_empty_scene_is_empty),
        cmocka_unit_test(bad_input_is_an_error),
        cmocka_unit_test(the_environment_turns_vector_code_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
