/* import: turns model files into regions with levels of detail (LODs), collision and markers.
 *
 *     model.h               the files to a struct imported_model, through a reader for each format
 *     roles.h, convex.h     which meshes are drawn and which are solid, and the convex shapes that names ask for
 *     cut.h, snap.h         the model to cells, and their vertices to a grid
 *     region.h              the cells to regions in the writer, and hlod.h the hierarchy above them
 *     reduce.h              any triangles to a coarser version, with islands.h, simplify.h, foliage.h and distance.h
 *     painted.h, proxy.h    how triangles look from afar, and meshes that have that look baked in
 *     asset.h               or the whole model to plain meshes
 *
 * Each struct owns its memory unless it says otherwise. It starts and joins its own threads. */
#ifndef BAKE_IMPORT_IMPORT_H
#define BAKE_IMPORT_IMPORT_H

#include "bake/import/options.h"
#include "bake/progress.h"
#include "drft/writer.h"

/* Makes one world of all the files. `at` is what --recentre took off every place, or zeroes. What is left out is a
 * warning to `progress`. */
bool import_models(char *const *paths, size_t count, const struct import_options *options, struct drft_writer *writer,
                   double at[3], struct bake_progress *progress, struct error *error);

#endif
