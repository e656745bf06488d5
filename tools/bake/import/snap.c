#include "bake/import/snap.h"

#include "base/hash.h"

/* A point's entry in the survey. A greater fineness stands for a finer step. */
enum {
    POINT_FINENESS = 0xff, /* 1 for the coarsest step, and one more for each halving */
    POINT_FIXED = 0xff,
    POINT_SHARED = 0x100,
};

enum {
    /* Past this many vertices in all its copies, a mesh is taken to have every point in its box. */
    MOST_SEARCHED_VERTICES = 1 << 24
};

/* Rounding moves a point by up to half the diagonal of a cube of the step: 0.42 mm. */
static const double coarsest_step_m = 0x1p-11, most_move_share = 1.0 / 4000;
static const double uv_step = 0x1p-14;

static uint64_t key_of(const float position[3])
{
    /* Adding 0 turns -0 into 0. */
    return hash_bytes(0, (const float[]){position[0] + 0.0f, position[1] + 0.0f, position[2] + 0.0f}, sizeof(float[3]));
}

/* A repeat is stored in its own space, where no grid would suit all its copies. It is not rounded, and so neither is
 * a point that it has in common with another mesh. */
static uintptr_t fineness_of(const struct model_placement *placement)
{
    double step_m = dvec3_largest(box_size(&placement->box)) * most_move_share / (sqrt(3) / 2);
    if (placement->storage != STORED_AS_VERTICES || !(step_m > 0))
        return POINT_FIXED;
    return (uintptr_t)clamped(1 + ceil(log2(coarsest_step_m / step_m)), 1, POINT_FIXED);
}

static void note_point(struct point_survey *survey, const float position[3], uintptr_t entry, bool is_own)
{
    uint64_t key = key_of(position);
    uintptr_t known = map_get_number(&survey->points, key);
    if (known || is_own)
        map_put_number(&survey->points, key,
                       max_u64(known & POINT_FINENESS, entry & POINT_FINENESS) | ((known | entry) & POINT_SHARED));
}

void survey_add(struct point_survey *survey, const struct import_surface *surface,
                const struct model_placement *placement)
{
    uintptr_t fineness = fineness_of(placement);
    VECTOR_EACH (vertex, &surface->vertices) {
        if (!map_get_number(&survey->points, key_of(vertex->position)))
            VECTOR_PUSH(&survey->positions, (vec3){vertex->position[0], vertex->position[1], vertex->position[2]});
        note_point(survey, vertex->position, fineness, true);
    }
}

static void search_item(struct point_survey *survey, const struct model_placement *placement, uint32_t triangle,
                        uintptr_t shared)
{
    const struct model_geometry *geometry = placement->part->geometry;
    const struct import_surface *surface = &geometry->lods.finest.surface;
    if (placement->storage != STORED_AS_VERTICES &&
        geometry->placement_count * surface->vertices.count > MOST_SEARCHED_VERTICES) {
        struct box box = box_widened(placement->box);
        VECTOR_EACH (point, &survey->positions)
            if (box_distance_squared(&box, (const double[]){point->x, point->y, point->z}) == 0)
                note_point(survey, (const float[]){point->x, point->y, point->z}, POINT_FIXED, false);
        return;
    }
    uintptr_t entry = fineness_of(placement) | shared;
    for (size_t i = 0; i < (triangle == WHOLE_PLACEMENT ? surface->vertices.count : 3); i++) {
        dvec3 point = triangle == WHOLE_PLACEMENT ? dvec3_of_floats(surface->vertices.items[i].position)
                                                  : surface_corner(surface, 3 * (size_t)triangle + i);
        float position[3];
        dvec3_store_floats(transform_point(&placement->transform, point), position);
        note_point(survey, position, entry, false);
    }
}

void survey_finish(struct point_survey *survey, const struct imported_model *model, const struct cut_cell *cell)
{
    struct box box = box_widened(cell->box);
    VECTOR_EACH (neighbour, &cell->neighbours) {
        const struct cut_cell *other = *neighbour;
        for (size_t i = 0; i < other->item_count && survey->points.count; i++) {
            const struct model_placement *placement = &model->placements.items[other->items[i].placement];
            if ((other != cell || placement->storage != STORED_AS_VERTICES) && box_meets(&box, &placement->box))
                search_item(survey, placement, other->items[i].triangle, other != cell ? POINT_SHARED : 0);
        }
    }
}

void survey_free(struct point_survey *survey)
{
    map_free(&survey->points);
    VECTOR_FREE(&survey->positions);
}

bool survey_is_shared(const struct point_survey *survey, const float position[3])
{
    return map_get_number(&survey->points, key_of(position)) & POINT_SHARED;
}

void snap_positions(struct import_surface *surface, const struct point_survey *survey)
{
    VECTOR_EACH (vertex, &surface->vertices) {
        int fineness = (int)(map_get_number(&survey->points, key_of(vertex->position)) & POINT_FINENESS);
        for (int k = 0; k < 3 && fineness != POINT_FIXED; k++)
            vertex->position[k] = snap_number(vertex->position[k], ldexp(coarsest_step_m, 1 - fineness));
    }
}

void snap_attributes(struct import_surface *surface)
{
    VECTOR_EACH (vertex, &surface->vertices) {
        snap_direction(vertex->normal, 11);
        snap_direction(vertex->tangent, 10);
        for (int k = 0; k < 2; k++)
            vertex->uv[k] = snap_number(vertex->uv[k], uv_step);
    }
}
