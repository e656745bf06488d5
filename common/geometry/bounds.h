/* Bounds in floats (min x, y, z, then max x, y, z), and the matrices that place them. Pure. */
#ifndef GEOMETRY_BOUNDS_H
#define GEOMETRY_BOUNDS_H

#include <math.h>

#include "base/base.h"

/* Both are column-major, and the value is the floats in a column. */
enum matrix_layout {
    MATRIX_3X4 = 3, /* a copy's */
    MATRIX_4X4 = 4, /* an instance's, whose last row is ignored */
};

/* The bounds of nothing, which grow into whatever is first added: min is infinite and above max. */
static inline void bounds_clear(float bounds[6])
{
    for (int k = 0; k < 3; k++) {
        bounds[k] = INFINITY;
        bounds[k + 3] = -INFINITY;
    }
}

static inline bool bounds_are_empty(const float bounds[6])
{
    return bounds[0] > bounds[3];
}

static inline void bounds_add_point(float bounds[6], const float point[3])
{
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        bounds[k] = point[k] < bounds[k] ? point[k] : bounds[k];
        bounds[k + 3] = point[k] > bounds[k + 3] ? point[k] : bounds[k + 3];
    }
}

/* `points` has x, y, z for each. */
void bounds_add_points(float bounds[6], const float *points, size_t count);

/* Grows `bounds` to hold `box` under a finite matrix. False when that would leave the range of floats, which is a
 * reason to refuse the matrix. An empty box adds nothing. */
bool bounds_add_placed(float bounds[6], const float box[6], const float *matrix, enum matrix_layout layout);

/* Of the linear part. No finite matrix makes it overflow. */
double matrix_determinant(const float *matrix, enum matrix_layout layout);

static inline bool matrix_mirrors(const float *matrix, enum matrix_layout layout)
{
    return matrix_determinant(matrix, layout) < 0;
}

#endif
