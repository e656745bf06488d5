/* geometry: turns copies of pieces into ordinary meshes, and lays meshes out in blocks. Pure functions, for any
 * thread; all memory but a piece's is the caller's. compact.h and compact_assembly.h make the compact form of both.
 *
 * In each call here, `pieces` maps the ordinal of every piece that the assembly copies to its struct piece. */
#ifndef GEOMETRY_EXPAND_H
#define GEOMETRY_EXPAND_H

#include "base/cpu.h"
#include "base/map.h"
#include "geometry/piece.h"

enum {
    ASSEMBLY_MAX_VERTICES = 1 << 25,
    ASSEMBLY_MAX_INDICES = 3 << 26,
};

struct assembly_size {
    uint32_t vertex_count, index_count;
};

/* The expanded size. Refuses one past the limits, and a piece that lacks an attribute which the assembly takes from
 * it. The two calls below need this one to have passed. */
bool assembly_measure(const struct assembly *assembly, const struct map *pieces, struct assembly_size *size,
                      struct error *error);

/* Sets `bounds` to hold each piece's box under its matrix, without expanding. Refuses just what expansion does. */
bool assembly_bounds(const struct assembly *assembly, const struct map *pieces, float bounds[6], struct error *error);

/* Fills the arrays that both the assembly and `out` have, and sets `bounds` to those of the positions. `out` has the
 * measured size, positions and indices, and nothing is written past an array's end. Vector code needs every array
 * aligned to ARRAY_ALIGNMENT; otherwise scalar code runs. Every `simd` gives the same bytes. Refuses a copy that takes
 * its piece's box out of the range of floats. */
bool assembly_expand(const struct assembly *assembly, const struct map *pieces, enum simd simd,
                     const struct mesh_arrays *out, float bounds[6], struct error *error);

#endif
