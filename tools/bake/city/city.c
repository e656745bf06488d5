/* The city's plan: which block holds what, and how it is cut into lots. */
#include "bake/city/city.h"

#include "bake/city/buildings.h"
#include "bake/city/streets.h"
#include "base/hash.h"

/* The side of the part of a block that is built on. */
#define BUILT_M 76.0f

struct grid_square {
    int i, j;
};

/* Lots by column and row. */
struct lot_plan {
    int count;
    float x_edges[CITY_MAX_LOTS + 1], z_edges[CITY_MAX_LOTS + 1];
    int storeys[CITY_MAX_LOTS][CITY_MAX_LOTS]; /* 0 in the courtyard */
};

/* 1 in the middle of downtown, and 0 from its edge outward. */
static float centrality(const struct city_block *block)
{
    const struct city_rules *rules = block->rules;
    float distance_m = hypotf(block->middle.x - rules->downtown_x, block->middle.z - rules->downtown_z);
    return distance_m < rules->downtown_radius_m ? 1 - distance_m / rules->downtown_radius_m : 0;
}

static void cut_edges(struct city_block *block, int count, float *edges)
{
    for (int i = 0; i <= count; i++) {
        float shift = i && i < count ? block_between(block, -0.12f, 0.12f) : 0;
        edges[i] = BUILT_M * (((float)i + shift) / (float)count - 0.5f);
    }
}

static int tower_storeys(struct city_block *block)
{
    struct int_range range = block->rules->downtown_storeys;
    float share = centrality(block) * block_between(block, 0.15f, 1.15f);
    return range.low + (int)(fminf(share, 1) * (float)(range.high - range.low));
}

static struct lot lot_at(const struct city_block *block, const struct lot_plan *plan, int column, int row)
{
    /* The way to the neighbour at each quarter turn from +z. */
    static const struct grid_square ways[4] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
    int last = plan->count - 1, turns = row == last ? 0 : row == 0 ? 2 : column == last ? 1 : 3;
    const float *x = plan->x_edges + column, *z = plan->z_edges + row;
    struct lot lot = {.frame = frame_within(block->middle, (x[0] + x[1]) / 2, (z[0] + z[1]) / 2, turns),
                      .width_m = turns % 2 ? z[1] - z[0] : x[1] - x[0],
                      .depth_m = turns % 2 ? x[1] - x[0] : z[1] - z[0],
                      .storeys = plan->storeys[column][row]};
    for (int side = 0; side < 4; side++) {
        int i = column + ways[(turns + side) % 4].i, j = row + ways[(turns + side) % 4].j;
        lot.hidden_storeys[side] = i < 0 || j < 0 || i > last || j > last ? -1 : plan->storeys[i][j];
    }
    return lot;
}

static void add_buildings(struct city_block *block)
{
    bool is_downtown = block_chance(block, 3 * centrality(block));
    struct lot_plan plan = {.count = is_downtown ? 2 : block_among(block, block->rules->lots)};
    cut_edges(block, plan.count, plan.x_edges);
    cut_edges(block, plan.count, plan.z_edges);
    int last = plan.count - 1;
    for (int i = 0; i <= last; i++)
        for (int j = 0; j <= last; j++)
            if (!i || !j || i == last || j == last)
                plan.storeys[i][j] = is_downtown ? 3 : block_among(block, block->rules->storeys);
    for (int i = 0; i < plan.count * plan.count; i++) {
        struct lot lot = lot_at(block, &plan, i % plan.count, i / plan.count);
        if (is_downtown && block_chance(block, 0.45f + centrality(block) / 2)) {
            lot.storeys = tower_storeys(block);
            block_add_tower(block, &lot);
        } else if (lot.storeys) {
            lot.storeys = is_downtown ? block->rules->storeys.high : lot.storeys;
            block_add_house(block, &lot);
        }
    }
    if (plan.count > 2)
        block_add_garden(block, block->middle, 0.6f * BUILT_M * (float)(plan.count - 2) / (float)plan.count, 2);
}

static void add_block(const struct city_rules *rules, struct kit *kit, struct grid_square cell)
{
    uint32_t id = (uint32_t)((cell.j + 1000) * 2000 + cell.i + 1000);
    struct city_block block = {.rules = rules,
                               .kit = kit,
                               .seed = hash_number(hash_number(0, rules->seed), id),
                               .middle = {BLOCK_M * ((float)cell.i + 0.5f), BLOCK_M * ((float)cell.j + 0.5f), 0}};
    block_add_streets(&block);
    bool is_first_square = cell.i == -1 && cell.j == -1 && rules->square_share > 0;
    if (is_first_square || block_chance(&block, rules->square_share))
        block_add_square(&block, is_first_square || block_chance(&block, 0.3f));
    else
        add_buildings(&block);
    block_finish(&block, id);
}

static int compare_from_origin(const void *left, const void *right)
{
    const struct grid_square *a = left, *b = right;
    int farther = a->i * (a->i + 1) + a->j * (a->j + 1) - b->i * (b->i + 1) - b->j * (b->j + 1);
    return farther ? farther : a->j != b->j ? a->j - b->j : a->i - b->i;
}

bool city_build(const struct city_rules *rules, struct drft_writer *writer, struct bake_progress *progress,
                struct error *error)
{
    if (!kit_add_textures(writer, error))
        return false;
    const wc_light sun = {
        .kind = WC_LIGHT_DIRECTIONAL, .direction = {0.64f, -0.48f, -0.6f}, .color = {1, 0.9f, 0.76f}, .intensity = 3};
    drft_writer_add_light(writer, "sun", &sun);

    VECTOR(struct grid_square) cells = {0};
    for (int n = 0; n < rules->side * rules->side; n++)
        VECTOR_PUSH(&cells, (struct grid_square){n % rules->side - rules->side / 2, n / rules->side - rules->side / 2});
    VECTOR_SORT(&cells, compare_from_origin);
    struct kit kit;
    kit_start(&kit, writer);
    size_t built = 0;
    /* Stopping here keeps rules that ask for too much from taking all the memory first. */
    for (; built < cells.count && drft_writer_bytes(writer) <= UINT32_MAX; built++) {
        progress_show(progress, "building blocks", built, cells.count);
        add_block(rules, &kit, cells.items[built]);
    }
    bool whole = built == cells.count;
    kit_free(&kit);
    VECTOR_FREE(&cells);
    return whole || FAIL(error, "the city passes the format's 4 GiB after %zu blocks; make it smaller", built);
}
