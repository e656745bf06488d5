#include "tiles/stitch.h"

enum {
    MOST_LATTICE_POINTS = 1 << 22
};

/* A vertex, all of whose numbers are worked on at once. */
typedef int32_t lanes __attribute__((vector_size(sizeof(struct tile_vertex))));

/* A set of points, by keys: a bit for each point that there could be, if those are few.
 * In the map, two points with one key would only add a point to an edge that does not need it. */
struct point_set {
    uint64_t strides[2];
    unsigned shift;
    uint64_t first_key;
    uint8_t *bits;
    struct map map;
};

struct stitcher {
    lanes low, high; /* the box's border, or where no point is */
    const struct tile_grid *grid;
    struct point_set corners;
    int32_t grain;      /* every corner lies on a multiple, and so does every point that the border needs */
    int32_t sure_grain; /* the border needs every multiple */
};

static inline lanes lanes_of(const struct tile_vertex *vertex)
{
    lanes all;
    memcpy(&all, vertex, sizeof all);
    return all;
}

static lanes lanes_of_place(const int32_t place[3])
{
    return (lanes){place[0], place[1], place[2]} * TILE_UNITS;
}

static inline uint64_t key_of(const struct point_set *set, lanes point)
{
    point >>= set->shift;
    return (uint64_t)point[0] * set->strides[0] + (uint64_t)point[1] * set->strides[1] + (uint64_t)point[2];
}

/* `box` holds them, or is NULL. */
static struct point_set set_of_corners(const tile_vertices *corners, const struct tile_box *box, int32_t grain)
{
    struct point_set set = {.strides = {0x9E3779B97F4A7C15u, 0xC2B2AE3D27D4EB4Fu},
                            .shift = (unsigned)__builtin_ctz((unsigned)grain)};
    uint64_t side = box ? ((uint64_t)(box->high[0] - box->low[0]) * TILE_UNITS >> set.shift) + 1 : 0;
    if (box && side * side * side <= MOST_LATTICE_POINTS) {
        set.strides[0] = side * side;
        set.strides[1] = side;
        set.first_key = key_of(&set, lanes_of_place(box->low));
        set.bits = memory_new(side * side * side / 8 + 1, 1);
    }
    struct map map = {0};
    VECTOR_EACH (corner, corners) {
        uint64_t key = key_of(&set, lanes_of(corner)) - set.first_key;
        if (set.bits)
            set.bits[key / 8] |= 1 << key % 8;
        else
            map_put_number(&map, key, 1);
    }
    set.map = map;
    return set;
}

static inline bool set_has(const struct point_set *set, lanes point)
{
    uint64_t key = key_of(set, point) - set->first_key;
    return set->bits ? set->bits[key / 8] >> key % 8 & 1 : map_get_number(&set->map, key);
}

static int32_t grain_in(const struct tile_grid *grid, const struct tile_box *box)
{
    unsigned grain = TILE_UNITS;
    TILE_BOX_EACH (at, box) {
        wc_tile tile = grid_at(grid, at[0], at[1], at[2]);
        if (tile.shape >= WC_TILE_SLAB)
            grain = (unsigned)min_u64(grain, palette_grain(grid->palette, tile));
    }
    return (int32_t)grain;
}

static bool is_on_touching_grain(const struct tile_grid *grid, lanes point)
{
    struct tile_box touching;
    for (int k = 0; k < 3; k++) {
        touching.low[k] = point[k] / TILE_UNITS - (point[k] % TILE_UNITS == 0);
        touching.high[k] = point[k] / TILE_UNITS + 1;
    }
    return (point[0] | point[1] | point[2]) % grain_in(grid, &touching) == 0;
}

static inline bool border_needs(const struct stitcher *stitcher, lanes point)
{
    return !((point[0] | point[1] | point[2]) & (stitcher->sure_grain - 1)) ||
           is_on_touching_grain(stitcher->grid, point);
}

static inline void add_edge(const struct stitcher *stitcher, tile_vertices *out, lanes from, lanes to)
{
    lanes way = (to < from) - (to > from), lengths = ((to - from) ^ (to < from)) - (to < from);
    /* It goes equally far along each axis that it moves on. */
    size_t steps = (size_t)(lengths[0] | lengths[1] | lengths[2]) >> stitcher->corners.shift;
    if (out->count + steps > out->capacity)
        VECTOR_RESERVE(out, out->count + steps);
    lanes in_border = (to == from) & ((from == stitcher->low) | (from == stitcher->high));
    bool is_on_border = in_border[0] | in_border[1] | in_border[2];
    struct tile_vertex *next = out->items + out->count;
    memcpy(next++, &from, sizeof from);
    for (lanes step = way * stitcher->grain; --steps;) {
        from += step;
        memcpy(next, &from, sizeof from);
        next += is_on_border ? border_needs(stitcher, from) : set_has(&stitcher->corners, from);
    }
    out->count = (size_t)(next - out->items);
}

static struct stitcher stitcher_for(const tile_vertices *corners, const struct tile_grid *grid,
                                    const struct tile_box *box)
{
    struct stitcher stitcher = {.low = (lanes){0} + INT32_MIN, .high = (lanes){0} + INT32_MIN, .grid = grid};
    lanes bits = {TILE_UNITS};
    if (grid) {
        struct tile_box surroundings = tile_box_grown(*box);
        bits[0] = grain_in(grid, &surroundings);
        stitcher.low = lanes_of_place(box->low);
        stitcher.high = lanes_of_place(box->high);
        stitcher.sure_grain = tile_box_volume(box) == 1 ? grain_in(grid, box) : TILE_UNITS;
    }
    VECTOR_EACH (corner, corners)
        bits |= lanes_of(corner);
    stitcher.grain = 1 << __builtin_ctz((unsigned)(bits[0] | bits[1] | bits[2]));
    stitcher.corners = set_of_corners(corners, box, stitcher.grain);
    return stitcher;
}

static void stitch_to(struct tile_surface *surface, const tile_vertices *all_corners, const struct tile_grid *grid,
                      const struct tile_box *box)
{
    if (!surface->points.count)
        return;
    struct stitcher stitcher = stitcher_for(all_corners, grid, box);
    tile_vertices out = {0};
    VECTOR_RESERVE(&out, 3 * surface->points.count / 2);
    VECTOR_EACH (polygon, &surface->polygons) {
        const struct tile_vertex *corners = surface->points.items + polygon->first_point;
        polygon->first_point = (uint32_t)out.count;
        for (uint32_t i = 0, count = polygon->point_count; i < count; i++)
            add_edge(&stitcher, &out, lanes_of(&corners[i]), lanes_of(&corners[(i + 1) * (i + 1 < count)]));
        polygon->point_count = (uint32_t)out.count - polygon->first_point;
    }
    VECTOR_FREE(&surface->points);
    surface->points = out;
    free(stitcher.corners.bits);
    map_free(&stitcher.corners.map);
}

void stitch(struct tile_surface *surface, const struct tile_grid *grid, const struct tile_box *box)
{
    stitch_to(surface, &surface->points, grid, box);
}

void stitch_beside(struct tile_surface *surface, tile_vertices *corners)
{
    VECTOR_EACH (corner, &surface->points)
        VECTOR_PUSH(corners, *corner);
    stitch_to(surface, corners, NULL, NULL);
}

static inline bool are_in_line(unsigned u, unsigned v, const struct tile_vertex *a, const struct tile_vertex *b,
                               const struct tile_vertex *c)
{
    return ((int64_t)b->point.at[u] - a->point.at[u]) * ((int64_t)c->point.at[v] - a->point.at[v]) ==
           ((int64_t)b->point.at[v] - a->point.at[v]) * ((int64_t)c->point.at[u] - a->point.at[u]);
}

/* Zigzags in from the first point. A step is taken from the other side where it would have no area, or leave none. */
void triangulate(const struct tile_vertex *points, uint32_t count, uint32_t first_index, uint32_t *indices)
{
    const unsigned u = tile_tables()->normals[points->normal].u, v = (u + 1) % 3;
    uint32_t low = 0, high = count - 1;
    for (bool is_low = true; high - low > 2; is_low = !is_low, indices += 3) {
        uint32_t next = is_low ? low + 1 : high - 1, other = is_low ? high : low;
        /* What is left is convex, so it is all one line when its first two points and its last are in line. */
        bool is_flat = are_in_line(u, v, &points[low], &points[next], &points[high]);
        bool leaves_flat = are_in_line(u, v, &points[next], &points[is_low ? next + 1 : next - 1], &points[other]);
        is_low ^= is_flat | leaves_flat;
        indices[0] = first_index + low;
        indices[2] = first_index + high;
        low += is_low;
        high -= !is_low;
        indices[1] = first_index + (is_low ? low : high);
    }
    for (uint32_t i = 0; i < 3; i++)
        indices[i] = first_index + low + i;
}
