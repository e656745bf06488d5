/* Builds an assembly as one ordinary mesh, or as compact meshes. */
#include <stdatomic.h>

#include "base/hash.h"
#include "geometry/compact_assembly.h"
#include "providers/file/draw.h"
#include "providers/file/ids.h"

/* What a real city's assemblies come to, for each byte of their chunks: as floats, compact, and with their pieces as
 * inputs. */
enum {
    FIRST_GUESS_RATIO = 32,
    COMPACT_GUESS_RATIO = 11,
    INPUT_RATIO = 6,
};

struct expansion_task {
    struct drft_task task;
    struct assembly_input input;
    struct assembly_size size;
    uint64_t block_bytes;
    struct compact_plan compact;
    struct mesh_material material; /* of a compact one */
    char *material_name;
};

static bool is_compact(struct drft_key key)
{
    return key.attributes & MESH_COMPACT;
}

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    uint64_t length = file->table.meshes.items[key.which]->length;
    uint64_t guess = is_compact(key) ? COMPACT_GUESS_RATIO : FIRST_GUESS_RATIO;
    double ratio = (double)(file->assembly_block_bytes[is_compact(key)] + guess * MIB) /
                   (double)(file->assembly_chunk_bytes[is_compact(key)] + MIB);
    return (struct estimate){(uint64_t)((double)length * ratio), length * INPUT_RATIO};
}

static enum gathering gather(struct drft_task *task, struct error *error)
{
    struct expansion_task *expansion = (struct expansion_task *)task;
    expansion->input.chunk = task->file->table.meshes.items[task->key.which];
    if (!task->file->ids.pieces)
        task->file->ids.pieces = memory_new(task->file->table.meshes.count, sizeof *task->file->ids.pieces);
    drft_gather_material(task);
    if (!assembly_input_gather(&expansion->input, task, true, error))
        return GATHER_FAILED;
    const struct assembly *assembly = &expansion->input.assembly;
    if (is_compact(task->key) && assembly->attributes & 1 << WC_LAYERS)
        for (uint32_t i = 0; i < assembly->surface_count; i++)
            drft_gather_layer(task, assembly->surfaces[i].layer);
    return GATHER_DONE;
}

static uint32_t attributes_of_block(const struct expansion_task *expansion)
{
    return expansion->input.assembly.attributes & expansion->task.key.attributes;
}

static bool plan_compact(struct expansion_task *expansion, struct plan *plan, struct error *error)
{
    expansion->material_name = drft_mesh_material(&expansion->task, &expansion->material);
    expansion->compact =
        (struct compact_plan){&expansion->input.assembly, &expansion->input.pieces, &expansion->material};
    if (!compact_plan_make(&expansion->compact, expansion->task.key.attributes, error))
        return drft_blame(expansion->input.chunk, error);
    plan->bytes = expansion->block_bytes = expansion->compact.bytes;
    return true;
}

static bool plan(struct drft_task *task, struct plan *plan, struct error *error)
{
    struct expansion_task *expansion = (struct expansion_task *)task;
    if (!assembly_input_decode(&expansion->input, task, &expansion->size, error))
        return false;
    if (is_compact(task->key))
        return plan_compact(expansion, plan, error);
    plan->bytes = expansion->block_bytes =
        drft_material_bytes(task) +
        mesh_block_bytes(expansion->size.vertex_count, expansion->size.index_count, attributes_of_block(expansion));
    return true;
}

static uint64_t piece_hash(const struct drft_task *task, uint32_t ordinal)
{
    uint64_t hash = atomic_load_explicit(&task->file->ids.pieces[ordinal], memory_order_relaxed);
    if (!hash) {
        const struct drft_chunk *chunk = task->file->table.meshes.items[ordinal];
        hash = hash_bytes(chunk->code, inputs_held(&task->inputs, chunk), chunk->length);
        atomic_store_explicit(&task->file->ids.pieces[ordinal], hash, memory_order_relaxed);
    }
    return hash;
}

/* From what it is made of, which is a small part of what it comes to. */
static wc_id mesh_id(const struct expansion_task *expansion)
{
    const struct assembly *assembly = &expansion->input.assembly;
    uint64_t hash = hash_number(WC_ID_MESH, (uint64_t)assembly->attributes << 32 | attributes_of_block(expansion));
    for (uint32_t i = 0; i < assembly->copy_count; i++)
        hash = hash_number(hash, piece_hash(&expansion->task, assembly->copies[i].piece));
    hash = hash_bytes(hash, assembly->surfaces, assembly->surface_count * sizeof(wc_surface));
    return drft_hash_copies(hash, assembly->copies, assembly->copy_count) | 1;
}

static bool fill_compact(const struct expansion_task *expansion, struct fill *fill, struct error *error)
{
    struct contents *contents = fill->contents;
    wc_draw pattern = drft_draw_pattern(&expansion->task);
    pattern.material = fill->ref;
    pattern.mesh_id = mesh_id(expansion);
    VECTOR_RESERVE(&contents->draws, expansion->compact.parts.count);
    contents->draws.count = expansion->compact.parts.count;
    return compact_plan_expand(&expansion->compact, expansion->task.file->simd, fill->bytes, pattern,
                               contents->draws.items, error) ||
           drft_blame(expansion->input.chunk, error);
}

static bool fill(struct drft_task *task, struct fill *fill, struct error *error)
{
    struct expansion_task *expansion = (struct expansion_task *)task;
    const struct assembly_input *input = &expansion->input;
    if (is_compact(task->key))
        return fill_compact(expansion, fill, error);
    uint64_t mesh_offset = drft_material_bytes(task);
    struct mesh_arrays arrays = mesh_block_start((char *)fill->bytes + mesh_offset, expansion->size.vertex_count,
                                                 expansion->size.index_count, attributes_of_block(expansion));
    float bounds[6];
    if (!assembly_expand(&input->assembly, &input->pieces, task->file->simd, &arrays, bounds, error))
        return drft_blame(input->chunk, error);
    wc_draw draw = drft_draw_start(task, fill);
    draw.mesh_id = mesh_id(expansion);
    draw.mesh = fill->ref + mesh_offset;
    draw.vertex_count = arrays.vertex_count;
    draw.index_count = arrays.index_count;
    drft_draw_finish(draw, bounds, fill->contents);
    return true;
}

static void end(struct drft_task *task)
{
    struct expansion_task *expansion = (struct expansion_task *)task;
    if (expansion->block_bytes) {
        task->file->assembly_chunk_bytes[is_compact(task->key)] += expansion->input.chunk->length;
        task->file->assembly_block_bytes[is_compact(task->key)] += expansion->block_bytes;
    }
    compact_plan_free(&expansion->compact);
    free(expansion->material_name);
    assembly_input_free(&expansion->input);
}

const struct drft_builder drft_expanded_builder = {
    sizeof(struct expansion_task), false, estimate, gather, plan, fill, end};
