/* Takes a user's models from a whole .drft file into the library, which then owns copies of all that it needs. For
 * whichever thread is making the library. */
#ifndef LAND_IMPORT_H
#define LAND_IMPORT_H

#include "land/library.h"

/* Each row, from the meshes named ROW-LOD or ROW-LOD-PART, or else just ROW. */
bool import_pack(struct library *library, const struct scatter_pack *pack, const struct land_file *file,
                 struct pack_looks *looks, struct error *error);

/* The props and textures that `terrain.models` replaces. */
bool import_models(struct library *library, const struct land_settings *settings, const struct land_file *file,
                   struct error *error);

/* One model, with the centre of its bottom at the origin. */
bool import_model(struct library *library, const struct replacement *wanted, const struct land_file *file,
                  struct library_model *model, struct error *error);

#endif
