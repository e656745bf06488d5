/* What the format has no field for, in terms of those that it has: unlit surfaces, specular and glossiness, coloured
 * glass, and occlusion that lies otherwise than the other maps. One thread. */
#ifndef BAKE_IMPORT_APPEARANCE_H
#define BAKE_IMPORT_APPEARANCE_H

#include "bake/import/source.h"
#include "bake/progress.h"

/* The mesh's material with all of that worked into its numbers. What varies by texel is left for maps.h: the result is
 * still `is_specular_gloss`, or has a TEXTURE_TRANSMISSION, only then. */
struct source_material appearance_resolve(const struct source_mesh *mesh, struct bake_progress *progress);

/* An occlusion texture as the share of the sky that each vertex does not see, for free(). It warns if that shows. */
float *appearance_vertex_occlusion(const struct source_mesh *mesh, const struct source_texture *texture, float strength,
                                   struct bake_progress *progress);

/* Turns a diffuse colour into the base colour that goes with the metalness that it returns. All are linear. */
float appearance_to_metal(float color[3], const float specular[3]);

#endif
