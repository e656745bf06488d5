/* A packet is an envelope whose body is a head of fixed size, and then one zstd frame. Changes, proposals and the rows
 * of snapshots travel so. Pure; the caller frees what it is given. */
#ifndef SAVE_PACKET_H
#define SAVE_PACKET_H

#include "base/envelope.h"
#include "base/error.h"
#include "base/vector.h"
#include "worldcache.h"

enum {
    PACKET_MAX_PLAIN_BYTES = WC_MAX_BATCH_BYTES + 1024,
};

typedef VECTOR(char) byte_list;

static inline void bytes_append(byte_list *list, const void *bytes, size_t length)
{
    VECTOR_RESERVE(list, list->count + length);
    if (length)
        memcpy(list->items + list->count, bytes, length);
    list->count += length;
}

/* What is left of some untrusted bytes. */
struct byte_cursor {
    const char *at;
    size_t left;
};

/* Steps over the next bytes and returns them, or NULL where there are not so many. */
static inline const void *cursor_skip(struct byte_cursor *cursor, size_t length)
{
    if (length > cursor->left)
        return NULL;
    cursor->at += length;
    cursor->left -= length;
    return cursor->at - length;
}

static inline bool cursor_copy(struct byte_cursor *cursor, void *to, size_t length)
{
    const void *from = cursor_skip(cursor, length);
    return from && memcpy(to, from, length);
}

/* Appends one to `out`. */
void packet_write(byte_list *out, struct envelope_kind kind, const void *head, size_t head_bytes,
                  const byte_list *plain);
/* Of untrusted bytes that are exactly one packet. It fills `plain` afresh. WC_ERROR_INVALID or WC_ERROR_VERSION. */
wc_result packet_read(const void *bytes, size_t length, struct envelope_kind kind, void *head, size_t head_bytes,
                      byte_list *plain, struct error *error);

#endif
