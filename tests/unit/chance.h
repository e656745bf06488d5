/* Seeded random places, directions and capsules. */
#ifndef TESTS_CHANCE_H
#define TESTS_CHANCE_H

#include "query/vec.h"
#include "unit/unit.h"
#include "worldcache.h"

#define XYZ(v) ((const double[]){(v).x, (v).y, (v).z})

static inline vec random_vec(uint64_t *seed, double reach)
{
    double values[3];
    for (int k = 0; k < 3; k++)
        values[k] = random_between(seed, -reach, reach);
    return vec_of(values);
}

/* Of unit length. One in four lies along an axis or in a plane of two. */
static inline vec random_direction(uint64_t *seed)
{
    vec direction = random_vec(seed, 1);
    if (random_below(seed, 4) == 0) {
        uint64_t kept = 1 + random_below(seed, 6);
        direction = (vec){direction.x * (kept & 1), direction.y * (kept >> 1 & 1), direction.z * (kept >> 2)};
    }
    return vec_unit_or(direction, (vec){1, 0, 0});
}

/* One in three is a sphere. */
static inline wc_capsule random_capsule(uint64_t *seed, vec a)
{
    vec axis = random_direction(seed);
    vec b = vec_along(a, axis, random_below(seed, 3) ? random_between(seed, 0, 3) : 0);
    return (wc_capsule){{a.x, a.y, a.z}, {b.x, b.y, b.z}, random_between(seed, 0.01, 1.2)};
}

#endif
