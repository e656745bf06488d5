/* Makes small meshes with vertex colours, for the built-in models. Only the thread that fills a library may call it,
 * and that library owns the models. */
#ifndef LAND_SCULPT_H
#define LAND_SCULPT_H

#include "land/library.h"

struct sculpt_vertex {
    float position[3], colour[3];
};

/* All zeroes is an empty one. */
struct sculpt {
    VECTOR(struct sculpt_vertex) vertices;
    VECTOR(uint32_t) indices;
};

/* A flat face, counter-clockwise from its front. */
void sculpt_face(struct sculpt *sculpt, const struct sculpt_vertex corners[3]);

enum {
    LATHE_MAX_RINGS = 8,
    LATHE_MAX_SIDES = 16,
};

/* A profile turned about y. One that rises faces outward. */
struct lathe {
    unsigned rings, sides;
    float profile[LATHE_MAX_RINGS][2]; /* radius and height */
    float scale[3], centre[3];         /* applied last, in this order */
    float colours[2][3];               /* of the first ring and the last */
    float lumpy;                       /* the share by which each vertex's radius and shade may stray */
    uint64_t seed;
    bool faceted;
    bool lying; /* about z instead */
};

void sculpt_lathe(struct sculpt *sculpt, const struct lathe *lathe);

/* Adds it to the library as a model of one part, with the normals of its faces, and empties it. */
struct library_model sculpt_finish(struct sculpt *sculpt, struct library *library, struct named_material material);

#endif
