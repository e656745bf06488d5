#include "providers/models.h"

#include "geometry/bounds.h"
#include "land/maths.h"

static const struct library_part *part_of(const struct model_set *set, uint32_t index)
{
    return &set->library->parts.items[set->parts.first_part + index];
}

struct model_set model_set_of(const struct library *library, struct library_model parts, uint32_t hollows)
{
    struct model_set set = {.library = library, .parts = parts, .attributes = MESH_COMPACT, .hollows = hollows};
    for (uint32_t i = 0; i < parts.part_count; i++) {
        set.attributes |= part_of(&set, i)->attributes;
        set.top_m = max_f32(set.top_m, part_of(&set, i)->bounds[4]);
    }
    return set;
}

uint64_t models_bytes(const struct model_set *set, uint32_t wanted)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < set->parts.part_count; i++) {
        const struct library_part *part = part_of(set, i);
        uint32_t attributes = (part->attributes | MESH_COMPACT) & wanted;
        bytes += mesh_block_bytes(part->mesh.vertex_count, part->mesh.index_count, attributes) +
                 material_block_bytes(part->material.name);
    }
    return bytes;
}

void named_material_write(const struct named_material *material, struct fill *fill, uint64_t *offset, wc_draw *draw)
{
    draw->material = fill->ref + *offset;
    draw->material_id = material_block_write((char *)fill->bytes + *offset, &material->values, material->name);
    *offset += material_block_bytes(material->name);
}

/* A pattern's `cell` is the index of its part in the library, which may have become any number of them. */
void models_plan(const struct model_set *set, uint32_t wanted, struct compact_meshes *compact, struct plan *plan)
{
    for (uint32_t i = 0; wanted & MESH_COMPACT && i < set->parts.part_count; i++) {
        const struct library_part *part = part_of(set, i);
        compact_add(compact, &(struct compact_input){part->mesh, .wanted = wanted,
                                                     .material = {part->material.values, part->material.name},
                                                     .pattern.cell = set->parts.first_part + i});
    }
    plan->bytes = wanted & MESH_COMPACT ? compact->bytes : models_bytes(set, wanted);
}

void models_fill(const struct model_set *set, uint32_t wanted, const struct compact_meshes *compact, struct fill *fill)
{
    if (wanted & MESH_COMPACT) {
        fill_compact_meshes(fill, compact);
        return;
    }
    uint64_t offset = 0;
    for (uint32_t i = 0; i < set->parts.part_count; i++) {
        const struct library_part *part = part_of(set, i);
        const struct mesh_arrays *mesh = &part->mesh;
        uint32_t attributes = part->attributes & wanted;
        struct mesh_arrays out =
            mesh_block_start((char *)fill->bytes + offset, mesh->vertex_count, mesh->index_count, attributes);
        for (int k = 0; k < ATTRIBUTE_COUNT; k++)
            if (out.attributes[k])
                memcpy(out.attributes[k], mesh->attributes[k],
                       sizeof(float) * attribute_widths[k] * mesh->vertex_count);
        memcpy(out.indices, mesh->indices, mesh->index_count * sizeof *mesh->indices);

        wc_draw draw = {.mesh_id = hash_number(part->id, attributes) | 1,
                        .index_count = mesh->index_count,
                        .vertex_count = mesh->vertex_count,
                        .cell = set->parts.first_part + i,
                        .mesh = fill->ref + offset};
        memcpy(draw.bounds, part->bounds, sizeof draw.bounds);
        offset += mesh_block_bytes(mesh->vertex_count, mesh->index_count, attributes);
        named_material_write(&part->material, fill, &offset, &draw);
        VECTOR_PUSH(&fill->contents->draws, draw);
    }
}

static uint64_t batch_bytes(const struct instance_batch *batch)
{
    return round_up(sizeof(struct instances_record), ARRAY_ALIGNMENT) +
           round_up(batch->instances.count * sizeof(wc_scattered), ARRAY_ALIGNMENT);
}

void batches_plan(const instance_batches *batches, struct block_key models, struct plan *plan)
{
    VECTOR_EACH (batch, batches)
        plan->bytes += batch_bytes(batch);
    if (batches->count)
        VECTOR_PUSH(&plan->needs, (struct need){models, false});
}

/* Around the centre of a model's box, by how far the box reaches along each axis. */
static void bound_instances(float bounds[6], const struct instance_batch *batch)
{
    float centre[3], half[3];
    for (int k = 0; k < 3; k++) {
        centre[k] = (bounds[k] + bounds[k + 3]) / 2;
        half[k] = (bounds[k + 3] - bounds[k]) / 2;
    }
    bounds_clear(bounds);
    VECTOR_EACH (instance, &batch->instances) {
        const float *m = instance->matrix;
        for (int k = 0; k < 3; k++) {
            float middle = m[k] * centre[0] + m[3 + k] * centre[1] + m[6 + k] * centre[2] + m[9 + k];
            float reach = fabsf(m[k]) * half[0] + fabsf(m[3 + k]) * half[1] + fabsf(m[6 + k]) * half[2] + 0.002f;
            bounds[k] = min_f32(bounds[k], middle - reach);
            bounds[k + 3] = max_f32(bounds[k + 3], middle + reach);
        }
    }
}

/* The index of the first pattern of that part or of a later one. */
static size_t first_pattern(const struct contents *models, uint32_t part)
{
    size_t low = 0;
    for (size_t high = models->draws.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (models->draws.items[middle].cell < part)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void batches_fill(const struct model_set *set, const instance_batches *batches, const struct rect *square,
                  uint64_t offset, struct fill *fill)
{
    VECTOR_EACH (batch, batches) {
        size_t items_bytes = batch->instances.count * sizeof(wc_scattered);
        struct instances_record record = {
            .format = WC_INSTANCES_SCATTER,
            .items_offset = round_up(sizeof record, ARRAY_ALIGNMENT),
            .item_count = (uint32_t)batch->instances.count,
            .item_stride = sizeof(wc_scattered),
            .hollows = set->hollows,
        };
        char *at = memcpy((char *)fill->bytes + offset, &record, sizeof record);
        memcpy(at + record.items_offset, batch->instances.items, items_bytes);
        wc_id id = hash_bytes(hash_number(WC_ID_INSTANCES, record.hollows), batch->instances.items, items_bytes) | 1;

        const struct contents *models = fill->needs[0].contents;
        size_t end = first_pattern(models, batch->model->first_part + batch->model->part_count);
        for (size_t n = first_pattern(models, batch->model->first_part); n < end; n++) {
            wc_draw draw = models->draws.items[n];
            if (draw.index_count == 0)
                continue;
            draw.instances_id = id;
            draw.instances = fill->ref + offset;
            draw.instance_count = record.item_count;
            draw.origin[0] = square->min[0];
            draw.origin[2] = square->min[1];
            bound_instances(draw.bounds, batch);
            draw.id = draw_id(&draw);
            VECTOR_PUSH(&fill->contents->draws, draw);
        }
        offset += batch_bytes(batch);
    }
}
