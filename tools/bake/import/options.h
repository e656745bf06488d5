/* What the user asks of an import. Plain values. */
#ifndef BAKE_IMPORT_OPTIONS_H
#define BAKE_IMPORT_OPTIONS_H

#include "base/base.h"

enum {
    IMPORT_MAX_LEVELS = 8
};

enum import_up {
    IMPORT_UP_OWN,
    IMPORT_UP_Y,
    IMPORT_UP_Z,
};

struct import_options {
    double spawn[3]; /* in the model's own coordinates, whether or not it is recentred */
    bool has_spawn;  /* else it is the file's origin */
    double region_m;
    int64_t levels;
    bool collides;
    double collision_error_m; /* below 0: exact, but for repeated meshes */
    double unit_m;            /* 0: the model's own */
    enum import_up up;
    bool exact, quantise, as_asset, recentre;
};

static inline struct import_options import_options_default(void)
{
    return (struct import_options){.region_m = 100, .levels = 5, .collides = true, .collision_error_m = -1};
}

#endif
