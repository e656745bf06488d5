/* A surveyed chunk's ground and water, as meshes. */
#include "land/chunk.h"

#include "geometry/bounds.h"
#include "land/maths.h"
#include "land/pattern.h"
#include "land/textures.h"

static inline void write_three(float *array, size_t index, const float values[3])
{
    array[3 * index] = values[0];
    array[3 * index + 1] = values[1];
    array[3 * index + 2] = values[2];
}

static inline void write_vertex(const struct mesh_arrays *out, size_t index, const float position[3],
                                const float normal[3], const float colour[3])
{
    write_three(out->attributes[WC_POSITIONS], index, position);
    if (out->attributes[WC_NORMALS])
        write_three(out->attributes[WC_NORMALS], index, normal);
    if (out->attributes[WC_COLORS])
        write_three(out->attributes[WC_COLORS], index, colour);
    for (size_t k = 0; k < 2 && out->attributes[WC_UVS]; k++)
        out->attributes[WC_UVS][2 * index + k] = position[2 * k] / TEXTURE_M;
}

/* Also chooses the texture of the quad that starts at each vertex. */
static void write_row(const struct chunk *chunk, const struct land *land, const struct library *library, int row,
                      const struct mesh_arrays *out, uint8_t *choices)
{
    struct rect rect = chunk_rect(chunk->place);
    const size_t first = (size_t)row * CHUNK_POINTS;
    const int level = (int)chunk->place.level;
    const struct site *sites = chunk->sites + first;
    float patches[CHUNK_POINTS + LANES] = {0};
    struct ground_look looks[CHUNK_POINTS];
    pattern_ground_cover(land, (int64_t)rect.min[0], (int64_t)rect.min[1] + (row << level), 1 << level, CHUNK_POINTS,
                         patches);
    palette_ground(chunk->ground_textures, sites, patches, CHUNK_POINTS, looks);
    for (int i = 0; i < CHUNK_POINTS; i++) {
        lanes tint = {looks[i].colour[0], looks[i].colour[1], looks[i].colour[2]};
        tint = library->ground_is_tinted ? lanes_lesser(tint * (1 / TEXTURE_MEAN), lanes_all(1)) : lanes_all(1);
        write_vertex(out, first + (size_t)i, (float[]){(float)(i << level), sites[i].height, (float)(row << level)},
                     sites[i].normal, (float[]){tint[0], tint[1], tint[2]});
        choices[first + (size_t)i] = looks[i].texture;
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

static void start_ranges(const struct chunk *chunk, const uint8_t *choices, struct ground_range ranges[TEXTURES_IN_SET])
{
    uint32_t quads[TEXTURES_IN_SET] = {0};
    for (int row = 0; row < CHUNK_QUADS; row++)
        for (int column = 0; column < CHUNK_QUADS; column++)
            quads[choices[row * CHUNK_POINTS + column]]++;
    for (int side = 0; side < CHUNK_SIDES; side++)
        for (int step = 0; step < CHUNK_QUADS && chunk->skirts_m[side] > 0; step++)
            quads[choices[chunk_side_vertex(side, step)]]++;
    for (uint32_t n = 0, first = 0; n < TEXTURES_IN_SET; first += 6 * quads[n++])
        ranges[n] = (struct ground_range){first, 0};
}

void chunk_ground_mesh(const struct chunk *chunk, const struct land *land, const struct library *library,
                       const struct mesh_arrays *out, struct ground_range ranges[TEXTURES_IN_SET], float bounds[6])
{
    uint8_t choices[CHUNK_VERTICES];
    for (int row = 0; row < CHUNK_POINTS; row++)
        write_row(chunk, land, library, row, out, choices);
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
    bounds_add_points(bounds, out->attributes[WC_POSITIONS], chunk->vertex_count);
}

/* A fan whose rim has a vertex wherever a neighbour of any level has one, since water can hide no skirt. */
void chunk_water_mesh(const struct chunk *chunk, const struct land *land, const struct mesh_arrays *out,
                      float bounds[6])
{
    uint32_t rim = chunk->water_vertex_count - 1, steps = rim / CHUNK_SIDES;
    float side_m = (float)(steps * CHUNK_QUADS), y = land->settings->sea_level_m;
    const float up[3] = {0, 1, 0};
    float position[3] = {side_m / 2, y, side_m / 2};
    write_vertex(out, rim, position, up, palette_water);
    for (uint32_t side = 0, i = 0; side < CHUNK_SIDES; side++) {
        for (uint32_t step = 0; step < steps; step++, i++) {
            float on_m = (float)(step * CHUNK_QUADS);
            position[0] = (float[]){0, on_m, side_m, side_m - on_m}[side];
            position[2] = (float[]){on_m, side_m, side_m - on_m, 0}[side];
            write_vertex(out, i, position, up, palette_water);
            memcpy(out->indices + (size_t)3 * i, (uint32_t[]){rim, i, i + 1 < rim ? i + 1 : 0},
                   3 * sizeof *out->indices);
        }
    }
    memcpy(bounds, (float[]){0, y, 0, side_m, y, side_m}, 6 * sizeof *bounds);
}
