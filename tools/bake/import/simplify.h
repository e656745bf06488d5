/* Simplifies one surface with meshoptimizer, giving up seams only as far as it must, and measures the result. Pure. */
#ifndef BAKE_IMPORT_SIMPLIFY_H
#define BAKE_IMPORT_SIMPLIFY_H

#include "bake/import/painted.h"

struct simplify_rules {
    double tolerance;
    bool keeps_uvs;    /* or else only positions and groups matter */
    bool keeps_border; /* so that no crack opens beside its neighbours */
};

/* Replaces the surface by the one with the fewest triangles that it can make within the tolerance, each of which looks
 * like those that it stands for. Their distance is added to its error. */
void simplify(struct painted_surface *painted, const struct simplify_rules *rules);

#endif
