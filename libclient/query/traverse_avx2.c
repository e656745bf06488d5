/* Eight boxes at a time in floats, and four triangles at a time in doubles. */
#include "query/traverse.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "query/element.h"
#include "query/ray.h"

#define TARGET __attribute__((target("avx2,fma,bmi")))
#define KERNEL TARGET __attribute__((always_inline)) static inline
#include "query/descend.h"

KERNEL __m128 floats_of(vec v)
{
    return _mm256_cvtpd_ps(_mm256_setr_pd(v.x, v.y, v.z, 0));
}

KERNEL void slabs_set(struct slabs *slabs, const struct search *search)
{
    __m128 sign_bit = _mm_set1_ps(-0.0F);
    __m128 speed = floats_of(search->direction);
    __m128 centre = floats_of(search->local);
    __m128 sign = _mm_and_ps(speed, sign_bit);
    __m128 scale = _mm_or_ps(sign, 1 / _mm_max_ps(_mm_andnot_ps(sign_bit, speed), _mm_set1_ps(1 / STEEPEST)));
    __m128 margin = SLABS_MARGIN(_mm_andnot_ps(sign_bit, centre), floats_of(search->half), (float)search->touch_m);
    margin = _mm_or_ps(sign, margin);
    __m128 near = (centre + margin) * scale;
    __m128 far = (centre - margin) * scale;
    unsigned backward = (unsigned)_mm_movemask_ps(speed);
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        slabs->scale[k] = scale[k];
        slabs->near[k] = near[k];
        slabs->far[k] = far[k];
        slabs_set_rows(slabs, k, backward >> k & 1);
    }
}

KERNEL __m256i metres_to(const struct node_record *node, size_t row, float scale, float start)
{
    return (__m256i)_mm256_fmsub_ps(_mm256_load_ps(node_row(node, row)), _mm256_set1_ps(scale), _mm256_set1_ps(start));
}

/* Floats are compared as integers, which is quicker, and right unless both are negative. */
KERNEL unsigned node_test(const struct node_record *node, const struct slabs *slabs, float limit_m,
                          uint32_t distances[NODE_WIDTH])
{
    __m256i near[3];
    __m256i far[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        near[k] = metres_to(node, slabs->near_rows[k], slabs->scale[k], slabs->near[k]);
        far[k] = metres_to(node, slabs->far_rows[k], slabs->scale[k], slabs->far[k]);
    }
    __m256i limit = (__m256i)_mm256_set1_ps(limit_m);
    __m256i in = _mm256_max_epi32(_mm256_max_epi32(near[0], near[1]), _mm256_max_epi32(near[2], (__m256i){0}));
    __m256i out = _mm256_min_epi32(_mm256_min_epi32(far[0], far[1]), _mm256_min_epi32(far[2], limit));
    _mm256_store_si256((__m256i *)distances, in);
    return (unsigned)_mm256_movemask_ps((__m256)_mm256_cmpgt_epi32(in, out)) ^ 0xFF;
}

struct corners {
    __m256d x, y, z;
};

KERNEL __m256d magnitude(__m256d value)
{
    return _mm256_andnot_pd(_mm256_set1_pd(-0.0), value);
}

KERNEL __m256d largest(__m256d a, __m256d b, __m256d c)
{
    return _mm256_max_pd(_mm256_max_pd(a, b), c);
}

/* `rows` leads to one corner of four of a leaf's `count` triangles. */
KERNEL struct corners in_ray_space(const struct ray *ray, const float *rows, size_t count)
{
    const double *local = &ray->search.local.x;
    __m256d at[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        at[k] = _mm256_cvtps_pd(_mm_loadu_ps(rows + ray->axes[k] * count)) - local[ray->axes[k]];
    return (struct corners){at[0] - ray->shear_x * at[2], at[1] - ray->shear_y * at[2], at[2]};
}

/* As meet_triangle() in ray.c, for four. Returns a bit for each that is hit, and sets their distances. */
KERNEL unsigned test_four(const struct ray *ray, const float *rows, size_t count, double distances_m[4])
{
    struct corners a = in_ray_space(ray, rows, count);
    struct corners b = in_ray_space(ray, rows + 3 * count, count);
    struct corners c = in_ray_space(ray, rows + 6 * count, count);
    __m256d u = c.x * b.y - c.y * b.x;
    __m256d v = a.x * c.y - a.y * c.x;
    __m256d w = b.x * a.y - b.y * a.x;
    double touch_m = ray->search.touch_m;
    __m256d slack = touch_m * _mm256_max_pd(largest(magnitude(a.x), magnitude(b.x), magnitude(c.x)),
                                            largest(magnitude(a.y), magnitude(b.y), magnitude(c.y)));
    __m256d outside = _mm256_min_pd(largest(u, v, w), -_mm256_min_pd(_mm256_min_pd(u, v), w));
    __m256i hit = (outside <= slack) & (magnitude(u + v + w) * 4 > slack);
    u = magnitude(u);
    v = magnitude(v);
    w = magnitude(w);
    __m256d distance_m = (u * a.z + v * b.z + w * c.z) / (u + v + w) * ray->metres_a_z;
    hit &= (distance_m >= -touch_m) & (distance_m <= ray->search.limit_m + touch_m);
    _mm256_storeu_pd(distances_m, distance_m);
    return (unsigned)_mm256_movemask_pd((__m256d)hit);
}

KERNEL void leaf_test(struct search *search, enum part_type type, uint32_t child)
{
    if (!search->is_ray || type != PART_TRIANGLES) {
        search_leaf(search, type, child);
        return;
    }
    const struct ray *ray = (const struct ray *)search;
    size_t count = child & CHILD_COUNT_MASK;
    const float *rows = (const void *)((const char *)search->tree + (child - count));
    double distances_m[LEAF_MAX_TRIANGLES];
    unsigned mask = test_four(ray, rows, count, distances_m);
    if (count > 4)
        mask |= test_four(ray, rows + 4, count, distances_m + 4) << 4;
    for (mask &= (1U << count) - 1; mask; mask &= mask - 1) {
        size_t i = (size_t)__builtin_ctz(mask);
        struct element triangle = leaf_triangle(rows, count, i);
        ray_offer(search, distances_m[i], triangle_normal(triangle.corners), triangle.number);
    }
}

TARGET void traverse_avx2(struct search *search, const struct frame *frame)
{
    walk_scene(search, frame);
}
#endif
