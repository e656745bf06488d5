/* The bytes of a pack: one file of the disk cache, holding runs of one version of one file. docs/hosting.md gives the
 * layout. Pure: any thread. */
#ifndef STORE_PACK_H
#define STORE_PACK_H

#include <zstd.h>

#include "base/base.h"

enum {
    PACK_FORMAT = 2, /* format 1 is read too: its entries end before `piece_key` */
    PACK_MAX_ENTRIES = 2048,
    PACK_MAX_ENTRY_BYTES = 256 << 10,
    PACK_MAX_BYTES = 4 << 20,
};

struct pack_name {
    uint64_t file_key, identity, serial;
};

/* One run of bytes. */
struct pack_entry {
    uint64_t offset;   /* in the file that it came from */
    uint32_t length;   /* before compression */
    uint32_t position; /* in the pack */
    uint32_t packed_length;
    uint32_t reserved;
    uint64_t checksum;
    uint64_t piece_key; /* of a piece, which is one entry and is found by this from any file; 0 for other bytes */
};

/* How many of a pack's first bytes hold its index. */
size_t pack_index_bytes(size_t entry_count);

/* Compresses `runs`, one for each entry, and completes the entries, which come with their offsets, lengths and keys.
 * Returns the pack, for free(), or NULL when memory is short. */
uint8_t *pack_encode(ZSTD_CCtx *context, struct pack_name name, struct pack_entry *entries, uint8_t *const *runs,
                     size_t count, size_t *pack_bytes);

/* Reads the index from the first `length` bytes of a pack of `pack_bytes`. Returns the entries, for free(), or NULL
 * when it is damaged, cut short, or another pack's. */
struct pack_entry *pack_decode_index(struct pack_name name, const uint8_t *bytes, size_t length, uint64_t pack_bytes,
                                     size_t *count);

/* `packed` is the entry's bytes in the pack. */
bool pack_entry_is_sound(struct pack_name name, const struct pack_entry *entry, const uint8_t *packed);
/* Checks it too. `out` has room for the entry's length. */
bool pack_decode_entry(ZSTD_DCtx *context, struct pack_name name, const struct pack_entry *entry, const uint8_t *packed,
                       uint8_t *out);

#endif
