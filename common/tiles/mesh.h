/* From tiles to triangles. Pure; the caller owns the results. */
#ifndef TILES_MESH_H
#define TILES_MESH_H

#include "geometry/mesh_block.h"
#include "tiles/merge.h"

enum {
    TILE_ATTRIBUTES = 1 << WC_POSITIONS | 1 << WC_NORMALS | 1 << WC_COLORS | 1 << WC_UVS
};

/* Triangles of one material. */
struct tile_mesh {
    size_t first_vertex, first_index;
    uint32_t vertex_count, index_count;
    uint8_t material;
};

struct tile_meshes {
    VECTOR(struct tile_mesh) meshes;
    tile_vertices vertices;   /* some may be in no mesh */
    VECTOR(uint32_t) indices; /* each from its own mesh's first vertex */
};

/* For live drawing: a part, from the chunk's corner. No mesh has more than `vertex_limit` vertices, which
 * is 3 or more. */
struct tile_meshes mesh_part(const struct tile_grid *grid, const struct tile_part *part, uint32_t vertex_limit);

/* A closed box of one material, as 12 triangles. */
struct tile_meshes mesh_box(const struct tile_box *box, uint8_t material, const struct tile_palette *palette,
                            uint32_t vertex_limit);

/* Uses up a surface that has been stitched. */
struct tile_meshes mesh_surface(struct tile_surface *surface, uint32_t vertex_limit);

struct tile_placing {
    int32_t origin[3]; /* in tiles: taken off every point */
    float scale;       /* metres to a tile */
    float color[3];
};

/* The last step: fills the positions, and whichever else of TILE_ATTRIBUTES and the indices `out` has, and sets
 * `bounds`. A uv is a metre. */
void tile_mesh_write(const struct tile_meshes *meshes, const struct tile_mesh *mesh, const struct tile_placing *placing,
                     const struct mesh_arrays *out, float bounds[6]);

void tile_meshes_free(struct tile_meshes *meshes);

#endif
