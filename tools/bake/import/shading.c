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
struct meetings {
    uint32_t *places; /* by corner */
    uint32_t *starts, *corners;
};

static struct meetings find_meetings(const struct import_surface *surface)
{
    size_t count = surface->indices.count;
    struct meetings meetings = {memory_new(count, sizeof(uint32_t)),
                                memory_new(surface->vertices.count + 2, sizeof(uint32_t)),
                                memory_new(count, sizeof(uint32_t))};
    meshopt_generateShadowIndexBuffer(meetings.places, surface->indices.items, count, surface->vertices.items,
                                      surface->vertices.count, WELD_POSITIONS, sizeof(struct surface_vertex));
    for (size_t i = 0; i < count; i++)
        meetings.starts[meetings.places[i] + 2]++;
    for (size_t i = 2; i < surface->vertices.count + 2; i++)
        meetings.starts[i] += meetings.starts[i - 1];
    for (size_t i = 0; i < count; i++)
        meetings.corners[meetings.starts[meetings.places[i] + 1]++] = (uint32_t)i;
    return meetings;
}

struct face_plane {
    dvec3 normal;
    double area;
};

static dvec3 corner_normal(const struct meetings *meetings, const struct face_plane *faces, size_t corner)
{
    const struct face_plane *own = &faces[corner / 3];
    const uint32_t *start = &meetings->starts[meetings->places[corner]];
    dvec3 sum = {0};
    for (uint32_t i = start[0]; i < start[1] && start[1] - start[0] <= most_smooth_corners; i++) {
        const struct face_plane *other = &faces[meetings->corners[i] / 3];
        if (own->area == 0 || dvec3_dot(own->normal, other->normal) > crease_cosine)
            sum = dvec3_along(sum, other->normal, other->area);
    }
    return dvec3_unit_or(sum, own->normal);
}

void surface_make_normals(struct import_surface *surface, bool all)
{
    bool lacks_any = false;
    VECTOR_EACH (vertex, &surface->vertices)
        lacks_any = lacks_any || all || is_zero(vertex->normal);
    if (!lacks_any)
        return;
    struct face_plane *faces = memory_new(surface_triangles(surface), sizeof *faces);
    for (size_t i = 0; i < surface->indices.count; i += 3) {
        dvec3 a = surface_corner(surface, i);
        dvec3 across =
            dvec3_cross(dvec3_sub(surface_corner(surface, i + 1), a), dvec3_sub(surface_corner(surface, i + 2), a));
        faces[i / 3] = (struct face_plane){dvec3_unit_or(across, (dvec3){0, 1, 0}), dvec3_length(across) / 2};
    }
    struct meetings meetings = find_meetings(surface);
    struct import_surface apart = {.attributes = surface->attributes};
    for (size_t i = 0; i < surface->indices.count; i++) {
        struct surface_vertex vertex = surface->vertices.items[surface->indices.items[i]];
        if (all || is_zero(vertex.normal))
            dvec3_store_floats(corner_normal(&meetings, faces, i), vertex.normal);
        VECTOR_PUSH(&apart.vertices, vertex);
        VECTOR_PUSH(&apart.indices, (uint32_t)i);
    }
    free(meetings.places);
    free(meetings.starts);
    free(meetings.corners);
    free(faces);
    surface_free(surface);
    *surface = apart;
    surface_weld(surface, WELD_EQUALS);
}

/* The ways in which the picture's right and its top lie. */
struct bearing {
    dvec3 right, up;
};

static void add_bearing(const struct import_surface *surface, size_t first_index, struct bearing *sums)
{
    const uint32_t *corners = surface->indices.items + first_index;
    const struct surface_vertex *vertices = surface->vertices.items;
    const struct surface_vertex *a = &vertices[corners[0]], *b = &vertices[corners[1]], *c = &vertices[corners[2]];
    dvec3 ab = dvec3_sub(dvec3_of_floats(b->position), dvec3_of_floats(a->position));
    dvec3 ac = dvec3_sub(dvec3_of_floats(c->position), dvec3_of_floats(a->position));
    double ub = b->uv[0] - a->uv[0], vb = b->uv[1] - a->uv[1], uc = c->uv[0] - a->uv[0], vc = c->uv[1] - a->uv[1];
    double sign = ub * vc < uc * vb ? -1 : 1;
    for (int k = 0; k < 3; k++) {
        struct bearing *sum = &sums[corners[k]];
        sum->right = dvec3_along(dvec3_along(sum->right, ab, sign * vc), ac, -sign * vb);
        sum->up = dvec3_along(dvec3_along(sum->up, ab, sign * uc), ac, -sign * ub);
    }
}

void surface_make_tangents(struct import_surface *surface)
{
    struct bearing *sums = memory_new(surface->vertices.count, sizeof *sums);
    for (size_t i = 0; i < surface->indices.count; i += 3)
        add_bearing(surface, i, sums);
    VECTOR_EACH (vertex, &surface->vertices) {
        const struct bearing *sum = &sums[vertex - surface->vertices.items];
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
