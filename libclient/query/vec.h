/* Three doubles, passed by value. Pure. */
#ifndef QUERY_VEC_H
#define QUERY_VEC_H

#include <math.h>

typedef struct vec {
    double x, y, z;
} vec;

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

static inline vec vec_of(const double v[3])
{
    return (vec){v[0], v[1], v[2]};
}

static inline vec vec_of_floats(const float v[3])
{
    return (vec){v[0], v[1], v[2]};
}

static inline void vec_store(vec v, double out[3])
{
    out[0] = v.x;
    out[1] = v.y;
    out[2] = v.z;
}

static inline vec vec_add(vec a, vec b)
{
    return (vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec vec_sub(vec a, vec b)
{
    return (vec){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vec vec_scale(vec v, double by)
{
    return (vec){v.x * by, v.y * by, v.z * by};
}

static inline vec vec_along(vec from, vec direction, double distance)
{
    return vec_add(from, vec_scale(direction, distance));
}

static inline vec vec_abs(vec v)
{
    return (vec){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static inline vec vec_min(vec a, vec b)
{
    return (vec){lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)};
}

static inline vec vec_max(vec a, vec b)
{
    return (vec){greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
}

static inline double vec_largest(vec v)
{
    return greater(greater(v.x, v.y), v.z);
}

static inline double vec_dot(vec a, vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec vec_cross(vec a, vec b)
{
    return (vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec_length(vec v)
{
    return sqrt(vec_dot(v, v));
}

static inline vec vec_unit_or(vec v, vec otherwise)
{
    double length = vec_length(v);
    return length > 0 ? vec_scale(v, 1 / length) : otherwise;
}

#endif
