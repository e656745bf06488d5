/* The index as it is stored, for its reader and its writer. docs/packed.md describes it. Pure. */
#ifndef DRFTZ_ROOT_H
#define DRFTZ_ROOT_H

#include "drftz/drftz.h"

#define DRFTZ_MAGIC "DRFZ"

struct drftz_stored_header {
    char magic[4];
    uint32_t version;
    uint32_t stored_root_bytes, root_bytes;
    uint8_t digest[DRFTZ_DIGEST_BYTES];
};

/* The root starts with these, and its arrays follow in the order of struct drftz_root_offsets. */
struct drftz_root_counts {
    uint32_t kind; /* enum drftz_kind */
    uint32_t plain_bytes;
    uint32_t chunks, pieces, pages, references;
    uint32_t resident_bytes, dictionary_bytes;
};

struct drftz_root_piece {
    uint32_t chunk;        /* its place in the table plus 1, or 0 */
    uint32_t length;       /* 0: up to the end of the chunk and its padding */
    uint32_t stored_bytes; /* 0: verbatim */
    uint32_t lane;
};

struct drftz_root_offsets {
    uint64_t content_ids, pieces, reference_ends, references, page_pieces, page_hashes, resident, dictionary, end;
};

_Static_assert(sizeof(struct drftz_stored_header) == DRFTZ_HEADER_BYTES, "as in the file");

struct drftz_root_offsets drftz_root_offsets(const struct drftz_root_counts *counts);

/* The length that a piece at `offset` has where the root gives 0. It is 0 if there is none. */
uint32_t drftz_usual_length(const struct drft_chunk *chunk, uint32_t offset, uint32_t plain_bytes);

/* The root holds each entry's offset and index as its difference from what a writer would give it, which is nearly
 * always 0. Turns a table's entries into that form, or back. */
void drftz_table_filter(void *entries, uint32_t count, bool undoes);

/* `bytes` are a header and its root. */
void drftz_digest(uint8_t digest[DRFTZ_DIGEST_BYTES], const void *bytes, size_t length);
void drftz_hash(uint8_t hash[DRFTZ_HASH_BYTES], const void *bytes, size_t length);

#endif
