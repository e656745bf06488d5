/* drft: turns the bytes of a .drft file into checked views, and writes such files. It does no I/O, and never needs
 * a whole file: each call takes one chunk, or a part of one.
 *
 * Bytes are the caller's, aligned to 4 unless a call says otherwise. A view points into them and lives as long as
 * they do. Any thread may call anything, and threads may share whatever is passed as const.
 *
 * A call that is given a table or a catalog names the chunk in its error. The others give only the cause, for
 * drft_blame() to put the chunk in front of.
 *
 * This header holds the limits, the file's header and its table of chunks. */
#ifndef DRFT_DRFT_H
#define DRFT_DRFT_H

#include "base/error.h"

#define DRFT_CODE(a, b, c, d) ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)

enum drft_code {
    DRFT_COLL = DRFT_CODE('C', 'O', 'L', 'L'),
    DRFT_HEAD = DRFT_CODE('H', 'E', 'A', 'D'),
    DRFT_INST = DRFT_CODE('I', 'N', 'S', 'T'),
    DRFT_KITS = DRFT_CODE('K', 'I', 'T', 'S'),
    DRFT_LITE = DRFT_CODE('L', 'I', 'T', 'E'),
    DRFT_LODM = DRFT_CODE('L', 'O', 'D', 'M'),
    DRFT_MATL = DRFT_CODE('M', 'A', 'T', 'L'),
    DRFT_MESH = DRFT_CODE('M', 'E', 'S', 'H'),
    DRFT_MSHC = DRFT_CODE('M', 'S', 'H', 'C'),
    DRFT_MSHQ = DRFT_CODE('M', 'S', 'H', 'Q'),
    DRFT_REGN = DRFT_CODE('R', 'E', 'G', 'N'),
    DRFT_TEXS = DRFT_CODE('T', 'E', 'X', 'S'),

    /* Our own, which are optional: markers, and the material names of a region and of the rest of the file. */
    DRFT_WCMK = DRFT_CODE('W', 'C', 'M', 'K'),
    DRFT_WCRM = DRFT_CODE('W', 'C', 'R', 'M'),
    DRFT_WCFM = DRFT_CODE('W', 'C', 'F', 'M'),
    /* A smaller level of an image, and the index of those. */
    DRFT_WCIL = DRFT_CODE('W', 'C', 'I', 'L'),
    DRFT_WCIX = DRFT_CODE('W', 'C', 'I', 'X'),
};

/* Each of our own chunks starts with its version. */
enum {
    DRFT_IMAGE_INDEX_VERSION = 1,
    DRFT_MARKERS_VERSION = 1,
    DRFT_MATERIAL_NAMES_VERSION = 1,
};

/* What WCRM and WCFM may say of a mesh. */
enum {
    DRFT_MESH_NOT_SOLID = 1 << 0, /* `collision: visible` leaves it out */
    DRFT_MESH_NUMBERED = 1 << 1,  /* the "-N" that ends its name in MATL is a primitive's number, added on import */
};

/* docs/format.md lists these, with those of geometry/piece.h and geometry/expand.h. */
enum {
    DRFT_MAX_CHUNKS = 1 << 22,
    DRFT_MAX_SHARED_BYTES = 64 << 20,      /* by which the chunks' lengths may add up to more than the file */
    DRFT_MAX_SHARED_PIECE_BYTES = 1 << 20, /* the same for pieces, which are decoded outside the memory budget */
    DRFT_MAX_SINGLE_BYTES = 256 << 20,     /* of a chunk that a file has only one of */
    DRFT_MAX_VERTICES = 1 << 26,           /* of a stored mesh, or of a region's collision */
    DRFT_MAX_INDICES = 3 << 27,
    DRFT_MAX_UNSTORED_VERTICES = 1 << 16, /* by which a mesh's vertices may outnumber its chunk's bytes */
    DRFT_MAX_LEVELS = 254,
    DRFT_MAX_IMAGE_LEVELS = 32, /* of one image, with its TEXS */
    DRFT_MAX_HULLS = 32,
    DRFT_MAX_HULL_POINTS = 64,
    DRFT_MAX_MARKERS = 1 << 20,
    DRFT_MAX_MATERIAL_NAMES = 1 << 20, /* in one chunk */
    DRFT_MAX_NAME_BYTES = 1 << 16,     /* a longer name is cut */
};

enum {
    DRFT_HEADER_BYTES = 32,
    DRFT_TOTAL_BYTES_OFFSET = 16, /* in the header */
    DRFT_ENTRY_BYTES = 16,
};

/* A string as the file has it: not terminated, and perhaps not UTF-8. A name is at most DRFT_MAX_NAME_BYTES long. */
struct drft_text {
    const char *bytes;
    uint32_t length;
};

struct drft_header {
    uint16_t version_major, version_minor;
    uint32_t chunk_count;
    uint32_t total_bytes;
    uint32_t table_end; /* how many of the file's first bytes drft_table_read() needs */
};

/* An entry of the table, as in the file. */
struct drft_entry {
    uint32_t code, offset, length;
    uint16_t flags, index;
};

struct drft_chunk {
    uint32_t code;
    uint32_t offset, length;
    uint32_t ordinal; /* its place in the table's list of meshes, outlines, textures or regions; else 0 */
};

/* A table that comes from an index learns its chunks a page at a time. Until then one has only its code and ordinal,
 * and a length that is right within 2 times. */
#define DRFT_UNKNOWN_OFFSET UINT32_MAX

static inline bool drft_chunk_is_known(const struct drft_chunk *chunk)
{
    return chunk->offset != DRFT_UNKNOWN_OFFSET;
}

struct drft_chunks {
    const struct drft_chunk **items;
    uint32_t count;
};

struct drft_table {
    struct drft_header header;
    struct drft_chunk *chunks;            /* header.chunk_count of them, in the file's order */
    struct drft_chunks meshes, textures;  /* by ordinal */
    struct drft_chunks outlines;          /* coarsest first */
    struct drft_chunks regions;           /* in the table's order */
    struct drft_chunks image_levels;      /* WCIL, in the table's order */
    const struct drft_chunk *image_index; /* WCIX, or NULL */
    /* HEAD, and then KITS, INST, MATL, COLL, LITE, WCMK and WCFM, which are NULL when absent. */
    const struct drft_chunk *head, *kit, *instances, *materials, *hulls, *lights, *markers, *material_names;
    bool is_borrowed; /* a copy of another, whose memory it shares and does not free */
};

/* `bytes` are the file's first `length`: DRFT_HEADER_BYTES or more, unless the file is shorter. `file_bytes` is its
 * real size, or UINT64_MAX while that is unknown. */
bool drft_header_read(struct drft_header *header, const void *bytes, size_t length, uint64_t file_bytes,
                      struct error *error);

/* The same, given the header's `table_end` bytes or more. The table keeps none of them. It may be moved, and after
 * an error there is nothing to free. */
bool drft_table_read(struct drft_table *table, const void *bytes, size_t length, uint64_t file_bytes,
                     struct error *error);
/* Takes one that is all zeroes, and leaves it so. */
void drft_table_free(struct drft_table *table);

/* The n-th chunk with a code, from 0, or NULL. `code` is four bytes. It walks the table. */
const struct drft_chunk *drft_table_find(const struct drft_table *table, const char *code, uint32_t n);

/* The last REGN ahead of `chunk` in the table, or NULL. The writer puts a prop after the first region that uses it,
 * and meshes that are always drawn ahead of every region. */
const struct drft_chunk *drft_table_region_before(const struct drft_table *table, const struct drft_chunk *chunk);

/* The chunk that names the materials of a REGN, or with any other chunk or NULL, of what lies in no region. NULL where
 * there is none. A region's lies right behind it, so that one range brings both. */
const struct drft_chunk *drft_table_material_names(const struct drft_table *table, const struct drft_chunk *chunk);

/* Writes a printable name, such as "MSHC mesh 17" or "REGN at byte 4096". Returns `out`. */
enum {
    DRFT_CHUNK_NAME_BYTES = 48
};
char *drft_chunk_name(char out[DRFT_CHUNK_NAME_BYTES], const struct drft_chunk *chunk);

/* Puts that name in front of what the error says. Returns false. */
bool drft_blame(const struct drft_chunk *chunk, struct error *error);

#endif
