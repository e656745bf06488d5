#include "providers/file/hierarchy.h"

#include "geometry/detail.h"

_Static_assert((int)DRFT_MAX_CHILDREN <= (int)CELL_MAX_CHILDREN, "a node is a cell");

const struct drft_chunk *hierarchy_chunk(const struct drft_file *file)
{
    return drft_table_find(&file->table, "WCHI", 0);
}

static struct box box_of(const struct drft_file *file, uint32_t number)
{
    return number & DRFT_CHILD_IS_NODE ? file->groups.boxes[number & ~DRFT_CHILD_IS_NODE]
                                       : drft_region_box(file, number);
}

/* A walk passes by all that is below a box, so a group's box is not trusted to contain its children's. */
static void find_boxes_and_tops(struct drft_file *file)
{
    struct region_groups *groups = &file->groups;
    struct map children = {0};
    groups->boxes = memory_new(groups->count, sizeof *groups->boxes);
    for (uint32_t i = 0; i < groups->count; i++) {
        const struct drft_node *node = &groups->nodes[i];
        groups->boxes[i] = box_from_bounds(node->bounds, file->origin);
        for (uint32_t k = 0; k < node->child_count; k++) {
            struct box box = box_of(file, node->children[k]);
            box_add(&groups->boxes[i], &box);
            map_put_number(&children, node->children[k], 1);
        }
    }
    for (uint32_t i = 0; i < groups->count + file->table.regions.count; i++) {
        uint32_t number = i < groups->count ? DRFT_CHILD_IS_NODE | i : i - groups->count;
        if (!map_get_number(&children, number))
            VECTOR_PUSH(&groups->tops.leaves, (struct boxed){box_of(file, number), number});
    }
    box_bvh_build(&groups->tops);
    map_free(&children);
}

bool hierarchy_open(struct drft_file *file, const void *bytes, struct error *error)
{
    struct region_groups *groups = &file->groups;
    const struct drft_chunk *chunk = hierarchy_chunk(file);
    if (!chunk)
        return true;
    groups->proxies = drft_table_list(&file->table, DRFT_WCPX);
    struct drft_hierarchy read;
    if (!drft_hierarchy_read(&read, bytes, chunk->length, file->table.regions.count, groups->proxies.count, error))
        return drft_blame(chunk, error);
    groups->count = read.node_count;
    groups->nodes = memory_copy(read.nodes, read.node_count * sizeof *read.nodes);
    find_boxes_and_tops(file);
    return true;
}

void hierarchy_free(struct region_groups *groups)
{
    free(groups->nodes);
    free(groups->boxes);
    free((void *)groups->proxies.items);
    box_bvh_free(&groups->tops);
}

struct cell hierarchy_cell(const struct drft_file *file, uint32_t number)
{
    struct cell cell = {.box = box_of(file, number), .slot = number & ~DRFT_CHILD_IS_NODE};
    if (number & DRFT_CHILD_IS_NODE) {
        const struct drft_node *node = &file->groups.nodes[cell.slot];
        cell.number = node->id;
        cell.errors_m = &node->error_m;
        cell.kind = WC_CELL_GROUP;
        cell.level_count = 1;
        cell.flags = CELL_DIVIDES | CELL_GROUP;
    } else {
        const struct drft_region_head *head = &file->catalog.regions[number];
        cell.number = head->id;
        cell.errors_m = head->errors_m;
        cell.kind = WC_CELL_REGION;
        cell.level_count = (uint8_t)head->level_count;
    }
    return cell;
}

size_t hierarchy_children(const struct drft_file *file, const struct cell *group,
                          struct cell children[CELL_MAX_CHILDREN])
{
    const struct drft_node *node = &file->groups.nodes[group->slot];
    for (uint32_t i = 0; i < node->child_count; i++) {
        struct cell *child = &children[i];
        *child = hierarchy_cell(file, node->children[i]);
        child->level_count = levels_under_group(child->errors_m, child->level_count, node->error_m);
    }
    return node->child_count;
}
