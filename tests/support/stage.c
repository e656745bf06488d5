#include "support/stage.h"

#include <stdio.h>

#include "query/traverse.h"

enum {
    ARENA_BYTES = 64 << 20,
    CLUTTER_TRIANGLES = 60,
    CLUTTER_HULLS = 3,
    HULL_POINTS = 7,
    CLUTTER_CYLINDERS = 4,
    GRID_COLUMNS = 8,
    GRID_ROWS = 5,
};

struct stage *stage_new(void)
{
    struct stage *stage = NEW(struct stage);
    stage->arena = aligned_alloc(64, ARENA_BYTES);
    stage->used_bytes = 64;
    return stage;
}

void stage_free(struct stage *stage)
{
    VECTOR_FREE(&stage->entries);
    VECTOR_FREE(&stage->shapes);
    free(stage->arena);
    free(stage);
}

static wc_ref reserve(struct stage *stage, uint64_t bytes)
{
    stage->used_bytes += bytes;
    if (!stage->arena || stage->used_bytes > ARENA_BYTES)
        abort();
    return stage->used_bytes - bytes;
}

bool stage_try(struct stage *stage, dvec3 origin, const struct shape_input *shapes, size_t count, struct error *error)
{
    struct shape_input *named = memory_copy(shapes, count * sizeof *shapes);
    for (size_t i = 0; i < count; i++) {
        named[i].id = named[i].id ? named[i].id : stage->shapes.count + i + 1;
        named[i].kind = named[i].kind ? named[i].kind : WC_KIND_STATIC;
    }
    struct cell_bvh *bvh = cell_bvh_build(XYZ(origin), named, count, error);
    free(named);
    if (!bvh)
        return false;
    wc_ref ref = reserve(stage, cell_bvh_bytes(bvh));
    VECTOR_RESERVE(&stage->shapes, stage->shapes.count + count + 1);
    ref = cell_bvh_write(bvh, stage->arena + ref, ref, stage->shapes.items + stage->shapes.count);
    if (ref)
        VECTOR_PUSH(&stage->entries, (struct scene_entry){.bvh = ref});
    stage->shapes.count += cell_bvh_shape_count(bvh);
    cell_bvh_free(bvh);
    return true;
}

static void add_cell(struct stage *stage, dvec3 origin, const struct shape_input *shapes, size_t count)
{
    struct error error;
    if (!stage_try(stage, origin, shapes, count, &error)) {
        fprintf(stderr, "%s\n", error.text);
        abort();
    }
}

void stage_add(struct stage *stage, dvec3 origin, struct shape_input shape)
{
    add_cell(stage, origin, &shape, 1);
}

static uint32_t *counting_up(uint32_t count)
{
    uint32_t *indices = memory_new(count, sizeof *indices);
    for (uint32_t i = 0; i < count; i++)
        indices[i] = i;
    return indices;
}

static struct shape_input soup(const float *points, const uint32_t *indices, uint32_t triangle_count)
{
    return (struct shape_input){.type = WC_SHAPE_TRIANGLES,
                                .points = points,
                                .indices = indices,
                                .point_count = 3 * triangle_count,
                                .index_count = 3 * triangle_count};
}

void stage_add_triangles(struct stage *stage, dvec3 origin, const float *points, uint32_t triangle_count)
{
    uint32_t *indices = counting_up(3 * triangle_count);
    stage_add(stage, origin, soup(points, indices, triangle_count));
    free(indices);
}

static void store_floats(dvec3 v, float out[3])
{
    out[0] = (float)v.x;
    out[1] = (float)v.y;
    out[2] = (float)v.z;
}

void stage_add_box(struct stage *stage, uint32_t type, dvec3 min, dvec3 max)
{
    static const uint32_t indices[] = {0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4,
                                       2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6};
    float points[8][3];
    for (int i = 0; i < 8; i++)
        store_floats((dvec3){i & 1 ? max.x : min.x, i & 2 ? max.y : min.y, i & 4 ? max.z : min.z}, points[i]);
    struct shape_input box = {.type = type, .points = points[0], .point_count = 8};
    if (type == WC_SHAPE_TRIANGLES) {
        box.indices = indices;
        box.index_count = COUNT_OF(indices);
    }
    stage_add(stage, (dvec3){0}, box);
}

void stage_add_missing(struct stage *stage, dvec3 min, dvec3 max)
{
    VECTOR_PUSH(&stage->entries, (struct scene_entry){.box = {{min.x, min.y, min.z}, {max.x, max.y, max.z}}});
}

static void fill_cluster(float (*points)[3], int count, double reach_m, uint64_t *seed)
{
    dvec3 centre = random_vec(seed, 12);
    for (int i = 0; i < count; i++)
        store_floats(dvec3_add(centre, random_vec(seed, reach_m)), points[i]);
}

static void add_cluttered_cell(struct stage *stage, dvec3 origin, uint64_t *seed)
{
    float corners[CLUTTER_TRIANGLES][3][3];
    for (int i = 0; i < CLUTTER_TRIANGLES; i++)
        fill_cluster(corners[i], 3, i % 10 ? 2 : 8, seed);
    wc_cylinder cylinders[CLUTTER_CYLINDERS] = {0};
    for (int i = 0; i < CLUTTER_CYLINDERS; i++) {
        store_floats(random_vec(seed, 12), cylinders[i].base);
        cylinders[i].radius_m = (float)random_between(seed, 0.1, 2);
        cylinders[i].height_m = i ? (float)random_between(seed, 0.1, 6) : INFINITY;
        cylinders[i].owner_id = 1000 + i;
    }
    float heights[GRID_ROWS * GRID_COLUMNS];
    for (size_t i = 0; i < COUNT_OF(heights); i++)
        heights[i] = (float)random_between(seed, -9, -7);

    uint32_t half = CLUTTER_TRIANGLES / 2;
    uint32_t *indices = counting_up(3 * half);
    struct shape_input shapes[4 + CLUTTER_HULLS] = {
        soup(corners[0][0], indices, half),
        soup(corners[half][0], indices, half),
        {.type = WC_SHAPE_CYLINDERS,
         .kind = WC_KIND_SCATTER,
         .cylinders = cylinders,
         .cylinder_count = CLUTTER_CYLINDERS},
        {.type = WC_SHAPE_HEIGHTS,
         .kind = WC_KIND_TERRAIN,
         .heights = heights,
         .columns = GRID_COLUMNS,
         .rows = GRID_ROWS,
         .spacing_m = 1.7F},
    };
    shapes[1].kind = WC_KIND_PROP;
    shapes[1].owner_id = 77;
    float points[CLUTTER_HULLS][HULL_POINTS][3];
    for (int i = 0; i < CLUTTER_HULLS; i++) {
        fill_cluster(points[i], HULL_POINTS, 4, seed);
        shapes[4 + i] = (struct shape_input){
            .type = WC_SHAPE_HULL, .kind = WC_KIND_HULL, .points = points[i][0], .point_count = HULL_POINTS};
    }
    add_cell(stage, origin, shapes, COUNT_OF(shapes));
    free(indices);
}

void stage_add_clutter(struct stage *stage, dvec3 centre, uint64_t *seed)
{
    for (int cell = 0; cell < 4; cell++)
        add_cluttered_cell(stage, dvec3_add(centre, random_vec(seed, 6)), seed);
}

const wc_frame *stage_frame(struct stage *stage)
{
    wc_ref scene = reserve(stage, scene_bytes(stage->entries.count));
    scene_build(stage->arena + scene, stage->entries.items, stage->entries.count, stage->arena);
    for (struct frame *frame = &stage->best; frame; frame = frame == &stage->best ? &stage->scalar : NULL) {
        frame->shown.shapes = (wc_list){stage->shapes.items, (uint32_t)stage->shapes.count, sizeof(wc_shape)};
        frame->arena = stage->arena;
        frame->scene = scene;
    }
    stage->best.traversal = traversal_choose();
    stage->scalar.traversal = traversal_scalar();
    return &stage->best.shown;
}
