#include "geometry/mesh_block.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

const uint8_t attribute_widths[ATTRIBUTE_COUNT] = {
    [WC_POSITIONS] = 3, [WC_NORMALS] = 3,        [WC_COLORS] = 3,    [WC_EMISSIVE] = 1, [WC_SPECULAR] = 1,
    [WC_UVS] = 2,       [WC_EMISSIVE_COLOR] = 3, [WC_ROUGHNESS] = 1, [WC_GRAIN] = 1,    [WC_RELIEF] = 1,
    [WC_TANGENTS] = 4,  [WC_JOINTS] = 4,         [WC_WEIGHTS] = 4,   [WC_LAYERS] = 1,   [WC_CHANNEL] = 4,
    [WC_JOINTS2] = 4,   [WC_WEIGHTS2] = 4,
};

static const struct array_record compact_formats[ATTRIBUTE_COUNT] = {
    [WC_POSITIONS] = {0, WC_FORMAT_F32, 3, 12},  [WC_NORMALS] = {0, WC_FORMAT_SNORM8, 4, 4},
    [WC_COLORS] = {0, WC_FORMAT_UNORM8, 4, 4},   [WC_UVS] = {0, WC_FORMAT_F32, 2, 8},
    [WC_TANGENTS] = {0, WC_FORMAT_SNORM8, 4, 4}, [WC_CHANNEL] = {0, WC_FORMAT_UNORM8, 4, 4},
    [WC_JOINTS] = {0, WC_FORMAT_U16, 4, 8},      [WC_WEIGHTS] = {0, WC_FORMAT_UNORM16, 4, 8},
    [WC_JOINTS2] = {0, WC_FORMAT_U16, 4, 8},     [WC_WEIGHTS2] = {0, WC_FORMAT_UNORM16, 4, 8},
};

static struct array_record place_array(uint64_t *end, struct array_record array, uint64_t count)
{
    array.offset = *end;
    *end += round_up(count * array.stride, ARRAY_ALIGNMENT);
    return array;
}

static uint64_t lay_out(struct mesh_record *record, uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    *record = (struct mesh_record){
        .vertex_count = vertex_count, .index_count = index_count, .attribute_count = ATTRIBUTE_COUNT};
    uint64_t end = round_up(sizeof *record, ARRAY_ALIGNMENT);
    bool is_compact = attributes & MESH_COMPACT;
    for (uint32_t left = attributes & (is_compact ? COMPACT_ARRAYS : ALL_ATTRIBUTES); left; left &= left - 1) {
        int i = __builtin_ctz(left);
        struct array_record floats = {0, WC_FORMAT_F32, attribute_widths[i], 4u * attribute_widths[i]};
        record->attributes[i] = place_array(&end, is_compact ? compact_formats[i] : floats, vertex_count);
    }
    struct array_record narrow = {0, WC_FORMAT_U16, 1, 2}, wide = {0, WC_FORMAT_U32, 1, 4};
    record->indices = place_array(&end, is_compact ? narrow : wide, index_count);
    return end;
}

uint64_t mesh_block_bytes(uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    struct mesh_record record;
    return lay_out(&record, vertex_count, index_count, attributes);
}

struct mesh_arrays mesh_block_start(void *at, uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    struct mesh_record *record = at;
    lay_out(record, vertex_count, index_count, attributes);
    struct mesh_arrays arrays = {vertex_count, index_count, .indices = (void *)((char *)at + record->indices.offset)};
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        if (record->attributes[i].offset)
            arrays.attributes[i] = (void *)((char *)at + record->attributes[i].offset);
    return arrays;
}

struct compact_arrays compact_block_start(void *at, uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    struct mesh_arrays placed = mesh_block_start(at, vertex_count, index_count, attributes);
    struct compact_arrays arrays = {vertex_count, index_count, .indices = (uint16_t *)placed.indices};
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        arrays.attributes[i] = placed.attributes[i];
    return arrays;
}

struct mesh_arrays mesh_arrays_new(uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    void *block = memory_allocate(mesh_block_bytes(vertex_count, index_count, attributes));
    return mesh_block_start(block, vertex_count, index_count, attributes);
}

void mesh_arrays_free(struct mesh_arrays *arrays)
{
    free((char *)arrays->attributes[WC_POSITIONS] - round_up(sizeof(struct mesh_record), ARRAY_ALIGNMENT));
}

wc_material material_default(void)
{
    return (wc_material){
        .flags = WC_MATERIAL_DEFAULT,
        .color = {0.8f, 0.8f, 0.8f},
        .roughness = 0.4277f,
        .emissive_color = {-1, -1, -1},
        .opacity = 1,
        .roughness_scale = 1,
        .metallic_scale = 1,
        .tint = {1, 1, 1},
        .shadow_m = INFINITY,
    };
}

uint64_t material_block_bytes(const char *name)
{
    return round_up(sizeof(struct material_record) + strlen(name) + 1, ARRAY_ALIGNMENT);
}

wc_id material_block_write(void *at, const wc_material *material, const char *name)
{
    _Static_assert(sizeof *material == offsetof(wc_material, coverage) + sizeof(float), "padding would be hashed");
    struct material_record *record = at;
    size_t name_bytes = strlen(name) + 1;
    *record = (struct material_record){sizeof *record, *material};
    memcpy(record + 1, name, name_bytes);
    return hash_bytes(WC_ID_MATERIAL, record, sizeof *record + name_bytes) | 1;
}

wc_id draw_id(const wc_draw *draw)
{
    uint64_t inputs[] = {draw->mesh_id, draw->instances_id, draw->material_id, draw->first_index};
    return hash_bytes(hash_bytes(WC_ID_DRAW, inputs, sizeof inputs), draw->origin, sizeof draw->origin) | 1;
}
