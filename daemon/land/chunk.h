/* A chunk is a square of land, CHUNK_QUADS quads wide, with all that the patterns stand on it. At level 0 a quad is
 * 1 m wide, and each level up doubles that. A chunk depends on nothing but the land and its own place.
 *
 * A vertex's height, normal and colour depend only on where it is, so chunks agree wherever they share one, whatever
 * their levels. Skirts close what is left between. Pure; the caller owns the results. */
#ifndef LAND_CHUNK_H
#define LAND_CHUNK_H

#include "land/instances.h"
#include "land/palette.h"

enum {
    CHUNK_TOP_LEVEL = 7,
    CHUNK_VERTICES = CHUNK_POINTS * CHUNK_POINTS,
    CHUNK_SIDES = 4,
    GROUND_ATTRIBUTES = 1 << WC_POSITIONS | 1 << WC_NORMALS | 1 << WC_COLORS | 1 << WC_UVS,
};

struct chunk_place {
    int32_t i, j; /* along x and z, in chunks of its level */
    unsigned level;
};

static inline struct rect chunk_rect(struct chunk_place place)
{
    return rect_of_cell(place.i, place.j, CHUNK_QUADS << place.level);
}

/* Its meshes and instances are relative to the least corner of its rectangle, at a height of 0. */
struct chunk {
    struct chunk_place place;
    struct site sites[CHUNK_VERTICES];
    float heights[CHUNK_VERTICES];
    const enum ground_texture *ground_textures; /* the set of the biome that has most of it */
    float skirts_m[CHUNK_SIDES];                /* 0 for a side that needs none */
    uint32_t vertex_count, index_count;
    uint32_t water_vertex_count, water_index_count; /* 0 without water */
    instance_batches batches;
};

struct chunk *chunk_survey(const struct land *land, const struct library *library, struct chunk_place place);
/* Takes NULL. */
void chunk_free(struct chunk *chunk);

/* The index of a vertex along a side. The sides run round the chunk, counter-clockwise from above. */
static inline uint32_t chunk_side_vertex(int side, int step)
{
    int back = CHUNK_QUADS - step;
    int columns[] = {0, step, CHUNK_QUADS, back}, rows[] = {step, CHUNK_QUADS, back, 0};
    return (uint32_t)(rows[side] * CHUNK_POINTS + columns[side]);
}

/* Fills an empty list with what the patterns and shelters stand on a chunk. `sites` is a square grid over it,
 * `spacing_m` apart; a pattern whose cells are finer than that is thinned. `grids` has bit 1 << GRID_TREES and so on.
 */
void chunk_standings(const struct land *land, const struct rect *rect, const struct site *sites, int spacing_m,
                     uint32_t grids, standing_list *list);
/* Fills such a grid. */
void chunk_sites(const struct land *land, const struct rect *rect, int spacing_m, struct site *sites);

/* The ground's indices are one range for each texture of a set. */
struct ground_range {
    uint32_t first_index, index_count;
};

/* Each fills the arrays that `out` has, which are as long as the chunk's counts say. */
void chunk_ground_mesh(const struct chunk *chunk, const struct land *land, const struct library *library,
                       const struct mesh_arrays *out, struct ground_range ranges[TEXTURES_IN_SET], float bounds[6]);
void chunk_water_mesh(const struct chunk *chunk, const struct land *land, const struct mesh_arrays *out,
                      float bounds[6]);

#endif
