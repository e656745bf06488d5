#include "scene.h"

#include <stdlib.h>
#include <string.h>

struct scene *scene_new(const wc_frame *frame, bool with_wires)
{
    struct scene *scene = allocate(1, sizeof *scene);
    scene->frame = frame;
    scene->items = allocate(frame->draws.count, sizeof *scene->items);
    scene->wires = with_wires ? allocate(frame->shapes.count, sizeof(struct wireframe *)) : NULL;
    return scene;
}

void scene_free(struct scene *scene)
{
    if (!scene)
        return;
    for (uint32_t i = 0; i < scene->frame->draws.count; i++) {
        struct item *item = &scene->items[i];
        geometry_drop(item->geometry);
        for (int map = 0; map < MAP_COUNT; map++)
            texture_drop(item->maps[map]);
    }
    for (uint32_t i = 0; i < scene->wire_count; i++)
        wire_drop(scene->wires[i]);
    wc_frame_release(scene->frame);
    free(scene->wires);
    free(scene->items);
    free(scene);
}

static bool cell_has_real_draws(const wc_frame *frame, uint32_t cell)
{
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        if (draw->cell == cell && draw->index_count && !(draw->flags & WC_DRAW_OUTLINE))
            return true;
    }
    return false;
}

/* Only the pieces overlay has draws that are not compact, and it needs no more than their shapes. */
static wc_pbr bare_material(const wc_material *stored)
{
    return (wc_pbr){.base_color_map = stored->albedo_map,
                    .base_color = {1, 1, 1, 1},
                    .roughness = 1,
                    .alpha_mode = stored->cutout > 0 ? WC_ALPHA_MASK : WC_ALPHA_OPAQUE,
                    .alpha_cutoff = stored->cutout,
                    .double_sided = (stored->flags & WC_MATERIAL_DOUBLE_SIDED) != 0,
                    .channel = {0, 1, 1, 1}};
}

static struct item hold_item(struct gpu *gpu, const wc_frame *frame, const wc_draw *draw)
{
    const wc_material *extras = wc_frame_material(frame, draw);
    const wc_pbr *pbr = wc_frame_pbr(frame, draw);
    wc_pbr material = pbr ? *pbr : bare_material(extras);
    return (struct item){
        .draw = draw,
        .extras = extras,
        .material = material,
        .geometry = geometry_hold(&gpu->geometry, frame, draw),
        .maps[MAP_ALBEDO] = texture_hold(&gpu->textures, frame, material.base_color_map, true),
        .maps[MAP_EMISSIVE] = texture_hold(&gpu->textures, frame, material.emissive_map, true),
        .maps[MAP_NORMAL] = texture_hold(&gpu->textures, frame, material.normal_map, false),
        .maps[MAP_ORM] = texture_hold(&gpu->textures, frame, material.orm_map, false),
        .ghost = draw->flags & WC_DRAW_OUTLINE && cell_has_real_draws(frame, draw->cell),
        .water = strcmp(wc_frame_material_name(frame, draw), "water") == 0,
    };
}

static bool upload_items(struct scene *scene, struct gpu *gpu, double deadline_s)
{
    while (!scene_is_whole(scene)) {
        const wc_draw *draw = wc_list_at(&scene->frame->draws, scene->item_count);
        scene->items[scene->item_count++] = hold_item(gpu, scene->frame, draw);
        if (now_s() >= deadline_s)
            return false;
    }
    return true;
}

static bool upload_wires(struct scene *scene, struct gpu *gpu, double deadline_s)
{
    while (scene->wires && scene->wire_count < scene->frame->shapes.count) {
        const wc_shape *shape = wc_list_at(&scene->frame->shapes, scene->wire_count);
        scene->wires[scene->wire_count++] = wire_hold_shape(&gpu->wires, scene->frame, shape);
        if (now_s() >= deadline_s)
            return false;
    }
    return true;
}

bool scene_upload(struct scene *scene, struct gpu *gpu, double deadline_s)
{
    return upload_items(scene, gpu, deadline_s) && upload_wires(scene, gpu, deadline_s);
}

bool scene_is_whole(const struct scene *scene)
{
    return scene->item_count == scene->frame->draws.count;
}
