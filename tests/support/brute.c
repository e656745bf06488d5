#include "support/brute.h"

#include "base/vector.h"

#define WITHIN_M 2e-6
#define NEAR_M 1e-3

enum {
    MAX_CONTACTS = 2048,
    GOLDEN_STEPS = 42,
};

/* A triangle, a hull or a cylinder, in world space. */
struct solid {
    const wc_shape *shape;
    uint32_t number;
    size_t first_corner, face_count; /* no faces for a cylinder */
    const wc_cylinder *cylinder;
    dvec3 min, max;
};

struct brute {
    const wc_frame *frame;
    uint32_t kinds;
    VECTOR(struct solid) solids;
    VECTOR(dvec3) corners;
};

/* It is made of the corners from `first` on. */
static void add_faces(struct brute *brute, const wc_shape *shape, uint32_t number, size_t first)
{
    struct solid solid = {shape, number, first, .face_count = (brute->corners.count - first) / 3};
    solid.min = solid.max = brute->corners.items[first];
    for (size_t i = first; i < brute->corners.count; i++) {
        solid.min = dvec3_min(solid.min, brute->corners.items[i]);
        solid.max = dvec3_max(solid.max, brute->corners.items[i]);
    }
    VECTOR_PUSH(&brute->solids, solid);
}

static void add_grid(struct brute *brute, const wc_shape *shape, const wc_shape_data *data)
{
    static const int steps[2][3][2] = {{{0, 0}, {0, 1}, {1, 1}}, {{0, 0}, {1, 1}, {1, 0}}};
    for (uint32_t number = 0; number < 2 * (data->columns - 1) * (data->rows - 1); number++) {
        for (int k = 0; k < 3; k++) {
            uint32_t column = number / 2 % (data->columns - 1) + steps[number % 2][k][0];
            uint32_t row = number / 2 / (data->columns - 1) + steps[number % 2][k][1];
            dvec3 point = {column * (double)data->spacing_m, data->heights[row * data->columns + column],
                           row * (double)data->spacing_m};
            VECTOR_PUSH(&brute->corners, dvec3_add(dvec3_of(shape->origin), point));
        }
        add_faces(brute, shape, number, brute->corners.count - 3);
    }
}

static void add_shape(struct brute *brute, const wc_shape *shape)
{
    wc_shape_data data;
    wc_frame_shape(brute->frame, shape, &data, sizeof data);
    dvec3 origin = dvec3_of(shape->origin);
    for (uint32_t i = 0; i < data.index_count; i++) {
        VECTOR_PUSH(&brute->corners, dvec3_add(origin, dvec3_of_floats(data.points + 3 * data.indices[i])));
        if (shape->type == WC_SHAPE_TRIANGLES ? i % 3 == 2 : i + 1 == data.index_count)
            add_faces(brute, shape, shape->type == WC_SHAPE_TRIANGLES ? i / 3 : 0,
                      brute->corners.count - (shape->type == WC_SHAPE_TRIANGLES ? 3 : i + 1));
    }
    for (uint32_t i = 0; i < data.cylinders.count; i++) {
        const wc_cylinder *cylinder = wc_list_at(&data.cylinders, i);
        dvec3 base = dvec3_add(origin, dvec3_of_floats(cylinder->base));
        double radius_m = cylinder->radius_m;
        dvec3 min = {base.x - radius_m, isinf(cylinder->height_m) ? -INFINITY : base.y, base.z - radius_m};
        dvec3 max = {base.x + radius_m, base.y + cylinder->height_m, base.z + radius_m};
        VECTOR_PUSH(&brute->solids, (struct solid){shape, i, 0, 0, cylinder, min, max});
    }
    if (data.heights)
        add_grid(brute, shape, &data);
}

struct brute *brute_new(const wc_frame *frame, uint32_t kinds)
{
    struct brute *brute = NEW(struct brute);
    brute->frame = frame;
    brute->kinds = kinds;
    for (uint32_t i = 0; i < frame->shapes.count; i++) {
        const wc_shape *shape = wc_list_at(&frame->shapes, i);
        if (shape->kind & kinds)
            add_shape(brute, shape);
    }
    return brute;
}

void brute_keep_near(struct brute *brute, dvec3 centre, double reach_m)
{
    size_t kept = 0;
    VECTOR_EACH (solid, &brute->solids) {
        dvec3 outside = dvec3_max(dvec3_sub(solid->min, centre), dvec3_sub(centre, solid->max));
        if (greater(outside.x, outside.z) <= reach_m)
            brute->solids.items[kept++] = *solid;
    }
    brute->solids.count = kept;
}

void brute_free(struct brute *brute)
{
    if (!brute)
        return;
    VECTOR_FREE(&brute->solids);
    VECTOR_FREE(&brute->corners);
    free(brute);
}

static const dvec3 *face_of(const struct brute *brute, const struct solid *solid, size_t face)
{
    return brute->corners.items + solid->first_corner + 3 * face;
}

static dvec3 across(const dvec3 *face)
{
    return dvec3_cross(dvec3_sub(face[1], face[0]), dvec3_sub(face[2], face[0]));
}

static dvec3 off_axis(const struct solid *solid, dvec3 point)
{
    return (dvec3){point.x - (solid->min.x + solid->max.x) / 2, 0, point.z - (solid->min.z + solid->max.z) / 2};
}

static double point_to_face(const dvec3 *face, dvec3 point)
{
    dvec3 normal = across(face);
    double square = dvec3_dot(normal, normal);
    dvec3 offset = dvec3_sub(point, face[0]);
    double u = dvec3_dot(dvec3_cross(offset, dvec3_sub(face[2], face[0])), normal);
    double v = dvec3_dot(dvec3_cross(dvec3_sub(face[1], face[0]), offset), normal);
    if (square > 0 && u >= 0 && v >= 0 && u + v <= square)
        return fabs(dvec3_dot(offset, normal)) / sqrt(square);
    double least = INFINITY;
    for (int k = 0; k < 3; k++) {
        dvec3 edge = dvec3_sub(face[(k + 1) % 3], face[k]);
        offset = dvec3_sub(point, face[k]);
        offset = dvec3_along(offset, edge, -clamped(dvec3_dot(offset, edge) / dvec3_dot(edge, edge), 0, 1));
        least = lesser(least, dvec3_dot(offset, offset));
    }
    return sqrt(least);
}

/* 0 inside. */
static double point_to_solid(const struct brute *brute, const struct solid *solid, dvec3 point)
{
    if (solid->cylinder) {
        double aside_m = greater(dvec3_length(off_axis(solid, point)) - solid->cylinder->radius_m, 0);
        return hypot(aside_m, point.y - clamped(point.y, solid->min.y, solid->max.y));
    }
    bool inside = solid->shape->type == WC_SHAPE_HULL;
    double least = INFINITY;
    for (size_t i = 0; i < solid->face_count; i++) {
        const dvec3 *face = face_of(brute, solid, i);
        inside = inside && dvec3_dot(across(face), dvec3_sub(point, face[0])) < 0;
        least = lesser(least, point_to_face(face, point));
    }
    return inside ? 0 : least;
}

/* Möller and Trumbore's. */
static double ray_to_face(const dvec3 *face, dvec3 from, dvec3 direction)
{
    dvec3 first = dvec3_sub(face[1], face[0]);
    dvec3 second = dvec3_sub(face[2], face[0]);
    dvec3 p = dvec3_cross(direction, second);
    dvec3 offset = dvec3_sub(from, face[0]);
    dvec3 q = dvec3_cross(offset, first);
    double determinant = dvec3_dot(first, p);
    double u = dvec3_dot(offset, p) / determinant;
    double v = dvec3_dot(direction, q) / determinant;
    double distance_m = dvec3_dot(second, q) / determinant;
    return u >= 0 && v >= 0 && u + v <= 1 && distance_m >= 0 ? distance_m : INFINITY;
}

static double ray_to_cylinder(const struct solid *solid, dvec3 from, dvec3 direction)
{
    dvec3 start = off_axis(solid, from);
    double radius_m = solid->cylinder->radius_m;
    double a = direction.x * direction.x + direction.z * direction.z;
    double b = dvec3_dot(start, direction);
    double side_m = (-b - sqrt(b * b - a * (dvec3_dot(start, start) - radius_m * radius_m))) / a;
    double y = from.y + side_m * direction.y;
    if (side_m >= 0 && y >= solid->min.y && y <= solid->max.y)
        return side_m;
    double cap_m = ((direction.y > 0 ? solid->min.y : solid->max.y) - from.y) / direction.y;
    return cap_m >= 0 && dvec3_length(off_axis(solid, dvec3_along(from, direction, cap_m))) <= radius_m ? cap_m
                                                                                                        : INFINITY;
}

double brute_ray(const struct brute *brute, dvec3 from, dvec3 direction)
{
    double least = INFINITY;
    VECTOR_EACH (solid, &brute->solids) {
        if ((solid->cylinder || solid->face_count > 1) && point_to_solid(brute, solid, from) == 0)
            return 0;
        if (solid->cylinder)
            least = lesser(least, ray_to_cylinder(solid, from, direction));
        for (size_t i = 0; i < solid->face_count; i++)
            least = lesser(least, ray_to_face(face_of(brute, solid, i), from, direction));
    }
    return least;
}

/* The least distance from `from` plus any share of each of `sides`. It is convex, so a golden-section search finds it.
 */
// NOLINTNEXTLINE(misc-no-recursion): once for each side
static double least_distance(const struct brute *brute, const struct solid *solid, dvec3 from, const dvec3 *sides,
                             int count)
{
    if (count == 0)
        return point_to_solid(brute, solid, from);
    if (dvec3_dot(*sides, *sides) == 0)
        return least_distance(brute, solid, from, sides + 1, count - 1);
    const double golden = (sqrt(5) - 1) / 2;
    double outer = 0;
    double other = 1;
    double best = golden;
    double least = least_distance(brute, solid, dvec3_along(from, *sides, best), sides + 1, count - 1);
    for (int step = 0; step < GOLDEN_STEPS; step++) {
        double share = other + golden * (outer - other);
        double value = least_distance(brute, solid, dvec3_along(from, *sides, share), sides + 1, count - 1);
        if (value < least) {
            other = best;
            best = share;
            least = value;
        } else {
            outer = other;
            other = share;
        }
    }
    return least;
}

static double clearance_of(const struct brute *brute, const struct solid *solid, const wc_capsule *capsule,
                           dvec3 motion)
{
    dvec3 a = dvec3_of(capsule->a);
    dvec3 b = dvec3_of(capsule->b);
    dvec3 below = dvec3_sub(dvec3_add(dvec3_min(a, b), dvec3_min(motion, (dvec3){0})), solid->max);
    dvec3 above = dvec3_sub(solid->min, dvec3_add(dvec3_max(a, b), dvec3_max(motion, (dvec3){0})));
    if (dvec3_largest(dvec3_max(below, above)) > capsule->radius_m + NEAR_M)
        return NEAR_M;
    const dvec3 sides[] = {motion, dvec3_sub(b, a)};
    /* The middle's path alone is much quicker, and rules out most. */
    if (dvec3_length(motion) > 0 && least_distance(brute, solid, dvec3_along(a, sides[1], 0.5), sides, 1) >
                                        dvec3_length(sides[1]) / 2 + capsule->radius_m + NEAR_M)
        return NEAR_M;
    return lesser(least_distance(brute, solid, a, sides, 2) - capsule->radius_m, NEAR_M);
}

double brute_clearance(const struct brute *brute, const wc_capsule *capsule, dvec3 motion)
{
    double least = NEAR_M;
    VECTOR_EACH (solid, &brute->solids)
        least = lesser(least, clearance_of(brute, solid, capsule, motion));
    return least;
}

/* The solid that a hit names, if all else that it says of that solid is true. */
static const struct solid *solid_of(const struct brute *brute, const wc_hit *hit)
{
    VECTOR_EACH (solid, &brute->solids) {
        const wc_shape *shape = solid->shape;
        if (shape->id != hit->shape_id || hit->triangle - solid->number >= max_u64(solid->face_count, 1))
            continue;
        wc_id owner_id = solid->cylinder && solid->cylinder->owner_id ? solid->cylinder->owner_id : shape->owner_id;
        bool is_true = hit->kind == shape->kind && hit->owner_id == owner_id &&
                       fabs(dvec3_length(dvec3_of_floats(hit->normal)) - 1) < 1e-6 &&
                       point_to_solid(brute, solid, dvec3_of(hit->point)) <= WITHIN_M;
        /* The way out of a hull is measured to a plane, which may be met beside the face. */
        return is_true || (shape->type == WC_SHAPE_HULL && hit->depth_m > 0) ? solid : NULL;
    }
    return NULL;
}

static wc_capsule moved(const wc_capsule *capsule, dvec3 direction, double distance_m)
{
    wc_capsule after = *capsule;
    dvec3_store(dvec3_along(dvec3_of(capsule->a), direction, distance_m), after.a);
    dvec3_store(dvec3_along(dvec3_of(capsule->b), direction, distance_m), after.b);
    return after;
}

/* Whether the solid lies at the hit's point, and all behind the plane that its normal gives. */
static bool normal_is_outward(const struct brute *brute, const struct solid *solid, const wc_hit *hit)
{
    dvec3 above = dvec3_along(dvec3_of(hit->point), dvec3_of_floats(hit->normal), 0.1);
    return fabs(point_to_solid(brute, solid, above) - 0.1) <= WITHIN_M;
}

const char *brute_check_ray(const struct brute *brute, dvec3 from, dvec3 direction, double max_m, wc_hit *hit)
{
    double expected_m = brute_ray(brute, from, direction);
    wc_answer expected = isfinite(expected_m) && expected_m <= max_m ? WC_HIT : WC_MISS;
    const double start[] = {from.x, from.y, from.z};
    const double way[] = {direction.x, direction.y, direction.z};
    if (wc_raycast_any(brute->frame, start, way, max_m, brute->kinds, NULL) != expected ||
        wc_raycast_any(brute->frame, start, way, max_m, brute->kinds, hit) != expected)
        return "line of sight has the wrong answer";
    if (expected == WC_HIT && (!solid_of(brute, hit) || hit->distance_m > max_m))
        return "line of sight names the wrong thing";
    if (wc_raycast(brute->frame, start, way, max_m, brute->kinds, hit) != expected)
        return "the ray has the wrong answer";
    if (expected == WC_MISS)
        return NULL;
    if (fabs(hit->distance_m - expected_m) > WITHIN_M ||
        dvec3_length(dvec3_sub(dvec3_of(hit->point), dvec3_along(from, direction, expected_m))) > WITHIN_M)
        return "the ray hits at the wrong place";
    const struct solid *solid = solid_of(brute, hit);
    if (!solid)
        return "the ray names the wrong thing";
    if (dvec3_dot(dvec3_of_floats(hit->normal), direction) > 0 ||
        (expected_m > 0 && !normal_is_outward(brute, solid, hit)))
        return "the ray has the wrong normal";
    return NULL;
}

static const char *check_contact(const struct brute *brute, const wc_capsule *capsule, const wc_hit *contact)
{
    const struct solid *solid = solid_of(brute, contact);
    if (!solid)
        return "a contact names the wrong thing";
    double gap_m = clearance_of(brute, solid, capsule, (dvec3){0});
    bool axis_is_in = gap_m <= WITHIN_M - capsule->radius_m;
    if (axis_is_in ? contact->depth_m < -gap_m - WITHIN_M : fabs(contact->depth_m + gap_m) > WITHIN_M)
        return "a contact has the wrong depth";
    wc_capsule freed = moved(capsule, dvec3_of_floats(contact->normal), contact->depth_m);
    gap_m = clearance_of(brute, solid, &freed, (dvec3){0});
    if (gap_m < -WITHIN_M)
        return "a contact's normal and depth do not lead out";
    bool is_through_a_triangle = axis_is_in && solid->face_count == 1;
    return gap_m > WITHIN_M && !is_through_a_triangle && !(axis_is_in && solid->cylinder)
               ? "a contact leads out farther than it must"
               : NULL;
}

const char *brute_check_sweep(const struct brute *brute, const wc_capsule *capsule, dvec3 direction, double max_m,
                              wc_hit *hit)
{
    const double way[] = {direction.x, direction.y, direction.z};
    wc_answer answer = wc_sweep(brute->frame, capsule, way, max_m, brute->kinds, hit);
    if (answer != WC_HIT && answer != WC_MISS)
        return "the sweep has no answer";
    if (hit->depth_m > 0)
        return hit->distance_m == 0 ? check_contact(brute, capsule, hit) : "a sweep that overlaps has moved";
    if (brute_clearance(brute, capsule, dvec3_scale(direction, answer == WC_HIT ? hit->distance_m : max_m)) < -WITHIN_M)
        return "the sweep passes through something";
    if (answer == WC_MISS)
        return NULL;
    const struct solid *solid = solid_of(brute, hit);
    wc_capsule stopped = moved(capsule, direction, hit->distance_m);
    if (!solid || hit->distance_m > max_m || clearance_of(brute, solid, &stopped, (dvec3){0}) > WITHIN_M)
        return "the sweep stops without touching what it names";
    if (dvec3_dot(dvec3_of_floats(hit->normal), direction) > 0 || !normal_is_outward(brute, solid, hit))
        return "the sweep has the wrong normal";
    return NULL;
}

const char *brute_check_overlap(const struct brute *brute, const wc_capsule *capsule, uint32_t *count)
{
    uint32_t surely = 0;
    uint32_t perhaps = 0;
    VECTOR_EACH (solid, &brute->solids) {
        double gap_m = clearance_of(brute, solid, capsule, (dvec3){0});
        surely += gap_m < -WITHIN_M;
        perhaps += gap_m < WITHIN_M;
    }
    wc_hit *contacts = memory_new(MAX_CONTACTS, sizeof *contacts);
    wc_answer answer = wc_overlap(brute->frame, capsule, brute->kinds, contacts, MAX_CONTACTS, count);
    const char *fault = NULL;
    if (answer != (*count ? WC_HIT : WC_MISS) || *count < surely || *count > perhaps)
        fault = "the overlap has the wrong number of contacts";
    for (uint32_t i = 0; i < *count && !fault; i++) {
        fault = check_contact(brute, capsule, &contacts[i]);
        if (i > 0 && contacts[i].depth_m > contacts[i - 1].depth_m)
            fault = "contacts are out of order";
    }
    free(contacts);
    return fault;
}
