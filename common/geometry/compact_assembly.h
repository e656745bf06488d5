/* Expands an assembly straight into compact meshes. A copy has one surface, so copies are sorted by material and cut
 * into parts before any vertex is touched, and the kernels then write each part once, where it will stay. Pure; the
 * caller owns a plan, which points into its assembly, its pieces and its material. */
#ifndef GEOMETRY_COMPACT_ASSEMBLY_H
#define GEOMETRY_COMPACT_ASSEMBLY_H

#include "geometry/compact.h"
#include "geometry/expand.h"

/* One mesh. */
struct assembly_part {
    size_t first_copy, copy_count;
    uint32_t vertex_count, index_count;
    bool has_zero_normal;
    struct compact_shading shading;
};

struct compact_plan {
    const struct assembly *assembly;
    const struct map *pieces;
    const struct mesh_material *material;
    VECTOR(struct compact_copy) copies; /* part by part */
    VECTOR(struct assembly_part) parts;
    VECTOR(struct piece *) cut_pieces; /* the parts of each piece that is too large for one mesh, and then a NULL */
    uint64_t bytes;                    /* a multiple of ARRAY_ALIGNMENT */
};

/* The caller zeroes the plan, sets its first three fields, and frees it whatever the result. assembly_measure() has
 * passed, and `wanted` is from attributes_in_format(). It fails only for lack of memory. */
bool compact_plan_make(struct compact_plan *plan, uint32_t wanted, struct error *error);
void compact_plan_free(struct compact_plan *plan);

/* Writes the plan's bytes at `at`, which is aligned to ARRAY_ALIGNMENT, and a draw for each part. Each starts as
 * `pattern`, whose `material` is the ref of `at`, and whose `mesh_id` is a hash of the assembly and its pieces. Every
 * `simd` gives the same arrays. Refuses what assembly_expand() does. */
bool compact_plan_expand(const struct compact_plan *plan, enum simd simd, void *at, wc_draw pattern, wc_draw *draws,
                         struct error *error);

#endif
