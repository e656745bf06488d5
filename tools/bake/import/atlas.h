/* Draws a mesh's triangles on a picture, to find which point of the mesh each texel stands for. Textures that lie on
 * the mesh in different ways can then be resampled to lie in one. An atlas owns its memory. One thread. */
#ifndef BAKE_IMPORT_ATLAS_H
#define BAKE_IMPORT_ATLAS_H

#include "bake/import/image.h"

/* A texture, and where each of the mesh's vertices lies on its image. */
struct atlas_layer {
    const struct source_texture *texture;
    const float *uvs;
};

struct atlas_request {
    const struct source_mesh *mesh;
    const struct atlas_layer *layers; /* those that are to be resampled */
    size_t layer_count;
    uint64_t most_texels;
    bool is_essential; /* else it may lose detail to fit, and counts as such for image_set_spend() */
};

struct atlas_texel {
    uint32_t triangle; /* plus 1 */
    float weights[2];  /* of its second and third corners */
};

struct texture_atlas {
    uint32_t size[2];
    struct atlas_texel
        *texels; /* rows, top first. One that no triangle covers is a copy of the nearest that one does */
};

/* Both of these fail where triangles that differ would share texels, or where it would take too many. */

/* With the mesh lying as `uvs` say, on a picture that repeats. */
bool atlas_in_place(struct texture_atlas *atlas, const struct atlas_request *request, const float *uvs);
/* With each of the mesh's islands shaped as in `base`, and moved to a place of its own. Writes each vertex's new uv. */
bool atlas_of_islands(struct texture_atlas *atlas, const struct atlas_request *request, const struct atlas_layer *base,
                      float *uvs);
void atlas_free(struct texture_atlas *atlas);

/* Where a texel lies by some uvs of the mesh. */
void atlas_texel_uv(const struct atlas_texel *texel, const uint32_t *indices, const float *uvs, double uv[2]);

#endif
