/* A plain file must come back from packing as it was. Anything else is read as an index and its pieces, with no hash
 * checked, since whoever publishes a file chooses its hashes. A fuzzer seldom gets through zstd, so an input may also
 * be "ROOT" and a decoded root; "RUNS", a length and a filtered form; or "EDIT", the place of a word in the decoded
 * root or page 1, a number to add to it, and a packed file. */
#undef NDEBUG
#include <assert.h>

#include "drftz/pack.h"
#include "drftz/root.h"
#include "fuzz/fuzz.h"

static void pack_and_unpack(const uint8_t *bytes, size_t length)
{
    struct error error;
    size_t packed_length;
    uint8_t *unpacked, *packed = drftz_pack(bytes, length, &packed_length, NULL, &error);
    if (!packed)
        return;
    assert(drftz_read_whole(packed, &packed_length, UINT32_MAX, &unpacked, &error));
    assert(packed_length == length && memcmp(unpacked, bytes, length) == 0);
    free(unpacked);
    free(packed);
}

struct word_edit {
    uint32_t place; /* twice the word's, plus 1 in page 1 */
    uint32_t added;
};

static void edit_word(uint8_t *bytes, uint32_t length, struct word_edit edit)
{
    if (length >= sizeof(uint32_t))
        ((uint32_t *)(void *)bytes)[edit.place / 2 % (length / sizeof(uint32_t))] += edit.added;
}

static void add_pages(struct drftz_index *index, const uint8_t *bytes, size_t length, struct word_edit edit)
{
    struct error error;
    for (uint32_t i = 1; i < index->page_count; i++) {
        struct drftz_page *page = &index->pages[i];
        if (page->stored.offset + page->stored.length > length)
            continue;
        if (i > 1 || edit.place % 2 == 0) {
            drftz_page_add(index, i, bytes + page->stored.offset, &error);
        } else if (drftz_expand(&(struct drftz_context){0}, bytes + page->stored.offset, page->stored.length,
                                page->bytes = malloc(page->length), page->length, &error)) {
            edit_word(page->bytes, page->length, edit);
            drftz_page_read(index, i, NULL, NULL, &error);
        }
    }
}

static void read_pieces(const struct drftz_index *index, const struct drftz_page *page, const uint8_t *bytes,
                        size_t length)
{
    for (uint32_t i = 0; i < page->piece_count; i++) {
        const struct drftz_piece *piece = &page->pieces[i];
        assert(drftz_piece_at(index, piece->offset + piece->length - 1) == piece);
        const void *resident = drftz_resident(index, piece->offset, piece->length);
        assert(!resident == (piece->lane != DRFTZ_RESIDENT));
        if (resident)
            free(memory_copy(resident, piece->length));
        if (!piece->stored.length || piece->stored.offset + piece->stored.length > length)
            continue;
        void *out = malloc(piece->length);
        drftz_decode(index, piece, bytes + piece->stored.offset, out, &(struct error){0});
        free(out);
    }
}

static void read_chunks(const struct drftz_index *index)
{
    for (uint32_t i = 0; i < index->table.header.chunk_count; i++) {
        const struct drft_chunk *chunk = &index->table.chunks[i];
        assert(index->pages[drftz_page_of(index, chunk)].is_added == (drftz_content_id(index, chunk) != 0));
        struct drftz_references named = drftz_references(index, chunk);
        free(memory_copy(named.ordinals, named.count * sizeof(uint32_t)));
    }
    for (uint32_t i = 0; i < index->catalog.materials.count; i++) {
        struct drft_material material = drft_material_of(&index->catalog.materials, i);
        assert(material.albedo < (int64_t)index->table.textures.count);
        free(memory_copy(material.name.bytes, material.name.length));
    }
}

/* The file claims any length. Its pages are among `length` `bytes`, where they lay behind a root of `root_end`. */
static void read_root(const uint8_t *root, uint32_t root_bytes, const uint8_t *bytes, size_t length, uint64_t root_end,
                      struct word_edit edit)
{
    struct drftz_stored_header stored = {{'D', 'R', 'F', 'Z'}, DRFTZ_VERSION, 0, root_bytes};
    struct drftz_encoder *encoder = drftz_encoder_new(NULL, 0);
    struct error error;
    drftz_bytes file = {0};
    drftz_put(&file, &stored, sizeof stored);
    assert(drftz_encode(encoder, &(struct drftz_source){root, root_bytes, &(struct drftz_run){root_bytes, 1, 1}, 1},
                        &file, &error));
    struct drftz_header header = {.kind = root_bytes && root[0] == DRFTZ_HASHED ? DRFTZ_HASHED : DRFTZ_PACKED,
                                  .length = (uint32_t)file.count};
    drftz_put(&file, bytes + root_end, length - root_end);
    struct drftz_index index;
    if (drftz_index_read(&index, &header, file.items, UINT64_MAX, &error)) {
        add_pages(&index, file.items, file.count, edit);
        for (uint32_t i = 0; i < index.page_count; i++)
            read_pieces(&index, &index.pages[i], file.items, file.count);
        read_chunks(&index);
        drftz_index_free(&index);
    }
    VECTOR_FREE(&file);
    drftz_encoder_free(encoder);
}

static void read_indexed(const uint8_t *bytes, size_t length, struct word_edit edit)
{
    struct error error;
    struct drftz_header header = drftz_find(bytes, length);
    struct drftz_stored_header stored;
    size_t start = min_u64(header.offset, length);
    if (header.kind == DRFTZ_NO_INDEX || !drftz_header_read(&header, bytes + start, length - start, length, &error) ||
        header.kind == DRFTZ_NO_INDEX)
        return;
    memcpy(&stored, bytes + start, sizeof stored);
    uint8_t *root = malloc(stored.root_bytes);
    if (drftz_expand(&(struct drftz_context){0}, bytes + start + sizeof stored, stored.stored_root_bytes, root,
                     stored.root_bytes, &error)) {
        edit_word(root, edit.place % 2 ? 0 : stored.root_bytes, edit);
        read_root(root, stored.root_bytes, bytes, length, start + header.length, edit);
    }
    free(root);
}

static void read_runs(const uint8_t *bytes, size_t length, uint32_t plain_bytes)
{
    size_t room = ZSTD_compressBound(length);
    void *stored = malloc(room), *out = malloc(plain_bytes);
    drftz_expand(&(struct drftz_context){.references = {(const uint32_t[]){7, 8, 9}, 3}}, stored,
                 ZSTD_compress(stored, room, bytes, length, 1), out, plain_bytes, &(struct error){0});
    free(stored);
    free(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    uint8_t *aligned = memory_copy(bytes, length);
    if (length > 6 && memcmp(bytes, "ROOT", 4) == 0) {
        read_root(bytes + 4, (uint32_t)length - 4, bytes, 0, 0, (struct word_edit){0});
    } else if (length > 12 && memcmp(bytes, "EDIT", 4) == 0) {
        read_indexed(aligned + 12, length - 12, *(struct word_edit *)(void *)(aligned + 4));
    } else if (length > 6 && memcmp(bytes, "RUNS", 4) == 0) {
        read_runs(bytes + 6, length - 6, bytes[4] | (uint32_t)bytes[5] << 8);
    } else {
        read_indexed(aligned, length, (struct word_edit){0});
        pack_and_unpack(aligned, length);
    }
    free(aligned);
    return 0;
}
