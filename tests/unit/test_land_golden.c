/* Pins what generator 1 gives. Generated land is part of saved worlds, so these hashes never change: a different
 * landscape is a new generator version, with hashes of its own. Every compiler and instruction set must match them. */
#include "support/landscape.h"

#include <inttypes.h>

#include "land/maths.h"
#include "land/pose.h"
#include "land/shelter.h"

#define PACKS                                                                                                        \
    "scatter: {packs: {p: {shape: {detail: 2, lumpy: [0.8, 0.4], squash: 0.6}, surface: {mix: ['#333', '#aaa']},"    \
    "rows: {a: {solid: 0.9, tall: 0.6}, b: {weight: 3}}, cell: 7.3, seed: 4, density: 0.7, size: [0.6, 1.4], vary: " \
    "0.1, biomes: {forest: 1, alpine: 0.5, desert: 0.8}, rules: [{q: slope, lo: 0.5, hi: 0.1}, {q: wet, lo: 1, hi: " \
    "0}]}}}"

static const char *const worlds[] = {
    "terrain: {seed: 7, generator: 1}, " PACKS,
    "terrain: {seed: -1, generator: 1, sea_level: 40, pattern_size: 200, map: {squares: [90, 61], square_size: 3000},"
    "level: [{rect: [-40, -40, 10, 10], height: 55}]}, " PACKS,
};

enum aspect {
    MAP,
    GROUND,
    CHUNKS,
    OBSTACLES,
    SCATTER,
    SHELTERS,
    MODELS,
    ASPECT_COUNT,
};

static const uint64_t golden[COUNT_OF(worlds)][ASPECT_COUNT] = {
    {0xB23A83D0CEA93179, 0x61698C688191A5B3, 0xFDA715234F1F52F1, 0x177D6B0C6040D915, 0x659617CA4DE4AAA3,
     0x205BF4CCE4FFD6C4, 0xB66E03F7E21F34B5},
    {0x2268843ACBB30441, 0x79A5CDF462AA17E8, 0xF8FCC0E042FB2329, 0xF76374311C757898, 0xD057B216A310338D,
     0x1144F57395889A4F, 0xB66E03F7E21F34B5},
};

static void hash_map(const struct land *land, uint64_t hashes[ASPECT_COUNT])
{
    uint64_t seed = 0;
    for (int n = 0; n < 5000; n++) {
        int32_t i = (int32_t)random_below(&seed, land->settings->squares[0]);
        int32_t j = (int32_t)random_below(&seed, land->settings->squares[1]);
        struct square square = square_at(land, i, j);
        struct rect rect = square_rect(land, i, j);
        struct site site = site_at(land, rect.min[0] + 0.37 * n, rect.min[1] + 0.11 * n);
        hashes[MAP] = hash_bytes(hashes[MAP], &square, sizeof square);
        hashes[GROUND] = hash_bytes(hashes[GROUND], &site, sizeof site);
    }
}

static void hash_place_of(const struct landscape *world, const double at[2], unsigned level,
                          uint64_t hashes[ASPECT_COUNT])
{
    struct chunk_place place = chunk_over(at[0], at[1], 0);
    struct meshed meshed = meshed_new(world, chunk_over(at[0], at[1], level));
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        if (meshed.mesh.attributes[attribute])
            hashes[CHUNKS] = hash_bytes(hashes[CHUNKS], meshed.mesh.attributes[attribute],
                                        sizeof(float) * attribute_widths[attribute] * meshed.mesh.vertex_count);
    hashes[CHUNKS] = hash_bytes(hashes[CHUNKS], meshed.mesh.indices, sizeof(uint32_t) * meshed.mesh.index_count);
    VECTOR_EACH (batch, &meshed.chunk->batches)
        hashes[CHUNKS] =
            hash_bytes(hashes[CHUNKS], batch->instances.items, batch->instances.count * sizeof(wc_scattered));
    meshed_free(&meshed);

    struct obstacles *obstacles = obstacles_survey(&world->land, world->library, place.i, place.j);
    hashes[OBSTACLES] = hash_bytes(hashes[OBSTACLES], obstacles->codes, sizeof obstacles->codes);
    VECTOR_EACH (solid, &obstacles->solids)
        hashes[OBSTACLES] = hash_bytes(hashes[OBSTACLES], solid, sizeof *solid);
    obstacles_free(obstacles);

    struct rect rect = chunk_rect(place);
    scattered_list list = {0};
    scatter_in(&world->land, 0, world->library->packs[0].feet, &rect, false, &list);
    VECTOR_EACH (instance, &list)
        hashes[SCATTER] = hash_bytes(hash_bytes(hashes[SCATTER], &instance->item, sizeof instance->item),
                                     instance->basis, sizeof instance->basis);
    VECTOR_FREE(&list);

    shelter_list shelters = {0};
    shelters_near(&world->land, at[0], at[1], 4000, WC_SHELTER_ALL, 5, &shelters);
    VECTOR_EACH (shelter, &shelters)
        hashes[SHELTERS] = hash_bytes(hashes[SHELTERS], shelter, sizeof *shelter);
    VECTOR_FREE(&shelters);
}

static void hash_models(const struct library *library, uint64_t *hash)
{
    VECTOR_EACH (part, &library->parts) {
        for (int attribute = WC_POSITIONS; attribute <= WC_COLORS; attribute++)
            *hash = hash_bytes(*hash, part->mesh.attributes[attribute], 3 * sizeof(float) * part->mesh.vertex_count);
        *hash = hash_bytes(*hash, part->mesh.indices, sizeof(uint32_t) * part->mesh.index_count);
    }
    VECTOR_EACH (texture, &library->textures)
        *hash = hash_bytes(*hash, texture->bytes, texture->image.byte_count);
}

static void check_golden(enum simd simd)
{
    bool all_match = true;
    for (size_t n = 0; n < COUNT_OF(worlds); n++) {
        struct landscape world = landscape_open(worlds[n]);
        world.land.simd = simd;
        uint64_t hashes[ASPECT_COUNT] = {0};
        hash_map(&world.land, hashes);
        hash_models(world.library, &hashes[MODELS]);
        hash_place_of(&world, (double[]){-1, -1}, 0, hashes);
        hash_place_of(&world, (double[]){2e6, -2e6}, 1, hashes);
        for (unsigned k = 0; k < (n == 0 ? BIOME_COUNT : 2); k++) {
            double centre[2];
            find_square(&world.land, -1, (int)k, centre);
            hash_place_of(&world, centre, k, hashes);
        }
        for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
            all_match &= hashes[aspect] == golden[n][aspect];
            if (hashes[aspect] != golden[n][aspect])
                print_error("world %zu, aspect %d: 0x%016" PRIX64 "\n", n, aspect, hashes[aspect]);
        }
        landscape_close(&world);
    }
    assert_true(all_match);
}

TEST(scalar_code_gives_the_released_land)
{
    check_golden(SIMD_SCALAR);
}

TEST(vector_code_gives_the_released_land)
{
    check_golden(cpu_simd());
}

/* Poses are in saves and in their hashes, which machines compare. */
TEST(poses_have_the_same_bits_everywhere_and_agree_with_libm)
{
    uint64_t hash = 0;
    for (uint64_t n = 0; n < 2000; n++) {
        wc_object object = {0}, again = {0};
        float basis[9], yaw_rad = 9 * swing(n, 7);
        assert_true(pose_set_scale(&object, (float[]){1 + chance(n, 4), 0.01f + chance(n, 5), 50 + chance(n, 6)}));
        pose_set_yaw(&object, yaw_rad);
        assert_true(fabs(object.rotation[1] - sin(yaw_rad / 2.0)) < 1e-6 && pose_is_by_yaw(&object));
        if (n % 4)
            assert_true(pose_set_rotation(&object, (float[]){swing(n, 0), swing(n, 1), swing(n, 2), swing(n, 3)}));
        pose_basis(&object, basis);
        assert_true(fabs(remainder(atan2((double)basis[6], basis[8]) - object.yaw_rad, TURN_RAD)) < 1e-6);
        assert_true(pose_set_rotation(&again, object.rotation));
        assert_memory_equal(again.rotation, object.rotation, sizeof again.rotation);
        hash = hash_bytes(hash_bytes(hash, object.rotation, sizeof object.rotation), basis, sizeof basis);
        hash = hash_bytes(hash, &object.yaw_rad, sizeof object.yaw_rad);
    }
    assert_int_equal(hash, 0xC398BF759235A36A);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalar_code_gives_the_released_land),
        cmocka_unit_test(vector_code_gives_the_released_land),
        cmocka_unit_test(poses_have_the_same_bits_everywhere_and_agree_with_libm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
