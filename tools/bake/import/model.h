/* What the readers make of one or more model files, whatever their formats: in metres, with y up.
 * It owns all that it points to. One thread. */
#ifndef BAKE_IMPORT_MODEL_H
#define BAKE_IMPORT_MODEL_H

#include "bake/import/lod_chain.h"
#include "bake/import/options.h"
#include "bake/progress.h"
#include "base/map.h"

/* Triangles in their own space. Meshes with equal triangles share one. */
struct model_geometry {
    struct lod_chain lods;
    size_t placement_count;
    size_t unwritten_items; /* in the cut. `lods.finest` is freed once none is left, unless it is repeated */
    struct box box;
    float mean_color[3];
    bool colors_vary;
};

struct model_material {
    char *name;
    wc_material values;
    char *extras; /* JSON text, or NULL */
    size_t index; /* in the order of reading, to sort by */
};

/* A mesh of one material. */
struct model_part {
    char *name;
    struct model_geometry *geometry;
    const struct model_material *material;
    size_t index;     /* in the order of reading, to sort by */
    dvec3 origin;     /* taken off its vertices so that they fit floats. Its placements' transforms put it back */
    bool is_numbered; /* its name ends in "-N" only because it is one of a mesh's several materials */
    size_t placement_count;
    uint32_t props[2]; /* handles plus 1, once the writer has it as a prop: as it is, and mirrored */
};

/* A node of a file's scene. */
struct model_node {
    char *name;                      /* "" where it has none */
    char *extras;                    /* JSON text, or NULL */
    const struct model_node *parent; /* NULL at the top of a scene */
    struct transform transform;      /* to the world */
    size_t index, child_count;
    bool is_empty; /* it has no mesh, light or camera of its own, and is not a skin's joint */
};

/* A flatter placement has to be stored as vertices. It is ten times the least that the format allows a copy. */
#define LEAST_COPY_DETERMINANT 1e-11

/* How the finest level holds a placement. */
enum storage {
    STORED_AS_VERTICES,
    STORED_AS_COPY,
    STORED_AS_PROP,
};

struct model_placement {
    struct model_part *part;
    struct transform transform;
    struct box box;
    enum storage storage;
    const struct model_node *node;
};

struct model_light {
    const struct model_node *node; /* which names it */
    wc_light values;               /* in the world */
};

/* All zeroes is an empty one. */
struct imported_model {
    VECTOR(struct model_placement) placements; /* each with triangles */
    VECTOR(struct model_node *) nodes;         /* parents first */
    VECTOR(struct model_light) lights;
    VECTOR(struct model_geometry *) geometries;
    VECTOR(struct model_part *) parts;
    VECTOR(struct model_material *) materials;

    /* So that what is equal is kept once, across files too. Each is keyed by a hash of the content. */
    struct map geometries_by_hash, materials_by_hash, image_ids_by_hash;
    uint64_t placed_triangles, copied_triangles; /* for builder.h's limits */
};

/* Adds a file's scene to the model. Its images and its unit go straight to the writer. The error does not name `path`.
 * Free the model whether this fails or not. */
bool model_read(struct imported_model *model, const char *path, const struct import_options *options,
                struct drft_writer *writer, struct bake_progress *progress, struct error *error);
void model_free(struct imported_model *model);

#endif
