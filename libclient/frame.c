/* Following a frame's refs into the arena. */
#include "frame.h"

#include "basics.h"
#include "private/blocks.h"

const void *wc_frame_at(const wc_frame *frame, wc_ref ref)
{
    return frame && ref ? frame_of(frame)->arena + ref : NULL;
}

static wc_array array_of(const struct mesh_record *mesh, const struct array_record *array)
{
    return (wc_array){array->offset ? (const char *)mesh + array->offset : NULL, array->format, array->width,
                      array->stride};
}

void wc_frame_mesh(const wc_frame *frame, const wc_draw *draw, wc_mesh *out, size_t size)
{
    const struct mesh_record *record = draw ? wc_frame_at(frame, draw->mesh) : NULL;
    wc_mesh mesh = {0};
    if (record) {
        mesh.vertex_count = record->vertex_count;
        mesh.index_count = record->index_count;
        mesh.indices = array_of(record, &record->indices);
        for (uint32_t i = 0; i < record->attribute_count && i < ATTRIBUTE_COUNT; i++)
            mesh.attributes[i] = array_of(record, &record->attributes[i]);
        /* Positions come first, and indices last. */
        mesh.bytes = mesh.attributes[WC_POSITIONS].data;
        mesh.byte_count = record->indices.offset + (uint64_t)record->index_count * record->indices.stride -
                          record->attributes[WC_POSITIONS].offset;
    }
    copy_out(out, size, &mesh, sizeof mesh);
}

void wc_frame_instances(const wc_frame *frame, const wc_draw *draw, wc_instances *out, size_t size)
{
    const struct instances_record *record = draw ? wc_frame_at(frame, draw->instances) : NULL;
    wc_instances instances = {0};
    if (record) {
        const char *start = (const char *)record;
        instances.format = record->format;
        instances.attributes = record->attributes;
        instances.items = (wc_list){start + record->items_offset, record->item_count, record->item_stride};
        if (record->surface_count)
            instances.surfaces =
                (wc_list){start + record->surfaces_offset, record->surface_count, record->surface_stride};
    }
    copy_out(out, size, &instances, sizeof instances);
}

const wc_material *wc_frame_material(const wc_frame *frame, const wc_draw *draw)
{
    static const wc_material none = {.flags = WC_MATERIAL_DEFAULT};
    const struct material_record *record = draw ? wc_frame_at(frame, draw->material) : NULL;
    return record ? &record->material : &none;
}

const char *wc_frame_material_name(const wc_frame *frame, const wc_draw *draw)
{
    const struct material_record *record = draw ? wc_frame_at(frame, draw->material) : NULL;
    return record ? (const char *)record + record->name_offset : "";
}

const wc_pbr *wc_frame_pbr(const wc_frame *frame, const wc_draw *draw)
{
    const struct material_record *record = draw ? wc_frame_at(frame, draw->material) : NULL;
    return record && record->name_offset >= sizeof(struct pbr_record) ? &((const struct pbr_record *)record)->pbr
                                                                      : NULL;
}

const wc_image *wc_frame_image(const wc_frame *frame, wc_id id)
{
    for (uint32_t low = 0, high = frame ? frame->images.count : 0; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const wc_image *image = wc_list_at(&frame->images, middle);
        if (image->id == id)
            return image;
        if (image->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}
