/* Expansion one vertex at a time, for any processor. */
#include "geometry/kernel.h"

#include <float.h>
#include <string.h>

static inline void transform(float out[3], const float *m, const float in[3][PIECE_GROUP], size_t lane)
{
    for (int k = 0; k < 3; k++)
        out[k] = m[k] * in[0][lane] + m[3 + k] * in[1][lane] + m[6 + k] * in[2][lane];
}

static inline void put_direction(float out[3], const float *m, const float in[3][PIECE_GROUP], size_t lane)
{
    float v[3];
    transform(v, m, in, lane);
    float square = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
    float scale = 1 / sqrtf(square > FLT_MIN ? square : FLT_MIN);
    for (int k = 0; k < 3; k++)
        out[k] = v[k] * scale;
}

static inline float stretched(const float stretch[3], const float in[3][PIECE_GROUP], size_t lane)
{
    float x = stretch[0] * in[0][lane], y = stretch[1] * in[1][lane], z = stretch[2] * in[2][lane];
    return sqrtf(x * x + y * y + z * z);
}

static void put_vertex(const wc_copy *copy, const struct turn *turn, const struct piece *piece, size_t i,
                       float *const *out, size_t at, float bounds[6])
{
    size_t lane = i % PIECE_GROUP;
    const struct shape_group *shape = &piece->shape[i / PIECE_GROUP];
    float *position = out[WC_POSITIONS] + 3 * at;
    transform(position, copy->matrix, shape->positions, lane);
    for (int k = 0; k < 3; k++)
        position[k] += copy->matrix[9 + k];
    bounds_add_point(bounds, position);
    if (out[WC_NORMALS])
        put_direction(out[WC_NORMALS] + 3 * at, turn->normals, shape->normals, lane);
    if (out[WC_CHANNEL])
        memcpy(out[WC_CHANNEL] + 4 * at, piece->channel + 4 * i, sizeof(float[4]));
    if (!piece->texture)
        return;
    const struct texture_group *texture = &piece->texture[i / PIECE_GROUP];
    if (out[WC_TANGENTS]) {
        put_direction(out[WC_TANGENTS] + 4 * at, turn->tangents, texture->tangents, lane);
        out[WC_TANGENTS][4 * at + 3] = turn->mirrors ? -texture->tangents[3][lane] : texture->tangents[3][lane];
    }
    if (out[WC_UVS]) {
        float *uv = out[WC_UVS] + 2 * at;
        uv[0] = texture->uvs[0][lane] * stretched(copy->u_stretch, texture->tangents, lane) + copy->uv_offset[0];
        uv[1] = texture->uvs[1][lane] * stretched(copy->v_stretch, texture->bitangents, lane) + copy->uv_offset[1];
    }
}

void expand_scalar(const struct assembly *assembly, const struct map *pieces, const struct mesh_arrays *out,
                   float bounds[6])
{
    uint32_t first = 0, *indices = out->indices;
    for (const wc_copy *copy = assembly->copies; copy < assembly->copies + assembly->copy_count; copy++) {
        const struct piece *piece = map_get(pieces, copy->piece);
        struct turn turn;
        turn_of(&turn, copy->matrix);
        for (size_t i = 0; i < piece->vertex_count; i++)
            put_vertex(copy, &turn, piece, i, out->attributes, first + i, bounds);
        for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
            const float *values = surface_values(&assembly->surfaces[copy->surface], attribute);
            size_t width = attribute_widths[attribute];
            for (size_t i = 0; values && out->attributes[attribute] && i < piece->vertex_count; i++)
                for (size_t k = 0; k < width; k++)
                    out->attributes[attribute][(first + i) * width + k] = values[k];
        }
        for (size_t i = 0; i < piece->index_count; i++)
            *indices++ = piece->indices[turn.mirrors][i] + first;
        first += piece->vertex_count;
    }
}
