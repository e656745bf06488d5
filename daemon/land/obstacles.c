#include "land/obstacles.h"

#include "land/maths.h"
#include "land/pattern.h"
#include "land/shelter.h"

#define TALLEST_TRUNK_M 12.0f

enum {
    SITE_POINTS = CHUNK_QUADS / PATTERN_CELL_M + 1,
    SOLID_GRIDS = 1 << GRID_TREES | 1 << GRID_ROCKS | 1 << GRID_FRUIT_TREES | 1 << GRID_SHELTERS,
};

static void survey_ground(struct obstacles *obstacles, const struct land *land, const struct rect *rect)
{
    int32_t places[CHUNK_VERTICES][2];
    for (int i = 0; i < CHUNK_VERTICES; i++) {
        places[i][0] = (int32_t)rect->min[0] + i % CHUNK_POINTS;
        places[i][1] = (int32_t)rect->min[1] + i / CHUNK_POINTS;
    }
    ground_heights(land, (const int32_t(*)[2])places, CHUNK_VERTICES, obstacles->heights);
    for (int i = 0; i < CHUNK_QUADS * CHUNK_QUADS && !land->settings->flat; i++) {
        const float *corner = &obstacles->heights[i + i / CHUNK_QUADS];
        if ((corner[0] + corner[CHUNK_POINTS + 1]) / 2 < land->settings->sea_level_m)
            obstacles->codes[i] = WC_OBSTACLE_WATER;
    }
}

/* Marks every square that a disc reaches into, so that a square with no code is clear all over. */
static void mark_disc(struct obstacles *obstacles, float x, float z, float radius_m, uint8_t code)
{
    for (int64_t row = clamp_whole(floor_whole(z - radius_m), 0, CHUNK_QUADS);
         row < clamp_whole(floor_whole(z + radius_m) + 1, 0, CHUNK_QUADS); row++) {
        for (int64_t column = clamp_whole(floor_whole(x - radius_m), 0, CHUNK_QUADS);
             column < clamp_whole(floor_whole(x + radius_m) + 1, 0, CHUNK_QUADS); column++) {
            float across = max_f32(fabsf((float)column + 0.5f - x) - 0.5f, 0);
            float down = max_f32(fabsf((float)row + 0.5f - z) - 0.5f, 0);
            if (code != WC_OBSTACLE_NONE && across * across + down * down < radius_m * radius_m)
                obstacles->codes[row * CHUNK_QUADS + column] = code;
        }
    }
}

/* Marks every square whose centre is within the outline of a building's bounds. */
static void mark_building(struct obstacles *obstacles, const struct library *library, const struct building *building)
{
    const float *matrix = building->instance.matrix;
    for (uint32_t n = 0; n < building->model->part_count; n++) {
        const float *bounds = library->parts.items[building->model->first_part + n].bounds;
        for (int i = 0; i < CHUNK_QUADS * CHUNK_QUADS; i++) {
            int column = i % CHUNK_QUADS, row = i / CHUNK_QUADS;
            float x = (float)column + 0.5f - matrix[9], z = (float)row + 0.5f - matrix[11];
            float across = matrix[0] * x + matrix[2] * z, down = matrix[6] * x + matrix[8] * z;
            if (across >= bounds[0] && across <= bounds[3] && down >= bounds[2] && down <= bounds[5])
                obstacles->codes[i] = WC_OBSTACLE_BUILDING;
        }
    }
}

static const char *material_of(const struct library *library, const struct model_lods *figure)
{
    return library->parts.items[figure->lods[0].first_part].material.name;
}

static void add_standing(struct obstacles *obstacles, const struct library *library, const struct rect *rect,
                         const struct standing *standing)
{
    wc_scattered instance = standing_instance(standing, library, rect, obstacles->heights);
    const struct model_lods *figure = &library->props[standing->prop].variants[standing_variant(standing, library)];
    if (standing->grid == GRID_SHELTERS) {
        struct building building = {&figure->lods[0], instance};
        VECTOR_PUSH(&obstacles->buildings, building);
        mark_building(obstacles, library, &building);
        return;
    }
    /* It starts below the ground, so that nothing slips under it on a slope. */
    struct trunk trunk = pattern_trunk(standing->grid);
    float x = instance.matrix[9], z = instance.matrix[11], radius_m = trunk.radius_m * standing->scale;
    VECTOR_PUSH(&obstacles->solids, (wc_cylinder){standing->id,
                                                  {x, instance.matrix[10] - radius_m, z},
                                                  radius_m,
                                                  trunk.height_m * standing->scale + radius_m,
                                                  0});
    VECTOR_PUSH(&obstacles->solid_materials, material_of(library, figure));
    mark_disc(obstacles, x, z, radius_m, standing->grid == GRID_ROCKS ? WC_OBSTACLE_ROCK : WC_OBSTACLE_TREE);
}

static void add_pack(struct obstacles *obstacles, const struct land *land, const struct library *library,
                     const struct rect *rect, size_t index)
{
    const struct scatter_pack *pack = &land->settings->packs.items[index];
    float widest_m = scatter_widest_solid_m(pack);
    if (widest_m == 0)
        return;
    struct rect around = rect_widened(*rect, widest_m);
    scattered_list list = {0};
    const struct pack_looks *looks = &library->packs[index];
    scatter_in(land, index, looks->feet, &around, true, &list);
    VECTOR_EACH (scattered, &list) {
        const struct scatter_item *item = &scattered->item;
        const struct row *row = &pack->rows.items[item->row];
        wc_cylinder solid = {
            .owner_id = item->id,
            .base = {(float)(item->position[0] - rect->min[0]), (float)item->position[1],
                     (float)(item->position[2] - rect->min[1])},
            .radius_m = row->solid_m * item->size,
            .height_m = row->tall_m * item->size,
        };
        mark_disc(obstacles, solid.base[0], solid.base[2], solid.radius_m, (uint8_t)pack->obstacle);
        if (solid.radius_m == 0 || !rect_holds(rect, item->position[0], item->position[2]))
            continue;
        VECTOR_PUSH(&obstacles->solids, solid);
        VECTOR_PUSH(&obstacles->solid_materials,
                    looks->absence ? row->name : material_of(library, &looks->rows[item->row]));
    }
    VECTOR_FREE(&list);
}

struct obstacles *obstacles_survey(const struct land *land, const struct library *library, int32_t i, int32_t j)
{
    struct obstacles *obstacles = NEW(struct obstacles);
    struct rect rect = chunk_rect((struct chunk_place){i, j, 0});
    survey_ground(obstacles, land, &rect);

    struct site sites[SITE_POINTS * SITE_POINTS];
    standing_list list = {0};
    chunk_sites(land, &rect, PATTERN_CELL_M, sites);
    chunk_standings(land, &rect, sites, PATTERN_CELL_M, SOLID_GRIDS, &list);
    VECTOR_EACH (standing, &list)
        add_standing(obstacles, library, &rect, standing);
    VECTOR_FREE(&list);

    for (size_t pack = 0; pack < land->settings->packs.count; pack++)
        add_pack(obstacles, land, library, &rect, pack);
    return obstacles;
}

void obstacles_free(struct obstacles *obstacles)
{
    if (!obstacles)
        return;
    VECTOR_FREE(&obstacles->solids);
    VECTOR_FREE(&obstacles->solid_materials);
    VECTOR_FREE(&obstacles->buildings);
    free(obstacles);
}

static void overhang_add_model(struct overhang *overhang, const struct library *library,
                               const struct library_model *model)
{
    for (uint32_t n = 0; n < model->part_count; n++) {
        const struct library_part *part = &library->parts.items[model->first_part + n];
        for (size_t i = 0; i < part->mesh.vertex_count; i++) {
            const float *place = part->mesh.attributes[WC_POSITIONS] + 3 * i;
            float radius_m = sqrtf(place[0] * place[0] + place[2] * place[2]);
            overhang->sideways_m = max_f32(overhang->sideways_m, radius_m - SHELTER_CLEARING_M);
            overhang->upward_m = max_f32(overhang->upward_m, place[1]);
        }
    }
}

struct overhang obstacles_overhang(const struct land *land, const struct library *library)
{
    struct overhang overhang = {0, TALLEST_TRUNK_M};
    for (int prop = PROP_CAVE; prop <= PROP_HUT; prop++)
        for (uint32_t variant = 0; variant < library->props[prop].variant_count; variant++)
            overhang_add_model(&overhang, library, &library->props[prop].variants[variant].lods[0]);
    VECTOR_EACH (pack, &land->settings->packs) {
        overhang.sideways_m = max_f32(overhang.sideways_m, scatter_widest_solid_m(pack));
        VECTOR_EACH (row, &pack->rows)
            if (row->solid_m > 0)
                overhang.upward_m = max_f32(overhang.upward_m, row->tall_m * (pack->size[0] + pack->size[1]));
    }
    return overhang;
}
