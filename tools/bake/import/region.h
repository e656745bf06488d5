/* Turns a cell into a region: its finest level and props, coarser levels, and collision. */
#ifndef BAKE_IMPORT_REGION_H
#define BAKE_IMPORT_REGION_H

#include "bake/import/cut.h"
#include "bake/import/roles.h"

enum {
    /* The most vertices that copies may expand to: those of one mesh in the finest levels, or those of one coarser
     * level. Past it a prop, which is never expanded, takes less memory. */
    MOST_COPIED_VERTICES = 1 << 20,
    /* In triangles, in one region. The daemon builds no larger BVH. */
    MOST_REPEATED_COLLISION = 1 << 24,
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

/* Each copy of a repeated mesh takes collision triangles of its own, so a small model can ask for any number of them.
 * This refuses one that would not fit, before any is made. */
bool region_check_collision(const struct imported_model *model, const struct placement_role *roles,
                            const struct model_cut *cut, const struct import_options *options, struct error *error);

void region_write(const struct imported_model *model, const struct placement_role *roles, const struct cut_cell *cell,
                  const struct import_options *options, uint32_t write_flags, struct drft_writer *writer);

/* ---- level.c ---- */

/* Adds each object's LOD to the writer, and returns their handles, for free(). The finest level leaves props out. */
struct drft_new_level level_write(struct region_draft *draft, bool is_finest);

/* Returns groups for free(), as are their matrices. */
struct drft_new_group *level_write_props(struct region_draft *draft, size_t *count);

#endif
