/* Edits that put and fill tiles, and define composites. */
#include "save/change.h"
#include "save/tiles.h"

/* Unpacking and packing a chunk, as the bytes that take as long to write. */
#define CHUNK_EFFORT (4 * KIB)

static bool is_defined(const struct change *change, uint32_t shape)
{
    return index_get(change->edition->layers[RECORDS_COMPOSITES], shape) ||
           tile_style_composite(change->backdrop->land->settings->tile_style, shape);
}

static bool check_tiles(struct change *change, const wc_tile *tiles, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!tile_check(tiles[i], change->error)) {
            change->result = WC_ERROR_INVALID;
            return false;
        }
        if (tile_is_composite(tiles[i]) && !(i && tiles[i - 1].shape == tiles[i].shape) &&
            !is_defined(change, tiles[i].shape))
            return REFUSE(change, WC_ERROR_NOT_FOUND, "composite %u has not been defined", tiles[i].shape);
    }
    return true;
}

static bool check_box(struct change *change, const struct tile_box *box)
{
    for (int k = 0; k < 3; k++) {
        if (box->high[k] < box->low[k])
            return REFUSE(change, WC_ERROR_INVALID, "a box of tiles has its least corner first");
        if (box->low[k] < -WC_MAX_TILE_PLACE || box->high[k] > WC_MAX_TILE_PLACE)
            return REFUSE(change, WC_ERROR_INVALID, "the box is outside the world's bounds: tiles lie within %d m of 0",
                          WC_MAX_TILE_PLACE);
    }
    struct tile_box places = chunks_of_box(box);
    return change_check_place(change, box->low[0] + 0.5, box->low[1] + 0.5, box->low[2] + 0.5) &&
           change_check_place(change, box->high[0] - 0.5, box->high[1] - 0.5, box->high[2] - 0.5) &&
           change_spend(change, CHUNK_EFFORT * min_u64(tile_box_volume(&places), UINT32_MAX));
}

/* `step` is 1 for an array of the box, and 0 for one tile that fills it. */
static void write_chunk(struct change *change, uint64_t number, const struct tile_box *box, const wc_tile *given,
                        size_t step)
{
    const struct index *record = index_get(change->edition->layers[RECORDS_TILES], number);
    if (!record && !step && !given->shape)
        return;
    struct tile_box whole;
    chunk_box_of(number, &whole);
    wc_tile tiles[CHUNK_TILES] = {0};
    struct tile_chunk *chunk = chunk_of_record(record);
    chunk_unpack(chunk, &whole, tiles);
    free(chunk);
    struct tile_box overlap = tile_box_overlap(whole, box);
    TILE_BOX_EACH (at, &overlap)
        tiles[tile_box_index(&whole, at[0], at[1], at[2])] =
            tile_plain(given[step * tile_box_index(box, at[0], at[1], at[2])]);
    chunk = chunk_pack(number, tiles);
    if (chunk)
        change_put(change, RECORDS_TILES, number, chunk->runs, chunk->run_count * sizeof *chunk->runs);
    else
        change_drop(change, RECORDS_TILES, number);
    free(chunk);
}

bool edit_tiles(struct change *change, const void *body, size_t length)
{
    const struct edit_tiles *edit = body;
    const wc_tile *tiles = (const void *)(edit + 1);
    size_t count = (length - sizeof *edit) / sizeof *tiles;
    struct tile_box box;
    memcpy(&box, edit->box, sizeof box);
    if (count != 1 && count != tile_box_volume(&box))
        return REFUSE(change, WC_ERROR_INVALID, "it has neither one tile nor one for each place in its box");
    if (!check_tiles(change, tiles, count) || !check_box(change, &box))
        return false;
    struct tile_box places = chunks_of_box(&box);
    TILE_BOX_EACH (place, &places)
        write_chunk(change, chunk_number_of(place), &box, tiles, count != 1);
    return true;
}

bool edit_named_tiles(struct change *change, const void *body, UNUSED size_t length)
{
    struct edit_named_tiles edit = *(const struct edit_named_tiles *)body;
    VECTOR_EACH (named, &change->backdrop->land->settings->tile_style->composites) {
        edit.tile.shape = named->shape;
        if (strncmp(named->name, edit.name, sizeof edit.name) == 0)
            return edit_tiles(change, &edit, offsetof(struct edit_named_tiles, name));
    }
    return REFUSE(change, WC_ERROR_NOT_FOUND,
                  "there is no shape \"%.*s\": use cube, wedge, outer_corner, inner_corner, slab, empty, or a "
                  "composite of the config",
                  (int)sizeof edit.name, edit.name);
}

bool edit_composite(struct change *change, const void *body, size_t length)
{
    const struct edit_composite *edit = body;
    if (edit->shape < WC_TILE_FIRST_COMPOSITE || edit->shape > UINT16_MAX)
        return REFUSE(change, WC_ERROR_INVALID, "a composite's number is from %d to %d, and not %u",
                      WC_TILE_FIRST_COMPOSITE, UINT16_MAX, edit->shape);
    if (edit->size <= CHUNK_SIDE && length - sizeof *edit != sizeof(wc_tile) * edit->size * edit->size * edit->size)
        return REFUSE(change, WC_ERROR_INVALID, "it does not have a sub-block for each place");
    struct composite *composite = composite_new(edit->size, (const void *)(edit + 1), change->error);
    if (!composite) {
        change->result = WC_ERROR_INVALID;
        return false;
    }
    struct composite *saved = composite_of_record(index_get(change->edition->layers[RECORDS_COMPOSITES], edit->shape));
    const struct named_composite *named =
        tile_style_composite(change->backdrop->land->settings->tile_style, edit->shape);
    const struct composite *known = saved ? saved : named ? named->composite : NULL;
    bool agrees = !known || known->hash == composite->hash;
    if (!known)
        change_put(change, RECORDS_COMPOSITES, edit->shape, composite->blocks, length - sizeof *edit);
    free(saved);
    free(composite);
    return agrees ||
           REFUSE(change, WC_ERROR_INVALID, "composite %u is defined already, as something else", edit->shape);
}
