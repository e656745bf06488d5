/* Normals and tangents for surfaces that come without them. */
#include <meshoptimizer.h>

#include "bake/import/surface.h"

/* Faces that meet at more than 50 degrees keep their edge. */
static const double crease_cosine = 0.64;
/* A position with more corners than this is the hub of a fan, and is not worth time that grows as their square. */
static const uint32_t most_smooth_corners = 256;

static bool is_zero(const float direction[3])
{
    return direction[0] == 0 && direction[1] == 0 && direction[2] == 0;
}

/* The corners at each position: those of place p are corners[starts[p]] up to corners[starts[p + 1]]. */
struct corner_lists {
    uint32_t *places; /* by corner */
    uint32_t *starts, *corners;
};

static struct corner_lists list_corners(const struct import_surface *surface)
{
    size_t count = surface->indices.count;
    struct corner_lists lists = {memory_new(count, sizeof(uint32_t)),
                                 memory_new(surface->vertices.count + 2, sizeof(uint32_t)),
                                 memory_new(count, sizeof(uint32_t))};
    meshopt_generateShadowIndexBuffer(lists.places, surface->indices.items, count, surface->vertices.items,
                                      surface->vertices.count, WELD_POSITIONS, sizeof(struct surface_vertex));
    for (size_t i = 0; i < count; i++)
        lists.starts[lists.places[i] + 2]++;
    for (size_t i = 2; i < surface->vertices.count + 2; i++)
        lists.starts[i] += lists.starts[i - 1];
    for (size_t i = 0; i < count; i++)
        lists.corners[lists.starts[lists.places[i] + 1]++] = (uint32_t)i;
    return lists;
}

struct face_plane {
    dvec3 normal;
    double area;
};

static dvec3 corner_normal(const struct corner_lists *lists, const struct face_plane *faces, size_t corner)
{
    const struct face_plane *own = &faces[corner / 3];
    const uint32_t *start = &lists->starts[lists->places[corner]];
    dvec3 sum = {0};
    for (uint32_t i = start[0]; i < start[1] && start[1] - start[0] <= most_smooth_corners; i++) {
        const struct face_plane *other = &faces[lists->corners[i] / 3];
        if (own->area == 0 || dvec3_dot(own->normal, other->normal) > crease_cosine)
            sum = dvec3_along(sum, other->normal, other->area);
    }
    return dvec3_unit_or(sum, own->normal);
}

static struct face_plane plane_of(const struct import_surface *surface, size_t first_index)
{
    dvec3 a = surface_corner(surface, first_index);
    dvec3 across = dvec3_cross(dvec3_sub(surface_corner(surface, first_index + 1), a),
                               dvec3_sub(surface_corner(surface, first_index + 2), a));
    /* Adding 0 turns -0 into 0, so that equal normals have equal bytes. */
    return (struct face_plane){dvec3_add(dvec3_unit_or(across, (dvec3){0, 1, 0}), (dvec3){0}),
                               dvec3_length(across) / 2};
}

void surface_make_flat_normals(struct import_surface *surface)
{
    surface_unweld(surface);
    for (size_t i = 0; i < surface->indices.count; i += 3) {
        dvec3 normal = plane_of(surface, i).normal;
        for (size_t k = 0; k < 3; k++)
            dvec3_store_floats(normal, surface->vertices.items[i + k].normal);
    }
    surface_weld(surface, WELD_EQUALS);
}

void surface_make_normals(struct import_surface *surface, bool all)
{
    bool lacks_any = false;
    VECTOR_EACH (vertex, &surface->vertices)
        lacks_any = lacks_any || all || is_zero(vertex->normal);
    if (!lacks_any)
        return;
    struct face_plane *faces = memory_new(surface_triangles(surface), sizeof *faces);
    for (size_t i = 0; i < surface->indices.count; i += 3)
        faces[i / 3] = plane_of(surface, i);
    struct corner_lists lists = list_corners(surface);
    surface_unweld(surface);
    for (size_t i = 0; i < surface->indices.count; i++)
        if (all || is_zero(surface->vertices.items[i].normal))
            dvec3_store_floats(corner_normal(&lists, faces, i), surface->vertices.items[i].normal);
    free(lists.places);
    free(lists.starts);
    free(lists.corners);
    free(faces);
    surface_weld(surface, WELD_EQUALS);
}

/* The directions in which the picture's right and its top lie. */
struct uv_axes {
    dvec3 right, up;
};

static void add_uv_axes(const struct import_surface *surface, size_t first_index, struct uv_axes *sums)
{
    const uint32_t *corners = surface->indices.items + first_index;
    const struct surface_vertex *vertices = surface->vertices.items;
    const struct surface_vertex *a = &vertices[corners[0]], *b = &vertices[corners[1]], *c = &vertices[corners[2]];
    dvec3 ab = dvec3_sub(dvec3_of_floats(b->position), dvec3_of_floats(a->position));
    dvec3 ac = dvec3_sub(dvec3_of_floats(c->position), dvec3_of_floats(a->position));
    double ub = b->uv[0] - a->uv[0], vb = b->uv[1] - a->uv[1], uc = c->uv[0] - a->uv[0], vc = c->uv[1] - a->uv[1];
    double sign = ub * vc < uc * vb ? -1 : 1;
    for (int k = 0; k < 3; k++) {
        struct uv_axes *sum = &sums[corners[k]];
        sum->right = dvec3_along(dvec3_along(sum->right, ab, sign * vc), ac, -sign * vb);
        sum->up = dvec3_along(dvec3_along(sum->up, ab, sign * uc), ac, -sign * ub);
    }
}

/* Where a picture is mirrored along a seam, the triangles on its two sides need vertices of their own: their tangents
 * point opposite ways, and would cancel out. */
static void split_mirror_seams(struct import_surface *surface)
{
    enum {
        UPRIGHT = 1,
        MIRRORED = 2
    };
    size_t count = surface->vertices.count;
    uint8_t *sides = memory_new(count, 1);
    uint32_t *twins = memory_new(count, sizeof *twins);
    for (int side = UPRIGHT; side <= MIRRORED; side++) {
        for (size_t i = 0; i < surface->indices.count; i += 3) {
            uint32_t *corners = surface->indices.items + i;
            const float *a = surface->vertices.items[corners[0]].uv, *b = surface->vertices.items[corners[1]].uv,
                        *c = surface->vertices.items[corners[2]].uv;
            double area = ((double)b[0] - a[0]) * ((double)c[1] - a[1]) - ((double)c[0] - a[0]) * ((double)b[1] - a[1]);
            for (int k = 0; k < 3 && (side == UPRIGHT ? area < 0 : area > 0); k++) {
                uint32_t index = corners[k];
                struct surface_vertex vertex = surface->vertices.items[index];
                if ((sides[index] |= (uint8_t)side) != (UPRIGHT | MIRRORED) || !is_zero(vertex.tangent))
                    continue;
                if (!twins[index]) {
                    twins[index] = (uint32_t)surface->vertices.count;
                    VECTOR_PUSH(&surface->vertices, vertex);
                }
                corners[k] = twins[index];
            }
        }
    }
    free(sides);
    free(twins);
}

void surface_make_tangents(struct import_surface *surface)
{
    split_mirror_seams(surface);
    struct uv_axes *sums = memory_new(surface->vertices.count, sizeof *sums);
    for (size_t i = 0; i < surface->indices.count; i += 3)
        add_uv_axes(surface, i, sums);
    VECTOR_EACH (vertex, &surface->vertices) {
        const struct uv_axes *sum = &sums[vertex - surface->vertices.items];
        bool is_given = !is_zero(vertex->tangent);
        dvec3 normal = dvec3_of_floats(vertex->normal),
              right = is_given ? dvec3_of_floats(vertex->tangent) : sum->right;
        /* A copy's uvs come out right only where its piece's tangents stand clear of the normals. */
        dvec3 across = dvec3_cross(normal, right);
        if (!(dvec3_length(across) > 1e-3 * dvec3_length(right)))
            across = dvec3_cross(normal, fabs(normal.x) < 0.9 ? (dvec3){1, 0, 0} : (dvec3){0, 0, 1});
        dvec3_store_floats(dvec3_unit_or(dvec3_cross(across, normal), right), vertex->tangent);
        if (!is_given)
            vertex->tangent[3] = dvec3_dot(across, sum->up) < 0 ? -1 : 1;
    }
    free(sums);
    surface->attributes |= 1 << WC_TANGENTS;
}
