/* map: draws a world's land from above, with -z at the top. */
#include <png.h>

#include "base/whole_file.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/land.h"
#include "ctl/output.h"
#include "ctl/session.h"

enum {
    DEFAULT_SIZE_PX = 1000,
    MOST_SIZE_PX = 8192,
    MARK_PX = 4,
};

struct canvas {
    double rect[4], pixel_m;
    uint32_t width, height;
    uint8_t (*pixels)[3];
};

static const uint8_t view_colour[3] = {255, 40, 40}, cell_colour[3] = {255, 220, 0};

static void size_canvas(struct canvas *canvas, double size_px)
{
    double across_m = canvas->rect[2] - canvas->rect[0], down_m = canvas->rect[3] - canvas->rect[1];
    canvas->pixel_m = fmax(across_m, down_m) / floor(size_px);
    canvas->width = (uint32_t)fmax(round(across_m / canvas->pixel_m), 1);
    canvas->height = (uint32_t)fmax(round(down_m / canvas->pixel_m), 1);
    canvas->pixels = memory_new((size_t)canvas->width * canvas->height, sizeof *canvas->pixels);
}

static bool paint_land(struct ctl *ctl, struct canvas *canvas)
{
    bool ok = true;
    for (uint32_t row = 0, step = LAND_MAX_PIXELS / canvas->width; ok && row < canvas->height; row += step) {
        struct land_question question = {
            .topic = LAND_PICTURE,
            .which = canvas->width,
            .count = (uint32_t)min_u64(step, canvas->height - row) * canvas->width,
            .numbers = {canvas->rect[0], canvas->rect[1] + row * canvas->pixel_m, canvas->pixel_m},
        };
        struct land_reply reply;
        ok = ask_about_land(ctl, question, question.count * sizeof *canvas->pixels, &reply);
        if (ok)
            memcpy(canvas->pixels + (size_t)row * canvas->width, reply.bytes, question.count * sizeof *canvas->pixels);
        free(reply.bytes);
        progress_show(row, canvas->height, "drawing");
    }
    progress_clear();
    return ok;
}

/* In pixels; anywhere. */
static void plot(struct canvas *canvas, double column, double row, const uint8_t colour[3])
{
    if (column >= 0 && row >= 0 && column < canvas->width && row < canvas->height)
        memcpy(canvas->pixels[(size_t)row * canvas->width + (size_t)column], colour, sizeof *canvas->pixels);
}

/* Item `index` of a list of numbers, as a place along x (axis 0) or z in pixels. */
static double pixel_of(const struct canvas *canvas, const json_t *numbers, size_t index, int axis)
{
    return (json_number_value(json_array_get(numbers, index)) - canvas->rect[axis]) / canvas->pixel_m;
}

static void outline_cell(struct canvas *canvas, const json_t *rect)
{
    double left = pixel_of(canvas, rect, 0, 0), top = pixel_of(canvas, rect, 1, 1);
    double right = pixel_of(canvas, rect, 2, 0), bottom = pixel_of(canvas, rect, 3, 1);
    for (uint32_t column = (uint32_t)fmin(fmax(left, 0), canvas->width); column <= right && column < canvas->width;
         column++) {
        plot(canvas, column, top, cell_colour);
        plot(canvas, column, bottom, cell_colour);
    }
    for (uint32_t row = (uint32_t)fmin(fmax(top, 0), canvas->height); row <= bottom && row < canvas->height; row++) {
        plot(canvas, left, row, cell_colour);
        plot(canvas, right, row, cell_colour);
    }
}

/* A cross at its place, and a circle at its reach. The circle is found along both axes, so that it has no gaps. */
static void mark_focus(struct canvas *canvas, const json_t *focus)
{
    double column = pixel_of(canvas, focus, 0, 0), row = pixel_of(canvas, focus, 1, 1);
    double radius = json_number_value(json_array_get(focus, 2)) / canvas->pixel_m;
    for (int step = -MARK_PX; step <= MARK_PX; step++) {
        plot(canvas, column + step, row, view_colour);
        plot(canvas, column, row + step, view_colour);
    }
    for (uint32_t line = 0; line < canvas->width || line < canvas->height; line++) {
        double down = sqrt(radius * radius - (line - column) * (line - column));
        double across = sqrt(radius * radius - (line - row) * (line - row));
        for (int side = -1; side <= 1; side += 2) {
            plot(canvas, line, row + side * down, view_colour);
            plot(canvas, column + side * across, line, view_colour);
        }
    }
}

static bool paint_overlays(struct ctl *ctl, struct canvas *canvas)
{
    bool cells = option_text(ctl, "cells"), views = option_text(ctl, "views");
    if (!cells && !views)
        return true;
    json_t *reply = ctl_request(ctl, ctl_operand(ctl, 0), json_pack("{ss}", "command", "residents"));
    const json_t *rects = json_object_get(reply, "cells"), *foci = json_object_get(reply, "foci");
    for (size_t i = 0; cells && i < json_array_size(rects); i++)
        outline_cell(canvas, json_array_get(rects, i));
    for (size_t i = 0; views && i < json_array_size(foci); i++)
        mark_focus(canvas, json_array_get(foci, i));
    json_decref(reply);
    return reply != NULL;
}

static bool save(struct ctl *ctl, const struct canvas *canvas, const char *path)
{
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = canvas->width, .height = canvas->height, .format = PNG_FORMAT_RGB};
    png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = memory_resize(NULL, length, 1);
    bool ok = png_image_write_to_memory(&image, bytes, &length, 0, canvas->pixels, 0, NULL)
                  ? whole_file_write(path, bytes, length, &ctl->error)
                  : FAIL(&ctl->error, "cannot encode the picture: %s", image.message);
    free(bytes);
    return ok;
}

static void print_summary(json_t *summary)
{
    output_line(stdout, "wrote %d x %d pixels, %.6g m each", (int)field_count(summary, "width"),
                (int)field_count(summary, "height"), json_number_value(json_object_get(summary, "pixel")));
}

static bool read_rect(struct ctl *ctl, double rect[4])
{
    if (!option_rect(ctl, "rect", rect))
        return false;
    if (rect[2] - rect[0] < 0.001 || rect[3] - rect[1] < 0.001)
        return FAIL_USAGE(ctl, "--rect has no area");
    for (int k = 0; k < 4; k++)
        if (fabs(rect[k]) > LAND_REACH_M)
            return FAIL_USAGE(ctl, "--rect must lie within %d m of the origin, where the ground ends", LAND_REACH_M);
    return true;
}

static bool run_map(struct ctl *ctl)
{
    struct canvas canvas = {0};
    const char *path;
    double size_px = DEFAULT_SIZE_PX;
    if (!option_required(ctl, "output", &path) || (option_text(ctl, "rect") && !read_rect(ctl, canvas.rect)) ||
        (option_text(ctl, "size") && !option_number(ctl, "size", 1, MOST_SIZE_PX, &size_px)) ||
        !whole_file_is_writable(path, &ctl->error))
        return false;
    struct land_reply outline;
    bool ok = land_outline_get(ctl, &outline);
    if (ok && !option_text(ctl, "rect"))
        memcpy(canvas.rect, ((const struct land_outline *)outline.bytes)->rect, sizeof canvas.rect);
    free(outline.bytes);
    if (!ok)
        return false;
    size_canvas(&canvas, size_px);
    const double *rect = canvas.rect;
    ok = paint_land(ctl, &canvas) && paint_overlays(ctl, &canvas) && save(ctl, &canvas, path) &&
         output_reply(ctl,
                      json_pack("{si si sf s[ffff]}", "width", (int)canvas.width, "height", (int)canvas.height, "pixel",
                                canvas.pixel_m, "rect", rect[0], rect[1], rect[2], rect[3]),
                      print_summary);
    free(canvas.pixels);
    return ok;
}

const struct command map_command = {
    .name = "map",
    .usage = "WORLD -o FILE.png",
    .summary = "Draws the world map, or a part of it, with -z at the top.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const struct command_option[]){
            {"output", "FILE", "the PNG to write", 'o'},
            {"rect", "X0,Z0,X1,Z1", "two opposite corners; the whole map by default", 0},
            {"size", "PIXELS", "along its longer side; 1000", 0},
            {"views", NULL, "marks each view's place and reach in red", 0},
            {"cells", NULL, "outlines the cells that are in memory in yellow", 0},
            {0},
        },
    .run = run_map,
};
