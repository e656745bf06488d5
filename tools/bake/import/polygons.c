#include "bake/import/polygons.h"

#include <inttypes.h>
#include <meshoptimizer.h>

#include "bake/import/appearance.h"
#include "bake/import/triangulate.h"
#include "base/srgb.h"

bool polygon_triangulate(struct model_builder *builder, const dvec3 *corners, uint32_t count, index_list *triangles,
                         struct error *error)
{
    if (count < 3) {
        progress_warn(builder->progress, "points and lines are left out");
        return true;
    }
    size_t added = 3 * (size_t)(count - 2);
    if ((triangles->count + added) / 3 > MOST_MESH_TRIANGLES)
        return FAIL(error, "it has more than %" PRIu64 " triangles, which is the limit; split it", MOST_MESH_TRIANGLES);
    VECTOR_RESERVE(triangles, triangles->count + added);
    enum triangulation result = triangulate(corners, count, triangles->items + triangles->count);
    if (result == TRIANGULATION_INTRICATE)
        return FAIL(error, "a polygon of %u corners is too intricate to cut up; export it as triangles", count);
    if (result == TRIANGULATION_CROSSED)
        progress_warn(builder->progress, "some polygons cross themselves, so their triangles overlap");
    triangles->count += added;
    return true;
}

static bool cut_polygons(struct model_builder *builder, const struct polygon_attributes *attributes,
                         const struct polygon_list *polygons, index_list *triangles, struct error *error)
{
    VECTOR(dvec3) points = {0};
    size_t first = 0;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < polygons->sizes.count; first += polygons->sizes.items[i++]) {
        points.count = 0;
        for (size_t k = first; k < first + polygons->sizes.items[i]; k++) {
            size_t position = polygons->corners.items[k].position;
            assert(3 * position < attributes->positions.count);
            VECTOR_PUSH(&points, dvec3_of(attributes->positions.items + 3 * position));
        }
        size_t earlier = triangles->count;
        is_sound = polygon_triangulate(builder, points.items, (uint32_t)points.count, triangles, error);
        for (size_t k = earlier; k < triangles->count; k++)
            triangles->items[k] += (uint32_t)first;
    }
    VECTOR_FREE(&points);
    return is_sound;
}

/* Leaves each distinct corner once, and renumbers the triangles to suit. */
static void merge_corners(struct polygon_list *polygons, index_list *triangles)
{
    struct polygon_corner *corners = polygons->corners.items;
    size_t count = polygons->corners.count;
    uint32_t *remap = memory_new(count, sizeof *remap);
    polygons->corners.count =
        meshopt_generateVertexRemap(remap, triangles->items, triangles->count, corners, count, sizeof *corners);
    meshopt_remapIndexBuffer(triangles->items, triangles->items, triangles->count, remap);
    meshopt_remapVertexBuffer(corners, corners, count, sizeof *corners, remap);
    polygons->corners.items = memory_resize(corners, polygons->corners.count, sizeof *corners);
    polygons->corners.capacity = polygons->corners.count;
    free(remap);
}

/* One attribute for every corner, for free(); or NULL where no corner has it. `absent` has `out_width` numbers. */
static float *gather(const struct polygon_list *polygons, size_t index_offset, const float *values, size_t width,
                     const float *absent, size_t out_width)
{
    float *out = memory_new(polygons->corners.count, out_width * sizeof *out);
    bool has_any = false;
    for (size_t i = 0; i < polygons->corners.count; i++) {
        uint32_t index;
        memcpy(&index, (const char *)&polygons->corners.items[i] + index_offset, sizeof index);
        memcpy(out + i * out_width, absent, out_width * sizeof *out);
        if (index != NO_INDEX)
            memcpy(out + i * out_width, values + index * width, width * sizeof *out);
        has_any |= index != NO_INDEX;
    }
    if (has_any)
        return out;
    free(out);
    return NULL;
}

struct model_part *builder_add_polygons(struct model_builder *builder, const char *name,
                                        const struct source_material *material, float plain,
                                        const struct polygon_attributes *attributes, struct polygon_list *polygons,
                                        struct error *error)
{
    index_list triangles = {0};
    if (!cut_polygons(builder, attributes, polygons, &triangles, error)) {
        VECTOR_FREE(&triangles);
        error_prefix(error, "mesh \"%s\"", name);
        return NULL;
    }
    if (triangles.count)
        merge_corners(polygons, &triangles);
    size_t count = polygons->corners.count;
    double *positions = memory_new(count, sizeof(double[3]));
    for (size_t i = 0; i < count; i++)
        memcpy(positions + 3 * i, attributes->positions.items + 3 * (size_t)polygons->corners.items[i].position,
               sizeof(double[3]));
    float *normals = gather(polygons, offsetof(struct polygon_corner, normal), attributes->normals.items, 3,
                            (const float[]){0, 0, 0}, 3);
    float *uvs =
        gather(polygons, offsetof(struct polygon_corner, uv), attributes->uvs.items, 2, (const float[]){0, 1}, 2);
    float *colors = gather(polygons, offsetof(struct polygon_corner, color), attributes->colors.items, 3,
                           (const float[]){plain, plain, plain, 1}, 4);
    polygon_list_free(polygons);

    struct source_material painted = *material;
    for (int k = 0; !colors && k < 3; k++)
        painted.values.color[k] *= plain;
    struct source_mesh mesh = {.name = name,
                               .material = &painted,
                               .vertex_count = count,
                               .index_count = triangles.count,
                               .indices = triangles.items,
                               .positions = positions,
                               .normals = normals,
                               .colors = colors,
                               .uvs = {uvs}};
    struct model_part *part = builder_add_mesh(builder, &mesh, error);
    free(positions);
    free(normals);
    free(uvs);
    free(colors);
    VECTOR_FREE(&triangles);
    return part;
}

void polygon_attributes_free(struct polygon_attributes *attributes)
{
    VECTOR_FREE(&attributes->positions);
    VECTOR_FREE(&attributes->normals);
    VECTOR_FREE(&attributes->uvs);
    VECTOR_FREE(&attributes->colors);
}

void polygon_list_free(struct polygon_list *polygons)
{
    VECTOR_FREE(&polygons->corners);
    VECTOR_FREE(&polygons->sizes);
}

void colors_from_srgb(float *numbers, size_t count, float white)
{
    /* Numbers to 1 may overshoot a little, as a scanner's blend does. Numbers to 255 that all stay under 2 are black.
     */
    for (size_t i = 0; i < count && white == 0; i++)
        white = numbers[i] >= 2 ? 255 : 0;
    for (size_t i = 0; i < count; i++) {
        double srgb = numbers[i] / (white > 0 ? white : 1);
        srgb = srgb < 0 ? 0 : srgb > 1 ? 1 : srgb;
        numbers[i] = srgb_to_linear((float)srgb);
    }
}
