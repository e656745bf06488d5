#include "providers/file/task.h"

static const struct drft_builder *builder_of(const struct drft_file *file, struct drft_key key)
{
    static const struct drft_builder *const builders[DRFT_BLOCK_KINDS] = {
        [DRFT_BLOCK_MESH] = &drft_stored_builder,
        [DRFT_BLOCK_OUTLINE] = &drft_stored_builder,
        [DRFT_BLOCK_COPIES] = &drft_copies_builder,
        [DRFT_BLOCK_LEVEL] = &drft_level_builder,
        [DRFT_BLOCK_PROPS] = &drft_placed_builder,
        [DRFT_BLOCK_OCCLUDERS] = &drft_occluders_builder,
        [DRFT_BLOCK_COLLISION] = &drft_collision_builder,
        [DRFT_BLOCK_MODEL] = &drft_level_builder,
        [DRFT_BLOCK_INSTANCES] = &drft_placed_builder,
        [DRFT_BLOCK_LIGHTS] = &drft_lights_builder,
        [DRFT_BLOCK_MODEL_COLLISION] = &drft_collision_builder,
        [DRFT_BLOCK_IMAGE] = &drft_image_builder,
        [DRFT_BLOCK_NAMED_IMAGE] = &drft_named_image_builder,
        [DRFT_BLOCK_IMAGE_BATCH] = &drft_image_batch_builder,
        [DRFT_BLOCK_CHUNK] = &drft_chunk_builder,
        [DRFT_BLOCK_MARKERS] = &drft_markers_builder,
        [DRFT_BLOCK_GROUP] = &drft_level_builder,
        [DRFT_BLOCK_PROXY] = &drft_stored_builder,
        [DRFT_BLOCK_SHAPE] = &drft_shape_builder,
    };
    if (key.kind == DRFT_BLOCK_MESH && file->table.meshes.items[key.which]->code == DRFT_MSHC)
        return &drft_expanded_builder;
    if (builders[key.kind] == &drft_stored_builder && key.attributes & MESH_COMPACT)
        return key.level || drft_compact_parts(file, key) == 1 ? &drft_compact_builder : &drft_compact_list_builder;
    return builders[key.kind];
}

static struct drft_task *task_of(struct task *task)
{
    return CONTAINER_OF(task, struct drft_task, task);
}

struct estimate drft_estimate(const struct drft_file *file, struct drft_key key)
{
    return builder_of(file, key)->estimate(file, key);
}

void drft_plan_need(struct plan *plan, struct drft_key key, bool shown)
{
    VECTOR_PUSH(&plan->needs, (struct need){drft_key_pack(key), shown});
}

struct estimate drft_task_estimate(struct source *source, struct block_key key)
{
    return drft_estimate(CONTAINER_OF(source, struct drft_file, source), drft_key_unpack(key));
}

static void wake(struct input_set *inputs)
{
    task_wake(&CONTAINER_OF(inputs, struct drft_task, inputs)->task);
}

struct task *drft_task_start(struct source *source, struct block_key packed)
{
    struct drft_file *file = CONTAINER_OF(source, struct drft_file, source);
    struct drft_key key = drft_key_unpack(packed);
    const struct drft_builder *builder = builder_of(file, key);
    struct drft_task *task = memory_new(1, builder->task_bytes);
    *task = (struct drft_task){
        .task = {.quick_plan = builder->is_quick, .quick_fill = builder->is_quick},
        .file = file,
        .key = key,
        .inputs = {.reader = &file->reader, .wake = wake},
    };
    return &task->task;
}

enum gathering drft_task_gather(struct task *general, uint32_t priority, struct error *error)
{
    struct drft_task *task = task_of(general);
    const struct drft_builder *builder = builder_of(task->file, task->key);
    inputs_set_priority(&task->inputs, priority);
    enum gathering gathering = builder->gather ? builder->gather(task, error) : GATHER_DONE;
    if (gathering == GATHER_FAILED || gathering == GATHER_NOT_FOUND)
        error_prefix(error, "%s", task->file->name);
    return gathering == GATHER_DONE ? inputs_check(&task->inputs, error) : gathering;
}

bool drft_task_plan(struct task *general, struct plan *plan, struct error *error)
{
    struct drft_task *task = task_of(general);
    const struct drft_builder *builder = builder_of(task->file, task->key);
    return !builder->plan || builder->plan(task, plan, error) || FAIL_AT(error, "%s", task->file->name);
}

bool drft_task_fill(struct task *general, struct fill *fill, struct error *error)
{
    struct drft_task *task = task_of(general);
    const struct drft_builder *builder = builder_of(task->file, task->key);
    return !builder->fill || builder->fill(task, fill, error) || FAIL_AT(error, "%s", task->file->name);
}

void drft_task_end(struct task *general)
{
    struct drft_task *task = task_of(general);
    const struct drft_builder *builder = builder_of(task->file, task->key);
    if (builder->end)
        builder->end(task);
    inputs_free(&task->inputs);
    free(task);
}
