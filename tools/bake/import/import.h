/* import: turns a model that Assimp reads into regions with levels of detail and collision.
 *
 *     model.h, reading.h    Assimp's scene to a struct imported_model
 *     cut.h                 the model to cells
 *     ladder.h, distance.h  ever coarser versions of a mesh, and how far each stands from it
 *     region.h              a cell to a region in the writer
 *
 * Each struct owns its memory unless it says otherwise. One thread. */
#ifndef BAKE_IMPORT_IMPORT_H
#define BAKE_IMPORT_IMPORT_H

#include "bake/import/options.h"
#include "bake/progress.h"
#include "drft/writer.h"

/* The error does not name `path`. What is left out is a warning to `progress`. */
bool import_model(const char *path, const struct import_options *options, struct drft_writer *writer,
                  struct progress *progress, struct error *error);

#endif
