#include "scenario/tools/describe.h"

#include <string.h>

#include "base/hash.h"

static uint64_t add_list(uint64_t sum, const wc_list *list)
{
    return hash_bytes(sum, list->items, (size_t)list->count * list->stride);
}

static uint64_t add_array(uint64_t sum, const wc_array *array, size_t count)
{
    return array->data ? hash_bytes(sum, array->data, count * array->stride) : sum;
}

static uint64_t add_draw(uint64_t sum, const wc_frame *frame, const wc_draw *draw)
{
    wc_mesh mesh;
    wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
    sum = add_array(sum, &mesh.indices, (size_t)draw->first_index + draw->index_count);
    for (int i = 0; i < WC_ATTRIBUTE_SLOTS; i++)
        sum = add_array(sum, &mesh.attributes[i], draw->vertex_count);
    wc_instances instances;
    wc_frame_instances(frame, draw, &instances, sizeof instances);
    sum = add_list(add_list(sum, &instances.items), &instances.surfaces);
    const char *name = wc_frame_material_name(frame, draw);
    return hash_bytes(hash_bytes(sum, name, strlen(name)), wc_frame_material(frame, draw), sizeof(wc_material));
}

static uint64_t add_shape(uint64_t sum, const wc_frame *frame, const wc_shape *shape)
{
    wc_shape_data data;
    wc_frame_shape(frame, shape, &data, sizeof data);
    sum = hash_bytes(sum, data.points, data.point_count * sizeof(float[3]));
    sum = hash_bytes(sum, data.indices, data.index_count * sizeof *data.indices);
    sum = hash_bytes(sum, data.heights, (size_t)data.columns * data.rows * sizeof *data.heights);
    return add_list(sum, &data.cylinders);
}

uint64_t checksum_frame(const wc_frame *frame)
{
    const wc_list *const lists[] = {&frame->draws,  &frame->cells,  &frame->images, &frame->occluders, &frame->lights,
                                    &frame->shapes, &frame->chunks, &frame->came,   &frame->went,      &frame->grown};
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        sum = add_list(sum, lists[i]);
    for (uint32_t i = 0; i < frame->draws.count; i++)
        sum = add_draw(sum, frame, wc_list_at(&frame->draws, i));
    for (uint32_t i = 0; i < frame->shapes.count; i++)
        sum = add_shape(sum, frame, wc_list_at(&frame->shapes, i));
    for (uint32_t i = 0; i < frame->images.count; i++) {
        const wc_image *image = wc_list_at(&frame->images, i);
        sum = hash_bytes(sum, wc_frame_at(frame, image->bytes), image->byte_count);
    }
    return sum;
}

uint64_t digest_frame(const wc_frame *frame)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        sum += add_draw(draw->id, frame, draw);
    }
    for (uint32_t i = 0; i < frame->shapes.count; i++) {
        const wc_shape *shape = wc_list_at(&frame->shapes, i);
        sum += add_shape(shape->id, frame, shape);
    }
    return sum;
}
