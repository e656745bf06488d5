/* Cuts polygons into triangles, for every format that has them. Pure. */
#ifndef BAKE_IMPORT_TRIANGULATE_H
#define BAKE_IMPORT_TRIANGULATE_H

#include "base/base.h"
#include "base/vec3.h"

enum triangulation {
    TRIANGULATION_EXACT,
    TRIANGULATION_CROSSED,   /* the outline crosses itself, so no triangles can be right */
    TRIANGULATION_INTRICATE, /* it would take too long, and `triangles` is unfinished */
};

/* At twice the polygon's area in length. */
dvec3 polygon_normal(const dvec3 *corners, size_t count);

/* Writes `count` - 2 triangles, each as three indices into `corners`, wound as the polygon is. The polygon has at
 * least three corners. It may be concave, a little bent, and touch itself, as one does that has a cut to a hole. */
enum triangulation triangulate(const dvec3 *corners, uint32_t count, uint32_t *triangles);

#endif
