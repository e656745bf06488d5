/* A draw's geometry on the GPU: a vertex array kept by the draw's id, over buffers kept by its mesh's and its
 * instances' ids, which other draws may share. */
#ifndef VIEW_GEOMETRY_H
#define VIEW_GEOMETRY_H

#include <epoxy/gl.h>

#include "id_cache.h"

struct geometry_stores {
    struct id_cache draws, meshes, instances;
};

struct geometry {
    struct id_cache_entry stored;
    struct mesh_buffer *mesh;
    struct instance_buffer *instances; /* or NULL */
    GLuint vertex_array;
    uint32_t format;     /* WC_INSTANCES_* */
    uint32_t attributes; /* a mask of those that it has, from its mesh or from its copies' surfaces */
};

struct geometry *geometry_hold(struct geometry_stores *stores, const wc_frame *frame, const wc_draw *draw);
void geometry_drop(struct geometry *geometry);

/* Uploads what `draw` needs and the GPU lacks, a slice at a time, so only the new part of a growing mesh. False when
 * the deadline came first. */
bool geometry_upload(struct geometry *geometry, const wc_frame *frame, const wc_draw *draw, double deadline_s);

/* With whatever program is in use. */
void geometry_draw(const struct geometry *geometry, const wc_draw *draw, const wc_material *material);

#endif
