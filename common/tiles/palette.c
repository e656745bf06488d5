#include "tiles/palette.h"

#include "base/hash.h"
#include "base/memory.h"

enum {
    SLOPED_WEIGHT = 4, /* such a shape is seldom hidden, and seldom merges */
    INTRICATE_FACES = 2048,
};

static const struct tile_palette no_composites;

bool tile_check(wc_tile tile, struct error *error)
{
    if (tile.shape >= TILE_SHAPES && !tile_is_composite(tile))
        return FAIL(error, "there is no shape %u: built-in ones end at %d, and composites start at %d", tile.shape,
                    TILE_SHAPES - 1, WC_TILE_FIRST_COMPOSITE);
    return tile.orientation < TILE_ORIENTATIONS ||
           FAIL(error, "orientation %u is not from 0 to %d", tile.orientation, TILE_ORIENTATIONS - 1);
}

unsigned palette_grain(const struct tile_palette *palette, wc_tile tile)
{
    const struct composite *composite = palette_composite(palette, tile);
    return composite ? composite->grain : TILE_UNITS >> (tile.shape == WC_TILE_SLAB);
}

uint32_t palette_weight(const struct tile_palette *palette, wc_tile tile)
{
    const struct composite *composite = palette_composite(palette, tile);
    return composite ? composite->weight : tile.shape > WC_TILE_CUBE ? SLOPED_WEIGHT : tile.shape;
}

/* Roughly: between two blocks, each that is there has a face unless the other is a cube. */
static size_t inner_face_count(const struct composite *composite)
{
    size_t faces = 0;
    for (size_t i = 0; i < composite_block_count(composite); i++) {
        unsigned shape = composite->blocks[i].shape;
        faces += shape > WC_TILE_CUBE;
        for (unsigned shift = 0; shift < 3u * composite->level; shift += composite->level) {
            if ((i >> shift) % (1u << composite->level) == 0)
                continue;
            unsigned before = composite->blocks[i - (1u << shift)].shape;
            faces += (size_t)(shape && before != WC_TILE_CUBE) + (before && shape != WC_TILE_CUBE);
        }
    }
    return faces;
}

static void summarise(struct composite *composite)
{
    size_t count = composite_block_count(composite);
    uint32_t uses[TILE_MATERIALS] = {0};
    unsigned grain = TILE_UNITS;
    composite->weight = (uint32_t)count / 2;
    for (const wc_tile *block = composite->blocks; block < composite->blocks + count; block++) {
        composite->weight += palette_weight(&no_composites, *block);
        grain = (unsigned)min_u64(grain, palette_grain(&no_composites, *block));
        uses[block->material] += block->shape != WC_TILE_EMPTY;
        if (uses[block->material] > uses[composite->material])
            composite->material = block->material;
    }
    composite->is_empty = !uses[composite->material];
    composite->is_intricate = composite->level == TILE_MAX_LEVEL && inner_face_count(composite) > INTRICATE_FACES;
    composite->grain = (uint8_t)((composite->is_intricate ? TILE_UNITS / 2 : grain) >> composite->level);
    composite->hash = hash_bytes(0, composite->blocks, count * sizeof(wc_tile));
}

struct composite *composite_new(uint32_t size, const wc_tile *blocks, struct error *error)
{
    if (size < 2 || size > 1 << TILE_MAX_LEVEL || (size & (size - 1))) {
        error_set(error, "a composite's size is 2, 4, 8 or 16, and not %u", size);
        return NULL;
    }
    size_t count = (size_t)size * size * size;
    struct composite *composite = memory_new(1, sizeof *composite + count * sizeof *blocks);
    composite->level = (uint8_t)__builtin_ctz(size);
    for (size_t i = 0; i < count; i++) {
        composite->blocks[i] = tile_plain(blocks[i]);
        if (tile_is_composite(blocks[i]) ? !FAIL(error, "a composite cannot hold another")
                                         : !tile_check(blocks[i], error)) {
            error_prefix(error, "sub-block %zu", i);
            free(composite);
            return NULL;
        }
    }
    summarise(composite);
    return composite;
}
