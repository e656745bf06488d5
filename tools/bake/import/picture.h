/* An image file's bytes, as one of the format's codecs. Pure. */
#ifndef BAKE_IMPORT_PICTURE_H
#define BAKE_IMPORT_PICTURE_H

#include "base/error.h"

/* No larger picture is decoded or made. */
#define MOST_PICTURE_TEXELS ((uint64_t)1 << 26)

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

/* The same for red, green, blue and alpha. One that is wholly opaque loses its alpha, and is a JPEG if `may_be_lossy`.
 * It may change the pixels. */
bool picture_from_rgba(struct encoded_picture *picture, uint8_t *pixels, uint32_t width, uint32_t height,
                       bool may_be_lossy, struct error *error);

/* `channels` is 3 or 4, and a fourth is ignored. */
struct encoded_picture picture_as_jpeg(const uint8_t *pixels, uint32_t width, uint32_t height, int channels,
                                       int quality);

/* Not one that is too large, nor one in blocks, whose author chose how it is compressed. */
bool picture_can_remake(const struct encoded_picture *picture);
/* Rows of red, green, blue and alpha, top first, for free(); or NULL where it is damaged or too large. */
uint8_t *picture_decode(const struct encoded_picture *picture);

#endif
