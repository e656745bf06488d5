/* How a piece is stored: a filter that is lossless for any bytes, and then zstd.
 *
 * The filter is told which runs of the bytes are records, and codes each column of those by itself. The result says how
 * it was coded, so the decoder knows no type of chunk, and a new type needs no new version of the format.
 *
 * An encoder belongs to one thread at a time. Decoding is pure. */
#ifndef DRFTZ_CODEC_H
#define DRFTZ_CODEC_H

#include <zstd.h>

#include "base/map.h"
#include "base/vector.h"
#include "drftz/drftz.h"

/* Rows of `columns` words each. Plain bytes are one column of one-byte words. */
struct drftz_run {
    uint32_t rows;
    uint8_t word_bytes; /* 1, 2 or 4 */
    uint8_t columns;
    bool has_ordinals; /* column 0 names meshes or shapes */
    uint8_t lane;      /* enum drftz_lane; nothing to the codec */
};

typedef VECTOR(struct drftz_run) drftz_runs;
typedef VECTOR(uint8_t) drftz_bytes;

static inline uint32_t drftz_row_bytes(struct drftz_run run)
{
    return (uint32_t)run.word_bytes * run.columns;
}

/* ---- The filtered form, which docs/packed.md describes ---- */

/* Bytes of a kind are kept together, so that zstd can fit a Huffman table to each kind. */
enum drftz_stream {
    DRFTZ_RECIPE,
    DRFTZ_PLAIN,
    DRFTZ_DISTANCES,
    DRFTZ_HIGH_BYTES, /* the top byte of each difference, which is small */
    DRFTZ_LOW_BYTES,  /* the others, which are mostly noise */
    DRFTZ_STREAMS,
};

/* A column's mode. */
enum {
    DRFTZ_PLANES = 7,        /* a mask: how many bytes each difference has */
    DRFTZ_REPEATS = 1 << 3,  /* each row says how far back its value was last seen, and only the others are coded */
    DRFTZ_ON_GRID = 1 << 4,  /* floats, coded as multiples of a power of two */
    DRFTZ_ORDINALS = 1 << 5, /* places in the chunk's references */
};

enum {
    DRFTZ_MAX_ROWS = 1 << 16, /* of a run of records; the encoder splits longer ones */
    DRFTZ_MAX_DISTANCE = 255,
    DRFTZ_LEAST_EXPONENT = -100,
    DRFTZ_GREATEST_EXPONENT = 90,
};

/* The most that so many bytes may take once filtered. The encoder's worst is a run of one ordinal. */
static inline size_t drftz_filtered_limit(uint32_t length)
{
    return 2 * (size_t)length + 64;
}

/* ---- Encoding ---- */

struct drftz_encoder;

/* `dictionary` may have no bytes. NULL where memory is short. */
struct drftz_encoder *drftz_encoder_new(const uint8_t *dictionary, size_t dictionary_bytes);
void drftz_encoder_free(struct drftz_encoder *encoder);

/* What to encode. `places` maps each ordinal in the runs to its place in the chunk's references, plus 1. */
struct drftz_source {
    const uint8_t *bytes;
    uint32_t length;
    const struct drftz_run *runs;
    size_t run_count;
    const struct map *places;
    bool uses_dictionary;
};

/* Appends the filtered form alone, as a sample for a dictionary. */
void drftz_filter(struct drftz_encoder *encoder, const struct drftz_source *source, drftz_bytes *out);

/* Appends the stored form. */
bool drftz_encode(struct drftz_encoder *encoder, const struct drftz_source *source, drftz_bytes *out,
                  struct error *error);

/* Lengthens a stored form by at least `extra_bytes` that a decoder skips. */
void drftz_pad(drftz_bytes *stored, size_t extra_bytes);

void drftz_put(drftz_bytes *out, const void *bytes, size_t length);

/* ---- Decoding ---- */

struct drftz_context {
    struct drftz_references references;
    const ZSTD_DDict *dictionary; /* or NULL */
};

/* Safe for any bytes. They must come to exactly `length`. */
bool drftz_expand(const struct drftz_context *context, const void *stored, size_t stored_bytes, void *out,
                  uint32_t length, struct error *error);

#endif
