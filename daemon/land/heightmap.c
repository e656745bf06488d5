#include "land/heightmap.h"

#include "land/maths.h"

#define SEA_DEPTH_M 30
#define SHORE_M 1000
/* The most that a Catmull-Rom patch passes its samples' range by, as a share of it; and its slope, of their steps. */
#define OVERSHOOT 0.29f
#define STEEPENING 2.0f

static int sample(const struct heightmap *heightmap, int64_t column, int64_t row)
{
    int64_t index =
        clamp_whole(row, 0, heightmap->rows - 1) * heightmap->columns + clamp_whole(column, 0, heightmap->columns - 1);
    return heightmap->bytes[2 * index] | heightmap->bytes[2 * index + 1] << 8;
}

static bool find_size(struct heightmap *heightmap, size_t length, struct error *error)
{
    if (!heightmap->columns) {
        heightmap->columns = heightmap->rows = (uint32_t)sqrt((double)length / 2);
        if (heightmap->rows < 2 || 2 * (uint64_t)heightmap->rows * heightmap->rows != length)
            return FAIL(error,
                        "its %zu bytes are not a square of raw 16-bit samples; give samples: [COLUMNS, ROWS], or "
                        "export it again as raw",
                        length);
    }
    uint64_t expected = 2 * (uint64_t)heightmap->columns * heightmap->rows;
    if (expected != length)
        return FAIL(error, "it has %zu bytes, and %u x %u raw 16-bit samples take %llu", length, heightmap->columns,
                    heightmap->rows, (unsigned long long)expected);
    return true;
}

static void measure(struct heightmap *heightmap)
{
    int least = UINT16_MAX, most = 0, step = 0;
    for (int64_t row = 0; row < heightmap->rows; row++) {
        for (int64_t column = 0; column < heightmap->columns; column++) {
            int here = sample(heightmap, column, row);
            int across = abs(sample(heightmap, column + 1, row) - here);
            int down = abs(sample(heightmap, column, row + 1) - here);
            least = here < least ? here : least;
            most = here > most ? here : most;
            step = across > step ? across : step;
            step = down > step ? down : step;
        }
    }
    float slack = OVERSHOOT * (float)(most - least);
    heightmap->lowest_m = lesser(heightmap->low_m + ((float)least - slack) * heightmap->step_m, heightmap->sea_bed_m);
    heightmap->highest_m = greater(heightmap->low_m + ((float)most + slack) * heightmap->step_m, heightmap->sea_bed_m);
    heightmap->steepest = STEEPENING * ((float)step * heightmap->step_m / (float)heightmap->spacing_m +
                                        (heightmap->highest_m - heightmap->lowest_m) / SHORE_M);
}

bool heightmap_read(struct heightmap *heightmap, const struct land_settings *settings, const void *bytes, size_t length,
                    struct error *error)
{
    const struct heightmap_settings *given = &settings->heightmap;
    *heightmap = (struct heightmap){
        .bytes = bytes,
        .columns = given->columns,
        .rows = given->rows,
        .spacing_m = given->spacing_m,
        .low_m = given->low_m,
        .step_m = (given->high_m - given->low_m) / UINT16_MAX,
        .sea_bed_m = settings->sea_level_m - SEA_DEPTH_M,
    };
    if (!find_size(heightmap, length, error))
        return false;
    heightmap->half_m[0] = (heightmap->columns - 1) * given->spacing_m / 2;
    heightmap->half_m[1] = (heightmap->rows - 1) * given->spacing_m / 2;
    measure(heightmap);
    return true;
}

static double spline(const double p[4], double t)
{
    return p[1] +
           t / 2 * (p[2] - p[0] + t * (2 * p[0] - 5 * p[1] + 4 * p[2] - p[3] + t * (3 * (p[1] - p[2]) + p[3] - p[0])));
}

float heightmap_at(const struct heightmap *heightmap, double x, double z)
{
    double u = (x + heightmap->half_m[0]) / heightmap->spacing_m;
    double v = (z + heightmap->half_m[1]) / heightmap->spacing_m;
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
