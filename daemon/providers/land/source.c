#include "providers/land/source.h"

#include "base/hash.h"
#include "collision/tree.h"
#include "providers/land/edits.h"

enum {
    PLACE_BITS = 28,
    STAMP_SHIFT = 32,
    LEVEL_SHIFT = 24,
    MODELS_SHIFT = 31,
};

struct source *land_source_new(struct land_source value)
{
    struct land_source *source = memory_copy(&value, sizeof value);
    struct rect all = {{-LAND_REACH_M, -LAND_REACH_M}, {LAND_REACH_M, LAND_REACH_M}};
    struct box column = realm_column(realm_hold(source->realm), &all, (struct overhang){0});
    bool has_extent = source->role != ROLE_OBJECTS && !source->realm->settings->groundless;
    source->source.box = has_extent ? column : box_empty();
    return &source->source;
}

void land_source_take_editor(struct land_source *source, struct editor *editor)
{
    source->editor = editor_hold(editor);
    source->source.takes_edits = editor && source->role != ROLE_IMAGES;
}

void land_source_destroy(struct source *source)
{
    editor_release(land_source_of(source)->editor);
    realm_release(land_source_of(source)->realm);
    free(land_source_of(source));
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
    pattern.box = realm_column(source->realm, &square, source->overhang);
    const struct index *patches = source->editor ? source->editor->edition->layers[RECORDS_HEIGHTS] : NULL;
    if (patches) {
        struct box column = column_of(square), moved = index_sum(patches, 0, UINT64_MAX, &column).box;
        pattern.box.min[1] += fmin(moved.min[1], 0);
        pattern.box.max[1] += fmax(moved.max[1], 0);
    }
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

struct block_key land_key_write(struct land_key key)
{
    return (struct block_key){(uint64_t)key.stamp << STAMP_SHIFT | (uint64_t)key.is_models << MODELS_SHIFT |
                                  key.level << LEVEL_SHIFT | key.attributes,
                              pack_place(key.i, key.j)};
}

struct land_key land_key_read(struct block_key key)
{
    return (struct land_key){key.what >> MODELS_SHIFT & 1, key.what >> LEVEL_SHIFT & 0xF,
                             key.what & ALL_ATTRIBUTES,    unpack_place(key.which >> PLACE_BITS),
                             unpack_place(key.which),      (uint32_t)(key.what >> STAMP_SHIFT)};
}

struct land_key land_key_of_cell(const struct cell *cell, unsigned level, uint32_t attributes)
{
    return (struct land_key){false,
                             level,
                             (attributes & ALL_ATTRIBUTES) | 1 << WC_POSITIONS,
                             unpack_place(cell->number >> PLACE_BITS),
                             unpack_place(cell->number),
                             0};
}

bool land_source_locate(struct source *located, struct block_key written, struct box *box)
{
    struct land_source *source = land_source_of(located);
    struct land_key key = land_key_read(written);
    struct rect square = rect_of_cell(key.i, key.j, source->divides ? CHUNK_QUADS << key.level : source->side_m);
    *box = realm_column(source->realm, &square, (struct overhang){0});
    return !key.is_models;
}

struct task *land_task_start(struct source *source, struct block_key key)
{
    struct land_task *task = NEW(struct land_task);
    task->source = land_source_of(source);
    task->key = land_key_read(key);
    task->id = hash_number(hash_number(source->identity, (uint32_t)key.what), key.which) | 1;
    task->land = task->source->realm->land;
    task->awaited.task = &task->task;
    list_init(&task->awaited.link);
    return &task->task;
}

void land_task_end(struct task *ended)
{
    struct land_task *task = land_task_of(ended);
    land_task_drop_edits(task);
    chunk_free(task->chunk);
    crowds_free(&task->crowds);
    obstacles_free(task->obstacles);
    tree_free(task->tree);
    free(task);
}
