/* How far points and surfaces stand from a set of triangles. One thread at a time, as a query changes the index. */
#ifndef BAKE_IMPORT_DISTANCE_H
#define BAKE_IMPORT_DISTANCE_H

#include "bake/import/surface.h"

struct measured_triangle {
    float corners[3][3];
};

/* Triangles, numbered in the order of adding, which may go on between queries. All zeroes is an empty one. */
struct distance_index {
    VECTOR(struct measured_triangle) triangles;
    VECTOR(struct distance_bvh) bvhs; /* over ever shorter runs of them */
    size_t built_count;               /* of the triangles that are in one */
    size_t nearest;                   /* the triangle of the last answer: the next point tends to be near it too */
};

void distance_index_free(struct distance_index *index);

/* Copies its triangles. `transform` may be NULL. */
void distance_index_add(struct distance_index *index, const struct import_surface *surface,
                        const struct transform *transform);

/* The distance from a point to the triangles, or infinity where none is within `limit`. Where it is under `enough`,
 * the answer is only known to lie between the two, and comes much sooner. */
double distance_to(struct distance_index *index, dvec3 point, double enough, double limit);

/* A distance that no point of `surface` passes from the triangles: a proven bound, and not a sample. It is at least
 * `least`, and is infinite once it is known to be over `limit`. */
double distance_from(struct distance_index *index, const struct import_surface *surface, double least, double limit);

/* The same both ways between two surfaces, which is their Hausdorff distance. `fine_index` holds `fine`. */
double distance_between(const struct import_surface *fine, struct distance_index *fine_index,
                        const struct import_surface *coarse, double least, double limit);

#endif
