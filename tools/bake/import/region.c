#include "bake/import/region.h"

/* A level must be this much lighter than the one before, to be worth its bytes. */
static const double most_kept_share = 0.6;
/* Each copy of a repeated mesh needs collision triangles of its own, so by default those are simplified: by this
 * much, or by this share of the mesh's size if that is less. */
static const double repeat_collision_error_m = 0.1, repeat_collision_share = 0.02;

/* So that placements of slightly different sizes share an LOD. */
static double power_of_two_below(double number)
{
    return number > 0 ? exp2(floor(log2(number) + 1e-6)) : 0;
}

static double size_of(const struct box *box)
{
    return dvec3_length(box_size(box));
}

static double stretch_of(const struct region_object *object)
{
    return object->transform ? transform_stretch(object->transform) : 1;
}

static struct region_object make_object(const struct model_placement *placement, const struct placement_role *role,
                                        const struct cut_item *items, size_t count, double region_m)
{
    struct lod_chain *shared = &placement->part->geometry->lods;
    if (placement->storage != STORED_AS_VERTICES)
        return (struct region_object){placement, role, shared, &placement->transform, placement->box, &shared->finest};

    const struct import_surface *whole = &shared->finest.surface;
    struct lod_chain *own = NEW(struct lod_chain);
    if (items->triangle == WHOLE_PLACEMENT) {
        surface_append(&own->finest.surface, whole, &placement->transform);
    } else {
        uint32_t *indices = memory_new(count, sizeof(uint32_t[3]));
        for (size_t i = 0; i < count; i++)
            memcpy(indices + 3 * i, whole->indices.items + 3 * (size_t)items[i].triangle, sizeof(uint32_t[3]));
        struct import_surface selected = surface_select(whole, indices, 3 * count);
        surface_append(&own->finest.surface, &selected, &placement->transform);
        surface_free(&selected);
        free(indices);
    }
    /* A wide mesh is likely to be ground, or a wall, that meets another. */
    own->keeps_border = items->triangle != WHOLE_PLACEMENT || size_of(&placement->box) > region_m / 4;
    return (struct region_object){placement, role, own, NULL, surface_box(&own->finest.surface, NULL), &own->finest};
}

static int compare_objects(const void *left, const void *right)
{
    const struct model_placement *a = ((const struct region_object *)left)->placement,
                                 *b = ((const struct region_object *)right)->placement;
    if (a->part->material != b->part->material)
        return a->part->material->index < b->part->material->index ? -1 : 1;
    if (a->part != b->part)
        return a->part->index < b->part->index ? -1 : 1;
    return (a > b) - (a < b);
}

static void gather_objects(struct region_draft *draft, const struct imported_model *model,
                           const struct placement_role *roles, const struct cut_cell *cell, double region_m)
{
    for (size_t first = 0, end = 0; first < cell->item_count; first = end) {
        const struct cut_item *items = cell->items + first;
        while (end < cell->item_count && cell->items[end].placement == items->placement)
            end++;
        struct region_object object = make_object(&model->placements.items[items->placement], &roles[items->placement],
                                                  items, end - first, region_m);
        if (object.role->is_drawn)
            VECTOR_PUSH(&draft->objects, object);
        else
            VECTOR_PUSH(&draft->hidden, object);
    }
    VECTOR_SORT(&draft->objects, compare_objects);
    VECTOR_SORT(&draft->hidden, compare_objects);
}

static bool is_tiny(const struct region_object *object, double tolerance_m)
{
    return size_of(&object->box) < tolerance_m;
}

/* Leaves out the tiny objects that lie near to what stays, such as a door's handle. Returns how far they lie. */
static double drop_tiny_objects(struct region_draft *draft, double tolerance_m)
{
    struct import_surface staying = {0};
    VECTOR_EACH (object, &draft->objects)
        if (!is_tiny(object, tolerance_m))
            surface_append(&staying, &object->lod->surface, object->transform);
    struct distance_bvh *bvh = distance_bvh_new(&staying);
    surface_free(&staying);
    double error_m = 0;
    VECTOR_EACH (object, &draft->objects) {
        if (!is_tiny(object, tolerance_m))
            continue;
        double distance_m = distance_to(bvh, box_middle(&object->box), 0) + size_of(&object->box) / 2;
        if (distance_m <= tolerance_m) {
            object->lod = NULL;
            error_m = fmax(error_m, fmax(distance_m, size_of(&object->box)));
        }
    }
    distance_bvh_free(bvh);
    return error_m;
}

/* Of the objects' LODs. */
struct level_size {
    uint64_t triangles, copied_vertices;
    double error_m;
};

static struct level_size measure_level(const struct region_draft *draft)
{
    struct level_size size = {0};
    VECTOR_EACH (object, &draft->objects) {
        if (!object->lod)
            continue;
        size.triangles += surface_triangles(&object->lod->surface);
        size.copied_vertices += object->transform ? object->lod->surface.vertices.count : 0;
        size.error_m = fmax(size.error_m, object->lod->error * stretch_of(object));
    }
    return size;
}

/* Gives each object its LOD for a level. */
static struct level_size coarsen(struct region_draft *draft, double tolerance_m)
{
    uint64_t staying_vertices = 0;
    bool any_is_tiny = false;
    VECTOR_EACH (object, &draft->objects) {
        /* A tolerance near to its own size would leave an object no shape. */
        double own_m = fmin(tolerance_m, size_of(&object->box) / 4);
        object->lod = lod_chain_get(object->lods, power_of_two_below(own_m / stretch_of(object)));
        any_is_tiny |= is_tiny(object, tolerance_m);
        staying_vertices +=
            object->transform && !is_tiny(object, tolerance_m) ? object->lod->surface.vertices.count : 0;
    }
    double dropped_m =
        any_is_tiny && staying_vertices <= MOST_COPIED_VERTICES ? drop_tiny_objects(draft, tolerance_m) : 0;
    struct level_size size = measure_level(draft);
    size.error_m = fmax(size.error_m, dropped_m);
    return size;
}

/* Tolerances grow by fours, up to about a twentieth of the region's size. Returns how many levels there are. */
static size_t write_levels(struct region_draft *draft, int64_t most, struct drft_new_level *levels)
{
    struct box box = box_empty();
    VECTOR_EACH (object, &draft->objects)
        box_add(&box, &object->box);
    size_t count = 0;
    levels[count++] = level_write(draft, true);
    if (!draft->objects.count)
        return count;
    uint64_t triangles = measure_level(draft).triangles;
    for (int step = (int)most - 2; step >= 0; step--) {
        double tolerance_m = ldexp(power_of_two_below(size_of(&box) / 16), -2 * step);
        struct level_size size = coarsen(draft, tolerance_m);
        if ((double)size.triangles > most_kept_share * (double)triangles || size.copied_vertices > MOST_COPIED_VERTICES)
            continue;
        triangles = size.triangles;
        levels[count] = level_write(draft, false);
        /* Even a level that lies right on the surface has lost normals and colours, which show from near. */
        levels[count].error_m = (float)fmax(fmax(size.error_m, tolerance_m / 4), levels[count - 1].error_m);
        count++;
    }
    return count;
}

struct region_collision {
    struct import_surface surface;
    VECTOR(struct drft_new_run) runs;
};

static const struct import_surface *collision_of(const struct region_object *object, double error_m)
{
    if (error_m < 0)
        error_m = object->transform && !object->role->is_exact
                      ? fmin(repeat_collision_error_m, repeat_collision_share * size_of(&object->box))
                      : 0;
    double tolerance = object->transform ? power_of_two_below(error_m / stretch_of(object)) : error_m;
    /* In two steps it gets much further than in one. */
    lod_chain_get(lod_chain_bare(object->lods), tolerance / 2);
    return &lod_chain_get(lod_chain_bare(object->lods), tolerance)->surface;
}

static void add_collision(struct region_collision *collision, const struct region_object *object, double error_m)
{
    /* Triangles ahead of the first run have no name. */
    const char *before = collision->runs.count ? collision->runs.items[collision->runs.count - 1].material : "";
    if (strcmp(object->role->material, before) != 0)
        VECTOR_PUSH(&collision->runs,
                    (struct drft_new_run){(uint32_t)surface_triangles(&collision->surface), object->role->material});
    surface_append(&collision->surface, collision_of(object, error_m), object->transform);
}

bool region_check_collision(const struct imported_model *model, const struct placement_role *roles,
                            const struct model_cut *cut, const struct import_options *options, struct error *error)
{
    uint64_t bytes = 0;
    VECTOR_EACH (cell, &cut->cells) {
        uint64_t triangles = 0;
        for (const struct cut_item *item = cell->items; item < cell->items + cell->item_count; item++) {
            const struct model_placement *placement = &model->placements.items[item->placement];
            if (placement->storage == STORED_AS_VERTICES || !roles[item->placement].is_solid)
                continue;
            struct region_object object = make_object(placement, &roles[item->placement], item, 1, options->region_m);
            const struct import_surface *surface = collision_of(&object, options->collision_error_m);
            triangles += surface_triangles(surface);
            bytes += 3 * sizeof(float) * (surface_triangles(surface) + surface->vertices.count);
            if (triangles > MOST_REPEATED_COLLISION)
                return FAIL(error,
                            "the copies of its meshes need over %d collision triangles in one region, which is the "
                            "limit; try --collision",
                            MOST_REPEATED_COLLISION);
            if (bytes > UINT32_MAX)
                return FAIL(error, "the collision of its repeated meshes passes the format's 4 GiB; try --collision");
        }
    }
    return true;
}

/* The last use of each object, so it also frees their LODs. */
static struct region_collision make_collision(const struct region_draft *draft, const struct import_options *options)
{
    struct region_collision collision = {0};
    for (size_t i = 0, drawn = draft->objects.count; i < drawn + draft->hidden.count; i++) {
        const struct region_object *object = i < drawn ? &draft->objects.items[i] : &draft->hidden.items[i - drawn];
        if (options->collides && object->role->is_solid)
            add_collision(&collision, object, options->collision_error_m);
        if (!object->transform) {
            lod_chain_free(object->lods);
            free(object->lods);
        }
    }
    return collision;
}

void region_write(const struct imported_model *model, const struct placement_role *roles, const struct cut_cell *cell,
                  const struct import_options *options, uint32_t write_flags, struct drft_writer *writer)
{
    struct region_draft draft = {.writer = writer, .write_flags = write_flags};
    gather_objects(&draft, model, roles, cell, options->region_m);
    struct drft_new_level levels[IMPORT_MAX_LEVELS];
    struct drft_new_region region = {.id = cell->id, .levels = levels};
    region.level_count = write_levels(&draft, options->levels, levels);
    struct drft_new_group *props = level_write_props(&draft, &region.prop_count);
    region.props = props;

    struct region_collision collision = make_collision(&draft, options);
    region.collision = (struct mesh_arrays){(uint32_t)collision.surface.vertices.count,
                                            (uint32_t)collision.surface.indices.count,
                                            {surface_positions(&collision.surface)},
                                            collision.surface.indices.items};
    /* `collision: visible` uses the meshes only of a region that has no triangles of its own. */
    region.material_names =
        (struct drft_new_material_names){collision.runs.items, collision.runs.count, draft.finest_meshes.items,
                                         region.collision.index_count ? 0 : draft.finest_meshes.count};
    drft_writer_add_region(writer, &region);

    free(region.collision.attributes[WC_POSITIONS]);
    surface_free(&collision.surface);
    VECTOR_FREE(&collision.runs);
    for (size_t i = 0; i < region.prop_count; i++)
        free((void *)props[i].matrices);
    free(props);
    for (size_t i = 0; i < region.level_count; i++)
        free((void *)levels[i].meshes);
    VECTOR_FREE(&draft.objects);
    VECTOR_FREE(&draft.hidden);
    VECTOR_FREE(&draft.finest_meshes);
}
