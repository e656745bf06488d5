/* A frame's images as textures, kept by id and level. One that cannot be used is reported once, and left out. */
#ifndef VIEW_TEXTURE_H
#define VIEW_TEXTURE_H

#include <epoxy/gl.h>

#include "id_cache.h"

struct texture_stores {
    struct id_cache srgb, linear;
};

struct texture {
    struct id_cache_entry stored;
    wc_id image_id;
    bool srgb;
    bool finished;
    GLuint name; /* the stand-in's or 0 until it is finished, and 0 after that if the image was no good */
    uint32_t width, height;

    /* Meanwhile: */
    struct texture *stand_in; /* another level of the image, or NULL */
    struct decoder *decoder;
    GLuint filling;
    uint32_t rows_done;
};

struct texture *texture_hold(struct texture_stores *stores, const wc_image *image, bool srgb);
/* Takes NULL. */
void texture_drop(struct texture *texture);

/* Goes on with it from any frame that has its image at its level. False when the deadline came first. */
bool texture_upload(struct texture *texture, const wc_frame *frame, double deadline_s);

/* Sets the bound texture to repeat, with the best filtering. */
void texture_set_filtering(GLenum target);

#endif
