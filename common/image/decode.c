/* Each library has one function here, which reads the header and, if it has somewhere to put them, the texels. */
#include "image/decode.h"

#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jerror.h>
#include <jpeglib.h>
#include <png.h>
#include <webp/decode.h>

#include "base/memory.h"
#include "image/blocks.h"

enum {
    /* Encoders write about ten. Each is a pass over the whole image, however few bytes it has. */
    MAX_JPEG_SCANS = 100,
    WEBP_LOSSY = 1, /* as WebPBitstreamFeatures.format has it */
};

struct image_reading {
    struct stored_image image;
    uint8_t *rgba; /* NULL to stop after the header */
    size_t read_bytes;
    struct error *error;
    jmp_buf escape;
};

static _Noreturn void give_up(struct image_reading *reading, const char *format, const char *cause)
{
    error_set(reading->error, "its %s data cannot be decoded: %s", format, cause);
    longjmp(reading->escape, 1);
}

static uint8_t *row_of(const struct image_reading *reading, uint32_t y)
{
    return reading->rgba + (size_t)y * reading->image.width * 4;
}

/* ---- PNG ---- */

static void on_png_read(png_struct *png, png_byte *out, size_t count)
{
    struct image_reading *reading = png_get_io_ptr(png);
    if (count > reading->image.length - reading->read_bytes)
        png_error(png, "it is cut short");
    memcpy(out, reading->image.bytes + reading->read_bytes, count);
    reading->read_bytes += count;
}

static void on_png_error(png_struct *png, const char *cause)
{
    give_up(png_get_error_ptr(png), "PNG", cause);
}

static void on_png_warning(UNUSED png_struct *png, UNUSED const char *cause)
{
}

/* Not libpng's simple interface, which applies gamma chunks and so would bend normal maps. */
static bool try_png(struct image_reading *reading, png_struct *png, png_info *info)
{
    if (setjmp(reading->escape))
        return false;
    png_set_error_fn(png, reading, on_png_error, on_png_warning);
    png_set_read_fn(png, reading, on_png_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Texts and profiles may inflate to any size. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    if (!reading->rgba)
        png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_read_info(png, info);
    reading->image.width = png_get_image_width(png, info);
    reading->image.height = png_get_image_height(png, info);
    reading->image.has_alpha =
        png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS);
    if (!reading->rgba)
        return true;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t y = 0; y < reading->image.height; y++)
            png_read_row(png, row_of(reading, y), NULL);
    return true;
}

static bool read_png(struct image_reading *reading)
{
    png_struct *png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, on_png_warning);
    png_info *info = png_create_info_struct(png);
    bool is_read = info ? try_png(reading, png, info) : FAIL(reading->error, "libpng cannot start");
    png_destroy_read_struct(&png, &info, NULL);
    return is_read;
}

/* ---- JPEG ---- */

static void on_jpeg_error(struct jpeg_common_struct *jpeg)
{
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    give_up(jpeg->client_data, "JPEG", cause);
}

/* After these libjpeg would make up the texels that it lacks. Its other warnings are of harmless oddities. */
static void on_jpeg_warning(struct jpeg_common_struct *jpeg, UNUSED int level)
{
    int code = jpeg->err->msg_code;
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
        on_jpeg_error(jpeg);
}

static void on_jpeg_progress(struct jpeg_common_struct *jpeg)
{
    if (((struct jpeg_decompress_struct *)jpeg)->input_scan_number > MAX_JPEG_SCANS)
        give_up(jpeg->client_data, "JPEG", "it has more than 100 scans");
}

/* Adobe's programs store the inks inverted, and mark their files. */
static void cmyk_to_rgba(uint8_t *texel, size_t count, bool is_inverted)
{
    unsigned flip = is_inverted ? 0 : 255;
    for (; count; count--, texel += 4) {
        for (int k = 0; k < 3; k++)
            texel[k] = (uint8_t)(((texel[k] ^ flip) * (texel[3] ^ flip) + 127) / 255);
        texel[3] = 255;
    }
}

static bool try_jpeg(struct image_reading *reading, struct jpeg_decompress_struct *jpeg,
                     struct jpeg_progress_mgr *progress)
{
    if (setjmp(reading->escape))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg->progress = progress;
    jpeg_mem_src(jpeg, reading->image.bytes, reading->image.length);
    jpeg_read_header(jpeg, TRUE);
    reading->image.width = jpeg->image_width;
    reading->image.height = jpeg->image_height;
    /* Every coefficient is kept until the last scan. */
    reading->image.decoder_bytes = jpeg_has_multiple_scans(jpeg) ? sizeof(JCOEF) * (uint32_t)jpeg->num_components : 0;
    if (!reading->rgba)
        return true;
    if (jpeg->out_color_space != JCS_CMYK)
        jpeg->out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(jpeg);
    for (uint32_t y = 0; y < jpeg->image_height; y++)
        jpeg_read_scanlines(jpeg, &(uint8_t *){row_of(reading, y)}, 1);
    if (jpeg->out_color_space == JCS_CMYK)
        cmyk_to_rgba(reading->rgba, (size_t)jpeg->image_width * jpeg->image_height, jpeg->saw_Adobe_marker);
    return true;
}

static bool read_jpeg(struct image_reading *reading)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = reading};
    errors.error_exit = on_jpeg_error;
    errors.emit_message = on_jpeg_warning;
    bool is_read = try_jpeg(reading, &jpeg, &(struct jpeg_progress_mgr){.progress_monitor = on_jpeg_progress});
    jpeg_destroy_decompress(&jpeg);
    return is_read;
}

/* ---- The rest ---- */

/* This takes the place of libwebp's own allocator. Debian 12's libwebp follows a stray pointer when one of its small
 * Huffman tables cannot be allocated, so small allocations wait for memory, as ours do. */
void *WebPSafeMalloc(uint64_t count, size_t item_bytes);

void *WebPSafeMalloc(uint64_t count, size_t item_bytes)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes))
        return NULL;
    return bytes <= 4 * KIB ? memory_allocate(bytes) : malloc(bytes);
}

static bool read_webp(struct image_reading *reading)
{
    struct stored_image *image = &reading->image;
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(image->bytes, image->length, &features) != VP8_STATUS_OK)
        return FAIL(reading->error, "its WebP header is damaged");
    if (features.has_animation)
        return FAIL(reading->error, "it is an animated WebP");
    image->width = (uint32_t)features.width;
    image->height = (uint32_t)features.height;
    image->has_alpha = features.has_alpha;
    /* A lossless image is decoded whole, with its transforms, before it is copied out. So is a lossy one's alpha. */
    image->decoder_bytes = features.format != WEBP_LOSSY || features.has_alpha ? 6 : 0;
    return !reading->rgba ||
           WebPDecodeRGBAInto(image->bytes, image->length, reading->rgba, (size_t)4 * image->width * image->height,
                              4 * features.width) ||
           FAIL(reading->error, "its WebP data is damaged or cut short");
}

uint32_t image_codec_of(const uint8_t *bytes, size_t length)
{
    if (length < 4)
        return 0;
    return !memcmp(bytes, "\x89PNG", 4)    ? WC_CODEC_PNG
           : !memcmp(bytes, "\xFF\xD8", 2) ? WC_CODEC_JPEG
           : !memcmp(bytes, "RIFF", 4)     ? WC_CODEC_WEBP
                                           : 0;
}

static bool read_encoded(struct image_reading *reading)
{
    /* libwebp reports some failed allocations as damage, so errno tells for all three. */
    errno = 0;
    uint32_t codec = image_codec_of(reading->image.bytes, reading->image.length);
    bool is_read = codec == WC_CODEC_PNG    ? read_png(reading)
                   : codec == WC_CODEC_JPEG ? read_jpeg(reading)
                   : codec == WC_CODEC_WEBP ? read_webp(reading)
                                            : FAIL(reading->error, "it is not PNG, JPEG or WebP");
    return is_read || (errno == ENOMEM && FAIL_TRANSIENT(reading->error, "there is no memory to decode it"));
}

static bool measure_blocks(struct stored_image *image, struct error *error)
{
    struct {
        uint32_t format, flags, mip_count, spare;
    } head;
    if (image->length < sizeof head)
        return FAIL(error, "it is cut short");
    memcpy(&head, image->bytes, sizeof head);
    if (!bc_is_known(head.format))
        return FAIL(error, "its blocks are BC%u, and not BC1 to BC5 or BC7", head.format);
    if (!head.mip_count || head.mip_count > image_mip_count(image->width, image->height))
        return FAIL(error, "it claims %u mips at %u x %u", head.mip_count, image->width, image->height);
    image->bytes += sizeof head;
    image->length -= sizeof head;
    image->block_format = head.format;
    image->mip_count = head.mip_count;
    image->has_alpha = head.format != 4 && head.format != 5;
    uint64_t bytes = 0;
    for (uint32_t mip = 0; mip < head.mip_count; mip++)
        bytes += bc_bytes(head.format, image_mip_side(image->width, mip), image_mip_side(image->height, mip));
    return bytes <= image->length || FAIL(error, "it is cut short");
}

bool stored_image_measure(struct stored_image *image, struct error *error)
{
    if (image->codec < WC_CODEC_PNG || image->codec > WC_CODEC_BC)
        return FAIL(error, "its codec, %u, is unknown", image->codec);
    if (image->codec < WC_CODEC_RGBA8) {
        struct image_reading reading = {*image, .error = error};
        if (!read_encoded(&reading))
            return false;
        *image = reading.image;
    }
    uint64_t texels = (uint64_t)image->width * image->height;
    if (!texels || texels > IMAGE_MAX_TEXELS || max_u64(image->width, image->height) > IMAGE_MAX_SIDE_PX)
        return FAIL(error, "it is %u x %u, and an image may have 1 to %d texels a side and %d in all", image->width,
                    image->height, IMAGE_MAX_SIDE_PX, IMAGE_MAX_TEXELS);
    if (image->codec == WC_CODEC_BC)
        return measure_blocks(image, error);
    image->has_alpha |= image->codec == WC_CODEC_RGBA8;
    return image->codec != WC_CODEC_RGBA8 || image->length >= 4 * texels || FAIL(error, "it is cut short");
}

void stored_image_drop_mip(struct stored_image *image)
{
    assert(image->mip_count > 1);
    size_t bytes = bc_bytes(image->block_format, image->width, image->height);
    image->bytes += bytes;
    image->length -= bytes;
    image->width = image_mip_side(image->width, 1);
    image->height = image_mip_side(image->height, 1);
    image->mip_count--;
}

bool stored_image_decode(const struct stored_image *image, uint8_t *rgba, struct error *error)
{
    if (image->codec == WC_CODEC_BC)
        bc_decode(image->block_format, image->bytes, image->width, image->height, rgba);
    else if (image->codec == WC_CODEC_RGBA8)
        memcpy(rgba, image->bytes, (size_t)4 * image->width * image->height);
    else
        return read_encoded(&(struct image_reading){*image, rgba, .error = error});
    return true;
}
