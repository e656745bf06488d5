/* A surface, and ever coarser versions of it, each made when it is first asked for. */
#ifndef BAKE_IMPORT_LADDER_H
#define BAKE_IMPORT_LADDER_H

#include "bake/import/distance.h"

struct rung {
    struct import_surface surface;
    double error;   /* how far it was measured to stand from the first rung, in the surface's units */
    uint32_t piece; /* its handle plus 1, once the writer has it as a piece */
};

struct lod_choice {
    double tolerance;
    struct rung *rung;
};

/* Set `finest.surface` and `keeps_border`, and leave the rest zero. */
struct ladder {
    struct rung finest;
    bool keeps_border; /* so that no crack opens beside its neighbours */

    struct distance_bvh *bvh;
    VECTOR(struct rung *) rungs;
    VECTOR(struct lod_choice) choices;
    struct ladder *bare;
    bool is_bare;
};

void ladder_free(struct ladder *ladder);

/* The version with the fewest triangles that it can make with an error within `tolerance`. It lives as long as the
 * ladder, which must not move meanwhile. Asking in order of growing tolerance is quickest. */
struct rung *ladder_rung(struct ladder *ladder, double tolerance);

/* A ladder of the same surface's positions alone, for collision. It lives as long as this one. */
struct ladder *ladder_bare(struct ladder *ladder);

#endif
