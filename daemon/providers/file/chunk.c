/* Builds a chunk as the file has it. One that we can read is checked first, so that a client may trust it. */
#include "drft/markers.h"
#include "drft/material_names.h"
#include "drft/placed_collision.h"
#include "providers/file/task.h"

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    uint64_t length = file->table.chunks[key.which].length;
    return (struct estimate){length, length};
}

static enum gathering gather(struct drft_task *task, UNUSED struct error *error)
{
    inputs_chunk(&task->inputs, &task->file->table.chunks[task->key.which]);
    return GATHER_DONE;
}

static bool check_mesh(const struct drft_chunk *chunk, const void *bytes, struct error *error)
{
    struct drft_mesh mesh;
    float bounds[6];
    return drft_mesh_read(&mesh, chunk, bytes, error) &&
           drft_mesh_decode(&mesh, bytes,
                            &(struct mesh_arrays){.vertex_count = mesh.vertex_count, .index_count = mesh.index_count},
                            bounds, error);
}

static bool check_lights(const struct drft_chunk *chunk, const void *bytes, struct error *error)
{
    struct drft_lights lights;
    if (!drft_lights_read(&lights, bytes, chunk->length, error))
        return false;
    drft_lights_free(&lights);
    return true;
}

static bool check_material_names(const struct drft_chunk *chunk, const void *bytes, struct error *error)
{
    struct drft_material_names names;
    bool is_sound = drft_material_names_read(&names, bytes, chunk->length, error);
    drft_material_names_free(&names);
    return is_sound;
}

/* HEAD, KITS, INST, MATL, WCHI and WCIX were checked when the file was opened. */
static bool check_alone(const struct drft_file *file, const struct drft_chunk *chunk, const void *bytes,
                        struct drft_region *region, struct error *error)
{
    switch (chunk->code) {
    case DRFT_MESH:
    case DRFT_MSHQ:
    case DRFT_LODM:
        return check_mesh(chunk, bytes, error);
    case DRFT_WCPX:
        return check_mesh(&(struct drft_chunk){DRFT_MSHQ, chunk->offset, chunk->length}, bytes, error);
    case DRFT_MSHC:
        return drft_assembly_read(&(struct assembly){0}, bytes, chunk->length, error);
    case DRFT_REGN:
        return drft_region_read(region, DRFT_STAGE_COLLISION, bytes, chunk->length, chunk->length, error) == DRFT_DONE;
    case DRFT_COLL:
        return drft_hulls_read(&(struct drft_hulls){0}, bytes, chunk->length, error);
    case DRFT_LITE:
        return check_lights(chunk, bytes, error);
    case DRFT_TEXS:
    case DRFT_WCIL:
        return drft_texture_read(&(struct drft_texture){0}, bytes, chunk->length, error);
    case DRFT_WCCS:
        return drft_shape_read(&(struct drft_triangles){0}, bytes, chunk->length, error);
    case DRFT_WCPC:
        return drft_placed_collision_read(&(struct drft_placed_collision){0}, bytes, chunk->length, file->shapes.count,
                                          error);
    case DRFT_WCMK:
        return drft_markers_read(&(struct drft_markers){0}, bytes, chunk->length, error);
    case DRFT_WCRM:
    case DRFT_WCFM:
        return check_material_names(chunk, bytes, error);
    default:
        return true;
    }
}

static bool plan(struct drft_task *task, struct plan *plan, struct error *error)
{
    const struct drft_chunk *chunk = &task->file->table.chunks[task->key.which];
    struct drft_region region;
    plan->bytes = max_u64(chunk->length, 1);
    if (!check_alone(task->file, chunk, inputs_held(&task->inputs, chunk), &region, error))
        return drft_blame(chunk, error);
    return chunk->code != DRFT_REGN || drft_catalog_check_props(&task->file->catalog, chunk->ordinal, &region, error);
}

static bool fill(struct drft_task *task, struct fill *fill, UNUSED struct error *error)
{
    const struct drft_chunk *chunks = task->file->table.chunks;
    const struct drft_chunk *chunk = &chunks[task->key.which];
    memcpy(fill->bytes, inputs_held(&task->inputs, chunk), chunk->length);
    wc_chunk listed = {.bytes = fill->ref, .byte_count = chunk->length};
    memcpy(listed.code, &chunk->code, sizeof listed.code);
    for (const struct drft_chunk *earlier = chunks; earlier < chunk; earlier++)
        listed.index += earlier->code == chunk->code;
    VECTOR_PUSH(&fill->contents->chunks, listed);
    return true;
}

const struct drft_builder drft_chunk_builder = {sizeof(struct drft_task), false, estimate, gather, plan, fill, NULL};
