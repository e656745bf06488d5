/* Seeded random numbers. The caller owns the state, and any value will do to start it. Any thread. */
#ifndef BAKE_TOWN_RANDOM_H
#define BAKE_TOWN_RANDOM_H

#include "base/hash.h"

static inline double town_random(uint64_t *state, double low, double high)
{
    return low + (high - low) * (double)(hash_number(0, ++*state) >> 11) / 0x1p53;
}

/* Roughly normal, with a deviation of 1. */
static inline double town_random_normal(uint64_t *state)
{
    uint64_t bits = hash_number(0, ++*state);
    return (double)((bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF)) / 0x8000 - 3;
}

#endif
