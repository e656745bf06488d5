/* Reads the index's pages, and finds chunks and pieces through them. */
#include <inttypes.h>

#include "base/hash.h"
#include "drft/cursor.h"
#include "drftz/root.h"

/* ---- Reading a page ----
 *
 * Workers read the index while pages are added, and a bad page must leave no trace. So a page is first checked and
 * rewritten within its own memory, and only then do the table and the extents get to know of it. */

struct page_reading {
    struct drftz_index *index;
    uint32_t number;
    struct drftz_page_counts counts;
    uint32_t chunk_count, region_count;

    const uint8_t *resident, *hashes, *region_hashes;
    struct drftz_page_chunk *chunks; /* each `gap` becomes the chunk's offset */
    const struct drftz_page_piece *given_pieces;
    struct drftz_page_reference *given_references; /* these become the ordinals */
    struct cursor rest;                            /* the materials */

    struct drftz_page_counts used;
    struct drftz_piece *pieces;
};

static bool view_page(struct page_reading *page, struct error *error)
{
    const struct drftz_page *whole = &page->index->pages[page->number];
    for (const struct drftz_extent *extent = whole->extents; extent; extent = extent->next) {
        page->chunk_count += extent->counts.chunk_count;
        page->region_count += extent->region_count;
    }
    struct cursor *cursor = &page->rest;
    const struct drftz_page_counts *counts = &page->counts;
    *cursor = cursor_over(whole->bytes, whole->length, error);
    if (!cursor_copy(cursor, &page->counts, sizeof page->counts, "counts") ||
        !(page->resident = cursor_take(cursor, counts->resident_bytes, 1, "resident bytes")))
        return false;
    cursor_pad(cursor);
    return (page->chunks = (void *)cursor_take(cursor, page->chunk_count, sizeof *page->chunks, "chunks")) &&
           (page->given_pieces = cursor_take(cursor, counts->pieces, sizeof *page->given_pieces, "pieces")) &&
           (page->given_references =
                (void *)cursor_take(cursor, counts->references, sizeof *page->given_references, "references")) &&
           (page->hashes = cursor_take(cursor, counts->hashes, DRFTZ_HASH_BYTES, "hashes")) &&
           (page->region_hashes = cursor_take(cursor, page->region_count, sizeof(uint64_t), "regions' hashes"));
}

static bool read_chunks(struct page_reading *page, const struct drftz_extent *extent, struct drftz_page_chunk *chunks,
                        struct error *error)
{
    const struct drftz_index *index = page->index;
    uint64_t at = extent->first_chunk ? extent->offset : index->table.header.table_end;
    uint64_t end = min_u64((uint64_t)extent->offset + extent->counts.length, index->table.header.total_bytes);
    for (uint32_t i = 0; i < extent->counts.chunk_count; i++) {
        const struct drft_entry *entry = &index->entries[extent->first_chunk + i];
        at = index->has_catalog ? at + chunks[i].gap : (uint32_t)(at + chunks[i].gap);
        if (at % 4 || at < extent->offset || at + chunks[i].length > end ||
            drftz_rough_length(entry->code, chunks[i].length) != entry->length ||
            chunks[i].reference_count > page->counts.references - page->used.references)
            return FAIL(error, "chunk %u is out of range", extent->first_chunk + i);
        chunks[i].gap = (uint32_t)at;
        at += round_up(chunks[i].length, 4);
        for (uint32_t k = 0; k < chunks[i].reference_count; k++, page->used.references++) {
            struct drftz_page_reference given = page->given_references[page->used.references];
            given.ordinal += given.is_relative ? extent->first_mesh : 0;
            memcpy((uint32_t *)page->given_references + page->used.references, &given.ordinal, sizeof given.ordinal);
        }
    }
    return true;
}

static bool find_head(const struct drftz_index *index, struct drftz_piece *piece)
{
    if (!index->has_catalog || index->table.chunks[piece->chunk].code != DRFT_REGN)
        return false;
    const uint32_t *starts = index->head_starts + index->table.chunks[piece->chunk].ordinal;
    piece->resident = (const uint8_t *)(index->heads + starts[0]);
    piece->length = (starts[1] - starts[0]) * (uint32_t)sizeof(uint32_t);
    return true;
}

/* `lanes` are where each one's next piece is stored. */
static bool find_bytes(struct page_reading *page, struct drftz_page_piece given, struct drftz_piece *piece,
                       uint64_t *lanes)
{
    bool is_packed = page->index->header.kind == DRFTZ_PACKED;
    piece->has_copy = given.lane == DRFTZ_HAS_COPY + DRFTZ_FAR || given.lane == DRFTZ_HAS_COPY + DRFTZ_NEAR;
    uint32_t lane = given.lane - (piece->has_copy ? DRFTZ_HAS_COPY : 0);
    if (lane == DRFTZ_IN_HEADS)
        return find_head(page->index, piece);
    if (lane == DRFTZ_RESIDENT) {
        piece->resident = page->resident + page->used.resident_bytes;
        page->used.resident_bytes += piece->length;
        return page->used.resident_bytes <= page->counts.resident_bytes;
    }
    piece->lane = (uint8_t)min_u64(lane, DRFTZ_UNUSED);
    if (lane >= DRFTZ_LANES || (lane == DRFTZ_UNUSED && !is_packed))
        return lane <= DRFTZ_COPIES;
    piece->stored = (struct drftz_stored){piece->offset, given.stored_bytes ? given.stored_bytes : piece->length};
    if (is_packed || piece->has_copy) {
        piece->stored.offset = lanes[lane - DRFTZ_FAR];
        lanes[lane - DRFTZ_FAR] += piece->stored.length;
    }
    if (page->used.hashes == page->counts.hashes || (given.stored_bytes && !is_packed && !piece->has_copy))
        return false;
    memcpy(piece->stored.hash, page->hashes + (size_t)page->used.hashes++ * DRFTZ_HASH_BYTES, DRFTZ_HASH_BYTES);
    return piece->length <= DRFTZ_MAX_PIECE_BYTES && piece->stored.length <= DRFTZ_MAX_PIECE_BYTES;
}

static bool read_pieces(struct page_reading *page, const struct drftz_extent *extent,
                        const struct drftz_page_chunk *chunks, struct error *error)
{
    uint64_t lanes[DRFTZ_LANES - 1];
    memcpy(lanes, extent->stored_offsets, sizeof lanes);
    for (uint32_t offset = extent->offset, end = offset + extent->counts.length; offset < end;) {
        if (page->used.pieces == page->counts.pieces || offset % 4)
            return FAIL(error, "it has no piece at byte %u", offset);
        struct drftz_page_piece given = page->given_pieces[page->used.pieces];
        struct drftz_piece *piece = &page->pieces[page->used.pieces++];
        *piece =
            (struct drftz_piece){.offset = offset, .length = given.length, .page = page->number, .chunk = UINT32_MAX};
        bool starts_chunk = false;
        if (given.chunk && given.chunk <= extent->counts.chunk_count) {
            const struct drftz_page_chunk *chunk = &chunks[given.chunk - 1];
            piece->chunk = extent->first_chunk + given.chunk - 1;
            starts_chunk = chunk->gap == offset;
            if (!piece->length)
                piece->length = drftz_usual_length(chunk->gap, chunk->length, offset, page->index->plain_bytes);
        }
        if (piece->length > end - offset || (given.lane == DRFTZ_IN_HEADS && !starts_chunk) ||
            !find_bytes(page, given, piece, lanes) || !piece->length || piece->length > end - offset ||
            (uintptr_t)piece->resident % 4)
            return FAIL(error, "the piece at byte %u is out of range", offset);
        offset += piece->length;
    }
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        if (lanes[i] != extent->stored_offsets[i] + extent->counts.stored_bytes[i])
            return FAIL(error, "its pieces do not add up to their extent");
    return true;
}

static bool check_page(struct page_reading *page, struct error *error)
{
    if (!view_page(page, error))
        return false;
    page->pieces = malloc(((size_t)page->counts.pieces + 1) * sizeof *page->pieces);
    if (!page->pieces)
        return FAIL_TRANSIENT(error, "out of memory for %u pieces", page->counts.pieces);
    struct drftz_page_chunk *chunks = page->chunks;
    for (const struct drftz_extent *extent = page->index->pages[page->number].extents; extent; extent = extent->next) {
        if (!read_chunks(page, extent, chunks, error) || !read_pieces(page, extent, chunks, error))
            return false;
        chunks += extent->counts.chunk_count;
    }
    return memcmp(&page->used, &page->counts, sizeof page->used) == 0 || FAIL(error, "its counts do not add up");
}

/* Nothing reads a mesh's material before its chunk is known, so this may fail half way. */
static bool take_materials(struct page_reading *page, struct error *error)
{
    struct drftz_index *index = page->index;
    struct drft_materials *materials = &index->catalog.materials;
    const struct drftz_extent *first = index->pages[page->number].extents;
    for (const struct drftz_extent *extent = first; extent && index->materials; extent = extent->next) {
        const void *entries = cursor_take(&page->rest, extent->mesh_count, materials->stride, "materials");
        const void *names = entries ? cursor_take(&page->rest, extent->counts.name_bytes, 1, "names") : NULL;
        if (!names)
            return false;
        memcpy((uint8_t *)materials->entries + (size_t)extent->first_mesh * materials->stride, entries,
               (size_t)extent->mesh_count * materials->stride);
        if (!drft_materials_add(materials, extent->first_mesh, extent->mesh_count,
                                memcpy(index->materials + extent->name_offset, names, extent->counts.name_bytes),
                                extent->counts.name_bytes, index->table.textures.count, error))
            return false;
    }
    for (const struct drftz_extent *extent = first; extent && index->uv_scales; extent = extent->next) {
        const void *scales = cursor_take(&page->rest, extent->mesh_count, 1, "uv scales");
        if (!scales)
            return false;
        memcpy(index->uv_scales + extent->first_mesh, scales, extent->mesh_count);
        memcpy(index->catalog.images.uv_scales + extent->first_mesh, scales, extent->mesh_count);
    }
    return true;
}

static void take_chunks(struct page_reading *page)
{
    struct drftz_index *index = page->index;
    struct drftz_page *whole = &index->pages[page->number];
    const struct drftz_page_chunk *given = page->chunks;
    const uint32_t *ordinals = (const void *)page->given_references;
    const struct drftz_piece *piece = whole->pieces = page->pieces;
    for (struct drftz_extent *extent = whole->extents; extent; extent = extent->next) {
        for (uint32_t i = extent->first_chunk; i < extent->first_chunk + extent->counts.chunk_count; i++, given++) {
            struct drft_chunk *chunk = &index->table.chunks[i];
            chunk->offset = given->gap;
            chunk->length = given->length;
            index->entries[i] = (struct drft_entry){chunk->code, chunk->offset, chunk->length, given->flags,
                                                    (uint16_t)(index->entries[i].index + given->index)};
            index->references[i] = (struct drftz_references){ordinals, given->reference_count};
            ordinals += given->reference_count;
            if (chunk->code == DRFT_REGN && index->has_catalog) {
                memcpy(&index->region_hashes[chunk->ordinal], page->region_hashes, sizeof(uint64_t));
                page->region_hashes += sizeof(uint64_t);
            }
        }
        extent->pieces = piece;
        for (uint32_t left = extent->counts.length; left; left -= piece++->length)
            extent->piece_count++;
    }
    page->pieces = NULL;
    whole->piece_count = page->counts.pieces;
    whole->is_added = true;
    index->absent_pages--;
}

bool drftz_page_read(struct drftz_index *index, uint32_t page, bool (*between)(void *context, struct error *error),
                     void *context, struct error *error)
{
    struct page_reading reading = {index, page};
    bool is_sound = check_page(&reading, error) && (between || take_materials(&reading, error));
    if (is_sound)
        take_chunks(&reading);
    free(reading.pieces);
    return is_sound && (!between || (between(context, error) && take_materials(&reading, error)));
}

bool drftz_page_add(struct drftz_index *index, uint32_t page, const void *bytes, struct error *error)
{
    struct drftz_page *added = &index->pages[page];
    if (added->is_added)
        return true;
    added->bytes = malloc(added->length);
    if ((added->bytes || FAIL_TRANSIENT(error, "out of memory for its %u bytes", added->length)) &&
        drftz_expand(&(struct drftz_context){0}, bytes, added->stored.length, added->bytes, added->length, error) &&
        drftz_page_read(index, page, NULL, NULL, error))
        return true;
    free(added->bytes);
    added->bytes = NULL;
    return FAIL_AT(error, "index: page %u", page);
}

/* ---- Finding things ---- */

static const struct drftz_root_extent *extent_of(const struct drftz_index *index, const struct drft_chunk *chunk)
{
    uint32_t low = 0, high = index->extent_count, place = (uint32_t)(chunk - index->table.chunks);
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(index->extents[middle].first_chunk <= place ? &low : &high) = middle;
    }
    return &index->extents[low].counts;
}

uint32_t drftz_page_of(const struct drftz_index *index, const struct drft_chunk *chunk)
{
    return extent_of(index, chunk)->page;
}

uint64_t drftz_guess_stored_bytes(const struct drftz_index *index, const struct drft_chunk *chunk)
{
    const struct drftz_root_extent *extent = extent_of(index, chunk);
    return chunk->length * ((uint64_t)extent->stored_bytes[0] + extent->stored_bytes[1]) / max_u64(extent->length, 1);
}

const struct drftz_piece *drftz_piece_at(const struct drftz_index *index, uint32_t offset)
{
    if (offset >= index->plain_bytes)
        return NULL;
    uint32_t low = 0, high = index->extent_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(index->extents[middle].offset <= offset ? &low : &high) = middle;
    }
    const struct drftz_extent *extent = &index->extents[low];
    for (low = 0, high = extent->piece_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(extent->pieces[middle].offset <= offset ? &low : &high) = middle;
    }
    return extent->piece_count ? &extent->pieces[low] : NULL;
}

const void *drftz_resident(const struct drftz_index *index, uint32_t offset, uint32_t length)
{
    if (!length)
        return index->root;
    const struct drftz_piece *piece = drftz_piece_at(index, offset);
    return piece && piece->resident && length <= piece->length - (offset - piece->offset)
               ? piece->resident + (offset - piece->offset)
               : NULL;
}

uint64_t drftz_content_id(const struct drftz_index *index, const struct drft_chunk *chunk)
{
    if (!drft_chunk_is_known(chunk))
        return 0;
    uint64_t hash = chunk->code;
    for (uint32_t at = chunk->offset, end = at + chunk->length; at < end;) {
        const struct drftz_piece *piece = drftz_piece_at(index, at);
        uint32_t skipped = at - piece->offset, length = (uint32_t)min_u64(piece->length - skipped, end - at);
        bool is_head = index->has_catalog && chunk->code == DRFT_REGN && at == chunk->offset &&
                       piece->resident == (const uint8_t *)(index->heads + index->head_starts[chunk->ordinal]);
        if (!piece->resident)
            hash =
                hash_bytes(hash_number(hash, (uint64_t)skipped << 32 | length), piece->stored.hash, DRFTZ_HASH_BYTES);
        else if (!is_head)
            hash = hash_bytes(hash, piece->resident + skipped, length);
        at += length;
    }
    return hash | 1;
}

bool drftz_matches(const struct drftz_stored *stored, const void *bytes)
{
    uint8_t hash[DRFTZ_HASH_BYTES];
    drftz_hash(hash, bytes, stored->length);
    return memcmp(hash, stored->hash, sizeof hash) == 0;
}

bool drftz_decode(const struct drftz_index *index, const struct drftz_piece *piece, const void *stored, void *out,
                  struct error *error)
{
    if (drftz_is_verbatim(piece)) {
        memcpy(out, stored, piece->length);
        return true;
    }
    struct drftz_context context = {.dictionary = index->dictionary};
    if (piece->chunk != UINT32_MAX)
        context.references = index->references[piece->chunk];
    return drftz_expand(&context, stored, piece->stored.length, out, piece->length, error) ||
           FAIL_AT(error, "the piece at byte %" PRIu64, piece->stored.offset);
}
