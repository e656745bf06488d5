/* Builds a MESH, MSHQ, LODM or WCPX chunk as compact meshes.
 *
 * Their size is known only once every triangle has been seen, so they cannot grow as a mesh of floats does. Instead a
 * large chunk's block only lists parts, each a block of its own with an equal share of the triangles. A progressive
 * view shows those as they come, and the heap never holds much more than a part's share of a mesh.
 *
 * The vertices are shared out into as many slices, and a part reads those that its triangles name: in a mesh whose
 * vertices are in order of use, about two. In one that is shuffled each part reads them all, so parts are few. */
#include "geometry/attribute.h"
#include "providers/file/draw.h"
#include "stream/contents.h"

enum {
    PART_BYTES = 1 << 20, /* of the chunk */
    MAX_PARTS = 32,
};

/* A task's builder, and so its size, is chosen before its chunk's page has come. See drftz_rough_length(). */
_Static_assert(!(PART_BYTES & (PART_BYTES - 1)) && (PART_BYTES & 0x55555555) != 0,
               "only at a power of 4 do a chunk's rough and exact lengths agree on whether it has parts");

struct compact_task {
    struct drft_task task;
    struct drft_mesh mesh;
    bool is_started;
    uint32_t attributes;                   /* that are read */
    uint32_t slices;                       /* a mask of those that are read */
    const void *(*held)[DRFT_SLICE_PARTS]; /* the bytes of each slice of vertices, and last of its triangles */
    struct compact_meshes meshes;
};

/* A key's `level` is its part's number plus 1, or 0 for the whole. */
unsigned drft_compact_parts(const struct drft_file *file, struct drft_key key)
{
    return (unsigned)min_u64(drft_mesh_chunk(file, key)->length / PART_BYTES + 1, MAX_PARTS);
}

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    const struct drft_chunk *chunk = drft_mesh_chunk(file, key);
    uint64_t length = chunk->length / (key.level ? drft_compact_parts(file, key) : 1);
    return (struct estimate){drft_chunk_as_mesh(chunk).code == DRFT_MSHQ ? length * 3 / 2 : length / 2, length};
}

/* ---- The list of parts ---- */

static struct estimate estimate_list(const struct drft_file *file, struct drft_key key)
{
    return (struct estimate){estimate(file, key).bytes, 0};
}

static bool plan_list(struct drft_task *task, struct plan *plan, UNUSED struct error *error)
{
    struct drft_key key = task->key;
    for (key.level = 1; key.level <= drft_compact_parts(task->file, key); key.level++)
        drft_plan_need(plan, key, true);
    return true;
}

const struct drft_builder drft_compact_list_builder = {
    .task_bytes = sizeof(struct drft_task), .is_quick = true, .estimate = estimate_list, .plan = plan_list};

/* ---- Gathering ---- */

static uint32_t share_of(const struct compact_task *compact, uint32_t count, unsigned parts)
{
    return (uint32_t)((uint64_t)count * parts / drft_compact_parts(compact->task.file, compact->task.key));
}

/* Slice MAX_PARTS is the task's own triangles. */
static struct drft_slice slice_at(const struct compact_task *compact, unsigned n)
{
    const struct drft_mesh *mesh = &compact->mesh;
    if (n < MAX_PARTS) {
        uint32_t first = share_of(compact, mesh->vertex_count, n);
        return (struct drft_slice){first, share_of(compact, mesh->vertex_count, n + 1) - first, 0, 0};
    }
    unsigned end = compact->task.key.level ? compact->task.key.level : 1;
    uint32_t first = share_of(compact, mesh->index_count / 3, end - 1);
    return (struct drft_slice){0, 0, 3 * first, 3 * (share_of(compact, mesh->index_count / 3, end) - first)};
}

/* Returns whether it has arrived. */
static bool gather_slice(struct compact_task *compact, const struct drft_chunk *chunk, unsigned n)
{
    struct input_set *inputs = &compact->task.inputs;
    struct drft_range ranges[DRFT_SLICE_PARTS];
    drft_slice_ranges(&compact->mesh, slice_at(compact, n), compact->attributes, ranges);
    bool has_arrived = true;
    for (int i = 0; i < DRFT_SLICE_PARTS; i++) {
        const void **held = &compact->held[n][i];
        *held = inputs_get(inputs, chunk->offset + ranges[i].offset, ranges[i].length);
        has_arrived &= *held != NULL;
    }
    return has_arrived;
}

/* An index that is out of range is for the decoder to refuse. */
static uint32_t slices_named(const struct compact_task *compact)
{
    const struct drft_mesh *mesh = &compact->mesh;
    const char *bytes = compact->held[MAX_PARTS][DRFT_SLICE_PARTS - 1];
    uint64_t parts = drft_compact_parts(compact->task.file, compact->task.key);
    struct drft_slice last = {0};
    uint32_t slices = 0, all = (uint32_t)(((uint64_t)1 << parts) - 1);
    for (size_t i = 0, count = slice_at(compact, MAX_PARTS).index_count; i < count && slices != all; i++) {
        uint32_t index = 0;
        if (mesh->index_bytes == sizeof index)
            memcpy(&index, bytes + i * sizeof index, sizeof index);
        else
            memcpy(&index, bytes + i * sizeof(uint16_t), sizeof(uint16_t));
        if (index - last.first_vertex < last.vertex_count || index >= mesh->vertex_count)
            continue;
        unsigned n = (unsigned)((((uint64_t)index + 1) * parts - 1) / mesh->vertex_count);
        last = slice_at(compact, n);
        slices |= 1u << n;
    }
    return slices;
}

/* A part always reads the slice with its own number, so that every vertex is checked, and the likeliest one is on its
 * way before the triangles have come. */
static void gather_part(struct compact_task *compact, const struct drft_chunk *chunk)
{
    unsigned own = compact->task.key.level - 1u;
    /* So that the parts arrive in turn, and not all at the end. */
    inputs_set_priority(&compact->task.inputs, compact->task.inputs.priority + own);
    if (!compact->held)
        compact->held = memory_new(MAX_PARTS + 1, sizeof *compact->held);
    if (gather_slice(compact, chunk, MAX_PARTS) && !compact->slices)
        compact->slices = slices_named(compact) | 1u << own;
    for (unsigned n = 0; n < MAX_PARTS; n++)
        if (n == own || compact->slices >> n & 1)
            gather_slice(compact, chunk, n);
}

static bool gather_layout(struct compact_task *compact, const struct drft_chunk *chunk, struct error *error)
{
    struct drft_chunk readable = drft_chunk_as_mesh(chunk);
    if (!compact->is_started && !drft_mesh_start(&compact->mesh, &readable, error))
        return drft_blame(chunk, error);
    compact->is_started = true;
    if (compact->task.key.level)
        return drft_gather_layout(&compact->task, chunk, &compact->mesh, error);
    const void *bytes = inputs_chunk(&compact->task.inputs, chunk);
    return !bytes || drft_mesh_feed(&compact->mesh, bytes, (struct drft_range){0, chunk->length}, error) ||
           drft_blame(chunk, error);
}

static enum gathering gather(struct drft_task *task, struct error *error)
{
    struct compact_task *compact = (struct compact_task *)task;
    const struct drft_chunk *chunk = drft_mesh_chunk(task->file, task->key);
    drft_gather_material(task);
    if (!gather_layout(compact, chunk, error))
        return GATHER_FAILED;
    if (compact->mesh.wanted.length)
        return GATHER_DONE;
    drft_note_attributes(task->file, compact->mesh.attributes);
    /* The channel has the vertices' alpha. */
    compact->attributes = compact->mesh.attributes & (task->key.attributes | SURFACE_ATTRIBUTES | 1 << WC_CHANNEL);
    for (uint32_t i = 0; has_attribute(compact->attributes, WC_LAYERS) && i < task->file->table.textures.count; i++)
        drft_gather_layer(task, (float)i);
    if (task->key.level)
        gather_part(compact, chunk);
    return GATHER_DONE;
}

/* ---- Building ---- */

/* Arrays for the whole mesh, of which a part touches only some pages. Constants get none, so a few bytes cannot claim
 * gigabytes. */
static bool allocate(const struct compact_task *compact, struct mesh_arrays *arrays, struct error *error)
{
    const struct drft_mesh *mesh = &compact->mesh;
    *arrays = (struct mesh_arrays){mesh->vertex_count, mesh->index_count};
    arrays->indices = calloc((size_t)mesh->index_count + 1, sizeof *arrays->indices);
    bool ok = arrays->indices != NULL;
    for (int i = 0; i < ATTRIBUTE_COUNT && ok; i++) {
        if (has_attribute(compact->attributes, i) && mesh->arrays[i].encoding != DRFT_CONSTANT) {
            arrays->attributes[i] = calloc((size_t)mesh->vertex_count + 1, attribute_widths[i] * sizeof(float));
            ok = arrays->attributes[i] != NULL;
        }
    }
    return ok || FAIL_TRANSIENT(error, "out of memory for a mesh of %u vertices", mesh->vertex_count);
}

static bool decode(const struct compact_task *compact, const struct drft_chunk *chunk, const struct mesh_arrays *arrays,
                   struct error *error)
{
    float bounds[6];
    if (!compact->task.key.level)
        return drft_mesh_decode(&compact->mesh, inputs_held(&compact->task.inputs, chunk), arrays, bounds, error);
    bounds_clear(bounds);
    for (unsigned n = 0; n <= MAX_PARTS; n++)
        if ((n == MAX_PARTS || compact->slices >> n & 1) &&
            !drft_slice_decode(&compact->mesh, slice_at(compact, n), compact->held[n], arrays, bounds, error))
            return false;
    return true;
}

static void convert(struct compact_task *compact, const struct mesh_arrays *arrays)
{
    struct drft_task *task = &compact->task;
    struct drft_slice triangles = slice_at(compact, MAX_PARTS);
    struct compact_input input = {*arrays, .wanted = task->key.attributes, .pattern = drft_draw_pattern(task)};
    input.mesh.indices += triangles.first_index;
    input.mesh.index_count = triangles.index_count;
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        if (has_attribute(compact->attributes, i) && !arrays->attributes[i]) {
            input.mesh.attributes[i] = compact->mesh.arrays[i].low;
            input.constants |= 1u << i;
        }
    }
    /* A mesh that is all at one point shows nothing, and may claim any number of vertices. */
    if (has_attribute(input.constants, WC_POSITIONS))
        return;
    char *name = drft_mesh_material(task, &input.material);
    compact_add(&compact->meshes, &input);
    free(name);
}

static bool plan(struct drft_task *task, struct plan *plan, struct error *error)
{
    struct compact_task *compact = (struct compact_task *)task;
    const struct drft_chunk *chunk = drft_mesh_chunk(task->file, task->key);
    struct mesh_arrays arrays;
    bool ok = allocate(compact, &arrays, error) && decode(compact, chunk, &arrays, error);
    if (ok)
        convert(compact, &arrays);
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        free(arrays.attributes[i]);
    free(arrays.indices);
    plan->bytes = compact->meshes.bytes;
    return ok || drft_blame(chunk, error);
}

static bool fill(struct drft_task *task, struct fill *fill, UNUSED struct error *error)
{
    fill_compact_meshes(fill, &((struct compact_task *)task)->meshes);
    return true;
}

static void end(struct drft_task *task)
{
    struct compact_task *compact = (struct compact_task *)task;
    compact_free(&compact->meshes);
    free((void *)compact->held);
}

const struct drft_builder drft_compact_builder = {
    sizeof(struct compact_task), false, estimate, gather, plan, fill, end};
