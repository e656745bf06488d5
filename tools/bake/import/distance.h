/* How far points and surfaces stand from a surface. */
#ifndef BAKE_IMPORT_DISTANCE_H
#define BAKE_IMPORT_DISTANCE_H

#include "bake/import/surface.h"

/* A BVH over a surface's triangles, for finding the nearest. It keeps nothing of the surface. */
struct distance_bvh;

struct distance_bvh *distance_bvh_new(const struct import_surface *surface);
/* Takes NULL. */
void distance_bvh_free(struct distance_bvh *bvh);

/* The distance from a point to the surface, which is infinite for an empty one. Where that is under `enough`, the
 * answer is only known to lie between the two, and comes much sooner. */
double distance_to(struct distance_bvh *bvh, dvec3 point, double enough);

/* The farthest that either surface stands from the other, sampled at each vertex and across each triangle. `bvh`
 * is `fine`'s. It says no less than a quarter of `limit`, and stops once it is past `limit`. */
double distance_between(const struct import_surface *fine, struct distance_bvh *bvh,
                        const struct import_surface *coarse, double limit);

#endif
