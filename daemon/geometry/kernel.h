/* What the expansion kernels share. Each does the same operations on floats in the same order, without fused
 * multiply-add or estimates, so that all give the same bytes. */
#ifndef GEOMETRY_KERNEL_H
#define GEOMETRY_KERNEL_H

#include "geometry/expand.h"

/* What a copy's matrix does to directions. Both matrices have an arbitrary positive scale. */
struct turn {
    float normals[9], tangents[9];
    bool mirrors;
};

void turn_of(struct turn *turn, const float matrix[12]);

/* Where in a wc_surface an attribute's values are; NULL for one that comes from the piece. */
const float *surface_values(const wc_surface *surface, int attribute);

/* As assembly_expand(), where `out` has only arrays that the assembly has too. Grows `bounds`. */
void expand_scalar(const struct assembly *assembly, const struct map *pieces, const struct mesh_arrays *out,
                   float bounds[6]);

#endif
