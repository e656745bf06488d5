/* Meshes of polygons whose corners index each attribute by itself, as the formats older than glTF have them. A reader
 * fills these structs, and builder_add_polygons() makes a part of them. Each owns its vectors. One thread. */
#ifndef BAKE_IMPORT_POLYGONS_H
#define BAKE_IMPORT_POLYGONS_H

#include "bake/import/builder.h"

#define NO_INDEX UINT32_MAX
/* The colour of a surface whose file gives it none. */
#define DEFAULT_GREY 0.6f

struct polygon_attributes {
    VECTOR(double) positions; /* x, y, z */
    VECTOR(float) normals;    /* x, y, z */
    VECTOR(float) uvs;        /* u, v, from the top left */
    VECTOR(float) colors;     /* linear red, green and blue */
};

/* Indices into the attributes. All but `position` may be NO_INDEX. */
struct polygon_corner {
    uint32_t position, uv, normal, color;
};

struct polygon_list {
    VECTOR(struct polygon_corner) corners;
    VECTOR(uint32_t) sizes; /* how many of the corners each polygon has */
};

/* The reader has checked every index. Corners with no colour are `plain` grey. Empties `polygons`. NULL on an error. */
struct model_part *builder_add_polygons(struct model_builder *builder, const char *name,
                                        const struct source_material *material, float plain,
                                        const struct polygon_attributes *attributes, struct polygon_list *polygons,
                                        struct error *error);

/* For a reader with vertices of its own: appends a polygon's triangles to `triangles`, as indices into `corners`.
 * Warns of points, lines and outlines that cross. */
typedef VECTOR(uint32_t) index_list;
bool polygon_triangulate(struct model_builder *builder, const dvec3 *corners, uint32_t count, index_list *triangles,
                         struct error *error);

void polygon_attributes_free(struct polygon_attributes *attributes);
void polygon_list_free(struct polygon_list *polygons);

/* Turns sRGB numbers into linear ones from 0 to 1, in place. `white` is what stands for 1, or 0 where the format does
 * not say: then it is 1 or 255, as the numbers show. NaN stays. */
void colors_from_srgb(float *numbers, size_t count, float white);

#endif
