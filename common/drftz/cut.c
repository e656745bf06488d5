#include "drftz/cut.h"

#include "base/hash.h"
#include "base/sort.h"
#include "drft/hierarchy.h"
#include "drft/placed_collision.h"

enum {
    /* Records are cut this often, so that a large mesh can be drawn while it arrives. */
    RECORDS_BYTES = 64 << 10,
    /* Bytes of no known layout are cut by their content, into about 64 KiB. */
    SHORTEST_CUT_BYTES = 32 << 10,
    /* Geometry that is not encoded needs no whole records, so a plain file has it cut by its content, into about 16
     * KiB. Most of a region's collision then outlasts an edit to one house. */
    SHORTEST_FINE_CUT_BYTES = 8 << 10,
    /* A shorter piece would hardly be longer than its hash. */
    TINY_BYTES = 32,
    SHORT_NAMES_BYTES = 512,
};

/* ---- Pieces ---- */

static bool is_image(const struct drft_chunk *chunk)
{
    return chunk->code == DRFT_TEXS || chunk->code == DRFT_WCIL;
}

static uint32_t cut_end(const struct drftz_cut *cut)
{
    const struct drftz_cut_piece *last = cut->pieces.count ? &cut->pieces.items[cut->pieces.count - 1] : NULL;
    return last ? last->offset + last->length : 0;
}

static void start_piece(struct drftz_cut *cut, uint32_t chunk, uint8_t lane)
{
    uint32_t offset = cut_end(cut);
    assert(offset % 4 == 0);
    VECTOR_PUSH(&cut->pieces,
                (struct drftz_cut_piece){
                    .offset = offset, .chunk = chunk, .first_run = (uint32_t)cut->runs.count, .lane = lane});
}

/* How many of `length` bytes to take, which is all of them or a multiple of 4. The place is chosen by a hash of the
 * last few words, so that what follows an insertion is cut as it was before. `shortest` is a power of 2. */
static uint32_t find_content_cut(const uint8_t *bytes, uint32_t length, uint32_t shortest, uint32_t room)
{
    uint64_t rolling = 0;
    for (uint32_t at = shortest; at + shortest < length && at < room; at += 4) {
        uint32_t word;
        memcpy(&word, bytes + at, sizeof word);
        rolling = (rolling << 4) + (word + 1ull) * 0x9E3779B97F4A7C15u;
        if (rolling <= UINT64_MAX / (shortest / sizeof word))
            return at;
    }
    return length < room ? length : room;
}

/* How many rows the last piece takes. Unless that is all of them, it then ends at a multiple of 4. */
static uint32_t rows_to_take(const struct drftz_cut *cut, struct drftz_run run, uint32_t chunk_left)
{
    const struct drftz_cut_piece *piece = &cut->pieces.items[cut->pieces.count - 1];
    if (piece->lane == DRFTZ_RESIDENT || piece->lane == DRFTZ_COPIES || piece->length % 4 ||
        (uint64_t)piece->length + chunk_left <= 2 * RECORDS_BYTES)
        return run.rows;
    if (run.word_bytes > 1) {
        uint32_t rows = (uint32_t)less_or_zero(RECORDS_BYTES, piece->length) / drftz_row_bytes(run) & ~1u;
        return rows < run.rows ? rows : run.rows;
    }
    /* An image is never edited in part, and even pieces cost the root least. */
    uint32_t room = (uint32_t)less_or_zero(DRFTZ_MAX_PIECE_BYTES - 4, piece->length);
    if (piece->chunk != UINT32_MAX && is_image(&cut->table.chunks[piece->chunk]))
        return run.rows < room ? run.rows : room;
    return find_content_cut(cut->file + piece->offset + piece->length, run.rows, SHORTEST_CUT_BYTES, room);
}

/* Cuts the next `length` bytes, which the runs cover but for padding. */
static void add_runs(struct drftz_cut *cut, uint32_t chunk, const drftz_runs *runs, uint32_t length)
{
    size_t first_piece = cut->pieces.count;
    VECTOR_EACH (whole, runs) {
        if (cut->pieces.count == first_piece || cut->pieces.items[cut->pieces.count - 1].lane != whole->lane)
            start_piece(cut, chunk, whole->lane);
        for (struct drftz_run left = *whole; left.rows;) {
            struct drftz_cut_piece *piece = &cut->pieces.items[cut->pieces.count - 1];
            struct drftz_run run = left;
            run.rows = rows_to_take(cut, left, length);
            VECTOR_PUSH(&cut->runs, run);
            piece->run_count++;
            piece->length += run.rows * drftz_row_bytes(run);
            piece->has_ordinals |= run.has_ordinals && run.rows;
            length -= run.rows * drftz_row_bytes(run);
            left.rows -= run.rows;
            if (left.rows)
                start_piece(cut, chunk, whole->lane);
        }
    }
    assert(length < 4);
    if (length) {
        VECTOR_PUSH(&cut->runs, (struct drftz_run){.rows = length, .word_bytes = 1, .columns = 1});
        cut->pieces.items[cut->pieces.count - 1].run_count++;
        cut->pieces.items[cut->pieces.count - 1].length += length;
    }
}

/* Bytes that belong to no chunk, or to one that starts inside another. */
static void add_bytes_up_to(struct drftz_cut *cut, uint32_t end, uint8_t lane)
{
    uint32_t length = (uint32_t)less_or_zero(end, cut_end(cut));
    struct drftz_run run = {.rows = length, .word_bytes = 1, .columns = 1, .lane = lane};
    add_runs(cut, UINT32_MAX, &(drftz_runs){&run, length != 0, 1}, length);
}

/* Takes the copies out of the one run of a WCHS chunk. */
static void split_at_copies(drftz_runs *runs, const struct drft_chunk *chunk, struct drft_range copies)
{
    uint64_t end = (uint64_t)chunk->offset + chunk->length, copies_end = (uint64_t)copies.offset + copies.length;
    if (!copies.length || chunk->code != DRFTZ_CHUNK || copies.offset <= chunk->offset || copies_end >= end)
        return;
    runs->items[0].rows = copies.offset - chunk->offset;
    VECTOR_PUSH(runs, (struct drftz_run){copies.length, 1, 1, .lane = DRFTZ_COPIES});
    VECTOR_PUSH(runs, (struct drftz_run){(uint32_t)(end - copies_end), 1, 1, .lane = DRFTZ_UNUSED});
}

/* An edit changes all of each proxy above it, and a new mesh may change every ordinal. So that an update to a plain
 * file stays small, its index has those pieces encoded too. */
static void settle_pieces(struct drftz_cut *cut, size_t first, const struct drft_chunk *chunk)
{
    for (struct drftz_cut_piece *piece = cut->pieces.items + first; piece < cut->pieces.items + cut->pieces.count;
         piece++)
        piece->wants_copy = piece->lane != DRFTZ_RESIDENT && (piece->has_ordinals || chunk->code == DRFT_WCPX);
    /* A region's names are much like its neighbours', and would be a request of their own for each one's collision. */
    if (chunk->code == DRFT_WCRM && chunk->length <= SHORT_NAMES_BYTES && !cut->pieces.items[first].wants_copy)
        cut->pieces.items[first].lane = DRFTZ_RESIDENT;
    if (chunk->code == DRFT_REGN && cut->has_catalog)
        cut->pieces.items[first].lane = DRFTZ_IN_HEADS;
    size_t kept = cut->pieces.count;
    while (kept > first && cut->pieces.items[kept - 1].lane == DRFTZ_NEAR && !cut->pieces.items[kept - 1].wants_copy)
        kept--;
    if (cut->kind != DRFTZ_HASHED || is_image(chunk) || !drftz_may_be_paged(chunk->code))
        return;
    uint32_t end = cut_end(cut);
    for (cut->pieces.count = kept; cut_end(cut) < end;) {
        start_piece(cut, (uint32_t)(chunk - cut->table.chunks), DRFTZ_NEAR);
        struct drftz_cut_piece *piece = &cut->pieces.items[cut->pieces.count - 1];
        piece->length =
            find_content_cut(cut->file + piece->offset, end - piece->offset, SHORTEST_FINE_CUT_BYTES, RECORDS_BYTES);
        VECTOR_PUSH(&cut->runs, (struct drftz_run){.rows = piece->length, .word_bytes = 1, .columns = 1});
        piece->run_count = 1;
    }
}

static void cut_pieces(struct drftz_cut *cut, const bool *is_far, struct drft_range copies)
{
    const struct drft_table *table = &cut->table;
    uint32_t count = table->header.chunk_count;
    uint64_t *order = memory_new(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (uint64_t)table->chunks[i].offset << 32 | i;
    sort_by_high_half(order, count);

    add_bytes_up_to(cut, table->header.table_end, DRFTZ_RESIDENT);
    drftz_runs runs = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = (uint32_t)order[i];
        const struct drft_chunk *chunk = &table->chunks[place];
        if (!chunk->length || chunk->offset < cut_end(cut)) {
            add_bytes_up_to(cut, (uint32_t)min_u64(round_up((uint64_t)chunk->offset + chunk->length, 4), cut->length),
                            DRFTZ_NEAR);
            continue;
        }
        runs.count = 0;
        drftz_layout(chunk->code, cut->file + chunk->offset, chunk->length, &runs);
        split_at_copies(&runs, chunk, copies);
        VECTOR_EACH (run, &runs)
            run->lane = is_far[place] ? DRFTZ_FAR : run->lane;
        add_bytes_up_to(cut, chunk->offset, DRFTZ_NEAR);
        size_t first = cut->pieces.count;
        add_runs(cut, place, &runs, (uint32_t)min_u64(round_up(chunk->length, 4), cut->length - chunk->offset));
        settle_pieces(cut, first, chunk);
    }
    add_bytes_up_to(cut, cut->length, DRFTZ_NEAR);
    VECTOR_EACH (piece, &cut->pieces)
        if (piece->length <= TINY_BYTES && piece->lane < DRFTZ_UNUSED && !piece->wants_copy)
            piece->lane = DRFTZ_RESIDENT;
    VECTOR_FREE(&runs);
    free(order);
}

/* ---- Chunks ---- */

/* A mesh's place in the table, or UINT32_MAX where the ordinal is out of range. */
static uint32_t place_of_mesh(const struct drft_table *table, uint32_t ordinal)
{
    return ordinal < table->meshes.count ? (uint32_t)(table->meshes.items[ordinal] - table->chunks) : UINT32_MAX;
}

struct drftz_references drftz_cut_references(const struct drftz_cut *cut, uint32_t chunk)
{
    uint32_t start = chunk ? cut->reference_ends[chunk - 1] : 0, count = cut->reference_ends[chunk] - start;
    return (struct drftz_references){count ? cut->references.items + start : NULL, count};
}

static void describe_chunks(struct drftz_cut *cut)
{
    drftz_runs runs = {0};
    struct map places = {0};
    for (uint32_t i = 0; i < cut->table.header.chunk_count; i++) {
        const struct drft_chunk *chunk = &cut->table.chunks[i];
        const uint8_t *bytes = cut->file + chunk->offset;
        runs.count = 0;
        drftz_layout(chunk->code, bytes, chunk->length, &runs);
        drftz_find_references(bytes, runs.items, runs.count, &cut->references, &places);
        cut->reference_ends[i] = (uint32_t)cut->references.count;
        cut->content_ids[i] = drftz_content_hash(chunk->code, bytes, chunk->length);
    }
    VECTOR_FREE(&runs);
    map_free(&places);
}

/* Makes an assembly's id cover its kit pieces, and a WCPC's its shapes. */
static void cover_references(struct drftz_cut *cut)
{
    const struct drft_table *table = &cut->table;
    struct drft_chunks shapes = drft_table_list(table, DRFT_WCCS);
    for (uint32_t i = 0; i < table->header.chunk_count; i++) {
        uint32_t code = table->chunks[i].code;
        struct drft_chunks list = code == DRFT_MSHC   ? table->meshes
                                  : code == DRFT_WCPC ? shapes
                                                      : (struct drft_chunks){0};
        struct drftz_references named = drftz_cut_references(cut, i);
        for (uint32_t k = 0; k < named.count; k++) {
            if (named.ordinals[k] >= list.count)
                continue;
            size_t place = (size_t)(list.items[named.ordinals[k]] - table->chunks);
            cut->content_ids[i] = hash_number(cut->content_ids[i], cut->content_ids[place]);
            cut->is_kit_piece[place] |= code == DRFT_MSHC;
        }
        cut->content_ids[i] += !cut->content_ids[i];
    }
    free(shapes.items);
}

/* Marks the meshes of each region's coarsest level, where it has several, and their kit pieces. */
static void find_far_meshes(const struct drftz_cut *cut, bool *is_far)
{
    const struct drft_table *table = &cut->table;
    for (uint32_t i = 0; i < table->regions.count; i++) {
        const struct drft_chunk *chunk = table->regions.items[i];
        struct drft_region region;
        struct error ignored;
        if (drft_region_read(&region, DRFT_STAGE_HEAD, cut->file + chunk->offset, chunk->length, chunk->length,
                             &ignored) != DRFT_DONE)
            continue;
        const struct drft_level *level = region.levels;
        for (uint32_t k = 1; k < region.level_count; k++)
            level = drft_level_next(level);
        for (uint32_t k = 0; region.level_count > 1 && k < level->mesh_count; k++)
            if (level->meshes[k] < table->meshes.count)
                is_far[place_of_mesh(table, level->meshes[k])] = true;
    }
    for (uint32_t i = 0; i < table->header.chunk_count; i++) {
        struct drftz_references named = drftz_cut_references(cut, i);
        for (uint32_t k = 0; is_far[i] && k < named.count; k++)
            if (named.ordinals[k] < table->meshes.count)
                is_far[place_of_mesh(table, named.ordinals[k])] = true;
    }
}

static bool is_in_order(const struct drft_table *table)
{
    uint64_t end = table->header.table_end;
    for (const struct drft_chunk *chunk = table->chunks; chunk < table->chunks + table->header.chunk_count; chunk++) {
        if (chunk->offset < end)
            return false;
        end = (uint64_t)chunk->offset + chunk->length;
    }
    return true;
}

/* A file that has no catalog is still packed. Its reader then comes upon the error as it would in the plain file. */
static bool read_catalog(struct drftz_cut *cut, struct error *error)
{
    if (!is_in_order(&cut->table))
        return true;
    cut->has_catalog = drft_catalog_read(&cut->catalog, &cut->table, cut->file, error);
    return cut->has_catalog || !error->is_transient;
}

bool drftz_cut(struct drftz_cut *cut, enum drftz_kind kind, const void *file, size_t length, struct drft_range copies,
               struct error *error)
{
    *cut = (struct drftz_cut){.kind = kind, .file = file, .length = (uint32_t)length};
    if (length > UINT32_MAX)
        return FAIL(error, "the file has 4 GiB or more, where the format ends");
    if (!drft_table_read(&cut->table, file, length, length, error))
        return false;
    if (!read_catalog(cut, error)) {
        drftz_cut_free(cut);
        return false;
    }
    uint32_t count = cut->table.header.chunk_count;
    cut->reference_ends = memory_new(count, sizeof *cut->reference_ends);
    cut->content_ids = memory_new(count, sizeof *cut->content_ids);
    cut->is_kit_piece = memory_new(count, sizeof *cut->is_kit_piece);
    describe_chunks(cut);
    cover_references(cut);
    if (cut->has_catalog)
        drftz_hash_cells(cut);
    bool *is_far = memory_new(count, sizeof *is_far);
    find_far_meshes(cut, is_far);
    cut_pieces(cut, is_far, copies);
    free(is_far);
    return true;
}

void drftz_cut_free(struct drftz_cut *cut)
{
    VECTOR_EACH (piece, &cut->pieces)
        free(piece->stored);
    drft_catalog_free(&cut->catalog);
    drft_table_free(&cut->table);
    free(cut->region_hashes);
    VECTOR_FREE(&cut->pieces);
    VECTOR_FREE(&cut->runs);
    VECTOR_FREE(&cut->references);
    free(cut->reference_ends);
    free(cut->content_ids);
    free(cut->is_kit_piece);
}

struct drftz_source drftz_cut_source(const struct drftz_cut *cut, const struct drftz_cut_piece *piece,
                                     struct drftz_places *places)
{
    if (piece->has_ordinals && places->chunk != piece->chunk + 1) {
        struct drftz_references named = drftz_cut_references(cut, piece->chunk);
        map_free(&places->map);
        for (uint32_t i = 0; i < named.count; i++)
            map_put_number(&places->map, named.ordinals[i], (uintptr_t)i + 1);
        places->chunk = piece->chunk + 1;
    }
    return (struct drftz_source){cut->file + piece->offset, piece->length, cut->runs.items + piece->first_run,
                                 piece->run_count, &places->map};
}
