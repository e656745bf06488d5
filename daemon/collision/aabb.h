/* Boxes of floats in vector registers, for the builders. It uses only what every x86-64 and aarch64 has. Pure. */
#ifndef COLLISION_AABB_H
#define COLLISION_AABB_H

#include <math.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "base/base.h"

/* x, y, z and a lane that means nothing. */
typedef float float4 __attribute__((vector_size(16)));
typedef int32_t int4 __attribute__((vector_size(16)));

struct aabb {
    float4 min, max;
};

static inline float4 float4_all(float value)
{
    return (float4){value, value, value, value};
}

static inline float4 float4_min(float4 a, float4 b)
{
#if defined(__SSE2__)
    return _mm_min_ps(a, b);
#elif defined(__aarch64__)
    return vminq_f32(a, b);
#else
    return (float4)(((a < b) & (int4)a) | (~(a < b) & (int4)b));
#endif
}

static inline float4 float4_max(float4 a, float4 b)
{
#if defined(__SSE2__)
    return _mm_max_ps(a, b);
#elif defined(__aarch64__)
    return vmaxq_f32(a, b);
#else
    return (float4)(((a > b) & (int4)a) | (~(a > b) & (int4)b));
#endif
}

static inline struct aabb aabb_empty(void)
{
    return (struct aabb){float4_all(INFINITY), float4_all(-INFINITY)};
}

static inline struct aabb aabb_of_point(const float point[3])
{
    float4 at = {point[0], point[1], point[2], 0};
    return (struct aabb){at, at};
}

static inline struct aabb aabb_join(struct aabb a, struct aabb b)
{
    return (struct aabb){float4_min(a.min, b.min), float4_max(a.max, b.max)};
}

/* Half the surface area. */
static inline float aabb_area(struct aabb extent)
{
    float4 size = extent.max - extent.min;
    return size[0] * (size[1] + size[2]) + size[1] * size[2];
}

/* As min x, y, z, then max x, y, z. */
static inline void aabb_store(struct aabb extent, float bounds[6])
{
    for (int k = 0; k < 3; k++) {
        bounds[k] = extent.min[k];
        bounds[k + 3] = extent.max[k];
    }
}

#endif
