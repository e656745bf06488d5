/* MESH, LODM and MSHQ, whole or a slice at a time; and MSHC. Masks of attributes have bit 1 << WC_POSITIONS and so
 * on, not the file's bits. drft.h says who owns the bytes. Any thread. */
#ifndef DRFT_MESH_H
#define DRFT_MESH_H

#include "drft/drft.h"
#include "geometry/expand.h"

/* Counted from the start of the chunk. */
struct drft_range {
    uint32_t offset, length;
};

enum drft_encoding {
    DRFT_RAW,
    DRFT_CONSTANT,
    DRFT_RANGE,
    DRFT_OCTAHEDRAL,
    DRFT_OCTAHEDRAL_SIGNED,
};

struct drft_array {
    uint32_t encoding;
    uint32_t offset;       /* of the first vertex's data */
    float low[4], high[4]; /* a constant is in `low` */
};

/* Where a stored mesh's arrays lie. It points into nothing. */
struct drft_mesh {
    uint32_t vertex_count, index_count, attributes; /* known from the first bytes on */
    struct drft_range wanted;                       /* the bytes that it needs next; of length 0 once it is laid out */

    struct drft_array arrays[ATTRIBUTE_COUNT];
    uint32_t indices_offset, index_bytes;
    uint32_t chunk_bytes;
    uint32_t pending; /* attributes that have yet to be found */
    bool quantised;
};

/* Lays a mesh out from all of its chunk. */
bool drft_mesh_read(struct drft_mesh *mesh, const struct drft_chunk *chunk, const void *bytes, struct error *error);

/* The same from parts: start, then feed it while it wants more. `given` says where `bytes` lie, and must cover what
 * is wanted. It goes on as far as they reach, so a few hundred more can save a round trip. MESH and LODM take one
 * feed, and MSHQ at most one more for each attribute. */
bool drft_mesh_start(struct drft_mesh *mesh, const struct drft_chunk *chunk, struct error *error);
bool drft_mesh_feed(struct drft_mesh *mesh, const void *bytes, struct drft_range given, struct error *error);

/* Checks all of a mesh, and decodes it into the arrays that both it and `out` have. `out` may lack any, positions
 * and indices included, and the verdict is the same. Sets `bounds`, as geometry/bounds.h has them. */
bool drft_mesh_decode(const struct drft_mesh *mesh, const void *bytes, const struct mesh_arrays *out, float bounds[6],
                      struct error *error);

/* A run of vertices and a run of indices, within the mesh's counts. Either may be empty. */
struct drft_slice {
    uint32_t first_vertex, vertex_count;
    uint32_t first_index, index_count;
};

enum {
    DRFT_SLICE_PARTS = 2 * ATTRIBUTE_COUNT + 1,
    /* Rules bear on their values, so they are read whether or not they are asked for. */
    DRFT_CHECKED_ATTRIBUTES = 1 << WC_POSITIONS | 1 << WC_LAYERS,
};

/* The bytes that a slice needs, to be decoded into `attributes`. Most ranges have length 0, and the rest ascend. */
void drft_slice_ranges(const struct drft_mesh *mesh, struct drft_slice slice, uint32_t attributes,
                       struct drft_range ranges[DRFT_SLICE_PARTS]);

/* As drft_mesh_decode(), where parts[i] holds ranges[i] at any alignment. `out` is the whole mesh's, and only the
 * slice's share of it is written. Grows `bounds`. */
bool drft_slice_decode(const struct drft_mesh *mesh, struct drft_slice slice, const void *const parts[DRFT_SLICE_PARTS],
                       const struct mesh_arrays *out, float bounds[6], struct error *error);

/* How many of the first `index_count` indices make whole triangles of the first `vertex_count` vertices, up to the
 * first triangle that does not. `drawable` is an earlier answer, or 0. */
uint32_t drft_drawable_indices(const uint32_t *indices, uint32_t drawable, uint32_t index_count, uint32_t vertex_count);

/* That a MESH or MSHQ chunk with these counts is within the limits for a piece. */
bool drft_piece_check(const struct drft_chunk *chunk, uint32_t vertex_count, uint32_t index_count, struct error *error);

/* Decodes all of a MESH or MSHQ chunk as a piece, for piece_free(). */
struct piece *drft_piece_read(const struct drft_chunk *chunk, const void *bytes, struct error *error);

/* MSHC, as a view. Its pieces are for drft_catalog_check_assembly() and assembly_measure() to check. */
bool drft_assembly_read(struct assembly *assembly, const void *bytes, size_t length, struct error *error);

#endif
