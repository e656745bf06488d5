#include "drft/cursor.h"

#include <inttypes.h>
#include <string.h>

struct cursor cursor_over(const void *bytes, size_t length, struct error *error)
{
    return cursor_within(bytes, 0, length, (uint32_t)min_u64(length, UINT32_MAX), error);
}

struct cursor cursor_within(const void *bytes, uint32_t first, size_t length, uint32_t chunk_bytes, struct error *error)
{
    return (struct cursor){
        .bytes = bytes ? bytes : "",
        .first = first,
        .held_end = first + min_u64(length, UINT32_MAX),
        .at = first,
        .end = chunk_bytes,
        .error = error,
    };
}

static bool fits(const struct cursor *cursor, uint64_t length, const char *what)
{
    uint64_t left = less_or_zero(cursor->end, cursor->at);
    return length <= left ||
           FAIL(cursor->error, "too short for its %s: %" PRIu64 " bytes are needed, and %" PRIu64 " are left", what,
                length, left);
}

bool cursor_has(struct cursor *cursor, uint32_t count, uint32_t item_bytes, const char *what)
{
    uint64_t length = (uint64_t)count * item_bytes;
    if (!fits(cursor, length, what))
        return false;
    if (cursor->at + length <= cursor->held_end)
        return true;
    cursor->needed_end = cursor->at + length;
    return FAIL(cursor->error, "the bytes of its %s have not arrived", what);
}

bool cursor_skip(struct cursor *cursor, uint32_t count, uint32_t item_bytes, const char *what)
{
    uint64_t length = (uint64_t)count * item_bytes;
    if (!fits(cursor, length, what))
        return false;
    cursor->at += length;
    return true;
}

const void *cursor_take(struct cursor *cursor, uint32_t count, uint32_t item_bytes, const char *what)
{
    if (!cursor_has(cursor, count, item_bytes, what))
        return NULL;
    const uint8_t *items = cursor->bytes + (cursor->at - cursor->first);
    cursor->at += (uint64_t)count * item_bytes;
    return items;
}

bool cursor_copy(struct cursor *cursor, void *item, uint32_t item_bytes, const char *what)
{
    const void *from = cursor_take(cursor, 1, item_bytes, what);
    if (from)
        memcpy(item, from, item_bytes);
    return from != NULL;
}

bool cursor_u32(struct cursor *cursor, uint32_t *number, const char *what)
{
    return cursor_copy(cursor, number, sizeof *number, what);
}

bool cursor_text(struct cursor *cursor, struct drft_text *text, const char *what)
{
    uint32_t length;
    if (!cursor_u32(cursor, &length, what))
        return false;
    const char *bytes = cursor_take(cursor, length, 1, what);
    if (!bytes)
        return false;
    *text = (struct drft_text){bytes, (uint32_t)min_u64(length, DRFT_MAX_NAME_BYTES)};
    cursor->at = min_u64(cursor->at + round_up(length, 4) - length, cursor->end);
    return true;
}

void cursor_pad(struct cursor *cursor)
{
    cursor->at = min_u64(round_up(cursor->at, 4), cursor->end);
}
