#include "screenshot.h"

#include <errno.h>
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "figures.h"
#include "headless.h"

enum {
    DEFAULT_ANTIALIAS = 2,
    MAX_SAMPLES = 1 << 27, /* a gigabyte of colour and depth */
};

static float to_light(int code)
{
    float value = (float)code / 255;
    return value <= 0.04045f ? value / 12.92f : powf((value + 0.055f) / 1.055f, 2.4f);
}

static uint8_t to_code(float light)
{
    return (uint8_t)lroundf(255 * (light <= 0.0031308f ? light * 12.92f : 1.055f * powf(light, 1 / 2.4f) - 0.055f));
}

/* RGB, top row first, each pixel the mean light of `scale` x `scale` of the bound target's. */
static uint8_t *read_picture(size_t width, size_t height, size_t scale)
{
    float light[256];
    for (int code = 0; code < 256; code++)
        light[code] = to_light(code) / (float)(scale * scale);
    uint8_t *picture = allocate(width * height, 3), *samples = allocate(width * scale * scale, 4);
    glDisable(GL_FRAMEBUFFER_SRGB);
    for (size_t y = 0; y < height; y++) {
        glReadPixels(0, (GLint)((height - 1 - y) * scale), (GLsizei)(width * scale), (GLsizei)scale, GL_RGBA,
                     GL_UNSIGNED_BYTE, samples);
        for (size_t i = 0; i < 3 * width; i++) {
            float sum = 0;
            for (size_t n = 0; n < scale * scale; n++)
                sum += light[samples[4 * ((n / scale * width + i / 3) * scale + n % scale) + i % 3]];
            picture[3 * width * y + i] = to_code(sum);
        }
    }
    free(samples);
    return picture;
}

static bool write_png(const char *path, const uint8_t *picture, int width, int height)
{
    png_image png = {
        .version = PNG_IMAGE_VERSION, .width = (uint32_t)width, .height = (uint32_t)height, .format = PNG_FORMAT_RGB};
    FILE *file = fopen(path, "wb");
    bool written = file && png_image_write_to_stdio(&png, file, 0, picture, 0, NULL);
    if (file && fclose(file) != 0)
        written = false;
    if (!written)
        complain("cannot write %s: %s", path, strerror(errno));
    return written;
}

static int await_world(struct viewer *viewer, const struct options *options, const struct start *start)
{
    if (!viewer_follow(viewer, options->height))
        return EXIT_FAILURE;
    wc_error error;
    bool is_timed = options->until_s < options->timeout_s;
    int32_t timeout_ms = start_timeout_ms(start);
    /* Both count from when the viewer started. */
    if (is_timed)
        timeout_ms = (int32_t)fmax(0, timeout_ms - 1000 * (options->timeout_s - options->until_s));
    wc_result result = wc_view_wait(viewer->view, options->until, timeout_ms, &error);
    if (is_timed && result == WC_ERROR_TIMED_OUT)
        result = WC_OK;
    uint32_t state = wc_view_progress(viewer->view, &viewer->progress, sizeof viewer->progress);
    /* A picture with a part missing would pass for the whole. Asking for the whole gives the cause. */
    if (result == WC_OK && state & WC_STATE_FAILED)
        result = wc_view_wait(viewer->view, WC_STATE_COMPLETE, 0, &error);
    if (result != WC_OK)
        return give_up(result, &error);
    viewer_stream(viewer, INFINITY);
    if (figures_shortfall(state))
        complain("%s: raise the daemon's cache.memory or --memory, or try --delivery placements",
                 figures_shortfall(state));
    return EXIT_SUCCESS;
}

static bool take_picture(struct viewer *viewer, const struct options *options)
{
    int scale = options->antialias ? options->antialias : DEFAULT_ANTIALIAS;
    int width = options->width, height = options->height;
    while (scale > 1 && ((width > height ? width : height) * scale > target_max_side() ||
                         (int64_t)width * height * scale * scale > MAX_SAMPLES))
        scale--;
    struct target target = {0};
    bool done = target_fit(&target, width * scale, height * scale, 1);
    if (done) {
        struct figures figures = {0};
        double began_s = now_s();
        viewer_draw(viewer, &target, 0);
        glFinish();
        figures.frame_ms = (now_s() - began_s) * 1000;
        figures_draw(&figures, viewer, &target, scale);
        uint8_t *picture = read_picture((size_t)width, (size_t)height, (size_t)scale);
        done = gl_is_well() && write_png(options->screenshot, picture, width, height);
        free(picture);
    }
    target_close(&target);
    return done;
}

int screenshot_run(wc_client *client, const struct options *options, const struct start *start)
{
    struct headless headless;
    if (!headless_open(&headless))
        return EXIT_FAILURE;
    struct viewer viewer;
    int code = EXIT_FAILURE;
    if (viewer_open(&viewer, client, options->world, &start->camera, &start->settings)) {
        code = await_world(&viewer, options, start);
        if (code == EXIT_SUCCESS && !take_picture(&viewer, options))
            code = EXIT_FAILURE;
        viewer_close(&viewer);
    }
    headless_close(&headless);
    return code;
}
