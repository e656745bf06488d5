/* Lines for the overlays: the edges of a collision shape, kept by the shape's id, and of a unit box. See common.h for
 * memory and threads. */
#ifndef VIEW_WIRE_H
#define VIEW_WIRE_H

#include <epoxy/gl.h>

#include "id_cache.h"

struct wireframe {
    struct id_cache_entry stored;
    GLuint vertex_array, buffer;
    GLsizei point_count;
};

struct wireframe *wire_hold_shape(struct id_cache *store, const wc_frame *frame, const wc_shape *shape);
/* From 0 to 1 along each axis. */
struct wireframe *wire_hold_box(struct id_cache *store);
/* Takes NULL. */
void wire_drop(struct wireframe *wire);

/* With whatever program is in use. */
void wire_draw(const struct wireframe *wire);

#endif
