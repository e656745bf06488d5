/* What a tile's numbers stand for: composites, and which materials hide what is behind them. Pure; the caller owns the
 * results. */
#ifndef TILES_PALETTE_H
#define TILES_PALETTE_H

#include "base/map.h"
#include "tiles/tile.h"

struct composite {
    uint64_t hash; /* of its blocks */
    uint32_t weight;
    uint8_t level;
    uint8_t grain;    /* in TILE_UNITS: every corner of it lies on a multiple */
    uint8_t material; /* that it has most of */
    bool is_empty;
    /* It has so many faces inside that they are meshed apart from those on its sides. Its grain is then the finest,
     * so that no neighbour adds a point to them. */
    bool is_intricate;
    wc_tile blocks[]; /* in the order of tile_box_index() */
};

/* `size` is the number of sub-blocks along an edge. For free(); NULL for a bad size or block. */
struct composite *composite_new(uint32_t size, const wc_tile *blocks, struct error *error);

static inline size_t composite_block_count(const struct composite *composite)
{
    return (size_t)1 << 3 * composite->level;
}

/* It does not own the composites. */
struct tile_palette {
    struct map composites; /* by shape number */
    bool is_clear[TILE_MATERIALS];
};

static inline const struct composite *palette_composite(const struct tile_palette *palette, wc_tile tile)
{
    return tile_is_composite(tile) ? map_get(&palette->composites, tile.shape) : NULL;
}

/* Refuses an orientation or shape that there cannot be. Whether a composite has been defined is not its concern. */
bool tile_check(wc_tile tile, struct error *error);
unsigned palette_grain(const struct tile_palette *palette, wc_tile tile);
/* About how long a tile takes to mesh, where a cube takes 1. */
uint32_t palette_weight(const struct tile_palette *palette, wc_tile tile);

#endif
