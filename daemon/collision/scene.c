#include "collision/scene.h"

#include <string.h>

#include "base/memory.h"
#include "collision/bvh.h"

/* Rounding to floats may shrink it by less than NODE_SLACK gives back. */
static struct bvh_item item_of_box(const struct scene_record *scene, const struct box *box, uint32_t number)
{
    struct aabb extent = {{0}, {0}};
    for (int k = 0; k < 3; k++) {
        extent.min[k] = (float)(box->min[k] - scene->origin[k]);
        extent.max[k] = (float)(box->max[k] - scene->origin[k]);
    }
    return item_new(extent, number);
}

static bool covers_space(const struct box *box)
{
    return box->min[0] <= box->max[0] && box->min[1] <= box->max[1] && box->min[2] <= box->max[2];
}

static void list_bvhs(struct scene_record *scene, struct bvh_item *items, const struct scene_entry *entries,
                      size_t count, const unsigned char *arena)
{
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].bvh)
            continue;
        const struct cell_bvh_record *bvh = (const void *)(arena + entries[i].bvh);
        /* A file's cells share one origin, which saves a query the work of changing to each. */
        if (scene->bvh_count == 0)
            memcpy(scene->origin, bvh->origin, sizeof scene->origin);
        bool shares = scene->origin[0] == bvh->origin[0] && scene->origin[1] == bvh->origin[1] &&
                      scene->origin[2] == bvh->origin[2];
        struct box box = box_from_bounds(bvh->bounds, bvh->origin);
        items[scene->bvh_count] = item_of_box(scene, &box, scene->bvh_count);
        scene->bvhs[scene->bvh_count++] = entries[i].bvh | (shares ? 0 : CELL_BVH_HAS_OWN_ORIGIN);
    }
}

static void list_missing(struct scene_record *scene, struct bvh_item *items, const struct scene_entry *entries,
                         size_t count)
{
    struct box *boxes = (void *)((char *)scene + scene->missing_offset);
    for (size_t i = 0; i < count; i++) {
        if (entries[i].bvh || !covers_space(&entries[i].box))
            continue;
        uint32_t number = scene->bvh_count + scene->missing_count;
        items[number] = item_of_box(scene, &entries[i].box, number);
        boxes[scene->missing_count++] = entries[i].box;
    }
}

/* Queries start among the cell BVHs, so that is where the BVH has to be good. Sorted by their whole size, the far
 * boxes of missing space would take the top of it. */
static void clip_to_bvhs(const struct scene_record *scene, const struct bvh_item *items, struct bvh_item *clipped)
{
    struct aabb bvhs = aabb_empty();
    for (uint32_t i = 0; i < scene->bvh_count + scene->missing_count; i++) {
        struct aabb extent = items[i].extent;
        if (i < scene->bvh_count) {
            bvhs = aabb_join(bvhs, extent);
        } else if (scene->bvh_count > 0) {
            extent.min = float4_min(float4_max(extent.min, bvhs.min), bvhs.max);
            extent.max = float4_min(float4_max(extent.max, bvhs.min), bvhs.max);
        }
        clipped[i] = item_new(extent, i);
    }
}

uint64_t scene_bytes(size_t count)
{
    return round_up(sizeof(struct scene_record) + count * sizeof(struct box) + bvh_max_bytes(count), 64);
}

void scene_build(void *at, const struct scene_entry *entries, size_t count, const void *arena)
{
    struct scene_record *scene = at;
    *scene = (struct scene_record){0};
    struct bvh_item *items = memory_resize(NULL, 2 * count + 1, sizeof *items);
    list_bvhs(scene, items, entries, count, arena);
    scene->missing_offset = (uint32_t)(sizeof *scene + scene->bvh_count * sizeof(wc_ref));
    list_missing(scene, items, entries, count);
    struct bvh_builder builder = {.block = at,
                                  .used_bytes = scene->missing_offset + scene->missing_count * sizeof(struct box),
                                  .whole_items = items};
    clip_to_bvhs(scene, items, items + count);
    bvh_build(&builder, &scene->root, items + count, scene->bvh_count + scene->missing_count);
    free(items);
}
