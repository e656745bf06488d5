#include "query/ray.h"

static void meet_triangle(struct ray *ray, const struct element *triangle)
{
    dvec3 corners[3];
    for (int k = 0; k < 3; k++) {
        double corner[3];
        dvec3_store(triangle->corners[k], corner);
        corners[k] = ray_permuted(ray, corner);
    }
    if (ray_takes_triangle(ray, corners, triangle->number))
        ray_set_normal(ray, triangle_normal(triangle->corners));
}

static void meet_hull(struct ray *ray, const struct element *hull)
{
    struct query_search *search = &ray->search;
    if (hull_holds(hull, dvec3_sub(dvec3_of(search->from), dvec3_of(search->bvh->origin)), search->touch_m)) {
        if (search_takes(search, 0, 0, hull->number))
            ray_set_normal(ray, dvec3_of(search->heading));
        return;
    }
    for (uint32_t i = 0; i < hull_face_count(hull); i++) {
        struct element face = hull_face(hull, i);
        meet_triangle(ray, &face);
    }
}

/* The part of a ray that lies in a solid, and the normal where it goes in. */
struct stretch {
    dvec3 from, direction;
    double touch_m;
    double in_m, out_m;
    dvec3 normal;
};

static void cut(struct stretch *stretch, double in_m, double out_m, dvec3 normal)
{
    if (in_m > stretch->in_m) {
        stretch->in_m = in_m;
        stretch->normal = normal;
    }
    stretch->out_m = lesser(stretch->out_m, out_m);
}

static void cut_to_heights(struct stretch *stretch, double low, double high)
{
    const dvec3 up = {0, 1, 0};
    double start = stretch->from.y;
    double speed = stretch->direction.y;
    double touch_m = stretch->touch_m;
    if (speed > 0)
        cut(stretch, (low - start) / speed, (high + touch_m - start) / speed, up);
    else if (speed < 0)
        cut(stretch, (high - start) / speed, (low - touch_m - start) / speed, up);
    else if (start < low - touch_m || start > high + touch_m)
        stretch->out_m = -INFINITY;
}

static void cut_to_tube(struct stretch *stretch, const wc_cylinder *cylinder)
{
    dvec3 start = {stretch->from.x - cylinder->base[0], 0, stretch->from.z - cylinder->base[2]};
    dvec3 level = {stretch->direction.x, 0, stretch->direction.z};
    double speed_squared = dvec3_dot(level, level);
    double nearest_m = speed_squared > 0 ? -dvec3_dot(start, level) / speed_squared : 0;
    double aside_m = dvec3_length(dvec3_along(start, level, nearest_m));
    double radius_m = cylinder->radius_m;
    if (aside_m > radius_m + stretch->touch_m) {
        stretch->out_m = -INFINITY;
    } else if (speed_squared > 0) {
        double half_m = sqrt(greater(0, (radius_m - aside_m) * (radius_m + aside_m)) / speed_squared);
        cut(stretch, nearest_m - half_m, nearest_m + half_m + stretch->touch_m,
            dvec3_along(start, level, nearest_m - half_m));
    }
}

static void meet_cylinder(struct ray *ray, const struct element *solid)
{
    struct query_search *search = &ray->search;
    double touch_m = search->touch_m;
    dvec3 direction = search_direction(search);
    struct stretch stretch = {search_local(search), direction, touch_m, -touch_m, search->limit_m + touch_m, direction};
    cut_to_heights(&stretch, cylinder_bottom(solid->cylinder), cylinder_top(solid->cylinder));
    cut_to_tube(&stretch, solid->cylinder);
    if (stretch.in_m <= stretch.out_m && search_takes(search, greater(stretch.in_m, 0), 0, solid->number))
        ray_set_normal(ray, stretch.normal);
}

void ray_meet(struct query_search *search, const struct element *element)
{
    struct ray *ray = (struct ray *)search;
    if (element->type == ELEMENT_TRIANGLE)
        meet_triangle(ray, element);
    else if (element->type == ELEMENT_HULL)
        meet_hull(ray, element);
    else
        meet_cylinder(ray, element);
}

__attribute__((noinline)) static wc_answer cast_at_nothing(const struct frame *frame, const double from[3],
                                                           const double direction[3], double max_m, uint32_t kinds,
                                                           wc_hit *hit)
{
    struct ray ray;
    if (!frame || !ray_start(&ray, from, direction, max_m, kinds))
        return hit_clear(hit, WC_BAD_QUERY);
    return hit_all_missing(hit, &ray.search);
}

wc_answer wc_raycast(const wc_frame *shown, const double from[3], const double direction[3], double max_m,
                     uint32_t kinds, wc_hit *hit)
{
    const struct frame *frame = frame_of(shown);
    ray_query *cast = frame && has_scene(frame) ? frame->traversal.cast_nearest : cast_at_nothing;
    return cast(frame, from, direction, max_m, kinds, hit);
}

wc_answer wc_raycast_any(const wc_frame *shown, const double from[3], const double direction[3], double max_m,
                         uint32_t kinds, wc_hit *hit)
{
    const struct frame *frame = frame_of(shown);
    ray_query *cast = frame && has_scene(frame) ? frame->traversal.cast_any : cast_at_nothing;
    return cast(frame, from, direction, max_m, kinds, hit);
}

wc_answer wc_ground(const wc_frame *frame, const double point[3], double max_m, uint32_t kinds, wc_hit *hit)
{
    return wc_raycast(frame, point, (const double[]){0, -1, 0}, max_m, kinds, hit);
}

static uint32_t
cast_each(wc_answer (*cast)(const wc_frame *, const double *, const double *, double, uint32_t, wc_hit *),
          const wc_frame *frame, const wc_ray *rays, uint32_t count, uint32_t kinds, wc_answer *answers, wc_hit *hits)
{
    uint32_t hit_count = 0;
    for (uint32_t i = 0; answers && i < count; i++) {
        wc_hit *hit = hits ? &hits[i] : NULL;
        answers[i] = rays ? cast(frame, rays[i].from, rays[i].direction, rays[i].max_m, kinds, hit)
                          : hit_clear(hit, WC_BAD_QUERY);
        hit_count += answers[i] == WC_HIT;
    }
    return hit_count;
}

uint32_t wc_raycast_batch(const wc_frame *frame, const wc_ray *rays, uint32_t count, uint32_t kinds, wc_answer *answers,
                          wc_hit *hits)
{
    return cast_each(wc_raycast, frame, rays, count, kinds, answers, hits);
}

uint32_t wc_raycast_any_batch(const wc_frame *frame, const wc_ray *rays, uint32_t count, uint32_t kinds,
                              wc_answer *answers, wc_hit *hits)
{
    return cast_each(wc_raycast_any, frame, rays, count, kinds, answers, hits);
}
