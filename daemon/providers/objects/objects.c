/* The source of placed objects: a cell of drawing and one of collision for each chunk that has any. */
#include "base/hash.h"
#include "land/kinds.h"
#include "providers/land/edits.h"
#include "providers/land/models.h"
#include "providers/solid.h"

enum {
    LEVEL_DRAWING = 0,
    LEVEL_COLLISION = 1,
    SHAPE_BYTES = 1024, /* of a usual object's collision */
};

static void walk_district(struct land_source *source, struct district *district, struct visitor *visitor)
{
    const struct library *library = source->realm->library;
    VECTOR_EACH (each, &district->children) {
        struct district *child = *each;
        struct cell cell = {child->quarter.key, objects_box(library, &child->quarter), .kind = WC_CELL_OBJECTS,
                            .level_count = 1};
        bool is_chunk = quarter_level(cell.number) == 0;
        if (!is_chunk && !visitor->enter(visitor, &cell.box))
            continue;
        /* A district that is still being read stands as one cell, which is never whole. */
        if (is_chunk || !editor_knows(source->editor, child))
            visitor->visit(visitor, &cell);
        else
            walk_district(source, child, visitor);
    }
}

static void walk(struct source *walked, enum layer layer, struct visitor *visitor)
{
    struct land_source *source = land_source_of(walked);
    if (layer != LAYER_IMAGES)
        walk_district(source, census_root(&source->editor->census), visitor);
}

static struct block_key level_key(struct source *keyed, enum layer layer, const struct cell *cell,
                                  UNUSED unsigned level, const struct form *form)
{
    struct land_source *source = land_source_of(keyed);
    int32_t place[2];
    index_place(cell->number, CHUNK_KEY_BITS, place);
    struct land_key key = {.level = LEVEL_COLLISION, .i = place[0], .j = place[1]};
    if (quarter_level(cell->number) > 0) {
        /* A stamp of its own each time, since the task of one that could not be read has failed for good. */
        key.level = LEVEL_UNKNOWN_OBJECTS;
        key.stamp = (uint32_t)source->editor->restores;
        return land_key_write(key);
    }
    if (layer == LAYER_DRAWING) {
        key.level = LEVEL_DRAWING;
        key.attributes = (form->attributes & source->attributes) | 1 << WC_POSITIONS;
    }
    return land_key_stamped(source, key);
}

static const struct district *district_of(const struct land_source *source, struct land_key key)
{
    bool is_chunk = !key.is_models && key.level != LEVEL_UNKNOWN_OBJECTS;
    return is_chunk ? map_get(&source->editor->census.districts, quarter_of_chunk(key.i, key.j)) : NULL;
}

static bool locate(struct source *source, struct block_key key, struct box *box)
{
    const struct district *district = district_of(land_source_of(source), land_key_read(key));
    if (district)
        *box = district->quarter.box;
    return district != NULL;
}

static struct estimate estimate(struct source *estimated, struct block_key written)
{
    const struct land_source *source = land_source_of(estimated);
    struct land_key key = land_key_read(written);
    if (key.is_models)
        return (struct estimate){land_models_bytes(source, key.attributes), 0};
    const struct district *district = district_of(source, key);
    uint64_t count = district ? district->quarter.count : 0;
    return (struct estimate){count * (key.level == LEVEL_DRAWING ? sizeof(wc_scattered) : SHAPE_BYTES),
                             count * sizeof(wc_object)};
}

/* What the shapes of one object point to. */
struct placement {
    wc_scattered instance;
    float corners[8][3];
};

typedef VECTOR(struct shape_input) shape_list;

static void add_shapes(shape_list *shapes, const struct land_task *task, const wc_object *object,
                       const struct object_kind *kind, struct placement *placement)
{
    const struct library *library = task->source->realm->library;
    const struct model *model = &library->kinds[kind - task->land.settings->kinds.items];
    /* It keeps its id while others come and go beside it. */
    wc_id id = hash_bytes(task->id, &placement->instance, sizeof placement->instance);
    id = hash_bytes(id, object->kind, strlen(object->kind));
    struct shape_input shape = {
        .id = id | 1, .owner_id = object->id, .kind = WC_KIND_OBJECT, .matrix = placement->instance.matrix};
    if (kind->collider == COLLIDER_BOX) {
        struct box box = library_model_box(library, model);
        for (int corner = 0; corner < 8; corner++)
            for (int k = 0; k < 3; k++)
                placement->corners[corner][k] = (float)(corner >> k & 1 ? box.max : box.min)[k];
        shape.type = WC_SHAPE_HULL;
        shape.points = (const float *)placement->corners;
        shape.point_count = 8;
        VECTOR_PUSH(shapes, shape);
    }
    for (uint32_t n = 0; kind->collider == COLLIDER_MESH && n < model->part_count; n++) {
        const struct mesh_arrays *mesh = &library->parts.items[model->first_part + n].mesh;
        shape.id = hash_number(id, n) | 1;
        shape.type = WC_SHAPE_TRIANGLES;
        shape.points = mesh->attributes[WC_POSITIONS];
        shape.point_count = mesh->vertex_count;
        shape.indices = mesh->indices;
        shape.index_count = mesh->index_count;
        VECTOR_PUSH(shapes, shape);
    }
}

/* An object whose kind the config has dropped stays in the save, with nothing to show. */
static bool plan(struct task *planned, struct plan *plan, struct error *error)
{
    struct land_task *task = land_task_of(planned);
    const struct realm *realm = task->source->realm;
    if (task->key.is_models) {
        plan->bytes = land_models_bytes(task->source, task->key.attributes);
        return true;
    }
    struct rect chunk = rect_of_cell(task->key.i, task->key.j, CHUNK_QUADS);
    struct placement *placements = memory_new(task->objects.count, sizeof *placements);
    shape_list shapes = {0};
    for (size_t i = 0; i < task->objects.count; i++) {
        const wc_object *object = &task->objects.items[i];
        const struct object_kind *kind = land_settings_kind(realm->settings, object->kind);
        placements[i].instance = object_instance(object, &chunk);
        if (kind && task->key.level == LEVEL_DRAWING)
            crowds_add(&task->crowds, &realm->library->kinds[kind - realm->settings->kinds.items],
                       placements[i].instance);
        else if (kind)
            add_shapes(&shapes, task, object, kind, &placements[i]);
    }
    if (shapes.count)
        task->tree = tree_build((double[]){chunk.min[0], 0, chunk.min[1]}, shapes.items, shapes.count, error);
    bool ok = task->tree || !shapes.count || FAIL_AT(error, "the objects at %.0f, %.0f", chunk.min[0], chunk.min[1]);
    plan->bytes = task->tree ? tree_bytes(task->tree) : 0;
    land_crowds_plan(task, &task->crowds, plan);
    VECTOR_FREE(&shapes);
    free(placements);
    return ok;
}

static bool fill(struct task *filled, struct fill *fill, UNUSED struct error *error)
{
    const struct land_task *task = land_task_of(filled);
    struct rect chunk = rect_of_cell(task->key.i, task->key.j, CHUNK_QUADS);
    if (task->key.is_models) {
        land_models_fill(task, fill);
    } else if (task->tree) {
        fill_tree(fill, task->tree);
    } else {
        land_crowds_fill(task, &task->crowds, &chunk, 0, fill);
    }
    return true;
}

struct source *land_objects_new(struct realm *realm)
{
    static const struct source_ops ops = {
        .walk = walk,
        .level_key = level_key,
        .locate = locate,
        .estimate = estimate,
        .start = land_task_start,
        .gather = land_task_gather,
        .plan = plan,
        .fill = fill,
        .end = land_task_end,
        .destroy = land_source_destroy,
    };
    struct land_source source = {
        .source = {.ops = &ops, .identity = realm->objects_id},
        .realm = realm,
        .role = ROLE_OBJECTS,
        .side_m = CHUNK_QUADS,
    };
    land_models_take(&source, realm->library->kind_parts, 1);
    return land_source_new(source);
}
