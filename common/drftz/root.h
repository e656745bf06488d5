/* The index as it is stored, for its reader and its writer. docs/packed.md describes it. Callers own all memory, and
 * any thread may call it. */
#ifndef DRFTZ_ROOT_H
#define DRFTZ_ROOT_H

#include "drftz/codec.h"

#define DRFTZ_MAGIC "DRFZ"

struct drftz_stored_header {
    char magic[4];
    uint32_t version;
    uint32_t stored_root_bytes, root_bytes;
    uint8_t digest[DRFTZ_DIGEST_BYTES];
};

_Static_assert(sizeof(struct drftz_stored_header) == DRFTZ_HEADER_BYTES, "as in the file");

/* ---- The root ---- */

enum {
    DRFTZ_HAS_CATALOG = 1 << 0,
    DRFTZ_PAGES_MATERIALS = 1 << 1,
    DRFTZ_PAGES_UV_SCALES = 1 << 2,
};

struct drftz_root_counts {
    uint32_t kind; /* enum drftz_kind */
    uint32_t flags;
    uint32_t plain_bytes;
    uint32_t pages; /* besides page 0 */
    uint32_t extents, shape_pages, props, images, head_words;
    uint32_t first_page_bytes, dictionary_bytes;
    uint32_t model_hash[2];
};

struct drftz_root_page {
    uint32_t stored_bytes, length, shape_page_count;
};

/* Chunks that follow one another and are in one page, with any bytes up to the next chunk. */
struct drftz_root_extent {
    uint32_t page, chunk_count, length;
    uint32_t name_bytes;                    /* that its meshes have in MATL */
    uint32_t stored_bytes[DRFTZ_LANES - 1]; /* in each lane from DRFTZ_FAR on */
};

struct drftz_root_prop {
    uint32_t mesh, region;
};

/* ---- A page ---- */

struct drftz_page_counts {
    uint32_t resident_bytes, pieces, hashes, references;
};

struct drftz_page_chunk {
    uint32_t gap; /* from the end of the chunk before it, rounded up to 4 */
    uint32_t length;
    uint16_t flags, index; /* the latter is added to the root's */
    uint32_t reference_count;
};

/* What a page's `lane` may be besides an enum drftz_lane. */
enum {
    DRFTZ_IN_HEADS = DRFTZ_LANES, /* a region's head, which is in the root */
    DRFTZ_COPIES,                 /* the part of WCHS that is the copies end to end, and so is not stored again */
    DRFTZ_HAS_COPY = 8,           /* added to the lane */
};

struct drftz_page_piece {
    uint32_t chunk;        /* its place in the extent plus 1, or 0 */
    uint32_t length;       /* 0: up to the end of the chunk and its padding */
    uint32_t stored_bytes; /* 0: verbatim */
    uint32_t lane;
};

struct drftz_page_reference {
    uint32_t is_relative; /* to the ordinal of the extent's first mesh */
    uint32_t ordinal;
};

/* ---- What both sides must agree on ---- */

static inline bool drftz_is_mesh(uint32_t code)
{
    return code == DRFT_MESH || code == DRFT_MSHQ || code == DRFT_MSHC;
}

/* A chunk of any other code is in page 0, so it is known as soon as the file is open. */
bool drftz_may_be_paged(uint32_t code);
/* What the root gives as a chunk's length. */
uint32_t drftz_rough_length(uint32_t code, uint32_t length);
/* Gives each entry that may be paged the index that a writer would: the number of earlier ones with its code. */
void drftz_number_entries(struct drft_entry *entries, uint32_t count);
/* The length that a piece at `offset` has where its page gives 0. It is 0 if there is none. */
uint32_t drftz_usual_length(uint32_t chunk_offset, uint32_t chunk_bytes, uint32_t offset, uint32_t plain_bytes);

/* The regions' heads lie end to end in `heads`, each from its word in `starts`. The root has the same words as
 * `columns`, in an order that compresses. The first call finds `starts`, which takes `count + 1`, from any columns. */
bool drftz_heads_measure(const uint32_t *columns, uint32_t words, uint32_t count, uint32_t *starts);
void drftz_heads_from_columns(uint32_t *heads, const uint32_t *columns, const uint32_t *starts, uint32_t count);
/* It appends the columns' runs. */
void drftz_heads_to_columns(const uint32_t *heads, uint32_t *columns, const uint32_t *starts, uint32_t count,
                            drftz_runs *runs);

/* `bytes` are a header and its root. */
void drftz_digest(uint8_t digest[DRFTZ_DIGEST_BYTES], const void *bytes, size_t length);
void drftz_hash(uint8_t hash[DRFTZ_HASH_BYTES], const void *bytes, size_t length);

/* ---- The reader's own ---- */

struct drftz_extent {
    struct drftz_root_extent counts;
    uint32_t offset, first_chunk, first_mesh, mesh_count, region_count;
    uint32_t name_offset; /* in MATL */
    uint64_t stored_offsets[DRFTZ_LANES - 1];
    struct drftz_extent *next; /* of the same page */

    /* Once its page is added. */
    const struct drftz_piece *pieces;
    uint32_t piece_count;
};

/* Reads a page whose `bytes` and `length` are set. For page 0, which holds what the catalog is read from, `between` is
 * called once its chunks are known and before its materials are taken. */
bool drftz_page_read(struct drftz_index *index, uint32_t page, bool (*between)(void *context, struct error *error),
                     void *context, struct error *error);

#endif
