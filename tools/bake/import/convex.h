/* Convex shapes around a surface that has triangles, for collision. Each result is the caller's, for surface_free(),
 * and has positions only. Pure. */
#ifndef BAKE_IMPORT_CONVEX_H
#define BAKE_IMPORT_CONVEX_H

#include "bake/import/surface.h"

typedef VECTOR(vec3) point_list;

/* The vertices that lie farthest towards a cube's faces, edges and corners: at most 26. For VECTOR_FREE(). */
point_list convex_extremes(const struct import_surface *surface);

/* The corners of the convex hull, or the `most` that matter most: from 26 to HULL_MAX_POINTS. For VECTOR_FREE(). */
point_list convex_corners(const struct import_surface *surface, uint32_t most);

/* Calls `found` with each connected piece of the surface. Triangles that share a position are connected. */
void convex_each_island(const struct import_surface *surface,
                        void (*found)(void *context, const struct import_surface *island), void *context);

enum convex_shape {
    CONVEX_HULL,
    CONVEX_HULLS, /* one around each connected piece */
    CONVEX_SPHERE,
    CONVEX_CAPSULE,
};

/* The triangles of that shape, fitted to the surface. */
struct import_surface convex_make(const struct import_surface *surface, enum convex_shape shape);

#endif
