#include "bake/import/lod_chain.h"

#include "bake/import/reduce.h"
#include "bake/import/simplify.h"

/* How a coarser version is rounded. */
static const double position_step = 1.0 / 32; /* in tolerances */
enum {
    NORMAL_BITS = 7,
    TANGENT_BITS = 5,
};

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

/* Floats that lie on a coarse grid pack into half the bytes. The outermost go outward, so that copies which were placed
 * edge to edge leave no crack. Returns the farthest that a vertex can have moved. */
static double round_positions(struct import_surface *surface, double tolerance)
{
    const double step = power_of_two_below(tolerance * position_step);
    const struct box box = surface_box(surface, NULL);
    VECTOR_EACH (vertex, &surface->vertices) {
        for (int k = 0; k < 3; k++) {
            float *number = &vertex->position[k];
            double (*rounding)(double) = *number == box.min[k] ? floor : *number == box.max[k] ? ceil : rint;
            *number = (float)(rounding(*number / step) * step + 0.0);
        }
    }
    return step * sqrt(3);
}

static struct lod *make(struct lod_chain *chain, struct lod_request request, const struct thumbnails *thumbnails)
{
    const struct import_surface *finest = &chain->finest.surface;
    struct lod lod = {0};
    bool is_rounded = request.kind != LOD_PROXY && request.tolerance > 0 && !chain->keeps_border;
    if (request.kind == LOD_COLLISION) {
        lod.surface =
            lod_for_collision(finest, request.tolerance * (1 - is_rounded * 2 * position_step), chain->keeps_border);
        /* One that is as it was may be a tile or a step, which meets others exactly. */
        if (is_rounded && surface_triangles(&lod.surface) < surface_triangles(finest))
            round_positions(&lod.surface, request.tolerance);
    } else if (request.tolerance == 0) {
        painted_add(&lod.painted, finest, request.material, 0, thumbnails);
    } else {
        struct painted_surface fine = {0};
        painted_add(&fine, finest, request.material, 0, thumbnails);
        struct box box = surface_box(finest, NULL);
        struct reduce_rules rules = {request.tolerance, chain->keeps_border ? box_diagonal(&box) / 2 : INFINITY,
                                     request.kind == LOD_PROXY, is_rounded};
        lod.painted = reduce(&fine, &rules);
        lod.error = painted_error(&lod.painted);
        painted_free(&fine);
        if (is_rounded) {
            lod.error += round_positions(&lod.surface, request.tolerance);
            VECTOR_EACH (vertex, &lod.surface.vertices) {
                snap_direction(vertex->normal, NORMAL_BITS);
                snap_direction(vertex->tangent, TANGENT_BITS);
            }
        }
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
