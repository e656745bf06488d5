/* Meshes and materials as a reader describes them to builder.h. These structs own nothing. One thread. */
#ifndef BAKE_IMPORT_SOURCE_H
#define BAKE_IMPORT_SOURCE_H

#include "base/base.h"
#include "worldcache.h"

struct source_image;

enum {
    SOURCE_UV_SETS = 8
};

enum wrap_mode {
    WRAP_REPEAT,
    WRAP_CLAMP,
    WRAP_MIRROR,
};

/* All zeroes is no texture. */
struct source_texture {
    struct source_image *image;
    unsigned uv_set;        /* a mesh that lacks this set uses set 0 */
    enum wrap_mode wrap[2]; /* across and down */
    bool is_pixelated;      /* its texels are to show as sharp squares */
    bool has_transform;
    double transform[2][3]; /* the rows of the matrix that takes (u, v, 1) to the image, both from the top left */
    unsigned channel;       /* 0 to 3, for the roles that take one number. A grey image has it in 0 to 2 */
};

/* What a texture gives, most important first. The builder merges them into the format's four maps. */
enum texture_role {
    TEXTURE_COLOR,
    TEXTURE_EMISSIVE,
    TEXTURE_NORMAL,
    TEXTURE_ROUGHNESS,      /* one number */
    TEXTURE_METAL,          /* one number */
    TEXTURE_SPECULAR_GLOSS, /* specular colour, and glossiness in alpha: in place of the two above */
    TEXTURE_OPACITY,        /* one number, which multiplies the colour's alpha */
    TEXTURE_TRANSMISSION,   /* one number */
    TEXTURE_OCCLUSION,      /* one number */
    TEXTURE_ROLES
};

struct source_material {
    const char *name, *extras; /* either may be NULL. `extras` is JSON text */
    wc_material values; /* but for its maps, `reflectivity` and `frost`. The builder multiplies `tint` by the colour */
    struct source_texture textures[TEXTURE_ROLES];
    float normal_scale;
    bool is_unlit; /* it has its colour in any light */
    /* Where set, `values.color` is the diffuse colour, and the builder works out colour, roughness and metal. */
    bool is_specular_gloss;
    float specular_color[3], glossiness;
};

/* Triangles of one material. Only positions and indices must be there; the builder checks both. */
struct source_mesh {
    const char *name; /* where NULL or empty, the first node that places it names it */
    const struct source_material *material;
    size_t vertex_count, index_count;
    const uint32_t *indices;
    const double *positions;          /* x, y, z */
    const float *normals;             /* x, y, z, of any length. Those that are absent or zero are made */
    const float *tangents;            /* x, y, z and handedness. Likewise */
    const float *colors;              /* linear red, green, blue and alpha */
    const float *uvs[SOURCE_UV_SETS]; /* from the top left */
    bool is_flat; /* the normals that are made are their faces', rather than smooth up to a crease */
};

#endif
