#include "bake/import/region.h"

#include <malloc.h>
#include <stdatomic.h>

#include "bake/import/hlod.h"
#include "bake/import/parallel.h"
#include "bake/import/region_draft.h"
#include "bake/import/snap.h"

enum {
    /* Copies of a heavier mesh would take far more memory, once expanded, than one more draw is worth. */
    HEAVIEST_REPEATED_PIECE = 1024, /* vertices */
    REGIONS_BETWEEN_TRIMS = 64,
};

struct region_jobs {
    struct region_source source;
    struct region_output output;
    struct bake_progress *progress;
    size_t done_items;
    size_t *written_neighbours; /* by cell */
    atomic_bool is_too_large;
    VECTOR(struct hlod_branch) branches;
};

/* A piece takes its colour from the copy, and a prop has one name and one material. */
static enum storage choose_storage(const struct model_placement *placement)
{
    const struct model_part *part = placement->part;
    const struct import_surface *surface = &part->geometry->lods.finest.surface;
    if (part->geometry->placement_count < 2 ||
        fabs(transform_determinant(&placement->transform)) < LEAST_COPY_DETERMINANT)
        return STORED_AS_VERTICES;
    bool can_be_piece =
        !part->geometry->colors_vary &&
        max_u64(surface->vertices.count, surface_triangles(surface)) * part->placement_count <= MOST_COPIED_VERTICES;
    if (part->placement_count < 2)
        return can_be_piece ? STORED_AS_COPY : STORED_AS_VERTICES;
    return can_be_piece && surface->vertices.count <= HEAVIEST_REPEATED_PIECE ? STORED_AS_COPY : STORED_AS_PROP;
}

static struct region_object make_object(const struct region_source *source, const struct cut_item *items, size_t count)
{
    const struct model_placement *placement = &source->model->placements.items[items->placement];
    struct region_object object = {placement, &source->roles[items->placement], .box = placement->box};
    struct lod_chain *lods = &placement->part->geometry->lods;
    if (placement->storage != STORED_AS_VERTICES) {
        object.lods = lods;
    } else if (items->triangle == WHOLE_PLACEMENT) {
        surface_append(&object.surface, &lods->finest.surface, &placement->transform);
    } else {
        uint32_t *indices = memory_new(count, sizeof(uint32_t[3]));
        for (size_t i = 0; i < count; i++)
            memcpy(indices + 3 * i, lods->finest.surface.indices.items + 3 * (size_t)items[i].triangle,
                   sizeof(uint32_t[3]));
        struct import_surface selected = surface_select(&lods->finest.surface, indices, 3 * count);
        surface_append(&object.surface, &selected, &placement->transform);
        surface_free(&selected);
        free(indices);
    }
    return object;
}

static int compare_objects(const void *left, const void *right)
{
    const struct model_placement *a = ((const struct region_object *)left)->placement,
                                 *b = ((const struct region_object *)right)->placement;
    if (a->part->material != b->part->material)
        return a->part->material->index < b->part->material->index ? -1 : 1;
    if (a->part != b->part)
        return a->part->index < b->part->index ? -1 : 1;
    return COMPARE(a, b);
}

/* Snaps an object that is no repeat, and paints it if it is drawn. */
static void settle_object(struct region_draft *draft, struct region_object *object, const struct point_survey *survey)
{
    const struct import_options *options = draft->source->options;
    const struct model_material *material = object->placement->part->material;
    struct import_surface *surface = &object->surface;
    if (object->lods)
        return;
    bool *is_shared = memory_new(surface->vertices.count, sizeof *is_shared);
    for (size_t i = 0; i < surface->vertices.count; i++)
        object->is_joined |= is_shared[i] = survey_is_shared(survey, surface->vertices.items[i].position);
    if (!options->exact)
        snap_positions(surface, survey);
    object->box = surface_box(surface, NULL);
    box_add(&draft->box, &object->box);
    if (object->role->is_drawn && options->levels > 1) {
        size_t first = draft->unrepeated.triangles.count;
        painted_add(&draft->unrepeated, surface, &material->values, (uint32_t)material->index,
                    &draft->source->thumbnails);
        for (size_t i = 0; i < surface->indices.count; i++)
            draft->unrepeated.triangles.items[first + i / 3].flags |=
                is_shared[surface->indices.items[i]] ? TRIANGLE_SHARED : 0;
    }
    free(is_shared);
}

static void gather_objects(struct region_draft *draft, const struct cut_cell *cell)
{
    struct point_survey survey = {0};
    for (size_t first = 0, end = 0; first < cell->item_count; first = end) {
        while (end < cell->item_count && cell->items[end].placement == cell->items[first].placement)
            end++;
        struct region_object object = make_object(draft->source, cell->items + first, end - first);
        survey_add(&survey, &object.surface, object.placement);
        if (object.role->is_drawn)
            VECTOR_PUSH(&draft->objects, object);
        else
            VECTOR_PUSH(&draft->hidden, object);
    }
    survey_finish(&survey, draft->source->model, cell);
    VECTOR_SORT(&draft->objects, compare_objects);
    VECTOR_SORT(&draft->hidden, compare_objects);
    VECTOR_EACH (object, &draft->objects)
        settle_object(draft, object, &survey);
    VECTOR_EACH (object, &draft->hidden)
        settle_object(draft, object, &survey);
    survey_free(&survey);
}

static void *draft_region(void *context, size_t index)
{
    struct region_jobs *jobs = context;
    if (jobs->is_too_large)
        return NULL;
    const struct cut_cell *cell = &jobs->source.cut.cells.items[index];
    struct region_draft *draft = NEW(struct region_draft);
    *draft = (struct region_draft){.source = &jobs->source, .box = cell->box};
    gather_objects(draft, cell);
    region_draft_lods(draft);
    painted_free(&draft->unrepeated);
    if (jobs->source.options->collides)
        region_draft_collision(draft);
    return draft;
}

/* A cell's meshes are read by its own draft and its neighbours'. Letting them go after those keeps the model and the
 * file from being in memory together. */
static void release_meshes(struct region_jobs *jobs, const struct cut_cell *written)
{
    VECTOR_EACH (each, &written->neighbours) {
        const struct cut_cell *cell = *each;
        if (++jobs->written_neighbours[cell - jobs->source.cut.cells.items] < cell->neighbours.count)
            continue;
        for (const struct cut_item *item = cell->items; item < cell->items + cell->item_count; item++) {
            const struct model_placement *placement = &jobs->source.model->placements.items[item->placement];
            struct model_geometry *geometry = placement->part->geometry;
            if (placement->storage == STORED_AS_VERTICES && !--geometry->unwritten_items)
                surface_free(&geometry->lods.finest.surface);
        }
    }
}

static void commit_region(void *context, size_t index, void *result)
{
    struct region_jobs *jobs = context;
    const struct cut_cell *cell = &jobs->source.cut.cells.items[index];
    struct region_draft *draft = result;
    if (!draft)
        return;
    region_write(draft, cell->id, &jobs->output);
    if (drft_writer_bytes(jobs->output.writer) > UINT32_MAX)
        jobs->is_too_large = true;
    if (cell->is_wide) {
        painted_free(&draft->proxy.painted);
        draft->proxy.tolerance_m = 0;
    }
    VECTOR_PUSH(&jobs->branches, (struct hlod_branch){.name = (uint32_t)index,
                                                      .column = {cell->column[0], cell->column[1]},
                                                      .sequence = cell->sequence,
                                                      .box = draft->box,
                                                      .has_levels = draft->coarser.count,
                                                      .proxy = draft->proxy});
    VECTOR_EACH (object, &draft->objects)
        surface_free(&object->surface);
    VECTOR_EACH (object, &draft->hidden)
        surface_free(&object->surface);
    VECTOR_EACH (level, &draft->coarser)
        level_draft_free(level);
    VECTOR_FREE(&draft->objects);
    VECTOR_FREE(&draft->hidden);
    VECTOR_FREE(&draft->coarser);
    collision_draft_free(&draft->collision);
    free(draft);
    release_meshes(jobs, cell);
    jobs->done_items += cell->item_count;
    /* What one thread has freed is of no use to the others until the system has it back. */
    if (index % REGIONS_BETWEEN_TRIMS == REGIONS_BETWEEN_TRIMS - 1)
        malloc_trim(0);
    progress_show(jobs->progress, "making levels and collision", jobs->done_items, jobs->source.cut.items.count);
}

static bool write_cells(struct region_jobs *jobs, struct error *error)
{
    struct region_source *source = &jobs->source;
    if (source->options->levels > 1) {
        progress_show(jobs->progress, "reading the images' colours", 0, 0);
        VECTOR_EACH (material, &source->model->materials)
            thumbnails_want(&source->thumbnails, &(*material)->values);
        thumbnails_make(&source->thumbnails, jobs->output.writer);
    }
    progress_show(jobs->progress, "making levels and collision", 0, source->cut.items.count);
    VECTOR_EACH (item, &source->cut.items)
        source->model->placements.items[item->placement].part->geometry->unwritten_items++;
    jobs->written_neighbours = memory_new(source->cut.cells.count, sizeof *jobs->written_neighbours);
    parallel_run(source->cut.cells.count, draft_region, commit_region, jobs);
    free(jobs->written_neighbours);
    region_output_finish(&jobs->output);
    hlod_write(jobs->branches.items, jobs->branches.count, wide_mesh_m(source->options), jobs->output.writer,
               jobs->progress);
    VECTOR_FREE(&jobs->branches);
    thumbnails_free(&source->thumbnails);
    return !jobs->is_too_large || FAIL(error, "it passes the format's 4 GiB; try --collision, or import it in parts");
}

bool regions_write(struct imported_model *model, const struct placement_role *roles,
                   const struct import_options *options, struct drft_writer *writer, struct bake_progress *progress,
                   struct error *error)
{
    progress_show(progress, "cutting it into regions", 0, 0);
    VECTOR_EACH (placement, &model->placements) {
        bool is_drawn = roles[placement - model->placements.items].is_drawn;
        placement->storage = is_drawn ? choose_storage(placement) : STORED_AS_VERTICES;
        struct lod_chain *lods = &placement->part->geometry->lods;
        /* Repeated tiles of ground must keep meeting. */
        lods->keeps_border |= box_diagonal(&placement->box) > wide_mesh_m(options);
        if (is_drawn && !lods->first_material)
            lods->first_material = &placement->part->material->values;
    }
    struct region_jobs jobs = {.source = {model, roles, options, .cut = cut_model(model, options)},
                               .output = {.writer = writer},
                               .progress = progress};
    bool is_written = (!options->collides || region_check_collision(&jobs.source, error)) && write_cells(&jobs, error);
    cut_free(&jobs.source.cut);
    return is_written;
}
