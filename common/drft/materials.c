/* MATL, whose entries have grown from version to version. */
#include "drft/chunks.h"

#include <stdlib.h>
#include <string.h>

#include "drft/cursor.h"
#include "geometry/mesh_block.h"

#define FIELD(member) offsetof(struct drft_material, member), sizeof(((struct drft_material *)NULL)->member)

/* An entry's fields, in the file's order. */
static const struct {
    size_t offset, length;
} fields[] = {
    {FIELD(values.color)},
    {FIELD(values.specular)},
    {FIELD(values.roughness)},
    {FIELD(values.emissive)},
    {FIELD(values.emissive_color)},
    {FIELD(values.opacity)},
    {FIELD(albedo)},
    {FIELD(values.reflectivity)},
    {FIELD(normal_map)},
    {FIELD(orm_map)},
    {FIELD(emissive_map)},
    {FIELD(values.roughness_scale)},
    {FIELD(values.metallic_scale)},
    {FIELD(values.occlusion_strength)},
    {FIELD(values.cutout)},
    {FIELD(values.flags)},
    {FIELD(values.transmission)},
    {FIELD(values.frost)},
    {FIELD(values.tint)},
};

static int32_t map_or_none(int32_t texture)
{
    return texture < 0 ? -1 : texture;
}

struct drft_material drft_material_of(const struct drft_materials *materials, uint32_t mesh)
{
    struct drft_material material = {material_default(), -1, -1, -1, -1, {"", 0}};
    if (mesh >= materials->count || !materials->names[mesh].bytes)
        return material;
    const uint8_t *entry = materials->entries + (size_t)mesh * materials->stride;
    for (size_t i = 0, at = 0; i < COUNT_OF(fields) && at + fields[i].length <= materials->stride; i++) {
        memcpy((char *)&material + fields[i].offset, entry + at, fields[i].length);
        at += fields[i].length;
    }
    material.values.flags &= WC_MATERIAL_BLEND | WC_MATERIAL_DOUBLE_SIDED;
    material.albedo = map_or_none(material.albedo);
    material.emissive_map = map_or_none(material.emissive_map);
    material.normal_map = map_or_none(material.normal_map);
    material.orm_map = map_or_none(material.orm_map);
    material.name = materials->names[mesh];
    return material;
}

static bool check_maps(const struct drft_materials *materials, uint32_t first, uint32_t end, uint32_t texture_count,
                       struct error *error)
{
    static const char *const names[] = {"albedo", "emissive", "normal", "ORM"};
    for (uint32_t i = first; i < end; i++) {
        struct drft_material material = drft_material_of(materials, i);
        const int32_t maps[] = {material.albedo, material.emissive_map, material.normal_map, material.orm_map};
        for (size_t k = 0; k < COUNT_OF(maps); k++)
            if (maps[k] >= (int64_t)texture_count)
                return FAIL(error, "the %s map of material %u is out of range: it names texture %d of %u", names[k], i,
                            maps[k], texture_count);
    }
    return true;
}

bool drft_materials_start(struct drft_materials *materials, const void *bytes, size_t length, uint32_t mesh_count,
                          struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    struct drft_materials found = {0};
    *materials = found;
    if (!cursor_u32(&cursor, &found.count, "count") || !cursor_u32(&cursor, &found.stride, "stride"))
        return false;
    if (found.stride < 4)
        return FAIL(error, "its stride is %u bytes, and must be at least 4", found.stride);
    if (found.count && found.count != mesh_count)
        return FAIL(error, "its material count is %u, and must be 0 or the mesh count, %u", found.count, mesh_count);
    found.entries = cursor_take(&cursor, found.count, found.stride, "materials");
    if (!found.entries)
        return false;
    found.names = calloc((size_t)found.count + 1, sizeof *found.names);
    if (!found.names)
        return FAIL_TRANSIENT(error, "out of memory for %u names", found.count);
    *materials = found;
    return true;
}

bool drft_materials_add(struct drft_materials *materials, uint32_t first, uint32_t count, const void *names,
                        size_t name_bytes, uint32_t texture_count, struct error *error)
{
    /* Past a name that cannot be read, there is no telling where the next one starts. */
    struct error ignored;
    struct cursor cursor = cursor_over(names, name_bytes, &ignored);
    bool is_readable = true;
    for (struct drft_text *name = materials->names + first; name < materials->names + first + count; name++)
        if (!(is_readable = is_readable && cursor_text(&cursor, name, "names")))
            *name = (struct drft_text){"", 0};
    if (check_maps(materials, first, first + count, texture_count, error))
        return true;
    memset(materials->names + first, 0, count * sizeof *materials->names);
    return false;
}

bool drft_materials_read(struct drft_materials *materials, const void *bytes, size_t length, uint32_t mesh_count,
                         uint32_t texture_count, struct error *error)
{
    if (!drft_materials_start(materials, bytes, length, mesh_count, error))
        return false;
    const uint8_t *names = materials->entries + (size_t)materials->count * materials->stride;
    if (drft_materials_add(materials, 0, materials->count, names, length - (size_t)(names - (const uint8_t *)bytes),
                           texture_count, error))
        return true;
    drft_materials_free(materials);
    return false;
}

void drft_materials_free(struct drft_materials *materials)
{
    free(materials->names);
    *materials = (struct drft_materials){0};
}
