/* Lays meshes and materials out as private/blocks.h describes them. Pure. */
#ifndef GEOMETRY_MESH_BLOCK_H
#define GEOMETRY_MESH_BLOCK_H

#include "base/base.h"
#include "private/blocks.h"

enum {
    /* In a mask of attributes, and so in every key and id that is made from one: the mesh is WC_GEOMETRY_COMPACT. */
    MESH_COMPACT = 1 << ATTRIBUTE_COUNT,
    /* The arrays that a compact mesh can have. */
    COMPACT_ARRAYS = 1 << WC_POSITIONS | 1 << WC_NORMALS | 1 << WC_COLORS | 1 << WC_UVS | 1 << WC_TANGENTS |
                     1 << WC_JOINTS | 1 << WC_WEIGHTS | 1 << WC_CHANNEL | 1 << WC_JOINTS2 | 1 << WC_WEIGHTS2,
};

/* A view's mask, such that views which would get the same meshes have the same. */
static inline uint32_t attributes_in_format(uint32_t mask, uint32_t geometry_format)
{
    if (geometry_format == WC_GEOMETRY_COMPACT)
        return (mask & COMPACT_ARRAYS) | 1 << WC_POSITIONS | 1 << WC_COLORS | MESH_COMPACT;
    return (mask & ALL_ATTRIBUTES) | 1 << WC_POSITIONS;
}

/* Floats a vertex, by WC_POSITIONS and the rest. */
extern const uint8_t attribute_widths[ATTRIBUTE_COUNT];

/* A mesh as one packed array for each attribute, in a block or on the heap. */
struct mesh_arrays {
    uint32_t vertex_count, index_count;
    float *attributes[ATTRIBUTE_COUNT]; /* NULL when absent */
    uint32_t *indices;
};

/* The same in the formats that wc_mesh lists. */
struct compact_arrays {
    uint32_t vertex_count, index_count;
    void *attributes[ATTRIBUTE_COUNT];
    uint16_t *indices;
};

/* The size of a mesh's record and arrays: a multiple of ARRAY_ALIGNMENT, as is the room for each array.
 * `attributes` has bit 1 << WC_POSITIONS and so on. */
uint64_t mesh_block_bytes(uint32_t vertex_count, uint32_t index_count, uint32_t attributes);

/* Writes the record at `at`, which is aligned to ARRAY_ALIGNMENT, and returns the arrays that are left to fill. */
struct mesh_arrays mesh_block_start(void *at, uint32_t vertex_count, uint32_t index_count, uint32_t attributes);
/* The same where `attributes` has MESH_COMPACT. */
struct compact_arrays compact_block_start(void *at, uint32_t vertex_count, uint32_t index_count, uint32_t attributes);

/* Arrays of floats on the heap, left to fill, for a mesh whose size is our own choice. It has positions. */
struct mesh_arrays mesh_arrays_new(uint32_t vertex_count, uint32_t index_count, uint32_t attributes);
void mesh_arrays_free(struct mesh_arrays *arrays);

/* What a mesh without a material has. */
wc_material material_default(void);

/* The size of a material's record and name: a multiple of ARRAY_ALIGNMENT. */
uint64_t material_block_bytes(const char *name);

/* Writes them at `at`, and returns the material's id. */
wc_id material_block_write(void *at, const wc_material *material, const char *name);

/* A draw's id, from the rest of it. */
wc_id draw_id(const wc_draw *draw);

#endif
