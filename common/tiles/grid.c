#include "tiles/grid.h"

#include "base/hash.h"

enum {
    PART_WEIGHT = CHUNK_TILES * 3 / 2
};

const float tile_level_errors_m[TILE_LEVELS] = {0, 1, 4};

const struct tile_box whole_chunk = {{0, 0, 0}, {CHUNK_SIDE, CHUNK_SIDE, CHUNK_SIDE}};

struct tile_grid *grid_new(struct tile_chunk *const around[CHUNK_AROUND], const struct palette *palette)
{
    struct tile_grid *grid = NEW(struct tile_grid);
    grid->palette = palette;
    struct tile_box box = tile_box_grown(around[CHUNK_ITSELF]->box);
    for (int i = 0; i < CHUNK_AROUND; i++)
        if (around[i] && around[i]->hashes[CHUNK_AROUND - 1 - i])
            chunk_unpack(around[i], &box, grid->tiles);
    for (size_t i = 0; i < COUNT_OF(grid->tiles); i++)
        if (tile_is_composite(grid->tiles[i]) && !palette_composite(palette, grid->tiles[i]))
            grid->tiles[i] = (wc_tile){0};
    return grid;
}

struct tile_grid *grid_new_coarse(const struct tile_chunk *chunk, unsigned level, const struct palette *palette)
{
    wc_tile *tiles = memory_new(CHUNK_TILES, sizeof *tiles);
    chunk_unpack(chunk, &chunk->box, tiles);
    struct tile_grid *grid = NEW(struct tile_grid);
    grid->palette = palette;
    struct tile_box all = tile_box_grown(whole_chunk);
    int32_t scale = (int32_t)tile_level_errors_m[level];
    TILE_BOX_EACH (at, &whole_chunk) {
        wc_tile tile = tiles[tile_box_index(&whole_chunk, at[0], at[1], at[2])];
        const struct composite *composite = palette_composite(palette, tile);
        uint8_t material = composite ? composite->material : tile.material;
        wc_tile *cube = &grid->tiles[tile_box_index(&all, at[0] / scale, at[1] / scale, at[2] / scale)];
        /* The highest tile gives the material, since that is what shows from afar; but a clear one hides nothing. */
        if ((composite ? !composite->is_empty : tile.shape && !tile_is_composite(tile)) &&
            !(cube->shape && palette->is_clear[material]))
            *cube = (wc_tile){WC_TILE_CUBE, 0, material};
    }
    free(tiles);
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
