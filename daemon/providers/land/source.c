#include "providers/land/source.h"

#include "collision/cell_bvh.h"
#include "land/maths.h"

/* Past where any query can be. */
#define ENDLESS_M 4e9
/* The stamp of a block whose objects are still being looked for. Its task waits until views have moved on from it. */
#define STAMP_UNKNOWN UINT32_MAX

enum {
    PLACE_BITS = 28,
    STAMP_SHIFT = 32,
    LEVEL_SHIFT = 24,
    MODELS_SHIFT = 31,
};

/* ---- Cells ---- */

static float highest_of_root(struct land_source *source, int32_t i, int32_t j)
{
    struct root_top *root = &source->roots[obstacle_slot(i, j, REMEMBERED_ROOTS)];
    if (!root->is_known || root->i != i || root->j != j) {
        struct rect rect = rect_of_cell(i, j, ROOT_M);
        *root = (struct root_top){true, i, j, ground_highest_m(&source->terrain->land, &rect)};
    }
    return root->highest_m;
}

/* A box that holds the unedited ground of a square, which is a chunk's or a power of two times as wide, and what
 * overhangs it. It always takes in a height of 0, and whatever is under the ground. */
static struct box column_over(struct land_source *source, const struct rect *square, struct overhang overhang)
{
    const struct terrain *terrain = source->terrain;
    float highest_m = square->max[0] - square->min[0] > ROOT_M
                          ? terrain->highest_m
                          : highest_of_root(source, (int32_t)floor_whole(square->min[0] / ROOT_M),
                                            (int32_t)floor_whole(square->min[1] / ROOT_M));
    bool endless = overhang.upward_m == INFINITY;
    struct rect rect = rect_widened(*square, overhang.sideways_m);
    return (struct box){
        {rect.min[0], endless ? -ENDLESS_M : min_f32(terrain->lowest_m, 0) - CHUNK_QUADS, rect.min[1]},
        {rect.max[0], endless ? ENDLESS_M : max_f32(highest_m, 0) + overhang.upward_m, rect.max[1]},
    };
}

static uint64_t pack_place(int32_t i, int32_t j)
{
    return land_id(0, i, j);
}

static int32_t unpack_place(uint64_t bits)
{
    int64_t sign = (int64_t)1 << (PLACE_BITS - 1);
    return (int32_t)(((int64_t)(bits & (2 * (uint64_t)sign - 1)) ^ sign) - sign);
}

struct cell land_source_cell(struct land_source *source, struct cell pattern, int32_t i, int32_t j, double side_m)
{
    struct rect square = rect_of_cell(i, j, side_m);
    pattern.number = (uint64_t)__builtin_ctz((unsigned)side_m) << 2 * PLACE_BITS | pack_place(i, j);
    pattern.box = column_over(source, &square, source->overhang);
    struct editor *editor = source->generated.editor;
    const struct index *patches = editor ? editor_state(editor)->layers[RECORDS_HEIGHTS] : NULL;
    if (patches) {
        struct box column = column_of(square), moved = index_sum(patches, 0, UINT64_MAX, &column).box;
        pattern.box.min[1] += fmin(moved.min[1], 0);
        pattern.box.max[1] += fmax(moved.max[1], 0);
    }
    pattern.box.min[1] = fmin(pattern.box.min[1], -source->depth_m);
    return pattern;
}

static void walk_square(struct land_source *source, const struct cell *pattern, struct visitor *visitor, int32_t i,
                        int32_t j, double side_m)
{
    struct cell cell = land_source_cell(source, *pattern, i, j, side_m);
    if (side_m == source->side_m)
        visitor->visit(visitor, &cell);
    else if (visitor->enter(visitor, &cell.box))
        for (int k = 0; k < 4; k++)
            walk_square(source, pattern, visitor, 2 * i + k % 2, 2 * j + k / 2, side_m / 2);
}

void land_source_walk(struct land_source *source, struct cell pattern, struct visitor *visitor)
{
    visitor->reach_m = pattern.reach_m;
    for (int k = 0; k < 4; k++)
        walk_square(source, &pattern, visitor, k % 2 - 1, k / 2 - 1, LAND_REACH_M);
    visitor->reach_m = 0;
}

/* ---- Keys ---- */

struct block_key land_key_write(struct land_key key)
{
    return (struct block_key){(uint64_t)key.stamp << STAMP_SHIFT | (uint64_t)key.is_models << MODELS_SHIFT |
                                  key.level << LEVEL_SHIFT | key.attributes,
                              pack_place(key.i, key.j)};
}

struct land_key land_key_read(struct block_key key)
{
    return (struct land_key){key.what >> MODELS_SHIFT & 1,
                             key.what >> LEVEL_SHIFT & 0xF,
                             key.what & (ALL_ATTRIBUTES | MESH_COMPACT),
                             unpack_place(key.which >> PLACE_BITS),
                             unpack_place(key.which),
                             (uint32_t)(key.what >> STAMP_SHIFT)};
}

struct land_key land_key_of_cell(const struct cell *cell, unsigned level, uint32_t attributes)
{
    return (struct land_key){false,
                             level,
                             attributes | 1 << WC_POSITIONS,
                             unpack_place(cell->number >> PLACE_BITS),
                             unpack_place(cell->number),
                             0};
}

static struct rect square_of(const struct land_source *source, struct land_key key)
{
    return rect_of_cell(key.i, key.j, source->divides ? CHUNK_QUADS << key.level : source->side_m);
}

bool land_source_locate(struct source *located, struct block_key written, struct box *box)
{
    struct land_source *source = land_source_of(located);
    struct land_key key = land_key_read(written);
    struct rect square = square_of(source, key);
    *box = column_over(source, &square, (struct overhang){0});
    return !key.is_models;
}

/* ---- Edits ---- */

/* How far from an instance's point the ground has a say in it. */
static double pack_margin_m(const struct terrain *terrain, size_t index)
{
    const struct scatter_pack *pack = &terrain->settings->packs.items[index];
    double foot_m = 0;
    for (size_t row = 0; row < pack->rows.count; row++)
        foot_m = fmax(foot_m, terrain->library->packs[index].feet[row].radius_m);
    return 1.1 * foot_m * (pack->size[0] + pack->size[1]) + 1;
}

uint64_t land_pack_edits_hash(const struct land_source *source, size_t pack, struct rect rect)
{
    const struct save_state *state = editor_state(source->generated.editor);
    unsigned grid = GRID_FIRST_PACK + (unsigned)pack;
    return save_state_ground_hash(state, rect_widened(rect, pack_margin_m(source->terrain, pack))) +
           save_state_things_hash(state, grid, grid, rect);
}

static uint32_t stamp_of(const struct block_edits *edits)
{
    if (edits->is_unknown)
        return STAMP_UNKNOWN;
    if (!edits->land_hash && !edits->objects_hash)
        return 0;
    return 1 + (uint32_t)(hash_number(edits->land_hash, edits->objects_hash) % (STAMP_UNKNOWN - 1));
}

struct block_key land_key_stamped(const struct land_source *source, struct land_key key)
{
    if (source->generated.editor) {
        struct block_edits edits = source->edits_of(source, key, square_of(source, key));
        key.stamp = stamp_of(&edits);
    }
    return land_key_write(key);
}

/* ---- Tasks ---- */

struct task *land_task_start(struct source *source, struct block_key key)
{
    struct land_task *task = NEW(struct land_task);
    generated_task_init(&task->generated);
    task->source = land_source_of(source);
    task->key = land_key_read(key);
    task->id = hash_number(hash_number(source->identity, (uint32_t)key.what), key.which) | 1;
    task->land = task->source->terrain->land;
    return &task->generated.task;
}

static void release_objects(struct land_task *task, size_t kept)
{
    while (task->objects.count > kept)
        object_cache_release(&task->source->objects, &task->objects.items[--task->objects.count]);
}

static enum gathering gather_objects(struct land_task *task, struct error *error)
{
    group_list chunks = land_solids_object_chunks(task->source, task->key);
    release_objects(task, chunks.count);
    while (task->objects.count < chunks.count)
        VECTOR_PUSH(&task->objects, (struct object_lease){0});
    enum gathering outcome = GATHER_DONE;
    for (size_t i = 0; i < chunks.count && outcome != GATHER_FAILED; i++) {
        enum gathering one = object_cache_gather(&task->source->objects, &task->objects.items[i], &chunks.items[i],
                                                 &task->generated, error);
        outcome = one == GATHER_DONE ? outcome : one;
    }
    VECTOR_FREE(&chunks);
    return outcome;
}

enum gathering land_task_gather(struct task *gathering, UNUSED uint32_t priority, struct error *error)
{
    struct land_task *task = land_task_of(gathering);
    struct land_source *source = task->source;
    if (source->absence)
        return gather_absent(source->absence, error);
    if (!source->generated.editor || task->key.is_models || task->state)
        return GATHER_DONE;
    generated_task_stop_waiting(&task->generated);
    struct block_edits edits = source->edits_of(source, task->key, square_of(source, task->key));
    if (edits.is_unknown || stamp_of(&edits) != task->key.stamp)
        return generated_task_await_edit(&source->generated, &task->generated, error);
    enum gathering outcome = source->objects.kinds ? gather_objects(task, error) : GATHER_DONE;
    if (outcome != GATHER_DONE)
        return outcome;
    task->state = save_state_hold(editor_state(source->generated.editor));
    task->land = save_state_land(task->state, &source->terrain->land);
    if (edits.land_hash)
        task->id = hash_number(task->id, edits.land_hash) | 1;
    return GATHER_DONE;
}

void land_task_plan_batches(const struct land_task *task, const instance_batches *batches, struct plan *plan)
{
    struct land_key models = {.is_models = true, .attributes = task->key.attributes & task->source->models.attributes};
    batches_plan(batches, land_key_write(models), plan);
}

void land_task_end(struct task *ended)
{
    struct land_task *task = land_task_of(ended);
    generated_task_end(&task->generated);
    release_objects(task, 0);
    VECTOR_FREE(&task->objects);
    save_state_release(task->state);
    chunk_free(task->chunk);
    batches_free(&task->batches);
    obstacles_free(task->obstacles);
    cell_bvh_free(task->bvh);
    free(task);
}

/* ---- The source ---- */

struct land_source *land_source_new(const struct land_source *description, struct editor *editor)
{
    struct land_source *source = memory_copy(description, sizeof *description);
    struct rect all = {{-LAND_REACH_M, -LAND_REACH_M}, {LAND_REACH_M, LAND_REACH_M}};
    terrain_hold(source->terrain);
    source->roots = memory_new(REMEMBERED_ROOTS, sizeof *source->roots);
    source->generated.editor = editor_hold(editor);
    source->generated.source.takes_edits = editor && source->edits_of;
    source->generated.source.box = column_over(source, &all, (struct overhang){0});
    if (source->objects.kinds)
        object_cache_init(&source->objects, &source->generated, source->objects.kinds);
    return source;
}

void land_source_destroy(struct source *destroyed)
{
    struct land_source *source = land_source_of(destroyed);
    if (source->objects.kinds)
        object_cache_free(&source->objects);
    MAP_EACH (slot, &source->unreaching)
        free(slot->pointer);
    map_free(&source->unreaching);
    editor_release(source->generated.editor);
    terrain_release(source->terrain);
    free(source->roots);
    free(source);
}
