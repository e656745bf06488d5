/* Expansion against the format's formulas in doubles, and each vector kernel against the scalar one. */
#include "support/unit.h"

#include <float.h>
#include <stdlib.h>

#include "geometry/attribute.h"
#include "geometry/compact_assembly.h"

enum {
    PIECES = 8,
    SURFACES = 3,
    MAX_COPIES = 80,
    EVERY_ATTRIBUTE = 0x67FF, /* that an assembly can have */
    UNWRITTEN = 0xA5,
    SPARE_BYTES = 256,
};

struct kit {
    struct mesh_arrays meshes[PIECES];
    void *blocks[PIECES];
    struct map pieces;
    wc_surface surfaces[SURFACES];
    wc_copy copies[MAX_COPIES];
    struct assembly assembly;
};

struct result {
    uint8_t *block;
    size_t length;
    struct mesh_arrays mesh;
    float bounds[6];
    bool expanded;
    struct error error;
};

static void randomise(uint64_t *seed, float *values, size_t count, double low, double high)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_between(seed, low, high);
}

/* Call it again after changing the piece's mesh. */
static void make_piece(struct kit *kit, uint32_t n)
{
    struct error error;
    piece_free(map_get(&kit->pieces, n));
    map_put(&kit->pieces, n, piece_new(&kit->meshes[n], &error));
}

/* As most pieces have them: of length 1, and at right angles. */
static void put_sound_directions(float normal[3], float tangent[3], uint64_t *seed)
{
    float across = (float)random_between(seed, -1, 1), up = (float)random_between(seed, -1, 1);
    float x = across, z = sqrtf(1 - across * across), flat = sqrtf(1 - up * up);
    memcpy(normal, (float[]){x * flat, up, z * flat}, sizeof(float[3]));
    memcpy(tangent, (float[]){z, 0, -x}, sizeof(float[3]));
}

static void add_piece(struct kit *kit, uint32_t n, uint32_t vertex_count, uint64_t *seed)
{
    uint32_t index_count = vertex_count ? 3 * (uint32_t)random_below(seed, 20) : 0;
    kit->blocks[n] = malloc(mesh_block_bytes(vertex_count, index_count, ALL_ATTRIBUTES));
    struct mesh_arrays mesh = mesh_block_start(kit->blocks[n], vertex_count, index_count, ALL_ATTRIBUTES);
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        randomise(seed, mesh.attributes[attribute], (size_t)vertex_count * attribute_widths[attribute], -2, 2);
    for (size_t i = 0; i < vertex_count; i++) {
        mesh.attributes[WC_TANGENTS][4 * i + 3] = random_below(seed, 2) ? 1 : -1;
        if (n % 2) {
            put_sound_directions(mesh.attributes[WC_NORMALS] + 3 * i, mesh.attributes[WC_TANGENTS] + 4 * i, seed);
            continue;
        }
        if (!random_below(seed, 10))
            memset(mesh.attributes[WC_NORMALS] + 3 * i, 0, sizeof(float[3]));
        if (!random_below(seed, 10))
            memset(mesh.attributes[WC_TANGENTS] + 4 * i, 0, sizeof(float[3]));
    }
    for (size_t i = 0; i < index_count; i++)
        mesh.indices[i] = (uint32_t)random_below(seed, vertex_count);
    kit->meshes[n] = mesh;
    make_piece(kit, n);
}

/* Sheared and often mirrored, but far from flat. */
static wc_copy random_copy(uint64_t *seed)
{
    wc_copy copy = {.piece = (uint32_t)random_below(seed, PIECES)};
    randomise(seed, copy.matrix, 9, -1, 1);
    for (int k = 0; k < 3; k++)
        copy.matrix[4 * k] += random_below(seed, 2) ? 4 : -4;
    randomise(seed, copy.u_stretch, 3, -3, 3);
    randomise(seed, copy.v_stretch, 3, -3, 3);
    randomise(seed, copy.uv_offset, 2, -3, 3);
    return copy;
}

/* The same as `copy`, or the same but for one number. */
static wc_copy near_twin(wc_copy copy, uint64_t *seed)
{
    uint64_t change = random_below(seed, 36);
    if (change < 9)
        copy.matrix[change] += 0.0625f;
    else if (change < 12)
        copy.u_stretch[change - 9] += 1;
    else if (change < 15)
        copy.v_stretch[change - 12] += 1;
    else if (change < 17)
        copy.uv_offset[change - 15] += 1;
    else if (change == 17)
        copy.piece = (copy.piece + 1) % PIECES;
    return copy;
}

static struct kit *kit_new(uint64_t seed)
{
    static const uint32_t sizes[] = {0, 1, 3, 4, 7, 8, 9, 15, 16, 17, 24, 24, 44, 131};
    struct kit *kit = calloc(1, sizeof *kit);
    seed <<= 32;
    for (uint32_t n = 0; n < PIECES; n++)
        add_piece(kit, n, n ? sizes[random_below(&seed, COUNT_OF(sizes))] : 24, &seed);
    randomise(&seed, (float *)kit->surfaces, 12 * SURFACES, 0, 1);
    uint32_t count = (uint32_t)random_below(&seed, random_below(&seed, 2) ? MAX_COPIES : 4);
    for (uint32_t i = 0; i < MAX_COPIES; i++) {
        wc_copy *copy = &kit->copies[i];
        *copy =
            i && random_below(&seed, 2) ? near_twin(kit->copies[random_below(&seed, i)], &seed) : random_copy(&seed);
        copy->surface = i && random_below(&seed, 2) ? copy[-1].surface : (uint32_t)random_below(&seed, SURFACES);
        randomise(&seed, copy->matrix + 9, 3, -100, 100);
    }
    kit->assembly = (struct assembly){EVERY_ATTRIBUTE, SURFACES, count, kit->surfaces, kit->copies};
    return kit;
}

/* Of copies of one piece of 24 vertices, which all have this matrix. */
static struct kit *kit_of_copies(uint32_t count, const float matrix[12])
{
    struct kit *kit = kit_new(0);
    kit->assembly.copy_count = count;
    for (uint32_t i = 0; i < count; i++) {
        kit->copies[i].piece = 0;
        memcpy(kit->copies[i].matrix, matrix, sizeof(float[12]));
    }
    return kit;
}

static void kit_free(struct kit *kit)
{
    for (uint32_t n = 0; n < PIECES; n++) {
        piece_free(map_get(&kit->pieces, n));
        free(kit->blocks[n]);
    }
    map_free(&kit->pieces);
    free(kit);
}

/* Into a block that starts `skew` bytes past its proper alignment. */
static struct result expand(const struct kit *kit, enum simd simd, uint32_t attributes, size_t skew)
{
    struct result result = {0};
    struct assembly_size size;
    assert_true(assembly_measure(&kit->assembly, &kit->pieces, &size, &result.error));
    result.length = mesh_block_bytes(size.vertex_count, size.index_count, attributes) + SPARE_BYTES;
    result.block = memset(aligned_alloc(ARRAY_ALIGNMENT, result.length), UNWRITTEN, result.length);
    result.mesh = mesh_block_start(result.block + skew, size.vertex_count, size.index_count, attributes);
    result.expanded = assembly_expand(&kit->assembly, &kit->pieces, simd, &result.mesh, result.bounds, &result.error);
    return result;
}

struct triple {
    double v[3];
};

static struct triple triple_of(const float *v)
{
    return (struct triple){{v[0], v[1], v[2]}};
}

static struct triple cross(struct triple a, struct triple b)
{
    return (struct triple){
        {a.v[1] * b.v[2] - a.v[2] * b.v[1], a.v[2] * b.v[0] - a.v[0] * b.v[2], a.v[0] * b.v[1] - a.v[1] * b.v[0]}};
}

static double dot(struct triple a, struct triple b)
{
    return a.v[0] * b.v[0] + a.v[1] * b.v[1] + a.v[2] * b.v[2];
}

static struct triple unit(struct triple a, double sign)
{
    double scale = dot(a, a) > 0 ? copysign(1, sign) / sqrt(dot(a, a)) : 0;
    return (struct triple){{a.v[0] * scale, a.v[1] * scale, a.v[2] * scale}};
}

static struct triple times(const struct triple columns[3], struct triple a)
{
    struct triple sum;
    for (int k = 0; k < 3; k++)
        sum.v[k] = columns[0].v[k] * a.v[0] + columns[1].v[k] * a.v[1] + columns[2].v[k] * a.v[2];
    return sum;
}

static double stretched(const float stretch[3], struct triple a)
{
    return hypot(hypot(stretch[0] * a.v[0], stretch[1] * a.v[1]), stretch[2] * a.v[2]);
}

static void assert_close(const float *found, const double *expected, size_t count, double tolerance)
{
    for (size_t k = 0; k < count; k++)
        if (!(fabs(found[k] - expected[k]) <= tolerance))
            fail_msg("component %zu is %.9g, not %.9g", k, found[k], expected[k]);
}

/* Vertex `i` of the copy's piece, which is vertex `at` of the result. */
static void check_vertex(const struct kit *kit, const wc_copy *copy, size_t i, float *const *out, size_t at)
{
    float *const *in = kit->meshes[copy->piece].attributes;
    const struct triple m[3] = {triple_of(copy->matrix), triple_of(copy->matrix + 3), triple_of(copy->matrix + 6)};
    const struct triple cofactors[3] = {cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])};
    double determinant = dot(m[0], cofactors[0]), w = in[WC_TANGENTS][4 * i + 3];
    struct triple n = triple_of(in[WC_NORMALS] + 3 * i), t = triple_of(in[WC_TANGENTS] + 4 * i);

    struct triple p = times(m, triple_of(in[WC_POSITIONS] + 3 * i));
    double size = sqrt(dot(m[0], m[0]) + dot(m[1], m[1]) + dot(m[2], m[2]));
    for (int k = 0; k < 3; k++)
        p.v[k] += copy->matrix[9 + k];
    assert_close(out[WC_POSITIONS] + 3 * at, p.v, 3, 3e-7 * (size + sqrt(dot(p, p))));
    assert_close(out[WC_NORMALS] + 3 * at, unit(times(cofactors, n), determinant).v, 3, 2e-6);
    assert_close(out[WC_TANGENTS] + 4 * at, unit(times(m, t), 1).v, 3, 2e-6);
    assert_true(out[WC_TANGENTS][4 * at + 3] == (determinant < 0 ? -w : w));
    const double uv[] = {in[WC_UVS][2 * i] * stretched(copy->u_stretch, unit(t, 1)) + copy->uv_offset[0],
                         in[WC_UVS][2 * i + 1] * stretched(copy->v_stretch, unit(cross(n, t), w)) + copy->uv_offset[1]};
    assert_close(out[WC_UVS] + 2 * at, uv, 2, 5e-6);
    assert_memory_equal(out[WC_CHANNEL] + 4 * at, in[WC_CHANNEL] + 4 * i, sizeof(float[4]));

    const wc_surface *surface = &kit->surfaces[copy->surface];
    assert_memory_equal(out[WC_COLORS] + 3 * at, surface->color, sizeof surface->color);
    assert_memory_equal(out[WC_EMISSIVE_COLOR] + 3 * at, surface->emissive_color, sizeof surface->emissive_color);
    assert_true(out[WC_EMISSIVE][at] == surface->emissive && out[WC_SPECULAR][at] == surface->specular);
    assert_true(out[WC_ROUGHNESS][at] == surface->roughness && out[WC_GRAIN][at] == surface->grain);
    assert_true(out[WC_RELIEF][at] == surface->relief && out[WC_LAYERS][at] == surface->layer);
}

static void check_against_formulas(const struct kit *kit, enum simd simd)
{
    struct result result = expand(kit, simd, EVERY_ATTRIBUTE, 0);
    assert_true(result.expanded);
    uint32_t vertices = 0, indices = 0;
    for (const wc_copy *copy = kit->copies; copy < kit->copies + kit->assembly.copy_count; copy++) {
        const struct mesh_arrays *piece = &kit->meshes[copy->piece];
        for (uint32_t i = 0; i < piece->vertex_count; i++)
            check_vertex(kit, copy, i, result.mesh.attributes, vertices + i);
        const float *m = copy->matrix;
        bool mirrors = dot(triple_of(m), cross(triple_of(m + 3), triple_of(m + 6))) < 0;
        for (uint32_t i = 0; i < piece->index_count; i++) {
            uint32_t corner = mirrors ? (3 - i % 3) % 3 : i % 3;
            assert_int_equal(result.mesh.indices[indices + i], vertices + piece->indices[i - i % 3 + corner]);
        }
        vertices += piece->vertex_count;
        indices += piece->index_count;
    }
    assert_int_equal(result.mesh.vertex_count, vertices);
    assert_int_equal(result.mesh.index_count, indices);
    free(result.block);
}

static void check_both_against_formulas(struct kit *kit)
{
    check_against_formulas(kit, SIMD_SCALAR);
    check_against_formulas(kit, cpu_simd());
    kit_free(kit);
}

TEST(expansion_follows_the_formulas)
{
    for (uint64_t seed = 0; seed < 60; seed++)
        check_both_against_formulas(kit_new(seed));
}

TEST(directions_survive_matrices_of_any_size)
{
    static const float scales[][3] = {
        {2e-4f, 2e-4f, -2e-4f}, {1e30f, 1e30f, 1e30f}, {1e-6f, 1e6f, 1}, {-1e8f, 1e-8f, 1e-8f}, {1e20f, 1e20f, 1e5f}};
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        check_both_against_formulas(
            kit_of_copies(2, (float[12]){0, scales[i][0], 0, 0, 0, scales[i][1], scales[i][2]}));
}

TEST(directions_of_any_length_are_normalised)
{
    static const float lengths[] = {1e-40f, 1e-25f, 1e25f, 1e38f};
    for (size_t n = 0; n < COUNT_OF(lengths); n++) {
        struct kit *kit = kit_of_copies(2, (float[12]){2, 0, 0, 1, 3, 0, 0, 0, 4});
        for (size_t i = 0; i < 3 * kit->meshes[0].vertex_count; i++) {
            kit->meshes[0].attributes[WC_NORMALS][i] *= lengths[n];
            kit->meshes[0].attributes[WC_TANGENTS][i / 3 * 4 + i % 3] *= lengths[n];
        }
        make_piece(kit, 0);
        check_both_against_formulas(kit);
    }
}

TEST(a_direction_that_is_not_finite_becomes_zero)
{
    struct kit *kit = kit_of_copies(1, (float[12]){1, 0, 0, 0, 1, 0, 0, 0, 1});
    kit->meshes[0].attributes[WC_NORMALS][1] = NAN;
    kit->meshes[0].attributes[WC_TANGENTS][2] = INFINITY;
    make_piece(kit, 0);
    struct result result = expand(kit, cpu_simd(), EVERY_ATTRIBUTE, 0);
    assert_close(result.mesh.attributes[WC_NORMALS], (double[3]){0}, 3, 0);
    assert_close(result.mesh.attributes[WC_TANGENTS], (double[3]){0}, 3, 0);
    free(result.block);
    kit_free(kit);
}

/* Whole blocks are compared, so neither may write where the other does not. */
TEST(vector_code_gives_the_same_bytes_for_any_choice_of_attributes)
{
    for (uint64_t seed = 0; seed < 600; seed++) {
        struct kit *kit = kit_new(seed);
        uint32_t wanted = seed % 2 ? ALL_ATTRIBUTES : 1 | (uint32_t)(hash_number(2, seed) & ALL_ATTRIBUTES);
        if (seed % 5 == 0)
            kit->assembly.attributes &= 0xF | (uint32_t)hash_number(3, seed);
        size_t skew = seed % 7 ? 0 : 8;
        struct result scalar = expand(kit, SIMD_SCALAR, wanted, skew), vector = expand(kit, cpu_simd(), wanted, skew);
        assert_true(scalar.expanded && vector.expanded);
        assert_memory_equal(scalar.block, vector.block, scalar.length);
        assert_memory_equal(scalar.bounds, vector.bounds, sizeof scalar.bounds);
        free(scalar.block);
        free(vector.block);
        kit_free(kit);
    }
}

TEST(nothing_is_written_outside_the_assemblys_arrays)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct kit *kit = kit_new(seed);
        kit->assembly.attributes &= ~(1u << WC_GRAIN | 1u << WC_CHANNEL);
        struct result result = expand(kit, cpu_simd(), ALL_ATTRIBUTES, 0);
        for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
            if (has_attribute(kit->assembly.attributes, attribute))
                memset(result.mesh.attributes[attribute], UNWRITTEN,
                       sizeof(float) * attribute_widths[attribute] * result.mesh.vertex_count);
        memset(result.mesh.indices, UNWRITTEN, sizeof(uint32_t) * result.mesh.index_count);
        for (size_t i = sizeof(struct mesh_record); i < result.length; i++)
            assert_int_equal(result.block[i], UNWRITTEN);
        free(result.block);
        kit_free(kit);
    }
}

TEST(bounds_are_those_of_the_positions_and_lie_within_the_estimate)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct kit *kit = kit_new(seed);
        struct result result = expand(kit, cpu_simd(), 1 << WC_POSITIONS, 0);
        float estimate[6];
        assert_true(assembly_bounds(&kit->assembly, &kit->pieces, estimate, &result.error));
        for (int k = 0; k < 3; k++) {
            float low = INFINITY, high = -INFINITY;
            for (size_t i = 0; i < result.mesh.vertex_count; i++) {
                low = fminf(low, result.mesh.attributes[WC_POSITIONS][3 * i + k]);
                high = fmaxf(high, result.mesh.attributes[WC_POSITIONS][3 * i + k]);
            }
            assert_true(result.bounds[k] == low && result.bounds[k + 3] == high);
            assert_true(estimate[k] <= low && estimate[k + 3] >= high);
        }
        free(result.block);
        kit_free(kit);
    }
}

/* A mesh's id stands for its contents on any machine. The hash is that of the scalar code on x86-64. */
TEST(every_processor_and_compiler_gives_the_same_bytes)
{
    uint64_t hash = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct kit *kit = kit_new(seed);
        struct result result = expand(kit, cpu_simd(), EVERY_ATTRIBUTE, 0);
        size_t skipped = sizeof(struct mesh_record);
        hash = hash_bytes(hash, result.block + skipped, result.length - skipped);
        free(result.block);
        kit_free(kit);
    }
    assert_int_equal(hash, 0xC86A0960472A3F3u);
}

TEST(a_copy_that_leaves_the_range_of_floats_is_refused)
{
    const enum simd kinds[] = {SIMD_SCALAR, cpu_simd()};
    struct kit *kit = kit_of_copies(4, (float[12]){1e33f, 0, 0, 0, 1, 0, 0, 0, 1});
    for (size_t i = 0; i < 2 * COUNT_OF(kinds); i++) {
        bool overflows = i % 2;
        kit->copies[2].matrix[9] = overflows ? FLT_MAX : FLT_MAX / 2;
        struct result result = expand(kit, kinds[i / 2], EVERY_ATTRIBUTE, 0);
        assert_int_equal(result.expanded, !overflows);
        if (overflows)
            assert_string_equal(result.error.text, "copy 2 puts piece 0 at positions that are not finite");
        free(result.block);
    }
    kit_free(kit);
}

TEST(a_piece_must_have_what_its_assembly_takes_from_it)
{
    static const int taken[] = {WC_UVS, WC_TANGENTS, WC_CHANNEL};
    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        struct kit *kit = kit_of_copies(1, (float[12]){1, 0, 0, 0, 1, 0, 0, 0, 1});
        kit->meshes[0].attributes[taken[i]] = NULL;
        make_piece(kit, 0);
        struct error error;
        assert_false(assembly_measure(&kit->assembly, &kit->pieces, &(struct assembly_size){0}, &error));
        assert_contains(error.text, attribute_name(taken[i]));
        kit_free(kit);
    }
}

TEST(copies_times_piece_size_is_limited_without_wrapping)
{
    static wc_copy copies[4097];
    struct piece largest = {.vertex_count = PIECE_MAX_VERTICES, .attributes = PIECE_ATTRIBUTES};
    struct map pieces = {0};
    map_put(&pieces, 0, &largest);
    struct assembly_size size;
    struct error error;
    assert_true(assembly_measure(&(struct assembly){.copy_count = 32, .copies = copies}, &pieces, &size, &error));
    assert_false(assembly_measure(&(struct assembly){.copy_count = 33, .copies = copies}, &pieces, &size, &error));
    assert_false(assembly_measure(&(struct assembly){.copy_count = 4097, .copies = copies}, &pieces, &size, &error));
    assert_contains(error.text, "would expand to 4296015872 vertices");
    map_free(&pieces);
}

/* ---- Compact meshes. tests/scenario/test_compact.py holds them against floats. ---- */

/* Of its draws, and of its block with the padding. */
static uint64_t hash_compact(const struct kit *kit, uint64_t seed, enum simd simd)
{
    struct mesh_material material = {material_default(), "name"};
    material.values.normal_map = seed % 2;
    material.values.flags = seed % 3 ? 0 : WC_MATERIAL_BLEND;
    struct compact_plan plan = {&kit->assembly, &kit->pieces, &material};
    struct error error;
    uint32_t mask = seed % 4 ? ALL_ATTRIBUTES : (uint32_t)hash_number(0, seed);
    assert_true(compact_plan_make(&plan, attributes_in_format(mask, WC_GEOMETRY_COMPACT), &error));
    size_t length = plan.bytes + SPARE_BYTES;
    uint8_t *block = memset(aligned_alloc(ARRAY_ALIGNMENT, length), UNWRITTEN, length);
    wc_draw draws[SURFACES];
    assert_true(compact_plan_expand(&plan, simd, block, (wc_draw){0}, draws, &error));
    uint64_t hash = hash_bytes(hash_bytes(0, block, length), draws, plan.parts.count * sizeof *draws);
    for (size_t i = plan.bytes; i < length; i++)
        assert_int_equal(block[i], UNWRITTEN);
    free(block);
    compact_plan_free(&plan);
    return hash;
}

/* The scalar code writes a vertex at a time, so equal padding shows that no vector step has run past an array. The hash
 * is that of the scalar code on x86-64. */
TEST(every_kernel_gives_the_same_compact_bytes)
{
    uint64_t hash = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct kit *kit = kit_new(seed);
        uint64_t scalar = hash_compact(kit, seed, SIMD_SCALAR);
        assert_int_equal(hash_compact(kit, seed, cpu_simd()), scalar);
        hash = hash_number(hash, scalar);
        kit_free(kit);
    }
    assert_int_equal(hash, 0xB6899176A37ED43Au);
}

TEST(a_compact_copy_that_leaves_the_range_of_floats_is_refused)
{
    struct kit *kit = kit_of_copies(4, (float[12]){1e33f, 0, 0, 0, 1, 0, 0, 0, 1});
    kit->copies[2].matrix[9] = FLT_MAX;
    struct mesh_material material = {material_default(), ""};
    struct compact_plan plan = {&kit->assembly, &kit->pieces, &material};
    struct error error;
    assert_true(compact_plan_make(&plan, attributes_in_format(ALL_ATTRIBUTES, WC_GEOMETRY_COMPACT), &error));
    void *block = aligned_alloc(ARRAY_ALIGNMENT, plan.bytes);
    wc_draw draws[SURFACES];
    assert_false(compact_plan_expand(&plan, cpu_simd(), block, (wc_draw){0}, draws, &error));
    assert_string_equal(error.text, "copy 2 puts piece 0 at positions that are not finite");
    free(block);
    compact_plan_free(&plan);
    kit_free(kit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expansion_follows_the_formulas),
        cmocka_unit_test(directions_survive_matrices_of_any_size),
        cmocka_unit_test(directions_of_any_length_are_normalised),
        cmocka_unit_test(a_direction_that_is_not_finite_becomes_zero),
        cmocka_unit_test(vector_code_gives_the_same_bytes_for_any_choice_of_attributes),
        cmocka_unit_test(nothing_is_written_outside_the_assemblys_arrays),
        cmocka_unit_test(bounds_are_those_of_the_positions_and_lie_within_the_estimate),
        cmocka_unit_test(every_processor_and_compiler_gives_the_same_bytes),
        cmocka_unit_test(a_copy_that_leaves_the_range_of_floats_is_refused),
        cmocka_unit_test(a_piece_must_have_what_its_assembly_takes_from_it),
        cmocka_unit_test(copies_times_piece_size_is_limited_without_wrapping),
        cmocka_unit_test(every_kernel_gives_the_same_compact_bytes),
        cmocka_unit_test(a_compact_copy_that_leaves_the_range_of_floats_is_refused),
    };
    print_message("kernel: %s\n", simd_name(cpu_simd()));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
