/* Chunks: their seams, their textures, what the patterns stand on them, and their obstacle maps. */
#include "support/landscape.h"

#include "land/pattern.h"
#include "land/shelter.h"

/* One in each quadrant, then 2,000 km out, then where squares of very different heights meet. */
static const double places[][2] = {{8192, 8192},    {-8192, 16384},       {-16384, -8192}, {8192, -8192},
                                   {1998848, 8192}, {-1417216, -1417216}, {0, -8192}};

static const float *attribute_of(const struct meshed *meshed, int attribute, size_t vertex)
{
    return meshed->mesh.attributes[attribute] + 3 * vertex;
}

/* The top of a side of the mesh and the bottom of its skirt, some metres along from the chunk's corner. They are read
 * from its triangles, so a skirt that is not drawn does not count. */
static void profile(const struct meshed *meshed, int axis, float side_m, float along_m, float *top, float *bottom)
{
    *top = -INFINITY;
    *bottom = INFINITY;
    for (uint32_t i = 0; i < meshed->mesh.index_count; i++) {
        const float *a = attribute_of(meshed, WC_POSITIONS, meshed->mesh.indices[i]);
        if (a[axis] != side_m)
            continue;
        const float *b = attribute_of(meshed, WC_POSITIONS, meshed->mesh.indices[i - i % 3 + (i + 1) % 3]);
        float share = (along_m - a[2 - axis]) / (b[2 - axis] - a[2 - axis]);
        if (b[axis] == side_m && share >= 0 && share <= 1) {
            *top = fmaxf(*top, a[1] + (b[1] - a[1]) * share);
            *bottom = fminf(*bottom, a[1] + (b[1] - a[1]) * share);
        }
    }
}

/* `low` ends, along x (axis 0) or z (axis 2), where `high` starts, and their corners are level across. */
static void check_seam(const struct meshed *low, const struct meshed *high, int axis)
{
    unsigned levels[] = {low->chunk->place.level, high->chunk->place.level};
    unsigned finer = levels[0] < levels[1] ? levels[0] : levels[1], coarser = levels[0] + levels[1] - finer;
    size_t along = axis ? 1 : CHUNK_POINTS, across = axis ? CHUNK_POINTS : 1;
    for (size_t at_m = 0; at_m <= (size_t)64 << finer; at_m += (size_t)1 << coarser) {
        size_t a = (at_m >> levels[0]) * along + 64 * across, b = (at_m >> levels[1]) * along;
        assert_true(attribute_of(low, WC_POSITIONS, a)[1] == attribute_of(high, WC_POSITIONS, b)[1]);
        assert_memory_equal(attribute_of(low, WC_NORMALS, a), attribute_of(high, WC_NORMALS, b), 12);
        assert_memory_equal(attribute_of(low, WC_COLORS, a), attribute_of(high, WC_COLORS, b), 12);
    }
    for (int step = 1; step < 64; step += 6) {
        float tops[2], bottoms[2];
        profile(low, axis, (float)(64 << levels[0]), (float)(step << finer), &tops[0], &bottoms[0]);
        profile(high, axis, 0, (float)(step << finer), &tops[1], &bottoms[1]);
        assert_true(bottoms[0] <= tops[1] + 1e-3f && bottoms[1] <= tops[0] + 1e-3f);
    }
}

static void check_seams_at(const struct landscape *world, const double place[2], int axis, unsigned low_level,
                           unsigned high_level)
{
    struct meshed low = meshed_new(world, chunk_over(place[0] - (axis == 0), place[1] - (axis == 2), low_level));
    struct meshed high = meshed_new(world, chunk_over(place[0], place[1], high_level));
    check_seam(&low, &high, axis);
    meshed_free(&low);
    meshed_free(&high);
}

TEST(chunks_of_any_two_levels_share_their_vertices_and_leave_no_crack)
{
    static const unsigned levels[][2] = {{0, 0}, {0, 1}, {1, 0}, {2, 5}, {4, 3}, {7, 0}, {6, 6}};
    struct landscape world = landscape_open("terrain: {seed: 7}");
    for (size_t p = 0; p < COUNT_OF(places); p++)
        for (size_t n = 0; n < COUNT_OF(levels); n++)
            check_seams_at(&world, places[p], (p + n) % 2 ? 2 : 0, levels[n][0], levels[n][1]);
    landscape_close(&world);
}

TEST(a_pit_between_coarse_vertices_leaves_no_crack)
{
    struct landscape world =
        landscape_open("terrain: {flat: 0, level: [{rect: [-5, 18, 5, 21], height: -300, blend: 1}]}");
    check_seams_at(&world, (double[]){0, 0}, 0, 6, 0);
    check_seams_at(&world, (double[]){0, 0}, 0, 0, 6);
    landscape_close(&world);
}

TEST(the_four_ranges_hold_each_quad_once_and_face_up)
{
    struct landscape world = landscape_open("terrain: {seed: 7}");
    unsigned used = 0;
    for (size_t p = 0; p < COUNT_OF(places); p++) {
        struct meshed meshed = meshed_new(&world, chunk_over(places[p][0] - 1, places[p][1], p % 2 ? 0 : 6));
        uint8_t halves[64 * 64] = {0};
        uint32_t end = 0;
        for (int n = 0; n < TEXTURES_IN_SET; n++) {
            assert_int_equal(meshed.ranges[n].first_index, end);
            end += meshed.ranges[n].index_count;
            used |= (unsigned)(meshed.ranges[n].index_count > 0) << n;
        }
        assert_int_equal(end, meshed.mesh.index_count);
        for (uint32_t i = 0; i < end; i += 3) {
            const float *a = attribute_of(&meshed, WC_POSITIONS, meshed.mesh.indices[i]);
            const float *b = attribute_of(&meshed, WC_POSITIONS, meshed.mesh.indices[i + 1]);
            const float *c = attribute_of(&meshed, WC_POSITIONS, meshed.mesh.indices[i + 2]);
            float up = (b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2]);
            unsigned level = meshed.chunk->place.level;
            assert_true(up >= 0);
            if (up > 0)
                halves[((int)((a[2] + b[2] + c[2]) / 3) >> level) * 64 + ((int)((a[0] + b[0] + c[0]) / 3) >> level)]++;
        }
        for (size_t i = 0; i < COUNT_OF(halves); i++)
            assert_int_equal(halves[i], 2);
        meshed_free(&meshed);
    }
    assert_int_equal(used, 0xF);
    landscape_close(&world);
}

TEST(patterns_repeat_at_their_size_and_kinds_keep_apart)
{
    struct landscape world = landscape_open("terrain: {seed: 7, pattern_size: 512}");
    unsigned alike = 0, both = 0;
    for (int64_t n = 0; n < 4096; n++) {
        int64_t i = n % 64 - 32, j = n / 64 - 32;
        struct pattern_entry entries[GRID_FRUIT_TREES + 1];
        for (enum grid grid = GRID_TREES; grid <= GRID_FRUIT_TREES; grid++) {
            entries[grid] = pattern_entry(&world.land, grid, i, j);
            struct pattern_entry again = pattern_entry(&world.land, grid, i + 64, j - 128);
            assert_memory_equal(&entries[grid], &again, sizeof again);
            alike += pattern_entry(&world.land, grid, i + 32, j).scale == again.scale;
            for (enum grid other = GRID_TREES; other < grid; other++)
                assert_true(hypotf(entries[grid].x - entries[other].x, entries[grid].z - entries[other].z) >=
                            pattern_trunk(grid).radius_m * entries[grid].scale +
                                pattern_trunk(other).radius_m * entries[other].scale);
        }
        both +=
            pattern_rank(&world.land, GRID_TREES, i, j) < 0.5f && pattern_rank(&world.land, GRID_ROCKS, i, j) < 0.5f;
        float here, row[3];
        pattern_ground_cover(&world.land, i, j, 1, 1, &here);
        pattern_ground_cover(&world.land, i - 512 - 600, j + 512, 300, 3, row);
        assert_true(here == row[2]);
    }
    assert_true(alike < 3);
    assert_near(both, 1024, 130);
    landscape_close(&world);
}

/* Counts a level's trees within a chunk of level 3, and sums their ids. Each must stand on its own chunk's ground. */
static size_t count_trees(const struct landscape *world, struct chunk_place whole, unsigned level, uint64_t *sum)
{
    size_t count = 0;
    int32_t across = 8 >> level;
    for (int32_t n = 0; n < across * across; n++) {
        struct chunk_place place = {whole.i * across + n % across, whole.j * across + n / across, level};
        struct chunk *chunk = chunk_survey(&world->land, world->library, place);
        VECTOR_EACH (batch, &chunk->batches) {
            VECTOR_EACH (instance, &batch->instances) {
                float slopes[2], spacing_m = (float)(1 << level);
                const float *at = instance->matrix + 9;
                assert_true(at[1] <= grid_height(chunk->heights, at[0] / spacing_m, at[2] / spacing_m, slopes) + 1e-3);
                count += instance->id >> 56 == GRID_TREES;
                *sum += instance->id >> 56 == GRID_TREES ? hash_number(0, instance->id) : 0;
            }
        }
        chunk_free(chunk);
    }
    return count;
}

TEST(every_level_that_draws_all_the_trees_draws_the_same_ones)
{
    struct landscape world = landscape_open("terrain: {seed: 7}");
    uint64_t sums[4] = {0};
    size_t finest = count_trees(&world, (struct chunk_place){-2, -1, 3}, 0, &sums[0]);
    assert_true(finest > 100);
    for (unsigned level = 1; level < 4; level++) {
        assert_int_equal(count_trees(&world, (struct chunk_place){-2, -1, 3}, level, &sums[level]), finest);
        assert_int_equal(sums[level], sums[0]);
    }
    landscape_close(&world);
}

TEST(the_biome_picks_the_plants_and_the_textures)
{
    static const struct {
        enum biome biome;
        enum prop tree;
        enum ground_texture texture;
    } cases[] = {{BIOME_DESERT, PROP_CACTUS, TEXTURE_SAND}, {BIOME_TAIGA, PROP_CONIFER, TEXTURE_LITTER}};
    struct landscape world = landscape_open("terrain: {seed: 7}");
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        double centre[2];
        find_square(&world.land, -1, (int)cases[n].biome, centre);
        struct chunk *chunk = chunk_survey(&world.land, world.library, chunk_over(centre[0], centre[1], 3));
        assert_int_equal(chunk->ground_textures[0], cases[n].texture);
        size_t all = 0, expected = 0;
        VECTOR_EACH (batch, &chunk->batches) {
            all += batch->instances.count;
            if (strcmp(world.library->parts.items[batch->model->first_part].material.name, prop_names[cases[n].tree]) ==
                0)
                expected += batch->instances.count;
        }
        assert_true(expected > 0 && expected > all * 8 / 10);
        chunk_free(chunk);
    }
    landscape_close(&world);
}

static uint8_t code_at(const struct obstacles *obstacles, float x, float z)
{
    return obstacles->codes[(int)z * CHUNK_QUADS + (int)x];
}

TEST(an_obstacle_map_has_the_heights_and_the_solids_that_are_drawn)
{
    struct landscape world = landscape_open("terrain: {seed: 7}");
    shelter_list shelters = {0};
    shelters_near(&world.land, 0, 0, 9000, WC_SHELTER_ALL, 3, &shelters);
    unsigned codes = 0;
    for (size_t n = 0; n < 23; n++) {
        struct chunk_place place = n < shelters.count
                                       ? chunk_over(shelters.items[n].position[0], shelters.items[n].position[2], 0)
                                       : chunk_over(-900, 100.0 * (double)n - 700, 0);
        struct obstacles *obstacles = obstacles_survey(&world.land, world.library, place.i, place.j);
        struct chunk *chunk = chunk_survey(&world.land, world.library, place);
        assert_memory_equal(obstacles->heights, chunk->heights, sizeof chunk->heights);
        size_t drawn = 0;
        VECTOR_EACH (batch, &chunk->batches) {
            VECTOR_EACH (instance, &batch->instances) {
                enum grid grid = instance->id >> 56;
                if (grid == GRID_TUFTS || grid == GRID_BERRY_BUSHES)
                    continue;
                drawn++;
                assert_int_equal(code_at(obstacles, instance->matrix[9], instance->matrix[11]),
                                 grid == GRID_SHELTERS ? WC_OBSTACLE_BUILDING
                                 : grid == GRID_ROCKS  ? WC_OBSTACLE_ROCK
                                                       : WC_OBSTACLE_TREE);
            }
        }
        assert_int_equal(obstacles->solids.count + obstacles->buildings.count, drawn);
        for (size_t i = 0; i < COUNT_OF(obstacles->codes); i++)
            codes |= 1u << obstacles->codes[i];
        chunk_free(chunk);
        obstacles_free(obstacles);
    }
    assert_int_equal(codes, 0x1F);
    VECTOR_FREE(&shelters);
    landscape_close(&world);
}

/* ---- Edits: the ground is raised by 3 m, all with z < -8 m is road, which spares only shelters, and every rock is
 * gone. ---- */

static void raise_all(UNUSED const struct edits *edits, UNUSED const int32_t (*at)[2], size_t count, float *heights)
{
    for (size_t i = 0; i < count; i++)
        heights[i] += 3;
}

static float road_to_the_north(UNUSED const struct edits *edits, UNUSED double x, double z)
{
    return z < -8 ? 0 : 1;
}

static bool is_rock(UNUSED const struct edits *edits, wc_id id)
{
    return id >> 56 == GRID_ROCKS;
}

static void make_lush(UNUSED const struct edits *edits, UNUSED int32_t i, UNUSED int32_t j, struct square *square)
{
    square->vegetation = 1;
}

static void leave_shelter(UNUSED const struct edits *edits, UNUSED wc_shelter *shelter)
{
}

static bool always_edited(UNUSED const struct edits *edits, UNUSED const struct rect *rect, float *drop_m)
{
    *drop_m = 0;
    return true;
}

TEST(edits_move_the_ground_and_what_stands_on_it)
{
    struct landscape world = landscape_open("terrain: {seed: 7}");
    struct land edited = world.land;
    edited.edits = &(struct edits){raise_all, always_edited, road_to_the_north, is_rock, leave_shelter, make_lush};
    assert_true(height_at(&edited, -500, 70) == height_at(&world.land, -500, 70) + 3);
    assert_true(site_at(&edited, -500, 70).life.vegetation == 1);
    for (int32_t j = -1; j <= 0; j++) {
        struct chunk *chunk = chunk_survey(&edited, world.library, (struct chunk_place){-3, j, 2});
        assert_true(j < 0 || chunk->batches.count > 0);
        VECTOR_EACH (batch, &chunk->batches)
            VECTOR_EACH (instance, &batch->instances)
                assert_true(instance->id >> 56 == GRID_SHELTERS ||
                            (instance->id >> 56 != GRID_ROCKS && 256.0 * j + instance->matrix[11] >= -8));
        chunk_free(chunk);
    }
    landscape_close(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_of_any_two_levels_share_their_vertices_and_leave_no_crack),
        cmocka_unit_test(a_pit_between_coarse_vertices_leaves_no_crack),
        cmocka_unit_test(the_four_ranges_hold_each_quad_once_and_face_up),
        cmocka_unit_test(patterns_repeat_at_their_size_and_kinds_keep_apart),
        cmocka_unit_test(every_level_that_draws_all_the_trees_draws_the_same_ones),
        cmocka_unit_test(the_biome_picks_the_plants_and_the_textures),
        cmocka_unit_test(an_obstacle_map_has_the_heights_and_the_solids_that_are_drawn),
        cmocka_unit_test(edits_move_the_ground_and_what_stands_on_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
