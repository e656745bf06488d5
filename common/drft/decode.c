/* Decodes and checks the arrays that mesh.c has found. */
#include "drft/mesh.h"

#include <stdlib.h>
#include <string.h>

#include "drft/rules.h"
#include "geometry/attribute.h"

enum {
    BATCH = 1024, /* vertices or indices that are checked at a time, on the stack */
    RUN = 8,      /* compilers turn a loop of fixed length into vector code */
};

/* One attribute of a slice. Its bytes may lie at any alignment. */
struct stored_column {
    const struct drft_array *array;
    size_t width;
    const uint8_t *values, *signs;
};

static uint16_t u16_at(const uint8_t *bytes, size_t index)
{
    uint16_t number;
    memcpy(&number, bytes + index * sizeof number, sizeof number);
    return number;
}

static void decode_range(const struct stored_column *column, size_t first, size_t count, float *out)
{
    for (size_t k = 0, width = column->width; k < width; k++) {
        double low = column->array->low[k], span = column->array->high[k] - low;
        for (size_t i = 0; i < count; i++)
            out[i * width + k] = (float)(low + u16_at(column->values, (first + i) * width + k) * (1.0 / 65535) * span);
    }
}

/* Works on the codes unscaled, where folding is exact. */
static void unfold_run(int16_t codes[RUN][2], float out[restrict 3][RUN])
{
    for (int i = 0; i < RUN; i++) {
        float x = (float)(codes[i][0] + (codes[i][0] == INT16_MIN));
        float y = (float)(codes[i][1] + (codes[i][1] == INT16_MIN));
        float z = INT16_MAX - fabsf(x) - fabsf(y);
        float fold = (fabsf(z) - z) / 2;
        x -= copysignf(fold, x);
        y -= copysignf(fold, y);
        float length = sqrtf(x * x + y * y + z * z);
        out[0][i] = x / length;
        out[1][i] = y / length;
        out[2][i] = z / length;
    }
}

static void decode_octahedral(const struct stored_column *column, size_t first, size_t count, float *out)
{
    int16_t codes[RUN][2] = {{0}};
    float directions[3][RUN];
    for (size_t at = first, end = first + count, width = column->width; at < end; at += RUN) {
        size_t run = min_u64(RUN, end - at);
        if (run == RUN)
            memcpy(codes, column->values + at * sizeof codes[0], sizeof codes);
        else
            memcpy(codes, column->values + at * sizeof codes[0], run * sizeof codes[0]);
        unfold_run(codes, directions);
        for (size_t i = 0; i < run; i++, out += width) {
            out[0] = directions[0][i];
            out[1] = directions[1][i];
            out[2] = directions[2][i];
            if (width == 4)
                out[3] = column->signs[at + i] == 1 ? -1 : 1;
        }
    }
}

/* `first` counts from the start of the slice. */
static void decode(const struct stored_column *column, size_t first, size_t count, float *out)
{
    size_t vertex_bytes = column->width * sizeof *out;
    switch (column->array->encoding) {
    case DRFT_RAW:
        memcpy(out, column->values + first * vertex_bytes, count * vertex_bytes);
        break;
    case DRFT_CONSTANT:
        for (size_t k = 0; k < column->width; k++)
            for (size_t i = 0; i < count; i++)
                out[i * column->width + k] = column->array->low[k];
        break;
    case DRFT_RANGE:
        decode_range(column, first, count, out);
        break;
    default:
        decode_octahedral(column, first, count, out);
    }
}

static bool check_values(int attribute, const float *values, uint32_t count, uint32_t first, float bounds[6],
                         struct error *error)
{
    if (attribute == WC_POSITIONS) {
        bounds_add_points(bounds, values, count);
        return check_finite(values, count, 3, "position", first, error);
    }
    for (uint32_t i = 0; i < count; i++)
        if (!check_layer(values[i], "vertex", first + i, error))
            return false;
    return true;
}

/* `out` may be NULL. Nothing reaches it until it has been checked. */
static bool decode_checked(int attribute, const struct stored_column *column, struct drft_slice slice, float *out,
                           float bounds[6], struct error *error)
{
    /* One look at a constant is enough, so that checking takes no longer than the bytes are long. */
    uint32_t total = !out && column->array->encoding == DRFT_CONSTANT ? 1 : slice.vertex_count;
    float batch[3 * BATCH];
    for (uint32_t done = 0; done < total; done += BATCH) {
        uint32_t count = (uint32_t)min_u64(BATCH, total - done);
        decode(column, done, count, batch);
        if (!check_values(attribute, batch, count, slice.first_vertex + done, bounds, error))
            return false;
        if (out)
            memcpy(out + done * column->width, batch, count * column->width * sizeof *out);
    }
    return true;
}

static void widen_indices(const uint8_t *restrict bytes, size_t count, uint32_t *restrict out)
{
    size_t i = 0;
    for (; i + RUN <= count; i += RUN)
        for (size_t k = 0; k < RUN; k++)
            out[i + k] = u16_at(bytes, i + k);
    for (; i < count; i++)
        out[i] = u16_at(bytes, i);
}

static bool decode_indices(const struct drft_mesh *mesh, struct drft_slice slice, const uint8_t *bytes, uint32_t *out,
                           struct error *error)
{
    uint32_t batch[BATCH];
    for (uint32_t done = 0; done < slice.index_count; done += BATCH) {
        uint32_t count = (uint32_t)min_u64(BATCH, slice.index_count - done);
        const uint8_t *from = bytes + (size_t)done * mesh->index_bytes;
        if (mesh->index_bytes == sizeof *batch)
            memcpy(batch, from, count * sizeof *batch);
        else
            widen_indices(from, count, batch);
        if (!check_indices(batch, count, slice.first_index + done, mesh->vertex_count, error))
            return false;
        if (out)
            memcpy(out + slice.first_index + done, batch, count * sizeof *batch);
    }
    return true;
}

bool drft_slice_decode(const struct drft_mesh *mesh, struct drft_slice slice, const void *const parts[DRFT_SLICE_PARTS],
                       const struct mesh_arrays *out, float bounds[6], struct error *error)
{
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT && slice.vertex_count; attribute++) {
        if (!has_attribute(mesh->attributes, attribute))
            continue;
        const void *const *own = parts + 2 * (size_t)attribute;
        struct stored_column column = {&mesh->arrays[attribute], attribute_widths[attribute], own[0], own[1]};
        float *values = out->attributes[attribute];
        if (values)
            values += slice.first_vertex * column.width;
        if (has_attribute(DRFT_CHECKED_ATTRIBUTES, attribute)) {
            if (!decode_checked(attribute, &column, slice, values, bounds, error))
                return false;
        } else if (values) {
            decode(&column, 0, slice.vertex_count, values);
        }
    }
    return decode_indices(mesh, slice, parts[DRFT_SLICE_PARTS - 1], out->indices, error);
}

bool drft_mesh_decode(const struct drft_mesh *mesh, const void *bytes, const struct mesh_arrays *out, float bounds[6],
                      struct error *error)
{
    struct drft_slice whole = {0, mesh->vertex_count, 0, mesh->index_count};
    struct drft_range ranges[DRFT_SLICE_PARTS];
    const void *parts[DRFT_SLICE_PARTS];
    drft_slice_ranges(mesh, whole, ALL_ATTRIBUTES, ranges);
    for (int i = 0; i < DRFT_SLICE_PARTS; i++)
        parts[i] = (const uint8_t *)bytes + ranges[i].offset;
    bounds_clear(bounds);
    return drft_slice_decode(mesh, whole, parts, out, bounds, error);
}

uint32_t drft_drawable_indices(const uint32_t *indices, uint32_t drawable, uint32_t index_count, uint32_t vertex_count)
{
    while (drawable + 3 <= index_count && indices[drawable] < vertex_count && indices[drawable + 1] < vertex_count &&
           indices[drawable + 2] < vertex_count)
        drawable += 3;
    return drawable;
}

/* Pieces are decoded on the heap, outside the memory budget, so what they take must be in proportion to their bytes.
 * Any encoding of positions but a constant takes 4 bytes a vertex or more. */
bool drft_piece_check(const struct drft_chunk *chunk, uint32_t vertex_count, uint32_t index_count, struct error *error)
{
    if (vertex_count > chunk->length / 4)
        return FAIL(error, "claims %u vertices in only %u bytes, which is too many for a piece", vertex_count,
                    chunk->length);
    return piece_check_size(vertex_count, index_count, error);
}

struct piece *drft_piece_read(const struct drft_chunk *chunk, const void *bytes, struct error *error)
{
    struct drft_mesh mesh;
    if (!drft_mesh_read(&mesh, chunk, bytes, error) ||
        !drft_piece_check(chunk, mesh.vertex_count, mesh.index_count, error))
        return NULL;
    uint32_t attributes = mesh.attributes & PIECE_ATTRIBUTES;
    void *block = malloc(mesh_block_bytes(mesh.vertex_count, mesh.index_count, attributes));
    if (!block) {
        error_set_transient(error, "out of memory for a piece of %u vertices", mesh.vertex_count);
        return NULL;
    }
    struct mesh_arrays arrays = mesh_block_start(block, mesh.vertex_count, mesh.index_count, attributes);
    float bounds[6];
    struct piece *piece = drft_mesh_decode(&mesh, bytes, &arrays, bounds, error) ? piece_new(&arrays, error) : NULL;
    free(block);
    return piece;
}
