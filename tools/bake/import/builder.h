/* How a format's reader fills the model. A builder lasts for one file, and copies all that it is given. What it returns
 * belongs to the model, or for images to the builder. One thread. */
#ifndef BAKE_IMPORT_BUILDER_H
#define BAKE_IMPORT_BUILDER_H

#include "bake/import/image.h"
#include "bake/import/model.h"
#include "bake/import/source.h"

/* Limits on a whole import. A reader that knows a count in advance checks it before it allocates. */
#define MOST_NODES ((uint64_t)1 << 22)
#define MOST_PLACEMENTS ((uint64_t)1 << 22)
#define MOST_PLACED_TRIANGLES ((uint64_t)1 << 32)
#define MOST_COPIED_TRIANGLES ((uint64_t)1 << 24) /* where instances cannot share a mesh: in an asset, or flat */
#define MOST_MESH_VERTICES ((uint64_t)1 << 27)
#define MOST_MESH_TRIANGLES ((uint64_t)1 << 27)

struct model_builder {
    /* For readers too. */
    const char *path;
    struct bake_progress *progress;
    struct image_set *images; /* for image.h */

    const struct import_options *options;
    struct imported_model *model;
    struct drft_writer *writer;
    struct transform to_world;
    dvec3 far_origin;
    size_t first_placement;
};

/* ---- For readers ---- */

/* Says how the file's own space is meant: `axes` turns it to y up. The user's options replace either. Call it before
 * the first node, or not at all for metres with y up. */
void builder_set_space(struct model_builder *builder, const struct transform *axes, double unit_m);

/* The format's defaults, but not metal, with no name and no textures. */
struct source_material source_material_default(void);

/* NULL on an error. A part with no triangles is allowed, and placing it does nothing. */
struct model_part *builder_add_mesh(struct model_builder *builder, const struct source_mesh *mesh, struct error *error);

/* `local` takes it to its parent's space, or to the file's. All but the builder and the error may be NULL. The node is
 * empty until something is placed at it; clear `is_empty` for a camera or a joint. NULL on an error. */
struct model_node *builder_add_node(struct model_builder *builder, struct model_node *parent, const char *name,
                                    const char *extras, const struct transform *local, struct error *error);

/* `local` takes the part to the node's space, and may be NULL. */
bool builder_place(struct model_builder *builder, struct model_node *node, struct model_part *part,
                   const struct transform *local, struct error *error);
/* The same, where `local` takes the part to the file's space whatever the node's transform is, as for a skin. */
bool builder_place_in_file(struct model_builder *builder, struct model_node *node, struct model_part *part,
                           const struct transform *local, struct error *error);

/* Its position and direction are in the node's space, and its cones are measured from the axis. */
void builder_add_light(struct model_builder *builder, struct model_node *node, const wc_light *light);

/* ---- For model_read() ---- */

struct model_builder builder_start(struct imported_model *model, const char *path, const struct import_options *options,
                                   struct drft_writer *writer, struct bake_progress *progress);
/* Measures and checks what was placed. */
bool builder_finish(struct model_builder *builder, struct error *error);
void builder_free(struct model_builder *builder);

#endif
