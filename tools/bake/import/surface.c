#include "bake/import/surface.h"

#include <meshoptimizer.h>

#include "base/map.h"

void surface_free(struct import_surface *surface)
{
    VECTOR_FREE(&surface->vertices);
    VECTOR_FREE(&surface->indices);
}

double surface_area(const struct import_surface *surface)
{
    double area = 0;
    for (size_t i = 0; i < surface_triangles(surface); i++)
        area += dvec3_length(surface_triangle_area(surface, i));
    return area;
}

static uint32_t root_of(uint32_t *parents, uint32_t vertex)
{
    while (parents[vertex] != vertex)
        vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

uint32_t *connected_parts(const uint32_t *indices, size_t index_count, size_t vertex_count)
{
    uint32_t *parents = memory_new(vertex_count, sizeof *parents);
    for (uint32_t i = 0; i < vertex_count; i++)
        parents[i] = i;
    for (size_t i = 0; i < index_count; i++) {
        uint32_t root = root_of(parents, indices[i - i % 3]);
        parents[root_of(parents, indices[i])] = root;
    }
    for (uint32_t i = 0; i < vertex_count; i++) {
        uint32_t root = root_of(parents, i);
        parents[i] = root;
    }
    return parents;
}

struct box surface_box(const struct import_surface *surface, const struct transform *transform)
{
    struct box box = box_empty();
    VECTOR_EACH (vertex, &surface->vertices) {
        dvec3 position = dvec3_of_floats(vertex->position);
        box_add_point(&box, transform ? transform_point(transform, position) : position);
    }
    return box;
}

static void move_vertices(struct surface_vertex *vertices, size_t count, const struct transform *transform,
                          float handedness)
{
    for (struct surface_vertex *vertex = vertices; vertex < vertices + count; vertex++) {
        dvec3 normal = dvec3_of_floats(vertex->normal), tangent = dvec3_of_floats(vertex->tangent);
        dvec3_store_floats(transform_point(transform, dvec3_of_floats(vertex->position)), vertex->position);
        dvec3_store_floats(dvec3_unit_or(transform_normal(transform, normal), normal), vertex->normal);
        dvec3_store_floats(dvec3_unit_or(transform_direction(transform, tangent), tangent), vertex->tangent);
        vertex->tangent[3] *= handedness;
    }
}

void surface_append(struct import_surface *surface, const struct import_surface *other,
                    const struct transform *transform)
{
    size_t first = surface->vertices.count;
    bool mirrors = transform && transform_determinant(transform) < 0;
    surface->attributes |= other->attributes;
    VECTOR_EACH (vertex, &other->vertices)
        VECTOR_PUSH(&surface->vertices, *vertex);
    if (transform && other->vertices.count)
        move_vertices(surface->vertices.items + first, other->vertices.count, transform, mirrors ? -1 : 1);
    for (size_t i = 0; i < other->indices.count; i++) {
        size_t corner = mirrors ? (3 - i % 3) % 3 : i % 3;
        VECTOR_PUSH(&surface->indices, (uint32_t)first + other->indices.items[i - i % 3 + corner]);
    }
}

struct import_surface surface_select(const struct import_surface *surface, const uint32_t *indices, size_t index_count)
{
    struct import_surface selected = {.attributes = surface->attributes};
    /* A map, as the selection may be a very small share of the surface. */
    struct map places = {0};
    for (size_t i = 0; i < index_count; i++) {
        uintptr_t place = map_get_number(&places, indices[i]);
        if (!place) {
            VECTOR_PUSH(&selected.vertices, surface->vertices.items[indices[i]]);
            map_put_number(&places, indices[i], place = selected.vertices.count);
        }
        VECTOR_PUSH(&selected.indices, (uint32_t)place - 1);
    }
    map_free(&places);
    return selected;
}

void surface_weld(struct import_surface *surface, enum weld weld)
{
    if (!surface->indices.count)
        return;
    uint32_t *indices = surface->indices.items;
    struct surface_vertex *vertices = surface->vertices.items;
    meshopt_generateShadowIndexBuffer(indices, indices, surface->indices.count, vertices, surface->vertices.count, weld,
                                      sizeof *vertices);
    surface->vertices.count = meshopt_optimizeVertexFetch(vertices, indices, surface->indices.count, vertices,
                                                          surface->vertices.count, sizeof *vertices);
    surface->vertices.items = memory_resize(vertices, surface->vertices.count, sizeof *vertices);
    surface->vertices.capacity = surface->vertices.count;
}

void surface_unweld(struct import_surface *surface)
{
    struct surface_vertex *corners = memory_new(surface->indices.count, sizeof *corners);
    for (size_t i = 0; i < surface->indices.count; i++) {
        corners[i] = surface->vertices.items[surface->indices.items[i]];
        surface->indices.items[i] = (uint32_t)i;
    }
    free(surface->vertices.items);
    surface->vertices.items = corners;
    surface->vertices.count = surface->vertices.capacity = surface->indices.count;
}

/* The triangles on both sides of an edge get the very same point, as its ends are taken in the order of their uvs. */
static uint32_t add_crossing(struct import_surface *surface, uint32_t first, uint32_t second, int axis, float limit)
{
    bool ascends = surface->vertices.items[first].uv[axis] < limit;
    struct surface_vertex a = surface->vertices.items[ascends ? first : second];
    const struct surface_vertex *b = &surface->vertices.items[ascends ? second : first];
    double share = ((double)limit - a.uv[axis]) / ((double)b->uv[axis] - a.uv[axis]);
    for (int k = 0; k < 2; k++)
        a.uv[k] = (float)(a.uv[k] + share * ((double)b->uv[k] - a.uv[k]));
    for (int k = 0; k < 3; k++) {
        a.position[k] = (float)(a.position[k] + share * ((double)b->position[k] - a.position[k]));
        a.normal[k] += (float)share * (b->normal[k] - a.normal[k]);
        a.tangent[k] += (float)share * (b->tangent[k] - a.tangent[k]);
    }
    for (int k = 0; k < 4; k++)
        a.color[k] += (float)share * (b->color[k] - a.color[k]);
    a.occlusion += (float)share * (b->occlusion - a.occlusion);
    dvec3_store_floats(dvec3_unit_or(dvec3_of_floats(a.normal), dvec3_of_floats(b->normal)), a.normal);
    dvec3_store_floats(dvec3_unit_or(dvec3_of_floats(a.tangent), dvec3_of_floats(b->tangent)), a.tangent);
    a.uv[axis] = limit;
    VECTOR_PUSH(&surface->vertices, a);
    return (uint32_t)surface->vertices.count - 1;
}

static void cut_at(struct import_surface *surface, int axis, float limit)
{
    uint32_t *indices = surface->indices.items;
    size_t count = surface->indices.count;
    memset(&surface->indices, 0, sizeof surface->indices);
    for (const uint32_t *corners = indices; corners < indices + count; corners += 3) {
        /* The polygons below and above the limit. A corner right on it belongs to both. */
        uint32_t polygons[2][4];
        size_t sizes[2] = {0, 0};
        for (int k = 0; k < 3; k++) {
            uint32_t from = corners[k], to = corners[(k + 1) % 3];
            float start = surface->vertices.items[from].uv[axis], end = surface->vertices.items[to].uv[axis];
            if (start <= limit)
                polygons[0][sizes[0]++] = from;
            if (start >= limit)
                polygons[1][sizes[1]++] = from;
            if ((start < limit && end > limit) || (start > limit && end < limit))
                polygons[0][sizes[0]++] = polygons[1][sizes[1]++] = add_crossing(surface, from, to, axis, limit);
        }
        bool is_on_limit = sizes[0] == 3 && sizes[1] == 3 && !memcmp(polygons[0], polygons[1], sizeof(uint32_t[3]));
        for (int side = is_on_limit; side < 2; side++) {
            for (size_t k = 2; k < sizes[side]; k++) {
                VECTOR_PUSH(&surface->indices, polygons[side][0]);
                VECTOR_PUSH(&surface->indices, polygons[side][k - 1]);
                VECTOR_PUSH(&surface->indices, polygons[side][k]);
            }
        }
    }
    free(indices);
}

void surface_clamp_uvs(struct import_surface *surface, int axis, double low, double high)
{
    cut_at(surface, axis, (float)low);
    cut_at(surface, axis, (float)high);
    VECTOR_EACH (vertex, &surface->vertices)
        vertex->uv[axis] = (float)clamped(vertex->uv[axis], low, high);
    surface_weld(surface, WELD_EQUALS);
}

float snap_number(float number, double step)
{
    return (float)(rint(number / step) * step + 0.0);
}

/* The lower half of the octahedron folds out over the corners of a square, and back. */
static dvec3 fold(dvec3 v)
{
    return v.z >= 0 ? v : (dvec3){(v.x < 0 ? -1 : 1) * (1 - fabs(v.y)), (v.y < 0 ? -1 : 1) * (1 - fabs(v.x)), v.z};
}

void snap_direction(float direction[3], int bits)
{
    dvec3 v = dvec3_of_floats(direction);
    if (!(fabs(dvec3_length(v) - 1) < 1e-4))
        return;
    v = fold(dvec3_scale(v, 1 / (fabs(v.x) + fabs(v.y) + fabs(v.z))));
    double step = ldexp(1, 16 - bits) / 32767;
    v.x = clamped(rint(v.x / step) * step, -1, 1) + 0.0;
    v.y = clamped(rint(v.y / step) * step, -1, 1) + 0.0;
    v.z = 1 - fabs(v.x) - fabs(v.y);
    dvec3_store_floats(dvec3_unit_or(fold(v), v), direction);
}

static float *gather(const struct import_surface *surface, size_t offset, size_t width)
{
    float *numbers = memory_new(surface->vertices.count, width * sizeof *numbers);
    for (size_t i = 0; i < surface->vertices.count; i++)
        memcpy(numbers + i * width, (const char *)&surface->vertices.items[i] + offset, width * sizeof *numbers);
    return numbers;
}

float *surface_positions(const struct import_surface *surface)
{
    return gather(surface, offsetof(struct surface_vertex, position), 3);
}

uint32_t surface_painted_attributes(const wc_material *material)
{
    return (material->roughness != material_default().roughness ? 1 << WC_ROUGHNESS : 0) |
           (material->specular != 0 ? 1 << WC_SPECULAR : 0) | (material->emissive > 0 ? 1 << WC_EMISSIVE_COLOR : 0);
}

static void fill(struct mesh_arrays *mesh, int attribute, const float *value, size_t width)
{
    float *numbers = mesh->attributes[attribute] = memory_new(mesh->vertex_count, width * sizeof *numbers);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        memcpy(numbers + i * width, value, width * sizeof *numbers);
}

static void paint(struct mesh_arrays *mesh, const wc_material *material, bool tints_glow)
{
    uint32_t attributes = surface_painted_attributes(material);
    if (attributes & 1 << WC_ROUGHNESS)
        fill(mesh, WC_ROUGHNESS, &material->roughness, 1);
    if (attributes & 1 << WC_SPECULAR)
        fill(mesh, WC_SPECULAR, &material->specular, 1);
    if (attributes & 1 << WC_EMISSIVE_COLOR) {
        fill(mesh, WC_EMISSIVE, &material->emissive, 1);
        fill(mesh, WC_EMISSIVE_COLOR, material->emissive_color, 3);
    }
    for (size_t i = 0; i < 3 * (size_t)mesh->vertex_count; i++) {
        if (tints_glow && attributes & 1 << WC_EMISSIVE_COLOR)
            mesh->attributes[WC_EMISSIVE_COLOR][i] *= mesh->attributes[WC_COLORS][i];
        mesh->attributes[WC_COLORS][i] *= material->color[i % 3];
    }
}

uint32_t surface_write(const struct import_surface *surface, const char *name, const wc_material *material,
                       struct drft_writer *writer, uint32_t flags)
{
    uint32_t *indices = memory_new(surface->indices.count, sizeof *indices);
    meshopt_optimizeVertexCache(indices, surface->indices.items, surface->indices.count, surface->vertices.count);
    struct import_surface ordered = surface_select(surface, indices, surface->indices.count);
    free(indices);

    struct mesh_arrays mesh = {(uint32_t)ordered.vertices.count,
                               (uint32_t)ordered.indices.count,
                               {surface_positions(&ordered)},
                               ordered.indices.items};
    mesh.attributes[WC_NORMALS] = gather(&ordered, offsetof(struct surface_vertex, normal), 3);
    mesh.attributes[WC_COLORS] = gather(&ordered, offsetof(struct surface_vertex, color), 3);
    if (surface->attributes & 1 << WC_UVS)
        mesh.attributes[WC_UVS] = gather(&ordered, offsetof(struct surface_vertex, uv), 2);
    if (surface->attributes & 1 << WC_TANGENTS)
        mesh.attributes[WC_TANGENTS] = gather(&ordered, offsetof(struct surface_vertex, tangent), 4);
    if (surface->attributes & 1 << WC_CHANNEL) {
        float *channel = mesh.attributes[WC_CHANNEL] = memory_new(mesh.vertex_count, sizeof(float[4]));
        VECTOR_EACH (vertex, &ordered.vertices)
            channel =
                mempcpy(channel, (const float[]){0, 1 - vertex->occlusion, vertex->color[3], 1}, sizeof(float[4]));
    }
    if (!(flags & DRFT_WRITE_PIECE))
        paint(&mesh, material, surface->attributes & 1 << WC_EMISSIVE_COLOR);
    uint32_t handle = drft_writer_add_mesh(writer, &mesh, flags);
    drft_writer_set_material(writer, handle, name, material);
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        free(mesh.attributes[attribute]);
    surface_free(&ordered);
    return handle;
}
