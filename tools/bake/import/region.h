/* Turns a cell into a region: its finest level and props, coarser levels, and collision. */
#ifndef BAKE_IMPORT_REGION_H
#define BAKE_IMPORT_REGION_H

#include "bake/import/cut.h"
#include "bake/import/roles.h"

enum {
    /* The most vertices that copies may expand to: those of one mesh in the finest levels, or those of one coarser
     * level. Past it a prop, which is never expanded, takes less memory. */
    MOST_COPIED_VERTICES = 1 << 20,
};

/* A placement, or as much of one as a cell has. */
struct region_object {
    const struct model_placement *placement;
    const struct placement_role *role;
    struct lod_chain *lods;            /* its geometry's for a repeat; else its own, in world space */
    const struct transform *transform; /* NULL in world space */
    struct box box;
    struct lod *lod; /* in the level that is being made, or NULL where that leaves it out */
};

struct region_draft {
    VECTOR(struct region_object) objects;                /* those that are drawn: by material, and then by part */
    VECTOR(struct region_object) hidden;                 /* those that only collide, in the same order */
    VECTOR(struct drft_new_mesh_material) finest_meshes; /* with the props, once they are written */
    struct drft_writer *writer;
    uint32_t write_flags;
};

void region_write(const struct imported_model *model, const struct placement_role *roles, const struct cut_cell *cell,
                  const struct import_options *options, uint32_t write_flags, struct drft_writer *writer);

/* ---- level.c ---- */

/* Adds each object's LOD to the writer, and returns their handles, for free(). The finest level leaves props out. */
struct drft_new_level level_write(struct region_draft *draft, bool is_finest);

/* Returns groups for free(), as are their matrices. */
struct drft_new_group *level_write_props(struct region_draft *draft, size_t *count);

#endif
