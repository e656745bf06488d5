/* The codec's decoder. */
#include <math.h>
#include <pthread.h>

#include "drftz/codec.h"

struct byte_stream {
    const uint8_t *at, *end;
};

struct drftz_decoding {
    struct byte_stream streams[DRFTZ_STREAMS];
    struct drftz_references references;
    uint32_t *values; /* a column's coded values; then DRFTZ_MAX_DISTANCE zeroes; then its rows */
    uint32_t most_rows;
};

struct coded_column {
    uint32_t mode, shift, first, count;
    int exponent;
};

static const uint8_t *take(struct byte_stream *stream, size_t length)
{
    if (length > (size_t)(stream->end - stream->at))
        return NULL;
    stream->at += length;
    return stream->at - length;
}

static bool take_number(struct byte_stream *stream, uint32_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 32 && stream->at < stream->end; shift += 7) {
        *number |= (uint32_t)(*stream->at & 0x7F) << shift;
        if (*stream->at++ < 0x80)
            return true;
    }
    return false;
}

static bool read_column(struct byte_stream *recipe, uint32_t rows, struct coded_column *column)
{
    const uint8_t *mode = take(recipe, 1);
    if (!mode)
        return false;
    *column = (struct coded_column){.mode = *mode, .count = rows};
    if (*mode >= 2 * DRFTZ_ORDINALS || (*mode & DRFTZ_PLANES) > 4 || !take_number(recipe, &column->first))
        return false;
    if (*mode & DRFTZ_PLANES && (!take_number(recipe, &column->shift) || column->shift > 31))
        return false;
    if (*mode & DRFTZ_REPEATS && (!take_number(recipe, &column->count) || column->count > rows || !column->count))
        return false;
    uint32_t exponent = 0;
    if (*mode & DRFTZ_ON_GRID &&
        (!take_number(recipe, &exponent) || exponent > DRFTZ_GREATEST_EXPONENT - DRFTZ_LEAST_EXPONENT))
        return false;
    column->exponent = (int)exponent + DRFTZ_LEAST_EXPONENT;
    return true;
}

/* Inlined with a constant `planes`, so that each has a loop of its own. */
static inline __attribute__((always_inline)) void sum_differences(uint32_t *restrict values, struct coded_column column,
                                                                  const uint8_t *high, const uint8_t *low, int planes)
{
    size_t count = column.count - 1;
    uint32_t value = *values++ = column.first;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t zigzag = high[i];
        zigzag = planes > 3 ? zigzag << 8 | low[2 * count + i] : zigzag;
        zigzag = planes > 2 ? zigzag << 8 | low[count + i] : zigzag;
        zigzag = planes > 1 ? zigzag << 8 | low[i] : zigzag;
        values[i] = value += (zigzag >> 1 ^ -(zigzag & 1)) << column.shift;
    }
}

static bool read_values(struct drftz_decoding *decoding, struct coded_column column)
{
    uint32_t *values = decoding->values, planes = column.mode & DRFTZ_PLANES;
    if (!planes) {
        values[0] = column.first;
        return column.count == 1;
    }
    const uint8_t *high = take(&decoding->streams[DRFTZ_HIGH_BYTES], column.count - 1);
    const uint8_t *low = take(&decoding->streams[DRFTZ_LOW_BYTES], (size_t)(column.count - 1) * (planes - 1));
    if (!high || !low)
        return false;
    if (planes == 1)
        sum_differences(values, column, high, low, 1);
    else if (planes == 2)
        sum_differences(values, column, high, low, 2);
    else if (planes == 3)
        sum_differences(values, column, high, low, 3);
    else
        sum_differences(values, column, high, low, 4);
    return true;
}

static bool convert_values(const struct drftz_decoding *decoding, struct coded_column column)
{
    uint32_t *values = decoding->values;
    if (column.mode & DRFTZ_ON_GRID) {
        float step = ldexpf(1, column.exponent);
        for (uint32_t i = 0; i < column.count; i++) {
            uint32_t sign = values[i] & 1u << 31;
            float magnitude = (float)(int32_t)(values[i] ^ -(values[i] >> 31)) * step;
            memcpy(&values[i], &magnitude, sizeof magnitude);
            values[i] |= sign;
        }
    }
    for (uint32_t i = 0; column.mode & DRFTZ_ORDINALS && i < column.count; i++) {
        if (values[i] >= decoding->references.count)
            return false;
        values[i] = decoding->references.ordinals[values[i]];
    }
    return true;
}

/* Inlined with a constant `word_bytes`. The machine is little-endian, so a short word is a value's first bytes. */
static inline __attribute__((always_inline)) bool write_rows(struct drftz_decoding *decoding,
                                                             struct coded_column column, uint32_t rows,
                                                             uint8_t *restrict out, size_t row_bytes, size_t word_bytes)
{
    uint32_t *values = decoding->values;
    if (!(column.mode & DRFTZ_REPEATS)) {
        size_t step = column.count > 1;
#pragma GCC unroll 8
        for (uint32_t i = 0; i < rows; i++, out += row_bytes, values += step)
            memcpy(out, values, word_bytes);
        return true;
    }
    const uint8_t *distances = take(&decoding->streams[DRFTZ_DISTANCES], rows);
    if (!distances)
        return false;
    /* Which kind of row comes next is unpredictable, so there is no branch: every row takes the next new value, and
     * then the one that its distance names, which for 0 is its own. */
    const uint32_t *next = values;
    uint32_t *row = values + decoding->most_rows + DRFTZ_MAX_DISTANCE;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++, out += row_bytes) {
        size_t distance = distances[i];
        row[i] = *next;
        uint32_t value = row[i] = *(row + i - distance);
        next += !distance;
        memcpy(out, &value, word_bytes);
    }
    return next == values + column.count;
}

static bool expand_column(struct drftz_decoding *decoding, struct drftz_run run, uint8_t *out)
{
    struct coded_column column;
    if (!read_column(&decoding->streams[DRFTZ_RECIPE], run.rows, &column))
        return false;
    if (!(column.mode & (DRFTZ_PLANES | DRFTZ_REPEATS)))
        column.count = 1;
    return read_values(decoding, column) && convert_values(decoding, column) &&
           (run.word_bytes == 2 ? write_rows(decoding, column, run.rows, out, drftz_row_bytes(run), 2)
                                : write_rows(decoding, column, run.rows, out, drftz_row_bytes(run), 4));
}

static bool expand_runs(struct drftz_decoding *decoding, uint8_t *out, uint32_t length)
{
    struct byte_stream *recipe = &decoding->streams[DRFTZ_RECIPE];
    while (length) {
        const uint8_t *shape = take(recipe, 2);
        struct drftz_run run = {0};
        if (!shape || !take_number(recipe, &run.rows))
            return false;
        run.word_bytes = shape[0];
        run.columns = shape[1];
        uint64_t bytes = (uint64_t)run.rows * drftz_row_bytes(run);
        if (!bytes || bytes > length)
            return false;
        if (run.word_bytes == 1) {
            const uint8_t *plain = take(&decoding->streams[DRFTZ_PLAIN], bytes);
            if (!plain)
                return false;
            memcpy(out, plain, bytes);
        } else if ((run.word_bytes != 2 && run.word_bytes != 4) || run.rows > decoding->most_rows) {
            return false;
        }
        for (size_t i = 0; run.word_bytes > 1 && i < run.columns; i++)
            if (!expand_column(decoding, run, out + i * run.word_bytes))
                return false;
        out += bytes;
        length -= (uint32_t)bytes;
    }
    for (int i = 0; i < DRFTZ_STREAMS; i++)
        if (decoding->streams[i].at != decoding->streams[i].end)
            return false;
    return true;
}

static bool find_streams(struct drftz_decoding *decoding, const uint8_t *filtered, size_t length)
{
    struct byte_stream all = {filtered, filtered + length};
    uint32_t lengths[DRFTZ_STREAMS];
    for (int i = 0; i < DRFTZ_STREAMS; i++)
        if (!take_number(&all, &lengths[i]))
            return false;
    for (int i = 0; i < DRFTZ_STREAMS; i++) {
        const uint8_t *start = take(&all, lengths[i]);
        if (!start)
            return false;
        decoding->streams[i] = (struct byte_stream){start, all.at};
    }
    return true;
}

static pthread_key_t zstd_key;
static bool has_zstd_key;

static void free_zstd(void *zstd)
{
    ZSTD_freeDCtx(zstd);
}

static void make_zstd_key(void)
{
    has_zstd_key = !pthread_key_create(&zstd_key, free_zstd);
}

/* Each thread keeps one until it ends. Making one runs cpuid, which in a virtual machine takes longer than a small
 * piece does. NULL where memory is short. */
static ZSTD_DCtx *zstd_of_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_zstd_key);
    ZSTD_DCtx *zstd = has_zstd_key ? pthread_getspecific(zstd_key) : NULL;
    if (zstd || !has_zstd_key || !(zstd = ZSTD_createDCtx()) || !pthread_setspecific(zstd_key, zstd))
        return zstd;
    ZSTD_freeDCtx(zstd);
    return NULL;
}

bool drftz_expand(const struct drftz_context *context, const void *stored, size_t stored_bytes, void *out,
                  uint32_t length, struct error *error)
{
    struct drftz_decoding decoding = {.references = context->references,
                                      .most_rows = (uint32_t)min_u64(length / 2, DRFTZ_MAX_ROWS)};
    size_t words = 2 * (size_t)decoding.most_rows + DRFTZ_MAX_DISTANCE, room = drftz_filtered_limit(length);
    decoding.values = malloc(words * sizeof(uint32_t) + room);
    ZSTD_DCtx *zstd = zstd_of_thread();
    bool done = (decoding.values && zstd) || FAIL_TRANSIENT(error, "out of memory to decode %u bytes", length);
    if (done) {
        uint8_t *filtered = (uint8_t *)(decoding.values + words);
        memset(decoding.values + decoding.most_rows, 0, DRFTZ_MAX_DISTANCE * sizeof(uint32_t));
        const ZSTD_DDict *dictionary = ZSTD_getDictID_fromFrame(stored, stored_bytes) ? context->dictionary : NULL;
        size_t size = ZSTD_decompress_usingDDict(zstd, filtered, room, stored, stored_bytes, dictionary);
        if (ZSTD_isError(size))
            done = FAIL(error, "cannot be decompressed: %s", ZSTD_getErrorName(size));
        else if (!find_streams(&decoding, filtered, size) || !expand_runs(&decoding, out, length))
            done = FAIL(error, "its filtered form does not make %u bytes", length);
    }
    free(decoding.values);
    return done;
}
