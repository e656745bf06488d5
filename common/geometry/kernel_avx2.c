/* The vector kernel on x86-64. */
#include "geometry/kernel.h"

#if defined __x86_64__
#include <immintrin.h>

#define KERNEL __attribute__((target("avx2")))
#define STEP KERNEL ALWAYS_INLINE

typedef __m256 lanes;

enum {
    LANES = 8
};

STEP lanes lanes_of(float value)
{
    return _mm256_set1_ps(value);
}

STEP lanes lanes_at(const void *from)
{
    return _mm256_loadu_ps(from);
}

STEP lanes lanes_root(lanes v)
{
    return _mm256_sqrt_ps(v);
}

STEP lanes lanes_min(lanes a, lanes b)
{
    return _mm256_min_ps(a, b);
}

STEP lanes lanes_max(lanes a, lanes b)
{
    return _mm256_max_ps(a, b);
}

STEP lanes lanes_join(lanes before, int count, lanes after)
{
    __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return _mm256_blendv_ps(after, before, _mm256_castsi256_ps(mask));
}

STEP void lanes_repeat_3(lanes out[3], const float value[4])
{
    lanes twice = _mm256_broadcast_ps((const void *)value);
    out[0] = _mm256_permutevar_ps(twice, _mm256_setr_epi32(0, 1, 2, 0, 1, 2, 0, 1));
    out[1] = _mm256_permutevar_ps(twice, _mm256_setr_epi32(2, 0, 1, 2, 0, 1, 2, 0));
    out[2] = _mm256_permutevar_ps(twice, _mm256_setr_epi32(1, 2, 0, 1, 2, 0, 1, 2));
}

STEP void store(float *to, lanes v)
{
    _mm256_storeu_ps(to, v);
}

/* Clang turns some of _mm256_stream_ps() into ordinary stores, and a line that gets both kinds is very slow. */
STEP void stream(void *to, lanes v)
{
    __asm__("vmovntps %1, %0" : "=m"(*(lanes *)to) : "x"(v));
}

STEP void store_2(float *to, lanes x, lanes y)
{
    lanes low = _mm256_unpacklo_ps(x, y), high = _mm256_unpackhi_ps(x, y);
    store(to, _mm256_permute2f128_ps(low, high, 0x20));
    store(to + 8, _mm256_permute2f128_ps(low, high, 0x31));
}

STEP void store_3(float *to, lanes x, lanes y, lanes z)
{
    /* Each number goes to the lane that it will have, in whichever of the three vectors that is. */
    x = _mm256_permutevar8x32_ps(x, _mm256_setr_epi32(0, 3, 6, 1, 4, 7, 2, 5));
    y = _mm256_permutevar8x32_ps(y, _mm256_setr_epi32(5, 0, 3, 6, 1, 4, 7, 2));
    z = _mm256_permutevar8x32_ps(z, _mm256_setr_epi32(2, 5, 0, 3, 6, 1, 4, 7));
    store(to, _mm256_blend_ps(_mm256_blend_ps(x, y, 0x92), z, 0x24));
    store(to + 8, _mm256_blend_ps(_mm256_blend_ps(x, y, 0x24), z, 0x49));
    store(to + 16, _mm256_blend_ps(_mm256_blend_ps(x, y, 0x49), z, 0x92));
}

STEP void store_4(float *to, lanes x, lanes y, lanes z, lanes w)
{
    lanes xy_low = _mm256_unpacklo_ps(x, y), xy_high = _mm256_unpackhi_ps(x, y);
    lanes zw_low = _mm256_unpacklo_ps(z, w), zw_high = _mm256_unpackhi_ps(z, w);
    lanes v04 = _mm256_shuffle_ps(xy_low, zw_low, 0x44), v15 = _mm256_shuffle_ps(xy_low, zw_low, 0xEE);
    lanes v26 = _mm256_shuffle_ps(xy_high, zw_high, 0x44), v37 = _mm256_shuffle_ps(xy_high, zw_high, 0xEE);
    store(to, _mm256_permute2f128_ps(v04, v15, 0x20));
    store(to + 8, _mm256_permute2f128_ps(v26, v37, 0x20));
    store(to + 16, _mm256_permute2f128_ps(v04, v15, 0x31));
    store(to + 24, _mm256_permute2f128_ps(v26, v37, 0x31));
}

#include "geometry/kernel_vector.h"

#include "geometry/kernel_compact.h"

KERNEL void expand_avx2(struct expansion *expansion)
{
    expand_in_lanes(expansion);
    /* A later release of the block to other threads does not by itself order streaming stores. */
    _mm_sfence();
}

KERNEL void expand_compact_avx2(struct compact_expansion *expansion)
{
    expand_compact_in_lanes(expansion);
}
#endif
