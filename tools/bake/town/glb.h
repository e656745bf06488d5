/* Gathers a glTF scene and writes it as a GLB. It takes over every json_t that it is given, and copies all else. One
 * thread at a time. */
#ifndef BAKE_TOWN_GLB_H
#define BAKE_TOWN_GLB_H

#include <jansson.h>

#include "bake/import/picture.h"
#include "base/vector.h"

struct town_glb {
    json_t *document; /* starts as an empty object */
    VECTOR(uint8_t) buffer;
};

/* All zeroes is an empty one. */
struct town_shape {
    VECTOR(float) positions, normals, uvs;
    VECTOR(uint16_t) indices;
};

/* Appends to one of the document's lists, such as "nodes", and returns the item's index. */
int town_glb_add(struct town_glb *glb, const char *list, json_t *item);
/* Returns what a material refers to it by. */
json_t *town_glb_texture(struct town_glb *glb, const char *name, const struct encoded_picture *picture);
/* Returns a mesh's primitive, and frees the shape. */
json_t *town_glb_primitive(struct town_glb *glb, struct town_shape shape, int material);

/* With every node at the top of the scene. */
bool town_glb_write(struct town_glb *glb, const char *path, struct error *error);
void town_glb_free(struct town_glb *glb);

#endif
