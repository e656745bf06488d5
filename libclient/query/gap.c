#include "query/gap.h"

#include "query/element.h"

#define UP ((vec){0, 1, 0})

enum {
    HALVINGS = 52,
};

static struct gap gap_from(vec on_element, vec on_segment)
{
    vec across = vec_sub(on_segment, on_element);
    double width_m = vec_length(across);
    return (struct gap){width_m, on_element, width_m > 0 ? vec_scale(across, 1 / width_m) : UP, 0};
}

/* Where along `along`, from 0 to 1, is nearest to `offset`. */
static double share_nearest(vec along, vec offset)
{
    double square = vec_dot(along, along);
    return square > 0 ? clamped(vec_dot(offset, along) / square, 0, 1) : 0;
}

static struct gap gap_to_edge(struct segment segment, vec from, vec to)
{
    vec axis = vec_sub(segment.b, segment.a);
    vec edge = vec_sub(to, from);
    vec across = vec_cross(axis, edge);
    double square = vec_dot(across, across);
    double share = square > 0 ? clamped(vec_dot(vec_cross(vec_sub(from, segment.a), edge), across) / square, 0, 1) : 0;
    vec on_edge = vec_along(from, edge, share_nearest(edge, vec_sub(vec_along(segment.a, axis, share), from)));
    return gap_from(on_edge, vec_along(segment.a, axis, share_nearest(axis, vec_sub(on_edge, segment.a))));
}

static bool lies_over(const vec corners[3], vec normal, vec point)
{
    for (int k = 0; k < 3; k++) {
        vec edge = vec_sub(corners[(k + 1) % 3], corners[k]);
        if (vec_dot(vec_cross(edge, vec_sub(point, corners[k])), normal) < 0)
            return false;
    }
    return true;
}

static struct gap gap_to_rim(struct segment segment, const vec corners[3])
{
    struct gap least = gap_to_edge(segment, corners[2], corners[0]);
    for (int k = 0; k < 2; k++) {
        struct gap gap = gap_to_edge(segment, corners[k], corners[k + 1]);
        if (gap.width_m < least.width_m)
            least = gap;
    }
    return least;
}

/* A segment that passes through leaves by the face's nearer side: the way out past an edge would lead into the mesh's
 * next triangle. */
static struct gap gap_to_triangle(struct segment segment, const vec corners[3], double touch_m)
{
    vec normal;
    if (!triangle_plane(corners, &normal))
        return gap_to_rim(segment, corners);
    double a_m = vec_dot(normal, vec_sub(segment.a, corners[0]));
    double b_m = vec_dot(normal, vec_sub(segment.b, corners[0]));
    double side = a_m + b_m < 0 ? -1 : 1;
    double low_m = lesser(side * a_m, side * b_m);
    vec nearest = side * a_m <= side * b_m ? segment.a : segment.b;
    if (low_m < 0)
        nearest = vec_along(segment.a, vec_sub(segment.b, segment.a), a_m / (a_m - b_m));
    vec outward = vec_scale(normal, side);
    if (lies_over(corners, normal, nearest))
        return (struct gap){low_m, vec_along(nearest, outward, -greater(low_m, 0)), outward, 0};
    struct gap gap = gap_to_rim(segment, corners);
    return gap.width_m > touch_m ? gap : (struct gap){lesser(low_m, gap.width_m), gap.point, outward, 0};
}

bool triangle_is_clear(const vec corners[3], struct segment segment, vec motion, double radius_m)
{
    vec low = vec_add(vec_min(segment.a, segment.b), vec_min(motion, (vec){0}));
    vec high = vec_add(vec_max(segment.a, segment.b), vec_max(motion, (vec){0}));
    vec below = vec_sub(low, vec_max(vec_max(corners[0], corners[1]), corners[2]));
    vec above = vec_sub(vec_min(vec_min(corners[0], corners[1]), corners[2]), high);
    if (vec_largest(vec_max(below, above)) > radius_m)
        return true;
    vec normal;
    if (!triangle_plane(corners, &normal))
        return false;
    double a_m = vec_dot(normal, vec_sub(segment.a, corners[0]));
    double b_m = vec_dot(normal, vec_sub(segment.b, corners[0]));
    double rise_m = vec_dot(normal, motion);
    return lesser(a_m, b_m) + lesser(rise_m, 0) > radius_m || greater(a_m, b_m) + greater(rise_m, 0) < -radius_m;
}

/* Takes the way out along `normal` if it is the shortest yet. `reach_m` is how far the solid extends that way. */
static void try_way_out(struct gap *best, struct segment segment, vec normal, double reach_m, uint32_t number)
{
    double a_m = vec_dot(normal, segment.a);
    double b_m = vec_dot(normal, segment.b);
    double width_m = lesser(a_m, b_m) - reach_m;
    if (width_m > best->width_m)
        *best = (struct gap){width_m, vec_along(a_m <= b_m ? segment.a : segment.b, normal, -width_m), normal, number};
}

static void try_way_out_of_hull(struct gap *best, struct segment segment, const struct element *hull, vec normal,
                                uint32_t number)
{
    const float *points = shape_array(hull->hull);
    double reach_m = -INFINITY;
    for (size_t i = 0; i < hull->hull->item_count; i++)
        reach_m = greater(reach_m, vec_dot(normal, vec_of_floats(points + 3 * i)));
    try_way_out(best, segment, normal, reach_m, number);
}

/* The shortest way out is square to a face, or to both an edge and the segment. Each edge comes once each way. */
static struct gap depth_in_hull(struct segment segment, const struct element *hull)
{
    struct gap best = {.width_m = -INFINITY};
    vec axis = vec_sub(segment.b, segment.a);
    for (uint32_t i = 0; i < hull_face_count(hull); i++) {
        struct element face = hull_face(hull, i);
        try_way_out_of_hull(&best, segment, hull, vec_unit_or(triangle_normal(face.corners), UP), face.number);
        for (int k = 0; k < 3; k++) {
            vec across = vec_cross(vec_sub(face.corners[(k + 1) % 3], face.corners[k]), axis);
            if (vec_dot(across, across) > 0)
                try_way_out_of_hull(&best, segment, hull, vec_unit_or(across, UP), face.number);
        }
    }
    return best;
}

static struct gap gap_to_hull(struct segment segment, const struct element *hull, double touch_m)
{
    if (hull_holds(hull, segment.a, 0))
        return depth_in_hull(segment, hull);
    struct gap least = {.width_m = INFINITY};
    for (uint32_t i = 0; i < hull_face_count(hull); i++) {
        struct element face = hull_face(hull, i);
        if (triangle_is_clear(face.corners, segment, (vec){0}, least.width_m))
            continue;
        struct gap gap = gap_to_triangle(segment, face.corners, touch_m);
        if (gap.width_m <= touch_m)
            return depth_in_hull(segment, hull);
        if (gap.width_m < least.width_m) {
            least = gap;
            least.number = face.number;
        }
    }
    return least;
}

static vec nearest_in_solid(const struct element *solid, vec point)
{
    if (solid->type == ELEMENT_MISSING)
        return vec_min(vec_max(point, vec_of(solid->box)), vec_of(solid->box + 3));
    const wc_cylinder *cylinder = solid->cylinder;
    vec aside = {point.x - cylinder->base[0], 0, point.z - cylinder->base[2]};
    double aside_m = vec_length(aside);
    point.y = clamped(point.y, cylinder_bottom(cylinder), cylinder_top(cylinder));
    return aside_m > cylinder->radius_m ? vec_along(point, aside, cylinder->radius_m / aside_m - 1) : point;
}

/* The distance from a convex solid falls and then rises along a line, so halving finds its least. */
static struct gap gap_to_solid(struct segment segment, const struct element *solid)
{
    vec axis = vec_sub(segment.b, segment.a);
    double low = 0;
    double high = 1;
    for (int step = 0;; step++) {
        double share = step < 2 ? step : (low + high) / 2;
        vec point = vec_along(segment.a, axis, share);
        vec nearest = nearest_in_solid(solid, point);
        double slope = vec_dot(vec_sub(point, nearest), axis);
        *(slope < 0 ? &low : &high) = share;
        if (slope == 0 || low == high || step == HALVINGS)
            return gap_from(nearest, point);
    }
}

/* By its top, its bottom, or straight out through its side. */
static struct gap depth_in_cylinder(struct segment segment, const wc_cylinder *cylinder)
{
    vec base = {cylinder->base[0], 0, cylinder->base[2]};
    vec start = {segment.a.x - base.x, 0, segment.a.z - base.z};
    vec axis = {segment.b.x - segment.a.x, 0, segment.b.z - segment.a.z};
    vec aside = vec_along(start, axis, share_nearest(axis, vec_scale(start, -1)));
    vec square = vec_unit_or(vec_cross(axis, UP), (vec){1, 0, 0});
    const vec sideways[] = {vec_unit_or(aside, square), square, vec_scale(square, -1)};
    struct gap best = {.width_m = -INFINITY};
    try_way_out(&best, segment, UP, cylinder_top(cylinder), 0);
    try_way_out(&best, segment, vec_scale(UP, -1), -cylinder_bottom(cylinder), 0);
    for (int k = 0; k < 3; k++)
        try_way_out(&best, segment, sideways[k], vec_dot(sideways[k], base) + cylinder->radius_m, 0);
    best.point = nearest_in_solid(&(struct element){ELEMENT_CYLINDER, 0, .cylinder = cylinder}, best.point);
    return best;
}

struct gap gap_between(struct segment segment, const struct element *element, double touch_m)
{
    if (element->type == ELEMENT_HULL)
        return gap_to_hull(segment, element, touch_m);
    struct gap gap = element->type == ELEMENT_TRIANGLE ? gap_to_triangle(segment, element->corners, touch_m)
                                                       : gap_to_solid(segment, element);
    if (element->type == ELEMENT_CYLINDER && gap.width_m <= touch_m)
        gap = depth_in_cylinder(segment, element->cylinder);
    gap.number = element->number;
    return gap;
}
