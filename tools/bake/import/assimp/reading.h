/* What the files that read Assimp's scene share. */
#ifndef BAKE_IMPORT_READING_H
#define BAKE_IMPORT_READING_H

#include <assimp/scene.h>

#include "bake/import/builder.h"

struct assimp_reading {
    const char *path;
    const struct aiScene *scene;
    bool is_gltf;
    struct model_builder *builder;
    struct progress *progress;
    struct model_part **parts;      /* by Assimp's index */
    struct source_image **embedded; /* likewise */
};

/* ---- open.c ---- */

/* For aiReleaseImport(), or NULL. Sets `is_gltf`. */
const struct aiScene *reading_open(struct assimp_reading *reading, struct error *error);

/* ---- mesh.c ---- */

/* The part for one of the scene's meshes, read at the first call. */
struct model_part *reading_part(struct assimp_reading *reading, unsigned index, struct error *error);

/* ---- material.c ---- */

/* Leaves the name to the caller. */
struct source_material reading_material(struct assimp_reading *reading, const struct aiMaterial *material);

/* ---- image.c ---- */

/* The image that a material refers to; or NULL, with a warning. */
struct source_image *reading_image(struct assimp_reading *reading, const char *reference);

#endif
