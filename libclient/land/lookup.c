/* Look-ups in a frame's obstacle maps. */
#include <string.h>

#include "frame.h"
#include "private/collision.h"
#include "private/land.h"

#define FARTHEST_M 1e9

static bool is_place(double x, double z)
{
    return fabs(x) <= FARTHEST_M && fabs(z) <= FARTHEST_M;
}

static int32_t chunk_of(double place_m)
{
    return (int32_t)floor(place_m / CHUNK_QUADS);
}

static const wc_obstacle_map *map_of_chunk(const wc_frame *frame, int32_t i, int32_t j)
{
    const wc_list *index = &frame_of(frame)->obstacle_index;
    const uint32_t *slots = index->items;
    if (index->count == 0)
        return NULL;
    for (uint32_t slot = obstacle_slot(i, j, index->count); slots[slot]; slot = (slot + 1) & (index->count - 1)) {
        const wc_obstacle_map *map = wc_list_at(&frame->obstacle_maps, slots[slot] - 1);
        if (map->origin[0] == (double)i * CHUNK_QUADS && map->origin[1] == (double)j * CHUNK_QUADS)
            return map;
    }
    return NULL;
}

/* WC_HIT with the map under a point. A chunk's box always takes in a height of 0, so the scene knows if one is missing.
 */
static wc_answer find_map(const wc_frame *frame, double x, double z, const wc_obstacle_map **map)
{
    if (!frame || !is_place(x, z))
        return WC_BAD_QUERY;
    *map = map_of_chunk(frame, chunk_of(x), chunk_of(z));
    if (*map)
        return WC_HIT;
    return wc_frame_has_collision(frame, (double[]){x, 0, z}, 0) ? WC_MISS : WC_NOT_RESIDENT;
}

static const struct shape_record *shape_at(const struct ground_record *record, uint32_t offset)
{
    return (const void *)((const char *)record + offset);
}

/* A point just short of a chunk's far side may round up to it. */
static int square_of(double within_m)
{
    return within_m < CHUNK_QUADS ? (int)within_m : CHUNK_QUADS - 1;
}

wc_answer wc_obstacle_at(const wc_frame *frame, double x, double z, uint32_t *code)
{
    const wc_obstacle_map *map;
    wc_answer answer = find_map(frame, x, z, &map);
    uint32_t found = WC_OBSTACLE_NONE;
    if (answer == WC_HIT) {
        const uint8_t *codes = wc_frame_at(frame, map->codes);
        found = codes[square_of(z - map->origin[1]) * CHUNK_QUADS + square_of(x - map->origin[0])];
        answer = found == WC_OBSTACLE_NONE ? WC_MISS : WC_HIT;
    }
    if (code)
        *code = found;
    return answer;
}

static inline double height_in(const wc_frame *frame, const wc_obstacle_map *map, double x, double z, float slopes[2])
{
    const struct ground_record *record = wc_frame_at(frame, map->data);
    return grid_height(shape_array(shape_at(record, record->heights_offset)), x - map->origin[0], z - map->origin[1],
                       slopes);
}

wc_answer wc_terrain_height(const wc_frame *frame, double x, double z, double *height, float normal[3])
{
    const wc_obstacle_map *map;
    wc_answer answer = height ? find_map(frame, x, z, &map) : WC_BAD_QUERY;
    if (answer != WC_HIT)
        return answer;
    float slopes[2];
    *height = height_in(frame, map, x, z, slopes);
    if (normal)
        normal_of_slopes(normal, slopes);
    return WC_HIT;
}

wc_answer wc_water_depth(const wc_frame *frame, double x, double z, double *depth_m)
{
    const wc_obstacle_map *map;
    if (!depth_m)
        return WC_BAD_QUERY;
    *depth_m = 0;
    wc_answer answer = find_map(frame, x, z, &map);
    if (answer != WC_HIT)
        return answer;
    const struct ground_record *record = wc_frame_at(frame, map->data);
    *depth_m = water_depth_m(record->water_level_m, height_in(frame, map, x, z, (float[2]){0}));
    return *depth_m > 0 ? WC_HIT : WC_MISS;
}

struct solid_search {
    const wc_frame *frame;
    double x, z, radius_m;
    wc_solid *solids;
    uint32_t capacity, count;
};

static bool comes_before(const wc_solid *a, const wc_solid *b)
{
    return a->distance_m != b->distance_m ? a->distance_m < b->distance_m : a->id < b->id;
}

static void keep_in_order(struct solid_search *gathering, const wc_solid *solid)
{
    uint32_t place = gathering->count < gathering->capacity ? gathering->count : gathering->capacity;
    for (; place > 0 && comes_before(solid, &gathering->solids[place - 1]); place--)
        if (place < gathering->capacity)
            gathering->solids[place] = gathering->solids[place - 1];
    if (place < gathering->capacity)
        gathering->solids[place] = *solid;
    gathering->count++;
}

static void gather_map(struct solid_search *gathering, const wc_obstacle_map *map)
{
    const struct ground_record *record = map ? wc_frame_at(gathering->frame, map->data) : NULL;
    if (!record || !record->solids_offset)
        return;
    const struct shape_record *shape = shape_at(record, record->solids_offset);
    const wc_cylinder *cylinders = shape_array(shape);
    for (const wc_cylinder *cylinder = cylinders; cylinder < cylinders + shape->item_count; cylinder++) {
        double x = map->origin[0] + cylinder->base[0], z = map->origin[1] + cylinder->base[2];
        double squared = (x - gathering->x) * (x - gathering->x) + (z - gathering->z) * (z - gathering->z);
        double reach_m = gathering->radius_m + cylinder->radius_m;
        if (squared <= reach_m * reach_m)
            keep_in_order(gathering, &(wc_solid){cylinder->owner_id,
                                                 {x, cylinder->base[1], z},
                                                 cylinder->radius_m,
                                                 cylinder->height_m,
                                                 (float)fmax(sqrt(squared) - cylinder->radius_m, 0),
                                                 0});
    }
}

static void gather(struct solid_search *gathering)
{
    const wc_frame *frame = gathering->frame;
    const wc_obstacle_map *any = wc_list_at(&frame->obstacle_maps, 0);
    if (!any)
        return;
    double reach_m =
        gathering->radius_m + ((const struct ground_record *)wc_frame_at(frame, any->data))->widest_solid_m;
    double across = 2 * reach_m / CHUNK_QUADS;
    if (across * across > frame->obstacle_maps.count) {
        for (uint32_t i = 0; i < frame->obstacle_maps.count; i++)
            gather_map(gathering, wc_list_at(&frame->obstacle_maps, i));
        return;
    }
    for (int32_t j = chunk_of(gathering->z - reach_m); j <= chunk_of(gathering->z + reach_m); j++)
        for (int32_t i = chunk_of(gathering->x - reach_m); i <= chunk_of(gathering->x + reach_m); i++)
            gather_map(gathering, map_of_chunk(frame, i, j));
}

wc_answer wc_solids_near(const wc_frame *frame, double x, double z, double radius_m, wc_solid *solids,
                         uint32_t capacity, uint32_t *count)
{
    if (count)
        *count = 0;
    if (!frame || !count || (capacity && !solids) || !is_place(x, z) || !(radius_m >= 0))
        return WC_BAD_QUERY;
    struct solid_search gathering = {frame, x, z, radius_m, solids, capacity, 0};
    gather(&gathering);
    *count = gathering.count < capacity ? gathering.count : capacity;
    /* A chunk's box is widened by its widest solid. */
    if (!wc_frame_has_collision(frame, (double[]){x, 0, z}, radius_m))
        return WC_NOT_RESIDENT;
    return gathering.count ? WC_HIT : WC_MISS;
}
