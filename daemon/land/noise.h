/* Gradient noise over the plane, many places at a time. Places are fixed-point numbers that wrap round, so it is as
 * exact 8,000 km out as at the origin. Every instruction set gives the same bits. Pure. */
#ifndef LAND_NOISE_H
#define LAND_NOISE_H

#include "base/base.h"
#include "base/cpu.h"

enum {
    NOISE_STEPS = 256, /* of a place, in a metre */
    NOISE_MAX_OCTAVES = 10,
};

/* A lattice that is turned, scaled and moved against the others. */
struct octave {
    uint32_t along, across; /* the first row of its rotation, in whole numbers */
    uint32_t start[2];
    uint32_t shift; /* a lattice square is 1 << shift wide */
    uint32_t seed;
    float per_step; /* 1 / (1 << shift) */
    float amplitude;
};

struct noise {
    struct octave octaves[NOISE_MAX_OCTAVES];
    unsigned count;
    bool ridged;
};

/* Each octave has about half the wavelength of the last, and `gain` times its amplitude. The first wavelength is from
 * 1 to 65,536 m. Values lie in [-1, 1], most of them in the middle half. */
struct noise noise_rolling(uint64_t seed, double wavelength_m, unsigned octaves, float gain);
/* The same with sharp crests and smooth valleys. Values lie in [0, 1]. */
struct noise noise_ridged(uint64_t seed, double wavelength_m, unsigned octaves, float gain);

void noise_fill(const struct noise *noise, enum simd simd, const uint32_t *x, const uint32_t *z, size_t count,
                float *values);

/* At one place, in metres. */
float noise_at(const struct noise *noise, double x_m, double z_m);

/* ---- Shared with the vector twin. ---- */

#define NOISE_PRIME_U 0x9E3779B1u
#define NOISE_PRIME_V 0x85EBCA77u
#define NOISE_MIXER_1 0x2C1B3C6Du
#define NOISE_MIXER_2 0x297A2D39u
/* Gradients are two signed 16-bit numbers, and no blend of them exceeds 1 << 15. */
#define NOISE_SCALE 0x1p-15f
/* A crest is rounded over this much of the value, squared, so that the slope is continuous across it. */
#define NOISE_CREST 0.0004f

/* `count` is a multiple of 8. */
void noise_fill_avx2(const struct noise *noise, const uint32_t *x, const uint32_t *z, size_t count, float *values);

#endif
