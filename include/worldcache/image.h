/* The images that a frame's materials name. Part of worldcache.h. */
#ifndef WORLDCACHE_IMAGE_H
#define WORLDCACHE_IMAGE_H

#include "frame.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Images. Any thread. ---- */

enum {
    WC_CODEC_PNG = 1,
    WC_CODEC_JPEG = 2,
    WC_CODEC_WEBP = 3,
    WC_CODEC_RGBA8 = 4,
    /* uint32_t format (BC 1, 2, 3, 4, 5 or 7), flags (bit 0: sRGB), levels and a spare; then mips, largest first */
    WC_CODEC_BC = 5
};

/* The texels of a decoded image. Rows run from the top. */
enum {
    WC_TEXELS_NONE = 0,  /* it is not decoded: see `codec` */
    WC_TEXELS_RGBA8 = 1, /* 4 bytes a texel. Under WC_IMAGES_BLOCK_COMPRESSED, only images of up to 1,024 texels */
    WC_TEXELS_BC1 = 2,   /* 8 bytes a block of 4 x 4. Take the variant with one bit of alpha */
    WC_TEXELS_BC3 = 3,   /* 16 bytes a block, with alpha */
    WC_TEXELS_BC5 = 4    /* 16 bytes a block, unsigned: red and green, which are a normal's x and y. Work out its z */
};

enum {
    WC_IMAGE_SRGB = 1 << 0 /* of a decoded image: upload it in the sRGB variant of its format */
};

/* One mip of a decoded image, tightly packed. This struct will not grow. */
typedef struct wc_mip {
    wc_ref bytes; /* for wc_frame_at(); aligned to a texel or a block */
    uint64_t byte_count;
    uint32_t width, height; /* in texels: half the last mip's, rounded down, and at least 1 */
    uint32_t row_bytes;     /* of one row of texels, or of blocks */
    uint32_t row_count;
} wc_mip;

/* Under WC_IMAGES_STORED an image is passed on as its file has it. Whoever decodes it must check it, width and height
 * included.
 *
 * Under the other image formats it comes decoded, with every mip down to 1 x 1, and its materials say how those are
 * filtered: colours as light, normals as vectors, and a cut-out so that it keeps its coverage. Its alpha means nothing
 * if they are all opaque. In a block-compressed image, the first mip's sides are multiples of 4. An image that is
 * damaged, or has more than 16,384 texels a side or 2^26 in all, is left out, and the view reports WC_STATE_FAILED.
 *
 * Under WC_VIEW_IMAGES_BY_SCREEN a frame may have a smaller level in its place. The id stays the same, so materials do
 * too: `id` and `level` together are the cache key. For a material's `coverage`, add `level` to the mip level. */
typedef struct wc_image {
    wc_id id;
    wc_ref bytes; /* for wc_frame_at(). If it is decoded, all its mips, largest first */
    uint64_t byte_count;
    wc_ref name;    /* for wc_frame_at() */
    uint32_t codec; /* WC_CODEC_*; 0 if it is decoded */
    uint32_t width, height;
    uint32_t source, index; /* which image of which of the world's sources. A new version may keep `id` and move it */
    uint32_t level;         /* 0 for the whole image; higher is coarser. The bytes, codec and size are this level's */

    /* These are 0 unless it is decoded. */
    wc_ref mips; /* for wc_frame_at(): an array of wc_mip, largest first */
    uint32_t mip_count;
    uint32_t format; /* WC_TEXELS_* */
    uint32_t flags;  /* WC_IMAGE_* */
    uint32_t reserved;
} wc_image;

/* NULL when the frame does not have it. */
const wc_image *wc_frame_image(const wc_frame *frame, wc_id id);

#ifdef __cplusplus
}
#endif

#endif
