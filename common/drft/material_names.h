/* WCRM and WCFM, our own optional chunks that say what collision is made of: the first for the region that it follows,
 * and the second for all that lies in no region. MATL cannot, as it names meshes, and collision triangles belong to no
 * mesh. docs/format.md has their layout. What is read points into the caller's bytes. Any thread. */
#ifndef DRFT_MATERIAL_NAMES_H
#define DRFT_MATERIAL_NAMES_H

#include "drft/drft.h"

/* A region's collision triangles, or the file's hulls, from `first` up to the next run's. As in the file. */
struct drft_material_run {
    uint32_t first;
    uint32_t name; /* index into `names` */
};

/* As in the file. */
struct drft_mesh_material {
    uint32_t mesh; /* an ordinal, which is not checked */
    uint32_t name;
    uint32_t flags; /* DRFT_MESH_* */
};

/* All zeroes names nothing, and so does a chunk of a later version. */
struct drft_material_names {
    uint32_t name_count, run_count, mesh_count;
    struct drft_text *names;              /* on the heap */
    const struct drft_material_run *runs; /* by ascending `first` */
    const struct drft_mesh_material *meshes;
};

/* After an error there is nothing to free. */
bool drft_material_names_read(struct drft_material_names *found, const void *bytes, size_t length, struct error *error);
void drft_material_names_free(struct drft_material_names *found);

#endif
