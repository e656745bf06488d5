/* Which material a hit met. A query does no work for this and a hit holds no pointer: the shape is found again from
 * the hit's point and id, so a hit that has outlived its frame is still safe to ask about. */
#include "query/search.h"
#include "view.h"

/* Far more than the rounding of a hit's point, anywhere. */
#define AROUND_POINT_M 1e-3

struct shape_search {
    struct volume volume;
    wc_id id;
    const struct shape_record *shape;
};

static const char *material_of(const struct shape_record *shape, uint32_t triangle)
{
    if (!shape || !shape->materials_offset)
        return "";
    const struct materials_record *materials = (const void *)((const char *)shape - shape->materials_offset);
    uint32_t low = 0, high = materials->run_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (materials->runs[middle].first <= triangle)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (const char *)shape - materials->runs[low - 1].name_offset : "";
}

static void meet_shape(struct query_search *search, const struct element *element)
{
    struct shape_search *self = (struct shape_search *)search;
    uint32_t within;
    const struct shape_record *shape = search->bvh ? shape_of_number(search->bvh, element->number, &within) : NULL;
    if (shape && shape->id == self->id)
        self->shape = shape;
}

const char *wc_hit_material(const wc_frame *shown, const wc_hit *hit)
{
    static const double any_heading[] = {1, 1, 1};
    const struct frame *frame = frame_of(shown);
    struct shape_search self = {.volume.half = {AROUND_POINT_M, AROUND_POINT_M, AROUND_POINT_M}};
    if (!frame || !hit || !has_scene(frame) ||
        !search_start(&self.volume.search, hit->point, any_heading, 0, hit->kind, meet_shape))
        return "";
    self.id = hit->shape_id;
    frame->traversal.search(frame, &self.volume);
    return material_of(self.shape, hit->triangle);
}

const char *wc_shape_material(const wc_frame *frame, const wc_shape *shape, uint32_t triangle)
{
    return material_of(shape ? wc_frame_at(frame, shape->data) : NULL, triangle);
}

const char *wc_view_hit_material(wc_view *view, const wc_hit *hit)
{
    const wc_frame *frame = NULL;
    if (view)
        wc_view_take(view->probe, &frame);
    const char *name = wc_hit_material(frame, hit);
    /* The probe itself holds its newest frame until its next take. */
    wc_frame_release(frame);
    return name;
}
