/* Reading elements out of a tree. Pure. */
#ifndef QUERY_ELEMENT_H
#define QUERY_ELEMENT_H

#include "query/search.h"

static inline struct element leaf_triangle(const float *rows, size_t count, size_t index)
{
    struct element triangle;
    triangle.type = ELEMENT_TRIANGLE;
    triangle.number = ((const uint32_t *)(const void *)(rows + 9 * count))[index];
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        const float *corner = rows + 3 * k * count + index;
        triangle.corners[k] = (vec){corner[0], corner[count], corner[2 * count]};
    }
    return triangle;
}

static inline uint32_t hull_face_count(const struct element *hull)
{
    return hull->hull->index_count / 3;
}

struct element hull_face(const struct element *hull, uint32_t face);

/* Whether the hull has an inside, and `point` lies more than `margin_m` within it. */
bool hull_holds(const struct element *hull, vec point, double margin_m);

/* Toward the side from which its corners run counter-clockwise. Its length is twice the area. */
static inline vec triangle_normal(const vec corners[3])
{
    return vec_cross(vec_sub(corners[1], corners[0]), vec_sub(corners[2], corners[0]));
}

/* The same of unit length. False for a triangle so thin that it is only its edges. */
bool triangle_plane(const vec corners[3], vec *normal);

static inline double cylinder_bottom(const wc_cylinder *cylinder)
{
    return isinf(cylinder->height_m) ? -INFINITY : cylinder->base[1];
}

static inline double cylinder_top(const wc_cylinder *cylinder)
{
    return (double)cylinder->base[1] + cylinder->height_m;
}

#endif
