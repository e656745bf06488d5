#include "bake/import/lod_chain.h"

#include <meshoptimizer.h>

/* Samples can fall beside the farthest point. */
static const double sampling_margin = 1.1;

enum method {
    KEEP_SEAMS,  /* the best looks, but a surface that is creased all over does not shrink */
    NEW_NORMALS, /* keeps the seams of pictures and colours */
    CLUSTER,     /* merges whatever is near, such as loose leaves */
};

void lod_chain_free(struct lod_chain *chain)
{
    surface_free(&chain->finest.surface);
    distance_bvh_free(chain->bvh);
    VECTOR_EACH (lod, &chain->coarser) {
        surface_free(&(*lod)->surface);
        free(*lod);
    }
    VECTOR_FREE(&chain->coarser);
    VECTOR_FREE(&chain->choices);
    if (chain->bare)
        lod_chain_free(chain->bare);
    free(chain->bare);
}

static struct import_surface simplify(const struct import_surface *from, enum method method, bool keeps_border,
                                      double aim)
{
    const float *positions = from->vertices.items->position;
    size_t count = from->indices.count, vertex_count = from->vertices.count, stride = sizeof(struct surface_vertex);
    const uint32_t *indices = from->indices.items;
    uint32_t *kept = memory_new(count, sizeof *kept);
    float share = (float)fmin(1, aim / meshopt_simplifyScale(positions, vertex_count, stride));
    if (method == CLUSTER)
#if MESHOPTIMIZER_VERSION >= 250
        count = meshopt_simplifySloppy(kept, indices, count, positions, vertex_count, stride, NULL, 0, share, NULL);
#else
        count = meshopt_simplifySloppy(kept, indices, count, positions, vertex_count, stride, 0, share, NULL);
#endif
    else
        count = meshopt_simplify(kept, indices, count, positions, vertex_count, stride, 0, share,
                                 keeps_border ? meshopt_SimplifyLockBorder : 0, NULL);
    struct import_surface simpler = surface_select(from, kept, count);
    free(kept);
    return simpler;
}

/* meshoptimizer's error is an estimate, and often well short. So measure, and aim lower until the result fits.
 * Returns whether that gave fewer than `triangles_to_beat`, and then replaces `best`. */
static bool try_method(struct lod_chain *chain, const struct import_surface *from, enum method method, double tolerance,
                       size_t triangles_to_beat, struct lod *best)
{
    static const double aims[] = {0.5, 0.35, 0.2, 0.05};
    for (size_t i = 0; i < COUNT_OF(aims); i++) {
        struct lod lod = {.surface = simplify(from, method, chain->keeps_border, aims[i] * tolerance)};
        bool is_fewer = surface_triangles(&lod.surface) < triangles_to_beat;
        if (is_fewer) {
            chain->bvh = chain->bvh ? chain->bvh : distance_bvh_new(&chain->finest.surface);
            lod.error = sampling_margin *
                        distance_between(&chain->finest.surface, chain->bvh, &lod.surface, tolerance / sampling_margin);
        }
        if (is_fewer && lod.error <= tolerance) {
            surface_free(&best->surface);
            *best = lod;
            return true;
        }
        surface_free(&lod.surface);
        if (!is_fewer)
            break;
    }
    return false;
}

/* Returns `start` where nothing is gained. */
static struct lod *make_coarser(struct lod_chain *chain, struct lod *start, double tolerance)
{
    size_t before = surface_triangles(&start->surface), fewest = before;
    struct lod best = {0};
    if (try_method(chain, &start->surface, KEEP_SEAMS, tolerance, before, &best))
        fewest = surface_triangles(&best.surface);

    if (fewest > before / 3 && !chain->is_bare) {
        struct import_surface joined = {0};
        surface_append(&joined, &start->surface, NULL);
        surface_weld(&joined, WELD_CREASES);
        bool is_remade = joined.vertices.count < start->surface.vertices.count &&
                         try_method(chain, &joined, NEW_NORMALS, tolerance, fewest * 3 / 4, &best);
        fewest = is_remade ? surface_triangles(&best.surface) : fewest;
        if (fewest > before / 2 && !chain->keeps_border)
            is_remade |= try_method(chain, &joined, CLUSTER, tolerance, fewest / 2, &best);
        if (is_remade)
            surface_make_normals(&best.surface, true);
        if (is_remade && best.surface.attributes & 1 << WC_TANGENTS)
            surface_make_tangents(&best.surface);
        surface_free(&joined);
    }
    if (!best.surface.indices.count)
        return start;
    VECTOR_PUSH(&chain->coarser, memory_copy(&best, sizeof best));
    return chain->coarser.items[chain->coarser.count - 1];
}

struct lod *lod_chain_get(struct lod_chain *chain, double tolerance)
{
    struct lod_choice nearest = {0, &chain->finest};
    VECTOR_EACH (choice, &chain->choices)
        if (choice->tolerance <= tolerance && choice->tolerance > nearest.tolerance)
            nearest = *choice;
    if (!(tolerance > nearest.tolerance) || surface_triangles(&nearest.lod->surface) <= 2)
        return nearest.lod;
    struct lod_choice choice = {tolerance, make_coarser(chain, nearest.lod, tolerance)};
    VECTOR_PUSH(&chain->choices, choice);
    return choice.lod;
}

struct lod_chain *lod_chain_bare(struct lod_chain *chain)
{
    if (!chain->bare) {
        chain->bare = NEW(struct lod_chain);
        *chain->bare = (struct lod_chain){.keeps_border = chain->keeps_border, .is_bare = true};
        surface_append(&chain->bare->finest.surface, &chain->finest.surface, NULL);
        surface_weld(&chain->bare->finest.surface, WELD_POSITIONS);
    }
    return chain->bare;
}
