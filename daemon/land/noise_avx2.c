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

/* Eight places on an octave's lattice. */
struct places {
    words u, v;
};

/* Of a square's four corners. */
struct gradients {
    __m256 along_s[4], along_t[4];
};

AVX2 static inline __m256 fades(__m256 t)
{
    return t * t * t * (t * (t * 6 - 15) + 10);
}

AVX2 static inline __m256 mixes(__m256 a, __m256 b, __m256 share_of_b)
{
    return a + (b - a) * share_of_b;
}

AVX2 static inline words hashes(words key)
{
    words hash = key * NOISE_MIXER_1;
    return (hash ^ hash >> 15) * NOISE_MIXER_2;
}

AVX2 static inline void hash_corners(const struct octave *octave, struct places at, words corners[4])
{
    uint32_t side = 1u << octave->shift;
    words left = (at.u >> octave->shift) * NOISE_PRIME_U;
    words right = ((at.u + side) >> octave->shift) * NOISE_PRIME_U;
    words top = (at.v >> octave->shift) * NOISE_PRIME_V + octave->seed;
    words bottom = ((at.v + side) >> octave->shift) * NOISE_PRIME_V + octave->seed;
    corners[0] = hashes(left ^ top);
    corners[1] = hashes(right ^ top);
    corners[2] = hashes(left ^ bottom);
    corners[3] = hashes(right ^ bottom);
}

AVX2 static inline struct gradients gradients_of(const words corners[4])
{
    struct gradients gradients;
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        gradients.along_s[k] = to_floats((integers)corners[k] >> 16);
        gradients.along_t[k] = to_floats((integers)(corners[k] << 16) >> 16);
    }
    return gradients;
}

/* What is left to blend of eight places' squares. */
struct vector_blend {
    __m256 rises[4], across, down;
};

AVX2 static inline void start_blend(const struct octave *octave, struct places at, const struct gradients *gradients,
                                    struct vector_blend *blend)
{
    uint32_t within = (1u << octave->shift) - 1;
    __m256 s = to_floats((integers)(at.u & within)) * octave->per_step;
    __m256 t = to_floats((integers)(at.v & within)) * octave->per_step;
    const __m256 from_s[] = {s, s - 1}, from_t[] = {t, t - 1};
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        blend->rises[k] = gradients->along_s[k] * from_s[k % 2] + gradients->along_t[k] * from_t[k / 2];
    blend->across = fades(s);
    blend->down = fades(t);
}

/* Places come near each other, so in a broad octave they often share one square, and its gradients. */
AVX2 static inline void start_blends(const struct octave *octave, const uint32_t *x, const uint32_t *z, size_t vectors,
                                     struct vector_blend *blends)
{
    struct places places[RUN];
    uint32_t first_u = *x * octave->along + *z * octave->across + octave->start[0];
    uint32_t first_v = *z * octave->along - *x * octave->across + octave->start[1];
    words differing = {0}, corners[RUN][4];
    for (size_t i = 0; i < vectors; i++) {
        words xs = (words)_mm256_loadu_si256((const void *)(x + 8 * i)),
              zs = (words)_mm256_loadu_si256((const void *)(z + 8 * i));
        places[i].u = xs * octave->along + zs * octave->across + octave->start[0];
        places[i].v = zs * octave->along - xs * octave->across + octave->start[1];
        differing |= (places[i].u ^ first_u) | (places[i].v ^ first_v);
    }
    if (_mm256_testz_si256((__m256i)differing, _mm256_set1_epi32((int)(~0u << octave->shift)))) {
        hash_corners(octave, places[0], corners[0]);
        const struct gradients gradients = gradients_of(corners[0]);
        for (size_t i = 0; i < vectors; i++)
            start_blend(octave, places[i], &gradients, &blends[i]);
        return;
    }
    for (size_t i = 0; i < vectors; i++)
        hash_corners(octave, places[i], corners[i]);
    for (size_t i = 0; i < vectors; i++) {
        const struct gradients gradients = gradients_of(corners[i]);
        start_blend(octave, places[i], &gradients, &blends[i]);
    }
}

/* In short loops rather than one long one, so that the processor can overlap their rounds. */
AVX2 static inline void add_octave(struct octave octave, bool is_first, bool ridged, const uint32_t *x,
                                   const uint32_t *z, size_t vectors, float *sums, __m256 *weights)
{
    struct vector_blend blends[RUN];
    start_blends(&octave, x, z, vectors, blends);
    for (size_t i = 0; i < vectors; i++) {
        const struct vector_blend *blend = &blends[i];
        __m256 upper = mixes(blend->rises[0], blend->rises[1], blend->across);
        __m256 value = mixes(upper, mixes(blend->rises[2], blend->rises[3], blend->across), blend->down) * NOISE_SCALE;
        if (ridged) {
            __m256 depth = _mm256_sqrt_ps(value * value + NOISE_CREST);
            __m256 crest = _mm256_max_ps(1 - 1.5f * depth, _mm256_setzero_ps());
            value = crest * crest;
            if (!is_first)
                value *= weights[i];
            weights[i] = _mm256_min_ps(value * 1.8f, _mm256_set1_ps(1));
        }
        __m256 sum = is_first ? _mm256_setzero_ps() : _mm256_loadu_ps(sums + 8 * i);
        _mm256_storeu_ps(sums + 8 * i, sum + value * octave.amplitude);
    }
}

AVX2 void noise_fill_avx2(const struct noise *noise, const uint32_t *x, const uint32_t *z, size_t count, float *values)
{
    for (size_t done = 0; done < count; done += (size_t)8 * RUN) {
        __m256 weights[RUN];
        for (unsigned k = 0; k < noise->count; k++)
            add_octave(noise->octaves[k], k == 0, noise->ridged, x + done, z + done, min_u64((count - done) / 8, RUN),
                       values + done, weights);
    }
}
#endif
