/* A surveyed chunk's ground and water, as meshes. */
#include "land/chunk.h"

#include "geometry/bounds.h"
#include "land/maths.h"
#include "land/pattern.h"
#include "land/tiles.h"

struct vertex {
    float position[3], normal[3], colour[3];
};

static inline void write_vertex(const struct mesh_arrays *out, size_t index, const struct vertex *vertex)
{
    float uv[2] = {vertex->position[0] / TILE_M, vertex->position[2] / TILE_M};
    memcpy(out->attributes[WC_POSITIONS] + 3 * index, vertex->position, sizeof vertex->position);
    if (out->attributes[WC_NORMALS])
        memcpy(out->attributes[WC_NORMALS] + 3 * index, vertex->normal, sizeof vertex->normal);
    if (out->attributes[WC_COLORS])
        memcpy(out->attributes[WC_COLORS] + 3 * index, vertex->colour, sizeof vertex->colour);
    if (out->attributes[WC_UVS])
        memcpy(out->attributes[WC_UVS] + 2 * index, uv, sizeof uv);
}

/* Also chooses the tile of the quad that starts at each vertex. */
static void write_grid(const struct chunk *chunk, const struct land *land, const struct library *library,
                       const struct mesh_arrays *out, uint8_t *choices)
{
    struct rect rect = chunk_rect(chunk->place);
    for (int i = 0; i < CHUNK_VERTICES; i++) {
        const struct site *site = &chunk->sites[i];
        int x = (i % CHUNK_POINTS) << chunk->place.level, z = (i / CHUNK_POINTS) << chunk->place.level;
        float patch = pattern_ground_cover(land, (int64_t)rect.min[0] + x, (int64_t)rect.min[1] + z);
        struct vertex vertex = {{(float)x, site->height, (float)z}, .colour = {1, 1, 1}};
        memcpy(vertex.normal, site->normal, sizeof vertex.normal);
        if (library->ground_is_tinted) {
            palette_ground(site, patch, vertex.colour);
            for (int k = 0; k < 3; k++)
                vertex.colour[k] = lesser(vertex.colour[k] * (1 / TILE_MEAN), 1);
        }
        write_vertex(out, (size_t)i, &vertex);
        choices[i] = (uint8_t)palette_choose(chunk->tiles, site, patch);
    }
}

static void hang_vertex(const struct mesh_arrays *out, size_t index, size_t from, float depth_m)
{
    for (int attribute = 0; attribute <= WC_UVS; attribute++) {
        size_t width = attribute_widths[attribute];
        if (out->attributes[attribute])
            memcpy(out->attributes[attribute] + width * index, out->attributes[attribute] + width * from,
                   width * sizeof(float));
    }
    out->attributes[WC_POSITIONS][3 * index + 1] -= depth_m;
}

/* The corners run counter-clockwise, and the cut is from the first to the third. */
static inline void write_quad(uint32_t *indices, struct ground_range *range, const uint32_t corners[4])
{
    uint32_t triangles[] = {corners[0], corners[1], corners[2], corners[0], corners[2], corners[3]};
    memcpy(indices + range->first_index + range->index_count, triangles, sizeof triangles);
    range->index_count += COUNT_OF(triangles);
}

static void start_ranges(const struct chunk *chunk, const uint8_t *choices, struct ground_range ranges[TILES_IN_SET])
{
    uint32_t quads[TILES_IN_SET] = {0};
    for (int row = 0; row < CHUNK_QUADS; row++)
        for (int column = 0; column < CHUNK_QUADS; column++)
            quads[choices[row * CHUNK_POINTS + column]]++;
    for (int side = 0; side < CHUNK_SIDES; side++)
        for (int step = 0; step < CHUNK_QUADS && chunk->skirts_m[side] > 0; step++)
            quads[choices[chunk_side_vertex(side, step)]]++;
    for (uint32_t n = 0, first = 0; n < TILES_IN_SET; first += 6 * quads[n++])
        ranges[n] = (struct ground_range){first, 0};
}

void chunk_ground_mesh(const struct chunk *chunk, const struct land *land, const struct library *library,
                       const struct mesh_arrays *out, struct ground_range ranges[TILES_IN_SET], float bounds[6])
{
    uint8_t choices[CHUNK_VERTICES];
    write_grid(chunk, land, library, out, choices);
    start_ranges(chunk, choices, ranges);
    for (uint32_t row = 0; row < CHUNK_QUADS; row++)
        for (uint32_t i = row * CHUNK_POINTS; i < row * CHUNK_POINTS + CHUNK_QUADS; i++)
            write_quad(out->indices, &ranges[choices[i]],
                       (uint32_t[]){i, i + CHUNK_POINTS, i + CHUNK_POINTS + 1, i + 1});

    uint32_t hem = CHUNK_VERTICES;
    for (int side = 0; side < CHUNK_SIDES; side++) {
        for (int step = 0; step <= CHUNK_QUADS && chunk->skirts_m[side] > 0; step++, hem++) {
            uint32_t top = chunk_side_vertex(side, step);
            hang_vertex(out, hem, top, chunk->skirts_m[side]);
            if (step < CHUNK_QUADS)
                write_quad(out->indices, &ranges[choices[top]],
                           (uint32_t[]){top, hem, hem + 1, chunk_side_vertex(side, step + 1)});
        }
    }
    bounds_clear(bounds);
    for (size_t i = 0; i < chunk->vertex_count; i++)
        bounds_add_point(bounds, out->attributes[WC_POSITIONS] + 3 * i);
}

/* A fan whose rim has a vertex wherever a neighbour of any level has one, since water can hide no skirt. */
void chunk_water_mesh(const struct chunk *chunk, const struct land *land, const struct mesh_arrays *out,
                      float bounds[6])
{
    uint32_t rim = chunk->water_vertex_count - 1, steps = rim / CHUNK_SIDES;
    float side_m = (float)(steps * CHUNK_QUADS), y = land->settings->sea_level_m;
    struct vertex vertex = {{side_m / 2, y, side_m / 2}, {0, 1, 0}, {0}};
    memcpy(vertex.colour, palette_water, sizeof vertex.colour);
    write_vertex(out, rim, &vertex);
    for (uint32_t side = 0, i = 0; side < CHUNK_SIDES; side++) {
        for (uint32_t step = 0; step < steps; step++, i++) {
            float on_m = (float)(step * CHUNK_QUADS);
            vertex.position[0] = (float[]){0, on_m, side_m, side_m - on_m}[side];
            vertex.position[2] = (float[]){on_m, side_m, side_m - on_m, 0}[side];
            write_vertex(out, i, &vertex);
            memcpy(out->indices + (size_t)3 * i, (uint32_t[]){rim, i, i + 1 < rim ? i + 1 : 0},
                   3 * sizeof *out->indices);
        }
    }
    memcpy(bounds, (float[]){0, y, 0, side_m, y, side_m}, 6 * sizeof *bounds);
}
