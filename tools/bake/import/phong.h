/* What the materials of OBJ, FBX and Collada have in common, in the terms of source.h. Pure, but for the warning. */
#ifndef BAKE_IMPORT_PHONG_H
#define BAKE_IMPORT_PHONG_H

#include <math.h>

#include "bake/import/image.h"
#include "bake/import/source.h"

/* The roughness whose highlight is about as wide as that of a Blinn-Phong exponent. */
static inline float phong_roughness(float shininess)
{
    return shininess > 0 ? powf(2 / (shininess + 2), 0.25f) : 1;
}

/* These formats do not say how an opacity map is meant. It is the picture's alpha if it has any, and else its grey; and
 * it cuts out, as leaves and fences need. */
static inline void phong_take_mask(struct source_material *material, bool has_channel)
{
    struct source_texture *mask = &material->textures[TEXTURE_OPACITY];
    material->values.cutout = 0.5f;
    if (mask->image == material->textures[TEXTURE_COLOR].image && (!has_channel || mask->channel == 3))
        *mask = (struct source_texture){0};
    else if (!has_channel)
        mask->channel = image_has_alpha(mask->image) ? 3 : 0;
}

static inline void phong_leave_out(struct bake_progress *progress, const char *picture)
{
    progress_warn(progress,
                  "picture \"%s\" is left out: the format has maps only for colour, opacity, normals, glow, "
                  "occlusion, roughness and metal",
                  picture);
}

#endif
