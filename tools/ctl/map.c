/* map: draws a world from above, with -z at the top. The daemon paints its land. Over that go its files' regions, its
 * tiles and its objects, and on request its views and cells. */
#include <png.h>

#include "base/clock.h"
#include "base/vec3.h"
#include "base/whole_file.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/land.h"
#include "ctl/output.h"
#include "ctl/session.h"
#include "ctl/tiles.h"
#include "edit/saved.h"

/* A silent file must not keep the rest from being drawn. */
#define OPENING_WAIT_S 5.0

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
static const uint8_t region_colour[3] = {245, 235, 255}, region_border_colour[3] = {70, 60, 100};
static const uint8_t object_colour[3] = {255, 150, 30}, building_colour[3] = {200, 70, 60};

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

static void outline(struct canvas *canvas, const json_t *rect, const uint8_t colour[3])
{
    double left = pixel_of(canvas, rect, 0, 0), top = pixel_of(canvas, rect, 1, 1);
    double right = pixel_of(canvas, rect, 2, 0), bottom = pixel_of(canvas, rect, 3, 1);
    for (uint32_t column = (uint32_t)fmin(fmax(left, 0), canvas->width); column <= right && column < canvas->width;
         column++) {
        plot(canvas, column, top, colour);
        plot(canvas, column, bottom, colour);
    }
    for (uint32_t row = (uint32_t)fmin(fmax(top, 0), canvas->height); row <= bottom && row < canvas->height; row++) {
        plot(canvas, left, row, colour);
        plot(canvas, right, row, colour);
    }
}

/* The pixels whose centres are in a rectangle. With `is_seen`, a small one gets the nearest. */
struct pixel_range {
    uint32_t first[2], end[2];
};

static struct pixel_range range_of(const struct canvas *canvas, const double rect[4], bool is_seen)
{
    struct pixel_range range;
    for (int k = 0; k < 2; k++) {
        double low = (rect[k] - canvas->rect[k]) / canvas->pixel_m,
               high = (rect[k + 2] - canvas->rect[k]) / canvas->pixel_m;
        double first = round(low), end = round(high), count = k ? canvas->height : canvas->width;
        if (is_seen && first == end) {
            first = floor((low + high) / 2);
            end = first + 1;
        }
        range.first[k] = (uint32_t)fmin(fmax(first, 0), count);
        range.end[k] = (uint32_t)fmin(fmax(end, 0), count);
    }
    return range;
}

static void blend(struct canvas *canvas, uint32_t column, uint32_t row, const uint8_t colour[3], double light,
                  double opacity)
{
    uint8_t *pixel = canvas->pixels[(size_t)row * canvas->width + column];
    for (int k = 0; k < 3; k++)
        pixel[k] = (uint8_t)(pixel[k] + (colour[k] * light - pixel[k]) * opacity);
}

static void fill_rect(struct canvas *canvas, const double rect[4], const uint8_t colour[3], double light,
                      double opacity)
{
    struct pixel_range range = range_of(canvas, rect, true);
    for (uint32_t row = range.first[1]; row < range.end[1]; row++)
        for (uint32_t column = range.first[0]; column < range.end[0]; column++)
            blend(canvas, column, row, colour, light, opacity);
}

/* ---- Files' regions ---- */

/* Taller ones are lighter. */
static bool paint_regions(struct ctl *ctl, struct canvas *canvas)
{
    const double *all = canvas->rect;
    json_t *reply = ctl_request(ctl, ctl_operand(ctl, 0),
                                json_pack("{ss s[ffff] sf}", "command", "regions", "rect", all[0], all[1], all[2],
                                          all[3], "pixel", canvas->pixel_m));
    const json_t *regions = json_object_get(reply, "regions");
    for (size_t i = 0; i < json_array_size(regions); i++) {
        double numbers[5];
        for (size_t k = 0; k < COUNT_OF(numbers); k++)
            numbers[k] = json_number_value(json_array_get(json_array_get(regions, i), k));
        fill_rect(canvas, numbers, region_colour, 1 - 20 / (30 + numbers[4]), 0.65);
    }
    for (size_t i = 0; i < json_array_size(regions); i++)
        outline(canvas, json_array_get(regions, i), region_border_colour);
    json_decref(reply);
    return reply != NULL;
}

/* ---- Tiles ---- */

struct tile_painter {
    struct canvas *canvas;
    uint8_t colours[WC_TILE_MATERIALS][3];
};

/* The chunks of a column come from the bottom up. Brightness steps with height, so that walls stand out from floors. */
static void paint_chunk(UNUSED uint64_t number, const struct tile_box *chunk, const wc_tile *tiles, void *context)
{
    struct tile_painter *painter = context;
    struct tile_box floor = *chunk;
    floor.high[1] = floor.low[1] + 1;
    TILE_BOX_EACH (at, &floor) {
        int32_t y = chunk->high[1] - 1;
        while (y >= at[1] && !tiles[tile_box_index(chunk, at[0], y, at[2])].shape)
            y--;
        if (y >= at[1])
            fill_rect(painter->canvas, (double[]){at[0], at[2], at[0] + 1, at[2] + 1},
                      painter->colours[tiles[tile_box_index(chunk, at[0], y, at[2])].material],
                      1 - 0.05 * abs(y - at[1] - CHUNK_SIDE / 2), 1);
    }
}

static bool paint_tiles(struct ctl *ctl, struct canvas *canvas)
{
    wc_tile_material materials[WC_TILE_MATERIALS];
    wc_error error;
    if (!ctl_check(ctl,
                   wc_tile_materials(ctl->client, ctl_operand(ctl, 0), materials, sizeof *materials,
                                     ctl_time_left_ms(ctl), &error),
                   &error))
        return false;
    struct tile_painter painter = {.canvas = canvas};
    for (int i = 0; i < WC_TILE_MATERIALS; i++)
        for (int k = 0; k < 3; k++)
            painter.colours[i][k] = (uint8_t)(255 * powf(materials[i].color[k], 1 / 2.2f));
    const double *rect = canvas->rect;
    struct tile_box box = {{(int32_t)floor(rect[0]), INT32_MIN, (int32_t)floor(rect[1])},
                           {(int32_t)ceil(rect[2]), INT32_MAX, (int32_t)ceil(rect[3])}};
    return canvas->pixel_m > CHUNK_SIDE || tiles_each_chunk(ctl, &box, paint_chunk, &painter);
}

/* ---- Objects ---- */

/* An object's bounds, in the world. */
struct posed_box {
    dvec3 centre, axes[3]; /* of unit length */
    double half_m[3];
};

static struct posed_box posed_box_of(const wc_object *object, const float bounds[6])
{
    struct posed_box box = {.centre = {object->position[0], object->position[1], object->position[2]}};
    dvec3 about = dvec3_of_floats(object->rotation);
    for (int k = 0; k < 3; k++) {
        dvec3 axis = {k == 0, k == 1, k == 2}, twice = dvec3_scale(dvec3_cross(about, axis), 2);
        box.axes[k] = dvec3_add(dvec3_add(axis, dvec3_scale(twice, object->rotation[3])), dvec3_cross(about, twice));
        box.half_m[k] = object->scale[k] * (bounds[k + 3] - bounds[k]) / 2;
        box.centre = dvec3_add(box.centre, dvec3_scale(box.axes[k], object->scale[k] * bounds[k] + box.half_m[k]));
    }
    return box;
}

/* How bright the face is that a ray straight down meets, with the sun to the top left; 0 where it meets none. */
static double light_over(const struct posed_box *box, double x, double z)
{
    double top = INFINITY, bottom = -INFINITY, light = 0;
    for (int k = 0; k < 3; k++) {
        dvec3 normal = dvec3_scale(box->axes[k], box->axes[k].y < 0 ? -1 : 1);
        double along_m = normal.x * (x - box->centre.x) + normal.z * (z - box->centre.z), rise = fmax(normal.y, 1e-9);
        bottom = fmax(bottom, (-box->half_m[k] - along_m) / rise);
        if ((box->half_m[k] - along_m) / rise < top) {
            top = (box->half_m[k] - along_m) / rise;
            light = fmin(0.6 + 0.35 * normal.y - 0.2 * (normal.x + normal.z), 1);
        }
    }
    return bottom <= top ? light : 0;
}

/* One that is smaller than a pixel still gets one. */
static void paint_object(struct canvas *canvas, const wc_object *object, const wc_object_kind *kind)
{
    const uint8_t *colour = kind->obstacle == WC_OBSTACLE_BUILDING ? building_colour : object_colour;
    struct posed_box box = posed_box_of(object, kind->bounds);
    double x = box.centre.x, z = box.centre.z, wide_m = 0, deep_m = 0;
    for (int k = 0; k < 3; k++) {
        wide_m += box.half_m[k] * fabs(box.axes[k].x);
        deep_m += box.half_m[k] * fabs(box.axes[k].z);
    }
    fill_rect(canvas, (double[]){x, z, x, z}, colour, 1, 1);
    struct pixel_range range = range_of(canvas, (double[]){x - wide_m, z - deep_m, x + wide_m, z + deep_m}, false);
    for (uint32_t row = range.first[1]; row < range.end[1]; row++) {
        for (uint32_t column = range.first[0]; column < range.end[0]; column++) {
            double light = light_over(&box, canvas->rect[0] + (column + 0.5) * canvas->pixel_m,
                                      canvas->rect[1] + (row + 0.5) * canvas->pixel_m);
            if (light > 0)
                blend(canvas, column, row, colour, light, 1);
        }
    }
}

/* As in frames, one whose kind the config has dropped is left out. */
static bool paint_objects(struct ctl *ctl, struct canvas *canvas, const wc_object_kind *kinds, uint32_t kind_count)
{
    struct saved_question question = {.topic = SAVED_OBJECTS_OVER, .count = WC_MAX_OBJECTS_ASKED};
    memcpy(question.numbers, canvas->rect, sizeof canvas->rect);
    wc_object *objects = memory_new(question.count, sizeof *objects);
    bool ok = true;
    for (uint32_t count = 1; ok && count;) {
        wc_error error;
        ctl_made_progress(ctl);
        ok = ctl_check(ctl,
                       saved_ask(ctl->client, ctl_operand(ctl, 0), question,
                                 (struct saved_room){objects, sizeof *objects, &count}, ctl_time_left_ms(ctl), &error),
                       &error);
        for (const wc_object *object = objects; object < objects + count; object++) {
            for (const wc_object_kind *kind = kinds; kind < kinds + kind_count; kind++)
                if (strncmp(kind->name, object->kind, sizeof kind->name) == 0)
                    paint_object(canvas, object, kind);
            question.id = object->id;
            question.numbers[4] = object->position[0];
            question.numbers[5] = object->position[2];
        }
    }
    free(objects);
    return ok;
}

static bool paint_saved(struct ctl *ctl, struct canvas *canvas)
{
    wc_object_kind *kinds = memory_new(WC_MAX_OBJECTS_ASKED, sizeof *kinds);
    uint32_t count;
    wc_error error;
    wc_result result = wc_object_kinds(ctl->client, ctl_operand(ctl, 0), kinds, sizeof *kinds, WC_MAX_OBJECTS_ASKED,
                                       &count, ctl_time_left_ms(ctl), &error);
    /* A world without a save denies it. */
    bool ok = result == WC_ERROR_DENIED ||
              (ctl_check(ctl, result, &error) && paint_tiles(ctl, canvas) && paint_objects(ctl, canvas, kinds, count));
    free(kinds);
    return ok;
}

/* ---- Views and cells ---- */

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
        outline(canvas, json_array_get(rects, i), cell_colour);
    for (size_t i = 0; views && i < json_array_size(foci); i++)
        mark_focus(canvas, json_array_get(foci, i));
    json_decref(reply);
    return reply != NULL;
}

/* ---- The command ---- */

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

/* Waits for the world's files to open, and gives the rectangle of its land's map, or else of all that it has. */
static bool find_extent(struct ctl *ctl, double rect[4], bool *has_land)
{
    struct land_reply land;
    *has_land = land_outline_get(ctl, &land);
    if (*has_land)
        memcpy(rect, ((const struct land_outline *)land.bytes)->rect, sizeof(double[4]));
    free(land.bytes);
    struct world_info world = {0};
    bool ok = (*has_land || ctl->result == WC_ERROR_NOT_FOUND) && world_find(ctl, ctl_operand(ctl, 0), &world);
    uint64_t start_ns = clock_now_ns();
    while (ok && world.entry.state == WC_WORLD_OPENING &&
           !(*has_land && clock_seconds_since(start_ns) > OPENING_WAIT_S))
        ok = world_pause(ctl, &world.entry) && world_find(ctl, ctl_operand(ctl, 0), &world);
    const double *box = world.entry.box;
    if (ok && !*has_land && box[0] > box[3] && !option_text(ctl, "rect"))
        ok = FAIL(&ctl->error, "%s has nothing to draw%s%s", ctl_operand(ctl, 0), *world.entry.error ? ": " : "",
                  world.entry.error);
    for (size_t k = 0; !*has_land && k < 2; k++) {
        rect[k] = fmax(box[2 * k] - 1, -FARTHEST_M);
        rect[k + 2] = fmin(box[2 * k + 3] + 1, FARTHEST_M);
    }
    world_free(&world);
    return ok;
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
    double extent[4];
    bool has_land;
    if (!find_extent(ctl, extent, &has_land))
        return false;
    if (!option_text(ctl, "rect"))
        memcpy(canvas.rect, extent, sizeof extent);
    size_canvas(&canvas, size_px);
    const double *rect = canvas.rect;
    bool ok = (!has_land || paint_land(ctl, &canvas)) && paint_regions(ctl, &canvas) && paint_saved(ctl, &canvas) &&
              paint_overlays(ctl, &canvas) && save(ctl, &canvas, path) &&
              output_reply(ctl,
                           json_pack("{si si sf s[ffff]}", "width", (int)canvas.width, "height", (int)canvas.height,
                                     "pixel", canvas.pixel_m, "rect", rect[0], rect[1], rect[2], rect[3]),
                           print_summary);
    free(canvas.pixels);
    return ok;
}

const struct command map_command = {
    .name = "map",
    .usage = "WORLD -o FILE.png",
    .summary = "Draws the world from above, with -z at the top: its land, files' regions, tiles and objects.",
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
