#include "land/maths.h"

float tiled_noise(uint64_t seed, float x, float y, int32_t period)
{
    int32_t i = (int32_t)floor_whole(x), j = (int32_t)floor_whole(y);
    float across = ease(0, 1, x - (float)i), down = ease(0, 1, y - (float)j);
    uint32_t side = (uint32_t)period, left = (uint32_t)wrap(i, period), top = (uint32_t)wrap(j, period);
    float first = chance(seed, top * side + left);
    if (across == 0 && down == 0)
        return first;
    uint32_t right = left + 1 < side ? left + 1 : 0, bottom = top + 1 < side ? top + 1 : 0;
    return mix(mix(first, chance(seed, top * side + right), across),
               mix(chance(seed, bottom * side + left), chance(seed, bottom * side + right), across), down);
}

struct unit_heading heading_of(double turns)
{
    int64_t quarter = floor_whole(turns * 4 + 0.5);
    double x = (turns - (double)quarter / 4) * TURN_RAD;
    double xx = x * x;
    float sine = (float)(x * (1 + xx * (-1 / 6. + xx * (1 / 120. + xx * (-1 / 5040. + xx * (1 / 362880.))))));
    float cosine = (float)(1 + xx * (-1 / 2. + xx * (1 / 24. + xx * (-1 / 720. + xx * (1 / 40320.)))));
    struct unit_heading by_quarter[] = {{cosine, sine}, {-sine, cosine}, {-cosine, -sine}, {sine, -cosine}};
    return by_quarter[quarter & 3];
}

double turns_of_slope(double slope)
{
    /* Three halvings bring any angle under 12 degrees, where the series is short. */
    double x = slope;
    for (int i = 0; i < 3; i++)
        x /= 1 + sqrt(1 + x * x);
    double xx = x * x;
    return 8 * x * (1 + xx * (-1 / 3. + xx * (1 / 5. + xx * (-1 / 7. + xx * (1 / 9.))))) / TURN_RAD;
}

float linear_from_srgb(double srgb)
{
    if (srgb <= 0.04045)
        return (float)(srgb / 12.92);
    /* x to the power of 2.4 is its square times the fifth root of its square. */
    double x = (srgb + 0.055) / 1.055;
    double root = 1;
    for (int i = 0; i < 12; i++)
        root = (4 * root + x * x / (root * root * root * root)) / 5;
    return (float)(x * x * root);
}

void normalise(float vector[3])
{
    float length = sqrtf(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
    for (int k = 0; k < 3; k++)
        vector[k] = length > 0 ? vector[k] / length : (float)(k == 1);
}

void cross(float out[3], const float a[3], const float b[3])
{
    out[0] = a[1] * b[2] - a[2] * b[1];
    out[1] = a[2] * b[0] - a[0] * b[2];
    out[2] = a[0] * b[1] - a[1] * b[0];
}

uint8_t srgb_byte(float linear)
{
    float x = clamp_unit(linear);
    if (x <= 0.0031308f)
        return (uint8_t)floor_whole(255 * 12.92f * x + 0.5f);
    /* The power of 5/12 is 1/4 + 1/8 + 1/32 + 1/128 + 1/512, and a little more. */
    float fourth = sqrtf(sqrtf(x)), root = sqrtf(fourth), power = fourth * root;
    for (int i = 0; i < 3; i++) {
        root = sqrtf(sqrtf(root));
        power *= root;
    }
    return (uint8_t)floor_whole(255 * (1.055f * power - 0.055f) + 0.5f);
}
