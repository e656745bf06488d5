/* A user's heights, in place of the noise. */
#ifndef LAND_HEIGHTMAP_H
#define LAND_HEIGHTMAP_H

#include "base/error.h"
#include "land/settings.h"

struct heightmap {
    const uint8_t *bytes; /* the caller's: 16 bits a sample, low byte first, in rows from the least z */
    uint32_t columns, rows;
    double spacing_m;
    double half_m[2]; /* from the origin to its outermost samples */
    float low_m, step_m;
    float sea_bed_m;
    float lowest_m, highest_m; /* of anything that heightmap_at() gives */
    float steepest;            /* no slope along x or z is greater */
};

bool heightmap_read(struct heightmap *heightmap, const struct land_settings *settings, const void *bytes, size_t length,
                    struct error *error);

/* A smooth surface through every sample. Past the edge it sinks to the sea bed. */
float heightmap_at(const struct heightmap *heightmap, double x, double z);

#endif
