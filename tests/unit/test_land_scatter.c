/* Scatter packs against their formulas, and their config. */
#include "support/landscape.h"

#include "config/read.h"
#include "land/maths.h"

#define FLAT "terrain: {flat: 5}, scatter: {packs: {"
#define SEEDED "terrain: {seed: 7}, scatter: {packs: {"
#define BALL "shape: {detail: 1}, rows: {a: {}}, "

static scattered_list sow(const struct landscape *world, size_t pack, struct rect rect)
{
    scattered_list list = {0};
    scatter_in(&world->land, pack, world->library->packs[pack].feet, &rect, false, &list);
    return list;
}

/* Within four and a half standard deviations. */
static void assert_share(double count, double trials, double share)
{
    assert_near(count, trials * share, 4.5 * sqrt(trials * share * (1 - share)) + 1e-9);
}

TEST(shares_of_cells_rows_sizes_yaws_and_tints_match_their_formulas)
{
    struct landscape world =
        landscape_open(FLAT "p: {shape: {}, rows: {a: {weight: 1}, none: {weight: 0}, b: {weight: 3}},"
                            "cell: 2, density: 0.3, size: [0.6, 1.4], vary: 0.1, clearing: 20}}}");
    scattered_list list = sow(&world, 0, (struct rect){{-200, -200}, {200, 200}});
    double count = (double)list.count, rows[3] = {0}, quarters[6] = {0}, small_and_turned = 0;
    assert_share(count, (400 * 400 - M_PI * 400) / 4, 0.3);
    VECTOR_EACH (instance, &list) {
        const struct scatter_item *item = &instance->item;
        const double *at = item->position;
        double shares[] = {at[0] / 2 - item->i, at[2] / 2 - item->j, (item->size - 0.6f) / 1.4,
                           item->yaw_rad / (2 * M_PI), (item->tint - 0.9) / 0.2};
        for (size_t k = 0; k < COUNT_OF(shares); k++) {
            assert_near(shares[k], 0.5, 0.500001);
            quarters[k] += shares[k] < 0.25;
        }
        small_and_turned += shares[2] < 0.5 && shares[3] < 0.5;
        rows[item->row]++;
        assert_true(hypot(at[0], at[2]) >= 20 && at[1] == 5);
    }
    for (int k = 0; k < 5; k++)
        assert_share(quarters[k], count, 0.25);
    assert_share(small_and_turned, count, 0.25);
    assert_share(rows[0], count, 0.25);
    assert_true(rows[1] == 0);
    VECTOR_FREE(&list);
    landscape_close(&world);
}

TEST(ramps_rise_fall_and_step)
{
    static const struct {
        const char *keys;
        double share;
    } cases[] = {
        {"rules: [{q: height, lo: 0, hi: 20}]", 0.25},
        {"rules: [{q: height, lo: 20, hi: 0}]", 0.75},
        {"rules: [{q: height, lo: 4, hi: 4}]", 1},
        {"rules: [{q: height, lo: 6, hi: 6}]", 0},
        {"rules: [{q: height, lo: 0, hi: 10}, {q: slope, lo: 0.3, hi: -0.1}], density: 2", 0.75},
        {"rules: [{q: wet, lo: 0, hi: 1}]", 0},
        {"rules: [{q: 'biome:grassland', lo: 0, hi: 4}]", 0.25},
        {"biomes: {grassland: 0.4, desert: 1}", 0.4},
        {"biomes: {desert: 1}", 0},
    };
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        char *text = text_format(FLAT "p: {" BALL "cell: 1, %s}}}", cases[n].keys);
        struct landscape world = landscape_open(text);
        scattered_list list = sow(&world, 0, (struct rect){{-50, -50}, {50, 50}});
        assert_share((double)list.count, 10000, cases[n].share);
        VECTOR_FREE(&list);
        landscape_close(&world);
        free(text);
    }
}

/* A pack with the same seed and no rules shows every point, so each point's chance is known. */
TEST(on_real_ground_the_kept_share_follows_the_slope_and_nothing_is_under_water)
{
    struct landscape world = landscape_open(SEEDED "all: {" BALL "seed: 1, cell: 60}, some: {" BALL
                                                   "seed: 1, cell: 60, rules: [{q: slope, lo: 0.02, hi: 0.3}]}}}");
    struct rect rect = {{-2000, -6000}, {2000, 2500}};
    scattered_list all = sow(&world, 0, rect), some = sow(&world, 1, rect);
    double expected = 0, variance = 0;
    VECTOR_EACH (instance, &all) {
        struct surface surface = surface_at(&world.land, instance->item.position[0], instance->item.position[2]);
        double slope = 1 - 1 / sqrt(1 + pow(surface.slopes[0], 2) + pow(surface.slopes[1], 2));
        double share = fmin(fmax((slope - 0.02) / 0.28, 0), 1);
        expected += share;
        variance += share * (1 - share);
        assert_true(surface.height >= -8.001);
    }
    assert_true(expected > 500 && (double)all.count < 0.98 * 4000 * 8500 / 3600);
    assert_near((double)some.count, expected, 4.5 * sqrt(variance));
    VECTOR_FREE(&all);
    VECTOR_FREE(&some);
    landscape_close(&world);
}

TEST(neighbouring_seeds_do_not_correlate_at_any_small_shift)
{
    struct landscape world = landscape_open(FLAT "p: {" BALL "cell: 1, density: 0.5, seed: 4}, q: {" BALL
                                                 "cell: 1, density: 0.5, seed: 5}}}");
    static bool kept[2][102][102];
    for (size_t pack = 0; pack < 2; pack++) {
        scattered_list list = sow(&world, pack, (struct rect){{0, 0}, {102, 102}});
        VECTOR_EACH (instance, &list)
            kept[pack][instance->item.j][instance->item.i] = true;
        VECTOR_FREE(&list);
    }
    for (int shift = 0; shift < 9; shift++) {
        double agree = 0;
        for (int n = 0; n < 10000; n++)
            agree += kept[0][n / 100 + 1][n % 100 + 1] == kept[1][n / 100 + shift / 3][n % 100 + shift % 3];
        assert_share(agree, 10000, 0.5);
    }
    landscape_close(&world);
}

TEST(chunks_share_the_solids_out_with_none_doubled_or_lost)
{
    struct landscape world = landscape_open(FLAT "p: {shape: {}, rows: {a: {solid: 3}}, cell: 6.4, density: 0.5}}}");
    for (int32_t corner = -31252; corner <= 31252; corner += 31251) {
        struct rect rect = {{64.0 * corner, 64.0 * corner}, {64.0 * (corner + 2), 64.0 * (corner + 2)}};
        scattered_list list = sow(&world, 0, rect);
        uint64_t sum = 0;
        size_t count = 0;
        for (int32_t n = 0; n < 4; n++) {
            struct obstacles *obstacles = obstacles_survey(&world.land, world.library, corner + n % 2, corner + n / 2);
            count += obstacles->solids.count;
            VECTOR_EACH (solid, &obstacles->solids)
                sum += hash_number(0, solid->owner_id);
            /* Those of the next chunk reach into this one's map. */
            VECTOR_EACH (instance, &list) {
                double x = instance->item.position[0] - rect.min[0] - 64 * (n & 1) + 2.9;
                double z = instance->item.position[2] - rect.min[1] - 32 * (n & 2);
                if (x >= 0 && x < 64 && z >= 0 && z < 64)
                    assert_int_equal(obstacles->codes[(int)z * 64 + (int)x], WC_OBSTACLE_ROCK);
            }
            obstacles_free(obstacles);
        }
        VECTOR_EACH (instance, &list)
            sum -= hash_number(0, instance->item.id);
        assert_true(count == list.count && count > 100 && sum == 0);
        VECTOR_FREE(&list);
    }
    landscape_close(&world);
}

TEST(an_instance_takes_its_share_of_the_tilt_and_shows_no_gap)
{
    struct landscape world = landscape_open(SEEDED "p: {" BALL "cell: 25, size: [0.5, 3]}}}");
    static const struct foot feet[] = {{1, 1}, {0.4f, 0.1f}};
    for (size_t n = 0; n < COUNT_OF(feet); n++) {
        scattered_list list = {0};
        scatter_in(&world.land, 0, &feet[n], &(struct rect){{0, -5000}, {400, -4600}}, false, &list);
        double steepest = 0;
        VECTOR_EACH (instance, &list) {
            const double *at = instance->item.position;
            const float *basis = instance->basis;
            struct surface surface = surface_at(&world.land, at[0], at[2]);
            double tilt = atan(hypotf(surface.slopes[0], surface.slopes[1])), least_gap = -INFINITY;
            steepest = fmax(steepest, tilt);
            assert_near(atan2(hypotf(basis[3], basis[5]), basis[4]), feet[n].lean * tilt, 1e-4);
            assert_true(basis[3] * surface.slopes[0] + basis[5] * surface.slopes[1] <= 0);
            for (int k = 0; k < 40; k++) {
                double x = feet[n].radius_m * cos(k * M_PI / 20), z = feet[n].radius_m * sin(k * M_PI / 20);
                double ground =
                    surface_at(&world.land, at[0] + basis[0] * x + basis[6] * z, at[2] + basis[2] * x + basis[8] * z)
                        .height;
                least_gap = fmax(least_gap, at[1] + basis[1] * x + basis[7] * z - ground);
            }
            assert_true(least_gap < 0.02 && at[1] <= surface.height + 1e-3);
            assert_true(least_gap > -0.5);
        }
        assert_true(steepest > 0.5);
        VECTOR_FREE(&list);
    }
    landscape_close(&world);
}

TEST(a_boulder_is_a_closed_lumpy_flat_shaded_sphere)
{
    struct landscape world =
        landscape_open(FLAT "p: {shape: {detail: 2, lumpy: [0.8, 0.4], squash: 0.5}, colour: '#ff8000',"
                            "rows: {a: {}, b: {}}, lods: [40], shadow: 30, leaf: 0.5}}, cutout: 0.3, coverage: 2}");
    const struct model_lods *rows = world.library->packs[0].rows;
    const struct library_part *parts = world.library->parts.items, *part = &parts[rows[0].lods[0].first_part];
    assert_int_equal(part->mesh.index_count, 3 * 20 * 16);
    assert_int_equal(parts[rows[0].lods[1].first_part].mesh.index_count, 3 * 20 * 4);
    assert_true(parts[rows[1].lods[0].first_part].id != part->id);
    const wc_material *material = &part->material.values;
    assert_true(material->shadow_m == 30 && material->leaf == 0.5f && material->cutout == 0.3f &&
                material->coverage == 2);

    double least = 2, most = 0, area[3] = {0};
    for (size_t i = 0; i < part->mesh.vertex_count; i++) {
        const float *place = part->mesh.attributes[WC_POSITIONS] + 3 * i, *normals = part->mesh.attributes[WC_NORMALS];
        const float *next = part->mesh.attributes[WC_POSITIONS] + 3 * (i - i % 3 + (i + 1) % 3);
        double radius = hypotf(hypotf(place[0], place[1] * 2), place[2]);
        least = fmin(least, radius);
        most = fmax(most, radius);
        float edge[3];
        cross(edge, place, next);
        for (int k = 0; k < 3; k++)
            area[k] += edge[k];
        assert_memory_equal(normals + 3 * i, normals + 3 * (i - i % 3), 12);
        assert_true(normals[3 * i] * place[0] + normals[3 * i + 1] * place[1] + normals[3 * i + 2] * place[2] > 0);
        assert_near(part->mesh.attributes[WC_COLORS][3 * i + 1], 0.2159, 1e-3);
    }
    assert_near(least, 0.81, 0.011);
    assert_near(most, 1.19, 0.011);
    assert_near(hypot(hypot(area[0], area[1]), area[2]), 0, 1e-4);
    landscape_close(&world);
}

TEST(a_bad_pack_or_terrain_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {FLAT "reeds: {rows: {a: {}}}}}", "reeds: a pack needs either an asset or a shape, and this has neither"},
        {FLAT "reeds: {" BALL "asset: a.drft}}}", "reeds: a pack needs either an asset or a shape, and this has both"},
        {FLAT "reeds: {shape: {}}}}", "reeds"},
        {FLAT "reeds: {shape: {}, rows: {}}}}", "reeds.rows: at least one row"},
        {FLAT "reeds: {shape: {}, rows: {a: {weight: -1}}}}}", "reeds.rows.a.weight"},
        {FLAT "reeds: {" BALL "cell: 0}}}", "reeds.cell"},
        {FLAT "reeds: {" BALL "density: .nan}}}", "reeds.density"},
        {FLAT "reeds: {" BALL "size: [1]}}}", "reeds.size"},
        {FLAT "reeds: {" BALL "lods: [50, 20]}}}", "each distance must be greater"},
        {FLAT "reeds: {" BALL "cell: 0.1, reach: 5000}}}", "reeds.reach: it spans more than 1000 cells"},
        {FLAT "reeds: {" BALL "rules: [{q: slop, lo: 0, hi: 1}]}}}", "did you mean \"slope\""},
        {FLAT "reeds: {" BALL "rules: [{q: 'biome:forrest', lo: 0, hi: 1}]}}}", "did you mean \"forest\""},
        {FLAT "reeds: {" BALL "biomes: {moon: 1}}}}", "reeds.biomes.moon"},
        {FLAT "reeds: {" BALL "densty: 1}}}", "did you mean \"density\""},
        {FLAT "reeds: {shape: {}, rows: {a: {solid: 30}}, cell: 0.2}}}",
         "reeds: its largest solid has a radius of 30 m"},
        {"url: a.drft, scatter: {}", "it needs ground to stand on"},
        {"terrain: {generator: 2}", "version 2 needs a newer worldcached"},
        {"terrain: {flat: 0, heightmap: {url: a.raw}}", "either flat or a heightmap"},
        {"terrain: {map: {squares: 4000}}", "at most 16000 km fit"},
    };
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        struct error error;
        char *text = text_format("worlds: {w: {%s}}", cases[n][0]);
        assert_null(config_parse("/srv/worldcache.yaml", text, strlen(text), &error));
        assert_contains(error.text, cases[n][1]);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_of_cells_rows_sizes_yaws_and_tints_match_their_formulas),
        cmocka_unit_test(ramps_rise_fall_and_step),
        cmocka_unit_test(on_real_ground_the_kept_share_follows_the_slope_and_nothing_is_under_water),
        cmocka_unit_test(neighbouring_seeds_do_not_correlate_at_any_small_shift),
        cmocka_unit_test(chunks_share_the_solids_out_with_none_doubled_or_lost),
        cmocka_unit_test(an_instance_takes_its_share_of_the_tilt_and_shows_no_gap),
        cmocka_unit_test(a_boulder_is_a_closed_lumpy_flat_shaded_sphere),
        cmocka_unit_test(a_bad_pack_or_terrain_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
