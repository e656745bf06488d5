/* WCCS and WCPC, our own optional chunks that store the collision of a repeated mesh once. A WCCS is one shape. The
 * n-th WCPC is the n-th region's collision, as placements of shapes and the triangles that are left, and stands for
 * that REGN's own triangles. docs/format.md has their layout. What is read points into the caller's bytes. Any thread.
 */
#ifndef DRFT_PLACED_COLLISION_H
#define DRFT_PLACED_COLLISION_H

#include "drft/drft.h"
#include "drft/region.h"

enum {
    DRFT_WCCS = DRFT_CODE('W', 'C', 'C', 'S'),
    DRFT_WCPC = DRFT_CODE('W', 'C', 'P', 'C'),

    DRFT_PLACED_COLLISION_VERSION = 1,
};

/* As in the file. */
struct drft_shape_placement {
    uint32_t shape;          /* an ordinal among the WCCS chunks */
    uint32_t first_triangle; /* where its triangles start among the REGN's, to find its material by. Not checked */
    float matrix[12];        /* three columns, then the translation */
};

struct drft_placed_collision {
    bool is_usable; /* not where the chunk is empty or of a later version: then use the REGN's triangles */
    uint32_t placement_count;
    const struct drft_shape_placement *placements;
    struct drft_triangles unplaced; /* the first of the REGN's, under the same numbers */
};

/* Whether a matrix is a rotation times one scale, and does not mirror. Only such a one may place a shape, since it
 * keeps spheres and capsules what they are. */
bool drft_can_place_shape(const float matrix[12]);

/* WCCS. Its version is that of the WCPC chunks that use it. */
bool drft_shape_read(struct drft_triangles *shape, const void *bytes, size_t length, struct error *error);

bool drft_placed_collision_read(struct drft_placed_collision *collision, const void *bytes, size_t length,
                                uint32_t shape_count, struct error *error);

#endif
