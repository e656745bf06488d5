/* Lines for the overlays: the edges of a collision shape, kept by the shape's id, and of a unit box. */
#ifndef VIEW_WIRE_H
#define VIEW_WIRE_H

#include <epoxy/gl.h>

#include "store.h"

struct wire {
    struct stored stored;
    GLuint vertex_array, buffer;
    GLsizei point_count;
};

struct wire *wire_hold_shape(struct store *store, const wc_frame *frame, const wc_shape *shape);
/* From 0 to 1 along each axis. */
struct wire *wire_hold_box(struct store *store);
/* Takes NULL. */
void wire_drop(struct wire *wire);

/* With whatever program is in use. */
void wire_draw(const struct wire *wire);

#endif
