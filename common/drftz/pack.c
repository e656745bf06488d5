/* Stores a cut file's pieces, and writes its index. */
#include "drftz/pack.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "drftz/paging.h"

enum {
    MOST_THREADS = 64,
    /* A piece that shrinks by less than this part is left verbatim, which costs nothing to decode. */
    LEAST_GAIN = 64,
    /* The root holds the length of the chunk that holds it, so that chunk is given room to spare. */
    SPARE_INDEX_BYTES = 64,
};

struct packing {
    struct drftz_cut cut;
    drftz_bytes dictionary;
    atomic_size_t next_piece;
};

static bool is_stored(const struct packing *packing, const struct drftz_cut_piece *piece)
{
    return piece->lane == DRFTZ_FAR || piece->lane == DRFTZ_NEAR ||
           (piece->lane == DRFTZ_UNUSED && packing->cut.kind == DRFTZ_PACKED);
}

static const uint8_t *stored_bytes_of(const struct packing *packing, const struct drftz_cut_piece *piece)
{
    return piece->stored ? piece->stored : packing->cut.file + piece->offset;
}

/* ---- Pieces ---- */

struct piece_worker {
    struct packing *packing;
    const struct drftz_progress *progress;
    pthread_t thread;
    struct drftz_encoder *encoder;
    struct drftz_places places;
    drftz_bytes scratch;
    bool has_error;
    struct error error;
};

static bool compress_piece(struct piece_worker *worker, struct drftz_cut_piece *piece)
{
    struct packing *packing = worker->packing;
    if (!worker->encoder &&
        !(worker->encoder = drftz_encoder_new(packing->dictionary.items, packing->dictionary.count)))
        return FAIL_TRANSIENT(&worker->error, "out of memory to compress");
    struct drftz_source source = drftz_cut_source(&packing->cut, piece, &worker->places);
    source.uses_dictionary = drftz_suits_dictionary(&packing->cut, piece);
    drftz_bytes *stored = &worker->scratch;
    stored->count = 0;
    if (!drftz_encode(worker->encoder, &source, stored, &worker->error))
        return false;
    /* Verbatim ordinals would change the piece whenever they shift. */
    if (stored->count >= piece->length - piece->length / LEAST_GAIN &&
        (!piece->has_ordinals || stored->count > DRFTZ_MAX_PIECE_BYTES / 2))
        return true;
    if (stored->count == piece->length)
        drftz_pad(stored, 0);
    piece->stored = memory_copy(stored->items, stored->count);
    piece->stored_bytes = (uint32_t)stored->count;
    return true;
}

static void *store_pieces(void *context)
{
    struct piece_worker *worker = context;
    struct packing *packing = worker->packing;
    for (size_t i; !worker->has_error && (i = packing->next_piece++) < packing->cut.pieces.count;) {
        struct drftz_cut_piece *piece = &packing->cut.pieces.items[i];
        if (!is_stored(packing, piece))
            continue;
        if (worker->progress)
            worker->progress->show(worker->progress->context, piece->offset, packing->cut.length);
        piece->stored_bytes = piece->length;
        worker->has_error = (packing->cut.kind == DRFTZ_PACKED || piece->wants_copy) && !compress_piece(worker, piece);
        drftz_hash(piece->hash, stored_bytes_of(packing, piece), piece->stored_bytes);
    }
    drftz_encoder_free(worker->encoder);
    map_free(&worker->places.map);
    VECTOR_FREE(&worker->scratch);
    return NULL;
}

/* The caller is the first worker, so threads that cannot be started cost only time. */
static bool store_all_pieces(struct packing *packing, const struct drftz_progress *progress, struct error *error)
{
    cpu_set_t cores;
    size_t wanted = sched_getaffinity(0, sizeof cores, &cores) ? 1 : (size_t)CPU_COUNT(&cores), started = 1;
    wanted = min_u64(min_u64(wanted, MOST_THREADS), packing->cut.length / MIB + 1);
    struct piece_worker *workers = memory_new(wanted, sizeof *workers);
    for (size_t i = 0; i < wanted; i++)
        workers[i] = (struct piece_worker){.packing = packing, .progress = i ? NULL : progress};
    while (started < wanted && !pthread_create(&workers[started].thread, NULL, store_pieces, &workers[started]))
        started++;
    store_pieces(&workers[0]);
    bool done = true;
    for (size_t i = 0; i < started; i++) {
        if (i)
            pthread_join(workers[i].thread, NULL);
        if (workers[i].has_error)
            *error = workers[i].error;
        done = done && !workers[i].has_error;
    }
    free(workers);
    return done;
}

/* Appends the pieces that follow the index; or with `only_copies`, those that do in the plain file. */
static void put_lanes(const struct packing *packing, bool only_copies, drftz_bytes *out)
{
    for (unsigned lane = DRFTZ_FAR; lane < DRFTZ_LANES; lane++)
        VECTOR_EACH (piece, &packing->cut.pieces)
            if (piece->lane == lane && (!only_copies || drftz_has_copy(piece)))
                drftz_put(out, stored_bytes_of(packing, piece), piece->stored_bytes);
}

static void pad_to_word(drftz_bytes *bytes)
{
    drftz_put(bytes, "\0\0", -bytes->count & 3);
}

/* ---- A packed file ---- */

static struct drft_range find_copies(const void *file, size_t length)
{
    struct drftz_index index;
    struct error ignored;
    struct drft_range copies = {0};
    if (drftz_open(&index, file, length, &ignored) && index.header.kind == DRFTZ_HASHED) {
        copies.offset = (uint32_t)round_up(index.pages_end, 4);
        copies.length = (uint32_t)round_up(index.used_end, 4) - copies.offset;
    }
    drftz_index_free(&index);
    return copies;
}

/* They do not where another version of zstd made them, or the file has been edited. */
static bool copies_match(const struct packing *packing, struct drft_range copies)
{
    drftz_bytes own = {0};
    put_lanes(packing, true, &own);
    pad_to_word(&own);
    bool match = own.count == copies.length && memcmp(own.items, packing->cut.file + copies.offset, own.count) == 0;
    VECTOR_FREE(&own);
    return match;
}

static bool join_packed(const struct packing *packing, drftz_bytes *packed, struct error *error)
{
    if (!drftz_write_index(&packing->cut, &packing->dictionary, packed, error))
        return false;
    size_t length = packed->count;
    VECTOR_EACH (piece, &packing->cut.pieces)
        length += piece->stored_bytes;
    uint8_t *grown = realloc(packed->items, length);
    if (!grown)
        return FAIL_TRANSIENT(error, "out of memory for %zu bytes", length);
    *packed = (drftz_bytes){grown, packed->count, length};
    put_lanes(packing, false, packed);
    return true;
}

/* Leaves `packed` empty where the copies turn out not to match. */
static bool pack_without(struct drft_range copies, const void *file, size_t length, drftz_bytes *packed,
                         const struct drftz_progress *progress, struct error *error)
{
    struct packing packing = {0};
    if (!drftz_cut(&packing.cut, DRFTZ_PACKED, file, length, copies, error))
        return false;
    drftz_train_dictionary(&packing.cut, &packing.dictionary);
    bool done = store_all_pieces(&packing, progress, error) &&
                ((copies.length && !copies_match(&packing, copies)) || join_packed(&packing, packed, error));
    VECTOR_FREE(&packing.dictionary);
    drftz_cut_free(&packing.cut);
    return done;
}

uint8_t *drftz_pack(const void *file, size_t length, size_t *packed_length, const struct drftz_progress *progress,
                    struct error *error)
{
    drftz_bytes packed = {0};
    if (!pack_without(find_copies(file, length), file, length, &packed, progress, error) ||
        (!packed.count && !pack_without((struct drft_range){0}, file, length, &packed, progress, error)))
        VECTOR_FREE(&packed);
    *packed_length = packed.count;
    return packed.items;
}

/* ---- A plain file with an index ---- */

/* Gives the WCHS chunk, which is the table's second and one piece, a greater length. What follows it moves, in the file
 * and in the cut; no hash depends on where a piece is. */
static bool grow_index_chunk(struct drftz_cut *cut, uint8_t **file, uint64_t length, struct error *error)
{
    struct drft_chunk *chunk = &cut->table.chunks[1];
    uint64_t extra = length - chunk->length, end = (uint64_t)chunk->offset + chunk->length;
    if (cut->length + extra > UINT32_MAX)
        return FAIL(error, "the file would be %.1f GiB, and the format ends at 4 GiB",
                    (double)(cut->length + extra) / GIB);
    uint8_t *grown = realloc(*file, cut->length + extra);
    if (!grown)
        return FAIL_TRANSIENT(error, "out of memory for the file's index");
    memmove(grown + end + extra, grown + end, cut->length - end);
    memset(grown + chunk->offset, 0, length);
    cut->file = *file = grown;
    cut->length += (uint32_t)extra;
    memcpy(grown + DRFT_TOTAL_BYTES_OFFSET, &cut->length, sizeof cut->length);

    struct drft_entry *entries = (void *)(grown + DRFT_HEADER_BYTES);
    entries[1].length = chunk->length = (uint32_t)length;
    for (uint32_t i = 2; i < cut->table.header.chunk_count; i++)
        entries[i].offset = cut->table.chunks[i].offset += (uint32_t)extra;
    VECTOR_EACH (piece, &cut->pieces) {
        piece->offset += piece->offset >= end ? (uint32_t)extra : 0;
        piece->length += piece->chunk == 1 ? (uint32_t)extra : 0;
    }
    return true;
}

static bool write_index(const struct packing *packing, drftz_bytes *index, struct error *error)
{
    if (!drftz_write_index(&packing->cut, &packing->dictionary, index, error))
        return false;
    pad_to_word(index);
    put_lanes(packing, true, index);
    return true;
}

static bool fill_index_chunk(struct packing *packing, uint8_t **file, struct error *error)
{
    const struct drft_chunk *chunk = &packing->cut.table.chunks[1];
    assert(chunk->code == DRFTZ_CHUNK);
    drftz_bytes index = {0};
    bool done = store_all_pieces(packing, NULL, error) && write_index(packing, &index, error);
    while (done && index.count + sizeof(uint32_t) > chunk->length)
        done = grow_index_chunk(&packing->cut, file, round_up(index.count + SPARE_INDEX_BYTES, 4), error) &&
               write_index(packing, &index, error);
    if (done)
        memcpy(*file + chunk->offset, index.items, index.count);
    VECTOR_FREE(&index);
    return done;
}

uint8_t *drftz_writer_finish(struct drft_writer *writer, size_t *length, struct error *error)
{
    drft_writer_add_chunk(writer, "WCHS", &(uint32_t){0}, sizeof(uint32_t));
    uint8_t *file = drft_writer_finish(writer, length, error);
    struct packing packing = {0};
    bool done = file && drftz_cut(&packing.cut, DRFTZ_HASHED, file, *length, (struct drft_range){0}, error);
    if (done) {
        done = fill_index_chunk(&packing, &file, error);
        *length = packing.cut.length;
        drftz_cut_free(&packing.cut);
    }
    if (!done)
        free(file);
    return done ? file : NULL;
}
