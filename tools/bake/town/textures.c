#include "bake/town/textures.h"

#include <png.h>

#include "bake/town/random.h"
#include "base/memory.h"
#include "base/vec3.h"

enum {
    JPEG_QUALITY = 95,
    LEAVES_SIDE_PX = 512,
};

/* Tiling noise with a deviation of 1, for free(). Each octave has `gain` times the amplitude of the one twice its size:
 * at 1 it has the spectrum of a photograph, and is about as hard to compress. */
static float *noise(uint64_t *random, size_t side, double gain)
{
    float *field = memory_new(4 * 4, sizeof *field);
    double amplitude = 1, sum = 0, squares = 0;
    for (size_t size = 8, half = 4; size <= side; half = size, size *= 2, amplitude *= gain) {
        float *finer = memory_new(size * size, sizeof *finer);
        for (size_t y = 0; y < size; y++) {
            const float *row = field + y / 2 * half,
                        *next_row = field + ((y / 2 + (y & 1) * 2 - 1) & (half - 1)) * half;
            for (size_t x = 0; x < size; x++) {
                size_t at = x / 2, next = (x / 2 + (x & 1) * 2 - 1) & (half - 1);
                finer[y * size + x] = (9 * row[at] + 3 * (row[next] + next_row[at]) + next_row[next]) / 16 +
                                      (float)(amplitude * town_random_normal(random));
            }
        }
        free(field);
        field = finer;
    }
    double count = (double)(side * side);
    for (size_t i = 0; i < side * side; i++) {
        sum += field[i];
        squares += field[i] * field[i];
    }
    double mean = sum / count, deviation = sqrt(squares / count - mean * mean);
    for (size_t i = 0; i < side * side; i++)
        field[i] = (float)((field[i] - mean) / deviation);
    return field;
}

static uint8_t to_byte(double value)
{
    return (uint8_t)(255 * clamped(value, 0, 1));
}

static struct encoded_picture encode(const uint8_t *pixels, uint32_t side, bool as_png, uint32_t format)
{
    if (!as_png)
        return picture_as_jpeg(pixels, side, side, 3, JPEG_QUALITY);
    struct encoded_picture picture = {0};
    struct error ignored;
    picture_from_pixels(&picture, pixels, side, side, format, &ignored);
    return picture;
}

/* Noise, with a shade for each stone and a groove between them. Every other course is shifted by half a stone. */
static float *masonry_relief(uint64_t *random, size_t side)
{
    size_t courses = (size_t)4 << (int)town_random(random, 0, 4), high = side / courses, wide = 2 * high;
    float *relief = noise(random, side, 1);
    for (size_t y = 0; y < side; y++) {
        for (size_t x = 0; x < side; x++) {
            size_t course = y / high, along = (x + course % 2 * high) % side;
            uint64_t stone = hash_number(*random, course * side + along / wide);
            bool is_groove = 100 * (y % high) < 8 * high || 100 * (along % wide) < 4 * wide;
            relief[y * side + x] += (float)(0.6 * town_random_normal(&stone)) - (is_groove ? 2.0f : 0);
        }
    }
    return relief;
}

void town_masonry(uint64_t seed, uint32_t side, bool as_png, struct encoded_picture *color,
                  struct encoded_picture *normals)
{
    size_t count = (size_t)side * side;
    float *relief = masonry_relief(&seed, side), *stain = noise(&seed, side, 0.75);
    double base[3] = {town_random(&seed, 0.35, 0.7)}, tint[3];
    base[1] = base[0] * town_random(&seed, 0.7, 1);
    base[2] = base[0] * town_random(&seed, 0.55, 0.95);
    for (int k = 0; k < 3; k++)
        tint[k] = 0.02 * town_random_normal(&seed);
    uint8_t *pixels = memory_new(count, 3);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 3; k++)
            pixels[3 * i + k] = to_byte(base[k] * (1 + 0.16 * relief[i]) + tint[k] * stain[i]);
    *color = encode(pixels, side, as_png, PNG_FORMAT_RGB);
    for (size_t i = 0; normals && i < count; i++) {
        dvec3 slope = {0.15 * (relief[(i - 1) & (count - 1)] - relief[(i + 1) & (count - 1)]),
                       0.15 * (relief[(i + side) & (count - 1)] - relief[(i - side) & (count - 1)]), 1};
        double normal[3];
        dvec3_store(dvec3_unit_or(slope, slope), normal);
        for (size_t k = 0; k < 3; k++)
            pixels[3 * i + k] = to_byte(0.5 + 0.5 * normal[k]);
    }
    if (normals)
        *normals = encode(pixels, side, as_png, PNG_FORMAT_RGB);
    free(pixels);
    free(stain);
    free(relief);
}

struct encoded_picture town_leaves(uint64_t seed)
{
    const size_t side = LEAVES_SIDE_PX;
    float *shade = noise(&seed, side, 0.8), *edge = noise(&seed, side, 0.55);
    uint8_t *pixels = memory_new(side * side, 4);
    for (size_t y = 0, i = 0; y < side; y++) {
        for (size_t x = 0; x < side; x++, i++) {
            double from_middle = hypot(2.0 * (double)x / LEAVES_SIDE_PX - 1, 2.0 * (double)y / LEAVES_SIDE_PX - 1);
            pixels[4 * i] = to_byte(0.2 + 0.04 * shade[i]);
            pixels[4 * i + 1] = to_byte(0.42 + 0.08 * shade[i]);
            pixels[4 * i + 2] = to_byte(0.12 + 0.02 * shade[i]);
            pixels[4 * i + 3] = edge[i] > 3 * from_middle - 1.9 ? 255 : 0;
        }
    }
    struct encoded_picture picture = encode(pixels, LEAVES_SIDE_PX, true, PNG_FORMAT_RGBA);
    free(pixels);
    free(edge);
    free(shade);
    return picture;
}
