/* tiles: structures built from 1 m tiles, and their meshes. All of it is pure, and works in whole numbers until a mesh
 * is written, so every vertex is exact. Callers own what it makes, and threads may share whatever is passed as const.
 *
 * This header is what a tile is. */
#ifndef TILES_TILE_H
#define TILES_TILE_H

#include "base/box.h"
#include "base/error.h"
#include "worldcache.h"

enum {
    TILE_UNITS = 64, /* to a metre: a quarter of the finest sub-block, which clipping needs */
    TILE_SHAPES = WC_TILE_SLAB + 1,
    TILE_ORIENTATIONS = 48,
    TILE_MATERIALS = WC_TILE_MATERIALS,
    TILE_MAX_LEVEL = 4, /* a composite has 1 << level sub-blocks along each edge */
};

/* From `low` up to, and not including, `high`. */
struct tile_box {
    int32_t low[3], high[3];
};

static inline uint64_t tile_box_volume(const struct tile_box *box)
{
    uint64_t volume = 1;
    for (int k = 0; k < 3; k++) {
        uint64_t length = box->high[k] > box->low[k] ? (uint64_t)((int64_t)box->high[k] - box->low[k]) : 0;
        volume = length && volume > UINT64_MAX / length ? UINT64_MAX : volume * length;
    }
    return volume;
}

static inline struct tile_box tile_box_overlap(struct tile_box a, const struct tile_box *b)
{
    for (int k = 0; k < 3; k++) {
        a.low[k] = a.low[k] > b->low[k] ? a.low[k] : b->low[k];
        a.high[k] = a.high[k] < b->high[k] ? a.high[k] : b->high[k];
    }
    return a;
}

static inline struct box tile_box_in_space(const struct tile_box *box)
{
    return (struct box){{box->low[0], box->low[1], box->low[2]}, {box->high[0], box->high[1], box->high[2]}};
}

static inline struct tile_box tile_box_moved(struct tile_box box, const int32_t way[3], int32_t times)
{
    for (int k = 0; k < 3; k++) {
        box.low[k] += way[k] * times;
        box.high[k] += way[k] * times;
    }
    return box;
}

/* With the tiles that touch it. */
static inline struct tile_box tile_box_grown(struct tile_box box)
{
    for (int k = 0; k < 3; k++) {
        box.low[k]--;
        box.high[k]++;
    }
    return box;
}

/* Where a place in the box lies in an array of it: x runs fastest, then z, then y. */
static inline size_t tile_box_index(const struct tile_box *box, int32_t x, int32_t y, int32_t z)
{
    size_t row = (size_t)(y - box->low[1]) * (size_t)(box->high[2] - box->low[2]) + (size_t)(z - box->low[2]);
    return row * (size_t)(box->high[0] - box->low[0]) + (size_t)(x - box->low[0]);
}

/* Runs its body for each place `at` in the box, in that order. */
#define TILE_BOX_EACH(at, box)                                                                               \
    for (int32_t at[3] = {(box)->low[0], (box)->low[1], (box)->low[2]}, at##_any = tile_box_volume(box) > 0; \
         at##_any && at[1] < (box)->high[1]; tile_box_step(box, at))

static inline void tile_box_step(const struct tile_box *box, int32_t at[3])
{
    if (++at[0] < box->high[0])
        return;
    at[0] = box->low[0];
    if (++at[2] < box->high[2])
        return;
    at[2] = box->low[2];
    at[1]++;
}

static inline uint32_t tile_bits(wc_tile tile)
{
    return tile.shape | (uint32_t)tile.orientation << 16 | (uint32_t)tile.material << 24;
}

static inline bool tile_is_composite(wc_tile tile)
{
    return tile.shape >= WC_TILE_FIRST_COMPOSITE;
}

/* Without what has no meaning for its shape, so that equal tiles have equal bits. */
static inline wc_tile tile_plain(wc_tile tile)
{
    return (wc_tile){tile.shape, tile.shape ? tile.orientation : 0,
                     tile.shape && !tile_is_composite(tile) ? tile.material : 0};
}

/* By WC_TILE_EMPTY and the rest. */
extern const char *const tile_shape_names[TILE_SHAPES + 1];

#endif
