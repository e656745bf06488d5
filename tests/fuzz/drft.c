/* Reads any bytes as a .drft file, chunk by chunk as the daemon does, through to expansion and collision BVHs. A
 * chunk may be refused only if validation refuses the file, and all the ways of reading one must agree. */
#undef NDEBUG
#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "collision/cell_bvh.h"
#include "drft/catalog.h"
#include "drft/markers.h"
#include "drft/material_names.h"
#include "drft/mesh.h"
#include "drft/validate.h"
#include "fuzz/fuzz.h"

/* Of all the meshes of one input. Past it they are still checked, but no longer built. */
static const uint64_t most_built_bytes = 1 * MIB;

struct fuzzed_file {
    struct drft_table table;
    struct drft_catalog catalog;
    bool catalog_sound;
    struct map pieces;
    uint64_t built_bytes;
    struct error error;
};

struct built_mesh {
    void *bytes;
    size_t length;
    struct mesh_arrays mesh;
    float bounds[6];
};

static bool may_build(struct fuzzed_file *reading, uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    reading->built_bytes += mesh_block_bytes(vertex_count, index_count, attributes);
    return reading->built_bytes <= most_built_bytes;
}

static struct built_mesh block_new(uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    struct built_mesh block = {.length = mesh_block_bytes(vertex_count, index_count, attributes)};
    block.bytes = memset(aligned_alloc(ARRAY_ALIGNMENT, block.length), 0, block.length);
    block.mesh = mesh_block_start(block.bytes, vertex_count, index_count, attributes);
    bounds_clear(block.bounds);
    return block;
}

static void build_bvh(uint32_t type, const float *points, uint32_t point_count, const uint32_t *indices,
                      uint32_t index_count)
{
    struct shape_input input = {.id = 1,
                                .type = type,
                                .points = points,
                                .indices = indices,
                                .point_count = point_count,
                                .index_count = index_count};
    struct cell_bvh *bvh = cell_bvh_build((double[3]){0}, &input, 1, &(struct error){0});
    if (bvh && cell_bvh_bytes(bvh)) {
        void *block = aligned_alloc(ARRAY_ALIGNMENT, cell_bvh_bytes(bvh));
        cell_bvh_write(bvh, block, ARRAY_ALIGNMENT, &(wc_shape){0});
        free(block);
    }
    cell_bvh_free(bvh);
}

/* Both are one mesh, made in two ways. */
static void check_blocks(const struct built_mesh *block, const struct built_mesh *twin)
{
    const struct mesh_arrays *mesh = &block->mesh;
    assert(memcmp(block->bytes, twin->bytes, block->length) == 0);
    for (int k = 0; k < 6; k++)
        assert(block->bounds[k] == twin->bounds[k]);
    for (size_t i = 0; i < 3 * (size_t)mesh->vertex_count; i++) {
        float value = mesh->attributes[WC_POSITIONS][i];
        assert(isfinite(value) && value >= block->bounds[i % 3] && value <= block->bounds[3 + i % 3]);
    }
    assert(drft_drawable_indices(mesh->indices, 0, mesh->index_count, mesh->vertex_count) == mesh->index_count);
    build_bvh(WC_SHAPE_TRIANGLES, mesh->attributes[WC_POSITIONS], mesh->vertex_count, mesh->indices, mesh->index_count);
}

static bool lay_out_in_parts(struct drft_mesh *mesh, const struct drft_chunk *chunk, const uint8_t *bytes,
                             struct error *error)
{
    bool sound = drft_mesh_start(mesh, chunk, error);
    while (sound && mesh->wanted.length) {
        void *part = memory_copy(bytes + mesh->wanted.offset, mesh->wanted.length);
        sound = drft_mesh_feed(mesh, part, mesh->wanted, error);
        free(part);
    }
    return sound;
}

static bool decode_in_halves(const struct drft_mesh *mesh, const uint8_t *bytes, struct built_mesh *block,
                             struct error *error)
{
    uint32_t vertices = mesh->vertex_count / 2, indices = mesh->index_count / 2;
    const struct drft_slice halves[] = {
        {0, vertices, 0, indices}, {vertices, mesh->vertex_count - vertices, indices, mesh->index_count - indices}};
    for (size_t half = 0; half < COUNT_OF(halves); half++) {
        struct drft_range ranges[DRFT_SLICE_PARTS];
        const void *parts[DRFT_SLICE_PARTS];
        drft_slice_ranges(mesh, halves[half], ALL_ATTRIBUTES, ranges);
        for (int i = 0; i < DRFT_SLICE_PARTS; i++)
            parts[i] = bytes + ranges[i].offset;
        if (!drft_slice_decode(mesh, halves[half], parts, &block->mesh, block->bounds, error))
            return false;
    }
    return true;
}

static bool read_mesh(struct fuzzed_file *reading, const struct drft_chunk *chunk, const uint8_t *bytes)
{
    struct error *error = &reading->error;
    struct drft_mesh mesh, in_parts;
    bool sound = drft_mesh_read(&mesh, chunk, bytes, error);
    assert(sound == lay_out_in_parts(&in_parts, chunk, bytes, error));
    if (!sound || !may_build(reading, mesh.vertex_count, mesh.index_count, mesh.attributes))
        return sound;

    struct built_mesh whole = block_new(mesh.vertex_count, mesh.index_count, mesh.attributes);
    struct built_mesh sliced = block_new(mesh.vertex_count, mesh.index_count, mesh.attributes);
    sound = drft_mesh_decode(&mesh, bytes, &whole.mesh, whole.bounds, error);
    assert(sound == decode_in_halves(&in_parts, bytes, &sliced, error));
    assert(sound == drft_mesh_decode(&mesh, bytes, &(struct mesh_arrays){0}, (float[6]){0}, error));
    if (sound)
        check_blocks(&whole, &sliced);
    free(whole.bytes);
    free(sliced.bytes);
    struct piece *piece = sound && chunk->code != DRFT_LODM ? drft_piece_read(chunk, bytes, error) : NULL;
    if (piece)
        map_put(&reading->pieces, chunk->ordinal, piece);
    return sound;
}

static bool read_assembly(struct fuzzed_file *reading, const struct drft_chunk *chunk, const uint8_t *bytes)
{
    struct error *error = &reading->error;
    struct assembly assembly;
    struct assembly_size size;
    if (!drft_assembly_read(&assembly, bytes, chunk->length, error))
        return false;
    for (uint32_t i = 0; i < assembly.copy_count; i++)
        if (!map_get(&reading->pieces, assembly.copies[i].piece))
            return reading->built_bytes > most_built_bytes;
    if (!assembly_measure(&assembly, &reading->pieces, &size, error))
        return false;
    bool sound = assembly_bounds(&assembly, &reading->pieces, (float[6]){0}, error);
    if (!may_build(reading, size.vertex_count, size.index_count, assembly.attributes))
        return sound;

    struct built_mesh scalar = block_new(size.vertex_count, size.index_count, assembly.attributes);
    struct built_mesh vector = block_new(size.vertex_count, size.index_count, assembly.attributes);
    assert(sound == assembly_expand(&assembly, &reading->pieces, SIMD_SCALAR, &scalar.mesh, scalar.bounds, error));
    assert(sound == assembly_expand(&assembly, &reading->pieces, cpu_simd(), &vector.mesh, vector.bounds, error));
    if (sound)
        check_blocks(&scalar, &vector);
    free(scalar.bytes);
    free(vector.bytes);
    return sound;
}

static bool read_region(struct fuzzed_file *reading, const struct drft_chunk *chunk, const uint8_t *bytes)
{
    struct error *error = &reading->error;
    struct drft_region region;
    enum drft_result in_parts = DRFT_SHORT;
    for (size_t length = 0; in_parts == DRFT_SHORT; length = max_u64(region.needed_bytes, length + length / 8)) {
        length = min_u64(length, chunk->length);
        void *start = memory_copy(bytes, length);
        in_parts = drft_region_read(&region, DRFT_STAGE_COLLISION, start, length, chunk->length, error);
        assert(in_parts != DRFT_SHORT || (region.needed_bytes > length && region.needed_bytes <= chunk->length));
        free(start);
    }
    assert(in_parts == drft_region_read(&region, DRFT_STAGE_COLLISION, bytes, chunk->length, chunk->length, error));
    if (in_parts != DRFT_DONE)
        return false;
    if (may_build(reading, region.collision.vertex_count, region.collision.index_count, 1 << WC_POSITIONS))
        build_bvh(WC_SHAPE_TRIANGLES, region.collision.positions, region.collision.vertex_count,
                  region.collision.indices, region.collision.index_count);
    return reading->catalog_sound = reading->catalog_sound &&
                                    drft_catalog_add_region(&reading->catalog, chunk->ordinal, &region, error) &&
                                    drft_catalog_add_props(&reading->catalog, chunk->ordinal, &region, error);
}

static bool read_hulls(const uint8_t *bytes, uint32_t length, struct error *error)
{
    struct drft_hulls hulls;
    if (!drft_hulls_read(&hulls, bytes, length, error))
        return false;
    for (uint32_t i = 0; i < hulls.count; i++)
        build_bvh(WC_SHAPE_HULL, hulls.points + 3 * hulls.starts[i], hulls.starts[i + 1] - hulls.starts[i], NULL, 0);
    return true;
}

static bool read_lights(const uint8_t *bytes, uint32_t length, struct error *error)
{
    struct drft_lights lights;
    bool sound = drft_lights_read(&lights, bytes, length, error);
    for (uint32_t i = 0; i < lights.name_count; i++)
        free(drft_text_clean(lights.names[i]));
    drft_lights_free(&lights);
    return sound;
}

static bool read_texture(const uint8_t *bytes, uint32_t length, struct error *error)
{
    struct drft_texture texture;
    if (!drft_texture_read(&texture, bytes, length, error))
        return false;
    assert((uint64_t)DRFT_TEXTURE_HEAD_BYTES + texture.image_bytes <= length);
    free(drft_text_clean(drft_texture_name(&texture, bytes + texture.tail_offset)));
    return true;
}

static bool read_markers(const uint8_t *bytes, uint32_t length, struct error *error)
{
    struct drft_markers markers;
    bool sound = drft_markers_read(&markers, bytes, length, error);
    for (struct drft_marker marker; drft_markers_next(&markers, &marker);) {
        assert(isfinite(marker.position[0]) && isfinite(marker.axes[8]));
        free(drft_text_clean(marker.name));
        free(drft_text_clean(marker.extras));
    }
    assert(markers.count == 0);
    return sound;
}

static bool read_material_names(const uint8_t *bytes, uint32_t length, struct error *error)
{
    struct drft_material_names found;
    bool sound = drft_material_names_read(&found, bytes, length, error);
    for (uint32_t i = 0; i < found.run_count; i++)
        free(drft_text_clean(found.names[found.runs[i].name]));
    for (uint32_t i = 0; i < found.mesh_count; i++)
        free(drft_text_clean(found.names[found.meshes[i].name]));
    drft_material_names_free(&found);
    return sound;
}

static bool read_chunk(struct fuzzed_file *reading, const struct drft_chunk *chunk, const uint8_t *bytes)
{
    struct error *error = &reading->error;
    switch (chunk->code) {
    case DRFT_MESH:
    case DRFT_MSHQ:
    case DRFT_LODM:
        return read_mesh(reading, chunk, bytes);
    case DRFT_MSHC:
        return read_assembly(reading, chunk, bytes);
    case DRFT_REGN:
        return read_region(reading, chunk, bytes);
    case DRFT_KITS:
    case DRFT_INST:
    case DRFT_MATL:
        return reading->catalog_sound =
                   reading->catalog_sound && drft_catalog_add(&reading->catalog, chunk, bytes, error);
    case DRFT_COLL:
        return read_hulls(bytes, chunk->length, error);
    case DRFT_LITE:
        return read_lights(bytes, chunk->length, error);
    case DRFT_WCMK:
        return read_markers(bytes, chunk->length, error);
    case DRFT_WCRM:
    case DRFT_WCFM:
        return read_material_names(bytes, chunk->length, error);
    case DRFT_TEXS:
        return read_texture(bytes, chunk->length, error);
    default:
        return chunk->code != DRFT_HEAD || drft_head_read(&(struct drft_head){0}, bytes, chunk->length, error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct fuzzed_file reading = {0};
    bool valid = drft_validate(bytes, length, &(struct drft_summary){0}, &reading.error);
    assert(valid || (strstr(reading.error.text, ": ") && !strchr(reading.error.text, '\n')));
    if (!drft_table_read(&reading.table, bytes, length, length, &reading.error))
        return 0;
    reading.catalog_sound = drft_catalog_start(&reading.catalog, &reading.table, &reading.error);
    for (uint32_t i = 0; i < reading.table.header.chunk_count; i++) {
        /* On its own, so that the sanitizer sees a read past its end. */
        const struct drft_chunk *chunk = &reading.table.chunks[i];
        uint8_t *own = memory_copy(bytes + chunk->offset, chunk->length);
        bool sound = read_chunk(&reading, chunk, own);
        assert(sound || !valid);
        free(own);
    }
    for (uint32_t i = 0; reading.catalog_sound && i < reading.table.meshes.count; i++)
        free(drft_text_clean(drft_material_of(&reading.catalog.materials, i).name));
    MAP_EACH (slot, &reading.pieces)
        piece_free(slot->pointer);
    map_free(&reading.pieces);
    drft_catalog_free(&reading.catalog);
    drft_table_free(&reading.table);
    return 0;
}
