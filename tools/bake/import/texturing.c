#include "bake/import/texturing.h"

#include <float.h>

static float finite_or(double number, float fallback)
{
    /* Adding 0 turns -0 into 0, so that equal vertices have equal bytes. */
    return fabs(number) < FLT_MAX ? (float)number + 0.0f : fallback;
}

static void store_direction(const float *given, float *out)
{
    dvec3_store_floats(dvec3_add(dvec3_unit_or(dvec3_of_floats(given), (dvec3){0}), (dvec3){0}), out);
}

struct import_surface texturing_make_surface(struct image_set *images, const struct source_mesh *mesh, dvec3 origin,
                                             wc_material *values, struct progress *progress)
{
    const struct source_texture *textures = mesh->material->textures, *first = textures;
    *values = mesh->material->values;
    wc_id *maps[TEXTURE_ROLES] = {&values->albedo_map, &values->emissive_map, &values->normal_map, &values->orm_map};
    for (int role = TEXTURE_ROLES - 1; role >= 0; role--) {
        const struct source_image *image = textures[role].image;
        first = image ? &textures[role] : first;
        if (image && maps[role] && (role != TEXTURE_ROUGHNESS || image == textures[TEXTURE_METAL].image))
            *maps[role] = image_write(images, image);
        else if (image && image != textures[TEXTURE_ROUGHNESS].image && image != textures[TEXTURE_COLOR].image)
            progress_warn(progress, "picture \"%s\" is left out", image_name(image));
    }
    if (!values->orm_map || textures[TEXTURE_OCCLUSION].image != textures[TEXTURE_ROUGHNESS].image)
        values->occlusion_strength = 0;
    values->reflectivity = values->orm_map ? 0 : values->metallic_scale * (1 - values->roughness);
    const float *uvs =
        first->uv_set < SOURCE_UV_SETS && mesh->uvs[first->uv_set] ? mesh->uvs[first->uv_set] : mesh->uvs[0];
    bool needs_tangents = uvs && values->normal_map,
         uses_alpha = values->flags & WC_MATERIAL_BLEND || values->cutout > 0;
    struct import_surface surface = {.attributes = uvs ? 1 << WC_UVS : 0};
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        struct surface_vertex vertex = {.color = {1, 1, 1, 1}};
        dvec3 at = dvec3_sub(dvec3_of(mesh->positions + 3 * i), origin);
        dvec3_store_floats((dvec3){finite_or(at.x, 0), finite_or(at.y, 0), finite_or(at.z, 0)}, vertex.position);
        if (mesh->normals)
            store_direction(mesh->normals + 3 * i, vertex.normal);
        if (mesh->tangents && needs_tangents) {
            store_direction(mesh->tangents + 4 * i, vertex.tangent);
            vertex.tangent[3] = mesh->tangents[4 * i + 3] < 0 ? -1 : 1;
        }
        for (int k = 0; uvs && k < 2; k++) {
            const double *row = first->transform[k];
            vertex.uv[k] = finite_or(
                first->has_transform ? row[0] * uvs[2 * i] + row[1] * uvs[2 * i + 1] + row[2] : uvs[2 * i + k], 0);
        }
        for (int k = 0; mesh->colors && k < 3 + uses_alpha; k++)
            vertex.color[k] = finite_or(mesh->colors[4 * i + k], 1);
        surface.attributes |= vertex.color[3] < 1 ? 1 << WC_CHANNEL : 0;
        VECTOR_PUSH(&surface.vertices, vertex);
    }
    for (size_t i = 0; i < mesh->index_count; i++)
        VECTOR_PUSH(&surface.indices, mesh->indices[i]);
    surface_weld(&surface, WELD_EQUALS);
    surface_make_normals(&surface, false);
    if (needs_tangents)
        surface_make_tangents(&surface);
    return surface;
}
