/* How long to wait before retrying after a transient error. The caller owns it. Pure. */
#ifndef BASE_BACKOFF_H
#define BASE_BACKOFF_H

#include "base/clock.h"

/* All zeroes is one that has not failed yet; zero it again on success. */
struct backoff {
    uint8_t retries;
};

/* From 50 ms, so that a player does not notice one hiccup, doubling to 3.2 s, so that a lasting error costs nothing. */
static inline uint64_t backoff_next_ns(struct backoff *backoff)
{
    uint64_t wait_ns = 50 * NS_PER_MS << backoff->retries;
    backoff->retries += backoff->retries < 6;
    return wait_ns;
}

#endif
