#include "land/textures.h"

#include "land/maths.h"

/* A texture is noise at three sizes, with sparse specks and cracks over it. */
static const struct weave {
    float broad, middle, fine; /* by how much each changes the brightness */
    float warmth;              /* by how much the middle one shifts the hue */
    float speck_share, speck[3];
    float cracks;
} weaves[TEXTURE_COUNT] = {
    [TEXTURE_GRASS] = {0.1f, 0.2f, 0.5f, 0.14f, 0, {0}, 0},
    [TEXTURE_MEADOW] = {0.1f, 0.24f, 0.5f, 0.18f, 0.012f, {1.9f, 1.6f, 1.9f}, 0},
    [TEXTURE_LITTER] = {0.14f, 0.34f, 0.45f, 0.3f, 0.06f, {1.6f, 1, 0.8f}, 0},
    [TEXTURE_SOIL] = {0.16f, 0.2f, 0.25f, 0.1f, 0.01f, {1.4f, 1.3f, 1.4f}, 0.2f},
    [TEXTURE_SAND] = {0.07f, 0.06f, 0.16f, 0.02f, 0.003f, {0.6f, 0.6f, 0.6f}, 0},
    [TEXTURE_GRAVEL] = {0.1f, 0.35f, 0.45f, 0.06f, 0.04f, {1.5f, 1.4f, 1.6f}, 0},
    [TEXTURE_STONE] = {0.06f, 0.26f, 0.3f, 0.04f, 0, {0}, 0.25f},
    [TEXTURE_SNOW] = {0.05f, 0.04f, 0.05f, 0, 0, {0}, 0},
};

/* From -1 to 1, with `cells` of them across the texture. */
static float layer(uint64_t seed, int x, int y, int cells)
{
    float scale = (float)cells / TEXTURE_PX;
    return 2 * tiled_noise(hash_number(seed, (uint64_t)cells), (float)x * scale, (float)y * scale, cells) - 1;
}

static void weave_pixel(enum ground_texture texture, int x, int y, float colour[3])
{
    const struct weave *weave = &weaves[texture];
    uint64_t seed = hash_number(0, texture), hash = hash_place(seed, x, y);
    float broad = layer(seed, x, y, 5), middle = layer(seed, x, y, 23);
    float light = 1 + weave->broad * broad + weave->middle * middle + weave->fine * 0.6f * swing(hash, 0);
    light *= 1 - weave->cracks * ease(0.09f, 0, fabsf(broad + 0.2f * middle));
    float warmth = weave->warmth * layer(seed, x, y, 13);
    bool speck = chance(hash, 1) < weave->speck_share;
    for (int k = 0; k < 3; k++)
        colour[k] = speck ? weave->speck[k] : light * (1 + warmth * (float)(1 - k));
}

void texture_paint(enum ground_texture texture, uint8_t pixels[TEXTURE_BYTES])
{
    float(*colours)[3] = memory_new((size_t)TEXTURE_PX * TEXTURE_PX, sizeof *colours);
    double sums[3] = {0};
    for (int i = 0; i < TEXTURE_PX * TEXTURE_PX; i++) {
        weave_pixel(texture, i % TEXTURE_PX, i / TEXTURE_PX, colours[i]);
        for (int k = 0; k < 3; k++)
            sums[k] += colours[i][k];
    }
    for (int i = 0; i < TEXTURE_PX * TEXTURE_PX; i++) {
        for (int k = 0; k < 3; k++)
            pixels[4 * i + k] = srgb_byte(colours[i][k] * (float)(TEXTURE_MEAN * TEXTURE_PX * TEXTURE_PX / sums[k]));
        pixels[4 * i + 3] = UINT8_MAX;
    }
    free(colours);
}
