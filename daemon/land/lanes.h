/* maths.h for four places at once. Each lane gets the bits that the scalar function gives, on every instruction set.
 * Pure. */
#ifndef LAND_LANES_H
#define LAND_LANES_H

#include <string.h>

#include "land/maths.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    LANES = 4
};

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
/* What comparing them gives. */
typedef int32_t lane_mask __attribute__((vector_size(sizeof(lanes))));

static inline lanes lanes_all(float x)
{
    return (lanes){x, x, x, x};
}

static inline lanes lanes_load(const float *floats)
{
    lanes x;
    memcpy(&x, floats, sizeof x);
    return x;
}

static inline void lanes_store(float *floats, lanes x)
{
    memcpy(floats, &x, sizeof x);
}

static inline lanes lanes_choose(lane_mask where, lanes then, lanes otherwise)
{
    return (lanes)(((lane_mask)then & where) | ((lane_mask)otherwise & ~where));
}

/* 0 elsewhere. */
static inline lanes lanes_only(lane_mask where, lanes x)
{
    return (lanes)((lane_mask)x & where);
}

static inline lanes lanes_abs(lanes x)
{
    return (lanes)((lane_mask)x & INT32_MAX);
}

#ifdef __SSE2__
static inline bool lanes_any(lane_mask where)
{
    return _mm_movemask_ps((lanes)where);
}

static inline lanes lanes_lesser(lanes a, lanes b)
{
    return _mm_min_ps(a, b);
}

static inline lanes lanes_greater(lanes a, lanes b)
{
    return _mm_max_ps(a, b);
}

static inline lanes lanes_sqrt(lanes x)
{
    return _mm_sqrt_ps(x);
}
#else
static inline bool lanes_any(lane_mask where)
{
    return where[0] | where[1] | where[2] | where[3];
}

static inline lanes lanes_lesser(lanes a, lanes b)
{
    return lanes_choose(a < b, a, b);
}

static inline lanes lanes_greater(lanes a, lanes b)
{
    return lanes_choose(a > b, a, b);
}

static inline lanes lanes_sqrt(lanes x)
{
    return (lanes){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}
#endif

static inline lanes lanes_clamp_unit(lanes x)
{
    return lanes_lesser(lanes_greater(x, lanes_all(0)), lanes_all(1));
}

static inline lanes lanes_mix(lanes a, lanes b, lanes share_of_b)
{
    return a + (b - a) * share_of_b;
}

static inline lanes lanes_ease(float from, float to, lanes x)
{
    lanes t = lanes_clamp_unit((x - from) * (1 / (to - from)));
    return t * t * (3 - 2 * t);
}

#endif
