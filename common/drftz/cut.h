/* Cuts a plain file into pieces, for both kinds of index. Where a chunk is cut depends on nothing outside it, so an
 * edit changes only the pieces of what was edited. A cut points into the file. Any thread may read one. */
#ifndef DRFTZ_CUT_H
#define DRFTZ_CUT_H

#include "drft/mesh.h"
#include "drftz/layout.h"
#include "drftz/root.h"

struct drftz_cut_piece {
    uint32_t offset, length;
    uint32_t chunk; /* its place in the table, or UINT32_MAX */
    uint32_t first_run, run_count;
    uint8_t lane; /* an enum drftz_lane, DRFTZ_IN_HEADS or DRFTZ_COPIES */
    bool has_ordinals;
    bool wants_copy; /* even a plain file is to have it encoded */

    /* For the packer to fill in. */
    uint8_t *stored;       /* on the heap; NULL for a piece that is verbatim */
    uint32_t stored_bytes; /* 0 for one that is not stored */
    uint8_t hash[DRFTZ_HASH_BYTES];
};

struct drftz_cut {
    enum drftz_kind kind;
    const uint8_t *file;
    uint32_t length;
    struct drft_table table;
    VECTOR(struct drftz_cut_piece) pieces;
    drftz_runs runs;
    drftz_words references;
    /* By place in the table. */
    uint32_t *reference_ends;
    uint64_t *content_ids;
    bool *is_kit_piece;

    /* As in struct drftz_index. */
    bool has_catalog;
    struct drft_catalog catalog;
    uint64_t *region_hashes, model_hash;
};

/* Only the header and the table must be valid. `copies` are those in the file's own WCHS chunk, where they need not be
 * stored; or of length 0. The cut stays where it is. After an error there is nothing to free. */
bool drftz_cut(struct drftz_cut *cut, enum drftz_kind kind, const void *file, size_t length, struct drft_range copies,
               struct error *error);
void drftz_cut_free(struct drftz_cut *cut);

struct drftz_references drftz_cut_references(const struct drftz_cut *cut, uint32_t chunk);
/* For drftz_cut(), once it has the catalog. */
void drftz_hash_cells(struct drftz_cut *cut);

/* These two once the piece is stored. */
static inline bool drftz_has_copy(const struct drftz_cut_piece *piece)
{
    return piece->wants_copy && piece->stored;
}

/* Whether its stored bytes follow the index, and are not the plain file's own. */
static inline bool drftz_is_in_lane(const struct drftz_cut *cut, const struct drftz_cut_piece *piece)
{
    return piece->stored_bytes && (cut->kind == DRFTZ_PACKED || piece->stored);
}

/* Each thread's own, kept from one piece to the next. It starts as all zeroes. */
struct drftz_places {
    struct map map;
    uint32_t chunk; /* plus 1 */
};

/* A piece as the codec takes it. */
struct drftz_source drftz_cut_source(const struct drftz_cut *cut, const struct drftz_cut_piece *piece,
                                     struct drftz_places *places);

/* Whether a piece is stored with the dictionary, if there is one. */
bool drftz_suits_dictionary(const struct drftz_cut *cut, const struct drftz_cut_piece *piece);
/* Leaves `dictionary` empty where too few pieces would use it. */
void drftz_train_dictionary(const struct drftz_cut *cut, drftz_bytes *dictionary);

#endif
