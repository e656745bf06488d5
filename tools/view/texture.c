#include "texture.h"

#include <stdlib.h>

#include "target.h"

/* Linear, and then sRGB. */
static const GLenum formats[][2] = {
    [WC_TEXELS_RGBA8] = {GL_RGBA8, GL_SRGB8_ALPHA8},
    [WC_TEXELS_BC1] = {GL_COMPRESSED_RGBA_S3TC_DXT1_EXT, GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT},
    [WC_TEXELS_BC3] = {GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT},
    [WC_TEXELS_BC5] = {GL_COMPRESSED_RG_RGTC2},
};

bool texture_takes_blocks(void)
{
    return epoxy_has_gl_extension("GL_EXT_texture_compression_s3tc");
}

static void upload(const wc_frame *frame, const wc_image *image, GLenum format)
{
    const wc_mip *mip = wc_frame_at(frame, image->mips), *end = mip + image->mip_count;
    GLint max_side;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &max_side);
    while ((GLint)mip->width > max_side || (GLint)mip->height > max_side)
        mip++;
    for (GLint level = 0; mip < end; level++, mip++) {
        const void *bytes = wc_frame_at(frame, mip->bytes);
        GLsizei width = (GLsizei)mip->width, height = (GLsizei)mip->height;
        if (image->format == WC_TEXELS_RGBA8)
            glTexImage2D(GL_TEXTURE_2D, level, (GLint)format, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
        else
            glCompressedTexImage2D(GL_TEXTURE_2D, level, format, width, height, 0, (GLsizei)mip->byte_count, bytes);
    }
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    /* llvmpipe's anisotropic filter is many times slower than all the rest of a picture. */
    if (epoxy_has_gl_extension("GL_EXT_texture_filter_anisotropic") && !gl_is_software())
        glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_ANISOTROPY_EXT, 8);
}

struct texture *texture_hold(struct id_cache *cache, const wc_frame *frame, wc_id id, bool is_colour)
{
    const wc_image *image = wc_frame_image(frame, id);
    if (!image)
        return NULL;
    /* One material may use an image as colour, and another as data. */
    GLenum format = formats[image->format][is_colour && image->flags & WC_IMAGE_SRGB];
    struct texture *texture = id_cache_hold(cache, id + ((wc_id)format << 8) + image->level, sizeof *texture);
    if (!texture->name) {
        texture->level = image->level;
        glGenTextures(1, &texture->name);
        glBindTexture(GL_TEXTURE_2D, texture->name);
        upload(frame, image, format);
    }
    return texture;
}

void texture_drop(struct texture *texture)
{
    if (!id_cache_release(texture))
        return;
    glDeleteTextures(1, &texture->name);
    free(texture);
}
