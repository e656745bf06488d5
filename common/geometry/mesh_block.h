/* Lays meshes and materials out as private/blocks.h describes them. Pure. */
#ifndef GEOMETRY_MESH_BLOCK_H
#define GEOMETRY_MESH_BLOCK_H

#include "base/base.h"
#include "private/blocks.h"

/* Floats a vertex, by WC_POSITIONS and the rest. */
extern const uint8_t attribute_widths[ATTRIBUTE_COUNT];

/* A mesh as one packed array for each attribute, in a block or on the heap. */
struct mesh_arrays {
    uint32_t vertex_count, index_count;
    float *attributes[ATTRIBUTE_COUNT]; /* NULL when absent */
    uint32_t *indices;
};

/* The size of a mesh's record and arrays: a multiple of ARRAY_ALIGNMENT, as is the room for each array.
 * `attributes` has bit 1 << WC_POSITIONS and so on. */
uint64_t mesh_block_bytes(uint32_t vertex_count, uint32_t index_count, uint32_t attributes);

/* Writes the record at `at`, which is aligned to ARRAY_ALIGNMENT, and returns the arrays that are left to fill. */
struct mesh_arrays mesh_block_start(void *at, uint32_t vertex_count, uint32_t index_count, uint32_t attributes);

/* What a mesh without a material has. */
wc_material material_default(void);

/* The size of a material's record and name: a multiple of ARRAY_ALIGNMENT. */
uint64_t material_block_bytes(const char *name);

/* Writes them at `at`, and returns the material's id. */
wc_id material_block_write(void *at, const wc_material *material, const char *name);

/* A draw's id, from the rest of it. */
wc_id draw_id(const wc_draw *draw);

#endif
