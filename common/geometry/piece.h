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
    PIECE_GROUP = 8, /* vertices that lie side by side, a component at a time */
};

/* In both kinds of group, directions have length 1; or 0, where the mesh's was zero or not finite. A piece's last
 * group is filled up with its last vertex. */
struct shape_group {
    float positions[3][PIECE_GROUP], normals[3][PIECE_GROUP];
};

struct texture_group {
    float tangents[4][PIECE_GROUP], bitangents[3][PIECE_GROUP], uvs[2][PIECE_GROUP];
};

struct piece {
    /* These four are all that assembly_measure() and assembly_bounds() read. */
    uint32_t vertex_count, index_count;
    uint32_t attributes; /* those of PIECE_ATTRIBUTES that it has */
    float bounds[6];

    float reach_m;       /* no coordinate is farther from 0 */
    uint32_t warm_bytes; /* from its start: all that a copy which does not mirror reads */
    bool has_zero_normal;
    float channel_low[4], channel_high[4]; /* clamped to 0 and 1 */
    struct shape_group *shape;
    struct texture_group *texture; /* NULL without tangents */
    float *channel;                /* packed as in a mesh, or NULL */
    uint32_t *indices[2];          /* as stored, and wound the other way; readable PIECE_GROUP past either end */
};

/* A mesh that is made of copies of pieces. Its numbers are finite, its surface indices in range, and no matrix is flat.
 */
struct assembly {
    uint32_t attributes; /* of the expanded mesh: bit 1 << WC_POSITIONS and so on */
    uint32_t surface_count, copy_count;
    const wc_surface *surfaces;
    const wc_copy *copies;
};

/* False, with the cause, past the limits above. */
bool piece_check_size(uint32_t vertex_count, uint32_t index_count, struct error *error);

/* What such a piece takes on the heap. */
uint64_t piece_bytes(uint32_t vertex_count, uint32_t index_count, uint32_t attributes);

/* `mesh` has finite positions, normals and valid indices. NULL when it is too large, or memory is short. */
struct piece *piece_new(const struct mesh_arrays *mesh, struct error *error);
/* Some of its vertices, with indices into those. NULL when memory is short. */
struct piece *piece_select(const struct piece *whole, const uint32_t *vertices, uint32_t vertex_count,
                           const uint16_t *indices, uint32_t index_count, struct error *error);
/* Takes NULL. */
void piece_free(struct piece *piece);

#endif
