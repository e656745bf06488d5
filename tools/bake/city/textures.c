/* The kit's textures: grey patterns that repeat in both directions. */
#include <png.h>

#include "bake/city/kit.h"
#include "base/hash.h"

enum {
    SIDE_PX = 128
};

/* From 0 to 1. */
static double speck(int pattern, int x, int y)
{
    return (double)(hash_number(hash_number((uint64_t)pattern, (uint64_t)x), (uint64_t)y) % 1024) / 1023;
}

/* Smooth blotches of about `size_px`, from 0 to 1. */
static double cloud(int x, int y, int size_px)
{
    int cells = SIDE_PX / size_px, i = x / size_px, j = y / size_px;
    double s = (double)(x % size_px) / size_px, t = (double)(y % size_px) / size_px;
    double above = speck(size_px, i, j) * (1 - s) + speck(size_px, (i + 1) % cells, j) * s;
    double below = speck(size_px, i, (j + 1) % cells) * (1 - s) + speck(size_px, (i + 1) % cells, (j + 1) % cells) * s;
    return above * (1 - t) + below * t;
}

/* Courses of blocks, each course shifted by half a block. */
static double bond(int x, int y, int width_px, int height_px, double joint, double variety)
{
    int row = y / height_px, shifted = (x + row % 2 * width_px / 2) % SIDE_PX;
    if (y % height_px == 0 || shifted % width_px == 0)
        return joint;
    return 1 - variety * speck(width_px, shifted / width_px, row) - 0.05 * speck(0, x, y);
}

static double window_grid(enum city_texture texture, int x, int y)
{
    const int cell = SIDE_PX / TEXTURE_WINDOWS;
    int across = x % cell, down = y % cell;
    double own = speck((int)texture, x / cell, y / cell);
    if (texture == TEXTURE_CURTAIN)
        return across % (cell / 2) == 0 ? 0.6 : 0.78 + 0.22 * own - 0.006 * down;
    if (across >= 5 && across < 11 && down >= 3 && down < 12)
        return own > 0.9 ? 0.9 : 0.28 + 0.15 * own;
    return across >= 4 && across < 12 && down >= 2 && down < 13 ? 1 : 0.93;
}

/* As sRGB, from 0 to 1. */
static double shade(enum city_texture texture, int x, int y)
{
    switch (texture) {
    case TEXTURE_PLASTER:
        return 1 - 0.04 * cloud(x, y, 32) - 0.03 * cloud(x, y, 8) - 0.04 * speck(0, x, y);
    case TEXTURE_BRICK:
        return bond(x, y, 16, 8, 1.1, 0.2) * 0.91;
    case TEXTURE_STONE:
        return bond(x, y, 64, 32, 0.68, 0.09) - 0.04 * cloud(x, y, 8);
    case TEXTURE_PAVING:
        return bond(x, y, 32, 32, 0.7, 0.12);
    case TEXTURE_TILES:
        return bond(x, y, 16, 16, 0.66, 0.18) - 0.008 * (15 - y % 16);
    case TEXTURE_LEAVES:
        return 1 - 0.14 * cloud(x, y, 16) - 0.24 * cloud(x, y, 4) - 0.08 * speck(0, x, y);
    case TEXTURE_FACADE:
    case TEXTURE_CURTAIN:
        return window_grid(texture, x, y);
    default:
        return 1;
    }
}

bool kit_add_textures(struct drft_writer *writer, struct error *error)
{
    static const char *const names[TEXTURE_COUNT] = {"plain.png",  "plaster.png", "brick.png",
                                                     "stone.png",  "paving.png",  "tiles.png",
                                                     "leaves.png", "facade.png",  "curtain.png"};
    for (int texture = 0; texture < TEXTURE_COUNT; texture++) {
        uint8_t pixels[SIDE_PX * SIDE_PX], file[2 * sizeof pixels];
        for (int i = 0; i < SIDE_PX * SIDE_PX; i++)
            pixels[i] = (uint8_t)lround(255 * fmin(1, shade(texture, i % SIDE_PX, i / SIDE_PX)));
        png_image image = {.version = PNG_IMAGE_VERSION, .width = SIDE_PX, .height = SIDE_PX};
        image.format = PNG_FORMAT_GRAY;
        png_alloc_size_t length = sizeof file;
        if (!png_image_write_to_memory(&image, file, &length, 0, pixels, 0, NULL))
            return FAIL(error, "cannot encode %s: %s", names[texture], image.message);
        drft_writer_add_image(writer, names[texture], WC_CODEC_PNG, SIDE_PX, SIDE_PX, file, length);
    }
    return true;
}
