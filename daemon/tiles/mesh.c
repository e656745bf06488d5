#include "tiles/mesh.h"

#include "geometry/bounds.h"
#include "tiles/stitch.h"

static struct tile_mesh *start_mesh(struct tile_meshes *meshes, uint8_t material)
{
    VECTOR_PUSH(&meshes->meshes, (struct tile_mesh){.first_vertex = meshes->vertices.count,
                                                    .first_index = meshes->indices.count,
                                                    .material = material});
    return &meshes->meshes.items[meshes->meshes.count - 1];
}

/* `numbers` has room for one for each of the polygon's points, which may be shared out between meshes. */
static void add_triangles(struct tile_meshes *meshes, const struct tile_surface *surface,
                          const struct tile_polygon *polygon, const uint32_t *triangles, uint32_t *numbers,
                          uint32_t vertex_limit)
{
    size_t count = meshes->meshes.count;
    bool goes_on = count && meshes->meshes.items[count - 1].material == polygon->material;
    struct tile_mesh *mesh = goes_on ? &meshes->meshes.items[count - 1] : start_mesh(meshes, polygon->material);
    memset(numbers, 0, polygon->point_count * sizeof *numbers);
    for (uint32_t i = 0; i < 3 * (polygon->point_count - 2); i++) {
        if (i % 3 == 0 && mesh->vertex_count + 3 > vertex_limit) {
            mesh = start_mesh(meshes, polygon->material);
            memset(numbers, 0, polygon->point_count * sizeof *numbers);
        }
        if (!numbers[triangles[i]]) {
            numbers[triangles[i]] = ++mesh->vertex_count;
            VECTOR_PUSH(
                &meshes->vertices,
                (struct tile_vertex){surface->points.items[polygon->first_point + triangles[i]], polygon->normal});
        }
        VECTOR_PUSH(&meshes->indices, numbers[triangles[i]] - 1);
        mesh->index_count++;
    }
}

/* Uses the surface up. */
static struct tile_meshes meshes_of(struct tile_surface *surface, uint32_t vertex_limit)
{
    struct tile_meshes meshes = {0};
    VECTOR_RESERVE(&meshes.vertices, surface->points.count);
    VECTOR_RESERVE(&meshes.indices, 3 * (surface->points.count - 2 * surface->polygons.count));
    size_t most_points = 0;
    VECTOR_EACH (polygon, &surface->polygons)
        most_points = max_u64(most_points, polygon->point_count);
    uint32_t *scratch = memory_new(most_points, 4 * sizeof *scratch);
    VECTOR_EACH (polygon, &surface->polygons) {
        triangulate(surface, polygon, scratch + most_points);
        add_triangles(&meshes, surface, polygon, scratch + most_points, scratch, vertex_limit);
    }
    free(scratch);
    tile_surface_free(surface);
    return meshes;
}

struct tile_meshes mesh_part(const struct tile_grid *grid, const struct tile_box *box, uint32_t vertex_limit)
{
    patch_list patches = {0};
    cull(grid, box, (const int32_t[]){0, 0, 0}, CULL_WHOLE_FACES, &patches);
    struct tile_surface surface = merge(&patches, false);
    stitch(&surface, grid, box);
    return meshes_of(&surface, vertex_limit);
}

struct tile_meshes mesh_whole(const struct octree *tree, const struct palette *palette, uint32_t vertex_limit)
{
    patch_list all = {0};
    MAP_EACH (slot, &tree->chunks) {
        struct tile_chunk *around[CHUNK_AROUND];
        octree_around(tree, slot->key, around);
        struct tile_grid *grid = grid_new(around, palette);
        patch_list patches = {0};
        cull(grid, &whole_chunk, around[CHUNK_ITSELF]->box.low, CULL_AND_CLIP, &patches);
        join_rows(&patches);
        VECTOR_EACH (patch, &patches)
            VECTOR_PUSH(&all, *patch);
        VECTOR_FREE(&patches);
        free(grid);
    }
    struct tile_surface surface = merge(&all, true);
    stitch(&surface, NULL, NULL);
    return meshes_of(&surface, vertex_limit);
}

void tile_mesh_write(const struct tile_meshes *meshes, const struct tile_mesh *mesh, const struct tile_placing *placing,
                     const struct mesh_arrays *out, float bounds[6])
{
    static const float unit_lengths[] = {0, 1, 0.70710678f, 0.57735027f};
    const struct normal *normals = tile_tables()->normals;
    bounds_clear(bounds);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const struct tile_vertex *vertex = &meshes->vertices.items[mesh->first_vertex + i];
        const int8_t *direction = normals[vertex->normal].direction;
        float unit = unit_lengths[abs(direction[0]) + abs(direction[1]) + abs(direction[2])];
        float *position = out->attributes[WC_POSITIONS] + 3 * i;
        for (int k = 0; k < 3; k++) {
            position[k] =
                (float)(vertex->point.at[k] - placing->origin[k] * TILE_UNITS) * (placing->scale / TILE_UNITS);
            if (out->attributes[WC_NORMALS])
                out->attributes[WC_NORMALS][3 * i + k] = (float)direction[k] * unit;
        }
        bounds_add_point(bounds, position);
        if (out->attributes[WC_COLORS])
            memcpy(out->attributes[WC_COLORS] + 3 * i, placing->color, sizeof placing->color);
        if (out->attributes[WC_UVS]) {
            /* Upright on walls, and as on a map wherever the face looks up or down at all. */
            out->attributes[WC_UVS][2 * i] = position[direction[1] || direction[2] ? 0 : 2];
            out->attributes[WC_UVS][2 * i + 1] = direction[1] ? position[2] : -position[1];
        }
    }
    if (out->indices)
        memcpy(out->indices, meshes->indices.items + mesh->first_index, mesh->index_count * sizeof *out->indices);
}

void tile_meshes_free(struct tile_meshes *meshes)
{
    VECTOR_FREE(&meshes->meshes);
    VECTOR_FREE(&meshes->vertices);
    VECTOR_FREE(&meshes->indices);
}
