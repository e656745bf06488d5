#include "store/pack.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

enum {
    COMPRESSION_LEVEL = 1,
    FORMAT_1_ENTRY_BYTES = offsetof(struct pack_entry, piece_key),
};

static const char MAGIC[4] = {'W', 'C', 'P', 'K'};

struct pack_header {
    char magic[4];
    uint32_t format;
    uint64_t checksum; /* of the rest of the index */
    uint64_t file_key, identity;
    uint32_t entry_count, pack_bytes;
};

_Static_assert(sizeof(struct pack_header) == 40 && sizeof(struct pack_entry) == 40, "these are stored as they are");

size_t pack_index_bytes(size_t entry_count)
{
    return sizeof(struct pack_header) + entry_count * sizeof(struct pack_entry);
}

static uint64_t index_checksum(const uint8_t *pack, size_t index_bytes)
{
    size_t from = offsetof(struct pack_header, file_key);
    return hash_bytes(0, pack + from, index_bytes - from);
}

static bool is_verbatim(const struct pack_entry *entry)
{
    return entry->piece_key && entry->packed_length == entry->length;
}

static uint64_t entry_checksum(struct pack_name name, const struct pack_entry *entry, const uint8_t *packed)
{
    return hash_bytes(name.identity + entry->offset, packed, entry->packed_length);
}

uint8_t *pack_encode(ZSTD_CCtx *context, struct pack_name name, struct pack_entry *entries, uint8_t *const *runs,
                     size_t count, size_t *pack_bytes)
{
    size_t used = pack_index_bytes(count);
    size_t capacity = used;
    for (size_t i = 0; i < count; i++)
        capacity += ZSTD_compressBound(entries[i].length);
    uint8_t *pack = context ? malloc(capacity) : NULL;
    if (!pack)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        size_t length =
            ZSTD_compressCCtx(context, pack + used, capacity - used, runs[i], entries[i].length, COMPRESSION_LEVEL);
        if (ZSTD_isError(length)) {
            free(pack);
            return NULL;
        }
        /* A packed file's pieces are compressed already, and are kept as they came. */
        if (entries[i].piece_key && length >= entries[i].length - entries[i].length / 8) {
            length = entries[i].length;
            memcpy(pack + used, runs[i], length);
        }
        entries[i].position = (uint32_t)used;
        entries[i].packed_length = (uint32_t)length;
        entries[i].checksum = entry_checksum(name, &entries[i], pack + used);
        used += length;
    }
    struct pack_header header = {.format = PACK_FORMAT,
                                 .file_key = name.file_key,
                                 .identity = name.identity,
                                 .entry_count = (uint32_t)count,
                                 .pack_bytes = (uint32_t)used};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    memcpy(pack, &header, sizeof header);
    memcpy(pack + sizeof header, entries, count * sizeof *entries);
    header.checksum = index_checksum(pack, pack_index_bytes(count));
    memcpy(pack, &header, sizeof header);
    *pack_bytes = used;
    return pack;
}

static bool entries_fill_the_pack(const struct pack_entry *entries, size_t count, uint64_t position,
                                  uint64_t pack_bytes)
{
    uint64_t total = 0;
    for (const struct pack_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->position != position || !entry->length || entry->length > PACK_MAX_ENTRY_BYTES ||
            entry->offset > INT64_MAX)
            return false;
        position += entry->packed_length;
        total += entry->length;
    }
    return position == pack_bytes && total <= PACK_MAX_BYTES;
}

struct pack_entry *pack_decode_index(struct pack_name name, const uint8_t *bytes, size_t length, uint64_t pack_bytes,
                                     size_t *count)
{
    struct pack_header header;
    if (length < sizeof header)
        return NULL;
    memcpy(&header, bytes, sizeof header);
    size_t entry_bytes = header.format == 1 ? FORMAT_1_ENTRY_BYTES : sizeof(struct pack_entry);
    size_t index_bytes = sizeof header + header.entry_count * entry_bytes;
    if (memcmp(header.magic, MAGIC, sizeof MAGIC) != 0 || !header.format || header.format > PACK_FORMAT ||
        header.file_key != name.file_key || header.identity != name.identity || header.pack_bytes != pack_bytes ||
        pack_bytes > PACK_MAX_BYTES || !header.entry_count || header.entry_count > PACK_MAX_ENTRIES ||
        length < index_bytes || header.checksum != index_checksum(bytes, index_bytes))
        return NULL;
    struct pack_entry *entries = memory_new(header.entry_count, sizeof *entries);
    for (size_t i = 0; i < header.entry_count; i++)
        memcpy(&entries[i], bytes + sizeof header + i * entry_bytes, entry_bytes);
    if (!entries_fill_the_pack(entries, header.entry_count, index_bytes, pack_bytes)) {
        free(entries);
        return NULL;
    }
    *count = header.entry_count;
    return entries;
}

bool pack_entry_is_sound(struct pack_name name, const struct pack_entry *entry, const uint8_t *packed)
{
    return entry->checksum == entry_checksum(name, entry, packed);
}

bool pack_decode_entry(ZSTD_DCtx *context, struct pack_name name, const struct pack_entry *entry, const uint8_t *packed,
                       uint8_t *out)
{
    if (!pack_entry_is_sound(name, entry, packed))
        return false;
    if (is_verbatim(entry))
        memcpy(out, packed, entry->length);
    return is_verbatim(entry) ||
           ZSTD_decompressDCtx(context, out, entry->length, packed, entry->packed_length) == entry->length;
}
