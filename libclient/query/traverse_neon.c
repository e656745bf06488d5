/* Eight lanes are two registers. */
#include "query/traverse.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define TARGET
#include "query/eight.h"

union halves {
    float8 whole;
    float32x4_t of[2];
};

KERNEL float32x4_t half_low(float8 whole)
{
    return (union halves){whole}.of[0];
}

KERNEL float32x4_t half_high(float8 whole)
{
    return (union halves){whole}.of[1];
}

KERNEL float8 joined(float32x4_t low, float32x4_t high)
{
    return (union halves){.of = {low, high}}.whole;
}

KERNEL void slabs_set(struct slabs *slabs, const struct query_search *search, const double half[3],
                      const double origin[3])
{
    slabs_set_by_axis(slabs, search, half, origin);
}

KERNEL float8 min8(float8 a, float8 b)
{
    return joined(vminq_f32(half_low(a), half_low(b)), vminq_f32(half_high(a), half_high(b)));
}

KERNEL float8 max8(float8 a, float8 b)
{
    return joined(vmaxq_f32(half_low(a), half_low(b)), vmaxq_f32(half_high(a), half_high(b)));
}

KERNEL float8 magnitude(float8 value)
{
    return joined(vabsq_f32(half_low(value)), vabsq_f32(half_high(value)));
}

KERNEL float8 multiply_add(float8 a, float8 b, float8 addend)
{
    return joined(vfmaq_f32(half_low(addend), half_low(a), half_low(b)),
                  vfmaq_f32(half_high(addend), half_high(a), half_high(b)));
}

KERNEL float8 least_lane(float8 values)
{
    return all(vminvq_f32(vminq_f32(half_low(values), half_high(values))));
}

KERNEL float8 sooner(float8 a, float8 b)
{
    return min8(a, b);
}

KERNEL float8 later(float8 a, float8 b)
{
    return max8(a, b);
}

KERNEL float8 below(float8 a, float8 b)
{
    return joined((float32x4_t)vcltq_f32(half_low(a), half_low(b)), (float32x4_t)vcltq_f32(half_high(a), half_high(b)));
}

typedef int32_t int8 __attribute__((vector_size(32)));

KERNEL float8 both(float8 mask, float8 other)
{
    return (float8)((int8)mask & (int8)other);
}

KERNEL float8 choose(float8 if_clear, float8 if_set, float8 mask)
{
    return (float8)(((int8)if_set & (int8)mask) | ((int8)if_clear & ~(int8)mask));
}

KERNEL unsigned bits_of(float8 mask)
{
    float8 bits = both(mask, (float8)(int8){1, 2, 4, 8, 16, 32, 64, 128});
    return vaddvq_u32((uint32x4_t)half_low(bits) | (uint32x4_t)half_high(bits));
}

struct traversal traversal_neon(void)
{
    return (struct traversal){cast_nearest, cast_any, search_volume};
}
#endif
