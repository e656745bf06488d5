/* Points and affine transforms, in doubles. Pure. */
#ifndef BAKE_IMPORT_SPACE_H
#define BAKE_IMPORT_SPACE_H

#include "base/box.h"

struct point {
    double x, y, z;
};

/* Three columns, then the translation. */
struct transform {
    struct point x, y, z, at;
};

#define TRANSFORM_NONE ((struct transform){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}})

static inline struct point point_from(const float numbers[3])
{
    return (struct point){numbers[0], numbers[1], numbers[2]};
}

static inline void point_store(struct point a, float numbers[3])
{
    numbers[0] = (float)a.x;
    numbers[1] = (float)a.y;
    numbers[2] = (float)a.z;
}

/* a + b × factor */
static inline struct point point_step(struct point a, struct point b, double factor)
{
    return (struct point){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static inline struct point point_minus(struct point a, struct point b)
{
    return point_step(a, b, -1);
}

static inline struct point point_times(struct point a, double factor)
{
    return (struct point){a.x * factor, a.y * factor, a.z * factor};
}

static inline double point_dot(struct point a, struct point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct point point_cross(struct point a, struct point b)
{
    return (struct point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double point_length(struct point a)
{
    return sqrt(point_dot(a, a));
}

/* `fallback` where `a` has no direction. */
static inline struct point point_unit(struct point a, struct point fallback)
{
    double length = point_length(a);
    return length > 0 && isfinite(length) ? point_times(a, 1 / length) : fallback;
}

static inline struct point transform_direction(const struct transform *transform, struct point a)
{
    return point_step(point_step(point_times(transform->x, a.x), transform->y, a.y), transform->z, a.z);
}

static inline struct point transform_point(const struct transform *transform, struct point a)
{
    return point_step(transform_direction(transform, a), transform->at, 1);
}

/* `inner`, and then `outer`. */
static inline struct transform transform_join(const struct transform *outer, const struct transform *inner)
{
    return (struct transform){transform_direction(outer, inner->x), transform_direction(outer, inner->y),
                              transform_direction(outer, inner->z), transform_point(outer, inner->at)};
}

static inline double transform_determinant(const struct transform *transform)
{
    return point_dot(transform->x, point_cross(transform->y, transform->z));
}

/* No distance grows by a larger factor. It is exact unless the transform shears. */
static inline double transform_stretch(const struct transform *transform)
{
    double xy = fabs(point_dot(transform->x, transform->y)), yz = fabs(point_dot(transform->y, transform->z));
    double zx = fabs(point_dot(transform->z, transform->x));
    return sqrt(
        fmax(fmax(point_dot(transform->x, transform->x) + xy + zx, point_dot(transform->y, transform->y) + xy + yz),
             point_dot(transform->z, transform->z) + yz + zx));
}

/* Four columns, `rows` floats apart. Only the first three rows are written. */
static inline void transform_store(const struct transform *transform, float *matrix, size_t rows)
{
    point_store(transform->x, matrix);
    point_store(transform->y, matrix + rows);
    point_store(transform->z, matrix + 2 * rows);
    point_store(transform->at, matrix + 3 * rows);
}

static inline void box_add_point(struct box *box, struct point a)
{
    box_add(box, &(struct box){{a.x, a.y, a.z}, {a.x, a.y, a.z}});
}

static inline struct point box_size(const struct box *box)
{
    return (struct point){box->max[0] - box->min[0], box->max[1] - box->min[1], box->max[2] - box->min[2]};
}

static inline struct point box_middle(const struct box *box)
{
    return point_step((struct point){box->min[0], box->min[1], box->min[2]}, box_size(box), 0.5);
}

#endif
