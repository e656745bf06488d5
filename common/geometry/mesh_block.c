#include "geometry/mesh_block.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"

const uint8_t attribute_widths[ATTRIBUTE_COUNT] = {
    [WC_POSITIONS] = 3, [WC_NORMALS] = 3,        [WC_COLORS] = 3,    [WC_EMISSIVE] = 1, [WC_SPECULAR] = 1,
    [WC_UVS] = 2,       [WC_EMISSIVE_COLOR] = 3, [WC_ROUGHNESS] = 1, [WC_GRAIN] = 1,    [WC_RELIEF] = 1,
    [WC_TANGENTS] = 4,  [WC_JOINTS] = 4,         [WC_WEIGHTS] = 4,   [WC_LAYERS] = 1,   [WC_CHANNEL] = 4,
    [WC_JOINTS2] = 4,   [WC_WEIGHTS2] = 4,
};

static struct array_record place_array(uint64_t *end, uint16_t format, uint16_t width, uint64_t count)
{
    struct array_record array = {*end, format, width, 4u * width};
    *end += round_up(count * array.stride, ARRAY_ALIGNMENT);
    return array;
}

static uint64_t lay_out(struct mesh_record *record, uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    *record = (struct mesh_record){
        .vertex_count = vertex_count, .index_count = index_count, .attribute_count = ATTRIBUTE_COUNT};
    uint64_t end = round_up(sizeof *record, ARRAY_ALIGNMENT);
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        if (attributes >> i & 1)
            record->attributes[i] = place_array(&end, WC_FORMAT_F32, attribute_widths[i], vertex_count);
    record->indices = place_array(&end, WC_FORMAT_U32, 1, index_count);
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
