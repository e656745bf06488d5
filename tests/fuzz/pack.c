/* Any bytes are a pack of the disk cache, and are safe to read, even with their checksums put right. Any bytes also
 * come back from a pack as they went in, and not at all once a bit of it has changed. */
#include "store/pack.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "fuzz/fuzz.h"

/* As docs/hosting.md gives them. */
enum {
    CHECKSUM_AT = 8,
    CHECKED_FROM = 16,
    COUNT_AT = 32,
};

static const struct pack_name NAME = {1, 2, 3};

/* Returns how many entries are sound, and leaves the last in `out`. */
static size_t read_pack(const uint8_t *pack, size_t length, bool trusts_entries, uint8_t out[PACK_MAX_ENTRY_BYTES])
{
    static ZSTD_DCtx *context;
    context = context ? context : ZSTD_createDCtx();
    size_t count = 0;
    size_t sound = 0;
    struct pack_entry *entries = pack_decode_index(NAME, pack, length, length, &count);
    for (struct pack_entry *entry = entries; entries && entry < entries + count; entry++) {
        assert((uint64_t)entry->position + entry->packed_length <= length && entry->length <= PACK_MAX_ENTRY_BYTES);
        if (trusts_entries)
            entry->checksum = hash_bytes(NAME.identity + entry->offset, pack + entry->position, entry->packed_length);
        sound += pack_decode_entry(context, NAME, entry, pack + entry->position, out);
    }
    free(entries);
    return sound;
}

static void read_as_pack(const uint8_t *bytes, size_t length, uint8_t *out)
{
    uint8_t *pack = memory_copy(bytes, length);
    uint32_t count = 0;
    if (length >= pack_index_bytes(0))
        memcpy(&count, pack + COUNT_AT, sizeof count);
    if (length >= pack_index_bytes(count)) {
        uint64_t checksum = hash_bytes(0, pack + CHECKED_FROM, pack_index_bytes(count) - CHECKED_FROM);
        memcpy(pack + CHECKSUM_AT, &checksum, sizeof checksum);
    }
    read_pack(pack, length, true, out);
    free(pack);
}

static void store_and_damage(const uint8_t *bytes, size_t length, uint8_t *out)
{
    static ZSTD_CCtx *context;
    context = context ? context : ZSTD_createCCtx();
    uint8_t *run = memory_copy(bytes, length);
    size_t pack_bytes;
    uint8_t *pack = pack_encode(context, NAME, &(struct pack_entry){.length = (uint32_t)length}, &run, 1, &pack_bytes);
    assert(read_pack(pack, pack_bytes, false, out) == 1 && memcmp(out, bytes, length) == 0);
    uint64_t bit = hash_bytes(0, bytes, length) % (8 * pack_bytes);
    pack[bit / 8] ^= (uint8_t)(1 << bit % 8);
    assert(read_pack(pack, pack_bytes, false, out) == 0);
    free(pack);
    free(run);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static uint8_t out[PACK_MAX_ENTRY_BYTES];
    if (length) {
        read_as_pack(bytes, length, out);
        store_and_damage(bytes, min_u64(length, PACK_MAX_ENTRY_BYTES), out);
    }
    return 0;
}
