/* The source of one scatter pack's drawn instances, in squares of one size. */
#include "providers/land/source.h"

enum {
    LEAST_SIDE_M = 4,
    MOST_SIDE_CELLS = 128,
};

static const struct scatter_pack *pack_of(const struct land_source *source)
{
    return &source->terrain->settings->packs.items[source->pack];
}

static void walk(struct source *walked, enum layer layer, struct visitor *visitor)
{
    struct land_source *source = land_source_of(walked);
    const struct scatter_pack *pack = pack_of(source);
    struct cell pattern = {.errors_m = pack->lods_m,
                           .reach_m = pack->reach_m,
                           .kind = WC_CELL_SCATTER,
                           .level_count = (uint8_t)pack->lod_count,
                           .flags = CELL_BY_DISTANCE | CELL_OPTIONAL};
    if (layer == LAYER_DRAWING)
        land_source_walk(source, pattern, visitor);
}

static struct block_edits edits_of(const struct land_source *source, UNUSED struct land_key key, struct rect square)
{
    return (struct block_edits){.land_hash = land_pack_edits_hash(source, source->pack, square)};
}

static struct block_key level_key(struct source *source, UNUSED enum layer layer, const struct cell *cell,
                                  unsigned level, const struct form *form)
{
    return land_key_stamped(land_source_of(source),
                            land_key_of_cell(cell, level, models_attributes(&land_source_of(source)->models, form)));
}

static struct estimate estimate(struct source *estimated, struct block_key written)
{
    const struct land_source *source = land_source_of(estimated);
    const struct scatter_pack *pack = pack_of(source);
    struct land_key key = land_key_read(written);
    if (key.is_models)
        return (struct estimate){models_bytes(&source->models, key.attributes), 0};
    double across = source->side_m / pack->cell_m;
    uint64_t bytes =
        (uint64_t)(across * across * fmin(pack->density, 1) + (double)pack->rows.count) * sizeof(wc_scattered);
    return (struct estimate){bytes, 3 * bytes};
}

static bool plan(struct task *planned, struct plan *plan, UNUSED struct error *error)
{
    struct land_task *task = land_task_of(planned);
    const struct land_source *source = task->source;
    if (task->key.is_models) {
        models_plan(&source->models, task->key.attributes, &task->generated.compact, plan);
        return true;
    }
    struct rect square = rect_of_cell(task->key.i, task->key.j, source->side_m);
    batches_add_pack(&task->batches, &task->land, source->terrain->library, source->pack, &square, task->key.level);
    land_task_plan_batches(task, &task->batches, plan);
    return true;
}

static bool fill(struct task *filled, struct fill *fill, UNUSED struct error *error)
{
    const struct land_task *task = land_task_of(filled);
    struct rect square = rect_of_cell(task->key.i, task->key.j, task->source->side_m);
    if (task->key.is_models)
        models_fill(&task->source->models, task->key.attributes, &task->generated.compact, fill);
    else
        batches_fill(&task->source->models, &task->batches, &square, 0, fill);
    return true;
}

/* A square changes LOD and leaves as a whole, so smaller ones follow `lods` and `reach` more closely, and larger ones
 * make fewer draws. */
static double choose_side_m(const struct scatter_pack *pack)
{
    double most_m = pack->reach_m / 3;
    if (pack->lod_count > 1)
        most_m = fmin(most_m, fmax(pack->lods_m[1], pack->reach_m / 6));
    most_m = fmin(most_m, fmin(MOST_SIDE_CELLS * pack->cell_m, ROOT_M));
    double side_m = LEAST_SIDE_M;
    while (2 * side_m <= most_m)
        side_m *= 2;
    return side_m;
}

struct land_source land_pack(struct terrain *terrain, size_t index)
{
    static const struct source_ops ops = {
        .walk = walk,
        .level_key = level_key,
        .estimate = estimate,
        .plan = plan,
        .fill = fill,
        LAND_SOURCE_OPS,
    };
    const struct scatter_pack *pack = &terrain->settings->packs.items[index];
    const struct pack_looks *looks = &terrain->library->packs[index];
    struct land_source source = {
        .generated.source = {.ops = &ops, .identity = terrain->pack_ids[index]},
        .terrain = terrain,
        .edits_of = edits_of,
        .absence = looks->absence,
        .models = model_set_of(terrain->library, looks->parts, terrain->settings->hollows),
        .pack = index,
        .side_m = choose_side_m(pack),
    };
    source.overhang.upward_m = source.models.top_m * (pack->size[0] + pack->size[1]);
    return source;
}
