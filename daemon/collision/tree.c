/* A block is the shapes' arrays, their records, their first numbers, the tree's record with its parts, and then each
 * part's nodes and leaves. It is built on the heap, in room for the worst case, of which only what is used is touched.
 */
#include "collision/tree.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "collision/shape.h"

/* Well short of NODE_REACH_M. */
#define MAX_ORIGIN_M 1e11

enum {
    KIND_COUNT = 31,
    LEAF_ALIGNMENT = 1 << CHILD_COUNT_BITS,
    TAIL_BYTES = LEAF_MAX_QUADS * sizeof(float), /* for reading the last leaf's rows whole */
};

struct tree {
    unsigned char *block;
    uint64_t bytes;
    uint64_t record_offset;
    wc_shape *shapes; /* whose `data` counts from the block */
    size_t shape_count;
};

struct totals {
    uint64_t shapes, numbers, items, array_bytes;
    uint32_t kinds[2]; /* by enum part_type */
};

static enum part_type part_type_of(uint32_t shape_type)
{
    return shape_type == WC_SHAPE_TRIANGLES ? PART_TRIANGLES : PART_PIECES;
}

static bool add_up(const struct shape_input *shapes, size_t count, struct totals *totals, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct shape_size size;
        if (!shape_measure(&shapes[i], &size, error))
            return FAIL_AT(error, "collision shape %zu", i);
        if (size.numbers == 0)
            continue;
        totals->shapes++;
        totals->numbers += size.numbers;
        totals->items += size.items;
        totals->array_bytes += size.bytes;
        totals->kinds[part_type_of(shapes[i].type)] |= shapes[i].kind;
        if (totals->numbers > TREE_MAX_PRIMITIVES || totals->array_bytes > GIB)
            return FAIL(error, "a cell's collision is over the limit of %d triangles or 1 GiB; use smaller regions",
                        TREE_MAX_PRIMITIVES);
    }
    return true;
}

static uint32_t store_quads(struct hierarchy *hierarchy, const struct item *items, uint32_t count)
{
    const struct tree_record *record = (const void *)hierarchy->block;
    uint64_t offset = hierarchy->used_bytes;
    hierarchy->used_bytes += round_up(sizeof(float) * QUAD_ROWS * count, LEAF_ALIGNMENT);
    memset(hierarchy->block + hierarchy->used_bytes - LEAF_ALIGNMENT, 0, LEAF_ALIGNMENT);
    float *rows = (void *)(hierarchy->block + offset);
    uint32_t *numbers = (void *)(rows + (size_t)(QUAD_ROWS - 1) * count);
    for (size_t i = 0; i < count; i++) {
        uint32_t face;
        const float *corners[4];
        const struct shape_record *shape = shape_of_number(record, item_number(&items[i]), &face);
        numbers[i] = item_number(&items[i]) | (shape_quad(shape, face, corners) ? QUAD_IS_PAIR : 0);
#pragma GCC unroll 12
        for (size_t row = 0; row < QUAD_ROWS - 1; row++)
            rows[row * count + i] = corners[row / 3][row % 3];
    }
    return (uint32_t)offset | count;
}

static struct tree_record *record_of(const struct tree *tree)
{
    return (void *)(tree->block + tree->record_offset);
}

/* Writes the record, with `part_count` still 0, and all that belongs to the shapes. */
static bool store_shapes(struct tree *tree, const double origin[3], const struct shape_input *shapes, size_t count,
                         const struct totals *totals, struct error *error)
{
    size_t parts = (totals->kinds[PART_TRIANGLES] != 0) + (size_t)__builtin_popcount(totals->kinds[PART_PIECES]);
    uint64_t firsts_offset = round_up(totals->shapes * sizeof(uint32_t), 8);
    uint64_t shapes_offset = firsts_offset + totals->shapes * sizeof(struct shape_record);
    tree->record_offset = round_up(totals->array_bytes + shapes_offset, 64);
    tree->bytes = tree->record_offset + sizeof(struct tree_record) + parts * sizeof(struct part_record);
    memset(tree->block + totals->array_bytes, 0, tree->bytes - totals->array_bytes);
    struct tree_record *record = record_of(tree);
    memcpy(record->origin, origin, sizeof record->origin);
    record->shape_count = (uint32_t)totals->shapes;
    record->firsts_offset = (uint32_t)firsts_offset;
    record->shapes_offset = (uint32_t)shapes_offset;

    uint32_t *firsts = (void *)((char *)record - firsts_offset);
    struct shape_record *records = (void *)((char *)record - shapes_offset);
    unsigned char *at = tree->block;
    uint32_t number = 0;
    for (size_t i = 0; i < count; i++) {
        struct shape_size size;
        if (!shape_measure(&shapes[i], &size, error) || size.numbers == 0)
            continue;
        struct shape_record *stored = &records[tree->shape_count];
        if (!shape_store(&shapes[i], stored, &at, error))
            return FAIL_AT(error, "collision shape %zu", i);
        firsts[tree->shape_count] = number;
        number += (uint32_t)size.numbers;
        tree->shapes[tree->shape_count++] = (wc_shape){
            .id = stored->id,
            .owner_id = stored->owner_id,
            .origin = {origin[0], origin[1], origin[2]},
            .type = stored->type,
            .kind = stored->kind,
            .data = (wc_ref)((unsigned char *)stored - tree->block),
        };
    }
    memset(at, 0, totals->array_bytes - (size_t)(at - tree->block)); /* hulls have fewer faces than they might */
    return true;
}

/* Builds the hierarchy over the shapes of some kinds and one type, and measures them. Returns their extent. */
static struct extent add_part(struct tree *tree, uint32_t kinds, enum part_type type, struct item *items)
{
    struct tree_record *record = record_of(tree);
    const uint32_t *firsts = (const void *)((char *)record - record->firsts_offset);
    struct extent whole = extent_empty();
    uint32_t count = 0;
    for (size_t i = 0; i < tree->shape_count; i++) {
        wc_shape *shape = &tree->shapes[i];
        if (!(shape->kind & kinds) || part_type_of(shape->type) != type)
            continue;
        struct extent extent = extent_empty();
        count += shape_items((const void *)(tree->block + shape->data), firsts[i], items + count, &extent);
        extent_store(extent, shape->bounds);
        whole = extent_join(whole, extent);
    }
    struct part_record *part = &record->parts[record->part_count++];
    part->kinds = kinds;
    part->type = type;
    struct hierarchy hierarchy = {.block = (void *)record,
                                  .used_bytes = tree->bytes - tree->record_offset,
                                  .store_leaf = type == PART_TRIANGLES ? store_quads : NULL};
    hierarchy_build(&hierarchy, &part->root, items, count);
    tree->bytes = tree->record_offset + hierarchy.used_bytes;
    return whole;
}

static void pad_block(struct tree *tree, uint64_t least_bytes)
{
    uint64_t bytes = round_up(tree->bytes + least_bytes, 64);
    memset(tree->block + tree->bytes, 0, bytes - tree->bytes);
    tree->bytes = bytes;
}

/* Triangles of all kinds share a part, since a ray pays for each part that it enters and most take every kind. */
static void add_parts(struct tree *tree, const struct totals *totals, struct item *items)
{
    struct extent extent = extent_empty();
    pad_block(tree, 0);
    if (totals->kinds[PART_TRIANGLES])
        extent = add_part(tree, totals->kinds[PART_TRIANGLES], PART_TRIANGLES, items);
    for (int bit = 0; bit < KIND_COUNT; bit++) {
        if (totals->kinds[PART_PIECES] & 1U << bit)
            extent = extent_join(extent, add_part(tree, 1U << bit, PART_PIECES, items));
    }
    extent_store(extent, record_of(tree)->bounds);
    pad_block(tree, TAIL_BYTES);
}

static uint64_t most_bytes(const struct totals *totals)
{
    uint64_t fixed = sizeof(struct tree_record) + sizeof(struct part_record) * (1 + KIND_COUNT) + 512;
    uint64_t shapes = totals->shapes * (sizeof(uint32_t) + sizeof(struct shape_record)) + totals->array_bytes;
    uint64_t leaves = totals->items * round_up(QUAD_ROWS * sizeof(float), LEAF_ALIGNMENT);
    return fixed + shapes + leaves + hierarchy_max_bytes(totals->items);
}

static bool build_block(struct tree *tree, const double origin[3], const struct shape_input *shapes, size_t count,
                        const struct totals *totals, struct error *error)
{
    struct item *items = malloc(totals->items * sizeof *items);
    tree->shapes = calloc(totals->shapes, sizeof *tree->shapes);
    tree->block = malloc(most_bytes(totals));
    bool built = (items && tree->shapes && tree->block) ||
                 FAIL(error, "out of memory for the collision of %" PRIu64 " triangles", totals->numbers);
    built = built && store_shapes(tree, origin, shapes, count, totals, error);
    if (built)
        add_parts(tree, totals, items);
    free(items);
    return built;
}

struct tree *tree_build(const double origin[3], const struct shape_input *shapes, size_t count, struct error *error)
{
    if (!(fabs(origin[0]) <= MAX_ORIGIN_M && fabs(origin[1]) <= MAX_ORIGIN_M && fabs(origin[2]) <= MAX_ORIGIN_M)) {
        error_set(error, "the collision's origin is not within %g m of the world's", MAX_ORIGIN_M);
        return NULL;
    }
    struct totals totals = {0};
    if (!add_up(shapes, count, &totals, error))
        return NULL;
    struct tree *tree = NEW(struct tree);
    if (totals.shapes > 0 && !build_block(tree, origin, shapes, count, &totals, error)) {
        tree_free(tree);
        return NULL;
    }
    return tree;
}

uint64_t tree_bytes(const struct tree *tree)
{
    return tree->bytes;
}

size_t tree_shape_count(const struct tree *tree)
{
    return tree->shape_count;
}

wc_ref tree_write(const struct tree *tree, void *at, wc_ref ref, wc_shape *shapes)
{
    if (tree->shape_count == 0)
        return 0;
    memcpy(at, tree->block, tree->bytes);
    for (size_t i = 0; i < tree->shape_count; i++) {
        shapes[i] = tree->shapes[i];
        shapes[i].data += ref;
    }
    return ref + tree->record_offset;
}

void tree_free(struct tree *tree)
{
    if (!tree)
        return;
    free(tree->block);
    free(tree->shapes);
    free(tree);
}
