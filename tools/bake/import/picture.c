#include "bake/import/picture.h"

#include <limits.h>
#include <png.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <string.h>

#include "base/vector.h"
#include "image/decode.h"

enum {
    JPEG_QUALITY = 95,
    /* A blank PNG of one bit a pixel comes nearest. stb would make up the pixels that a file only claims. */
    MOST_TEXELS_PER_BYTE = 8 * 1032,
    DDS_HEAD_BYTES = 128,
    DDS_LONG_HEAD_BYTES = 148,
    BC_HEAD_BYTES = 16,
    LONGEST_SIDE_PX = 1 << 15,
};

static uint32_t u32_at(const uint8_t *bytes, size_t offset)
{
    uint32_t number;
    memcpy(&number, bytes + offset, sizeof number);
    return number;
}

static bool read_dds(struct encoded_picture *picture, const uint8_t *bytes, size_t length, struct error *error)
{
    /* A file names its kind by four letters, or by "DX10" and one of three numbers, of which the last is for sRGB. */
    static const struct {
        char letters[5];
        uint32_t first_number, format;
    } kinds[] = {{"DXT1", 70, 1}, {"DXT3", 73, 2}, {"DXT5", 76, 3}, {"ATI1", 79, 4}, {"ATI2", 82, 5}, {"BC7 ", 97, 7}};
    bool is_long = length >= DDS_LONG_HEAD_BYTES && !memcmp(bytes + 84, "DX10", 4);
    uint32_t format = 0, is_srgb = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint32_t variant = is_long ? u32_at(bytes, DDS_HEAD_BYTES) - kinds[i].first_number : 2;
        bool has_colours = kinds[i].format != 4 && kinds[i].format != 5;
        if (is_long ? variant < 2u + has_colours : !memcmp(bytes + 84, kinds[i].letters, 4)) {
            format = kinds[i].format;
            is_srgb = is_long && variant == 2;
        }
    }
    if (!format)
        return FAIL(error, "it is a DDS file with none of BC1 to BC5 and BC7");
    uint32_t width = u32_at(bytes, 16), height = u32_at(bytes, 12), levels = 0;
    size_t start = is_long ? DDS_LONG_HEAD_BYTES : DDS_HEAD_BYTES, end = start;
    if (!width || !height || width > LONGEST_SIDE_PX || height > LONGEST_SIDE_PX)
        return FAIL(error, "it claims to be %u by %u pixels", width, height);
    for (; levels < max_u64(1, u32_at(bytes, 28)) && (width | height) >> levels; levels++)
        end += (max_u64(1, width >> levels) + 3) / 4 * ((max_u64(1, height >> levels) + 3) / 4) *
               (format == 1 || format == 4 ? 8 : 16);
    if (end > length)
        return FAIL(error, "it is cut short");
    *picture = (struct encoded_picture){WC_CODEC_BC, width, height, memory_new(BC_HEAD_BYTES + end - start, 1),
                                        BC_HEAD_BYTES + end - start};
    memcpy(picture->bytes, (const uint32_t[]){format, is_srgb, levels, 0}, BC_HEAD_BYTES);
    memcpy(picture->bytes + BC_HEAD_BYTES, bytes + start, end - start);
    return true;
}

bool picture_from_pixels(struct encoded_picture *picture, const void *pixels, uint32_t width, uint32_t height,
                         uint32_t format, struct error *error)
{
    png_image image = {.version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = format};
    png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
    uint8_t *bytes = memory_new(length, 1);
    if (!png_image_write_to_memory(&image, bytes, &length, 0, pixels, 0, NULL)) {
        free(bytes);
        return FAIL(error, "cannot encode it as PNG: %s", image.message);
    }
    *picture = (struct encoded_picture){WC_CODEC_PNG, width, height, memory_resize(bytes, length, 1), length};
    return true;
}

static bool convert(struct encoded_picture *picture, const uint8_t *bytes, int length, struct error *error)
{
    static const uint32_t formats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
    int width, height, channels;
    if (stbi_info_from_memory(bytes, length, &width, &height, NULL) &&
        (width < 1 ||
         llabs(height) * width > (long long)min_u64(MOST_PICTURE_TEXELS, MOST_TEXELS_PER_BYTE * (uint64_t)length)))
        return FAIL(error, "it claims to be %d by %d pixels", width, height);
    uint8_t *pixels = stbi_load_from_memory(bytes, length, &width, &height, &channels, 0);
    if (!pixels)
        return FAIL(error, "it is damaged, or not PNG, JPEG, WebP, DDS, TGA, BMP, GIF, PSD or PNM");
    bool converted =
        picture_from_pixels(picture, pixels, (uint32_t)width, (uint32_t)height, formats[channels - 1], error);
    stbi_image_free(pixels);
    return converted;
}

bool picture_from_file(struct encoded_picture *picture, const uint8_t *bytes, size_t length, struct error *error)
{
    if (length < 4 || length > INT_MAX)
        return FAIL(error, "it is %zu bytes long", length);
    if (length >= DDS_HEAD_BYTES && !memcmp(bytes, "DDS ", 4))
        return read_dds(picture, bytes, length, error);
    if (!memcmp(bytes, "\xABKTX", 4))
        return FAIL(error, "it is KTX, which cannot be decoded here; convert it to PNG with `ktx extract`");
    uint32_t codec = image_codec_of(bytes, length);
    if (!codec)
        return convert(picture, bytes, (int)length, error);
    /* One that is too large to decode is still kept. */
    struct stored_image image = {codec, .bytes = bytes, .length = length};
    if (!stored_image_measure(&image, error) && !image.width)
        return false;
    *picture = (struct encoded_picture){codec, image.width, image.height};
    picture->bytes = memory_copy(bytes, length);
    picture->length = length;
    return true;
}

typedef VECTOR(uint8_t) byte_vector;

static void append_bytes(void *context, void *bytes, int length)
{
    byte_vector *out = context;
    VECTOR_RESERVE(out, out->count + (size_t)length);
    memcpy(out->items + out->count, bytes, (size_t)length);
    out->count += (size_t)length;
}

struct encoded_picture picture_as_jpeg(const uint8_t *pixels, uint32_t width, uint32_t height, int channels,
                                       int quality)
{
    byte_vector jpeg = {0};
    stbi_write_jpg_to_func(append_bytes, &jpeg, (int)width, (int)height, channels, pixels, quality);
    return (struct encoded_picture){WC_CODEC_JPEG, width, height, jpeg.items, jpeg.count};
}

bool picture_from_rgba(struct encoded_picture *picture, uint8_t *pixels, uint32_t width, uint32_t height,
                       bool may_be_lossy, struct error *error)
{
    size_t count = (size_t)width * height;
    for (size_t i = 0; i < count; i++)
        if (pixels[4 * i + 3] < 255)
            return picture_from_pixels(picture, pixels, width, height, PNG_FORMAT_RGBA, error);
    for (size_t i = 0; i < count; i++)
        memmove(pixels + 3 * i, pixels + 4 * i, 3);
    if (!may_be_lossy)
        return picture_from_pixels(picture, pixels, width, height, PNG_FORMAT_RGB, error);
    *picture = picture_as_jpeg(pixels, width, height, 3, JPEG_QUALITY);
    return true;
}

static bool is_within_limits(const struct encoded_picture *picture)
{
    uint64_t texels = (uint64_t)picture->width * picture->height;
    return texels <= MOST_PICTURE_TEXELS && max_u64(picture->width, picture->height) <= IMAGE_MAX_SIDE_PX &&
           (picture->codec == WC_CODEC_WEBP || texels <= MOST_TEXELS_PER_BYTE * picture->length);
}

bool picture_can_remake(const struct encoded_picture *picture)
{
    return picture->codec != WC_CODEC_BC && is_within_limits(picture);
}

uint8_t *picture_decode(const struct encoded_picture *picture)
{
    struct stored_image image = {picture->codec, picture->width, picture->height, picture->bytes, picture->length};
    struct error ignored;
    if (!is_within_limits(picture) || !stored_image_measure(&image, &ignored))
        return NULL;
    uint8_t *pixels = memory_new((size_t)image.width * image.height, 4);
    if (stored_image_decode(&image, pixels, &ignored))
        return pixels;
    free(pixels);
    return NULL;
}
