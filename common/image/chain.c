#include "image/chain.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "image/blocks.h"

enum {
    /* Such an image is often a palette, whose every texel counts, and blocks would save little. */
    MOST_UNCOMPRESSED_TEXELS = 32 * 32,
    /* Larger mips are made in bytes. As floats they would take four times the heap. */
    MOST_FLOAT_TEXELS = 256 * 256,
    /* Two mips of floats, and a few rows of the widest image. */
    WORKING_BYTES = 3 << 20,
};

/* As blocks.h numbers them; 0 for none. */
static const uint32_t block_formats[] = {[WC_TEXELS_BC1] = 1, [WC_TEXELS_BC3] = 3, [WC_TEXELS_BC5] = 5};

struct mipmap_filter image_usage_filter(const struct image_usage *usage)
{
    if (!usage->is_colour && (usage->is_normals || usage->is_orm))
        return (struct mipmap_filter){.space = usage->is_orm ? TEXELS_LINEAR : TEXELS_NORMALS};
    /* An opaque material ignores alpha, whatever it holds. */
    return (struct mipmap_filter){.space = TEXELS_SRGB,
                                  .has_alpha = usage->is_blended || usage->cutout > 0 || usage->may_be_layer ||
                                               !usage->is_colour,
                                  .cutout = usage->is_blended || usage->cutout > 1 ? 0 : usage->cutout};
}

uint64_t image_usage_hash(uint64_t seed, const struct image_usage *usage)
{
    struct mipmap_filter filter = image_usage_filter(usage);
    return hash_bytes(hash_number(seed, 2 * filter.space + filter.has_alpha), &filter.cutout, sizeof filter.cutout);
}

/* The format in which its stored blocks will do as they are, if there is one. */
static uint32_t copied_format(const struct mip_chain *chain)
{
    const struct stored_image *stored = &chain->stored;
    if (stored->width != chain->width || stored->height != chain->height || (chain->width | chain->height) % 4 ||
        stored->mip_count != image_mip_count(chain->width, chain->height))
        return WC_TEXELS_NONE;
    if (stored->block_format == 5)
        return chain->filter.space == TEXELS_SRGB ? WC_TEXELS_NONE : WC_TEXELS_BC5;
    return stored->block_format == 1 ? WC_TEXELS_BC1 : stored->block_format == 3 ? WC_TEXELS_BC3 : WC_TEXELS_NONE;
}

static void plan_blocks(struct mip_chain *chain)
{
    chain->is_copied = copied_format(chain) != WC_TEXELS_NONE;
    if (chain->is_copied) {
        chain->format = copied_format(chain);
    } else if (chain->width * chain->height > MOST_UNCOMPRESSED_TEXELS) {
        /* Direct3D takes only whole blocks in a first mip. Stretching to fill them keeps the meaning of uvs. */
        chain->width = (uint32_t)round_up(chain->width, 4);
        chain->height = (uint32_t)round_up(chain->height, 4);
        chain->format = chain->filter.space == TEXELS_NORMALS ? WC_TEXELS_BC5
                        : chain->filter.has_alpha             ? WC_TEXELS_BC3
                                                              : WC_TEXELS_BC1;
    }
}

struct mip_chain mip_chain_plan(const struct stored_image *stored, const struct image_usage *usage, uint32_t halvings,
                                bool is_compressed)
{
    struct mip_chain chain = {*stored, image_usage_filter(usage), WC_TEXELS_RGBA8,
                              image_mip_side(stored->width, halvings), image_mip_side(stored->height, halvings)};
    /* BC4 and BC5 have no sRGB variant, so whoever stored one meant data. */
    if ((stored->block_format == 4 || stored->block_format == 5) && !usage->is_colour && !usage->is_orm)
        chain.filter = (struct mipmap_filter){stored->block_format == 4 ? TEXELS_LINEAR : TEXELS_NORMALS};
    chain.filter.has_alpha &= stored->has_alpha;
    for (; halvings && chain.stored.mip_count > 1; halvings--)
        stored_image_drop_mip(&chain.stored);
    if (is_compressed)
        plan_blocks(&chain);
    chain.mip_count = image_mip_count(chain.width, chain.height);
    wc_mip last = mip_chain_mip(&chain, chain.mip_count - 1);
    chain.bytes = last.bytes + last.byte_count;
    return chain;
}

wc_mip mip_chain_mip(const struct mip_chain *chain, uint32_t index)
{
    uint32_t format = block_formats[chain->format];
    wc_mip mip = {0};
    for (uint32_t i = 0; i <= index; i++) {
        mip.bytes += mip.byte_count;
        mip.width = image_mip_side(chain->width, i);
        mip.height = image_mip_side(chain->height, i);
        mip.row_bytes = format ? (uint32_t)bc_bytes(format, mip.width, 1) : 4 * mip.width;
        mip.row_count = format ? (mip.height + 3) / 4 : mip.height;
        mip.byte_count = (uint64_t)mip.row_bytes * mip.row_count;
    }
    return mip;
}

/* Makes decoded texels mean what the filter says. */
static void complete_texels(const struct mip_chain *chain, uint8_t *rgba)
{
    bool lacks_z = chain->stored.block_format == 5 && chain->filter.space == TEXELS_NORMALS;
    bool ignores_alpha = chain->stored.has_alpha && !chain->filter.has_alpha;
    size_t count = lacks_z || ignores_alpha ? (size_t)chain->stored.width * chain->stored.height : 0;
    for (; count; count--, rgba += 4) {
        rgba[3] = 255;
        if (lacks_z) {
            float x = (float)rgba[0] / 127.5f - 1, y = (float)rgba[1] / 127.5f - 1;
            rgba[2] = (uint8_t)(128 + 127.5f * sqrtf(fmaxf(1 - x * x - y * y, 0)));
        }
    }
}

static bool resize(struct mipmap *mipmap, uint8_t *rgba, uint32_t width, uint32_t height)
{
    if (width == mipmap->width && height == mipmap->height)
        return true;
    if (width * height > MOST_FLOAT_TEXELS)
        return mipmap_resize_in_place(mipmap, rgba, width, height);
    if (!mipmap_resize(mipmap, width, height))
        return false;
    mipmap_write(mipmap, rgba);
    return true;
}

/* `rgba` has the decoded image, and then each mip in turn. False where there is no memory. */
static bool write_mips(const struct mip_chain *chain, uint8_t *rgba, uint8_t *out)
{
    struct mipmap mipmap = mipmap_start(rgba, chain->stored.width, chain->stored.height, chain->filter);
    uint32_t index = 0;
    for (; index < chain->mip_count; index++) {
        wc_mip mip = mip_chain_mip(chain, index);
        if (!resize(&mipmap, rgba, mip.width, mip.height))
            break;
        if (chain->format == WC_TEXELS_RGBA8)
            memcpy(out + mip.bytes, rgba, mip.byte_count);
        else
            bc_encode(block_formats[chain->format], rgba, mip.width, mip.height, out + mip.bytes);
    }
    mipmap_free(&mipmap);
    return index == chain->mip_count;
}

static uint64_t most_texels(const struct mip_chain *chain)
{
    return max_u64((uint64_t)chain->stored.width * chain->stored.height, (uint64_t)chain->width * chain->height);
}

uint64_t mip_chain_heap_bytes(const struct mip_chain *chain)
{
    return chain->is_copied ? 0 : (4 + chain->stored.decoder_bytes) * most_texels(chain) + WORKING_BYTES;
}

bool mip_chain_write(const struct mip_chain *chain, uint8_t *out, struct error *error)
{
    const struct stored_image *stored = &chain->stored;
    if (chain->is_copied) {
        memcpy(out, stored->bytes, chain->bytes);
        return true;
    }
    uint8_t *rgba = malloc(4 * most_texels(chain));
    if (!rgba)
        return FAIL_TRANSIENT(error, "there is no memory to decode it");
    bool is_written = stored_image_decode(stored, rgba, error);
    if (is_written) {
        complete_texels(chain, rgba);
        is_written = write_mips(chain, rgba, out) || FAIL_TRANSIENT(error, "there is no memory for its mips");
    }
    free(rgba);
    return is_written;
}
