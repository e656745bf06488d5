/* The source of a land's collision and obstacle maps: one block for each chunk of level 0. */
#include "base/hash.h"
#include "collision/tree.h"
#include "land/kinds.h"
#include "private/collision.h"
#include "providers/land/edits.h"

enum {
    RECORD_BYTES = (sizeof(struct ground_record) + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT * ARRAY_ALIGNMENT,
    USUAL_BYTES = 80 << 10,
};

static void walk(struct source *source, enum layer layer, struct visitor *visitor)
{
    if (layer == LAYER_COLLISION)
        land_source_walk(land_source_of(source),
                         (struct cell){.reach_m = LAND_HORIZON_M, .kind = WC_CELL_TERRAIN, .level_count = 1}, visitor);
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

/* Its heights, its obstacle map, and a tree over its patches with every node full. */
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
            const struct mesh_arrays *mesh = &library->parts.items[building->model->first_part + n].mesh;
            VECTOR_PUSH(shapes, (struct shape_input){.owner_id = building->instance.id,
                                                     .type = WC_SHAPE_TRIANGLES,
                                                     .kind = WC_KIND_SHELTER,
                                                     .points = mesh->attributes[WC_POSITIONS],
                                                     .indices = mesh->indices,
                                                     .point_count = mesh->vertex_count,
                                                     .index_count = mesh->index_count,
                                                     .matrix = building->instance.matrix});
        }
    }
}

static bool plan(struct task *planned, struct plan *plan, struct error *error)
{
    struct land_task *task = land_task_of(planned);
    const struct realm *realm = task->source->realm;
    const struct obstacles *obstacles = task->obstacles =
        obstacles_survey(&task->land, realm->library, task->key.i, task->key.j);
    struct rect chunk = rect_of_cell(task->key.i, task->key.j, CHUNK_QUADS);
    VECTOR_EACH (object, &task->objects)
        object_mark(object, realm->settings, realm->library, &chunk, task->obstacles->codes);
    shape_list shapes = {0};
    VECTOR_PUSH(&shapes, (struct shape_input){.type = WC_SHAPE_HEIGHTS,
                                              .kind = WC_KIND_TERRAIN,
                                              .heights = obstacles->heights,
                                              .columns = CHUNK_POINTS,
                                              .rows = CHUNK_POINTS,
                                              .spacing_m = 1});
    VECTOR_PUSH(&shapes, (struct shape_input){.type = WC_SHAPE_CYLINDERS,
                                              .kind = WC_KIND_SCATTER,
                                              .cylinders = obstacles->solids.items,
                                              .cylinder_count = (uint32_t)obstacles->solids.count});
    add_buildings(&shapes, obstacles, realm->library);
    for (size_t i = 0; i < shapes.count; i++)
        shapes.items[i].id = hash_number(task->id, i) | 1;
    double origin[3] = {(double)task->key.i * CHUNK_QUADS, 0, (double)task->key.j * CHUNK_QUADS};
    task->tree = tree_build(origin, shapes.items, shapes.count, error);
    VECTOR_FREE(&shapes);
    if (!task->tree)
        return FAIL_AT(error, "the land at %.0f, %.0f", origin[0], origin[2]);
    plan->bytes = RECORD_BYTES + tree_bytes(task->tree);
    return true;
}

static bool fill(struct task *filled, struct fill *fill, UNUSED struct error *error)
{
    const struct land_task *task = land_task_of(filled);
    struct contents *contents = fill->contents;
    VECTOR_RESERVE(&contents->shapes, tree_shape_count(task->tree));
    contents->shapes.count = tree_shape_count(task->tree);
    const wc_shape *shapes = contents->shapes.items;
    contents->tree =
        tree_write(task->tree, (char *)fill->bytes + RECORD_BYTES, fill->ref + RECORD_BYTES, contents->shapes.items);

    struct ground_record *record = fill->bytes;
    *record = (struct ground_record){
        .heights_offset = (uint32_t)(shapes[0].data - fill->ref),
        .solids_offset = task->obstacles->solids.count ? (uint32_t)(shapes[1].data - fill->ref) : 0,
        .widest_solid_m = task->source->overhang.sideways_m,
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

struct source *land_solids_new(struct realm *realm)
{
    static const struct source_ops ops = {
        .walk = walk,
        .level_key = level_key,
        .locate = land_source_locate,
        .estimate = estimate,
        .least_bytes = least_bytes,
        .start = land_task_start,
        .gather = land_task_gather,
        .plan = plan,
        .fill = fill,
        .end = land_task_end,
        .destroy = land_source_destroy,
    };
    return land_source_new((struct land_source){.source = {.ops = &ops, .identity = realm->solids_id},
                                                .realm = realm,
                                                .role = ROLE_SOLIDS,
                                                .overhang = realm->overhang,
                                                .side_m = CHUNK_QUADS});
}
