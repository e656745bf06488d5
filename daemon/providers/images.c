#include "providers/images.h"

#include "base/hash.h"

enum {
    /* Up to these, a block is built in a few milliseconds. */
    MOST_QUICK_STORED_TEXELS = 256 * 256,
    MOST_QUICK_TEXELS = 128 * 128 - 1,
};

/* For each level of a key, the most that one texel spans in uv. */
static const float shrunk_errors_uv[] = {0,          1 / 4096.0f, 1 / 2048.0f, 1 / 1024.0f,
                                         1 / 512.0f, 1 / 256.0f,  1 / 128.0f,  1 / 64.0f};

struct image_usage image_usage_of(const struct drft_image_use *use)
{
    return (struct image_usage){.is_colour = use->flags & DRFT_IMAGE_COLOUR,
                                .is_normals = use->flags & DRFT_IMAGE_NORMALS,
                                .is_orm = use->flags & DRFT_IMAGE_ORM,
                                .is_blended = use->flags & DRFT_IMAGE_BLENDED,
                                .cutout = use->cutout > 0 ? use->cutout : 0,
                                .may_be_layer = use->flags & DRFT_IMAGE_LAYER};
}

/* ---- Shrinking ---- */

/* The last level of a key that is still the whole image. */
static unsigned whole_level(uint64_t texels)
{
    unsigned level = 0;
    while (texels && level + 1 < COUNT_OF(shrunk_errors_uv) && texels < (uint64_t)IMAGE_MAX_TEXELS >> 2 * level)
        level++;
    return level;
}

static unsigned halvings_for(uint64_t texels, unsigned key_level)
{
    return (unsigned)less_or_zero(key_level, whole_level(texels));
}

struct cell shrunk_image_cell(uint64_t index, uint64_t texels)
{
    unsigned skipped = whole_level(texels);
    return (struct cell){.number = index,
                         .errors_m = shrunk_errors_uv + skipped,
                         .level_count = (uint8_t)(COUNT_OF(shrunk_errors_uv) - skipped),
                         .flags = texels > MOST_QUICK_STORED_TEXELS ? CELL_OPTIONAL : 0,
                         .slot = skipped};
}

uint8_t shrunk_image_level(const struct cell *cell, unsigned level)
{
    return (uint8_t)(level ? level + cell->slot : 0);
}

uint64_t shrunk_image_texels(uint64_t texels, unsigned key_level)
{
    return texels >> 2 * halvings_for(texels, key_level);
}

/* ---- A block: its bytes or its mips, then the list of those, then its name ---- */

uint64_t decoded_image_bytes(uint64_t texels, uint32_t image_format)
{
    return round_up(min_u64(texels, IMAGE_MAX_TEXELS) * (image_format == WC_IMAGES_RGBA8 ? 16 : 3) / 3 + 1, 4 * KIB);
}

static bool blame(const struct image_block *block, struct error *error)
{
    return FAIL_AT(error, "image %u \"%.100s\" is left out", block->image.index, block->name);
}

bool image_block_prepare(struct image_block *block, struct error *error)
{
    if (block->image_format == WC_IMAGES_STORED)
        return true;
    const wc_image *image = &block->image;
    struct stored_image stored = {image->codec, image->width, image->height, block->bytes, image->byte_count};
    if (!stored_image_measure(&stored, error))
        return blame(block, error);
    block->stored_texels = stored.width * stored.height;
    block->halvings = halvings_for(block->stored_texels, block->shrunk_level);
    block->chain =
        mip_chain_plan(&stored, &block->usage, block->halvings, block->image_format == WC_IMAGES_BLOCK_COMPRESSED);
    return true;
}

static uint64_t name_offset(const struct image_block *block)
{
    if (block->image_format == WC_IMAGES_STORED)
        return block->image.byte_count;
    return round_up(block->chain.bytes, sizeof(wc_ref)) + block->chain.mip_count * sizeof(wc_mip);
}

void image_block_plan(const struct image_block *block, struct task *task, struct plan *plan)
{
    const struct mip_chain *chain = &block->chain;
    plan->bytes = name_offset(block) + strlen(block->name) + 1;
    task->is_slow = !chain->is_copied && (chain->stored.width * chain->stored.height > MOST_QUICK_STORED_TEXELS ||
                                          chain->width * chain->height > MOST_QUICK_TEXELS);
    task->heap_bytes = mip_chain_heap_bytes(chain);
}

static void list_mips(const struct image_block *block, const struct fill *fill, wc_image *image)
{
    const struct mip_chain *chain = &block->chain;
    uint64_t offset = name_offset(block) - chain->mip_count * sizeof(wc_mip);
    wc_mip *mips = (wc_mip *)((char *)fill->bytes + offset);
    for (uint32_t i = 0; i < chain->mip_count; i++) {
        mips[i] = mip_chain_mip(chain, i);
        mips[i].bytes += fill->ref;
    }
    image->byte_count = chain->bytes;
    image->codec = 0;
    image->width = chain->width;
    image->height = chain->height;
    image->level += block->halvings;
    image->mips = fill->ref + offset;
    image->mip_count = chain->mip_count;
    image->format = chain->format;
    image->flags = chain->filter.space == TEXELS_SRGB ? WC_IMAGE_SRGB : 0;
}

bool image_block_fill(const struct image_block *block, struct fill *fill, struct error *error)
{
    wc_image image = block->image;
    if (block->image_format == WC_IMAGES_STORED)
        memcpy(fill->bytes, block->bytes, image.byte_count);
    else if (mip_chain_write(&block->chain, fill->bytes, error))
        list_mips(block, fill, &image);
    else
        return blame(block, error);
    image.bytes = fill->ref;
    image.name = fill->ref + name_offset(block);
    memcpy((char *)fill->bytes + name_offset(block), block->name, strlen(block->name) + 1);
    VECTOR_PUSH(&fill->contents->images, image);
    return true;
}

/* ---- Libraries ---- */

void library_images_walk(const struct library *library, struct cell pattern, struct visitor *visitor)
{
    if (visitor->draws && visitor->form->image_format != WC_IMAGES_STORED)
        return;
    for (pattern.number = 0; pattern.number < library->textures.count; pattern.number++)
        visitor->visit(visitor, &pattern);
}

static uint64_t declared_texels(const wc_image *image)
{
    return (uint64_t)image->width * image->height;
}

bool library_image_find(const struct library *library, wc_id id, struct cell *cell)
{
    VECTOR_EACH (texture, &library->textures) {
        if (texture->image.id == id) {
            *cell = shrunk_image_cell(texture->image.index, declared_texels(&texture->image));
            return true;
        }
    }
    return false;
}

uint64_t library_image_key(const struct cell *cell, unsigned level, const struct form *form)
{
    return cell->number << 16 | form->image_format << 8 | shrunk_image_level(cell, level);
}

static struct image_block block_in(const struct library *library, uint64_t key)
{
    const struct library_image *texture = &library->textures.items[key >> 16];
    return (struct image_block){texture->image,
                                texture->bytes,
                                texture->name,
                                image_usage_of(&texture->use),
                                .image_format = key >> 8 & 0xFF,
                                .shrunk_level = key & 0xFF};
}

struct estimate library_image_estimate(const struct library *library, uint64_t key)
{
    struct image_block block = block_in(library, key);
    if (block.image_format == WC_IMAGES_STORED)
        return (struct estimate){block.image.byte_count + strlen(block.name) + 1};
    uint64_t texels = shrunk_image_texels(declared_texels(&block.image), block.shrunk_level);
    return (struct estimate){decoded_image_bytes(texels, block.image_format)};
}

bool library_image_plan(const struct library *library, uint64_t key, struct task *task, struct plan *plan,
                        struct error *error)
{
    struct image_block block = block_in(library, key);
    if (!image_block_prepare(&block, error))
        return false;
    image_block_plan(&block, task, plan);
    return true;
}

bool library_image_fill(const struct library *library, uint64_t key, struct fill *fill, struct error *error)
{
    struct image_block block = block_in(library, key);
    return image_block_prepare(&block, error) && image_block_fill(&block, fill, error);
}

uint64_t library_images_hash(uint64_t seed, const struct library *library)
{
    VECTOR_EACH (texture, &library->textures)
        seed = hash_text(hash_number(seed, texture->image.id), texture->name);
    return seed;
}
