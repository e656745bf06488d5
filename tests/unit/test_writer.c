/* Whatever the writer is given comes back through the reader. */
#include "drft/writer.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "drft/markers.h"
#include "drft/material_names.h"
#include "drft/mesh.h"
#include "drft/region.h"
#include "drft/validate.h"
#include "support/unit.h"

struct file {
    uint8_t *bytes;
    struct drft_table table;
    struct drft_summary summary;
};

static struct file finish(struct drft_writer *writer)
{
    struct file file = {0};
    struct error error;
    size_t length;
    file.bytes = drft_writer_finish(writer, &length, &error);
    if (!file.bytes || !drft_validate(file.bytes, length, &file.summary, &error) ||
        !drft_table_read(&file.table, file.bytes, length, length, &error)) {
        fail_msg("%s", error.text);
        abort(); /* cmocka does not declare that it never returns */
    }
    assert_int_equal(file.table.header.total_bytes, length);
    return file;
}

static void close_file(struct file *file, struct drft_writer *writer)
{
    drft_table_free(&file->table);
    free(file->bytes);
    drft_writer_free(writer);
}

static void assert_codes(const struct file *file, const char *expected)
{
    char codes[256] = "";
    for (size_t i = 0; i < file->table.header.chunk_count; i++)
        snprintf(codes + strlen(codes), sizeof codes - strlen(codes), "%s%.4s", i ? " " : "",
                 (const char *)&file->table.chunks[i].code);
    assert_string_equal(codes, expected);
}

static void assert_text(struct drft_text text, const char *expected)
{
    assert_int_equal(text.length, strlen(expected));
    assert_memory_equal(text.bytes, expected, text.length);
}

static struct mesh_arrays new_mesh(uint32_t vertex_count, uint32_t index_count)
{
    struct mesh_arrays mesh = {vertex_count, index_count, {NULL}, memory_new(index_count, sizeof(uint32_t))};
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        mesh.attributes[attribute] = memory_new(vertex_count, attribute_widths[attribute] * sizeof(float));
    return mesh;
}

static void free_mesh(struct mesh_arrays *mesh)
{
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        free(mesh->attributes[attribute]);
    free(mesh->indices);
}

static bool is_whole_numbers(int attribute)
{
    return attribute == WC_LAYERS || attribute == WC_JOINTS || attribute == WC_JOINTS2;
}

static struct mesh_arrays random_mesh(uint64_t seed, uint32_t vertex_count)
{
    struct mesh_arrays mesh = new_mesh(vertex_count, 33);
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
        size_t width = attribute_widths[attribute];
        for (float *v = mesh.attributes[attribute]; v < mesh.attributes[attribute] + width * vertex_count; v += width) {
            for (size_t k = 0; k < width; k++)
                v[k] =
                    is_whole_numbers(attribute) ? (float)random_below(&seed, 200) : (float)random_between(&seed, -3, 3);
            if (attribute != WC_NORMALS && attribute != WC_TANGENTS)
                continue;
            float length = sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
            for (size_t k = 0; k < width; k++)
                v[k] /= k < 3 ? length : fabsf(v[k]);
        }
    }
    for (uint32_t i = 0; i < mesh.index_count; i++)
        mesh.indices[i] = i ? (uint32_t)random_below(&seed, vertex_count) : vertex_count - 1;
    return mesh;
}

static struct mesh_arrays round_trip(const struct mesh_arrays *mesh, uint32_t flags)
{
    struct drft_writer *writer = drft_writer_new("", "");
    drft_writer_add_mesh(writer, mesh, flags);
    struct file file = finish(writer);
    const struct drft_chunk *chunk = file.table.meshes.items[0];
    assert_int_equal(chunk->code, flags ? DRFT_MSHQ : DRFT_MESH);
    struct drft_mesh layout;
    struct error error;
    float bounds[6];
    assert_true(drft_mesh_read(&layout, chunk, file.bytes + chunk->offset, &error));
    assert_int_equal(layout.vertex_count, mesh->vertex_count);
    assert_int_equal(layout.index_count, mesh->index_count);
    struct mesh_arrays read = new_mesh(mesh->vertex_count, mesh->index_count);
    assert_true(drft_mesh_decode(&layout, file.bytes + chunk->offset, &read, bounds, &error));
    assert_memory_equal(read.indices, mesh->indices, mesh->index_count * sizeof(uint32_t));
    close_file(&file, writer);
    return read;
}

static void assert_survives(const struct mesh_arrays *mesh, uint32_t flags, float tolerance)
{
    struct mesh_arrays read = round_trip(mesh, flags);
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        for (size_t i = 0; i < (size_t)mesh->vertex_count * attribute_widths[attribute]; i++)
            assert_true(fabsf(read.attributes[attribute][i] - mesh->attributes[attribute][i]) <=
                        (is_whole_numbers(attribute) ? 0 : tolerance));
    free_mesh(&read);
}

TEST(every_attribute_survives_exactly_or_to_sixteen_bits)
{
    const uint32_t counts[] = {1, 2, 7, 101, UINT16_MAX + 2};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct mesh_arrays mesh = random_mesh(1000 * i, counts[i]);
        assert_survives(&mesh, 0, 0);
        assert_survives(&mesh, DRFT_WRITE_QUANTISED, 1e-4f);
        free_mesh(&mesh);
    }
}

TEST(quantising_spares_what_it_would_change_the_meaning_of)
{
    struct mesh_arrays mesh = random_mesh(5, 20);
    mesh.attributes[WC_NORMALS][0] = 5;
    mesh.attributes[WC_UVS][0] = 4000;
    mesh.attributes[WC_EMISSIVE_COLOR][0] = 0;
    struct mesh_arrays read = round_trip(&mesh, DRFT_WRITE_QUANTISED);
    const int spared[] = {WC_NORMALS, WC_UVS, WC_EMISSIVE_COLOR};
    for (size_t i = 0; i < COUNT_OF(spared); i++)
        assert_memory_equal(read.attributes[spared[i]], mesh.attributes[spared[i]],
                            20 * sizeof(float) * attribute_widths[spared[i]]);
    free_mesh(&read);
    free_mesh(&mesh);
}

static float corners[] = {0, 0, 0, 1, 0, 0, 0, 2, 3};
static uint32_t corner_order[] = {0, 1, 2};
static const struct mesh_arrays triangle = {3, 3, {corners}, corner_order};
static const float ten_up[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 10, 0, 1};

TEST(a_mesh_of_positions_alone_is_white_and_faces_up)
{
    for (uint32_t flags = 0; flags <= DRFT_WRITE_QUANTISED; flags++) {
        struct mesh_arrays read = round_trip(&triangle, flags);
        assert_memory_equal(read.attributes[WC_NORMALS] + 6, ((const float[]){0, 1, 0}), sizeof(float[3]));
        assert_memory_equal(read.attributes[WC_COLORS] + 6, ((const float[]){1, 1, 1}), sizeof(float[3]));
        free_mesh(&read);
    }
}

static uint32_t add_copy_at(struct drft_writer *writer, uint32_t piece, float x)
{
    const wc_copy copy = {.piece = piece, .matrix = {-2, 0, 0, 0, 1, 0, 0, 0, 1, x, 0, 0}};
    return drft_writer_add_assembly(writer, 0, &(wc_surface){.color = {1, 0, 0}}, 1, &copy, 1);
}

TEST(meshes_are_renumbered_to_travel_with_the_first_region_that_needs_them)
{
    struct drft_writer *writer = drft_writer_new("", "");
    uint32_t piece = drft_writer_add_mesh(writer, &triangle, DRFT_WRITE_PIECE | DRFT_WRITE_QUANTISED);
    uint32_t late = add_copy_at(writer, piece, 100), early = drft_writer_add_mesh(writer, &triangle, 0);
    uint32_t prop = drft_writer_add_mesh(writer, &triangle, 0);
    drft_writer_add_mesh(writer, &triangle, 0); /* in no region, so it comes first */
    const struct drft_new_level first[] = {{0, &early, 1}}, second[] = {{0.5f, &late, 1}, {4, NULL, 0}};
    const float occluder[] = {98, 0, 0, 99, 1, 1};
    drft_writer_add_region(writer, &(struct drft_new_region){.id = 9, .levels = first, .level_count = 1});
    drft_writer_add_region(
        writer, &(struct drft_new_region){7,
                                          NULL,
                                          second,
                                          2,
                                          &(struct drft_new_group){prop, ten_up, 1},
                                          1,
                                          occluder,
                                          1,
                                          triangle,
                                          {&(struct drft_new_run){0, "stone"}, 1,
                                           &(struct drft_new_mesh_material){late, DRFT_MESH_NOT_SOLID, "ivy"}, 1}});
    struct file file = finish(writer);
    assert_codes(&file, "HEAD KITS MESH REGN MESH REGN WCRM MSHQ MSHC MESH");

    struct error error;
    struct drft_region region;
    const struct drft_chunk *chunk = file.table.regions.items[1];
    assert_int_equal(drft_region_read(&region, DRFT_STAGE_COLLISION, file.bytes + chunk->offset, chunk->length,
                                      chunk->length, &error),
                     DRFT_DONE);
    assert_true(region.id == 7 && region.level_count == 2 && region.levels->error_m == 0.5f);
    assert_true(region.levels->meshes[0] == 3 && region.props.first->mesh == 4 && region.collision.index_count == 3);
    assert_memory_equal(region.bounds, ((const float[]){0, 0, 0, 100, 12, 3}), sizeof region.bounds);
    assert_memory_equal(file.summary.head.bounds, region.bounds, sizeof region.bounds);
    assert_memory_equal(region.props.first->matrices, ten_up, sizeof ten_up);
    assert_memory_equal(region.occluders, occluder, sizeof occluder);
    assert_memory_equal(region.collision.positions, corners, sizeof corners);
    struct drft_material_names names;
    assert_null(drft_table_material_names(&file.table, file.table.regions.items[0]));
    chunk = drft_table_material_names(&file.table, chunk);
    assert_true(drft_material_names_read(&names, file.bytes + chunk->offset, chunk->length, &error));
    assert_true(names.run_count == 1 && names.meshes->mesh == 3 && names.meshes->flags == DRFT_MESH_NOT_SOLID);
    assert_text(names.names[names.runs->name], "stone");
    assert_text(names.names[names.meshes->name], "ivy");
    drft_material_names_free(&names);
    struct assembly assembly;
    chunk = file.table.meshes.items[3];
    assert_true(drft_assembly_read(&assembly, file.bytes + chunk->offset, chunk->length, &error));
    assert_true(assembly.copy_count == 1 && assembly.copies->piece == 2 && assembly.surfaces->color[0] == 1);
    close_file(&file, writer);
}

TEST(materials_follow_their_meshes_and_name_their_images)
{
    struct drft_writer *writer = drft_writer_new("", "");
    drft_writer_add_image(writer, "", WC_CODEC_RGBA8, 1, 1, "rgba", 4);
    wc_material given = {0,  0,  0,  0,  WC_MATERIAL_BLEND, {1, 2, 3}, 4, 5, 6, {7, 8, 9}, 10, 11, 12, 13,
                         14, 15, 16, 17, {18, 19, 20},      INFINITY,  0, 0};
    wc_material mapped = given;
    mapped.normal_map = drft_writer_add_image(writer, "bumps.png", WC_CODEC_PNG, 3, 2, "seven b", 7);
    uint32_t second = drft_writer_add_mesh(writer, &triangle, 0);
    drft_writer_add_mesh(writer, &triangle, 0);
    drft_writer_set_material(writer, second, "caf\xE9", &mapped);
    drft_writer_add_region(
        writer, &(struct drft_new_region){.levels = &(struct drft_new_level){0, &second, 1}, .level_count = 1});
    struct file file = finish(writer);
    assert_codes(&file, "HEAD MATL TEXS TEXS MESH REGN MESH");

    struct error error;
    struct drft_materials materials;
    assert_true(drft_materials_read(&materials, file.bytes + file.table.materials->offset, file.table.materials->length,
                                    2, 2, &error));
    struct drft_material read = drft_material_of(&materials, 1);
    assert_memory_equal(&read.values, &given, offsetof(wc_material, shadow_m));
    assert_true(read.normal_map == 1 && read.albedo == -1 && read.orm_map == -1 && read.emissive_map == -1);
    assert_text(read.name, "caf\xEF\xBF\xBD");
    assert_true(drft_material_of(&materials, 0).values.color[0] == 0.8f);
    drft_materials_free(&materials);

    struct drft_texture texture;
    const uint8_t *bytes = file.bytes + file.table.textures.items[1]->offset;
    assert_true(drft_texture_read(&texture, bytes, file.table.textures.items[1]->length, &error));
    assert_true(texture.codec == WC_CODEC_PNG && texture.width == 3 && texture.height == 2 && texture.image_bytes == 7);
    assert_memory_equal(bytes + DRFT_TEXTURE_HEAD_BYTES, "seven b", 7);
    assert_text(drft_texture_name(&texture, bytes + texture.tail_offset), "bumps.png");
    close_file(&file, writer);
}

TEST(the_other_chunks_come_back_in_the_order_of_the_format)
{
    struct drft_writer *writer = drft_writer_new("yard", "tests");
    drft_writer_add_chunk(writer, "MINE", "odd", 3);
    drft_writer_add_hull(writer, corners, 3);
    drft_writer_add_hull(writer, corners + 3, 2);
    drft_writer_add_chunk(writer, "ENTS", "scene", 5);
    drft_writer_add_light(writer, "sun", &(wc_light){.kind = WC_LIGHT_DIRECTIONAL});
    drft_writer_add_light(writer, "porch",
                          &(wc_light){.position = {1, 2, 3}, .kind = WC_LIGHT_SPOT, .outer_cone_rad = 0.5f});
    drft_writer_add_mesh(writer, &triangle, 0);
    drft_writer_add_marker(writer, "gate", (double[]){5400000.001, 2, 3}, (float[9]){[8] = 4}, "{\"a\":1}");
    drft_writer_set_unit_scale(writer, 0.01f);
    struct file file = finish(writer);
    assert_codes(&file, "HEAD LITE ENTS MESH COLL MINE WCMK");
    assert_true(file.table.header.version_major == 1 && file.table.header.version_minor == 24);
    assert_true(file.summary.head.unit_scale == 0.01f && file.summary.markers == 1);
    assert_text(file.summary.head.name, "yard");
    assert_memory_equal(file.summary.head.bounds, ((const float[]){0, 0, 0, 1, 2, 3}), sizeof(float[6]));
    assert_memory_equal(file.bytes + drft_table_find(&file.table, "ENTS", 0)->offset, "scene", 5);

    struct error error;
    struct drft_hulls hulls;
    assert_true(drft_hulls_read(&hulls, file.bytes + file.table.hulls->offset, file.table.hulls->length, &error));
    assert_true(hulls.count == 2 && hulls.starts[1] == 3 && hulls.point_count == 5 && hulls.points[14] == 3);
    struct drft_lights lights;
    assert_true(drft_lights_read(&lights, file.bytes + file.table.lights->offset, file.table.lights->length, &error));
    assert_true(lights.items[1].kind == WC_LIGHT_SPOT && lights.items[1].position[2] == 3 &&
                lights.items[1].outer_cone_rad == 0.5f);
    assert_text(lights.names[lights.items[1].name], "porch");
    drft_lights_free(&lights);
    struct drft_markers markers;
    struct drft_marker marker;
    assert_true(
        drft_markers_read(&markers, file.bytes + file.table.markers->offset, file.table.markers->length, &error));
    assert_true(drft_markers_next(&markers, &marker) && marker.position[0] == 5400000.001 && marker.axes[8] == 4);
    assert_text(marker.name, "gate");
    assert_text(marker.extras, "{\"a\":1}");
    assert_false(drft_markers_next(&markers, &marker));
    close_file(&file, writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_attribute_survives_exactly_or_to_sixteen_bits),
        cmocka_unit_test(quantising_spares_what_it_would_change_the_meaning_of),
        cmocka_unit_test(a_mesh_of_positions_alone_is_white_and_faces_up),
        cmocka_unit_test(meshes_are_renumbered_to_travel_with_the_first_region_that_needs_them),
        cmocka_unit_test(materials_follow_their_meshes_and_name_their_images),
        cmocka_unit_test(the_other_chunks_come_back_in_the_order_of_the_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
