/* Which vector kernels to run. Any thread. */
#ifndef BASE_CPU_H
#define BASE_CPU_H

enum simd {
    SIMD_SCALAR,
    SIMD_AVX2, /* with FMA */
    SIMD_NEON,
};

/* The best that this processor has, or SIMD_SCALAR under WORLDCACHE_SIMD=scalar. Ask once and pass it on. */
enum simd cpu_simd(void);
const char *simd_name(enum simd simd);

#endif
