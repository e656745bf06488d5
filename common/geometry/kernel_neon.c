/* The vector kernel on 64-bit ARM. */
#include "geometry/kernel.h"

#if defined __aarch64__
#include <arm_neon.h>

#define STEP ALWAYS_INLINE

typedef float32x4_t lanes;

enum {
    LANES = 4
};

STEP lanes lanes_of(float value)
{
    return vdupq_n_f32(value);
}

STEP lanes lanes_at(const void *from)
{
    return vreinterpretq_f32_u8(vld1q_u8(from));
}

STEP lanes lanes_root(lanes v)
{
    return vsqrtq_f32(v);
}

STEP lanes lanes_min(lanes a, lanes b)
{
    return vminq_f32(a, b);
}

STEP lanes lanes_max(lanes a, lanes b)
{
    return vmaxq_f32(a, b);
}

STEP lanes lanes_join(lanes before, int count, lanes after)
{
    return vbslq_f32(vcgtq_s32(vdupq_n_s32(count), (int32x4_t){0, 1, 2, 3}), before, after);
}

STEP void lanes_repeat_3(lanes out[3], const float value[4])
{
    out[0] = (lanes){value[0], value[1], value[2], value[0]};
    out[1] = (lanes){value[1], value[2], value[0], value[1]};
    out[2] = (lanes){value[2], value[0], value[1], value[2]};
}

STEP void store(float *to, lanes v)
{
    vst1q_f32(to, v);
}

/* These processors notice whole lines being written in a row, and then pass the cache by themselves. */
STEP void stream(void *to, lanes v)
{
    vst1q_u8(to, vreinterpretq_u8_f32(v));
}

STEP void store_2(float *to, lanes x, lanes y)
{
    vst2q_f32(to, ((float32x4x2_t){{x, y}}));
}

STEP void store_3(float *to, lanes x, lanes y, lanes z)
{
    vst3q_f32(to, ((float32x4x3_t){{x, y, z}}));
}

STEP void store_4(float *to, lanes x, lanes y, lanes z, lanes w)
{
    vst4q_f32(to, ((float32x4x4_t){{x, y, z, w}}));
}

#include "geometry/kernel_vector.h"

#include "geometry/kernel_compact.h"

void expand_neon(struct expansion *expansion)
{
    expand_in_lanes(expansion);
}

void expand_compact_neon(struct compact_expansion *expansion)
{
    expand_compact_in_lanes(expansion);
}
#endif
