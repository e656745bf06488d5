#include "providers/file/texture_index.h"

#include "geometry/detail.h"
#include "providers/file/ids.h"
#include "providers/images.h"
#include "stream/images.h"

/* A batch is granted whole or not at all, so each is kept small, both beside the rest and beside any budget. */
#define MAX_BATCH_BYTES (4 * MIB)
/* In a cell's number, beside an image's index. */
#define DATA_TWIN_CELL ((uint64_t)1 << 48)

enum {
    MIN_BATCHES = 32
};

static uint64_t image_bytes(const struct drft_file *file, uint32_t index)
{
    return drft_estimate(file, (struct drft_key){.kind = DRFT_BLOCK_IMAGE, .which = index}).bytes;
}

static void add_batches(struct drft_file *file, bool named)
{
    struct texture_index *textures = &file->textures;
    size_t first = textures->batched.count;
    uint64_t total_bytes = 0;
    for (uint32_t i = 0; i < file->table.textures.count; i++) {
        if (drft_image_is_named(file, i) == named) {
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

void texture_index_start(struct drft_file *file)
{
    struct texture_index *textures = &file->textures;
    if (!file->catalog.is_borrowed)
        drft_catalog_find_uses(&file->catalog);
    textures->facts = memory_new(file->table.textures.count, sizeof *textures->facts);
    for (uint32_t i = 0; i < file->table.textures.count; i++) {
        textures->facts[i].usage = image_usage_of(&file->catalog.image_uses[i]);
        textures->has_data_twins |= drft_has_data_twin(file, i);
    }
    file->source.has_drawn_images = drft_name_images(file);
    /* Small ones are cheaper to keep whole than to look for among a city's draws. */
    for (uint32_t i = 0; i < file->table.textures.count; i++)
        file->source.has_drawn_layers |= image_bytes(file, i) > IMAGE_MOST_AWAITED_BYTES;
    add_batches(file, false);
    textures->unnamed_batches = textures->batches.count;
    add_batches(file, true);
}

void texture_index_place(struct drft_file *file)
{
    struct texture_index *textures = &file->textures;
    for (uint32_t i = 0; i < file->table.textures.count; i++)
        if (drft_image_is_named(file, i))
            VECTOR_PUSH(&textures->placed.leaves, (struct boxed){drft_image_box(file, i), i});
    box_bvh_build(&textures->placed);
}

void texture_index_free(struct texture_index *textures)
{
    free(textures->facts);
    box_bvh_free(&textures->placed);
    VECTOR_FREE(&textures->batched);
    VECTOR_FREE(&textures->batches);
    map_free(&textures->named);
    map_free(&textures->all);
}

/* ---- Cells: images by their index, and then batches ---- */

static void visit(const struct drft_file *file, struct visitor *visitor, uint64_t number, const struct box *box)
{
    visitor->visit(visitor, &(struct cell){.number = number, .box = *box, .level_count = 1});
    if (visitor->form->image_format != WC_IMAGES_STORED && number < file->table.textures.count &&
        drft_has_data_twin(file, (uint32_t)number))
        visitor->visit(visitor, &(struct cell){.number = number | DATA_TWIN_CELL, .box = *box, .level_count = 1});
}

static void visit_placed(void *file, struct visitor *visitor, const struct boxed *leaf)
{
    visit(file, visitor, leaf->item, &leaf->box);
}

void texture_index_walk(struct drft_file *file, struct visitor *visitor)
{
    const struct texture_index *textures = &file->textures;
    const struct box *box = &file->source.box;
    uint64_t image_count = file->table.textures.count;
    bool draws_name_all =
        file->has_layers ? finds_layers(&file->source, visitor->form) : file->table.image_index != NULL;
    if ((visitor->draws && draws_name_all) || !visitor->enter(visitor, box))
        return;
    for (size_t i = 0; i < (file->has_layers ? textures->batches.count : textures->unnamed_batches); i++) {
        const struct image_batch *batch = &textures->batches.items[i];
        visit(file, visitor, batch->count == 1 ? textures->batched.items[batch->first] : image_count + i, box);
    }
    if (!file->has_layers && !visitor->draws)
        box_bvh_walk(&textures->placed, visitor, visit_placed, file);
}

/* Plus 1, or 0. A layer may be any image, and an image's id may change until it is first used. */
static uint32_t index_of(struct drft_file *file, wc_id id)
{
    struct texture_index *textures = &file->textures;
    if (file->has_layers && !map_get_number(&textures->all, id))
        for (uint32_t i = 0; i < file->table.textures.count; i++)
            drft_list_image(file, i, &textures->all);
    return (uint32_t)map_get_number(file->has_layers ? &textures->all : &textures->named, id);
}

bool texture_index_find(struct source *source, wc_id id, struct cell *cell)
{
    struct drft_file *file = CONTAINER_OF(source, struct drft_file, source);
    uint32_t index = index_of(file, id) - 1;
    if (index == UINT32_MAX)
        return false;
    struct drft_image_levels levels = drft_image_levels(&file->catalog.images, &file->table, index);
    *cell = (struct cell){.number = index, .errors_m = levels.errors_uv, .level_count = (uint8_t)levels.count};
    return true;
}

bool texture_index_find_decoded(struct source *source, wc_id id, struct cell *cell)
{
    const struct drft_file *file = CONTAINER_OF(source, struct drft_file, source);
    if (!texture_index_find(source, id, cell))
        return false;
    if (cell->level_count == 1) {
        *cell = shrunk_image_cell(cell->number, file->textures.facts[cell->number].texels);
        /* Geometry never waits for layers, as there may be hundreds. */
        if (file->has_layers || image_bytes(file, (uint32_t)cell->number) > IMAGE_MOST_AWAITED_BYTES)
            cell->flags |= CELL_OPTIONAL;
    }
    if (drft_has_data_twin(file, (uint32_t)cell->number) && id == drft_data_image_id(file, (uint32_t)cell->number))
        cell->number |= DATA_TWIN_CELL;
    return true;
}

struct block_key texture_index_key(const struct drft_file *file, const struct cell *cell, unsigned level,
                                   const struct form *form)
{
    uint64_t image_count = file->table.textures.count, number = cell->number & ~DATA_TWIN_CELL;
    bool is_batch = number >= image_count;
    return drft_key_pack((struct drft_key){.kind = is_batch ? DRFT_BLOCK_IMAGE_BATCH : DRFT_BLOCK_IMAGE,
                                           .level = shrunk_image_level(cell, level),
                                           .delivery = (uint8_t)form->image_format,
                                           .attributes = cell->number & DATA_TWIN_CELL ? DRFT_DATA_TWIN : 0,
                                           .which = is_batch ? number - image_count : number});
}

/* ---- A batch's block, which only lists its images ---- */

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    uint64_t bytes = file->textures.batches.items[key.which].bytes;
    return (struct estimate){key.delivery ? decoded_image_bytes(bytes * USUAL_TEXELS_PER_BYTE, key.delivery) : bytes};
}

static bool plan(struct drft_task *task, struct plan *plan, UNUSED struct error *error)
{
    const struct texture_index *textures = &task->file->textures;
    const struct image_batch *batch = &textures->batches.items[task->key.which];
    for (uint32_t i = batch->first; i < batch->first + batch->count; i++) {
        struct drft_key key = {
            .kind = DRFT_BLOCK_IMAGE, .delivery = task->key.delivery, .which = textures->batched.items[i]};
        drft_plan_need(plan, key, true);
        key.attributes = DRFT_DATA_TWIN;
        if (key.delivery != WC_IMAGES_STORED && drft_has_data_twin(task->file, (uint32_t)key.which))
            drft_plan_need(plan, key, true);
    }
    return true;
}

const struct drft_builder drft_image_batch_builder = {
    .task_bytes = sizeof(struct drft_task), .is_quick = true, .estimate = estimate, .plan = plan};
