/* The materials of an OBJ file's MTL libraries. A library that is missing or has errors gives warnings, as the model
 * is still of use. The set owns its materials. One thread. */
#ifndef BAKE_IMPORT_OBJ_MTL_H
#define BAKE_IMPORT_OBJ_MTL_H

#include "bake/import/builder.h"

/* All zeroes but for `builder` is an empty one. */
struct mtl_set {
    struct model_builder *builder;
    struct map by_name;      /* keyed by a hash */
    struct map loaded_paths; /* likewise */
    bool lacks_a_file;
};

/* `names` is what follows `mtllib`, and is cut up in place. */
void mtl_load(struct mtl_set *set, char *names);
void mtl_free(struct mtl_set *set);

/* Reads the material's textures. It points to `name`, which is "" for the default material. Where the library gives no
 * colour, the material is white and `*has_color` is false. */
struct source_material mtl_material(struct mtl_set *set, const char *name, bool *has_color);

#endif
