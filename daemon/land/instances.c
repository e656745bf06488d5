#include "land/instances.h"

#include "land/maths.h"

void batches_add(instance_batches *batches, const struct library_model *model, wc_scattered instance)
{
    size_t index = 0;
    while (index < batches->count && batches->items[index].model != model)
        index++;
    if (index == batches->count)
        VECTOR_PUSH(batches, (struct instance_batch){.model = model});
    VECTOR_PUSH(&batches->items[index].instances, instance);
}

void batches_free(instance_batches *batches)
{
    VECTOR_EACH (batch, batches)
        VECTOR_FREE(&batch->instances);
    VECTOR_FREE(batches);
}

void batches_add_pack(instance_batches *batches, const struct land *land, const struct library *library, size_t pack,
                      const struct rect *rect, unsigned lod)
{
    const struct pack_looks *looks = &library->packs[pack];
    scattered_list list = {0};
    scatter_in(land, pack, looks->feet, rect, false, &list);
    VECTOR_EACH (scattered, &list) {
        const struct scatter_item *item = &scattered->item;
        wc_scattered instance = {.id = item->id, .tint = item->tint};
        memcpy(instance.matrix, scattered->basis, sizeof scattered->basis);
        instance.matrix[9] = (float)(item->position[0] - rect->min[0]);
        instance.matrix[10] = (float)item->position[1];
        instance.matrix[11] = (float)(item->position[2] - rect->min[1]);
        batches_add(batches, figure_lod(&looks->rows[item->row], lod), instance);
    }
    VECTOR_FREE(&list);
}

wc_scattered standing_instance(const struct standing *standing, const struct library *library, const struct rect *chunk,
                               const float *heights)
{
    double x = standing->x - chunk->min[0], z = standing->z - chunk->min[1];
    double spacing_m = (chunk->max[0] - chunk->min[0]) / CHUNK_QUADS;
    float slopes[2], scale = standing->scale;
    float y = (float)grid_height(heights, x / spacing_m, z / spacing_m, slopes);
    float foot_m = scale * library->props[standing->prop].foot_radii_m[standing_variant(standing, library)];
    y -= foot_m * sqrtf(slopes[0] * slopes[0] + slopes[1] * slopes[1]) / (float)spacing_m;
    struct unit_heading yaw = heading_of(standing->yaw_turns);
    return (wc_scattered){
        .id = standing->id,
        .matrix = {scale * yaw.cos, 0, -scale * yaw.sin, 0, scale, 0, scale * yaw.sin, 0, scale * yaw.cos, (float)x, y,
                   (float)z},
        .tint = standing->tint,
    };
}
