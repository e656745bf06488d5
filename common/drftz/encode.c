/* The codec's encoder. */
#include <math.h>

#include "drftz/codec.h"

enum {
    LEVEL = 9,              /* higher ones take several times as long for a hundredth less */
    TRIAL_LEVEL = 1,        /* to learn whether bytes are compressed already */
    TRIAL_BYTES = 32768,    /* the least for which that saves time */
    FEWEST_ROWS = 6,        /* below which a column's recipe outweighs it */
    OWN_BLOCK_BYTES = 1500, /* from which a stream repays a Huffman table of its own */
    SEEN_BITS = 11,
    CONTEXT_BITS = 10,
};

struct drftz_encoder {
    ZSTD_CCtx *zstd;
    ZSTD_CDict *dictionary;
    drftz_bytes streams[DRFTZ_STREAMS], scratch;
    uint32_t values[DRFTZ_MAX_ROWS], fresh[DRFTZ_MAX_ROWS], codes[DRFTZ_MAX_ROWS], distances[DRFTZ_MAX_ROWS];
};

void drftz_put(drftz_bytes *out, const void *bytes, size_t length)
{
    if (!length)
        return;
    VECTOR_RESERVE(out, out->count + length);
    memcpy(out->items + out->count, bytes, length);
    out->count += length;
}

static void put_number(drftz_bytes *out, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        VECTOR_PUSH(out, (uint8_t)(number | 0x80));
    VECTOR_PUSH(out, (uint8_t)number);
}

static void put_plane(drftz_bytes *out, const uint32_t *numbers, size_t count, unsigned plane)
{
    VECTOR_RESERVE(out, out->count + count);
    for (size_t i = 0; i < count; i++)
        out->items[out->count + i] = (uint8_t)(numbers[i] >> 8 * plane);
    out->count += count;
}

static unsigned bit_length(uint32_t number)
{
    return number ? 32 - (unsigned)__builtin_clz(number) : 0;
}

/* ---- Columns ---- */

/* Turns floats into whole numbers of one power of two, where they all are such and small enough to gain by it. A
 * negative one becomes the complement of its magnitude, which keeps -0 apart from 0. */
static bool move_to_grid(uint32_t *values, uint32_t count, int *exponent)
{
    int lowest = INT32_MAX, highest = INT32_MIN;
    for (uint32_t i = 0; i < count; i++) {
        if (!(values[i] << 1))
            continue;
        int top = (int)(values[i] >> 23 & 0xFF) - 127, bottom = top - 23 + __builtin_ctz(values[i] | 1 << 23);
        highest = top > highest ? top : highest;
        lowest = bottom < lowest ? bottom : lowest;
        if (lowest < DRFTZ_LEAST_EXPONENT || highest > DRFTZ_GREATEST_EXPONENT || highest - lowest >= 24)
            return false;
    }
    if (lowest > highest)
        return false;
    float scale = ldexpf(1, -lowest);
    for (uint32_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, &values[i], sizeof value);
        values[i] = (uint32_t)(fabsf(value) * scale) ^ -(values[i] >> 31);
    }
    *exponent = lowest;
    return true;
}

/* Fills `codes` with the count - 1 differences, less the low bits that are zero in all, and zigzagged. Returns how many
 * bits were left out. */
static unsigned take_differences(uint32_t *codes, const uint32_t *values, uint32_t count, unsigned word_bytes)
{
    uint32_t all = 0;
    for (uint32_t i = 1; i < count; i++)
        all |= values[i] - values[i - 1];
    unsigned shift = all ? (unsigned)__builtin_ctz(all) : 0;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t difference = values[i] - values[i - 1];
        int32_t step = (word_bytes == 2 ? (int16_t)difference : (int32_t)difference) >> shift;
        codes[i - 1] = (uint32_t)step << 1 ^ (uint32_t)(step >> 31);
    }
    return shift;
}

/* About what zstd will make of them, in quarters of a bit. A number that followed the same two before is taken to be
 * part of a match. */
static uint64_t guess_cost(const uint32_t *numbers, uint32_t count)
{
    uint32_t followers[1 << CONTEXT_BITS] = {0}, last = 0, before_last = 0;
    uint64_t cost = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *follower = &followers[(last * 0x9E3779B1u + before_last * 0x85EBCA6Bu) >> (32 - CONTEXT_BITS)];
        cost += *follower == numbers[i] ? 1 : 4 * (bit_length(numbers[i]) + 2);
        before_last = last;
        *follower = last = numbers[i];
    }
    return cost;
}

/* Fills `distances`, and `fresh` with the values that have none. Returns how many those are. */
static uint32_t find_repeats(struct drftz_encoder *encoder, uint32_t rows)
{
    uint16_t seen[1 << SEEN_BITS] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        uint32_t value = encoder->values[i];
        uint16_t *last = &seen[value * 0x9E3779B1u >> (32 - SEEN_BITS)];
        uint32_t distance = i - *last;
        bool repeats = distance && distance <= DRFTZ_MAX_DISTANCE && encoder->values[*last] == value;
        encoder->distances[i] = repeats ? distance : 0;
        encoder->fresh[count] = value;
        count += !repeats;
        *last = (uint16_t)i;
    }
    return count;
}

/* Hard edges, grids and indices come back to the same few values. Returns how many values are left to code if it pays
 * to say so, or else `rows`. */
static uint32_t try_repeats(struct drftz_encoder *encoder, uint32_t rows, unsigned word_bytes)
{
    uint32_t count = find_repeats(encoder, rows);
    if (count > rows - rows / 8)
        return rows;
    take_differences(encoder->codes, encoder->values, rows, word_bytes);
    uint64_t plain_cost = guess_cost(encoder->codes, rows - 1);
    take_differences(encoder->codes, encoder->fresh, count, word_bytes);
    return guess_cost(encoder->codes, count - 1) + guess_cost(encoder->distances, rows) < plain_cost ? count : rows;
}

/* The column is in `encoder->values`. */
static void put_column(struct drftz_encoder *encoder, uint32_t rows, unsigned word_bytes, unsigned mode)
{
    drftz_bytes *streams = encoder->streams;
    bool is_constant = memcmp(encoder->values, encoder->values + 1, (rows - 1) * sizeof(uint32_t)) == 0;
    int exponent = 0;
    if (!mode && word_bytes == 4 && !is_constant && move_to_grid(encoder->values, rows, &exponent))
        mode = DRFTZ_ON_GRID;
    uint32_t count = is_constant ? 1 : try_repeats(encoder, rows, word_bytes), all = 0;
    mode |= !is_constant && count < rows ? DRFTZ_REPEATS : 0;
    const uint32_t *values = mode & DRFTZ_REPEATS ? encoder->fresh : encoder->values;
    unsigned shift = take_differences(encoder->codes, values, count, word_bytes);
    for (uint32_t i = 0; i < count - 1; i++)
        all |= encoder->codes[i];
    unsigned planes = (bit_length(all) + 7) / 8;

    VECTOR_PUSH(&streams[DRFTZ_RECIPE], (uint8_t)(mode | planes));
    put_number(&streams[DRFTZ_RECIPE], values[0]);
    if (planes)
        put_number(&streams[DRFTZ_RECIPE], shift);
    if (mode & DRFTZ_REPEATS) {
        put_number(&streams[DRFTZ_RECIPE], count);
        put_plane(&streams[DRFTZ_DISTANCES], encoder->distances, rows, 0);
    }
    if (mode & DRFTZ_ON_GRID)
        put_number(&streams[DRFTZ_RECIPE], (uint32_t)(exponent - DRFTZ_LEAST_EXPONENT));
    for (unsigned plane = 0; plane < planes; plane++)
        put_plane(&streams[plane + 1 < planes ? DRFTZ_LOW_BYTES : DRFTZ_HIGH_BYTES], encoder->codes, count - 1, plane);
}

/* ---- Runs ---- */

static void put_shape(struct drftz_encoder *encoder, struct drftz_run run)
{
    drftz_put(&encoder->streams[DRFTZ_RECIPE], (const uint8_t[]){run.word_bytes, run.columns}, 2);
    put_number(&encoder->streams[DRFTZ_RECIPE], run.rows);
}

static void put_plain(struct drftz_encoder *encoder, const uint8_t *bytes, const uint8_t *end)
{
    if (bytes < end)
        put_shape(encoder, (struct drftz_run){.rows = (uint32_t)(end - bytes), .word_bytes = 1, .columns = 1});
    drftz_put(&encoder->streams[DRFTZ_PLAIN], bytes, (size_t)(end - bytes));
}

static void put_records(struct drftz_encoder *encoder, struct drftz_run run, const uint8_t *bytes,
                        const struct map *places)
{
    put_shape(encoder, run);
    size_t row_bytes = drftz_row_bytes(run);
    for (size_t column = 0; column < run.columns; column++, bytes += run.word_bytes) {
        bool is_ordinal = run.has_ordinals && !column;
        for (uint32_t i = 0; i < run.rows; i++) {
            const uint8_t *word = bytes + i * row_bytes;
            uint32_t value = word[0] | (uint32_t)word[1] << 8;
            if (run.word_bytes == 4)
                memcpy(&value, word, sizeof value);
            encoder->values[i] = is_ordinal ? (uint32_t)map_get_number(places, value) - 1 : value;
        }
        put_column(encoder, run.rows, run.word_bytes, is_ordinal ? DRFTZ_ORDINALS : 0);
    }
}

/* Leaves the streams in the encoder, and appends their lengths. Returns whether any bytes were coded as records. */
static bool fill_streams(struct drftz_encoder *encoder, const struct drftz_source *source, drftz_bytes *out)
{
    for (int i = 0; i < DRFTZ_STREAMS; i++)
        encoder->streams[i].count = 0;
    const uint8_t *plain = source->bytes, *at = plain;
    for (size_t i = 0; i < source->run_count; i++) {
        struct drftz_run run = source->runs[i];
        for (uint32_t left = run.rows; left; left -= run.rows) {
            run.rows = (uint32_t)min_u64(left, DRFTZ_MAX_ROWS);
            const uint8_t *end = at + (size_t)run.rows * drftz_row_bytes(run);
            if (run.word_bytes > 1 && (run.rows >= FEWEST_ROWS || run.has_ordinals)) {
                put_plain(encoder, plain, at);
                put_records(encoder, run, at, source->places);
                plain = end;
            }
            at = end;
        }
    }
    assert(at == source->bytes + source->length);
    put_plain(encoder, plain, at);
    for (int i = 0; i < DRFTZ_STREAMS; i++)
        put_number(out, (uint32_t)encoder->streams[i].count);
    return plain != source->bytes;
}

void drftz_filter(struct drftz_encoder *encoder, const struct drftz_source *source, drftz_bytes *out)
{
    fill_streams(encoder, source, out);
    for (int i = 0; i < DRFTZ_STREAMS; i++)
        drftz_put(out, encoder->streams[i].items, encoder->streams[i].count);
}

/* ---- zstd ---- */

struct drftz_encoder *drftz_encoder_new(const uint8_t *dictionary, size_t dictionary_bytes)
{
    struct drftz_encoder *encoder = NEW(struct drftz_encoder);
    encoder->zstd = ZSTD_createCCtx();
    encoder->dictionary = dictionary_bytes ? ZSTD_createCDict(dictionary, dictionary_bytes, LEVEL) : NULL;
    if (encoder->zstd && (encoder->dictionary || !dictionary_bytes))
        return encoder;
    drftz_encoder_free(encoder);
    return NULL;
}

void drftz_encoder_free(struct drftz_encoder *encoder)
{
    if (!encoder)
        return;
    ZSTD_freeCCtx(encoder->zstd);
    ZSTD_freeCDict(encoder->dictionary);
    for (int i = 0; i < DRFTZ_STREAMS; i++)
        VECTOR_FREE(&encoder->streams[i]);
    VECTOR_FREE(&encoder->scratch);
    free(encoder);
}

/* Returns zstd's last result. The lengths of the streams are in `scratch`. */
static size_t compress_streams(struct drftz_encoder *encoder, size_t filtered_bytes, int level, ZSTD_outBuffer *output)
{
    ZSTD_CCtx_reset(encoder->zstd, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setPledgedSrcSize(encoder->zstd, filtered_bytes);
    output->pos = 0;
    ZSTD_inBuffer input = {encoder->scratch.items, encoder->scratch.count, 0};
    size_t result = ZSTD_compressStream2(encoder->zstd, output, &input, ZSTD_e_continue), in_block = 0;
    for (int i = 0; i < DRFTZ_STREAMS && !ZSTD_isError(result); i++) {
        input = (ZSTD_inBuffer){encoder->streams[i].items, encoder->streams[i].count, 0};
        in_block += input.size;
        bool is_last = i + 1 == DRFTZ_STREAMS;
        bool ends_block =
            !is_last && in_block >= OWN_BLOCK_BYTES / 4 && encoder->streams[i + 1].count >= OWN_BLOCK_BYTES;
        in_block = ends_block ? 0 : in_block;
        result = ZSTD_compressStream2(encoder->zstd, output, &input,
                                      is_last      ? ZSTD_e_end
                                      : ends_block ? ZSTD_e_flush
                                                   : ZSTD_e_continue);
    }
    return result;
}

bool drftz_encode(struct drftz_encoder *encoder, const struct drftz_source *source, drftz_bytes *out,
                  struct error *error)
{
    encoder->scratch.count = 0;
    bool has_records = fill_streams(encoder, source, &encoder->scratch);
    size_t filtered_bytes = encoder->scratch.count;
    for (int i = 0; i < DRFTZ_STREAMS; i++)
        filtered_bytes += encoder->streams[i].count;
    assert(filtered_bytes <= drftz_filtered_limit(source->length));

    size_t room = ZSTD_compressBound(filtered_bytes) + 64;
    VECTOR_RESERVE(out, out->count + room);
    ZSTD_outBuffer output = {out->items + out->count, room, 0};
    ZSTD_CCtx_reset(encoder->zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_refCDict(encoder->zstd, source->uses_dictionary ? encoder->dictionary : NULL);
    bool is_trial = !has_records && filtered_bytes >= TRIAL_BYTES;
    size_t result = compress_streams(encoder, filtered_bytes, is_trial ? TRIAL_LEVEL : LEVEL, &output);
    if (is_trial && !result && output.pos < filtered_bytes - filtered_bytes / 16)
        result = compress_streams(encoder, filtered_bytes, LEVEL, &output);
    out->count += output.pos;
    return !result || FAIL_TRANSIENT(error, "cannot compress: %s", ZSTD_getErrorName(result));
}

void drftz_pad(drftz_bytes *stored, size_t extra_bytes)
{
    drftz_put(stored, (const uint32_t[]){ZSTD_MAGIC_SKIPPABLE_START, (uint32_t)extra_bytes}, 2 * sizeof(uint32_t));
    for (size_t i = 0; i < extra_bytes; i++)
        VECTOR_PUSH(stored, 0);
}
