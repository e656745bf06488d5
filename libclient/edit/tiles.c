/* Putting and reading tiles. The daemon checks them. */
#include <string.h>

#include "edit/batch.h"
#include "edit/saved.h"

/* UINT32_MAX for more than any message holds. */
static uint32_t volume_of(const int32_t box[6])
{
    uint64_t volume = 1;
    for (int k = 0; k < 3; k++) {
        volume *= box[k + 3] > box[k] ? (uint64_t)((int64_t)box[k + 3] - box[k]) : 0;
        volume = volume < UINT32_MAX ? volume : UINT32_MAX;
    }
    return (uint32_t)volume;
}

static wc_result append_tiles(wc_batch *batch, const int32_t box[6], const wc_tile *tiles, bool is_array)
{
    if (!box || !tiles)
        return batch_spoil(batch, WC_ERROR_INVALID, "an edit of tiles needs a box and tiles");
    struct edit_tiles edit;
    memcpy(edit.box, box, sizeof edit.box);
    return batch_append(batch, EDIT_TILES, &edit, sizeof edit, tiles, (is_array ? volume_of(box) : 1) * sizeof *tiles);
}

wc_result wc_batch_put_tiles(wc_batch *batch, const int32_t box[6], const wc_tile *tiles)
{
    return append_tiles(batch, box, tiles, true);
}

wc_result wc_batch_fill_tiles(wc_batch *batch, const int32_t box[6], const wc_tile *tile)
{
    return append_tiles(batch, box, tile, false);
}

wc_result wc_batch_remove_tiles(wc_batch *batch, const int32_t box[6])
{
    return append_tiles(batch, box, &(wc_tile){WC_TILE_EMPTY, 0, 0}, false);
}

wc_result wc_batch_define_composite(wc_batch *batch, uint32_t shape, uint32_t side, const wc_tile *blocks)
{
    if (!blocks || side > 16)
        return batch_spoil(batch, WC_ERROR_INVALID, "a composite needs its sub-blocks, and a side of 2, 4, 8 or 16");
    return batch_append(batch, EDIT_COMPOSITE, &(struct edit_composite){shape, side}, sizeof(struct edit_composite),
                        blocks, sizeof *blocks * side * side * side);
}

wc_result wc_tiles_read(wc_client *client, const char *world, const int32_t box[6], wc_tile *tiles, int32_t timeout_ms,
                        wc_error *error)
{
    if (!box)
        return fail(error, WC_ERROR_INVALID, "wc_tiles_read needs a box");
    if (volume_of(box) > WC_MAX_TILES_READ)
        return fail(error, WC_ERROR_LIMIT, "at most %d tiles can be read at once", WC_MAX_TILES_READ);
    struct saved_question question = {
        .topic = SAVED_TILES, .count = volume_of(box), .numbers = {box[0], box[1], box[2], box[3], box[4], box[5]}};
    uint32_t count;
    return saved_ask(client, world, question, (struct saved_room){tiles, sizeof *tiles, &count}, timeout_ms, error);
}

wc_result wc_composite_read(wc_client *client, const char *world, uint32_t shape, uint32_t *side, wc_tile *blocks,
                            int32_t timeout_ms, wc_error *error)
{
    struct saved_question question = {.topic = SAVED_COMPOSITE, .count = WC_MAX_COMPOSITE_BLOCKS, .id = shape};
    wc_result result =
        saved_ask(client, world, question, (struct saved_room){blocks, sizeof *blocks, side}, timeout_ms, error);
    if (result == WC_OK && !*side)
        return fail(error, WC_ERROR_NOT_FOUND, "composite %u has not been defined", shape);
    if (result == WC_OK)
        *side = 1u << __builtin_ctz(*side) / 3;
    return result;
}

wc_result wc_tile_materials(wc_client *client, const char *world, wc_tile_material *materials, size_t size,
                            int32_t timeout_ms, wc_error *error)
{
    uint32_t count;
    return saved_ask(client, world, (struct saved_question){.topic = SAVED_TILE_MATERIALS, .count = WC_TILE_MATERIALS},
                     (struct saved_room){materials, size, &count}, timeout_ms, error);
}
