/* Reads a whole file through its index. */
#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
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
    for (uint32_t i = 1; i < index->page_count; i++) {
        struct drftz_stored page = index->pages[i].stored;
        if (!(drftz_matches(&page, bytes + page.offset) ? drftz_page_add(index, i, bytes + page.offset, error)
                                                        : fail_damaged("the index's page", page.offset, error))) {
            drftz_index_free(index);
            return false;
        }
    }
    return true;
}

/* A plain file must agree with what its index has of it. */
static bool check_own_bytes(const struct drftz_index *index, const struct drftz_piece *piece, const uint8_t *file,
                            struct error *error)
{
    uint8_t *decoded = piece->has_copy ? memory_allocate(piece->length) : NULL;
    const uint8_t *expected = decoded ? decoded : piece->resident;
    bool is_sound = (!decoded || drftz_decode(index, piece, file + piece->stored.offset, decoded, error)) &&
                    (!expected || memcmp(expected, file + piece->offset, piece->length) == 0 ||
                     fail_damaged("the piece", piece->offset, error));
    free(decoded);
    return is_sound;
}

static bool join_copies(const struct drftz_index *index, const uint8_t *file, uint8_t *out, uint32_t length,
                        struct error *error)
{
    memset(out, 0, length);
    for (unsigned lane = DRFTZ_FAR; lane < DRFTZ_UNUSED; lane++) {
        for (const struct drftz_piece *piece = drftz_piece_at(index, 0); piece;
             piece = drftz_piece_after(index, piece)) {
            if (piece->lane != lane || !piece->has_copy)
                continue;
            if (piece->stored.length > length)
                return FAIL(error, "the index has more copies than it has room for");
            out = mempcpy(out, file + piece->stored.offset, piece->stored.length);
            length -= piece->stored.length;
        }
    }
    return true;
}

static bool unpack_piece(const struct drftz_index *index, const struct drftz_piece *piece, const uint8_t *file,
                         uint8_t *plain, struct error *error)
{
    if (piece->stored.length && !drftz_matches(&piece->stored, file + piece->stored.offset))
        return fail_damaged("the piece", piece->stored.offset, error);
    if (!plain)
        return check_own_bytes(index, piece, file, error);
    if (piece->resident)
        memcpy(plain + piece->offset, piece->resident, piece->length);
    return !piece->stored.length ||
           drftz_decode(index, piece, file + piece->stored.offset, plain + piece->offset, error);
}

bool drftz_unpack(const struct drftz_index *index, const void *file, void *plain, struct error *error)
{
    assert(!plain == (index->header.kind != DRFTZ_PACKED));
    const struct drftz_piece *copies = NULL;
    for (const struct drftz_piece *piece = drftz_piece_at(index, 0); piece; piece = drftz_piece_after(index, piece)) {
        if (!unpack_piece(index, piece, file, plain, error))
            return piece->chunk != UINT32_MAX && drft_blame(&index->table.chunks[piece->chunk], error);
        if (!plain || piece->stored.length || piece->resident)
            continue;
        if (copies)
            return FAIL(error, "the index has its copies in two places");
        copies = piece;
    }
    return !copies || join_copies(index, file, (uint8_t *)plain + copies->offset, copies->length, error);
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
