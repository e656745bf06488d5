#include "bake/heights/heights.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bake/heights/grid.h"
#include "bake/load.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "heights/heights.h"

#define RAW_TYPES "u8, u16le, u16be, s16le, s16be, f32le or f32be"

static const struct sample_type *find_raw_type(const char *name)
{
    static const struct {
        const char *name;
        struct sample_type type;
    } types[] = {
        {"u8", {SAMPLE_UNSIGNED, 1}},       {"u16le", {SAMPLE_UNSIGNED, 2}},     {"u16be", {SAMPLE_UNSIGNED, 2, true}},
        {"s16le", {SAMPLE_SIGNED, 2}},      {"s16be", {SAMPLE_SIGNED, 2, true}}, {"f32le", {SAMPLE_FLOAT, 4}},
        {"f32be", {SAMPLE_FLOAT, 4, true}},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (!strcasecmp(name, types[i].name))
            return &types[i].type;
    return NULL;
}

bool heights_options_set(struct heights_options *options, const char *name, const char *value, struct error *error)
{
    char *end;
    if (!strcmp(name, "raw"))
        return find_raw_type(options->raw = value) || FAIL(error, "give " RAW_TYPES);
    if (!strcmp(name, "no-data")) {
        options->no_data = strtod(value, &end);
        return (options->has_no_data = end != value && !*end) || FAIL(error, "give a number");
    }
    if (!strcmp(name, "samples")) {
        for (int k = 0; k < 2; k++, value = end + 1) {
            long count = strtol(value, &end, 10);
            if (*end != (k ? '\0' : ',') || count < 2 || count > HEIGHTS_MAX_SIDE)
                return FAIL(error, "give COLUMNS,ROWS, each from 2 to %d", HEIGHTS_MAX_SIDE);
            options->samples[k] = (uint32_t)count;
        }
        return true;
    }
    assert(!strcmp(name, "unit"));
    options->unit = !strcmp(value, "metres") || !strcmp(value, "meters") ? HEIGHT_UNIT_METRES
                    : !strcmp(value, "feet")                             ? HEIGHT_UNIT_FEET
                    : !strcmp(value, "range")                            ? HEIGHT_UNIT_RANGE
                                                                         : HEIGHT_UNIT_OWN;
    return options->unit != HEIGHT_UNIT_OWN || FAIL(error, "give metres, feet or range");
}

static bool read_raw(struct height_grid *grid, const uint8_t *bytes, size_t length, struct sample_type type,
                     const uint32_t samples[2], struct error *error)
{
    uint64_t side = (uint64_t)sqrt((double)length / type.bytes);
    uint64_t columns = samples[0] ? samples[0] : side, rows = samples[0] ? samples[1] : side;
    if (columns * rows * type.bytes != length && !samples[0])
        return FAIL(error, "its %zu bytes are not a square of %u-bit samples; give --samples COLUMNS,ROWS", length,
                    8 * type.bytes);
    if (columns * rows * type.bytes != length)
        return FAIL(error, "its %zu bytes are not %u x %u samples of %u bits", length, samples[0], samples[1],
                    8 * type.bytes);
    bool is_read = grid_start(grid, columns, rows, type, error);
    for (uint32_t row = 0; is_read && row < rows; row++)
        is_read = grid_put(grid, 0, row, bytes + row * columns * type.bytes, grid->columns, 1, error);
    return is_read;
}

static bool read_grid(struct height_grid *grid, const char *path, const uint8_t *bytes, size_t length,
                      const struct heights_options *options, struct error *error)
{
    const char *format = heights_format_name(bytes, length);
    if (length >= strlen(HEIGHTS_MAGIC) && !memcmp(bytes, HEIGHTS_MAGIC, strlen(HEIGHTS_MAGIC)))
        return FAIL(error, "it is a .heights file already");
    if (format && (options->raw || options->samples[0]))
        return FAIL(error, "its format is %s, and --raw and --samples are for files with no header", format);
    if (text_equal(format, "PNG"))
        return grid_read_png(grid, bytes, length, error);
    if (text_equal(format, "TIFF"))
        return grid_read_tiff(grid, path, error);
    if (format)
        return FAIL(error, "its format is %s; unpack it, or save it as a 16-bit PNG or a TIFF", format);
    if (options->raw)
        return read_raw(grid, bytes, length, *find_raw_type(options->raw), options->samples, error);
    if (!heights_has_srtm_name(path))
        return FAIL(error, "it is no PNG, TIFF or .hgt file; if it is raw samples, give --raw " RAW_TYPES);
    if (!read_raw(grid, bytes, length, *find_raw_type("s16be"), options->samples, error))
        return false;
    heights_srtm_spacing(path, grid->columns, grid->rows, grid->spacing_m);
    return grid->is_survey = true;
}

static size_t count_of(const struct height_grid *grid)
{
    return (size_t)grid->columns * grid->rows;
}

/* Surveys hold heights. Terrain editors and paint programs save shades of grey: unsigned, or floats from 0 to 1. */
static bool holds_heights(const struct height_grid *grid, enum height_unit unit)
{
    if (unit != HEIGHT_UNIT_OWN)
        return unit != HEIGHT_UNIT_RANGE;
    if (grid->is_survey || grid->type.kind != SAMPLE_FLOAT)
        return grid->is_survey || grid->type.kind == SAMPLE_SIGNED;
    for (size_t i = 0; i < count_of(grid); i++)
        if (grid->samples[i] < 0 || grid->samples[i] > 1)
            return true;
    return false;
}

static bool to_metres(struct height_grid *grid, enum height_unit unit, struct error *error)
{
    double unit_m = unit == HEIGHT_UNIT_OWN ? grid->unit_m : unit == HEIGHT_UNIT_FEET ? FOOT_M : 1;
    for (size_t i = 0; i < count_of(grid); i++) {
        double sample = grid->samples[i], height_m = (grid->offset + grid->scale * sample) * unit_m;
        /* With a scale or an offset, any stored number may be a true height. */
        bool is_void = grid->scale == 1 && grid->offset == 0 ? heights_is_void(sample) : isnan(sample);
        if (!is_void && !(fabs(height_m) <= HEIGHTS_MAX_M))
            return FAIL(error,
                        "the sample at %zu, %zu would be %g m, and heights are within %d m of 0; give --no-data %.9g "
                        "if that marks a void, or else --unit feet or --unit range",
                        i % grid->columns, i / grid->columns, height_m, HEIGHTS_MAX_M, sample);
        grid->samples[i] = is_void ? NAN : (float)height_m;
    }
    return true;
}

/* To 0 for black and 65535 for white. */
static bool to_range(struct height_grid *grid, struct error *error)
{
    double white = grid->type.kind == SAMPLE_FLOAT ? 1 : ldexp(1, 8 * (int)grid->type.bytes) - 1;
    double black = grid->type.kind == SAMPLE_SIGNED ? -(white + 1) / 2 : 0;
    for (size_t i = 0; i < count_of(grid); i++) {
        double share = (grid->samples[i] - black) / white;
        if (share < 0 || share > 1 + 1e-6)
            return FAIL(error, "the sample at %zu, %zu is %g, and --unit range takes floats from 0 to 1",
                        i % grid->columns, i / grid->columns, grid->samples[i]);
        share = share > 1 ? 1 : share;
        grid->samples[i] = (float)rint(UINT16_MAX * (grid->is_white_lowest ? 1 - share : share));
    }
    return true;
}

/* Returns whether every known sample is a whole number. */
static bool summarise(const struct height_grid *grid, struct heights_summary *summary)
{
    bool are_whole = true;
    summary->lowest = INFINITY;
    summary->highest = -INFINITY;
    for (size_t i = 0; i < count_of(grid); i++) {
        float sample = grid->samples[i];
        summary->void_count += isnan(sample) != 0;
        summary->lowest = sample < summary->lowest ? sample : summary->lowest;
        summary->highest = sample > summary->highest ? sample : summary->highest;
        are_whole = are_whole && (isnan(sample) || sample == rintf(sample));
    }
    return are_whole;
}

static bool write_file(const char *path, const struct heights_header *header, const struct height_grid *grid,
                       struct error *error)
{
    size_t width = heights_sample_bytes(header->encoding), length = sizeof *header + width * count_of(grid);
    uint8_t *file = malloc(length);
    if (!file)
        return FAIL_ERRNO(error, "cannot write %s", path);
    memcpy(file, header, sizeof *header);
    if (header->encoding == HEIGHTS_METRES_F32)
        memcpy(file + sizeof *header, grid->samples, width * count_of(grid));
    for (size_t i = 0; header->encoding != HEIGHTS_METRES_F32 && i < count_of(grid); i++) {
        uint16_t sample = (uint16_t)lrint(grid->samples[i] - header->base_m);
        memcpy(file + sizeof *header + width * i, &sample, sizeof sample);
    }
    bool is_written = whole_file_write(path, file, length, error);
    free(file);
    return is_written;
}

/* Leaves the grid as the samples that the header announces. */
static bool prepare(struct height_grid *grid, enum height_unit unit, struct heights_header *header,
                    struct heights_summary *summary, struct bake_progress *progress, struct error *error)
{
    *summary = (struct heights_summary){grid->columns, grid->rows, holds_heights(grid, unit)};
    if (!(summary->in_metres ? to_metres(grid, unit, error) : to_range(grid, error)))
        return false;
    bool are_whole = summarise(grid, summary);
    if (!heights_fill_voids(grid->samples, grid->columns, grid->rows))
        return FAIL(error, "all its samples are voids");
    if (grid->type.bytes == 1)
        progress_warn(progress, "it has 8 bits a sample, so slopes will show terraces; save it with 16 if you can");
    const double *spacing_m = grid->spacing_m;
    if (heights_is_spacing(spacing_m[0]) && heights_is_spacing(spacing_m[1]))
        memcpy(summary->spacing_m, spacing_m, sizeof summary->spacing_m);
    else if (spacing_m[0] != 0)
        progress_warn(progress,
                      "its spacing of %g x %g is left out, as it cannot be in metres; give `spacing` in the "
                      "config",
                      spacing_m[0], spacing_m[1]);

    *header = (struct heights_header){
        .version = HEIGHTS_VERSION,
        .encoding = !summary->in_metres ? HEIGHTS_RANGE_U16
                    : are_whole         ? HEIGHTS_METRES_U16
                                        : HEIGHTS_METRES_F32,
        .columns = grid->columns,
        .rows = grid->rows,
        .base_m = summary->in_metres && are_whole ? summary->lowest : 0,
        .spacing_m = {summary->spacing_m[0], summary->spacing_m[1]},
    };
    memcpy(header->magic, HEIGHTS_MAGIC, sizeof header->magic);
    if (!summary->in_metres) {
        summary->lowest /= UINT16_MAX;
        summary->highest /= UINT16_MAX;
    }
    return true;
}

bool heights_convert(const char *input, const char *output, const struct heights_options *options,
                     struct heights_summary *summary, struct bake_progress *progress, struct error *error)
{
    struct height_grid grid = {.has_no_data = options->has_no_data, .no_data = options->no_data};
    struct heights_header header;
    size_t length;
    progress_show(progress, "reading the heights", 0, 0);
    uint8_t *bytes = load_whole(input, &length, error);
    if (!bytes)
        return FAIL_AT(error, "cannot read %s", input);
    bool is_done = read_grid(&grid, input, bytes, length, options, error);
    free(bytes);
    is_done =
        (is_done && prepare(&grid, options->unit, &header, summary, progress, error)) || FAIL_AT(error, "%s", input);
    is_done = is_done && write_file(output, &header, &grid, error);
    free(grid.samples);
    return is_done;
}

static void print_json(const char *path, const struct heights_summary *summary)
{
    char name[4096];
    text_to_utf8(name, sizeof name, path, strlen(path));
    const double *spacing_m = summary->spacing_m;
    json_t *json =
        json_pack("{ss s[ii] ss sf sf so sI}", "file", name, "samples", summary->columns, summary->rows, "unit",
                  summary->in_metres ? "metres" : "range", "lowest", summary->lowest, "highest", summary->highest,
                  "spacing", spacing_m[0] > 0 ? json_pack("[ff]", spacing_m[0], spacing_m[1]) : json_null(), "voids",
                  (json_int_t)summary->void_count);
    json_dumpf(json, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(json);
}

void heights_summary_print(const char *path, const struct heights_summary *summary, bool as_json)
{
    if (as_json) {
        print_json(path, summary);
        return;
    }
    char name[4096];
    printf("%s: %u x %u samples\n", text_printable(name, sizeof name, path), summary->columns, summary->rows);
    if (summary->in_metres)
        printf("  heights  %g to %g m\n", summary->lowest, summary->highest);
    else
        printf("  heights  %.4g to %.4g of the way from `low` to `high` in the config; if the numbers are\n"
               "           metres, convert it with --unit metres\n",
               summary->lowest, summary->highest);
    if (summary->spacing_m[0] > 0)
        printf("  spacing  %g m along x, and %g m along z\n", summary->spacing_m[0], summary->spacing_m[1]);
    else
        puts("  spacing  the file does not say; give `spacing` in the config");
    if (summary->void_count)
        printf("  voids    %zu, filled from the samples around them\n", summary->void_count);
}
