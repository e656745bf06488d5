/* Builds a region's props, or the file's INST chunk: meshes at matrices. A group makes a draw for each of
 * its mesh's, and another for its matrices that mirror. */
#include "base/hash.h"
#include "providers/file/draw.h"
#include "providers/file/prefix.h"

enum {
    MATRIX_BYTES = 16 * sizeof(float),
    RECORD_BYTES = ARRAY_ALIGNMENT,
};

struct placed_task {
    struct drft_task task;
    const struct drft_chunk *chunk;
    uint32_t prefix_bytes;
    struct drft_groups groups;
};

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    if (key.kind == DRFT_BLOCK_INSTANCES)
        return (struct estimate){file->table.instances->length, 0};
    return (struct estimate){4 * KIB, file->table.regions.items[key.which]->length};
}

static enum gathering gather(struct drft_task *task, struct error *error)
{
    struct placed_task *placed = (struct placed_task *)task;
    const struct drft_file *file = task->file;
    if (task->key.kind == DRFT_BLOCK_INSTANCES) {
        placed->chunk = file->table.instances;
        placed->groups = file->catalog.instances;
        return GATHER_DONE;
    }
    placed->chunk = file->table.regions.items[task->key.which];
    struct drft_region region;
    enum drft_result result =
        drft_prefix_read(&task->inputs, placed->chunk, DRFT_STAGE_PROPS, &placed->prefix_bytes, &region, error);
    if (result != DRFT_DONE)
        return result == DRFT_SHORT ? GATHER_DONE : GATHER_FAILED;
    placed->groups = region.props;
    task->task.quick_plan = task->task.quick_fill = placed->prefix_bytes <= 4 * KIB;
    return drft_catalog_check_props(&file->catalog, placed->chunk->ordinal, &region, error) ? GATHER_DONE
                                                                                            : GATHER_FAILED;
}

static bool plan(struct drft_task *task, struct plan *plan, UNUSED struct error *error)
{
    const struct placed_task *placed = (struct placed_task *)task;
    const struct drft_group *group = placed->groups.first;
    for (uint32_t i = 0; i < placed->groups.count; i++, group = drft_group_next(group)) {
        if (!group->matrix_count)
            continue;
        drft_plan_need(
            plan, (struct drft_key){.kind = DRFT_BLOCK_MESH, .attributes = task->key.attributes, .which = group->mesh},
            false);
        plan->bytes += 2 * (uint64_t)RECORD_BYTES + (uint64_t)group->matrix_count * MATRIX_BYTES;
    }
    return true;
}

static void write_instance(void *at, const float matrix[16], bool is_compact)
{
    _Static_assert(sizeof(wc_scattered) == MATRIX_BYTES, "both layouts take the same room");
    wc_scattered instance = {.tint = 1};
    for (size_t column = 0; column < 4; column++)
        memcpy(instance.matrix + 3 * column, matrix + 4 * column, sizeof(float[3]));
    memcpy(at, is_compact ? (const void *)&instance : matrix, MATRIX_BYTES);
}

/* Writes a record at `*offset` and after it the matrices that mirror, or those that do not, and moves it past them.
 * Returns them as the instances and the flags of a draw. */
static wc_draw write_instances(struct fill *fill, uint64_t *offset, const struct drft_group *group, bool mirrored,
                               bool is_compact)
{
    char *record = (char *)fill->bytes + *offset, *items = record + RECORD_BYTES;
    wc_draw draw = {.instances = fill->ref + *offset, .flags = mirrored ? WC_DRAW_MIRRORED : 0};
    for (size_t i = 0; i < group->matrix_count; i++)
        if (matrix_mirrors(group->matrices + 16 * i, MATRIX_4X4) == mirrored)
            write_instance(items + (size_t)draw.instance_count++ * MATRIX_BYTES, group->matrices + 16 * i, is_compact);
    if (!draw.instance_count)
        return draw;
    *(struct instances_record *)(void *)record =
        (struct instances_record){.format = is_compact ? WC_INSTANCES_SCATTER : WC_INSTANCES_MATRICES,
                                  .items_offset = RECORD_BYTES,
                                  .item_count = draw.instance_count,
                                  .item_stride = MATRIX_BYTES};
    draw.instances_id = hash_bytes(WC_ID_INSTANCES, items, (size_t)draw.instance_count * MATRIX_BYTES) | 1;
    *offset += RECORD_BYTES + (uint64_t)draw.instance_count * MATRIX_BYTES;
    return draw;
}

/* `draw` comes as the mesh's own. */
static bool add_draw(struct contents *contents, const struct drft_group *group, wc_draw draw, const wc_draw *instances,
                     struct error *error)
{
    float bounds[6];
    bounds_clear(bounds);
    for (uint32_t i = 0; i < group->matrix_count; i++) {
        const float *matrix = group->matrices + (size_t)16 * i;
        if (matrix_mirrors(matrix, MATRIX_4X4) == !!(instances->flags & WC_DRAW_MIRRORED) &&
            !bounds_add_placed(bounds, draw.bounds, matrix, MATRIX_4X4))
            return FAIL(error, "matrix %u takes mesh %u to a position that is not finite", i, group->mesh);
    }
    draw.flags = instances->flags;
    draw.instances = instances->instances;
    draw.instances_id = instances->instances_id;
    draw.instance_count = instances->instance_count;
    drft_draw_finish(draw, bounds, contents);
    return true;
}

static bool fill(struct drft_task *task, struct fill *fill, struct error *error)
{
    const struct placed_task *placed = (struct placed_task *)task;
    const struct drft_group *group = placed->groups.first;
    const struct built *need = fill->needs;
    uint64_t offset = 0;
    for (uint64_t i = 0; i < placed->groups.count; i++, group = drft_group_next(group)) {
        for (unsigned mirrored = 0; mirrored < 2 && group->matrix_count; mirrored++) {
            wc_draw instances = write_instances(fill, &offset, group, mirrored, task->key.attributes & MESH_COMPACT);
            VECTOR_EACH (draw, &need->contents->draws)
                if (instances.instance_count && !add_draw(fill->contents, group, *draw, &instances, error))
                    return drft_blame(placed->chunk, error);
        }
        need += group->matrix_count != 0;
    }
    return true;
}

const struct drft_builder drft_placed_builder = {sizeof(struct placed_task), false, estimate, gather, plan, fill, NULL};
