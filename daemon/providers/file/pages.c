#include "providers/file/pages.h"

#include "providers/file/ids.h"
#include "providers/file/placed_shapes.h"

static bool gather_mesh(struct drft_task *task, const struct drft_chunk *chunk)
{
    if (!inputs_know(&task->inputs, chunk))
        return false;
    if (chunk->code == DRFT_WCPX || chunk->code == DRFT_LODM)
        return true;
    /* An assembly's kit pieces need not wait until it has arrived and named them. */
    struct drftz_references pieces = drftz_references(input_reader_index(&task->file->reader), chunk);
    for (uint32_t i = 0; i < pieces.count && task->key.kind == DRFT_BLOCK_MESH; i++)
        if (pieces.ordinals[i] < chunk->ordinal)
            inputs_chunk(&task->inputs, task->file->table.meshes.items[pieces.ordinals[i]]);
    struct drft_material material = drft_material_of(&task->file->catalog.materials, chunk->ordinal);
    const int32_t maps[] = {material.albedo, material.emissive_map, material.normal_map, material.orm_map};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        if (maps[i] >= 0)
            drft_gather_image_id(task, (uint32_t)maps[i]);
    return true;
}

/* A player is waiting, so the shapes are asked for with the chunk that places them, and their pages with its page. */
static bool gather_collision(struct drft_task *task, const struct drftz_index *index)
{
    const struct drft_file *file = task->file;
    const struct drft_chunk *placed = placed_shapes_chunk(file, (uint32_t)task->key.which);
    if (placed && !inputs_know(&task->inputs, placed)) {
        const struct drftz_page *page = &index->pages[drftz_page_of(index, placed)];
        for (uint32_t i = 0; i < page->shape_page_count; i++)
            inputs_page(&task->inputs, page->shape_pages[i]);
    }
    struct drftz_references shapes = placed ? drftz_references(index, placed) : (struct drftz_references){0};
    for (uint32_t i = 0; i < shapes.count; i++)
        if (shapes.ordinals[i] < file->shapes.count)
            inputs_chunk(&task->inputs, file->shapes.items[shapes.ordinals[i]]);
    return inputs_know(&task->inputs, file->table.regions.items[task->key.which]);
}

static bool gather_chunks(struct drft_task *task, const struct drft_chunk *const *chunks, uint32_t count)
{
    bool has_all = true;
    for (uint32_t i = 0; i < count; i++)
        has_all &= inputs_know(&task->inputs, chunks[i]);
    return has_all;
}

static bool gather_all(struct drft_task *task, const struct drftz_index *index)
{
    for (uint32_t page = 0; page < index->page_count; page++)
        inputs_page(&task->inputs, page);
    return !index->absent_pages;
}

static bool gather_pages(struct drft_task *task)
{
    const struct drftz_index *index = input_reader_index(&task->file->reader);
    const struct drft_table *table = &task->file->table;
    if (!index || !index->has_catalog)
        return true;
    switch (task->key.kind) {
    case DRFT_BLOCK_MESH:
    case DRFT_BLOCK_COPIES:
    case DRFT_BLOCK_PROXY:
        return gather_mesh(task, drft_mesh_chunk(task->file, task->key));
    case DRFT_BLOCK_PROPS:
    case DRFT_BLOCK_OCCLUDERS:
        return inputs_know(&task->inputs, table->regions.items[task->key.which]);
    case DRFT_BLOCK_COLLISION:
        return gather_collision(task, index);
    case DRFT_BLOCK_IMAGE: {
        struct drft_image_levels levels =
            drft_image_levels(&task->file->catalog.images, table, (uint32_t)task->key.which);
        return gather_chunks(task, levels.chunks, levels.count);
    }
    case DRFT_BLOCK_NAMED_IMAGE:
        return gather_chunks(task, table->textures.items, table->textures.count);
    case DRFT_BLOCK_CHUNK:
        return !drftz_needs_all_pages(&table->chunks[task->key.which]) || gather_all(task, index);
    default:
        return true;
    }
}

enum gathering drft_gather_with_pages(struct task *general, uint32_t priority, struct error *error)
{
    struct drft_task *task = CONTAINER_OF(general, struct drft_task, task);
    inputs_set_priority(&task->inputs, priority);
    return gather_pages(task) ? drft_task_gather(general, priority, error) : inputs_check(&task->inputs, error);
}
