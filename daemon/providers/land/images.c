/* The source of a land's images: a cell for each, as wide as the land. */
#include "providers/land/source.h"

static const struct library_image *texture_of(const struct land_source *source, struct land_key key)
{
    return &source->terrain->library->textures.items[key.j];
}

static void walk(struct source *source, enum layer layer, struct visitor *visitor)
{
    struct cell cell = {.box = source->box, .kind = WC_CELL_TERRAIN, .level_count = 1};
    cell.box.max[1] += LAND_MAX_HEIGHT_M;
    if (layer == LAYER_IMAGES)
        textures_walk(land_source_of(source)->terrain->library, cell, visitor);
}

static struct block_key level_key(UNUSED struct source *source, UNUSED enum layer layer, const struct cell *cell,
                                  UNUSED unsigned level, UNUSED const struct form *form)
{
    return land_key_write((struct land_key){.j = (int32_t)cell->number});
}

static struct estimate estimate(struct source *source, struct block_key key)
{
    return (struct estimate){texture_bytes(texture_of(land_source_of(source), land_key_read(key))), 0};
}

static bool plan(struct task *planned, struct plan *plan, UNUSED struct error *error)
{
    const struct land_task *task = land_task_of(planned);
    plan->bytes = texture_bytes(texture_of(task->source, task->key));
    return true;
}

static bool fill(struct task *filled, struct fill *fill, UNUSED struct error *error)
{
    const struct land_task *task = land_task_of(filled);
    texture_fill(texture_of(task->source, task->key), fill);
    return true;
}

struct land_source land_images(struct terrain *terrain)
{
    static const struct source_ops ops = {
        .walk = walk,
        .level_key = level_key,
        .estimate = estimate,
        .start = land_task_start,
        .plan = plan,
        .fill = fill,
        .end = land_task_end,
        .destroy = land_source_destroy,
    };
    uint64_t identity = terrain->ground_id;
    VECTOR_EACH (texture, &terrain->library->textures)
        identity = hash_bytes(hash_number(identity, texture->image.id), texture->name, strlen(texture->name));
    return (struct land_source){.generated.source = {.ops = &ops, .identity = identity | 1}, .terrain = terrain};
}
