/* Indexed triangles, as the importer works on them. A surface owns its vectors. Threads may share one that none
 * changes. */
#ifndef BAKE_IMPORT_SURFACE_H
#define BAKE_IMPORT_SURFACE_H

#include "bake/import/space.h"
#include "base/vector.h"
#include "drft/writer.h"

/* What a surface does not have is 0, or 1 in `color`. */
struct surface_vertex {
    float position[3];
    float uv[2], color[4];
    float occlusion; /* the share of the sky that it does not see */
    float normal[3], tangent[4];
};

/* How many of a vertex's first bytes must match. */
enum weld {
    WELD_POSITIONS = offsetof(struct surface_vertex, uv),
    WELD_CREASES = offsetof(struct surface_vertex, normal),
    WELD_EQUALS = sizeof(struct surface_vertex),
};

/* All zeroes is an empty one. */
struct import_surface {
    VECTOR(struct surface_vertex) vertices;
    VECTOR(uint32_t) indices;
    /* Of 1 << WC_UVS, 1 << WC_TANGENTS, 1 << WC_CHANNEL for alpha and occlusion, and 1 << WC_EMISSIVE_COLOR where the
     * vertices' colours tint the glow. */
    uint32_t attributes;
};

void surface_free(struct import_surface *surface);

static inline size_t surface_triangles(const struct import_surface *surface)
{
    return surface->indices.count / 3;
}

/* The position that an entry of `indices` names. */
static inline dvec3 surface_corner(const struct import_surface *surface, size_t index)
{
    return dvec3_of_floats(surface->vertices.items[surface->indices.items[index]].position);
}

static inline dvec3 surface_triangle_middle(const struct import_surface *surface, size_t triangle)
{
    dvec3 sum = dvec3_add(surface_corner(surface, 3 * triangle), surface_corner(surface, 3 * triangle + 1));
    return dvec3_scale(dvec3_add(sum, surface_corner(surface, 3 * triangle + 2)), 1.0 / 3);
}

/* Along its normal, and as long as its area. */
static inline dvec3 surface_triangle_area(const struct import_surface *surface, size_t triangle)
{
    dvec3 a = surface_corner(surface, 3 * triangle);
    dvec3 ab = dvec3_sub(surface_corner(surface, 3 * triangle + 1), a);
    return dvec3_scale(dvec3_cross(ab, dvec3_sub(surface_corner(surface, 3 * triangle + 2), a)), 0.5);
}

double surface_area(const struct import_surface *surface);

/* For each vertex, a vertex that stands for all those that triangles connect it to. For free(). */
uint32_t *connected_parts(const uint32_t *indices, size_t index_count, size_t vertex_count);

/* `transform` may be NULL here and below. */
struct box surface_box(const struct import_surface *surface, const struct transform *transform);

/* Adds all of `other`, moved. Triangles keep facing out under a mirror. */
void surface_append(struct import_surface *surface, const struct import_surface *other,
                    const struct transform *transform);
/* The triangles that `indices` make of a surface's vertices, with just the vertices that they use. */
struct import_surface surface_select(const struct import_surface *surface, const uint32_t *indices, size_t index_count);

void surface_weld(struct import_surface *surface, enum weld weld);
/* Gives each corner a vertex of its own, whose index is the corner's. */
void surface_unweld(struct import_surface *surface);
/* Cuts triangles where one of their uvs crosses a limit, and then clamps it. */
void surface_clamp_uvs(struct import_surface *surface, int axis, double low, double high);

/* Gives each triangle its own normal. This and the two below keep the triangles' order. */
void surface_make_flat_normals(struct import_surface *surface);
/* Makes the normals that are 0, or all of them: smooth, except across creases. */
void surface_make_normals(struct import_surface *surface, bool all);
/* Makes the tangents that are 0, from the normals and the uvs. */
void surface_make_tangents(struct import_surface *surface);

/* To the nearest multiple of `step`. */
float snap_number(float number, double step);
/* To where its octahedral form, as an MSHQ stores it, has so many bits a number. */
void snap_direction(float direction[3], int bits);

/* The optional attributes that a mesh of this material needs. DriftEngine shades from vertices, and takes the format's
 * defaults for those that are absent, whatever the material says. */
uint32_t surface_painted_attributes(const wc_material *material);

/* Positions are never quantised, as each mesh would round them to a grid of its own. That parts meshes wherever they
 * meet: at shared corners, along T-junctions, between copies of a tile and between the two sides of a cut. */
static inline uint32_t surface_write_flags(bool is_quantised)
{
    return is_quantised ? DRFT_WRITE_QUANTISED | DRFT_WRITE_EXACT_POSITIONS : 0;
}

/* Adds it as a mesh, with triangles in an order that suits a GPU and vertices in the order of first use. Returns the
 * handle. The material's colour, glow, roughness and specular go into the vertices, unless it is a piece. */
uint32_t surface_write(const struct import_surface *surface, const char *name, const wc_material *material,
                       struct drft_writer *writer, uint32_t flags);
/* Packed as x, y, z, for free(). */
float *surface_positions(const struct import_surface *surface);

#endif
