#include "unit/brute.h"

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
    vec min, max;
};

struct brute {
    const wc_frame *frame;
    uint32_t kinds;
    VECTOR(struct solid) solids;
    VECTOR(vec) corners;
};

/* It is made of the corners from `first` on. */
static void add_faces(struct brute *brute, const wc_shape *shape, uint32_t number, size_t first)
{
    struct solid solid = {shape, number, first, .face_count = (brute->corners.count - first) / 3};
    solid.min = solid.max = brute->corners.items[first];
    for (size_t i = first; i < brute->corners.count; i++) {
        solid.min = vec_min(solid.min, brute->corners.items[i]);
        solid.max = vec_max(solid.max, brute->corners.items[i]);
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
            vec point = {column * (double)data->spacing_m, data->heights[row * data->columns + column],
                         row * (double)data->spacing_m};
            VECTOR_PUSH(&brute->corners, vec_add(vec_of(shape->origin), point));
        }
        add_faces(brute, shape, number, brute->corners.count - 3);
    }
}

static void add_shape(struct brute *brute, const wc_shape *shape)
{
    wc_shape_data data;
    wc_frame_shape(brute->frame, shape, &data, sizeof data);
    vec origin = vec_of(shape->origin);
    for (uint32_t i = 0; i < data.index_count; i++) {
        VECTOR_PUSH(&brute->corners, vec_add(origin, vec_of_floats(data.points + 3 * data.indices[i])));
        if (shape->type == WC_SHAPE_TRIANGLES ? i % 3 == 2 : i + 1 == data.index_count)
            add_faces(brute, shape, shape->type == WC_SHAPE_TRIANGLES ? i / 3 : 0,
                      brute->corners.count - (shape->type == WC_SHAPE_TRIANGLES ? 3 : i + 1));
    }
    for (uint32_t i = 0; i < data.cylinders.count; i++) {
        const wc_cylinder *cylinder = wc_list_at(&data.cylinders, i);
        vec base = vec_add(origin, vec_of_floats(cylinder->base));
        double radius_m = cylinder->radius_m;
        vec min = {base.x - radius_m, isinf(cylinder->height_m) ? -INFINITY : base.y, base.z - radius_m};
        vec max = {base.x + radius_m, base.y + cylinder->height_m, base.z + radius_m};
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

void brute_keep_near(struct brute *brute, vec centre, double reach_m)
{
    size_t kept = 0;
    VECTOR_EACH (solid, &brute->solids) {
        vec outside = vec_max(vec_sub(solid->min, centre), vec_sub(centre, solid->max));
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

static const vec *face_of(const struct brute *brute, const struct solid *solid, size_t face)
{
    return brute->corners.items + solid->first_corner + 3 * face;
}

static vec across(const vec *face)
{
    return vec_cross(vec_sub(face[1], face[0]), vec_sub(face[2], face[0]));
}

static vec off_axis(const struct solid *solid, vec point)
{
    return (vec){point.x - (solid->min.x + solid->max.x) / 2, 0, point.z - (solid->min.z + solid->max.z) / 2};
}

static double point_to_face(const vec *face, vec point)
{
    vec normal = across(face);
    double square = vec_dot(normal, normal);
    vec offset = vec_sub(point, face[0]);
    double u = vec_dot(vec_cross(offset, vec_sub(face[2], face[0])), normal);
    double v = vec_dot(vec_cross(vec_sub(face[1], face[0]), offset), normal);
    if (square > 0 && u >= 0 && v >= 0 && u + v <= square)
        return fabs(vec_dot(offset, normal)) / sqrt(square);
    double least = INFINITY;
    for (int k = 0; k < 3; k++) {
        vec edge = vec_sub(face[(k + 1) % 3], face[k]);
        offset = vec_sub(point, face[k]);
        offset = vec_along(offset, edge, -clamped(vec_dot(offset, edge) / vec_dot(edge, edge), 0, 1));
        least = lesser(least, vec_dot(offset, offset));
    }
    return sqrt(least);
}

/* 0 inside. */
static double point_to_solid(const struct brute *brute, const struct solid *solid, vec point)
{
    if (solid->cylinder) {
        double aside_m = greater(vec_length(off_axis(solid, point)) - solid->cylinder->radius_m, 0);
        return hypot(aside_m, point.y - clamped(point.y, solid->min.y, solid->max.y));
    }
    bool inside = solid->shape->type == WC_SHAPE_HULL;
    double least = INFINITY;
    for (size_t i = 0; i < solid->face_count; i++) {
        const vec *face = face_of(brute, solid, i);
        inside = inside && vec_dot(across(face), vec_sub(point, face[0])) < 0;
        least = lesser(least, point_to_face(face, point));
    }
    return inside ? 0 : least;
}

/* Möller and Trumbore's. */
static double ray_to_face(const vec *face, vec from, vec direction)
{
    vec first = vec_sub(face[1], face[0]);
    vec second = vec_sub(face[2], face[0]);
    vec p = vec_cross(direction, second);
    vec offset = vec_sub(from, face[0]);
    vec q = vec_cross(offset, first);
    double determinant = vec_dot(first, p);
    double u = vec_dot(offset, p) / determinant;
    double v = vec_dot(direction, q) / determinant;
    double distance_m = vec_dot(second, q) / determinant;
    return u >= 0 && v >= 0 && u + v <= 1 && distance_m >= 0 ? distance_m : INFINITY;
}

static double ray_to_cylinder(const struct solid *solid, vec from, vec direction)
{
    vec start = off_axis(solid, from);
    double radius_m = solid->cylinder->radius_m;
    double a = direction.x * direction.x + direction.z * direction.z;
    double b = vec_dot(start, direction);
    double side_m = (-b - sqrt(b * b - a * (vec_dot(start, start) - radius_m * radius_m))) / a;
    double y = from.y + side_m * direction.y;
    if (side_m >= 0 && y >= solid->min.y && y <= solid->max.y)
        return side_m;
    double cap_m = ((direction.y > 0 ? solid->min.y : solid->max.y) - from.y) / direction.y;
    return cap_m >= 0 && vec_length(off_axis(solid, vec_along(from, direction, cap_m))) <= radius_m ? cap_m : INFINITY;
}

double brute_ray(const struct brute *brute, vec from, vec direction)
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
static double least_distance(const struct brute *brute, const struct solid *solid, vec from, const vec *sides,
                             int count)
{
    if (count == 0)
        return point_to_solid(brute, solid, from);
    if (vec_dot(*sides, *sides) == 0)
        return least_distance(brute, solid, from, sides + 1, count - 1);
    const double golden = (sqrt(5) - 1) / 2;
    double outer = 0;
    double other = 1;
    double best = golden;
    double least = least_distance(brute, solid, vec_along(from, *sides, best), sides + 1, count - 1);
    for (int step = 0; step < GOLDEN_STEPS; step++) {
        double share = other + golden * (outer - other);
        double value = least_distance(brute, solid, vec_along(from, *sides, share), sides + 1, count - 1);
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

static double clearance_of(const struct brute *brute, const struct solid *solid, const wc_capsule *capsule, vec motion)
{
    vec a = vec_of(capsule->a);
    vec b = vec_of(capsule->b);
    vec below = vec_sub(vec_add(vec_min(a, b), vec_min(motion, (vec){0})), solid->max);
    vec above = vec_sub(solid->min, vec_add(vec_max(a, b), vec_max(motion, (vec){0})));
    if (vec_largest(vec_max(below, above)) > capsule->radius_m + NEAR_M)
        return NEAR_M;
    const vec sides[] = {motion, vec_sub(b, a)};
    /* The middle's path alone is much quicker, and rules out most. */
    if (vec_length(motion) > 0 && least_distance(brute, solid, vec_along(a, sides[1], 0.5), sides, 1) >
                                      vec_length(sides[1]) / 2 + capsule->radius_m + NEAR_M)
        return NEAR_M;
    return lesser(least_distance(brute, solid, a, sides, 2) - capsule->radius_m, NEAR_M);
}

double brute_clearance(const struct brute *brute, const wc_capsule *capsule, vec motion)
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
                       fabs(vec_length(vec_of_floats(hit->normal)) - 1) < 1e-6 &&
                       point_to_solid(brute, solid, vec_of(hit->point)) <= WITHIN_M;
        /* The way out of a hull is measured to a plane, which may be met beside the face. */
        return is_true || (shape->type == WC_SHAPE_HULL && hit->depth_m > 0) ? solid : NULL;
    }
    return NULL;
}

static wc_capsule moved(const wc_capsule *capsule, vec direction, double distance_m)
{
    wc_capsule after = *capsule;
    vec_store(vec_along(vec_of(capsule->a), direction, distance_m), after.a);
    vec_store(vec_along(vec_of(capsule->b), direction, distance_m), after.b);
    return after;
}

/* Whether the solid lies at the hit's point, and all behind the plane that its normal gives. */
static bool normal_is_outward(const struct brute *brute, const struct solid *solid, const wc_hit *hit)
{
    vec above = vec_along(vec_of(hit->point), vec_of_floats(hit->normal), 0.1);
    return fabs(point_to_solid(brute, solid, above) - 0.1) <= WITHIN_M;
}

const char *brute_check_ray(const struct brute *brute, vec from, vec direction, double max_m, wc_hit *hit)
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
        vec_length(vec_sub(vec_of(hit->point), vec_along(from, direction, expected_m))) > WITHIN_M)
        return "the ray hits at the wrong place";
    const struct solid *solid = solid_of(brute, hit);
    if (!solid)
        return "the ray names the wrong thing";
    if (vec_dot(vec_of_floats(hit->normal), direction) > 0 || (expected_m > 0 && !normal_is_outward(brute, solid, hit)))
        return "the ray has the wrong normal";
    return NULL;
}

static const char *check_contact(const struct brute *brute, const wc_capsule *capsule, const wc_hit *contact)
{
    const struct solid *solid = solid_of(brute, contact);
    if (!solid)
        return "a contact names the wrong thing";
    double gap_m = clearance_of(brute, solid, capsule, (vec){0});
    bool axis_is_in = gap_m <= WITHIN_M - capsule->radius_m;
    if (axis_is_in ? contact->depth_m < -gap_m - WITHIN_M : fabs(contact->depth_m + gap_m) > WITHIN_M)
        return "a contact has the wrong depth";
    wc_capsule freed = moved(capsule, vec_of_floats(contact->normal), contact->depth_m);
    gap_m = clearance_of(brute, solid, &freed, (vec){0});
    if (gap_m < -WITHIN_M)
        return "a contact's normal and depth do not lead out";
    bool is_through_a_triangle = axis_is_in && solid->face_count == 1;
    return gap_m > WITHIN_M && !is_through_a_triangle && !(axis_is_in && solid->cylinder)
               ? "a contact leads out farther than it must"
               : NULL;
}

const char *brute_check_sweep(const struct brute *brute, const wc_capsule *capsule, vec direction, double max_m,
                              wc_hit *hit)
{
    const double way[] = {direction.x, direction.y, direction.z};
    wc_answer answer = wc_sweep(brute->frame, capsule, way, max_m, brute->kinds, hit);
    if (answer != WC_HIT && answer != WC_MISS)
        return "the sweep has no answer";
    if (hit->depth_m > 0)
        return hit->distance_m == 0 ? check_contact(brute, capsule, hit) : "a sweep that overlaps has moved";
    if (brute_clearance(brute, capsule, vec_scale(direction, answer == WC_HIT ? hit->distance_m : max_m)) < -WITHIN_M)
        return "the sweep passes through something";
    if (answer == WC_MISS)
        return NULL;
    const struct solid *solid = solid_of(brute, hit);
    wc_capsule stopped = moved(capsule, direction, hit->distance_m);
    if (!solid || hit->distance_m > max_m || clearance_of(brute, solid, &stopped, (vec){0}) > WITHIN_M)
        return "the sweep stops without touching what it names";
    if (vec_dot(vec_of_floats(hit->normal), direction) > 0 || !normal_is_outward(brute, solid, hit))
        return "the sweep has the wrong normal";
    return NULL;
}

const char *brute_check_overlap(const struct brute *brute, const wc_capsule *capsule, uint32_t *count)
{
    uint32_t surely = 0;
    uint32_t perhaps = 0;
    VECTOR_EACH (solid, &brute->solids) {
        double gap_m = clearance_of(brute, solid, capsule, (vec){0});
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
