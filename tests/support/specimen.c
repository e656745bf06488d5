#include "support/specimen.h"

#include <math.h>
#include <stdlib.h>

#include "drft/writer.h"
#include "drft/writer_payload.h"
#include "support/unit.h"

static float value_of(int attribute, size_t vertex, size_t component, uint64_t *seed)
{
    double around = 2.4 * (double)vertex + attribute, up = 1.3 * (double)vertex;
    const double direction[] = {cos(around) * cos(up), sin(up), sin(around) * cos(up), vertex % 3 ? 1 : -1};
    switch (attribute) {
    case WC_POSITIONS:
        return (float)random_between(seed, -5, 5);
    case WC_NORMALS:
    case WC_TANGENTS:
        return (float)direction[component];
    case WC_LAYERS:
        return (float)(vertex % 4);
    case WC_COLORS:
        return 0.25f * (float)(component + 1);
    default:
        return (float)random_between(seed, 0, 1);
    }
}

struct mesh_arrays specimen_mesh(uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    float *room = malloc(((size_t)vertex_count * 4 * ATTRIBUTE_COUNT + index_count) * sizeof *room);
    struct mesh_arrays mesh = {.vertex_count = vertex_count, .index_count = index_count};
    uint64_t seed = 0;
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
        if (attribute != WC_POSITIONS && !(attributes >> attribute & 1))
            continue;
        mesh.attributes[attribute] = room;
        for (size_t i = 0; i < vertex_count; i++)
            for (size_t k = 0; k < attribute_widths[attribute]; k++)
                *room++ = value_of(attribute, i, k, &seed);
    }
    mesh.indices = (void *)room;
    for (uint32_t i = 0; i < index_count; i++)
        mesh.indices[i] = (i / 3 + i % 3) % vertex_count;
    return mesh;
}

static void add_meshes(struct drft_writer *writer, const struct mesh_arrays *bare)
{
    static const wc_surface surfaces[] = {{.color = {1, 0, 0}}, {.color = {0, 1, 0}, .layer = 1}};
    static const wc_copy copies[] = {
        {MESH_PIECE, 0, {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}, {1, 1, 1}, {1, 1, 1}, {0, 0}},
        {MESH_PIECE, 1, {-2, 0, 0, 0, 3, 0, 0, 0, 4, 20, 0, 0}, {2, 3, 4}, {2, 3, 4}, {0, 1}},
        {MESH_PIECE, 1, {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 30}, {1, 1, 1}, {1, 1, 1}, {0, 0}},
    };
    struct mesh_arrays full = specimen_mesh(SPECIMEN_VERTICES, SPECIMEN_INDICES, ALL_ATTRIBUTES);
    drft_writer_add_mesh(writer, &full, 0);
    drft_writer_add_mesh(writer, &full, DRFT_WRITE_QUANTISED);
    drft_writer_add_mesh(writer, bare, 0);
    drft_writer_add_mesh(writer, bare, DRFT_WRITE_PIECE);
    drft_writer_add_mesh(writer, &full, DRFT_WRITE_QUANTISED | DRFT_WRITE_PIECE);
    drft_writer_add_assembly(writer, 0x67FF, surfaces, COUNT_OF(surfaces), copies, COUNT_OF(copies));
    for (int mesh = MESH_COARSE; mesh < MESH_COUNT; mesh++)
        drft_writer_add_mesh(writer, bare, 0);
    free(full.attributes[WC_POSITIONS]);
}

static void add_placements(struct drft_writer *writer, const struct mesh_arrays *bare)
{
    static const float matrices[] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1,
                                     2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 8, 9, 0, 1};
    static const uint32_t meshes[] = {MESH_ASSEMBLY, MESH_COARSE, MESH_FAR};
    static const struct drft_new_level levels[] = {{0.5f, meshes, 1}, {4, meshes + 1, 1}, {0, meshes + 2, 1}};
    static const struct drft_new_group props[] = {{MESH_PROP, matrices, 1}, {MESH_OTHER_PROP, matrices + 16, 1}};
    static const float bounds[] = {-50, -40, -30, 50, 40, 30}, occluder[] = {1, 2, 3, 4, 5, 6};
    static const struct drft_new_run runs[] = {{0, "stone"}, {2, "wood"}, {3, "stone"}};
    static const struct drft_new_mesh_material named[] = {{MESH_PLAIN, DRFT_MESH_NOT_SOLID, "leaves"}};
    uint32_t instances[3 + COUNT_OF(matrices)] = {1, MESH_PROTOTYPE, 2};
    memcpy(instances + 3, matrices, sizeof matrices);
    drft_writer_add_chunk(writer, "INST", instances, sizeof instances);
    drft_writer_set_material_names(writer, &(struct drft_new_material_names){runs, 1, named, 1});
    drft_writer_add_region(
        writer, &(struct drft_new_region){7, bounds, levels, 2, props, 2, occluder, 1, *bare, {runs, 3, NULL, 0}});
    drft_writer_add_region(writer,
                           &(struct drft_new_region){2001004, NULL, levels + 2, 1, props, 1, NULL, 0, {0}, {0}});
}

struct specimen specimen_new(void)
{
    struct drft_writer *writer = drft_writer_new("Zürich", "tests");
    struct mesh_arrays bare = specimen_mesh(SPECIMEN_VERTICES, SPECIMEN_INDICES, 0);
    add_meshes(writer, &bare);
    add_placements(writer, &bare);
    for (uint32_t vertices = 3; vertices <= 4; vertices++) {
        drft_payload outline = {0};
        payload_put_mesh(&outline, &(struct mesh_arrays){vertices, 3, {bare.attributes[0]}, bare.indices});
        drft_writer_add_chunk(writer, "LODM", outline.items, outline.count);
        VECTOR_FREE(&outline);
    }
    drft_writer_add_marker(writer, "start", (double[]){1, 2, 3}, (float[]){0, 0, -1, 0, 2, 0, 1, 0, 0}, "{\"team\":1}");
    drft_writer_add_marker(writer, "end", (double[]){5e6 + 0.001, 0, 0}, (float[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, "");
    drft_writer_add_hull(writer, bare.attributes[WC_POSITIONS], 4);
    drft_writer_add_hull(writer, (float[]){1, 2, 3}, 1);
    drft_writer_add_light(writer, "lamp", &(wc_light){.kind = WC_LIGHT_SPOT, .position = {1, 2, 3}, .range_m = 9});
    drft_writer_add_chunk(writer, "ENTS", "scene", 5);

    wc_material material = material_default();
    material.flags = WC_MATERIAL_BLEND;
    material.albedo_map = drft_writer_add_image(writer, "brick", WC_CODEC_RGBA8, 1, 1, "rgba", 4);
    material.orm_map = drft_writer_add_image(writer, "odd", WC_CODEC_PNG, 2, 3, "12345", 5);
    material.frost = 0.5f;
    drft_writer_set_material(writer, MESH_PLAIN, "wall", &material);

    struct specimen specimen;
    struct error error;
    specimen.bytes = drft_writer_finish(writer, &specimen.length, &error);
    assert_true(drft_table_read(&specimen.table, specimen.bytes, specimen.length, specimen.length, &error));
    drft_writer_free(writer);
    free(bare.attributes[WC_POSITIONS]);
    return specimen;
}

void specimen_free(struct specimen *specimen)
{
    drft_table_free(&specimen->table);
    free(specimen->bytes);
}

uint8_t *specimen_chunk(const struct specimen *specimen, const char *code, uint32_t n)
{
    return specimen->bytes + drft_table_find(&specimen->table, code, n)->offset;
}

uint32_t *specimen_entry(const struct specimen *specimen, const char *code, uint32_t n)
{
    size_t index = (size_t)(drft_table_find(&specimen->table, code, n) - specimen->table.chunks);
    return (void *)(specimen->bytes + DRFT_HEADER_BYTES + index * DRFT_ENTRY_BYTES);
}
