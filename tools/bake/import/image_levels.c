/* An image's levels are a lossy copy of its own size and then its halvings, down to SMALLEST_SIDE_PX. A level that
 * would save few bytes on the one before is left out. Colours are WebP. Normals and other data are JPEG with full
 * chroma, since lossy WebP would halve the resolution of two of their three channels. */
#include "bake/import/image_levels.h"

#include <math.h>
#include <webp/encode.h>

#include "bake/import/parallel.h"
#include "bake/import/picture.h"
#include "base/vector.h"
#include "image/chain.h"

enum {
    /* A kilobyte or two, which is little beside the geometry that waits for it. */
    SMALLEST_SIDE_PX = 64,
    WEBP_QUALITY = 80,
    /* Of 0 to 6. Higher ones take three times as long to save a few bytes in a hundred. */
    WEBP_METHOD = 2,
    JPEG_QUALITY = 91, /* the least at which stb keeps full chroma */
    /* Above this, WebP's slower and truer way to subsample chroma is not worth its time. */
    MOST_SHARP_TEXELS = 256 * 256,
    BC_HEAD_BYTES = 16,
};

/* Of the bytes of the next finer level. */
static const double most_kept_share = 0.75;

struct made_level {
    struct encoded_picture picture;
    float error_uv;
};

typedef VECTOR(struct made_level) made_levels;

struct levels_job {
    struct drft_writer *writer;
    struct bake_progress *progress;
    struct drft_used_image *images;
    size_t count;
};

/* ---- Encoding. Each leaves the picture without bytes if it cannot. ---- */

static void encode_webp(struct encoded_picture *picture, const uint8_t *rgba, bool has_alpha)
{
    WebPConfig config;
    WebPPicture source;
    WebPMemoryWriter out;
    if (!WebPConfigPreset(&config, WEBP_PRESET_DEFAULT, WEBP_QUALITY) || !WebPPictureInit(&source))
        return;
    config.method = WEBP_METHOD;
    config.exact = 1; /* a renderer's filter mixes in the colours of clear texels */
    config.use_sharp_yuv = source.use_argb = (uint64_t)picture->width * picture->height <= MOST_SHARP_TEXELS;
    WebPMemoryWriterInit(&out);
    source.width = (int)picture->width;
    source.height = (int)picture->height;
    source.writer = WebPMemoryWrite;
    source.custom_ptr = &out;
    if ((has_alpha ? WebPPictureImportRGBA : WebPPictureImportRGBX)(&source, rgba, 4 * source.width) &&
        WebPEncode(&config, &source)) {
        picture->bytes = memory_copy(out.mem, out.size);
        picture->length = out.size;
    }
    WebPMemoryWriterClear(&out);
    WebPPictureFree(&source);
}

static struct encoded_picture encode(const struct mipmap *mipmap)
{
    struct encoded_picture picture = {WC_CODEC_WEBP, mipmap->width, mipmap->height};
    uint8_t *rgba = memory_new((size_t)mipmap->width * mipmap->height, 4);
    mipmap_write(mipmap, rgba);
    if (mipmap->filter.space == TEXELS_SRGB)
        encode_webp(&picture, rgba, mipmap->filter.has_alpha);
    else if (max_u64(picture.width, picture.height) <= UINT16_MAX)
        picture = picture_as_jpeg(rgba, picture.width, picture.height, 4, JPEG_QUALITY);
    free(rgba);
    return picture;
}

/* ---- One image ---- */

static float texel_uv(uint32_t width, uint32_t height)
{
    return (float)(1 / sqrt((double)width * height));
}

/* Takes the picture over. */
static void offer(made_levels *levels, const struct drft_new_image *original, struct encoded_picture picture,
                  float error_uv)
{
    size_t finer_bytes = levels->count ? levels->items[levels->count - 1].picture.length : original->length;
    if (picture.bytes && (double)picture.length <= most_kept_share * (double)finer_bytes)
        VECTOR_PUSH(levels, (struct made_level){picture, error_uv});
    else
        free(picture.bytes);
}

/* A block-compressed image has its mips already, and each level is a tail of them. picture.c has checked their sizes.
 */
static void take_mip_tails(made_levels *levels, const struct drft_new_image *image)
{
    uint32_t head[BC_HEAD_BYTES / 4], width = image->width, height = image->height; /* format, flags, mips, spare */
    memcpy(head, image->bytes, sizeof head);
    size_t start = sizeof head, block_bytes = head[0] == 1 || head[0] == 4 ? 8 : 16;
    while (--head[2] && max_u64(width, height) > SMALLEST_SIDE_PX) {
        start += (size_t)((width + 3) / 4) * ((height + 3) / 4) * block_bytes;
        width = (uint32_t)max_u64(width / 2, 1);
        height = (uint32_t)max_u64(height / 2, 1);
        struct encoded_picture tail = {WC_CODEC_BC, width, height, .length = sizeof head + image->length - start};
        tail.bytes = memory_new(tail.length, 1);
        memcpy(mempcpy(tail.bytes, head, sizeof head), (const uint8_t *)image->bytes + start, image->length - start);
        offer(levels, image, tail, texel_uv(width, height));
    }
}

static struct mipmap_filter filter_for(const struct drft_used_image *use)
{
    return image_usage_filter(
        &(struct image_usage){use->is_color, use->is_normals, use->is_orm, use->is_blended, use->cutout});
}

static void *make_levels(void *context, size_t index)
{
    const struct levels_job *job = context;
    const struct drft_new_image *image = &job->images[index].image;
    made_levels *levels = NEW(made_levels);
    const struct encoded_picture original = {image->codec, image->width, image->height, (uint8_t *)image->bytes,
                                             image->length};
    if (max_u64(image->width, image->height) <= SMALLEST_SIDE_PX)
        return levels;
    if (image->codec == WC_CODEC_BC)
        take_mip_tails(levels, image);
    /* Blocks of normals may hold only two channels, which a renderer knows by their codec. */
    bool has_all = levels->count || (image->codec == WC_CODEC_BC && job->images[index].is_normals);
    uint8_t *rgba = has_all ? NULL : picture_decode(&original);
    if (!rgba)
        return levels;
    struct mipmap mipmap = mipmap_start(rgba, image->width, image->height, filter_for(&job->images[index]));
    /* What the lossy copy loses counts as half a texel, so it serves until a texel covers twice the tolerance. */
    offer(levels, image, encode(&mipmap), texel_uv(mipmap.width, mipmap.height) / 2);
    while (max_u64(mipmap.width, mipmap.height) > SMALLEST_SIDE_PX &&
           mipmap_resize(&mipmap, (mipmap.width + 1) / 2, (mipmap.height + 1) / 2))
        offer(levels, image, encode(&mipmap), texel_uv(mipmap.width, mipmap.height));
    mipmap_free(&mipmap);
    free(rgba);
    return levels;
}

static void add_levels(void *context, size_t index, void *result)
{
    const struct levels_job *job = context;
    made_levels *levels = result;
    VECTOR_EACH (level, levels) {
        const struct encoded_picture *made = &level->picture;
        drft_writer_add_image_level(
            job->writer, (uint32_t)index,
            &(struct drft_new_image){made->codec, made->width, made->height, made->bytes, made->length},
            level->error_uv);
        free(made->bytes);
    }
    VECTOR_FREE(levels);
    free(levels);
    progress_show(job->progress, "making smaller images", index + 1, job->count);
}

void image_levels_write(struct drft_writer *writer, struct bake_progress *progress)
{
    struct levels_job job = {writer, progress};
    job.images = drft_writer_list_images(writer, &job.count);
    parallel_run(job.count, make_levels, add_levels, &job);
    free(job.images);
}
