#include "drftz/root.h"

#include <nettle/sha2.h>
#include <string.h>

struct drftz_root_offsets drftz_root_offsets(const struct drftz_root_counts *counts)
{
    struct drftz_root_offsets at = {.content_ids = sizeof *counts};
    at.pieces = at.content_ids + (uint64_t)counts->chunks * sizeof(uint64_t);
    at.reference_ends = at.pieces + (uint64_t)counts->pieces * sizeof(struct drftz_root_piece);
    at.references = at.reference_ends + (uint64_t)counts->chunks * sizeof(uint32_t);
    at.page_pieces = at.references + (uint64_t)counts->references * sizeof(uint32_t);
    at.page_hashes = at.page_pieces + (uint64_t)counts->pages * sizeof(uint32_t);
    at.resident = at.page_hashes + (uint64_t)counts->pages * DRFTZ_HASH_BYTES;
    at.dictionary = at.resident + counts->resident_bytes;
    at.end = at.dictionary + counts->dictionary_bytes;
    return at;
}

uint32_t drftz_usual_length(const struct drft_chunk *chunk, uint32_t offset, uint32_t plain_bytes)
{
    return (uint32_t)less_or_zero(min_u64(round_up((uint64_t)chunk->offset + chunk->length, 4), plain_bytes), offset);
}

void drftz_table_filter(void *entries, uint32_t count, bool undoes)
{
    struct map counts_by_code = {0};
    uint32_t usual_offset = DRFT_HEADER_BYTES + count * DRFT_ENTRY_BYTES;
    for (struct drft_entry *entry = entries; count--; entry++) {
        uintptr_t usual_index = map_get_number(&counts_by_code, entry->code);
        map_put_number(&counts_by_code, entry->code, usual_index + 1);
        uint32_t offset = undoes ? entry->offset + usual_offset : entry->offset;
        entry->offset = undoes ? offset : offset - usual_offset;
        entry->index = (uint16_t)(undoes ? entry->index + usual_index : entry->index - usual_index);
        usual_offset = offset + (uint32_t)round_up(entry->length, 4);
    }
    map_free(&counts_by_code);
}

void drftz_digest(uint8_t digest[DRFTZ_DIGEST_BYTES], const void *bytes, size_t length)
{
    struct sha256_ctx sha;
    sha256_init(&sha);
    sha256_update(&sha, offsetof(struct drftz_stored_header, digest), bytes);
    sha256_update(&sha, length - DRFTZ_HEADER_BYTES, (const uint8_t *)bytes + DRFTZ_HEADER_BYTES);
    sha256_digest(&sha, DRFTZ_DIGEST_BYTES, digest);
}

void drftz_hash(uint8_t hash[DRFTZ_HASH_BYTES], const void *bytes, size_t length)
{
    struct sha256_ctx sha;
    sha256_init(&sha);
    sha256_update(&sha, length, bytes);
    sha256_digest(&sha, DRFTZ_HASH_BYTES, hash);
}
