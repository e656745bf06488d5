/* How far points and surfaces stand from a surface. */
#ifndef BAKE_IMPORT_DISTANCE_H
#define BAKE_IMPORT_DISTANCE_H

#include "bake/import/surface.h"

/* A surface's triangles, sorted for finding the nearest. It keeps nothing of the surface. */
struct ruler;

struct ruler *ruler_new(const struct import_surface *surface);
/* Takes NULL. */
void ruler_free(struct ruler *ruler);

/* The distance from a point to the surface, which is infinite for an empty one. Where that is under `enough`, the
 * choice is only known to lie between the two, and comes much sooner. */
double ruler_distance(struct ruler *ruler, dvec3 point, double enough);

/* The farthest that either surface stands from the other, sampled at each vertex and across each triangle. `ruler`
 * is `fine`'s. It says no less than a quarter of `limit`, and stops once it is past `limit`. */
double distance_between(const struct import_surface *fine, struct ruler *ruler, const struct import_surface *coarse,
                        double limit);

#endif
