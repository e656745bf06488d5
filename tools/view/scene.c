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
        layers_drop(item->layers);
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

static struct texture *hold_map(struct gpu *gpu, const wc_frame *frame, wc_id id, bool srgb)
{
    const wc_image *image = id ? wc_frame_image(frame, id) : NULL;
    return image ? texture_hold(&gpu->textures, image, srgb) : NULL;
}

/* Finding a source's array means going through every image, so it is taken from an earlier item where one has it. */
static struct layers *hold_layers(struct scene *scene, struct gpu *gpu, uint32_t source)
{
    if (!scene->frame->images.count)
        return NULL;
    for (uint32_t i = scene->item_count; i-- > 0;) {
        const struct item *earlier = &scene->items[i];
        if (earlier->draw->source == source && earlier->layered)
            return earlier->layers ? id_cache_hold(&gpu->layers, earlier->layers->stored.id, sizeof(struct layers))
                                   : NULL;
    }
    return layers_hold(&gpu->layers, &gpu->textures, scene->frame, source);
}

static void start_item(struct scene *scene, struct gpu *gpu, struct item *item)
{
    const wc_frame *frame = scene->frame;
    const wc_draw *draw = wc_list_at(&frame->draws, scene->item_count);
    const wc_material *material = wc_frame_material(frame, draw);
    *item = (struct item){
        .draw = draw,
        .material = material,
        .geometry = geometry_hold(&gpu->geometry, frame, draw),
        .maps[MAP_ALBEDO] = hold_map(gpu, frame, material->albedo_map, true),
        .maps[MAP_EMISSIVE] = hold_map(gpu, frame, material->emissive_map, true),
        .maps[MAP_NORMAL] = hold_map(gpu, frame, material->normal_map, false),
        .maps[MAP_ORM] = hold_map(gpu, frame, material->orm_map, false),
        .ghost = draw->flags & WC_DRAW_OUTLINE && cell_has_real_draws(frame, draw->cell),
        .water = strcmp(wc_frame_material_name(frame, draw), "water") == 0,
    };
    item->layered = item->geometry->attributes & 1u << WC_LAYERS && !material->albedo_map;
    if (item->layered)
        item->layers = hold_layers(scene, gpu, draw->source);
}

static bool upload_geometry(struct scene *scene, struct gpu *gpu, double deadline_s)
{
    for (; !scene_is_whole(scene); scene->item_count++) {
        struct item *item = &scene->items[scene->item_count];
        if (!item->draw)
            start_item(scene, gpu, item);
        if (!geometry_upload(item->geometry, scene->frame, item->draw, deadline_s))
            return false;
    }
    return true;
}

static bool upload_pictures(struct scene *scene, struct gpu *gpu, double deadline_s)
{
    for (; scene->items_with_pictures < scene->item_count; scene->items_with_pictures++) {
        struct item *item = &scene->items[scene->items_with_pictures];
        for (int i = 0; i < MAP_COUNT; i++) {
            struct texture *map = item->maps[i];
            if (map && !map->finished && !(texture_upload(map, scene->frame, deadline_s) && now_s() < deadline_s))
                return false;
        }
        if (item->layers && !layers_upload(item->layers, &gpu->programs, scene->frame, deadline_s))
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
    return upload_geometry(scene, gpu, deadline_s) && upload_wires(scene, gpu, deadline_s) &&
           upload_pictures(scene, gpu, deadline_s);
}

bool scene_is_whole(const struct scene *scene)
{
    return scene->item_count == scene->frame->draws.count;
}
