/* Reads the index, and the pieces through it. */
#include <inttypes.h>

#include "drftz/codec.h"
#include "drftz/root.h"

enum {
    CONTENT_ID_BYTES = sizeof(uint64_t)
};

/* ---- Finding the index ---- */

struct drftz_header drftz_find(const void *bytes, size_t length)
{
    if (length >= 4 && memcmp(bytes, DRFTZ_MAGIC, 4) == 0)
        return (struct drftz_header){.kind = DRFTZ_PACKED};
    struct drft_header plain;
    struct drft_entry second;
    struct error ignored;
    if (length < DRFTZ_SIGNATURE_BYTES || !drft_header_read(&plain, bytes, length, UINT64_MAX, &ignored) ||
        plain.chunk_count < 2)
        return (struct drftz_header){.kind = DRFTZ_NO_INDEX};
    memcpy(&second, (const uint8_t *)bytes + DRFT_HEADER_BYTES + sizeof second, sizeof second);
    return second.code == DRFTZ_CHUNK ? (struct drftz_header){.kind = DRFTZ_HASHED, .offset = second.offset}
                                      : (struct drftz_header){.kind = DRFTZ_NO_INDEX};
}

static bool check_fits(uint64_t end, uint64_t file_bytes, struct error *error)
{
    return end <= file_bytes ||
           FAIL(error, "index: the file is truncated: it has %" PRIu64 " bytes, and needs at least %" PRIu64,
                file_bytes, end);
}

bool drftz_header_read(struct drftz_header *header, const void *bytes, size_t length, uint64_t file_bytes,
                       struct error *error)
{
    struct drftz_stored_header stored;
    if (length < sizeof stored)
        return check_fits((uint64_t)header->offset + sizeof stored, min_u64(file_bytes, header->offset + length),
                          error);
    memcpy(&stored, bytes, sizeof stored);
    if (memcmp(stored.magic, DRFTZ_MAGIC, sizeof stored.magic) != 0 || !stored.version)
        return FAIL(error, "index: it is damaged: it does not start with \"" DRFTZ_MAGIC "\" and a version");
    if (stored.version > DRFTZ_VERSION) {
        if (header->kind == DRFTZ_PACKED)
            return FAIL(error, "index: the file is packed in version %u, and this reader knows version %d",
                        stored.version, DRFTZ_VERSION);
        *header = (struct drftz_header){.kind = DRFTZ_NO_INDEX};
        return true;
    }
    if (stored.root_bytes < sizeof(struct drftz_root_counts) || stored.root_bytes > DRFTZ_MAX_ROOT_BYTES ||
        stored.stored_root_bytes > DRFTZ_MAX_ROOT_BYTES ||
        stored.root_bytes > (uint64_t)stored.stored_root_bytes * DRFTZ_MAX_ROOT_RATIO)
        return FAIL(error, "index: its root claims %u bytes, stored in %u, which is outside the limits",
                    stored.root_bytes, stored.stored_root_bytes);
    header->length = (uint32_t)sizeof stored + stored.stored_root_bytes;
    memcpy(header->digest, stored.digest, sizeof header->digest);
    return check_fits((uint64_t)header->offset + header->length, file_bytes, error);
}

char *drftz_digest_text(char out[DRFTZ_DIGEST_TEXT_BYTES], const uint8_t digest[DRFTZ_DIGEST_BYTES])
{
    for (int i = 0; i < 2 * DRFTZ_DIGEST_BYTES; i++)
        out[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 0xF];
    out[2 * DRFTZ_DIGEST_BYTES] = '\0';
    return out;
}

bool drftz_root_matches(const struct drftz_header *header, const void *bytes)
{
    uint8_t digest[DRFTZ_DIGEST_BYTES];
    drftz_digest(digest, bytes, header->length);
    return memcmp(digest, header->digest, sizeof digest) == 0;
}

/* ---- Reading the root ---- */

struct root_view {
    struct drftz_root_counts counts;
    struct drftz_root_offsets at;
};

static bool read_table(struct drftz_index *index, const struct root_view *root, struct error *error)
{
    uint8_t *resident = index->root + root->at.resident;
    struct drft_header header;
    if (!drft_header_read(&header, resident, root->counts.resident_bytes, index->plain_bytes, error))
        return false;
    if (header.chunk_count != root->counts.chunks || header.table_end > root->counts.resident_bytes)
        return FAIL(error, "it does not hold the table");
    drftz_table_filter(resident + DRFT_HEADER_BYTES, header.chunk_count, true);
    return drft_table_read(&index->table, resident, header.table_end, index->plain_bytes, error);
}

static bool read_references(struct drftz_index *index, const struct root_view *root, struct error *error)
{
    index->reference_ends = (const void *)(index->root + root->at.reference_ends);
    index->references = (const void *)(index->root + root->at.references);
    for (uint32_t i = 0, start = 0; i < root->counts.chunks; start = index->reference_ends[i++])
        if (index->reference_ends[i] < start || index->reference_ends[i] > root->counts.references)
            return FAIL(error, "the references of chunk %u are out of range", i);
    return true;
}

static bool read_piece(const struct drftz_index *index, struct drftz_root_piece stored, struct drftz_piece *piece)
{
    if (stored.chunk > index->table.header.chunk_count || stored.lane >= DRFTZ_LANES || piece->offset % 4)
        return false;
    piece->chunk = stored.chunk - 1;
    piece->lane = (uint8_t)stored.lane;
    piece->length = stored.length;
    if (!stored.length && stored.chunk)
        piece->length = drftz_usual_length(&index->table.chunks[piece->chunk], piece->offset, index->plain_bytes);
    if (!piece->length || piece->length > index->plain_bytes - piece->offset)
        return false;
    bool is_packed = index->header.kind == DRFTZ_PACKED;
    if (piece->lane == DRFTZ_RESIDENT || (piece->lane == DRFTZ_UNUSED && !is_packed))
        return !stored.stored_bytes;
    piece->stored.length = stored.stored_bytes ? stored.stored_bytes : piece->length;
    piece->has_content_id =
        stored.chunk && !index->content_ids[piece->chunk] && index->table.chunks[piece->chunk].offset == piece->offset;
    return piece->length <= DRFTZ_MAX_PIECE_BYTES && stored.stored_bytes <= (is_packed ? DRFTZ_MAX_PIECE_BYTES : 0);
}

static bool read_pieces(struct drftz_index *index, const struct root_view *root, struct error *error)
{
    const struct drftz_root_piece *stored = (const void *)(index->root + root->at.pieces);
    uint32_t offset = 0, resident_offset = 0;
    for (uint32_t i = 0; i < index->piece_count; i++) {
        struct drftz_piece *piece = &index->pieces[i];
        *piece = (struct drftz_piece){.offset = offset, .resident_offset = resident_offset};
        if (!read_piece(index, stored[i], piece))
            return FAIL(error, "piece %u, at byte %u, is out of range", i, offset);
        offset += piece->length;
        resident_offset += piece->lane == DRFTZ_RESIDENT ? piece->length : 0;
    }
    if (offset != index->plain_bytes || resident_offset != root->counts.resident_bytes)
        return FAIL(error, "its pieces do not add up to the file");
    return drftz_resident(index, 0, index->table.header.table_end) || FAIL(error, "the table is not resident");
}

/* Hands the stored pieces out to the pages in order. `end` is where the root ends, and then where the pages do. */
static bool read_pages(struct drftz_index *index, const struct root_view *root, uint64_t *end, struct error *error)
{
    const uint32_t *page_pieces = (const void *)(index->root + root->at.page_pieces);
    uint32_t next = 0;
    for (uint32_t i = 0; i < index->page_count; i++) {
        struct drftz_page *page = &index->pages[i];
        *page = (struct drftz_page){.stored.offset = *end, .first_piece = next};
        memcpy(page->stored.hash, index->root + root->at.page_hashes + (size_t)i * DRFTZ_HASH_BYTES, DRFTZ_HASH_BYTES);
        uint32_t left = page_pieces[i];
        for (; left && next < index->piece_count; next++) {
            struct drftz_piece *piece = &index->pieces[next];
            piece->page = i;
            left -= piece->stored.length != 0;
            page->stored.length +=
                piece->stored.length ? DRFTZ_HASH_BYTES + piece->has_content_id * CONTENT_ID_BYTES : 0;
        }
        if (left || !page_pieces[i] || page_pieces[i] > DRFTZ_MAX_PAGE_PIECES)
            return FAIL(error, "page %u claims %u pieces, which is out of range", i, page_pieces[i]);
        page->piece_count = next - page->first_piece;
        *end += page->stored.length;
    }
    for (; next < index->piece_count; next++)
        if (index->pieces[next].stored.length)
            return FAIL(error, "piece %u is in no page", next);
    return true;
}

/* `end` is where the pages end. Returns where the pieces do. */
static uint64_t place_pieces(struct drftz_index *index, uint64_t end)
{
    bool is_packed = index->header.kind == DRFTZ_PACKED;
    for (unsigned lane = DRFTZ_FAR; lane < DRFTZ_LANES; lane++) {
        for (struct drftz_piece *piece = index->pieces; piece < index->pieces + index->piece_count; piece++) {
            if (piece->lane == lane) {
                piece->stored.offset = is_packed ? end : piece->offset;
                end += is_packed ? piece->stored.length : 0;
            }
        }
    }
    return is_packed ? end : max_u64(end, index->plain_bytes);
}

/* `end` is where the root ends, and then the least that the file must have. */
static bool read_root(struct drftz_index *index, uint32_t root_bytes, uint64_t *end, struct error *error)
{
    struct root_view root;
    memcpy(&root.counts, index->root, sizeof root.counts);
    root.at = drftz_root_offsets(&root.counts);
    if (root.at.end != root_bytes || root.counts.dictionary_bytes > DRFTZ_MAX_DICTIONARY_BYTES)
        return FAIL(error, "its root's counts do not fit its %u bytes", root_bytes);
    if (root.counts.kind != index->header.kind)
        return FAIL(error, "it is that of another kind of file");
    index->plain_bytes = root.counts.plain_bytes;
    index->piece_count = root.counts.pieces;
    index->page_count = root.counts.pages;
    index->content_ids = (void *)(index->root + root.at.content_ids);
    index->resident = index->root + root.at.resident;
    /* zstd does not say which of the two it was. */
    if (root.counts.dictionary_bytes &&
        !(index->dictionary = ZSTD_createDDict(index->root + root.at.dictionary, root.counts.dictionary_bytes)))
        return FAIL_TRANSIENT(error, "its dictionary is not valid, or memory is short");
    index->pieces = malloc(((size_t)index->piece_count + 1) * sizeof *index->pieces);
    index->pages = malloc(((size_t)index->page_count + 1) * sizeof *index->pages);
    if (!index->pieces || !index->pages)
        return FAIL_TRANSIENT(error, "out of memory for %u pieces", index->piece_count);
    if (!read_table(index, &root, error) || !read_references(index, &root, error) ||
        !read_pieces(index, &root, error) || !read_pages(index, &root, end, error))
        return false;
    *end = place_pieces(index, *end);
    return true;
}

bool drftz_index_read(struct drftz_index *index, const struct drftz_header *header, const void *bytes,
                      uint64_t file_bytes, struct error *error)
{
    struct drftz_stored_header stored;
    memcpy(&stored, bytes, sizeof stored);
    *index = (struct drftz_index){.header = *header, .root = malloc(stored.root_bytes)};
    uint64_t end = (uint64_t)header->offset + header->length;
    bool is_read = (index->root || FAIL_TRANSIENT(error, "out of memory for its %u bytes", stored.root_bytes)) &&
                   drftz_expand(&(struct drftz_context){0}, (const uint8_t *)bytes + sizeof stored,
                                header->length - sizeof stored, index->root, stored.root_bytes, error) &&
                   read_root(index, stored.root_bytes, &end, error);
    if (is_read ? check_fits(end, file_bytes, error) : FAIL_AT(error, "index"))
        return true;
    drftz_index_free(index);
    return false;
}

void drftz_index_free(struct drftz_index *index)
{
    drft_table_free(&index->table);
    ZSTD_freeDDict(index->dictionary);
    free(index->pieces);
    free(index->pages);
    free(index->root);
    *index = (struct drftz_index){0};
}

/* ---- What is resident ---- */

const void *drftz_resident(const struct drftz_index *index, uint32_t offset, uint32_t length)
{
    if (!length)
        return index->resident;
    if ((uint64_t)offset + length > index->plain_bytes)
        return NULL;
    const struct drftz_piece *first = drftz_piece_at(index, offset), *last = drftz_piece_at(index, offset + length - 1);
    /* The two offsets keep step only across resident pieces. */
    if (last->lane != DRFTZ_RESIDENT || last->offset - first->offset != last->resident_offset - first->resident_offset)
        return NULL;
    return index->resident + first->resident_offset + (offset - first->offset);
}

struct drftz_references drftz_references(const struct drftz_index *index, uint32_t chunk)
{
    uint32_t start = chunk ? index->reference_ends[chunk - 1] : 0;
    return (struct drftz_references){index->references + start, index->reference_ends[chunk] - start};
}

static bool fail_not_resident(const struct drft_chunk *chunk, struct error *error)
{
    error_set(error, "the index should hold it, and does not");
    return drft_blame(chunk, error);
}

static bool add_region_head(const struct drftz_index *index, struct drft_catalog *catalog, uint32_t ordinal,
                            struct error *error)
{
    const struct drft_chunk *chunk = index->table.regions.items[ordinal];
    const struct drftz_piece *piece = drftz_piece_at(index, chunk->offset);
    /* It is one piece, unless chunks overlap. */
    struct drft_region region = {
        .needed_bytes = piece ? (uint32_t)min_u64(piece->offset + piece->length - chunk->offset, chunk->length) : 0};
    enum drft_result result;
    do {
        const void *bytes = drftz_resident(index, chunk->offset, region.needed_bytes);
        if (!bytes)
            return fail_not_resident(chunk, error);
        result = drft_region_read(&region, DRFT_STAGE_HEAD, bytes, region.needed_bytes, chunk->length, error);
    } while (result == DRFT_SHORT);
    return result == DRFT_DONE ? drft_catalog_add_region(catalog, ordinal, &region, error) : drft_blame(chunk, error);
}

static bool add_region_props(const struct drftz_index *index, struct drft_catalog *catalog, uint32_t ordinal,
                             struct error *error)
{
    const struct drft_chunk *chunk = index->table.regions.items[ordinal];
    struct drftz_references props = drftz_references(index, (uint32_t)(chunk - index->table.chunks));
    for (uint32_t i = 0; i < props.count; i++) {
        struct drft_region region = {.id = catalog->regions[ordinal].id,
                                     .props = {&(struct drft_group){.mesh = props.ordinals[i]}, 1}};
        if (!drft_catalog_add_props(catalog, ordinal, &region, error))
            return false;
    }
    return true;
}

bool drftz_catalog_fill(const struct drftz_index *index, struct drft_catalog *catalog, struct error *error)
{
    const struct drft_table *table = &index->table;
    const struct drft_chunk *singles[] = {table->head,      table->hulls,     table->kit,
                                          table->instances, table->materials, table->image_index};
    for (size_t i = 0; i < COUNT_OF(singles); i++) {
        const struct drft_chunk *chunk = singles[i];
        const void *bytes = chunk ? drftz_resident(index, chunk->offset, chunk->length) : NULL;
        if (chunk && !bytes)
            return fail_not_resident(chunk, error);
        if (chunk && chunk != table->head && chunk != table->hulls && !drft_catalog_add(catalog, chunk, bytes, error))
            return false;
    }
    for (uint32_t i = 0; i < table->regions.count; i++)
        if (!add_region_head(index, catalog, i, error))
            return false;
    for (uint32_t i = 0; i < table->regions.count; i++)
        if (!add_region_props(index, catalog, i, error))
            return false;
    return true;
}

/* ---- Pieces ---- */

const struct drftz_piece *drftz_piece_at(const struct drftz_index *index, uint32_t offset)
{
    if (offset >= index->plain_bytes)
        return NULL;
    uint32_t low = 0, high = index->piece_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (index->pieces[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return &index->pieces[low];
}

bool drftz_matches(const struct drftz_stored *stored, const void *bytes)
{
    uint8_t hash[DRFTZ_HASH_BYTES];
    drftz_hash(hash, bytes, stored->length);
    return memcmp(hash, stored->hash, sizeof hash) == 0;
}

void drftz_page_add(struct drftz_index *index, uint32_t page, const void *bytes)
{
    struct drftz_page *added = &index->pages[page];
    const uint8_t *at = bytes;
    for (uint32_t i = 0; !added->is_added && i < added->piece_count; i++) {
        struct drftz_piece *piece = &index->pieces[added->first_piece + i];
        if (piece->stored.length) {
            memcpy(piece->stored.hash, at, DRFTZ_HASH_BYTES);
            at += DRFTZ_HASH_BYTES;
        }
        if (piece->has_content_id) {
            memcpy(&index->content_ids[piece->chunk], at, CONTENT_ID_BYTES);
            at += CONTENT_ID_BYTES;
        }
    }
    added->is_added = true;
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
        context.references = drftz_references(index, piece->chunk);
    return drftz_expand(&context, stored, piece->stored.length, out, piece->length, error) ||
           FAIL_AT(error, "the piece at byte %" PRIu64, piece->stored.offset);
}
