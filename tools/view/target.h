/* What is drawn into: sRGB colour and floating-point depth, which a window's own buffers need not offer. See common.h
 * for memory and threads. */
#ifndef VIEW_TARGET_H
#define VIEW_TARGET_H

#include <epoxy/gl.h>

#include "common.h"

struct target {
    GLuint framebuffer, color, depth;
    int width, height;
};

/* Makes or resizes it. False, with a complaint, when OpenGL cannot. */
bool target_fit(struct target *target, int width, int height, int samples);
void target_close(struct target *target);

/* The widest and highest that a target can be. */
int target_max_side(void);

/* Whether the processor is standing in for a GPU. */
bool gl_is_software(void);

/* False, with a complaint, when a call has failed since the last check. */
bool gl_is_well(void);

#endif
