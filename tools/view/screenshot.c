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

static wc_result await_view(struct viewer *viewer, const struct options *options, const struct start *start,
                            wc_error *error)
{
    bool is_timed = options->until_s < options->timeout_s;
    int32_t timeout_ms = start_timeout_ms(start);
    /* Both count from when the viewer started. */
    if (is_timed)
        timeout_ms = (int32_t)fmax(0, timeout_ms - 1000 * (options->timeout_s - options->until_s));
    wc_result result = wc_view_wait(viewer->view, options->until, timeout_ms, error);
    wc_view_progress(viewer->view, &viewer->progress, sizeof viewer->progress);
    return is_timed && result == WC_ERROR_TIMED_OUT ? WC_OK : result;
}

/* Asking for it alone gives the cause. False if it is sound. */
static bool tell_if_bad(const struct viewer *viewer, const char *world, const struct start *start,
                        const wc_image *image)
{
    wc_asset_options asset;
    wc_asset_defaults(&asset, sizeof asset);
    asset.kind = WC_ASSET_IMAGE;
    asset.source = image->source;
    asset.index = image->index;
    asset.image_format = viewer->asked.image_format;
    wc_view *view = NULL;
    wc_error error;
    bool is_bad = wc_view_open_asset(viewer->client, world, &asset, &view, &error) == WC_OK &&
                  wc_view_wait(view, WC_STATE_COMPLETE, start_timeout_ms(start), &error) == WC_ERROR_FAILED;
    if (is_bad)
        complain("%s", error.message);
    wc_view_close(view);
    return is_bad;
}

/* A picture with a part missing would pass for the whole, but one without an image that cannot be decoded is still of
 * use. So this asks for the same with its images as they are stored, which fails only for the first reason. */
static wc_result explain_failure(struct viewer *viewer, const char *world, const struct start *start, wc_error *error)
{
    wc_view_options options = viewer->asked;
    options.image_format = WC_IMAGES_STORED;
    wc_view *view;
    wc_result result = wc_view_open(viewer->client, world, &options, &view, error);
    if (result != WC_OK)
        return result;
    wc_view_move(view, viewer->camera.position, NULL, viewer->settings.reach_m);
    result = wc_view_wait(view, WC_STATE_SETTLED, start_timeout_ms(start), error);
    if (result == WC_OK && wc_view_progress(view, NULL, 0) & WC_STATE_FAILED)
        result = wc_view_wait(view, WC_STATE_COMPLETE, 0, error);
    const wc_frame *stored;
    wc_view_take(view, &stored);
    bool has_told = false;
    for (uint32_t i = 0; i < stored->images.count && result == WC_OK; i++) {
        const wc_image *image = wc_list_at(&stored->images, i);
        has_told |= !wc_frame_image(viewer->newest, image->id) && tell_if_bad(viewer, world, start, image);
    }
    if (result == WC_OK && !has_told && wc_view_wait(viewer->view, WC_STATE_COMPLETE, 0, error) != WC_OK)
        complain("%s", error->message);
    wc_frame_release(stored);
    wc_view_close(view);
    return result;
}

static int await_world(struct viewer *viewer, const struct options *options, const struct start *start)
{
    wc_error error;
    wc_result result = WC_OK;
    /* Where memory is short, following changes to compressed images, and there is more to wait for. */
    for (uint32_t awaited = WC_IMAGES_STORED; result == WC_OK; awaited = viewer->asked.image_format) {
        if (!viewer_follow(viewer, options->height))
            return EXIT_FAILURE;
        if (viewer->asked.image_format == awaited)
            break;
        result = await_view(viewer, options, start, &error);
    }
    uint32_t state = viewer->progress.state;
    if (result == WC_OK)
        viewer_stream(viewer, INFINITY);
    if (result == WC_OK && state & WC_STATE_FAILED)
        result = explain_failure(viewer, options->world, start, &error);
    if (result != WC_OK)
        return give_up(result, &error);
    if (figures_shortfall(state))
        complain("%s: raise the daemon's cache.memory or --memory", figures_shortfall(state));
    else if (options->settings.detail == WC_DETAIL_FINEST && viewer->asked.image_format != WC_IMAGES_RGBA8)
        complain("textures are compressed for lack of memory: raise the daemon's cache.memory or --memory");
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
