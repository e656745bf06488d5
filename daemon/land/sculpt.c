#include "land/sculpt.h"

#include "land/maths.h"

void sculpt_face(struct sculpt *sculpt, const struct sculpt_vertex corners[3])
{
    for (int k = 0; k < 3; k++) {
        VECTOR_PUSH(&sculpt->indices, (uint32_t)sculpt->vertices.count);
        VECTOR_PUSH(&sculpt->vertices, corners[k]);
    }
}

static struct sculpt_vertex lathe_vertex(const struct lathe *lathe, unsigned ring, unsigned side)
{
    uint64_t hash = hash_place(lathe->seed, ring, side);
    struct unit_heading heading = heading_of((side + 0.5 + 0.8 * lathe->lumpy * swing(hash, 0)) / lathe->sides);
    float radius = lathe->profile[ring][0] * (1 + lathe->lumpy * swing(hash, 1));
    float height = lathe->profile[ring][1] + 0.5f * radius * lathe->lumpy * swing(hash, 2);
    float x = radius * heading.sin, z = radius * heading.cos;
    float place[3] = {x, lathe->lying ? -z : height, lathe->lying ? height : z};
    float shade = 1 + 1.3f * lathe->lumpy * swing(hash, 3);
    struct sculpt_vertex vertex;
    for (int k = 0; k < 3; k++) {
        vertex.position[k] = place[k] * lathe->scale[k] + lathe->centre[k];
        vertex.colour[k] =
            shade * mix(lathe->colours[0][k], lathe->colours[1][k], (float)ring / (float)(lathe->rings - 1));
    }
    return vertex;
}

void sculpt_lathe(struct sculpt *sculpt, const struct lathe *lathe)
{
    struct sculpt_vertex vertices[LATHE_MAX_RINGS * LATHE_MAX_SIDES];
    uint32_t numbers[LATHE_MAX_RINGS][LATHE_MAX_SIDES] = {0};
    uint32_t count = 0;
    for (unsigned ring = 0; ring < lathe->rings; ring++) {
        for (unsigned side = 0; side < lathe->sides; side++) {
            if (side == 0 || lathe->profile[ring][0] != 0)
                vertices[count++] = lathe_vertex(lathe, ring, side);
            numbers[ring][side] = count - 1;
        }
    }
    uint32_t first = (uint32_t)sculpt->vertices.count;
    for (uint32_t i = 0; i < count && !lathe->faceted; i++)
        VECTOR_PUSH(&sculpt->vertices, vertices[i]);

    for (unsigned face = 0; face < 2 * (lathe->rings - 1) * lathe->sides; face++) {
        unsigned ring = face / 2 / lathe->sides, side = face / 2 % lathe->sides, next = (side + 1) % lathe->sides;
        uint32_t a = numbers[ring][side], b = numbers[ring + face % 2][next];
        uint32_t c = numbers[ring + 1][face % 2 ? side : next];
        if (a == b || b == c)
            continue;
        if (lathe->faceted)
            sculpt_face(sculpt, (struct sculpt_vertex[]){vertices[a], vertices[b], vertices[c]});
        for (int k = 0; k < 3 && !lathe->faceted; k++)
            VECTOR_PUSH(&sculpt->indices, first + (uint32_t[]){a, b, c}[k]);
    }
}

static void add_face_normal(const struct mesh_arrays *mesh, const uint32_t corners[3])
{
    const float *positions = mesh->attributes[WC_POSITIONS];
    float sides[2][3], normal[3];
    for (size_t n = 0; n < 2; n++)
        for (size_t k = 0; k < 3; k++)
            sides[n][k] = positions[(size_t)3 * corners[n + 1] + k] - positions[(size_t)3 * corners[0] + k];
    cross(normal, sides[0], sides[1]);
    for (size_t n = 0; n < 3; n++)
        for (size_t k = 0; k < 3; k++)
            mesh->attributes[WC_NORMALS][(size_t)3 * corners[n] + k] += normal[k];
}

struct library_model sculpt_finish(struct sculpt *sculpt, struct library *library, struct named_material material)
{
    const struct mesh_arrays *mesh =
        &library_add_part(library, (uint32_t)sculpt->vertices.count, (uint32_t)sculpt->indices.count,
                          1 << WC_POSITIONS | 1 << WC_NORMALS | 1 << WC_COLORS, material)
             ->mesh;
    for (size_t i = 0; i < sculpt->vertices.count; i++) {
        memcpy(mesh->attributes[WC_POSITIONS] + 3 * i, sculpt->vertices.items[i].position, 3 * sizeof(float));
        memcpy(mesh->attributes[WC_COLORS] + 3 * i, sculpt->vertices.items[i].colour, 3 * sizeof(float));
    }
    memcpy(mesh->indices, sculpt->indices.items, sculpt->indices.count * sizeof *mesh->indices);
    for (size_t i = 0; i < sculpt->indices.count; i += 3)
        add_face_normal(mesh, mesh->indices + i);
    for (size_t i = 0; i < sculpt->vertices.count; i++)
        normalise(mesh->attributes[WC_NORMALS] + 3 * i);
    VECTOR_FREE(&sculpt->vertices);
    VECTOR_FREE(&sculpt->indices);
    return (struct library_model){(uint32_t)library->parts.count - 1, 1};
}
