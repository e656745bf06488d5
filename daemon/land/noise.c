#include "land/noise.h"

#include "land/maths.h"

static struct octave make_octave(uint64_t hash, double wavelength_m, float amplitude)
{
    /* A lattice step of 16 to 32 leaves room for many angles and wavelengths in whole numbers. */
    uint32_t shift = 0;
    while ((double)(1u << shift) < 16 * NOISE_STEPS * wavelength_m)
        shift++;
    double step = (double)(1u << shift) / (NOISE_STEPS * wavelength_m);
    struct unit_heading heading = heading_of(chance(hash, 0));
    return (struct octave){
        .along = (uint32_t)floor_whole(step * heading.cos + 0.5),
        .across = (uint32_t)floor_whole(step * heading.sin + 0.5),
        .start = {(uint32_t)hash_number(hash, 1), (uint32_t)hash_number(hash, 2)},
        .shift = shift,
        .seed = (uint32_t)hash_number(hash, 3),
        .per_step = 1 / (float)(1u << shift),
        .amplitude = amplitude,
    };
}

struct noise noise_rolling(uint64_t seed, double wavelength_m, unsigned octaves, float gain)
{
    struct noise noise = {.count = octaves};
    float amplitude = 1;
    float total = 0;
    for (unsigned i = 0; i < octaves; i++) {
        noise.octaves[i] = make_octave(hash_number(seed, i), wavelength_m, amplitude);
        total += amplitude;
        amplitude *= gain;
        wavelength_m *= 0.47;
    }
    for (unsigned i = 0; i < octaves; i++)
        noise.octaves[i].amplitude /= total;
    return noise;
}

struct noise noise_ridged(uint64_t seed, double wavelength_m, unsigned octaves, float gain)
{
    struct noise noise = noise_rolling(seed, wavelength_m, octaves, gain);
    noise.ridged = true;
    return noise;
}

static inline float corner(uint32_t key, float u, float v)
{
    uint32_t hash = key * NOISE_MIXER_1;
    hash = (hash ^ hash >> 15) * NOISE_MIXER_2;
    return (float)(int16_t)(hash >> 16) * u + (float)(int16_t)hash * v;
}

static inline float fade(float t)
{
    return t * t * t * (t * (t * 6 - 15) + 10);
}

static inline float octave_at(const struct octave *octave, uint32_t x, uint32_t z)
{
    uint32_t side = 1u << octave->shift;
    uint32_t u = octave->along * x + octave->across * z + octave->start[0];
    uint32_t v = octave->along * z - octave->across * x + octave->start[1];
    uint32_t u0 = (u >> octave->shift) * NOISE_PRIME_U;
    uint32_t u1 = ((u + side) >> octave->shift) * NOISE_PRIME_U;
    uint32_t v0 = (v >> octave->shift) * NOISE_PRIME_V + octave->seed;
    uint32_t v1 = ((v + side) >> octave->shift) * NOISE_PRIME_V + octave->seed;
    float s = (float)(int32_t)(u & (side - 1)) * octave->per_step;
    float t = (float)(int32_t)(v & (side - 1)) * octave->per_step;
    float near = mix(corner(u0 ^ v0, s, t), corner(u1 ^ v0, s - 1, t), fade(s));
    float far = mix(corner(u0 ^ v1, s, t - 1), corner(u1 ^ v1, s - 1, t - 1), fade(s));
    return mix(near, far, fade(t)) * NOISE_SCALE;
}

static inline float sum_at(const struct noise *noise, uint32_t x, uint32_t z)
{
    float sum = 0;
    float weight = 1;
    for (const struct octave *octave = noise->octaves; octave < noise->octaves + noise->count; octave++) {
        float value = octave_at(octave, x, z);
        if (noise->ridged) {
            /* Each octave shows only near the crests of the last, as if worn away below them. */
            float crest = max_f32(1 - 1.5f * sqrtf(value * value + NOISE_CREST), 0);
            value = crest * crest * weight;
            weight = min_f32(value * 1.8f, 1);
        }
        sum += value * octave->amplitude;
    }
    return sum;
}

void noise_fill(const struct noise *noise, UNUSED enum simd simd, const uint32_t *x, const uint32_t *z, size_t count,
                float *values)
{
    size_t done = 0;
#ifdef __x86_64__
    if (simd == SIMD_AVX2) {
        done = count & ~(size_t)7;
        noise_fill_avx2(noise, x, z, done, values);
    }
#endif
    for (size_t i = done; i < count; i++)
        values[i] = sum_at(noise, x[i], z[i]);
}

float noise_at(const struct noise *noise, double x_m, double z_m)
{
    return sum_at(noise, (uint32_t)floor_whole(x_m * NOISE_STEPS), (uint32_t)floor_whole(z_m * NOISE_STEPS));
}
