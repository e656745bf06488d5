/* drftz: reads a world through its index, which a packed file starts with and a plain file may carry in a WCHS chunk.
 * docs/packed.md has the bytes. It does no I/O: each call says which range of the file it needs, or is given one.
 *
 * The plain file is cut into pieces, end to end. The index has a root, which says where every piece is stored, and
 * pages, which hold the pieces' hashes and are read only when one of those is wanted. The digest covers the root, the
 * root has the pages' hashes, and every hash is of bytes as they are stored. So nothing is decoded before it is
 * checked.
 *
 * The root also holds the resident pieces: the table, HEAD, KITS, INST, MATL, COLL, WCHI, WCIX, each region's head,
 * and each image's size and name. A file opens from the root alone.
 *
 * An index owns its memory, and stays where it was read. Only drftz_page_add() changes it, from one thread at a time.
 * Any thread may make the other calls meanwhile, for pieces whose pages were added before. */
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

    DRFTZ_MAX_PIECE_BYTES = 256 << 10, /* of one that is not resident, both stored and decoded */
    DRFTZ_MAX_PAGE_PIECES = 256,
    DRFTZ_MAX_DICTIONARY_BYTES = 128 << 10,
    DRFTZ_MAX_ROOT_BYTES = 1 << 30,
    DRFTZ_MAX_ROOT_RATIO = 1024, /* of the root decoded to the root stored */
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

/* A packed file stores its pieces lane by lane, each lane in the plain file's order. */
enum drftz_lane {
    DRFTZ_RESIDENT, /* in the root: see drftz_resident(). It has no `stored` */
    DRFTZ_FAR,      /* what a view needs of a distant region */
    DRFTZ_NEAR,
    /* The WCHS chunk, which nothing is built from. In a plain file it has no `stored`, and cannot be read. */
    DRFTZ_UNUSED,
    DRFTZ_LANES,
};

struct drftz_piece {
    uint32_t offset, length;    /* in the plain file. Every offset is a multiple of 4 */
    struct drftz_stored stored; /* its hash is known once its page is added. Of length 0 where there is none */
    uint32_t page;
    uint32_t chunk; /* the place in the table of the chunk that it is part of, or UINT32_MAX */
    uint8_t lane;   /* enum drftz_lane */

    /* The reader's own. */
    bool has_content_id;
    uint32_t resident_offset;
};

/* Pages lie end to end behind the root. */
struct drftz_page {
    struct drftz_stored stored;
    uint32_t first_piece, piece_count;
    bool is_added;
};

struct drftz_index {
    struct drftz_header header;
    uint32_t plain_bytes;
    uint32_t piece_count, page_count;
    struct drftz_piece *pieces; /* by offset */
    struct drftz_page *pages;
    struct drft_table table; /* the plain file's */

    /* The reader's own. */
    uint8_t *root;
    uint64_t *content_ids;
    const uint32_t *reference_ends, *references;
    const uint8_t *resident;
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

/* The bytes of a range of the plain file that lies wholly in resident pieces, aligned as they are there; or NULL. */
const void *drftz_resident(const struct drftz_index *index, uint32_t offset, uint32_t length);

/* Gives a catalog that was just started all that there is: the kit, instances, materials, image levels, regions' heads,
 * and the roles of all props. Its table is the index's, or one read from the same resident bytes. */
bool drftz_catalog_fill(const struct drftz_index *index, struct drft_catalog *catalog, struct error *error);

/* ---- Pieces ---- */

/* The piece that holds a byte of the plain file, or NULL past the end. The rest of a range is in those that follow. */
const struct drftz_piece *drftz_piece_at(const struct drftz_index *index, uint32_t offset);

/* Whether these are the bytes of a page, or of a piece whose page is added. */
bool drftz_matches(const struct drftz_stored *stored, const void *bytes);

/* `bytes` have passed drftz_matches(). Harmless on a page that is added already. */
void drftz_page_add(struct drftz_index *index, uint32_t page, const void *bytes);

/* Whether its stored bytes are the plain ones, and need no decoding. */
static inline bool drftz_is_verbatim(const struct drftz_piece *piece)
{
    return piece->stored.length == piece->length;
}

/* `stored` has passed drftz_matches(), and `out` takes the piece's `length`. Neither need be aligned. */
bool drftz_decode(const struct drftz_index *index, const struct drftz_piece *piece, const void *stored, void *out,
                  struct error *error);

/* ---- What the root says of a chunk, given by its place in the table ---- */

/* The ordinals of the meshes that it names, each once, in the order of first mention: an assembly's kit pieces, a
 * region's props, and the meshes in WCRM and WCFM. For a WCPC, they are those of its shapes among the WCCS chunks. */
struct drftz_references {
    const uint32_t *ordinals;
    uint32_t count;
};

struct drftz_references drftz_references(const struct drftz_index *index, uint32_t chunk);

/* A hash of the chunk's code and bytes that leaves mesh ordinals out, so that it lasts when they shift. An assembly's
 * covers its kit pieces, and a WCPC's its shapes; for any other chunk, add the ids of the meshes that it names. It is
 * the same in the plain and the packed file. A kit piece's may be 0 until the page of its first piece is added; no
 * other is ever 0.
 *
 * It is the file's claim, which nothing checks: do not share by it between publishers. */
static inline uint64_t drftz_content_id(const struct drftz_index *index, uint32_t chunk)
{
    return index->content_ids[chunk];
}

#endif
