/* The order of all work, from requests to expansion. A priority is a tier in the top byte and a rank within it below;
 * lower is sooner. Pure. */
#ifndef STREAM_PRIORITY_H
#define STREAM_PRIORITY_H

#include <string.h>

#include "geometry/detail.h"

/* Within a tier, nearer goes first. "Underfoot" and "nearby" are UNDERFOOT_M and NEARBY_M. */
enum tier {
    TIER_URGENT,         /* a file's table and heads; collision that a query waits for */
    TIER_UNDERFOOT,      /* collision at a focus; cells that an edit has changed */
    TIER_NEAR_ESSENTIAL, /* collision and coarsest levels nearby */
    TIER_NEAR_DETAIL,    /* finer levels nearby, and assets */
    TIER_IMAGES,
    TIER_FAR_ESSENTIAL, /* the horizon */
    TIER_FAR_DETAIL,
    TIER_AHEAD,      /* what only look-ahead wants */
    TIER_SPAWN,      /* after every live view, spawn points repeat the tiers above, once for each of their priorities */
    TIER_BULK = 248, /* filling the disk cache */
};

/* `rank` is any number from 0 up, such as a distance. */
static inline uint32_t priority_of(unsigned tier, float rank)
{
    /* The bits of floats that are not negative sort as the floats do. */
    uint32_t bits;
    memcpy(&bits, &rank, sizeof bits);
    return (uint32_t)tier << 24 | (bits & 0x7FFFFFFF) >> 7;
}

static inline unsigned priority_tier(uint32_t priority)
{
    return priority >> 24;
}

#endif
