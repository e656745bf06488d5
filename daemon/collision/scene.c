#include "collision/scene.h"

#include <string.h>

#include "base/memory.h"
#include "collision/hierarchy.h"

/* Rounding to floats may shrink it by less than NODE_SLACK gives back. */
static struct item item_of_box(const struct box *box, uint32_t number)
{
    struct extent extent = {{0}, {0}};
    for (int k = 0; k < 3; k++) {
        extent.min[k] = (float)box->min[k];
        extent.max[k] = (float)box->max[k];
    }
    return item_new(extent, number);
}

static bool covers_space(const struct box *box)
{
    return box->min[0] <= box->max[0] && box->min[1] <= box->max[1] && box->min[2] <= box->max[2];
}

static void add_trees(struct hierarchy *hierarchy, struct item *items, const struct scene_entry *entries, size_t count,
                      const unsigned char *arena)
{
    struct scene_record *scene = (void *)hierarchy->block;
    wc_ref *trees = (void *)(hierarchy->block + hierarchy->used_bytes);
    scene->trees_offset = (uint32_t)hierarchy->used_bytes;
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].tree)
            continue;
        const struct tree_record *tree = (const void *)(arena + entries[i].tree);
        struct box box = box_from_bounds(tree->bounds, tree->origin);
        items[scene->tree_count] = item_of_box(&box, scene->tree_count);
        trees[scene->tree_count++] = entries[i].tree;
    }
    hierarchy->used_bytes += scene->tree_count * sizeof *trees;
    hierarchy_build(hierarchy, &scene->trees, items, scene->tree_count);
}

static void add_missing(struct hierarchy *hierarchy, struct item *items, const struct scene_entry *entries,
                        size_t count)
{
    struct scene_record *scene = (void *)hierarchy->block;
    struct box *boxes = (void *)(hierarchy->block + hierarchy->used_bytes);
    scene->missing_offset = (uint32_t)hierarchy->used_bytes;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].tree || !covers_space(&entries[i].box))
            continue;
        items[scene->missing_count] = item_of_box(&entries[i].box, scene->missing_count);
        boxes[scene->missing_count++] = entries[i].box;
    }
    hierarchy->used_bytes += scene->missing_count * sizeof *boxes;
    hierarchy_build(hierarchy, &scene->missing, items, scene->missing_count);
}

uint64_t scene_bytes(size_t count)
{
    return round_up(sizeof(struct scene_record) + count * sizeof(struct box) + hierarchy_max_bytes(count), 64);
}

void scene_build(void *at, const struct scene_entry *entries, size_t count, const void *arena)
{
    *(struct scene_record *)at = (struct scene_record){0};
    struct hierarchy hierarchy = {.block = at, .used_bytes = sizeof(struct scene_record)};
    struct item *items = memory_resize(NULL, count + 1, sizeof *items);
    add_trees(&hierarchy, items, entries, count, arena);
    add_missing(&hierarchy, items, entries, count);
    free(items);
}
