#include "drft/writer_payload.h"

#include <math.h>

#include "base/text.h"
#include "drft/mesh.h"
#include "geometry/attribute.h"

/* What stands in for the attributes that every mesh in a file has. */
static const float stand_ins[WC_SPECULAR][4] = {[WC_NORMALS] = {0, 1, 0}, [WC_COLORS] = {1, 1, 1}};

/* Over a wider span, one step of 16 bits would be more than a texel of a 4096 px picture. */
static const float widest_quantised_uvs = 16;

void payload_put(drft_payload *payload, const void *bytes, size_t length)
{
    if (!length)
        return;
    VECTOR_RESERVE(payload, payload->count + length);
    memcpy(payload->items + payload->count, bytes, length);
    payload->count += length;
}

void payload_put_u32(drft_payload *payload, uint32_t number)
{
    payload_put(payload, &number, sizeof number);
}

void payload_put_floats(drft_payload *payload, const float *numbers, size_t count)
{
    payload_put(payload, numbers, count * sizeof *numbers);
}

void payload_pad(drft_payload *payload)
{
    payload_put(payload, "\0\0\0", round_up(payload->count, 4) - payload->count);
}

void payload_put_string(drft_payload *payload, const char *text)
{
    size_t capacity = 3 * strlen(text) + 1;
    char *valid = memory_new(capacity, 1);
    size_t length = text_to_utf8(valid, capacity, text, strlen(text));
    payload_put_u32(payload, (uint32_t)length);
    payload_put(payload, valid, length);
    payload_pad(payload);
    free(valid);
}

uint32_t payload_attribute_bits(uint32_t attributes)
{
    return (attributes & ALL_ATTRIBUTES) >> WC_SPECULAR;
}

static void put_mesh_head(drft_payload *payload, const struct mesh_arrays *mesh, uint32_t flags)
{
    const uint32_t head[] = {mesh->vertex_count, mesh->index_count, payload_attribute_bits(attributes_of(mesh)), flags};
    payload_put(payload, head, sizeof head);
}

void payload_put_mesh(drft_payload *payload, const struct mesh_arrays *mesh)
{
    put_mesh_head(payload, mesh, 0);
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
        size_t width = attribute_widths[attribute];
        if (mesh->attributes[attribute])
            payload_put_floats(payload, mesh->attributes[attribute], mesh->vertex_count * width);
        else if (attribute < WC_SPECULAR)
            for (uint32_t i = 0; i < mesh->vertex_count; i++)
                payload_put_floats(payload, stand_ins[attribute], width);
    }
    payload_put(payload, mesh->indices, mesh->index_count * sizeof(uint32_t));
}

/* One attribute's numbers. */
struct float_column {
    const float *values;
    size_t count, width;
    float low[4], high[4];
    bool finite;
};

static struct float_column measure_column(const float *values, size_t count, size_t width)
{
    struct float_column column = {.values = values, .count = count, .width = width, .finite = true};
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < width; k++) {
            float value = values[i * width + k];
            column.low[k] = !i || value < column.low[k] ? value : column.low[k];
            column.high[k] = !i || value > column.high[k] ? value : column.high[k];
            column.finite = column.finite && isfinite(value) && isfinite(column.high[k] - column.low[k]);
        }
    }
    return column;
}

static float widest_span(const struct float_column *column)
{
    float span = 0;
    for (size_t k = 0; k < column->width; k++)
        span = fmaxf(span, column->high[k] - column->low[k]);
    return span;
}

/* The octahedral encodings keep only a direction, and the sign of a fourth number. */
static bool holds_only_directions(const struct float_column *column)
{
    for (size_t i = 0; i < column->count; i++) {
        const float *v = column->values + i * column->width;
        if (fabsf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] - 1) > 1e-3f || (column->width == 4 && fabsf(v[3]) != 1))
            return false;
    }
    return true;
}

static enum drft_encoding choose_encoding(int attribute, const struct float_column *column)
{
    if (!column->finite || !column->count)
        return DRFT_RAW;
    if (widest_span(column) == 0)
        return DRFT_CONSTANT;
    switch (attribute) {
    case WC_NORMALS:
        return holds_only_directions(column) ? DRFT_OCTAHEDRAL : DRFT_RAW;
    case WC_TANGENTS:
        return holds_only_directions(column) ? DRFT_OCTAHEDRAL_SIGNED : DRFT_RAW;
    case WC_UVS:
        return widest_span(column) <= widest_quantised_uvs ? DRFT_RANGE : DRFT_RAW;
    case WC_EMISSIVE_COLOR: /* below 0 means "take the colour", and rounding could carry a 0 there */
        return column->low[0] < 0 || column->low[1] < 0 || column->low[2] < 0 ? DRFT_RAW : DRFT_RANGE;
    case WC_JOINTS:
    case WC_JOINTS2:
    case WC_LAYERS: /* these must stay whole */
        return DRFT_RAW;
    default:
        return DRFT_RANGE;
    }
}

static void put_range(drft_payload *payload, const struct float_column *column)
{
    payload_put_floats(payload, column->low, column->width);
    payload_put_floats(payload, column->high, column->width);
    for (size_t i = 0; i < column->count; i++) {
        uint16_t codes[4];
        for (size_t k = 0; k < column->width; k++) {
            double span = (double)column->high[k] - column->low[k];
            double above = (double)column->values[i * column->width + k] - column->low[k];
            codes[k] = span > 0 ? (uint16_t)lround(above / span * 65535) : 0;
        }
        payload_put(payload, codes, column->width * sizeof *codes);
    }
}

static void put_octahedral(drft_payload *payload, const struct float_column *column)
{
    for (size_t i = 0; i < column->count; i++) {
        const float *v = column->values + i * column->width;
        float sum = fabsf(v[0]) + fabsf(v[1]) + fabsf(v[2]);
        float x = v[0] / sum, y = v[1] / sum;
        float folded_x = x < 0 ? fabsf(y) - 1 : 1 - fabsf(y);
        float folded_y = y < 0 ? fabsf(x) - 1 : 1 - fabsf(x);
        const int16_t codes[] = {(int16_t)lroundf((v[2] < 0 ? folded_x : x) * 32767),
                                 (int16_t)lroundf((v[2] < 0 ? folded_y : y) * 32767)};
        payload_put(payload, codes, sizeof codes);
    }
    for (size_t i = 0; column->width == 4 && i < column->count; i++)
        payload_put(payload, &(uint8_t){column->values[4 * i + 3] < 0}, 1);
}

static void put_column(drft_payload *payload, enum drft_encoding encoding, const struct float_column *column)
{
    payload_put_u32(payload, encoding | (uint32_t)column->width << 8);
    if (encoding == DRFT_RAW)
        payload_put_floats(payload, column->values, column->count * column->width);
    else if (encoding == DRFT_CONSTANT)
        payload_put_floats(payload, column->values, column->width);
    else if (encoding == DRFT_RANGE)
        put_range(payload, column);
    else
        put_octahedral(payload, column);
    payload_pad(payload);
}

void payload_put_quantised_mesh(drft_payload *payload, const struct mesh_arrays *mesh, uint32_t exact)
{
    bool short_indices = mesh->vertex_count <= UINT16_MAX;
    put_mesh_head(payload, mesh, short_indices);
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
        const float *values = mesh->attributes[attribute];
        if (!values && attribute >= WC_SPECULAR)
            continue;
        struct float_column column = values ? measure_column(values, mesh->vertex_count, attribute_widths[attribute])
                                            : measure_column(stand_ins[attribute], 1, attribute_widths[attribute]);
        put_column(payload, has_attribute(exact, attribute) ? DRFT_RAW : choose_encoding(attribute, &column), &column);
    }
    for (uint32_t i = 0; i < mesh->index_count; i++)
        payload_put(payload, &mesh->indices[i], short_indices ? sizeof(uint16_t) : sizeof(uint32_t));
    payload_pad(payload);
}

void payload_put_triangles(drft_payload *payload, const struct mesh_arrays *mesh)
{
    payload_put_u32(payload, mesh->vertex_count);
    payload_put_u32(payload, mesh->index_count);
    payload_put_floats(payload, mesh->attributes[WC_POSITIONS], 3 * (size_t)mesh->vertex_count);
    payload_put(payload, mesh->indices, mesh->index_count * sizeof(uint32_t));
}
