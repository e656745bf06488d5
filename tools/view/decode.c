#include "decode.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>
#include <png.h>
#include <webp/decode.h>
#include <worldcache.h>

static void fail(struct image_decoding *decoding, const char *cause)
{
    snprintf(decoding->error, sizeof decoding->error, "%s", cause);
}

static bool make_room(struct image_decoding *decoding, uint32_t width, uint32_t height)
{
    if (width > decoding->max_side || height > decoding->max_side) {
        snprintf(decoding->error, sizeof decoding->error, "it is %u x %u, and the limit is %u a side", width, height,
                 decoding->max_side);
        return false;
    }
    decoding->width = width;
    decoding->height = height;
    decoding->pixels = calloc((size_t)width * height, 4);
    if (!decoding->pixels)
        fail(decoding, "there is no memory for it");
    return decoding->pixels != NULL;
}

static uint8_t *row_of(const struct image_decoding *decoding, uint32_t y)
{
    return decoding->pixels + (size_t)y * decoding->width * 4;
}

struct png_source {
    const uint8_t *at;
    size_t left;
};

static void on_png_read(png_struct *png, png_byte *out, size_t count)
{
    struct png_source *source = png_get_io_ptr(png);
    if (count > source->left)
        png_error(png, "it is cut short");
    memcpy(out, source->at, count);
    source->at += count;
    source->left -= count;
}

static void on_png_error(png_struct *png, const char *cause)
{
    fail(png_get_error_ptr(png), cause);
    png_longjmp(png, 1);
}

static void on_png_warning(png_struct *png, const char *cause)
{
    (void)png, (void)cause;
}

/* Not libpng's simple interface, which applies gamma chunks and so would bend normal maps. */
static void read_png(struct image_decoding *decoding, png_struct *png, png_info *info)
{
    png_read_info(png, info);
    if (!make_room(decoding, png_get_image_width(png, info), png_get_image_height(png, info)))
        return;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t y = 0; y < decoding->height; y++)
            png_read_row(png, row_of(decoding, y), NULL);
}

static void decode_png(struct image_decoding *decoding)
{
    struct png_source source = {decoding->bytes, decoding->byte_count};
    png_struct *png = png_create_read_struct(PNG_LIBPNG_VER_STRING, decoding, on_png_error, on_png_warning);
    png_info *info = png_create_info_struct(png);
    if (!info) {
        fail(decoding, "there is no memory for it");
    } else if (!setjmp(png_jmpbuf(png))) {
        png_set_read_fn(png, &source, on_png_read);
        read_png(decoding, png, info);
    }
    png_destroy_read_struct(&png, &info, NULL);
}

struct jpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
};

static void on_jpeg_error(struct jpeg_common_struct *jpeg)
{
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    fail(jpeg->client_data, cause);
    longjmp(((struct jpeg_errors *)jpeg->err)->escape, 1);
}

static void on_jpeg_warning(struct jpeg_common_struct *jpeg)
{
    (void)jpeg;
}

/* Adobe's programs, which make nearly all such files, store the inks inverted. */
static void cmyk_to_rgba(uint8_t *pixel, size_t count)
{
    for (; count; count--, pixel += 4) {
        for (int k = 0; k < 3; k++)
            pixel[k] = (uint8_t)(pixel[k] * pixel[3] / 255);
        pixel[3] = 255;
    }
}

static void read_jpeg(struct image_decoding *decoding, struct jpeg_decompress_struct *jpeg)
{
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, decoding->bytes, decoding->byte_count);
    jpeg_read_header(jpeg, TRUE);
    if (!make_room(decoding, jpeg->image_width, jpeg->image_height))
        return;
    if (jpeg->out_color_space != JCS_CMYK)
        jpeg->out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(jpeg);
    for (uint32_t y = 0; y < decoding->height; y++)
        jpeg_read_scanlines(jpeg, &(uint8_t *){row_of(decoding, y)}, 1);
    if (jpeg->out_color_space == JCS_CMYK)
        cmyk_to_rgba(decoding->pixels, (size_t)decoding->width * decoding->height);
}

static void decode_jpeg(struct image_decoding *decoding)
{
    struct jpeg_errors errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors.manager), .client_data = decoding};
    errors.manager.error_exit = on_jpeg_error;
    errors.manager.output_message = on_jpeg_warning;
    if (!setjmp(errors.escape))
        read_jpeg(decoding, &jpeg);
    jpeg_destroy_decompress(&jpeg);
}

static void decode_webp(struct image_decoding *decoding)
{
    int width, height;
    if (!WebPGetInfo(decoding->bytes, decoding->byte_count, &width, &height))
        fail(decoding, "it is not a WebP file");
    else if (make_room(decoding, (uint32_t)width, (uint32_t)height) &&
             !WebPDecodeRGBAInto(decoding->bytes, decoding->byte_count, decoding->pixels,
                                 (size_t)width * (size_t)height * 4, width * 4))
        fail(decoding, "its WebP data is damaged, or animated");
}

void decode(struct image_decoding *decoding)
{
    if (decoding->codec == WC_CODEC_PNG)
        decode_png(decoding);
    else if (decoding->codec == WC_CODEC_JPEG)
        decode_jpeg(decoding);
    else if (decoding->codec == WC_CODEC_WEBP)
        decode_webp(decoding);
    else
        fail(decoding, "its codec is unknown");
}
