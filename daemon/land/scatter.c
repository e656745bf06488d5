#include "land/scatter.h"

#include "land/maths.h"

enum {
    BATCH = 256, /* points whose ground is looked at together */
    RIM_POINTS = 8,
    WIDE_RIM_POINTS = 24,
};

#define WIDE_FOOT_M 1.5f

/* Which of a cell's independent numbers decides what. */
enum {
    DRAW_X,
    DRAW_Z,
    DRAW_KEEP,
    DRAW_ROW,
    DRAW_SIZE,
    DRAW_YAW,
    DRAW_TINT,
};

struct scatter_candidates {
    const struct land *land;
    const struct scatter_pack *pack;
    const struct foot *feet;
    scattered_list *list;
    size_t count;
    struct scatter_item items[BATCH];
    float keeps[BATCH];
    double places[BATCH][2];
};

static double ramp(const struct rule *rule, const struct site *site)
{
    double value = rule->quantity == QUANTITY_HEIGHT  ? site->height
                   : rule->quantity == QUANTITY_SLOPE ? site_slope(site)
                   : rule->quantity == QUANTITY_WET   ? site_wet(site)
                                                      : site->life.biomes[rule->biome];
    if (rule->low == rule->high)
        return value >= rule->low;
    double share = (value - rule->low) / (rule->high - rule->low);
    return share < 0 ? 0 : share > 1 ? 1 : share;
}

/* The chance that a point at this site survives. It may be above 1. */
static double scatter_share(const struct scatter_pack *pack, const struct site *site)
{
    double weight = 0;
    for (int biome = 0; biome < BIOME_COUNT; biome++)
        weight += (double)pack->biome_weights[biome] * site->life.biomes[biome];
    double share = pack->density * site->cover * weight;
    VECTOR_EACH (rule, &pack->rules)
        share *= ramp(rule, site);
    return share;
}

static uint32_t choose_row(const struct scatter_pack *pack, float number)
{
    double total = 0, passed = 0;
    VECTOR_EACH (row, &pack->rows)
        total += row->weight;
    uint32_t index = 0;
    for (; index + 1 < pack->rows.count; index++) {
        passed += pack->rows.items[index].weight;
        if (number * total < passed)
            break;
    }
    return index;
}

/* Turns it about its own axis, then tips that axis a share of the way to the ground's normal. */
static void orient(struct scattered *instance, const float normal[3], float lean)
{
    float level = sqrtf(normal[0] * normal[0] + normal[2] * normal[2]);
    float toward[2] = {level > 0 ? normal[0] / level : 1, level > 0 ? normal[2] / level : 0};
    struct unit_heading tilt = heading_of(lean * turns_of_slope(level / normal[1]));
    struct unit_heading yaw = heading_of(instance->item.yaw_rad / TURN_RAD);
    const float upright[3][3] = {{yaw.cos, 0, -yaw.sin}, {0, 1, 0}, {yaw.sin, 0, yaw.cos}};
    for (size_t k = 0; k < 3; k++) {
        const float *axis = upright[k];
        float along = axis[0] * toward[0] + axis[2] * toward[1];
        float moved = along * (tilt.cos - 1) + axis[1] * tilt.sin;
        instance->basis[3 * k] = (axis[0] + moved * toward[0]) * instance->item.size;
        instance->basis[3 * k + 1] = (axis[1] * tilt.cos - along * tilt.sin) * instance->item.size;
        instance->basis[3 * k + 2] = (axis[2] + moved * toward[1]) * instance->item.size;
    }
}

/* Sinks each until no corner of a polygon round its foot is above the ground. */
static void lower(const struct scatter_candidates *candidates, struct scattered *instances, size_t count)
{
    struct rim {
        double places[BATCH * WIDE_RIM_POINTS][2];
        struct surface surfaces[BATCH * WIDE_RIM_POINTS];
        float rises[BATCH * WIDE_RIM_POINTS];
        uint16_t owners[BATCH * WIDE_RIM_POINTS];
    } *rim = memory_resize(NULL, 1, sizeof *rim);
    struct unit_heading headings[WIDE_RIM_POINTS];
    for (int k = 0; k < WIDE_RIM_POINTS; k++)
        headings[k] = heading_of((double)k / WIDE_RIM_POINTS);

    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const struct scatter_item *item = &instances[i].item;
        const float *basis = instances[i].basis;
        float radius_m = 1.09f * candidates->feet[item->row].radius_m;
        int step = radius_m * item->size > WIDE_FOOT_M ? 1 : WIDE_RIM_POINTS / RIM_POINTS;
        for (int k = 0; k < WIDE_RIM_POINTS; k += step, used++) {
            float x = radius_m * headings[k].cos, z = radius_m * headings[k].sin;
            rim->places[used][0] = item->position[0] + (basis[0] * x + basis[6] * z);
            rim->places[used][1] = item->position[2] + (basis[2] * x + basis[8] * z);
            rim->rises[used] = basis[1] * x + basis[7] * z;
            rim->owners[used] = (uint16_t)i;
        }
    }
    ground_surfaces(candidates->land, (const double(*)[2])rim->places, used, rim->surfaces);
    for (size_t k = 0; k < used; k++) {
        double *y = &instances[rim->owners[k]].item.position[1];
        double touching = rim->surfaces[k].height - rim->rises[k];
        *y = touching < *y ? touching : *y;
    }
    free(rim);
}

static void sow_batch(struct scatter_candidates *candidates)
{
    struct site sites[BATCH];
    size_t first = candidates->list->count;
    ground_sites(candidates->land, (const double(*)[2])candidates->places, candidates->count, sites);
    for (size_t i = 0; i < candidates->count; i++) {
        if (candidates->keeps[i] >= scatter_share(candidates->pack, &sites[i]))
            continue;
        struct scattered instance = {.item = candidates->items[i]};
        instance.item.position[1] = sites[i].height;
        orient(&instance, sites[i].normal, candidates->feet[instance.item.row].lean);
        VECTOR_PUSH(candidates->list, instance);
    }
    if (candidates->list->count > first)
        lower(candidates, candidates->list->items + first, candidates->list->count - first);
    candidates->count = 0;
}

static struct scatter_item item_of(const struct scatter_pack *pack, uint64_t hash, int64_t i, int64_t j)
{
    return (struct scatter_item){
        .position = {((double)i + chance(hash, DRAW_X)) * pack->cell_m, 0,
                     ((double)j + chance(hash, DRAW_Z)) * pack->cell_m},
        .i = (int32_t)i,
        .j = (int32_t)j,
        .row = choose_row(pack, chance(hash, DRAW_ROW)),
        .size = pack->size[0] + chance(hash, DRAW_SIZE) * pack->size[1],
        .yaw_rad = (float)(chance(hash, DRAW_YAW) * TURN_RAD),
        .tint = 1 + pack->vary * swing(hash, DRAW_TINT),
    };
}

void scatter_in(const struct land *land, size_t pack_index, const struct foot *feet, const struct rect *rect,
                bool solids_only, scattered_list *list)
{
    const struct scatter_pack *pack = &land->settings->packs.items[pack_index];
    struct scatter_candidates candidates = {.land = land, .pack = pack, .feet = feet, .list = list};
    float heaviest = 0;
    for (int biome = 0; biome < BIOME_COUNT; biome++)
        heaviest = max_f32(heaviest, pack->biome_weights[biome]);
    /* Most cells are settled without a look at the ground. Blended weights may add up to a hair over 1. */
    double most_share = pack->density * heaviest * 1.001;
    uint64_t seed = hash_number(0x7061636B, pack->seed);

    /* Rounding may put a point a hair outside its cell. */
    struct rect wide = rect_widened(*rect, 1e-6);
    int64_t first_i = floor_whole(wide.min[0] / pack->cell_m), last_i = floor_whole(wide.max[0] / pack->cell_m);
    for (int64_t j = floor_whole(wide.min[1] / pack->cell_m); j <= floor_whole(wide.max[1] / pack->cell_m); j++) {
        for (int64_t i = first_i; i <= last_i; i++) {
            uint64_t hash = hash_place(seed, i, j);
            if (chance(hash, DRAW_KEEP) >= most_share)
                continue;
            struct scatter_item item = item_of(pack, hash, i, j);
            item.id = land_id(GRID_FIRST_PACK + (unsigned)pack_index, i, j);
            double x = item.position[0], z = item.position[2];
            if (!rect_holds(rect, x, z) || x * x + z * z < pack->clearing_m * pack->clearing_m ||
                (solids_only && pack->rows.items[item.row].solid_m == 0) || land_has_removed(land, item.id))
                continue;
            candidates.items[candidates.count] = item;
            candidates.keeps[candidates.count] = chance(hash, DRAW_KEEP);
            candidates.places[candidates.count][0] = x;
            candidates.places[candidates.count][1] = z;
            if (++candidates.count == BATCH)
                sow_batch(&candidates);
        }
    }
    sow_batch(&candidates);
}

float scatter_widest_solid_m(const struct scatter_pack *pack)
{
    float widest_m = 0;
    VECTOR_EACH (row, &pack->rows)
        widest_m = max_f32(widest_m, row->solid_m * (pack->size[0] + pack->size[1]));
    return widest_m;
}
