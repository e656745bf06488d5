#include "support/strip.h"

#include "base/hash.h"

#define ROOT_BIT ((uint64_t)1 << 32)

struct strip_task {
    struct task task;
    struct strip *strip;
    struct block_key key;
    bool plan_fails, fill_fails;
    struct list link;
};

/* At 1080 px, 60 degrees and 1.5 px, these are good enough from 0, 312 and 624 m. */
static const float level_errors_m[STRIP_LEVELS] = {0, 0.5f, 1};
/* By depth: good enough from about three times a cell's own length. */
static const float depth_errors_m[] = {0.5f, 0.25f, 0.125f, 0.0625f, 0.03125f};

static struct strip *strip_of(struct source *source)
{
    return CONTAINER_OF(source, struct strip, source);
}

static struct cell part_of(const struct strip *strip, uint64_t number, unsigned depth, double from_m, double to_m)
{
    return (struct cell){.number = number,
                         .box = {{from_m, -10, -10}, {to_m, 10, 10}},
                         .errors_m = &depth_errors_m[depth],
                         .level_count = 1,
                         .flags = depth < strip->depth ? CELL_DIVIDES | (strip->has_groups ? CELL_GROUP : 0) : 0,
                         .slot = depth};
}

static void walk(struct source *source, enum layer layer, struct visitor *visitor)
{
    const struct strip *strip = strip_of(source);
    for (uint64_t i = 0; i < strip->cell_count && layer != LAYER_IMAGES; i++) {
        struct cell cell = part_of(strip, ROOT_BIT | i, 0, (double)i * STRIP_CELL_M, (double)(i + 1) * STRIP_CELL_M);
        if (!strip->depth || layer == LAYER_COLLISION)
            cell = (struct cell){.number = i,
                                 .box = cell.box,
                                 .errors_m = level_errors_m,
                                 .level_count = layer == LAYER_DRAWING ? STRIP_LEVELS : 1};
        visitor->visit(visitor, &cell);
    }
}

static size_t children(struct source *source, const struct cell *cell, struct cell halves[CELL_MAX_CHILDREN])
{
    double middle_m = (cell->box.min[0] + cell->box.max[0]) / 2;
    halves[0] = part_of(strip_of(source), 2 * cell->number, cell->slot + 1, cell->box.min[0], middle_m);
    halves[1] = part_of(strip_of(source), 2 * cell->number + 1, cell->slot + 1, middle_m, cell->box.max[0]);
    return 2;
}

static struct block_key level_key(struct source *source, enum layer layer, const struct cell *cell, unsigned level,
                                  UNUSED const struct form *form)
{
    unsigned drawn = strip_of(source)->depth ? STRIP_LEVELS - 1 : level;
    return (struct block_key){layer == LAYER_COLLISION ? STRIP_COLLISION : drawn,
                              cell->number + (strip_of(source)->edits << 32)};
}

static uint64_t bytes_of(struct block_key key)
{
    if (key.what >= STRIP_TRIM)
        return STRIP_BLOCK_BYTES;
    return key.what == STRIP_COLLISION ? 0 : STRIP_BLOCK_BYTES << 2 * (STRIP_LEVELS - 1 - key.what);
}

static struct estimate estimate(struct source *source, struct block_key key)
{
    return (struct estimate){(uint64_t)((double)bytes_of(key) * strip_of(source)->estimate_scale), KIB};
}

static uint64_t least_bytes(struct source *source, struct block_key key)
{
    return strip_of(source)->has_least_bytes ? bytes_of(key) : 0;
}

static bool fails(struct strip *strip, bool may_fail)
{
    return may_fail && (!strip->chance || hash_number(1, strip->seed++) % strip->chance == 0);
}

static struct task *start(struct source *source, struct block_key key)
{
    struct strip *strip = strip_of(source);
    struct strip_task *task = NEW(struct strip_task);
    *task = (struct strip_task){.task = {.quick_plan = !strip->uses_workers, .quick_fill = !strip->uses_workers},
                                .strip = strip,
                                .key = key,
                                .plan_fails = fails(strip, strip->plan_fails),
                                .fill_fails = fails(strip, strip->fill_fails)};
    list_push_back(&task->strip->tasks, &task->link);
    task->strip->task_count++;
    return &task->task;
}

static enum gathering gather(struct task *general, UNUSED uint32_t priority, struct error *error)
{
    const struct strip_task *task = (struct strip_task *)general;
    if (fails(task->strip, task->strip->gather_fails)) {
        error_set_transient(error, "the disk is busy");
        return GATHER_FAILED;
    }
    if (task->strip->unavailable_cell == task->key.which + 1) {
        error_set(error, "the origin is down");
        return GATHER_UNAVAILABLE;
    }
    return task->strip->held_levels >> task->key.what & 1 ? GATHER_WAITING : GATHER_DONE;
}

static bool plan(struct task *general, struct plan *plan, struct error *error)
{
    const struct strip_task *task = (struct strip_task *)general;
    if (task->plan_fails)
        return FAIL_TRANSIENT(error, "the disk is busy");
    plan->bytes = bytes_of(task->key);
    if (task->strip->has_needs && task->key.what == 0) {
        VECTOR_PUSH(&plan->needs, (struct need){{STRIP_TRIM, task->key.which}, true});
        VECTOR_PUSH(&plan->needs, (struct need){{STRIP_COMMON, 0}, false});
    }
    return task->key.which + 1 != task->strip->damaged_cell || FAIL(error, "this cell is damaged");
}

static bool fill(struct task *general, struct fill *fill, struct error *error)
{
    struct strip_task *task = (struct strip_task *)general;
    if (task->fill_fails)
        return FAIL_TRANSIENT(error, "the disk is busy");
    if (general->quick_fill)
        VECTOR_PUSH(&task->strip->filled, task->key);
    if (task->key.what == STRIP_COLLISION && task->strip->has_shapes)
        VECTOR_PUSH(&fill->contents->shapes, (wc_shape){.id = 1 + task->key.which});
    if (!fill->bytes)
        return true;
    wc_id id = hash_number(hash_number(task->strip->source.identity, task->key.what), task->key.which) | 1;
    memcpy(fill->bytes, &id, sizeof id);
    VECTOR_PUSH(&fill->contents->draws, (wc_draw){.id = id, .material_id = 1 + task->key.which % 3, .mesh = fill->ref});
    return true;
}

static void end(struct task *general)
{
    struct strip_task *task = (struct strip_task *)general;
    task->strip->task_count--;
    list_remove(&task->link);
    free(task);
}

struct strip_mover {
    struct block_mover mover;
    wc_id seed;
};

static bool keep_some(struct block_mover *mover, struct block_key *key)
{
    return hash_number(hash_number(((struct strip_mover *)mover)->seed, key->what), key->which) % 3;
}

static void moved(UNUSED struct block_mover *mover, UNUSED struct block_key key, UNUSED struct contents *contents)
{
}

static void succeed(struct source *source, struct source *last)
{
    const struct strip *strip = strip_of(source);
    if (strip->inherits && strip->depth == strip_of(last)->depth && strip->has_needs == strip_of(last)->has_needs)
        source_move_blocks(source, last, &(struct strip_mover){{keep_some, moved}, source->identity}.mover);
}

static void destroy(struct source *source)
{
    struct strip *strip = strip_of(source);
    if (strip->destroyed)
        *strip->destroyed = true;
    VECTOR_FREE(&strip->filled);
    free(strip);
}

struct strip *strip_new(uint64_t cell_count, wc_id identity)
{
    static const struct source_ops ops = {
        .walk = walk,
        .children = children,
        .level_key = level_key,
        .estimate = estimate,
        .least_bytes = least_bytes,
        .start = start,
        .gather = gather,
        .plan = plan,
        .fill = fill,
        .end = end,
        .succeed = succeed,
        .destroy = destroy,
    };
    struct strip *strip = NEW(struct strip);
    *strip =
        (struct strip){.source = {.ops = &ops, .identity = identity}, .cell_count = cell_count, .estimate_scale = 1};
    list_init(&strip->tasks);
    return strip;
}

void strip_hold(struct strip *strip, unsigned levels)
{
    strip->held_levels = levels;
    LIST_EACH (task, &strip->tasks, struct strip_task, link)
        task_wake(&task->task);
}
