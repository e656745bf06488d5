#include "bake/import/convex.h"

#include "base/sort.h"
#include "geometry/hull.h"

/* Spheres and capsules are hulls too. With these they stand within 2% of their radius from the true shape. */
enum {
    ROUND_SEGMENTS = 20,
    RINGS_PER_CAP = 6,
};

static_assert(2 * (ROUND_SEGMENTS * RINGS_PER_CAP + 1) <= HULL_MAX_POINTS, "a capsule is one hull");

static dvec3 widened(vec3 point)
{
    return (dvec3){point.x, point.y, point.z};
}

static vec3 narrowed(dvec3 point)
{
    return (vec3){(float)point.x, (float)point.y, (float)point.z};
}

static dvec3 farthest_towards(const struct import_surface *surface, dvec3 direction)
{
    const struct surface_vertex *best = surface->vertices.items;
    assert(best);
    double most = -INFINITY;
    VECTOR_EACH (vertex, &surface->vertices) {
        double reach = dvec3_dot(dvec3_of_floats(vertex->position), direction);
        if (reach > most) {
            most = reach;
            best = vertex;
        }
    }
    return dvec3_of_floats(best->position);
}

static void add_if_new(point_list *points, dvec3 point)
{
    vec3 added = narrowed(point);
    VECTOR_EACH (known, points)
        if (known->x == added.x && known->y == added.y && known->z == added.z)
            return;
    VECTOR_PUSH(points, added);
}

point_list convex_extremes(const struct import_surface *surface)
{
    point_list points = {0};
    for (int way = 0; way < 27; way++) {
        const int steps[] = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
        if (steps[0] || steps[1] || steps[2])
            add_if_new(&points, farthest_towards(surface, (dvec3){steps[0], steps[1], steps[2]}));
    }
    return points;
}

struct outlier {
    dvec3 point;
    double height;
    size_t order;
};

typedef VECTOR(struct outlier) outlier_list;

static int highest_first(const void *left, const void *right)
{
    const struct outlier *a = left, *b = right;
    return a->height != b->height ? COMPARE(b->height, a->height) : COMPARE(a->order, b->order);
}

static void add_outlier(outlier_list *outliers, const struct import_surface *surface, dvec3 on_plane, dvec3 normal)
{
    normal = dvec3_unit_or(normal, (dvec3){0});
    dvec3 point = farthest_towards(surface, normal);
    double height = dvec3_dot(dvec3_sub(point, on_plane), normal);
    /* Less than this is only the rounding of a point that lies in the plane. */
    if (height > 1e-6 * dvec3_length(point))
        VECTOR_PUSH(outliers, (struct outlier){point, height, outliers->count});
}

/* For each face of the hull of `points`, the vertex that stands highest over it. A flat hull grows at its edges. */
static outlier_list find_outliers(const struct import_surface *surface, const point_list *points)
{
    uint32_t indices[3 * 4 * HULL_MAX_POINTS];
    bool is_solid;
    size_t face_count = hull_faces(&points->items->x, (uint32_t)points->count, indices, &is_solid);
    outlier_list outliers = {0};
    for (size_t face = 0; face < face_count; face++) {
        dvec3 corners[3];
        for (size_t k = 0; k < 3; k++)
            corners[k] = widened(points->items[indices[3 * face + k]]);
        dvec3 normal = dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0]));
        add_outlier(&outliers, surface, corners[0], normal);
        for (size_t k = 0; k < 3 && !is_solid; k++)
            add_outlier(&outliers, surface, corners[k],
                        dvec3_cross(dvec3_sub(corners[(k + 1) % 3], corners[k]), normal));
    }
    VECTOR_SORT(&outliers, highest_first);
    return outliers;
}

/* As in quickhull, the hull grows by the vertices that stand highest over its faces. Stopping at `most` keeps the time
 * in step with the number of vertices, and leaves out only those that change the shape least. */
point_list convex_corners(const struct import_surface *surface, uint32_t most)
{
    point_list points = convex_extremes(surface);
    assert(points.count <= most && most <= HULL_MAX_POINTS);
    for (size_t before = 0; points.count > before && points.count < most;) {
        before = points.count;
        outlier_list outliers = find_outliers(surface, &points);
        for (size_t i = 0; i < outliers.count && points.count < most; i++)
            add_if_new(&points, outliers.items[i].point);
        VECTOR_FREE(&outliers);
    }
    return points;
}

void convex_each_island(const struct import_surface *surface,
                        void (*found)(void *context, const struct import_surface *island), void *context)
{
    struct import_surface welded = {0};
    surface_append(&welded, surface, NULL);
    surface_weld(&welded, WELD_POSITIONS);
    const uint32_t *indices = welded.indices.items;
    uint32_t *parts = connected_parts(indices, welded.indices.count, welded.vertices.count);
    size_t count = surface_triangles(&welded);
    uint64_t *order = memory_new(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint64_t)parts[indices[3 * i]] << 32 | i;
    sort_by_high_half(order, count);

    uint32_t *chosen = memory_new(count, sizeof(uint32_t[3]));
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && order[end] >> 32 == order[first] >> 32; end++)
            memcpy(chosen + 3 * (end - first), indices + 3 * (order[end] & UINT32_MAX), sizeof(uint32_t[3]));
        struct import_surface island = surface_select(&welded, chosen, 3 * (end - first));
        found(context, &island);
        surface_free(&island);
    }
    free(chosen);
    free(order);
    free(parts);
    surface_free(&welded);
}

/* Frees `points`. */
static void add_hull(struct import_surface *out, point_list points)
{
    uint32_t indices[3 * 4 * HULL_MAX_POINTS];
    bool is_solid;
    size_t face_count = hull_faces(&points.items->x, (uint32_t)points.count, indices, &is_solid);
    for (size_t i = 0; i < 3 * face_count; i++)
        VECTOR_PUSH(&out->indices, (uint32_t)out->vertices.count + indices[i]);
    VECTOR_EACH (point, &points)
        VECTOR_PUSH(&out->vertices, (struct surface_vertex){.position = {point->x, point->y, point->z}});
    VECTOR_FREE(&points);
}

static void add_hull_around(void *out, const struct import_surface *surface)
{
    add_hull(out, convex_corners(surface, HULL_MAX_POINTS));
}

/* `axis` has length 1. The caps' centres lie `half_length` from the middle, which is 0 for a sphere. */
static point_list capsule_points(dvec3 middle, dvec3 axis, double half_length, double radius)
{
    dvec3 across = dvec3_unit_or(dvec3_cross(axis, fabs(axis.x) < 0.7 ? (dvec3){1, 0, 0} : (dvec3){0, 0, 1}), axis);
    dvec3 third = dvec3_cross(axis, across);
    point_list points = {0};
    for (int side = -1; side <= 1; side += 2) {
        add_if_new(&points, dvec3_along(middle, axis, side * (half_length + radius)));
        for (int ring = 0; ring < RINGS_PER_CAP; ring++) {
            double up = M_PI / 2 * ring / RINGS_PER_CAP, out = radius * cos(up);
            dvec3 centre = dvec3_along(middle, axis, side * (half_length + radius * sin(up)));
            for (int segment = 0; segment < ROUND_SEGMENTS; segment++) {
                double around = 2 * M_PI * segment / ROUND_SEGMENTS;
                add_if_new(&points,
                           dvec3_along(dvec3_along(centre, across, out * cos(around)), third, out * sin(around)));
            }
        }
    }
    return points;
}

/* Adds a weighted outer product of `point` with itself. */
static void add_moment(struct transform *moments, dvec3 point, double weight)
{
    moments->x = dvec3_along(moments->x, point, weight * point.x);
    moments->y = dvec3_along(moments->y, point, weight * point.y);
    moments->z = dvec3_along(moments->z, point, weight * point.z);
}

/* The surface's second moments about `centre`, with its centroid in `at`. They go by area and not by vertex, so the
 * doubled vertices of a seam do not tilt them. */
static struct transform moments_of(const struct import_surface *surface, dvec3 centre)
{
    struct transform moments = {0};
    double whole_area = 0;
    for (size_t i = 0; i < surface->indices.count; i += 3) {
        dvec3 corners[3], sum = {0};
        for (size_t k = 0; k < 3; k++) {
            corners[k] = dvec3_sub(surface_corner(surface, i + k), centre);
            sum = dvec3_add(sum, corners[k]);
        }
        double area = dvec3_length(dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0])));
        for (size_t k = 0; k < 3; k++)
            add_moment(&moments, corners[k], area);
        add_moment(&moments, sum, area);
        moments.at = dvec3_along(moments.at, sum, area / 3);
        whole_area += area;
    }
    moments.at = dvec3_along(centre, moments.at, whole_area > 0 ? 1 / whole_area : 0);
    return moments;
}

/* An exporter may have turned the vertices any way, so the axis is the one along which the surface spreads most: its
 * first principal component, by power iteration from a direction that no modeller would line anything up with. */
static point_list fit_capsule(const struct import_surface *surface)
{
    dvec3 centroid = moments_of(surface, surface_corner(surface, 0)).at, axis = {0.31, 0.83, 0.47};
    struct transform moments = moments_of(surface, centroid);
    for (int step = 0; step < 256; step++)
        axis = dvec3_unit_or(transform_direction(&moments, axis), (dvec3){0, 1, 0});
    double low = 0, high = 0, radius = 0;
    VECTOR_EACH (vertex, &surface->vertices) {
        dvec3 away = dvec3_sub(dvec3_of_floats(vertex->position), centroid);
        low = fmin(low, dvec3_dot(away, axis));
        high = fmax(high, dvec3_dot(away, axis));
        radius = fmax(radius, dvec3_length(dvec3_cross(away, axis)));
    }
    return capsule_points(dvec3_along(centroid, axis, (low + high) / 2), axis, fmax(0, (high - low) / 2 - radius),
                          radius);
}

struct import_surface convex_make(const struct import_surface *surface, enum convex_shape shape)
{
    struct import_surface made = {0};
    struct box box = surface_box(surface, NULL);
    if (shape == CONVEX_HULL)
        add_hull_around(&made, surface);
    else if (shape == CONVEX_HULLS)
        convex_each_island(surface, add_hull_around, &made);
    else if (shape == CONVEX_SPHERE)
        add_hull(&made, capsule_points(box_middle(&box), (dvec3){0, 1, 0}, 0, dvec3_largest(box_size(&box)) / 2));
    else
        add_hull(&made, fit_capsule(surface));
    return made;
}
