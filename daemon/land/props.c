#include "land/props.h"

#include "land/maths.h"
#include "land/sculpt.h"

/* Each pair is dark, then light. */
typedef float shades[2][3];

static const shades bark = {{0.05f, 0.033f, 0.02f}, {0.11f, 0.075f, 0.045f}};
static const shades needles = {{0.008f, 0.03f, 0.012f}, {0.035f, 0.105f, 0.035f}};
static const shades leaves[] = {
    {{0.018f, 0.05f, 0.01f}, {0.1f, 0.21f, 0.035f}},
    {{0.03f, 0.06f, 0.01f}, {0.17f, 0.24f, 0.035f}},
};
static const shades stone = {{0.12f, 0.115f, 0.1f}, {0.3f, 0.29f, 0.26f}};
static const shades fruit = {{0.45f, 0.03f, 0.01f}, {0.7f, 0.16f, 0.02f}};
static const shades berries = {{0.16f, 0.01f, 0.08f}, {0.4f, 0.02f, 0.1f}};

/* What one model is being made from. */
struct making {
    struct sculpt sculpt;
    uint64_t seed;
    unsigned variant, lod;
};

static void turn(struct making *making, struct lathe lathe, const shades colours)
{
    memcpy(lathe.colours, colours, sizeof lathe.colours);
    lathe.seed = hash_number(making->seed, making->sculpt.vertices.count);
    if (lathe.scale[0] == 0)
        lathe.scale[0] = lathe.scale[1] = lathe.scale[2] = 1;
    sculpt_lathe(&making->sculpt, &lathe);
}

/* `shape` is its centre, then its radii. Fewer sides make fewer rings. */
static void blob(struct making *making, const float shape[6], unsigned sides, bool faceted, const shades colours)
{
    struct lathe lathe = {.rings = sides / 2 + 1, .sides = sides, .lumpy = sides > 4 ? 0.13f : 0, .faceted = faceted};
    for (unsigned ring = 0; ring < lathe.rings; ring++) {
        struct unit_heading heading = heading_of(0.5 * ring / (lathe.rings - 1));
        lathe.profile[ring][0] = ring == 0 || ring == lathe.rings - 1 ? 0 : heading.sin;
        lathe.profile[ring][1] = -heading.cos;
    }
    memcpy(lathe.centre, shape, sizeof lathe.centre);
    memcpy(lathe.scale, shape + 3, sizeof lathe.scale);
    turn(making, lathe, colours);
}

/* `shape` is its centre, then half of each side. */
static void block(struct making *making, const float shape[6], const shades colours)
{
    struct lathe lathe = {4, 4, {{0, -1}, {1.41421356f, -1}, {1.41421356f, 1}, {0, 1}}, .faceted = true};
    memcpy(lathe.centre, shape, sizeof lathe.centre);
    memcpy(lathe.scale, shape + 3, sizeof lathe.scale);
    turn(making, lathe, colours);
}

static void trunk(struct making *making, float radius_m, float height_m)
{
    struct lathe near = {3, 6, .profile = {{1.5f * radius_m, -0.6f}, {radius_m, 0.6f}, {0.6f * radius_m, height_m}}};
    struct lathe far = {2, 3, .profile = {{1.4f * radius_m, -1}, {0, 2 * height_m}}};
    turn(making, making->lod == 0 ? near : far, bark);
}

static void conifer(struct making *making)
{
    float height_m = making->variant ? 12 : 14.5f, width_m = making->variant ? 3.1f : 2.7f;
    if (making->lod >= 2) {
        turn(making, (struct lathe){2, 4, .profile = {{1.2f * width_m, 0}, {0, height_m}}}, needles);
        return;
    }
    trunk(making, 0.3f, 4);
    unsigned tiers = making->lod == 0 ? 6 : 3;
    for (unsigned tier = 0; tier < tiers; tier++) {
        float share = (float)tier / (float)tiers, radius_m = width_m * (1 - 0.85f * share);
        float low_m = mix(2.2f, height_m - 0.8f, share),
              high_m = min_f32(low_m + 1.9f * height_m / (float)tiers, height_m);
        struct lathe near = {3, 9, {{0, low_m + 0.6f}, {radius_m, low_m}, {0, high_m}}, .lumpy = 0.22f};
        struct lathe far = {2, 5, {{radius_m, low_m}, {0, high_m}}, .lumpy = 0.1f};
        turn(making, making->lod == 0 ? near : far, needles);
    }
}

/* `shape` is as for blob(). Near to, it is several. */
static void crown(struct making *making, const float shape[6], const shades colours)
{
    if (making->lod > 0) {
        blob(making, shape, (unsigned[]){0, 8, 6, 5}[making->lod], false, colours);
        return;
    }
    blob(making, (float[]){0, shape[1] + 0.3f * shape[4], 0, 0.72f * shape[3], 0.72f * shape[4], 0.72f * shape[5]}, 10,
         false, colours);
    for (unsigned i = 0; i < 5; i++) {
        struct unit_heading heading = heading_of((i + 0.5 * chance(making->seed, i)) / 5);
        float size = 0.5f + 0.1f * swing(making->seed, 10 + i);
        float y = shape[1] + shape[4] * (0.25f * swing(making->seed, 20 + i) - 0.25f);
        blob(making,
             (float[]){0.58f * shape[3] * heading.cos, y, 0.58f * shape[5] * heading.sin, size * shape[3],
                       size * shape[4], size * shape[5]},
             8, false, colours);
    }
}

/* Dots the outside of a crown. */
static void hang(struct making *making, const float shape[6], float radius_m, const shades colours)
{
    for (unsigned i = 0; i < 16 && making->lod == 0; i++) {
        struct unit_heading round = heading_of(i * 0.382), up = heading_of(0.09 * swing(making->seed, 30 + i) - 0.01);
        blob(making,
             (float[]){shape[3] * up.cos * round.cos, shape[1] + shape[4] * up.sin, shape[5] * up.cos * round.sin,
                       radius_m, radius_m, radius_m},
             4, false, colours);
    }
}

static void broadleaf(struct making *making)
{
    static const float shapes[][6] = {{0, 6.6f, 0, 4.1f, 3.7f, 4.1f}, {0, 7.2f, 0, 3.3f, 4.4f, 3.3f}};
    if (making->lod >= 2) {
        crown(making, (float[]){0, 5.2f, 0, 4.6f, 5.6f, 4.6f}, leaves[making->variant]);
        return;
    }
    trunk(making, 0.32f, 5.5f);
    crown(making, shapes[making->variant], leaves[making->variant]);
}

static void cactus(struct making *making)
{
    static const shades skin = {{0.04f, 0.09f, 0.035f}, {0.1f, 0.19f, 0.07f}};
    unsigned sides = making->lod == 0 ? 8 : 4;
    turn(making, (struct lathe){4, sides, .profile = {{0.3f, -0.5f}, {0.34f, 2.5f}, {0.26f, 4.6f}, {0, 5}}}, skin);
    for (int side = -1; side <= 1 && making->lod < 2; side += 2) {
        float elbow_m = 2 + 0.4f * (float)side;
        turn(making,
             (struct lathe){2, sides, {{0.19f, 0}, {0.19f, (float)side}}, .centre = {0, elbow_m, 0}, .lying = true},
             skin);
        turn(making,
             (struct lathe){
                 4, sides, {{0, -0.25f}, {0.22f, 0}, {0.2f, 1.3f}, {0, 1.55f}}, .centre = {0, elbow_m, (float)side}},
             skin);
    }
}

static void fruit_tree(struct making *making)
{
    static const float shape[6] = {0, 3.3f, 0, 2.2f, 1.8f, 2.2f};
    trunk(making, 0.2f, 2.4f);
    crown(making, shape, leaves[1]);
    hang(making, shape, 0.14f, fruit);
}

static void berry_bush(struct making *making)
{
    static const float shape[6] = {0, 0.5f, 0, 0.95f, 0.75f, 0.95f};
    crown(making, shape, leaves[0]);
    hang(making, shape, 0.06f, berries);
}

static void rock(struct making *making)
{
    blob(making, (float[]){0, 0.1f, 0, making->variant ? 1.1f : 0.9f, making->variant ? 0.6f : 0.8f, 0.9f},
         making->lod == 0 ? 8 : 5, true, stone);
}

static void tuft(struct making *making)
{
    for (unsigned i = 0; i < 12; i++) {
        uint64_t hash = hash_number(making->seed, i);
        struct unit_heading out = heading_of(i * 0.382), facing = heading_of(chance(hash, 0));
        float root_m = 0.05f + 0.35f * chance(hash, 1), tip_m = root_m + 0.2f * chance(hash, 2), half_m = 0.035f;
        float x = root_m * out.cos, z = root_m * out.sin;
        sculpt_face(&making->sculpt,
                    (struct sculpt_vertex[]){
                        {{x - half_m * facing.cos, -0.05f, z - half_m * facing.sin}, {0.05f, 0.1f, 0.02f}},
                        {{x + half_m * facing.cos, -0.05f, z + half_m * facing.sin}, {0.05f, 0.1f, 0.02f}},
                        {{tip_m * out.cos, 0.25f + 0.3f * chance(hash, 3), tip_m * out.sin}, {0.15f, 0.24f, 0.05f}},
                    });
    }
}

/* A shell that lies on its side, half under the ground. */
static void cave(struct making *making)
{
    turn(
        making,
        (struct lathe){8,
                       14,
                       {{0, -8}, {4.8f, -6.6f}, {6.8f, -2.2f}, {6.2f, 2}, {4.4f, 5}, {2.7f, 4.6f}, {3.5f, -2}, {0, -5}},
                       .scale = {1, 0.95f, 1},
                       .lumpy = 0.12f,
                       .faceted = true,
                       .lying = true},
        (shades){{0.3f, 0.29f, 0.26f}, {0.03f, 0.03f, 0.03f}});
}

static void rock_shelter(struct making *making)
{
    blob(making, (float[]){0, 0.6f, -3.2f, 4.2f, 3, 1.7f}, 9, true, stone);
    blob(making, (float[]){-3.5f, 0.5f, -0.3f, 1.3f, 2.9f, 2.3f}, 8, true, stone);
    blob(making, (float[]){3.5f, 0.5f, -0.8f, 1.3f, 2.9f, 2}, 8, true, stone);
    blob(making, (float[]){0, 3.6f, -0.3f, 5.2f, 0.95f, 4}, 10, true, stone);
}

static void hut(struct making *making)
{
    static const shades timber = {{0.025f, 0.014f, 0.007f}, {0.2f, 0.12f, 0.06f}};
    static const shades thatch = {{0.03f, 0.022f, 0.01f}, {0.26f, 0.19f, 0.075f}};
    /* Each is a centre's x and z, then half of those sides. The last is over the door. */
    static const float walls[][4] = {{0, -2.4f, 2.5f, 0.1f},      {-2.4f, 0, 0.1f, 2.3f},     {2.4f, 0, 0.1f, 2.3f},
                                     {-1.55f, 2.4f, 0.95f, 0.1f}, {1.55f, 2.4f, 0.95f, 0.1f}, {0, 2.4f, 0.6f, 0.1f}};
    enum {
        COURSES = 8
    };
    for (size_t i = 0; i < COUNT_OF(walls); i++)
        for (int course = i + 1 < COUNT_OF(walls) ? 0 : COURSES - 1; course < COURSES; course++)
            block(making,
                  (float[]){walls[i][0], 0.5f * (float)course - 0.95f, walls[i][1], walls[i][2], 0.25f, walls[i][3]},
                  timber);
    turn(making, (struct lathe){4, 4, {{0, 4.6f}, {4.4f, 2.4f}, {4.5f, 2.6f}, {0, 5.1f}}, .faceted = true}, thatch);
}

void props_add(struct library *library, enum prop prop)
{
    static const struct prop_recipe {
        void (*make)(struct making *making);
        unsigned variants, lods;
        float leaf, shadow_m, foot_radius_m;
    } recipes[PROP_COUNT] = {
        [PROP_CONIFER] = {conifer, 2, 3, 0.2f, 400, 0},
        [PROP_BROADLEAF] = {broadleaf, 2, 4, 0.2f, 400, 0},
        [PROP_CACTUS] = {cactus, 1, 3, 0, 300, 0},
        [PROP_FRUIT_TREE] = {fruit_tree, 1, 2, 0.2f, 300, 0},
        [PROP_BERRY_BUSH] = {berry_bush, 1, 2, 0.3f, 100, 0},
        [PROP_ROCK] = {rock, 2, 2, 0, 150, 0.4f},
        [PROP_TUFT] = {tuft, 1, 1, 1, 0, 0.2f},
        [PROP_CAVE] = {cave, 1, 1, 0, INFINITY, 0},
        [PROP_ROCK_SHELTER] = {rock_shelter, 1, 1, 0, INFINITY, 0},
        [PROP_HUT] = {hut, 1, 1, 0, INFINITY, 0},
    };
    const struct prop_recipe *recipe = &recipes[prop];
    wc_material material = library_plain_material();
    material.flags = prop == PROP_TUFT ? WC_MATERIAL_DOUBLE_SIDED : 0;
    material.leaf = recipe->leaf;
    material.shadow_m = recipe->shadow_m;

    struct prop_looks *looks = &library->props[prop];
    looks->variant_count = recipe->variants;
    for (unsigned variant = 0; variant < recipe->variants; variant++) {
        looks->foot_radii_m[variant] = recipe->foot_radius_m;
        looks->variants[variant].lod_count = recipe->lods;
        for (unsigned lod = 0; lod < recipe->lods; lod++) {
            struct making making = {.seed = hash_place(0, prop, variant), .variant = variant, .lod = lod};
            recipe->make(&making);
            looks->variants[variant].lods[lod] =
                sculpt_finish(&making.sculpt, library, (struct named_material){material, text_copy(prop_names[prop])});
        }
    }
}
