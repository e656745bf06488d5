/* How an image's smaller levels are filtered. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/hash.h"
#include "base/memory.h"
#include "image/mipmap.h"

/* The next level's texels, for free(). */
static uint8_t *halve(struct mipmap *mipmap)
{
    assert_true(mipmap_resize(mipmap, (mipmap->width + 1) / 2, (mipmap->height + 1) / 2));
    uint8_t *rgba = memory_new((size_t)mipmap->width * mipmap->height, 4);
    mipmap_write(mipmap, rgba);
    return rgba;
}

static void assert_halves_to(const uint8_t left[4], const uint8_t right[4], struct mipmap_filter filter,
                             const uint8_t expected[4])
{
    uint8_t rgba[8];
    memcpy(mempcpy(rgba, left, 4), right, 4);
    struct mipmap mipmap = mipmap_start(rgba, 2, 1, filter);
    uint8_t *pixel = halve(&mipmap);
    for (int k = 0; k < 4; k++)
        assert_in_range(abs(pixel[k] - expected[k]), 0, 1);
    free(pixel);
    mipmap_free(&mipmap);
}

#define RGBA(...) ((const uint8_t[]){__VA_ARGS__})

static void colours_are_averaged_as_light_and_data_as_it_is(UNUSED void **state)
{
    const uint8_t *black = RGBA(0, 0, 0, 255), *white = RGBA(255, 255, 255, 255);
    assert_halves_to(black, white, (struct mipmap_filter){TEXELS_SRGB}, RGBA(188, 188, 188, 255));
    assert_halves_to(black, white, (struct mipmap_filter){TEXELS_LINEAR}, RGBA(128, 128, 128, 255));
}

static void a_clear_texel_lends_no_colour_unless_alpha_is_ignored(UNUSED void **state)
{
    const uint8_t *leaf = RGBA(100, 200, 100, 255), *clear = RGBA(0, 0, 0, 0);
    assert_halves_to(leaf, clear, (struct mipmap_filter){TEXELS_SRGB, .has_alpha = true}, RGBA(100, 200, 100, 128));
    assert_halves_to(leaf, clear, (struct mipmap_filter){TEXELS_SRGB}, RGBA(71, 146, 71, 255));
}

static void normals_keep_a_length_of_one(UNUSED void **state)
{
    /* 45 degrees to either side. */
    assert_halves_to(RGBA(218, 128, 218, 255), RGBA(37, 128, 218, 255), (struct mipmap_filter){TEXELS_NORMALS},
                     RGBA(128, 128, 255, 255));
}

static void every_shade_comes_back_as_it_was(UNUSED void **state)
{
    for (int i = 0; i < 256; i++) {
        uint8_t shade = (uint8_t)i, rgba[8] = {shade, shade, shade, 255, shade, shade, shade, 255};
        struct mipmap mipmap = mipmap_start(rgba, 2, 1, (struct mipmap_filter){TEXELS_SRGB});
        uint8_t *pixel = halve(&mipmap);
        assert_memory_equal(pixel, rgba, 4);
        free(pixel);
        mipmap_free(&mipmap);
    }
}

static void an_odd_side_loses_no_texel_and_does_not_shift(UNUSED void **state)
{
    uint8_t rgba[5 * 4] = {250, [16] = 250};
    struct mipmap mipmap = mipmap_start(rgba, 5, 1, (struct mipmap_filter){TEXELS_LINEAR});
    uint8_t *pixels = halve(&mipmap);
    assert_int_equal(mipmap.width, 3);
    assert_memory_equal(RGBA(pixels[0], pixels[4], pixels[8]), RGBA(150, 0, 150), 3);
    free(pixels);
    mipmap_free(&mipmap);
}

/* Plain averaging would leave nothing of it after two halvings. */
static void thin_foliage_keeps_its_coverage(UNUSED void **state)
{
    const size_t side = 256;
    uint8_t *rgba = memory_new(side * side, 4);
    for (size_t i = 0; i < side * side; i++)
        rgba[4 * i + 3] = hash_number(0, i) % 100 < 20 ? 255 : 0;
    struct mipmap mipmap = mipmap_start(rgba, side, side, (struct mipmap_filter){TEXELS_SRGB, true, .cutout = 0.5f});
    while (mipmap.width > 16) {
        uint8_t *pixels = halve(&mipmap);
        size_t count = (size_t)mipmap.width * mipmap.height, passing = 0;
        for (size_t i = 0; i < count; i++)
            passing += pixels[4 * i + 3] >= 128;
        assert_in_range(100 * passing / count, 16, 24);
        free(pixels);
    }
    mipmap_free(&mipmap);
    free(rgba);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_are_averaged_as_light_and_data_as_it_is),
        cmocka_unit_test(a_clear_texel_lends_no_colour_unless_alpha_is_ignored),
        cmocka_unit_test(normals_keep_a_length_of_one),
        cmocka_unit_test(every_shade_comes_back_as_it_was),
        cmocka_unit_test(an_odd_side_loses_no_texel_and_does_not_shift),
        cmocka_unit_test(thin_foliage_keeps_its_coverage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
