#include "ctl/export.h"

/* Where one instance stands. */
struct placing {
    const float *columns[4]; /* the last is the translation */
    float tint;
};

static struct placing placing_of(const wc_instances *instances, uint32_t index)
{
    static const float identity[12] = {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0};
    const void *item = wc_list_at(&instances->items, index);
    const float *matrix = identity;
    size_t rows = 3;
    float tint = 1;
    if (instances->format == WC_INSTANCES_MATRICES) {
        matrix = item;
        rows = 4;
    } else if (instances->format == WC_INSTANCES_SCATTER) {
        matrix = ((const wc_scattered *)item)->matrix;
        tint = ((const wc_scattered *)item)->tint;
    }
    return (struct placing){{matrix, matrix + rows, matrix + 2 * rows, matrix + 3 * rows}, tint};
}

struct triangles triangles_of(const wc_frame *frame, const wc_draw *draw)
{
    struct triangles triangles = {
        .draw = draw, .material = wc_frame_material(frame, draw), .material_name = wc_frame_material_name(frame, draw)};
    wc_frame_mesh(frame, draw, &triangles.mesh, sizeof triangles.mesh);
    wc_frame_instances(frame, draw, &triangles.instances, sizeof triangles.instances);
    uint64_t copies = triangles.instances.format == WC_INSTANCES_NONE ? 1 : draw->instance_count;
    triangles.vertex_count = copies * draw->vertex_count;
    triangles.triangle_count = copies * (draw->index_count / 3);
    return triangles;
}

static const float *attribute_of(const wc_mesh *mesh, unsigned attribute, uint64_t vertex, const float *absent)
{
    const wc_array *array = &mesh->attributes[attribute];
    return array->data ? (const void *)((const char *)array->data + vertex * array->stride) : absent;
}

/* By the cofactors, which are the inverse transpose times the determinant. A normal with no direction points up. */
static void turn_normal(const struct placing *placing, const float *normal, bool mirrored, float out[3])
{
    double turned[3] = {0};
    for (int column = 0; column < 3; column++) {
        const float *a = placing->columns[(column + 1) % 3], *b = placing->columns[(column + 2) % 3];
        for (int k = 0; k < 3; k++)
            turned[k] +=
                normal[column] * ((double)a[(k + 1) % 3] * b[(k + 2) % 3] - (double)a[(k + 2) % 3] * b[(k + 1) % 3]);
    }
    double length = sqrt(turned[0] * turned[0] + turned[1] * turned[1] + turned[2] * turned[2]);
    for (int k = 0; k < 3; k++)
        out[k] = isnormal(length) ? (float)(turned[k] / (mirrored ? -length : length)) : (float)(k == 1);
}

struct vertex triangles_vertex(const struct triangles *triangles, uint64_t index)
{
    static const float zero[3] = {0}, white[3] = {1, 1, 1};
    const wc_draw *draw = triangles->draw;
    struct placing placing = placing_of(&triangles->instances, (uint32_t)(index / draw->vertex_count));
    index %= draw->vertex_count;
    const float *position = attribute_of(&triangles->mesh, WC_POSITIONS, index, zero);
    const float *color = attribute_of(&triangles->mesh, WC_COLORS, index, white);
    if (color[0] == 1 && color[1] == 1 && color[2] == 1 && !(triangles->material->flags & WC_MATERIAL_DEFAULT))
        color = triangles->material->color;

    struct vertex vertex;
    for (int k = 0; k < 3; k++) {
        vertex.position[k] = draw->origin[k] + placing.columns[3][k];
        for (int column = 0; column < 3; column++)
            vertex.position[k] += (double)placing.columns[column][k] * position[column];
        float tinted = color[k] * placing.tint;
        vertex.color[k] = tinted > 1 ? 1 : tinted > 0 ? tinted : 0;
    }
    turn_normal(&placing, attribute_of(&triangles->mesh, WC_NORMALS, index, zero), draw->flags & WC_DRAW_MIRRORED,
                vertex.normal);
    return vertex;
}

void triangles_corners(const struct triangles *triangles, uint64_t index, uint64_t corners[3])
{
    const wc_draw *draw = triangles->draw;
    uint32_t each = draw->index_count / 3;
    uint64_t first_vertex = index / each * draw->vertex_count;
    const uint32_t *indices = (const uint32_t *)triangles->mesh.indices.data + draw->first_index + 3 * (index % each);
    bool mirrored = draw->flags & WC_DRAW_MIRRORED;
    corners[0] = first_vertex + indices[0];
    corners[1] = first_vertex + indices[mirrored ? 2 : 1];
    corners[2] = first_vertex + indices[mirrored ? 1 : 2];
}
