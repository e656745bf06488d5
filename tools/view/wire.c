#include "wire.h"

#include <math.h>
#include <stdlib.h>

#include "base/vec3.h"

enum {
    CYLINDER_SIDES = 8,
    ENDLESS_M = 20, /* how much is shown of a cylinder that has no top */
    BOX_ID = 0,     /* no shape has it */
};

/* With no `points` it only counts. */
struct pen {
    vec3 *points;
    size_t count;
};

static void line(struct pen *pen, vec3 from, vec3 to)
{
    if (pen->points) {
        pen->points[pen->count] = from;
        pen->points[pen->count + 1] = to;
    }
    pen->count += 2;
}

static vec3 corner(const wc_shape_data *data, uint32_t index)
{
    const float *point = data->points + (size_t)3 * data->indices[index];
    return (vec3){point[0], point[1], point[2]};
}

static vec3 grid_point(const wc_shape_data *data, uint32_t column, uint32_t row)
{
    return (vec3){(float)column * data->spacing_m, data->heights[(size_t)row * data->columns + column],
                  (float)row * data->spacing_m};
}

static vec3 rim_point(const wc_cylinder *cylinder, int side, float height_m)
{
    float angle = (float)side * (float)(2 * M_PI / CYLINDER_SIDES);
    return (vec3){cylinder->base[0] + cylinder->radius_m * cosf(angle), cylinder->base[1] + height_m,
                  cylinder->base[2] + cylinder->radius_m * sinf(angle)};
}

static void trace_cylinder(struct pen *pen, const wc_cylinder *cylinder)
{
    float top_m = isinf(cylinder->height_m) ? ENDLESS_M : cylinder->height_m;
    for (int side = 0; side < CYLINDER_SIDES; side++) {
        line(pen, rim_point(cylinder, side, 0), rim_point(cylinder, side + 1, 0));
        line(pen, rim_point(cylinder, side, top_m), rim_point(cylinder, side + 1, top_m));
        line(pen, rim_point(cylinder, side, 0), rim_point(cylinder, side, top_m));
    }
}

/* What a shape's type does not use is empty, so there is no need to ask the type. */
static void trace(struct pen *pen, const wc_shape_data *data)
{
    for (uint32_t i = 0; i < data->index_count; i++)
        line(pen, corner(data, i), corner(data, i % 3 == 2 ? i - 2 : i + 1));
    for (uint32_t i = 0; i < data->cylinders.count; i++)
        trace_cylinder(pen, wc_list_at(&data->cylinders, i));
    for (uint32_t row = 0; row < data->rows; row++) {
        for (uint32_t column = 0; column < data->columns; column++) {
            if (column)
                line(pen, grid_point(data, column - 1, row), grid_point(data, column, row));
            if (row)
                line(pen, grid_point(data, column, row - 1), grid_point(data, column, row));
        }
    }
}

static void upload(struct wireframe *wire, const struct pen *pen)
{
    wire->point_count = (GLsizei)pen->count;
    glGenVertexArrays(1, &wire->vertex_array);
    glBindVertexArray(wire->vertex_array);
    glGenBuffers(1, &wire->buffer);
    glBindBuffer(GL_ARRAY_BUFFER, wire->buffer);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(pen->count * sizeof *pen->points), pen->points, GL_STATIC_DRAW);
    glEnableVertexAttribArray(0);
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, NULL);
}

struct wireframe *wire_hold_shape(struct id_cache *store, const wc_frame *frame, const wc_shape *shape)
{
    struct wireframe *wire = id_cache_hold(store, shape->id, sizeof *wire);
    if (wire->buffer)
        return wire;
    wc_shape_data data;
    wc_frame_shape(frame, shape, &data, sizeof data);
    struct pen counter = {0};
    trace(&counter, &data);
    struct pen pen = {.points = allocate(counter.count, sizeof *pen.points)};
    trace(&pen, &data);
    upload(wire, &pen);
    free(pen.points);
    return wire;
}

struct wireframe *wire_hold_box(struct id_cache *store)
{
    struct wireframe *wire = id_cache_hold(store, BOX_ID, sizeof *wire);
    if (wire->buffer)
        return wire;
    struct pen pen = {.points = (vec3[24]){{0}}};
    for (int edge = 0; edge < 4; edge++) {
        float a = (float)(edge & 1), b = (float)(edge >> 1);
        line(&pen, (vec3){0, a, b}, (vec3){1, a, b});
        line(&pen, (vec3){a, 0, b}, (vec3){a, 1, b});
        line(&pen, (vec3){a, b, 0}, (vec3){a, b, 1});
    }
    upload(wire, &pen);
    return wire;
}

void wire_drop(struct wireframe *wire)
{
    if (!id_cache_release(wire))
        return;
    glDeleteVertexArrays(1, &wire->vertex_array);
    glDeleteBuffers(1, &wire->buffer);
    free(wire);
}

void wire_draw(const struct wireframe *wire)
{
    glBindVertexArray(wire->vertex_array);
    glDrawArrays(GL_LINES, 0, wire->point_count);
}
