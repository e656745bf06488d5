#include "geometry/bounds.h"

#include <string.h>

void bounds_add_points(float bounds[6], const float *points, size_t count)
{
    float grown[6];
    memcpy(grown, bounds, sizeof grown);
    for (size_t i = 0; i < count; i++)
        bounds_add_point(grown, points + 3 * i);
    memcpy(bounds, grown, sizeof grown);
}

/* The sums are in floats, in the expansion kernels' order. Rounding never reorders numbers, so the result holds every
 * position that a kernel computes, and where it is finite so are they. */
bool bounds_add_placed(float bounds[6], const float box[6], const float *matrix, enum matrix_layout layout)
{
    if (bounds_are_empty(box))
        return true;
    float low[3] = {0}, high[3] = {0};
    for (int k = 0; k < 3; k++) {
        for (int column = 0; column < 3; column++) {
            float factor = matrix[column * layout + k];
            float a = factor * box[column], b = factor * box[column + 3];
            low[k] += a < b ? a : b;
            high[k] += a > b ? a : b;
        }
        low[k] += matrix[3 * layout + k];
        high[k] += matrix[3 * layout + k];
        if (!isfinite(low[k]) || !isfinite(high[k]))
            return false;
    }
    bounds_add_point(bounds, low);
    bounds_add_point(bounds, high);
    return true;
}

double matrix_determinant(const float *matrix, enum matrix_layout layout)
{
    const float *x = matrix, *y = x + layout, *z = y + layout;
    return x[0] * ((double)y[1] * z[2] - (double)y[2] * z[1]) + x[1] * ((double)y[2] * z[0] - (double)y[0] * z[2]) +
           x[2] * ((double)y[0] * z[1] - (double)y[1] * z[0]);
}
