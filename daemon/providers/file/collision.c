/* Builds the collision cell BVH of a region or of the file's model: from its own triangles or hulls, or under
 * `collision: visible`, where it has none, from its finest meshes and props. A region that has its triangles as placed
 * shapes too is built from those, which are far fewer bytes. */
#include "drft/material_names.h"
#include "providers/file/draw.h"
#include "providers/file/ids.h"
#include "providers/file/placed_shapes.h"
#include "providers/solid.h"

enum {
    TREE_RATIO = 4,    /* a cell BVH's bytes, over those of its triangles in the file */
    VISIBLE_RATIO = 3, /* of the finest meshes, with every attribute, over their cell BVH */
};

/* A mesh that is collided with, where it lies or at a group's matrices. */
struct solid_mesh {
    struct assembly_input input; /* only its chunk, for a stored mesh */
    const struct drft_group *group;
    const struct drft_mesh_material *named; /* NULL where the file does not say: MATL's name then stands in */
    struct mesh_arrays arrays;
};

struct collision_task {
    struct drft_task task;
    const struct drft_chunk *chunk;       /* the REGN or COLL; NULL for a model without hulls */
    const struct drft_chunk *names_chunk; /* the WCRM or WCFM, or NULL */
    bool is_listed;
    struct placed_shapes placed;
    struct drft_material_names names;
    struct map clean_names; /* from where a name lies in its chunk to its copy as UTF-8 */
    VECTOR(struct material_run) runs;
    VECTOR(struct solid_mesh) solids;
    VECTOR(struct shape_input) shapes;
    struct cell_bvh *bvh;
};

static const struct drft_chunk *chunk_of(const struct drft_file *file, struct drft_key key)
{
    return key.kind == DRFT_BLOCK_COLLISION ? file->table.regions.items[key.which] : file->table.hulls;
}

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    const struct drft_chunk *chunk = chunk_of(file, key);
    uint64_t length = chunk ? chunk->length : 0;
    if (key.delivery == WC_DELIVERY_PLACEMENTS)
        length = placed_shapes_chunk(file, (uint32_t)key.which)->length;
    struct estimate estimate = {round_up(TREE_RATIO * length, 4 * KIB), (1 + TREE_RATIO) * length};
    if (file->visible_collision && (!chunk || key.kind == DRFT_BLOCK_COLLISION)) {
        struct drft_key finest = {.kind = chunk ? DRFT_BLOCK_LEVEL : DRFT_BLOCK_MODEL, .which = key.which};
        uint64_t bytes = drft_estimate(file, finest).bytes / VISIBLE_RATIO;
        estimate = (struct estimate){estimate.bytes + bytes, estimate.input_bytes + 2 * bytes};
    }
    return estimate;
}

/* ---- Gathering ---- */

static void list_solid(struct collision_task *self, const struct map *named, uint32_t mesh,
                       const struct drft_group *group)
{
    struct solid_mesh solid = {
        .input.chunk = self->task.file->table.meshes.items[mesh], .group = group, .named = map_get(named, mesh)};
    if (!solid.named || !(solid.named->flags & DRFT_MESH_NOT_SOLID))
        VECTOR_PUSH(&self->solids, solid);
}

static void list_solids(struct collision_task *self, const uint32_t *meshes, size_t count, struct drft_groups groups)
{
    struct map named = {0};
    for (uint32_t i = 0; i < self->names.mesh_count; i++)
        map_put(&named, self->names.meshes[i].mesh, (void *)&self->names.meshes[i]);
    for (size_t i = 0; i < count; i++)
        list_solid(self, &named, meshes[i], NULL);
    const struct drft_group *group = groups.first;
    for (uint32_t i = 0; i < groups.count; i++, group = drft_group_next(group))
        list_solid(self, &named, group->mesh, group);
    map_free(&named);
}

static bool read_names(struct collision_task *self, struct error *error)
{
    const struct drft_chunk *chunk = self->names_chunk;
    return !chunk || self->names.names ||
           drft_material_names_read(&self->names, inputs_held(&self->task.inputs, chunk), chunk->length, error) ||
           drft_blame(chunk, error);
}

static bool read_region(const struct collision_task *self, struct drft_region *region, struct error *error)
{
    const struct drft_chunk *chunk = self->chunk;
    const void *bytes = inputs_held(&self->task.inputs, chunk);
    return drft_region_read(region, DRFT_STAGE_COLLISION, bytes, chunk->length, chunk->length, error) == DRFT_DONE ||
           drft_blame(chunk, error);
}

static bool list_visible(struct collision_task *self, struct error *error)
{
    const struct drft_file *file = self->task.file;
    if (!read_names(self, error))
        return false;
    self->is_listed = true;
    if (!self->chunk)
        list_solids(self, file->loose_meshes.items, file->loose_meshes.count, file->catalog.instances);
    if (!self->chunk || self->chunk->code != DRFT_REGN)
        return true;
    struct drft_region region;
    if (!read_region(self, &region, error) ||
        !drft_catalog_check_props(&file->catalog, self->chunk->ordinal, &region, error))
        return false;
    const struct drft_region_head *head = &file->catalog.regions[self->chunk->ordinal];
    if (!region.collision.index_count)
        list_solids(self, head->meshes, head->starts[1], region.props);
    return true;
}

static enum gathering gather(struct drft_task *task, struct error *error)
{
    struct collision_task *self = (struct collision_task *)task;
    self->chunk = chunk_of(task->file, task->key);
    self->names_chunk = drft_table_material_names(&task->file->table, self->chunk);
    /* All are asked for at once, so that the names cost no round trip. */
    bool has_names = !self->names_chunk || inputs_chunk(&task->inputs, self->names_chunk);
    if (!placed_shapes_gather(&self->placed, task, error))
        return GATHER_FAILED;
    if (self->placed.chunk)
        return GATHER_DONE;
    bool has_own = !self->chunk || inputs_chunk(&task->inputs, self->chunk);
    if (!has_own || !has_names || !task->file->visible_collision)
        return GATHER_DONE;
    if (!self->is_listed && !list_visible(self, error))
        return GATHER_FAILED;
    VECTOR_EACH (solid, &self->solids) {
        if (solid->input.chunk->code != DRFT_MSHC)
            inputs_chunk(&task->inputs, solid->input.chunk);
        else if (!assembly_input_gather(&solid->input, task, true, error))
            return GATHER_FAILED;
    }
    return GATHER_DONE;
}

/* ---- Shapes ---- */

static struct shape_input *add_shape(struct collision_task *self, uint32_t type, uint32_t kind)
{
    VECTOR_PUSH(&self->shapes, (struct shape_input){.type = type, .kind = kind});
    return &self->shapes.items[self->shapes.count - 1];
}

static struct shape_input *add_triangles(struct collision_task *self, uint32_t type, struct drft_triangles triangles)
{
    struct shape_input *shape = add_shape(self, type, WC_KIND_STATIC);
    shape->points = triangles.positions;
    shape->indices = triangles.indices;
    shape->point_count = triangles.vertex_count;
    shape->index_count = triangles.index_count;
    return shape;
}

/* It lasts as long as the task, and is the same pointer each time, so that the cell BVH stores it once. */
static const char *clean_name(struct collision_task *self, struct drft_text name)
{
    char *clean = map_get(&self->clean_names, (uintptr_t)name.bytes);
    if (!clean)
        map_put(&self->clean_names, (uintptr_t)name.bytes, clean = drft_text_clean(name));
    return clean;
}

/* Runs that start past the last triangle name nothing, and are left out. */
static void list_runs(struct collision_task *self, uint32_t item_count)
{
    const struct drft_material_names *names = &self->names;
    for (uint32_t i = 0; i < names->run_count && names->runs[i].first < item_count; i++)
        VECTOR_PUSH(&self->runs,
                    (struct material_run){names->runs[i].first, clean_name(self, names->names[names->runs[i].name])});
}

static void add_region_triangles(struct collision_task *self, struct drft_triangles triangles)
{
    struct shape_input *shape = add_triangles(self, WC_SHAPE_TRIANGLES, triangles);
    list_runs(self, triangles.index_count / 3);
    shape->material_runs = self->runs.items;
    shape->material_run_count = (uint32_t)self->runs.count;
}

/* Of one of a region's triangles, or one of the file's hulls. NULL for none. */
static const char *material_at(struct collision_task *self, uint32_t item)
{
    const struct drft_material_names *names = &self->names;
    uint32_t low = 0;
    for (uint32_t high = names->run_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (names->runs[middle].first <= item)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? clean_name(self, names->names[names->runs[low - 1].name]) : NULL;
}

static bool add_placed_shapes(struct collision_task *self, struct plan *plan, struct error *error)
{
    struct placed_shapes *placed = &self->placed;
    if (!placed_shapes_read(placed, &self->task, error))
        return false;
    if (self->task.key.delivery != WC_DELIVERY_PLACEMENTS) {
        struct drft_triangles all;
        if (!placed_shapes_merge(placed, &all, error))
            return false;
        add_region_triangles(self, all);
        return true;
    }
    add_region_triangles(self, placed->read.unplaced);
    VECTOR_EACH (used, &placed->used)
        drft_plan_need(plan, (struct drft_key){.kind = DRFT_BLOCK_SHAPE, .which = used->ordinal}, false);
    for (uint32_t i = 0; i < placed->read.placement_count; i++) {
        const struct drft_shape_placement *placement = &placed->read.placements[i];
        const struct used_shape *used = placed_shapes_used(placed, placement);
        struct shape_input *shape = add_triangles(self, WC_SHAPE_PLACED, used->triangles);
        shape->matrix = placement->matrix;
        shape->geometry = (uint32_t)(used - placed->used.items);
        shape->material = material_at(self, placement->first_triangle);
    }
    return true;
}

static const char *material_of_solid(struct collision_task *self, const struct solid_mesh *solid)
{
    struct drft_text name =
        solid->named ? self->names.names[solid->named->name]
                     : drft_material_of(&self->task.file->catalog.materials, solid->input.chunk->ordinal).name;
    return name.length ? clean_name(self, name) : NULL;
}

static bool add_own_shapes(struct collision_task *self, struct error *error)
{
    const struct drft_chunk *chunk = self->chunk;
    if (chunk->code == DRFT_REGN) {
        struct drft_region region;
        if (!read_region(self, &region, error))
            return false;
        add_region_triangles(self, region.collision);
        return true;
    }
    struct drft_hulls hulls;
    if (!drft_hulls_read(&hulls, inputs_held(&self->task.inputs, chunk), chunk->length, error))
        return drft_blame(chunk, error);
    for (uint32_t i = 0; i < hulls.count; i++) {
        struct shape_input *shape = add_shape(self, WC_SHAPE_HULL, WC_KIND_HULL);
        shape->material = material_at(self, i);
        shape->points = hulls.points + (size_t)3 * hulls.starts[i];
        shape->point_count = hulls.starts[i + 1] - hulls.starts[i];
    }
    return true;
}

/* `room` is how many more points and triangles a cell BVH can take. */
static bool allocate(struct solid_mesh *solid, struct assembly_size size, uint64_t *room, struct error *error)
{
    uint64_t cost = max_u64(size.index_count / 3, size.vertex_count / 3) *
                    (solid->group ? max_u64(solid->group->matrix_count, 1) : 1);
    if (cost > *room)
        return FAIL(error, "more than %d triangles in one cell are too many for `collision: visible`",
                    CELL_BVH_MAX_PRIMITIVES);
    *room -= cost;
    solid->arrays = (struct mesh_arrays){.vertex_count = size.vertex_count, .index_count = size.index_count};
    solid->arrays.attributes[WC_POSITIONS] = malloc(3 * sizeof(float) * size.vertex_count + 1);
    solid->arrays.indices = malloc(sizeof(uint32_t) * size.index_count + 1);
    return (solid->arrays.attributes[WC_POSITIONS] && solid->arrays.indices) ||
           FAIL_TRANSIENT(error, "out of memory for %u vertices", size.vertex_count);
}

static bool decode(struct solid_mesh *solid, const struct drft_task *task, uint64_t *room, struct error *error)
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
static void add_solid_shapes(struct collision_task *self, const struct solid_mesh *solid, float *matrices)
{
    const char *material = material_of_solid(self, solid);
    for (size_t i = 0; i < (solid->group ? solid->group->matrix_count : 1); i++) {
        struct shape_input *shape = add_shape(self, WC_SHAPE_TRIANGLES, solid->group ? WC_KIND_PROP : WC_KIND_STATIC);
        shape->points = solid->arrays.attributes[WC_POSITIONS];
        shape->indices = solid->arrays.indices;
        shape->point_count = solid->arrays.vertex_count;
        shape->index_count = solid->arrays.index_count;
        shape->material = material;
        if (!solid->group)
            continue;
        for (size_t column = 0; column < 4; column++)
            memcpy(matrices + 12 * i + 3 * column, solid->group->matrices + 16 * i + 4 * column, 3 * sizeof(float));
        shape->matrix = matrices + 12 * i;
    }
}

static bool plan(struct drft_task *task, struct plan *plan, struct error *error)
{
    struct collision_task *self = (struct collision_task *)task;
    if (!read_names(self, error) ||
        !(self->placed.chunk ? add_placed_shapes(self, plan, error) : !self->chunk || add_own_shapes(self, error)))
        return false;
    uint64_t room = CELL_BVH_MAX_PRIMITIVES;
    size_t matrix_count = 0;
    VECTOR_EACH (solid, &self->solids) {
        if (!decode(solid, task, &room, error))
            return false;
        matrix_count += solid->group ? solid->group->matrix_count : 0;
    }
    float *matrices = memory_new(matrix_count, 12 * sizeof *matrices);
    matrix_count = 0;
    VECTOR_EACH (solid, &self->solids) {
        add_solid_shapes(self, solid, matrices + 12 * matrix_count);
        matrix_count += solid->group ? solid->group->matrix_count : 0;
    }
    drft_name_shapes(task->file->origin, self->shapes.items, self->shapes.count);
    self->bvh = cell_bvh_build(task->file->origin, self->shapes.items, self->shapes.count, error);
    free(matrices);
    if (!self->bvh)
        return self->chunk ? drft_blame(self->chunk, error) : FAIL_AT(error, "the model's collision");
    plan->bytes = cell_bvh_bytes(self->bvh);
    return true;
}

static bool fill(struct drft_task *task, struct fill *fill, struct error *error)
{
    const struct collision_task *self = (struct collision_task *)task;
    const struct cell_bvh *bvh = self->bvh;
    if (!fill->bytes)
        return true;
    /* A shape's block may have come from the last version, on the word of the file's index. */
    for (size_t i = 0; i < fill->need_count; i++)
        if (self->placed.used.items[i].triangles.index_count && !fill->needs[i].contents->bvh)
            return FAIL(error, "its index gives shape %u the hash of another", self->placed.used.items[i].ordinal);
    fill_cell_bvh(fill, bvh);
    wc_ref *geometries = memory_new(fill->need_count, sizeof *geometries);
    for (size_t i = 0; i < fill->need_count; i++)
        geometries[i] = fill->needs[i].contents->bvh;
    cell_bvh_link(bvh, fill->bytes, fill->ref, geometries);
    free(geometries);
    return true;
}

static void end(struct drft_task *task)
{
    struct collision_task *self = (struct collision_task *)task;
    VECTOR_EACH (solid, &self->solids) {
        assembly_input_free(&solid->input);
        free(solid->arrays.attributes[WC_POSITIONS]);
        free(solid->arrays.indices);
    }
    MAP_EACH (slot, &self->clean_names)
        free(slot->pointer);
    map_free(&self->clean_names);
    placed_shapes_free(&self->placed);
    drft_material_names_free(&self->names);
    VECTOR_FREE(&self->runs);
    VECTOR_FREE(&self->solids);
    VECTOR_FREE(&self->shapes);
    cell_bvh_free(self->bvh);
}

const struct drft_builder drft_collision_builder = {
    sizeof(struct collision_task), false, estimate, gather, plan, fill, end};
