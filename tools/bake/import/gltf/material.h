/* glTF's materials, with their textures and images. Each is read once, and belongs to the document. One thread. */
#ifndef BAKE_IMPORT_GLTF_MATERIAL_H
#define BAKE_IMPORT_GLTF_MATERIAL_H

#include "bake/import/gltf/document.h"

/* GLTF_ABSENT gives the specification's default. NULL on an error. */
const struct source_material *gltf_material(struct gltf_document *document, size_t index);

#endif
