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

/* An image is passed on as its file has it. Whoever decodes it must check it, width and height included.
 *
 * Under WC_VIEW_IMAGES_BY_SCREEN a frame may have a smaller level in its place, often as WebP or JPEG. The id stays the
 * same, so materials do too: `id` and `level` together are the cache key. */
typedef struct wc_image {
    wc_id id;
    wc_ref bytes; /* for wc_frame_at() */
    uint64_t byte_count;
    wc_ref name; /* for wc_frame_at() */
    uint32_t codec, width, height;
    uint32_t source, index; /* which image of which of the world's sources. A new version may keep `id` and move it */
    uint32_t level;         /* 0 for the whole image; higher is coarser. The bytes, codec and size are this level's */
} wc_image;

/* NULL when the frame does not have it. */
const wc_image *wc_frame_image(const wc_frame *frame, wc_id id);

#ifdef __cplusplus
}
#endif

#endif
