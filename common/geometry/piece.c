#include "geometry/piece.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/attribute.h"
#include "geometry/pbr.h"

/* Offsets in the one allocation that holds a piece and its arrays. */
struct layout {
    uint64_t shape, texture, channel, indices, mirrored_indices, end;
};

static struct layout lay_out(uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    uint64_t groups = round_up(vertex_count, PIECE_GROUP) / PIECE_GROUP;
    uint64_t index_bytes = (uint64_t)index_count * sizeof(uint32_t);
    struct layout at = {.shape = round_up(sizeof(struct piece), ARRAY_ALIGNMENT)};
    at.texture = at.shape + groups * sizeof(struct shape_group);
    at.channel = at.texture + (has_attribute(attributes, WC_TANGENTS) ? groups * sizeof(struct texture_group) : 0);
    at.indices = at.channel + (has_attribute(attributes, WC_CHANNEL) ? vertex_count * sizeof(float[4]) : 0);
    at.mirrored_indices = at.indices + index_bytes;
    at.end = round_up(at.mirrored_indices + index_bytes + PIECE_GROUP * sizeof(uint32_t), ARRAY_ALIGNMENT);
    return at;
}

bool piece_check_size(uint32_t vertex_count, uint32_t index_count, struct error *error)
{
    return (vertex_count <= PIECE_MAX_VERTICES && index_count <= PIECE_MAX_INDICES) ||
           FAIL(error, "has %u vertices and %u indices, and the limits for a piece are %d and %d", vertex_count,
                index_count, PIECE_MAX_VERTICES, PIECE_MAX_INDICES);
}

uint64_t piece_bytes(uint32_t vertex_count, uint32_t index_count, uint32_t attributes)
{
    return lay_out(vertex_count, index_count, attributes).end;
}

/* In doubles, the squares of floats and of their products neither overflow nor vanish. */
static inline void put_direction(float components[3][PIECE_GROUP], size_t lane, double x, double y, double z)
{
    double square = x * x + y * y + z * z;
    if (!(square > 0 && square < INFINITY)) {
        x = y = z = 0;
        square = 1;
    }
    /* Most are as near to length 1 as floats can be, and then one step of Newton's method is as good as the root. */
    double scale = fabs(square - 1) < 1e-6 ? 1.5 - square / 2 : 1 / sqrt(square);
    components[0][lane] = (float)(x * scale);
    components[1][lane] = (float)(y * scale);
    components[2][lane] = (float)(z * scale);
}

static void put_shape(struct shape_group *group, size_t lane, const struct mesh_arrays *mesh, size_t vertex)
{
    const float *position = mesh->attributes[WC_POSITIONS] + 3 * vertex;
    const float *normal = mesh->attributes[WC_NORMALS] + 3 * vertex;
    group->positions[0][lane] = position[0];
    group->positions[1][lane] = position[1];
    group->positions[2][lane] = position[2];
    put_direction(group->normals, lane, normal[0], normal[1], normal[2]);
}

static void put_texture(struct texture_group *group, size_t lane, const struct mesh_arrays *mesh, size_t vertex)
{
    const float *n = mesh->attributes[WC_NORMALS] + 3 * vertex;
    const float *t = mesh->attributes[WC_TANGENTS] + 4 * vertex;
    const float *uvs = mesh->attributes[WC_UVS];
    put_direction(group->tangents, lane, t[0], t[1], t[2]);
    group->tangents[3][lane] = t[3];
    put_direction(group->bitangents, lane, ((double)n[1] * t[2] - (double)n[2] * t[1]) * t[3],
                  ((double)n[2] * t[0] - (double)n[0] * t[2]) * t[3],
                  ((double)n[0] * t[1] - (double)n[1] * t[0]) * t[3]);
    group->uvs[0][lane] = uvs ? uvs[2 * vertex] : 0;
    group->uvs[1][lane] = uvs ? uvs[2 * vertex + 1] : 0;
}

static void put_vertices(struct piece *piece, const struct mesh_arrays *mesh)
{
    for (size_t i = 0; i < round_up(mesh->vertex_count, PIECE_GROUP); i++) {
        size_t vertex = min_u64(i, mesh->vertex_count - 1);
        put_shape(&piece->shape[i / PIECE_GROUP], i % PIECE_GROUP, mesh, vertex);
        if (piece->texture)
            put_texture(&piece->texture[i / PIECE_GROUP], i % PIECE_GROUP, mesh, vertex);
    }
    if (piece->channel)
        memcpy(piece->channel, mesh->attributes[WC_CHANNEL], mesh->vertex_count * sizeof(float[4]));
}

static struct piece *allocate(uint32_t vertex_count, uint32_t index_count, uint32_t attributes, struct error *error)
{
    struct layout at = lay_out(vertex_count, index_count, attributes);
    char *memory = aligned_alloc(ARRAY_ALIGNMENT, at.end);
    if (!memory) {
        error_set_transient(error, "out of memory for a piece of %u vertices", vertex_count);
        return NULL;
    }
    struct piece *piece = (void *)memory;
    *piece = (struct piece){
        .vertex_count = vertex_count,
        .index_count = index_count,
        .attributes = attributes,
        .warm_bytes = (uint32_t)at.mirrored_indices,
        .shape = (void *)(memory + at.shape),
        .texture = has_attribute(attributes, WC_TANGENTS) ? (void *)(memory + at.texture) : NULL,
        .channel = has_attribute(attributes, WC_CHANNEL) ? (void *)(memory + at.channel) : NULL,
        .indices = {(void *)(memory + at.indices), (void *)(memory + at.mirrored_indices)},
    };
    return piece;
}

/* Works out the rest from its vertices and its plain indices. */
static struct piece *complete(struct piece *piece)
{
    const uint32_t *plain = piece->indices[0];
    uint32_t *mirrored = piece->indices[1];
    for (size_t i = 0; i < piece->index_count; i += 3) {
        mirrored[i] = plain[i];
        mirrored[i + 1] = plain[i + 2];
        mirrored[i + 2] = plain[i + 1];
    }
    memset(mirrored + piece->index_count, 0, PIECE_GROUP * sizeof *mirrored);

    struct vertex_spread spread = spread_of_nothing();
    for (size_t i = 0; piece->channel && i < piece->vertex_count; i++)
        spread_add_channel(&spread, piece->channel + 4 * i);
    memcpy(piece->channel_low, spread.channel_low, sizeof spread.channel_low);
    memcpy(piece->channel_high, spread.channel_high, sizeof spread.channel_high);

    int zeroes = 0;
    for (size_t n = 0; n * PIECE_GROUP < piece->vertex_count; n++) {
        const struct shape_group *group = &piece->shape[n];
        for (int lane = 0; lane < PIECE_GROUP; lane++)
            zeroes |= (group->normals[0][lane] == 0) & (group->normals[1][lane] == 0) & (group->normals[2][lane] == 0);
    }
    piece->has_zero_normal = zeroes;
    for (int k = 0; k < 6 && piece->vertex_count; k++)
        piece->reach_m = fmaxf(piece->reach_m, fabsf(piece->bounds[k]));
    return piece;
}

struct piece *piece_new(const struct mesh_arrays *mesh, struct error *error)
{
    if (!piece_check_size(mesh->vertex_count, mesh->index_count, error))
        return NULL;
    struct piece *piece =
        allocate(mesh->vertex_count, mesh->index_count, attributes_of(mesh) & PIECE_ATTRIBUTES, error);
    if (!piece)
        return NULL;
    bounds_clear(piece->bounds);
    bounds_add_points(piece->bounds, mesh->attributes[WC_POSITIONS], mesh->vertex_count);
    put_vertices(piece, mesh);
    if (mesh->index_count)
        memcpy(piece->indices[0], mesh->indices, mesh->index_count * sizeof *mesh->indices);
    return complete(piece);
}

/* Of an array of groups, each of which is so many bytes of rows of PIECE_GROUP floats. */
static void copy_vertex(void *to, size_t place, const void *from, size_t vertex, size_t group_bytes)
{
    char *target = (char *)to + place / PIECE_GROUP * group_bytes + place % PIECE_GROUP * sizeof(float);
    const char *source = (const char *)from + vertex / PIECE_GROUP * group_bytes + vertex % PIECE_GROUP * sizeof(float);
    for (size_t row = 0; row < group_bytes; row += sizeof(float[PIECE_GROUP]))
        memcpy(target + row, source + row, sizeof(float));
}

struct piece *piece_select(const struct piece *whole, const uint32_t *vertices, uint32_t vertex_count,
                           const uint16_t *indices, uint32_t index_count, struct error *error)
{
    struct piece *piece = allocate(vertex_count, index_count, whole->attributes, error);
    if (!piece)
        return NULL;
    memcpy(piece->bounds, whole->bounds, sizeof piece->bounds);
    for (size_t i = 0; i < round_up(vertex_count, PIECE_GROUP); i++) {
        size_t vertex = vertices[min_u64(i, vertex_count - 1)];
        copy_vertex(piece->shape, i, whole->shape, vertex, sizeof *piece->shape);
        if (piece->texture)
            copy_vertex(piece->texture, i, whole->texture, vertex, sizeof *piece->texture);
        if (piece->channel && i < vertex_count)
            memcpy(piece->channel + 4 * i, whole->channel + 4 * vertex, sizeof(float[4]));
    }
    for (size_t i = 0; i < index_count; i++)
        piece->indices[0][i] = indices[i];
    return complete(piece);
}

void piece_free(struct piece *piece)
{
    free(piece);
}
