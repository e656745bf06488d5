/* The format gives a mesh one set of uvs, and its maps all repeat. A model's textures may each have their own set,
 * transform and wrapping. A layout is the one set that the mesh is to have, and how to find each texture from it. It is
 * the first of these that will do:
 *
 *     as they are   the textures all lie alike, and repeat or stay within their images
 *     a window      pictures are remade over a rectangle of the uvs: mirrored, padded for a clamp, or tiled
 *     in place      textures on another set are resampled to lie as the first does
 *     islands       all are resampled into a new atlas, as the first overlaps itself
 *
 * Failing those, occlusion is left for the vertices, and then the least important texture that differs is left out,
 * with a warning. A layout owns its memory, and refers to the mesh and the material. One thread. */
#ifndef BAKE_IMPORT_UV_LAYOUT_H
#define BAKE_IMPORT_UV_LAYOUT_H

#include "bake/import/atlas.h"

struct role_layout {
    float *uvs;          /* each vertex's place on the image */
    bool is_as_is;       /* the layout's uvs are those, and the image needs no change to repeat */
    double affine[2][3]; /* from the layout's uvs to those, where it is as it is or there is no atlas */
};

struct uv_layout {
    const struct source_mesh *mesh;
    struct source_material *material;
    struct role_layout roles[TEXTURE_ROLES];
    struct texture_atlas atlas;             /* or all zeroes */
    struct source_texture vertex_occlusion; /* one that has to go into the vertices, or all zeroes */

    float *uvs;          /* by vertex, or NULL for a mesh that has none */
    bool is_clamped[2];  /* the mesh is to be cut where that uv crosses its limits, and the uv kept within them */
    double limits[2][2]; /* for u and v: low and high */
};

/* Takes the textures that it leaves out from the material. */
void uv_layout_make(struct uv_layout *layout, const struct source_mesh *mesh, struct source_material *material,
                    struct bake_progress *progress);
void uv_layout_free(struct uv_layout *layout);

/* How many texels a picture needs, across and down, to hold all of a texture's detail by its `affine`. */
void uv_layout_size(const struct uv_layout *layout, enum texture_role role, double size[2]);

/* Whether two textures go into one of the format's maps. */
bool roles_share_a_map(const struct source_material *material, enum texture_role first, enum texture_role second);

/* A vertex's place on a texture's image. */
void texture_uv(const struct source_mesh *mesh, const struct source_texture *texture, size_t vertex, double uv[2]);

#endif
