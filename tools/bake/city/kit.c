#include "bake/city/kit.h"

#include "base/hash.h"

#define ADD_LATHE(shape, sides, ...)                           \
    shape_add_lathe(shape, (const struct ring[]){__VA_ARGS__}, \
                    sizeof((const struct ring[]){__VA_ARGS__}) / sizeof(struct ring), sides)

static const vec3 cube_low = {-0.5f, 0, -0.5f}, cube_high = {0.5f, 1, 0.5f};

static const char *const piece_names[PIECE_COUNT] = {
    "box",    "walls",       "floor",      "pane",   "mansard",    "hipped roof",   "spire",
    "column", "drum",        "rough drum", "dome",   "rough dome", "sphere",        "trunk",
    "crown",  "rough crown", "arch",       "awning", "window",     "hooded window", "balcony window",
};

/* From the latitude `from_rad` to the top, filling the cube. */
static void add_globe(struct shape *shape, float from_rad, uint32_t bands, uint32_t sides)
{
    struct ring rings[16];
    assert(bands < COUNT_OF(rings));
    for (uint32_t i = 0; i <= bands; i++) {
        float latitude = from_rad + ((float)M_PI_2 - from_rad) * (float)i / (float)bands;
        float radius = cosf(latitude) / 2;
        rings[i] = (struct ring){radius < 1e-4f ? 0 : radius, (sinf(latitude) - sinf(from_rad)) / (1 - sinf(from_rad))};
    }
    shape_add_lathe(shape, rings, bands + 1, sides);
}

static void add_crown(struct shape *shape)
{
    add_globe(shape, -(float)M_PI_2, 6, 10);
    float *positions = shape->attributes[WC_POSITIONS].items;
    for (size_t i = 0; i < shape->attributes[WC_POSITIONS].count; i += 3) {
        float share = 0.76f + 0.24f * (float)(hash_number(7, i) % 100) / 100;
        positions[i] *= share;
        positions[i + 1] = 0.5f + (positions[i + 1] - 0.5f) * share;
        positions[i + 2] *= share;
    }
}

/* The wall above a round opening. */
static void add_arch(struct shape *shape)
{
    const int steps = 8;
    for (int i = 0; i < steps; i++) {
        float from = (float)M_PI * (float)i / (float)steps, to = (float)M_PI * (float)(i + 1) / (float)steps;
        float x0 = -cosf(from) / 2, y0 = 0.85f * sinf(from), x1 = -cosf(to) / 2, y1 = 0.85f * sinf(to);
        shape_add_quad(shape, VEC3(x0, y0, 0.5), VEC3(x1, y1, 0.5), VEC3(x1, 1, 0.5), VEC3(x0, 1, 0.5));
        shape_add_quad(shape, VEC3(x1, y1, -0.5), VEC3(x0, y0, -0.5), VEC3(x0, 1, -0.5), VEC3(x1, 1, -0.5));
        shape_add_quad(shape, VEC3(x0, y0, -0.5), VEC3(x1, y1, -0.5), VEC3(x1, y1, 0.5), VEC3(x0, y0, 0.5));
    }
}

static void add_awning(struct shape *shape)
{
    const vec3 corners[] = {{-0.5f, 0.25f, 1}, {0.5f, 0.25f, 1}, {0.5f, 1, 0}, {-0.5f, 1, 0}};
    shape_add_quad(shape, corners[0], corners[1], corners[2], corners[3]);
    shape_add_quad(shape, corners[3], corners[2], corners[1], corners[0]);
    shape_add_box(shape, VEC3(-0.5, 0, 0.98), VEC3(0.5, 0.25, 1), FACE_FRONT | FACE_BACK);
}

/* Depths are in metres, as windows are never scaled in z. */
static void add_window(struct shape *shape)
{
    shape_add_box(shape, VEC3(-0.6, 0, 0), VEC3(-0.5, 1, 0.14), FACE_FRONT | FACE_RIGHT);
    shape_add_box(shape, VEC3(0.5, 0, 0), VEC3(0.6, 1, 0.14), FACE_FRONT | FACE_LEFT);
    shape_add_box(shape, VEC3(-0.6, 1, 0), VEC3(0.6, 1.08, 0.14), FACE_FRONT | FACE_BOTTOM);
    shape_add_box(shape, VEC3(-0.66, -0.07, 0), VEC3(0.66, 0, 0.22), FACE_FRONT | FACE_TOP | FACE_BOTTOM);
    shape_add_box(shape, VEC3(-0.025, 0, 0), VEC3(0.025, 1, 0.1), FACE_FRONT);
    shape_add_box(shape, VEC3(-0.5, 0.68, 0), VEC3(0.5, 0.71, 0.1), FACE_FRONT);
}

static void add_balcony(struct shape *shape)
{
    shape_add_box(shape, VEC3(-0.8, -0.16, 0), VEC3(0.8, -0.07, 0.7), FACES_ALL & ~FACE_BACK);
    shape_add_box(shape, VEC3(-0.8, 0.3, 0.62), VEC3(0.8, 0.34, 0.7), FACE_FRONT | FACE_TOP);
    for (int i = 0; i < 7; i++)
        shape_add_box(shape, VEC3(-0.8 + i * 0.255, -0.07, 0.6), VEC3(-0.73 + i * 0.255, 0.3, 0.68), FACE_FRONT);
}

void kit_start(struct kit *kit, struct drft_writer *writer)
{
    *kit = (struct kit){.writer = writer};
    struct shape *shapes = kit->shapes;
    for (int piece = 0; piece < PIECE_COUNT; piece++)
        shapes[piece].color = VEC3(1, 1, 1);
    shape_add_box(&shapes[PIECE_BOX], cube_low, cube_high, FACES_ALL);
    shape_add_box(&shapes[PIECE_WALLS], cube_low, cube_high, FACES_AROUND);
    shape_add_box(&shapes[PIECE_FLOOR], cube_low, cube_high, FACE_TOP);
    shape_add_box(&shapes[PIECE_PANE], cube_low, VEC3(0.5, 1, 0), FACE_FRONT);
    shape_add_tapered_box(&shapes[PIECE_MANSARD], cube_low, cube_high, MANSARD_TOP_SHARE, FACES_AROUND | FACE_TOP);
    shape_add_tapered_box(&shapes[PIECE_HIPPED_ROOF], cube_low, cube_high, 0.25f, FACES_AROUND | FACE_TOP);
    shape_add_tapered_box(&shapes[PIECE_SPIRE], cube_low, cube_high, 0.02f, FACES_AROUND | FACE_TOP);
    ADD_LATHE(&shapes[PIECE_COLUMN], 10, {0.5f, 0}, {0.5f, 0.05f}, {0.38f, 0.08f}, {0.38f, 0.3f}, {0.32f, 0.9f},
              {0.5f, 0.96f}, {0.5f, 1});
    ADD_LATHE(&shapes[PIECE_DRUM], 24, {0, 0}, {0.5f, 0});
    ADD_LATHE(&shapes[PIECE_DRUM], 24, {0.5f, 0}, {0.5f, 1});
    ADD_LATHE(&shapes[PIECE_DRUM], 24, {0.5f, 1}, {0, 1});
    ADD_LATHE(&shapes[PIECE_ROUGH_DRUM], 8, {0.5f, 0}, {0.5f, 1}, {0, 1});
    add_globe(&shapes[PIECE_DOME], 0, 8, 24);
    add_globe(&shapes[PIECE_ROUGH_DOME], 0, 3, 8);
    add_globe(&shapes[PIECE_SPHERE], -(float)M_PI_2, 6, 10);
    ADD_LATHE(&shapes[PIECE_TRUNK], 6, {0.5f, 0}, {0.35f, 0.15f}, {0.28f, 1});
    add_crown(&shapes[PIECE_CROWN]);
    ADD_LATHE(&shapes[PIECE_ROUGH_CROWN], 5, {0, 0}, {0.5f, 0.55f}, {0, 1});
    add_arch(&shapes[PIECE_ARCH]);
    add_awning(&shapes[PIECE_AWNING]);
    for (int piece = PIECE_WINDOW; piece <= PIECE_BALCONY_WINDOW; piece++)
        add_window(&shapes[piece]);
    shape_add_box(&shapes[PIECE_HOODED_WINDOW], VEC3(-0.72, 1.08, 0), VEC3(0.72, 1.17, 0.32), FACES_ALL & ~FACE_BACK);
    add_balcony(&shapes[PIECE_BALCONY_WINDOW]);
    for (int piece = 0; piece < PIECE_COUNT; piece++)
        kit->boxes[piece] = shape_box(&shapes[piece]);
}

void kit_free(struct kit *kit)
{
    for (int piece = 0; piece < PIECE_COUNT; piece++)
        shape_free(&kit->shapes[piece]);
}

void kit_name_mesh(struct kit *kit, uint32_t mesh, const char *name, float reflectivity)
{
    wc_material material = material_default();
    material.color[0] = material.color[1] = material.color[2] = 1;
    material.reflectivity = reflectivity;
    drft_writer_set_material(kit->writer, mesh, name, &material);
}

uint32_t kit_piece(struct kit *kit, enum piece_kind piece)
{
    if (!kit->pieces[piece]) {
        uint32_t attributes = PAINTED_ATTRIBUTES | (piece == PIECE_CROWN ? 1 << WC_CHANNEL : 0);
        struct mesh_arrays mesh = shape_arrays(&kit->shapes[piece], attributes);
        kit->pieces[piece] = 1 + drft_writer_add_mesh(kit->writer, &mesh, DRFT_WRITE_PIECE | DRFT_WRITE_QUANTISED);
        kit_name_mesh(kit, kit->pieces[piece] - 1, piece_names[piece], 0);
    }
    return kit->pieces[piece] - 1;
}

static const vec3 iron = {0.02f, 0.028f, 0.026f};

static void add_lamp(struct shape *shape)
{
    const float top = LAMP_HEIGHT_M;
    shape->color = iron;
    ADD_LATHE(shape, 8, {0.17f, 0}, {0.15f, 0.8f}, {0.07f, 1.1f}, {0.05f, top - 0.5f}, {0.16f, top - 0.3f});
    ADD_LATHE(shape, 8, {0.33f, top + 0.3f}, {0.08f, top + 0.5f}, {0, top + 0.75f});
    shape->color = VEC3(1, 0.78, 0.45);
    shape->emissive = 2;
    ADD_LATHE(shape, 8, {0.15f, top - 0.3f}, {0.28f, top + 0.3f});
}

static void add_bench(struct shape *shape)
{
    shape->color = VEC3(0.25, 0.12, 0.05);
    shape_add_box(shape, VEC3(-0.9, 0.4, -0.22), VEC3(0.9, 0.46, 0.25), FACES_ALL);
    shape_add_box(shape, VEC3(-0.9, 0.55, -0.28), VEC3(0.9, 0.9, -0.22), FACES_ALL);
    shape->color = iron;
    for (int side = -1; side <= 1; side += 2)
        shape_add_box(shape, VEC3(side * 0.75 - 0.03, 0, -0.26), VEC3(side * 0.75 + 0.03, 0.6, 0.2), FACES_ALL);
}

/* A drum across the car, whose ends are its wheels. */
static void add_axle(struct shape *shape, float x, float radius_m, float reach_m)
{
    enum {
        SIDES = 10
    };
    const float hub_m = 0.33f;
    vec3 left[SIDES], right[SIDES];
    for (int i = 0; i < SIDES; i++) {
        float angle = 2 * (float)M_PI * (float)i / SIDES;
        left[i] = VEC3(x + radius_m * cosf(angle), hub_m + radius_m * sinf(angle), -reach_m);
        right[i] = VEC3(left[i].x, left[i].y, reach_m);
    }
    for (int i = 0; i < SIDES; i++)
        shape_add_quad(shape, left[i], left[(i + 1) % SIDES], right[(i + 1) % SIDES], right[i]);
    for (int i = 1; i + 2 < SIDES; i += 2) {
        shape_add_quad(shape, right[0], right[i], right[i + 1], right[i + 2]);
        shape_add_quad(shape, left[0], left[i + 2], left[i + 1], left[i]);
    }
}

static void add_car(struct shape *shape, int paint)
{
    static const vec3 paints[PROP_COUNT - PROP_FIRST_CAR] = {
        {0.45f, 0.03f, 0.02f}, {0.7f, 0.7f, 0.68f}, {0.03f, 0.09f, 0.25f}, {0.8f, 0.5f, 0.03f}, {0.04f, 0.05f, 0.05f}};
    shape->color = paints[paint];
    shape_add_tapered_box(shape, VEC3(-2.1, 0.25, -0.88), VEC3(2.1, 0.85, 0.88), 0.95f, FACES_ALL);
    shape_add_box(shape, VEC3(-1.25, 1.36, -0.62), VEC3(0.65, 1.42, 0.62), FACES_ALL);
    shape->color = VEC3(0.03, 0.05, 0.07);
    shape_add_tapered_box(shape, VEC3(-1.55, 0.85, -0.8), VEC3(0.95, 1.36, 0.8), 0.76f, FACES_AROUND);
    for (int end = -1; end <= 1; end += 2) {
        shape->color = VEC3(0.012, 0.012, 0.012);
        add_axle(shape, 1.3f * (float)end, 0.33f, 0.9f);
        shape->color = VEC3(0.45, 0.45, 0.47);
        add_axle(shape, 1.3f * (float)end, 0.17f, 0.91f);
        shape->color = end > 0 ? VEC3(0.9, 0.88, 0.75) : VEC3(0.5, 0.01, 0.01);
        for (int side = -1; side <= 1; side += 2)
            shape_add_box(shape, VEC3(end * 2.02 - 0.06, 0.6, side * 0.6 - 0.17),
                          VEC3(end * 2.02 + 0.06, 0.74, side * 0.6 + 0.17), FACES_ALL);
    }
}

uint32_t kit_prop(struct kit *kit, enum street_prop prop)
{
    if (!kit->props[prop]) {
        struct shape shape = {0};
        if (prop == PROP_LAMP)
            add_lamp(&shape);
        else if (prop == PROP_BENCH)
            add_bench(&shape);
        else
            add_car(&shape, (int)prop - PROP_FIRST_CAR);
        struct mesh_arrays mesh = shape_arrays(&shape, (1 << WC_SPECULAR) - 1);
        kit->props[prop] = 1 + drft_writer_add_mesh(kit->writer, &mesh, DRFT_WRITE_QUANTISED);
        kit_name_mesh(kit, kit->props[prop] - 1, prop == PROP_LAMP ? "lamp" : prop == PROP_BENCH ? "bench" : "car", 0);
        shape_free(&shape);
    }
    return kit->props[prop] - 1;
}
