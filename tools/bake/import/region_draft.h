/* A region while it is made. One thread drafts it, which touches nothing that is shared but the LOD chains. Then one
 * thread at a time gives drafts to the writer. */
#ifndef BAKE_IMPORT_REGION_DRAFT_H
#define BAKE_IMPORT_REGION_DRAFT_H

#include "bake/import/cut.h"
#include "bake/import/proxy.h"
#include "bake/import/roles.h"
#include "drft/placed_collision.h"

enum {
    /* The most vertices that copies may expand to: those of one mesh in the finest levels, or those of one coarser
     * level. Past it a prop, which is never expanded, takes less memory. */
    MOST_COPIED_VERTICES = 1 << 20,
};

/* What all the regions of an import are made from. */
struct region_source {
    const struct imported_model *model;
    const struct placement_role *roles;
    const struct import_options *options;
    struct model_cut cut;
    struct thumbnails thumbnails;
};

/* A placement, or as much of one as a cell has. */
struct region_object {
    const struct model_placement *placement;
    const struct placement_role *role;
    struct lod_chain *lods;        /* its geometry's for a repeat; else NULL */
    struct import_surface surface; /* in world space; empty for a repeat */
    bool is_joined;                /* another region has one of its points */
    struct box box;
};

/* A level of a region: either `proxy`, or the rest. */
struct level_draft {
    float error_m;
    struct lod **lods;             /* by object: a repeat's, or NULL for another or one that is left out */
    struct painted_surface merged; /* all but the repeats, grouped by their materials' indices */
    struct proxy_meshes proxy;
};

struct collision_draft {
    struct import_surface plain; /* the triangles that are not placed, and then those that are */
    size_t unplaced_vertices, unplaced_indices;
    VECTOR(struct drft_new_run) runs;
    VECTOR(struct drft_shape_placement) placements;
    VECTOR(struct lod *) shapes; /* by placement */
};

struct region_draft {
    const struct region_source *source;
    VECTOR(struct region_object) objects; /* those that are drawn: by material, and then by part */
    VECTOR(struct region_object) hidden;  /* those that only collide, in the same order */
    struct painted_surface unrepeated;    /* all that is drawn, but for the repeats */
    VECTOR(struct level_draft) coarser;   /* than the finest level */
    struct proxy proxy;                   /* for the hierarchy; its tolerance is 0 where there is none */
    struct collision_draft collision;
    struct box box;
};

static inline double object_stretch(const struct region_object *object)
{
    return transform_stretch(&object->placement->transform);
}

/* A mesh as large as this is likely to be ground, or a wall, that meets another. */
static inline double wide_mesh_m(const struct import_options *options)
{
    return options->region_m / 4;
}

/* ---- region_lods.c ---- */

/* Sets `coarser` and `proxy`, and grows `box` around them. */
void region_draft_lods(struct region_draft *draft);
void level_draft_free(struct level_draft *level);

/* ---- region_collision.c ---- */

/* Each copy of a repeated mesh takes collision triangles of its own, so a small model can ask for any number of them.
 * This refuses one that would not fit, before any is made. */
bool region_check_collision(const struct region_source *source, struct error *error);
void region_draft_collision(struct region_draft *draft);
void collision_draft_free(struct collision_draft *collision);

/* ---- region_write.c ---- */

/* What writing carries from one region to the next. Set `writer`, and leave the rest zero. */
struct region_output {
    struct drft_writer *writer;
    uint32_t region_count, shape_count, placed_count;
};

void region_write(struct region_draft *draft, uint32_t id, struct region_output *output);
/* Call it after the last region. */
void region_output_finish(struct region_output *output);

#endif
