/* Eight boxes or eight quads at a time. */
#include "query/traverse.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma,bmi")))
#include "query/descend.h"

KERNEL __m256d load_three(const double v[3])
{
    return _mm256_set_m128d(_mm_load_sd(v + 2), _mm_loadu_pd(v));
}

KERNEL void slabs_set(struct slabs *slabs, const struct search *search, const double half[3], const double origin[3])
{
    __m128 sign_bit = _mm_set1_ps(-0.0F);
    __m128 heading = _mm256_cvtpd_ps(load_three(search->heading));
    __m128 inverse = 1 / _mm_max_ps(_mm_andnot_ps(sign_bit, heading), _mm_set1_ps(1e-30F));
    /* A rough length comes much sooner. It is too short, so that no box seems to lie beyond the limit. */
    __m128 square = _mm_set1_ps((float)vec_dot(vec_of(search->heading), vec_of(search->heading)));
    __m128 scale = _mm_min_ps(inverse * (_mm_rsqrt_ps(square) * (square * 0.999F)), _mm_set1_ps(STEEPEST));
    scale = _mm_or_ps(_mm_and_ps(heading, sign_bit), scale);
    __m128 start = _mm256_cvtpd_ps(load_three(search->from) - load_three(origin));
    __m128 margin_m = _mm_andnot_ps(sign_bit, start) * NODE_SLACK + LEAST_MARGIN_M;
    if (half)
        margin_m += _mm256_cvtpd_ps(load_three(half)) * (1 + NODE_SLACK);
    _mm_store_ps(slabs->scale, scale);
    _mm_store_ps(slabs->low, (start + margin_m) * scale);
    _mm_store_ps(slabs->high, (start - margin_m) * scale);
    _mm_store_ps(slabs->start, start);
    __m128 size_m = _mm_andnot_ps(sign_bit, start);
    slabs->error_m = (size_m[0] + size_m[1] + size_m[2]) * NODE_SLACK + LEAST_MARGIN_M;
}

KERNEL __m256i metres_to(const float bounds[NODE_WIDTH], const float *scale, const float *start)
{
    return (__m256i)_mm256_fmsub_ps(_mm256_load_ps(bounds), _mm256_broadcast_ss(scale), _mm256_broadcast_ss(start));
}

/* Floats are compared as integers, which is quicker, and right unless both are negative. */
KERNEL unsigned node_test(const struct node_record *node, const struct slabs *slabs, float limit_m,
                          uint32_t distances[NODE_WIDTH])
{
    __m256i near[3];
    __m256i far[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        __m256i low = metres_to(node->bounds[k], &slabs->scale[k], &slabs->low[k]);
        __m256i high = metres_to(node->bounds[k + 3], &slabs->scale[k], &slabs->high[k]);
        near[k] = _mm256_min_epi32(low, high);
        far[k] = _mm256_max_epi32(low, high);
    }
    __m256i limit = (__m256i)_mm256_set1_ps(limit_m);
    __m256i in = _mm256_max_epi32(_mm256_max_epi32(near[0], near[1]), _mm256_max_epi32(near[2], (__m256i){0}));
    __m256i out = _mm256_min_epi32(_mm256_min_epi32(far[0], far[1]), _mm256_min_epi32(far[2], limit));
    _mm256_store_si256((__m256i *)distances, in);
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps((__m256)in, (__m256)out, _CMP_LE_OQ));
}

/* One corner of eight quads, or what is applied to it. */
struct corners {
    __m256 x, y, z;
};

/* Sheared as in ray.h. */
KERNEL struct corners corners_of(const float *const rows[3], size_t offset, struct corners start, struct corners shear)
{
    __m256 x = _mm256_loadu_ps(rows[0] + offset) - start.x;
    __m256 y = _mm256_loadu_ps(rows[1] + offset) - start.y;
    __m256 z = _mm256_loadu_ps(rows[2] + offset) - start.z;
    return (struct corners){_mm256_fnmadd_ps(shear.x, z, x), _mm256_fnmadd_ps(shear.y, z, y), z * shear.z};
}

KERNEL struct corners eight_of(float x, float y, float z)
{
    return (struct corners){_mm256_set1_ps(x), _mm256_set1_ps(y), _mm256_set1_ps(z)};
}

KERNEL __m256 least(__m256 a, __m256 b, __m256 c, __m256 d)
{
    return _mm256_min_ps(_mm256_min_ps(a, b), _mm256_min_ps(c, d));
}

KERNEL __m256 most(__m256 a, __m256 b, __m256 c, __m256 d)
{
    return _mm256_max_ps(_mm256_max_ps(a, b), _mm256_max_ps(c, d));
}

KERNEL __m256 magnitude(__m256 value)
{
    return _mm256_andnot_ps(_mm256_set1_ps(-0.0F), value);
}

KERNEL __m256 edge(struct corners from, struct corners to)
{
    return _mm256_fmsub_ps(from.x, to.y, from.y * to.x);
}

/* Above 0 where the three differ in sign. */
KERNEL __m256 outside(__m256 u, __m256 v, __m256 w)
{
    return _mm256_min_ps(_mm256_max_ps(_mm256_max_ps(u, v), w), -_mm256_min_ps(_mm256_min_ps(u, v), w));
}

#define BITS(comparison) ((unsigned)_mm256_movemask_ps((__m256)(comparison)))

/* In every lane. */
KERNEL __m256 least_lane(__m256 values)
{
    values = _mm256_min_ps(values, _mm256_permute2f128_ps(values, values, 1));
    values = _mm256_min_ps(values, _mm256_permute_ps(values, _MM_SHUFFLE(1, 0, 3, 2)));
    return _mm256_min_ps(values, _mm256_permute_ps(values, _MM_SHUFFLE(2, 3, 0, 1)));
}

/* Eight quads as the ray sees them, and what rounding may have done. */
struct sheared {
    struct corners a, b, c, d;
    __m256 depth_m; /* from the nearest corner to the farthest */
    __m256 error_m; /* more than four times as far as a corner can have moved */
    __m256 slack;   /* more than an edge() can be off by */
};

KERNEL struct sheared shear_quads(const struct ray *ray, const struct slabs *slabs, struct quads quads)
{
    const size_t *axes = ray->axes;
    struct corners start = eight_of(slabs->start[axes[0]], slabs->start[axes[1]], slabs->start[axes[2]]);
    struct corners shear = eight_of((float)ray->shear.x, (float)ray->shear.y, (float)ray->shear.z);
    const float *const rows[] = {quads_row(quads, 0, axes[0]), quads_row(quads, 0, axes[1]),
                                 quads_row(quads, 0, axes[2])};
    size_t step = 3 * quads.count;
    struct corners a = corners_of(rows, 0, start, shear);
    struct corners b = corners_of(rows, step, start, shear);
    struct corners c = corners_of(rows, 2 * step, start, shear);
    struct corners d = corners_of(rows, 3 * step, start, shear);
    __m256 near_m = least(a.z, b.z, c.z, d.z);
    __m256 far_m = most(a.z, b.z, c.z, d.z);
    __m256 size_m = _mm256_max_ps(most(magnitude(a.x), magnitude(b.x), magnitude(c.x), magnitude(d.x)),
                                  most(magnitude(a.y), magnitude(b.y), magnitude(c.y), magnitude(d.y)));
    __m256 largest_m = size_m + _mm256_max_ps(far_m, -near_m);
    __m256 error_m = _mm256_fmadd_ps(largest_m, _mm256_set1_ps(2 * NODE_SLACK), _mm256_set1_ps(slabs->error_m));
    return (struct sheared){a, b, c, d, far_m - near_m, error_m, (size_m + error_m) * error_m};
}

KERNEL unsigned quads_test(const struct ray *ray, const struct slabs *slabs, struct quads quads, float *certain_m)
{
    struct sheared q = shear_quads(ray, slabs, quads);
    __m256i used = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)quads.count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    if (RARELY(~BITS(q.error_m < 1e5F) & BITS(used)))
        return quads_all(quads); /* the products below could overflow */
    __m256 ab = edge(q.a, q.b);
    __m256 bc = edge(q.b, q.c);
    __m256 ca = edge(q.c, q.a);
    __m256 cd = edge(q.c, q.d);
    __m256 da = edge(q.d, q.a);
    __m256 first = outside(ab, bc, ca);
    __m256 second = outside(-ca, cd, da);
    unsigned firsts = BITS(first <= q.slack);
    unsigned seconds = BITS(second <= q.slack);
    if (!((firsts | seconds) & BITS(used)))
        return 0;

    /* The distance to whichever half the ray is more nearly inside. */
    __m256 in_second = (__m256)(second < first);
    __m256 weight_a = _mm256_blendv_ps(bc, cd, in_second);
    __m256 weight_c = _mm256_blendv_ps(ab, da, in_second);
    __m256 weight = _mm256_blendv_ps(ca, -ca, in_second);
    __m256 inverse = 1 / (weight_a + weight_c + weight);
    __m256 sum = weight * _mm256_blendv_ps(q.b.z, q.d.z, in_second);
    __m256 distance_m = _mm256_fmadd_ps(weight_a, q.a.z, _mm256_fmadd_ps(weight_c, q.c.z, sum)) * inverse;
    __m256 doubt_m = _mm256_fmadd_ps(q.depth_m * q.slack * 4, magnitude(inverse), q.error_m);
    __m256 low_m = distance_m - doubt_m;
    __m256 high_m = distance_m + doubt_m;

    __m256 limit_m = _mm256_set1_ps(limit_of(&ray->search));
    __m256i certain = used & (__m256i)((_mm256_min_ps(first, second) < -q.slack) & (low_m > 0) & (high_m < limit_m));
    __m256 bound_m = least_lane(_mm256_blendv_ps(_mm256_set1_ps(INFINITY), high_m, (__m256)certain));
    *certain_m = bound_m[0];
    unsigned beyond = BITS((high_m < 0) | (low_m > _mm256_min_ps(bound_m, limit_m))) & ~(firsts & seconds);
    unsigned kept = BITS(used) & ~beyond;
    return (firsts & kept) | (seconds & kept) << LEAF_MAX_QUADS;
}

struct traversal traversal_avx2(void)
{
    return (struct traversal){cast_nearest, cast_any, search_volume};
}
#endif
