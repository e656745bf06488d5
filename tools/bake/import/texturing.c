#include "bake/import/texturing.h"

#include <float.h>

#include "bake/import/appearance.h"
#include "bake/import/maps.h"

static float finite_or(double number, float fallback)
{
    /* Adding 0 turns -0 into 0, so that equal vertices have equal bytes. */
    return fabs(number) < FLT_MAX ? (float)number + 0.0f : fallback;
}

static void store_direction(const float *given, float *out)
{
    dvec3_store_floats(dvec3_add(dvec3_unit_or(dvec3_of_floats(given), (dvec3){0}), (dvec3){0}), out);
}

static struct import_surface gather(const struct source_mesh *mesh, dvec3 origin, const float *uvs,
                                    const float *occlusion, const wc_material *values)
{
    bool uses_alpha = values->flags & WC_MATERIAL_BLEND || values->cutout > 0;
    struct import_surface surface = {.attributes = uvs ? 1 << WC_UVS : 0};
    VECTOR_RESERVE(&surface.vertices, mesh->vertex_count);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        dvec3 at = dvec3_sub(dvec3_of(mesh->positions + 3 * i), origin);
        struct surface_vertex vertex = {.position = {finite_or(at.x, 0), finite_or(at.y, 0), finite_or(at.z, 0)},
                                        .color = {1, 1, 1, 1}};
        if (mesh->normals)
            store_direction(mesh->normals + 3 * i, vertex.normal);
        if (mesh->tangents && uvs && values->normal_map) {
            store_direction(mesh->tangents + 4 * i, vertex.tangent);
            vertex.tangent[3] = mesh->tangents[4 * i + 3] < 0 ? -1 : 1;
        }
        if (uvs)
            memcpy(vertex.uv, uvs + 2 * i, sizeof vertex.uv);
        for (int k = 0; mesh->colors && k < 3 + uses_alpha; k++)
            vertex.color[k] = finite_or(mesh->colors[4 * i + k], 1);
        vertex.occlusion = occlusion ? occlusion[i] : 0;
        surface.attributes |= vertex.color[3] < 1 || vertex.occlusion > 0 ? 1 << WC_CHANNEL : 0;
        VECTOR_PUSH(&surface.vertices, vertex);
    }
    VECTOR_RESERVE(&surface.indices, mesh->index_count);
    memcpy(surface.indices.items, mesh->indices, mesh->index_count * sizeof *mesh->indices);
    surface.indices.count = mesh->index_count;
    surface_weld(&surface, WELD_EQUALS);
    return surface;
}

/* The mean of the vertices' colours goes to the material, as a copy of a piece takes its glow from there alone. */
static void tint_glow(struct import_surface *surface, wc_material *values)
{
    for (int k = 0; k < 3; k++) {
        double sum = 0;
        VECTOR_EACH (vertex, &surface->vertices)
            sum += vertex->color[k];
        float mean = (float)(sum / (double)surface->vertices.count);
        values->emissive_color[k] *= mean;
        VECTOR_EACH (vertex, &surface->vertices)
            vertex->color[k] = mean > 1e-6f ? vertex->color[k] / mean : 1;
    }
    surface->attributes |= 1 << WC_EMISSIVE_COLOR;
}

struct import_surface texturing_make_surface(struct image_set *images, const struct source_mesh *mesh, dvec3 origin,
                                             wc_material *values, struct bake_progress *progress)
{
    struct source_material material = appearance_resolve(mesh, progress);
    struct uv_layout layout;
    uv_layout_make(&layout, mesh, &material, progress);
    *values = maps_write(images, &layout, progress);
    float *occlusion =
        layout.vertex_occlusion.image
            ? appearance_vertex_occlusion(mesh, &layout.vertex_occlusion, material.values.occlusion_strength, progress)
            : NULL;
    image_set_trim(images);

    /* A normal map's texels mean what they did however they have moved, so tangents go by the uvs that it came with. */
    bool needs_tangents = layout.uvs && values->normal_map,
         has_moved = needs_tangents && !layout.roles[TEXTURE_NORMAL].is_as_is;
    struct import_surface surface =
        gather(mesh, origin, has_moved ? layout.roles[TEXTURE_NORMAL].uvs : layout.uvs, occlusion, values);
    free(occlusion);
    if (mesh->is_flat && !mesh->normals)
        surface_make_flat_normals(&surface);
    surface_make_normals(&surface, false);
    if (needs_tangents)
        surface_make_tangents(&surface);
    if (has_moved) {
        surface_unweld(&surface);
        for (size_t i = 0; i < mesh->index_count; i++)
            memcpy(surface.vertices.items[i].uv, layout.uvs + 2 * (size_t)mesh->indices[i], sizeof(float[2]));
        surface_weld(&surface, WELD_EQUALS);
    }
    for (int axis = 0; axis < 2; axis++)
        if (layout.is_clamped[axis])
            surface_clamp_uvs(&surface, axis, layout.limits[axis][0], layout.limits[axis][1]);
    if (material.is_unlit && mesh->colors)
        tint_glow(&surface, values);
    uv_layout_free(&layout);
    return surface;
}
