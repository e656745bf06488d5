#include "tiles/stitch.h"

struct stitcher {
    const struct tile_grid *grid;
    const struct tile_box *box;
    struct map corners;
    int32_t grain; /* every corner lies on a multiple, and so does every point that the border needs */
};

/* Two points with one key would only add a point to an edge that does not need it. */
static uint64_t key_of(const struct tile_point *point)
{
    return (uint32_t)point->at[0] * 0x9E3779B97F4A7C15u + (uint32_t)point->at[1] * 0xC2B2AE3D27D4EB4Fu +
           (uint32_t)point->at[2];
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

static bool border_needs(const struct stitcher *stitcher, const struct tile_point *point)
{
    struct tile_box touching;
    bool is_on_border = false;
    for (int k = 0; k < 3; k++) {
        int32_t at = point->at[k];
        is_on_border |= at == stitcher->box->low[k] * TILE_UNITS || at == stitcher->box->high[k] * TILE_UNITS;
        touching.low[k] = at / TILE_UNITS - (at % TILE_UNITS == 0);
        touching.high[k] = at / TILE_UNITS + 1;
    }
    int32_t bits = point->at[0] | point->at[1] | point->at[2];
    return is_on_border && (bits % TILE_UNITS == 0 || bits % grain_in(stitcher->grid, &touching) == 0);
}

static void add_edge(const struct stitcher *stitcher, struct tile_surface *out, struct tile_point from,
                     const struct tile_point *to)
{
    int32_t step[3];
    int32_t length = 0;
    for (int k = 0; k < 3; k++) {
        int32_t difference = to->at[k] - from.at[k];
        step[k] = ((difference > 0) - (difference < 0)) * stitcher->grain;
        length = difference ? abs(difference) : length;
    }
    VECTOR_PUSH(&out->points, from);
    for (int32_t along = stitcher->grain; along < length; along += stitcher->grain) {
        for (int k = 0; k < 3; k++)
            from.at[k] += step[k];
        if (map_get_number(&stitcher->corners, key_of(&from)) || (stitcher->grid && border_needs(stitcher, &from)))
            VECTOR_PUSH(&out->points, from);
    }
}

void stitch(struct tile_surface *surface, const struct tile_grid *grid, const struct tile_box *box)
{
    struct stitcher stitcher = {.grid = grid, .box = box};
    struct tile_box surroundings = grid ? tile_box_grown(*box) : (struct tile_box){0};
    int32_t bits = grid && surface->points.count ? grain_in(grid, &surroundings) : TILE_UNITS;
    VECTOR_EACH (point, &surface->points) {
        map_put_number(&stitcher.corners, key_of(point), 1);
        bits |= point->at[0] | point->at[1] | point->at[2];
    }
    stitcher.grain = 1 << __builtin_ctz((unsigned)bits);

    struct tile_surface out = {0};
    VECTOR_RESERVE(&out.points, 2 * surface->points.count);
    VECTOR_EACH (polygon, &surface->polygons) {
        const struct tile_point *corners = surface->points.items + polygon->first_point;
        polygon->first_point = (uint32_t)out.points.count;
        for (uint32_t i = 0; i < polygon->point_count; i++)
            add_edge(&stitcher, &out, corners[i], &corners[i + 1 < polygon->point_count ? i + 1 : 0]);
        polygon->point_count = (uint32_t)out.points.count - polygon->first_point;
    }
    VECTOR_FREE(&surface->points);
    memcpy(&surface->points, &out.points, sizeof out.points);
    map_free(&stitcher.corners);
}

/* Twice that, as it looks down the normal's axis. */
static int64_t area_of(const struct normal *normal, const struct tile_point *a, const struct tile_point *b,
                       const struct tile_point *c)
{
    int64_t area = ((int64_t)b->at[normal->u] - a->at[normal->u]) * ((int64_t)c->at[normal->v] - a->at[normal->v]) -
                   ((int64_t)b->at[normal->v] - a->at[normal->v]) * ((int64_t)c->at[normal->u] - a->at[normal->u]);
    return area < 0 ? -area : area;
}

/* Zigzags in from the first point. A step is taken from the other side where it would have no area, or leave none. */
void triangulate(const struct tile_surface *surface, const struct tile_polygon *polygon, uint32_t *indices)
{
    const struct normal *normal = &tile_tables()->normals[polygon->normal];
    const struct tile_point *points = surface->points.items + polygon->first_point;
    int64_t area_left = 0;
    for (uint32_t i = 2; i < polygon->point_count; i++)
        area_left += area_of(normal, &points[0], &points[i - 1], &points[i]);
    bool is_low = false;
    for (uint32_t low = 0, high = polygon->point_count - 1; high - low > 1; indices += 3) {
        is_low = !is_low;
        int64_t area = area_of(normal, &points[low], &points[is_low ? low + 1 : high - 1], &points[high]);
        if (!area || (area == area_left && high - low > 2)) {
            is_low = !is_low;
            area = area_of(normal, &points[low], &points[is_low ? low + 1 : high - 1], &points[high]);
        }
        area_left -= area;
        indices[0] = low;
        indices[2] = high;
        indices[1] = is_low ? ++low : --high;
    }
}
