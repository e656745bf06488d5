/* noise.c, eight places at a time. It makes the same roundings in the same order, so it must not use FMA. */
#include "land/noise.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

enum {
    RUN = 32 /* vectors that go through each octave together */
};

typedef uint32_t words __attribute__((vector_size(32)));
typedef int32_t integers __attribute__((vector_size(32)));

AVX2 static inline __m256 to_floats(integers whole)
{
    return _mm256_cvtepi32_ps((__m256i)whole);
}

/* Eight places in their lattice squares. */
struct squares {
    words corners[4]; /* each a gradient */
    __m256 s, t;
};

AVX2 static inline words gradients(words key)
{
    words hash = key * NOISE_MIXER_1;
    return (hash ^ hash >> 15) * NOISE_MIXER_2;
}

AVX2 static inline __m256 corners(words hash, __m256 u, __m256 v)
{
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

AVX2 static inline void find_squares(struct squares *squares, const struct octave *octave, words x, words z)
{
    uint32_t side = 1u << octave->shift;
    words u = x * octave->along + z * octave->across + octave->start[0];
    words v = z * octave->along - x * octave->across + octave->start[1];
    words left = (u >> octave->shift) * NOISE_PRIME_U;
    words right = ((u + side) >> octave->shift) * NOISE_PRIME_U;
    words top = (v >> octave->shift) * NOISE_PRIME_V + octave->seed;
    words bottom = ((v + side) >> octave->shift) * NOISE_PRIME_V + octave->seed;
    squares->corners[0] = gradients(left ^ top);
    squares->corners[1] = gradients(right ^ top);
    squares->corners[2] = gradients(left ^ bottom);
    squares->corners[3] = gradients(right ^ bottom);
    squares->s = to_floats((integers)(u & (side - 1))) * octave->per_step;
    squares->t = to_floats((integers)(v & (side - 1))) * octave->per_step;
}

AVX2 static inline __m256 blend(const struct squares *squares)
{
    const words *at = squares->corners;
    __m256 s = squares->s, t = squares->t, across = fades(s);
    __m256 upper = mixes(corners(at[0], s, t), corners(at[1], s - 1, t), across);
    __m256 lower = mixes(corners(at[2], s, t - 1), corners(at[3], s - 1, t - 1), across);
    return mixes(upper, lower, fades(t)) * NOISE_SCALE;
}

/* In three short loops rather than one long one, so that the processor can overlap their rounds. */
AVX2 static inline void add_octave(struct octave octave, bool ridged, const uint32_t *x, const uint32_t *z,
                                   size_t vectors, __m256 *sums, __m256 *weights)
{
    struct squares squares[RUN];
    __m256 values[RUN];
    for (size_t i = 0; i < vectors; i++)
        find_squares(&squares[i], &octave, (words)_mm256_loadu_si256((const void *)(x + 8 * i)),
                     (words)_mm256_loadu_si256((const void *)(z + 8 * i)));
    for (size_t i = 0; i < vectors; i++)
        values[i] = blend(&squares[i]);
    for (size_t i = 0; i < vectors; i++) {
        __m256 value = values[i];
        if (ridged) {
            __m256 depth = _mm256_sqrt_ps(value * value + NOISE_CREST);
            __m256 crest = _mm256_max_ps(1 - 1.5f * depth, _mm256_setzero_ps());
            value = crest * crest * weights[i];
            weights[i] = _mm256_min_ps(value * 1.8f, _mm256_set1_ps(1));
        }
        sums[i] += value * octave.amplitude;
    }
}

AVX2 void noise_fill_avx2(const struct noise *noise, const uint32_t *x, const uint32_t *z, size_t count, float *values)
{
    for (size_t done = 0; done < count; done += (size_t)8 * RUN) {
        size_t vectors = min_u64((count - done) / 8, RUN);
        __m256 sums[RUN], weights[RUN];
        for (size_t i = 0; i < vectors; i++) {
            sums[i] = _mm256_setzero_ps();
            weights[i] = _mm256_set1_ps(1);
        }
        for (unsigned k = 0; k < noise->count; k++)
            add_octave(noise->octaves[k], noise->ridged, x + done, z + done, vectors, sums, weights);
        for (size_t i = 0; i < vectors; i++)
            _mm256_storeu_ps(values + done + 8 * i, sums[i]);
    }
}
#endif
