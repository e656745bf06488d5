#include "providers/file/model.h"

#include "providers/file/placed_shapes.h"
#include "providers/file/texture_index.h"

static void add_point(struct box *box, const float point[3], const double origin[3])
{
    struct box around =
        box_from_bounds((const float[]){point[0], point[1], point[2], point[0], point[1], point[2]}, origin);
    box_add(box, &around);
}

/* Bounds that say nothing leave the model to be anywhere. */
static struct box declared_box(const struct drft_file *file, const float bounds[6])
{
    bool has_size = false;
    for (int k = 0; k < 3; k++) {
        if (!(bounds[k] <= bounds[k + 3]))
            return box_everywhere();
        has_size |= bounds[k] < bounds[k + 3];
    }
    return has_size ? box_from_bounds(bounds, file->origin) : box_everywhere();
}

static void find_model_box(struct drft_file *file, const struct drft_head *head, const void *hull_bytes)
{
    struct box *box = &file->model_box;
    *box = declared_box(file, head->bounds);
    VECTOR_EACH (leaf, &file->regions.leaves)
        box_add(box, &leaf->box);
    const struct drft_group *group = file->catalog.instances.first;
    for (uint32_t i = 0; i < file->catalog.instances.count; i++, group = drft_group_next(group))
        for (size_t m = 0; m < group->matrix_count; m++)
            add_point(box, &group->matrices[16 * m + 12], file->origin);
    /* Hulls that are damaged fail the cell when it is built, and not the file. */
    struct drft_hulls hulls;
    struct error ignored;
    if (hull_bytes && drft_hulls_read(&hulls, hull_bytes, file->table.hulls->length, &ignored))
        for (size_t i = 0; i < hulls.point_count; i++)
            add_point(box, &hulls.points[3 * i], file->origin);
}

static void find_image_boxes(struct drft_file *file)
{
    if (!file->catalog.is_borrowed)
        drft_catalog_find_uses(&file->catalog);
    file->image_boxes = memory_new(file->table.textures.count, sizeof *file->image_boxes);
    for (uint32_t i = 0; i < file->table.textures.count; i++) {
        const float *bounds = file->catalog.image_uses[i].bounds;
        file->image_boxes[i] = isinf(bounds[0]) ? box_empty() : box_from_bounds(bounds, file->origin);
    }
}

bool drft_model_find(struct drft_file *file, const void *head_bytes, const void *hulls, struct error *error)
{
    struct drft_head head;
    if (!drft_head_read(&head, head_bytes, file->table.head->length, error))
        return drft_blame(file->table.head, error);
    for (uint32_t i = 0; i < file->table.meshes.count; i++)
        if (file->catalog.claims[i].role == DRFT_UNCLAIMED)
            VECTOR_PUSH(&file->loose_meshes, i);
    find_model_box(file, &head, hulls);
    if (file->loose_meshes.count || file->catalog.instances.count || hulls || !file->regions.leaves.count)
        file->source.box = file->model_box;
    VECTOR_EACH (leaf, &file->regions.leaves)
        box_add(&file->source.box, &leaf->box);
    placed_shapes_find(file);
    find_image_boxes(file);
    texture_index_place(file);
    return true;
}
