/* import: turns a model that Assimp reads into regions with levels of detail and collision.
 *
 *     model.h, reading.h    Assimp's scene to a struct model
 *     cut.h                 the model to cells
 *     ladder.h, distance.h  ever coarser versions of a mesh, and how far each stands from it
 *     region.h              a cell to a region in the writer
 *
 * Each struct owns its memory unless it says otherwise. One thread. */
#ifndef BAKE_IMPORT_IMPORT_H
#define BAKE_IMPORT_IMPORT_H

#include "bake/progress.h"
#include "drft/writer.h"

enum {
    IMPORT_MAX_LEVELS = 8
};

enum import_up {
    IMPORT_UP_OWN,
    IMPORT_UP_Y,
    IMPORT_UP_Z,
};

struct import_options {
    double spawn[3];
    double region_m;
    int64_t levels;
    bool collides;
    double collision_error_m; /* below 0: exact, but for repeated meshes */
    double unit_m;            /* 0: the model's own */
    enum import_up up;
    bool quantise, as_asset;
};

static inline struct import_options import_options_default(void)
{
    return (struct import_options){.region_m = 100, .levels = 5, .collides = true, .collision_error_m = -1};
}

/* The error does not name `path`. What is left out is a warning to `progress`. */
bool import_model(const char *path, const struct import_options *options, struct drft_writer *writer,
                  struct progress *progress, struct error *error);

#endif
