/* Small meshes built from quads, boxes and solids of revolution. A shape owns its vectors. One thread at a time. */
#ifndef BAKE_CITY_SHAPE_H
#define BAKE_CITY_SHAPE_H

#include "base/box.h"
#include "base/vec3.h"
#include "base/vector.h"
#include "geometry/mesh_block.h"

#define VEC3(x, y, z) ((vec3){(float)(x), (float)(y), (float)(z)})

/* All zeroes is an empty one. */
struct shape {
    VECTOR(float) attributes[ATTRIBUTE_COUNT];
    VECTOR(uint32_t) indices;
    vec3 color; /* these two go to the vertices that are added next */
    float emissive;
};

enum {
    FACE_FRONT = 1 << 0, /* +z */
    FACE_RIGHT = 1 << 1,
    FACE_BACK = 1 << 2,
    FACE_LEFT = 1 << 3,
    FACE_TOP = 1 << 4,
    FACE_BOTTOM = 1 << 5,
    FACES_AROUND = FACE_FRONT | FACE_RIGHT | FACE_BACK | FACE_LEFT,
    FACES_ALL = FACES_AROUND | FACE_TOP | FACE_BOTTOM,
};

/* Counter-clockwise from the texture's bottom left. */
void shape_add_quad(struct shape *shape, vec3 a, vec3 b, vec3 c, vec3 d);
void shape_add_box(struct shape *shape, vec3 low, vec3 high, uint32_t faces);
/* A box whose top is `top_share` of its bottom's width and depth. */
void shape_add_tapered_box(struct shape *shape, vec3 low, vec3 high, float top_share, uint32_t faces);

struct ring {
    float radius, y;
};

/* Turns a smooth outline, given from the bottom up, about the y axis. A ring of radius 0 is one vertex. */
void shape_add_lathe(struct shape *shape, const struct ring *rings, size_t ring_count, uint32_t sides);

/* Those of the shape's arrays that `attributes` names. They live until it changes. */
struct mesh_arrays shape_arrays(const struct shape *shape, uint32_t attributes);
struct box shape_box(const struct shape *shape);
void shape_free(struct shape *shape);

#endif
