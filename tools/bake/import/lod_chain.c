#include "bake/import/lod_chain.h"

#include "bake/import/reduce.h"
#include "bake/import/simplify.h"

void lod_chain_free(struct lod_chain *chain)
{
    surface_free(&chain->finest.surface);
    VECTOR_EACH (choice, &chain->choices) {
        if (choice->lod != &chain->finest) {
            painted_free(&choice->lod->painted);
            free(choice->lod);
        }
    }
    VECTOR_FREE(&chain->choices);
}

struct import_surface lod_for_collision(const struct import_surface *surface, double tolerance, bool keeps_border)
{
    struct painted_surface painted = {0};
    painted_add(&painted, surface, NULL, 0, NULL);
    simplify(&painted, &(struct simplify_rules){.tolerance = tolerance, .keeps_border = keeps_border});
    VECTOR_FREE(&painted.triangles);
    surface_weld(&painted.surface, WELD_POSITIONS);
    return painted.surface;
}

static struct lod *make(struct lod_chain *chain, struct lod_request request, const struct thumbnails *thumbnails)
{
    const struct import_surface *finest = &chain->finest.surface;
    struct lod lod = {0};
    if (request.kind == LOD_COLLISION) {
        lod.surface = lod_for_collision(finest, request.tolerance, chain->keeps_border);
    } else if (request.tolerance == 0) {
        painted_add(&lod.painted, finest, request.material, 0, thumbnails);
    } else {
        struct painted_surface fine = {0};
        painted_add(&fine, finest, request.material, 0, thumbnails);
        struct box box = surface_box(finest, NULL);
        struct reduce_rules rules = {request.tolerance, chain->keeps_border ? box_diagonal(&box) / 2 : INFINITY,
                                     request.kind == LOD_PROXY};
        lod.painted = reduce(&fine, &rules);
        lod.error = painted_error(&lod.painted);
        painted_free(&fine);
    }
    if (request.kind != LOD_TEXTURED || surface_triangles(&lod.surface) < surface_triangles(finest))
        return memory_copy(&lod, sizeof lod);
    painted_free(&lod.painted);
    return &chain->finest;
}

struct lod *lod_chain_get(struct lod_chain *chain, struct lod_request request, const struct thumbnails *thumbnails)
{
    pthread_mutex_lock(&chain->lock);
    struct lod *found = NULL;
    VECTOR_EACH (choice, &chain->choices)
        if (choice->request.kind == request.kind && choice->request.tolerance == request.tolerance &&
            choice->request.material == request.material)
            found = choice->lod;
    if (!found) {
        found = make(chain, request, thumbnails);
        VECTOR_PUSH(&chain->choices, (struct lod_choice){request, found});
    }
    pthread_mutex_unlock(&chain->lock);
    return found;
}
