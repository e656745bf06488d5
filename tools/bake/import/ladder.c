#include "bake/import/ladder.h"

#include <meshoptimizer.h>

/* Samples can fall beside the farthest point. */
static const double sampling_margin = 1.1;

enum method {
    KEEP_SEAMS,  /* the best looks, but a surface that is creased all over does not shrink */
    NEW_NORMALS, /* keeps the seams of pictures and colours */
    CLUSTER,     /* merges whatever is near, such as loose leaves */
};

void ladder_free(struct ladder *ladder)
{
    surface_free(&ladder->finest.surface);
    distance_bvh_free(ladder->bvh);
    VECTOR_EACH (rung, &ladder->rungs) {
        surface_free(&(*rung)->surface);
        free(*rung);
    }
    VECTOR_FREE(&ladder->rungs);
    VECTOR_FREE(&ladder->choices);
    if (ladder->bare)
        ladder_free(ladder->bare);
    free(ladder->bare);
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
static bool try_method(struct ladder *ladder, const struct import_surface *from, enum method method, double tolerance,
                       size_t triangles_to_beat, struct rung *best)
{
    static const double aims[] = {0.5, 0.35, 0.2, 0.05};
    for (size_t i = 0; i < COUNT_OF(aims); i++) {
        struct rung rung = {.surface = simplify(from, method, ladder->keeps_border, aims[i] * tolerance)};
        bool is_fewer = surface_triangles(&rung.surface) < triangles_to_beat;
        if (is_fewer) {
            ladder->bvh = ladder->bvh ? ladder->bvh : distance_bvh_new(&ladder->finest.surface);
            rung.error = sampling_margin * distance_between(&ladder->finest.surface, ladder->bvh, &rung.surface,
                                                            tolerance / sampling_margin);
        }
        if (is_fewer && rung.error <= tolerance) {
            surface_free(&best->surface);
            *best = rung;
            return true;
        }
        surface_free(&rung.surface);
        if (!is_fewer)
            break;
    }
    return false;
}

/* Returns `start` where nothing is gained. */
static struct rung *climb(struct ladder *ladder, struct rung *start, double tolerance)
{
    size_t before = surface_triangles(&start->surface), fewest = before;
    struct rung best = {0};
    if (try_method(ladder, &start->surface, KEEP_SEAMS, tolerance, before, &best))
        fewest = surface_triangles(&best.surface);

    if (fewest > before / 3 && !ladder->is_bare) {
        struct import_surface joined = {0};
        surface_append(&joined, &start->surface, NULL);
        surface_weld(&joined, WELD_CREASES);
        bool is_remade = joined.vertices.count < start->surface.vertices.count &&
                         try_method(ladder, &joined, NEW_NORMALS, tolerance, fewest * 3 / 4, &best);
        fewest = is_remade ? surface_triangles(&best.surface) : fewest;
        if (fewest > before / 2 && !ladder->keeps_border)
            is_remade |= try_method(ladder, &joined, CLUSTER, tolerance, fewest / 2, &best);
        if (is_remade)
            surface_make_normals(&best.surface, true);
        if (is_remade && best.surface.attributes & 1 << WC_TANGENTS)
            surface_make_tangents(&best.surface);
        surface_free(&joined);
    }
    if (!best.surface.indices.count)
        return start;
    VECTOR_PUSH(&ladder->rungs, memory_copy(&best, sizeof best));
    return ladder->rungs.items[ladder->rungs.count - 1];
}

struct rung *ladder_rung(struct ladder *ladder, double tolerance)
{
    struct lod_choice nearest = {0, &ladder->finest};
    VECTOR_EACH (choice, &ladder->choices)
        if (choice->tolerance <= tolerance && choice->tolerance > nearest.tolerance)
            nearest = *choice;
    if (!(tolerance > nearest.tolerance) || surface_triangles(&nearest.rung->surface) <= 2)
        return nearest.rung;
    struct lod_choice choice = {tolerance, climb(ladder, nearest.rung, tolerance)};
    VECTOR_PUSH(&ladder->choices, choice);
    return choice.rung;
}

struct ladder *ladder_bare(struct ladder *ladder)
{
    if (!ladder->bare) {
        ladder->bare = NEW(struct ladder);
        *ladder->bare = (struct ladder){.keeps_border = ladder->keeps_border, .is_bare = true};
        surface_append(&ladder->bare->finest.surface, &ladder->finest.surface, NULL);
        surface_weld(&ladder->bare->finest.surface, WELD_POSITIONS);
    }
    return ladder->bare;
}
