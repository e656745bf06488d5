/* Shrinks an image by halves, in the space in which its texels may be averaged. A mipmap owns its texels. One thread at
 * a time. */
#ifndef BAKE_IMPORT_MIPMAP_H
#define BAKE_IMPORT_MIPMAP_H

#include "base/base.h"

/* What an image's texels mean. */
struct mipmap_filter {
    enum {
        TEXELS_SRGB,
        TEXELS_LINEAR,
        TEXELS_NORMALS,
    } space;
    bool has_alpha;  /* it is opacity, so a clear texel's colour counts for nothing */
    float cutout;    /* the alpha below which a texel is left out; or 0 */
    double coverage; /* the share of the whole image's texels that reach it */
};

struct mipmap {
    struct mipmap_filter filter;
    uint32_t width, height;
    const uint8_t *original; /* until it is first halved */
    float *texels;           /* from then on */
};

/* `rgba` is rows of red, green, blue and alpha, and must last until the first halving. It works out the filter's
 * `coverage`, and clears `has_alpha` for an image that is opaque. */
struct mipmap mipmap_start(const uint8_t *rgba, uint32_t width, uint32_t height, struct mipmap_filter filter);
/* Each side is rounded up. */
void mipmap_halve(struct mipmap *mipmap);
/* The current level in the original's form, for free(). */
uint8_t *mipmap_pixels(const struct mipmap *mipmap);
void mipmap_free(struct mipmap *mipmap);

#endif
