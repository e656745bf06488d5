/* 64-bit hashes for ids and tables. The values are the same on every machine and in every release. Pure. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/base.h"

/* XXH3 of the bytes, chained onto `seed`. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length);

/* NULL leaves `seed` as it is. */
uint64_t hash_text(uint64_t seed, const char *text);

/* Chains one number onto `seed`. For one seed, no two numbers give the same hash. */
static inline uint64_t hash_number(uint64_t seed, uint64_t number)
{
    uint64_t x = (seed ^ (seed >> 29)) * 0xD6E8FEB86659FD93u + number + 0x9E3779B97F4A7C15u;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9u;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBu;
    return x ^ (x >> 31);
}

#endif
