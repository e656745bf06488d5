/* Reads a whole file through its index. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "drftz/pack.h"

static bool fail_damaged(const char *what, uint64_t offset, struct error *error)
{
    return FAIL(error, "the file is damaged: %s at byte %" PRIu64 " does not match its hash", what, offset);
}

bool drftz_open(struct drftz_index *index, const void *file, size_t length, struct error *error)
{
    *index = (struct drftz_index){0};
    const uint8_t *bytes = file;
    struct drftz_header header = drftz_find(file, length);
    size_t start = min_u64(header.offset, length);
    if (header.kind != DRFTZ_NO_INDEX && !drftz_header_read(&header, bytes + start, length - start, length, error))
        return false;
    if (header.kind == DRFTZ_NO_INDEX)
        return true;
    if (!drftz_root_matches(&header, bytes + start))
        return fail_damaged("the index", start, error);
    if (!drftz_index_read(index, &header, bytes + start, length, error))
        return false;
    for (uint32_t i = 0; i < index->page_count; i++) {
        struct drftz_stored page = index->pages[i].stored;
        if (!drftz_matches(&page, bytes + page.offset)) {
            drftz_index_free(index);
            return fail_damaged("the index's page", page.offset, error);
        }
        drftz_page_add(index, i, bytes + page.offset);
    }
    return true;
}

static bool unpack_piece(const struct drftz_index *index, const struct drftz_piece *piece, const uint8_t *file,
                         uint8_t *plain, struct error *error)
{
    if (piece->stored.length)
        return (drftz_matches(&piece->stored, file + piece->stored.offset) ||
                fail_damaged("the piece", piece->stored.offset, error)) &&
               (!plain || drftz_decode(index, piece, file + piece->stored.offset, plain + piece->offset, error));
    const void *resident = drftz_resident(index, piece->offset, piece->length);
    if (resident && index->header.kind == DRFTZ_HASHED && memcmp(resident, file + piece->offset, piece->length) != 0)
        return fail_damaged("the piece", piece->offset, error);
    if (plain)
        memcpy(plain + piece->offset, resident ? resident : file + piece->offset, piece->length);
    return true;
}

bool drftz_unpack(const struct drftz_index *index, const void *file, void *plain, struct error *error)
{
    for (uint32_t i = 0; i < index->piece_count; i++) {
        const struct drftz_piece *piece = &index->pieces[i];
        if (!unpack_piece(index, piece, file, plain, error))
            return piece->chunk != UINT32_MAX && drft_blame(&index->table.chunks[piece->chunk], error);
    }
    return true;
}

bool drftz_read_whole(const void *file, size_t *length, uint64_t limit_bytes, uint8_t **unpacked, struct error *error)
{
    struct drftz_index index;
    *unpacked = NULL;
    if (!drftz_open(&index, file, *length, error))
        return false;
    bool done = true;
    if (index.header.kind == DRFTZ_PACKED && index.plain_bytes > limit_bytes)
        done = FAIL(error, "it unpacks to %u bytes, and the limit is %" PRIu64, index.plain_bytes, limit_bytes);
    else if (index.header.kind == DRFTZ_PACKED && !(*unpacked = malloc(index.plain_bytes)))
        done = FAIL_TRANSIENT(error, "out of memory for %u bytes", index.plain_bytes);
    done = done && drftz_unpack(&index, file, *unpacked, error);
    if (!done) {
        free(*unpacked);
        *unpacked = NULL;
    }
    *length = *unpacked ? index.plain_bytes : *length;
    drftz_index_free(&index);
    return done;
}
