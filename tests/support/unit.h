/* What every unit test includes: cmocka, and seeded random numbers. */
#ifndef SUPPORT_UNIT_H
#define SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/hash.h"

#define TEST(name) static void name(UNUSED void **state)

#define assert_contains(text, part)                              \
    do {                                                         \
        if (!strstr(text, part))                                 \
            fail_msg("\"%s\" does not hold \"%s\"", text, part); \
    } while (0)

/* Steps `seed`, and returns a number below `limit`. */
static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return hash_number(1, (*seed)++) % limit;
}

static inline double random_between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * (double)random_below(seed, (uint64_t)1 << 53) * 0x1p-53;
}

#endif
