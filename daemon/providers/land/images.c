/* The source of a land's images: a cell for each, as wide as the land. */
#include "base/hash.h"
#include "providers/land/source.h"

static const struct picture *picture_of(const struct land_source *source, struct land_key key)
{
    return &source->realm->library->pictures.items[key.j];
}

static uint64_t picture_bytes(const struct picture *picture)
{
    return picture->image.byte_count + strlen(picture->name) + 1;
}

static void walk(struct source *source, enum layer layer, struct visitor *visitor)
{
    struct cell cell = {.box = source->box, .kind = WC_CELL_TERRAIN, .level_count = 1};
    if (land_source_of(source)->realm->settings->groundless)
        cell.box = (struct box){{-LAND_REACH_M, -EDIT_MAX_HEIGHT_M, -LAND_REACH_M},
                                {LAND_REACH_M, EDIT_MAX_HEIGHT_M, LAND_REACH_M}};
    cell.box.max[1] += LAND_MAX_HEIGHT_M;
    for (; layer == LAYER_IMAGES && cell.number < land_source_of(source)->realm->library->pictures.count; cell.number++)
        visitor->visit(visitor, &cell);
}

static struct block_key level_key(UNUSED struct source *source, UNUSED enum layer layer, const struct cell *cell,
                                  UNUSED unsigned level, UNUSED const struct form *form)
{
    return land_key_write((struct land_key){.j = (int32_t)cell->number});
}

static struct estimate estimate(struct source *source, struct block_key key)
{
    return (struct estimate){picture_bytes(picture_of(land_source_of(source), land_key_read(key))), 0};
}

static bool plan(struct task *planned, struct plan *plan, UNUSED struct error *error)
{
    const struct land_task *task = land_task_of(planned);
    plan->bytes = picture_bytes(picture_of(task->source, task->key));
    return true;
}

static bool fill(struct task *filled, struct fill *fill, UNUSED struct error *error)
{
    const struct land_task *task = land_task_of(filled);
    const struct picture *picture = picture_of(task->source, task->key);
    wc_image image = picture->image;
    image.bytes = fill->ref;
    image.name = fill->ref + image.byte_count;
    memcpy(fill->bytes, picture->bytes, image.byte_count);
    memcpy((char *)fill->bytes + image.byte_count, picture->name, strlen(picture->name) + 1);
    VECTOR_PUSH(&fill->contents->images, image);
    return true;
}

struct source *land_images_new(struct realm *realm)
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
    uint64_t identity = realm->ground_id;
    VECTOR_EACH (picture, &realm->library->pictures)
        identity = hash_bytes(hash_number(identity, picture->image.id), picture->name, strlen(picture->name));
    return land_source_new((struct land_source){.source = {.ops = &ops, .identity = identity | 1}, .realm = realm});
}
