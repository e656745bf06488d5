/* What the files that read Assimp's scene share. It lasts for one assimp_read(), which owns all of it. One thread. */
#ifndef BAKE_IMPORT_ASSIMP_READING_H
#define BAKE_IMPORT_ASSIMP_READING_H

#include <assimp/scene.h>

#include "bake/import/builder.h"

struct assimp_reading {
    struct model_builder *builder;
    const struct aiScene *scene;
    const char *format; /* Assimp's name for its reader, such as "Collada Importer" */
    bool is_gltf;       /* version 1, which has no reader of its own */

    struct model_part **parts;      /* by Assimp's index */
    struct source_image **embedded; /* likewise */
    struct map embedded_by_name;    /* from a hash of a file's name to that index plus 1 */
    struct map fbx_traits;          /* by a hash of a node's name */
};

static inline bool reading_is(const struct assimp_reading *reading, const char *format)
{
    return strstr(reading->format, format) != NULL;
}

/* ---- open.c ---- */

/* For aiReleaseImport(), or NULL. Assimp calls Collada's nodes and meshes by their ids, unless `by_names`. */
const struct aiScene *assimp_open(const char *path, bool by_names, struct bake_progress *progress, struct error *error);

/* ---- metadata.c ---- */

double metadata_number(const struct aiMetadata *metadata, const char *key, double fallback);
/* "" where there is none. */
const char *metadata_text(const struct aiMetadata *metadata, const char *key);
/* An FBX node's user properties as JSON text, for free(); or NULL where it has none. */
char *metadata_fbx_extras(const struct aiMetadata *metadata);

/* ---- fbx_nodes.c ---- */

enum {
    FBX_HIDDEN = 1 << 0,
    FBX_LOD_GROUP = 1 << 1, /* its children are one thing at falling levels of detail */
    FBX_COARSER = 1 << 2,   /* by Unity's convention: it is NAME_LOD1 or later, and there is a NAME_LOD0 */
};

bool fbx_nodes_find(struct assimp_reading *reading, struct error *error);
/* Of those above. In any other format a node has none. */
uint32_t fbx_node_traits(const struct assimp_reading *reading, const char *name);

/* ---- mesh.c ---- */

/* The part for one of the scene's meshes, read at the first call. */
struct model_part *reading_part(struct assimp_reading *reading, unsigned index, struct error *error);

/* ---- material.c ---- */

/* Leaves the name to the caller. */
struct source_material reading_material(struct assimp_reading *reading, const struct aiMaterial *material);

#endif
