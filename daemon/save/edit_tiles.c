/* Edits that put and fill tiles, and define composites. */
#include "save/staging.h"

/* Unpacking and packing a chunk, as the bytes that take as long to write. */
#define CHUNK_EFFORT (4 * KIB)

static bool is_defined(const struct staging *staging, uint32_t shape)
{
    return index_get(staging->state->layers[RECORDS_COMPOSITES], shape) ||
           tile_style_composite(staging->rules->tile_style, shape);
}

static bool check_tiles(struct staging *staging, const wc_tile *tiles, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!tile_check(tiles[i], staging->error)) {
            staging->result = WC_ERROR_INVALID;
            return false;
        }
        if (tile_is_composite(tiles[i]) && !(i && tiles[i - 1].shape == tiles[i].shape) &&
            !is_defined(staging, tiles[i].shape))
            return REJECT(staging, WC_ERROR_NOT_FOUND, "composite %u has not been defined", tiles[i].shape);
    }
    return true;
}

static bool check_box(struct staging *staging, const struct tile_box *box)
{
    for (int k = 0; k < 3; k++) {
        if (box->high[k] < box->low[k])
            return REJECT(staging, WC_ERROR_INVALID, "a box of tiles has its least corner first");
        if (box->low[k] < -WC_MAX_TILE_PLACE || box->high[k] > WC_MAX_TILE_PLACE)
            return REJECT(staging, WC_ERROR_INVALID,
                          "the box is outside the world's bounds: tiles lie within %d m of 0", WC_MAX_TILE_PLACE);
    }
    struct tile_box places = chunks_of_box(box);
    return staging_check_place(staging, box->low[0] + 0.5, box->low[1] + 0.5, box->low[2] + 0.5) &&
           staging_check_place(staging, box->high[0] - 0.5, box->high[1] - 0.5, box->high[2] - 0.5) &&
           staging_spend(staging, CHUNK_EFFORT * min_u64(tile_box_volume(&places), UINT32_MAX));
}

/* `step` is 1 for an array of the box, and 0 for one tile that fills it. For free(); NULL for an empty one. */
static struct tile_chunk *chunk_after(const struct tile_chunk *old, uint64_t number, const struct tile_box *box,
                                      const wc_tile *given, size_t step)
{
    struct tile_box whole;
    chunk_box_of(number, &whole);
    wc_tile tiles[CHUNK_TILES] = {0};
    chunk_unpack(old, &whole_chunk, tiles);
    struct tile_box overlap = tile_box_overlap(whole, box);
    TILE_BOX_EACH (at, &overlap)
        tiles[tile_box_index(&whole, at[0], at[1], at[2])] =
            tile_plain(given[step * tile_box_index(box, at[0], at[1], at[2])]);
    return chunk_pack(tiles);
}

static bool is_covered(uint64_t number, const struct tile_box *box)
{
    struct tile_box whole;
    chunk_box_of(number, &whole);
    struct tile_box overlap = tile_box_overlap(whole, box);
    return tile_box_volume(&overlap) == CHUNK_TILES;
}

static void write_chunks(struct staging *staging, const struct tile_box *box, const wc_tile *given, size_t step)
{
    struct tile_box places = chunks_of_box(box);
    struct tile_chunk *filled = NULL; /* all that a fill covers come out the same */
    TILE_BOX_EACH (place, &places) {
        uint64_t number = chunk_number_of(place);
        const struct tile_chunk *old = octree_chunk(&staging->state->tiles, number);
        bool is_filled = !step && is_covered(number, box);
        struct tile_chunk *chunk = NULL;
        if (step || given->shape || (old && !is_filled))
            chunk = is_filled && filled ? filled : chunk_after(old, number, box, given, step);
        if (chunk)
            staging_put(staging, RECORDS_TILES, number, chunk->runs, chunk->run_count * sizeof *chunk->runs);
        else
            staging_drop(staging, RECORDS_TILES, number);
        if (is_filled)
            filled = chunk;
        else
            free(chunk);
    }
    free(filled);
}

bool edit_tiles(struct staging *staging, const void *body, size_t length)
{
    const struct edit_tiles *edit = body;
    const wc_tile *tiles = (const void *)(edit + 1);
    size_t count = (length - sizeof *edit) / sizeof *tiles;
    struct tile_box box;
    memcpy(&box, edit->box, sizeof box);
    if (count != 1 && count != tile_box_volume(&box))
        return REJECT(staging, WC_ERROR_INVALID, "it has neither one tile nor one for each place in its box");
    if (!check_tiles(staging, tiles, count) || !check_box(staging, &box))
        return false;
    write_chunks(staging, &box, tiles, count != 1);
    return true;
}

/* Names are not in the fingerprint, so entry_make() has put numbers in the place of those that the config has. */
bool edit_named_tiles(struct staging *staging, const void *body, UNUSED size_t length)
{
    const struct edit_named_tiles *edit = body;
    return REJECT(staging, WC_ERROR_NOT_FOUND,
                  "there is no shape \"%.*s\": use cube, wedge, outer_corner, inner_corner, slab, empty, or a "
                  "composite of the config",
                  (int)sizeof edit->name, edit->name);
}

bool edit_composite(struct staging *staging, const void *body, size_t length)
{
    const struct edit_composite *edit = body;
    if (edit->shape < WC_TILE_FIRST_COMPOSITE || edit->shape > UINT16_MAX)
        return REJECT(staging, WC_ERROR_INVALID, "a composite's number is from %d to %d, and not %u",
                      WC_TILE_FIRST_COMPOSITE, UINT16_MAX, edit->shape);
    if (edit->size <= CHUNK_SIDE && length - sizeof *edit != sizeof(wc_tile) * edit->size * edit->size * edit->size)
        return REJECT(staging, WC_ERROR_INVALID, "it does not have a sub-block for each place");
    struct composite *composite = composite_new(edit->size, (const void *)(edit + 1), staging->error);
    if (!composite) {
        staging->result = WC_ERROR_INVALID;
        return false;
    }
    struct composite *saved = composite_of_record(index_get(staging->state->layers[RECORDS_COMPOSITES], edit->shape));
    const struct named_composite *named = tile_style_composite(staging->rules->tile_style, edit->shape);
    const struct composite *known = saved ? saved : named ? named->composite : NULL;
    bool agrees = !known || known->hash == composite->hash;
    if (!known)
        staging_put(staging, RECORDS_COMPOSITES, edit->shape, composite->blocks, length - sizeof *edit);
    free(saved);
    free(composite);
    return agrees ||
           REJECT(staging, WC_ERROR_INVALID, "composite %u is defined already, as something else", edit->shape);
}
