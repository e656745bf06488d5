#include "drft/hierarchy.h"

#include <math.h>

#include "base/map.h"
#include "base/memory.h"
#include "drft/cursor.h"
#include "drft/rules.h"
#include "geometry/mesh_block.h"

_Static_assert(sizeof(struct drft_node) == 80, "as in the file");

struct tree_check {
    const struct drft_node *nodes;
    uint32_t region_count, proxy_count;
    struct map children, proxies, ids; /* sets of what has been named */
    struct map depths;                 /* by node */
    struct error *error;
};

static bool name_once(struct map *named, uint32_t number, const char *what, struct error *error)
{
    if (map_get_number(named, number))
        return FAIL(error, "its %s is named twice", what);
    map_put_number(named, number, 1);
    return true;
}

static bool check_children(struct tree_check *check, uint32_t index)
{
    const struct drft_node *node = &check->nodes[index];
    if (node->child_count < 1 || node->child_count > DRFT_MAX_CHILDREN)
        return FAIL(check->error, "has %u children, and must have 1 to %d", node->child_count, DRFT_MAX_CHILDREN);
    uint64_t depth = 0;
    for (uint32_t i = 0; i < node->child_count; i++) {
        bool is_node = node->children[i] & DRFT_CHILD_IS_NODE;
        uint32_t child = node->children[i] & ~DRFT_CHILD_IS_NODE;
        if (child >= (is_node ? index : check->region_count))
            return FAIL(check->error, "its child %u is not %s", i, is_node ? "an earlier node" : "a region");
        if (!name_once(&check->children, node->children[i], "child", check->error))
            return false;
        depth = max_u64(depth, is_node ? map_get_number(&check->depths, child) : 0);
    }
    map_put_number(&check->depths, index, depth + 1);
    return depth < DRFT_MAX_NODE_DEPTH || FAIL(check->error, "is more than %d nodes deep", DRFT_MAX_NODE_DEPTH);
}

static bool check_node(struct tree_check *check, uint32_t index)
{
    const struct drft_node *node = &check->nodes[index];
    if (!check_finite(node->bounds, 2, 3, "corner", 0, check->error))
        return false;
    for (int k = 0; k < 3; k++)
        if (node->bounds[k] > node->bounds[k + 3])
            return FAIL(check->error, "its bounds are inside out");
    if (!isfinite(node->error_m) || node->error_m < 0)
        return FAIL(check->error, "has an error of %g m, which is negative or not finite", node->error_m);
    for (int kind = 0; kind < DRFT_PROXY_KINDS; kind++) {
        uint32_t proxy = node->proxies[kind];
        if (proxy != DRFT_NO_PROXY && proxy >= check->proxy_count)
            return FAIL(check->error, "names proxy %u of %u", proxy, check->proxy_count);
        if (proxy != DRFT_NO_PROXY && !name_once(&check->proxies, proxy, "proxy", check->error))
            return false;
    }
    return name_once(&check->ids, node->id, "id", check->error) && check_children(check, index);
}

bool drft_hierarchy_read(struct drft_hierarchy *hierarchy, const void *bytes, size_t length, uint32_t region_count,
                         uint32_t proxy_count, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    *hierarchy = (struct drft_hierarchy){0};
    uint32_t version, count;
    if (!cursor_u32(&cursor, &version, "version"))
        return false;
    if (version > DRFT_HIERARCHY_VERSION)
        return true;
    if (!cursor_u32(&cursor, &count, "node count"))
        return false;
    struct tree_check check = {.nodes = cursor_take(&cursor, count, sizeof *check.nodes, "nodes"),
                               .region_count = region_count,
                               .proxy_count = proxy_count,
                               .error = error};
    bool sound = check.nodes != NULL;
    for (uint32_t i = 0; sound && i < count; i++)
        sound = check_node(&check, i) || FAIL_AT(error, "node %u", i);
    map_free(&check.children);
    map_free(&check.proxies);
    map_free(&check.ids);
    map_free(&check.depths);
    if (sound)
        *hierarchy = (struct drft_hierarchy){check.nodes, count};
    return sound;
}

wc_material drft_proxy_material(const struct drft_node *node, enum drft_proxy kind)
{
    wc_material material = material_default();
    material.color[0] = material.color[1] = material.color[2] = 1;
    material.metallic_scale = 0;
    material.flags = node->flags & DRFT_NODE_DOUBLE_SIDED ? WC_MATERIAL_DOUBLE_SIDED : 0;
    if (kind == DRFT_PROXY_BLENDED)
        material.flags = WC_MATERIAL_BLEND | WC_MATERIAL_DOUBLE_SIDED;
    return material;
}

struct drft_chunks drft_table_list(const struct drft_table *table, uint32_t code)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < table->header.chunk_count; i++)
        count += table->chunks[i].code == code;
    struct drft_chunks list = {memory_new(count, sizeof(const struct drft_chunk *)), 0};
    for (uint32_t i = 0; list.count < count; i++)
        if (table->chunks[i].code == code)
            list.items[list.count++] = &table->chunks[i];
    return list;
}
