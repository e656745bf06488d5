#include "query/traverse.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma,bmi")))
#include "query/eight.h"

KERNEL __m256d load_three(const double v[3])
{
    return _mm256_set_m128d(_mm_load_sd(v + 2), _mm_loadu_pd(v));
}

KERNEL void slabs_set(struct slabs *slabs, const struct query_search *search, const double half[3],
                      const double origin[3])
{
    __m128 sign_bit = _mm_set1_ps(-0.0F);
    __m128 heading = _mm256_cvtpd_ps(load_three(search->heading));
    __m128 inverse = 1 / _mm_max_ps(_mm_andnot_ps(sign_bit, heading), _mm_set1_ps(1e-30F));
    /* A rough length comes much sooner. It is too short, so that no box seems to lie beyond the limit. */
    __m128 square = _mm_set1_ps((float)dvec3_dot(dvec3_of(search->heading), dvec3_of(search->heading)));
    __m128 scale = _mm_min_ps(inverse * (_mm_rsqrt_ps(square) * (square * 0.999F)), _mm_set1_ps(STEEPEST));
    scale = _mm_or_ps(_mm_and_ps(heading, sign_bit), scale);
    __m128 start = _mm256_cvtpd_ps(load_three(search->from) - load_three(origin));
    __m128 margin_m = _mm_andnot_ps(sign_bit, start) * NODE_SLACK + LEAST_MARGIN_M;
    if (half)
        margin_m += _mm256_cvtpd_ps(load_three(half)) * (1 + NODE_SLACK);
    _mm_store_ps(slabs->scale, scale);
    _mm_store_ps(slabs->low, (-margin_m - start) * scale);
    _mm_store_ps(slabs->high, (margin_m - start) * scale);
    _mm_store_ps(slabs->start, start);
    __m128 size_m = _mm_andnot_ps(sign_bit, start);
    slabs->error_m = (size_m[0] + size_m[1] + size_m[2]) * NODE_SLACK + LEAST_MARGIN_M;
}

KERNEL float8 min8(float8 a, float8 b)
{
    return _mm256_min_ps(a, b);
}

KERNEL float8 max8(float8 a, float8 b)
{
    return _mm256_max_ps(a, b);
}

KERNEL float8 magnitude(float8 value)
{
    return _mm256_andnot_ps(all(-0.0F), value);
}

KERNEL float8 multiply_add(float8 a, float8 b, float8 addend)
{
    return _mm256_fmadd_ps(a, b, addend);
}

KERNEL float8 least_lane(float8 values)
{
    values = _mm256_min_ps(values, _mm256_permute2f128_ps(values, values, 1));
    values = _mm256_min_ps(values, _mm256_permute_ps(values, _MM_SHUFFLE(1, 0, 3, 2)));
    return _mm256_min_ps(values, _mm256_permute_ps(values, _MM_SHUFFLE(2, 3, 0, 1)));
}

KERNEL float8 sooner(float8 a, float8 b)
{
    return (float8)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

KERNEL float8 later(float8 a, float8 b)
{
    return (float8)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

KERNEL float8 below(float8 a, float8 b)
{
    return _mm256_cmp_ps(a, b, _CMP_LT_OQ);
}

KERNEL float8 both(float8 mask, float8 other)
{
    return _mm256_and_ps(mask, other);
}

KERNEL float8 choose(float8 if_clear, float8 if_set, float8 mask)
{
    return _mm256_blendv_ps(if_clear, if_set, mask);
}

KERNEL unsigned bits_of(float8 mask)
{
    return (unsigned)_mm256_movemask_ps(mask);
}

struct traversal traversal_avx2(void)
{
    return (struct traversal){cast_nearest, cast_any, search_volume};
}
#endif
