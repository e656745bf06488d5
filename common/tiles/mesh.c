#include "tiles/mesh.h"

#include "geometry/bounds.h"
#include "tiles/stitch.h"

/* The last one, if it is of that material and has room for these vertices right after its own. */
static struct tile_mesh *mesh_for(struct tile_meshes *meshes, const struct tile_polygon *polygon, uint32_t vertex_limit)
{
    if (meshes->meshes.count) {
        struct tile_mesh *last = &meshes->meshes.items[meshes->meshes.count - 1];
        if (last->material == polygon->material && last->first_vertex + last->vertex_count == polygon->first_point &&
            polygon->point_count <= vertex_limit - last->vertex_count)
            return last;
    }
    VECTOR_PUSH(&meshes->meshes, (struct tile_mesh){.first_vertex = polygon->first_point,
                                                    .first_index = meshes->indices.count,
                                                    .material = polygon->material});
    return &meshes->meshes.items[meshes->meshes.count - 1];
}

/* The indices have room. */
static void add_polygon(struct tile_meshes *meshes, const struct tile_polygon *polygon, uint32_t vertex_limit)
{
    struct tile_mesh *mesh = mesh_for(meshes, polygon, vertex_limit);
    triangulate(meshes->vertices.items + polygon->first_point, polygon->point_count, mesh->vertex_count,
                meshes->indices.items + meshes->indices.count);
    mesh->vertex_count += polygon->point_count;
    mesh->index_count += 3 * (polygon->point_count - 2);
    meshes->indices.count += 3 * ((size_t)polygon->point_count - 2);
}

/* For a polygon with more points than a mesh may have: each of its triangles gets vertices of its own. */
static void add_in_pieces(struct tile_meshes *meshes, const struct tile_polygon *polygon, uint32_t vertex_limit)
{
    uint32_t *triangles = memory_new(polygon->point_count - 2, 3 * sizeof *triangles);
    triangulate(meshes->vertices.items + polygon->first_point, polygon->point_count, polygon->first_point, triangles);
    for (uint32_t i = 0; i < 3 * (polygon->point_count - 2); i++) {
        VECTOR_PUSH(&meshes->vertices, meshes->vertices.items[triangles[i]]);
        if (i % 3 == 2)
            add_polygon(meshes, &(struct tile_polygon){(uint32_t)meshes->vertices.count - 3, 3, polygon->material},
                        vertex_limit);
    }
    free(triangles);
}

struct tile_meshes mesh_surface(struct tile_surface *surface, uint32_t vertex_limit)
{
    struct tile_meshes meshes = {.vertices = surface->points};
    VECTOR_RESERVE(&meshes.indices, 3 * (surface->points.count - 2 * surface->polygons.count));
    VECTOR_EACH (polygon, &surface->polygons)
        (polygon->point_count <= vertex_limit ? add_polygon : add_in_pieces)(&meshes, polygon, vertex_limit);
    VECTOR_FREE(&surface->polygons);
    return meshes;
}

struct tile_meshes mesh_part(const struct tile_grid *grid, const struct tile_part *part, uint32_t vertex_limit)
{
    patch_list patches = {0};
    cull(grid, part, (const int32_t[]){0, 0, 0}, CULL_WHOLE_FACES, &patches);
    struct tile_surface surface = merge(&patches, false);
    stitch(&surface, grid, &part->box);
    return mesh_surface(&surface, vertex_limit);
}

/* One cube, stretched. */
struct tile_meshes mesh_box(const struct tile_box *box, uint8_t material, const struct tile_palette *palette,
                            uint32_t vertex_limit)
{
    struct tile_grid *grid = NEW(struct tile_grid);
    struct tile_box all = tile_box_grown(whole_chunk);
    grid->palette = palette;
    grid->tiles[tile_box_index(&all, 0, 0, 0)] = (wc_tile){WC_TILE_CUBE, 0, material};
    struct tile_meshes meshes = mesh_part(grid, &(struct tile_part){.box = {{0, 0, 0}, {1, 1, 1}}}, vertex_limit);
    VECTOR_EACH (vertex, &meshes.vertices)
        for (int k = 0; k < 3; k++)
            vertex->point.at[k] = (vertex->point.at[k] ? box->high : box->low)[k] * TILE_UNITS;
    free(grid);
    return meshes;
}

/* What a normal decides of a vertex. */
struct shading {
    float normal[3];
    uint8_t uv_axes[2];
    float v_sign;
};

static void derive_shadings(struct shading shadings[TILE_NORMALS])
{
    static const float unit_lengths[] = {0, 1, 0.70710678f, 0.57735027f};
    const struct normal *normals = tile_tables()->normals;
    for (int i = 0; i < TILE_NORMALS; i++) {
        const int8_t *way = normals[i].direction;
        float unit = unit_lengths[abs(way[0]) + abs(way[1]) + abs(way[2])];
        /* Upright on walls, and as on a map wherever the face looks up or down at all. */
        shadings[i] = (struct shading){{(float)way[0] * unit, (float)way[1] * unit, (float)way[2] * unit},
                                       {way[1] || way[2] ? 0 : 2, way[1] ? 2 : 1},
                                       way[1] ? 1 : -1};
    }
}

void tile_mesh_write(const struct tile_meshes *meshes, const struct tile_mesh *mesh, const struct tile_placing *placing,
                     const struct mesh_arrays *out, float bounds[6])
{
    struct shading shadings[TILE_NORMALS];
    derive_shadings(shadings);
    const struct tile_vertex *vertices = meshes->vertices.items + mesh->first_vertex;
    const struct tile_placing at = *placing;
    const size_t count = mesh->vertex_count;
    float *positions = out->attributes[WC_POSITIONS], *normals = out->attributes[WC_NORMALS];
    float *colors = out->attributes[WC_COLORS], *uvs = out->attributes[WC_UVS];
    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            positions[3 * i + k] =
                (float)(vertices[i].point.at[k] - at.origin[k] * TILE_UNITS) * (at.scale / TILE_UNITS);
    for (size_t i = 0; normals && i < count; i++)
        memcpy(normals + 3 * i, shadings[vertices[i].normal].normal, 3 * sizeof *normals);
    for (size_t i = 0; colors && i < count; i++)
        memcpy(colors + 3 * i, at.color, sizeof at.color);
    for (size_t i = 0; uvs && i < count; i++) {
        const struct shading *shading = &shadings[vertices[i].normal];
        uvs[2 * i] = positions[3 * i + shading->uv_axes[0]];
        uvs[2 * i + 1] = positions[3 * i + shading->uv_axes[1]] * shading->v_sign;
    }
    bounds_clear(bounds);
    bounds_add_points(bounds, positions, count);
    if (out->indices)
        memcpy(out->indices, meshes->indices.items + mesh->first_index, mesh->index_count * sizeof *out->indices);
}

void tile_meshes_free(struct tile_meshes *meshes)
{
    VECTOR_FREE(&meshes->meshes);
    VECTOR_FREE(&meshes->vertices);
    VECTOR_FREE(&meshes->indices);
}
