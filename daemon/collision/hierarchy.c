#include "collision/hierarchy.h"

#include <assert.h>
#include <string.h>

enum {
    MAX_BINS = 16,
    NODE_ALIGNMENT = 32,
    /* From here down, ranges are halved whatever their shape, which divides 2^28 items in ten levels more. */
    HALVING_DEPTH = NODE_MAX_DEPTH - 12,
};

struct range {
    struct item *items;
    uint32_t count;
    struct extent extent;
    struct extent centres; /* doubled, as item_centre() gives them */
};

/* Takes a centre to its bin on each axis. */
struct binning {
    float4 start, scale;
    int count;
};

struct bins {
    struct extent extents[MAX_BINS][3];
    int4 counts[MAX_BINS];
};

struct cut {
    int axis; /* -1 where no cut parts the items */
    int bin;  /* the first on the far side */
};

static float4 item_centre(const struct item *item)
{
    return item->extent.min + item->extent.max;
}

static struct range range_empty(struct item *items)
{
    return (struct range){items, 0, extent_empty(), extent_empty()};
}

static inline void range_cover(struct range *range, const struct item *item)
{
    float4 centre = item_centre(item);
    range->extent = extent_join(range->extent, item->extent);
    range->centres = extent_join(range->centres, (struct extent){centre, centre});
}

static struct range range_measure(struct item *items, uint32_t count)
{
    struct range range = range_empty(items);
    for (; range.count < count; range.count++)
        range_cover(&range, &items[range.count]);
    return range;
}

static struct binning binning_for(const struct range *range)
{
    int count = (int)min_u64(MAX_BINS, 4 + range->count / 8);
    float4 size = range->centres.max - range->centres.min;
    float4 scale = float4_all((float)count * 0.999F) / float4_max(size, float4_all(1e-20F));
    return (struct binning){range->centres.min, scale, count};
}

static inline int4 bin_of(const struct binning *binning, const struct item *item)
{
    return __builtin_convertvector((item_centre(item) - binning->start) * binning->scale, int4);
}

static void fill_bins(struct bins *bins, const struct binning *binning, const struct range *range)
{
    for (int bin = 0; bin < binning->count; bin++) {
        bins->extents[bin][0] = bins->extents[bin][1] = bins->extents[bin][2] = extent_empty();
        bins->counts[bin] = (int4){0};
    }
    for (uint32_t i = 0; i < range->count; i++) {
        struct extent extent = range->items[i].extent;
        int4 bin = bin_of(binning, &range->items[i]);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            bins->extents[bin[axis]][axis] = extent_join(bins->extents[bin[axis]][axis], extent);
            bins->counts[bin[axis]][axis]++;
        }
    }
}

/* One side of a cut, on all three axes at once. */
struct side {
    struct extent extents[3];
    int4 counts;
};

/* Adds a bin to the side, and returns its area times its leaves: NaN on an axis where it is still empty. */
static inline float4 side_grow(struct side *side, const struct bins *bins, int bin, int leaf_shift)
{
    float4 areas = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        side->extents[axis] = extent_join(side->extents[axis], bins->extents[bin][axis]);
        areas[axis] = extent_area(side->extents[axis]);
    }
    side->counts += bins->counts[bin];
    return areas * __builtin_convertvector((side->counts + ((1 << leaf_shift) - 1)) >> leaf_shift, float4);
}

static struct cut cheapest_cut(const struct bins *bins, int bin_count, int leaf_shift)
{
    struct side far = {{extent_empty(), extent_empty(), extent_empty()}, {0}};
    struct side near = far;
    float4 far_costs[MAX_BINS];
    for (int bin = bin_count - 1; bin > 0; bin--)
        far_costs[bin] = side_grow(&far, bins, bin, leaf_shift);

    float4 best_costs = float4_all(INFINITY);
    int4 best_bins = {0};
    for (int bin = 1; bin < bin_count; bin++) {
        float4 costs = side_grow(&near, bins, bin - 1, leaf_shift) + far_costs[bin];
        int4 better = costs < best_costs;
        best_costs = (float4)((better & (int4)costs) | (~better & (int4)best_costs));
        best_bins = (better & bin) | (~better & best_bins);
    }
    int axis = best_costs[1] < best_costs[0];
    axis = best_costs[2] < best_costs[axis] ? 2 : axis;
    return (struct cut){best_bins[axis] ? axis : -1, best_bins[axis]};
}

/* Returns how many items lie on the near side. It does not branch on them, as that could not be predicted. */
static uint32_t partition(const struct range *range, const struct binning *binning, struct cut cut)
{
    struct item *items = range->items;
    float start = binning->start[cut.axis];
    float scale = binning->scale[cut.axis];
    uint32_t near_count = 0;
    for (uint32_t i = 0; i < range->count; i++) {
        float centre = items[i].extent.min[cut.axis] + items[i].extent.max[cut.axis];
        struct item item = items[i];
        items[i] = items[near_count];
        items[near_count] = item;
        near_count += (centre - start) * scale < (float)cut.bin;
    }
    return near_count;
}

/* Leaves the near side in `range`, and returns the far side. Neither is empty. */
static struct range split(struct range *range, int leaf_shift, bool halve)
{
    uint32_t near_count = 0;
    if (!halve) {
        struct binning binning = binning_for(range);
        struct bins bins;
        fill_bins(&bins, &binning, range);
        struct cut cut = cheapest_cut(&bins, binning.count, leaf_shift);
        near_count = cut.axis < 0 ? 0 : partition(range, &binning, cut);
    }
    if (near_count == 0 || near_count == range->count)
        near_count = range->count / 2;
    struct range far = range_measure(range->items + near_count, range->count - near_count);
    *range = range_measure(range->items, near_count);
    return far;
}

/* A leaf holds up to 1 << this many items. */
static int leaf_shift_of(const struct hierarchy *hierarchy)
{
    return hierarchy->store_leaf ? __builtin_ctz(LEAF_MAX_QUADS) : 0;
}

/* Splits the largest part again and again, until the node is full or only leaves are left. Returns their number. */
static uint32_t divide(const struct hierarchy *hierarchy, const struct range *range, bool halve,
                       struct range parts[NODE_WIDTH])
{
    int leaf_shift = leaf_shift_of(hierarchy);
    if (range->count == 0 || (leaf_shift == 0 && range->count <= NODE_WIDTH)) {
        for (uint32_t i = 0; i < range->count; i++)
            parts[i] = range_measure(range->items + i, 1);
        return range->count;
    }
    /* Pieces that fit in one node stay together: the patches of a height grid then take a third of the nodes. */
    uint32_t most_unsplit = leaf_shift == 0 && !hierarchy->whole_items ? NODE_WIDTH : 1U << leaf_shift;
    parts[0] = *range;
    uint32_t count = 1;
    for (; count < NODE_WIDTH; count++) {
        struct range *largest = NULL;
        float largest_size = -1;
        for (uint32_t i = 0; i < count; i++) {
            float size = halve ? (float)parts[i].count : extent_area(parts[i].extent);
            if (parts[i].count > most_unsplit && size > largest_size) {
                largest = &parts[i];
                largest_size = size;
            }
        }
        if (!largest)
            break;
        parts[count] = split(largest, leaf_shift, halve);
    }
    return count;
}

/* A search that takes any hit tries children in their order, so first come those with the most area for their work. */
static void sort_parts(struct range *parts, uint32_t count)
{
    float keys[NODE_WIDTH];
    for (uint32_t i = 0; i < count; i++) {
        struct range part = parts[i];
        float key = extent_area(part.extent) / (float)part.count;
        uint32_t at = i;
        for (; at > 0 && keys[at - 1] < key; at--) {
            keys[at] = keys[at - 1];
            parts[at] = parts[at - 1];
        }
        keys[at] = key;
        parts[at] = part;
    }
}

static struct extent true_extent(const struct hierarchy *hierarchy, const struct range *range)
{
    if (!hierarchy->whole_items)
        return range->extent;
    struct extent extent = extent_empty();
    for (uint32_t i = 0; i < range->count; i++)
        extent = extent_join(extent, hierarchy->whole_items[item_number(&range->items[i])].extent);
    return extent;
}

static void set_bounds(struct node_record *node, uint32_t slot, struct extent extent)
{
    float4 min = extent.min - float4_max(extent.min, -extent.min) * NODE_SLACK;
    float4 max = extent.max + float4_max(extent.max, -extent.max) * NODE_SLACK;
    for (int k = 0; k < 3; k++) {
        node->bounds[k][slot] = min[k];
        node->bounds[k + 3][slot] = max[k];
    }
}

static void clear_node(struct node_record *node)
{
    for (int k = 0; k < 6; k++) {
        for (int slot = 0; slot < NODE_WIDTH; slot++)
            node->bounds[k][slot] = INFINITY;
    }
    memset(node->children, 0, sizeof node->children);
}

static uint32_t add_node(struct hierarchy *hierarchy)
{
    uint64_t offset = round_up(hierarchy->used_bytes, NODE_ALIGNMENT);
    memset(hierarchy->block + hierarchy->used_bytes, 0, offset - hierarchy->used_bytes);
    hierarchy->used_bytes = offset + sizeof(struct node_record);
    return (uint32_t)offset;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than NODE_MAX_DEPTH
static void build_node(struct hierarchy *hierarchy, struct node_record *node, const struct range *range, int depth)
{
    assert(depth < NODE_MAX_DEPTH);
    struct range parts[NODE_WIDTH];
    uint32_t count = divide(hierarchy, range, depth >= HALVING_DEPTH, parts);
    sort_parts(parts, count);

    /* A node's children lie side by side, so that a ray that visits several touches few pages. */
    clear_node(node);
    for (uint32_t slot = 0; slot < count; slot++) {
        const struct range *part = &parts[slot];
        set_bounds(node, slot, true_extent(hierarchy, part));
        if (part->count > 1U << leaf_shift_of(hierarchy))
            node->children[slot] = add_node(hierarchy);
        else if (hierarchy->store_leaf)
            node->children[slot] = hierarchy->store_leaf(hierarchy, part->items, part->count);
        else
            node->children[slot] = item_number(part->items) << CHILD_COUNT_BITS | 1;
    }
    for (uint32_t slot = 0; slot < count; slot++) {
        if (!(node->children[slot] & CHILD_COUNT_MASK))
            build_node(hierarchy, (void *)(hierarchy->block + node->children[slot]), &parts[slot], depth + 1);
    }
}

uint64_t hierarchy_max_bytes(uint64_t item_count)
{
    /* The worst is a chain of full nodes, each with seven more that hold two items: eight nodes for 14 items. */
    return (item_count * 4 / 7 + 1) * (sizeof(struct node_record) + NODE_ALIGNMENT);
}

void hierarchy_build(struct hierarchy *hierarchy, struct node_record *root, struct item *items, uint32_t count)
{
    struct range all = range_measure(items, count);
    build_node(hierarchy, root, &all, 0);
}
