/* Fewer triangles for a crowd of small loose parts, such as leaves, that hide as much as the crowd did. Pure. */
#ifndef BAKE_IMPORT_FOLIAGE_H
#define BAKE_IMPORT_FOLIAGE_H

#include "bake/import/painted.h"

/* In tolerances. */
#define FOLIAGE_MOST_BLOB_ERROR 1.25

/* All zeroes is an empty one. */
struct foliage {
    struct painted_surface all;
    VECTOR(struct foliage_leaf) leaves;
};

void foliage_add(struct foliage *foliage, const struct painted_surface *leaf, bool is_open);
void foliage_free(struct foliage *foliage);

/* Each of these adds its result to `coarse`. */

/* Keeps some of the leaves, and makes them larger. */
void foliage_thin(struct foliage *foliage, double tolerance, struct painted_surface *coarse);
/* Replaces each clump by a blob: an opaque octahedron, which needs no image and covers much the same from any side. */
void foliage_merge(struct foliage *foliage, double tolerance, struct painted_surface *coarse);

#endif
