#include "query/ray.h"

#include "query/element.h"

static vec in_ray_space(const struct ray *ray, vec corner)
{
    double at[3];
    vec_store(vec_sub(corner, ray->search.local), at);
    double z = at[ray->axes[2]];
    return (vec){at[ray->axes[0]] - ray->shear_x * z, at[ray->axes[1]] - ray->shear_y * z, z};
}

/* The vector traversals do the same arithmetic in the same order. */
static void meet_triangle(struct ray *ray, const struct element *triangle)
{
    struct search *search = &ray->search;
    vec a = in_ray_space(ray, triangle->corners[0]);
    vec b = in_ray_space(ray, triangle->corners[1]);
    vec c = in_ray_space(ray, triangle->corners[2]);
    vec weights = {c.x * b.y - c.y * b.x, a.x * c.y - a.y * c.x, b.x * a.y - b.y * a.x};
    vec size = vec_max(vec_max(vec_abs(a), vec_abs(b)), vec_abs(c));
    double slack = greater(size.x, size.y) * search->touch_m;
    if (lesser(vec_largest(weights), vec_largest(vec_scale(weights, -1))) > slack)
        return;
    /* One that is seen edge-on is left to its neighbours, whose slack covers it. */
    if (fabs(weights.x + weights.y + weights.z) * 4 <= slack)
        return;
    weights = vec_abs(weights);
    double distance_m = vec_dot(weights, (vec){a.z, b.z, c.z}) / (weights.x + weights.y + weights.z) * ray->metres_a_z;
    if (distance_m >= -search->touch_m && distance_m <= search->limit_m + search->touch_m)
        ray_offer(search, distance_m, triangle_normal(triangle->corners), triangle->number);
}

static void meet_hull(struct ray *ray, const struct element *hull)
{
    if (hull_holds(hull, ray->search.local, ray->search.touch_m)) {
        ray_offer(&ray->search, 0, ray->search.direction, hull->number);
        return;
    }
    for (uint32_t i = 0; i < hull_face_count(hull); i++) {
        struct element face = hull_face(hull, i);
        meet_triangle(ray, &face);
    }
}

/* The stretch of a ray that lies in a solid, and the normal where it goes in. */
struct stretch {
    double in_m, out_m;
    vec normal;
};

static void stretch_cut(struct stretch *stretch, double in_m, double out_m, vec normal)
{
    if (in_m > stretch->in_m) {
        stretch->in_m = in_m;
        stretch->normal = normal;
    }
    stretch->out_m = lesser(stretch->out_m, out_m);
}

/* Cuts it to where the ray lies between two planes across `axis`. */
static void cut_to_slab(struct stretch *stretch, const struct search *search, vec axis, double low, double high)
{
    double start = vec_dot(search->local, axis);
    double speed = vec_dot(search->direction, axis);
    double touch_m = search->touch_m;
    if (speed > 0)
        stretch_cut(stretch, (low - start) / speed, (high + touch_m - start) / speed, axis);
    else if (speed < 0)
        stretch_cut(stretch, (high - start) / speed, (low - touch_m - start) / speed, axis);
    else if (start < low - touch_m || start > high + touch_m)
        stretch->out_m = -INFINITY;
}

static void cut_to_tube(struct stretch *stretch, const struct search *search, const wc_cylinder *cylinder)
{
    vec start = {search->local.x - cylinder->base[0], 0, search->local.z - cylinder->base[2]};
    vec heading = {search->direction.x, 0, search->direction.z};
    double speed_squared = vec_dot(heading, heading);
    double nearest_m = speed_squared > 0 ? -vec_dot(start, heading) / speed_squared : 0;
    double aside_m = vec_length(vec_along(start, heading, nearest_m));
    double radius_m = cylinder->radius_m;
    if (aside_m > radius_m + search->touch_m) {
        stretch->out_m = -INFINITY;
    } else if (speed_squared > 0) {
        double half_m = sqrt(greater(0, (radius_m - aside_m) * (radius_m + aside_m)) / speed_squared);
        stretch_cut(stretch, nearest_m - half_m, nearest_m + half_m + search->touch_m,
                    vec_unit_or(vec_along(start, heading, nearest_m - half_m), heading));
    }
}

static void meet_solid(struct search *search, const struct element *solid)
{
    struct stretch stretch = {-search->touch_m, search->limit_m + search->touch_m, search->direction};
    if (solid->type == ELEMENT_CYLINDER) {
        cut_to_slab(&stretch, search, (vec){0, 1, 0}, cylinder_bottom(solid->cylinder), cylinder_top(solid->cylinder));
        cut_to_tube(&stretch, search, solid->cylinder);
    } else {
        cut_to_slab(&stretch, search, (vec){1, 0, 0}, solid->box[0], solid->box[3]);
        cut_to_slab(&stretch, search, (vec){0, 1, 0}, solid->box[1], solid->box[4]);
        cut_to_slab(&stretch, search, (vec){0, 0, 1}, solid->box[2], solid->box[5]);
    }
    if (stretch.in_m <= stretch.out_m)
        ray_offer(search, stretch.in_m, stretch.normal, solid->number);
}

static void meet(struct search *search, const struct element *element)
{
    if (element->type == ELEMENT_TRIANGLE)
        meet_triangle((struct ray *)search, element);
    else if (element->type == ELEMENT_HULL)
        meet_hull((struct ray *)search, element);
    else
        meet_solid(search, element);
}

static inline void set_shear(struct ray *ray)
{
    vec size = vec_abs(ray->search.direction);
    unsigned z = (size.y > size.x) & (size.y >= size.z);
    z += 2 * ((size.z > size.x) & (size.z > size.y));
    ray->axes[0] = (1U << z) & 3;
    ray->axes[1] = (1U << ray->axes[0]) & 3;
    ray->axes[2] = z;
    double direction[3];
    vec_store(ray->search.direction, direction);
    ray->metres_a_z = 1 / direction[z];
    ray->shear_x = direction[ray->axes[0]] * ray->metres_a_z;
    ray->shear_y = direction[ray->axes[1]] * ray->metres_a_z;
}

static wc_answer cast(const wc_frame *frame, const double from[3], const double direction[3], double max_m,
                      uint32_t kinds, wc_hit *hit, bool takes_any)
{
    struct ray ray;
    struct search *search = &ray.search;
    if (!frame || !place_is_valid(from))
        return hit_clear(hit, WC_BAD_QUERY);
    search_start(search, vec_of(from), kinds, meet);
    if (!search_aim(search, direction, max_m))
        return hit_clear(hit, WC_BAD_QUERY);
    search->is_ray = true;
    search->takes_any = takes_any;
    set_shear(&ray);
    search_run(search, frame);
    /* The element that ended the walk may have lain beyond the missing space, with another in front of both. */
    if (search->answer == WC_NOT_RESIDENT && takes_any) {
        search->takes_any = false;
        search->answer = WC_MISS;
        search_run(search, frame);
    }
    if (search->answer == WC_MISS)
        return hit_clear(hit, WC_MISS);
    if (hit)
        hit_describe(hit, &search->found, search->limit_m, vec_along(search->from, search->direction, search->limit_m));
    return search->answer;
}

wc_answer wc_raycast(const wc_frame *frame, const double from[3], const double direction[3], double max_m,
                     uint32_t kinds, wc_hit *hit)
{
    return cast(frame, from, direction, max_m, kinds, hit, false);
}

wc_answer wc_raycast_any(const wc_frame *frame, const double from[3], const double direction[3], double max_m,
                         uint32_t kinds, wc_hit *hit)
{
    return cast(frame, from, direction, max_m, kinds, hit, true);
}

wc_answer wc_ground(const wc_frame *frame, const double point[3], double max_m, uint32_t kinds, wc_hit *hit)
{
    return cast(frame, point, (const double[]){0, -1, 0}, max_m, kinds, hit, false);
}
