/* Arithmetic that gives the same bits everywhere: only +, -, *, / and square roots, which IEEE 754 fixes, and nothing
 * from libm that may differ between its versions. Pure. */
#ifndef LAND_MATHS_H
#define LAND_MATHS_H

#include <math.h>

#include "base/hash.h"

#define TURN_RAD 6.283185307179586

static inline float min_f32(float a, float b)
{
    return a < b ? a : b;
}

static inline float max_f32(float a, float b)
{
    return a > b ? a : b;
}

static inline float clamp_unit(float x)
{
    return min_f32(max_f32(x, 0), 1);
}

static inline float mix(float a, float b, float share_of_b)
{
    return a + (b - a) * share_of_b;
}

/* 0 at `from` and 1 at `to`, level at both. `from` may be the larger. */
static inline float ease(float from, float to, float x)
{
    float t = clamp_unit((x - from) * (1 / (to - from)));
    return t * t * (3 - 2 * t);
}

/* Rounds toward minus infinity. floor() is a call without SSE4.1. */
static inline int64_t floor_whole(double x)
{
    int64_t whole = (int64_t)x;
    return whole - ((double)whole > x);
}

/* The remainder that is never negative. */
static inline int32_t wrap(int32_t value, int32_t period)
{
    int32_t rest = value % period;
    return rest < 0 ? rest + period : rest;
}

static inline int64_t clamp_whole(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

static inline uint64_t hash_place(uint64_t seed, int64_t i, int64_t j)
{
    return hash_number(hash_number(seed, (uint64_t)i), (uint64_t)j);
}

/* The `which`-th of the independent numbers in [0, 1) that a hash stands for. */
static inline float chance(uint64_t hash, unsigned which)
{
    return (float)(hash_number(hash, which) >> 40) * 0x1p-24f;
}

/* The same in [-1, 1). */
static inline float swing(uint64_t hash, unsigned which)
{
    return 2 * chance(hash, which) - 1;
}

/* Smooth noise in [0, 1) with one value for each whole x and y, which repeats after `period` of them, at most 65,536.
 */
float tiled_noise(uint64_t seed, float x, float y, int32_t period);

struct unit_heading {
    float cos, sin;
};

struct unit_heading heading_of(double turns);
/* The arc tangent of a number that is not negative, in turns. */
double turns_of_slope(double slope);
float linear_from_srgb(double srgb);
/* The other way, to within 1, for any number. */
uint8_t srgb_byte(float linear);

/* Scales to unit length, or to straight up where there is no length. */
void normalise(float vector[3]);
void cross(float out[3], const float a[3], const float b[3]);

/* `matrix` is three columns, then the translation. */
static inline void transform(float out[3], const float matrix[12], const float point[3])
{
    for (int k = 0; k < 3; k++)
        out[k] = matrix[k] * point[0] + matrix[3 + k] * point[1] + matrix[6 + k] * point[2] + matrix[9 + k];
}

#endif
