/* A chunk: 16 x 16 x 16 tiles, kept as runs along x. Pure; the caller owns the results. */
#ifndef TILES_CHUNK_H
#define TILES_CHUNK_H

#include "tiles/palette.h"

enum {
    CHUNK_SIDE = 16,
    CHUNK_TILES = CHUNK_SIDE * CHUNK_SIDE * CHUNK_SIDE,
    CHUNK_AROUND = 27, /* a chunk and its neighbours, numbered as normals are */
    CHUNK_ITSELF = CHUNK_AROUND / 2,
    CHUNK_NUMBER_BITS = 20, /* for each axis */
    RUN_INDEX_BITS = 12,
};

extern const struct tile_box whole_chunk;

/* Six bytes for up to sixteen tiles, and none for empty space. Saves hold these as they are. */
struct tile_run {
    uint16_t span; /* its first tile's index, and above those 12 bits its length less 1 */
    wc_tile tile;
};

/* Within its chunk. */
static inline struct tile_box tile_run_box(struct tile_run run)
{
    int32_t index = run.span % CHUNK_TILES;
    int32_t x = index % CHUNK_SIDE, z = index / CHUNK_SIDE % CHUNK_SIDE, y = index / (CHUNK_SIDE * CHUNK_SIDE);
    return (struct tile_box){{x, y, z}, {x + 1 + (run.span >> RUN_INDEX_BITS), y + 1, z + 1}};
}

/* It does not know where it lies: its places count from its corner. */
struct tile_chunk {
    struct tile_box used; /* the least that holds its tiles */
    /* Of its tiles that touch each neighbour, or 0 where none does. Its own is of all of them. */
    uint64_t hashes[CHUNK_AROUND];
    uint32_t tile_count, run_count;
    struct tile_run runs[];
};

/* The places, counted in chunks, of those that hold a box's tiles. */
struct tile_box chunks_of_box(const struct tile_box *box);
/* Of such a place. It is 0, which is no chunk's, past WC_MAX_TILE_PLACE. */
uint64_t chunk_number_of(const int32_t place[3]);
/* False for a number that is no chunk's. */
bool chunk_box_of(uint64_t number, struct tile_box *box);

/* `tiles` is an array of whole_chunk. For free(); NULL when all of them are empty. */
struct tile_chunk *chunk_pack(const wc_tile *tiles);
/* From its runs, which need no alignment, and may name any composite. NULL when they are not a chunk's. */
struct tile_chunk *chunk_load(const void *bytes, size_t length, struct error *error);
/* Writes those of its tiles that lie in `box`, from its corner, into an array of that box. Takes NULL. */
void chunk_unpack(const struct tile_chunk *chunk, const struct tile_box *box, wc_tile *tiles);

#endif
