#include "bake/city/shape.h"

static vec3 unit(vec3 v)
{
    float length = sqrtf(v.x * v.x + v.y * v.y + v.z * v.z);
    return VEC3(v.x / length, v.y / length, v.z / length);
}

static uint32_t vertex_count(const struct shape *shape)
{
    return (uint32_t)(shape->attributes[WC_POSITIONS].count / 3);
}

static void add_vertex(struct shape *shape, vec3 at, vec3 normal, vec3 tangent, float u, float v)
{
    const struct {
        int attribute;
        float values[4];
    } parts[] = {
        {WC_POSITIONS, {at.x, at.y, at.z}},
        {WC_NORMALS, {normal.x, normal.y, normal.z}},
        {WC_COLORS, {shape->color.x, shape->color.y, shape->color.z}},
        {WC_EMISSIVE, {shape->emissive}},
        {WC_UVS, {u, v}},
        {WC_TANGENTS, {tangent.x, tangent.y, tangent.z, 1}},
        {WC_CHANNEL, {at.y, 1, 1, 1}}, /* what is higher sways more */
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (size_t k = 0; k < attribute_widths[parts[i].attribute]; k++)
            VECTOR_PUSH(&shape->attributes[parts[i].attribute], parts[i].values[k]);
}

static void add_triangle(struct shape *shape, uint32_t a, uint32_t b, uint32_t c)
{
    if (a == b || b == c || c == a)
        return;
    VECTOR_PUSH(&shape->indices, a);
    VECTOR_PUSH(&shape->indices, b);
    VECTOR_PUSH(&shape->indices, c);
}

void shape_add_quad(struct shape *shape, vec3 a, vec3 b, vec3 c, vec3 d)
{
    vec3 t = unit(VEC3(b.x - a.x, b.y - a.y, b.z - a.z));
    vec3 up = VEC3(d.x - a.x, d.y - a.y, d.z - a.z);
    vec3 normal = unit(VEC3(t.y * up.z - t.z * up.y, t.z * up.x - t.x * up.z, t.x * up.y - t.y * up.x));
    uint32_t first = vertex_count(shape);
    add_vertex(shape, a, normal, t, 0, 1);
    add_vertex(shape, b, normal, t, 1, 1);
    add_vertex(shape, c, normal, t, 1, 0);
    add_vertex(shape, d, normal, t, 0, 0);
    add_triangle(shape, first, first + 1, first + 2);
    add_triangle(shape, first, first + 2, first + 3);
}

void shape_add_tapered_box(struct shape *shape, vec3 low, vec3 high, float top_share, uint32_t faces)
{
    float x = (high.x - low.x) * (1 - top_share) / 2, z = (high.z - low.z) * (1 - top_share) / 2;
    const vec3 below[] = {{low.x, low.y, high.z}, {high.x, low.y, high.z}, {high.x, low.y, low.z}, low};
    const vec3 above[] = {{low.x + x, high.y, high.z - z},
                          {high.x - x, high.y, high.z - z},
                          {high.x - x, high.y, low.z + z},
                          {low.x + x, high.y, low.z + z}};
    for (int side = 0; side < 4; side++)
        if (faces >> side & 1)
            shape_add_quad(shape, below[side], below[(side + 1) % 4], above[(side + 1) % 4], above[side]);
    if (faces & FACE_TOP)
        shape_add_quad(shape, above[0], above[1], above[2], above[3]);
    if (faces & FACE_BOTTOM)
        shape_add_quad(shape, below[3], below[2], below[1], below[0]);
}

void shape_add_box(struct shape *shape, vec3 low, vec3 high, uint32_t faces)
{
    shape_add_tapered_box(shape, low, high, 1, faces);
}

void shape_add_lathe(struct shape *shape, const struct ring *rings, size_t ring_count, uint32_t sides)
{
    uint32_t first_below = 0, count_below = 1;
    for (size_t r = 0; r < ring_count; r++) {
        struct ring before = rings[r ? r - 1 : r], after = rings[r + 1 < ring_count ? r + 1 : r];
        uint32_t first = vertex_count(shape), count = rings[r].radius > 0 ? sides : 1;
        float out = count > 1 ? after.y - before.y : 0, up = before.radius - after.radius;
        for (uint32_t s = 0; s < count; s++) {
            float turn = (float)s / (float)sides, x = cosf(2 * (float)M_PI * turn), z = -sinf(2 * (float)M_PI * turn);
            /* The texture runs half way round and back, which needs no seam. */
            add_vertex(shape, VEC3(rings[r].radius * x, rings[r].y, rings[r].radius * z),
                       unit(VEC3(out * x, up, out * z)), VEC3(z, 0, -x), 3 * fabsf(turn - 0.5f), 1 - rings[r].y);
        }
        for (uint32_t s = 0; r && s < sides; s++) {
            add_triangle(shape, first_below + s % count_below, first_below + (s + 1) % count_below,
                         first + (s + 1) % count);
            add_triangle(shape, first_below + s % count_below, first + (s + 1) % count, first + s % count);
        }
        first_below = first;
        count_below = count;
    }
}

struct mesh_arrays shape_arrays(const struct shape *shape, uint32_t attributes)
{
    struct mesh_arrays arrays = {vertex_count(shape), (uint32_t)shape->indices.count, {NULL}, shape->indices.items};
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        if (attributes >> attribute & 1)
            arrays.attributes[attribute] = shape->attributes[attribute].items;
    return arrays;
}

struct box shape_box(const struct shape *shape)
{
    struct box box = box_empty();
    for (size_t i = 0; i < vertex_count(shape); i++) {
        const float *p = shape->attributes[WC_POSITIONS].items + 3 * i;
        box_add(&box, &(struct box){{p[0], p[1], p[2]}, {p[0], p[1], p[2]}});
    }
    return box;
}

void shape_free(struct shape *shape)
{
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        VECTOR_FREE(&shape->attributes[attribute]);
    VECTOR_FREE(&shape->indices);
}
