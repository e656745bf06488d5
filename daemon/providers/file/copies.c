/* Builds an assembly as placements: one draw for each piece that it copies, and another where copies mirror it.
 * The block holds the material, a record for each draw, the surfaces, and the copies in the order of the draws. */
#include "base/hash.h"
#include "base/sort.h"
#include "providers/file/draw.h"
#include "providers/file/ids.h"

struct copies_task {
    struct drft_task task;
    struct assembly_input input;
    uint64_t *order; /* each copy's index, under twice the place of its piece among the needs, plus 1 if it mirrors */
    uint32_t draw_count;
    uint64_t records_offset, surfaces_offset, copies_offset;
    uint64_t surfaces_hash;
};

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    uint64_t length = file->table.meshes.items[key.which]->length;
    return (struct estimate){3 * length, length};
}

static enum gathering gather(struct drft_task *task, struct error *error)
{
    struct copies_task *placing = (struct copies_task *)task;
    placing->input.chunk = task->file->table.meshes.items[task->key.which];
    drft_gather_material(task);
    return assembly_input_gather(&placing->input, task, false, error) ? GATHER_DONE : GATHER_FAILED;
}

static void put_in_order(struct copies_task *placing)
{
    const struct assembly *assembly = &placing->input.assembly;
    struct map places = {0};
    for (size_t i = 0; i < placing->input.ordinals.count; i++)
        map_put_number(&places, placing->input.ordinals.items[i], i + 1);
    placing->order = memory_new(assembly->copy_count, sizeof *placing->order);
    for (uint32_t i = 0; i < assembly->copy_count; i++) {
        const wc_copy *copy = &assembly->copies[i];
        uint64_t place = map_get_number(&places, copy->piece) - 1;
        placing->order[i] = (2 * place + matrix_mirrors(copy->matrix, MATRIX_3X4)) << 32 | i;
    }
    map_free(&places);
    sort_by_high_half(placing->order, assembly->copy_count);
    for (uint32_t i = 0; i < assembly->copy_count; i++)
        placing->draw_count += i == 0 || placing->order[i] >> 32 != placing->order[i - 1] >> 32;
}

static bool plan(struct drft_task *task, struct plan *plan, UNUSED struct error *error)
{
    struct copies_task *placing = (struct copies_task *)task;
    const struct assembly *assembly = &placing->input.assembly;
    put_in_order(placing);
    VECTOR_EACH (ordinal, &placing->input.ordinals)
        drft_plan_need(
            plan, (struct drft_key){.kind = DRFT_BLOCK_MESH, .attributes = PIECE_ATTRIBUTES, .which = *ordinal}, false);
    placing->records_offset = drft_material_bytes(task);
    placing->surfaces_offset =
        round_up(placing->records_offset + placing->draw_count * sizeof(struct instances_record), ARRAY_ALIGNMENT);
    placing->copies_offset =
        round_up(placing->surfaces_offset + assembly->surface_count * sizeof(wc_surface), ARRAY_ALIGNMENT);
    plan->bytes = placing->copies_offset + assembly->copy_count * sizeof(wc_copy);
    return true;
}

/* The same verdict as expanding would give. */
static bool check_pieces(struct copies_task *placing, const struct fill *fill, struct error *error)
{
    struct assembly_input *input = &placing->input;
    struct piece *pieces = memory_new(fill->need_count, sizeof *pieces);
    bool is_sound = true;
    for (size_t i = 0; i < fill->need_count && is_sound; i++) {
        const wc_draw *draw = &fill->needs[i].contents->draws.items[0];
        const struct mesh_record *record =
            (const void *)((const char *)fill->needs[i].bytes + (draw->mesh - draw->material));
        pieces[i] = (struct piece){.vertex_count = draw->vertex_count, .index_count = draw->index_count};
        memcpy(pieces[i].bounds, draw->bounds, sizeof draw->bounds);
        for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
            pieces[i].attributes |= (uint32_t)(record->attributes[attribute].offset != 0) << attribute;
        map_put(&input->pieces, input->ordinals.items[i], &pieces[i]);
        is_sound = piece_check_size(draw->vertex_count, draw->index_count, error);
    }
    struct assembly_size size;
    float bounds[6];
    is_sound = is_sound && assembly_measure(&input->assembly, &input->pieces, &size, error) &&
               assembly_bounds(&input->assembly, &input->pieces, bounds, error);
    free(pieces);
    return is_sound || drft_blame(input->chunk, error);
}

static void add_draw(const struct copies_task *placing, struct fill *fill, wc_draw draw, uint32_t first, uint32_t end)
{
    const struct drft_task *task = &placing->task;
    const struct assembly *assembly = &placing->input.assembly;
    uint32_t group = (uint32_t)(placing->order[first] >> 32);
    const wc_draw *piece = &fill->needs[group / 2].contents->draws.items[0];
    wc_copy *copies = (void *)((char *)fill->bytes + placing->copies_offset);
    float bounds[6];
    bounds_clear(bounds);
    for (uint32_t i = first; i < end; i++) {
        copies[i] = assembly->copies[(uint32_t)placing->order[i]];
        bounds_add_placed(bounds, piece->bounds, copies[i].matrix, MATRIX_3X4);
    }
    uint64_t offset = placing->records_offset + fill->contents->draws.count * sizeof(struct instances_record);
    uint32_t attributes = assembly->attributes & task->key.attributes;
    *(struct instances_record *)(void *)((char *)fill->bytes + offset) = (struct instances_record){
        .format = WC_INSTANCES_COPIES,
        .attributes = attributes,
        .items_offset = placing->copies_offset + first * sizeof(wc_copy) - offset,
        .item_count = end - first,
        .item_stride = sizeof(wc_copy),
        .surfaces_offset = placing->surfaces_offset - offset,
        .surface_count = assembly->surface_count,
        .surface_stride = sizeof(wc_surface),
    };
    draw.mesh_id = piece->mesh_id;
    draw.mesh = piece->mesh;
    draw.vertex_count = piece->vertex_count;
    draw.index_count = piece->index_count;
    draw.instances_id = drft_hash_copies(hash_number(placing->surfaces_hash + attributes, piece->mesh_id),
                                         copies + first, end - first) |
                        1;
    draw.instances = fill->ref + offset;
    draw.instance_count = end - first;
    draw.flags = group % 2 ? WC_DRAW_MIRRORED : 0;
    drft_draw_finish(draw, bounds, fill->contents);
}

static bool fill(struct drft_task *task, struct fill *fill, struct error *error)
{
    struct copies_task *placing = (struct copies_task *)task;
    const struct assembly *assembly = &placing->input.assembly;
    if (!check_pieces(placing, fill, error))
        return false;
    wc_draw draw = drft_draw_start(task, fill);
    if (assembly->surface_count)
        memcpy((char *)fill->bytes + placing->surfaces_offset, assembly->surfaces,
               assembly->surface_count * sizeof(wc_surface));
    placing->surfaces_hash =
        hash_bytes(WC_ID_INSTANCES, assembly->surfaces, assembly->surface_count * sizeof(wc_surface));
    for (uint32_t first = 0, end = 0; first < assembly->copy_count; first = end) {
        while (end < assembly->copy_count && placing->order[end] >> 32 == placing->order[first] >> 32)
            end++;
        add_draw(placing, fill, draw, first, end);
    }
    return true;
}

static void end(struct drft_task *task)
{
    struct copies_task *placing = (struct copies_task *)task;
    assembly_input_free(&placing->input);
    free(placing->order);
}

const struct drft_builder drft_copies_builder = {sizeof(struct copies_task), false, estimate, gather, plan, fill, end};
