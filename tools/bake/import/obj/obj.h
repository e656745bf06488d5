/* Reads Wavefront OBJ, with its MTL files. One thread. */
#ifndef BAKE_IMPORT_OBJ_OBJ_H
#define BAKE_IMPORT_OBJ_OBJ_H

#include "bake/import/builder.h"

bool obj_read(struct model_builder *builder, struct error *error);

#endif
