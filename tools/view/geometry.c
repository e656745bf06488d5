#include "geometry.h"

#include <stdlib.h>

/* The locations of shaders/surface_vertex.glsl. */
enum {
    IN_POSITION,
    IN_NORMAL,
    IN_UV,
    IN_TANGENT,
    IN_COLOR,
    IN_CHANNEL,
    IN_MATRIX, /* four columns */
    IN_TINT = IN_MATRIX + 4,
};

static const uint32_t attributes[IN_MATRIX] = {WC_POSITIONS, WC_NORMALS, WC_UVS, WC_TANGENTS, WC_COLORS, WC_CHANNEL};

static const GLenum types[] = {
    [WC_FORMAT_F32] = GL_FLOAT,          [WC_FORMAT_UNORM8] = GL_UNSIGNED_BYTE, [WC_FORMAT_SNORM8] = GL_BYTE,
    [WC_FORMAT_U16] = GL_UNSIGNED_SHORT, [WC_FORMAT_U32] = GL_UNSIGNED_INT,
};

struct gpu_buffer {
    struct id_cache_entry stored;
    GLuint name;
};

/* Straight from shared memory to the driver. It leaves the buffer bound. */
static struct gpu_buffer *hold_buffer(struct id_cache *cache, wc_id id, const void *bytes, uint64_t byte_count)
{
    struct gpu_buffer *buffer = id_cache_hold(cache, id, sizeof *buffer);
    bool is_new = !buffer->name;
    if (is_new)
        glGenBuffers(1, &buffer->name);
    glBindBuffer(GL_ARRAY_BUFFER, buffer->name);
    if (is_new)
        glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)byte_count, bytes, GL_STATIC_DRAW);
    return buffer;
}

static void drop_buffer(struct gpu_buffer *buffer)
{
    if (!id_cache_release(buffer))
        return;
    glDeleteBuffers(1, &buffer->name);
    free(buffer);
}

/* OpenGL takes an offset into a buffer as a pointer. */
static const void *in_buffer(size_t offset)
{
    return (const void *)offset; // NOLINT(performance-no-int-to-ptr)
}

static void attach(GLuint location, int width, GLenum type, uint32_t stride, size_t offset)
{
    glEnableVertexAttribArray(location);
    glVertexAttribPointer(location, width, type, GL_TRUE, (GLsizei)stride, in_buffer(offset));
    glVertexAttribDivisor(location, location >= IN_MATRIX);
}

static void attach_mesh(struct geometry *geometry, struct id_cache *cache, const wc_frame *frame, const wc_draw *draw)
{
    wc_mesh mesh;
    wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
    geometry->mesh = hold_buffer(cache, draw->mesh_id, mesh.bytes, mesh.byte_count);
    for (GLuint i = 0; i < IN_MATRIX; i++) {
        const wc_array *array = &mesh.attributes[attributes[i]];
        if (array->data)
            attach(i, array->width, types[array->format], array->stride,
                   (uintptr_t)array->data - (uintptr_t)mesh.bytes);
    }
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, geometry->mesh->name);
    geometry->index_type = types[mesh.indices.format];
    geometry->indices_offset =
        (uintptr_t)mesh.indices.data - (uintptr_t)mesh.bytes + (size_t)draw->first_index * mesh.indices.stride;
}

static void attach_instances(struct geometry *geometry, struct id_cache *cache, const wc_frame *frame,
                             const wc_draw *draw)
{
    wc_instances instances;
    wc_frame_instances(frame, draw, &instances, sizeof instances);
    const wc_list *list = &instances.items;
    geometry->instances = hold_buffer(cache, draw->instances_id, list->items, (uint64_t)list->count * list->stride);
    /* Compact draws have only wc_scattered. The pieces overlay also meets wc_copy, whose matrix lies at the same
     * offset, and bare 4 x 4 matrices. */
    bool is_bare = instances.format == WC_INSTANCES_MATRICES;
    for (GLuint i = 0; i < 4; i++)
        attach(IN_MATRIX + i, 3, GL_FLOAT, list->stride,
               is_bare ? i * sizeof(float[4]) : offsetof(wc_scattered, matrix) + i * sizeof(float[3]));
    if (instances.format == WC_INSTANCES_SCATTER)
        attach(IN_TINT, 1, GL_FLOAT, list->stride, offsetof(wc_scattered, tint));
}

struct geometry *geometry_hold(struct geometry_stores *stores, const wc_frame *frame, const wc_draw *draw)
{
    struct geometry *geometry = id_cache_hold(&stores->draws, draw->id, sizeof *geometry);
    if (geometry->mesh)
        return geometry;
    glGenVertexArrays(1, &geometry->vertex_array);
    glBindVertexArray(geometry->vertex_array);
    attach_mesh(geometry, &stores->meshes, frame, draw);
    if (draw->instance_count)
        attach_instances(geometry, &stores->instances, frame, draw);
    return geometry;
}

void geometry_drop(struct geometry *geometry)
{
    if (!id_cache_release(geometry))
        return;
    glDeleteVertexArrays(1, &geometry->vertex_array);
    drop_buffer(geometry->mesh);
    drop_buffer(geometry->instances);
    free(geometry);
}

void geometry_draw(const struct geometry *geometry, const wc_draw *draw, const wc_pbr *material)
{
    glBindVertexArray(geometry->vertex_array);
    /* These count only where the mesh has no such array. */
    glVertexAttrib2f(IN_UV, 0, 0);
    glVertexAttrib4f(IN_TANGENT, 0, 0, 0, 0);
    glVertexAttrib4f(IN_COLOR, 1, 1, 1, 1);
    glVertexAttrib4fv(IN_CHANNEL, material->channel);
    glVertexAttrib1f(IN_TINT, 1);
    glFrontFace(draw->flags & WC_DRAW_MIRRORED ? GL_CW : GL_CCW);
    glDrawElementsInstanced(GL_TRIANGLES, (GLsizei)draw->index_count, geometry->index_type,
                            in_buffer(geometry->indices_offset),
                            draw->instance_count ? (GLsizei)draw->instance_count : 1);
}
