#include "providers/file/placed_shapes.h"

#include "private/collision.h"
#include "providers/file/ids.h"
#include "providers/solid.h"

enum {
    SHAPE_BVH_RATIO = 4, /* a shape's BVH's bytes, over those of its chunk */
};

void placed_shapes_find(struct drft_file *file)
{
    file->placed_collision = drft_table_list(&file->table, DRFT_WCPC);
    file->shapes = drft_table_list(&file->table, DRFT_WCCS);
}

const struct drft_chunk *placed_shapes_chunk(const struct drft_file *file, uint32_t region)
{
    const struct drft_chunks *chunks = &file->placed_collision;
    return chunks->count == file->table.regions.count && chunks->items[region]->length ? chunks->items[region] : NULL;
}

/* ---- A region's placements ---- */

bool placed_shapes_gather(struct placed_shapes *placed, struct drft_task *task, struct error *error)
{
    const struct drft_file *file = task->file;
    if (!placed->is_read && task->key.kind == DRFT_BLOCK_COLLISION)
        placed->chunk = placed_shapes_chunk(file, (uint32_t)task->key.which);
    const void *bytes = placed->chunk ? inputs_chunk(&task->inputs, placed->chunk) : NULL;
    if (bytes && !placed->is_read) {
        if (!drft_placed_collision_read(&placed->read, bytes, placed->chunk->length, file->shapes.count, error))
            return drft_blame(placed->chunk, error);
        placed->is_read = true;
        placed->chunk = placed->read.is_usable ? placed->chunk : NULL;
        for (uint32_t i = 0; i < placed->read.placement_count; i++) {
            uint32_t ordinal = placed->read.placements[i].shape;
            if (map_get_number(&placed->places, ordinal))
                continue;
            VECTOR_PUSH(&placed->used, (struct used_shape){ordinal});
            map_put_number(&placed->places, ordinal, placed->used.count);
        }
    }
    VECTOR_EACH (used, &placed->used)
        inputs_chunk(&task->inputs, file->shapes.items[used->ordinal]);
    return true;
}

static bool read_shape(const struct drft_task *task, uint64_t ordinal, struct drft_triangles *shape,
                       struct error *error)
{
    const struct drft_chunk *chunk = task->file->shapes.items[ordinal];
    return drft_shape_read(shape, inputs_held(&task->inputs, chunk), chunk->length, error) || drft_blame(chunk, error);
}

const struct used_shape *placed_shapes_used(const struct placed_shapes *placed,
                                            const struct drft_shape_placement *placement)
{
    return &placed->used.items[map_get_number(&placed->places, placement->shape) - 1];
}

/* Of all the triangles, in either form. False past the limit. */
static bool count_all(const struct placed_shapes *placed, struct drft_triangles *all)
{
    uint64_t vertices = placed->read.unplaced.vertex_count, indices = placed->read.unplaced.index_count;
    for (uint32_t i = 0; i < placed->read.placement_count; i++) {
        const struct drft_triangles *shape = &placed_shapes_used(placed, &placed->read.placements[i])->triangles;
        vertices += shape->vertex_count;
        indices += shape->index_count;
    }
    *all = (struct drft_triangles){(uint32_t)vertices, (uint32_t)indices};
    return max_u64(vertices, indices) / 3 <= CELL_BVH_MAX_PRIMITIVES;
}

bool placed_shapes_read(struct placed_shapes *placed, const struct drft_task *task, struct error *error)
{
    VECTOR_EACH (used, &placed->used)
        if (!read_shape(task, used->ordinal, &used->triangles, error))
            return false;
    if (count_all(placed, &(struct drft_triangles){0}))
        return true;
    error_set(error, "it places more than %d triangles; use smaller regions", CELL_BVH_MAX_PRIMITIVES);
    return drft_blame(placed->chunk, error);
}

/* `matrix` may be NULL. `so_far` counts what the arrays have. */
static void append(float *points, uint32_t *indices, struct drft_triangles *so_far, const struct drft_triangles *more,
                   const float *matrix)
{
    points += (size_t)3 * so_far->vertex_count;
    for (size_t i = 0; i < (size_t)3 * more->vertex_count; i += 3) {
        const float *point = more->positions + i;
        for (size_t k = 0; k < 3; k++)
            points[i + k] = matrix ? placed_coordinate(matrix, point[0], point[1], point[2], k) : point[k];
    }
    for (uint32_t i = 0; i < more->index_count; i++)
        indices[so_far->index_count++] = so_far->vertex_count + more->indices[i];
    so_far->vertex_count += more->vertex_count;
}

bool placed_shapes_merge(struct placed_shapes *placed, struct drft_triangles *all, struct error *error)
{
    count_all(placed, all);
    size_t float_count = (size_t)3 * all->vertex_count;
    float *points = placed->merged = malloc((float_count + all->index_count + 1) * sizeof(float));
    if (!points)
        return FAIL_TRANSIENT(error, "out of memory for %u collision triangles", all->index_count / 3);
    uint32_t *indices = (void *)(points + float_count);
    *all = (struct drft_triangles){.positions = points, .indices = indices};
    append(points, indices, all, &placed->read.unplaced, NULL);
    for (uint32_t i = 0; i < placed->read.placement_count; i++) {
        const struct drft_shape_placement *placement = &placed->read.placements[i];
        append(points, indices, all, &placed_shapes_used(placed, placement)->triangles, placement->matrix);
    }
    return true;
}

void placed_shapes_free(struct placed_shapes *placed)
{
    VECTOR_FREE(&placed->used);
    map_free(&placed->places);
    free(placed->merged);
}

/* ---- One shape's block, which regions refer to and no frame lists ---- */

struct shape_task {
    struct drft_task task;
    struct cell_bvh *bvh;
};

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    uint64_t length = file->shapes.items[key.which]->length;
    return (struct estimate){round_up(SHAPE_BVH_RATIO * length, 4 * KIB), (1 + SHAPE_BVH_RATIO) * length};
}

static enum gathering gather(struct drft_task *task, UNUSED struct error *error)
{
    inputs_chunk(&task->inputs, task->file->shapes.items[task->key.which]);
    return GATHER_DONE;
}

static bool plan(struct drft_task *task, struct plan *plan, struct error *error)
{
    static const double origin[3];
    struct shape_task *self = (struct shape_task *)task;
    struct drft_triangles triangles;
    if (!read_shape(task, task->key.which, &triangles, error))
        return false;
    struct shape_input shape = {.type = WC_SHAPE_TRIANGLES,
                                .kind = WC_KIND_STATIC,
                                .points = triangles.positions,
                                .indices = triangles.indices,
                                .point_count = triangles.vertex_count,
                                .index_count = triangles.index_count};
    drft_name_shapes(origin, &shape, 1);
    self->bvh = cell_bvh_build(origin, &shape, 1, error);
    if (!self->bvh)
        return drft_blame(task->file->shapes.items[task->key.which], error);
    plan->bytes = cell_bvh_bytes(self->bvh);
    return true;
}

static bool fill(struct drft_task *task, struct fill *fill, UNUSED struct error *error)
{
    if (fill->bytes)
        fill_cell_bvh(fill, ((struct shape_task *)task)->bvh);
    return true;
}

static void end(struct drft_task *task)
{
    cell_bvh_free(((struct shape_task *)task)->bvh);
}

const struct drft_builder drft_shape_builder = {sizeof(struct shape_task), false, estimate, gather, plan, fill, end};
