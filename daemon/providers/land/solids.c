/* The source of a land's collision and obstacle maps: one block for each chunk of level 0. */
#include "collision/cell_bvh.h"
#include "land/pose.h"
#include "private/collision.h"
#include "providers/land/source.h"

enum {
    RECORD_BYTES = (sizeof(struct ground_record) + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT * ARRAY_ALIGNMENT,
    USUAL_BYTES = 80 << 10,
    CROWD_OBJECTS = 16, /* in a chunk */
    NEIGHBOURS = 9,     /* of a chunk, with itself */
};

static void walk(struct source *source, enum layer layer, struct visitor *visitor)
{
    if (layer == LAYER_COLLISION)
        land_source_walk(land_source_of(source),
                         (struct cell){.reach_m = LAND_HORIZON_M, .kind = WC_CELL_TERRAIN, .level_count = 1}, visitor);
}

/* ---- Objects ---- */

static void note_change(struct land_source *source, const wc_object *object, uint64_t added_hash)
{
    uint64_t key = group_of_object(object), *sums = map_get(&source->unreaching, key);
    const struct object_node *node = map_get(&editor_objects(source->generated.editor)->nodes, key);
    if (!node || node->group.count < CROWD_OBJECTS) {
        map_remove(&source->unreaching, key);
        free(sums);
        return;
    }
    if (!sums)
        map_put(&source->unreaching, key, sums = memory_new(NEIGHBOURS, sizeof *sums));
    int32_t place[2];
    index_place(key, CHUNK_KEY_BITS, place);
    struct box reach = kinds_widen(source->objects.kinds, box_of_point(object->position), pose_stretch(object));
    for (int n = 0; n < NEIGHBOURS; n++) {
        struct box column = column_of(rect_of_cell(place[0] + n % 3 - 1, place[1] + n / 3 - 1, CHUNK_QUADS));
        sums[n] += box_meets(&column, &reach) ? 0 : added_hash;
    }
}

/* A crowd reaches into all eight chunks around it, so its hash is in nine keys, and any edit to it would rebuild nine
 * blocks. A hash is a sum over objects. So for each of the nine, this sums the changes that do not reach into it, and
 * its key leaves those out. */
void land_solids_follow(struct land_source *source, const struct world_change *change)
{
    object_cache_follow(&source->objects, change);
    for (size_t i = 0; i < change->changed_object_count; i++) {
        const wc_object *before = &change->changed_objects[i].before, *after = &change->changed_objects[i].after;
        if (before->id)
            note_change(source, before, -object_hash(before));
        if (after->id)
            note_change(source, after, object_hash(after));
    }
}

/* `chunks` may be NULL. */
static void find_objects(const struct land_source *source, struct land_key key, struct object_node *node,
                         struct block_edits *edits, group_list *chunks)
{
    if (group_level(node->group.key) > 0) {
        struct box column = column_of(rect_of_cell(key.i, key.j, CHUNK_QUADS));
        edits->is_unknown |= !editor_knows(source->generated.editor, node);
        VECTOR_EACH (child, &node->children) {
            struct box reach = group_reach(&(*child)->group, source->objects.kinds);
            if (box_meets(&reach, &column))
                find_objects(source, key, *child, edits, chunks);
        }
        return;
    }
    int32_t place[2];
    index_place(node->group.key, CHUNK_KEY_BITS, place);
    int32_t across = key.i - place[0], down = key.j - place[1];
    const uint64_t *sums = abs(across) <= 1 && abs(down) <= 1 ? map_get(&source->unreaching, node->group.key) : NULL;
    edits->objects_hash += node->group.hash - (sums ? sums[across + 1 + 3 * (down + 1)] : 0);
    if (chunks)
        VECTOR_PUSH(chunks, node->group);
}

group_list land_solids_object_chunks(const struct land_source *source, struct land_key key)
{
    group_list chunks = {0};
    find_objects(source, key, object_tree_root(editor_objects(source->generated.editor)), &(struct block_edits){0},
                 &chunks);
    return chunks;
}

/* ---- Blocks ---- */

static struct block_edits edits_of(const struct land_source *source, struct land_key key, struct rect square)
{
    struct editor *editor = source->generated.editor;
    const struct save_state *state = editor_state(editor);
    const struct land_settings *settings = source->terrain->settings;
    struct block_edits edits = {.land_hash = save_state_ground_hash(state, rect_widened(square, 1)) +
                                             save_state_things_hash(state, GRID_SHELTERS, GRID_SHELTERS, square) +
                                             save_state_things_hash(state, GRID_TREES, GRID_FRUIT_TREES, square)};
    for (size_t i = 0; i < settings->packs.count; i++) {
        float widest_m = scatter_widest_solid_m(&settings->packs.items[i]);
        edits.land_hash += widest_m > 0 ? land_pack_edits_hash(source, i, rect_widened(square, widest_m)) : 0;
    }
    find_objects(source, key, object_tree_root(editor_objects(editor)), &edits, NULL);
    return edits;
}

static struct block_key level_key(struct source *source, UNUSED enum layer layer, const struct cell *cell,
                                  UNUSED unsigned level, UNUSED const struct form *form)
{
    return land_key_stamped(land_source_of(source), land_key_of_cell(cell, 0, 0));
}

static struct estimate estimate(UNUSED struct source *source, UNUSED struct block_key key)
{
    return (struct estimate){USUAL_BYTES, USUAL_BYTES};
}

/* Its heights, its obstacle map, and a BVH over its patches with every node full. */
static uint64_t least_bytes(UNUSED struct source *source, UNUSED struct block_key key)
{
    uint64_t patches = CHUNK_QUADS * CHUNK_QUADS / (PATCH_SQUARES * PATCH_SQUARES);
    return RECORD_BYTES + sizeof(float[CHUNK_VERTICES]) + patches / NODE_WIDTH * sizeof(struct node_record);
}

typedef VECTOR(struct shape_input) shape_list;

static void add_buildings(shape_list *shapes, const struct obstacles *obstacles, const struct library *library)
{
    VECTOR_EACH (building, &obstacles->buildings) {
        for (uint32_t n = 0; n < building->model->part_count; n++) {
            const struct library_part *part = &library->parts.items[building->model->first_part + n];
            const struct mesh_arrays *mesh = &part->mesh;
            VECTOR_PUSH(shapes, (struct shape_input){.owner_id = building->instance.id,
                                                     .type = WC_SHAPE_TRIANGLES,
                                                     .kind = WC_KIND_SHELTER,
                                                     .points = mesh->attributes[WC_POSITIONS],
                                                     .indices = mesh->indices,
                                                     .point_count = mesh->vertex_count,
                                                     .index_count = mesh->index_count,
                                                     .matrix = building->instance.matrix,
                                                     .material = part->material.name});
        }
    }
}

static void mark_objects(const struct land_task *task, const struct chunk_objects *objects)
{
    int32_t place[2];
    index_place(objects->key, CHUNK_KEY_BITS, place);
    VECTOR_EACH (object, &objects->list) {
        wc_scattered instance = object->instance;
        instance.matrix[9] += (float)((place[0] - task->key.i) * CHUNK_QUADS);
        instance.matrix[11] += (float)((place[1] - task->key.j) * CHUNK_QUADS);
        object_mark(task->source->objects.kinds, object->kind, &instance, task->obstacles->codes);
    }
}

static bool plan(struct task *planned, struct plan *plan, struct error *error)
{
    struct land_task *task = land_task_of(planned);
    const struct terrain *terrain = task->source->terrain;
    const struct obstacles *obstacles = task->obstacles =
        obstacles_survey(&task->land, terrain->library, task->key.i, task->key.j);
    VECTOR_EACH (lease, &task->objects)
        mark_objects(task, lease->objects);
    struct material_run *runs = memory_new(obstacles->solids.count, sizeof *runs);
    uint32_t run_count = 0;
    for (uint32_t i = 0; i < obstacles->solids.count; i++)
        if (!run_count || runs[run_count - 1].name != obstacles->solid_materials.items[i])
            runs[run_count++] = (struct material_run){i, obstacles->solid_materials.items[i]};
    shape_list shapes = {0};
    VECTOR_PUSH(&shapes, (struct shape_input){.type = WC_SHAPE_HEIGHTS,
                                              .kind = WC_KIND_TERRAIN,
                                              .heights = obstacles->heights,
                                              .columns = CHUNK_POINTS,
                                              .rows = CHUNK_POINTS,
                                              .spacing_m = 1,
                                              .material = "terrain"});
    VECTOR_PUSH(&shapes, (struct shape_input){.type = WC_SHAPE_CYLINDERS,
                                              .kind = WC_KIND_SCATTER,
                                              .cylinders = obstacles->solids.items,
                                              .cylinder_count = (uint32_t)obstacles->solids.count,
                                              .material_runs = runs,
                                              .material_run_count = run_count});
    add_buildings(&shapes, obstacles, terrain->library);
    for (size_t i = 0; i < shapes.count; i++)
        shapes.items[i].id = hash_number(task->id, i) | 1;
    double origin[3] = {(double)task->key.i * CHUNK_QUADS, 0, (double)task->key.j * CHUNK_QUADS};
    task->bvh = cell_bvh_build(origin, shapes.items, shapes.count, error);
    VECTOR_FREE(&shapes);
    free(runs);
    if (!task->bvh)
        return FAIL_AT(error, "the land at %.0f, %.0f", origin[0], origin[2]);
    plan->bytes = RECORD_BYTES + cell_bvh_bytes(task->bvh);
    return true;
}

static bool fill(struct task *filled, struct fill *fill, UNUSED struct error *error)
{
    const struct land_task *task = land_task_of(filled);
    struct contents *contents = fill->contents;
    VECTOR_RESERVE(&contents->shapes, cell_bvh_shape_count(task->bvh));
    contents->shapes.count = cell_bvh_shape_count(task->bvh);
    const wc_shape *shapes = contents->shapes.items;
    contents->bvh =
        cell_bvh_write(task->bvh, (char *)fill->bytes + RECORD_BYTES, fill->ref + RECORD_BYTES, contents->shapes.items);

    struct ground_record *record = fill->bytes;
    *record = (struct ground_record){
        .heights_offset = (uint32_t)(shapes[0].data - fill->ref),
        .solids_offset = task->obstacles->solids.count ? (uint32_t)(shapes[1].data - fill->ref) : 0,
        .widest_solid_m = task->source->overhang.sideways_m,
        .water_level_m = land_water_level_m(&task->land),
    };
    memcpy(record->codes, task->obstacles->codes, sizeof record->codes);
    VECTOR_PUSH(&contents->obstacle_maps, (wc_obstacle_map){
                                              .id = hash_bytes(task->id, record->codes, sizeof record->codes) | 1,
                                              .origin = {shapes[0].origin[0], shapes[0].origin[2]},
                                              .codes = fill->ref + offsetof(struct ground_record, codes),
                                              .side = CHUNK_QUADS,
                                              .spacing_m = 1,
                                              .data = fill->ref,
                                          });
    return true;
}

struct land_source land_solids(struct terrain *terrain, struct kinds *kinds)
{
    static const struct source_ops ops = {
        .walk = walk,
        .level_key = level_key,
        .estimate = estimate,
        .least_bytes = least_bytes,
        .plan = plan,
        .fill = fill,
        LAND_SOURCE_OPS,
    };
    /* Obstacle maps have objects in them, so they depend on the kinds too. */
    wc_id identity = kinds ? hash_number(terrain->solids_id, kinds->hash) | 1 : terrain->solids_id;
    return (struct land_source){
        .generated.source = {.ops = &ops, .identity = identity},
        .terrain = terrain,
        .edits_of = edits_of,
        .overhang = terrain->overhang,
        /* A walker under the ground finds its way out by a ray upward, so the ground is resident from any depth. */
        .depth_m = 2 * EDIT_MAX_HEIGHT_M,
        .objects.kinds = kinds,
        .side_m = CHUNK_QUADS,
    };
}
