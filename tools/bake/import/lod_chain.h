/* A mesh of the model, and coarser versions of it for its copies to share, each made when it is first asked for. Any
 * thread may ask. Each is made from the mesh itself, so the order of asking changes nothing. */
#ifndef BAKE_IMPORT_LOD_CHAIN_H
#define BAKE_IMPORT_LOD_CHAIN_H

#include <pthread.h>

#include "bake/import/painted.h"

enum lod_kind {
    LOD_TEXTURED,
    LOD_PROXY,     /* with the looks of its triangles */
    LOD_COLLISION, /* only its positions matter */
};

struct lod {
    union {
        struct painted_surface painted;
        struct import_surface surface;
    };
    double error;    /* with its blobs, in the mesh's units */
    uint32_t handle; /* plus 1, once the writer has it as a piece or a shape */
};

struct lod_request {
    enum lod_kind kind;
    double tolerance;
    const wc_material *material; /* NULL for collision */
};

struct lod_choice {
    struct lod_request request;
    struct lod *lod;
};

/* Set `finest.surface` and the next two, and leave the rest zero. */
struct lod_chain {
    struct lod finest;
    bool keeps_border;                 /* so that no crack opens beside its neighbours */
    const wc_material *first_material; /* of those that it is drawn with */

    pthread_mutex_t lock;
    VECTOR(struct lod_choice) choices;
};

void lod_chain_free(struct lod_chain *chain);

/* It lives as long as the chain, which must not move meanwhile. */
struct lod *lod_chain_get(struct lod_chain *chain, struct lod_request request, const struct thumbnails *thumbnails);

/* Welded by position, and simplified. */
struct import_surface lod_for_collision(const struct import_surface *surface, double tolerance, bool keeps_border);

/* Tolerances are powers of two, so that copies of slightly different sizes share a version. */
static inline double power_of_two_below(double number)
{
    return number > 0 ? exp2(floor(log2(number) + 1e-6)) : 0;
}

#endif
