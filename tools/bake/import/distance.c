#include "bake/import/distance.h"

#include <meshoptimizer.h>

enum {
    LEAF_TRIANGLES = 4,
    MOST_SAMPLE_STEPS = 48, /* along a triangle's edge */
};

struct measured_triangle {
    float corners[3][3];
};

/* A binary BVH over triangles that lie along a space-filling curve. Box 1 is the root, and box n's children are 2n
 * and 2n + 1. */
struct distance_bvh {
    struct measured_triangle *triangles;
    struct box *boxes;
    size_t count, first_leaf;
    size_t last; /* the last answer's triangle: the next point tends to be near it too */
};

struct distance_bvh *distance_bvh_new(const struct import_surface *surface)
{
    struct distance_bvh *bvh = NEW(struct distance_bvh);
    bvh->count = surface_triangles(surface);
    for (bvh->first_leaf = 1; bvh->first_leaf * LEAF_TRIANGLES < bvh->count;)
        bvh->first_leaf *= 2;
    bvh->triangles = memory_new(bvh->count, sizeof *bvh->triangles);
    bvh->boxes = memory_new(2 * bvh->first_leaf, sizeof *bvh->boxes);
    for (size_t node = 1; node < 2 * bvh->first_leaf; node++)
        bvh->boxes[node] = box_empty();

    uint32_t *sorted = memory_new(surface->indices.count, sizeof *sorted);
    if (bvh->count)
        meshopt_spatialSortTriangles(sorted, surface->indices.items, surface->indices.count,
                                     surface->vertices.items->position, surface->vertices.count,
                                     sizeof(struct surface_vertex));
    for (size_t i = 0; i < 3 * bvh->count; i++) {
        const float *position = surface->vertices.items[sorted[i]].position;
        memcpy(bvh->triangles[i / 3].corners[i % 3], position, sizeof(float[3]));
        box_add_point(&bvh->boxes[bvh->first_leaf + i / 3 / LEAF_TRIANGLES], dvec3_of_floats(position));
    }
    free(sorted);
    for (size_t node = 2 * bvh->first_leaf - 1; node > 1; node--)
        box_add(&bvh->boxes[node / 2], &bvh->boxes[node]);
    return bvh;
}

void distance_bvh_free(struct distance_bvh *bvh)
{
    if (!bvh)
        return;
    free(bvh->triangles);
    free(bvh->boxes);
    free(bvh);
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
        nearest = dvec3_dot(gap, gap) < nearest ? dvec3_dot(gap, gap) : nearest;
    }
    double height = dvec3_dot(corners[0], normal);
    return nearest < INFINITY ? nearest : height * height / normal_squared;
}

static double gap_squared(const struct distance_bvh *bvh, size_t node, dvec3 point)
{
    return box_distance_squared(&bvh->boxes[node], (const double[]){point.x, point.y, point.z});
}

struct distance_search {
    dvec3 point;
    double nearest_squared, enough_squared;
};

static void search_below(struct distance_bvh *bvh, size_t node, struct distance_search *search)
{
    if (node >= bvh->first_leaf) {
        size_t first = (node - bvh->first_leaf) * LEAF_TRIANGLES;
        size_t end = min_u64(first + LEAF_TRIANGLES, bvh->count);
        for (size_t i = first; i < end && search->nearest_squared > search->enough_squared; i++) {
            double squared = triangle_distance_squared(&bvh->triangles[i], search->point);
            if (squared < search->nearest_squared) {
                search->nearest_squared = squared;
                bvh->last = i;
            }
        }
        return;
    }
    const double gaps[] = {gap_squared(bvh, 2 * node, search->point), gap_squared(bvh, 2 * node + 1, search->point)};
    for (size_t turn = 0; turn < 2 && search->nearest_squared > search->enough_squared; turn++) {
        size_t child = turn ^ (gaps[1] < gaps[0]);
        if (gaps[child] < search->nearest_squared)
            search_below(bvh, 2 * node + child, search);
    }
}

double distance_to(struct distance_bvh *bvh, dvec3 point, double enough)
{
    if (!bvh->count)
        return INFINITY;
    struct distance_search search = {point, triangle_distance_squared(&bvh->triangles[bvh->last], point),
                                     enough * enough};
    /* Outward from the last choice: its leaf, and then the other side of each box above that. */
    size_t node = bvh->first_leaf + bvh->last / LEAF_TRIANGLES;
    if (search.nearest_squared > search.enough_squared)
        search_below(bvh, node, &search);
    for (; node > 1 && search.nearest_squared > search.enough_squared; node /= 2)
        if (gap_squared(bvh, node ^ 1, point) < search.nearest_squared)
            search_below(bvh, node ^ 1, &search);
    return sqrt(search.nearest_squared);
}

static double sample(struct distance_bvh *to, dvec3 point, double farthest)
{
    double distance = distance_to(to, point, farthest);
    return distance > farthest ? distance : farthest;
}

/* At points between a triangle's corners, about `spacing` apart. */
static double sample_triangle(const struct import_surface *from, size_t first_index, struct distance_bvh *to,
                              double spacing, double farthest)
{
    dvec3 a = surface_corner(from, first_index);
    dvec3 ab = dvec3_sub(surface_corner(from, first_index + 1), a);
    dvec3 ac = dvec3_sub(surface_corner(from, first_index + 2), a);
    int steps = (int)fmax(2, fmin(MOST_SAMPLE_STEPS, 1.5 * sqrt(dvec3_length(dvec3_cross(ab, ac))) / spacing));
    for (int i = 0; i < steps; i++)
        for (int j = !i; j < steps && i + j <= steps; j++)
            farthest = sample(to, dvec3_along(dvec3_along(a, ab, (double)i / steps), ac, (double)j / steps), farthest);
    return sample(to, dvec3_along(dvec3_along(a, ab, 1.0 / 3), ac, 1.0 / 3), farthest);
}

static double sample_surface(const struct import_surface *from, struct distance_bvh *to, double spacing,
                             double farthest, double limit)
{
    for (size_t i = 0; i < from->vertices.count && farthest <= limit; i++)
        farthest = sample(to, dvec3_of_floats(from->vertices.items[i].position), farthest);
    for (size_t i = 0; i < from->indices.count && farthest <= limit; i += 3)
        farthest = sample_triangle(from, i, to, spacing, farthest);
    return farthest;
}

/* That of the triangles, on average; but small enough to look closely at a surface that has few. */
static double sample_spacing(const struct import_surface *surface)
{
    double sum = 0;
    for (size_t i = 0; i < surface->indices.count; i += 3) {
        dvec3 a = surface_corner(surface, i);
        sum += dvec3_length(
            dvec3_cross(dvec3_sub(surface_corner(surface, i + 1), a), dvec3_sub(surface_corner(surface, i + 2), a)));
    }
    return sqrt(sum / (double)(surface_triangles(surface) + 100));
}

double distance_between(const struct import_surface *fine, struct distance_bvh *bvh,
                        const struct import_surface *coarse, double limit)
{
    double spacing = sample_spacing(fine);
    struct distance_bvh *coarse_ruler = distance_bvh_new(coarse);
    double farthest = sample_surface(fine, coarse_ruler, spacing, limit / 4, limit);
    distance_bvh_free(coarse_ruler);
    return sample_surface(coarse, bvh, spacing, farthest, limit);
}
