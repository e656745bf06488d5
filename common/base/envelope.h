/* What stands before bytes that travel between machines: what they are, their version, their length and a checksum. It
 * is the same in every version, so damage is never taken for a newer format. It guards against accidents, not against
 * a forger, so what is inside is still untrusted. Pure, and needs no library; the caller owns all bytes. */
#ifndef BASE_ENVELOPE_H
#define BASE_ENVELOPE_H

#include <string.h>

#include "base/hash.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "structs are written as they lie in memory");

struct envelope {
    char magic[4];
    uint32_t version;
    uint64_t body_bytes;
    uint64_t checksum; /* of the fields above, and of the body that follows */
};

struct envelope_kind {
    const char *magic;
    uint32_t version;
};

enum envelope_state {
    ENVELOPE_SOUND,
    ENVELOPE_OTHER_KIND,
    ENVELOPE_CUT_SHORT,
    ENVELOPE_DAMAGED,
    ENVELOPE_OTHER_VERSION,
};

static inline uint64_t envelope_hash(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        if (length - at >= sizeof word)
            memcpy(&word, (const char *)bytes + at, sizeof word);
        else
            memcpy(&word, (const char *)bytes + at, length - at);
        hash = hash_number(hash, word);
    }
    return hash;
}

static inline uint64_t envelope_checksum(const struct envelope *envelope, const void *bytes)
{
    return envelope_hash(envelope_hash(0, envelope, offsetof(struct envelope, checksum)),
                         (const char *)bytes + sizeof *envelope, envelope->body_bytes);
}

/* Writes an envelope at `bytes`, for the body that follows it. Returns the length of both. */
static inline size_t envelope_close(struct envelope_kind kind, void *bytes, size_t body_bytes)
{
    struct envelope envelope = {.version = kind.version, .body_bytes = body_bytes};
    memcpy(envelope.magic, kind.magic, sizeof envelope.magic);
    envelope.checksum = envelope_checksum(&envelope, bytes);
    memcpy(bytes, &envelope, sizeof envelope);
    return sizeof envelope + body_bytes;
}

/* Checks the envelope that `bytes` start with. They need no alignment, and more may follow its body. */
static inline enum envelope_state envelope_open(struct envelope_kind kind, const void *bytes, size_t length,
                                                size_t *body_bytes)
{
    struct envelope envelope;
    *body_bytes = 0;
    if (length && memcmp(bytes, kind.magic, min_u64(length, sizeof envelope.magic)) != 0)
        return ENVELOPE_OTHER_KIND;
    if (length < sizeof envelope)
        return ENVELOPE_CUT_SHORT;
    memcpy(&envelope, bytes, sizeof envelope);
    if (envelope.body_bytes > length - sizeof envelope)
        return ENVELOPE_CUT_SHORT;
    *body_bytes = envelope.body_bytes;
    if (envelope.checksum != envelope_checksum(&envelope, bytes))
        return ENVELOPE_DAMAGED;
    return envelope.version == kind.version ? ENVELOPE_SOUND : ENVELOPE_OTHER_VERSION;
}

/* Ends a sentence such as "the changes are refused: ". */
static inline const char *envelope_cause(enum envelope_state state)
{
    return state == ENVELOPE_OTHER_KIND      ? "the bytes are damaged, or are something else"
           : state == ENVELOPE_CUT_SHORT     ? "the bytes are damaged or cut short"
           : state == ENVELOPE_OTHER_VERSION ? "the bytes are from a newer version of worldcache; upgrade this one"
                                             : "the bytes are damaged";
}

#endif
