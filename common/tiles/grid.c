#include "tiles/grid.h"

#include <assert.h>

#include "base/hash.h"

enum {
    PART_WEIGHT = CHUNK_TILES * 3 / 2
};

const float tile_level_errors_m[TILE_LEVELS] = {0, 1, 4};

struct tile_grid *grid_new(const struct tile_chunk *const around[CHUNK_AROUND], const struct tile_palette *palette)
{
    struct tile_grid *grid = NEW(struct tile_grid);
    grid->palette = palette;
    for (int i = 0; i < CHUNK_AROUND; i++) {
        const int32_t way[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        struct tile_box box = tile_box_moved(tile_box_grown(whole_chunk), way, -CHUNK_SIDE);
        if (around[i] && around[i]->hashes[CHUNK_AROUND - 1 - i])
            chunk_unpack(around[i], &box, grid->tiles);
    }
    for (size_t i = 0; i < COUNT_OF(grid->tiles); i++)
        if (tile_is_composite(grid->tiles[i]) && !palette_composite(palette, grid->tiles[i]))
            grid->tiles[i] = (wc_tile){0};
    return grid;
}

static void add_coarse_run(struct tile_grid *grid, struct tile_box run, wc_tile tile, int32_t scale)
{
    const struct composite *composite = palette_composite(grid->palette, tile);
    if (composite ? composite->is_empty : tile_is_composite(tile))
        return;
    uint8_t material = composite ? composite->material : tile.material;
    struct tile_box all = tile_box_grown(whole_chunk);
    for (int32_t x = run.low[0] / scale; x * scale < run.high[0]; x++) {
        wc_tile *cube = &grid->tiles[tile_box_index(&all, x, run.low[1] / scale, run.low[2] / scale)];
        /* The highest tile gives the material, since that is what shows from afar; but a clear one hides nothing. */
        if (!(cube->shape && grid->palette->is_clear[material]))
            *cube = (wc_tile){WC_TILE_CUBE, 0, material};
    }
}

/* `corner` is the node's, in chunks. */
static void add_coarse(struct tile_grid *grid, const struct octree_node *node, const int32_t corner[3], int32_t scale)
{
    for (uint32_t i = 0; node->chunk && i < node->chunk->run_count; i++) {
        struct tile_run run = node->chunk->runs[i];
        add_coarse_run(grid, tile_box_moved(tile_run_box(run), corner, CHUNK_SIDE), run.tile, scale);
    }
    for (int i = 0; i < 8; i++) {
        int32_t half = (1 << node->level) / 2;
        const int32_t child[3] = {corner[0] + i % 2 * half, corner[1] + i / 2 % 2 * half, corner[2] + i / 4 * half};
        if (node->children[i])
            add_coarse(grid, node->children[i], child, scale);
    }
}

struct tile_grid *grid_new_coarse(const struct octree_node *node, int32_t scale, const struct tile_palette *palette)
{
    assert(scale >= 1 << node->level && scale <= CHUNK_SIDE);
    struct tile_grid *grid = NEW(struct tile_grid);
    grid->palette = palette;
    add_coarse(grid, node, (const int32_t[]){0, 0, 0}, scale);
    return grid;
}

uint64_t grid_part_hash(const struct tile_grid *grid, const struct tile_part *part)
{
    const struct tile_box *box = &part->box;
    uint64_t hash = hash_bytes(part->portion, box, sizeof *box);
    struct tile_box all = part->portion == PORTION_CORE ? *box : tile_box_grown(*box);
    TILE_BOX_EACH (at, &all) {
        wc_tile tile = grid_at(grid, at[0], at[1], at[2]);
        if (!tile.shape)
            continue;
        int32_t inside[3];
        int axes_out = 0;
        for (int k = 0; k < 3; k++) {
            inside[k] = at[k] + (at[k] < box->low[k]) - (at[k] == box->high[k]);
            axes_out += inside[k] != at[k];
        }
        const struct composite *composite = palette_composite(grid->palette, tile);
        uint64_t word = composite ? composite->hash + tile.orientation : tile_bits(tile);
        /* A tile that touches along an edge only adds corners to that edge, and only if it is the finer. */
        if (axes_out > 1) {
            word = palette_grain(grid->palette, tile);
            if (axes_out > 2 || word >= palette_grain(grid->palette, grid_at(grid, inside[0], inside[1], inside[2])))
                continue;
        }
        hash = hash_number(hash + tile_box_index(&all, at[0], at[1], at[2]), word);
    }
    return hash;
}

static void add_part(const struct tile_grid *grid, struct tile_box box, enum portion portion, tile_parts *parts)
{
    struct tile_part part = {.box = box, .portion = portion};
    part.hash = grid_part_hash(grid, &part);
    VECTOR_PUSH(parts, part);
}

static void divide(const struct tile_grid *grid, struct tile_box box, tile_parts *parts)
{
    uint64_t weight = 0;
    bool has_intricate = false;
    TILE_BOX_EACH (at, &box) {
        wc_tile tile = grid_at(grid, at[0], at[1], at[2]);
        const struct composite *composite = palette_composite(grid->palette, tile);
        weight += tile.shape ? palette_weight(grid->palette, tile) : 0;
        has_intricate |= composite && composite->is_intricate;
    }
    int32_t half = (box.high[0] - box.low[0]) / 2;
    bool divides = half && (has_intricate || weight > PART_WEIGHT);
    if (!divides && has_intricate)
        add_part(grid, box, PORTION_CORE, parts);
    if (!divides && weight)
        add_part(grid, box, has_intricate ? PORTION_SKIN : PORTION_ALL, parts);
    for (int i = 0; divides && i < 8; i++) {
        struct tile_box eighth;
        for (int k = 0; k < 3; k++) {
            eighth.low[k] = box.low[k] + (i >> k & 1) * half;
            eighth.high[k] = eighth.low[k] + half;
        }
        divide(grid, eighth, parts);
    }
}

tile_parts grid_parts(const struct tile_grid *grid)
{
    tile_parts parts = {0};
    divide(grid, whole_chunk, &parts);
    return parts;
}
