/* Writes a model as an asset, for scatter packs and objects: plain meshes and convex hulls, with no regions. It keeps
 * nothing. One thread. */
#ifndef BAKE_IMPORT_ASSET_H
#define BAKE_IMPORT_ASSET_H

#include "bake/import/roles.h"

/* `write_flags` are DRFT_WRITE_*, for its meshes. */
void asset_write(const struct imported_model *model, const struct placement_role *roles, bool collides,
                 uint32_t write_flags, struct drft_writer *writer, struct bake_progress *progress);

#endif
