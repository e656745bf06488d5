/* Cuts a model into cells, each of which becomes a region. Triangles are never split, so the boxes of neighbours
 * overlap a little. The caller owns the cut, and any thread may read it. */
#ifndef BAKE_IMPORT_CUT_H
#define BAKE_IMPORT_CUT_H

#include "bake/import/model.h"

#define WHOLE_PLACEMENT UINT32_MAX

/* What goes to a cell in one piece. */
struct cut_item {
    uint64_t cell; /* while cutting */
    uint32_t placement;
    uint32_t triangle; /* or WHOLE_PLACEMENT */
    float middle[3];
    uint32_t weight;
};

struct cut_cell {
    uint32_t id;        /* it changes neither with the spawn point nor with what is in other cells */
    uint32_t column[2]; /* along x and z. A heavy column has several cells */
    uint32_t sequence;  /* in the order of cutting */
    bool is_wide;       /* it holds what is too wide for a column, in a coarser grid */
    struct box box;
    const struct cut_item *items; /* by placement */
    size_t item_count;
    VECTOR(const struct cut_cell *) neighbours; /* the cells whose boxes touch its own, itself included */
    double distances[2];                        /* squared, from the spawn point to its box and to the box's middle */
};

struct model_cut {
    VECTOR(struct cut_item) items;
    VECTOR(struct cut_cell) cells; /* nearest to the spawn point first */
};

struct model_cut cut_model(const struct imported_model *model, const struct import_options *options);
void cut_free(struct model_cut *cut);

#endif
