#include "save/tiles.h"

static uint32_t size_of(size_t length)
{
    uint32_t size = 1;
    while (size <= CHUNK_SIDE && sizeof(wc_tile) * size * size * size != length)
        size++;
    return size;
}

struct tile_chunk *chunk_of_record(const struct index *record)
{
    struct error damage;
    return record ? chunk_load(record->first, record->bytes, record->length, &damage) : NULL;
}

struct composite *composite_of_record(const struct index *record)
{
    struct error damage;
    return record ? composite_new(size_of(record->length), (const void *)record->bytes, &damage) : NULL;
}

bool describe_tiles(struct index *record)
{
    struct tile_chunk *chunk = chunk_of_record(record);
    if (!chunk)
        return false;
    /* Its neighbours' faces come and go with it. */
    struct tile_box box = tile_box_grown(chunk->used);
    record->box = tile_box_in_space(&box);
    free(chunk);
    return true;
}

bool describe_composite(struct index *record)
{
    struct composite *composite = composite_of_record(record);
    bool is_sound = composite && record->first >= WC_TILE_FIRST_COMPOSITE && record->first <= UINT16_MAX;
    record->box = box_empty();
    free(composite);
    return is_sound;
}

/* ---- Questions ---- */

struct answer {
    void *items;
    size_t count, stride;
};

static bool read_box(const struct saved_question *question, struct tile_box *box, struct error *error)
{
    for (int k = 0; k < 3; k++) {
        if (!(fabs(question->numbers[k]) <= WC_MAX_TILE_PLACE && fabs(question->numbers[k + 3]) <= WC_MAX_TILE_PLACE))
            return FAIL(error, "a box of tiles lies within %d m of the origin", WC_MAX_TILE_PLACE);
        box->low[k] = (int32_t)question->numbers[k];
        box->high[k] = (int32_t)question->numbers[k + 3];
    }
    return true;
}

static struct answer read_tiles(const struct index *chunks, const struct tile_box *box, struct error *error)
{
    uint64_t count = tile_box_volume(box);
    if (count > WC_MAX_TILES_READ) {
        error_set(error, "at most %d tiles can be read at once", WC_MAX_TILES_READ);
        return (struct answer){0};
    }
    wc_tile *tiles = memory_new(count, sizeof *tiles);
    struct tile_box places = chunks_of_box(box);
    TILE_BOX_EACH (place, &places) {
        struct tile_chunk *chunk = chunk_of_record(index_get(chunks, chunk_number_of(place)));
        chunk_unpack(chunk, box, tiles);
        free(chunk);
    }
    return (struct answer){tiles, count, sizeof *tiles};
}

static void list_chunks(const struct index *index, const struct box *box, uint64_t after, size_t most,
                        struct answer *answer)
{
    if (!index || index->last <= after || answer->count == most)
        return;
    /* Records' boxes are a tile wider than their tiles. */
    for (int k = 0; k < 3; k++)
        if (index->box.min[k] + 1 >= box->max[k] || index->box.max[k] - 1 <= box->min[k])
            return;
    if (index->first == index->last)
        ((uint64_t *)answer->items)[answer->count++] = index->first;
    for (int half = 0; half < 2 && index->first != index->last; half++)
        list_chunks(index->halves[half], box, after, most, answer);
}

/* None for one that is not defined. */
static struct answer read_composite(const struct edition *edition, const struct tile_style *style, uint64_t shape)
{
    const struct index *record = index_get(edition->layers[RECORDS_COMPOSITES], shape);
    const struct named_composite *named = shape <= UINT16_MAX ? tile_style_composite(style, (uint32_t)shape) : NULL;
    if (!record && !named)
        return (struct answer){memory_new(0, sizeof(wc_tile)), 0, sizeof(wc_tile)};
    size_t count = record ? record->length / sizeof(wc_tile) : composite_block_count(named->composite);
    const void *blocks = record ? (const void *)record->bytes : named->composite->blocks;
    return (struct answer){memory_copy(blocks, count * sizeof(wc_tile)), count, sizeof(wc_tile)};
}

void *tiles_answer(const struct edition *edition, const struct tile_style *style, const struct saved_question *question,
                   size_t *count, size_t *stride, struct error *error)
{
    struct answer answer = {0};
    struct tile_box box;
    if (!read_box(question, &box, error))
        return NULL;
    if (question->topic == SAVED_TILES) {
        answer = read_tiles(edition->layers[RECORDS_TILES], &box, error);
    } else if (question->topic == SAVED_TILE_CHUNKS) {
        size_t most = min_u64(question->count, WC_MAX_TILES_READ);
        struct box space = tile_box_in_space(&box);
        answer = (struct answer){memory_new(most, sizeof(uint64_t)), 0, sizeof(uint64_t)};
        list_chunks(edition->layers[RECORDS_TILES], &space, question->id, most, &answer);
    } else if (question->topic == SAVED_COMPOSITE) {
        answer = read_composite(edition, style, question->id);
    } else {
        answer = (struct answer){memory_copy(style->materials, sizeof style->materials), TILE_MATERIALS,
                                 sizeof *style->materials};
    }
    *count = min_u64(answer.count, question->count);
    *stride = answer.stride;
    return answer.items;
}
