#include "tiles/chunk.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

const struct tile_box whole_chunk = {{0, 0, 0}, {CHUNK_SIDE, CHUNK_SIDE, CHUNK_SIDE}};

_Static_assert(sizeof(wc_tile) == 4 && sizeof(struct tile_run) == 6, "saves and messages hold these as they are");
_Static_assert(CHUNK_SIDE << CHUNK_NUMBER_BITS == 2 * WC_MAX_TILE_PLACE, "a number has room for every chunk");

static int32_t chunk_place_of(int32_t at)
{
    return at / CHUNK_SIDE - (at % CHUNK_SIDE < 0);
}

struct tile_box chunks_of_box(const struct tile_box *box)
{
    struct tile_box places = {0};
    for (int k = 0; k < 3 && tile_box_volume(box); k++) {
        places.low[k] = chunk_place_of(box->low[k]);
        places.high[k] = chunk_place_of(box->high[k] - 1) + 1;
    }
    return places;
}

uint64_t chunk_number_of(const int32_t place[3])
{
    uint64_t number = 1;
    for (int k = 0; k < 3; k++) {
        if (place[k] < -WC_MAX_TILE_PLACE / CHUNK_SIDE || place[k] >= WC_MAX_TILE_PLACE / CHUNK_SIDE)
            return 0;
        number = number << CHUNK_NUMBER_BITS | (uint32_t)(place[k] + WC_MAX_TILE_PLACE / CHUNK_SIDE);
    }
    return number;
}

bool chunk_box_of(uint64_t number, struct tile_box *box)
{
    for (int k = 3; k-- > 0; number >>= CHUNK_NUMBER_BITS) {
        box->low[k] = (int32_t)(number % (1 << CHUNK_NUMBER_BITS)) * CHUNK_SIDE - WC_MAX_TILE_PLACE;
        box->high[k] = box->low[k] + CHUNK_SIDE;
    }
    return number == 1;
}

/* A run adds to the hash of each neighbour that it touches, for just the tiles that touch. */
static void hash_run(struct tile_chunk *chunk, struct tile_run run, const struct tile_box *box)
{
    struct tile_box towards;
    for (int k = 0; k < 3; k++) {
        towards.low[k] = box->low[k] == 0 ? -1 : 0;
        towards.high[k] = box->high[k] == CHUNK_SIDE ? 2 : 1;
    }
    TILE_BOX_EACH (way, &towards) {
        uint64_t *hash = &chunk->hashes[CHUNK_ITSELF + way[0] + 3 * way[1] + 9 * way[2]];
        uint64_t span = way[0] ? run.span % CHUNK_TILES / CHUNK_SIDE : run.span;
        *hash = hash_number(*hash, span << 32 | tile_bits(run.tile));
    }
}

static struct tile_chunk *chunk_new(const void *runs, size_t count)
{
    struct tile_chunk *chunk = memory_new(1, sizeof *chunk + count * sizeof *chunk->runs);
    memcpy(chunk->runs, runs, count * sizeof *chunk->runs);
    chunk->run_count = (uint32_t)count;
    struct tile_box used = {{CHUNK_SIDE, CHUNK_SIDE, CHUNK_SIDE}, {0, 0, 0}};
    for (const struct tile_run *run = chunk->runs; run < chunk->runs + count; run++) {
        struct tile_box box = tile_run_box(*run);
        for (int k = 0; k < 3; k++) {
            used.low[k] = box.low[k] < used.low[k] ? box.low[k] : used.low[k];
            used.high[k] = box.high[k] > used.high[k] ? box.high[k] : used.high[k];
        }
        hash_run(chunk, *run, &box);
        chunk->tile_count += (uint32_t)(box.high[0] - box.low[0]);
    }
    chunk->used = used;
    return chunk;
}

struct tile_chunk *chunk_pack(const wc_tile *tiles)
{
    struct tile_run runs[CHUNK_TILES];
    size_t count = 0;
    for (unsigned i = 0; i < CHUNK_TILES; i++) {
        if (!tiles[i].shape)
            continue;
        if (i % CHUNK_SIDE && count && tile_bits(tiles[i]) == tile_bits(tiles[i - 1]))
            runs[count - 1].span += 1 << RUN_INDEX_BITS;
        else
            runs[count++] = (struct tile_run){(uint16_t)i, tiles[i]};
    }
    return count ? chunk_new(runs, count) : NULL;
}

static bool check_runs(const char *bytes, size_t count, struct error *error)
{
    unsigned end = 0;
    for (size_t i = 0; i < count; i++) {
        struct tile_run run;
        memcpy(&run, bytes + i * sizeof run, sizeof run);
        if (run.span % CHUNK_TILES < end || tile_run_box(run).high[0] > CHUNK_SIDE || !run.tile.shape)
            return FAIL(error, "run %zu is out of place", i);
        if (!tile_check(run.tile, error))
            return false;
        end = run.span % CHUNK_TILES + 1u + (run.span >> RUN_INDEX_BITS);
    }
    return true;
}

struct tile_chunk *chunk_load(const void *bytes, size_t length, struct error *error)
{
    size_t count = length / sizeof(struct tile_run);
    bool is_sound = count && length % sizeof(struct tile_run) == 0 ? check_runs(bytes, count, error)
                                                                   : FAIL(error, "its length is wrong");
    return is_sound ? chunk_new(bytes, count) : NULL;
}

void chunk_unpack(const struct tile_chunk *chunk, const struct tile_box *box, wc_tile *tiles)
{
    for (uint32_t i = 0; chunk && i < chunk->run_count; i++) {
        struct tile_box run = tile_run_box(chunk->runs[i]);
        int32_t y = run.low[1], z = run.low[2];
        if (y >= box->high[1])
            return;
        if (y < box->low[1] || z < box->low[2] || z >= box->high[2])
            continue;
        int32_t x = run.low[0], end = run.high[0];
        for (x = x > box->low[0] ? x : box->low[0]; x < end && x < box->high[0]; x++)
            tiles[tile_box_index(box, x, y, z)] = chunk->runs[i].tile;
    }
}
