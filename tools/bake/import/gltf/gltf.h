/* Reads glTF 2.0, as JSON or as GLB. One thread.
 *
 *     document.h   the container and its JSON, the extensions it asks for, and checked access to its values
 *     buffer.h     URIs, buffers and buffer views, with meshopt compression
 *     accessor.h   typed arrays in those views
 *     material.h   materials, textures and images
 *     mesh.h       primitives, with Draco compression, in the pose that a node gives them
 *     scene.c      nodes, skins, instances and lights */
#ifndef BAKE_IMPORT_GLTF_GLTF_H
#define BAKE_IMPORT_GLTF_GLTF_H

#include "bake/import/builder.h"

enum gltf_result {
    GLTF_READ,
    GLTF_ERROR,
    GLTF_OTHER_FORMAT, /* glTF 1.0 is one. The builder is untouched */
};

/* It goes by the file's content, whatever its name. */
enum gltf_result gltf_read(struct model_builder *builder, struct error *error);

#endif
