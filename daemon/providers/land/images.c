/* The source of a land's images: a cell for each, as wide as the land. */
#include "providers/images.h"
#include "providers/land/source.h"

struct land_image_task {
    struct task task;
    const struct library *library;
    uint64_t key;
};

static const struct library *library_of(struct source *source)
{
    return land_source_of(source)->terrain->library;
}

static void walk(struct source *source, enum layer layer, struct visitor *visitor)
{
    struct cell cell = {.box = source->box, .kind = WC_CELL_TERRAIN, .level_count = 1};
    cell.box.max[1] += LAND_MAX_HEIGHT_M;
    if (layer == LAYER_IMAGES)
        library_images_walk(library_of(source), cell, visitor);
}

static bool find_decoded_image(struct source *source, wc_id id, struct cell *cell)
{
    return library_image_find(library_of(source), id, cell);
}

static struct block_key level_key(UNUSED struct source *source, UNUSED enum layer layer, const struct cell *cell,
                                  unsigned level, const struct form *form)
{
    return (struct block_key){.which = library_image_key(cell, level, form)};
}

static struct estimate estimate(struct source *source, struct block_key key)
{
    return library_image_estimate(library_of(source), key.which);
}

static struct task *start(struct source *source, struct block_key key)
{
    struct land_image_task *task = NEW(struct land_image_task);
    *task = (struct land_image_task){.library = library_of(source), .key = key.which};
    return &task->task;
}

static bool plan(struct task *planned, struct plan *plan, struct error *error)
{
    const struct land_image_task *task = CONTAINER_OF(planned, struct land_image_task, task);
    return library_image_plan(task->library, task->key, planned, plan, error);
}

static bool fill(struct task *filled, struct fill *fill, struct error *error)
{
    const struct land_image_task *task = CONTAINER_OF(filled, struct land_image_task, task);
    return library_image_fill(task->library, task->key, fill, error);
}

static void end(struct task *task)
{
    free(CONTAINER_OF(task, struct land_image_task, task));
}

struct land_source land_images(struct terrain *terrain)
{
    static const struct source_ops ops = {
        .walk = walk,
        .level_key = level_key,
        .find_decoded_image = find_decoded_image,
        .estimate = estimate,
        .start = start,
        .plan = plan,
        .fill = fill,
        .end = end,
        .destroy = land_source_destroy,
    };
    wc_id identity = library_images_hash(terrain->ground_id, terrain->library) | 1;
    return (struct land_source){.generated.source = {.ops = &ops, .identity = identity, .lends_images = true},
                                .terrain = terrain};
}
