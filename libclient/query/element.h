/* Reading elements out of a cell BVH. Pure. */
#ifndef QUERY_ELEMENT_H
#define QUERY_ELEMENT_H

#include "query/search.h"

/* A leaf of PART_TRIANGLES. */
struct quads {
    const float *rows;
    size_t count;
};

static inline struct quads quads_of(const struct cell_bvh_record *bvh, uint32_t child)
{
    return (struct quads){(const void *)((const char *)bvh + (child & ~CHILD_COUNT_MASK)), child & CHILD_COUNT_MASK};
}

static inline const float *quads_row(struct quads quads, size_t corner, size_t axis)
{
    return quads.rows + axis * quads.count + corner * (3 * quads.count);
}

/* With QUAD_IS_PAIR, where that is set. */
static inline uint32_t quads_number(struct quads quads, size_t index)
{
    return ((const uint32_t *)(const void *)quads_row(quads, 4, 0))[index];
}

static inline bool search_wants_quad(const struct query_search *search, struct quads quads, size_t index)
{
    uint32_t within;
    uint32_t number = quads_number(quads, index) & ~(uint32_t)QUAD_IS_PAIR;
    return shape_of_number(search->bvh, number, &within)->kind & search->kinds;
}

/* Shows the search the triangles of the quads in `mask`; with `sifts`, only those of its kinds. */
void search_quads(struct query_search *search, struct quads quads, unsigned mask, bool sifts);

#define XYZ_AXES ((const size_t[]){0, 1, 2})

/* `slot` is a quad's index, plus LEAF_MAX_QUADS for its second half, which has no area unless the quad is a pair. Each
 * corner has the given `axes` in their order. */
INLINE struct element quads_triangle(struct quads quads, size_t slot, const size_t axes[3])
{
    size_t index = slot % LEAF_MAX_QUADS;
    size_t half = slot / LEAF_MAX_QUADS;
    struct element triangle;
    triangle.type = ELEMENT_TRIANGLE;
    triangle.number = (quads_number(quads, index) & ~(uint32_t)QUAD_IS_PAIR) + (uint32_t)half;
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        const float *corner = quads_row(quads, k ? k + half : 0, 0) + index;
        triangle.corners[k] =
            (dvec3){corner[axes[0] * quads.count], corner[axes[1] * quads.count], corner[axes[2] * quads.count]};
    }
    return triangle;
}

static inline uint32_t hull_face_count(const struct element *hull)
{
    return hull->hull->index_count / 3;
}

struct element hull_face(const struct element *hull, uint32_t face);

/* Whether the hull has an inside, and `point` lies more than `margin_m` within it. */
bool hull_holds(const struct element *hull, dvec3 point, double margin_m);

/* Toward the side from which its corners run counter-clockwise. Its length is twice the area. */
static inline dvec3 triangle_normal(const dvec3 corners[3])
{
    return dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0]));
}

/* The same of unit length. False for a triangle so thin that it is only its edges. */
bool triangle_plane(const dvec3 corners[3], dvec3 *normal);

static inline double cylinder_bottom(const wc_cylinder *cylinder)
{
    return isinf(cylinder->height_m) ? -INFINITY : cylinder->base[1];
}

static inline double cylinder_top(const wc_cylinder *cylinder)
{
    return (double)cylinder->base[1] + cylinder->height_m;
}

#endif
