#include "surfaces.h"

#include <stdlib.h>

#include "palette.h"

#define GHOST_OPACITY 0.3f

/* The `paint` of shaders/common.glsl. */
struct surface_uniforms {
    float base_color[4];
    float emissive[3], alpha_cutoff;
    float metallic, roughness, occlusion_strength, specular;
    float glass_tint[3], leaf;
    struct color overlay;
    float coverage, albedo_level, padding[2];
};

static bool is_blended(const struct item *item)
{
    return item->ghost || item->material.alpha_mode == WC_ALPHA_BLEND;
}

static bool is_cut_out(const struct item *item)
{
    return !item->ghost && item->material.alpha_mode == WC_ALPHA_MASK;
}

static struct surface_uniforms paint_of(const struct surfaces *surfaces, const struct item *item)
{
    const wc_pbr *material = &item->material;
    struct surface_uniforms paint = {
        .base_color[3] = item->ghost ? GHOST_OPACITY : material->base_color[3],
        .alpha_cutoff = material->alpha_cutoff,
        .metallic = material->metallic,
        .roughness = material->roughness,
        .occlusion_strength = material->occlusion_strength,
        .specular = material->specular,
        .leaf = item->extras->leaf,
        .coverage = item->extras->coverage,
        .albedo_level = item->maps[MAP_ALBEDO] ? (float)item->maps[MAP_ALBEDO]->level : 0,
    };
    for (int k = 0; k < 3; k++) {
        paint.base_color[k] = material->base_color[k];
        paint.emissive[k] = material->emissive[k];
        paint.glass_tint[k] = item->extras->tint[k];
    }
    const wc_cell *cell = wc_list_at(&surfaces->scene->frame->cells, item->draw->cell);
    if (surfaces->settings->overlays & OVERLAY_PIECES)
        paint.overlay = color_of_id(item->draw->mesh_id);
    else if (surfaces->settings->overlays & OVERLAY_LEVELS && cell)
        paint.overlay = color_of_cell(cell);
    return paint;
}

/* Returns their features. One that has yet to arrive is simply left out. */
static uint32_t bind_maps(const struct item *item, GLuint map_count)
{
    uint32_t features = 0;
    for (GLuint map = 0; map < map_count; map++) {
        if (!item->maps[map])
            continue;
        glActiveTexture(GL_TEXTURE0 + map);
        glBindTexture(GL_TEXTURE_2D, item->maps[map]->name);
        features |= 1u << map;
    }
    glActiveTexture(GL_TEXTURE0);
    return features;
}

static void draw_item(struct surfaces *surfaces, const struct item *item, uint32_t features)
{
    const wc_draw *draw = item->draw;
    features |= item->geometry->instances ? FEATURE_INSTANCED : 0;
    features |= is_cut_out(item) ? FEATURE_CUTOUT : 0;
    const struct program *program = programs_use(surfaces->programs, PROGRAM_SURFACE, features);

    float offset[3];
    struct surface_uniforms paint = paint_of(surfaces, item);
    camera_offset(surfaces->camera, draw->origin, offset);
    glUniform3fv(program->offset, 1, offset);
    glUniform4fv(program->paint, sizeof paint / sizeof(float[4]), (const float *)&paint);
    if (features & FEATURE_DEPTH_ONLY || item->material.double_sided)
        glDisable(GL_CULL_FACE);
    else
        glEnable(GL_CULL_FACE);
    geometry_draw(item->geometry, draw, &item->material);

    surfaces->drawn.draws++;
    surfaces->drawn.triangles += (uint64_t)(draw->index_count / 3) * (draw->instance_count ? draw->instance_count : 1);
}

static void draw_lit(struct surfaces *surfaces, const struct item *item, uint32_t features)
{
    features |= item->water ? FEATURE_WATER : 0;
    features |= surfaces->settings->shadows_m > 0 ? FEATURE_SHADOWS : 0;
    draw_item(surfaces, item, features | bind_maps(item, MAP_COUNT));
}

/* Also gives its box, relative to the eye. */
static bool in_sight(const struct surfaces *surfaces, const struct item *item, float box[6])
{
    camera_box(surfaces->camera, item->draw->origin, item->draw->bounds, box);
    return item->draw->index_count && projection_sees(&surfaces->projection, box);
}

void surfaces_draw_casters(struct surfaces *surfaces)
{
    for (uint32_t i = 0; i < surfaces->scene->item_count; i++) {
        const struct item *item = &surfaces->scene->items[i];
        float box[6];
        if (!in_sight(surfaces, item, box) || is_blended(item) || box_distance_m(box) >= item->extras->shadow_m)
            continue;
        draw_item(surfaces, item, FEATURE_DEPTH_ONLY | (is_cut_out(item) ? bind_maps(item, MAP_ALBEDO + 1) : 0));
    }
}

/* A frame's own order is nearest first, which spares most hidden pixels their shading. */
void surfaces_draw_opaque(struct surfaces *surfaces)
{
    for (uint32_t i = 0; i < surfaces->scene->item_count; i++) {
        const struct item *item = &surfaces->scene->items[i];
        float box[6];
        if (in_sight(surfaces, item, box) && !is_blended(item))
            draw_lit(surfaces, item, 0);
    }
}

struct pane {
    const struct item *item;
    double distance_squared;
};

static int farthest_first(const void *a, const void *b)
{
    const struct pane *left = a, *right = b;
    if (left->distance_squared != right->distance_squared)
        return left->distance_squared > right->distance_squared ? -1 : 1;
    return (left->item > right->item) - (left->item < right->item);
}

void surfaces_draw_blended(struct surfaces *surfaces)
{
    struct pane *panes = allocate(surfaces->scene->item_count, sizeof *panes);
    size_t count = 0;
    for (uint32_t i = 0; i < surfaces->scene->item_count; i++) {
        const struct item *item = &surfaces->scene->items[i];
        float box[6];
        if (!is_blended(item) || !in_sight(surfaces, item, box))
            continue;
        double centre[3] = {(box[0] + box[3]) / 2, (box[1] + box[4]) / 2, (box[2] + box[5]) / 2};
        panes[count++] = (struct pane){item, dot(centre, centre)};
    }
    qsort(panes, count, sizeof *panes, farthest_first);
    for (size_t i = 0; i < count; i++)
        draw_lit(surfaces, panes[i].item, FEATURE_BLEND);
    free(panes);
}
