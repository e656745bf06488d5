#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum simd cpu_simd(void)
{
    const char *choice = getenv("WORLDCACHE_SIMD");
    if (choice && strcmp(choice, "scalar") == 0)
        return SIMD_SCALAR;
#if defined __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return SIMD_AVX2;
#elif defined __aarch64__
    return SIMD_NEON;
#endif
    return SIMD_SCALAR;
}

const char *simd_name(enum simd simd)
{
    return simd == SIMD_AVX2 ? "avx2" : simd == SIMD_NEON ? "neon" : "scalar";
}

void cpu_offer_core(void)
{
    /* Reading this clock makes the scheduler do its accounts. */
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}
