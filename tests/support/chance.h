/* Seeded random places, directions and capsules. */
#ifndef SUPPORT_CHANCE_H
#define SUPPORT_CHANCE_H

#include "base/vec3.h"
#include "support/unit.h"
#include "worldcache.h"

#define XYZ(v) ((const double[]){(v).x, (v).y, (v).z})

static inline dvec3 random_vec(uint64_t *seed, double reach)
{
    double values[3];
    for (int k = 0; k < 3; k++)
        values[k] = random_between(seed, -reach, reach);
    return dvec3_of(values);
}

/* Of unit length. One in four lies along an axis or in a plane of two. */
static inline dvec3 random_direction(uint64_t *seed)
{
    dvec3 direction = random_vec(seed, 1);
    if (random_below(seed, 4) == 0) {
        uint64_t kept = 1 + random_below(seed, 6);
        direction = (dvec3){direction.x * (kept & 1), direction.y * (kept >> 1 & 1), direction.z * (kept >> 2)};
    }
    return dvec3_unit_or(direction, (dvec3){1, 0, 0});
}

/* One in three is a sphere. */
static inline wc_capsule random_capsule(uint64_t *seed, dvec3 a)
{
    dvec3 axis = random_direction(seed);
    dvec3 b = dvec3_along(a, axis, random_below(seed, 3) ? random_between(seed, 0, 3) : 0);
    return (wc_capsule){{a.x, a.y, a.z}, {b.x, b.y, b.z}, random_between(seed, 0.01, 1.2)};
}

#endif
