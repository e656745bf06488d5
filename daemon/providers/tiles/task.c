/* Builds the blocks of tiles. A task copies its tiles on the loop, so that edits may go on while it runs. */
#include "base/hash.h"
#include "providers/solid.h"
#include "providers/tiles/source.h"
#include "tiles/mesh.h"

struct tiles_task {
    struct task task;
    struct tiles_source *source;
    struct tiles_key key;
    struct tile_box box; /* the chunk's */
    wc_id id;
    struct awaited awaited;
    struct held_palette *palette;
    struct tile_grid *grid;
    struct tile_meshes meshes;
    struct tree *tree;
};

static struct tiles_task *task_of(struct task *task)
{
    return CONTAINER_OF(task, struct tiles_task, task);
}

static bool is_coarse(const struct tiles_task *task)
{
    return task->key.level % TILE_LEVELS;
}

struct task *tiles_task_start(struct source *source, struct block_key key)
{
    struct tiles_task *task = NEW(struct tiles_task);
    task->source = CONTAINER_OF(source, struct tiles_source, source);
    task->key = tiles_key_unpack(key);
    task->id = hash_number(hash_number(source->identity, key.what), key.which);
    chunk_box_of(task->key.chunk, &task->box);
    list_init(&task->awaited.link);
    return &task->task;
}

/* NULL where the tiles are no longer those that the key names. */
static struct tile_grid *grid_of(const struct tiles_task *task, const struct tiles_mirror *mirror)
{
    const struct tiles_key *key = &task->key;
    struct tile_chunk *around[CHUNK_AROUND];
    octree_around(&mirror->tree, key->chunk, around);
    if (!around[CHUNK_ITSELF] || (!key->is_part && tiles_chunk_hash(mirror, key->chunk, key->level) != key->part.hash))
        return NULL;
    if (is_coarse(task))
        return grid_new_coarse(around[CHUNK_ITSELF], key->level, &mirror->palette->palette);
    struct tile_grid *grid = grid_new(around, &mirror->palette->palette);
    if (!key->is_part || (grid_part_hash(grid, &key->part) & TILES_KEY_HASH) == key->part.hash)
        return grid;
    free(grid);
    return NULL;
}

enum gathering tiles_task_gather(struct task *general, UNUSED uint32_t priority, struct error *error)
{
    struct tiles_task *task = task_of(general);
    struct tiles_mirror *mirror = &task->source->mirror;
    mirror_follow(mirror, task->source->editor->edition);
    if (!(task->grid = grid_of(task, mirror))) {
        task->awaited.task = general;
        return editor_await(task->source->editor, &task->awaited, error);
    }
    list_remove(&task->awaited.link);
    task->palette = mirror->palette;
    task->palette->holds++;
    general->quick_fill = !task->key.is_part && !is_coarse(task);
    general->quick_plan = general->quick_fill && !octree_chunk(&mirror->tree, task->key.chunk)->has_composites;
    return GATHER_DONE;
}

static void plan_parts(const struct tiles_task *task, struct plan *plan)
{
    tile_parts parts = grid_parts(task->grid);
    VECTOR_EACH (part, &parts) {
        struct tiles_key key = {task->key.chunk, task->key.level, true, *part, task->key.attributes};
        VECTOR_PUSH(&plan->needs, (struct need){tiles_key_pack(key), true});
    }
    VECTOR_FREE(&parts);
}

static void origin_of(const struct tiles_task *task, double origin[3])
{
    for (int k = 0; k < 3; k++)
        origin[k] = task->box.low[k];
}

static bool plan_collision(struct tiles_task *task, struct plan *plan, struct error *error)
{
    const struct tile_meshes *meshes = &task->meshes;
    float *points = memory_new(meshes->vertices.count, 3 * sizeof *points);
    struct shape_input *shapes = memory_new(meshes->meshes.count, sizeof *shapes);
    for (size_t i = 0; i < meshes->meshes.count; i++) {
        const struct tile_mesh *mesh = &meshes->meshes.items[i];
        struct mesh_arrays arrays = {.attributes[WC_POSITIONS] = points + 3 * mesh->first_vertex};
        tile_mesh_write(meshes, mesh, &(struct tile_placing){.scale = 1}, &arrays, (float[6]){0});
        shapes[i] = (struct shape_input){.id = hash_number(task->id, i) | 1,
                                         .type = WC_SHAPE_TRIANGLES,
                                         .kind = WC_KIND_TILE,
                                         .points = arrays.attributes[WC_POSITIONS],
                                         .indices = meshes->indices.items + mesh->first_index,
                                         .point_count = mesh->vertex_count,
                                         .index_count = mesh->index_count};
    }
    double origin[3];
    origin_of(task, origin);
    task->tree = tree_build(origin, shapes, meshes->meshes.count, error);
    free(points);
    free(shapes);
    plan->bytes = task->tree ? tree_bytes(task->tree) : 0;
    return task->tree || FAIL_AT(error, "the tiles at %.0f,%.0f,%.0f", origin[0], origin[1], origin[2]);
}

static uint64_t material_bytes(void)
{
    return round_up(sizeof(struct material_record) + TILE_MATERIAL_NAME_BYTES, ARRAY_ALIGNMENT);
}

bool tiles_task_plan(struct task *general, struct plan *plan, struct error *error)
{
    struct tiles_task *task = task_of(general);
    if (!task->key.is_part && !is_coarse(task)) {
        plan_parts(task, plan);
        return true;
    }
    bool is_solid = task->key.level == TILE_LEVELS;
    task->meshes = mesh_part(task->grid, is_coarse(task) ? &(struct tile_part){.box = whole_chunk} : &task->key.part,
                             is_solid ? UINT32_MAX : task->source->mirror.style->vertex_limit);
    if (is_solid)
        return plan_collision(task, plan, error);
    VECTOR_EACH (mesh, &task->meshes.meshes)
        plan->bytes += material_bytes() + mesh_block_bytes(mesh->vertex_count, mesh->index_count, task->key.attributes);
    return true;
}

static void fill_meshes(const struct tiles_task *task, struct fill *fill)
{
    uint64_t offset = 0;
    VECTOR_EACH (mesh, &task->meshes.meshes) {
        char name[TILE_MATERIAL_NAME_BYTES];
        wc_material material =
            tile_material_drawn(&task->source->mirror.style->materials[mesh->material], mesh->material, name);
        wc_draw draw = {
            .mesh_id = hash_number(task->id, offset) | 1,
            .material_id = material_block_write((char *)fill->bytes + offset, &material, name),
            .index_count = mesh->index_count,
            .vertex_count = mesh->vertex_count,
            .mesh = fill->ref + offset + material_bytes(),
            .material = fill->ref + offset,
        };
        struct mesh_arrays arrays = mesh_block_start((char *)fill->bytes + offset + material_bytes(),
                                                     mesh->vertex_count, mesh->index_count, task->key.attributes);
        struct tile_placing placing = {.scale = is_coarse(task) ? tile_level_errors_m[task->key.level] : 1};
        memcpy(placing.color, material.color, sizeof placing.color);
        tile_mesh_write(&task->meshes, mesh, &placing, &arrays, draw.bounds);
        origin_of(task, draw.origin);
        draw.id = draw_id(&draw);
        VECTOR_PUSH(&fill->contents->draws, draw);
        offset += material_bytes() + mesh_block_bytes(mesh->vertex_count, mesh->index_count, task->key.attributes);
    }
}

bool tiles_task_fill(struct task *general, struct fill *fill, UNUSED struct error *error)
{
    const struct tiles_task *task = task_of(general);
    if (fill->bytes && task->tree)
        fill_tree(fill, task->tree);
    else if (fill->bytes)
        fill_meshes(task, fill);
    return true;
}

void tiles_task_end(struct task *general)
{
    struct tiles_task *task = task_of(general);
    list_remove(&task->awaited.link);
    palette_release(task->palette);
    free(task->grid);
    tile_meshes_free(&task->meshes);
    tree_free(task->tree);
    free(task);
}
