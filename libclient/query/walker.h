/* Inside wc_walk(): the upright capsule that walk.c moves, and that escape.c gets out of solids. Both only read the
 * frame and keep their state on the caller's stack, so any thread may call them. */
#ifndef QUERY_WALKER_H
#define QUERY_WALKER_H

#include "query/search.h"

/* The gap that a walker keeps from everything. */
#define SKIN_M 1e-3

/* What does not change during a call. */
struct walker {
    const wc_frame *frame;
    uint32_t kinds;
    double radius_m, height_m, step_m;
    double least_up; /* the y of the steepest ground's normal */
};

static inline wc_capsule walker_capsule(const struct walker *walker, dvec3 feet)
{
    return (wc_capsule){{feet.x, feet.y + walker->radius_m, feet.z},
                        {feet.x, feet.y + walker->height_m - walker->radius_m, feet.z},
                        walker->radius_m};
}

enum escape {
    ESCAPE_NOT_NEEDED,
    ESCAPE_DONE,
    ESCAPE_NO_ROOM,
    ESCAPE_NOT_RESIDENT, /* it overlaps missing space */
};

/* Moves `feet` out of whatever the walker overlaps or is buried in; only ESCAPE_DONE changes them. Without
 * `may_overlap`, the caller knows that the capsule touches nothing. */
enum escape walker_escape(const struct walker *walker, dvec3 *feet, bool may_overlap);

#endif
