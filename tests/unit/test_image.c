/* Stored images to mip chains: every way of saving one, damage, limits, and the block formats. */
#include "support/unit.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include <jpeglib.h>
#include <png.h>
#include <webp/encode.h>

#include "base/memory.h"
#include "image/blocks.h"
#include "image/chain.h"

enum {
    WIDTH = 37,
    HEIGHT = 21,
};

/* Smooth, so that lossy codecs come near it. */
static uint8_t shade(size_t x, size_t y, size_t channel)
{
    return (uint8_t)(127.5 + 120 * sin((double)x / (29 + 6 * (double)channel) + (double)y / 31 + 2 * (double)channel));
}

static uint8_t *painted(size_t width, size_t height)
{
    uint8_t *rgba = memory_new(width * height, 4);
    for (size_t i = 0; i < 4 * width * height; i++)
        rgba[i] = shade(i / 4 % width, i / 4 / width, i % 4);
    return rgba;
}

/* `expected` says which of shade()'s channels each of the four has; -1 for 255. Frees the file. */
static void assert_decodes(uint8_t *file, size_t length, const int expected[4], int tolerance)
{
    /* What the file around it declares is wrong, and does not count. */
    struct stored_image image = {WC_CODEC_JPEG, 1, 1, file, length};
    struct error error = {0};
    uint8_t rgba[4 * WIDTH * HEIGHT];
    assert_true(stored_image_measure(&image, &error));
    assert_true(image.width == WIDTH && image.height == HEIGHT && image.has_alpha == (expected[3] >= 0));
    assert_true(stored_image_decode(&image, rgba, &error));
    for (size_t i = 0; i < sizeof rgba; i++) {
        int channel = expected[i % 4];
        int value = channel < 0 ? 255 : shade(i / 4 % WIDTH, i / 4 / WIDTH, (size_t)channel);
        assert_in_range(abs(rgba[i] - value), 0, tolerance);
    }
    /* Cut anywhere, it gives an error that says why, or else it is whole or a progressive JPEG's draft. */
    for (size_t cut = 0; cut < length; cut += cut < 200 ? 1 : 23) {
        image = (struct stored_image){WC_CODEC_PNG, .bytes = memory_copy(file, cut), .length = cut};
        error = (struct error){0};
        if (!stored_image_measure(&image, &error) || !stored_image_decode(&image, rgba, &error))
            assert_true(error.text[0] && !error.is_transient);
        else
            assert_true(cut + 24 >= length || file[0] == 0xFF);
        free((void *)image.bytes);
    }
    free(file);
}

static uint8_t *as_png(int type, int depth, int interlace, size_t *length)
{
    char *file;
    FILE *stream = open_memstream(&file, length);
    png_struct *png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_info *info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_set_IHDR(png, info, WIDTH, HEIGHT, depth, type, interlace, 0, 0);
    png_set_gAMA(png, info, 1);
    png_color palette[256];
    png_byte alphas[256];
    for (int i = 0; i < 256; i++) {
        alphas[i] = (png_byte)i;
        palette[i] = (png_color){alphas[i], alphas[i], alphas[i]};
    }
    if (type == PNG_COLOR_TYPE_PALETTE) {
        png_set_PLTE(png, info, palette, 256);
        png_set_tRNS(png, info, alphas, 256, NULL);
    }
    png_write_info(png, info);
    png_set_packing(png);
    size_t channels = png_get_channels(png, info), bytes = depth == 16 ? 2 : 1;
    for (size_t y = 0, rows = (size_t)png_set_interlace_handling(png) * HEIGHT; y < rows; y++) {
        uint8_t row[WIDTH * 8];
        for (size_t i = 0; i < WIDTH * channels * bytes; i++)
            row[i] = shade(i / bytes / channels, y % HEIGHT, i / bytes % channels) >> (depth < 8 ? 8 - depth : 0);
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    assert_int_equal(fclose(stream), 0);
    return (uint8_t *)file;
}

TEST(a_png_decodes_however_it_was_saved)
{
    static const struct {
        int type, depths[5], expected[4];
    } kinds[] = {
        {PNG_COLOR_TYPE_GRAY, {1, 2, 4, 8, 16}, {0, 0, 0, -1}},
        {PNG_COLOR_TYPE_GRAY_ALPHA, {8, 16}, {0, 0, 0, 1}},
        {PNG_COLOR_TYPE_PALETTE, {8}, {0, 0, 0, 0}},
        {PNG_COLOR_TYPE_RGB, {8, 16}, {0, 1, 2, -1}},
        {PNG_COLOR_TYPE_RGB_ALPHA, {8, 16}, {0, 1, 2, 3}},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (size_t n = 0; n < 10 && kinds[i].depths[n / 2]; n++) {
            size_t length;
            uint8_t *file = as_png(kinds[i].type, kinds[i].depths[n / 2], n % 2, &length);
            assert_decodes(file, length, kinds[i].expected, 255 >> kinds[i].depths[n / 2]);
        }
    }
}

static uint8_t *as_jpeg(J_COLOR_SPACE space, bool is_progressive, bool is_adobes, unsigned long *length)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    uint8_t *file = NULL, row[WIDTH * 4];
    size_t channels = space == JCS_GRAYSCALE ? 1 : space == JCS_CMYK || space == JCS_YCCK ? 4 : 3;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &file, length);
    jpeg.image_width = WIDTH;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = (int)channels;
    jpeg.in_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_CMYK;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, space);
    jpeg_set_quality(&jpeg, 98, TRUE);
    jpeg.write_Adobe_marker = is_adobes;
    jpeg.restart_interval = 2;
    if (is_progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    for (size_t y = 0; y < HEIGHT; y++) {
        for (size_t i = 0; i < WIDTH * channels; i++)
            row[i] = (i % channels == 3 ? 255 : shade(i / channels, y, i % channels)) ^
                     (channels == 4 && !is_adobes ? 255 : 0);
        jpeg_write_scanlines(&jpeg, &(uint8_t *){row}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return file;
}

TEST(a_jpeg_decodes_however_it_was_saved)
{
    static const struct {
        J_COLOR_SPACE space;
        bool is_adobes;
    } kinds[] = {{JCS_GRAYSCALE}, {JCS_YCbCr}, {JCS_RGB, true}, {JCS_CMYK}, {JCS_CMYK, true}, {JCS_YCCK, true}};
    for (size_t n = 0; n < 2 * COUNT_OF(kinds); n++) {
        unsigned long length;
        uint8_t *file = as_jpeg(kinds[n / 2].space, n % 2, kinds[n / 2].is_adobes, &length);
        assert_decodes(file, length, n < 2 ? (int[]){0, 0, 0, -1} : (int[]){0, 1, 2, -1}, 10);
    }
}

TEST(a_jpeg_that_lacks_rows_is_refused_and_one_that_lacks_only_its_end_marker_is_not)
{
    unsigned long length;
    uint8_t *file = as_jpeg(JCS_YCbCr, false, false, &length), rgba[4 * WIDTH * HEIGHT];
    struct stored_image image = {WC_CODEC_JPEG, .bytes = file, .length = length - 2};
    struct error error;
    assert_true(stored_image_measure(&image, &error) && stored_image_decode(&image, rgba, &error));
    image.length -= 30;
    assert_false(stored_image_decode(&image, rgba, &error));
    assert_contains(error.text, "JPEG data");
    free(file);
}

TEST(a_webp_decodes_however_it_was_saved)
{
    uint8_t *rgba = painted(WIDTH, HEIGHT), *file;
    size_t length = WebPEncodeLosslessRGBA(rgba, WIDTH, HEIGHT, 4 * WIDTH, &file);
    assert_decodes(file, length, (int[]){0, 1, 2, 3}, 0);
    length = WebPEncodeRGBA(rgba, WIDTH, HEIGHT, 4 * WIDTH, 98, &file);
    assert_decodes(file, length, (int[]){0, 1, 2, 3}, 12);
    free(rgba);
}

TEST(the_limits_are_exact_and_need_only_the_header)
{
    static const uint32_t sizes[][3] = {{16384, 4096, true}, {8192, 8192, true}, {16385, 1}, {1, 16385}, {8192, 8193}};
    unsigned long length;
    uint8_t *file = as_jpeg(JCS_GRAYSCALE, false, false, &length), *frame = memmem(file, length, "\xFF\xC0", 2);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        memcpy(frame + 5, (uint8_t[]){sizes[i][1] >> 8, sizes[i][1] & 255, sizes[i][0] >> 8, sizes[i][0] & 255}, 4);
        struct error error;
        assert_int_equal(
            stored_image_measure(&(struct stored_image){WC_CODEC_JPEG, .bytes = file, .length = length}, &error),
            sizes[i][2]);
        if (!sizes[i][2])
            assert_contains(error.text, "16384 texels a side and 67108864 in all");
    }
    free(file);
}

/* ---- Blocks ---- */

static uint8_t *random_bytes(size_t count)
{
    uint8_t *bytes = memory_new(count, 1);
    for (uint64_t seed = 0; seed < count;) {
        uint8_t *byte = &bytes[seed];
        *byte = (uint8_t)random_below(&seed, 256);
    }
    return bytes;
}

/* The hash is of what Mesa 22.3 makes of the same blocks, which have every mode and partition. */
TEST(bc7_decodes_as_a_gpu_driver_has_it)
{
    const size_t count = 9 * 1024;
    uint8_t *blocks = random_bytes(16 * count), *rgba = memory_new(count, 64);
    for (size_t i = 0; i < count; i++)
        blocks[16 * i] = (uint8_t)((blocks[16 * i] | 1) << i % 9);
    bc_decode(7, blocks, 4, 4 * count, rgba);
    assert_int_equal(hash_bytes(0, rgba, 64 * count), 0x7006356e67dae832);
    free(rgba);
    free(blocks);
}

TEST(bc1_to_bc5_decode_to_their_palettes)
{
    /* The first four texels take indices 0 to 3 of a colour, and 1, 2, 6 and 7 of a channel. */
#define RED_TO_BLUE "\x00\xF8\x1F\x00\xE4\0\0\0"
#define BLUE_TO_RED "\x1F\x00\x00\xF8\xE4\0\0\0"
#define FALLING "\x46\x00\x91\x0F\0\0\0\0"
#define RISING "\x0A\x3C\x91\x0F\0\0\0\0"
    static const struct {
        uint32_t format;
        const char *block;
        uint8_t rgba[16];
    } cases[] = {
        {1, RED_TO_BLUE, {255, 0, 0, 255, 0, 0, 255, 255, 170, 0, 85, 255, 85, 0, 170, 255}},
        {1, BLUE_TO_RED, {0, 0, 255, 255, 255, 0, 0, 255, 127, 0, 127, 255, 0, 0, 0, 0}},
        {2, "\x10\xF8\0\0\0\0\0\0" BLUE_TO_RED, {0, 0, 255, 0, 255, 0, 0, 17, 85, 0, 170, 136, 170, 0, 85, 255}},
        {3, FALLING RED_TO_BLUE, {255, 0, 0, 0, 0, 0, 255, 60, 170, 0, 85, 20, 85, 0, 170, 10}},
        {4, RISING, {60, 60, 60, 255, 20, 20, 20, 255, 0, 0, 0, 255, 255, 255, 255, 255}},
        {5, RISING FALLING, {60, 0, 0, 255, 20, 60, 0, 255, 0, 20, 0, 255, 255, 10, 0, 255}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint8_t rgba[16];
        bc_decode(cases[i].format, (const uint8_t *)cases[i].block, 4, 1, rgba);
        assert_memory_equal(rgba, cases[i].rgba, sizeof rgba);
    }
}

/* ---- Chains ---- */

/* The chain's bytes, for free(). */
static uint8_t *build(struct mip_chain *chain, struct stored_image stored, struct image_usage usage, uint32_t halvings,
                      bool is_compressed)
{
    struct error error;
    assert_true(stored_image_measure(&stored, &error));
    *chain = mip_chain_plan(&stored, &usage, halvings, is_compressed);
    uint8_t *out = memory_new(chain->bytes, 1);
    assert_true(mip_chain_write(chain, out, &error));
    return out;
}

TEST(the_format_follows_the_use_and_any_size_becomes_whole_blocks_that_look_the_same)
{
    static const struct {
        struct image_usage usage;
        uint32_t format, block_format, channels;
    } uses[] = {
        {{.is_colour = true}, WC_TEXELS_BC1, 1, 3},
        {{.is_colour = true, .is_blended = true}, WC_TEXELS_BC3, 3, 4},
        {{.is_normals = true}, WC_TEXELS_BC5, 5, 0},
        {{.is_normals = true, .is_orm = true}, WC_TEXELS_BC1, 1, 3},
        {{0}, WC_TEXELS_BC3, 3, 4},
    };
    static const uint32_t sizes[][5] = {{64, 32, 64, 32, 7}, {63, 41, 64, 44, 7}, {1100, 1, 1100, 4, 11}};
    for (size_t n = 0; n < COUNT_OF(uses) * COUNT_OF(sizes); n++) {
        const uint32_t *size = sizes[n % COUNT_OF(sizes)], use = (uint32_t)(n / COUNT_OF(sizes));
        uint8_t *rgba = painted(size[0], size[1]), *back = memory_new((size_t)size[2] * size[3], 4);
        struct mip_chain chain;
        uint8_t *out =
            build(&chain, (struct stored_image){WC_CODEC_RGBA8, size[0], size[1], rgba, (size_t)4 * size[0] * size[1]},
                  uses[use].usage, 0, true);
        assert_int_equal(chain.format, uses[use].format);
        assert_memory_equal(((uint32_t[]){chain.width, chain.height, chain.mip_count}), size + 2, 12);
        wc_mip last = mip_chain_mip(&chain, chain.mip_count - 1);
        assert_true(last.width == 1 && last.height == 1 && last.row_count == 1);
        assert_int_equal(last.byte_count, chain.format == WC_TEXELS_BC1 ? 8 : 16);
        bc_decode(uses[use].block_format, out, size[2], size[3], back);
        for (size_t i = 0; i < (size_t)size[2] * size[3]; i++)
            for (size_t k = 0; k < uses[use].channels; k++) {
                size_t x = (2 * (i % size[2]) + 1) * size[0] / size[2], y = (2 * (i / size[2]) + 1) * size[1] / size[3];
                assert_in_range(abs(back[4 * i + k] - shade(x / 2, y / 2, k)), 0, 18);
            }
        free(out);
        free(back);
        free(rgba);
    }
}

/* Mips of over 256 x 256 are made in place, and smaller ones as floats. */
TEST(a_large_image_looks_the_same_at_every_mip_and_keeps_its_coverage)
{
    enum {
        WIDE = 613,
        HIGH = 530,
    };
    uint8_t *rgba = painted(WIDE, HIGH), *back = memory_new((size_t)(WIDE + 3) * (HIGH + 3), 4);
    for (size_t i = 0; i < (size_t)WIDE * HIGH; i++)
        rgba[4 * i + 3] = hash_number(0, i) % 100 < 20 ? 255 : 0;
    struct mip_chain chain;
    uint8_t *out = build(&chain, (struct stored_image){WC_CODEC_RGBA8, WIDE, HIGH, rgba, (size_t)4 * WIDE * HIGH},
                         (struct image_usage){.is_colour = true, .cutout = 0.5f}, 0, true);
    for (uint32_t index = 0; index < 3; index++) {
        wc_mip mip = mip_chain_mip(&chain, index);
        size_t count = (size_t)mip.width * mip.height, passing = 0;
        bc_decode(3, out + mip.bytes, mip.width, mip.height, back);
        for (size_t i = 0; i < count; i++) {
            size_t x = (2 * (i % mip.width) + 1) * WIDE / mip.width, y = (2 * (i / mip.width) + 1) * HIGH / mip.height;
            assert_in_range(abs(back[4 * i + 1] - shade(x / 2, y / 2, 1)), 0, 24);
            passing += back[4 * i + 3] >= 128;
        }
        assert_in_range(100 * passing / count, 16, 24);
    }
    free(out);
    free(back);
    free(rgba);
}

TEST(a_palette_keeps_every_texel)
{
    uint8_t *rgba = random_bytes((size_t)4 * 32 * 32);
    struct mip_chain chain;
    uint8_t *out =
        build(&chain, (struct stored_image){WC_CODEC_RGBA8, 32, 32, rgba, 4096}, (struct image_usage){0}, 0, true);
    assert_int_equal(chain.format, WC_TEXELS_RGBA8);
    assert_memory_equal(out, rgba, 4096);
    free(out);
    free(rgba);
}

TEST(stored_blocks_are_copied_if_they_will_do_and_else_made_again)
{
    enum {
        LENGTH = 16 + 2 * 128 * 128
    };
    uint32_t *head = (uint32_t *)random_bytes(LENGTH);
    const struct stored_image stored = {WC_CODEC_BC, 128, 128, (uint8_t *)head, LENGTH};
    for (uint32_t n = 0; n < 4 * 8; n++) {
        uint32_t format = head[0] = n / 4, halvings = n % 2, mip_count = head[2] = n & 2 ? 8 : 1;
        if (!bc_is_known(format))
            continue;
        struct mip_chain chain;
        uint8_t *out = build(&chain, stored, (struct image_usage){.is_normals = format == 5}, halvings, true);
        const uint8_t *tail = stored.bytes + 16 + halvings * bc_bytes(format, 128, 128);
        assert_int_equal(chain.mip_count, 8 - halvings);
        assert_int_equal(!memcmp(out, tail, chain.bytes), mip_count == 8 && format % 2 && format != 7);
        free(out);
    }
    free(head);
}

TEST(normals_stored_without_z_get_it)
{
    /* x = 0.6 and y = 0. */
    const uint8_t bytes[32] = {5, [8] = 1, [16] = 204, [24] = 128};
    struct mip_chain chain;
    uint8_t *out = build(&chain, (struct stored_image){WC_CODEC_BC, 4, 4, bytes, sizeof bytes},
                         (struct image_usage){.is_normals = true}, 0, false);
    for (size_t at = 0; at < chain.bytes; at += 4)
        assert_true(out[at] == 204 && out[at + 1] == 128 && abs(out[at + 2] - 229) <= 1);
    free(out);
}

/* ---- Memory ---- */

static unsigned long allocations_left; /* the one that brings this to 0 fails */

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */
#define ALLOCATOR(name, parameters, ...)                                                   \
    void *__libc_##name parameters;                                                        \
    __attribute__((weak)) void *__interceptor_##name parameters;                           \
    __attribute__((no_sanitize("address", "thread", "undefined"))) void *name parameters   \
    {                                                                                      \
        if (allocations_left && !--allocations_left)                                       \
            return errno = ENOMEM, NULL;                                                   \
        return (__interceptor_##name ? __interceptor_##name : __libc_##name)(__VA_ARGS__); \
    }

ALLOCATOR(malloc, (size_t bytes), bytes)
ALLOCATOR(calloc, (size_t items, size_t bytes), items, bytes)
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */

/* Frees the file. */
static void assert_outlasts_each_failed_allocation(uint8_t *file, size_t length)
{
    const struct stored_image stored = {WC_CODEC_PNG, .bytes = file, .length = length};
    struct mip_chain chain;
    uint8_t *whole = build(&chain, stored, (struct image_usage){0}, 0, false), *out = memory_new(chain.bytes, 1);
    unsigned long failing = 0, left = 0;
    while (!left) {
        struct stored_image image = stored;
        struct error error = {0};
        allocations_left = ++failing;
        bool is_built = stored_image_measure(&image, &error) && mip_chain_write(&chain, out, &error);
        left = allocations_left;
        allocations_left = 0;
        assert_true(is_built ? !memcmp(out, whole, chain.bytes) : error.is_transient);
    }
    assert_true(failing > chain.mip_count + 1);
    free(out);
    free(whole);
    free(file);
}

TEST(any_failed_allocation_is_transient)
{
    uint8_t *rgba = painted(WIDTH, HEIGHT), *file;
    size_t length = WebPEncodeLosslessRGBA(rgba, WIDTH, HEIGHT, 4 * WIDTH, &file);
    assert_outlasts_each_failed_allocation(file, length);
    length = WebPEncodeRGBA(rgba, WIDTH, HEIGHT, 4 * WIDTH, 80, &file);
    assert_outlasts_each_failed_allocation(file, length);
    file = as_png(PNG_COLOR_TYPE_PALETTE, 8, 1, &length);
    assert_outlasts_each_failed_allocation(file, length);
    file = as_jpeg(JCS_YCbCr, true, false, &length);
    assert_outlasts_each_failed_allocation(file, length);
    free(rgba);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_png_decodes_however_it_was_saved),
        cmocka_unit_test(a_jpeg_decodes_however_it_was_saved),
        cmocka_unit_test(a_jpeg_that_lacks_rows_is_refused_and_one_that_lacks_only_its_end_marker_is_not),
        cmocka_unit_test(a_webp_decodes_however_it_was_saved),
        cmocka_unit_test(the_limits_are_exact_and_need_only_the_header),
        cmocka_unit_test(bc7_decodes_as_a_gpu_driver_has_it),
        cmocka_unit_test(bc1_to_bc5_decode_to_their_palettes),
        cmocka_unit_test(the_format_follows_the_use_and_any_size_becomes_whole_blocks_that_look_the_same),
        cmocka_unit_test(a_large_image_looks_the_same_at_every_mip_and_keeps_its_coverage),
        cmocka_unit_test(a_palette_keeps_every_texel),
        cmocka_unit_test(stored_blocks_are_copied_if_they_will_do_and_else_made_again),
        cmocka_unit_test(normals_stored_without_z_get_it),
        cmocka_unit_test(any_failed_allocation_is_transient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
