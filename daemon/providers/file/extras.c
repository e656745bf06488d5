/* Builds what a frame carries beside its draws: a region's occluders, and the file's lights. */
#include "providers/file/prefix.h"
#include "providers/file/task.h"

struct occluders_task {
    struct drft_task task;
    uint32_t prefix_bytes;
    struct drft_region region;
};

static struct estimate estimate_occluders(UNUSED const struct drft_file *file, UNUSED struct drft_key key)
{
    return (struct estimate){0, KIB};
}

static enum gathering gather_occluders(struct drft_task *task, struct error *error)
{
    struct occluders_task *occluding = (struct occluders_task *)task;
    enum drft_result result = drft_prefix_read(&task->inputs, task->file->table.regions.items[task->key.which],
                                               DRFT_STAGE_PROPS, &occluding->prefix_bytes, &occluding->region, error);
    return result == DRFT_ERROR ? GATHER_FAILED : GATHER_DONE;
}

static bool fill_occluders(struct drft_task *task, struct fill *fill, UNUSED struct error *error)
{
    const struct drft_region *region = &((struct occluders_task *)task)->region;
    for (size_t i = 0; i < region->occluder_count; i++) {
        struct box box = box_from_bounds(region->occluders + 6 * i, task->file->origin);
        wc_occluder occluder;
        memcpy(occluder.box, &box, sizeof occluder.box);
        VECTOR_PUSH(&fill->contents->occluders, occluder);
    }
    return true;
}

const struct drft_builder drft_occluders_builder = {
    sizeof(struct occluders_task), true, estimate_occluders, gather_occluders, NULL, fill_occluders, NULL};

/* The block holds each of the chunk's names once, after an empty one. */
struct lights_task {
    struct drft_task task;
    struct drft_lights lights;
    VECTOR(char *) names;
};

static struct estimate estimate_lights(const struct drft_file *file, UNUSED struct drft_key key)
{
    return (struct estimate){4 * KIB, file->table.lights->length};
}

static enum gathering gather_lights(struct drft_task *task, UNUSED struct error *error)
{
    inputs_chunk(&task->inputs, task->file->table.lights);
    return GATHER_DONE;
}

static bool plan_lights(struct drft_task *task, struct plan *plan, struct error *error)
{
    struct lights_task *lighting = (struct lights_task *)task;
    const struct drft_chunk *chunk = task->file->table.lights;
    struct drft_lights lights;
    if (!drft_lights_read(&lights, inputs_held(&task->inputs, chunk), chunk->length, error))
        return drft_blame(chunk, error);
    lighting->lights = lights;
    plan->bytes = 1;
    for (uint32_t i = 0; i < lights.name_count; i++) {
        VECTOR_PUSH(&lighting->names, drft_text_clean(lights.names[i]));
        plan->bytes += strlen(lighting->names.items[i]) + 1;
    }
    return true;
}

static bool fill_lights(struct drft_task *task, struct fill *fill, UNUSED struct error *error)
{
    const struct lights_task *lighting = (struct lights_task *)task;
    wc_ref *names = memory_new(lighting->names.count, sizeof *names);
    char *at = stpcpy(fill->bytes, "") + 1;
    for (size_t i = 0; i < lighting->names.count; i++) {
        names[i] = fill->ref + (uint64_t)(at - (char *)fill->bytes);
        at = stpcpy(at, lighting->names.items[i]) + 1;
    }
    for (uint32_t i = 0; i < lighting->lights.count; i++) {
        const struct drft_light *stored = &lighting->lights.items[i];
        wc_light light = {
            .name = stored->name < lighting->names.count ? names[stored->name] : fill->ref,
            .kind = stored->kind,
            .intensity = stored->intensity,
            .range_m = stored->range_m,
            .inner_cone_rad = stored->inner_cone_rad,
            .outer_cone_rad = stored->outer_cone_rad,
        };
        for (int k = 0; k < 3; k++) {
            light.position[k] = task->file->origin[k] + stored->position[k];
            light.direction[k] = stored->direction[k];
            light.color[k] = stored->color[k];
        }
        VECTOR_PUSH(&fill->contents->lights, light);
    }
    free(names);
    return true;
}

static void end_lights(struct drft_task *task)
{
    struct lights_task *lighting = (struct lights_task *)task;
    VECTOR_EACH (name, &lighting->names)
        free(*name);
    VECTOR_FREE(&lighting->names);
    drft_lights_free(&lighting->lights);
}

const struct drft_builder drft_lights_builder = {
    sizeof(struct lights_task), false, estimate_lights, gather_lights, plan_lights, fill_lights, end_lights};
