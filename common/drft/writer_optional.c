#include "drft/writer_optional.h"

#include "drft/writer_payload.h"

static void add_and_free(struct drft_writer *writer, const char code[4], drft_payload *payload)
{
    drft_writer_add_chunk(writer, code, payload->items, payload->count);
    VECTOR_FREE(payload);
}

void drft_writer_add_proxy(struct drft_writer *writer, const struct mesh_arrays *mesh)
{
    drft_payload payload = {0};
    payload_put_quantised_mesh(&payload, mesh, 1 << WC_POSITIONS);
    add_and_free(writer, "WCPX", &payload);
}

void drft_writer_add_hierarchy(struct drft_writer *writer, const struct drft_node *nodes, size_t count)
{
    drft_payload payload = {0};
    payload_put_u32(&payload, DRFT_HIERARCHY_VERSION);
    payload_put_u32(&payload, (uint32_t)count);
    payload_put(&payload, nodes, count * sizeof *nodes);
    add_and_free(writer, "WCHI", &payload);
}

void drft_writer_add_shape(struct drft_writer *writer, const struct mesh_arrays *shape)
{
    drft_payload payload = {0};
    payload_put_u32(&payload, DRFT_PLACED_COLLISION_VERSION);
    payload_put_triangles(&payload, shape);
    add_and_free(writer, "WCCS", &payload);
}

void drft_writer_add_placed_collision(struct drft_writer *writer, const struct drft_shape_placement *placements,
                                      size_t count, const struct mesh_arrays *unplaced)
{
    drft_payload payload = {0};
    if (count) {
        payload_put_u32(&payload, DRFT_PLACED_COLLISION_VERSION);
        payload_put_u32(&payload, (uint32_t)count);
        payload_put(&payload, placements, count * sizeof *placements);
        payload_put_triangles(&payload, unplaced);
    }
    add_and_free(writer, "WCPC", &payload);
}
