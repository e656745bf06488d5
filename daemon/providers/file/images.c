/* Builds a level of an image, and finds an image by its name. */
#include "providers/images.h"
#include "base/hash.h"
#include "providers/file/ids.h"

struct image_task {
    struct drft_task task;
    struct image_block block;
    char *name;
    uint64_t hash; /* of its chunk, in a file that has none; else 0 */
};

static struct drft_image_levels levels_of(const struct drft_file *file, struct drft_key key)
{
    return drft_image_levels(&file->catalog.images, &file->table, (uint32_t)key.which);
}

/* An image that has no levels is shrunk, so its keys' levels are those of providers/images.h. */
static const struct drft_chunk *chunk_of(const struct drft_file *file, struct drft_key key)
{
    struct drft_image_levels levels = levels_of(file, key);
    return levels.chunks[levels.count > 1 ? key.level : 0];
}

/* A level's error is its texel. But the whole image has none, and a lossy copy of it has half of one. */
static uint64_t guess_texels(const struct drft_file *file, struct drft_key key)
{
    struct drft_image_levels levels = levels_of(file, key);
    if (levels.count == 1) {
        uint64_t known = file->textures.facts[key.which].texels;
        return shrunk_image_texels(known ? known : (uint64_t)levels.chunks[0]->length * USUAL_TEXELS_PER_BYTE,
                                   key.level);
    }
    float texel_uv = levels.errors_uv[key.level ? key.level : 1];
    if (key.level <= 1 && levels.count > 2)
        texel_uv = fmaxf(texel_uv, levels.errors_uv[2] / 2);
    return (uint64_t)fminf(1 / (texel_uv * texel_uv), IMAGE_MAX_TEXELS);
}

static struct estimate estimate_image(const struct drft_file *file, struct drft_key key)
{
    uint64_t length = chunk_of(file, key)->length;
    return (struct estimate){
        key.delivery ? decoded_image_bytes(guess_texels(file, key), key.delivery) : round_up(length, 4 * KIB), length};
}

static enum gathering gather_image(struct drft_task *task, UNUSED struct error *error)
{
    inputs_chunk(&task->inputs, chunk_of(task->file, task->key));
    drft_gather_image_id(task, (uint32_t)task->key.which);
    task->task.quick_plan = task->key.delivery == WC_IMAGES_STORED;
    return GATHER_DONE;
}

/* Its size was not known when the key was made, and it has turned out to be no larger than that level. */
static bool is_whole_after_all(const struct image_block *block)
{
    return block->shrunk_level && !block->halvings;
}

static bool plan_image(struct drft_task *task, struct plan *plan, struct error *error)
{
    struct image_task *picture = (struct image_task *)task;
    struct drft_key key = task->key;
    const struct drft_chunk *chunk = chunk_of(task->file, key);
    const char *bytes = inputs_held(&task->inputs, chunk);
    struct drft_texture texture;
    if (!drft_texture_read(&texture, bytes, chunk->length, error))
        return drft_blame(chunk, error);
    struct image_facts *facts = &task->file->textures.facts[key.which];
    bool has_levels = levels_of(task->file, key).count > 1;
    picture->name = drft_text_clean(drft_texture_name(&texture, bytes + texture.tail_offset));
    picture->block = (struct image_block){
        .image = {.byte_count = texture.image_bytes,
                  .codec = texture.codec,
                  .width = texture.width,
                  .height = texture.height,
                  .index = (uint32_t)key.which,
                  .level = has_levels ? key.level : 0},
        .bytes = bytes + DRFT_TEXTURE_HEAD_BYTES,
        .name = picture->name,
        .usage = key.attributes & DRFT_DATA_TWIN ? drft_data_usage(task->file, (uint32_t)key.which) : facts->usage,
        .image_format = key.delivery,
        .shrunk_level = has_levels ? 0 : key.level,
    };
    if (!image_block_prepare(&picture->block, error))
        return false;
    if (!has_levels && key.delivery)
        facts->texels = picture->block.stored_texels;
    key.level = 0;
    if (is_whole_after_all(&picture->block))
        drft_plan_need(plan, key, true);
    else
        image_block_plan(&picture->block, &task->task, plan);
    return true;
}

static bool fill_image(struct drft_task *task, struct fill *fill, struct error *error)
{
    struct image_task *picture = (struct image_task *)task;
    if (is_whole_after_all(&picture->block))
        return true;
    const struct drft_chunk *chunk = chunk_of(task->file, task->key);
    if (!drft_chunk_hash(task->file, chunk))
        picture->hash = hash_bytes(0, inputs_held(&task->inputs, chunk), chunk->length);
    uint32_t index = (uint32_t)task->key.which;
    picture->block.image.id = task->key.attributes & DRFT_DATA_TWIN ? drft_data_image_id(task->file, index)
                                                                    : drft_image_id(task->file, index);
    return image_block_fill(&picture->block, fill, error);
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
    drft_plan_need(plan,
                   (struct drft_key){.kind = DRFT_BLOCK_IMAGE,
                                     .delivery = task->key.delivery,
                                     .which = ((struct named_image_task *)task)->index},
                   true);
    return true;
}

const struct drft_builder drft_named_image_builder = {
    sizeof(struct named_image_task), true, estimate_search, gather_search, plan_search, NULL, NULL};
