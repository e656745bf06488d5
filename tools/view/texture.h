/* A frame's images as textures, kept by id and level. See common.h for memory and threads. */
#ifndef VIEW_TEXTURE_H
#define VIEW_TEXTURE_H

#include <epoxy/gl.h>

#include "id_cache.h"

struct texture {
    struct id_cache_entry stored;
    GLuint name;
    uint32_t level;
};

/* Whether this OpenGL takes WC_IMAGES_BLOCK_COMPRESSED. */
bool texture_takes_blocks(void);

/* Uploads the image, unless the cache has it. NULL while the frame does not have it, and for an id of 0. */
struct texture *texture_hold(struct id_cache *cache, const wc_frame *frame, wc_id id, bool is_colour);
/* Takes NULL. */
void texture_drop(struct texture *texture);

#endif
