/* Builds the blocks of tiles. A task takes its tiles on the loop, so that edits may go on while it runs. */
#include "providers/solid.h"
#include "providers/tiles/source.h"
#include "tiles/mesh.h"

struct tiles_task {
    struct generated_task generated;
    struct tiles_source *source;
    struct tiles_key key;
    struct tile_box box; /* of its chunk, or of its group's least one */
    wc_id id;
    struct shared_palette *palette;
    struct octree tiles;            /* as they were when it gathered */
    const struct octree_node *node; /* its own, within those */
    struct tile_grid *grid;
    int32_t scale; /* metres to a tile of its meshes */
    struct tile_meshes meshes;
    struct cell_bvh *bvh;
};

static struct tiles_task *task_of(struct task *task)
{
    return CONTAINER_OF(task, struct tiles_task, generated.task);
}

static bool is_coarse(const struct tiles_task *task)
{
    return task->key.place.level || task->key.level % TILE_LEVELS;
}

static wc_id id_of(const struct tiles_task *task, struct block_key key)
{
    return hash_number(hash_number(task->source->generated.source.identity, key.what), key.which);
}

struct task *tiles_task_start(struct source *source, struct block_key key)
{
    struct tiles_task *task = NEW(struct tiles_task);
    generated_task_init(&task->generated);
    task->source = CONTAINER_OF(source, struct tiles_source, generated.source);
    task->key = tiles_key_unpack(key);
    task->id = id_of(task, key);
    task->scale = 1;
    chunk_box_of(task->key.place.number, &task->box);
    return &task->generated.task;
}

static void make_grid(struct tiles_task *task, const struct tile_palette *palette)
{
    const struct tile_chunk *around[CHUNK_AROUND];
    octree_around(&task->tiles, task->key.place.number, around);
    free(task->grid);
    task->grid = grid_new(around, palette);
}

/* False where the tiles are no longer those that the key names. */
static bool take_tiles(struct tiles_task *task)
{
    struct tiles_source *source = task->source;
    const struct tiles_key *key = &task->key;
    octree_free(&task->tiles);
    task->node = tiles_node(source, key);
    if (!task->node || (!key->is_part && tiles_hash(source, key) != key->part.hash))
        return false;
    task->tiles = octree_copy(&source->tree);
    if (!key->is_part)
        return true;
    make_grid(task, &source->palette->palette);
    return (grid_part_hash(task->grid, &key->part) & TILES_KEY_HASH) == key->part.hash;
}

enum gathering tiles_task_gather(struct task *general, UNUSED uint32_t priority, struct error *error)
{
    struct tiles_task *task = task_of(general);
    generated_task_stop_waiting(&task->generated);
    if (task->palette)
        return GATHER_DONE;
    if (!take_tiles(task))
        return generated_task_await_edit(&task->source->generated, &task->generated, error);
    task->palette = task->source->palette;
    task->palette->references++;
    return GATHER_DONE;
}

static struct tile_meshes mesh_coarse(struct tiles_task *task, uint32_t vertex_limit)
{
    const struct tile_palette *palette = &task->palette->palette;
    unsigned group_level = task->key.place.level;
    uint8_t material;
    if (group_level && octree_is_solid_box(task->node, palette, &material)) {
        struct tile_box box = tile_box_moved(octree_used(task->node, task->key.place), task->box.low, -1);
        return mesh_box(&box, material, palette, vertex_limit);
    }
    task->scale = group_level ? 1 << group_level : (int32_t)tile_level_errors_m[task->key.level];
    task->grid = grid_new_coarse(task->node, task->scale, palette);
    return mesh_part(task->grid, &(struct tile_part){.box = whole_chunk}, vertex_limit);
}

/* Lists a chunk's parts as its needs. But most chunks are one part, and the task then becomes that part's, which saves
 * a block and a turn of the loop. */
static void plan_parts(struct tiles_task *task, struct plan *plan)
{
    make_grid(task, &task->palette->palette);
    tile_parts parts = grid_parts(task->grid);
    VECTOR_EACH (part, &parts) {
        struct tiles_key key = {task->key.place, task->key.level, true, *part, task->key.attributes};
        if (parts.count > 1) {
            VECTOR_PUSH(&plan->needs, (struct need){tiles_key_pack(key), true});
        } else {
            task->key = key;
            task->id = id_of(task, tiles_key_pack(key));
        }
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
    char(*names)[TILE_MATERIAL_NAME_BYTES] = memory_new(meshes->meshes.count, sizeof *names);
    for (size_t i = 0; i < meshes->meshes.count; i++) {
        const struct tile_mesh *mesh = &meshes->meshes.items[i];
        struct mesh_arrays arrays = {.attributes[WC_POSITIONS] = points + 3 * mesh->first_vertex};
        tile_mesh_write(meshes, mesh, &(struct tile_placing){.scale = 1}, &arrays, (float[6]){0});
        tile_material_drawn(&task->source->style->materials[mesh->material], mesh->material, names[i]);
        shapes[i] = (struct shape_input){.id = hash_number(task->id, i) | 1,
                                         .type = WC_SHAPE_TRIANGLES,
                                         .kind = WC_KIND_TILE,
                                         .points = arrays.attributes[WC_POSITIONS],
                                         .indices = meshes->indices.items + mesh->first_index,
                                         .point_count = mesh->vertex_count,
                                         .index_count = mesh->index_count,
                                         .material = names[i]};
    }
    double origin[3];
    origin_of(task, origin);
    task->bvh = cell_bvh_build(origin, shapes, meshes->meshes.count, error);
    free(points);
    free(shapes);
    free(names);
    plan->bytes = task->bvh ? cell_bvh_bytes(task->bvh) : 0;
    return task->bvh || FAIL_AT(error, "the tiles at %.0f,%.0f,%.0f", origin[0], origin[1], origin[2]);
}

static uint64_t material_bytes(void)
{
    return round_up(sizeof(struct material_record) + TILE_MATERIAL_NAME_BYTES, ARRAY_ALIGNMENT);
}

static void plan_compact(struct tiles_task *task, struct plan *plan)
{
    VECTOR_EACH (mesh, &task->meshes.meshes) {
        char name[TILE_MATERIAL_NAME_BYTES];
        /* Its one colour is the material's. */
        uint32_t attributes = task->key.attributes & ~(MESH_COMPACT | 1u << WC_COLORS);
        struct compact_input input = {
            .mesh = mesh_arrays_new(mesh->vertex_count, mesh->index_count, attributes),
            .wanted = task->key.attributes,
            .material = {tile_material_drawn(&task->source->style->materials[mesh->material], mesh->material, name),
                         name},
        };
        tile_mesh_write(&task->meshes, mesh, &(struct tile_placing){.scale = (float)task->scale}, &input.mesh,
                        (float[6]){0});
        origin_of(task, input.pattern.origin);
        compact_add(&task->generated.compact, &input);
        mesh_arrays_free(&input.mesh);
    }
    plan->bytes = task->generated.compact.bytes;
}

bool tiles_task_plan(struct task *general, struct plan *plan, struct error *error)
{
    struct tiles_task *task = task_of(general);
    if (!task->key.is_part && !is_coarse(task))
        plan_parts(task, plan);
    if (!task->key.is_part && !is_coarse(task))
        return true;
    bool is_solid = task->key.level == TILE_LEVELS;
    uint32_t vertex_limit = is_solid ? UINT32_MAX : task->source->style->vertex_limit;
    task->meshes =
        is_coarse(task) ? mesh_coarse(task, vertex_limit) : mesh_part(task->grid, &task->key.part, vertex_limit);
    if (is_solid)
        return plan_collision(task, plan, error);
    if (task->key.attributes & MESH_COMPACT) {
        plan_compact(task, plan);
        return true;
    }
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
            tile_material_drawn(&task->source->style->materials[mesh->material], mesh->material, name);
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
        struct tile_placing placing = {.scale = (float)task->scale};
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
    if (fill->bytes && task->bvh)
        fill_cell_bvh(fill, task->bvh);
    else if (task->key.attributes & MESH_COMPACT)
        fill_compact_meshes(fill, &task->generated.compact);
    else if (fill->bytes)
        fill_meshes(task, fill);
    return true;
}

void tiles_task_end(struct task *general)
{
    struct tiles_task *task = task_of(general);
    generated_task_end(&task->generated);
    shared_palette_release(task->palette);
    octree_free(&task->tiles);
    free(task->grid);
    tile_meshes_free(&task->meshes);
    cell_bvh_free(task->bvh);
    free(task);
}
