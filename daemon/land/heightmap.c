#include "land/heightmap.h"

#include "heights/heights.h"
#include "land/maths.h"

#define SEA_DEPTH_M 30
#define SHORE_M 1000
/* The most that a Catmull-Rom patch passes its samples' range by, as a share of it; and its slope, of their steps. */
#define OVERSHOOT 0.29f
#define STEEPENING 2.0f

/* The end of an error. Its argument is options, each with a space in front. */
#define CONVERT "run `worldcache-bake heights FILE%s -o map.heights`, and give map.heights as the url"

static float sample(const struct heightmap *heightmap, int64_t column, int64_t row)
{
    int64_t index =
        clamp_whole(row, 0, heightmap->rows - 1) * heightmap->columns + clamp_whole(column, 0, heightmap->columns - 1);
    if (!heightmap->are_floats)
        return (float)(heightmap->samples[2 * index] | heightmap->samples[2 * index + 1] << 8);
    float value;
    memcpy(&value, heightmap->samples + 4 * index, sizeof value);
    return value;
}

static size_t sample_count(const struct heightmap *heightmap)
{
    return (size_t)heightmap->columns * heightmap->rows;
}

/* ---- Files with no header ---- */

static bool find_size(struct heightmap *heightmap, size_t length, struct error *error)
{
    if (!heightmap->columns) {
        heightmap->columns = heightmap->rows = (uint32_t)sqrt((double)length / 2);
        if (heightmap->rows < 2 || 2 * sample_count(heightmap) != length)
            return FAIL(error,
                        "its %zu bytes are not a square of raw 16-bit samples; give samples: [COLUMNS, ROWS], or for "
                        "other samples " CONVERT,
                        length, " --raw TYPE");
    }
    return 2 * sample_count(heightmap) == length ||
           FAIL(error, "it has %zu bytes, and %u x %u raw 16-bit samples take %zu; for other samples " CONVERT, length,
                heightmap->columns, heightmap->rows, 2 * sample_count(heightmap), " --raw TYPE");
}

/* One of the ways in which two bytes can be a sample. */
struct raw_type {
    bool is_big_endian, is_signed;
};

static const struct raw_type srtm_type = {.is_big_endian = true, .is_signed = true};

static int raw_sample(const struct heightmap *heightmap, size_t index, struct raw_type type)
{
    const uint8_t *bytes = heightmap->samples + 2 * index;
    int value = bytes[type.is_big_endian] | bytes[!type.is_big_endian] << 8;
    return type.is_signed && value > INT16_MAX ? value - 65536 : value;
}

/* People also give raw files this ending. Read as SRTM, most of their samples are heights that Earth does not have. */
static bool is_srtm(const struct heightmap *heightmap, const char *location)
{
    if (!heights_has_srtm_name(location))
        return false;
    size_t impossible = 0;
    for (size_t i = 0; i < sample_count(heightmap); i++) {
        int height_m = raw_sample(heightmap, i, srtm_type);
        impossible += abs(height_m) > HEIGHTS_MAX_M && !heights_is_void(height_m);
    }
    return impossible <= sample_count(heightmap) / 100;
}

static bool read_srtm(struct heightmap *heightmap, const char *location, struct error *error)
{
    float *heights_m = heightmap->decoded = malloc(sample_count(heightmap) * sizeof *heights_m);
    if (!heights_m)
        return FAIL_TRANSIENT(error, "there is no memory for its %u x %u samples", heightmap->columns, heightmap->rows);
    for (size_t i = 0; i < sample_count(heightmap); i++) {
        int height_m = raw_sample(heightmap, i, srtm_type);
        heights_m[i] = abs(height_m) > HEIGHTS_MAX_M || heights_is_void(height_m) ? NAN : (float)height_m;
    }
    heightmap->samples = (const uint8_t *)heights_m;
    heightmap->are_floats = true;
    heightmap->low_m = 0;
    heightmap->step_m = 1;
    heights_srtm_spacing(location, heightmap->columns, heightmap->rows, heightmap->spacing_m);
    return heights_fill_voids(heights_m, heightmap->columns, heightmap->rows) ||
           FAIL(error, "all its samples are voids");
}

/* How the samples look when they are read as one type. */
struct raw_profile {
    double roughness; /* the mean squared step between neighbours, over the variance: 2 for noise, near 0 for land */
    int least, most, greatest_step;
    int most_below_zero;
};

/* Takes at most about a million samples, in whole rows. */
static struct raw_profile profile_as(const struct heightmap *heightmap, struct raw_type type)
{
    struct raw_profile profile = {.least = INT32_MAX, .most = INT32_MIN, .most_below_zero = INT32_MIN};
    double count = 0, sum = 0, squares = 0, steps = 0;
    size_t columns = heightmap->columns;
    for (size_t row = 1; row < heightmap->rows; row += 1 + sample_count(heightmap) / MIB) {
        for (size_t i = row * columns + 1; i < (row + 1) * columns; i++) {
            int here = raw_sample(heightmap, i, type);
            if (type.is_signed && heights_is_void(here))
                continue;
            const int neighbours[] = {raw_sample(heightmap, i - 1, type), raw_sample(heightmap, i - columns, type)};
            for (int k = 0; k < 2; k++) {
                int step = type.is_signed && heights_is_void(neighbours[k]) ? 0 : abs(here - neighbours[k]);
                steps += (double)step * step / 2;
                profile.greatest_step = step > profile.greatest_step ? step : profile.greatest_step;
            }
            count++;
            sum += here;
            squares += (double)here * here;
            profile.least = here < profile.least ? here : profile.least;
            profile.most = here > profile.most ? here : profile.most;
            profile.most_below_zero = here < 0 && here > profile.most_below_zero ? here : profile.most_below_zero;
        }
    }
    double spread = count > 0 ? squares - sum * sum / count : 0;
    profile.roughness = spread > 0 ? steps / spread : INFINITY;
    return profile;
}

/* A raw file cannot say that it is big-endian or signed, but it shows. Read wrongly, its samples wrap around, so that
 * neighbours lie most of the range apart, and read rightly they are far smoother. A true cliff, or noise that is meant,
 * is no smoother any other way, and is left alone. */
static bool check_raw_type(const struct heightmap *heightmap, struct error *error)
{
    static const struct {
        struct raw_type type;
        const char *name, *option;
    } others[] = {{{false, true}, "signed", " --raw s16le"},
                  {{true, true}, "big-endian and signed", " --raw s16be"},
                  {{true, false}, "big-endian", " --raw u16be"}};
    struct raw_profile own = profile_as(heightmap, (struct raw_type){0});
    if (own.greatest_step <= INT16_MAX || sample_count(heightmap) < 64)
        return true;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct raw_profile other = profile_as(heightmap, others[i].type);
        /* Signed samples are metres, and depths vary: a level wall near 65535 is no sea floor. */
        bool is_plausible =
            !others[i].type.is_signed || (other.least >= -HEIGHTS_MAX_M && other.most <= HEIGHTS_MAX_M &&
                                          (others[i].type.is_big_endian || other.most_below_zero != other.least));
        if (is_plausible && 4 * other.roughness < own.roughness)
            return FAIL(error,
                        "its samples are %s, by their look, and would give noise: a raw file's are unsigned, in "
                        "little-endian byte order; " CONVERT,
                        others[i].name, others[i].option);
    }
    return true;
}

/* ---- Any file ---- */

static bool read_converted(struct heightmap *heightmap, size_t length, struct error *error)
{
    struct heights_header header;
    if (!heights_header_read(&header, heightmap->samples, length, error))
        return false;
    if (heightmap->columns && (heightmap->columns != header.columns || heightmap->rows != header.rows))
        return FAIL(error, "it has %u x %u samples, and the config says %u x %u; remove `samples`", header.columns,
                    header.rows, heightmap->columns, heightmap->rows);
    heightmap->samples += sizeof header;
    heightmap->are_floats = header.encoding == HEIGHTS_METRES_F32;
    heightmap->columns = header.columns;
    heightmap->rows = header.rows;
    memcpy(heightmap->spacing_m, header.spacing_m, sizeof header.spacing_m);
    if (header.encoding != HEIGHTS_RANGE_U16) {
        heightmap->low_m = (float)header.base_m;
        heightmap->step_m = 1;
    }
    for (size_t i = 0; header.encoding != HEIGHTS_RANGE_U16 && i < header.rows; i++)
        for (size_t j = 0; j < header.columns; j++)
            if (!(fabs(header.base_m + sample(heightmap, (int64_t)j, (int64_t)i)) <= HEIGHTS_MAX_M))
                return FAIL(error, "it is damaged: sample %zu of row %zu is no height", j, i);
    return true;
}

/* Sets `spacing_m` only where the file says it. */
static bool read_samples(struct heightmap *heightmap, const char *location, size_t length, struct error *error)
{
    if (length >= strlen(HEIGHTS_MAGIC) && !memcmp(heightmap->samples, HEIGHTS_MAGIC, strlen(HEIGHTS_MAGIC)))
        return read_converted(heightmap, length, error);
    const char *format = heights_format_name(heightmap->samples, length);
    if (format && (!strcmp(format, "PNG") || !strcmp(format, "TIFF")))
        return FAIL(error, "it is a %s file; " CONVERT, format, "");
    if (format)
        return FAIL(error, "its format is %s; unpack it, or save it as a 16-bit PNG or a TIFF, then " CONVERT, format,
                    "");
    return find_size(heightmap, length, error) &&
           (is_srtm(heightmap, location) ? read_srtm(heightmap, location, error) : check_raw_type(heightmap, error));
}

static void measure(struct heightmap *heightmap)
{
    float least = INFINITY, most = -INFINITY, step = 0;
    for (int64_t row = 0; row < heightmap->rows; row++) {
        for (int64_t column = 0; column < heightmap->columns; column++) {
            float here = sample(heightmap, column, row);
            least = min_f32(least, here);
            most = max_f32(most, here);
            step = max_f32(step, fabsf(sample(heightmap, column + 1, row) - here));
            step = max_f32(step, fabsf(sample(heightmap, column, row + 1) - here));
        }
    }
    float slack = OVERSHOOT * (most - least);
    float spacing_m = (float)fmin(heightmap->spacing_m[0], heightmap->spacing_m[1]);
    heightmap->lowest_m = min_f32(heightmap->low_m + (least - slack) * heightmap->step_m, heightmap->sea_bed_m);
    heightmap->highest_m = max_f32(heightmap->low_m + (most + slack) * heightmap->step_m, heightmap->sea_bed_m);
    heightmap->steepest =
        STEEPENING * (step * heightmap->step_m / spacing_m + (heightmap->highest_m - heightmap->lowest_m) / SHORE_M);
}

bool heightmap_read(struct heightmap *heightmap, const struct land_settings *settings, const char *location,
                    const void *bytes, size_t length, struct error *error)
{
    const struct heightmap_settings *given = &settings->heightmap;
    *heightmap = (struct heightmap){
        .samples = bytes,
        .columns = given->columns,
        .rows = given->rows,
        .low_m = given->low_m,
        .step_m = (given->high_m - given->low_m) / UINT16_MAX,
        .sea_bed_m = settings->sea_level_m - SEA_DEPTH_M,
    };
    if (!read_samples(heightmap, location, length, error)) {
        heightmap_free(heightmap);
        return false;
    }
    if (given->has_spacing || heightmap->spacing_m[0] == 0)
        heightmap->spacing_m[0] = heightmap->spacing_m[1] = given->spacing_m;
    heightmap->half_m[0] = (heightmap->columns - 1) * heightmap->spacing_m[0] / 2;
    heightmap->half_m[1] = (heightmap->rows - 1) * heightmap->spacing_m[1] / 2;
    measure(heightmap);
    return true;
}

void heightmap_free(struct heightmap *heightmap)
{
    free(heightmap->decoded);
    heightmap->decoded = NULL;
}

static double spline(const double p[4], double t)
{
    return p[1] +
           t / 2 * (p[2] - p[0] + t * (2 * p[0] - 5 * p[1] + 4 * p[2] - p[3] + t * (3 * (p[1] - p[2]) + p[3] - p[0])));
}

float heightmap_at(const struct heightmap *heightmap, double x, double z)
{
    double u = (x + heightmap->half_m[0]) / heightmap->spacing_m[0];
    double v = (z + heightmap->half_m[1]) / heightmap->spacing_m[1];
    int64_t column = floor_whole(u), row = floor_whole(v);
    double lines[4];
    for (int k = 0; k < 4; k++) {
        double samples[4];
        for (int n = 0; n < 4; n++)
            samples[n] = sample(heightmap, column + n - 1, row + k - 1);
        lines[k] = spline(samples, u - (double)column);
    }
    float height = heightmap->low_m + (float)(spline(lines, v - (double)row) * heightmap->step_m);
    float inland = ease(SHORE_M, 0, (float)(fabs(x) - heightmap->half_m[0])) *
                   ease(SHORE_M, 0, (float)(fabs(z) - heightmap->half_m[1]));
    return mix(height, heightmap->sea_bed_m, 1 - inland);
}
