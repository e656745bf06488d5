#include "bake/import/proxy.h"

#include <meshoptimizer.h>

#include "bake/import/reduce.h"
#include "bake/import/snap.h"
#include "geometry/attribute.h"

/* Everything is rounded as far as it can be without showing, so that it compresses well. */
static const double position_step = 1.0 / 32; /* in tolerances */
static const double brightness_step = 1.0 / 96, finish_step = 1.0 / 32, same_finish = 0.25;
static const int normal_bits = 8;

struct proxy_vertex {
    float position[3], normal[3], color[3], glow[3], roughness, specular, channel[4];
};

struct proxy proxy_reduce(const struct proxy *fine, double tolerance_m, double wide_m)
{
    return (struct proxy){reduce(&fine->painted, &(struct reduce_rules){tolerance_m, wide_m, true}), tolerance_m};
}

static float round_brightness(float linear)
{
    float seen = snap_number(sqrtf(fmaxf(linear, 0)), brightness_step);
    return seen * seen;
}

/* To the nearest step that lies within `low` and `high`, if any does, so that a proxy is no larger than its region. */
static float round_within(float number, double step, double low, double high)
{
    double least = ceil(low / step) * step + 0.0, most = floor(high / step) * step;
    return (float)(least <= most ? clamped(snap_number(number, step), least, most) : number);
}

/* What is near the mean takes the mean, so that most proxies store one value for all their vertices. */
static float round_finish(float own, float mean)
{
    return snap_number(fabsf(own - mean) < same_finish ? mean : own, finish_step);
}

static struct proxy_vertex round_vertex(const struct surface_vertex *vertex, const struct look *look,
                                        const struct look *mean, double step_m, const struct box *box,
                                        enum drft_proxy kind)
{
    struct proxy_vertex rounded = {
        .roughness = round_finish(look->roughness, mean->roughness),
        .specular = round_finish(look->specular, mean->specular),
        .channel = {0, 1, kind == DRFT_PROXY_BLENDED ? snap_number(look->alpha, brightness_step) : 1, 1}};
    for (int k = 0; k < 3; k++) {
        rounded.position[k] =
            step_m > 0 ? round_within(vertex->position[k], step_m, box->min[k], box->max[k]) : vertex->position[k];
        rounded.color[k] = round_brightness(look->color[k]);
        rounded.glow[k] = round_brightness(look->glow[k]);
    }
    memcpy(rounded.normal, vertex->normal, sizeof rounded.normal);
    snap_direction(rounded.normal, normal_bits);
    return rounded;
}

static void take_column(struct mesh_arrays *mesh, int attribute, const struct proxy_vertex *vertices, size_t offset)
{
    size_t width = attribute_widths[attribute];
    mesh->attributes[attribute] = memory_new(mesh->vertex_count, width * sizeof(float));
    for (size_t i = 0; i < mesh->vertex_count; i++)
        memcpy(mesh->attributes[attribute] + i * width, (const char *)&vertices[i] + offset, width * sizeof(float));
}

/* Takes `indices` over. */
static struct mesh_arrays make_mesh(struct proxy_vertex *vertices, size_t vertex_count, uint32_t *indices,
                                    size_t index_count, enum drft_proxy kind)
{
    /* Before welding: this takes time as the square of a vertex's triangles, and copies may lie on one another. */
    meshopt_optimizeVertexCache(indices, indices, index_count, vertex_count);
    meshopt_generateShadowIndexBuffer(indices, indices, index_count, vertices, vertex_count, sizeof *vertices,
                                      sizeof *vertices);
    vertex_count =
        meshopt_optimizeVertexFetch(vertices, indices, index_count, vertices, vertex_count, sizeof *vertices);
    struct mesh_arrays mesh = {(uint32_t)vertex_count, (uint32_t)index_count, {NULL}, indices};
    take_column(&mesh, WC_POSITIONS, vertices, offsetof(struct proxy_vertex, position));
    take_column(&mesh, WC_NORMALS, vertices, offsetof(struct proxy_vertex, normal));
    take_column(&mesh, WC_COLORS, vertices, offsetof(struct proxy_vertex, color));
    take_column(&mesh, WC_ROUGHNESS, vertices, offsetof(struct proxy_vertex, roughness));
    take_column(&mesh, WC_SPECULAR, vertices, offsetof(struct proxy_vertex, specular));
    if (kind == DRFT_PROXY_BLENDED)
        take_column(&mesh, WC_CHANNEL, vertices, offsetof(struct proxy_vertex, channel));
    bool glows = false;
    for (size_t i = 0; i < vertex_count; i++)
        glows |= vertices[i].glow[0] + vertices[i].glow[1] + vertices[i].glow[2] > 0;
    if (glows) {
        take_column(&mesh, WC_EMISSIVE_COLOR, vertices, offsetof(struct proxy_vertex, glow));
        mesh.attributes[WC_EMISSIVE] = memory_new(vertex_count, sizeof(float));
        for (size_t i = 0; i < vertex_count; i++)
            mesh.attributes[WC_EMISSIVE][i] = 1;
    }
    return mesh;
}

/* A vertex looks like the triangles around it. */
static struct mesh_arrays bake(const struct painted_surface *painted, double step_m, const struct box *box,
                               enum drft_proxy kind)
{
    const struct import_surface *surface = &painted->surface;
    struct look_mean *means = memory_new(surface->vertices.count, sizeof *means);
    bool *is_pinned = memory_new(surface->vertices.count, sizeof *is_pinned);
    struct look_mean mean = {0};
    VECTOR(uint32_t) indices = {0};
    for (size_t i = 0; i < painted->triangles.count; i++) {
        const struct painted_triangle *triangle = &painted->triangles.items[i];
        if (!(triangle->flags & TRIANGLE_SEE_THROUGH) != (kind == DRFT_PROXY_OPAQUE))
            continue;
        double area = dvec3_length(surface_triangle_area(surface, i));
        look_mean_add(&mean, &triangle->look, area);
        for (size_t k = 0; k < 3; k++) {
            uint32_t vertex = surface->indices.items[3 * i + k];
            look_mean_add(&means[vertex], &triangle->look, area);
            is_pinned[vertex] |= (triangle->flags & TRIANGLE_PINNED) != 0;
            VECTOR_PUSH(&indices, vertex);
        }
    }
    struct mesh_arrays mesh = {0};
    if (indices.count) {
        struct proxy_vertex *vertices = memory_new(surface->vertices.count, sizeof *vertices);
        for (size_t i = 0; i < surface->vertices.count; i++)
            vertices[i] = round_vertex(&surface->vertices.items[i], &means[i].look, &mean.look,
                                       is_pinned[i] ? 0 : step_m, box, kind);
        mesh = make_mesh(vertices, surface->vertices.count, indices.items, indices.count, kind);
        free(vertices);
    }
    free(means);
    free(is_pinned);
    return mesh;
}

struct proxy_meshes proxy_make_meshes(const struct proxy *proxy)
{
    double step_m = position_step * proxy->tolerance_m;
    struct proxy_meshes made = {.error_m = (float)greater(painted_error(&proxy->painted) + 2 * step_m,
                                                          greater(proxy->painted.blur, proxy->tolerance_m / 2)),
                                .box = surface_box(&proxy->painted.surface, NULL)};
    for (int kind = 0; kind < DRFT_PROXY_KINDS; kind++)
        made.meshes[kind] = bake(&proxy->painted, step_m, &made.box, kind);
    VECTOR_EACH (triangle, &proxy->painted.triangles)
        if ((triangle->flags & (TRIANGLE_DOUBLE_SIDED | TRIANGLE_SEE_THROUGH)) == TRIANGLE_DOUBLE_SIDED)
            made.flags = DRFT_NODE_DOUBLE_SIDED;
    return made;
}

void proxy_meshes_free(struct proxy_meshes *meshes)
{
    for (int kind = 0; kind < DRFT_PROXY_KINDS; kind++) {
        for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
            free(meshes->meshes[kind].attributes[attribute]);
        free(meshes->meshes[kind].indices);
    }
}
