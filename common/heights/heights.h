/* heights: what the daemon and `worldcache-bake heights` both know of height maps: the .heights file that one writes
 * and the other reads, SRTM tiles, and voids. Pure functions over the caller's memory, for any thread. They give the
 * same bits on every machine, as saves and replicas depend on the ground. */
#ifndef HEIGHTS_HEIGHTS_H
#define HEIGHTS_HEIGHTS_H

#include "base/error.h"

#define HEIGHTS_MAGIC "WCHEIGHT"

enum {
    HEIGHTS_VERSION = 1,
    HEIGHTS_MAX_SIDE = 32768,
    HEIGHTS_MAX_M = 12000, /* above or below 0: past any peak or trench on Earth */
};

/* What follows the header. */
enum heights_encoding {
    HEIGHTS_RANGE_U16,  /* 0 and 65535 stand for the config's `low` and `high` */
    HEIGHTS_METRES_U16, /* whole metres above `base_m` */
    HEIGHTS_METRES_F32,
};

/* A .heights file is this and then its samples, in rows from the least z, all little-endian. It has no voids. */
struct heights_header {
    char magic[8];
    uint32_t version, encoding;
    uint32_t columns, rows;
    double base_m;
    double spacing_m[2]; /* along x and z; both 0 where the source did not say */
};

static inline size_t heights_sample_bytes(uint32_t encoding)
{
    return encoding == HEIGHTS_METRES_F32 ? sizeof(float) : sizeof(uint16_t);
}

static inline bool heights_is_spacing(double spacing_m)
{
    return spacing_m >= 0.01 && spacing_m <= 65536;
}

/* Checks the header of a file that starts with the magic, and the file's length. */
bool heights_header_read(struct heights_header *header, const void *bytes, size_t length, struct error *error);

/* The name of the format that a file's first bytes show, such as "PNG"; or NULL, as for raw samples. */
const char *heights_format_name(const void *bytes, size_t length);

/* Whether a height in metres is one of the numbers that surveys put where they have no data. */
bool heights_is_void(double height_m);
/* Gives every NaN a height from the nearest samples in its row and column, such that a plane stays a plane.
 * False if there is nothing but NaN. */
bool heights_fill_voids(float *samples, uint32_t columns, uint32_t rows);

/* The metres between samples that lie `degrees` of longitude and latitude apart. */
void heights_spacing_of_degrees(const double degrees[2], double latitude_degrees, double spacing_m[2]);

/* Whether a path or URL ends in .hgt, before any query. */
bool heights_has_srtm_name(const char *location);
/* The spacing of a whole SRTM tile with its usual name, such as N46E007.hgt. Leaves `spacing_m` alone for any other. */
void heights_srtm_spacing(const char *location, uint32_t columns, uint32_t rows, double spacing_m[2]);

#endif
