#include "tiles/tables.h"

#include <pthread.h>
#include <string.h>

const char *const tile_shape_names[TILE_SHAPES + 1] = {
    [WC_TILE_EMPTY] = "empty",
    [WC_TILE_CUBE] = "cube",
    [WC_TILE_WEDGE] = "wedge",
    [WC_TILE_OUTER_CORNER] = "outer_corner",
    [WC_TILE_INNER_CORNER] = "inner_corner",
    [WC_TILE_SLAB] = "slab",
};

/* Every shape is convex, so its corners say all. Each is x, y and z in halves of a block. */
static const char *const shape_corners[TILE_SHAPES] = {
    [WC_TILE_EMPTY] = "",
    [WC_TILE_CUBE] = "000 200 002 202 020 220 022 222 ",
    [WC_TILE_WEDGE] = "000 200 002 202 020 220 ",
    [WC_TILE_OUTER_CORNER] = "000 200 002 020 ",
    [WC_TILE_INNER_CORNER] = "000 200 002 202 020 220 022 ",
    [WC_TILE_SLAB] = "000 200 002 202 010 210 012 212 ",
};

static struct tile_tables tables;

/* ---- Orientations ---- */

static struct turn after(struct turn outer, struct turn inner)
{
    struct turn both;
    for (int k = 0; k < 3; k++) {
        both.from[k] = inner.from[outer.from[k]];
        both.sign[k] = (int8_t)(outer.sign[k] * inner.sign[outer.from[k]]);
    }
    return both;
}

/* A quarter turn about an axis, counter-clockwise from its high end, that many times. */
static struct turn quarters_about(int axis, int count)
{
    struct turn turn = {{0, 1, 2}, {1, 1, 1}};
    struct turn quarter = turn;
    quarter.from[(axis + 1) % 3] = (uint8_t)((axis + 2) % 3);
    quarter.from[(axis + 2) % 3] = (uint8_t)((axis + 1) % 3);
    quarter.sign[(axis + 1) % 3] = -1;
    while (count--)
        turn = after(quarter, turn);
    return turn;
}

/* As worldcache.h describes them. */
static void derive_orientations(void)
{
    static const struct {
        int axis, quarters;
    } tilts[] = {{0, 0}, {0, 2}, {2, 3}, {2, 1}, {0, 1}, {0, 3}};
    for (int i = 0; i < TILE_ORIENTATIONS; i++) {
        struct turn mirror = {{0, 1, 2}, {i < 24 ? 1 : -1, 1, 1}};
        struct turn tilt = quarters_about(tilts[i % 24 / 4].axis, tilts[i % 24 / 4].quarters);
        tables.turns[i] = after(tilt, after(quarters_about(1, i % 4), mirror));
    }
    for (int outer = 0; outer < TILE_ORIENTATIONS; outer++) {
        for (int inner = 0; inner < TILE_ORIENTATIONS; inner++) {
            struct turn both = after(tables.turns[outer], tables.turns[inner]);
            while (memcmp(&tables.turns[tables.compose[outer][inner]], &both, sizeof both) != 0)
                tables.compose[outer][inner]++;
        }
    }
}

static void derive_sub_blocks(int level, int orientation)
{
    const struct turn *turn = &tables.turns[orientation];
    int size = 1 << level;
    const int strides[3] = {1, size * size, size};
    for (int k = 0; k < 3; k++)
        for (int at = 0; at < size; at++)
            tables.sub_blocks[level][orientation][k][at] =
                (uint16_t)((turn->sign[k] > 0 ? at : size - 1 - at) * strides[turn->from[k]]);
}

/* ---- Shapes ---- */

static void derive_normals(void)
{
    for (int i = 0; i < TILE_NORMALS; i++) {
        struct normal *normal = &tables.normals[i];
        *normal = (struct normal){.direction = {(int8_t)(i % 3 - 1), (int8_t)(i / 3 % 3 - 1), (int8_t)(i / 9 - 1)}};
        while (normal->w < 2 && !normal->direction[normal->w])
            normal->w++;
        normal->u = (normal->w + 1) % 3;
        normal->v = (normal->w + 2) % 3;
    }
    for (int side = 0; side < TILE_SIDES; side++)
        tables.neighbours[side][side / 2] = side % 2 ? 1 : -1;
}

/* A point well inside one of a cover's sixteen triangles, in sixteenths of the block. */
static void sample_of(int bit, int *u, int *v)
{
    static const int offsets[4][2] = {
        [COVER_LOW_V] = {4, 1}, [COVER_HIGH_U] = {7, 4}, [COVER_HIGH_V] = {4, 7}, [COVER_LOW_U] = {1, 4}};
    *u = 8 * (bit / 4 % 2) + offsets[bit % 4][0];
    *v = 8 * (bit / 8) + offsets[bit % 4][1];
}

static uint16_t cover_of(const struct trapezoid *outline)
{
    unsigned cover = 0;
    int height = outline->top - outline->bottom;
    for (int bit = 0; bit < 16; bit++) {
        int u, v;
        sample_of(bit, &u, &v);
        int rise = v - 8 * outline->bottom;
        bool inside = rise > 0 && rise < 8 * height &&
                      u > 8 * outline->left[0] + rise * (outline->left[1] - outline->left[0]) / height &&
                      u < 8 * outline->right[0] + rise * (outline->right[1] - outline->right[0]) / height;
        cover |= (unsigned)inside << bit;
    }
    return (uint16_t)cover;
}

static void derive_finer_covers(void)
{
    for (int bit = 0; bit < 16; bit++) {
        int u, v;
        sample_of(bit, &u, &v);
        int triangle = v < u ? (u + v < 16 ? COVER_LOW_V : COVER_HIGH_U) : (u + v < 16 ? COVER_LOW_U : COVER_HIGH_V);
        for (int quarter = 0; quarter < 16; quarter++)
            tables.finer_covers[quarter] |= (uint16_t)((quarter >> triangle & 1) << bit);
    }
}

static int product(const struct normal *normal, const int point[3])
{
    return normal->direction[0] * point[0] + normal->direction[1] * point[1] + normal->direction[2] * point[2];
}

/* The corners that lie farthest along the normal. False where they make only an edge or a point. */
static bool find_face(struct face *face, int corners[][3], size_t count)
{
    const struct normal *normal = &tables.normals[face->normal];
    struct trapezoid *outline = &face->outline;
    *outline = (struct trapezoid){2, 0, {2, 2}, {0, 0}};
    face->plane = INT8_MIN;
    for (size_t i = 0; i < count; i++)
        face->plane = (int8_t)(product(normal, corners[i]) > face->plane ? product(normal, corners[i]) : face->plane);
    size_t on_plane = 0;
    for (size_t i = 0; i < count; i++) {
        if (product(normal, corners[i]) != face->plane)
            continue;
        on_plane++;
        outline->bottom = corners[i][normal->v] < outline->bottom ? corners[i][normal->v] : outline->bottom;
        outline->top = corners[i][normal->v] > outline->top ? corners[i][normal->v] : outline->top;
    }
    for (size_t i = 0; i < count; i++) {
        int end = corners[i][normal->v] == outline->top;
        int u = corners[i][normal->u];
        if (product(normal, corners[i]) == face->plane) {
            outline->left[end] = u < outline->left[end] ? u : outline->left[end];
            outline->right[end] = u > outline->right[end] ? u : outline->right[end];
        }
    }
    return on_plane >= 3;
}

static void derive_shape(struct oriented_shape *shape, const char *text, const struct turn *turn)
{
    int corners[8][3];
    size_t count = strlen(text) / 4;
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++)
            corners[i][k] = 1 + turn->sign[k] * (text[4 * i + turn->from[k]] - '1');
    for (int i = 0; i < TILE_NORMALS; i++) {
        const struct normal *normal = &tables.normals[i];
        struct face face = {.normal = (uint8_t)i, .side = NO_SIDE};
        if (!normal->direction[normal->w] || !find_face(&face, corners, count))
            continue;
        bool is_high = normal->direction[normal->w] > 0;
        if (!normal->direction[normal->u] && !normal->direction[normal->v] && face.plane == 2 * is_high) {
            face.side = (uint8_t)(2 * normal->w + is_high);
            shape->covers[face.side] = cover_of(&face.outline);
        }
        shape->faces[face.side] = face;
        shape->sides |= 1u << face.side;
    }
}

static void derive(void)
{
    derive_orientations();
    derive_normals();
    derive_finer_covers();
    for (int orientation = 0; orientation < TILE_ORIENTATIONS; orientation++) {
        for (int level = 0; level <= TILE_MAX_LEVEL; level++)
            derive_sub_blocks(level, orientation);
        for (int shape = 0; shape < TILE_SHAPES; shape++)
            derive_shape(&tables.shapes[shape][orientation], shape_corners[shape], &tables.turns[orientation]);
    }
}

const struct tile_tables *tile_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive);
    return &tables;
}
