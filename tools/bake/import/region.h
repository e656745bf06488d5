/* Turns the model's cells into regions, each with its LODs, props and collision, and builds the hierarchy above them.
 * Regions are drafted on every core and written in order, so the file does not depend on the number of threads. */
#ifndef BAKE_IMPORT_REGION_H
#define BAKE_IMPORT_REGION_H

#include "bake/import/roles.h"

/* It sets each placement's `storage`, and uses the geometries up: the model is then good only for model_free(). */
bool regions_write(struct imported_model *model, const struct placement_role *roles,
                   const struct import_options *options, struct drft_writer *writer, struct bake_progress *progress,
                   struct error *error);

#endif
