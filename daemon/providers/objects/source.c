/* A chunk's drawing is one block, since writing an instance takes nanoseconds. An object's collision takes a thousand
 * times as long to build, so a crowded chunk's is divided into parts, and an edit rebuilds only the part that it is in.
 */
#include "providers/objects/source.h"
#include "providers/images.h"

#include "providers/solid.h"

enum {
    SHAPE_BYTES = 1024, /* of a usual object's collision */
    PART_OBJECTS = 32,  /* a part with more is halved */
    PATH_SHIFT = 2 * CHUNK_KEY_BITS,
    ROLE_SHIFT = PATH_SHIFT + PATH_STEPS + 1,
};

enum block_role {
    ROLE_DRAWING,
    ROLE_COLLISION,
    ROLE_MODELS,
    ROLE_IMAGE,
    ROLE_UNREAD, /* a group of chunks whose objects are still being looked for. It is never built */
};

/* A block_key, taken apart. */
struct objects_key {
    enum block_role role;
    uint64_t chunk;      /* its key in the editor's tree */
    uint32_t path;       /* of a part of its collision */
    uint32_t attributes; /* outside collision */
    uint64_t hash;       /* of its objects; or an image's key */
};

static struct block_key key_pack(struct objects_key key)
{
    uint64_t middle = key.role == ROLE_COLLISION ? key.path : key.attributes;
    return (struct block_key){key.hash, (uint64_t)key.role << ROLE_SHIFT | middle << PATH_SHIFT | key.chunk};
}

static struct objects_key key_unpack(struct block_key packed)
{
    _Static_assert(MESH_COMPACT < 2 << PATH_STEPS, "attributes take the place of a path");
    struct objects_key key = {.role = (enum block_role)(packed.which >> ROLE_SHIFT),
                              .chunk = packed.which % ((uint64_t)1 << PATH_SHIFT),
                              .path = WHOLE_CHUNK,
                              .hash = packed.what};
    *(key.role == ROLE_COLLISION ? &key.path : &key.attributes) = (packed.which >> PATH_SHIFT) % (2 << PATH_STEPS);
    return key;
}

static struct objects_source *objects_of(struct source *source)
{
    return CONTAINER_OF(source, struct objects_source, generated.source);
}

/* ---- Cells ---- */

static void walk_node(struct objects_source *source, struct object_node *node, struct visitor *visitor)
{
    VECTOR_EACH (each, &node->children) {
        struct object_node *child = *each;
        struct cell cell = {child->group.key, group_reach(&child->group, source->cache.kinds), .kind = WC_CELL_OBJECTS,
                            .level_count = 1};
        bool is_chunk = group_level(cell.number) == 0;
        if (!is_chunk && !visitor->enter(visitor, &cell.box))
            continue;
        if (is_chunk || !editor_knows(source->generated.editor, child))
            visitor->visit(visitor, &cell);
        else
            walk_node(source, child, visitor);
    }
}

static void walk(struct source *walked, enum layer layer, struct visitor *visitor)
{
    struct objects_source *source = objects_of(walked);
    struct box all = {{-LAND_REACH_M, -EDIT_MAX_HEIGHT_M, -LAND_REACH_M},
                      {LAND_REACH_M, EDIT_MAX_HEIGHT_M + LAND_MAX_HEIGHT_M, LAND_REACH_M}};
    if (layer == LAYER_IMAGES)
        library_images_walk(source->models.library,
                            (struct cell){.box = all, .kind = WC_CELL_OBJECTS, .level_count = 1}, visitor);
    else
        walk_node(source, object_tree_root(editor_objects(source->generated.editor)), visitor);
}

/* NULL where it has no objects now. */
static const struct object_group *chunk_at(const struct objects_source *source, uint64_t key)
{
    const struct object_node *node = map_get(&editor_objects(source->generated.editor)->nodes, key);
    return node ? &node->group : NULL;
}

static const struct object_group *chunk_of(const struct objects_source *source, struct objects_key key)
{
    return key.role <= ROLE_COLLISION ? chunk_at(source, key.chunk) : NULL;
}

static struct block_key level_key(struct source *keyed, enum layer layer, const struct cell *cell, unsigned level,
                                  const struct form *form)
{
    const struct objects_source *source = objects_of(keyed);
    if (layer == LAYER_IMAGES)
        return key_pack((struct objects_key){.role = ROLE_IMAGE, .hash = library_image_key(cell, level, form)});
    if (group_level(cell->number) > 0)
        return key_pack((struct objects_key){.role = ROLE_UNREAD, .hash = cell->number});
    return key_pack((struct objects_key){
        .role = layer == LAYER_DRAWING ? ROLE_DRAWING : ROLE_COLLISION,
        .chunk = cell->number,
        .path = WHOLE_CHUNK,
        .attributes = models_attributes(&source->models, form),
        .hash = chunk_at(source, cell->number)->hash,
    });
}

static bool find_decoded_image(struct source *source, wc_id id, struct cell *cell)
{
    return library_image_find(objects_of(source)->models.library, id, cell);
}

static bool locate(struct source *source, struct block_key key, struct box *box)
{
    const struct object_group *chunk = chunk_of(objects_of(source), key_unpack(key));
    if (chunk)
        *box = chunk->box;
    return chunk != NULL;
}

static struct estimate estimate(struct source *estimated, struct block_key packed)
{
    const struct objects_source *source = objects_of(estimated);
    struct objects_key key = key_unpack(packed);
    if (key.role == ROLE_MODELS)
        return (struct estimate){models_bytes(&source->models, key.attributes), 0};
    if (key.role == ROLE_IMAGE)
        return library_image_estimate(source->models.library, key.hash);
    const struct object_group *chunk = chunk_of(source, key);
    uint64_t count = key.path != WHOLE_CHUNK ? PART_OBJECTS / 2 : chunk ? chunk->count : 0;
    return (struct estimate){count * (key.role == ROLE_DRAWING ? sizeof(wc_scattered) : SHAPE_BYTES),
                             count * sizeof(wc_object)};
}

/* ---- Parts ---- */

static unsigned steps_left(uint32_t path)
{
    return PATH_STEPS - (31 - (unsigned)__builtin_clz(path));
}

struct part_member {
    uint32_t path;
    uint64_t hash;
};

/* Adds the parts within one to a plan. It reorders the members. */
static void divide(struct objects_key key, struct part_member *members, size_t count, struct plan *plan)
{
    if (count > PART_OBJECTS && steps_left(key.path)) {
        size_t lower = 0;
        for (size_t i = 0; i < count; i++) {
            struct part_member member = members[i];
            if (member.path >> (steps_left(key.path) - 1) & 1)
                continue;
            members[i] = members[lower];
            members[lower++] = member;
        }
        key.path *= 2;
        divide(key, members, lower, plan);
        key.path++;
        divide(key, members + lower, count - lower, plan);
    } else if (count) {
        key.hash = 0;
        for (size_t i = 0; i < count; i++)
            key.hash += members[i].hash;
        VECTOR_PUSH(&plan->needs, (struct need){key_pack(key), true});
    }
}

/* ---- Tasks ---- */

struct objects_task {
    struct generated_task generated;
    struct objects_source *source;
    struct objects_key key;
    struct object_lease lease;
    bool is_gathered;
    VECTOR(struct placed_object) part; /* its own objects, unless it is of a whole chunk */
    instance_batches batches;
    struct cell_bvh *bvh;
};

static struct objects_task *task_of(struct task *task)
{
    return CONTAINER_OF(task, struct objects_task, generated.task);
}

static struct rect square_of(const struct objects_task *task, int32_t place[2])
{
    index_place(task->key.chunk, CHUNK_KEY_BITS, place);
    return rect_of_cell(place[0], place[1], CHUNK_QUADS);
}

static struct task *start(struct source *source, struct block_key key)
{
    struct objects_task *task = NEW(struct objects_task);
    generated_task_init(&task->generated);
    task->source = objects_of(source);
    task->key = key_unpack(key);
    return &task->generated.task;
}

/* False where the part's objects are no longer those that its key names. */
static bool take_part(struct objects_task *task)
{
    uint64_t hash = 0;
    task->part.count = 0;
    VECTOR_EACH (object, &task->lease.objects->list) {
        if (object->path >> steps_left(task->key.path) == task->key.path) {
            VECTOR_PUSH(&task->part, *object);
            hash += object->hash;
        }
    }
    return hash == task->key.hash;
}

static enum gathering take_objects(struct objects_task *task, struct error *error)
{
    struct objects_source *source = task->source;
    const struct kinds *kinds = source->cache.kinds;
    generated_task_stop_waiting(&task->generated);
    const struct object_group *chunk = chunk_of(source, task->key);
    bool is_part = task->key.path != WHOLE_CHUNK;
    if (!chunk || (!is_part && chunk->hash != task->key.hash))
        return generated_task_await_edit(&source->generated, &task->generated, error);
    enum gathering outcome = object_cache_gather(&source->cache, &task->lease, chunk, &task->generated, error);
    if (outcome != GATHER_DONE)
        return outcome;
    if (is_part)
        return take_part(task) ? GATHER_DONE : generated_task_await_edit(&source->generated, &task->generated, error);
    for (size_t i = 0; kinds->library->absences.count && i < task->lease.objects->list.count; i++) {
        uint32_t kind = task->lease.objects->list.items[i].kind;
        if (kinds->absences[kind] &&
            (task->key.role == ROLE_DRAWING || kinds->settings->list.items[kind].collider != COLLIDER_NONE))
            return gather_absent(kinds->absences[kind], error);
    }
    return GATHER_DONE;
}

static enum gathering gather(struct task *general, UNUSED uint32_t priority, struct error *error)
{
    struct objects_task *task = task_of(general);
    if (task->is_gathered || task->key.role == ROLE_MODELS || task->key.role == ROLE_IMAGE)
        return GATHER_DONE;
    enum gathering outcome = take_objects(task, error);
    task->is_gathered = outcome == GATHER_DONE;
    return outcome;
}

typedef VECTOR(struct shape_input) shape_list;

/* `corners` is for its shape to point to. */
static void add_shapes(shape_list *shapes, const struct kinds *kinds, wc_id chunk_id,
                       const struct placed_object *object, float corners[8][3])
{
    const struct object_kind *kind = &kinds->settings->list.items[object->kind];
    const struct library_model *model = &kinds->models[object->kind];
    /* It keeps its id while others come and go beside it. */
    wc_id id =
        hash_bytes(hash_bytes(chunk_id, &object->instance, sizeof object->instance), kind->name, strlen(kind->name));
    struct shape_input shape = {
        .id = id | 1, .owner_id = object->instance.id, .kind = WC_KIND_OBJECT, .matrix = object->instance.matrix};
    if (kind->collider == COLLIDER_BOX) {
        const struct box *box = &kinds->boxes[object->kind];
        for (int corner = 0; corner < 8; corner++)
            for (int k = 0; k < 3; k++)
                corners[corner][k] = (float)(corner >> k & 1 ? box->max : box->min)[k];
        shape.type = WC_SHAPE_HULL;
        shape.points = (const float *)corners;
        shape.point_count = 8;
        shape.material = kinds->library->parts.items[model->first_part].material.name;
        VECTOR_PUSH(shapes, shape);
    }
    for (uint32_t n = 0; kind->collider == COLLIDER_MESH && n < model->part_count; n++) {
        const struct library_part *part = &kinds->library->parts.items[model->first_part + n];
        shape.id = hash_number(id, n) | 1;
        shape.type = WC_SHAPE_TRIANGLES;
        shape.points = part->mesh.attributes[WC_POSITIONS];
        shape.point_count = part->mesh.vertex_count;
        shape.indices = part->mesh.indices;
        shape.index_count = part->mesh.index_count;
        shape.material = part->material.name;
        VECTOR_PUSH(shapes, shape);
    }
}

static bool plan_bvh(struct objects_task *task, const struct placed_object *objects, size_t count, struct plan *plan,
                     struct error *error)
{
    int32_t place[2];
    struct rect square = square_of(task, place);
    wc_id chunk_id = hash_number(task->source->generated.source.identity, ROLE_COLLISION << 24);
    chunk_id = hash_number(chunk_id, land_id(0, place[0], place[1])) | 1;
    float(*corners)[8][3] = memory_new(count, sizeof *corners);
    shape_list shapes = {0};
    for (size_t i = 0; i < count; i++)
        add_shapes(&shapes, task->source->cache.kinds, chunk_id, &objects[i], corners[i]);
    if (shapes.count)
        task->bvh = cell_bvh_build((double[]){square.min[0], 0, square.min[1]}, shapes.items, shapes.count, error);
    bool ok = task->bvh || !shapes.count || FAIL_AT(error, "the objects at %.0f, %.0f", square.min[0], square.min[1]);
    plan->bytes = task->bvh ? cell_bvh_bytes(task->bvh) : 0;
    VECTOR_FREE(&shapes);
    free(corners);
    return ok;
}

static bool plan_collision(struct objects_task *task, struct plan *plan, struct error *error)
{
    const struct placed_object *objects = task->lease.objects->list.items;
    size_t count = task->lease.objects->list.count;
    if (task->key.path != WHOLE_CHUNK)
        return plan_bvh(task, task->part.items, task->part.count, plan, error);
    if (count <= PART_OBJECTS)
        return plan_bvh(task, objects, count, plan, error);
    struct part_member *members = memory_new(count, sizeof *members);
    for (size_t i = 0; i < count; i++)
        members[i] = (struct part_member){objects[i].path, objects[i].hash};
    divide(task->key, members, count, plan);
    free(members);
    return true;
}

static bool plan(struct task *planned, struct plan *plan, struct error *error)
{
    struct objects_task *task = task_of(planned);
    const struct objects_source *source = task->source;
    if (task->key.role == ROLE_COLLISION)
        return plan_collision(task, plan, error);
    if (task->key.role == ROLE_MODELS) {
        models_plan(&source->models, task->key.attributes, &task->generated.compact, plan);
        return true;
    }
    if (task->key.role == ROLE_IMAGE)
        return library_image_plan(source->models.library, task->key.hash, planned, plan, error);
    VECTOR_EACH (object, &task->lease.objects->list)
        batches_add(&task->batches, &source->cache.kinds->models[object->kind], object->instance);
    struct objects_key models = {.role = ROLE_MODELS, .attributes = task->key.attributes};
    batches_plan(&task->batches, key_pack(models), plan);
    return true;
}

static bool fill(struct task *filled, struct fill *fill, struct error *error)
{
    const struct objects_task *task = task_of(filled);
    const struct model_set *models = &task->source->models;
    struct rect square = square_of(task, (int32_t[2]){0});
    if (task->key.role == ROLE_MODELS)
        models_fill(models, task->key.attributes, &task->generated.compact, fill);
    else if (task->key.role == ROLE_IMAGE)
        return library_image_fill(models->library, task->key.hash, fill, error);
    else if (task->bvh)
        fill_cell_bvh(fill, task->bvh);
    else
        batches_fill(models, &task->batches, &square, 0, fill);
    return true;
}

static void end(struct task *ended)
{
    struct objects_task *task = task_of(ended);
    generated_task_end(&task->generated);
    object_cache_release(&task->source->cache, &task->lease);
    VECTOR_FREE(&task->part);
    batches_free(&task->batches);
    cell_bvh_free(task->bvh);
    free(task);
}

/* ---- The source ---- */

static void destroy(struct source *destroyed)
{
    struct objects_source *source = objects_of(destroyed);
    object_cache_free(&source->cache);
    editor_release(source->generated.editor);
    free(source);
}

struct objects_source *objects_source_new(struct editor *editor, struct kinds *kinds)
{
    static const struct source_ops ops = {
        .walk = walk,
        .level_key = level_key,
        .find_decoded_image = find_decoded_image,
        .locate = locate,
        .estimate = estimate,
        .start = start,
        .gather = gather,
        .plan = plan,
        .fill = fill,
        .end = end,
        .destroy = destroy,
    };
    struct objects_source *source = NEW(struct objects_source);
    source->generated = (struct generated_source){
        .source = {.ops = &ops, .identity = objects_identity(kinds), .lends_images = true, .takes_edits = true},
        .editor = editor_hold(editor)};
    source->models = model_set_of(kinds->library, (struct library_model){0, (uint32_t)kinds->library->parts.count}, 0);
    object_cache_init(&source->cache, &source->generated, kinds);
    return source;
}

void objects_source_follow(struct objects_source *source, const struct world_change *change)
{
    object_cache_follow(&source->cache, change);
    source->generated.source.box = box_empty();
    VECTOR_EACH (node, &object_tree_root(editor_objects(source->generated.editor))->children) {
        struct box box = group_reach(&(*node)->group, source->cache.kinds);
        box_add(&source->generated.source.box, &box);
    }
}
