/* Reads the formats that have no reader of their own, through Assimp. One thread. */
#ifndef BAKE_IMPORT_ASSIMP_ASSIMP_H
#define BAKE_IMPORT_ASSIMP_ASSIMP_H

#include "bake/import/builder.h"

bool assimp_read(struct model_builder *builder, struct error *error);

#endif
