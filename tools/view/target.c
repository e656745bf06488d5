#include "target.h"

#include <string.h>

static GLuint attach(GLenum attachment, GLenum format, int width, int height, int samples)
{
    GLuint name;
    glGenRenderbuffers(1, &name);
    glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples > 1 ? samples : 0, format, width, height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, name);
    return name;
}

bool target_fit(struct target *target, int width, int height, int samples)
{
    if (width == target->width && height == target->height)
        return true;
    target_close(target);
    *target = (struct target){.width = width, .height = height};
    glGenFramebuffers(1, &target->framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, target->framebuffer);
    target->color = attach(GL_COLOR_ATTACHMENT0, GL_SRGB8_ALPHA8, width, height, samples);
    target->depth = attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, width, height, samples);
    if (glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE)
        return true;
    complain("OpenGL cannot draw a picture of %d x %d: try a smaller --size or --antialias", width, height);
    return false;
}

void target_close(struct target *target)
{
    glDeleteFramebuffers(1, &target->framebuffer);
    glDeleteRenderbuffers(1, &target->color);
    glDeleteRenderbuffers(1, &target->depth);
}

int target_max_side(void)
{
    GLint side;
    glGetIntegerv(GL_MAX_RENDERBUFFER_SIZE, &side);
    return side;
}

bool gl_is_software(void)
{
    const char *renderer = (const char *)glGetString(GL_RENDERER);
    return strstr(renderer, "llvmpipe") || strstr(renderer, "softpipe");
}

bool gl_is_well(void)
{
    GLenum error = glGetError();
    if (error == GL_OUT_OF_MEMORY)
        complain("the GPU is out of memory: try a smaller --memory or --reach");
    else if (error != GL_NO_ERROR)
        complain("OpenGL reported error 0x%04X", error);
    return error == GL_NO_ERROR;
}
