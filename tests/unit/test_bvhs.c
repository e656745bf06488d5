/* What the builders store, as a physics engine reads it. */
#include "support/stage.h"
#include "support/unit.h"

static const float corners[] = {0, 0, 0, 1, 0, 0, 0, 2, 0};
static const uint32_t in_order[] = {0, 1, 2};
static const struct shape_input triangle = {
    .type = WC_SHAPE_TRIANGLES, .points = corners, .indices = in_order, .point_count = 3, .index_count = 3};

static wc_shape_data data_of(struct stage *stage, size_t index)
{
    wc_shape_data data;
    wc_frame_shape(stage_frame(stage), &stage->shapes.items[index], &data, sizeof data);
    return data;
}

TEST(raw_shapes_come_back_as_they_went_in)
{
    static const float heights[] = {1, 2, 3, 4, 5, 6};
    static const wc_cylinder cylinder = {.owner_id = 5, .base = {1, 2, 3}, .radius_m = 0.5F, .height_m = 4};
    struct shape_input shapes[] = {
        triangle,
        {.type = WC_SHAPE_TRIANGLES},
        {.type = WC_SHAPE_CYLINDERS, .kind = WC_KIND_SCATTER, .cylinders = &cylinder, .cylinder_count = 1},
        {.id = 40,
         .owner_id = 41,
         .type = WC_SHAPE_HEIGHTS,
         .heights = heights,
         .columns = 3,
         .rows = 2,
         .spacing_m = 2},
    };
    struct stage *stage = stage_new();
    assert_true(stage_try(stage, (dvec3){7, 8, 9}, shapes, COUNT_OF(shapes), &(struct error){0}));
    assert_int_equal(stage->shapes.count, 3);
    const wc_shape *listed = stage->shapes.items;

    wc_shape_data data = data_of(stage, 0);
    assert_true(data.point_count == 3 && data.index_count == 3 && !data.heights && !data.cylinders.count);
    assert_memory_equal(data.points, corners, sizeof corners);
    assert_memory_equal(data.indices, in_order, sizeof in_order);
    assert_xyz(listed[0].origin, 7, 8, 9);

    data = data_of(stage, 1);
    assert_memory_equal(wc_list_at(&data.cylinders, 0), &cylinder, sizeof cylinder);
    assert_memory_equal(listed[1].bounds, ((float[]){0.5F, 2, 2.5F, 1.5F, 6, 3.5F}), sizeof listed->bounds);

    data = data_of(stage, 2);
    assert_true(data.columns == 3 && data.rows == 2 && data.spacing_m == 2 && !data.points);
    assert_memory_equal(data.heights, heights, sizeof heights);
    assert_memory_equal(listed[2].bounds, ((float[]){0, 1, 0, 4, 6, 2}), sizeof listed->bounds);
    assert_true(listed[2].id == 40 && listed[2].owner_id == 41);

    wc_frame_shape(&stage->best.shown, NULL, &data, sizeof data);
    assert_null(data.heights);
    stage_free(stage);
}

TEST(a_mirroring_matrix_keeps_the_front_face_in_front)
{
    struct shape_input placed = triangle;
    placed.matrix = (float[]){-2, 0, 0, 0, 1, 0, 0, 0, 1, 10, 0, 0};
    struct stage *stage = stage_new();
    stage_add(stage, (dvec3){0}, placed);
    wc_shape_data data = data_of(stage, 0);
    assert_memory_equal(data.points, ((float[]){10, 0, 0, 8, 0, 0, 10, 2, 0}), sizeof corners);
    assert_memory_equal(data.indices, ((uint32_t[]){0, 2, 1}), sizeof in_order);
    stage_free(stage);
}

static int edge_count(const wc_shape_data *data, uint32_t from, uint32_t to)
{
    int count = 0;
    for (uint32_t i = 0; i < data->index_count; i++)
        count += data->indices[i] == from && data->indices[i - i % 3 + (i + 1) % 3] == to;
    return count;
}

/* Checks that it is closed and that no point lies in front of a face. Returns its volume. */
static double check_hull(const float *points, uint32_t count)
{
    struct stage *stage = stage_new();
    stage_add(stage, (dvec3){0}, (struct shape_input){.type = WC_SHAPE_HULL, .points = points, .point_count = count});
    wc_shape_data data = data_of(stage, 0);
    double volume = 0;
    for (const uint32_t *face = data.indices; face < data.indices + data.index_count; face += 3) {
        dvec3 a = dvec3_of_floats(points + 3 * face[0]);
        dvec3 normal = dvec3_cross(dvec3_sub(dvec3_of_floats(points + 3 * face[1]), a),
                                   dvec3_sub(dvec3_of_floats(points + 3 * face[2]), a));
        for (uint32_t i = 0; i < count; i++)
            assert_true(dvec3_dot(normal, dvec3_sub(dvec3_of_floats(points + 3 * i), a)) <= 1e-9);
        for (int k = 0; k < 3; k++)
            assert_int_equal(edge_count(&data, face[k], face[(k + 1) % 3]),
                             edge_count(&data, face[(k + 1) % 3], face[k]));
        volume += dvec3_dot(normal, a) / 6;
    }
    stage_free(stage);
    return volume;
}

TEST(hulls_are_closed_convex_and_wound_outward)
{
    uint64_t seed = 1;
    float points[HULL_MAX_POINTS][3];
    for (uint32_t round = 0; round < 200; round++) {
        /* A coarse lattice is full of repeats, lines and planes. */
        uint32_t count = 1 + round % 40;
        for (uint32_t i = 0; i < 3 * count; i++)
            points[i / 3][i % 3] = round % 5 == 0 && i % 3 == 1 ? 0 : (float)random_below(&seed, 3);
        assert_true(check_hull(points[0], count) >= 0);
    }
    for (int i = 0; i < 27; i++)
        memcpy(points[i], (float[]){(float)(i % 3), (float)(i / 3 % 3), (float)(i / 9 % 3)}, sizeof *points);
    assert_near(check_hull(points[0], 27), 8, 1e-12);
    for (int i = 0; i < HULL_MAX_POINTS; i++) {
        dvec3 on_sphere = dvec3_unit_or(random_vec(&seed, 1), (dvec3){0});
        memcpy(points[i], (float[]){(float)on_sphere.x, (float)on_sphere.y, (float)on_sphere.z}, sizeof *points);
    }
    assert_near(check_hull(points[0], HULL_MAX_POINTS), 4, 0.18);
}

TEST(equal_input_gives_equal_bytes)
{
    struct stage *stages[2];
    for (int i = 0; i < 2; i++) {
        stages[i] = stage_new();
        memset(stages[i]->arena, i, MIB);
        stage_add_clutter(stages[i], (dvec3){0}, &(uint64_t){2});
    }
    assert_int_equal(stages[0]->used_bytes, stages[1]->used_bytes);
    assert_memory_equal(stages[0]->arena + 64, stages[1]->arena + 64, stages[0]->used_bytes - 64);
    stage_free(stages[0]);
    stage_free(stages[1]);
}

static void assert_refused(dvec3 origin, struct shape_input shape, const char *cause)
{
    struct stage *stage = stage_new();
    struct error error;
    assert_false(stage_try(stage, origin, &shape, 1, &error));
    assert_contains(error.text, cause);
    stage_free(stage);
}

TEST(bad_shapes_are_refused_with_the_cause)
{
    const dvec3 origin = {0};
    assert_refused((dvec3){NAN, 0, 0}, triangle, "origin");
    assert_refused((dvec3){0, 1e30, 0}, triangle, "origin");
    struct shape_input bad = triangle;
    bad.indices = (uint32_t[]){0, 1, 3};
    assert_refused(origin, bad, "collision shape 0: a triangle names point 3 of 3");
    bad.index_count = 2;
    assert_refused(origin, bad, "whole triangles");
    bad.index_count = 3 * (CELL_BVH_MAX_PRIMITIVES + 1);
    assert_refused(origin, bad, "over the limit");
    bad = triangle;
    bad.matrix = (float[]){1, 0, 0, 0, 3e38F, 0, 0, 0, 1, 0, 0, 0};
    assert_refused(origin, bad, "not finite");
    bad.kind = WC_KIND_STATIC | WC_KIND_PROP;
    assert_refused(origin, bad, "not one kind");
    assert_refused(origin, (struct shape_input){.type = WC_SHAPE_HULL, .point_count = HULL_MAX_POINTS + 1},
                   "257 points");
    wc_cylinder cylinder = {.radius_m = -1};
    assert_refused(origin,
                   (struct shape_input){.type = WC_SHAPE_CYLINDERS, .cylinders = &cylinder, .cylinder_count = 1},
                   "radius -1");
    bad = (struct shape_input){.type = WC_SHAPE_HEIGHTS, .heights = (float[]){0, 0, NAN, 0}, .columns = 2, .rows = 2};
    assert_refused(origin, bad, "spacing");
    bad.spacing_m = 1;
    assert_refused(origin, bad, "a height is not finite");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(raw_shapes_come_back_as_they_went_in),
        cmocka_unit_test(a_mirroring_matrix_keeps_the_front_face_in_front),
        cmocka_unit_test(hulls_are_closed_convex_and_wound_outward),
        cmocka_unit_test(equal_input_gives_equal_bytes),
        cmocka_unit_test(bad_shapes_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
