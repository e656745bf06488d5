/* Polygons to triangles: they must cover the polygon exactly once, and all face its way. */
#include "bake/import/triangulate.h"
#include "base/hash.h"
#include "base/vector.h"
#include "support/unit.h"

typedef VECTOR(dvec3) outline;

enum {
    GRID = 9
};

/* The triangles' signed areas always add up to the polygon's, so they overlap only if one faces the other way. */
static void assert_covers(const outline *corners, double area, dvec3 facing)
{
    uint32_t count = (uint32_t)corners->count, *triangles = memory_new(count - 2, sizeof(uint32_t[3]));
    assert_int_equal(triangulate(corners->items, count, triangles), TRIANGULATION_EXACT);
    double sum = 0;
    for (uint32_t *t = triangles; t < triangles + 3 * (size_t)(count - 2); t += 3) {
        assert_true(t[0] < count && t[1] < count && t[2] < count);
        dvec3 a = corners->items[t[0]];
        dvec3 across = dvec3_cross(dvec3_sub(corners->items[t[1]], a), dvec3_sub(corners->items[t[2]], a));
        assert_true(dvec3_dot(across, facing) > -1e-5 * area);
        sum += dvec3_length(across) / 2;
    }
    assert_true(fabs(sum - area) < 1e-4 * area);
    free(triangles);
}

/* From every first corner, both ways round, and in a tilted plane with the rounding of a file. */
static void assert_covers_every_way(const outline *flat, double area, uint64_t seed)
{
    for (size_t way = 0; way < 4 * flat->count; way++) {
        bool is_reversed = way & 1, is_tilted = way & 2;
        double turn = (double)(hash_number(seed, way) % 6283) / 1000, tilt = 7 * turn;
        dvec3 x = is_tilted ? (dvec3){cos(turn), sin(turn), 0} : (dvec3){1, 0, 0};
        dvec3 y = is_tilted ? (dvec3){-sin(turn) * cos(tilt), cos(turn) * cos(tilt), sin(tilt)} : (dvec3){0, 1, 0};
        outline corners = {0};
        for (size_t i = 0; i < flat->count; i++) {
            dvec3 at = flat->items[(way / 4 + (is_reversed ? flat->count - i : i)) % flat->count];
            at = dvec3_along(dvec3_scale(x, at.x), y, at.y);
            VECTOR_PUSH(&corners, (dvec3){round(at.x * 1e6) / 1e6, round(at.y * 1e6) / 1e6, round(at.z * 1e6) / 1e6});
        }
        assert_covers(&corners, area, dvec3_scale(dvec3_cross(x, y), is_reversed ? -1 : 1));
        VECTOR_FREE(&corners);
    }
}

#define ASSERT_SHAPE(area, ...) \
    assert_covers_every_way(&(outline){(dvec3[]){__VA_ARGS__}, sizeof((dvec3[]){__VA_ARGS__}) / sizeof(dvec3)}, area, 1)

TEST(a_corner_on_a_diagonal_blocks_it)
{
    ASSERT_SHAPE(3, {0, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2});
}

TEST(a_dart_is_split_from_its_inner_corner)
{
    ASSERT_SHAPE(2, {0, 0}, {2, 1}, {4, 0}, {2, 2});
}

TEST(a_hole_that_a_cut_leads_to_stays_open)
{
    ASSERT_SHAPE(8, {0, 0}, {3, 0}, {3, 3}, {0, 3}, {0, 0}, {1, 1}, {1, 2}, {2, 2}, {2, 1}, {1, 1});
    ASSERT_SHAPE(13, {0, 0}, {5, 0}, {5, 3}, {0, 3}, {0, 0}, {1, 1}, {1, 2}, {2, 2}, {3, 2}, {4, 2}, {4, 1}, {3, 1},
                 {3, 2}, {2, 2}, {2, 1}, {1, 1});
}

TEST(repeated_corners_and_spikes_add_no_area)
{
    ASSERT_SHAPE(3, {0, 0}, {2, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 1}, {1, 2}, {0, 2}, {0, 0});
    ASSERT_SHAPE(4, {0, 0}, {2, 0}, {5, -3}, {2, 0}, {2, 2}, {0, 2});
}

static bool is_filled(uint64_t seed, int x, int y)
{
    return x >= 0 && y >= 0 && x < GRID && y < GRID &&
           (x + y == 0 || hash_number(seed, (uint64_t)y * GRID + (uint64_t)x) % 100 < 62);
}

/* Floor plans: full of corners that line up, and of places where the outline touches itself. */
TEST(random_outlines_of_squares_are_covered)
{
    static const int steps[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    static const int ahead_left[4][2] = {{0, 0}, {-1, 0}, {-1, -1}, {0, -1}};
    for (uint64_t seed = 1; seed <= 60; seed++) {
        outline corners = {0};
        double area = 0;
        int x = 0, y = 0, way = 0;
        /* Walks with the filled squares on its left. Odd seeds keep the corners along straight edges. */
        do {
            area += x * steps[way][1];
            x += steps[way][0];
            y += steps[way][1];
            int earlier = way, right = (way + 3) % 4;
            if (!is_filled(seed, x + ahead_left[way][0], y + ahead_left[way][1]))
                way = (way + 1) % 4;
            else if (is_filled(seed, x + ahead_left[right][0], y + ahead_left[right][1]))
                way = right;
            if (way != earlier || seed % 2)
                VECTOR_PUSH(&corners, (dvec3){x, y, 0});
        } while (x || y);
        assert_covers_every_way(&corners, area, seed);
        VECTOR_FREE(&corners);
    }
}

TEST(a_comb_of_many_thousand_teeth_is_within_the_limit)
{
    const int teeth = 10000;
    outline corners = {0};
    for (int i = teeth - 1; i >= 0; i--)
        for (int k = 0; k < 4; k++)
            VECTOR_PUSH(&corners, (dvec3){2 * i + 2 - (k > 0) - (k > 2), k < 2 ? 9 : 1, 0});
    VECTOR_PUSH(&corners, (dvec3){0, 0, 0});
    VECTOR_PUSH(&corners, (dvec3){2 * teeth, 0, 0});
    assert_covers(&corners, 10.0 * teeth, (dvec3){0, 0, 1});
    VECTOR_FREE(&corners);
}

TEST(an_outline_that_crosses_itself_is_reported)
{
    uint32_t triangles[6];
    assert_int_equal(triangulate((const dvec3[]){{0, 0}, {4, 0}, {1, 3}, {3, 3}}, 4, triangles), TRIANGULATION_CROSSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_corner_on_a_diagonal_blocks_it),
        cmocka_unit_test(a_dart_is_split_from_its_inner_corner),
        cmocka_unit_test(a_hole_that_a_cut_leads_to_stays_open),
        cmocka_unit_test(repeated_corners_and_spikes_add_no_area),
        cmocka_unit_test(random_outlines_of_squares_are_covered),
        cmocka_unit_test(a_comb_of_many_thousand_teeth_is_within_the_limit),
        cmocka_unit_test(an_outline_that_crosses_itself_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
