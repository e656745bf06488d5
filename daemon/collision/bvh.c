#include "collision/bvh.h"

#include <assert.h>
#include <string.h>

enum {
    MAX_BINS = 16,
    NODE_ALIGNMENT = 32,
    /* From here down, ranges are halved whatever their shape, which divides 2^28 items in ten levels more. */
    HALVING_DEPTH = NODE_MAX_DEPTH - 12,
};

struct bvh_range {
    struct bvh_item *items;
    uint32_t count;
    struct aabb extent;
    struct aabb centres; /* doubled, as item_centre() gives them */
};

/* Takes a centre to its bin on each axis. */
struct binning {
    float4 start, scale;
    int count;
};

struct bvh_bins {
    struct aabb extents[MAX_BINS][3];
    int4 counts[MAX_BINS];
};

struct bvh_split {
    int axis; /* -1 where no cut parts the items */
    int bin;  /* the first on the far side */
};

static float4 item_centre(const struct bvh_item *item)
{
    return item->extent.min + item->extent.max;
}

static struct bvh_range range_empty(struct bvh_item *items)
{
    return (struct bvh_range){items, 0, aabb_empty(), aabb_empty()};
}

static inline void range_cover(struct bvh_range *range, const struct bvh_item *item)
{
    float4 centre = item_centre(item);
    range->extent = aabb_join(range->extent, item->extent);
    range->centres = aabb_join(range->centres, (struct aabb){centre, centre});
}

static struct bvh_range range_measure(struct bvh_item *items, uint32_t count)
{
    struct bvh_range range = range_empty(items);
    for (; range.count < count; range.count++)
        range_cover(&range, &items[range.count]);
    return range;
}

static struct binning binning_for(const struct bvh_range *range)
{
    int count = (int)min_u64(MAX_BINS, 4 + range->count / 8);
    float4 size = range->centres.max - range->centres.min;
    float4 scale = float4_all((float)count * 0.999F) / float4_max(size, float4_all(1e-20F));
    return (struct binning){range->centres.min, scale, count};
}

static inline int4 bin_of(const struct binning *binning, const struct bvh_item *item)
{
    return __builtin_convertvector((item_centre(item) - binning->start) * binning->scale, int4);
}

static void fill_bins(struct bvh_bins *bins, const struct binning *binning, const struct bvh_range *range)
{
    for (int bin = 0; bin < binning->count; bin++) {
        bins->extents[bin][0] = bins->extents[bin][1] = bins->extents[bin][2] = aabb_empty();
        bins->counts[bin] = (int4){0};
    }
    for (uint32_t i = 0; i < range->count; i++) {
        struct aabb extent = range->items[i].extent;
        int4 bin = bin_of(binning, &range->items[i]);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            bins->extents[bin[axis]][axis] = aabb_join(bins->extents[bin[axis]][axis], extent);
            bins->counts[bin[axis]][axis]++;
        }
    }
}

/* One side of a cut, on all three axes at once. */
struct split_side {
    struct aabb extents[3];
    int4 counts;
};

/* Adds a bin to the side, and returns its area times its leaves: NaN on an axis where it is still empty. */
static inline float4 side_grow(struct split_side *side, const struct bvh_bins *bins, int bin, int leaf_shift)
{
    float4 areas = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        side->extents[axis] = aabb_join(side->extents[axis], bins->extents[bin][axis]);
        areas[axis] = aabb_area(side->extents[axis]);
    }
    side->counts += bins->counts[bin];
    return areas * __builtin_convertvector((side->counts + ((1 << leaf_shift) - 1)) >> leaf_shift, float4);
}

static struct bvh_split cheapest_cut(const struct bvh_bins *bins, int bin_count, int leaf_shift)
{
    struct split_side far = {{aabb_empty(), aabb_empty(), aabb_empty()}, {0}};
    struct split_side near = far;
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
    return (struct bvh_split){best_bins[axis] ? axis : -1, best_bins[axis]};
}

/* Returns how many items lie on the near side. It does not branch on them, as that could not be predicted. */
static uint32_t partition(const struct bvh_range *range, const struct binning *binning, struct bvh_split cut)
{
    struct bvh_item *items = range->items;
    float start = binning->start[cut.axis];
    float scale = binning->scale[cut.axis];
    uint32_t near_count = 0;
    for (uint32_t i = 0; i < range->count; i++) {
        float centre = items[i].extent.min[cut.axis] + items[i].extent.max[cut.axis];
        struct bvh_item item = items[i];
        items[i] = items[near_count];
        items[near_count] = item;
        near_count += (centre - start) * scale < (float)cut.bin;
    }
    return near_count;
}

/* Leaves the near side in `range`, and returns the far side. Neither is empty. */
static struct bvh_range split(struct bvh_range *range, int leaf_shift, bool halve)
{
    uint32_t near_count = 0;
    if (!halve) {
        struct binning binning = binning_for(range);
        struct bvh_bins bins;
        fill_bins(&bins, &binning, range);
        struct bvh_split cut = cheapest_cut(&bins, binning.count, leaf_shift);
        near_count = cut.axis < 0 ? 0 : partition(range, &binning, cut);
    }
    if (near_count == 0 || near_count == range->count)
        near_count = range->count / 2;
    struct bvh_range far = range_measure(range->items + near_count, range->count - near_count);
    *range = range_measure(range->items, near_count);
    return far;
}

/* A leaf holds up to 1 << this many items. */
static int leaf_shift_of(const struct bvh_builder *builder)
{
    return builder->store_leaf ? __builtin_ctz(LEAF_MAX_QUADS) : 0;
}

/* Splits the largest part again and again, until the node is full or only leaves are left. Returns their number. */
static uint32_t divide(const struct bvh_builder *builder, const struct bvh_range *range, bool halve,
                       struct bvh_range parts[NODE_WIDTH])
{
    int leaf_shift = leaf_shift_of(builder);
    if (range->count == 0 || (leaf_shift == 0 && range->count <= NODE_WIDTH)) {
        for (uint32_t i = 0; i < range->count; i++)
            parts[i] = range_measure(range->items + i, 1);
        return range->count;
    }
    /* Pieces that fit in one node stay together: the patches of a height grid then take a third of the nodes. */
    uint32_t most_unsplit = leaf_shift == 0 && !builder->whole_items ? NODE_WIDTH : 1U << leaf_shift;
    parts[0] = *range;
    uint32_t count = 1;
    for (; count < NODE_WIDTH; count++) {
        struct bvh_range *largest = NULL;
        float largest_size = -1;
        for (uint32_t i = 0; i < count; i++) {
            float size = halve ? (float)parts[i].count : aabb_area(parts[i].extent);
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
static void sort_parts(struct bvh_range *parts, uint32_t count)
{
    float keys[NODE_WIDTH];
    for (uint32_t i = 0; i < count; i++) {
        struct bvh_range part = parts[i];
        float key = aabb_area(part.extent) / (float)part.count;
        uint32_t at = i;
        for (; at > 0 && keys[at - 1] < key; at--) {
            keys[at] = keys[at - 1];
            parts[at] = parts[at - 1];
        }
        keys[at] = key;
        parts[at] = part;
    }
}

static struct aabb true_extent(const struct bvh_builder *builder, const struct bvh_range *range)
{
    if (!builder->whole_items)
        return range->extent;
    struct aabb extent = aabb_empty();
    for (uint32_t i = 0; i < range->count; i++)
        extent = aabb_join(extent, builder->whole_items[item_number(&range->items[i])].extent);
    return extent;
}

static void set_bounds(struct node_record *node, uint32_t slot, struct aabb extent)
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

static uint32_t add_node(struct bvh_builder *builder)
{
    uint64_t offset = round_up(builder->used_bytes, NODE_ALIGNMENT);
    memset(builder->block + builder->used_bytes, 0, offset - builder->used_bytes);
    builder->used_bytes = offset + sizeof(struct node_record);
    return (uint32_t)offset;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than NODE_MAX_DEPTH
static void build_node(struct bvh_builder *builder, struct node_record *node, const struct bvh_range *range, int depth)
{
    assert(depth < NODE_MAX_DEPTH);
    struct bvh_range parts[NODE_WIDTH];
    uint32_t count = divide(builder, range, depth >= HALVING_DEPTH, parts);
    sort_parts(parts, count);

    /* A node's children lie side by side, so that a ray that visits several touches few pages. */
    clear_node(node);
    for (uint32_t slot = 0; slot < count; slot++) {
        const struct bvh_range *part = &parts[slot];
        set_bounds(node, slot, true_extent(builder, part));
        if (part->count > 1U << leaf_shift_of(builder))
            node->children[slot] = add_node(builder);
        else if (builder->store_leaf)
            node->children[slot] = builder->store_leaf(builder, part->items, part->count);
        else
            node->children[slot] = item_number(part->items) << CHILD_COUNT_BITS | 1;
    }
    for (uint32_t slot = 0; slot < count; slot++) {
        if (!(node->children[slot] & CHILD_COUNT_MASK))
            build_node(builder, (void *)(builder->block + node->children[slot]), &parts[slot], depth + 1);
    }
}

uint64_t bvh_max_bytes(uint64_t item_count)
{
    /* The worst is a chain of full nodes, each with seven more that hold two items: eight nodes for 14 items. */
    return (item_count * 4 / 7 + 1) * (sizeof(struct node_record) + NODE_ALIGNMENT);
}

void bvh_build(struct bvh_builder *builder, struct node_record *root, struct bvh_item *items, uint32_t count)
{
    struct bvh_range all = range_measure(items, count);
    build_node(builder, root, &all, 0);
}
