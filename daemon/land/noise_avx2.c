/* noise.c, eight places at a time. It makes the same roundings in the same order, so it must not use FMA. */
#include "land/noise.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

typedef uint32_t words __attribute__((vector_size(32)));
typedef int32_t integers __attribute__((vector_size(32)));

AVX2 static inline __m256 to_floats(integers whole)
{
    return _mm256_cvtepi32_ps((__m256i)whole);
}

AVX2 static inline __m256 corners(words key, __m256 u, __m256 v)
{
    words hash = key * NOISE_MIXER_1;
    hash = (hash ^ hash >> 15) * NOISE_MIXER_2;
    return to_floats((integers)hash >> 16) * u + to_floats((integers)(hash << 16) >> 16) * v;
}

AVX2 static inline __m256 fades(__m256 t)
{
    return t * t * t * (t * (t * 6 - 15) + 10);
}

AVX2 static inline __m256 mixes(__m256 a, __m256 b, __m256 share_of_b)
{
    return a + (b - a) * share_of_b;
}

AVX2 static inline __m256 octave_at_eight(const struct octave *octave, words x, words z)
{
    uint32_t side = 1u << octave->shift;
    words u = x * octave->along + z * octave->across + octave->start[0];
    words v = z * octave->along - x * octave->across + octave->start[1];
    words left = (u >> octave->shift) * NOISE_PRIME_U;
    words right = ((u + side) >> octave->shift) * NOISE_PRIME_U;
    words top = (v >> octave->shift) * NOISE_PRIME_V + octave->seed;
    words bottom = ((v + side) >> octave->shift) * NOISE_PRIME_V + octave->seed;
    __m256 s = to_floats((integers)(u & (side - 1))) * octave->per_step;
    __m256 t = to_floats((integers)(v & (side - 1))) * octave->per_step;
    __m256 across = fades(s);
    __m256 upper = mixes(corners(left ^ top, s, t), corners(right ^ top, s - 1, t), across);
    __m256 lower = mixes(corners(left ^ bottom, s, t - 1), corners(right ^ bottom, s - 1, t - 1), across);
    return mixes(upper, lower, fades(t)) * NOISE_SCALE;
}

AVX2 void noise_fill_avx2(const struct noise *noise, const uint32_t *x, const uint32_t *z, size_t count, float *values)
{
    for (size_t i = 0; i < count; i += 8) {
        words xs = (words)_mm256_loadu_si256((const void *)(x + i));
        words zs = (words)_mm256_loadu_si256((const void *)(z + i));
        __m256 sum = _mm256_setzero_ps();
        __m256 weight = _mm256_set1_ps(1);
        for (unsigned k = 0; k < noise->count; k++) {
            __m256 value = octave_at_eight(&noise->octaves[k], xs, zs);
            if (noise->ridged) {
                __m256 depth = _mm256_sqrt_ps(value * value + NOISE_CREST);
                __m256 crest = _mm256_max_ps(1 - 1.5f * depth, _mm256_setzero_ps());
                value = crest * crest * weight;
                weight = _mm256_min_ps(value * 1.8f, _mm256_set1_ps(1));
            }
            sum += value * noise->octaves[k].amplitude;
        }
        _mm256_storeu_ps(values + i, sum);
    }
}
#endif
