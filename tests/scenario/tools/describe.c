#include "scenario/tools/describe.h"

#include <math.h>

#include "base/memory.h"

struct describing {
    const wc_frame *frame;
    enum depth depth;
};

typedef json_t *describe_item(const struct describing *job, const void *item);

#define WHOLE(from, field) json_object_set_new(out, #field, json_integer((json_int_t)(from)->field))
#define TEXT(from, field) json_object_set_new(out, #field, json_string((from)->field))
#define REAL(from, field) json_object_set_new(out, #field, real((from)->field))
#define FLOATS(from, field) json_object_set_new(out, #field, floats((from)->field, COUNT_OF((from)->field)))
#define DOUBLES(from, field) json_object_set_new(out, #field, doubles((from)->field, COUNT_OF((from)->field)))
#define LIST(from, field, describe) json_object_set_new(out, #field, list_of(job, &(from)->field, describe))

/* JSON has no infinity. */
static json_t *real(double number)
{
    return json_real(fmax(fmin(number, 1e300), -1e300));
}

static json_t *floats(const float *numbers, size_t count)
{
    json_t *out = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(out, real(numbers[i]));
    return out;
}

static json_t *doubles(const double *numbers, size_t count)
{
    json_t *out = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(out, real(numbers[i]));
    return out;
}

static json_t *wholes(const uint32_t *numbers, size_t count)
{
    json_t *out = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(out, json_integer(numbers[i]));
    return out;
}

static json_t *bytes_at(const struct describing *job, wc_ref ref, uint64_t count)
{
    const uint8_t *bytes = wc_frame_at(job->frame, ref);
    json_t *out = json_array();
    for (uint64_t i = 0; i < count && job->depth >= DEPTH_CONTENTS; i++)
        json_array_append_new(out, json_integer(bytes[i]));
    return out;
}

static json_t *list_of(const struct describing *job, const wc_list *list, describe_item *describe)
{
    json_t *out = json_array();
    for (uint32_t i = 0; i < list->count; i++)
        json_array_append_new(out, describe(job, wc_list_at(list, i)));
    return out;
}

static json_t *describe_matrix(UNUSED const struct describing *job, const void *item)
{
    return floats(item, 16);
}

static json_t *describe_copy(UNUSED const struct describing *job, const void *item)
{
    return floats(((const wc_copy *)item)->matrix, 12);
}

static json_t *describe_piece(UNUSED const struct describing *job, const void *item)
{
    return json_integer(((const wc_copy *)item)->piece);
}

static json_t *describe_cell_id(UNUSED const struct describing *job, const void *item)
{
    return json_integer((json_int_t)((const wc_cell *)item)->id);
}

static void add_contents(json_t *out, const struct describing *job, const wc_draw *draw, const wc_mesh *mesh)
{
    wc_instances instances;
    wc_frame_instances(job->frame, draw, &instances, sizeof instances);
    json_object_set_new(out, "positions", floats(mesh->attributes[WC_POSITIONS].data, (size_t)3 * draw->vertex_count));
    json_object_set_new(out, "indices", wholes(mesh->indices.data, draw->first_index + draw->index_count));
    if (instances.format == WC_INSTANCES_MATRICES)
        json_object_set_new(out, "matrices", list_of(job, &instances.items, describe_matrix));
    if (instances.format == WC_INSTANCES_COPIES) {
        json_object_set_new(out, "copies", list_of(job, &instances.items, describe_copy));
        json_object_set_new(out, "pieces", list_of(job, &instances.items, describe_piece));
    }
}

static json_t *describe_draw(const struct describing *job, const void *item)
{
    const wc_draw *draw = item;
    json_t *out = json_object();
    WHOLE(draw, id);
    WHOLE(draw, mesh_id);
    WHOLE(draw, instances_id);
    WHOLE(draw, material_id);
    DOUBLES(draw, origin);
    FLOATS(draw, bounds);
    WHOLE(draw, first_index);
    WHOLE(draw, index_count);
    WHOLE(draw, vertex_count);
    WHOLE(draw, instance_count);
    WHOLE(draw, flags);
    WHOLE(draw, cell);
    WHOLE(wc_frame_material(job->frame, draw), albedo_map);
    WHOLE(wc_frame_material(job->frame, draw), normal_map);
    FLOATS(wc_frame_material(job->frame, draw), color);
    json_object_set_new(out, "material_name", json_string(wc_frame_material_name(job->frame, draw)));

    wc_mesh mesh;
    wc_frame_mesh(job->frame, draw, &mesh, sizeof mesh);
    json_int_t attributes = 0;
    for (int i = 0; i < WC_ATTRIBUTE_SLOTS; i++)
        attributes |= (json_int_t)(mesh.attributes[i].data != NULL) << i;
    json_object_set_new(out, "attributes", json_integer(attributes));
    if (job->depth >= DEPTH_CONTENTS)
        add_contents(out, job, draw, &mesh);
    return out;
}

static json_t *describe_image(const struct describing *job, const void *item)
{
    const wc_image *image = item;
    json_t *out = json_pack("{ss? so}", "name", wc_frame_at(job->frame, image->name), "bytes",
                            bytes_at(job, image->bytes, image->byte_count));
    WHOLE(image, id);
    WHOLE(image, width);
    WHOLE(image, height);
    WHOLE(image, index);
    WHOLE(image, level);
    WHOLE(image, codec);
    WHOLE(image, byte_count);
    WHOLE(image, format);
    WHOLE(image, flags);
    const wc_mip *mips = wc_frame_at(job->frame, image->mips);
    json_t *listed = json_array();
    for (uint32_t i = 0; i < image->mip_count; i++)
        json_array_append_new(
            listed, json_pack("{sI sI si si si si}", "offset", (json_int_t)(mips[i].bytes - image->bytes), "byte_count",
                              (json_int_t)mips[i].byte_count, "width", mips[i].width, "height", mips[i].height,
                              "row_bytes", mips[i].row_bytes, "row_count", mips[i].row_count));
    json_object_set_new(out, "mips", listed);
    return out;
}

static json_t *describe_chunk(const struct describing *job, const void *item)
{
    const wc_chunk *chunk = item;
    return json_pack("{ss# so}", "code", chunk->code, 4, "bytes", bytes_at(job, chunk->bytes, chunk->byte_count));
}

static json_t *describe_occluder(UNUSED const struct describing *job, const void *item)
{
    return doubles(((const wc_occluder *)item)->box, 6);
}

static json_t *describe_light(const struct describing *job, const void *item)
{
    const wc_light *light = item;
    json_t *out = json_pack("{ss?}", "name", wc_frame_at(job->frame, light->name));
    DOUBLES(light, position);
    return out;
}

static json_t *describe_shape(UNUSED const struct describing *job, const void *item)
{
    const wc_shape *shape = item;
    json_t *out = json_object();
    WHOLE(shape, id);
    WHOLE(shape, kind);
    DOUBLES(shape, origin);
    FLOATS(shape, bounds);
    return out;
}

static json_t *describe_change(UNUSED const struct describing *job, const void *item)
{
    const wc_change *change = item;
    return json_pack("[iI]", (int)change->kind, (json_int_t)change->id);
}

static json_t *describe_growth(UNUSED const struct describing *job, const void *item)
{
    const wc_growth *growth = item;
    json_t *out = json_object();
    WHOLE(growth, mesh_id);
    WHOLE(growth, first_vertex);
    WHOLE(growth, vertex_count);
    WHOLE(growth, first_index);
    WHOLE(growth, index_count);
    return out;
}

/* There are hundreds in each frame of a walk, so each is a short list: see Cell in harness/client.py. */
static json_t *describe_cells(const wc_frame *frame)
{
    int *draw_counts = memory_new(frame->cells.count, sizeof *draw_counts);
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        if (draw->cell < frame->cells.count && !draw->instances_id)
            draw_counts[draw->cell]++;
    }
    json_t *out = json_array();
    for (uint32_t i = 0; i < frame->cells.count; i++) {
        const wc_cell *cell = wc_list_at(&frame->cells, i);
        json_array_append_new(out, json_pack("[iiIibi]", (int)cell->kind, (int)cell->source, (json_int_t)cell->number,
                                             (int)cell->level, (int)cell->finest, draw_counts[i]));
    }
    free(draw_counts);
    return out;
}

json_t *describe_frame(const wc_frame *frame, enum depth depth)
{
    const struct describing *job = &(struct describing){frame, depth};
    json_t *out = json_pack("{so}", "cells", describe_cells(frame));
    WHOLE(frame, flags);
    WHOLE(frame, state);
    WHOLE(frame, holes);
    WHOLE(frame, missing_collision);
    REAL(frame, whole_reach_m);
    WHOLE(frame, moves_behind);
    WHOLE(frame, revision);
    if (depth >= DEPTH_LISTS) {
        json_object_set_new(out, "cell_ids", list_of(job, &frame->cells, describe_cell_id));
        LIST(frame, draws, describe_draw);
        LIST(frame, images, describe_image);
        LIST(frame, occluders, describe_occluder);
        LIST(frame, lights, describe_light);
        LIST(frame, shapes, describe_shape);
        LIST(frame, chunks, describe_chunk);
        LIST(frame, came, describe_change);
        LIST(frame, went, describe_change);
        LIST(frame, grown, describe_growth);
    }
    return out;
}

json_t *describe_progress(const wc_progress *progress)
{
    json_t *out = json_object();
    WHOLE(progress, state);
    WHOLE(progress, holes);
    WHOLE(progress, pending);
    WHOLE(progress, wanted);
    WHOLE(progress, view_bytes);
    WHOLE(progress, used_bytes);
    WHOLE(progress, fetched_bytes);
    WHOLE(progress, revision);
    return out;
}

static json_t *describe_world(UNUSED const struct describing *job, const void *item)
{
    const wc_world *world = item;
    json_t *out = json_object();
    TEXT(world, name);
    TEXT(world, error);
    WHOLE(world, state);
    DOUBLES(world, box);
    return out;
}

static json_t *describe_spawn_point(UNUSED const struct describing *job, const void *item)
{
    const wc_spawn_point *point = item;
    json_t *out = json_object();
    TEXT(point, name);
    DOUBLES(point, position);
    REAL(point, radius_m);
    WHOLE(point, world);
    WHOLE(point, state);
    WHOLE(point, delivery);
    return out;
}

static json_t *describe_file(UNUSED const struct describing *job, const void *item)
{
    const wc_file *file = item;
    json_t *out = json_object();
    TEXT(file, digest);
    return out;
}

json_t *describe_catalog(const wc_catalog *catalog)
{
    const struct describing *job = NULL;
    json_t *out = json_object();
    LIST(catalog, worlds, describe_world);
    LIST(catalog, spawn_points, describe_spawn_point);
    LIST(catalog, files, describe_file);
    return out;
}
