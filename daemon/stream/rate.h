/* How fast something has gone lately. All zeroes has not been measured. Pure. */
#ifndef STREAM_RATE_H
#define STREAM_RATE_H

#include <math.h>

/* A rate is that of about the last so many seconds that were added to it. */
#define RATE_MEMORY_S 2.0

struct rate {
    double bytes, seconds;
};

static inline void rate_add(struct rate *rate, double bytes, double seconds)
{
    double kept = exp(-seconds / RATE_MEMORY_S);
    *rate = (struct rate){rate->bytes * kept + bytes, rate->seconds * kept + seconds};
}

#endif
