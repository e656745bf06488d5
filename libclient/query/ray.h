/* The parts of a ray query that each traversal compiles into itself, for speed.
 *
 * Corners are sheared so that the ray is the z axis, and each edge is then tested in two dimensions. Triangles that
 * share an edge compute the same number for it, so no ray passes between them. Neighbouring cell BVHs may round
 * differently, so an edge also counts when it is missed by less than the search's `touch_m`. Threads and memory are as
 * in search.h. */
#ifndef QUERY_RAY_H
#define QUERY_RAY_H

#include "query/element.h"
#include "query/hit.h"

struct ray {
    struct query_search search;
    size_t axes[3]; /* which become x, y and z */
    dvec3 shear;    /* x and y for each unit of z, and metres along the ray for the same */
    /* Where the triangle that was found lies, so that only the last one needs a normal. 0 for anything else. */
    uint32_t found_leaf, found_slot;
};

/* For any element but missing space. */
void ray_meet(struct query_search *search, const struct element *element);

/* Returns false for bad input. */
INLINE bool ray_start(struct ray *ray, const double from[3], const double direction[3], double max_m, uint32_t kinds)
{
    return search_start(&ray->search, from, direction, max_m, kinds, ray_meet);
}

/* Comes after ray_start(), and before it meets any triangle. */
INLINE void ray_set_shear(struct ray *ray)
{
    const struct query_search *search = &ray->search;
    /* z is the axis along which it goes fastest. No branch chooses it, since none could be predicted. */
    uint64_t largest = largest_bits(search->heading);
    size_t past_x = magnitude_bits(search->heading[0]) != largest;
    size_t past_y = past_x & (magnitude_bits(search->heading[1]) != largest);
    ray->axes[0] = 1 - past_x;
    ray->axes[1] = 2 - past_y;
    ray->axes[2] = past_x + past_y;
    ray->shear =
        dvec3_scale((dvec3){search->heading[ray->axes[0]], search->heading[ray->axes[1]], search->heading_length},
                    1 / search->heading[ray->axes[2]]);
}

INLINE dvec3 ray_permuted(const struct ray *ray, const double v[3])
{
    return (dvec3){v[ray->axes[0]], v[ray->axes[1]], v[ray->axes[2]]};
}

INLINE dvec3 ray_sheared(const struct ray *ray, dvec3 corner, dvec3 start)
{
    dvec3 at = dvec3_sub(corner, start);
    return (dvec3){at.x - ray->shear.x * at.z, at.y - ray->shear.y * at.z, at.z};
}

/* Takes permuted corners. Returns whether the triangle is now what the ray has found. */
INLINE bool ray_takes_triangle(struct ray *ray, const dvec3 corners[3], uint32_t number)
{
    struct query_search *search = &ray->search;
    dvec3 start = dvec3_sub(ray_permuted(ray, search->from), ray_permuted(ray, search->bvh->origin));
    dvec3 a = ray_sheared(ray, corners[0], start);
    dvec3 b = ray_sheared(ray, corners[1], start);
    dvec3 c = ray_sheared(ray, corners[2], start);
    dvec3 weights = {c.x * b.y - c.y * b.x, a.x * c.y - a.y * c.x, b.x * a.y - b.y * a.x};
    dvec3 size = dvec3_max(dvec3_max(dvec3_abs(a), dvec3_abs(b)), dvec3_abs(c));
    double slack = greater(size.x, size.y) * search->touch_m;
    double area = fabs(weights.x + weights.y + weights.z);
    weights = dvec3_abs(weights);
    double sum = weights.x + weights.y + weights.z;
    /* The two differ by twice the weights that have the wrong sign. A triangle that is seen edge-on is left to its
     * neighbours, whose slack covers it. */
    if (sum - area > 2 * slack || 4 * area <= slack)
        return false;
    double distance_m = dvec3_dot(weights, (dvec3){a.z, b.z, c.z}) / sum * ray->shear.z;
    return distance_m >= -search->touch_m && distance_m <= search->limit_m + search->touch_m &&
           search_takes(search, greater(distance_m, 0), 0, number);
}

/* `slot` is as for quads_triangle(). */
INLINE void ray_meet_quad(struct ray *ray, uint32_t leaf, uint32_t slot)
{
    struct element triangle = quads_triangle(quads_of(ray->search.bvh, leaf), slot, ray->axes);
    if (ray_takes_triangle(ray, triangle.corners, triangle.number)) {
        ray->found_leaf = leaf;
        ray->found_slot = slot;
    }
}

/* `normal` may face either way. */
INLINE void ray_set_normal(struct ray *ray, dvec3 normal)
{
    ray->search.found.normal = normal;
    ray->found_leaf = 0;
}

/* Missing space has no surface, so its normal just faces the ray. */
INLINE void ray_meet_missing(struct ray *ray, const double box[6])
{
    struct query_search *search = &ray->search;
    double in_m = 0;
    double out_m = search->limit_m;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        /* The tiny numbers keep a ray that runs along a face inside the box. */
        double scale = search->heading_length / (search->heading[k] + copysign(1e-100, search->heading[k]));
        double low_m = (box[k] - search->from[k] - 1e-80) * scale;
        double high_m = (box[k + 3] - search->from[k] + 1e-80) * scale;
        in_m = greater(lesser(low_m, high_m), in_m);
        out_m = lesser(greater(low_m, high_m), out_m);
    }
    if (in_m <= out_m + search->touch_m && search_takes(search, in_m, 0, 0))
        ray_set_normal(ray, dvec3_of(search->heading));
}

INLINE wc_answer ray_finish(const struct ray *ray, wc_hit *hit)
{
    const struct query_search *search = &ray->search;
    const struct find *found = &search->found;
    if (!hit || search->answer == WC_MISS)
        return hit_clear(hit, search->answer);
    dvec3 normal = found->normal;
    if (ray->found_leaf)
        normal =
            triangle_normal(quads_triangle(quads_of(found->bvh, ray->found_leaf), ray->found_slot, XYZ_AXES).corners);
    dvec3 direction = search_direction(search);
    double length = dvec3_length(normal);
    normal = length > 0 ? dvec3_scale(normal, copysign(1 / length, -dvec3_dot(normal, direction)))
                        : dvec3_scale(direction, -1);
    hit_place(hit, search->limit_m, dvec3_along(dvec3_of(search->from), direction, search->limit_m), normal, 0);
    if (found->bvh)
        hit_name(hit, found->bvh, found->number);
    return search->answer;
}

#endif
