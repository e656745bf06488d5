/* base: what every other folder leans on: errors, the log, the clock, containers, the event loop, the worker pool
 * and CPU dispatch. It knows nothing of worlds. Each header says who owns its memory and which threads may call it.
 *
 * This header holds the helpers too small for one of their own. Any thread may use them. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
/* -1, 0 or 1, for qsort(). It evaluates both twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define UNUSED __attribute__((unused))

/* Validators check the invariants of a whole structure, which is too slow for users' builds: call them under
 * `if (VALIDATING)`. It is true in the sanitizer builds. A check of constant cost is a plain assert(). */
#ifndef VALIDATING
#define VALIDATING 0
#endif

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

/* `step` is a power of two. */
static inline uint64_t round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) & ~(step - 1);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* a - b, or 0 where b is the larger. */
static inline uint64_t less_or_zero(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

#endif
