#include "save/packet.h"

#include <unistd.h>
#include <zstd.h>

enum {
    ZSTD_LEVEL = 1,
    MEMORY_WAIT_US = 10000,
};

/* Both ways wait for memory, as memory_new() does, so that only the bytes can be at fault: replicas must all refuse the
 * same ones. */
void packet_write(byte_list *out, struct envelope_kind kind, const void *head, size_t head_bytes,
                  const byte_list *plain)
{
    assert(plain->count <= PACKET_MAX_PLAIN_BYTES);
    size_t room = ZSTD_compressBound(plain->count);
    VECTOR_RESERVE(out, out->count + sizeof(struct envelope) + head_bytes + room);
    char *packet = out->items + out->count, *body = packet + sizeof(struct envelope);
    memcpy(body, head, head_bytes);
    size_t packed;
    while (ZSTD_isError(packed = ZSTD_compress(body + head_bytes, room, plain->items, plain->count, ZSTD_LEVEL)))
        usleep(MEMORY_WAIT_US);
    out->count += envelope_close(kind, packet, head_bytes + packed);
}

static bool unpack(struct byte_cursor body, byte_list *plain)
{
    unsigned long long length = ZSTD_getFrameContentSize(body.at, body.left);
    if (length > PACKET_MAX_PLAIN_BYTES)
        return false;
    VECTOR_RESERVE(plain, length + 1);
    ZSTD_DCtx *context;
    while (!(context = ZSTD_createDCtx()))
        usleep(MEMORY_WAIT_US);
    bool ok = ZSTD_decompressDCtx(context, plain->items, length, body.at, body.left) == length;
    ZSTD_freeDCtx(context);
    plain->count = ok ? length : 0;
    return ok;
}

wc_result packet_read(const void *bytes, size_t length, struct envelope_kind kind, void *head, size_t head_bytes,
                      byte_list *plain, struct error *error)
{
    struct byte_cursor body;
    enum envelope_state state = envelope_open(kind, bytes, length, &body.left);
    plain->count = 0;
    if (state == ENVELOPE_SOUND) {
        body.at = (const char *)bytes + sizeof(struct envelope);
        if (sizeof(struct envelope) + body.left == length && cursor_copy(&body, head, head_bytes) &&
            unpack(body, plain))
            return WC_OK;
    }
    error_set(error, "%s", envelope_cause(state));
    return state == ENVELOPE_OTHER_VERSION ? WC_ERROR_VERSION : WC_ERROR_INVALID;
}
