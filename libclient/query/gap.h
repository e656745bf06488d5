/* How far a capsule's axis is from an element, or how deep within it. Pure. */
#ifndef QUERY_GAP_H
#define QUERY_GAP_H

#include "query/search.h"

struct segment {
    dvec3 a, b;
};

struct gap {
    double width_m; /* below 0 by as much as the segment must move to get out */
    dvec3 point;    /* on the element */
    dvec3 normal;   /* of unit length: the way in which the gap widens */
    uint32_t number;
};

/* A segment within `touch_m` of the element is taken to be in it. */
struct gap gap_between(struct segment segment, const struct element *element, double touch_m);

/* A quick test: true only if the triangle stays more than `radius_m` from the segment all through `motion`. */
bool triangle_is_clear(const dvec3 corners[3], struct segment segment, dvec3 motion, double radius_m);

#endif
