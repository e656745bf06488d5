/* Makes the meshes of WC_GEOMETRY_COMPACT. Every kind of content comes through compact_add(), except assemblies, which
 * compact_assembly.h expands directly. Pure; the caller owns the results.
 *
 * The size of the result depends on the vertices, so it is made on the heap while its block is planned, and then
 * copied. */
#ifndef GEOMETRY_COMPACT_H
#define GEOMETRY_COMPACT_H

#include "geometry/pbr.h"
#include "geometry/piece.h"

enum {
    COMPACT_MAX_VERTICES = 65535
};

/* A material's record and then a mesh's. The draw's refs count from `bytes`. */
struct compact_mesh {
    void *bytes;
    uint64_t byte_count;
    wc_draw draw;
};

/* All zeroes has none. */
struct compact_meshes {
    VECTOR(struct compact_mesh) list;
    uint64_t bytes; /* of them all: a multiple of ARRAY_ALIGNMENT */
};

struct compact_input {
    struct mesh_arrays mesh; /* with finite positions and valid indices. Vertices that none names are not used */
    uint32_t constants;      /* a mask of its arrays that hold one vertex's values, for all */
    uint32_t wanted;         /* a mask from attributes_in_format() */
    struct mesh_material material;
    wc_draw pattern; /* each draw starts as this */
};

/* Adds as many meshes as the input's materials and its size call for. A mesh's id is a hash of its bytes. */
void compact_add(struct compact_meshes *meshes, const struct compact_input *input);
void compact_free(struct compact_meshes *meshes);

/* ---- For compact_assembly.c and the kernels ---- */

struct compact_copy {
    const struct piece *piece; /* the copy's, or a part of that */
    uint32_t index;            /* among the assembly's copies */
    uint32_t color;            /* packed, in a part that has WC_COLORS */
};

/* Cuts a list of triangles into parts of at most COMPACT_MAX_VERTICES. The caller zeroes it, and gives it `numbers`. */
struct mesh_splitter {
    uint32_t *numbers; /* zeroes, one for each vertex. Then its place among all parts' vertices, plus 1 */
    uint32_t earlier;  /* vertices in the parts before this one */
    VECTOR(uint32_t) vertices;
    VECTOR(uint16_t) indices;
};

/* Makes the next part from the first `indices.count` of these indices, which is never none. */
void splitter_take(struct mesh_splitter *splitter, const uint32_t *indices, size_t count);
void splitter_free(struct mesh_splitter *splitter);

/* Gives each vertex whose normal is zero that of a triangle which has it, since a stock shader would divide by it. */
void compact_mend_normals(const struct compact_arrays *mesh);

/* Adding this to a float of less than 2^22 leaves the nearest whole number in its low bits. */
#define ROUNDING_BIAS 12582912.0f

static inline uint32_t pack_snorm8(float scaled)
{
    uint32_t bits;
    scaled += ROUNDING_BIAS;
    memcpy(&bits, &scaled, sizeof bits);
    return bits & 0xFF;
}

enum {
    RIGHT_HANDED = 127, /* a tangent's fourth byte */
    LEFT_HANDED = 256 - 127,
};

#endif
