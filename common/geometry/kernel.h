/* What the expansion kernels share. Each does the same operations on floats in the same order, without fused
 * multiply-add or estimates, so that all give the same bytes. Pure. */
#ifndef GEOMETRY_KERNEL_H
#define GEOMETRY_KERNEL_H

#include <string.h>

#include "base/map.h"
#include "geometry/compact.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define FOR_UNROLLED _Pragma("GCC unroll 16") for

enum {
    PAINTED_ARRAYS = 8
};

/* The arrays that surfaces fill. */
static const struct painted_array {
    int attribute, width;
    size_t surface_offset;
} painted_arrays[PAINTED_ARRAYS] = {
    {WC_COLORS, 3, offsetof(wc_surface, color)},        {WC_EMISSIVE, 1, offsetof(wc_surface, emissive)},
    {WC_SPECULAR, 1, offsetof(wc_surface, specular)},   {WC_EMISSIVE_COLOR, 3, offsetof(wc_surface, emissive_color)},
    {WC_ROUGHNESS, 1, offsetof(wc_surface, roughness)}, {WC_GRAIN, 1, offsetof(wc_surface, grain)},
    {WC_RELIEF, 1, offsetof(wc_surface, relief)},       {WC_LAYERS, 1, offsetof(wc_surface, layer)},
};

struct expansion {
    struct assembly assembly; /* of one copy or more */
    const struct map *pieces;
    struct mesh_arrays out; /* only the arrays that the assembly has too */

    /* What a kernel finds. */
    float bounds[6];
    bool may_overflow; /* a copy is so large that its positions need a closer look */
};

void expand_scalar(struct expansion *expansion);
/* These need arrays that are aligned to ARRAY_ALIGNMENT, and each exists only on its own kind of processor. */
void expand_avx2(struct expansion *expansion);
void expand_neon(struct expansion *expansion);

/* One part of an assembly, as a compact mesh. */
struct compact_expansion {
    struct expansion floats; /* its `out` has only the positions and the uvs */
    const struct compact_copy *copies;
    size_t copy_count; /* one or more */
    struct compact_arrays out;
    bool has_alpha; /* as in struct compact_shading */
};

void expand_compact_scalar(struct compact_expansion *expansion);
void expand_compact_avx2(struct compact_expansion *expansion);
void expand_compact_neon(struct compact_expansion *expansion);

ALWAYS_INLINE const float *painted_value(struct painted_array array, const wc_surface *surface)
{
    return (const void *)((const char *)surface + array.surface_offset);
}

/* A copy, with what has been worked out for it. */
struct placed_copy {
    const wc_copy *copy;
    const struct piece *piece;
    size_t first; /* its first vertex in the output */
    bool mirrors;
    float normal_matrix[10], tangent_matrix[10]; /* 3 x 3, of an arbitrary positive scale, and a spare float */
};

/* Writes the positions, normals, tangents and uvs of a copy's vertices from `start` on, one at a time. */
void put_vertices_scalar(struct expansion *expansion, const struct placed_copy *placement, size_t start);

ALWAYS_INLINE void put_channel(const struct expansion *expansion, const struct placed_copy *placement)
{
    float *out = expansion->out.attributes[WC_CHANNEL];
    if (out)
        memcpy(out + 4 * placement->first, placement->piece->channel,
               placement->piece->vertex_count * sizeof(float[4]));
}

/* A matrix's column, and a lane that is ignored. */
typedef float column __attribute__((vector_size(16)));
typedef int32_t column_bits __attribute__((vector_size(16)));
typedef double wide_column __attribute__((vector_size(32)));

#define MAGNITUDES(v) ((column)((column_bits)(v)&INT32_MAX))
#define WIDEN(v, i, j, k) __builtin_convertvector(((column){(v)[i], (v)[j], (v)[k], (v)[k]}), wide_column)
#define CROSS(a, b) (WIDEN(a, 1, 2, 0) * WIDEN(b, 2, 0, 1) - WIDEN(a, 2, 0, 1) * WIDEN(b, 1, 2, 0))

ALWAYS_INLINE column column_at(const float *floats)
{
    column loaded;
    memcpy(&loaded, floats, sizeof loaded);
    return loaded;
}

ALWAYS_INLINE void put_columns(float matrix[10], column x, column y, column z)
{
    memcpy(matrix, &x, sizeof x);
    memcpy(matrix + 3, &y, sizeof y);
    memcpy(matrix + 6, &z, sizeof z);
}

/* The power of two that brings a matrix of this size to about 2^28. The squares of directions under it, and under its
 * cofactors, then lie well within the range of floats. */
ALWAYS_INLINE float scale_for(float size)
{
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits = (2 * 127 + 28 - (bits >> 23)) << 23;
    memcpy(&size, &bits, sizeof bits);
    return size;
}

/* Given its copy and its piece, fills in `mirrors` and the matrices. */
ALWAYS_INLINE void work_out_matrices(struct placed_copy *placement, struct expansion *expansion)
{
    const wc_copy *copy = placement->copy;
    column x = column_at(copy->matrix), y = column_at(copy->matrix + 3), z = column_at(copy->matrix + 6);
    column sums = MAGNITUDES(x) + MAGNITUDES(y) + MAGNITUDES(z);
    float size = sums[0] + sums[1] + sums[2];
    /* Below this, not even the largest translation can round up to infinity. */
    if (!(size * placement->piece->reach_m < 1e30f))
        expansion->may_overflow = true;
    float scale = scale_for(size);
    x *= scale;
    y *= scale;
    z *= scale;
    put_columns(placement->tangent_matrix, x, y, z);

    /* The cofactors are the inverse transpose, times the determinant. */
    wide_column a = CROSS(y, z), b = CROSS(z, x), c = CROSS(x, y), terms = WIDEN(x, 0, 1, 2) * a;
    placement->mirrors = terms[0] + terms[1] + terms[2] < 0;
    x = __builtin_convertvector(a, column);
    y = __builtin_convertvector(b, column);
    z = __builtin_convertvector(c, column);
    if (placement->mirrors)
        put_columns(placement->normal_matrix, -x, -y, -z);
    else
        put_columns(placement->normal_matrix, x, y, z);
}

ALWAYS_INLINE void place_compact_copy(struct placed_copy *placement, struct compact_expansion *expansion, size_t n,
                                      size_t first)
{
    placement->copy = &expansion->floats.assembly.copies[expansion->copies[n].index];
    placement->piece = expansion->copies[n].piece;
    placement->first = first;
    work_out_matrices(placement, &expansion->floats);
}

/* Writes all but the channel of a copy's compact vertices from `start` on, one at a time. */
void put_compact_scalar(struct compact_expansion *expansion, const struct placed_copy *placement, uint32_t color,
                        size_t start);

/* After the copy's colours, whose alpha it may add. */
ALWAYS_INLINE void put_compact_channel(const struct compact_expansion *expansion, const struct placed_copy *placement)
{
    uint32_t *channel = expansion->out.attributes[WC_CHANNEL], *colors = expansion->out.attributes[WC_COLORS];
    const struct piece *piece = placement->piece;
    for (size_t i = 0; channel && i < piece->vertex_count; i++)
        channel[placement->first + i] = pack_channel(piece->channel + 4 * i);
    for (size_t i = 0; expansion->has_alpha && i < piece->vertex_count; i++)
        colors[placement->first + i] |= pack_unorm8(piece->channel[4 * i + CHANNEL_OPACITY]) << 24;
}

#endif
