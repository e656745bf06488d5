#include "query/traverse.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>

/* __builtin_cpu_supports() would bring a global and a constructor into the library. */
__attribute__((target("xsave"))) static bool has_avx2(void)
{
    const unsigned basics = bit_OSXSAVE | bit_AVX | bit_FMA;
    const unsigned extras = bit_AVX2 | bit_BMI;
    const unsigned saved_registers = 6; /* XMM and YMM */
    unsigned a;
    unsigned b;
    unsigned c;
    unsigned d;
    return __get_cpuid(1, &a, &b, &c, &d) && (c & basics) == basics &&
           (_xgetbv(0) & saved_registers) == saved_registers && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
           (b & extras) == extras;
}
#endif

struct traversal traversal_choose(void)
{
    const char *choice = getenv("WORLDCACHE_SIMD");
    if (choice && strcmp(choice, "scalar") == 0)
        return traversal_scalar();
#ifdef __x86_64__
    return has_avx2() ? traversal_avx2() : traversal_scalar();
#elif defined(__aarch64__)
    return traversal_neon();
#else
    return traversal_scalar();
#endif
}
