/* Makes a coarser version of any mix of triangles, such as all of a region.
 *
 * A simplifier alone gets nowhere on what artists make: a house is a hundred boxes, none of which has a triangle to
 * spare. So its islands are taken one by one, from the largest down. One that lies on what is already there, as a sill
 * does on a wall, is dropped if it would not be missed, and tints what it lay on. Small loose ones are leaves, for
 * foliage.h. The rest go to simplify.h. Pure. */
#ifndef BAKE_IMPORT_REDUCE_H
#define BAKE_IMPORT_REDUCE_H

#include "bake/import/painted.h"

struct reduce_rules {
    double tolerance;
    double wide;     /* an island as large as this is likely to be ground, or a wall, and keeps its border */
    bool is_proxy;   /* it will be drawn from its triangles' looks, with no image */
    bool is_rounded; /* its positions will be, to a sixteenth of the tolerance or less, as a proxy's always are */
};

/* Its error grows by up to the tolerance. A blob's ends at about the tolerance, or the size of its largest leaf. */
struct painted_surface reduce(const struct painted_surface *fine, const struct reduce_rules *rules);

#endif
