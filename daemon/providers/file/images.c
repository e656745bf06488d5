/* Builds a level of an image, and finds an image by its name. */
#include "base/hash.h"
#include "providers/file/ids.h"

struct image_task {
    struct drft_task task;
    struct drft_texture texture;
    char *name;
    uint64_t hash; /* of its chunk, in a file that has none; else 0 */
};

static const struct drft_chunk *chunk_of(const struct drft_file *file, struct drft_key key)
{
    return drft_image_levels(&file->catalog.images, &file->table, (uint32_t)key.which).chunks[key.level];
}

static struct estimate estimate_image(const struct drft_file *file, struct drft_key key)
{
    uint64_t length = chunk_of(file, key)->length;
    return (struct estimate){round_up(length, 4 * KIB), length};
}

static enum gathering gather_image(struct drft_task *task, UNUSED struct error *error)
{
    inputs_chunk(&task->inputs, chunk_of(task->file, task->key));
    drft_gather_image_id(task, (uint32_t)task->key.which);
    task->task.quick_plan = true;
    return GATHER_DONE;
}

static bool plan_image(struct drft_task *task, struct plan *plan, struct error *error)
{
    struct image_task *picture = (struct image_task *)task;
    const struct drft_chunk *chunk = chunk_of(task->file, task->key);
    const char *bytes = inputs_held(&task->inputs, chunk);
    if (!drft_texture_read(&picture->texture, bytes, chunk->length, error))
        return drft_blame(chunk, error);
    picture->name = drft_text_clean(drft_texture_name(&picture->texture, bytes + picture->texture.tail_offset));
    plan->bytes = picture->texture.image_bytes + strlen(picture->name) + 1;
    return true;
}

static bool fill_image(struct drft_task *task, struct fill *fill, UNUSED struct error *error)
{
    struct image_task *picture = (struct image_task *)task;
    const struct drft_texture *texture = &picture->texture;
    const struct drft_chunk *chunk = chunk_of(task->file, task->key);
    const char *bytes = inputs_held(&task->inputs, chunk);
    picture->hash = drft_chunk_hash(task->file, chunk) ? 0 : hash_bytes(0, bytes, chunk->length);
    memcpy(mempcpy(fill->bytes, bytes + DRFT_TEXTURE_HEAD_BYTES, texture->image_bytes), picture->name,
           strlen(picture->name) + 1);
    VECTOR_PUSH(&fill->contents->images, (wc_image){
                                             .id = drft_image_id(task->file, (uint32_t)task->key.which),
                                             .bytes = fill->ref,
                                             .byte_count = texture->image_bytes,
                                             .name = fill->ref + texture->image_bytes,
                                             .codec = texture->codec,
                                             .width = texture->width,
                                             .height = texture->height,
                                             .index = (uint32_t)task->key.which,
                                             .level = task->key.level,
                                         });
    return true;
}

static void end_image(struct drft_task *task)
{
    struct image_task *picture = (struct image_task *)task;
    if (picture->hash)
        drft_note_image(task->file, (uint32_t)task->key.which, picture->hash);
    free(picture->name);
}

const struct drft_builder drft_image_builder = {
    sizeof(struct image_task), false, estimate_image, gather_image, plan_image, fill_image, end_image};

/* A name follows its image, so finding one takes each image's head and then its tail. The file keeps their hashes. */
struct named_image_task {
    struct drft_task task;
    uint32_t index;
};

static struct estimate estimate_search(UNUSED const struct drft_file *file, UNUSED struct drft_key key)
{
    return (struct estimate){0};
}

/* False while its bytes are on their way. A damaged image has no name. */
static bool read_name_hash(struct input_set *inputs, const struct drft_chunk *chunk, uint64_t *hash)
{
    const void *head = inputs_get(inputs, chunk->offset, (uint32_t)min_u64(chunk->length, DRFT_TEXTURE_HEAD_BYTES));
    struct drft_texture texture;
    struct error ignored;
    if (!head || !drft_texture_read(&texture, head, chunk->length, &ignored))
        return head != NULL;
    const void *tail = inputs_get(inputs, chunk->offset + texture.tail_offset, texture.tail_bytes);
    if (!tail)
        return false;
    char *name = drft_text_clean(drft_texture_name(&texture, tail));
    *hash = drft_name_hash(name);
    free(name);
    return true;
}

static enum gathering gather_search(struct drft_task *task, struct error *error)
{
    struct named_image_task *search = (struct named_image_task *)task;
    struct drft_file *file = task->file;
    const struct drft_chunks *textures = &file->table.textures;
    if (!file->image_name_hashes) {
        uint64_t *hashes = memory_new(textures->count, sizeof *hashes);
        bool all_read = true;
        for (uint32_t i = 0; i < textures->count; i++)
            all_read &= read_name_hash(&task->inputs, textures->items[i], &hashes[i]);
        if (!all_read) {
            free(hashes);
            return GATHER_DONE;
        }
        file->image_name_hashes = hashes;
    }
    for (search->index = 0; search->index < textures->count; search->index++)
        if (file->image_name_hashes[search->index] == task->key.which)
            return GATHER_DONE;
    error_set(error, "none of its %u images has that name", textures->count);
    return GATHER_NOT_FOUND;
}

static bool plan_search(struct drft_task *task, struct plan *plan, UNUSED struct error *error)
{
    drft_plan_need(plan, (struct drft_key){.kind = DRFT_BLOCK_IMAGE, .which = ((struct named_image_task *)task)->index},
                   true);
    return true;
}

const struct drft_builder drft_named_image_builder = {
    sizeof(struct named_image_task), true, estimate_search, gather_search, plan_search, NULL, NULL};
