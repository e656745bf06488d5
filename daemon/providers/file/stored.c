/* Builds a MESH, MSHQ, LODM or WCPX chunk. A large one comes in slices, which keeps the heap small and lets it be drawn
 * while it arrives: each slice has the same share of the vertices as of the indices. */
#include "base/hash.h"
#include "providers/file/draw.h"
#include "providers/file/ids.h"

enum {
    WHOLE_BYTES = 4 << 20,
    /* For a view that is watching. Enough is on its way to keep a slow link full, and little enough to arrive in turn.
     */
    WATCHED_WHOLE_BYTES = 256 << 10,
    WATCHED_SLICES = 64,
    SHORTEST_SLICE_BYTES = 16 << 10,
    SLICES_AHEAD = 4,
    QUANTISED_RATIO = 3,
};

struct slice_input {
    struct input_set inputs;
    struct task *task;
    struct drft_slice slice;
    const void *parts[DRFT_SLICE_PARTS];
};

struct stored_task {
    struct drft_task task;
    const struct drft_chunk *chunk;
    bool is_sliced;
    struct drft_mesh mesh;

    /* Of a sliced mesh. Slice n is in slices[n % SLICES_AHEAD]. */
    struct slice_input slices[SLICES_AHEAD];
    uint32_t asked_slices, filled_slices, freed_slices;
    uint64_t asked_bytes;
    bool has_block;
    struct mesh_arrays arrays;
    wc_draw draw;
    float bounds[6];
    uint64_t hash; /* of the arrays, once they are whole and if it was needed */
};

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    struct drft_chunk chunk = drft_chunk_as_mesh(drft_mesh_chunk(file, key));
    return (struct estimate){(uint64_t)chunk.length * (chunk.code == DRFT_MSHQ ? QUANTISED_RATIO : 1),
                             min_u64(chunk.length, WHOLE_BYTES)};
}

static uint32_t attributes_of_block(const struct stored_task *stored)
{
    return stored->mesh.attributes & stored->task.key.attributes;
}

/* ---- Gathering slices ---- */

static void slice_arrived(struct input_set *inputs)
{
    task_wake(CONTAINER_OF(inputs, struct slice_input, inputs)->task);
}

static uint32_t share_of(uint32_t count, uint64_t bytes, uint32_t of_bytes)
{
    return (uint32_t)(count * bytes / of_bytes);
}

static void add_slice(struct stored_task *stored)
{
    uint32_t length = stored->chunk->length;
    uint64_t step = WHOLE_BYTES / SLICES_AHEAD;
    if (stored->task.task.watched)
        step = min_u64(max_u64(length / WATCHED_SLICES, SHORTEST_SLICE_BYTES), step);
    uint32_t first_vertex = share_of(stored->mesh.vertex_count, stored->asked_bytes, length);
    uint32_t first_triangle = share_of(stored->mesh.index_count / 3, stored->asked_bytes, length);
    stored->asked_bytes = min_u64(stored->asked_bytes + step, length);
    stored->slices[stored->asked_slices++ % SLICES_AHEAD] = (struct slice_input){
        .inputs = {.reader = &stored->task.file->reader, .wake = slice_arrived},
        .task = &stored->task.task,
        .slice = {first_vertex, share_of(stored->mesh.vertex_count, stored->asked_bytes, length) - first_vertex,
                  3 * first_triangle,
                  3 * (share_of(stored->mesh.index_count / 3, stored->asked_bytes, length) - first_triangle)},
    };
}

static enum gathering gather_slices(struct stored_task *stored, struct error *error)
{
    for (; stored->freed_slices < stored->filled_slices; stored->freed_slices++)
        inputs_free(&stored->slices[stored->freed_slices % SLICES_AHEAD].inputs);
    while (stored->asked_slices - stored->filled_slices < SLICES_AHEAD && stored->asked_bytes < stored->chunk->length)
        add_slice(stored);
    enum gathering first = GATHER_DONE;
    for (uint32_t n = stored->filled_slices; n < stored->asked_slices; n++) {
        struct slice_input *input = &stored->slices[n % SLICES_AHEAD];
        struct drft_range ranges[DRFT_SLICE_PARTS];
        drft_slice_ranges(&stored->mesh, input->slice, attributes_of_block(stored), ranges);
        inputs_set_priority(&input->inputs, stored->task.inputs.priority + n - stored->filled_slices);
        for (int i = 0; i < DRFT_SLICE_PARTS; i++)
            input->parts[i] = inputs_get(&input->inputs, stored->chunk->offset + ranges[i].offset, ranges[i].length);
        enum gathering verdict = inputs_check(&input->inputs, error);
        if (n == stored->filled_slices || verdict > GATHER_WAITING)
            first = verdict;
    }
    return first;
}

static enum gathering gather(struct drft_task *task, struct error *error)
{
    struct stored_task *stored = (struct stored_task *)task;
    if (!stored->chunk) {
        stored->chunk = drft_mesh_chunk(task->file, task->key);
        struct drft_chunk chunk = drft_chunk_as_mesh(stored->chunk);
        stored->is_sliced = stored->chunk->length > (task->task.watched ? WATCHED_WHOLE_BYTES : WHOLE_BYTES);
        task->task.quick_plan = true;
        if (stored->is_sliced && !drft_mesh_start(&stored->mesh, &chunk, error)) {
            drft_blame(stored->chunk, error);
            return GATHER_FAILED;
        }
    }
    if (stored->has_block)
        return gather_slices(stored, error);
    drft_gather_material(task);
    if (stored->is_sliced)
        return drft_gather_layout(task, stored->chunk, &stored->mesh, error) ? GATHER_DONE : GATHER_FAILED;
    inputs_chunk(&task->inputs, stored->chunk);
    return GATHER_DONE;
}

/* ---- Building ---- */

static bool plan(struct drft_task *task, struct plan *plan, struct error *error)
{
    struct stored_task *stored = (struct stored_task *)task;
    struct drft_chunk chunk = drft_chunk_as_mesh(stored->chunk);
    if (!stored->is_sliced && !drft_mesh_read(&stored->mesh, &chunk, inputs_held(&task->inputs, stored->chunk), error))
        return drft_blame(stored->chunk, error);
    drft_note_attributes(task->file, stored->mesh.attributes);
    plan->bytes = drft_material_bytes(task) +
                  mesh_block_bytes(stored->mesh.vertex_count, stored->mesh.index_count, attributes_of_block(stored));
    return true;
}

static void start_block(struct stored_task *stored, const struct fill *fill)
{
    const struct drft_task *task = &stored->task;
    uint64_t mesh_offset = drft_material_bytes(task);
    stored->arrays = mesh_block_start((char *)fill->bytes + mesh_offset, stored->mesh.vertex_count,
                                      stored->mesh.index_count, attributes_of_block(stored));
    stored->draw = drft_draw_start(task, fill);
    stored->draw.mesh = fill->ref + mesh_offset;
    bounds_clear(stored->bounds);
    stored->has_block = true;
}

static bool may_grow(const struct stored_task *stored)
{
    return stored->chunk->length > WATCHED_WHOLE_BYTES;
}

/* Sets the draw's `mesh_id`, unless nobody needs it until the mesh is whole. A mesh that may grow has the same id
 * whether or not it does, as far as the file allows. */
static void name_mesh(struct stored_task *stored, bool is_whole)
{
    const struct drft_file *file = stored->task.file;
    wc_id *id = &stored->draw.mesh_id;
    bool is_known = may_grow(stored) && drft_chunk_hash(file, stored->chunk);
    if (is_known || (!is_whole && stored->task.task.watched && !drft_may_inherit_id(file, stored->chunk)))
        *id = hash_number(drft_early_id(file, stored->chunk), attributes_of_block(stored)) | 1;
    if (is_known || !is_whole)
        return;
    stored->hash = drft_mesh_id(&stored->arrays);
    *id = *id ? *id : drft_inherited_id(file, stored->hash, stored->hash);
}

static bool fill_slice(struct stored_task *stored, struct fill *fill, struct error *error)
{
    const struct slice_input *input = &stored->slices[stored->filled_slices++ % SLICES_AHEAD];
    struct drft_slice slice = input->slice;
    if (!drft_slice_decode(&stored->mesh, slice, input->parts, &stored->arrays, stored->bounds, error))
        return drft_blame(stored->chunk, error);
    wc_draw *draw = &stored->draw;
    draw->vertex_count = slice.first_vertex + slice.vertex_count;
    draw->index_count = drft_drawable_indices(stored->arrays.indices, draw->index_count,
                                              slice.first_index + slice.index_count, draw->vertex_count);
    fill->more = stored->filled_slices < stored->asked_slices || stored->asked_bytes < stored->chunk->length;
    draw->flags = (draw->flags & ~(uint32_t)WC_DRAW_GROWING) | (fill->more ? WC_DRAW_GROWING : 0);
    name_mesh(stored, !fill->more);
    if (draw->mesh_id && (draw->index_count || !fill->more))
        drft_draw_finish(*draw, stored->bounds, fill->contents);
    return true;
}

static bool fill(struct drft_task *task, struct fill *fill, struct error *error)
{
    struct stored_task *stored = (struct stored_task *)task;
    if (stored->has_block)
        return fill_slice(stored, fill, error);
    start_block(stored, fill);
    fill->more = stored->is_sliced;
    if (stored->is_sliced)
        return true;
    if (!drft_mesh_decode(&stored->mesh, inputs_held(&task->inputs, stored->chunk), &stored->arrays, stored->bounds,
                          error))
        return drft_blame(stored->chunk, error);
    stored->draw.vertex_count = stored->mesh.vertex_count;
    stored->draw.index_count = stored->mesh.index_count;
    name_mesh(stored, true);
    drft_draw_finish(stored->draw, stored->bounds, fill->contents);
    return true;
}

static void end(struct drft_task *task)
{
    struct stored_task *stored = (struct stored_task *)task;
    if (stored->hash && may_grow(stored))
        drft_note_id(task->file, stored->chunk, stored->hash, stored->draw.mesh_id);
    for (int i = 0; i < SLICES_AHEAD; i++)
        inputs_free(&stored->slices[i].inputs);
}

const struct drft_builder drft_stored_builder = {sizeof(struct stored_task), false, estimate, gather, plan, fill, end};
