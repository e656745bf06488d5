/* Sound .drft files are read right, whole or in parts. */
#include "support/unit.h"

#include <stdlib.h>

#include "drft/catalog.h"
#include "drft/mesh.h"
#include "drft/validate.h"
#include "drft/writer.h"
#include "support/specimen.h"

static struct error error;

#define assert_read(call)               \
    do {                                \
        if (!(call))                    \
            fail_msg("%s", error.text); \
    } while (0)

static void assert_text(struct drft_text text, const char *expected)
{
    char *clean = drft_text_clean(text);
    assert_string_equal(clean, expected);
    free(clean);
}

static void assert_floats(const float *found, const float *expected, size_t count, float tolerance)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(found[i] - expected[i]) <= tolerance))
            fail_msg("number %zu is %.9g, not %.9g", i, found[i], expected[i]);
}

static void assert_same_mesh(const struct mesh_arrays *found, const struct mesh_arrays *expected, float tolerance)
{
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        if (found->attributes[attribute])
            assert_floats(found->attributes[attribute], expected->attributes[attribute],
                          (size_t)expected->vertex_count * attribute_widths[attribute], tolerance);
    assert_memory_equal(found->indices, expected->indices, expected->index_count * sizeof(uint32_t));
}

/* Room to decode into, full of values that no test expects. */
static struct mesh_arrays blank_mesh(uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    struct mesh_arrays mesh = specimen_mesh(vertex_count, index_count, attributes);
    memset(mesh.attributes[0], 0xFF, (size_t)((char *)(mesh.indices + index_count) - (char *)mesh.attributes[0]));
    return mesh;
}

/* A file of one mesh. */
static struct specimen file_of(const struct mesh_arrays *mesh, uint32_t flags)
{
    struct drft_writer *writer = drft_writer_new("", "");
    struct specimen file;
    drft_writer_add_mesh(writer, mesh, flags);
    file.bytes = drft_writer_finish(writer, &file.length, &error);
    assert_read(drft_table_read(&file.table, file.bytes, file.length, file.length, &error));
    drft_writer_free(writer);
    return file;
}

TEST(the_summary_counts_everything)
{
    struct specimen file = specimen_new();
    struct drft_summary s;
    assert_read(drft_validate(file.bytes, file.length, &s, &error));
    assert_text(s.head.name, "Zürich");
    assert_text(s.head.generator, "tests");
    assert_true(s.header.version_major == 1 && s.header.version_minor == 24 && s.head.unit_scale == 1);
    assert_true(s.meshes == MESH_COUNT && s.pieces == 2 && s.assemblies == 1 && s.copies == 3 && s.outlines == 2);
    assert_true(s.regions == 2 && s.levels == 3 && s.props == 3 && s.occluders == 1 && s.collision_triangles == 3);
    assert_true(s.instances == 2 && s.hulls == 2 && s.lights == 1);
    assert_true(s.materials == MESH_COUNT && s.textures == 2 && s.image_bytes == 9);
    assert_true(s.vertices == 10 * SPECIMEN_VERTICES && s.triangles == 10 * SPECIMEN_INDICES / 3);
    specimen_free(&file);
}

TEST(what_later_and_earlier_writers_leave_is_ignored)
{
    struct specimen file = specimen_new();
    file.bytes = realloc(file.bytes, file.length + 7);
    memset(file.bytes + file.length, 0xEE, 7);
    memcpy(file.bytes + 4, (uint16_t[]){2, 99, 1, 0xFFFE}, 8);
    memset(file.bytes + 20, 0xEE, 12);
    memset(specimen_chunk(&file, "MESH", 0) + 12, 0xFF, 4);
    specimen_entry(&file, "MESH", 1)[3] = 0xABCD0001;
    specimen_entry(&file, "LITE", 0)[2] += 6;
    specimen_entry(&file, "ENTS", 0)[3] = 1;
    memcpy(specimen_entry(&file, "COLL", 0), "ZZZZ", sizeof(uint32_t));
    specimen_entry(&file, "COLL", 0)[3] = 0;
    struct drft_summary summary;
    assert_read(drft_validate(file.bytes, file.length + 7, &summary, &error));
    assert_true(summary.meshes == MESH_COUNT && summary.lights == 1 && summary.hulls == 0);
    specimen_free(&file);
}

TEST(the_table_orders_outlines_by_index_and_knows_which_region_leads_a_mesh)
{
    struct specimen file = specimen_new();
    specimen_entry(&file, "LODM", 0)[3] = 9 << 16;
    struct drft_table table;
    assert_read(drft_table_read(&table, file.bytes, file.table.header.table_end, UINT64_MAX, &error));
    assert_ptr_equal(table.outlines.items[0], drft_table_find(&table, "LODM", 1));
    assert_int_equal(table.outlines.items[1]->ordinal, 1);
    assert_null(drft_table_find(&table, "LODM", 2));
    assert_null(drft_table_region_before(&table, table.meshes.items[MESH_PROTOTYPE]));
    assert_ptr_equal(drft_table_region_before(&table, table.meshes.items[MESH_PROP]), table.regions.items[0]);
    assert_ptr_equal(drft_table_region_before(&table, table.meshes.items[MESH_FAR]), table.regions.items[1]);
    drft_table_free(&table);
    specimen_free(&file);
}

TEST(meshes_come_back_as_they_were_written)
{
    static const uint32_t sizes[] = {1, 33, 2500, 66000};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        uint32_t count = sizes[i / 2], attributes = count < 10000 ? ALL_ATTRIBUTES : 0xF;
        struct mesh_arrays written = specimen_mesh(count, 3 * count, attributes);
        struct mesh_arrays found = blank_mesh(count, 3 * count, attributes);
        struct specimen file = file_of(&written, i % 2 ? DRFT_WRITE_QUANTISED : 0);
        const struct drft_chunk *chunk = file.table.meshes.items[0];
        struct drft_mesh mesh;
        float bounds[6], tolerance = i % 2 ? 1e-4f : 0;
        assert_read(drft_mesh_read(&mesh, chunk, file.bytes + chunk->offset, &error));
        assert_int_equal(mesh.attributes, attributes);
        assert_read(drft_mesh_decode(&mesh, file.bytes + chunk->offset, &found, bounds, &error));
        assert_same_mesh(&found, &written, tolerance);
        assert_floats(bounds, (float *)specimen_chunk(&file, "HEAD", 0) + 1, 6, tolerance);
        free(written.attributes[0]);
        free(found.attributes[0]);
        specimen_free(&file);
    }
}

TEST(quantised_values_follow_the_formats_formulas)
{
    const struct {
        uint32_t counts[4];
        uint32_t range, low_high[6];
        uint16_t positions[3][3], padding;
        uint32_t octahedral;
        int16_t normals[3][2];
        uint32_t constant_3, zeroes[3], constant_1, zero, octahedral_signed;
        int16_t tangents[3][2];
        uint8_t signs[4];
    } stored = {
        .counts = {3, 0, 0x40, 1},
        .range = 0x302,
        .low_high = {0xBF800000, 0, 0x40000000, 0x40400000, 0x40A00000, 0x40000000}, /* -1, 0, 2 to 3, 5, 2 */
        .positions = {{0, 0, 0}, {65535, 65535, 65535}, {13107, 13107, 9}},
        .octahedral = 0x303,
        .normals = {{0, 0}, {-32768, 0}, {32767, -32767}},
        .constant_3 = 0x301,
        .constant_1 = 0x101,
        .octahedral_signed = 0x404,
        .tangents = {{0, 32767}, {-21845, 21845}, {10922, -10922}},
        .signs = {1, 0, 2},
    };
    struct mesh_arrays found = blank_mesh(3, 0, 1 << WC_NORMALS | 1 << WC_TANGENTS);
    struct drft_mesh mesh;
    float bounds[6], third = sqrtf(1.0f / 3);
    assert_read(
        drft_mesh_read(&mesh, &(struct drft_chunk){.code = DRFT_MSHQ, .length = sizeof stored}, &stored, &error));
    assert_read(drft_mesh_decode(&mesh, &stored, &found, bounds, &error));
    assert_floats(found.attributes[WC_POSITIONS], (float[]){-1, 0, 2, 3, 5, 2, -0.2f, 1, 2}, 9, 0);
    assert_floats(found.attributes[WC_NORMALS], (float[]){0, 0, 1, -1, 0, 0, 0, 0, -1}, 9, 0);
    assert_floats(found.attributes[WC_TANGENTS],
                  (float[]){0, 1, 0, -1, -third, third, -third, 1, third, -third, third, 1}, 12, 1e-4f);
    free(found.attributes[0]);
}

/* Copies just those bytes to an odd address, for free_part(). */
static uint8_t *part_of(const uint8_t *chunk, struct drft_range range)
{
    uint8_t *room = malloc((size_t)range.length + 1);
    return memcpy(room + 1, chunk + range.offset, range.length);
}

static void free_part(const void *part)
{
    free((uint8_t *)part - 1);
}

static void decode_in_slices(const struct drft_mesh *mesh, const uint8_t *chunk, const struct mesh_arrays *out,
                             uint32_t attributes, float bounds[6])
{
    uint64_t seed = 0;
    bounds_clear(bounds);
    for (struct drft_slice slice = {0};
         slice.first_vertex < mesh->vertex_count || slice.first_index < mesh->index_count;
         slice.first_vertex += slice.vertex_count, slice.first_index += slice.index_count) {
        slice.vertex_count = (uint32_t)min_u64(random_below(&seed, 9), mesh->vertex_count - slice.first_vertex);
        slice.index_count = (uint32_t)min_u64(random_below(&seed, 20), mesh->index_count - slice.first_index);
        struct drft_range ranges[DRFT_SLICE_PARTS];
        const void *parts[DRFT_SLICE_PARTS];
        drft_slice_ranges(mesh, slice, attributes, ranges);
        for (int i = 0; i < DRFT_SLICE_PARTS; i++)
            parts[i] = part_of(chunk, ranges[i]);
        assert_read(drft_slice_decode(mesh, slice, parts, out, bounds, &error));
        for (int i = 0; i < DRFT_SLICE_PARTS; i++)
            free_part(parts[i]);
    }
}

TEST(a_mesh_read_in_parts_is_the_same_as_one_read_whole)
{
    struct mesh_arrays written = specimen_mesh(101, 300, ALL_ATTRIBUTES);
    for (int i = 0; i < 4; i++) {
        uint32_t attributes = i < 2 ? ALL_ATTRIBUTES : 1 << WC_TANGENTS, feeds = 0;
        struct specimen file = file_of(&written, i % 2 ? DRFT_WRITE_QUANTISED : 0);
        const struct drft_chunk *chunk = file.table.meshes.items[0];
        const uint8_t *bytes = file.bytes + chunk->offset;
        struct drft_mesh mesh;
        assert_read(drft_mesh_start(&mesh, chunk, &error));
        for (; mesh.wanted.length; feeds++) {
            uint8_t *part = part_of(bytes, mesh.wanted);
            assert_read(drft_mesh_feed(&mesh, part, mesh.wanted, &error));
            free_part(part);
        }
        assert_in_range(feeds, 1, i % 2 ? 1 + ATTRIBUTE_COUNT : 1);

        struct mesh_arrays sliced = blank_mesh(101, 300, attributes), whole = blank_mesh(101, 300, attributes);
        float sliced_bounds[6], whole_bounds[6];
        decode_in_slices(&mesh, bytes, &sliced, attributes, sliced_bounds);
        assert_read(drft_mesh_read(&mesh, chunk, bytes, &error));
        assert_read(drft_mesh_decode(&mesh, bytes, &whole, whole_bounds, &error));
        assert_same_mesh(&sliced, &whole, 0);
        assert_floats(sliced_bounds, whole_bounds, 6, 0);
        free(sliced.attributes[0]);
        free(whole.attributes[0]);
        specimen_free(&file);
    }
    free(written.attributes[0]);
}

TEST(drawable_indices_stop_at_the_first_triangle_that_is_not_all_there)
{
    static const uint32_t indices[] = {0, 1, 2, 2, 3, 1, 0, 9, 1, 0, 1, 2};
    assert_int_equal(drft_drawable_indices(indices, 0, 12, 2), 0);
    assert_int_equal(drft_drawable_indices(indices, 0, 5, 10), 3);
    assert_int_equal(drft_drawable_indices(indices, 3, 12, 9), 6);
    assert_int_equal(drft_drawable_indices(indices, 6, 12, 10), 12);
}

TEST(each_stage_of_a_region_needs_only_its_own_bytes)
{
    enum {
        HEAD_BYTES = 32 + 2 * 12,
        PROPS_BYTES = HEAD_BYTES + 4 + 2 * 72 + 4 + 24,
        ALL_BYTES = PROPS_BYTES + 8 + 12 * SPECIMEN_VERTICES + 4 * SPECIMEN_INDICES,
    };
    static const uint32_t stage_bytes[] = {HEAD_BYTES, PROPS_BYTES, ALL_BYTES};
    struct specimen file = specimen_new();
    const uint8_t *bytes = specimen_chunk(&file, "REGN", 0);
    struct drft_region region;
    for (enum drft_stage stage = DRFT_STAGE_HEAD; stage <= DRFT_STAGE_COLLISION; stage++) {
        for (uint32_t length = 0; length < stage_bytes[stage]; length++) {
            assert_int_equal(drft_region_read(&region, stage, bytes, length, ALL_BYTES, &error), DRFT_SHORT);
            assert_in_range(region.needed_bytes, length + 1, stage_bytes[stage]);
        }
        assert_int_equal(drft_region_read(&region, stage, bytes, stage_bytes[stage], ALL_BYTES, &error), DRFT_DONE);
        assert_int_equal(region.needed_bytes, stage_bytes[stage]);
    }
    assert_true(region.id == 7 && region.bounds[1] == -40 && region.level_count == 2);
    assert_true(drft_level_next(region.levels)->error_m == 4 && region.levels->meshes[0] == MESH_ASSEMBLY);
    const struct drft_group *second = drft_group_next(region.props.first);
    assert_true(region.props.count == 2 && second->mesh == MESH_OTHER_PROP && second->matrices[13] == 9);
    assert_true(region.occluder_count == 1 && region.occluders[5] == 6);
    assert_true(region.collision.vertex_count == SPECIMEN_VERTICES &&
                region.collision.indices[SPECIMEN_INDICES - 1] == 4);
    specimen_free(&file);
}

TEST(the_catalog_gives_each_mesh_its_role_whatever_comes_first)
{
    static const uint8_t roles[MESH_COUNT] = {DRFT_UNCLAIMED, DRFT_UNCLAIMED, DRFT_PROTOTYPE, DRFT_PIECE, DRFT_PIECE,
                                              DRFT_LEVEL,     DRFT_LEVEL,     DRFT_PROP,      DRFT_PROP,  DRFT_LEVEL};
    struct specimen file = specimen_new();
    struct drft_catalog catalog;
    assert_read(drft_catalog_start(&catalog, &file.table, &error));
    for (uint32_t i = 2; i-- > 0;) {
        struct drft_region region;
        uint32_t length = file.table.regions.items[i]->length;
        drft_region_read(&region, DRFT_STAGE_PROPS, specimen_chunk(&file, "REGN", i), length, length, &error);
        assert_read(drft_catalog_add_region(&catalog, i, &region, &error));
        assert_read(drft_catalog_add_props(&catalog, i, &region, &error));
    }
    assert_read(drft_catalog_add(&catalog, file.table.instances, specimen_chunk(&file, "INST", 0), &error));
    assert_read(drft_catalog_add(&catalog, file.table.kit, specimen_chunk(&file, "KITS", 0), &error));
    memset(file.bytes, 0, file.length);

    for (int mesh = 0; mesh < MESH_COUNT; mesh++)
        assert_int_equal(catalog.claims[mesh].role, roles[mesh]);
    assert_true(catalog.claims[MESH_COARSE].level == 1 && catalog.claims[MESH_FAR].region == 1);
    const struct drft_region_head *head = &catalog.regions[0];
    assert_true(head->id == 7 && head->errors_m[1] == 4 && head->meshes[head->starts[1]] == MESH_COARSE);
    assert_true(catalog.instances.count == 1 && catalog.instances.first->matrices[16 + 12] == 8);
    drft_catalog_free(&catalog);
    specimen_free(&file);
}

TEST(hulls_lights_and_images_are_read)
{
    struct specimen file = specimen_new();
    struct drft_hulls hulls;
    assert_read(drft_hulls_read(&hulls, specimen_chunk(&file, "COLL", 0), file.table.hulls->length, &error));
    assert_true(hulls.count == 2 && hulls.starts[1] == 4 && hulls.points[3 * 4 + 2] == 3);

    struct drft_lights lights;
    assert_read(drft_lights_read(&lights, specimen_chunk(&file, "LITE", 0), file.table.lights->length, &error));
    assert_true(lights.count == 1 && lights.items[0].kind == WC_LIGHT_SPOT && lights.items[0].range_m == 9);
    assert_text(lights.names[lights.items[0].name], "lamp");
    drft_lights_free(&lights);

    /* Old files end with the image, padded or not. */
    const uint8_t *bytes = specimen_chunk(&file, "TEXS", 1);
    for (uint32_t length = 21; length <= 32; length++) {
        struct drft_texture texture;
        assert_read(drft_texture_read(&texture, bytes, length, &error));
        assert_true(texture.codec == WC_CODEC_PNG && texture.height == 3 && texture.image_bytes == 5);
        assert_text(drft_texture_name(&texture, bytes + texture.tail_offset), length < 31 ? "" : "odd");
    }
    specimen_free(&file);
}

TEST(a_material_field_that_does_not_fit_in_the_stride_takes_its_default)
{
    uint32_t stored[2 + 30 + 2];
    for (uint32_t words = 1; words <= 30; words++) {
        /* Word n of the entry holds n, and the name follows it. */
        memcpy(stored, (uint32_t[]){1, 4 * words}, 8);
        for (uint32_t n = 0; n < words; n++)
            stored[2 + n] = n;
        memcpy(stored + 2 + words, "\3\0\0\0a\xFFz", 8);
        struct drft_materials materials;
        assert_read(drft_materials_read(&materials, stored, 4 * words + 16, 1, 15, &error));
        struct drft_material found = drft_material_of(&materials, 0);
        assert_true(found.values.color[1] == (words >= 3 ? 0x1p-149f : 0.8f));
        assert_true(found.values.opacity == (words > 9 ? 9 * 0x1p-149f : 1));
        assert_int_equal(found.albedo, words > 10 ? 10 : -1);
        assert_int_equal(found.normal_map, words > 12 ? 12 : -1);
        assert_int_equal(found.orm_map, words > 13 ? 13 : -1);
        assert_int_equal(found.emissive_map, words > 14 ? 14 : -1);
        assert_int_equal(found.values.flags, words > 19 ? WC_MATERIAL_BLEND | WC_MATERIAL_DOUBLE_SIDED : 0);
        assert_true(found.values.tint[0] == (words >= 25 ? 22 * 0x1p-149f : 1));
        assert_text(found.name, "a\uFFFDz");
        drft_materials_free(&materials);
    }
}

TEST(materials_do_without_names_maps_or_entries)
{
    struct specimen file = specimen_new();
    uint8_t *bytes = specimen_chunk(&file, "MATL", 0);
    memcpy(bytes + 8 + 40, &(int32_t){-7}, 4);
    struct drft_materials materials;
    assert_read(drft_materials_read(&materials, bytes, 8 + 100 * MESH_COUNT + 7, MESH_COUNT, 2, &error));
    struct drft_material found = drft_material_of(&materials, MESH_PLAIN);
    assert_true(found.albedo == -1 && found.orm_map == 1 && found.values.frost == 0.5f);
    assert_text(found.name, "");
    drft_materials_free(&materials);
    assert_int_equal(drft_material_of(&materials, MESH_PLAIN).values.flags, WC_MATERIAL_DEFAULT);
    specimen_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_counts_everything),
        cmocka_unit_test(what_later_and_earlier_writers_leave_is_ignored),
        cmocka_unit_test(the_table_orders_outlines_by_index_and_knows_which_region_leads_a_mesh),
        cmocka_unit_test(meshes_come_back_as_they_were_written),
        cmocka_unit_test(quantised_values_follow_the_formats_formulas),
        cmocka_unit_test(a_mesh_read_in_parts_is_the_same_as_one_read_whole),
        cmocka_unit_test(drawable_indices_stop_at_the_first_triangle_that_is_not_all_there),
        cmocka_unit_test(each_stage_of_a_region_needs_only_its_own_bytes),
        cmocka_unit_test(the_catalog_gives_each_mesh_its_role_whatever_comes_first),
        cmocka_unit_test(hulls_lights_and_images_are_read),
        cmocka_unit_test(a_material_field_that_does_not_fit_in_the_stride_takes_its_default),
        cmocka_unit_test(materials_do_without_names_maps_or_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
