/* A surface, and ever coarser versions of it, each made when it is first asked for. */
#ifndef BAKE_IMPORT_LOD_CHAIN_H
#define BAKE_IMPORT_LOD_CHAIN_H

#include "bake/import/distance.h"

struct lod {
    struct import_surface surface;
    double error;   /* how far it was measured to stand from the first LOD, in the surface's units */
    uint32_t piece; /* its handle plus 1, once the writer has it as a piece */
};

struct lod_choice {
    double tolerance;
    struct lod *lod;
};

/* Set `finest.surface` and `keeps_border`, and leave the rest zero. */
struct lod_chain {
    struct lod finest;
    bool keeps_border; /* so that no crack opens beside its neighbours */

    struct distance_bvh *bvh;
    VECTOR(struct lod *) coarser;
    VECTOR(struct lod_choice) choices;
    struct lod_chain *bare;
    bool is_bare;
};

void lod_chain_free(struct lod_chain *chain);

/* The version with the fewest triangles that it can make with an error within `tolerance`. It lives as long as the
 * chain, which must not move meanwhile. Asking in order of growing tolerance is quickest. */
struct lod *lod_chain_get(struct lod_chain *chain, double tolerance);

/* A chain of the same surface's positions alone, for collision. It lives as long as this one. */
struct lod_chain *lod_chain_bare(struct lod_chain *chain);

#endif
