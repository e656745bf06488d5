/* Points and affine transforms, in doubles. Pure. */
#ifndef BAKE_IMPORT_SPACE_H
#define BAKE_IMPORT_SPACE_H

#include "base/box.h"
#include "base/vec3.h"

/* Three columns, then the translation. */
struct transform {
    dvec3 x, y, z, at;
};

#define TRANSFORM_NONE ((struct transform){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}})

static inline dvec3 transform_direction(const struct transform *transform, dvec3 a)
{
    return dvec3_along(dvec3_along(dvec3_scale(transform->x, a.x), transform->y, a.y), transform->z, a.z);
}

static inline dvec3 transform_point(const struct transform *transform, dvec3 a)
{
    return dvec3_along(transform_direction(transform, a), transform->at, 1);
}

/* `inner`, and then `outer`. */
static inline struct transform transform_join(const struct transform *outer, const struct transform *inner)
{
    return (struct transform){transform_direction(outer, inner->x), transform_direction(outer, inner->y),
                              transform_direction(outer, inner->z), transform_point(outer, inner->at)};
}

static inline double transform_determinant(const struct transform *transform)
{
    return dvec3_dot(transform->x, dvec3_cross(transform->y, transform->z));
}

/* What a surface's normal becomes, at any length. It is the inverse transpose but for its size, so a flat transform has
 * one too. */
static inline dvec3 transform_normal(const struct transform *transform, dvec3 normal)
{
    const struct transform cofactors = {.x = dvec3_cross(transform->y, transform->z),
                                        .y = dvec3_cross(transform->z, transform->x),
                                        .z = dvec3_cross(transform->x, transform->y)};
    return transform_direction(&cofactors, dvec3_scale(normal, dvec3_dot(transform->x, cofactors.x) < 0 ? -1 : 1));
}

/* No distance grows by a larger factor. It is exact unless the transform shears. */
static inline double transform_stretch(const struct transform *transform)
{
    double xy = fabs(dvec3_dot(transform->x, transform->y)), yz = fabs(dvec3_dot(transform->y, transform->z));
    double zx = fabs(dvec3_dot(transform->z, transform->x));
    return sqrt(
        fmax(fmax(dvec3_dot(transform->x, transform->x) + xy + zx, dvec3_dot(transform->y, transform->y) + xy + yz),
             dvec3_dot(transform->z, transform->z) + yz + zx));
}

/* Four columns, `rows` floats apart. Only the first three rows are written. */
static inline void transform_store(const struct transform *transform, float *matrix, size_t rows)
{
    dvec3_store_floats(transform->x, matrix);
    dvec3_store_floats(transform->y, matrix + rows);
    dvec3_store_floats(transform->z, matrix + 2 * rows);
    dvec3_store_floats(transform->at, matrix + 3 * rows);
}

static inline void box_add_point(struct box *box, dvec3 a)
{
    box_add(box, &(struct box){{a.x, a.y, a.z}, {a.x, a.y, a.z}});
}

/* So that it holds its points even once they are rounded to floats. */
static inline struct box box_widened(struct box box)
{
    for (int k = 0; k < 3; k++) {
        box.min[k] -= 1e-6 * fabs(box.min[k]);
        box.max[k] += 1e-6 * fabs(box.max[k]);
    }
    return box;
}

static inline dvec3 box_size(const struct box *box)
{
    return (dvec3){box->max[0] - box->min[0], box->max[1] - box->min[1], box->max[2] - box->min[2]};
}

static inline double box_diagonal(const struct box *box)
{
    return dvec3_length(box_size(box));
}

static inline dvec3 box_middle(const struct box *box)
{
    return dvec3_along((dvec3){box->min[0], box->min[1], box->min[2]}, box_size(box), 0.5);
}

#endif
