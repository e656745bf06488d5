/* Resizes an image, in the space in which its texels may be averaged. A mipmap owns its texels. One thread at a time.
 */
#ifndef IMAGE_MIPMAP_H
#define IMAGE_MIPMAP_H

#include "base/base.h"

/* What an image's texels mean. */
struct mipmap_filter {
    enum {
        TEXELS_SRGB,
        TEXELS_LINEAR,
        TEXELS_NORMALS,
    } space;
    bool has_alpha; /* it is opacity, so a clear texel's colour counts for nothing */
    float cutout;   /* the alpha below which a texel is left out; or 0 */
};

typedef float mipmap_texel __attribute__((vector_size(16)));

struct mipmap {
    struct mipmap_filter filter;
    double coverage; /* the share of the original's texels that reach the cut-out */
    uint32_t width, height;
    const uint8_t *original; /* until it is first resized */
    mipmap_texel *texels;    /* from then on */
};

/* `rgba` is rows of red, green, blue and alpha, and must last until the first resizing. It clears `has_alpha` for an
 * image that is opaque. */
struct mipmap mipmap_start(const uint8_t *rgba, uint32_t width, uint32_t height, struct mipmap_filter filter);
/* False where there is no memory, and then nothing has changed. */
bool mipmap_resize(struct mipmap *mipmap, uint32_t width, uint32_t height);
/* The same, with heap for only a few rows, but rounded to bytes. `rgba` is the original, which must not have been given
 * to mipmap_resize(), and has room for the result. One side may not grow while the other shrinks. */
bool mipmap_resize_in_place(struct mipmap *mipmap, uint8_t *rgba, uint32_t width, uint32_t height);
/* Writes the current level in the original's form. Once it has been resized, `rgba` may be the original. */
void mipmap_write(const struct mipmap *mipmap, uint8_t *rgba);
void mipmap_free(struct mipmap *mipmap);

#endif
