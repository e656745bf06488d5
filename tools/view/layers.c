#include "layers.h"

#include <stdlib.h>

enum {
    MAX_SIDE = 2048,
    MAX_PIXELS = 1 << 26, /* of all layers together */
};

struct layers *layers_hold(struct id_cache *store, struct texture_stores *textures, const wc_frame *frame,
                           uint32_t source)
{
    GLint most;
    glGetIntegerv(GL_MAX_ARRAY_TEXTURE_LAYERS, &most);
    wc_id id = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < frame->images.count; i++) {
        const wc_image *image = wc_list_at(&frame->images, i);
        if (image->source != source || image->index >= (uint32_t)most)
            continue;
        id += image->id * (2 * image->index + 1);
        if (image->index >= count)
            count = image->index + 1;
    }
    if (!count)
        return NULL;

    struct layers *layers = id_cache_hold(store, id, sizeof *layers);
    if (layers->pictures)
        return layers;
    layers->count = count;
    layers->pictures = allocate(count, sizeof(struct texture *));
    for (uint32_t i = 0; i < frame->images.count; i++) {
        const wc_image *image = wc_list_at(&frame->images, i);
        if (image->source == source && image->index < count)
            layers->pictures[image->index] = texture_hold(textures, image, true);
    }
    return layers;
}

void layers_drop(struct layers *layers)
{
    if (!id_cache_release(layers))
        return;
    for (uint32_t i = 0; i < layers->count; i++)
        texture_drop(layers->pictures[i]);
    glDeleteTextures(1, &layers->filling);
    free(layers->pictures);
    free(layers);
}

/* Layers are as large as the largest picture, as far as the limits allow. */
static void start_filling(struct layers *layers)
{
    uint32_t side = 1;
    for (uint32_t i = 0; i < layers->count; i++) {
        const struct texture *picture = layers->pictures[i];
        if (picture && picture->width > side)
            side = picture->width;
        if (picture && picture->height > side)
            side = picture->height;
    }
    while (side > MAX_SIDE || (uint64_t)side * side * layers->count > MAX_PIXELS)
        side /= 2;
    layers->side = side;
    glGenTextures(1, &layers->filling);
    glBindTexture(GL_TEXTURE_2D_ARRAY, layers->filling);
    glTexImage3D(GL_TEXTURE_2D_ARRAY, 0, GL_SRGB8_ALPHA8, (GLsizei)side, (GLsizei)side, (GLsizei)layers->count, 0,
                 GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    texture_set_filtering(GL_TEXTURE_2D_ARRAY);
}

static void fill_layers(struct layers *layers, struct programs *programs, double deadline_s)
{
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glViewport(0, 0, (GLsizei)layers->side, (GLsizei)layers->side);
    do {
        const struct texture *picture = layers->pictures[layers->layers_done];
        glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, layers->filling, 0,
                                  (GLint)layers->layers_done++);
        if (picture && picture->name)
            programs_copy(programs, picture->name);
        else
            glClearBufferfv(GL_COLOR, 0, (GLfloat[]){1, 1, 1, 1});
    } while (layers->layers_done < layers->count && now_s() < deadline_s);
    glDeleteFramebuffers(1, &framebuffer);
}

bool layers_upload(struct layers *layers, struct programs *programs, const wc_frame *frame, double deadline_s)
{
    if (layers->name)
        return true;
    for (; layers->pictures_done < layers->count; layers->pictures_done++) {
        struct texture *picture = layers->pictures[layers->pictures_done];
        if (picture && !picture->finished && !(texture_upload(picture, frame, deadline_s) && now_s() < deadline_s))
            return false;
    }
    if (!layers->filling)
        start_filling(layers);
    fill_layers(layers, programs, deadline_s);
    if (layers->layers_done < layers->count)
        return false;
    glBindTexture(GL_TEXTURE_2D_ARRAY, layers->filling);
    glGenerateMipmap(GL_TEXTURE_2D_ARRAY);
    layers->name = layers->filling;
    return true;
}
