/* image: from an image as a file stores it to one that a GPU reads.
 *
 *     decode.h  PNG, JPEG, WebP, RGBA8 and BC blocks to texels
 *     blocks.h  the BC formats, both ways
 *     mipmap.h  shrinks texels, in the space in which they may be averaged
 *     chain.h   all three together: a whole mip chain
 *
 * Nothing about a stored image is trusted. The caller owns all memory, and any thread may call. */
#ifndef IMAGE_DECODE_H
#define IMAGE_DECODE_H

#include "base/error.h"
#include "worldcache.h"

enum {
    IMAGE_MAX_SIDE_PX = 1 << 14,
    IMAGE_MAX_TEXELS = 1 << 26,
};

/* Sides halve, rounded down, as every GPU interface has it. */
static inline uint32_t image_mip_side(uint32_t side, uint32_t mip)
{
    return side >> mip ? side >> mip : 1;
}

/* Of a full chain. */
static inline uint32_t image_mip_count(uint32_t width, uint32_t height)
{
    return 32 - (uint32_t)__builtin_clz(width | height | 1);
}

struct stored_image {
    uint32_t codec, width, height; /* as declared */
    const uint8_t *bytes;
    size_t length;

    /* stored_image_measure() sets the rest. */
    bool has_alpha;                   /* its format has, even if every texel is opaque */
    uint32_t block_format, mip_count; /* of WC_CODEC_BC, whose `bytes` then start at its first mip */
    uint32_t decoder_bytes;           /* of heap for each texel, that its library takes while it decodes */
};

/* WC_CODEC_PNG, WC_CODEC_JPEG or WC_CODEC_WEBP, by how a file starts; or 0. */
uint32_t image_codec_of(const uint8_t *bytes, size_t length);

/* Reads only its header, and refuses one that is too large. A PNG, JPEG or WebP says for itself which of the three it
 * is, and its size. Call it once. */
bool stored_image_measure(struct stored_image *image, struct error *error);

/* Makes its second mip its first. */
void stored_image_drop_mip(struct stored_image *image);

/* Writes its first mip as rows of red, green, blue and alpha, top first. Colour profiles, gamma and orientation are
 * ignored, as glTF says. */
bool stored_image_decode(const struct stored_image *image, uint8_t *rgba, struct error *error);

#endif
