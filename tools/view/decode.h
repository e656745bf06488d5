/* PNG, JPEG and WebP to pixels. The daemon passes pictures on unread, so nothing about them is trusted. Any thread. */
#ifndef VIEW_DECODE_H
#define VIEW_DECODE_H

#include "common.h"

struct image_decoding {
    uint32_t codec; /* WC_CODEC_* */
    uint8_t *bytes;
    size_t byte_count;
    uint32_t max_side; /* larger pictures are refused before their memory is asked for */

    uint8_t *pixels; /* RGBA, top row first. The caller frees it, even after an error */
    uint32_t width, height;
    char error[256]; /* empty on success */
};

void decode(struct image_decoding *decoding);

#endif
