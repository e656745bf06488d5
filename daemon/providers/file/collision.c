/* Builds the collision tree of a region or of the file's model: from its own triangles or hulls, or under
 * `collision: visible`, where it has none, from its finest meshes and props. */
#include "base/hash.h"
#include "providers/file/draw.h"
#include "providers/solid.h"

enum {
    TREE_RATIO = 4,    /* a tree's bytes, over those of its triangles in the file */
    VISIBLE_RATIO = 3, /* of the finest meshes, with every attribute, over their tree */
};

/* A mesh that is collided with, where it lies or at a group's matrices. */
struct solid {
    struct assembly_input input; /* only its chunk, for a stored mesh */
    const struct drft_group *group;
    struct mesh_arrays arrays;
};

struct colliding {
    struct drft_task task;
    const struct drft_chunk *chunk; /* the REGN or COLL; NULL for a model without hulls */
    bool is_listed;
    VECTOR(struct solid) solids;
    VECTOR(struct shape_input) shapes;
    struct tree *tree;
};

static const struct drft_chunk *chunk_of(const struct drft_file *file, struct drft_key key)
{
    return key.kind == DRFT_BLOCK_COLLISION ? file->table.regions.items[key.which] : file->table.hulls;
}

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    const struct drft_chunk *chunk = chunk_of(file, key);
    uint64_t length = chunk ? chunk->length : 0;
    struct estimate estimate = {round_up(TREE_RATIO * length, 4 * KIB), (1 + TREE_RATIO) * length};
    if (file->visible_collision && (!chunk || key.kind == DRFT_BLOCK_COLLISION)) {
        struct drft_key finest = {.kind = chunk ? DRFT_BLOCK_LEVEL : DRFT_BLOCK_MODEL, .which = key.which};
        uint64_t bytes = drft_estimate(file, finest).bytes / VISIBLE_RATIO;
        estimate = (struct estimate){estimate.bytes + bytes, estimate.input_bytes + 2 * bytes};
    }
    return estimate;
}

/* ---- Gathering ---- */

static void list_solids(struct colliding *colliding, const uint32_t *meshes, size_t count, struct drft_groups groups)
{
    const struct drft_chunk **chunks = colliding->task.file->table.meshes.items;
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&colliding->solids, (struct solid){.input.chunk = chunks[meshes[i]]});
    const struct drft_group *group = groups.first;
    for (uint32_t i = 0; i < groups.count; i++, group = drft_group_next(group))
        VECTOR_PUSH(&colliding->solids, (struct solid){.input.chunk = chunks[group->mesh], .group = group});
}

static bool read_region(const struct colliding *colliding, struct drft_region *region, struct error *error)
{
    const struct drft_chunk *chunk = colliding->chunk;
    const void *bytes = inputs_held(&colliding->task.inputs, chunk);
    return drft_region_read(region, DRFT_STAGE_COLLISION, bytes, chunk->length, chunk->length, error) == DRFT_DONE ||
           drft_blame(chunk, error);
}

static bool list_visible(struct colliding *colliding, struct error *error)
{
    const struct drft_file *file = colliding->task.file;
    colliding->is_listed = true;
    if (!colliding->chunk)
        list_solids(colliding, file->loose_meshes.items, file->loose_meshes.count, file->catalog.instances);
    if (!colliding->chunk || colliding->chunk->code != DRFT_REGN)
        return true;
    struct drft_region region;
    if (!read_region(colliding, &region, error) ||
        !drft_catalog_check_props(&file->catalog, colliding->chunk->ordinal, &region, error))
        return false;
    const struct drft_region_head *head = &file->catalog.regions[colliding->chunk->ordinal];
    if (!region.index_count)
        list_solids(colliding, head->meshes, head->starts[1], region.props);
    return true;
}

static enum gathering gather(struct drft_task *task, struct error *error)
{
    struct colliding *colliding = (struct colliding *)task;
    colliding->chunk = chunk_of(task->file, task->key);
    if ((colliding->chunk && !inputs_chunk(&task->inputs, colliding->chunk)) || !task->file->visible_collision)
        return GATHER_DONE;
    if (!colliding->is_listed && !list_visible(colliding, error))
        return GATHER_FAILED;
    VECTOR_EACH (solid, &colliding->solids) {
        if (solid->input.chunk->code != DRFT_MSHC)
            inputs_chunk(&task->inputs, solid->input.chunk);
        else if (!assembly_input_gather(&solid->input, task, true, error))
            return GATHER_FAILED;
    }
    return GATHER_DONE;
}

/* ---- Shapes ---- */

static struct shape_input *add_shape(struct colliding *colliding, uint32_t type, uint32_t kind)
{
    const struct drft_task *task = &colliding->task;
    uint64_t cell = hash_number(hash_number(task->file->source.identity, task->key.kind), task->key.which);
    VECTOR_PUSH(&colliding->shapes,
                (struct shape_input){.id = hash_number(cell, colliding->shapes.count) | 1, .type = type, .kind = kind});
    return &colliding->shapes.items[colliding->shapes.count - 1];
}

static bool add_own_shapes(struct colliding *colliding, struct error *error)
{
    const struct drft_chunk *chunk = colliding->chunk;
    if (chunk->code == DRFT_REGN) {
        struct drft_region region;
        if (!read_region(colliding, &region, error))
            return false;
        struct shape_input *shape = add_shape(colliding, WC_SHAPE_TRIANGLES, WC_KIND_STATIC);
        shape->points = region.positions;
        shape->indices = region.indices;
        shape->point_count = region.vertex_count;
        shape->index_count = region.index_count;
        return true;
    }
    struct drft_hulls hulls;
    if (!drft_hulls_read(&hulls, inputs_held(&colliding->task.inputs, chunk), chunk->length, error))
        return drft_blame(chunk, error);
    for (uint32_t i = 0; i < hulls.count; i++) {
        struct shape_input *shape = add_shape(colliding, WC_SHAPE_HULL, WC_KIND_HULL);
        shape->points = hulls.points + (size_t)3 * hulls.starts[i];
        shape->point_count = hulls.starts[i + 1] - hulls.starts[i];
    }
    return true;
}

/* `room` is how many more points and triangles a tree can take. */
static bool allocate(struct solid *solid, struct assembly_size size, uint64_t *room, struct error *error)
{
    uint64_t cost = max_u64(size.index_count / 3, size.vertex_count / 3) *
                    (solid->group ? max_u64(solid->group->matrix_count, 1) : 1);
    if (cost > *room)
        return FAIL(error, "more than %d triangles in one cell are too many for `collision: visible`",
                    TREE_MAX_PRIMITIVES);
    *room -= cost;
    solid->arrays = (struct mesh_arrays){.vertex_count = size.vertex_count, .index_count = size.index_count};
    solid->arrays.attributes[WC_POSITIONS] = malloc(3 * sizeof(float) * size.vertex_count + 1);
    solid->arrays.indices = malloc(sizeof(uint32_t) * size.index_count + 1);
    return (solid->arrays.attributes[WC_POSITIONS] && solid->arrays.indices) || FAIL(error, "out of memory");
}

static bool decode(struct solid *solid, const struct drft_task *task, uint64_t *room, struct error *error)
{
    struct assembly_input *input = &solid->input;
    float bounds[6];
    if (input->chunk->code == DRFT_MSHC) {
        struct assembly_size size;
        return assembly_input_decode(input, task, &size, error) &&
               ((allocate(solid, size, room, error) &&
                 assembly_expand(&input->assembly, &input->pieces, task->file->simd, &solid->arrays, bounds, error)) ||
                drft_blame(input->chunk, error));
    }
    const void *bytes = inputs_held(&task->inputs, input->chunk);
    struct drft_mesh mesh;
    return (drft_mesh_read(&mesh, input->chunk, bytes, error) &&
            allocate(solid, (struct assembly_size){mesh.vertex_count, mesh.index_count}, room, error) &&
            drft_mesh_decode(&mesh, bytes, &solid->arrays, bounds, error)) ||
           drft_blame(input->chunk, error);
}

/* `matrices` has room for the group's, without their last rows. */
static void add_solid_shapes(struct colliding *colliding, const struct solid *solid, float *matrices)
{
    for (size_t i = 0; i < (solid->group ? solid->group->matrix_count : 1); i++) {
        struct shape_input *shape =
            add_shape(colliding, WC_SHAPE_TRIANGLES, solid->group ? WC_KIND_PROP : WC_KIND_STATIC);
        shape->points = solid->arrays.attributes[WC_POSITIONS];
        shape->indices = solid->arrays.indices;
        shape->point_count = solid->arrays.vertex_count;
        shape->index_count = solid->arrays.index_count;
        if (!solid->group)
            continue;
        for (size_t column = 0; column < 4; column++)
            memcpy(matrices + 12 * i + 3 * column, solid->group->matrices + 16 * i + 4 * column, 3 * sizeof(float));
        shape->matrix = matrices + 12 * i;
        shape->owner_id = hash_number(shape->id, WC_KIND_PROP) | 1;
    }
}

static bool plan(struct drft_task *task, struct plan *plan, struct error *error)
{
    struct colliding *colliding = (struct colliding *)task;
    if (colliding->chunk && !add_own_shapes(colliding, error))
        return false;
    uint64_t room = TREE_MAX_PRIMITIVES;
    size_t matrix_count = 0;
    VECTOR_EACH (solid, &colliding->solids) {
        if (!decode(solid, task, &room, error))
            return false;
        matrix_count += solid->group ? solid->group->matrix_count : 0;
    }
    float *matrices = memory_new(matrix_count, 12 * sizeof *matrices);
    matrix_count = 0;
    VECTOR_EACH (solid, &colliding->solids) {
        add_solid_shapes(colliding, solid, matrices + 12 * matrix_count);
        matrix_count += solid->group ? solid->group->matrix_count : 0;
    }
    colliding->tree = tree_build(task->file->origin, colliding->shapes.items, colliding->shapes.count, error);
    free(matrices);
    if (!colliding->tree)
        return colliding->chunk ? drft_blame(colliding->chunk, error) : FAIL_AT(error, "the model's collision");
    plan->bytes = tree_bytes(colliding->tree);
    return true;
}

static bool fill(struct drft_task *task, struct fill *fill, UNUSED struct error *error)
{
    if (fill->bytes)
        fill_tree(fill, ((struct colliding *)task)->tree);
    return true;
}

static void end(struct drft_task *task)
{
    struct colliding *colliding = (struct colliding *)task;
    VECTOR_EACH (solid, &colliding->solids) {
        assembly_input_free(&solid->input);
        free(solid->arrays.attributes[WC_POSITIONS]);
        free(solid->arrays.indices);
    }
    VECTOR_FREE(&colliding->solids);
    VECTOR_FREE(&colliding->shapes);
    tree_free(colliding->tree);
}

const struct drft_builder drft_collision_builder = {sizeof(struct colliding), false, estimate, gather, plan, fill, end};
