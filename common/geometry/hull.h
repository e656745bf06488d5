/* The faces of a convex hull. Pure. */
#ifndef GEOMETRY_HULL_H
#define GEOMETRY_HULL_H

#include "base/base.h"

enum {
    HULL_MAX_POINTS = 256
};

/* The most faces that `point_count` points can have. */
static inline uint32_t hull_max_faces(uint32_t point_count)
{
    return 4 * point_count;
}

/* Takes 1 to HULL_MAX_POINTS finite points, writes three indices a face, counter-clockwise from outside, and returns
 * the number of faces. `solid` is false for points that enclose nothing: those in a plane give both sides of their
 * polygon, and those on a line or at one place give one face without area. */
uint32_t hull_faces(const float *points, uint32_t point_count, uint32_t *indices, bool *solid);

#endif
