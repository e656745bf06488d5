/* Axis-aligned boxes in world space, in metres. Pure. */
#ifndef BASE_BOX_H
#define BASE_BOX_H

#include <math.h>

#include "base/base.h"

struct box {
    double min[3], max[3];
};

/* Grows into whatever is first added to it. */
static inline struct box box_empty(void)
{
    return (struct box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline struct box box_everywhere(void)
{
    return (struct box){{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
}

/* `bounds` is min xyz, max xyz, relative to `origin`. */
static inline struct box box_from_bounds(const float bounds[6], const double origin[3])
{
    struct box box;
    for (int k = 0; k < 3; k++) {
        box.min[k] = origin[k] + bounds[k];
        box.max[k] = origin[k] + bounds[k + 3];
    }
    return box;
}

static inline void box_add(struct box *box, const struct box *other)
{
    for (int k = 0; k < 3; k++) {
        box->min[k] = other->min[k] < box->min[k] ? other->min[k] : box->min[k];
        box->max[k] = other->max[k] > box->max[k] ? other->max[k] : box->max[k];
    }
}

static inline struct box box_of_point(const double point[3])
{
    return (struct box){{point[0], point[1], point[2]}, {point[0], point[1], point[2]}};
}

/* Boxes that only touch meet too. An empty one meets none but the endless. */
static inline bool box_meets(const struct box *a, const struct box *b)
{
    for (int k = 0; k < 3; k++)
        if (a->min[k] > b->max[k] || b->min[k] > a->max[k])
            return false;
    return true;
}

/* 0 inside. */
static inline double box_distance_squared(const struct box *box, const double point[3])
{
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        double below = box->min[k] - point[k];
        double above = point[k] - box->max[k];
        double gap = below > above ? below : above;
        sum += gap > 0 ? gap * gap : 0;
    }
    return sum;
}

#endif
