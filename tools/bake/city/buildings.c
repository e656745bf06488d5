/* Houses, towers and domes. */
#include "bake/city/buildings.h"

#define ARCADE_DEPTH_M 3.0f

/* A box of storeys. */
struct mass {
    struct ground_frame frame;
    float width_m, depth_m, y, storey_m;
    int storeys;
};

/* One of its walls: x runs along it, and z out of it. */
struct wall {
    struct ground_frame frame;
    float width_m, bay_m;
    int bays;
};

struct style {
    struct city_paint wall, trim, base, dark_glass, lit_glass[2];
    bool has_balconies, has_hoods;
};

static float top_of(const struct mass *mass)
{
    return mass->y + mass->storey_m * (float)mass->storeys;
}

static struct wall wall_of(const struct city_block *block, const struct mass *mass, int side)
{
    float width_m = side % 2 ? mass->depth_m : mass->width_m, out_m = (side % 2 ? mass->width_m : mass->depth_m) / 2;
    int bays = (int)fmaxf(1, roundf(width_m / block->rules->bay_m));
    struct ground_frame facing = frame_within(mass->frame, 0, 0, side);
    return (struct wall){frame_within(facing, 0, out_m, 0), width_m, width_m / (float)bays, bays};
}

/* The middle of a bay; -0.5 is the wall's left end. */
static float bay_x(const struct wall *wall, float bay)
{
    return (bay + 0.5f) * wall->bay_m - wall->width_m / 2;
}

static struct city_paint glass_of(uint32_t hex, enum city_texture texture, float glow)
{
    return (struct city_paint){color_from_hex(hex), texture, glow, true};
}

static struct style choose_style(struct city_block *block)
{
    static const uint32_t trims[] = {0xF2ECDE, 0xE6DCC6, 0xEDEAE4}, bases[] = {0xCFC4AE, 0xB3A996, 0x9A958C};
    vec3 color = block->rules->paints[block_among(block, (struct int_range){0, (int)block->rules->paint_count - 1})];
    struct style style = {
        .wall = {.color = color, .texture = TEXTURE_BRICK},
        .dark_glass = glass_of(0x2C3C4C, TEXTURE_PLAIN, 0),
        .lit_glass = {glass_of(0xFFCF87, TEXTURE_PLAIN, 0.8f), glass_of(0xE8A65C, TEXTURE_PLAIN, 0.6f)},
    };
    if (color.y > 0.2f)
        style.wall.texture = block_chance(block, 0.3f) ? TEXTURE_STONE : TEXTURE_PLASTER;
    style.trim = paint_of(BLOCK_PICK(block, trims), TEXTURE_PLASTER);
    style.base = paint_of(BLOCK_PICK(block, bases), TEXTURE_STONE);
    style.has_balconies = block_chance(block, 0.45f);
    style.has_hoods = block_chance(block, 0.5f);
    return style;
}

static struct city_paint choose_glass(struct city_block *block, const struct style *style, float lit_share)
{
    return block_chance(block, lit_share) ? BLOCK_PICK(block, style->lit_glass) : style->dark_glass;
}

/* A slab that stands `out_m` proud of the mass all round. */
static void add_band(struct city_block *block, const struct mass *mass, struct city_paint paint, float y,
                     float height_m, float out_m)
{
    vec3 size = VEC3(mass->width_m + 2 * out_m, height_m, mass->depth_m + 2 * out_m);
    block_put(block, mass->frame, PIECE_BOX, paint, VEC3(0, y, 0), size, IN_FINE);
}

/* Walls whose texture has one window for each bay and storey. */
static void add_glazed_walls(struct city_block *block, const struct mass *mass, struct city_paint paint, uint32_t flags)
{
    vec3 size = VEC3(mass->width_m, top_of(mass) - mass->y, mass->depth_m);
    wc_copy *copy = block_put(block, mass->frame, PIECE_WALLS, paint, VEC3(0, mass->y, 0), size, flags);
    copy->u_stretch[0] = (float)wall_of(block, mass, 0).bays / TEXTURE_WINDOWS;
    copy->u_stretch[2] = (float)wall_of(block, mass, 1).bays / TEXTURE_WINDOWS;
    copy->v_stretch[1] = (float)mass->storeys / TEXTURE_WINDOWS;
}

static void add_windows(struct city_block *block, const struct mass *mass, const struct style *style, int side,
                        int hidden)
{
    struct wall wall = wall_of(block, mass, side);
    vec3 size = VEC3(fminf(0.42f * wall.bay_m, 1.8f), 0.56f * mass->storey_m, 1);
    for (int storey = hidden > 1 ? hidden : 1; storey < mass->storeys; storey++) {
        for (int bay = 0; bay < wall.bays; bay++) {
            enum piece_kind piece = PIECE_WINDOW;
            if (hidden < 0 && style->has_balconies && storey % 3 == 2 && bay && bay < wall.bays - 1)
                piece = PIECE_BALCONY_WINDOW;
            else if (hidden < 0 && style->has_hoods && storey < mass->storeys - 1)
                piece = PIECE_HOODED_WINDOW;
            vec3 at = VEC3(bay_x(&wall, (float)bay), mass->y + mass->storey_m * ((float)storey + 0.24f), 0);
            block_put(block, wall.frame, piece, style->trim, at, size, IN_FINE);
            at.z = 0.06f;
            block_put(block, wall.frame, PIECE_PANE, choose_glass(block, style, block->rules->lit_share), at, size,
                      IN_FINE);
        }
    }
}

static void add_shops(struct city_block *block, const struct wall *wall, const struct style *style, float height_m,
                      bool with_awnings)
{
    static const uint32_t cloths[] = {0xA8322D, 0x2F5D50, 0x2B4468, 0xD9A441, 0xE8E0CE};
    struct city_paint cloth = paint_of(BLOCK_PICK(block, cloths), TEXTURE_PLAIN),
                      frame = paint_of(0x33302C, TEXTURE_PLAIN);
    for (int bay = 0; bay < wall->bays; bay++) {
        float x = bay_x(wall, (float)bay), y = bay == wall->bays / 2 ? KERB_M : 0.7f;
        vec3 size = VEC3(0.66f * wall->bay_m, 0.76f * height_m - y, 1);
        block_put(block, wall->frame, PIECE_WINDOW, frame, VEC3(x, y, 0), size, IN_FINE);
        block_put(block, wall->frame, PIECE_PANE, choose_glass(block, style, 3 * block->rules->lit_share),
                  VEC3(x, y, 0.06), size, IN_FINE);
        if (with_awnings)
            block_put(block, wall->frame, PIECE_AWNING, cloth, VEC3(x, 0.64f * height_m, 0),
                      VEC3(0.88f * wall->bay_m, 0.24f * height_m, 1.4), IN_FINE);
    }
}

static void add_arcade(struct city_block *block, const struct wall *wall, const struct style *style, float height_m)
{
    float spring_m = 0.64f * height_m, end_m = wall->width_m / 2 - 0.35f;
    for (int bay = 0; bay <= wall->bays; bay++) {
        float x = fmaxf(-end_m, fminf(end_m, bay_x(wall, (float)bay - 0.5f)));
        block_put(block, wall->frame, PIECE_COLUMN, style->trim, VEC3(x, KERB_M, -0.35),
                  VEC3(0.7, spring_m - KERB_M, 0.7), IN_FINE | COLLIDES);
        if (bay < wall->bays)
            block_put(block, wall->frame, PIECE_ARCH, style->trim, VEC3(bay_x(wall, (float)bay), spring_m, -0.3),
                      VEC3(wall->bay_m, height_m - spring_m, 0.6), IN_FINE);
    }
    /* The coarse level walls the arcade up. */
    block->error_m = fmaxf(block->error_m, ARCADE_DEPTH_M);
}

/* It is as high as the mass's first storey and what lies below that. */
static void add_ground_floor(struct city_block *block, const struct mass *mass, const struct style *style,
                             const int hidden_storeys[4])
{
    float height_m = mass->y + mass->storey_m;
    bool has_arcade = block_chance(block, block->rules->arcade_share);
    struct mass floor = *mass;
    if (has_arcade) {
        struct wall front = wall_of(block, mass, 0);
        add_arcade(block, &front, style, height_m);
        floor.depth_m -= ARCADE_DEPTH_M;
        floor.frame = frame_within(mass->frame, 0, -ARCADE_DEPTH_M / 2, 0);
    }
    block_put(block, floor.frame, PIECE_WALLS, style->base, VEC3(0, 0, 0), VEC3(floor.width_m, height_m, floor.depth_m),
              IN_FINE | COLLIDES);
    bool with_awnings = !has_arcade && block_chance(block, 0.5f);
    for (int side = 0; side < 4; side++) {
        struct wall wall = wall_of(block, &floor, side);
        if (hidden_storeys[side] < 0)
            add_shops(block, &wall, style, height_m, with_awnings);
    }
}

/* All of a house below its roof. Returns its mass, whose top is the top of the cornice. */
static struct mass add_storeys(struct city_block *block, const struct lot *lot, const struct style *style, int storeys)
{
    /* No two neighbours have a cornice or a wall in the same plane. */
    struct mass mass = {lot->frame, lot->width_m, lot->depth_m, 1.2f, block->rules->storey_m, storeys};
    mass.storey_m *= block_between(block, 0.96f, 1.04f);
    float gap_m = block_between(block, 0.05f, 0.6f);
    mass.width_m -= gap_m;
    mass.depth_m -= gap_m;

    float first_m = mass.y + mass.storey_m, top_m = top_of(&mass);
    add_ground_floor(block, &mass, style, lot->hidden_storeys);
    block_put(block, mass.frame, PIECE_WALLS, style->wall, VEC3(0, first_m, 0),
              VEC3(mass.width_m, top_m + 0.7f - first_m, mass.depth_m), IN_FINE | COLLIDES | OCCLUDES);
    for (int side = 0; side < 4; side++)
        add_windows(block, &mass, style, side, lot->hidden_storeys[side]);
    add_band(block, &mass, style->trim, first_m - 0.05f, 0.35f, 0.18f);
    if (storeys > 4)
        add_band(block, &mass, style->trim, top_m - mass.storey_m, 0.2f, 0.12f);
    add_band(block, &mass, style->trim, top_m - 0.1f, 0.4f, 0.25f);
    add_band(block, &mass, style->trim, top_m + 0.3f, 0.3f, 0.6f);

    mass.y = 0;
    mass.storey_m = (top_m + 0.7f) / (float)storeys;
    add_glazed_walls(block, &mass, (struct city_paint){.color = style->wall.color, .texture = TEXTURE_FACADE},
                     IN_COARSE);
    return mass;
}

static void add_flat_roof(struct city_block *block, const struct mass *mass, int vents)
{
    static const uint32_t felts[] = {0x8C8880, 0x74736F, 0xA39C8E};
    float top_m = top_of(mass);
    block_put(block, mass->frame, PIECE_FLOOR, paint_of(BLOCK_PICK(block, felts), TEXTURE_PAVING),
              VEC3(0, top_m - 1, 0), VEC3(mass->width_m, 1, mass->depth_m), IN_BOTH);
    for (int i = 0; i < vents; i++) {
        float x = block_between(block, -0.3f, 0.3f) * mass->width_m;
        float z = block_between(block, -0.3f, 0.3f) * mass->depth_m;
        float size_m = block_between(block, 1.2f, 2.6f);
        block_put(block, mass->frame, PIECE_BOX, paint_of(0xC4C2BA, TEXTURE_PLASTER), VEC3(x, top_m, z),
                  VEC3(1.5f * size_m, size_m, size_m), IN_FINE | COLLIDES);
    }
}

static void add_chimneys(struct city_block *block, const struct mass *mass, float x, float height_m)
{
    for (int side = -1; side <= 1; side += 2) {
        vec3 at = VEC3((float)side * x, top_of(mass), block_between(block, -0.25f, 0.25f) * mass->depth_m);
        block_put(block, mass->frame, PIECE_BOX, paint_of(0xA56A50, TEXTURE_BRICK), at, VEC3(0.8, height_m, 2.2),
                  IN_FINE);
    }
}

static void add_mansard(struct city_block *block, const struct mass *mass, const struct style *style,
                        const int hidden_storeys[4])
{
    static const uint32_t slates[] = {0x5A6470, 0x6B7480, 0x4D535C, 0x6E9488};
    const float height_m = 3.2f;
    vec3 at = VEC3(0, top_of(mass), 0);
    block_put(block, mass->frame, PIECE_MANSARD, paint_of(BLOCK_PICK(block, slates), TEXTURE_TILES), at,
              VEC3(mass->width_m, height_m, mass->depth_m), IN_BOTH | COLLIDES);
    block_note_solid(block, mass->frame, at,
                     VEC3(MANSARD_TOP_SHARE * mass->width_m, height_m, MANSARD_TOP_SHARE * mass->depth_m));
    add_chimneys(block, mass, 0.36f * mass->width_m, height_m + 1.5f);
    for (int side = 0; side < 4; side++) {
        struct wall wall = wall_of(block, mass, side);
        for (int bay = 1; hidden_storeys[side] < 0 && bay < wall.bays - 1; bay++) {
            float x = bay_x(&wall, (float)bay);
            block_put(block, wall.frame, PIECE_BOX, style->trim, VEC3(x, at.y, -1.4), VEC3(1.4, 2.1, 2.2), IN_FINE);
            block_put(block, wall.frame, PIECE_PANE, choose_glass(block, style, block->rules->lit_share),
                      VEC3(x, at.y + 0.6f, -0.24), VEC3(0.95, 1.25, 1), IN_FINE);
        }
    }
}

void block_add_dome(struct city_block *block, struct ground_frame frame, float y, float width_m)
{
    static const uint32_t metals[] = {0x62A896, 0x62A896, 0xD6A94A, 0x66727F};
    struct city_paint stone = paint_of(0xEDE5D2, TEXTURE_PLASTER),
                      metal = paint_of(BLOCK_PICK(block, metals), TEXTURE_PLAIN);
    float drum_m = 0.45f * width_m, dome_m = 0.55f * width_m, top_m = y + 1.15f * drum_m + dome_m;
    block_put_round(block, frame, PIECE_DRUM, paint_of(0xB8AB94, TEXTURE_STONE), VEC3(0, y, 0),
                    VEC3(0.8f * width_m, drum_m, 0.8f * width_m));
    block_put_round(block, frame, PIECE_DRUM, stone, VEC3(0, y + drum_m, 0),
                    VEC3(1.04f * width_m, 0.15f * drum_m, 1.04f * width_m));
    block_put_round(block, frame, PIECE_DOME, metal, VEC3(0, top_m - dome_m, 0),
                    VEC3(0.92f * width_m, dome_m, 0.92f * width_m));
    block_note_solid(block, frame, VEC3(0, y, 0), VEC3(0.56f * width_m, drum_m, 0.56f * width_m));
    for (int i = 0; i < 16; i++) {
        float angle = (float)M_PI / 8 * (float)i, radius_m = 0.46f * width_m;
        block_put(block, frame, PIECE_COLUMN, stone, VEC3(radius_m * cosf(angle), y, radius_m * sinf(angle)),
                  VEC3(0.075f * width_m, drum_m, 0.075f * width_m), IN_FINE | COLLIDES);
    }
    float lantern_m = 0.1f * width_m;
    block_note_solid(block, frame, VEC3(0, y, 0), VEC3(0.01, top_m - y, 0.01));
    block_put(block, frame, PIECE_COLUMN, stone, VEC3(0, top_m - 0.2f, 0), VEC3(lantern_m, lantern_m, lantern_m),
              IN_FINE);
    block_put(block, frame, PIECE_SPHERE, paint_of(0xE8BC50, TEXTURE_PLAIN), VEC3(0, top_m - 0.3f + lantern_m, 0),
              VEC3(0.7f * lantern_m, 0.7f * lantern_m, 0.7f * lantern_m), IN_FINE);
}

void block_add_house(struct city_block *block, const struct lot *lot)
{
    static const uint32_t clays[] = {0xB8623F, 0xC4774A, 0xA3553C};
    struct style style = choose_style(block);
    struct mass mass = add_storeys(block, lot, &style, lot->storeys);
    bool on_corner = lot->hidden_storeys[1] < 0 || lot->hidden_storeys[3] < 0;
    float roof = block_between(block, 0, 1);
    if (on_corner && block_chance(block, block->rules->dome_share)) {
        add_flat_roof(block, &mass, 0);
        block_add_dome(block, mass.frame, top_of(&mass), fminf(15, 0.7f * fminf(mass.width_m, mass.depth_m)));
    } else if (roof < 0.38f) {
        add_mansard(block, &mass, &style, lot->hidden_storeys);
    } else if (roof < 0.8f) {
        block_put(block, mass.frame, PIECE_HIPPED_ROOF, paint_of(BLOCK_PICK(block, clays), TEXTURE_TILES),
                  VEC3(0, top_of(&mass) - 0.1f, 0), VEC3(mass.width_m + 1, 4, mass.depth_m + 1), IN_BOTH | COLLIDES);
        add_chimneys(block, &mass, 0.36f * mass.width_m, 3.2f);
    } else {
        add_flat_roof(block, &mass, 3);
    }
}

/* A core of glass behind piers and a band at each floor: broad ones of stone, or thin ones of metal. */
static void add_tier(struct city_block *block, const struct mass *mass, const struct style *style,
                     struct city_paint glass, bool is_stone)
{
    struct city_paint frame = is_stone ? style->wall : style->trim;
    float height_m = top_of(mass) - mass->y;
    add_glazed_walls(block, mass, glass, IN_FINE | COLLIDES | OCCLUDES);
    add_glazed_walls(block, mass,
                     is_stone ? (struct city_paint){.color = frame.color, .texture = TEXTURE_FACADE} : glass,
                     IN_COARSE);
    for (int storey = 0; storey < mass->storeys; storey++)
        add_band(block, mass, is_stone || style->has_hoods ? frame : style->dark_glass,
                 mass->y + mass->storey_m * (float)storey, is_stone ? 1.2f : 0.6f, 0.14f);
    add_band(block, mass, frame, top_of(mass) - 1.1f, 1, 0.55f);
    for (int side = 0; side < 4; side++) {
        struct wall wall = wall_of(block, mass, side);
        for (int bay = 0; bay <= wall.bays; bay++)
            block_put(block, wall.frame, PIECE_WALLS, frame, VEC3(bay_x(&wall, (float)bay - 0.5f), mass->y, 0),
                      is_stone ? VEC3(1, height_m - 1, 0.9) : VEC3(0.16, height_m - 1, 0.5), IN_FINE);
        for (int pane = 0; pane < wall.bays * mass->storeys; pane++) {
            int storey = pane / wall.bays;
            vec3 at = VEC3(bay_x(&wall, (float)(pane % wall.bays)), mass->y + mass->storey_m * (float)storey, 0.06);
            if (block_chance(block, block->rules->lit_share / 2))
                block_put(block, wall.frame, PIECE_PANE, BLOCK_PICK(block, style->lit_glass), at,
                          VEC3(wall.bay_m, mass->storey_m - 0.2f, 1), IN_FINE);
        }
    }
}

/* A spire, a dome, steps, a mast or just vents. */
static void add_tower_top(struct city_block *block, const struct mass *mass, const struct style *style, bool is_stone)
{
    static const uint32_t metals[] = {0x62A896, 0x5A6470, 0xC9A458};
    vec3 top = VEC3(0, top_of(mass), 0);
    float kind = top.y > 85 ? block_between(block, 0, 1) : 1;
    add_flat_roof(block, mass, kind < 0.7f ? 0 : 3);
    if (kind >= 0.7f)
        return;
    if (is_stone && kind < 0.25f) {
        block_put(block, mass->frame, PIECE_SPIRE, paint_of(BLOCK_PICK(block, metals), TEXTURE_TILES), top,
                  VEC3(0.85f * mass->width_m, 1.1f * mass->width_m, 0.85f * mass->depth_m), IN_BOTH | COLLIDES);
        return;
    }
    if (is_stone && kind < 0.4f) {
        block_add_dome(block, mass->frame, top.y, fminf(15, 0.85f * fminf(mass->width_m, mass->depth_m)));
        return;
    }
    for (int step = 0; step < (is_stone ? 3 : 1); step++) {
        float share = 0.72f - 0.22f * (float)step;
        vec3 size = VEC3(share * mass->width_m, 4.5, share * mass->depth_m);
        block_put(block, mass->frame, PIECE_BOX, is_stone ? style->wall : style->trim, top, size, IN_BOTH | COLLIDES);
        top.y += size.y;
    }
    block_put(block, mass->frame, PIECE_SPIRE, style->trim, top, VEC3(1.6, 0.18f * top.y, 1.6), IN_BOTH | COLLIDES);
}

void block_add_tower(struct city_block *block, const struct lot *lot)
{
    static const uint32_t tints[] = {0x6F9CBD, 0x5E93A0, 0x8FAEC4, 0x4A6C8F};
    struct style style = choose_style(block);
    bool is_stone = block_chance(block, 0.55f);
    struct city_paint glass = glass_of(is_stone ? 0x3C4E60 : BLOCK_PICK(block, tints), TEXTURE_CURTAIN, 0);
    /* Most towers are of pale stone: a bright paint is too loud at that size. */
    if (!is_stone || block_chance(block, 0.6f))
        style.wall = style.base;
    struct mass mass = add_storeys(block, lot, &style, block_among(block, (struct int_range){3, 4}));
    int left = lot->storeys - mass.storeys;
    for (int tiers = left < 12 ? 1 : is_stone ? 3 : 2; tiers > 0; tiers--) {
        add_flat_roof(block, &mass, 0);
        mass.y = top_of(&mass);
        mass.storey_m = block->rules->storey_m;
        mass.storeys = tiers > 1 ? (int)((float)left * block_between(block, 0.55f, 0.8f)) : left;
        mass.width_m *= block_between(block, 0.72f, 0.88f);
        mass.depth_m *= block_between(block, 0.72f, 0.88f);
        left -= mass.storeys;
        add_tier(block, &mass, &style, glass, is_stone);
    }
    add_tower_top(block, &mass, &style, is_stone);
}
