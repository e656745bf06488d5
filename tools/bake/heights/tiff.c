/* TIFF through libtiff, with the tags that GeoTIFF and GDAL add for a survey's spacing, unit and voids. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tiffio.h>

#include "bake/heights/grid.h"
#include "heights/heights.h"

#define MAX_BLOCK_BYTES (4 * GIB)
#define MERCATOR_RADIUS_M 6378137.0

enum {
    TAG_PIXEL_SCALE = 33550,
    TAG_TIE_POINT = 33922,
    TAG_TRANSFORMATION = 34264,
    TAG_GEO_KEYS = 34735,
    TAG_GDAL_METADATA = 42112,
    TAG_GDAL_NO_DATA = 42113,

    KEY_MODEL_TYPE = 1024,
    KEY_PROJECTION = 3072,
    KEY_LINEAR_UNIT = 3076,
    KEY_VERTICAL_UNIT = 4099,

    MODEL_GEOGRAPHIC = 2,
    EPSG_WEB_MERCATOR = 3857,
    EPSG_FOOT = 9002,
    EPSG_US_FOOT = 9003,
};

/* libtiff's handlers are global, and take no context. The first error is the cause. */
static char first_error[256];

PRINTF_LIKE(2, 0) static void on_error(UNUSED const char *module, const char *format, va_list arguments)
{
    if (!*first_error)
        vsnprintf(first_error, sizeof first_error, format, arguments);
}

static bool fail_in_libtiff(struct error *error)
{
    return FAIL(error, "cannot read it as a TIFF: %s", *first_error ? first_error : "it is cut short");
}

/* The values of a tag that libtiff may or may not know, depending on its version; or NULL. Text ends in a NUL. */
static const void *tag_values(TIFF *tiff, uint32_t tag, TIFFDataType type, uint32_t *count)
{
    const TIFFField *field = TIFFFindField(tiff, tag, type);
    const void *values = NULL;
    uint16_t short_count = 0;
    *count = 0;
    if (!field)
        return NULL;
    if (!TIFFFieldPassCount(field))
        return type == TIFF_ASCII && TIFFGetField(tiff, tag, &values) ? values : NULL;
    if (TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        TIFFGetField(tiff, tag, count, &values);
    else if (TIFFGetField(tiff, tag, &short_count, &values))
        *count = short_count;
    return values && *count && (type != TIFF_ASCII || memchr(values, 0, *count)) ? values : NULL;
}

/* 0 where it is absent. The directory is rows of four: a heading, then key, place (0 for here), count and value. */
static unsigned geo_key(TIFF *tiff, unsigned key)
{
    uint32_t count;
    const uint16_t *directory = tag_values(tiff, TAG_GEO_KEYS, TIFF_SHORT, &count);
    for (uint32_t i = 4; directory && i + 4 <= count; i += 4)
        if (directory[i] == key && directory[i + 1] == 0)
            return directory[i + 3];
    return 0;
}

static double unit_m_of(unsigned code)
{
    return code == EPSG_FOOT ? FOOT_M : code == EPSG_US_FOOT ? 1200.0 / 3937 : 1;
}

/* Returns whether the first row is the southernmost. */
static bool read_place(struct height_grid *grid, TIFF *tiff)
{
    uint32_t scale_count, tie_count, matrix_count;
    const double *scale = tag_values(tiff, TAG_PIXEL_SCALE, TIFF_DOUBLE, &scale_count);
    const double *tie = tag_values(tiff, TAG_TIE_POINT, TIFF_DOUBLE, &tie_count);
    const double *matrix = tag_values(tiff, TAG_TRANSFORMATION, TIFF_DOUBLE, &matrix_count);
    double steps[2] = {0}, southward = 0, first_y = 0;
    if (scale && scale_count >= 2) {
        steps[0] = fabs(scale[0]);
        steps[1] = fabs(southward = scale[1]);
        first_y = tie && tie_count >= 6 ? tie[4] + tie[1] * southward : 0;
    } else if (matrix && matrix_count == 16) {
        steps[0] = hypot(matrix[0], matrix[4]);
        steps[1] = hypot(matrix[1], matrix[5]);
        southward = -matrix[5];
        first_y = matrix[7];
    }
    double middle_y = first_y - southward * grid->rows / 2;
    unsigned model = geo_key(tiff, KEY_MODEL_TYPE);
    if (model == MODEL_GEOGRAPHIC) {
        heights_spacing_of_degrees(steps, middle_y, grid->spacing_m);
    } else {
        /* Mercator's metres are true only at the equator. */
        double metre = geo_key(tiff, KEY_PROJECTION) == EPSG_WEB_MERCATOR ? 1 / cosh(middle_y / MERCATOR_RADIUS_M)
                                                                          : unit_m_of(geo_key(tiff, KEY_LINEAR_UNIT));
        grid->spacing_m[0] = steps[0] * metre;
        grid->spacing_m[1] = steps[1] * metre;
    }
    grid->is_survey = model || steps[0] > 0;
    grid->unit_m = unit_m_of(geo_key(tiff, KEY_VERTICAL_UNIT));
    return southward < 0;
}

/* GDAL writes <Item name="SCALE" sample="0" role="scale">0.1</Item>. Returns the text from the value on, or NULL. */
static const char *gdal_item(const char *metadata, const char *role)
{
    const char *found = metadata ? strstr(metadata, role) : NULL;
    return found && (found = strchr(found, '>')) ? found + 1 : NULL;
}

static void read_gdal_tags(struct height_grid *grid, TIFF *tiff)
{
    uint32_t count;
    const char *no_data = tag_values(tiff, TAG_GDAL_NO_DATA, TIFF_ASCII, &count);
    const char *metadata = tag_values(tiff, TAG_GDAL_METADATA, TIFF_ASCII, &count);
    const char *scale = gdal_item(metadata, "role=\"scale\""), *offset = gdal_item(metadata, "role=\"offset\"");
    const char *unit = gdal_item(metadata, "role=\"unittype\"");
    if (no_data && !grid->has_no_data) {
        char *end;
        grid->no_data = strtod(no_data, &end);
        grid->has_no_data = end != no_data;
    }
    grid->scale = scale ? strtod(scale, NULL) : 1;
    grid->offset = offset ? strtod(offset, NULL) : 0;
    if (unit && grid->unit_m == 1 && (!strncasecmp(unit, "f", 1) || !strncasecmp(unit, "US", 2)))
        grid->unit_m = FOOT_M;
    grid->is_survey |= no_data || scale || unit;
}

static uint16_t short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static bool start_grid(struct height_grid *grid, TIFF *tiff, struct error *error)
{
    uint32_t columns = 0, rows = 0;
    uint16_t photometric = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &columns);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &rows);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    unsigned bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE), format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT);
    unsigned bands = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL);
    enum sample_kind kind = format == SAMPLEFORMAT_IEEEFP ? SAMPLE_FLOAT
                            : format == SAMPLEFORMAT_INT  ? SAMPLE_SIGNED
                                                          : SAMPLE_UNSIGNED;
    if (format > SAMPLEFORMAT_VOID || (bits != 16 && bits != 32 && bits != (kind == SAMPLE_FLOAT ? 64u : 8u)))
        return FAIL(error, "its samples have %u bits and format %u; save it with integers of 16 bits, or floats", bits,
                    format);
    if (photometric > PHOTOMETRIC_RGB || (photometric == PHOTOMETRIC_RGB && bands < 3))
        return FAIL(error, "it is in colour; a height map is grey, or has one band");
    /* Beside the colour or the grey, only alpha has a known meaning. */
    uint16_t extra_count = 0;
    const uint16_t *extras = NULL;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    bool has_alpha = extra_count == 1 && extras[0] != EXTRASAMPLE_UNSPECIFIED;
    if (bands != (photometric == PHOTOMETRIC_RGB ? 3u : 1u) + has_alpha ||
        (bands > 1 && short_tag(tiff, TIFFTAG_PLANARCONFIG) != PLANARCONFIG_CONTIG))
        return FAIL(error, "it has %u bands; save the one with the heights by itself, as `gdal_translate -b 1` does",
                    bands);
    grid->is_white_lowest = photometric == PHOTOMETRIC_MINISWHITE;
    /* libtiff gives samples in this machine's byte order. */
    return grid_start(grid, columns, rows, (struct sample_type){kind, bits / 8, false}, error);
}

/* A strip is a tile as wide as the picture. */
struct tiff_blocks {
    bool are_tiles;
    uint32_t width, height;
    unsigned channels;
    uint8_t *pixels; /* room for one */
};

static bool read_block(struct height_grid *grid, TIFF *tiff, const struct tiff_blocks *blocks, uint32_t column,
                       uint32_t row, struct error *error)
{
    uint32_t index = blocks->are_tiles ? TIFFComputeTile(tiff, column, row, 0, 0) : TIFFComputeStrip(tiff, row, 0);
    uint32_t width = (uint32_t)min_u64(blocks->width, grid->columns - column);
    uint32_t height = (uint32_t)min_u64(blocks->height, grid->rows - row);
    size_t row_bytes = (size_t)blocks->width * blocks->channels * grid->type.bytes;
    tmsize_t wanted = (tmsize_t)(row_bytes * (blocks->are_tiles ? blocks->height : height));
    /* GDAL leaves out a block that has no data. */
    bool is_absent = TIFFGetStrileByteCount(tiff, index) == 0 && !*first_error;
    if (!is_absent &&
        (blocks->are_tiles ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, blocks->pixels, wanted) != wanted)
        return fail_in_libtiff(error);
    for (uint32_t i = 0; i < height; i++) {
        for (uint32_t j = 0; is_absent && j < width; j++)
            grid->samples[(size_t)(row + i) * grid->columns + column + j] = grid->has_no_data ? NAN : 0;
        if (!is_absent &&
            !grid_put(grid, column, row + i, blocks->pixels + i * row_bytes, width, blocks->channels, error))
            return false;
    }
    return true;
}

static bool read_blocks(struct height_grid *grid, TIFF *tiff, struct error *error)
{
    struct tiff_blocks blocks = {TIFFIsTiled(tiff), grid->columns, grid->rows,
                                 short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL)};
    if (blocks.are_tiles) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &blocks.width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &blocks.height);
    } else {
        TIFFGetField(tiff, TIFFTAG_ROWSPERSTRIP, &blocks.height);
        blocks.height = (uint32_t)min_u64(blocks.height, grid->rows);
    }
    uint64_t bytes = (uint64_t)blocks.width * blocks.height * blocks.channels * grid->type.bytes;
    if (!bytes || max_u64(blocks.width, blocks.height) > HEIGHTS_MAX_SIDE || bytes > MAX_BLOCK_BYTES)
        return FAIL(error, "it is stored in blocks of %u x %u samples, which cannot be read", blocks.width,
                    blocks.height);
    bool is_sound = (blocks.pixels = malloc(bytes)) || FAIL_ERRNO(error, "cannot hold a block of its samples");
    for (uint32_t row = 0; is_sound && row < grid->rows; row += blocks.height)
        for (uint32_t column = 0; is_sound && column < grid->columns; column += blocks.width)
            is_sound = read_block(grid, tiff, &blocks, column, row, error);
    free(blocks.pixels);
    return is_sound;
}

static void flip(struct height_grid *grid, bool across, bool down)
{
    for (size_t row = 0; (across || down) && row < grid->rows; row++) {
        for (size_t column = 0; column < grid->columns; column++) {
            float *here = grid->samples + row * grid->columns + column;
            float *there = grid->samples + (down ? grid->rows - 1 - row : row) * grid->columns +
                           (across ? grid->columns - 1 - column : column);
            if (here < there) {
                float kept = *here;
                *here = *there;
                *there = kept;
            }
        }
    }
}

static bool read_image(struct height_grid *grid, TIFF *tiff, struct error *error)
{
    unsigned orientation = short_tag(tiff, TIFFTAG_ORIENTATION);
    if (orientation > ORIENTATION_BOTLEFT)
        return FAIL(error, "it is stored on its side (orientation %u); save it upright", orientation);
    if (!start_grid(grid, tiff, error))
        return false;
    bool starts_south = read_place(grid, tiff);
    read_gdal_tags(grid, tiff);
    *first_error = '\0';
    if (!read_blocks(grid, tiff, error))
        return false;
    flip(grid, orientation == ORIENTATION_TOPRIGHT || orientation == ORIENTATION_BOTRIGHT,
         starts_south || orientation >= ORIENTATION_BOTRIGHT);
    return true;
}

bool grid_read_tiff(struct height_grid *grid, const char *path, struct error *error)
{
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(NULL); /* it warns of every GeoTIFF tag */
    *first_error = '\0';
    TIFF *tiff = TIFFOpen(path, "rm");
    if (!tiff)
        return fail_in_libtiff(error);
    bool is_read = read_image(grid, tiff, error);
    TIFFClose(tiff);
    return is_read;
}
