/* Builds the hierarchy of LODs above the regions (HLOD): a quadtree over the cut's columns, in which each node's proxy
 * is made from its children's. It keeps nothing. One thread calls it, and it uses every core. */
#ifndef BAKE_IMPORT_HLOD_H
#define BAKE_IMPORT_HLOD_H

#include "bake/import/proxy.h"
#include "bake/progress.h"

/* A region, or a node, that has no parent yet. */
struct hlod_branch {
    uint32_t name;      /* as a node names its child */
    uint32_t column[2]; /* along x and z */
    uint32_t sequence;  /* branches of one column that are near in it are near in space */
    struct box box;
    float error_m;      /* a node's, as it is stored */
    bool has_levels;    /* a region has more than one */
    struct proxy proxy; /* with no tolerance for a region that is to join no other */
};

/* Frees the branches' proxies. `wide_m` is as in reduce.h. */
void hlod_write(struct hlod_branch *branches, size_t count, double wide_m, struct drft_writer *writer,
                struct bake_progress *progress);

#endif
