/* The arithmetic, the world map, the ground, and the shelters on it. */
#include "support/landscape.h"

#include "land/maths.h"
#include "land/shelter.h"

TEST(our_own_trigonometry_and_gamma_agree_with_libm)
{
    for (int i = -300; i <= 300; i++) {
        struct unit_heading heading = heading_of(i / 97.0);
        assert_near(heading.cos, cos(i / 97.0 * TURN_RAD), 1e-6);
        assert_near(heading.sin, sin(i / 97.0 * TURN_RAD), 1e-6);
        assert_near(turns_of_slope(i * i / 1000.0) * TURN_RAD, atan(i * i / 1000.0), 1e-7);
    }
    for (int byte = 11; byte < 256; byte++) {
        assert_near(linear_from_srgb(byte / 255.0), pow((byte / 255.0 + 0.055) / 1.055, 2.4), 1e-6);
        assert_near(srgb_byte(linear_from_srgb(byte / 255.0)), byte, 1);
    }
}

TEST(vector_noise_has_the_bits_of_scalar_noise_and_keeps_its_range)
{
    enum {
        COUNT = 20003
    };
    static uint32_t x[COUNT], z[COUNT];
    static float scalar[COUNT], vector[COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        x[i] = (uint32_t)random_below(&seed, (uint64_t)1 << 32);
        z[i] = (uint32_t)random_below(&seed, (uint64_t)1 << 32);
    }
    struct noise noises[] = {noise_rolling(1, 1, 1, 1), noise_rolling(2, 65536, 10, 0.5f),
                             noise_ridged(3, 900, 8, 0.4f)};
    for (size_t n = 0; n < COUNT_OF(noises); n++) {
        noise_fill(&noises[n], SIMD_SCALAR, x, z, COUNT, scalar);
        noise_fill(&noises[n], cpu_simd(), x, z, COUNT, vector);
        assert_memory_equal(scalar, vector, sizeof scalar);
        for (size_t i = 0; i < COUNT; i++)
            assert_true(scalar[i] <= 1 && scalar[i] >= (noises[n].ridged ? 0 : -1));
    }
}

TEST(the_map_has_everything_and_neighbours_make_sense)
{
    struct landscape world = landscape_open("terrain: {seed: 7}");
    unsigned elevations = 0, biomes = 0, water = 0, features = 0, pairs = 0, same_biome = 0, peaks = 0, lone_peaks = 0;
    for (int32_t j = 0; j < 500; j += 5) {
        struct square last = square_at(&world.land, -1, j);
        for (int32_t i = 0; i <= 500; i++) {
            struct square square = square_at(&world.land, i, j);
            elevations |= 1u << square.elevation;
            biomes |= 1u << square.biome;
            water |= square.water;
            features |= square.features;
            if (square.elevation != WC_ELEVATION_SEA) {
                pairs++;
                same_biome += square.biome == last.biome;
                assert_false(square.biome == BIOME_DESERT && last.biome == BIOME_TUNDRA);
            }
            if (square.elevation == WC_ELEVATION_MOUNTAINS) {
                peaks++;
                lone_peaks += last.elevation < WC_ELEVATION_HILLS;
            }
            last = square;
        }
    }
    assert_int_equal(elevations, 0x3F);
    assert_int_equal(biomes, 0xFF);
    assert_int_equal(water, 7);
    assert_int_equal(features, 0xF);
    assert_in_range(pairs, 100 * 500 * 3 / 10, 100 * 500 * 8 / 10);
    assert_true(same_biome > pairs * 3 / 4);
    assert_true(lone_peaks < peaks / 20);
    landscape_close(&world);
}

TEST(every_seed_starts_on_dry_ground_and_ends_in_sea)
{
    static const char *const maps[] = {"{}", "{squares: 4}", "{squares: [9, 40], square_size: 1024}"};
    uint64_t seed = 2;
    for (int n = 0; n < 12; n++) {
        char *text = text_format("terrain: {seed: %d, map: %s}", n - 3, maps[n % 3]);
        struct landscape world = landscape_open(text);
        const struct land_settings *settings = world.land.settings;
        assert_true(height_at(&world.land, 0, 0) == 0);
        for (int k = 0; k < 200; k++) {
            double half_m = settings->squares[k % 2] * settings->square_m / 2, along = random_between(&seed, -3e6, 3e6);
            double out = (k % 4 < 2 ? 1 : -1) * (half_m + (k < 100 ? 0 : random_between(&seed, 0, 1e6)));
            assert_true(surface_at(&world.land, k % 2 ? along : out, k % 2 ? out : along).height <
                        settings->sea_level_m);
        }
        landscape_close(&world);
        free(text);
    }
}

/* A step shows in the first differences, and a crease in the second. Both stay as small across the lines on which
 * squares or their centres meet as they are anywhere. */
TEST(there_is_no_step_or_crease_between_unlike_squares)
{
    struct landscape world = landscape_open("terrain: {seed: 7}");
    enum {
        COUNT = 8047 * 2
    };
    static int32_t places[COUNT][2];
    static float heights[COUNT];
    unsigned seen = 0, crossings = 0;
    for (int32_t j = 40; j < 460; j += 11) {
        for (int32_t i = 1; i < 499; i++) {
            unsigned from = square_at(&world.land, i, j).elevation, to = square_at(&world.land, i + 1, j).elevation;
            unsigned pair = from < to ? from * 5 + to : to * 5 + from;
            if (from == to || seen >> pair & 1)
                continue;
            seen |= 1u << pair;
            crossings++;
            struct rect rect = square_rect(&world.land, i, j);
            for (int k = 0; k < COUNT; k++) {
                places[k][0] = (int32_t)rect.min[0] + k;
                places[k][1] = (int32_t)rect.min[1] + 3000;
            }
            ground_heights(&world.land, (const int32_t(*)[2])places, COUNT, heights);
            bool gentle = from <= WC_ELEVATION_HILLS && to <= WC_ELEVATION_HILLS;
            for (int k = 1; k + 1 < COUNT; k++) {
                assert_near(heights[k + 1], heights[k], gentle ? 2.5 : 6);
                assert_near(heights[k + 1] - heights[k], heights[k] - heights[k - 1], gentle ? 0.5 : 2);
            }
        }
    }
    assert_true(crossings >= 6);
    landscape_close(&world);
}

TEST(the_ground_stays_within_its_stated_bounds)
{
    struct landscape world = landscape_open("terrain: {seed: 3}");
    uint64_t seed = 3;
    for (int n = 0; n < 4000; n++) {
        double reach_m = n % 10 ? 2.1e6 : 9000;
        double x = random_between(&seed, -reach_m, reach_m), z = random_between(&seed, -reach_m, reach_m);
        struct rect rect = chunk_rect(chunk_over(x, z, 0));
        double height = surface_at(&world.land, x, z).height;
        assert_true(height <= ground_highest_m(&world.land, &rect));
        assert_true(ground_highest_m(&world.land, &rect) <= ground_highest_m(&world.land, NULL));
        assert_true(height >= ground_lowest_m(&world.land));
    }
    landscape_close(&world);
}

TEST(a_levelled_rectangle_is_exact_and_bare_and_leaves_the_rest_alone)
{
    struct landscape wild = landscape_open("terrain: {seed: 7}");
    struct landscape world = landscape_open(
        "terrain: {seed: 7, level: [{rect: [4100.5, -2400.5, 3900.5, -2600.5], height: 12.5, blend: 90}]}");
    uint64_t seed = 4;
    for (int n = 0; n < 500; n++) {
        double x = n < 4 ? 3900.5 + 200 * (n & 1) : random_between(&seed, 3900.5, 4100.5);
        double z = n < 4 ? -2600.5 + 100 * (n & 2) : random_between(&seed, -2600.5, -2400.5);
        struct site site = site_at(&world.land, x, z);
        assert_true(site.height == 12.5f && site.normal[1] == 1 && site.cover == 0);
        assert_true(surface_at(&world.land, x + 294, z).height == surface_at(&wild.land, x + 294, z).height);
    }
    landscape_close(&world);
    landscape_close(&wild);
}

TEST(a_heightmap_passes_through_its_samples_and_sinks_past_its_edge)
{
    struct landscape world =
        landscape_open("terrain: {heightmap: {url: h.raw, samples: [5, 3], spacing: 10, low: -100, high: 555.35}}");
    uint8_t bytes[30];
    for (size_t i = 0; i < 15; i++)
        memcpy(bytes + 2 * i, (uint8_t[]){(uint8_t)(i * i), (uint8_t)(40 + i % 4)}, 2);
    struct heightmap heightmap;
    struct error error;
    assert_true(heightmap_read(&heightmap, world.land.settings, "h.raw", bytes, sizeof bytes, &error));
    world.land.heightmap = &heightmap;
    for (int i = 0; i < 15; i++)
        assert_near(height_at(&world.land, i % 5 * 10 - 20, i / 5 * 10 - 10),
                    -100 + 0.01 * (i * i + 256 * (40 + i % 4)), 1e-3);
    assert_true(height_at(&world.land, 1100, 0) < world.land.settings->sea_level_m);
    assert_int_equal(square_at(&world.land, 260, 250).elevation, WC_ELEVATION_SEA);

    assert_false(heightmap_read(&heightmap, world.land.settings, "h.raw", bytes, 28, &error));
    assert_contains(error.text, "it has 28 bytes, and 5 x 3 raw 16-bit samples take 30");
    landscape_close(&world);
}

TEST(the_nearest_shelters_are_those_of_a_full_list)
{
    struct landscape world = landscape_open("terrain: {seed: 7}");
    shelter_list all = {0}, near = {0};
    shelters_in(&world.land, &(struct rect){{-20000, -20000}, {20000, 20000}}, &all);
    uint32_t kinds = 0;
    VECTOR_EACH (shelter, &all) {
        kinds |= shelter->kind;
        struct rect square = square_rect(&world.land, shelter->square[0], shelter->square[1]);
        assert_true(rect_holds(&square, shelter->position[0], shelter->position[2]));
        assert_near(shelter->position[1], surface_at(&world.land, shelter->position[0], shelter->position[2]).height,
                    1e-3);
    }
    assert_int_equal(kinds, WC_SHELTER_CAVE | WC_SHELTER_ROCK | WC_SHELTER_HUT);

    for (kinds = 1; kinds < 8; kinds += 3) {
        shelters_near(&world.land, -900, 400, 19000, kinds, 4, &near);
        assert_int_equal(near.count, 4);
        for (size_t rank = 0; rank < near.count; rank++) {
            size_t nearer = 0;
            VECTOR_EACH (shelter, &all)
                nearer += shelter->kind & kinds && hypot(shelter->position[0] + 900, shelter->position[2] - 400) <
                                                       near.items[rank].distance_m - 1e-6;
            assert_int_equal(nearer, rank);
        }
    }
    VECTOR_FREE(&all);
    VECTOR_FREE(&near);
    landscape_close(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_own_trigonometry_and_gamma_agree_with_libm),
        cmocka_unit_test(vector_noise_has_the_bits_of_scalar_noise_and_keeps_its_range),
        cmocka_unit_test(the_map_has_everything_and_neighbours_make_sense),
        cmocka_unit_test(every_seed_starts_on_dry_ground_and_ends_in_sea),
        cmocka_unit_test(there_is_no_step_or_crease_between_unlike_squares),
        cmocka_unit_test(the_ground_stays_within_its_stated_bounds),
        cmocka_unit_test(a_levelled_rectangle_is_exact_and_bare_and_leaves_the_rest_alone),
        cmocka_unit_test(a_heightmap_passes_through_its_samples_and_sinks_past_its_edge),
        cmocka_unit_test(the_nearest_shelters_are_those_of_a_full_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
