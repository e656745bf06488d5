/* Expansion one vertex at a time, for any processor. The other kernels must give the same bytes. */
#include "geometry/kernel.h"

#include <float.h>

#include "base/vec3.h"

static inline vec3 vector_at(const float components[3][PIECE_GROUP], size_t vertex)
{
    size_t lane = vertex % PIECE_GROUP;
    return (vec3){components[0][lane], components[1][lane], components[2][lane]};
}

static inline vec3 transform(const float m[9], vec3 v)
{
    return (vec3){m[0] * v.x + m[3] * v.y + m[6] * v.z, m[1] * v.x + m[4] * v.y + m[7] * v.z,
                  m[2] * v.x + m[5] * v.y + m[8] * v.z};
}

static inline float square_of(vec3 v)
{
    return v.x * v.x + v.y * v.y + v.z * v.z;
}

/* FLT_MIN is too small to change any length but 0, and keeps a zero vector zero. */
static inline void put_normalised(float out[3], vec3 v)
{
    float scale = 1 / sqrtf(square_of(v) + FLT_MIN);
    out[0] = v.x * scale;
    out[1] = v.y * scale;
    out[2] = v.z * scale;
}

static inline float stretched_length(const float stretch[3], vec3 v)
{
    return sqrtf(square_of((vec3){stretch[0] * v.x, stretch[1] * v.y, stretch[2] * v.z}));
}

static void put_positions(float *restrict out, const struct placed_copy *placement, size_t start, float bounds[6])
{
    const struct piece *piece = placement->piece;
    const float *matrix = placement->copy->matrix;
    float grown[6] = {bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]};
    for (size_t i = start; i < piece->vertex_count; i++) {
        vec3 v = transform(matrix, vector_at(piece->shape[i / PIECE_GROUP].positions, i));
        out[3 * i] = v.x + matrix[9];
        out[3 * i + 1] = v.y + matrix[10];
        out[3 * i + 2] = v.z + matrix[11];
        bounds_add_point(grown, out + 3 * i);
    }
    memcpy(bounds, grown, sizeof grown);
}

static void put_normals(float *restrict out, const struct placed_copy *placement, size_t start)
{
    const struct piece *piece = placement->piece;
    for (size_t i = start; i < piece->vertex_count; i++)
        put_normalised(out + 3 * i,
                       transform(placement->normal_matrix, vector_at(piece->shape[i / PIECE_GROUP].normals, i)));
}

static void put_tangents(float *restrict out, const struct placed_copy *placement, size_t start)
{
    const struct piece *piece = placement->piece;
    for (size_t i = start; i < piece->vertex_count; i++) {
        const struct texture_group *group = &piece->texture[i / PIECE_GROUP];
        float handedness = group->tangents[3][i % PIECE_GROUP];
        put_normalised(out + 4 * i, transform(placement->tangent_matrix, vector_at(group->tangents, i)));
        out[4 * i + 3] = placement->mirrors ? -handedness : handedness;
    }
}

static void put_uvs(float *restrict out, const struct placed_copy *placement, size_t start)
{
    const struct piece *piece = placement->piece;
    const wc_copy *copy = placement->copy;
    for (size_t i = start; i < piece->vertex_count; i++) {
        const struct texture_group *group = &piece->texture[i / PIECE_GROUP];
        float u = group->uvs[0][i % PIECE_GROUP], v = group->uvs[1][i % PIECE_GROUP];
        out[2 * i] = u * stretched_length(copy->u_stretch, vector_at(group->tangents, i)) + copy->uv_offset[0];
        out[2 * i + 1] = v * stretched_length(copy->v_stretch, vector_at(group->bitangents, i)) + copy->uv_offset[1];
    }
}

void put_vertices_scalar(struct expansion *expansion, const struct placed_copy *placement, size_t start)
{
    float *const *out = expansion->out.attributes;
    put_positions(out[WC_POSITIONS] + 3 * placement->first, placement, start, expansion->bounds);
    if (out[WC_NORMALS])
        put_normals(out[WC_NORMALS] + 3 * placement->first, placement, start);
    if (out[WC_TANGENTS])
        put_tangents(out[WC_TANGENTS] + 4 * placement->first, placement, start);
    if (out[WC_UVS])
        put_uvs(out[WC_UVS] + 2 * placement->first, placement, start);
}

static void paint(const struct expansion *expansion, const struct placed_copy *placement)
{
    const wc_surface surface = expansion->assembly.surfaces[placement->copy->surface];
    size_t first = placement->first, end = first + placement->piece->vertex_count;
    FOR_UNROLLED (int n = 0; n < PAINTED_ARRAYS; n++) {
        struct painted_array array = painted_arrays[n];
        float *values = expansion->out.attributes[array.attribute];
        for (size_t i = first; values && i < end; i++)
            memcpy(values + i * array.width, painted_value(array, &surface), array.width * sizeof *values);
    }
}

static void put_indices(uint32_t *restrict out, const struct placed_copy *placement)
{
    const uint32_t *indices = placement->piece->indices[placement->mirrors];
    uint32_t first = (uint32_t)placement->first;
    for (size_t i = 0, count = placement->piece->index_count; i < count; i += 3) {
        out[i] = indices[i] + first;
        out[i + 1] = indices[i + 1] + first;
        out[i + 2] = indices[i + 2] + first;
    }
}

void expand_scalar(struct expansion *expansion)
{
    uint32_t *indices = expansion->out.indices;
    struct placed_copy placement = {0};
    for (uint32_t i = 0; i < expansion->assembly.copy_count; i++) {
        placement.copy = &expansion->assembly.copies[i];
        placement.piece = map_get(expansion->pieces, placement.copy->piece);
        work_out_matrices(&placement, expansion);
        put_vertices_scalar(expansion, &placement, 0);
        put_channel(expansion, &placement);
        paint(expansion, &placement);
        put_indices(indices, &placement);
        placement.first += placement.piece->vertex_count;
        indices += placement.piece->index_count;
    }
}

/* ---- Compact meshes ---- */

static inline uint32_t pack_vector(vec3 v)
{
    float scale = 127 / sqrtf(square_of(v) + FLT_MIN);
    return pack_snorm8(v.x * scale) | pack_snorm8(v.y * scale) << 8 | pack_snorm8(v.z * scale) << 16;
}

void put_compact_scalar(struct compact_expansion *expansion, const struct placed_copy *placement, uint32_t color,
                        size_t start)
{
    const struct piece *piece = placement->piece;
    void *const *out = expansion->out.attributes;
    uint32_t *normals = out[WC_NORMALS], *tangents = out[WC_TANGENTS], *colors = out[WC_COLORS];
    put_vertices_scalar(&expansion->floats, placement, start);
    for (size_t i = start; normals && i < piece->vertex_count; i++)
        normals[placement->first + i] =
            pack_vector(transform(placement->normal_matrix, vector_at(piece->shape[i / PIECE_GROUP].normals, i)));
    for (size_t i = start; colors && i < piece->vertex_count; i++)
        colors[placement->first + i] = color;
    for (size_t i = start; tangents && i < piece->vertex_count; i++) {
        const struct texture_group *group = &piece->texture[i / PIECE_GROUP];
        uint32_t hand = (group->tangents[3][i % PIECE_GROUP] < 0) != placement->mirrors ? LEFT_HANDED : RIGHT_HANDED;
        tangents[placement->first + i] =
            pack_vector(transform(placement->tangent_matrix, vector_at(group->tangents, i))) | hand << 24;
    }
}

void expand_compact_scalar(struct compact_expansion *expansion)
{
    uint16_t *indices = expansion->out.indices;
    for (size_t n = 0, first = 0; n < expansion->copy_count; n++) {
        struct placed_copy placement;
        place_compact_copy(&placement, expansion, n, first);
        put_compact_scalar(expansion, &placement, expansion->copies[n].color, 0);
        put_compact_channel(expansion, &placement);
        for (size_t i = 0; i < placement.piece->index_count; i++)
            *indices++ = (uint16_t)(placement.piece->indices[placement.mirrors][i] + first);
        first += placement.piece->vertex_count;
    }
}
