/* Points are added one at a time, each replacing the faces that it sees. They are first put on a fine grid of
 * integers, where every test is exact, so that points in one plane or on one line cannot tear the surface. */
#include "geometry/hull.h"

#include <math.h>
#include <string.h>

enum {
    GRID_BITS = 40, /* three such factors and their sums fit in 128 bits */
    MAX_FACES = 2 * (HULL_MAX_POINTS + 1),
};

typedef __int128 wide;

struct hull_face {
    uint32_t corners[3];
};

struct hull {
    int64_t points[HULL_MAX_POINTS + 1][3]; /* with room for the apex that gives a polygon an inside */
    uint32_t point_count;
    struct hull_face faces[MAX_FACES];
    uint32_t face_count;
};

static void snap_points(struct hull *hull, const float *points, uint32_t count)
{
    double size = 0;
    for (uint32_t i = 0; i < 3 * count; i++)
        size = fmax(size, fabs((double)points[i] - points[i % 3]));
    int exponent;
    frexp(size, &exponent);
    double scale = ldexp(1, GRID_BITS - 1 - exponent);
    for (uint32_t i = 0; i < 3 * count; i++)
        hull->points[i / 3][i % 3] = llrint(((double)points[i] - points[i % 3]) * scale);
    hull->point_count = count;
}

static wide normal_along(const struct hull *hull, struct hull_face face, int axis)
{
    const int64_t *a = hull->points[face.corners[0]];
    const int64_t *b = hull->points[face.corners[1]];
    const int64_t *c = hull->points[face.corners[2]];
    int u = (axis + 1) % 3;
    int v = (axis + 2) % 3;
    return (wide)(b[u] - a[u]) * (c[v] - a[v]) - (wide)(b[v] - a[v]) * (c[u] - a[u]);
}

/* Above 0 where the point is in front of the face. */
static wide height_over(const struct hull *hull, struct hull_face face, uint32_t point)
{
    wide height = 0;
    for (int k = 0; k < 3; k++)
        height += normal_along(hull, face, k) * (hull->points[point][k] - hull->points[face.corners[0]][k]);
    return height;
}

static struct hull_face reversed(struct hull_face face)
{
    return (struct hull_face){{face.corners[0], face.corners[2], face.corners[1]}};
}

static uint32_t farthest_from(const struct hull *hull, uint32_t from)
{
    uint32_t farthest = from;
    int64_t most = 0;
    for (uint32_t i = 0; i < hull->point_count; i++) {
        int64_t distance = 0;
        for (int k = 0; k < 3; k++)
            distance += __builtin_llabs(hull->points[i][k] - hull->points[from][k]);
        if (distance > most) {
            most = distance;
            farthest = i;
        }
    }
    return farthest;
}

/* Finds a face with area, and an axis that does not lie in it. Where there is none, `base` joins the line's ends. */
static bool find_base(const struct hull *hull, struct hull_face *base, int *axis)
{
    uint32_t first = farthest_from(hull, 0);
    uint32_t second = farthest_from(hull, first);
    for (uint32_t third = 0; third < hull->point_count; third++) {
        *base = (struct hull_face){{first, second, third}};
        for (*axis = 0; *axis < 3; ++*axis) {
            if (normal_along(hull, *base, *axis) != 0)
                return true;
        }
    }
    base->corners[2] = second;
    return false;
}

static bool any_has_edge(const struct hull_face *faces, uint32_t count, uint32_t from, uint32_t to)
{
    for (uint32_t i = 0; i < count; i++) {
        for (int k = 0; k < 3; k++) {
            if (faces[i].corners[k] == from && faces[i].corners[(k + 1) % 3] == to)
                return true;
        }
    }
    return false;
}

static void add_point(struct hull *hull, uint32_t point)
{
    struct hull_face seen[MAX_FACES];
    uint32_t seen_count = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < hull->face_count; i++) {
        if (height_over(hull, hull->faces[i], point) > 0)
            seen[seen_count++] = hull->faces[i];
        else
            hull->faces[count++] = hull->faces[i];
    }
    for (uint32_t i = 0; i < seen_count; i++) {
        for (int k = 0; k < 3; k++) {
            uint32_t from = seen[i].corners[k];
            uint32_t to = seen[i].corners[(k + 1) % 3];
            if (!any_has_edge(seen, seen_count, to, from))
                hull->faces[count++] = (struct hull_face){{from, to, point}};
        }
    }
    hull->face_count = count;
}

/* Writes both sides of the faces that do not reach the apex. */
static uint32_t write_polygon(const struct hull *hull, uint32_t apex, uint32_t *indices)
{
    size_t count = 0;
    for (uint32_t i = 0; i < hull->face_count; i++) {
        struct hull_face sides[2] = {hull->faces[i], reversed(hull->faces[i])};
        if (sides[0].corners[0] != apex && sides[0].corners[1] != apex && sides[0].corners[2] != apex) {
            memcpy(indices + 3 * count, sides, sizeof sides);
            count += 2;
        }
    }
    return (uint32_t)count;
}

uint32_t hull_faces(const float *points, uint32_t point_count, uint32_t *indices, bool *solid)
{
    struct hull hull = {0};
    snap_points(&hull, points, point_count);
    struct hull_face base = {{0}};
    int axis = 0;
    *solid = false;
    if (!find_base(&hull, &base, &axis)) {
        memcpy(indices, &base, sizeof base);
        return 1;
    }
    uint32_t apex = 0;
    while (apex < point_count && height_over(&hull, base, apex) == 0)
        apex++;
    *solid = apex < point_count;
    if (!*solid) {
        memcpy(hull.points[apex], hull.points[0], sizeof hull.points[0]);
        hull.points[apex][axis]++;
    }

    hull.faces[0] = base;
    hull.faces[1] = reversed(base);
    hull.face_count = 2;
    add_point(&hull, apex);
    for (uint32_t i = 0; i < point_count; i++)
        add_point(&hull, i);
    if (!*solid)
        return write_polygon(&hull, apex, indices);
    memcpy(indices, hull.faces, hull.face_count * sizeof(struct hull_face));
    return hull.face_count;
}
