/* A draw's geometry on the GPU: a vertex array kept by the draw's id, over buffers kept by its mesh's and its
 * instances' ids, which other draws may share. See common.h for memory and threads. */
#ifndef VIEW_GEOMETRY_H
#define VIEW_GEOMETRY_H

#include <epoxy/gl.h>

#include "id_cache.h"

struct geometry_stores {
    struct id_cache draws, meshes, instances;
};

struct geometry {
    struct id_cache_entry stored;
    struct gpu_buffer *mesh, *instances; /* the second may be NULL */
    GLuint vertex_array;
    GLenum index_type;
    size_t indices_offset;
};

/* Uploads what the stores lack. */
struct geometry *geometry_hold(struct geometry_stores *stores, const wc_frame *frame, const wc_draw *draw);
/* Takes NULL. */
void geometry_drop(struct geometry *geometry);

/* With whatever program is in use. */
void geometry_draw(const struct geometry *geometry, const wc_draw *draw, const wc_pbr *material);

#endif
