/* An OpenGL 3.3 context with no window and no display server. See common.h for memory and threads. */
#ifndef VIEW_HEADLESS_H
#define VIEW_HEADLESS_H

#include <epoxy/egl.h>

#include "common.h"

struct headless {
    EGLDisplay display;
    EGLContext context;
};

/* Makes it current. False, with a complaint, where there is none to be had. */
bool headless_open(struct headless *headless);
void headless_close(struct headless *headless);

#endif
