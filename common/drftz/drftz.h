/* drftz: reads a world through its index, which a packed file starts with and a plain file may carry in a WCHS chunk.
 * docs/packed.md has the bytes. It does no I/O: each call says which range of the file it needs, or is given one.
 *
 * The plain file is cut into pieces, end to end. The index is a root and pages. The root has what is needed to choose
 * what to load: the kind and rough length of every chunk, each region's box and levels, and the hierarchy. A page has
 * the rest for a few regions or images: where their chunks lie, their materials, and their pieces' hashes. The digest
 * covers the root, the root has the pages' hashes, and every hash is of bytes as they are stored. So nothing is
 * decoded before it is checked.
 *
 * An index owns its memory, and stays where it was read. Only drftz_page_add() changes it, from one thread at a time.
 * Any thread may make the other calls meanwhile, for chunks whose pages were added before. */
#ifndef DRFTZ_DRFTZ_H
#define DRFTZ_DRFTZ_H

#include "drft/catalog.h"

enum {
    DRFTZ_CHUNK = DRFT_CODE('W', 'C', 'H', 'S'),
    DRFTZ_VERSION = 1,

    DRFTZ_SIGNATURE_BYTES = 64, /* of a file's start, for drftz_find() */
    DRFTZ_HEADER_BYTES = 48,
    DRFTZ_DIGEST_BYTES = 32,
    DRFTZ_DIGEST_TEXT_BYTES = 2 * DRFTZ_DIGEST_BYTES + 1,
    DRFTZ_HASH_BYTES = 16,

    DRFTZ_MAX_PIECE_BYTES = 256 << 10, /* of a page, or a piece that is not resident, both stored and decoded */
    DRFTZ_MAX_DICTIONARY_BYTES = 128 << 10,
    DRFTZ_MAX_ROOT_BYTES = 1 << 30,
    DRFTZ_MAX_RATIO = 1024, /* of the root or a page decoded, to the same stored */
};

/* ---- Finding the index ---- */

enum drftz_kind {
    DRFTZ_NO_INDEX, /* a plain file without hashes, or no world at all */
    DRFTZ_HASHED,   /* a plain file with a WCHS chunk */
    DRFTZ_PACKED,
};

struct drftz_header {
    enum drftz_kind kind;
    uint32_t offset; /* of the index in the file */

    /* From drftz_header_read(). */
    uint32_t length; /* of the header and the root together */
    uint8_t digest[DRFTZ_DIGEST_BYTES];
};

/* `bytes` are the file's first DRFTZ_SIGNATURE_BYTES, or all of a shorter one. */
struct drftz_header drftz_find(const void *bytes, size_t length);

/* `bytes` are DRFTZ_HEADER_BYTES from `header->offset` on, or as many as the file has. A WCHS chunk of a later version
 * is no error: `kind` becomes DRFTZ_NO_INDEX. The digest is only a claim until the root has been read. */
bool drftz_header_read(struct drftz_header *header, const void *bytes, size_t length, uint64_t file_bytes,
                       struct error *error);

/* As lower-case hexadecimal. Returns `out`. */
char *drftz_digest_text(char out[DRFTZ_DIGEST_TEXT_BYTES], const uint8_t digest[DRFTZ_DIGEST_BYTES]);

/* ---- The index ---- */

/* A range of the file as the origin has it. Its hash depends on nothing else, so it can be a key in a cache that all
 * files share. */
struct drftz_stored {
    uint64_t offset;
    uint32_t length;
    uint8_t hash[DRFTZ_HASH_BYTES];
};

/* Pieces are stored lane by lane, each lane in the plain file's order. */
enum drftz_lane {
    DRFTZ_RESIDENT, /* in the index itself */
    DRFTZ_FAR,      /* what a view needs of a distant region */
    DRFTZ_NEAR,
    DRFTZ_UNUSED, /* the WCHS chunk, which nothing is built from. Some of it has no `stored`, and cannot be read */
    DRFTZ_LANES,
};

struct drftz_piece {
    uint32_t offset, length;    /* in the plain file. Every offset is a multiple of 4 */
    struct drftz_stored stored; /* of length 0 where there is none */
    const uint8_t *resident;    /* its bytes in that lane, or NULL. See drftz_needs_all_pages() */
    uint32_t page;
    uint32_t chunk; /* the place in the table of the chunk that it is part of, or UINT32_MAX */
    uint8_t lane;   /* enum drftz_lane */
    bool has_copy;  /* the plain file has it encoded too, in its WCHS chunk. There, that copy is its `stored` */
};

/* Pages lie end to end behind the root. Page 0 is part of the root, and has no `stored`. */
struct drftz_page {
    struct drftz_stored stored;
    bool is_added;
    struct drftz_piece *pieces; /* once it is added */
    uint32_t piece_count;
    /* The pages of the shapes that its regions place. */
    const uint32_t *shape_pages;
    uint32_t shape_page_count;

    /* The reader's own. */
    uint32_t length;
    struct drftz_extent *extents;
    uint8_t *bytes;
};

/* The ordinals of the meshes that a chunk names, each once, in the order of first mention: an assembly's kit pieces, a
 * region's props, and the meshes in WCRM and WCFM. For a WCPC, they are those of its shapes among the WCCS chunks. */
struct drftz_references {
    const uint32_t *ordinals;
    uint32_t count;
};

struct drftz_index {
    struct drftz_header header;
    uint32_t plain_bytes;
    uint64_t pages_end, used_end; /* in the file: of the pages, and of the lanes before DRFTZ_UNUSED */
    uint32_t page_count, absent_pages;
    struct drftz_page *pages;

    /* The plain file's, which each page fills in further: see drft_chunk_is_known(). */
    struct drft_table table;
    struct drftz_references *references; /* by place in the table */

    /* Without a catalog there is only page 0. That is so where the chunks are out of order, or break the rules. */
    bool has_catalog;
    struct drft_catalog catalog; /* with all props' roles and the images' uses. Materials come with their meshes */
    /* Hashes of all that is drawn of each region, or 0 until its page is added; and of what lies in no region. They are
     * the file's claim, which nothing checks. */
    uint64_t *region_hashes, model_hash;

    /* The reader's own. */
    uint8_t *root;
    uint32_t extent_count;
    struct drftz_extent *extents;
    uint32_t *heads, *head_starts;
    struct drft_entry *entries;
    uint8_t *materials, *uv_scales; /* the chunks' bytes that pages fill in, or NULL */
    struct ZSTD_DDict_s *dictionary;
};

/* Whether `bytes`, the header's `length` from its `offset`, have the digest that it claims. If not, fetch them again.
 */
bool drftz_root_matches(const struct drftz_header *header, const void *bytes);

/* `bytes` have passed drftz_root_matches(), so an error is in the file itself, unless it is transient. It keeps none of
 * them. After an error there is nothing to free. */
bool drftz_index_read(struct drftz_index *index, const struct drftz_header *header, const void *bytes,
                      uint64_t file_bytes, struct error *error);
/* Takes one that is all zeroes, and leaves it so. */
void drftz_index_free(struct drftz_index *index);

/* ---- Pages ---- */

/* `chunk` is of the index's table, here and below. */
uint32_t drftz_page_of(const struct drftz_index *index, const struct drft_chunk *chunk);
/* Before that page is added: about how many bytes a packed file has for it. */
uint64_t drftz_guess_stored_bytes(const struct drftz_index *index, const struct drft_chunk *chunk);

/* Whether these are the bytes of a page or a piece. */
bool drftz_matches(const struct drftz_stored *stored, const void *bytes);

/* `bytes` have passed drftz_matches(). Harmless on a page that is added already. After an error it is not added. */
bool drftz_page_add(struct drftz_index *index, uint32_t page, const void *bytes, struct error *error);

/* The table, MATL and WCIX are resident, but have a part in every page. Their bytes are right once all are added. */
static inline bool drftz_needs_all_pages(const struct drft_chunk *chunk)
{
    return chunk->code == DRFT_MATL || chunk->code == DRFT_WCIX;
}

/* ---- Pieces ---- */

/* The piece that holds a byte of the plain file. NULL past the end, and until its page is added. */
const struct drftz_piece *drftz_piece_at(const struct drftz_index *index, uint32_t offset);

static inline const struct drftz_piece *drftz_piece_after(const struct drftz_index *index,
                                                          const struct drftz_piece *piece)
{
    return drftz_piece_at(index, piece->offset + piece->length);
}

/* The bytes of a range of the plain file that lies in one resident piece, aligned as they are there; or NULL. */
const void *drftz_resident(const struct drftz_index *index, uint32_t offset, uint32_t length);

/* Whether its stored bytes are the plain ones, and need no decoding. */
static inline bool drftz_is_verbatim(const struct drftz_piece *piece)
{
    return piece->stored.length == piece->length;
}

/* `stored` has passed drftz_matches(), and `out` takes the piece's `length`. Neither need be aligned. */
bool drftz_decode(const struct drftz_index *index, const struct drftz_piece *piece, const void *stored, void *out,
                  struct error *error);

/* ---- What a page says of a chunk ---- */

/* None until its page is added. */
static inline struct drftz_references drftz_references(const struct drftz_index *index, const struct drft_chunk *chunk)
{
    return index->references[chunk - index->table.chunks];
}

/* A hash of a chunk's code and bytes, or 0 until its page is added. It leaves out a region's head and the references,
 * so it lasts when ordinals shift. It is made of the hashes that the pieces are checked against, so no file can give a
 * chunk the id of other bytes. For the same reason, it differs between a piece that is encoded and one that is not. */
uint64_t drftz_content_id(const struct drftz_index *index, const struct drft_chunk *chunk);

#endif
