/* A plain file must come back from packing as it was. Anything else is read as an index and its pieces, with no hash
 * checked, since whoever publishes a file chooses its hashes. A fuzzer seldom gets through zstd, so an input may also
 * be "ROOT" and a decoded root, or "RUNS", a length and a filtered form. */
#undef NDEBUG
#include <assert.h>

#include "drftz/codec.h"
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

static void read_pieces(struct drftz_index *index, const uint8_t *bytes, size_t length)
{
    for (uint32_t i = 0; i < index->page_count; i++)
        if (index->pages[i].stored.offset + index->pages[i].stored.length <= length)
            drftz_page_add(index, i, bytes + index->pages[i].stored.offset);
    for (uint32_t i = 0; i < index->piece_count; i++) {
        const struct drftz_piece *piece = &index->pieces[i];
        assert(drftz_piece_at(index, piece->offset + piece->length - 1) == piece);
        const void *resident = drftz_resident(index, piece->offset, piece->length);
        assert(!resident == (piece->lane != DRFTZ_RESIDENT));
        if (resident)
            free(memory_copy(resident, piece->length));
        if (!piece->stored.length || piece->stored.offset + piece->stored.length > length)
            continue;
        assert(piece->page < index->page_count);
        void *out = malloc(piece->length);
        drftz_decode(index, piece, bytes + piece->stored.offset, out, &(struct error){0});
        free(out);
    }
}

/* The index may claim `file_bytes`, of which `length` are here. */
static void read_indexed(const uint8_t *bytes, size_t length, uint64_t file_bytes)
{
    struct error error;
    struct drftz_header header = drftz_find(bytes, length);
    struct drftz_index index;
    size_t start = min_u64(header.offset, length);
    if (header.kind == DRFTZ_NO_INDEX || !drftz_header_read(&header, bytes + start, length - start, length, &error) ||
        header.kind == DRFTZ_NO_INDEX || !drftz_index_read(&index, &header, bytes + start, file_bytes, &error))
        return;
    struct drft_catalog catalog;
    if (drft_catalog_start(&catalog, &index.table, &error))
        drftz_catalog_fill(&index, &catalog, &error);
    drft_catalog_free(&catalog);
    read_pieces(&index, bytes, length);
    drftz_index_free(&index);
}

static void read_root(const uint8_t *bytes, uint32_t length)
{
    struct drftz_stored_header header = {{'D', 'R', 'F', 'Z'}, DRFTZ_VERSION, 0, length};
    struct drftz_encoder *encoder = drftz_encoder_new(NULL, 0);
    drftz_bytes file = {0};
    drftz_put(&file, &header, sizeof header);
    assert(drftz_encode(encoder, &(struct drftz_source){bytes, length, &(struct drftz_run){length, 1, 1}, 1}, &file,
                        &(struct error){0}));
    header.stored_root_bytes = (uint32_t)(file.count - sizeof header);
    memcpy(file.items, &header, sizeof header);
    read_indexed(file.items, file.count, UINT64_MAX);
    VECTOR_FREE(&file);
    drftz_encoder_free(encoder);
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
        read_root(bytes + 4, (uint32_t)length - 4);
    } else if (length > 6 && memcmp(bytes, "RUNS", 4) == 0) {
        read_runs(bytes + 6, length - 6, bytes[4] | (uint32_t)bytes[5] << 8);
    } else {
        read_indexed(aligned, length, length);
        pack_and_unpack(aligned, length);
    }
    free(aligned);
    return 0;
}
