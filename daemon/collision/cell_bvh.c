/* A block is the materials' names, each shape's arrays and runs of materials, their records, their first numbers, the
 * cell BVH's record with its parts, and then each part's nodes and leaves. It is built on the heap, in room for the
 * worst case, of which only what is used is touched.
 */
#include "collision/cell_bvh.h"

#include <inttypes.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "collision/shape.h"

/* Well short of NODE_REACH_M. */
#define MAX_ORIGIN_M 1e11

enum {
    KIND_COUNT = 31,
    LEAF_ALIGNMENT = 1 << CHILD_COUNT_BITS,
    TAIL_BYTES = LEAF_MAX_QUADS * sizeof(float), /* for reading the last leaf's rows whole */
};

struct cell_bvh {
    unsigned char *block;
    uint64_t bytes;
    uint64_t record_offset;
    wc_shape *shapes; /* whose `data` counts from the block */
    size_t shape_count;
};

struct cell_bvh_totals {
    uint64_t shapes, numbers, items, array_bytes;
    uint64_t name_bytes; /* of the materials */
    struct map names;    /* from a name's address to its offset in the block, plus 1 */
    uint32_t kinds[PART_TYPES];
};

static enum part_type part_type_of(uint32_t shape_type)
{
    return shape_type == WC_SHAPE_TRIANGLES ? PART_TRIANGLES
           : shape_type == WC_SHAPE_PLACED  ? PART_PLACED
                                            : PART_PIECES;
}

/* `whole` is room for the one run of a shape that has one material. */
static const struct material_run *runs_of(const struct shape_input *shape, struct material_run *whole, uint32_t *count)
{
    *whole = (struct material_run){0, shape->material};
    *count = shape->material ? 1 : shape->material_run_count;
    return shape->material ? whole : shape->material_runs;
}

/* Gives each new name its place, and returns the bytes of the shape's materials_record. */
static uint64_t add_up_materials(const struct shape_input *shape, struct cell_bvh_totals *totals)
{
    uint32_t count;
    struct material_run whole;
    const struct material_run *runs = runs_of(shape, &whole, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (map_get_number(&totals->names, (uintptr_t)runs[i].name))
            continue;
        map_put_number(&totals->names, (uintptr_t)runs[i].name, totals->name_bytes + 1);
        totals->name_bytes += strlen(runs[i].name) + 1;
    }
    return count ? round_up(sizeof(struct materials_record) + count * sizeof(struct run_record), 8) : 0;
}

static bool add_up(const struct shape_input *shapes, size_t count, struct cell_bvh_totals *totals, struct error *error)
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
        totals->array_bytes += size.bytes + add_up_materials(&shapes[i], totals);
        totals->kinds[part_type_of(shapes[i].type)] |= shapes[i].kind;
        if (totals->numbers > CELL_BVH_MAX_PRIMITIVES || totals->array_bytes + totals->name_bytes > GIB)
            return FAIL(error, "a cell's collision is over the limit of %d triangles or 1 GiB; use smaller regions",
                        CELL_BVH_MAX_PRIMITIVES);
    }
    totals->array_bytes += round_up(totals->name_bytes, 8);
    return true;
}

static uint32_t store_quads(struct bvh_builder *builder, const struct bvh_item *items, uint32_t count)
{
    const struct cell_bvh_record *record = (const void *)builder->block;
    uint64_t offset = builder->used_bytes;
    builder->used_bytes += round_up(sizeof(float) * QUAD_ROWS * count, LEAF_ALIGNMENT);
    memset(builder->block + builder->used_bytes - LEAF_ALIGNMENT, 0, LEAF_ALIGNMENT);
    float *rows = (void *)(builder->block + offset);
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

static struct cell_bvh_record *record_of(const struct cell_bvh *bvh)
{
    return (void *)(bvh->block + bvh->record_offset);
}

/* Returns the first byte after them. */
static unsigned char *store_names(const struct cell_bvh *bvh, const struct cell_bvh_totals *totals)
{
    memset(bvh->block, 0, round_up(totals->name_bytes, 8));
    MAP_EACH (slot, &totals->names) {
        const char *name = (const char *)(uintptr_t)slot->key; // NOLINT(performance-no-int-to-ptr)
        memcpy(bvh->block + slot->number - 1, name, strlen(name) + 1);
    }
    return bvh->block + round_up(totals->name_bytes, 8);
}

static void store_materials(const struct cell_bvh *bvh, const struct cell_bvh_totals *totals,
                            const struct shape_input *shape, struct shape_record *stored, unsigned char **at)
{
    uint32_t count;
    struct material_run whole;
    const struct material_run *runs = runs_of(shape, &whole, &count);
    if (!count)
        return;
    size_t bytes = round_up(sizeof(struct materials_record) + count * sizeof(struct run_record), 8);
    struct materials_record *materials = memset(*at, 0, bytes);
    materials->run_count = count;
    for (uint32_t i = 0; i < count; i++) {
        assert(i == 0 || runs[i].first > runs[i - 1].first);
        const unsigned char *name = bvh->block + map_get_number(&totals->names, (uintptr_t)runs[i].name) - 1;
        materials->runs[i] = (struct run_record){runs[i].first, (uint32_t)((unsigned char *)stored - name)};
    }
    stored->materials_offset = (uint32_t)((unsigned char *)stored - *at);
    *at += bytes;
}

/* Writes the record, with `part_count` still 0, and all that belongs to the shapes. */
static bool store_shapes(struct cell_bvh *bvh, const double origin[3], const struct shape_input *shapes, size_t count,
                         const struct cell_bvh_totals *totals, struct error *error)
{
    size_t parts = totals->kinds[PART_TRIANGLES] != 0;
    for (enum part_type type = PART_PIECES; type < PART_TYPES; type++)
        parts += (size_t)__builtin_popcount(totals->kinds[type]);
    uint64_t firsts_offset = round_up(totals->shapes * sizeof(uint32_t), 8);
    uint64_t shapes_offset = firsts_offset + totals->shapes * sizeof(struct shape_record);
    bvh->record_offset = round_up(totals->array_bytes + shapes_offset, 64);
    bvh->bytes = bvh->record_offset + sizeof(struct cell_bvh_record) + parts * sizeof(struct part_record);
    memset(bvh->block + totals->array_bytes, 0, bvh->bytes - totals->array_bytes);
    struct cell_bvh_record *record = record_of(bvh);
    memcpy(record->origin, origin, sizeof record->origin);
    record->shape_count = (uint32_t)totals->shapes;
    record->firsts_offset = (uint32_t)firsts_offset;
    record->shapes_offset = (uint32_t)shapes_offset;

    uint32_t *firsts = (void *)((char *)record - firsts_offset);
    struct shape_record *records = (void *)((char *)record - shapes_offset);
    unsigned char *at = store_names(bvh, totals);
    uint32_t number = 0;
    for (size_t i = 0; i < count; i++) {
        struct shape_size size;
        if (!shape_measure(&shapes[i], &size, error) || size.numbers == 0)
            continue;
        struct shape_record *stored = &records[bvh->shape_count];
        if (!shape_store(&shapes[i], stored, &at, error))
            return FAIL_AT(error, "collision shape %zu", i);
        store_materials(bvh, totals, &shapes[i], stored, &at);
        firsts[bvh->shape_count] = number;
        number += (uint32_t)size.numbers;
        bvh->shapes[bvh->shape_count++] = (wc_shape){
            .id = stored->id,
            .owner_id = stored->owner_id,
            .origin = {origin[0], origin[1], origin[2]},
            .type = stored->type,
            .kind = stored->kind,
            .data = (wc_ref)((unsigned char *)stored - bvh->block),
        };
    }
    memset(at, 0, totals->array_bytes - (size_t)(at - bvh->block)); /* hulls have fewer faces than they might */
    return true;
}

/* Builds the BVH over the shapes of some kinds and one type, and measures them. Returns their extent. */
static struct aabb add_part(struct cell_bvh *bvh, uint32_t kinds, enum part_type type, struct bvh_item *items)
{
    struct cell_bvh_record *record = record_of(bvh);
    const uint32_t *firsts = (const void *)((char *)record - record->firsts_offset);
    struct aabb whole = aabb_empty();
    uint32_t count = 0;
    for (size_t i = 0; i < bvh->shape_count; i++) {
        wc_shape *shape = &bvh->shapes[i];
        if (!(shape->kind & kinds) || part_type_of(shape->type) != type)
            continue;
        struct aabb extent = aabb_empty();
        count += shape_items((const void *)(bvh->block + shape->data), firsts[i], items + count, &extent);
        aabb_store(extent, shape->bounds);
        whole = aabb_join(whole, extent);
    }
    struct part_record *part = &record->parts[record->part_count++];
    part->kinds = kinds;
    part->type = type;
    struct bvh_builder builder = {.block = (void *)record,
                                  .used_bytes = bvh->bytes - bvh->record_offset,
                                  .store_leaf = type == PART_TRIANGLES ? store_quads : NULL};
    bvh_build(&builder, &part->root, items, count);
    bvh->bytes = bvh->record_offset + builder.used_bytes;
    return whole;
}

static void pad_block(struct cell_bvh *bvh, uint64_t least_bytes)
{
    uint64_t bytes = round_up(bvh->bytes + least_bytes, 64);
    memset(bvh->block + bvh->bytes, 0, bytes - bvh->bytes);
    bvh->bytes = bytes;
}

/* Triangles of all kinds share a part, since a ray pays for each part that it enters and most take every kind. */
static void add_parts(struct cell_bvh *bvh, const struct cell_bvh_totals *totals, struct bvh_item *items)
{
    struct aabb extent = aabb_empty();
    pad_block(bvh, 0);
    if (totals->kinds[PART_TRIANGLES])
        extent = add_part(bvh, totals->kinds[PART_TRIANGLES], PART_TRIANGLES, items);
    for (enum part_type type = PART_PIECES; type < PART_TYPES; type++)
        for (int bit = 0; bit < KIND_COUNT; bit++)
            if (totals->kinds[type] & 1U << bit)
                extent = aabb_join(extent, add_part(bvh, 1U << bit, type, items));
    aabb_store(extent, record_of(bvh)->bounds);
    pad_block(bvh, TAIL_BYTES);
}

static uint64_t most_bytes(const struct cell_bvh_totals *totals)
{
    uint64_t fixed = sizeof(struct cell_bvh_record) + sizeof(struct part_record) * (1 + 2 * KIND_COUNT) + 512;
    uint64_t shapes = totals->shapes * (sizeof(uint32_t) + sizeof(struct shape_record)) + totals->array_bytes;
    uint64_t leaves = totals->items * round_up(QUAD_ROWS * sizeof(float), LEAF_ALIGNMENT);
    return fixed + shapes + leaves + bvh_max_bytes(totals->items);
}

static bool build_block(struct cell_bvh *bvh, const double origin[3], const struct shape_input *shapes, size_t count,
                        const struct cell_bvh_totals *totals, struct error *error)
{
    struct bvh_item *items = malloc(totals->items * sizeof *items);
    bvh->shapes = calloc(totals->shapes, sizeof *bvh->shapes);
    bvh->block = malloc(most_bytes(totals));
    bool built = (items && bvh->shapes && bvh->block) ||
                 FAIL_TRANSIENT(error, "out of memory for the collision of %" PRIu64 " triangles", totals->numbers);
    built = built && store_shapes(bvh, origin, shapes, count, totals, error);
    if (built)
        add_parts(bvh, totals, items);
    free(items);
    return built;
}

struct cell_bvh *cell_bvh_build(const double origin[3], const struct shape_input *shapes, size_t count,
                                struct error *error)
{
    if (!(fabs(origin[0]) <= MAX_ORIGIN_M && fabs(origin[1]) <= MAX_ORIGIN_M && fabs(origin[2]) <= MAX_ORIGIN_M)) {
        error_set(error, "the collision's origin is not within %g m of the world's", MAX_ORIGIN_M);
        return NULL;
    }
    struct cell_bvh_totals totals = {0};
    struct cell_bvh *bvh = NEW(struct cell_bvh);
    if (!add_up(shapes, count, &totals, error) ||
        (totals.shapes > 0 && !build_block(bvh, origin, shapes, count, &totals, error))) {
        cell_bvh_free(bvh);
        bvh = NULL;
    }
    map_free(&totals.names);
    return bvh;
}

uint64_t cell_bvh_bytes(const struct cell_bvh *bvh)
{
    return bvh->bytes;
}

size_t cell_bvh_shape_count(const struct cell_bvh *bvh)
{
    return bvh->shape_count;
}

wc_ref cell_bvh_write(const struct cell_bvh *bvh, void *at, wc_ref ref, wc_shape *shapes)
{
    if (bvh->shape_count == 0)
        return 0;
    memcpy(at, bvh->block, bvh->bytes);
    for (size_t i = 0; i < bvh->shape_count; i++) {
        shapes[i] = bvh->shapes[i];
        shapes[i].data += ref;
    }
    return ref + bvh->record_offset;
}

void cell_bvh_link(const struct cell_bvh *bvh, void *at, wc_ref ref, const wc_ref *geometries)
{
    for (const wc_shape *shape = bvh->shapes; shape < bvh->shapes + bvh->shape_count; shape++) {
        if (shape->type != WC_SHAPE_PLACED)
            continue;
        uint64_t offset = shape->data - ((const struct shape_record *)(void *)(bvh->block + shape->data))->items_offset;
        struct placement_record *placement = (void *)((char *)at + offset);
        assert(geometries[placement->geometry_offset]);
        placement->geometry_offset = (int64_t)geometries[placement->geometry_offset] - (int64_t)(ref + offset);
    }
}

void cell_bvh_free(struct cell_bvh *bvh)
{
    if (!bvh)
        return;
    free(bvh->block);
    free(bvh->shapes);
    free(bvh);
}
