/* Tests eight boxes or eight quads at a time. A vector traversal defines TARGET, includes this, and then defines the
 * operations that are only declared here. Pure. */
#ifndef QUERY_EIGHT_H
#define QUERY_EIGHT_H

#include "query/descend.h"

typedef float float8 __attribute__((vector_size(32)));

KERNEL float8 min8(float8 a, float8 b);
KERNEL float8 max8(float8 a, float8 b);
KERNEL float8 magnitude(float8 value);
KERNEL float8 multiply_add(float8 a, float8 b, float8 addend);
/* In every lane. */
KERNEL float8 least_lane(float8 values);

/* These may be wrong where both are negative, which lets them compare as integers if that is quicker. */
KERNEL float8 sooner(float8 a, float8 b);
KERNEL float8 later(float8 a, float8 b);

/* A mask has all the bits of a lane set, or none. */
KERNEL float8 below(float8 a, float8 b);
KERNEL float8 both(float8 mask, float8 other);
KERNEL float8 choose(float8 if_clear, float8 if_set, float8 mask);
KERNEL unsigned bits_of(float8 mask);

KERNEL float8 all(float value)
{
    return (float8){value, value, value, value, value, value, value, value};
}

KERNEL float8 load(const float *from)
{
    float8 values;
    memcpy(&values, from, sizeof values);
    return values;
}

KERNEL unsigned node_test(const struct node_record *node, const struct slabs *slabs, float limit_m,
                          uint32_t distances[NODE_WIDTH])
{
    float8 near[3];
    float8 far[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        float8 low = multiply_add(load(node->bounds[k]), all(slabs->scale[k]), all(slabs->low[k]));
        float8 high = multiply_add(load(node->bounds[k + 3]), all(slabs->scale[k]), all(slabs->high[k]));
        near[k] = sooner(low, high);
        far[k] = later(low, high);
    }
    float8 in = later(later(near[0], near[1]), later(near[2], all(0)));
    float8 out = sooner(sooner(far[0], far[1]), sooner(far[2], all(limit_m)));
    memcpy(distances, &in, sizeof in);
    return bits_of(below(out, in)) ^ 0xFF;
}

/* One corner of eight quads, or what is applied to it. */
struct corners {
    float8 x, y, z;
};

/* Sheared as in ray.h. */
KERNEL struct corners corners_of(const float *const rows[3], size_t offset, struct corners start, struct corners shear)
{
    float8 x = load(rows[0] + offset) - start.x;
    float8 y = load(rows[1] + offset) - start.y;
    float8 z = load(rows[2] + offset) - start.z;
    return (struct corners){multiply_add(shear.x, z, x), multiply_add(shear.y, z, y), z * shear.z};
}

KERNEL struct corners eight_of(float x, float y, float z)
{
    return (struct corners){all(x), all(y), all(z)};
}

KERNEL float8 least(float8 a, float8 b, float8 c, float8 d)
{
    return min8(min8(a, b), min8(c, d));
}

KERNEL float8 most(float8 a, float8 b, float8 c, float8 d)
{
    return max8(max8(a, b), max8(c, d));
}

KERNEL unsigned quads_near(const struct slabs *slabs, struct quads quads, float limit_m)
{
    struct node_record boxes;
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        float8 a = load(quads_row(quads, 0, k)), b = load(quads_row(quads, 1, k));
        float8 c = load(quads_row(quads, 2, k)), d = load(quads_row(quads, 3, k));
        /* Cut off and widened as a node's are. */
        float8 low = max8(min8(least(a, b, c, d), all(NODE_REACH_M)), all(-NODE_REACH_M));
        float8 high = max8(min8(most(a, b, c, d), all(NODE_REACH_M)), all(-NODE_REACH_M));
        low = multiply_add(magnitude(low), all(-NODE_SLACK), low);
        high = multiply_add(magnitude(high), all(NODE_SLACK), high);
        memcpy(boxes.bounds[k], &low, sizeof low);
        memcpy(boxes.bounds[k + 3], &high, sizeof high);
    }
    uint32_t distances[NODE_WIDTH];
    return node_test(&boxes, slabs, limit_m, distances) & ((1U << quads.count) - 1);
}

KERNEL float8 edge(struct corners from, struct corners to)
{
    return multiply_add(from.x, to.y, -(from.y * to.x));
}

/* Above 0 where the three differ in sign. */
KERNEL float8 outside(float8 u, float8 v, float8 w)
{
    return min8(max8(max8(u, v), w), -min8(min8(u, v), w));
}

/* Eight quads as the ray sees them, and what rounding may have done. */
struct sheared {
    struct corners a, b, c, d;
    float8 depth_m; /* from the nearest corner to the farthest */
    float8 error_m; /* more than four times as far as a corner can have moved */
    float8 slack;   /* more than an edge() can be off by */
};

KERNEL struct sheared shear_quads(const struct ray *ray, const struct slabs *slabs, struct quads quads)
{
    const size_t *axes = ray->axes;
    struct corners start = eight_of(slabs->start[axes[0]], slabs->start[axes[1]], slabs->start[axes[2]]);
    struct corners shear = eight_of((float)-ray->shear.x, (float)-ray->shear.y, (float)ray->shear.z);
    const float *const rows[] = {quads_row(quads, 0, axes[0]), quads_row(quads, 0, axes[1]),
                                 quads_row(quads, 0, axes[2])};
    size_t step = 3 * quads.count;
    struct corners a = corners_of(rows, 0, start, shear);
    struct corners b = corners_of(rows, step, start, shear);
    struct corners c = corners_of(rows, 2 * step, start, shear);
    struct corners d = corners_of(rows, 3 * step, start, shear);
    float8 near_m = least(a.z, b.z, c.z, d.z);
    float8 far_m = most(a.z, b.z, c.z, d.z);
    float8 size_m = max8(most(magnitude(a.x), magnitude(b.x), magnitude(c.x), magnitude(d.x)),
                         most(magnitude(a.y), magnitude(b.y), magnitude(c.y), magnitude(d.y)));
    float8 largest_m = size_m + max8(far_m, -near_m);
    float8 error_m = multiply_add(largest_m, all(2 * NODE_SLACK), all(slabs->error_m));
    return (struct sheared){a, b, c, d, far_m - near_m, error_m, (size_m + error_m) * error_m};
}

KERNEL unsigned quads_test(const struct ray *ray, const struct slabs *slabs, struct quads quads, float trusted_m,
                           float *certain_m)
{
    struct sheared q = shear_quads(ray, slabs, quads);
    float8 used = below((float8){0, 1, 2, 3, 4, 5, 6, 7}, all((float)quads.count));
    if (RARELY(~bits_of(below(q.error_m, all(1e5F))) & bits_of(used)))
        return quads_all(quads); /* the products below could overflow */
    float8 ab = edge(q.a, q.b);
    float8 bc = edge(q.b, q.c);
    float8 ca = edge(q.c, q.a);
    float8 cd = edge(q.c, q.d);
    float8 da = edge(q.d, q.a);
    float8 first = outside(ab, bc, ca);
    float8 second = outside(-ca, cd, da);
    unsigned firsts = ~bits_of(below(q.slack, first));
    unsigned seconds = ~bits_of(below(q.slack, second));
    if (!((firsts | seconds) & bits_of(used)))
        return 0;

    /* The distance to whichever half the ray is more nearly inside. */
    float8 in_second = below(second, first);
    float8 weight_a = choose(bc, cd, in_second);
    float8 weight_c = choose(ab, da, in_second);
    float8 weight = choose(ca, -ca, in_second);
    float8 inverse = 1 / (weight_a + weight_c + weight);
    float8 sum = weight * choose(q.b.z, q.d.z, in_second);
    float8 distance_m = multiply_add(weight_a, q.a.z, multiply_add(weight_c, q.c.z, sum)) * inverse;
    float8 doubt_m = multiply_add(q.depth_m * q.slack * 4, magnitude(inverse), q.error_m);
    float8 low_m = distance_m - doubt_m;
    float8 high_m = distance_m + doubt_m;

    float8 limit_m = all(limit_of(&ray->search));
    float8 in_range = both(below(all(0), low_m), below(high_m, all(trusted_m)));
    float8 certain = both(both(used, below(min8(first, second), -q.slack)), in_range);
    float8 bound_m = least_lane(choose(all(INFINITY), high_m, certain));
    *certain_m = bound_m[0];
    unsigned beyond =
        (bits_of(below(high_m, all(0))) | bits_of(below(min8(bound_m, limit_m), low_m))) & ~(firsts & seconds);
    unsigned kept = bits_of(used) & ~beyond;
    return (firsts & kept) | (seconds & kept) << LEAF_MAX_QUADS;
}

#endif
