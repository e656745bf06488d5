#include "bake/import/region.h"

/* A level must be this much lighter than the one before, to be worth its bytes. */
static const double most_kept_share = 0.6;
/* Each copy of a repeated mesh needs collision triangles of its own, so by default those are simplified: by this
 * much, or by this share of the mesh's size if that is less. */
static const double repeat_collision_error_m = 0.1, repeat_collision_share = 0.02;

/* So that placements of slightly different sizes share a rung. */
static double power_of_two_below(double number)
{
    return number > 0 ? exp2(floor(log2(number) + 1e-6)) : 0;
}

static double size_of(const struct box *box)
{
    return dvec3_length(box_size(box));
}

static double stretch_of(const struct thing *thing)
{
    return thing->transform ? transform_stretch(thing->transform) : 1;
}

static struct thing make_thing(const struct model_placement *placement, const struct scrap *scraps, size_t count,
                               double region_m)
{
    struct ladder *shared = &placement->part->geometry->ladder;
    if (placement->storage != STORED_AS_VERTICES)
        return (struct thing){placement, shared, &placement->transform, placement->box, &shared->finest};

    const struct import_surface *whole = &shared->finest.surface;
    struct ladder *own = NEW(struct ladder);
    if (scraps->triangle == WHOLE_PLACEMENT) {
        surface_append(&own->finest.surface, whole, &placement->transform);
    } else {
        uint32_t *indices = memory_new(count, sizeof(uint32_t[3]));
        for (size_t i = 0; i < count; i++)
            memcpy(indices + 3 * i, whole->indices.items + 3 * (size_t)scraps[i].triangle, sizeof(uint32_t[3]));
        struct import_surface selected = surface_select(whole, indices, 3 * count);
        surface_append(&own->finest.surface, &selected, &placement->transform);
        surface_free(&selected);
        free(indices);
    }
    /* A wide mesh is likely to be ground, or a wall, that meets another. */
    own->keeps_border = scraps->triangle != WHOLE_PLACEMENT || size_of(&placement->box) > region_m / 4;
    return (struct thing){placement, own, NULL, surface_box(&own->finest.surface, NULL), &own->finest};
}

static int compare_things(const void *left, const void *right)
{
    const struct model_placement *a = ((const struct thing *)left)->placement,
                                 *b = ((const struct thing *)right)->placement;
    if (a->part->material != b->part->material)
        return a->part->material->index < b->part->material->index ? -1 : 1;
    if (a->part != b->part)
        return a->part->index < b->part->index ? -1 : 1;
    return (a > b) - (a < b);
}

static void gather_things(struct draft *draft, const struct imported_model *model, const struct cell *cell,
                          double region_m)
{
    for (size_t first = 0, end = 0; first < cell->scrap_count; first = end) {
        const struct scrap *scraps = cell->scraps + first;
        while (end < cell->scrap_count && cell->scraps[end].placement == scraps->placement)
            end++;
        VECTOR_PUSH(&draft->things,
                    make_thing(&model->placements.items[scraps->placement], scraps, end - first, region_m));
    }
    VECTOR_SORT(&draft->things, compare_things);
}

static bool is_tiny(const struct thing *thing, double tolerance_m)
{
    return size_of(&thing->box) < tolerance_m;
}

/* Leaves out the tiny things that lie near to what stays, such as a door's handle. Returns how far they lie. */
static double drop_tiny_things(struct draft *draft, double tolerance_m)
{
    struct import_surface staying = {0};
    VECTOR_EACH (thing, &draft->things)
        if (!is_tiny(thing, tolerance_m))
            surface_append(&staying, &thing->rung->surface, thing->transform);
    struct ruler *ruler = ruler_new(&staying);
    surface_free(&staying);
    double error_m = 0;
    VECTOR_EACH (thing, &draft->things) {
        if (!is_tiny(thing, tolerance_m))
            continue;
        double distance_m = ruler_distance(ruler, box_middle(&thing->box), 0) + size_of(&thing->box) / 2;
        if (distance_m <= tolerance_m) {
            thing->rung = NULL;
            error_m = fmax(error_m, fmax(distance_m, size_of(&thing->box)));
        }
    }
    ruler_free(ruler);
    return error_m;
}

/* Of the things' rungs. */
struct tally {
    uint64_t triangles, copied_vertices;
    double error_m;
};

static struct tally take_tally(const struct draft *draft)
{
    struct tally tally = {0};
    VECTOR_EACH (thing, &draft->things) {
        if (!thing->rung)
            continue;
        tally.triangles += surface_triangles(&thing->rung->surface);
        tally.copied_vertices += thing->transform ? thing->rung->surface.vertices.count : 0;
        tally.error_m = fmax(tally.error_m, thing->rung->error * stretch_of(thing));
    }
    return tally;
}

/* Gives each thing its rung for a level. */
static struct tally coarsen(struct draft *draft, double tolerance_m)
{
    uint64_t staying_vertices = 0;
    bool any_is_tiny = false;
    VECTOR_EACH (thing, &draft->things) {
        /* A tolerance near to its own size would leave a thing no shape. */
        double own_m = fmin(tolerance_m, size_of(&thing->box) / 4);
        thing->rung = ladder_rung(thing->ladder, power_of_two_below(own_m / stretch_of(thing)));
        any_is_tiny |= is_tiny(thing, tolerance_m);
        staying_vertices += thing->transform && !is_tiny(thing, tolerance_m) ? thing->rung->surface.vertices.count : 0;
    }
    double dropped_m =
        any_is_tiny && staying_vertices <= MOST_COPIED_VERTICES ? drop_tiny_things(draft, tolerance_m) : 0;
    struct tally tally = take_tally(draft);
    tally.error_m = fmax(tally.error_m, dropped_m);
    return tally;
}

/* Tolerances grow by fours, up to about a twentieth of the region's size. Returns how many levels there are. */
static size_t write_levels(struct draft *draft, int64_t most, struct drft_new_level *levels)
{
    struct box box = box_empty();
    VECTOR_EACH (thing, &draft->things)
        box_add(&box, &thing->box);
    size_t count = 0;
    levels[count++] = level_write(draft, true);
    uint64_t triangles = take_tally(draft).triangles;
    for (int step = (int)most - 2; step >= 0; step--) {
        double tolerance_m = ldexp(power_of_two_below(size_of(&box) / 16), -2 * step);
        struct tally tally = coarsen(draft, tolerance_m);
        if ((double)tally.triangles > most_kept_share * (double)triangles ||
            tally.copied_vertices > MOST_COPIED_VERTICES)
            continue;
        triangles = tally.triangles;
        levels[count] = level_write(draft, false);
        /* Even a level that lies right on the surface has lost normals and colours, which show from near. */
        levels[count].error_m = (float)fmax(fmax(tally.error_m, tolerance_m / 4), levels[count - 1].error_m);
        count++;
    }
    return count;
}

static void add_collision(struct import_surface *collision, const struct thing *thing, double error_m)
{
    if (error_m < 0)
        error_m = thing->transform ? fmin(repeat_collision_error_m, repeat_collision_share * size_of(&thing->box)) : 0;
    double tolerance = thing->transform ? power_of_two_below(error_m / stretch_of(thing)) : error_m;
    /* In two steps it gets much further than in one. */
    ladder_rung(ladder_bare(thing->ladder), tolerance / 2);
    surface_append(collision, &ladder_rung(ladder_bare(thing->ladder), tolerance)->surface, thing->transform);
}

void region_write(const struct imported_model *model, const struct cell *cell, const struct import_options *options,
                  struct drft_writer *writer)
{
    struct draft draft = {.writer = writer, .write_flags = options->quantise ? DRFT_WRITE_QUANTISED : 0};
    gather_things(&draft, model, cell, options->region_m);
    struct drft_new_level levels[IMPORT_MAX_LEVELS];
    struct drft_new_region region = {.id = cell->id, .levels = levels};
    region.level_count = write_levels(&draft, options->levels, levels);
    struct drft_new_group *props = level_write_props(&draft, &region.prop_count);
    region.props = props;

    struct import_surface collision = {0};
    VECTOR_EACH (thing, &draft.things) {
        if (options->collides)
            add_collision(&collision, thing, options->collision_error_m);
        if (!thing->transform) {
            ladder_free(thing->ladder);
            free(thing->ladder);
        }
    }
    region.collision = (struct mesh_arrays){(uint32_t)collision.vertices.count,
                                            (uint32_t)collision.indices.count,
                                            {surface_positions(&collision)},
                                            collision.indices.items};
    drft_writer_add_region(writer, &region);

    free(region.collision.attributes[WC_POSITIONS]);
    surface_free(&collision);
    for (size_t i = 0; i < region.prop_count; i++)
        free((void *)props[i].matrices);
    free(props);
    for (size_t i = 0; i < region.level_count; i++)
        free((void *)levels[i].meshes);
    VECTOR_FREE(&draft.things);
}
