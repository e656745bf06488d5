/* Makes a coarser version of any mix of triangles, such as all of a region.
 *
 * A simplifier alone gets nowhere on what artists make: a house is a hundred boxes, none of which has a triangle to
 * spare. So the surface is taken apart into islands, which are its connected parts, and they are taken from the largest
 * down. One that lies on what is already there, as a sill does on a wall, is dropped if it would not be missed, and
 * tints what it lay on. Small loose ones are leaves, for foliage.h. The rest go to simplify.h. Pure. */
#ifndef BAKE_IMPORT_REDUCE_H
#define BAKE_IMPORT_REDUCE_H

#include "bake/import/painted.h"

struct reduce_rules {
    double tolerance;
    double wide;   /* an island as large as this is likely to be ground, or a wall, and keeps its border */
    bool is_proxy; /* it will be drawn from its triangles' looks, with no image */
};

/* Adds the coarser version to `coarse`. Returns a bound on how far the two stand from each other, or the size of the
 * largest detail that was lost if that is more. For a proxy with foliage it may be somewhat over the tolerance. */
double reduce(const struct painted_surface *fine, const struct reduce_rules *rules, struct painted_surface *coarse);

#endif
