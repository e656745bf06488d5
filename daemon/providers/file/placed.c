/* Builds a region's props, or the file's INST chunk: meshes at matrices. Each group makes one draw, and another for
 * its matrices that mirror. */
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

/* Writes a record and matrices at `*offset`, and moves it past them. `draw` comes as the mesh's own. */
static bool add_draw(struct fill *fill, uint64_t *offset, const struct drft_group *group, wc_draw draw,
                     struct error *error)
{
    char *record = (char *)fill->bytes + *offset;
    float bounds[6];
    bounds_clear(bounds);
    for (uint32_t i = 0; i < group->matrix_count; i++) {
        const float *matrix = group->matrices + (size_t)16 * i;
        if (matrix_mirrors(matrix, MATRIX_4X4) != !!(draw.flags & WC_DRAW_MIRRORED))
            continue;
        if (!bounds_add_placed(bounds, draw.bounds, matrix, MATRIX_4X4))
            return FAIL(error, "matrix %u takes mesh %u to a position that is not finite", i, group->mesh);
        memcpy(record + RECORD_BYTES + (size_t)draw.instance_count++ * MATRIX_BYTES, matrix, MATRIX_BYTES);
    }
    if (!draw.instance_count)
        return true;
    *(struct instances_record *)(void *)record = (struct instances_record){.format = WC_INSTANCES_MATRICES,
                                                                           .items_offset = RECORD_BYTES,
                                                                           .item_count = draw.instance_count,
                                                                           .item_stride = MATRIX_BYTES};
    draw.instances_id =
        hash_bytes(WC_ID_INSTANCES, record + RECORD_BYTES, (size_t)draw.instance_count * MATRIX_BYTES) | 1;
    draw.instances = fill->ref + *offset;
    *offset += RECORD_BYTES + (uint64_t)draw.instance_count * MATRIX_BYTES;
    drft_draw_finish(draw, bounds, fill->contents);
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
            wc_draw draw = need->contents->draws.items[0];
            draw.flags = mirrored ? WC_DRAW_MIRRORED : 0;
            if (!add_draw(fill, &offset, group, draw, error))
                return drft_blame(placed->chunk, error);
        }
        need += group->matrix_count != 0;
    }
    return true;
}

const struct drft_builder drft_placed_builder = {sizeof(struct placed_task), false, estimate, gather, plan, fill, NULL};
