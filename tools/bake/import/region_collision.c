/* Makes a region's collision: plain triangles for every reader, and with them the copies as placements of shapes. */
#include "bake/import/parallel.h"
#include "bake/import/region_draft.h"

enum {
    MOST_REPEATED_TRIANGLES = 1 << 24, /* in one region. The daemon builds no larger BVH */
    HEAVIEST_UNPLACED = 12,            /* triangles: a box is quicker to query among the rest */
    /* A region with placements holds its other triangles twice, so they have to stand for a fair share. */
    MOST_UNPLACED_FOR_EACH = 8,
};

/* Each copy of a repeated mesh needs plain triangles of its own, so by default those are simplified: by this much, or
 * by this share of the mesh's size if that is less. */
static const double repeat_error_m = 0.1, repeat_error_share = 0.02;

static struct lod *shape_of(const struct model_placement *placement, const struct placement_role *role, double error_m)
{
    if (error_m < 0)
        error_m = role->is_exact ? 0 : lesser(repeat_error_m, repeat_error_share * box_diagonal(&placement->box));
    double tolerance = power_of_two_below(error_m / transform_stretch(&placement->transform));
    return lod_chain_get(&placement->part->geometry->lods, (struct lod_request){LOD_COLLISION, tolerance, NULL}, NULL);
}

static void *make_shape(void *context, size_t index)
{
    const struct region_source *source = context;
    const struct model_placement *placement = &source->model->placements.items[index];
    if (placement->storage != STORED_AS_VERTICES && source->roles[index].is_solid)
        shape_of(placement, &source->roles[index], source->options->collision_error_m);
    return NULL;
}

bool region_check_collision(const struct region_source *source, struct error *error)
{
    parallel_run(source->model->placements.count, make_shape, NULL, (void *)source);
    uint64_t bytes = 0;
    VECTOR_EACH (cell, &source->cut.cells) {
        uint64_t triangles = 0;
        for (const struct cut_item *item = cell->items; item < cell->items + cell->item_count; item++) {
            const struct model_placement *placement = &source->model->placements.items[item->placement];
            const struct placement_role *role = &source->roles[item->placement];
            if (placement->storage == STORED_AS_VERTICES || !role->is_solid)
                continue;
            const struct import_surface *shape =
                &shape_of(placement, role, source->options->collision_error_m)->surface;
            triangles += surface_triangles(shape);
            bytes += 3 * sizeof(float) * (surface_triangles(shape) + shape->vertices.count);
            if (triangles > MOST_REPEATED_TRIANGLES)
                return FAIL(error,
                            "the copies of its meshes need over %d collision triangles in one region, which is the "
                            "limit; try --collision",
                            MOST_REPEATED_TRIANGLES);
            if (bytes > UINT32_MAX)
                return FAIL(error, "the collision of its repeated meshes passes the format's 4 GiB; try --collision");
        }
    }
    return true;
}

static void start_run(struct collision_draft *collision, const char *material)
{
    /* Triangles ahead of the first run have no name. */
    const char *before = collision->runs.count ? collision->runs.items[collision->runs.count - 1].material : "";
    if (strcmp(material, before) != 0)
        VECTOR_PUSH(&collision->runs, (struct drft_new_run){(uint32_t)surface_triangles(&collision->plain), material});
}

static void add_unrepeated(struct region_draft *draft, const struct region_object *object)
{
    const struct import_options *options = draft->source->options;
    bool keeps_border = object->is_joined || box_diagonal(&object->box) > wide_mesh_m(options);
    struct import_surface surface = lod_for_collision(&object->surface, options->collision_error_m, keeps_border);
    start_run(&draft->collision, object->role->material);
    surface_append(&draft->collision.plain, &surface, NULL);
    surface_free(&surface);
}

/* Adds it only if whether it can be placed is as `as_placed` says. */
static void add_repeat(struct region_draft *draft, const struct region_object *object, bool as_placed)
{
    struct collision_draft *collision = &draft->collision;
    struct lod *shape = shape_of(object->placement, object->role, draft->source->options->collision_error_m);
    struct drft_shape_placement placed = {.first_triangle = (uint32_t)surface_triangles(&collision->plain)};
    const float *m = placed.matrix;
    transform_store(&object->placement->transform, placed.matrix, 3);
    if (as_placed != (surface_triangles(&shape->surface) > HEAVIEST_UNPLACED && drft_can_place_shape(m)))
        return;
    /* By the matrix as it is stored, so that both forms give the same points. */
    const struct transform stored = {dvec3_of_floats(m), dvec3_of_floats(m + 3), dvec3_of_floats(m + 6),
                                     dvec3_of_floats(m + 9)};
    start_run(collision, object->role->material);
    surface_append(&collision->plain, &shape->surface, as_placed ? &stored : &object->placement->transform);
    if (as_placed) {
        VECTOR_PUSH(&collision->placements, placed);
        VECTOR_PUSH(&collision->shapes, shape);
    }
}

void region_draft_collision(struct region_draft *draft)
{
    struct collision_draft *collision = &draft->collision;
    for (size_t i = 0, drawn = draft->objects.count; i < drawn + draft->hidden.count; i++) {
        const struct region_object *object = i < drawn ? &draft->objects.items[i] : &draft->hidden.items[i - drawn];
        if (object->role->is_solid && object->lods)
            add_repeat(draft, object, false);
        else if (object->role->is_solid)
            add_unrepeated(draft, object);
    }
    collision->unplaced_vertices = collision->plain.vertices.count;
    collision->unplaced_indices = collision->plain.indices.count;
    VECTOR_EACH (object, &draft->objects)
        if (object->role->is_solid && object->lods)
            add_repeat(draft, object, true);
    if (collision->unplaced_indices >
        MOST_UNPLACED_FOR_EACH * (collision->plain.indices.count - collision->unplaced_indices))
        collision->placements.count = 0;
}

void collision_draft_free(struct collision_draft *collision)
{
    surface_free(&collision->plain);
    VECTOR_FREE(&collision->runs);
    VECTOR_FREE(&collision->placements);
    VECTOR_FREE(&collision->shapes);
}
