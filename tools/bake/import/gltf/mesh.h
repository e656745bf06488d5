/* glTF's meshes, as the model's parts. One thread. */
#ifndef BAKE_IMPORT_GLTF_MESH_H
#define BAKE_IMPORT_GLTF_MESH_H

#include "bake/import/gltf/document.h"

/* A skin in the pose that its joints' nodes have. */
struct gltf_skin {
    size_t joint_count;
    const struct transform *joints; /* each takes the mesh to the file's space */
    uint64_t hash;                  /* of those */
};

struct gltf_part {
    struct model_part *part;
    double scale; /* takes it to the mesh's space */
};

struct gltf_mesh {
    size_t part_count;
    struct gltf_part parts[];
};

/* The parts of a mesh, morphed by `weights` or else by its own, and then skinned. Both may be NULL. A mesh is read once
 * for each pose, and belongs to the document. NULL on an error. */
const struct gltf_mesh *gltf_mesh(struct gltf_document *document, size_t index, const json_t *weights,
                                  const struct gltf_skin *skin);

#endif
