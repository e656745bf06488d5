/* A kit's piece, laid out for the expansion kernels. It never changes, so any number of threads may read it. */
#ifndef GEOMETRY_PIECE_H
#define GEOMETRY_PIECE_H

#include "base/error.h"
#include "geometry/bounds.h"
#include "geometry/mesh_block.h"

enum {
    PIECE_MAX_VERTICES = 1 << 20,
    PIECE_MAX_INDICES = 3 << 22,
    /* All that expansion takes from a piece. */
    PIECE_ATTRIBUTES = 1 << WC_POSITIONS | 1 << WC_NORMALS | 1 << WC_UVS | 1 << WC_TANGENTS | 1 << WC_CHANNEL,
    /* A kernel may read this many items before and after each array. They repeat the nearest real one. */
    PIECE_MARGIN = 8,
};

struct piece {
    /* These four are all that assembly_measure() and assembly_bounds() read. */
    uint32_t vertex_count, index_count;
    uint32_t attributes; /* those of PIECE_ATTRIBUTES that it has */
    float bounds[6];

    /* One array for each component, or NULL. Directions are scaled by a power of two, which loses nothing, so that
     * their largest component is from 1 to 2; one that is not finite becomes zero. */
    float *positions[3], *normals[3], *tangents[4], *channel[4];
    float *bitangents[3];
    float *uvs[2];        /* divided by the lengths of the tangent and the bitangent; only where it has tangents */
    uint32_t *indices[2]; /* as stored, and wound the other way */
};

/* False, with the cause, past the limits above. */
bool piece_check_size(uint32_t vertex_count, uint32_t index_count, struct error *error);

/* What such a piece takes on the heap. */
uint64_t piece_bytes(uint32_t vertex_count, uint32_t index_count, uint32_t attributes);

/* `mesh` has finite positions, normals and valid indices. NULL when it is too large, or memory is short. */
struct piece *piece_new(const struct mesh_arrays *mesh, struct error *error);
/* Takes NULL. */
void piece_free(struct piece *piece);

#endif
