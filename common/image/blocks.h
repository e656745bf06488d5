/* The block-compressed formats, each named by its number: 1 for BC1. Texels are rows of red, green, blue and alpha, and
 * a side need not be a multiple of 4. Pure. */
#ifndef IMAGE_BLOCKS_H
#define IMAGE_BLOCKS_H

#include "base/base.h"

static inline bool bc_is_known(uint32_t format)
{
    return (format >= 1 && format <= 5) || format == 7;
}

static inline uint64_t bc_bytes(uint32_t format, uint32_t width, uint32_t height)
{
    return round_up(width, 4) * round_up(height, 4) / (format == 1 || format == 4 ? 2 : 1);
}

/* BC4 gives grey, and BC5 a blue of 0. */
void bc_decode(uint32_t format, const uint8_t *blocks, uint32_t width, uint32_t height, uint8_t *rgba);
/* To BC3 or BC5; or to BC1, from texels that are opaque. */
void bc_encode(uint32_t format, const uint8_t *rgba, uint32_t width, uint32_t height, uint8_t *blocks);

#endif
