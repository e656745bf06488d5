#include "bake/import/distance.h"

#include <meshoptimizer.h>

enum {
    LEAF_TRIANGLES = 4,
    MOST_SPLITS = 40,                       /* of a triangle, on the way to one of its parts */
    MOST_POLYGON_CORNERS = 3 + MOST_SPLITS, /* a split adds one at most */
};

/* A bound may be this much over the greatest distance that was seen. A tighter one takes many more splits. */
static const double bound_slack = 1.1;

/* A binary BVH over a run of triangles, sorted along a space-filling curve. Box 1 is the root, and box n's children are
 * 2n and 2n + 1. */
struct distance_bvh {
    size_t first, count, first_leaf;
    uint32_t *order;
    struct box *boxes;
};

static void free_last_bvh(struct distance_index *index)
{
    struct distance_bvh *bvh = &index->bvhs.items[--index->bvhs.count];
    free(bvh->order);
    free(bvh->boxes);
}

void distance_index_free(struct distance_index *index)
{
    while (index->bvhs.count)
        free_last_bvh(index);
    VECTOR_FREE(&index->bvhs);
    VECTOR_FREE(&index->triangles);
}

void distance_index_add(struct distance_index *index, const struct import_surface *surface,
                        const struct transform *transform)
{
    for (size_t i = 0; i < surface->indices.count; i += 3) {
        struct measured_triangle triangle;
        for (size_t k = 0; k < 3; k++) {
            dvec3 corner = surface_corner(surface, i + k);
            dvec3_store_floats(transform ? transform_point(transform, corner) : corner, triangle.corners[k]);
        }
        VECTOR_PUSH(&index->triangles, triangle);
    }
}

static struct distance_bvh build_bvh(const struct measured_triangle *triangles, size_t first, size_t count)
{
    struct distance_bvh bvh = {first, count, 1, memory_new(count, sizeof *bvh.order), NULL};
    while (bvh.first_leaf * LEAF_TRIANGLES < count)
        bvh.first_leaf *= 2;
    bvh.boxes = memory_new(2 * bvh.first_leaf, sizeof *bvh.boxes);
    for (size_t node = 1; node < 2 * bvh.first_leaf; node++)
        bvh.boxes[node] = box_empty();

    float(*middles)[3] = memory_new(count, sizeof *middles);
    uint32_t *places = memory_new(count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 9; k++)
            middles[i][k % 3] += triangles[first + i].corners[k / 3][k % 3] / 3;
    meshopt_spatialSortRemap(places, *middles, count, sizeof *middles);
    for (size_t i = 0; i < count; i++) {
        bvh.order[places[i]] = (uint32_t)(first + i);
        for (size_t k = 0; k < 3; k++)
            box_add_point(&bvh.boxes[bvh.first_leaf + places[i] / LEAF_TRIANGLES],
                          dvec3_of_floats(triangles[first + i].corners[k]));
    }
    free(middles);
    free(places);
    for (size_t node = 2 * bvh.first_leaf - 1; node > 1; node--)
        box_add(&bvh.boxes[node / 2], &bvh.boxes[node]);
    return bvh;
}

/* New triangles get a BVH of their own, which takes in the earlier ones that are not much larger. So there are only a
 * few, and a triangle is built into one only a few times. */
static void index_new_triangles(struct distance_index *index)
{
    size_t first = index->built_count, end = index->triangles.count;
    if (first == end)
        return;
    while (index->bvhs.count && index->bvhs.items[index->bvhs.count - 1].count <= 4 * (end - first)) {
        first = index->bvhs.items[index->bvhs.count - 1].first;
        free_last_bvh(index);
    }
    VECTOR_PUSH(&index->bvhs, build_bvh(index->triangles.items, first, end - first));
    index->built_count = end;
}

static double triangle_distance_squared(const struct measured_triangle *triangle, dvec3 point)
{
    dvec3 corners[3], edges[3];
    for (int k = 0; k < 3; k++)
        corners[k] = dvec3_sub(dvec3_of_floats(triangle->corners[k]), point);
    for (int k = 0; k < 3; k++)
        edges[k] = dvec3_sub(corners[(k + 1) % 3], corners[k]);
    dvec3 normal = dvec3_cross(edges[0], edges[1]);
    double normal_squared = dvec3_dot(normal, normal), nearest = INFINITY;
    for (int k = 0; k < 3; k++) {
        if (normal_squared > 0 && dvec3_dot(dvec3_cross(corners[k], edges[k]), normal) >= 0)
            continue;
        /* The point lies beyond this edge. */
        double along = -dvec3_dot(corners[k], edges[k]), whole = dvec3_dot(edges[k], edges[k]);
        dvec3 gap = dvec3_along(corners[k], edges[k], along <= 0 ? 0 : along >= whole ? 1 : along / whole);
        nearest = lesser(dvec3_dot(gap, gap), nearest);
    }
    double height = dvec3_dot(corners[0], normal);
    return nearest < INFINITY ? nearest : height * height / normal_squared;
}

struct distance_search {
    struct distance_index *index;
    double point[3];
    double nearest_squared, enough_squared;
    bool has_found;
};

static void try_triangle(struct distance_search *search, size_t number)
{
    double squared = triangle_distance_squared(&search->index->triangles.items[number], dvec3_of(search->point));
    if (squared < search->nearest_squared) {
        search->nearest_squared = squared;
        search->index->nearest = number;
        search->has_found = true;
    }
}

static bool is_over(const struct distance_search *search)
{
    return search->has_found && search->nearest_squared <= search->enough_squared;
}

static void search_below(struct distance_search *search, const struct distance_bvh *bvh, size_t node)
{
    if (node >= bvh->first_leaf) {
        size_t first = (node - bvh->first_leaf) * LEAF_TRIANGLES;
        for (size_t i = first; i < min_u64(first + LEAF_TRIANGLES, bvh->count) && !is_over(search); i++)
            try_triangle(search, bvh->order[i]);
        return;
    }
    const double gaps[] = {box_distance_squared(&bvh->boxes[2 * node], search->point),
                           box_distance_squared(&bvh->boxes[2 * node + 1], search->point)};
    for (size_t turn = 0; turn < 2 && !is_over(search); turn++) {
        size_t child = turn ^ (gaps[1] < gaps[0]);
        if (gaps[child] < search->nearest_squared)
            search_below(search, bvh, 2 * node + child);
    }
}

double distance_to(struct distance_index *index, dvec3 point, double enough, double limit)
{
    if (!index->triangles.count)
        return INFINITY;
    index_new_triangles(index);
    struct distance_search search = {
        index, {point.x, point.y, point.z}, limit * limit, enough > 0 ? enough * enough : 0, false};
    try_triangle(&search, index->nearest);
    for (size_t i = 0; i < index->bvhs.count && !is_over(&search); i++)
        search_below(&search, &index->bvhs.items[i], 1);
    return search.has_found ? sqrt(search.nearest_squared) : INFINITY;
}

/* ---- Bounds ---- */

/* Flat and convex. */
struct measured_polygon {
    dvec3 corners[MOST_POLYGON_CORNERS];
    size_t count;
};

struct bound_search {
    struct distance_index *index;
    double seen, bound, limit; /* `seen` is the farthest that a point was found to be */
    size_t splits_left;
};

static void look_at(struct bound_search *search, double distance)
{
    search->seen = greater(search->seen, distance);
    search->bound = greater(search->bound, distance);
}

/* The distance to one triangle is a convex function, so over a polygon it is greatest at a corner. */
static double farthest_corner(const struct distance_index *index, const struct measured_polygon *polygon, dvec3 *corner)
{
    double farthest = -1;
    for (size_t i = 0; i < polygon->count; i++) {
        double squared = triangle_distance_squared(&index->triangles.items[index->nearest], polygon->corners[i]);
        if (squared > farthest) {
            farthest = squared;
            *corner = polygon->corners[i];
        }
    }
    return sqrt(farthest);
}

/* A plane through `*at` that cuts off what lies beyond an edge of the nearest triangle; or 0 where none cuts well. */
static dvec3 plane_along_edge(const struct distance_index *index, const struct measured_polygon *polygon,
                              double least_depth, dvec3 *at)
{
    const float(*corners)[3] = index->triangles.items[index->nearest].corners;
    dvec3 best = {0};
    for (int k = 0; k < 3; k++) {
        dvec3 start = dvec3_of_floats(corners[k]), edge = dvec3_sub(dvec3_of_floats(corners[(k + 1) % 3]), start);
        dvec3 other = dvec3_sub(dvec3_of_floats(corners[(k + 2) % 3]), start);
        dvec3 across = dvec3_unit_or(dvec3_cross(edge, dvec3_cross(edge, other)), (dvec3){0});
        double low = 0, high = 0;
        for (size_t i = 0; i < polygon->count; i++) {
            double side = dvec3_dot(dvec3_sub(polygon->corners[i], start), across);
            low = lesser(low, side);
            high = greater(high, side);
        }
        if (-low > least_depth / 64 && high > least_depth) {
            least_depth = high;
            best = across;
            *at = start;
        }
    }
    return best;
}

static void clip(const struct measured_polygon *polygon, dvec3 at, dvec3 normal, struct measured_polygon *part)
{
    part->count = 0;
    for (size_t i = 0; i < polygon->count && part->count < MOST_POLYGON_CORNERS - 1; i++) {
        dvec3 a = polygon->corners[i], b = polygon->corners[(i + 1) % polygon->count];
        double from = dvec3_dot(dvec3_sub(a, at), normal), to = dvec3_dot(dvec3_sub(b, at), normal);
        if (from >= 0)
            part->corners[part->count++] = a;
        if (from * to < 0)
            part->corners[part->count++] = dvec3_along(a, dvec3_sub(b, a), from / (from - to));
    }
}

/* Splits it until each part is near enough to a single triangle, or so small that its middle speaks for it. Splitting
 * along the triangles' edges makes about one part for each triangle, however small the distance. */
static void bound_polygon(struct bound_search *search, const struct measured_polygon *polygon, int depth)
{
    dvec3 middle = {0}, spoke = {0}, corner = {0};
    if (!polygon->count || search->bound > search->limit ||
        farthest_corner(search->index, polygon, &corner) <= search->bound)
        return;
    for (size_t i = 0; i < polygon->count; i++)
        middle = dvec3_along(middle, polygon->corners[i], 1.0 / (double)polygon->count);
    for (size_t i = 0; i < polygon->count; i++) {
        dvec3 other = dvec3_sub(polygon->corners[i], middle);
        spoke = dvec3_dot(other, other) > dvec3_dot(spoke, spoke) ? other : spoke;
    }
    double radius = dvec3_length(spoke);
    double distance = distance_to(search->index, middle, search->bound - radius, search->limit);
    look_at(search, distance);
    double bound = lesser(distance + radius, farthest_corner(search->index, polygon, &corner));
    if (bound <= greater(search->bound, bound_slack * search->seen) || depth == MOST_SPLITS || !search->splits_left) {
        search->bound = greater(search->bound, bound);
        return;
    }
    search->splits_left--;
    dvec3 at = middle, normal = plane_along_edge(search->index, polygon, search->seen / 4, &at);
    if (dvec3_dot(normal, normal) == 0) {
        normal = spoke;
        look_at(search, distance_to(search->index, corner, search->seen, search->limit));
    }
    for (int side = -1; side <= 1; side += 2) {
        struct measured_polygon part;
        clip(polygon, at, dvec3_scale(normal, side), &part);
        bound_polygon(search, &part, depth + 1);
    }
}

double distance_from(struct distance_index *index, const struct import_surface *surface, double least, double limit)
{
    if (!index->triangles.items)
        return INFINITY;
    /* Past that many splits, as among triangles that are all slivers, the bound is only looser. */
    struct bound_search search = {index, least, least, limit,
                                  4096 + 64 * (index->triangles.count + surface_triangles(surface))};
    for (size_t i = 0; i < surface->vertices.count && search.bound <= limit && search.bound < INFINITY; i++)
        look_at(&search, distance_to(index, dvec3_of_floats(surface->vertices.items[i].position), search.seen, limit));
    for (size_t i = 0; i < surface->indices.count && search.bound < INFINITY; i += 3) {
        struct measured_polygon triangle;
        for (triangle.count = 0; triangle.count < 3; triangle.count++)
            triangle.corners[triangle.count] = surface_corner(surface, i + triangle.count);
        bound_polygon(&search, &triangle, 0);
    }
    return search.bound <= limit ? search.bound : INFINITY;
}

double distance_between(const struct import_surface *fine, struct distance_index *fine_index,
                        const struct import_surface *coarse, double least, double limit)
{
    struct distance_index coarse_index = {0};
    distance_index_add(&coarse_index, coarse, NULL);
    double farthest = distance_from(&coarse_index, fine, least, limit);
    distance_index_free(&coarse_index);
    return farthest < INFINITY ? distance_from(fine_index, coarse, farthest, limit) : INFINITY;
}
