/* A user's heights, in place of the noise: raw 16-bit samples, an SRTM .hgt tile, or a .heights file from
 * `worldcache-bake heights`. A heightmap does not change once it is read, so any thread may use it. */
#ifndef LAND_HEIGHTMAP_H
#define LAND_HEIGHTMAP_H

#include "base/error.h"
#include "land/settings.h"

struct heightmap {
    const uint8_t *samples; /* in rows from the least z: within the caller's bytes, or `decoded` */
    bool are_floats;        /* or else unsigned, of 16 bits */
    float *decoded;         /* its own, for a file that cannot be used where it lies */
    uint32_t columns, rows;
    double spacing_m[2]; /* along x and z */
    double half_m[2];    /* from the origin to its outermost samples */
    float low_m, step_m; /* a height is low_m + sample × step_m */
    float sea_bed_m;
    float lowest_m, highest_m; /* of anything that heightmap_at() gives */
    float steepest;            /* no slope along x or z is greater */
};

/* `location` is the file's path or URL, as only its name shows an SRTM tile. `bytes` must outlive the heightmap. An
 * error leaves nothing to free. */
bool heightmap_read(struct heightmap *heightmap, const struct land_settings *settings, const char *location,
                    const void *bytes, size_t length, struct error *error);
/* Takes one that is all zeroes. */
void heightmap_free(struct heightmap *heightmap);

/* A smooth surface through every sample. Past the edge it sinks to the sea bed. */
float heightmap_at(const struct heightmap *heightmap, double x, double z);

#endif
