/* What the files that read Assimp's scene share. */
#ifndef BAKE_IMPORT_READING_H
#define BAKE_IMPORT_READING_H

#include <assimp/scene.h>

#include "bake/import/model.h"
#include "base/map.h"

struct reading {
    const char *path;
    const struct aiScene *scene;
    bool is_gltf;
    struct model *model;
    struct drft_writer *writer;
    struct progress *progress;

    struct map forms;  /* by a hash of their triangles */
    struct map images; /* from a hash of a reference or of the bytes, to an id plus 1 */
};

/* ---- open.c ---- */

/* For aiReleaseImport(), or NULL. Sets `is_gltf`. */
const struct aiScene *reading_open(struct reading *reading, struct error *error);

/* ---- mesh.c ---- */

/* The part for one of the scene's meshes, read at the first call. Its form is NULL where it has no triangles. */
struct part *reading_part(struct reading *reading, unsigned index, struct error *error);

/* ---- material.c ---- */

const struct material *reading_material(struct reading *reading, unsigned index);

/* Which of a mesh's coordinates a material's pictures use, and the rows of the matrix that takes (u, v, 1) from the
 * top left to the picture. */
struct mapping {
    unsigned channel;
    double u[3], v[3];
};

struct mapping material_mapping(const struct aiMaterial *material);

/* ---- image.c ---- */

/* The writer's id for the image that a material refers to; or 0, with a warning. */
wc_id reading_image(struct reading *reading, const char *reference);

#endif
