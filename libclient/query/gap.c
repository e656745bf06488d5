#include "query/gap.h"

#include "query/element.h"

#define UP ((dvec3){0, 1, 0})

enum {
    HALVINGS = 52,
};

static struct gap gap_from(dvec3 on_element, dvec3 on_segment)
{
    dvec3 across = dvec3_sub(on_segment, on_element);
    double width_m = dvec3_length(across);
    return (struct gap){width_m, on_element, width_m > 0 ? dvec3_scale(across, 1 / width_m) : UP, 0};
}

/* Where along `along`, from 0 to 1, is nearest to `offset`. */
static double share_nearest(dvec3 along, dvec3 offset)
{
    double square = dvec3_dot(along, along);
    return square > 0 ? clamped(dvec3_dot(offset, along) / square, 0, 1) : 0;
}

static struct gap gap_to_edge(struct segment segment, dvec3 from, dvec3 to)
{
    dvec3 axis = dvec3_sub(segment.b, segment.a);
    dvec3 edge = dvec3_sub(to, from);
    dvec3 across = dvec3_cross(axis, edge);
    double square = dvec3_dot(across, across);
    double share =
        square > 0 ? clamped(dvec3_dot(dvec3_cross(dvec3_sub(from, segment.a), edge), across) / square, 0, 1) : 0;
    dvec3 on_edge = dvec3_along(from, edge, share_nearest(edge, dvec3_sub(dvec3_along(segment.a, axis, share), from)));
    return gap_from(on_edge, dvec3_along(segment.a, axis, share_nearest(axis, dvec3_sub(on_edge, segment.a))));
}

static bool lies_over(const dvec3 corners[3], dvec3 normal, dvec3 point)
{
    for (int k = 0; k < 3; k++) {
        dvec3 edge = dvec3_sub(corners[(k + 1) % 3], corners[k]);
        if (dvec3_dot(dvec3_cross(edge, dvec3_sub(point, corners[k])), normal) < 0)
            return false;
    }
    return true;
}

static struct gap gap_to_rim(struct segment segment, const dvec3 corners[3])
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
static struct gap gap_to_triangle(struct segment segment, const dvec3 corners[3], double touch_m)
{
    dvec3 normal;
    if (!triangle_plane(corners, &normal))
        return gap_to_rim(segment, corners);
    double a_m = dvec3_dot(normal, dvec3_sub(segment.a, corners[0]));
    double b_m = dvec3_dot(normal, dvec3_sub(segment.b, corners[0]));
    double side = a_m + b_m < 0 ? -1 : 1;
    double low_m = lesser(side * a_m, side * b_m);
    dvec3 nearest = side * a_m <= side * b_m ? segment.a : segment.b;
    if (low_m < 0)
        nearest = dvec3_along(segment.a, dvec3_sub(segment.b, segment.a), a_m / (a_m - b_m));
    dvec3 outward = dvec3_scale(normal, side);
    if (lies_over(corners, normal, nearest))
        return (struct gap){low_m, dvec3_along(nearest, outward, -greater(low_m, 0)), outward, 0};
    struct gap gap = gap_to_rim(segment, corners);
    return gap.width_m > touch_m ? gap : (struct gap){lesser(low_m, gap.width_m), gap.point, outward, 0};
}

bool triangle_is_clear(const dvec3 corners[3], struct segment segment, dvec3 motion, double radius_m)
{
    dvec3 low = dvec3_add(dvec3_min(segment.a, segment.b), dvec3_min(motion, (dvec3){0}));
    dvec3 high = dvec3_add(dvec3_max(segment.a, segment.b), dvec3_max(motion, (dvec3){0}));
    dvec3 below = dvec3_sub(low, dvec3_max(dvec3_max(corners[0], corners[1]), corners[2]));
    dvec3 above = dvec3_sub(dvec3_min(dvec3_min(corners[0], corners[1]), corners[2]), high);
    /* The distance between the two boxes. Under a round foot, that leaves little but the triangle it stands on. */
    dvec3 apart = dvec3_max(dvec3_max(below, above), (dvec3){0});
    if (dvec3_dot(apart, apart) > radius_m * radius_m)
        return true;
    dvec3 normal;
    if (!triangle_plane(corners, &normal))
        return false;
    double a_m = dvec3_dot(normal, dvec3_sub(segment.a, corners[0]));
    double b_m = dvec3_dot(normal, dvec3_sub(segment.b, corners[0]));
    double rise_m = dvec3_dot(normal, motion);
    return lesser(a_m, b_m) + lesser(rise_m, 0) > radius_m || greater(a_m, b_m) + greater(rise_m, 0) < -radius_m;
}

/* Takes the way out along `normal` if it is the shortest yet. `reach_m` is how far the solid extends that way. */
static void try_way_out(struct gap *best, struct segment segment, dvec3 normal, double reach_m, uint32_t number)
{
    double a_m = dvec3_dot(normal, segment.a);
    double b_m = dvec3_dot(normal, segment.b);
    double width_m = lesser(a_m, b_m) - reach_m;
    if (width_m > best->width_m)
        *best =
            (struct gap){width_m, dvec3_along(a_m <= b_m ? segment.a : segment.b, normal, -width_m), normal, number};
}

static void try_way_out_of_hull(struct gap *best, struct segment segment, const struct element *hull, dvec3 normal,
                                uint32_t number)
{
    const float *points = shape_array(hull->hull);
    double reach_m = -INFINITY;
    for (size_t i = 0; i < hull->hull->item_count; i++)
        reach_m = greater(reach_m, dvec3_dot(normal, dvec3_of_floats(points + 3 * i)));
    try_way_out(best, segment, normal, reach_m, number);
}

/* The shortest way out is square to a face, or to both an edge and the segment. Each edge comes once each way. */
static struct gap depth_in_hull(struct segment segment, const struct element *hull)
{
    struct gap best = {.width_m = -INFINITY};
    dvec3 axis = dvec3_sub(segment.b, segment.a);
    for (uint32_t i = 0; i < hull_face_count(hull); i++) {
        struct element face = hull_face(hull, i);
        try_way_out_of_hull(&best, segment, hull, dvec3_unit_or(triangle_normal(face.corners), UP), face.number);
        for (int k = 0; k < 3; k++) {
            dvec3 across = dvec3_cross(dvec3_sub(face.corners[(k + 1) % 3], face.corners[k]), axis);
            if (dvec3_dot(across, across) > 0)
                try_way_out_of_hull(&best, segment, hull, dvec3_unit_or(across, UP), face.number);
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
        if (triangle_is_clear(face.corners, segment, (dvec3){0}, least.width_m))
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

static dvec3 nearest_in_solid(const struct element *solid, dvec3 point)
{
    if (solid->type == ELEMENT_MISSING)
        return dvec3_min(dvec3_max(point, dvec3_of(solid->box)), dvec3_of(solid->box + 3));
    const wc_cylinder *cylinder = solid->cylinder;
    dvec3 aside = {point.x - cylinder->base[0], 0, point.z - cylinder->base[2]};
    double aside_m = dvec3_length(aside);
    point.y = clamped(point.y, cylinder_bottom(cylinder), cylinder_top(cylinder));
    return aside_m > cylinder->radius_m ? dvec3_along(point, aside, cylinder->radius_m / aside_m - 1) : point;
}

/* The distance from a convex solid falls and then rises along a line, so halving finds its least. */
static struct gap gap_to_solid(struct segment segment, const struct element *solid)
{
    dvec3 axis = dvec3_sub(segment.b, segment.a);
    double low = 0;
    double high = 1;
    for (int step = 0;; step++) {
        double share = step < 2 ? step : (low + high) / 2;
        dvec3 point = dvec3_along(segment.a, axis, share);
        dvec3 nearest = nearest_in_solid(solid, point);
        double slope = dvec3_dot(dvec3_sub(point, nearest), axis);
        *(slope < 0 ? &low : &high) = share;
        if (slope == 0 || low == high || step == HALVINGS)
            return gap_from(nearest, point);
    }
}

/* By its top, its bottom, or straight out through its side. */
static struct gap depth_in_cylinder(struct segment segment, const wc_cylinder *cylinder)
{
    dvec3 base = {cylinder->base[0], 0, cylinder->base[2]};
    dvec3 start = {segment.a.x - base.x, 0, segment.a.z - base.z};
    dvec3 axis = {segment.b.x - segment.a.x, 0, segment.b.z - segment.a.z};
    dvec3 aside = dvec3_along(start, axis, share_nearest(axis, dvec3_scale(start, -1)));
    dvec3 square = dvec3_unit_or(dvec3_cross(axis, UP), (dvec3){1, 0, 0});
    const dvec3 sideways[] = {dvec3_unit_or(aside, square), square, dvec3_scale(square, -1)};
    struct gap best = {.width_m = -INFINITY};
    try_way_out(&best, segment, UP, cylinder_top(cylinder), 0);
    try_way_out(&best, segment, dvec3_scale(UP, -1), -cylinder_bottom(cylinder), 0);
    for (int k = 0; k < 3; k++)
        try_way_out(&best, segment, sideways[k], dvec3_dot(sideways[k], base) + cylinder->radius_m, 0);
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
