#include "bake/heights/grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "heights/heights.h"

/* As floats, such a grid is half of the 2 GiB that the daemon reads. */
#define MAX_SAMPLES (16385 * UINT64_C(16385))

bool grid_start(struct height_grid *grid, uint64_t columns, uint64_t rows, struct sample_type type, struct error *error)
{
    if (min_u64(columns, rows) < 2 || max_u64(columns, rows) > HEIGHTS_MAX_SIDE || columns * rows > MAX_SAMPLES)
        return FAIL(error,
                    "it has %" PRIu64 " x %" PRIu64 " samples; a height map has 2 to %d along each side, and at most "
                    "as many as 16385 x 16385",
                    columns, rows, HEIGHTS_MAX_SIDE);
    grid->columns = (uint32_t)columns;
    grid->rows = (uint32_t)rows;
    grid->type = type;
    grid->scale = grid->unit_m = 1;
    grid->samples = malloc(columns * rows * sizeof *grid->samples);
    return grid->samples || FAIL_ERRNO(error, "cannot hold its samples");
}

static double of_half_float(uint64_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? NAN : exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double decode(const uint8_t *bytes, struct sample_type type)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } value = {0};
    for (unsigned i = 0; i < type.bytes; i++)
        value.bits = value.bits << 8 | bytes[type.is_big_endian ? i : type.bytes - 1 - i];
    if (type.kind == SAMPLE_FLOAT)
        return type.bytes == 2 ? of_half_float(value.bits) : type.bytes == 4 ? value.single : value.wide;
    bool is_negative = type.kind == SAMPLE_SIGNED && bytes[type.is_big_endian ? 0 : type.bytes - 1] >= 128;
    return (double)value.bits - (is_negative ? ldexp(1, 8 * (int)type.bytes) : 0);
}

bool grid_put(struct height_grid *grid, uint32_t column, uint32_t row, const uint8_t *pixels, uint32_t count,
              unsigned channels, struct error *error)
{
    assert(channels >= 1 && channels <= 4 && row < grid->rows && column + count <= grid->columns);
    size_t width = grid->type.bytes;
    float *out = grid->samples + (size_t)row * grid->columns + column;
    for (uint32_t i = 0; i < count; i++, pixels += channels * width) {
        bool is_clear = channels % 2 == 0 && decode(pixels + (channels - 1) * width, grid->type) == 0;
        if (channels >= 3 && !is_clear && memcmp(pixels, pixels + width, 2 * width) != 0)
            return FAIL(error, "it is in colour, at %u, %u; a height map is grey, or has one band", column + i, row);
        /* The no-data value is given in decimal, often to fewer digits than a double has. */
        double value = decode(pixels, grid->type);
        bool is_void = is_clear || !(fabs(value) < 1e30) ||
                       (grid->has_no_data && fabs(value - grid->no_data) <= 1e-7 * fabs(value));
        out[i] = is_void ? NAN : (float)value;
    }
    return true;
}
