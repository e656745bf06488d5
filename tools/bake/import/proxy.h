/* A proxy stands for a region, or for many, from afar: all their meshes as one, simplified, with the look of their
 * materials and images baked into its vertices. Pure. */
#ifndef BAKE_IMPORT_PROXY_H
#define BAKE_IMPORT_PROXY_H

#include "bake/import/painted.h"
#include "drft/hierarchy.h"

/* All zeroes is an empty one. */
struct proxy {
    struct painted_surface painted;
    double tolerance_m; /* the greatest that it was reduced with */
};

/* A proxy as it is stored. */
struct proxy_meshes {
    struct mesh_arrays meshes[DRFT_PROXY_KINDS]; /* either may be empty */
    uint32_t flags;                              /* DRFT_NODE_* */
    float error_m;
    struct box box;
};

/* `wide_m` is as in reduce.h. */
struct proxy proxy_reduce(const struct proxy *fine, double tolerance_m, double wide_m);

struct proxy_meshes proxy_make_meshes(const struct proxy *proxy);
void proxy_meshes_free(struct proxy_meshes *meshes);

#endif
