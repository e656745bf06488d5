/* Compares and joins PNG files of one size, which is slow in Python.
 *
 *     pictures psnr A B           prints the peak signal-to-noise ratio, in dB
 *     pictures strip OUT A B...   puts them side by side, at a third of their size */
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum {
    SHRINK = 3,
    GAP_PX = 4,
};

static png_image form; /* of the first that was read */

static uint8_t *load(const char *path)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (png_image_begin_read_from_file(&image, path)) {
        image.format = PNG_FORMAT_RGB;
        form = form.width ? form : image;
        uint8_t *pixels = memory_new((size_t)image.width * image.height, 3);
        if (png_image_finish_read(&image, NULL, pixels, 0, NULL) && image.width == form.width &&
            image.height == form.height)
            return pixels;
    }
    fprintf(stderr, "%s: %s\n", path, *image.message ? image.message : "it has another size");
    exit(1);
}

static int print_psnr(char **paths)
{
    uint8_t *a = load(paths[0]), *b = load(paths[1]);
    size_t count = 3 * (size_t)form.width * form.height;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (a[i] - b[i]) * (a[i] - b[i]);
    printf("%.2f\n", 10 * log10(255 * 255 * (double)count / squares));
    free(a);
    free(b);
    return 0;
}

static uint8_t mean_at(const uint8_t *pixels, size_t x, size_t y, size_t channel)
{
    unsigned sum = 0;
    for (size_t j = 0; j < SHRINK; j++)
        for (size_t i = 0; i < SHRINK; i++)
            sum += pixels[3 * ((SHRINK * y + j) * form.width + SHRINK * x + i) + channel];
    return (uint8_t)(sum / (SHRINK * SHRINK));
}

static int write_strip(const char *path, char **paths, size_t count)
{
    free(load(paths[0]));
    size_t width = form.width / SHRINK, height = form.height / SHRINK, row = count * (width + GAP_PX) - GAP_PX;
    uint8_t *strip = memset(memory_new(row * height, 3), 255, 3 * row * height);
    for (size_t n = 0; n < count; n++) {
        uint8_t *pixels = load(paths[n]);
        for (size_t y = 0; y < height; y++)
            for (size_t i = 0; i < 3 * width; i++)
                strip[3 * (y * row + n * (width + GAP_PX)) + i] = mean_at(pixels, i / 3, y, i % 3);
        free(pixels);
    }
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = (uint32_t)row, .height = (uint32_t)height, .format = PNG_FORMAT_RGB};
    bool is_written = png_image_write_to_file(&image, path, 0, strip, 0, NULL);
    if (!is_written)
        fprintf(stderr, "%s: %s\n", path, image.message);
    free(strip);
    return !is_written;
}

int main(int count, char **words)
{
    if (count == 4 && strcmp(words[1], "psnr") == 0)
        return print_psnr(words + 2);
    if (count >= 4 && strcmp(words[1], "strip") == 0)
        return write_strip(words[2], words + 3, (size_t)count - 3);
    fputs("usage: pictures psnr A B, or pictures strip OUT A B...\n", stderr);
    return 2;
}
