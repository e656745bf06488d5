/* An image file's bytes, as one of the format's codecs. Pure. */
#ifndef BAKE_IMPORT_PICTURE_H
#define BAKE_IMPORT_PICTURE_H

#include "base/error.h"

struct encoded_picture {
    uint32_t codec, width, height;
    uint8_t *bytes; /* for free() */
    size_t length;
};

/* PNG, JPEG, WebP and the blocks of a DDS stay as they are. TGA, BMP, GIF, PSD and PNM become PNG. */
bool picture_from_file(struct encoded_picture *picture, const uint8_t *bytes, size_t length, struct error *error);
/* As PNG. `format` is a PNG_FORMAT_*. */
bool picture_from_pixels(struct encoded_picture *picture, const void *pixels, uint32_t width, uint32_t height,
                         uint32_t format, struct error *error);

#endif
