/* Which vector kernels to run, and sharing a core. Any thread. */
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

/* Gives the core to a thread that is waiting for it, if this one's turn is over. The kernel would notice that only at
 * its next tick, up to 4 ms later. Unlike sched_yield(), it gives up none of this thread's share. */
void cpu_offer_core(void);

#endif
