/* A model as it was read, in metres with y up, and with nothing of Assimp left in it. */
#ifndef BAKE_IMPORT_MODEL_H
#define BAKE_IMPORT_MODEL_H

#include "bake/import/import.h"
#include "bake/import/ladder.h"

/* Triangles in their own space. Meshes with equal triangles share one. */
struct form {
    struct ladder ladder;
    size_t placement_count;
    float mean_color[3];
    bool colors_vary;
};

struct material {
    char *name;
    wc_material values;
};

/* One of the model's meshes. */
struct part {
    char *name;
    struct form *form;
    const struct material *material;
    size_t placement_count;
    uint32_t props[2]; /* handles plus 1, once the writer has it as a prop: as it is, and mirrored */
};

/* How the finest level holds a placement. */
enum storage {
    STORED_AS_VERTICES,
    STORED_AS_COPY,
    STORED_AS_PROP,
};

struct placement {
    struct part *part;
    struct transform transform;
    struct box box;
    enum storage storage;
};

struct model {
    VECTOR(struct form *) forms;
    struct material *materials; /* by Assimp's index, as are the parts. Those that are not used are all zeroes */
    struct part *parts;
    size_t material_count, part_count;
    VECTOR(struct placement) placements; /* at least one, each with triangles */
};

/* Images, lights and the unit go straight to the writer. Free the model whether this fails or not. */
bool model_read(struct model *model, const char *path, const struct import_options *options, struct drft_writer *writer,
                struct progress *progress, struct error *error);
void model_free(struct model *model);

#endif
