/* Fits a reader's mesh and material to the format, which has one set of uvs and four maps that repeat. One thread. */
#ifndef BAKE_IMPORT_TEXTURING_H
#define BAKE_IMPORT_TEXTURING_H

#include "bake/import/image.h"
#include "bake/import/source.h"
#include "bake/import/surface.h"

/* The mesh has been checked, and has triangles. `origin` is taken off its positions. The caller frees the surface. */
struct import_surface texturing_make_surface(struct image_set *images, const struct source_mesh *mesh, dvec3 origin,
                                             wc_material *values, struct bake_progress *progress);

#endif
