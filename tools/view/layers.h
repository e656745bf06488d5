/* The texture array for meshes with WC_LAYERS: layer n is picture n of their source. Pictures may differ in size and
 * codec, so the GPU draws each into its layer. An array is kept by a hash of its pictures' ids. */
#ifndef VIEW_LAYERS_H
#define VIEW_LAYERS_H

#include "programs.h"
#include "texture.h"

struct layers {
    struct id_cache_entry stored;
    GLuint name; /* 0 until it is finished */
    uint32_t count;
    struct texture **pictures; /* NULL for one that has not arrived, whose layer is white */

    /* Meanwhile: */
    GLuint filling;
    uint32_t side, pictures_done, layers_done;
};

/* NULL while the frame has none of the source's pictures. */
struct layers *layers_hold(struct id_cache *store, struct texture_stores *textures, const wc_frame *frame,
                           uint32_t source);
/* Takes NULL. */
void layers_drop(struct layers *layers);

/* False when the deadline came first. */
bool layers_upload(struct layers *layers, struct programs *programs, const wc_frame *frame, double deadline_s);

#endif
