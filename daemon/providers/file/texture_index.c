#include "providers/file/texture_index.h"

#include "providers/file/task.h"

/* A batch is granted whole or not at all, so each is kept small, both beside the rest and beside any budget. */
#define MAX_BATCH_BYTES (4 * MIB)

enum {
    MIN_BATCHES = 32
};

static uint64_t image_bytes(const struct drft_file *file, uint32_t index)
{
    return drft_estimate(file, (struct drft_key){.kind = DRFT_BLOCK_IMAGE, .which = index}).bytes;
}

static bool is_placed(const struct drft_file *file, uint32_t index)
{
    struct box box = drft_image_box(file, index);
    for (int k = 0; k < 3; k++)
        if (box.min[k] != file->source.box.min[k] || box.max[k] != file->source.box.max[k])
            return true;
    return false;
}

static void add_batches(struct drft_file *file, bool placed)
{
    struct texture_index *textures = &file->textures;
    size_t first = textures->batched.count;
    uint64_t total_bytes = 0;
    for (uint32_t i = 0; i < file->table.textures.count; i++) {
        if (is_placed(file, i) == placed) {
            VECTOR_PUSH(&textures->batched, i);
            total_bytes += image_bytes(file, i);
        }
    }
    uint64_t most_bytes = min_u64(total_bytes / MIN_BATCHES, MAX_BATCH_BYTES);
    for (size_t at = first; at < textures->batched.count; at++) {
        uint64_t bytes = image_bytes(file, textures->batched.items[at]);
        if (at == first || textures->batches.items[textures->batches.count - 1].bytes + bytes > most_bytes)
            VECTOR_PUSH(&textures->batches, (struct image_batch){.first = (uint32_t)at});
        struct image_batch *batch = &textures->batches.items[textures->batches.count - 1];
        batch->count++;
        batch->bytes += bytes;
    }
}

void texture_index_build(struct drft_file *file)
{
    struct texture_index *textures = &file->textures;
    add_batches(file, false);
    textures->unplaced_batches = textures->batches.count;
    add_batches(file, true);
    for (uint32_t i = 0; i < file->table.textures.count; i++)
        if (is_placed(file, i))
            VECTOR_PUSH(&textures->placed.leaves, (struct boxed){drft_image_box(file, i), i});
    box_bvh_build(&textures->placed);
}

void texture_index_free(struct texture_index *textures)
{
    box_bvh_free(&textures->placed);
    VECTOR_FREE(&textures->batched);
    VECTOR_FREE(&textures->batches);
}

/* ---- Cells: images by their index, and then batches ---- */

static void visit(struct visitor *visitor, uint64_t number, const struct box *box)
{
    visitor->visit(visitor, &(struct cell){.number = number, .box = *box, .level_count = 1});
}

static void visit_placed(UNUSED void *context, struct visitor *visitor, const struct boxed *leaf)
{
    visit(visitor, leaf->item, &leaf->box);
}

void texture_index_walk(struct drft_file *file, struct visitor *visitor)
{
    const struct texture_index *textures = &file->textures;
    const struct box *box = &file->source.box;
    uint64_t image_count = file->table.textures.count;
    if (!visitor->enter(visitor, box))
        return;
    /* A file that is still opening has no batches. */
    for (uint64_t i = 0; i < image_count && !textures->batches.count; i++)
        visit(visitor, i, box);
    for (size_t i = 0; i < (file->has_layers ? textures->batches.count : textures->unplaced_batches); i++) {
        const struct image_batch *batch = &textures->batches.items[i];
        visit(visitor, batch->count == 1 ? textures->batched.items[batch->first] : image_count + i, box);
    }
    if (!file->has_layers)
        box_bvh_walk(&textures->placed, visitor, visit_placed, NULL);
}

struct block_key texture_index_key(const struct drft_file *file, const struct cell *cell)
{
    uint64_t image_count = file->table.textures.count;
    if (cell->number < image_count)
        return drft_key_pack((struct drft_key){.kind = DRFT_BLOCK_IMAGE, .which = cell->number});
    return drft_key_pack((struct drft_key){.kind = DRFT_BLOCK_IMAGE_BATCH, .which = cell->number - image_count});
}

/* ---- A batch's block, which only lists its images ---- */

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    return (struct estimate){file->textures.batches.items[key.which].bytes, 0};
}

static bool plan(struct drft_task *task, struct plan *plan, UNUSED struct error *error)
{
    const struct texture_index *textures = &task->file->textures;
    const struct image_batch *batch = &textures->batches.items[task->key.which];
    for (uint32_t i = batch->first; i < batch->first + batch->count; i++)
        drft_plan_need(plan, (struct drft_key){.kind = DRFT_BLOCK_IMAGE, .which = textures->batched.items[i]}, true);
    return true;
}

const struct drft_builder drft_image_batch_builder = {
    .task_bytes = sizeof(struct drft_task), .is_quick = true, .estimate = estimate, .plan = plan};
