/* The two 3D vectors: `vec3` holds floats, for vertices and other places near a local origin, and `dvec3` holds
 * doubles, for places in the world. Both are passed by value. Pure, and header-only so that the library can use it. */
#ifndef BASE_VEC3_H
#define BASE_VEC3_H

#include <math.h>

typedef struct vec3 {
    float x, y, z;
} vec3;

typedef struct dvec3 {
    double x, y, z;
} dvec3;

/* Unlike fmin() and fmax(), these are one instruction. They give `b` where either is NaN. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline double clamped(double value, double low, double high)
{
    return lesser(greater(value, low), high);
}

static inline dvec3 dvec3_of(const double v[3])
{
    return (dvec3){v[0], v[1], v[2]};
}

static inline dvec3 dvec3_of_floats(const float v[3])
{
    return (dvec3){v[0], v[1], v[2]};
}

static inline void dvec3_store(dvec3 v, double out[3])
{
    out[0] = v.x;
    out[1] = v.y;
    out[2] = v.z;
}

static inline void dvec3_store_floats(dvec3 v, float out[3])
{
    out[0] = (float)v.x;
    out[1] = (float)v.y;
    out[2] = (float)v.z;
}

static inline dvec3 dvec3_add(dvec3 a, dvec3 b)
{
    return (dvec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline dvec3 dvec3_sub(dvec3 a, dvec3 b)
{
    return (dvec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline dvec3 dvec3_scale(dvec3 v, double by)
{
    return (dvec3){v.x * by, v.y * by, v.z * by};
}

static inline dvec3 dvec3_along(dvec3 from, dvec3 direction, double distance)
{
    return dvec3_add(from, dvec3_scale(direction, distance));
}

static inline dvec3 dvec3_abs(dvec3 v)
{
    return (dvec3){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static inline dvec3 dvec3_min(dvec3 a, dvec3 b)
{
    return (dvec3){lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)};
}

static inline dvec3 dvec3_max(dvec3 a, dvec3 b)
{
    return (dvec3){greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
}

static inline double dvec3_largest(dvec3 v)
{
    return greater(greater(v.x, v.y), v.z);
}

static inline double dvec3_dot(dvec3 a, dvec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline dvec3 dvec3_cross(dvec3 a, dvec3 b)
{
    return (dvec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double dvec3_length(dvec3 v)
{
    return sqrt(dvec3_dot(v, v));
}

/* `otherwise` where `v` has no direction. */
static inline dvec3 dvec3_unit_or(dvec3 v, dvec3 otherwise)
{
    double length = dvec3_length(v);
    return length > 0 && length < INFINITY ? dvec3_scale(v, 1 / length) : otherwise;
}

#endif
