#include "texture.h"

#include <SDL.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "decode.h"
#include "target.h"

enum {
    MAX_SIDE = 16384,
    MAX_LEVELS = 32,
    SLICE_PIXELS = 1 << 18,
};

/* A large picture takes many frames' time to decode, so it has a thread. That works on a copy of the bytes, which
 * leaves the frame free to be released. */
struct decoder {
    struct image_decoding decoding;
    SDL_Thread *thread; /* NULL once it has ended */
    SDL_sem *done;
};

static uint32_t max_side(void)
{
    GLint side;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &side);
    return side < MAX_SIDE ? (uint32_t)side : MAX_SIDE;
}

static int run_decoder(void *argument)
{
    struct decoder *decoder = argument;
    decode(&decoder->decoding);
    return SDL_SemPost(decoder->done);
}

static struct decoder *start_decoder(const wc_image *image, const void *bytes)
{
    struct decoder *decoder = allocate(1, sizeof *decoder);
    decoder->decoding = (struct image_decoding){.codec = image->codec,
                                                .bytes = allocate(image->byte_count, 1),
                                                .byte_count = image->byte_count,
                                                .max_side = max_side()};
    if (image->byte_count)
        memcpy(decoder->decoding.bytes, bytes, image->byte_count);
    decoder->done = SDL_CreateSemaphore(0);
    decoder->thread = decoder->done ? SDL_CreateThread(run_decoder, "decoder", decoder) : NULL;
    if (!decoder->thread)
        decode(&decoder->decoding);
    return decoder;
}

static bool await_decoder(struct decoder *decoder, double deadline_s)
{
    double timeout_ms = fmin(fmax(0, deadline_s - now_s()) * 1000, SDL_MAX_SINT32);
    if (decoder->thread && SDL_SemWaitTimeout(decoder->done, (Uint32)timeout_ms) != 0)
        return false;
    SDL_WaitThread(decoder->thread, NULL);
    decoder->thread = NULL;
    return true;
}

static void end_decoder(struct texture *texture)
{
    struct decoder *decoder = texture->decoder;
    if (!decoder)
        return;
    SDL_WaitThread(decoder->thread, NULL);
    SDL_DestroySemaphore(decoder->done);
    free(decoder->decoding.bytes);
    free(decoder->decoding.pixels);
    free(decoder);
    texture->decoder = NULL;
}

static wc_id key_of(wc_id image_id, uint32_t level)
{
    return image_id + level;
}

struct texture *texture_hold(struct texture_stores *stores, const wc_image *image, bool srgb)
{
    struct id_cache *store = srgb ? &stores->srgb : &stores->linear;
    struct texture *texture = id_cache_hold(store, key_of(image->id, image->level), sizeof *texture);
    texture->image_id = image->id;
    texture->srgb = srgb;
    /* Without a stand-in, a surface would go blank for as long as its next level takes to decode. */
    for (uint32_t level = 0; level < MAX_LEVELS && texture->stored.references == 1 && !texture->stand_in; level++) {
        const struct texture *other = id_cache_find(store, key_of(image->id, level));
        if (other && other->finished) {
            texture->stand_in = id_cache_hold(store, other->stored.id, sizeof *other);
            texture->name = other->name;
        }
    }
    return texture;
}

void texture_drop(struct texture *texture)
{
    if (!id_cache_release(texture))
        return;
    end_decoder(texture);
    texture_drop(texture->stand_in);
    glDeleteTextures(1, &texture->filling);
    free(texture);
}

void texture_set_filtering(GLenum target)
{
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    /* llvmpipe's anisotropic filter is many times slower than all the rest of a picture. */
    if (epoxy_has_gl_extension("GL_EXT_texture_filter_anisotropic") && !gl_is_software())
        glTexParameterf(target, GL_TEXTURE_MAX_ANISOTROPY_EXT, 8);
}

static void start_filling(struct texture *texture, uint32_t width, uint32_t height)
{
    texture->width = width;
    texture->height = height;
    glGenTextures(1, &texture->filling);
    glBindTexture(GL_TEXTURE_2D, texture->filling);
    texture_set_filtering(GL_TEXTURE_2D);
}

static bool upload_pixels(struct texture *texture, const uint8_t *pixels, uint32_t width, uint32_t height,
                          double deadline_s)
{
    if (!texture->filling) {
        start_filling(texture, width, height);
        glTexImage2D(GL_TEXTURE_2D, 0, texture->srgb ? GL_SRGB8_ALPHA8 : GL_RGBA8, (GLsizei)width, (GLsizei)height, 0,
                     GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    }
    glBindTexture(GL_TEXTURE_2D, texture->filling);
    do {
        uint32_t rows = SDL_min(height - texture->rows_done, SLICE_PIXELS / width);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, (GLint)texture->rows_done, (GLsizei)width, (GLsizei)rows, GL_RGBA,
                        GL_UNSIGNED_BYTE, pixels + (size_t)texture->rows_done * width * 4);
        texture->rows_done += rows;
    } while (texture->rows_done < height && now_s() < deadline_s);
    if (texture->rows_done < height)
        return false;
    glGenerateMipmap(GL_TEXTURE_2D);
    return true;
}

static const struct block_format {
    uint32_t number, block_bytes;
    GLenum linear, srgb;
    const char *extension; /* NULL where OpenGL 3.3 has it */
} block_formats[] = {
    {1, 8, GL_COMPRESSED_RGBA_S3TC_DXT1_EXT, GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT, "GL_EXT_texture_compression_s3tc"},
    {2, 16, GL_COMPRESSED_RGBA_S3TC_DXT3_EXT, GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT,
     "GL_EXT_texture_compression_s3tc"},
    {3, 16, GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT,
     "GL_EXT_texture_compression_s3tc"},
    {4, 8, GL_COMPRESSED_RED_RGTC1, GL_COMPRESSED_RED_RGTC1, NULL},
    {5, 16, GL_COMPRESSED_RG_RGTC2, GL_COMPRESSED_RG_RGTC2, NULL},
    {7, 16, GL_COMPRESSED_RGBA_BPTC_UNORM, GL_COMPRESSED_SRGB_ALPHA_BPTC_UNORM, "GL_ARB_texture_compression_bptc"},
};

static const struct block_format *find_block_format(uint32_t number)
{
    for (size_t i = 0; i < LENGTH(block_formats); i++)
        if (block_formats[i].number == number)
            return &block_formats[i];
    return NULL;
}

/* Hands the blocks over as they are. Returns what is wrong with them, or NULL. */
static const char *upload_blocks(struct texture *texture, const wc_image *image, const uint8_t *bytes)
{
    struct {
        uint32_t format, flags, levels, spare;
    } head;
    if (image->byte_count < sizeof head)
        return "it is cut short";
    memcpy(&head, bytes, sizeof head);
    const struct block_format *format = find_block_format(head.format);
    if (!format)
        return "its block format is unknown";
    if (format->extension && !epoxy_has_gl_extension(format->extension))
        return "this OpenGL lacks its block format";
    if (!head.levels || head.levels > 32 || !((image->width | image->height) >> (head.levels - 1)))
        return "its number of mip levels does not suit its size";

    start_filling(texture, image->width, image->height);
    size_t at = sizeof head;
    for (uint32_t level = 0; level < head.levels; level++) {
        uint32_t width = SDL_max(image->width >> level, 1), height = SDL_max(image->height >> level, 1);
        size_t size = (size_t)((width + 3) / 4) * ((height + 3) / 4) * format->block_bytes;
        if (size > image->byte_count - at)
            return "it is cut short";
        glCompressedTexImage2D(GL_TEXTURE_2D, (GLint)level, head.flags & 1 ? format->srgb : format->linear,
                               (GLsizei)width, (GLsizei)height, 0, (GLsizei)size, bytes + at);
        at += size;
    }
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, (GLint)head.levels - 1);
    if (format->number == 4)
        glTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_RGBA, (GLint[]){GL_RED, GL_RED, GL_RED, GL_ONE});
    return NULL;
}

/* Always true. `error` is NULL for a texture that is fit to use. */
static bool finish(struct texture *texture, const wc_frame *frame, const wc_image *image, const char *error)
{
    const char *name = wc_frame_at(frame, image->name);
    if (error)
        complain("picture %u \"%.200s\" is left out: %s", image->index, name ? name : "", error);
    texture->name = error ? 0 : texture->filling;
    texture_drop(texture->stand_in);
    texture->stand_in = NULL;
    end_decoder(texture);
    texture->finished = true;
    return true;
}

static bool upload_encoded(struct texture *texture, const wc_frame *frame, const wc_image *image, double deadline_s)
{
    if (!texture->decoder)
        texture->decoder = start_decoder(image, wc_frame_at(frame, image->bytes));
    if (!await_decoder(texture->decoder, deadline_s))
        return false;
    const struct image_decoding *decoded = &texture->decoder->decoding;
    if (decoded->error[0])
        return finish(texture, frame, image, decoded->error);
    return upload_pixels(texture, decoded->pixels, decoded->width, decoded->height, deadline_s) &&
           finish(texture, frame, image, NULL);
}

bool texture_upload(struct texture *texture, const wc_frame *frame, double deadline_s)
{
    if (texture->finished)
        return true;
    const wc_image *image = wc_frame_image(frame, texture->image_id);
    if (image->codec != WC_CODEC_RGBA8 && image->codec != WC_CODEC_BC)
        return upload_encoded(texture, frame, image, deadline_s);

    const uint8_t *bytes = wc_frame_at(frame, image->bytes);
    if (!image->width || !image->height || image->width > max_side() || image->height > max_side())
        return finish(texture, frame, image, "its width or height is 0, or more than OpenGL takes");
    if (image->codec == WC_CODEC_BC)
        return finish(texture, frame, image, upload_blocks(texture, image, bytes));
    if (image->byte_count < (uint64_t)image->width * image->height * 4)
        return finish(texture, frame, image, "it is cut short");
    return upload_pixels(texture, bytes, image->width, image->height, deadline_s) &&
           finish(texture, frame, image, NULL);
}
