/* Reads Stanford PLY, as text or binary. One thread. */
#ifndef BAKE_IMPORT_PLY_PLY_H
#define BAKE_IMPORT_PLY_PLY_H

#include "bake/import/builder.h"

bool ply_read(struct model_builder *builder, struct error *error);

#endif
