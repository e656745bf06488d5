/* The file is valid, so no read of one of its chunks fails here but for want of memory. */
#include "bake/spawn_needs.h"

#include "drft/catalog.h"
#include "drft/hierarchy.h"
#include "drft/mesh.h"
#include "drft/placed_collision.h"
#include "geometry/bounds.h"
#include "geometry/detail.h"
#include "private/view_page.h"

/* How large an image looks on the draws that are there by one stage. */
struct image_demand {
    float uv_m_per_m; /* the most metres that a unit of uv spans, for each metre of distance; 0 where no draw uses it */
    bool is_nearby;
};

struct spawn_survey {
    spawn_needs *needs;
    const uint8_t *plain;
    const double *at;
    double radius_m;
    wc_view_options options;
    bool is_packed;
    float metres_per_error, playable_per_error;

    struct drft_table table;
    struct drft_catalog catalog;
    struct drft_materials materials; /* with names that outlast the catalog's */
    struct drft_hierarchy hierarchy;
    struct drft_chunks proxies, placed, shapes;
    struct box *node_boxes;
    struct map bounds_by_mesh;
    struct image_demand (*images)[SPAWN_STAGES];
    bool has_layers;
    /* SPAWN_PLAYABLE where a far region is in no hierarchy, as the horizon then comes after all that is nearby. */
    enum spawn_stage nearby_stage;
    struct error ignored;
};

/* A level that is being drawn. */
struct level_use {
    enum spawn_stage stage;
    float cell_distance_m;
    float nearest_m; /* from nearer, a finer level takes its place */
};

static const double origin[3];

static const void *bytes_of(const struct spawn_survey *survey, const struct drft_chunk *chunk)
{
    return survey->plain + chunk->offset;
}

static float distance_to(const struct spawn_survey *survey, const struct box *box)
{
    return (float)sqrt(box_distance_squared(box, survey->at));
}

static struct spawn_need *need(struct spawn_survey *survey, const struct drft_chunk *chunk, enum spawn_stage stage,
                               enum need_kind kind)
{
    VECTOR_PUSH(survey->needs,
                (struct spawn_need){chunk ? chunk->offset : 0, chunk ? chunk->length : 0, stage, kind, UINT32_MAX});
    return &survey->needs->items[survey->needs->count - 1];
}

static struct drft_region need_region(struct spawn_survey *survey, uint32_t ordinal, enum drft_stage part,
                                      enum spawn_stage stage, enum need_kind kind)
{
    const struct drft_chunk *chunk = survey->table.regions.items[ordinal];
    struct drft_region region;
    drft_region_read(&region, part, bytes_of(survey, chunk), chunk->length, chunk->length, &survey->ignored);
    need(survey, chunk, stage, kind)->length = region.needed_bytes;
    return region;
}

/* ---- Meshes ---- */

static const float *bounds_of(struct spawn_survey *survey, uint32_t ordinal)
{
    float *bounds = map_get(&survey->bounds_by_mesh, ordinal);
    if (bounds)
        return bounds;
    map_put(&survey->bounds_by_mesh, ordinal, bounds = memory_new(6, sizeof *bounds));
    bounds_clear(bounds);
    const struct drft_chunk *chunk = survey->table.meshes.items[ordinal];
    struct assembly assembly = {0};
    struct drft_mesh mesh = {0};
    if (chunk->code == DRFT_MSHC)
        drft_assembly_read(&assembly, bytes_of(survey, chunk), chunk->length, &survey->ignored);
    else if (drft_mesh_read(&mesh, chunk, bytes_of(survey, chunk), &survey->ignored))
        drft_mesh_decode(&mesh, bytes_of(survey, chunk), &(struct mesh_arrays){0}, bounds, &survey->ignored);
    for (uint32_t i = 0; i < assembly.copy_count; i++)
        bounds_add_placed(bounds, bounds_of(survey, assembly.copies[i].piece), assembly.copies[i].matrix, MATRIX_3X4);
    survey->has_layers |= (assembly.attributes | mesh.attributes) >> WC_LAYERS & 1;
    return bounds;
}

/* A kit piece counts towards the first assembly that needs it. */
static void need_mesh(struct spawn_survey *survey, uint32_t ordinal, enum spawn_stage stage)
{
    const struct drft_chunk *chunk = survey->table.meshes.items[ordinal];
    struct assembly assembly = {0};
    if (chunk->code == DRFT_MSHC)
        drft_assembly_read(&assembly, bytes_of(survey, chunk), chunk->length, &survey->ignored);
    struct map seen = {0};
    for (uint32_t i = 0; i <= assembly.copy_count; i++) {
        uint32_t part = i ? assembly.copies[i - 1].piece : ordinal;
        if (map_get_number(&seen, part))
            continue;
        map_put_number(&seen, part, 1);
        struct spawn_need *needed = need(survey, survey->table.meshes.items[part], stage, NEED_MESHES);
        needed->ordinal = ordinal;
        needed->name = drft_material_of(&survey->materials, ordinal).name;
    }
    map_free(&seen);
}

/* `group` is NULL for a mesh that is drawn where it lies. */
static void draw_mesh(struct spawn_survey *survey, uint32_t ordinal, const struct drft_group *group,
                      const struct level_use *use)
{
    need_mesh(survey, ordinal, use->stage);
    float placed[6];
    bounds_clear(placed);
    for (size_t i = 0; group && i < group->matrix_count; i++)
        bounds_add_placed(placed, bounds_of(survey, ordinal), group->matrices + 16 * i, MATRIX_4X4);
    struct box box = box_from_bounds(group ? placed : bounds_of(survey, ordinal), origin);
    float distance_m = fmaxf(fmaxf(distance_to(survey, &box), use->nearest_m), draw_nearest_m(&box));
    float uv_m = drft_mesh_uv_m(&survey->catalog.images, ordinal);
    struct drft_material material = drft_material_of(&survey->materials, ordinal);
    const int32_t maps[] = {material.albedo, material.emissive_map, material.normal_map, material.orm_map};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        for (unsigned stage = use->stage; stage < SPAWN_STAGES && maps[i] >= 0; stage++) {
            struct image_demand *demand = &survey->images[maps[i]][stage];
            demand->uv_m_per_m = fmaxf(demand->uv_m_per_m, uv_m > 0 ? fmaxf(uv_m / distance_m, 1e-30f) : INFINITY);
            demand->is_nearby |= use->cell_distance_m <= NEARBY_M;
        }
    }
}

static void draw_groups(struct spawn_survey *survey, struct drft_groups groups, const struct level_use *use)
{
    const struct drft_group *group = groups.first;
    for (uint32_t i = 0; i < groups.count; i++, group = drft_group_next(group))
        if (group->matrix_count)
            draw_mesh(survey, group->mesh, group, use);
}

/* ---- Regions and the hierarchy, which number them as a node does its children ---- */

static struct box box_of(const struct spawn_survey *survey, uint32_t number)
{
    return number & DRFT_CHILD_IS_NODE ? survey->node_boxes[number & ~DRFT_CHILD_IS_NODE]
                                       : box_from_bounds(survey->catalog.regions[number].bounds, origin);
}

static void draw_level(struct spawn_survey *survey, uint32_t ordinal, unsigned level, struct level_use use)
{
    const struct drft_region_head *head = &survey->catalog.regions[ordinal];
    struct drft_region region = need_region(survey, ordinal, DRFT_STAGE_PROPS, use.stage, NEED_MESHES);
    for (uint32_t i = head->starts[level]; i < head->starts[level + 1]; i++)
        draw_mesh(survey, head->meshes[i], NULL, &use);
    if (level == 0)
        draw_groups(survey, region.props, &use);
}

/* The level that it starts from, and the one that it settles on. Those between are skipped. */
static void draw_region(struct spawn_survey *survey, uint32_t ordinal, const struct drft_node *parent,
                        enum spawn_stage stage)
{
    const struct drft_region_head *head = &survey->catalog.regions[ordinal];
    struct box box = box_of(survey, ordinal);
    float distance_m = distance_to(survey, &box);
    unsigned count =
        parent ? levels_under_group(head->errors_m, head->level_count, parent->error_m) : head->level_count;
    unsigned first = parent && stage == SPAWN_PLAYABLE
                         ? playable_level(head->errors_m, count, &box, distance_m, survey->playable_per_error)
                         : count - 1;
    unsigned last = first;
    while (last > 0 && distance_m <= survey->radius_m && distance_m < head->errors_m[last] * survey->metres_per_error)
        last--;
    float nearest_m = last < first ? head->errors_m[first] * survey->metres_per_error : 0;
    draw_level(survey, ordinal, first, (struct level_use){stage, distance_m, nearest_m});
    if (last < first)
        draw_level(survey, ordinal, last,
                   (struct level_use){distance_m <= NEARBY_M ? survey->nearby_stage : SPAWN_SETTLED, distance_m});
}

/* It is SPAWN_PLAYABLE while nothing stands in for the cell. Children that only add detail come all together, within
 * reach or not. */
static void draw_cell(struct spawn_survey *survey, uint32_t number, const struct drft_node *parent,
                      enum spawn_stage stage)
{
    struct box box = box_of(survey, number);
    float distance_m = distance_to(survey, &box);
    if (stage == SPAWN_PLAYABLE && distance_m > survey->radius_m)
        return;
    if (!(number & DRFT_CHILD_IS_NODE)) {
        draw_region(survey, number, parent, stage);
        return;
    }
    const struct drft_node *node = &survey->hierarchy.nodes[number & ~DRFT_CHILD_IS_NODE];
    bool is_passed_over = stage == SPAWN_PLAYABLE &&
                          distance_m < group_playable_from_m(node->error_m, &survey->options, survey->is_packed);
    for (int kind = 0; kind < DRFT_PROXY_KINDS && !is_passed_over; kind++)
        if (node->proxies[kind] != DRFT_NO_PROXY)
            need(survey, survey->proxies.items[node->proxies[kind]], stage, NEED_PROXIES);
    if (distance_m <= survey->radius_m && distance_m < node->error_m * survey->metres_per_error)
        for (uint32_t i = 0; i < node->child_count; i++)
            draw_cell(survey, node->children[i], node, is_passed_over ? SPAWN_PLAYABLE : SPAWN_SETTLED);
}

static void draw_regions(struct spawn_survey *survey)
{
    const uint32_t node_count = survey->hierarchy.node_count, region_count = survey->table.regions.count;
    struct map children = {0};
    survey->node_boxes = memory_new(node_count, sizeof *survey->node_boxes);
    for (uint32_t i = 0; i < node_count; i++) {
        const struct drft_node *node = &survey->hierarchy.nodes[i];
        survey->node_boxes[i] = box_from_bounds(node->bounds, origin);
        for (uint32_t k = 0; k < node->child_count; k++) {
            struct box box = box_of(survey, node->children[k]);
            box_add(&survey->node_boxes[i], &box);
            map_put_number(&children, node->children[k], 1);
        }
    }
    for (uint32_t i = 0; i < region_count; i++) {
        struct box box = box_of(survey, i);
        float distance_m = distance_to(survey, &box);
        if (!map_get_number(&children, i) && distance_m > NEARBY_M && distance_m <= survey->radius_m)
            survey->nearby_stage = SPAWN_PLAYABLE;
    }
    for (uint32_t i = 0; i < region_count + node_count; i++) {
        uint32_t number = i < region_count ? i : DRFT_CHILD_IS_NODE | (i - region_count);
        if (!map_get_number(&children, number))
            draw_cell(survey, number, NULL, SPAWN_PLAYABLE);
    }
    map_free(&children);
}

/* What lies in no region, which its outlines stand in for. */
static void draw_model(struct spawn_survey *survey, float distance_m)
{
    const struct drft_table *table = &survey->table;
    struct level_use use = {distance_m <= NEARBY_M ? survey->nearby_stage : SPAWN_SETTLED, distance_m};
    for (uint32_t i = 0; i < table->outlines.count; i++)
        need(survey, table->outlines.items[i], i ? use.stage : SPAWN_PLAYABLE, NEED_PROXIES);
    use.stage = table->outlines.count ? use.stage : SPAWN_PLAYABLE;
    for (uint32_t i = 0; i < table->meshes.count; i++)
        if (survey->catalog.claims[i].role == DRFT_UNCLAIMED)
            draw_mesh(survey, i, NULL, &use);
    draw_groups(survey, survey->catalog.instances, &use);
    need(survey, table->lights, use.stage, NEED_MESHES);
}

/* ---- Images ---- */

static void need_image(struct spawn_survey *survey, uint32_t ordinal, const struct drft_chunk *level,
                       enum spawn_stage stage)
{
    const struct drft_chunk *original = survey->table.textures.items[ordinal];
    const uint8_t *bytes = bytes_of(survey, original);
    struct drft_texture texture;
    struct spawn_need *needed = need(survey, level, stage, NEED_IMAGES);
    needed->ordinal = ordinal;
    if (drft_texture_read(&texture, bytes, original->length, &survey->ignored))
        needed->name = drft_texture_name(&texture, bytes + texture.tail_offset);
}

/* Its smallest level, the finest small one that is of use, and the one that it settles on. */
static void need_levels(struct spawn_survey *survey, uint32_t ordinal, enum spawn_stage stage)
{
    const struct image_demand *demand = &survey->images[ordinal][stage];
    struct drft_image_levels levels = drft_image_levels(&survey->catalog.images, &survey->table, ordinal);
    unsigned level = levels.count - 1, early = level;
    bool is_awaited = levels.chunks[level]->length <= IMAGE_MOST_AWAITED_BYTES;
    enum spawn_stage late_stage = demand->is_nearby ? survey->nearby_stage : SPAWN_SETTLED;
    need_image(survey, ordinal, levels.chunks[level], is_awaited || stage > late_stage ? stage : late_stage);
    while (level > 0 && levels.errors_uv[level] * demand->uv_m_per_m * survey->metres_per_error > 1)
        if (levels.chunks[--level]->length <= IMAGE_MOST_EARLY_BYTES)
            early = level;
    if (is_awaited)
        need_image(survey, ordinal, levels.chunks[early], stage);
    if (stage == SPAWN_SETTLED)
        need_image(survey, ordinal, levels.chunks[level], stage);
}

/* No draw says where an image is used if no material names it, or if vertices choose among layers. Those come whole. */
static void need_images(struct spawn_survey *survey, bool is_within_reach)
{
    const struct drft_table *table = &survey->table;
    bool *is_named = memory_new(table->textures.count, sizeof *is_named);
    for (uint32_t mesh = 0; mesh < table->meshes.count; mesh++) {
        struct drft_material material = drft_material_of(&survey->materials, mesh);
        const int32_t maps[] = {material.albedo, material.emissive_map, material.normal_map, material.orm_map};
        for (size_t i = 0; i < COUNT_OF(maps); i++)
            if (maps[i] >= 0 && survey->catalog.claims[mesh].role != DRFT_PIECE)
                is_named[maps[i]] = true;
    }
    for (uint32_t i = 0; i < table->textures.count; i++) {
        if (is_within_reach && (survey->has_layers || (!is_named[i] && !table->image_index)))
            need_image(survey, i, table->textures.items[i], survey->nearby_stage);
        for (enum spawn_stage stage = SPAWN_PLAYABLE; stage < SPAWN_STAGES && !survey->has_layers; stage++)
            if (survey->images[i][stage].uv_m_per_m > 0)
                need_levels(survey, i, stage);
    }
    free(is_named);
}

/* ---- Collision, and the file as a whole ---- */

static void need_collision(struct spawn_survey *survey, uint32_t region, enum spawn_stage stage)
{
    const struct drft_table *table = &survey->table;
    need(survey, drft_table_material_names(table, table->regions.items[region]), stage, NEED_COLLISION);
    const struct drft_chunk *chunk = survey->placed.count == table->regions.count ? survey->placed.items[region] : NULL;
    struct drft_placed_collision placed = {0};
    if (chunk)
        drft_placed_collision_read(&placed, bytes_of(survey, chunk), chunk->length, survey->shapes.count,
                                   &survey->ignored);
    need(survey, placed.is_usable ? chunk : table->regions.items[region], stage, NEED_COLLISION);
    for (uint32_t i = 0; i < placed.placement_count; i++)
        need(survey, survey->shapes.items[placed.placements[i].shape], stage, NEED_COLLISION);
}

static bool open_file(struct spawn_survey *survey, size_t length, struct error *error)
{
    struct drft_table *table = &survey->table;
    if (!drft_table_read(table, survey->plain, length, length, error) ||
        !drft_catalog_start(&survey->catalog, table, error))
        return false;
    need(survey, NULL, SPAWN_COLLISION, NEED_INDEX)->length = table->header.table_end;
    const struct drft_chunk *nodes = drft_table_find(table, "WCHI", 0);
    const struct drft_chunk *singles[] = {table->kit, table->instances, table->image_index};
    const struct drft_chunk *others[] = {table->head, table->hulls, table->materials, nodes};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        need(survey, others[i], SPAWN_COLLISION, NEED_INDEX);
    for (size_t i = 0; i < COUNT_OF(singles); i++) {
        need(survey, singles[i], SPAWN_COLLISION, NEED_INDEX);
        if (singles[i] && !drft_catalog_add(&survey->catalog, singles[i], bytes_of(survey, singles[i]), error))
            return false;
    }
    for (uint32_t i = 0; i < table->regions.count; i++) {
        const struct drft_chunk *chunk = table->regions.items[i];
        struct drft_region region = need_region(survey, i, DRFT_STAGE_HEAD, SPAWN_COLLISION, NEED_INDEX);
        drft_region_read(&region, DRFT_STAGE_PROPS, bytes_of(survey, chunk), chunk->length, chunk->length, error);
        if (!drft_catalog_add_region(&survey->catalog, i, &region, error) ||
            !drft_catalog_add_props(&survey->catalog, i, &region, error))
            return false;
    }
    if (table->materials &&
        !drft_materials_read(&survey->materials, bytes_of(survey, table->materials), table->materials->length,
                             table->meshes.count, table->textures.count, error))
        return false;
    survey->proxies = drft_table_list(table, DRFT_WCPX);
    survey->placed = drft_table_list(table, DRFT_WCPC);
    survey->shapes = drft_table_list(table, DRFT_WCCS);
    survey->images = memory_new(table->textures.count, sizeof *survey->images);
    return !nodes || drft_hierarchy_read(&survey->hierarchy, bytes_of(survey, nodes), nodes->length,
                                         table->regions.count, survey->proxies.count, error);
}

static void survey_file(struct spawn_survey *survey, double collision_m)
{
    for (uint32_t i = 0; i < survey->table.regions.count; i++) {
        struct box box = box_of(survey, i);
        float distance_m = distance_to(survey, &box);
        if (distance_m <= collision_m)
            need_collision(survey, i, distance_m <= UNDERFOOT_M ? SPAWN_COLLISION : SPAWN_PLAYABLE);
    }
    draw_regions(survey);
    struct drft_head head = {0};
    drft_head_read(&head, bytes_of(survey, survey->table.head), survey->table.head->length, &survey->ignored);
    struct box box = box_from_bounds(head.bounds, origin);
    float distance_m = distance_to(survey, &box);
    if (distance_m <= survey->radius_m)
        draw_model(survey, distance_m);
    need_images(survey, distance_m <= survey->radius_m);
}

bool spawn_needs_list(spawn_needs *needs, const uint8_t *plain, size_t length, bool is_packed, const double at[3],
                      double radius_m, struct error *error)
{
    const wc_view_options options = view_default_options();
    struct spawn_survey survey = {.needs = needs,
                                  .plain = plain,
                                  .at = at,
                                  .radius_m = radius_m,
                                  .options = options,
                                  .is_packed = is_packed,
                                  .metres_per_error = metres_per_error(&options),
                                  .playable_per_error = playable_metres_per_error(&options, is_packed),
                                  .nearby_stage = SPAWN_SETTLED};
    bool is_open = open_file(&survey, length, error);
    double collision_m = fmin(radius_m, options.collision_m);
    if (is_open)
        survey_file(&survey, collision_m + head_start_m(collision_m));
    MAP_EACH (slot, &survey.bounds_by_mesh)
        free(slot->pointer);
    map_free(&survey.bounds_by_mesh);
    free(survey.images);
    free(survey.node_boxes);
    free((void *)survey.proxies.items);
    free((void *)survey.placed.items);
    free((void *)survey.shapes.items);
    drft_materials_free(&survey.materials);
    drft_catalog_free(&survey.catalog);
    drft_table_free(&survey.table);
    return is_open;
}
