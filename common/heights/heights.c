#include "heights/heights.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

#define EARTH_DEGREE_M 111195.08 /* along a great circle of the mean radius */
#define DEGREE_RAD 0.017453292519943295

_Static_assert(sizeof(struct heights_header) == 48, "the header is stored as it lies in memory");

bool heights_header_read(struct heights_header *header, const void *bytes, size_t length, struct error *error)
{
    if (length < sizeof *header)
        return FAIL(error, "it is cut short within its header");
    memcpy(header, bytes, sizeof *header);
    if (header->version != HEIGHTS_VERSION)
        return FAIL(error, "it is a .heights file of version %u, and this program reads version %d", header->version,
                    HEIGHTS_VERSION);
    const double *spacing_m = header->spacing_m;
    if (header->encoding > HEIGHTS_METRES_F32 || min_u64(header->columns, header->rows) < 2 ||
        max_u64(header->columns, header->rows) > HEIGHTS_MAX_SIDE || !(fabs(header->base_m) <= HEIGHTS_MAX_M) ||
        !((spacing_m[0] == 0 && spacing_m[1] == 0) ||
          (heights_is_spacing(spacing_m[0]) && heights_is_spacing(spacing_m[1]))))
        return FAIL(error, "its header is damaged");
    uint64_t expected =
        sizeof *header + (uint64_t)header->columns * header->rows * heights_sample_bytes(header->encoding);
    return length == expected || FAIL(error, "it has %zu bytes, and its %u x %u samples take %" PRIu64, length,
                                      header->columns, header->rows, expected);
}

const char *heights_format_name(const void *bytes, size_t length)
{
    /* Each is long enough, or as raw samples a steep enough cliff, not to start a raw file by chance. */
    static const struct {
        const char *name, *magic;
        size_t length;
    } formats[] = {
        {"PNG", "\x89PNG\r\n\x1a\n", 8},
        {"TIFF", "II*\0", 4},
        {"TIFF", "MM\0*", 4},
        {"TIFF", "II+\0\x08\0", 6},
        {"TIFF", "MM\0+\0\x08", 6},
        {"ZIP", "PK\3\4", 4},
        {"gzip", "\x1f\x8b\x08\0", 4},
        {"gzip", "\x1f\x8b\x08\x08", 4},
        {"JPEG", "\xff\xd8\xff\xe0", 4},
        {"JPEG", "\xff\xd8\xff\xe1", 4},
        {"OpenEXR", "v/1\x01", 4},
        {"ASCII grid", "ncols ", 6},
        {"ASCII grid", "NCOLS ", 6},
        {"Terragen", "TERRAGEN", 8},
        {"HTML", "<!DOCTYPE", 9},
        {"HTML", "<!doctype", 9},
        {"HTML", "<html>", 6},
        {"Git LFS pointer", "version https:", 14},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (length >= formats[i].length && !memcmp(bytes, formats[i].magic, formats[i].length))
            return formats[i].name;
    return NULL;
}

bool heights_is_void(double height_m)
{
    /* A sea floor that truly is at -9999 gets much the same from its neighbours. */
    return !(fabs(height_m) < 1e30) || height_m == -32768 || height_m == -32767 || height_m == -9999 ||
           height_m == -99999 || height_m == -999999 || height_m == 32767 || height_m == 65535;
}

/* Along one row or column: the known samples before and after a run of voids. */
struct void_ends {
    int64_t before, after; /* -1, or the line's length, where there is none */
};

struct weighted_sum {
    double sum, weight;
};

/* Weights of 1 / distance are a linear interpolation along the line. The search for `after` goes on from where it
 * stopped, so a line costs its length in all; and it meets no filled sample, as those all lie before `at`. */
static void add_ends(struct weighted_sum *mean, struct void_ends *ends, const float *line, size_t stride,
                     int64_t length, int64_t at)
{
    if (ends->after <= at)
        for (ends->after = at + 1; ends->after < length && isnan(line[(size_t)ends->after * stride]);)
            ends->after++;
    /* One end alone only continues a level, so it yields to a line that has both. */
    double trust = ends->before >= 0 && ends->after < length ? 1 : 1e-9;
    const int64_t places[] = {ends->before, ends->after};
    for (int k = 0; k < 2; k++) {
        if (places[k] < 0 || places[k] >= length)
            continue;
        double weight = trust / (double)llabs(places[k] - at);
        mean->sum += weight * line[(size_t)places[k] * stride];
        mean->weight += weight;
    }
}

/* Returns how many voids are left: those with no known sample in their row or their column. */
static size_t fill_pass(float *samples, uint32_t columns, uint32_t rows)
{
    size_t left = 0;
    struct void_ends *down = memory_new(columns, sizeof *down);
    for (uint32_t column = 0; column < columns; column++)
        down[column].before = -1;
    for (uint32_t row = 0; row < rows; row++) {
        float *line = samples + (size_t)row * columns;
        struct void_ends across = {.before = -1};
        for (uint32_t column = 0; column < columns; column++) {
            if (!isnan(line[column])) {
                across.before = column;
                down[column].before = row;
                continue;
            }
            struct weighted_sum mean = {0};
            add_ends(&mean, &across, line, 1, columns, column);
            add_ends(&mean, &down[column], samples + column, columns, rows, row);
            if (mean.weight > 0)
                line[column] = (float)(mean.sum / mean.weight);
            else
                left++;
        }
    }
    free(down);
    return left;
}

bool heights_fill_voids(float *samples, uint32_t columns, uint32_t rows)
{
    /* The first pass completes every row that has a known sample, so in the second every column has one. */
    size_t left = fill_pass(samples, columns, rows);
    return left == 0 || fill_pass(samples, columns, rows) == 0;
}

void heights_spacing_of_degrees(const double degrees[2], double latitude_degrees, double spacing_m[2])
{
    /* A series, since cos() may differ between versions of libm. */
    double angle = fmin(fabs(latitude_degrees), 89.5) * DEGREE_RAD, cosine = 1;
    for (int n = 18; n > 0; n -= 2)
        cosine = 1 - angle * angle / (n * (n - 1)) * cosine;
    spacing_m[0] = degrees[0] * EARTH_DEGREE_M * cosine;
    spacing_m[1] = degrees[1] * EARTH_DEGREE_M;
}

/* Where a URL's path ends. */
static const char *path_end(const char *location)
{
    return location + (strstr(location, "://") ? strcspn(location, "?#") : strlen(location));
}

bool heights_has_srtm_name(const char *location)
{
    const char *end = path_end(location);
    return end - location >= 4 && !strncasecmp(end - 4, ".hgt", 4);
}

void heights_srtm_spacing(const char *location, uint32_t columns, uint32_t rows, double spacing_m[2])
{
    const char *name = path_end(location);
    while (name > location && name[-1] != '/')
        name--;
    /* The name gives the south-west corner of a tile of one degree, whose edges are samples. */
    int hemisphere = toupper((uint8_t)*name);
    if (columns != rows || (rows != 1201 && rows != 3601) || (hemisphere != 'N' && hemisphere != 'S') ||
        strspn(name + 1, "0123456789") != 2)
        return;
    int south_degrees = (10 * (name[1] - '0') + name[2] - '0') * (hemisphere == 'N' ? 1 : -1);
    double step_degrees = 1.0 / (rows - 1);
    heights_spacing_of_degrees((const double[]){step_degrees, step_degrees}, south_degrees + 0.5, spacing_m);
}
