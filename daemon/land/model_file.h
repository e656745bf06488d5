/* A whole .drft or .drftz file in memory, as a store of named meshes. It points into the caller's bytes, and owns the
 * rest. One thread at a time. */
#ifndef LAND_MODEL_FILE_H
#define LAND_MODEL_FILE_H

#include "drft/catalog.h"
#include "land/library.h"

/* Both names are NULL for a piece or a coarser level, which is no model by itself. */
struct named_mesh {
    char *name;       /* from MATL, where `worldcache-bake import` puts the name of the model's mesh */
    char *material;   /* what the model called its material; NULL where the file does not say */
    bool is_numbered; /* `name` ends in "-N" only because it is one of a mesh's several materials */
};

struct model_file {
    const char *bytes;
    uint8_t *unpacked; /* `bytes` again, where the file is packed */
    struct drft_table table;
    struct drft_catalog catalog;
    struct map pieces;
    uint32_t mesh_count;
    struct named_mesh *meshes; /* by ordinal */
};

/* Checks all of it. `file` starts as all zeroes, stays where it is, and is closed whatever the result. */
bool model_file_open(struct model_file *file, const struct land_file *source, struct error *error);
void model_file_close(struct model_file *file);

/* A mesh's material, with its textures added to the library. */
bool model_file_material(struct model_file *file, uint32_t ordinal, struct library *library,
                         struct named_material *named, struct error *error);
/* Adds a mesh to the library as its last part. */
bool model_file_part(struct model_file *file, uint32_t ordinal, struct library *library, struct error *error);

#endif
