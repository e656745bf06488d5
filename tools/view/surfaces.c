#include "surfaces.h"

#include <math.h>
#include <stdlib.h>

#include "palette.h"

#define GHOST_OPACITY 0.3f

/* The `paint` of shaders/common.glsl. */
struct surface_uniforms {
    float color[3], opacity;
    float emissive, cutout, coverage, leaf;
    float roughness_scale, metallic_scale, occlusion_strength, reflectivity;
    float tint[3], transmission;
    struct color overlay;
};

static bool is_blended(const struct item *item)
{
    const wc_material *material = item->material;
    if (item->ghost)
        return true;
    /* Foliage is far too plentiful to sort, so it is cut instead. */
    if (item->geometry->format == WC_INSTANCES_SCATTER && material->cutout > 0)
        return false;
    /* What passes a cut-out's test is opaque. */
    return material->flags & WC_MATERIAL_BLEND || (material->opacity < 1 && material->cutout == 0) ||
           material->transmission > 0;
}

static struct surface_uniforms paint_of(const struct surfaces *surfaces, const struct item *item)
{
    const wc_material *material = item->material;
    struct surface_uniforms paint = {
        .opacity = item->ghost ? GHOST_OPACITY : fminf(fmaxf(material->opacity, 0), 1),
        .emissive = material->emissive,
        .cutout = item->ghost ? 0 : material->cutout,
        .coverage = material->coverage,
        .leaf = material->leaf,
        .roughness_scale = material->roughness_scale,
        .metallic_scale = material->metallic_scale,
        .occlusion_strength = material->occlusion_strength,
        .reflectivity = material->reflectivity,
        .tint = {material->tint[0], material->tint[1], material->tint[2]},
        /* Frosted glass cannot blur what lies behind it here, so it hides more of it. */
        .transmission = fminf(fmaxf(material->transmission * (1 - material->frost / 2), 0), 1),
    };
    for (int k = 0; k < 3; k++)
        paint.color[k] = material->flags & WC_MATERIAL_DEFAULT ? 1 : material->color[k];
    const wc_cell *cell = wc_list_at(&surfaces->scene->frame->cells, item->draw->cell);
    if (surfaces->settings->overlays & OVERLAY_PIECES)
        paint.overlay = color_of_id(item->draw->mesh_id);
    else if (surfaces->settings->overlays & OVERLAY_LEVELS && cell)
        paint.overlay = color_of_cell(cell);
    return paint;
}

static uint32_t bind_texture(GLuint unit, GLenum target, GLuint name)
{
    if (!name)
        return 0;
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(target, name);
    glActiveTexture(GL_TEXTURE0);
    return 1u << unit;
}

/* Returns their features. A picture that has yet to arrive is simply left out. */
static uint32_t bind_pictures(const struct item *item, GLuint map_count)
{
    uint32_t features = bind_texture(UNIT_LAYERS, GL_TEXTURE_2D_ARRAY, item->layers ? item->layers->name : 0);
    for (GLuint map = 0; map < map_count; map++)
        features |= bind_texture(map, GL_TEXTURE_2D, item->maps[map] ? item->maps[map]->name : 0);
    return features;
}

static void draw_item(struct surfaces *surfaces, const struct item *item, uint32_t features)
{
    const wc_draw *draw = item->draw;
    features |= item->geometry->instances ? FEATURE_INSTANCED : 0;
    features |= item->geometry->format == WC_INSTANCES_COPIES ? FEATURE_COPIES : 0;
    features |= item->material->cutout > 0 ? FEATURE_CUTOUT : 0;
    const struct program *program = programs_use(surfaces->programs, PROGRAM_SURFACE, features);

    float offset[3];
    struct surface_uniforms paint = paint_of(surfaces, item);
    camera_offset(surfaces->camera, draw->origin, offset);
    glUniform3fv(program->offset, 1, offset);
    glUniform4fv(program->paint, sizeof paint / sizeof(float[4]), (const float *)&paint);
    if (features & FEATURE_DEPTH_ONLY || item->material->flags & WC_MATERIAL_DOUBLE_SIDED)
        glDisable(GL_CULL_FACE);
    else
        glEnable(GL_CULL_FACE);
    geometry_draw(item->geometry, draw, item->material);

    surfaces->drawn.draws++;
    surfaces->drawn.triangles += (uint64_t)(draw->index_count / 3) * (draw->instance_count ? draw->instance_count : 1);
}

static void draw_lit(struct surfaces *surfaces, const struct item *item, uint32_t features)
{
    features |= item->water ? FEATURE_WATER : 0;
    features |= surfaces->settings->shadows_m > 0 ? FEATURE_SHADOWS : 0;
    draw_item(surfaces, item, features | bind_pictures(item, MAP_COUNT));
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
        if (!in_sight(surfaces, item, box) || is_blended(item) || box_distance_m(box) >= item->material->shadow_m)
            continue;
        uint32_t pictures = item->material->cutout > 0 ? bind_pictures(item, MAP_ALBEDO + 1) : 0;
        draw_item(surfaces, item, FEATURE_DEPTH_ONLY | pictures);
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
