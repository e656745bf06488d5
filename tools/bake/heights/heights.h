/* `worldcache-bake heights`: converts a height map to a .heights file, so that the daemon needs no image libraries.
 *
 *     grid.h            the samples as they were read; png.c and tiff.c fill it
 *     heights.c         decides what the numbers mean, fills voids and writes the file
 *
 * One thread. */
#ifndef BAKE_HEIGHTS_HEIGHTS_H
#define BAKE_HEIGHTS_HEIGHTS_H

#include "bake/progress.h"
#include "base/error.h"

enum height_unit {
    HEIGHT_UNIT_OWN, /* as the file says or implies */
    HEIGHT_UNIT_METRES,
    HEIGHT_UNIT_FEET,
    HEIGHT_UNIT_RANGE, /* black and white stand for the config's `low` and `high` */
};

/* All zeroes is the default. */
struct heights_options {
    enum height_unit unit;
    const char *raw;     /* the type of a headerless file's samples, such as "u16be"; or NULL */
    uint32_t samples[2]; /* its columns and rows; 0 for a square */
    bool has_no_data;
    double no_data;
};

/* Takes --unit, --raw, --samples or --no-data, by its name without the dashes. It keeps `value`. */
bool heights_options_set(struct heights_options *options, const char *name, const char *value, struct error *error);

struct heights_summary {
    uint32_t columns, rows;
    bool in_metres;
    double lowest, highest; /* in metres, or else from 0 to 1 */
    double spacing_m[2];    /* along x and z; 0 where the file does not say */
    size_t void_count;
};

/* Errors name the file that they are about. */
bool heights_convert(const char *input, const char *output, const struct heights_options *options,
                     struct heights_summary *summary, struct bake_progress *progress, struct error *error);
/* On standard output. */
void heights_summary_print(const char *path, const struct heights_summary *summary, bool as_json);

#endif
