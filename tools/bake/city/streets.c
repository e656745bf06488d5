/* Roads, pavements, squares and trees. */
#include "bake/city/streets.h"

#include "bake/city/buildings.h"

/* From the middle of a block to its kerbs. */
#define KERB_LINE_M 42.5f
#define MARKING_M 0.02f

static void add_tree(struct city_block *block, struct ground_frame frame, float crown_m)
{
    static const uint32_t greens[] = {0x6C9A42, 0x5A8A3E, 0x84A646, 0x4E7E42, 0x6C9A42, 0x93A843, 0xC9A03E};
    struct city_paint leaves = paint_of(BLOCK_PICK(block, greens), TEXTURE_LEAVES);
    frame.turns = block_among(block, (struct int_range){0, 3});
    block_put(block, frame, PIECE_TRUNK, paint_of(0x5A4636, TEXTURE_LEAVES), VEC3(0, 0, 0), VEC3(0.55, 3.6, 0.55),
              IN_FINE | COLLIDES);
    block_put_round(block, frame, PIECE_CROWN, leaves, VEC3(0, 2.4, 0), VEC3(crown_m, 1.1f * crown_m, crown_m));
}

static void add_marking(struct city_block *block, struct ground_frame frame, float x, float z, float width_m,
                        float depth_m)
{
    block_put(block, frame, PIECE_FLOOR, paint_of(0xE8E6DC, TEXTURE_PLASTER), VEC3(x, 0, z),
              VEC3(width_m, MARKING_M, depth_m), IN_FINE);
}

static void add_lamp(struct city_block *block, struct ground_frame frame)
{
    block_put_prop(block, frame, PROP_LAMP, KERB_M);
    block_put_obstacle(block, frame, VEC3(0, KERB_M, 0), VEC3(0.2, LAMP_HEIGHT_M, 0.2));
}

/* The near half of the street in front of `frame`. */
static void add_street(struct city_block *block, struct ground_frame frame)
{
    for (int dash = -5; dash <= 5; dash++)
        add_marking(block, frame, 6.5f * (float)dash, BLOCK_M / 2 - 0.1f, 3, 0.1f);
    for (int end = -1; end <= 1; end += 2)
        for (int stripe = 0; stripe < 6; stripe++)
            add_marking(block, frame, 39.5f * (float)end, BLOCK_M / 2 - 0.6f - 1.2f * (float)stripe, 3.2f, 0.6f);
    for (int i = 0; i < 4; i++)
        add_lamp(block, frame_within(frame, 24 * (float)i - 36, KERB_LINE_M - 0.6f, 0));
    bool has_trees = block_chance(block, 0.7f);
    for (int i = 0; has_trees && i < 6; i++)
        add_tree(block, frame_within(frame, 12 * (float)i - 30, KERB_LINE_M - 1.2f, 0), block_between(block, 4, 5.4f));
    for (int i = -5; i <= 5; i++) {
        if (!block_chance(block, 0.3f))
            continue;
        struct ground_frame place = frame_within(frame, 6 * (float)i, KERB_LINE_M + 1.15f, 2);
        block_put_prop(block, place, block_among(block, (struct int_range){PROP_FIRST_CAR, PROP_COUNT - 1}), 0);
        block_put_obstacle(block, place, VEC3(0, 0, 0), VEC3(4.2, 1.4, 1.8));
    }
}

void block_add_streets(struct city_block *block)
{
    struct city_paint asphalt = paint_of(0x737170, TEXTURE_PLASTER), paving = paint_of(0xBDB6A8, TEXTURE_PAVING);
    vec3 ground = VEC3(BLOCK_M, 0.5, BLOCK_M), pavement = VEC3(2 * KERB_LINE_M, KERB_M, 2 * KERB_LINE_M);
    block_put(block, block->middle, PIECE_FLOOR, asphalt, VEC3(0, -0.5, 0), ground, IN_BOTH);
    block_put_obstacle(block, block->middle, VEC3(0, -0.5, 0), ground);
    block_put(block, block->middle, PIECE_BOX, paving, VEC3(0, 0, 0), pavement, IN_FINE | COLLIDES);
    block_put(block, block->middle, PIECE_FLOOR, paving, VEC3(0, 0, 0), pavement, IN_COARSE);
    for (int side = 0; side < 4; side++)
        add_street(block, frame_within(block->middle, 0, 0, side));
}

void block_add_garden(struct city_block *block, struct ground_frame frame, float width_m, int tree_count)
{
    struct city_paint grass = paint_of(0x7FA350, TEXTURE_LEAVES);
    vec3 size = VEC3(width_m, 0.15, width_m);
    block_put(block, frame, PIECE_BOX, grass, VEC3(0, KERB_M, 0), size, IN_FINE | COLLIDES);
    block_put(block, frame, PIECE_FLOOR, grass, VEC3(0, KERB_M, 0), size, IN_COARSE);
    for (int i = 0; i < tree_count; i++) {
        float x = block_between(block, -0.4f, 0.4f) * width_m, z = block_between(block, -0.4f, 0.4f) * width_m;
        add_tree(block, frame_within(frame, x, z, 0), block_between(block, 5.5f, 9));
    }
}

static void add_fountain(struct city_block *block)
{
    struct city_paint stone = paint_of(0xE0D8C4, TEXTURE_STONE), water = paint_of(0x4F93A8, TEXTURE_PLAIN);
    water.is_glass = true;
    block_put_round(block, block->middle, PIECE_DRUM, stone, VEC3(0, KERB_M, 0), VEC3(14, 0.6, 14));
    block_put(block, block->middle, PIECE_DRUM, water, VEC3(0, KERB_M, 0), VEC3(12.8, 0.66, 12.8), IN_FINE);
    block_put(block, block->middle, PIECE_BOX, stone, VEC3(0, KERB_M, 0), VEC3(3, 2.4, 3), IN_FINE | COLLIDES);
    block_put(block, block->middle, PIECE_MANSARD, stone, VEC3(0, 2.4, 0), VEC3(1.7, 14, 1.7), IN_BOTH | COLLIDES);
    block_note_solid(block, block->middle, VEC3(0, 2.4, 0), VEC3(1.7 * MANSARD_TOP_SHARE, 14, 1.7 * MANSARD_TOP_SHARE));
    block_put(block, block->middle, PIECE_SPHERE, paint_of(0xE8BC50, TEXTURE_PLAIN), VEC3(0, 16.3, 0),
              VEC3(1.8, 1.8, 1.8), IN_FINE);
}

static void add_rotunda(struct city_block *block)
{
    const float step_m = 0.3f;
    for (int step = 0; step < 3; step++) {
        float width_m = 24 - 2 * (float)step;
        block_put_round(block, block->middle, PIECE_DRUM, paint_of(0xD8D0BC, TEXTURE_PLASTER),
                        VEC3(0, KERB_M + step_m * (float)step, 0), VEC3(width_m, step_m, width_m));
    }
    block_add_dome(block, block->middle, KERB_M + 3 * step_m, 18);
}

void block_add_square(struct city_block *block, bool has_rotunda)
{
    for (int side = 0; side < 4; side++) {
        struct ground_frame frame = frame_within(block->middle, 0, 0, side);
        block_add_garden(block, frame_within(frame, 23.5f, 23.5f, 0), 27, 5);
        for (int i = 0; i < 6; i++) {
            int place = i / 2;
            struct ground_frame edge = frame_within(frame, i % 2 ? -9 : 9, 17 + 7 * (float)place, i % 2 ? 1 : 3);
            if (place == 1)
                add_lamp(block, edge);
            else
                block_put_prop(block, edge, PROP_BENCH, KERB_M);
        }
    }
    if (has_rotunda)
        add_rotunda(block);
    else
        add_fountain(block);
    const wc_light light = {.position = {block->middle.x + 9, KERB_M + LAMP_HEIGHT_M, block->middle.z + 24},
                            .kind = WC_LIGHT_POINT,
                            .direction = {0, -1, 0},
                            .color = {1, 0.78f, 0.45f},
                            .intensity = 60,
                            .range_m = 30};
    drft_writer_add_light(block->kit->writer, "lamp", &light);
}
