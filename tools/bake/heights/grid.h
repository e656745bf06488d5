/* A height map's samples as its file stores them, with what the file says of their meaning. Each reader starts from a
 * grid of all zeroes, and the caller frees `samples` whatever the result. One thread. */
#ifndef BAKE_HEIGHTS_GRID_H
#define BAKE_HEIGHTS_GRID_H

#include "base/error.h"

#define FOOT_M 0.3048

enum sample_kind {
    SAMPLE_UNSIGNED,
    SAMPLE_SIGNED,
    SAMPLE_FLOAT,
};

struct sample_type {
    enum sample_kind kind;
    unsigned bytes;
    bool is_big_endian;
};

struct height_grid {
    uint32_t columns, rows;
    float *samples; /* in rows from the top, which is north; NaN for a void */
    struct sample_type type;
    bool has_no_data;
    double no_data;

    bool is_survey; /* it has a place on Earth, so its numbers are heights rather than shades of grey */
    bool is_white_lowest;
    double scale, offset; /* a height is offset + scale × sample, in units of `unit_m` */
    double unit_m;
    double spacing_m[2]; /* 0 where it is not known */
};

/* Checks the size, and makes room. */
bool grid_start(struct height_grid *grid, uint64_t columns, uint64_t rows, struct sample_type type,
                struct error *error);
/* Stores `count` pixels from (column, row) on. A pixel is grey, or red, green and blue that are all equal; either may
 * have alpha after it, which is 0 in a void. */
bool grid_put(struct height_grid *grid, uint32_t column, uint32_t row, const uint8_t *pixels, uint32_t count,
              unsigned channels, struct error *error);

bool grid_read_png(struct height_grid *grid, const uint8_t *bytes, size_t length, struct error *error);
bool grid_read_tiff(struct height_grid *grid, const char *path, struct error *error);

#endif
