#include "geometry.h"

#include <stdlib.h>
#include <string.h>

/* Each is about a megabyte. */
enum {
    SLICE_VERTICES = 1 << 13,
    SLICE_INDICES = 1 << 18,
    SLICE_INSTANCES = 1 << 13,
};

/* Every kind of instance in one form, with a copy's surface looked up. */
struct instance {
    float rows[3][4];
    union {
        float uv[2][4]; /* of a copy: the stretch and then the offset, for u and for v */
        float tint;     /* of anything else */
    };
    wc_surface surface;
};

enum {
    FROM_PIECE = -1
};

/* What the shaders read, in the order of their locations. The five vectors of an instance come next. */
static const struct vertex_input {
    uint32_t attribute;
    int width;
    int surface_offset; /* where a copy has it */
    float absent[4];
} inputs[] = {
    {WC_POSITIONS, 3, FROM_PIECE, {0}},
    {WC_NORMALS, 3, FROM_PIECE, {0}},
    {WC_UVS, 2, FROM_PIECE, {0}},
    {WC_TANGENTS, 4, FROM_PIECE, {0}}, /* the shader then works one out */
    {WC_CHANNEL, 4, FROM_PIECE, {0, 1, 1, 1}},
    {WC_COLORS, 3, offsetof(wc_surface, color), {1, 1, 1}},
    {WC_EMISSIVE_COLOR, 3, offsetof(wc_surface, emissive_color), {-1, -1, -1}},
    {WC_EMISSIVE, 1, offsetof(wc_surface, emissive), {0}},
    {WC_SPECULAR, 1, offsetof(wc_surface, specular), {0}},
    {WC_ROUGHNESS, 1, offsetof(wc_surface, roughness), {0}},
    {WC_LAYERS, 1, offsetof(wc_surface, layer), {0}},
};

enum {
    INPUT_COUNT = LENGTH(inputs),
    INSTANCE_VECTORS = offsetof(struct instance, surface) / sizeof(float[4]),
};

struct mesh_buffer {
    struct id_cache_entry stored;
    GLuint name;
    size_t offsets[INPUT_COUNT], indices_offset;
    uint32_t vertex_count, index_count; /* uploaded so far */
};

struct instance_buffer {
    struct id_cache_entry stored;
    GLuint name;
    uint32_t count; /* uploaded so far */
};

static GLuint new_buffer(size_t bytes)
{
    GLuint name;
    glGenBuffers(1, &name);
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)bytes, NULL, GL_STATIC_DRAW);
    return name;
}

/* It has room for the whole mesh, however little of that has arrived. */
static struct mesh_buffer *hold_mesh(struct id_cache *store, wc_id id, const wc_mesh *mesh)
{
    struct mesh_buffer *buffer = id_cache_hold(store, id, sizeof *buffer);
    if (buffer->name)
        return buffer;
    size_t bytes = 0;
    for (int i = 0; i < INPUT_COUNT; i++) {
        const wc_array *array = &mesh->attributes[inputs[i].attribute];
        buffer->offsets[i] = bytes;
        bytes += array->data ? (size_t)mesh->vertex_count * array->stride : 0;
    }
    buffer->indices_offset = bytes;
    buffer->name = new_buffer(bytes + (size_t)mesh->index_count * mesh->indices.stride);
    return buffer;
}

static struct instance_buffer *hold_instances(struct id_cache *store, wc_id id, const wc_instances *instances)
{
    struct instance_buffer *buffer = id_cache_hold(store, id, sizeof *buffer);
    if (!buffer->name)
        buffer->name = new_buffer(instances->items.count * sizeof(struct instance));
    return buffer;
}

/* OpenGL takes an offset into a buffer as a pointer. */
static const void *in_buffer(size_t offset)
{
    return (const void *)offset; // NOLINT(performance-no-int-to-ptr)
}

static void attach(GLuint location, GLuint buffer, int width, size_t stride, size_t offset, GLuint divisor)
{
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glEnableVertexAttribArray(location);
    glVertexAttribPointer(location, width, GL_FLOAT, GL_FALSE, (GLsizei)stride, in_buffer(offset));
    glVertexAttribDivisor(location, divisor);
}

/* A copy's surface feeds the inputs that an expanded mesh's vertices would, so one shader lights both deliveries. */
static void attach_inputs(struct geometry *geometry, const wc_mesh *mesh, const wc_instances *instances)
{
    bool copies = instances->format == WC_INSTANCES_COPIES;
    for (GLuint i = 0; i < INPUT_COUNT; i++) {
        const struct vertex_input *input = &inputs[i];
        const wc_array *array = &mesh->attributes[input->attribute];
        if (copies && !(instances->attributes & 1u << input->attribute))
            continue;
        if (copies && input->surface_offset != FROM_PIECE)
            attach(i, geometry->instances->name, input->width, sizeof(struct instance),
                   offsetof(struct instance, surface) + (size_t)input->surface_offset, 1);
        else if (array->data)
            attach(i, geometry->mesh->name, input->width, array->stride, geometry->mesh->offsets[i], 0);
        else
            continue;
        geometry->attributes |= 1u << input->attribute;
    }
    for (GLuint i = 0; geometry->instances && i < INSTANCE_VECTORS; i++)
        attach(INPUT_COUNT + i, geometry->instances->name, 4, sizeof(struct instance), i * sizeof(float[4]), 1);
}

struct geometry *geometry_hold(struct geometry_stores *stores, const wc_frame *frame, const wc_draw *draw)
{
    struct geometry *geometry = id_cache_hold(&stores->draws, draw->id, sizeof *geometry);
    if (geometry->mesh)
        return geometry;
    wc_mesh mesh;
    wc_instances instances;
    wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
    wc_frame_instances(frame, draw, &instances, sizeof instances);
    geometry->format = instances.format;
    geometry->mesh = hold_mesh(&stores->meshes, draw->mesh_id, &mesh);
    if (instances.format != WC_INSTANCES_NONE)
        geometry->instances = hold_instances(&stores->instances, draw->instances_id, &instances);
    glGenVertexArrays(1, &geometry->vertex_array);
    glBindVertexArray(geometry->vertex_array);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, geometry->mesh->name);
    attach_inputs(geometry, &mesh, &instances);
    return geometry;
}

void geometry_drop(struct geometry *geometry)
{
    if (!id_cache_release(geometry))
        return;
    glDeleteVertexArrays(1, &geometry->vertex_array);
    if (id_cache_release(geometry->mesh)) {
        glDeleteBuffers(1, &geometry->mesh->name);
        free(geometry->mesh);
    }
    if (id_cache_release(geometry->instances)) {
        glDeleteBuffers(1, &geometry->instances->name);
        free(geometry->instances);
    }
    free(geometry);
}

static uint32_t slice(uint32_t done, uint32_t wanted, uint32_t most)
{
    return wanted - done < most ? wanted - done : most;
}

/* Straight from shared memory to the driver. */
static void upload_items(const wc_array *array, size_t offset, uint32_t first, uint32_t count)
{
    size_t skipped = (size_t)first * array->stride;
    if (array->data)
        glBufferSubData(GL_ARRAY_BUFFER, (GLintptr)(offset + skipped), (GLsizeiptr)count * array->stride,
                        (const char *)array->data + skipped);
}

static void upload_mesh_slice(struct mesh_buffer *buffer, const wc_frame *frame, const wc_draw *draw)
{
    wc_mesh mesh;
    wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
    glBindBuffer(GL_ARRAY_BUFFER, buffer->name);
    if (buffer->vertex_count < draw->vertex_count) {
        uint32_t count = slice(buffer->vertex_count, draw->vertex_count, SLICE_VERTICES);
        for (int i = 0; i < INPUT_COUNT; i++)
            upload_items(&mesh.attributes[inputs[i].attribute], buffer->offsets[i], buffer->vertex_count, count);
        buffer->vertex_count += count;
    } else {
        uint32_t count = slice(buffer->index_count, draw->first_index + draw->index_count, SLICE_INDICES);
        upload_items(&mesh.indices, buffer->indices_offset, buffer->index_count, count);
        buffer->index_count += count;
    }
}

static void set_rows(struct instance *instance, const float *columns, int column_length)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            instance->rows[row][column] = columns[column * column_length + row];
}

/* A format that is newer than this program gives a matrix of zeroes, which draws nothing. */
static struct instance read_instance(const wc_instances *instances, uint32_t index)
{
    struct instance instance = {.tint = 1};
    const void *item = wc_list_at(&instances->items, index);
    if (instances->format == WC_INSTANCES_MATRICES) {
        set_rows(&instance, item, 4);
    } else if (instances->format == WC_INSTANCES_SCATTER) {
        const wc_scattered *scattered = item;
        set_rows(&instance, scattered->matrix, 3);
        instance.tint = scattered->tint;
    } else if (instances->format == WC_INSTANCES_COPIES) {
        const wc_copy *copy = item;
        set_rows(&instance, copy->matrix, 3);
        memcpy(instance.uv[0], copy->u_stretch, sizeof copy->u_stretch);
        memcpy(instance.uv[1], copy->v_stretch, sizeof copy->v_stretch);
        instance.uv[0][3] = copy->uv_offset[0];
        instance.uv[1][3] = copy->uv_offset[1];
        instance.surface = *(const wc_surface *)wc_list_at(&instances->surfaces, copy->surface);
    }
    return instance;
}

static void upload_instance_slice(struct instance_buffer *buffer, const wc_frame *frame, const wc_draw *draw)
{
    wc_instances instances;
    wc_frame_instances(frame, draw, &instances, sizeof instances);
    uint32_t count = slice(buffer->count, draw->instance_count, SLICE_INSTANCES);
    struct instance *items = allocate(count, sizeof *items);
    for (uint32_t i = 0; i < count; i++)
        items[i] = read_instance(&instances, buffer->count + i);
    glBindBuffer(GL_ARRAY_BUFFER, buffer->name);
    glBufferSubData(GL_ARRAY_BUFFER, (GLintptr)(buffer->count * sizeof *items), (GLsizeiptr)(count * sizeof *items),
                    items);
    buffer->count += count;
    free(items);
}

bool geometry_upload(struct geometry *geometry, const wc_frame *frame, const wc_draw *draw, double deadline_s)
{
    struct mesh_buffer *mesh = geometry->mesh;
    do {
        if (mesh->vertex_count < draw->vertex_count || mesh->index_count < draw->first_index + draw->index_count)
            upload_mesh_slice(mesh, frame, draw);
        else if (geometry->instances && geometry->instances->count < draw->instance_count)
            upload_instance_slice(geometry->instances, frame, draw);
        else
            return true;
    } while (now_s() < deadline_s);
    return false;
}

static void fill_absent_inputs(const struct geometry *geometry, const wc_material *material)
{
    for (GLuint i = 0; i < INPUT_COUNT; i++) {
        uint32_t attribute = inputs[i].attribute;
        if (geometry->attributes & 1u << attribute)
            continue;
        if (attribute == WC_ROUGHNESS)
            glVertexAttrib1f(i, material->roughness);
        else if (attribute == WC_SPECULAR)
            glVertexAttrib1f(i, material->specular);
        else if (attribute == WC_EMISSIVE_COLOR)
            glVertexAttrib3fv(i, material->emissive_color);
        else
            glVertexAttrib4fv(i, inputs[i].absent);
    }
}

void geometry_draw(const struct geometry *geometry, const wc_draw *draw, const wc_material *material)
{
    glBindVertexArray(geometry->vertex_array);
    fill_absent_inputs(geometry, material);
    glFrontFace(draw->flags & WC_DRAW_MIRRORED ? GL_CW : GL_CCW);
    glDrawElementsInstanced(GL_TRIANGLES, (GLsizei)draw->index_count, GL_UNSIGNED_INT,
                            in_buffer(geometry->mesh->indices_offset + draw->first_index * sizeof(uint32_t)),
                            geometry->instances ? (GLsizei)draw->instance_count : 1);
}
