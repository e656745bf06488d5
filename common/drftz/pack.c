/* Stores a cut file's pieces, and writes its index. */
#include "drftz/pack.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "drftz/cut.h"
#include "drftz/root.h"

enum {
    MOST_THREADS = 64,
    PAGE_PIECES = 64, /* on average */
    /* A piece that shrinks by less than this part is left verbatim, which costs nothing to decode. */
    LEAST_GAIN = 64,
    /* The root holds the length of the chunk that holds it, so that chunk is given room to spare. */
    SPARE_INDEX_BYTES = 64,
};

struct packing {
    struct drftz_cut cut;
    enum drftz_kind kind;
    drftz_bytes dictionary;
    atomic_size_t next_piece;
};

static bool is_stored(const struct packing *packing, const struct drftz_cut_piece *piece)
{
    return piece->lane != DRFTZ_RESIDENT && (piece->lane != DRFTZ_UNUSED || packing->kind == DRFTZ_PACKED);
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
        worker->has_error = packing->kind == DRFTZ_PACKED && !compress_piece(worker, piece);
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

/* ---- The index ---- */

struct index_parts {
    drftz_bytes content_ids, pieces, page_pieces, page_hashes, resident, pages;
    drftz_runs resident_runs;
    size_t page_start;
    uint32_t pieces_in_page;
};

static void end_page(struct index_parts *parts)
{
    if (!parts->pieces_in_page)
        return;
    uint8_t hash[DRFTZ_HASH_BYTES];
    drftz_hash(hash, parts->pages.items + parts->page_start, parts->pages.count - parts->page_start);
    drftz_put(&parts->page_hashes, hash, sizeof hash);
    drftz_put(&parts->page_pieces, &parts->pieces_in_page, sizeof parts->pieces_in_page);
    parts->page_start = parts->pages.count;
    parts->pieces_in_page = 0;
}

/* A page ends where a hash says so, and not after a count, so that an insertion leaves the other pages as they were. */
static void add_to_page(struct index_parts *parts, const struct drftz_cut *cut, const struct drftz_cut_piece *piece)
{
    drftz_put(&parts->pages, piece->hash, sizeof piece->hash);
    if (piece->chunk != UINT32_MAX && cut->is_kit_piece[piece->chunk] &&
        cut->table.chunks[piece->chunk].offset == piece->offset) {
        drftz_put(&parts->pages, &cut->content_ids[piece->chunk], sizeof(uint64_t));
        memset(parts->content_ids.items + piece->chunk * sizeof(uint64_t), 0, sizeof(uint64_t));
    }
    if (++parts->pieces_in_page == DRFTZ_MAX_PAGE_PIECES || piece->hash[0] % PAGE_PIECES == 0)
        end_page(parts);
}

static void add_run(drftz_runs *runs, size_t bytes, uint8_t word_bytes, uint8_t columns)
{
    VECTOR_PUSH(runs, (struct drftz_run){(uint32_t)(bytes / word_bytes / columns), word_bytes, columns});
}

/* Regions' heads are rows of one table wherever those that follow one another are equally long. */
static void add_resident(struct index_parts *parts, const struct drftz_cut *cut, const struct drftz_cut_piece *piece)
{
    drftz_runs *runs = &parts->resident_runs;
    drftz_put(&parts->resident, cut->file + piece->offset, piece->length);
    if (!piece->offset) {
        drftz_table_filter(parts->resident.items + DRFT_HEADER_BYTES, cut->table.header.chunk_count, false);
        add_run(runs, DRFT_HEADER_BYTES, 1, 1);
        add_run(runs, piece->length - DRFT_HEADER_BYTES, 4, DRFT_ENTRY_BYTES / 4);
    } else if (piece->length % 4 == 0 && piece->length / 4 <= UINT8_MAX) {
        struct drftz_run *last = &runs->items[runs->count - 1];
        if (last->word_bytes == 4 && drftz_row_bytes(*last) == piece->length)
            last->rows++;
        else
            add_run(runs, piece->length, 4, (uint8_t)(piece->length / 4));
    } else {
        for (const struct drftz_run *run = cut->runs.items + piece->first_run, *end = run + piece->run_count; run < end;
             run++)
            VECTOR_PUSH(runs, (struct drftz_run){run->rows, run->word_bytes, run->columns});
    }
}

static void list_pieces(const struct packing *packing, struct index_parts *parts)
{
    const struct drftz_cut *cut = &packing->cut;
    drftz_put(&parts->content_ids, cut->content_ids, cut->table.header.chunk_count * sizeof(uint64_t));
    VECTOR_EACH (piece, &cut->pieces) {
        bool is_usual =
            piece->chunk != UINT32_MAX &&
            piece->length == drftz_usual_length(&cut->table.chunks[piece->chunk], piece->offset, cut->length);
        struct drftz_root_piece listed = {piece->chunk + 1, is_usual ? 0 : piece->length,
                                          piece->stored ? piece->stored_bytes : 0, piece->lane};
        drftz_put(&parts->pieces, &listed, sizeof listed);
        if (piece->lane == DRFTZ_RESIDENT)
            add_resident(parts, cut, piece);
        else if (is_stored(packing, piece))
            add_to_page(parts, cut, piece);
    }
    end_page(parts);
}

static void add_array(drftz_bytes *root, drftz_runs *runs, const void *bytes, size_t length, uint8_t columns)
{
    drftz_put(root, bytes, length);
    add_run(runs, length, columns ? 4 : 1, columns ? columns : 1);
}

static void join_root(const struct packing *packing, const struct index_parts *parts, drftz_bytes *root,
                      drftz_runs *runs)
{
    const struct drftz_cut *cut = &packing->cut;
    struct drftz_root_counts counts = {
        .kind = packing->kind,
        .plain_bytes = cut->length,
        .chunks = cut->table.header.chunk_count,
        .pieces = (uint32_t)cut->pieces.count,
        .pages = (uint32_t)(parts->page_hashes.count / DRFTZ_HASH_BYTES),
        .references = (uint32_t)cut->references.count,
        .resident_bytes = (uint32_t)parts->resident.count,
        .dictionary_bytes = (uint32_t)packing->dictionary.count,
    };
    add_array(root, runs, &counts, sizeof counts, 0);
    add_array(root, runs, parts->content_ids.items, parts->content_ids.count, 0);
    add_array(root, runs, parts->pieces.items, parts->pieces.count, sizeof(struct drftz_root_piece) / 4);
    add_array(root, runs, cut->reference_ends, counts.chunks * sizeof(uint32_t), 1);
    add_array(root, runs, cut->references.items, counts.references * sizeof(uint32_t), 1);
    add_array(root, runs, parts->page_pieces.items, parts->page_pieces.count, 1);
    add_array(root, runs, parts->page_hashes.items, parts->page_hashes.count, 0);
    drftz_put(root, parts->resident.items, parts->resident.count);
    VECTOR_EACH (run, &parts->resident_runs)
        VECTOR_PUSH(runs, *run);
    add_array(root, runs, packing->dictionary.items, packing->dictionary.count, 0);
    assert(root->count == drftz_root_offsets(&counts).end);
}

static bool store_root(const drftz_bytes *root, const drftz_runs *runs, drftz_bytes *index, struct error *error)
{
    struct drftz_stored_header header = {.version = DRFTZ_VERSION, .root_bytes = (uint32_t)root->count};
    if (root->count > DRFTZ_MAX_ROOT_BYTES - 16 * MIB)
        return FAIL(error, "its table, instances and materials would make an index of more than 1 GiB");
    struct drftz_encoder *encoder = drftz_encoder_new(NULL, 0);
    struct drftz_source source = {root->items, header.root_bytes, runs->items, runs->count, NULL};
    drftz_put(index, &header, sizeof header);
    bool done =
        encoder ? drftz_encode(encoder, &source, index, error) : FAIL_TRANSIENT(error, "out of memory to compress");
    drftz_encoder_free(encoder);
    if (root->count / DRFTZ_MAX_ROOT_RATIO >= index->count - sizeof header)
        drftz_pad(index, root->count / DRFTZ_MAX_ROOT_RATIO);
    memcpy(header.magic, DRFTZ_MAGIC, sizeof header.magic);
    header.stored_root_bytes = (uint32_t)(index->count - sizeof header);
    memcpy(index->items, &header, sizeof header);
    drftz_digest(index->items + offsetof(struct drftz_stored_header, digest), index->items, index->count);
    return done;
}

/* Replaces what `index` holds with the header, the root and the pages. */
static bool write_index(const struct packing *packing, drftz_bytes *index, struct error *error)
{
    struct index_parts parts = {0};
    drftz_bytes root = {0};
    drftz_runs runs = {0};
    list_pieces(packing, &parts);
    join_root(packing, &parts, &root, &runs);
    index->count = 0;
    bool done = store_root(&root, &runs, index, error);
    drftz_put(index, parts.pages.items, parts.pages.count);
    drftz_bytes *all[] = {&parts.content_ids, &parts.pieces, &parts.page_pieces, &parts.page_hashes, &parts.resident,
                          &parts.pages,       &root};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        VECTOR_FREE(all[i]);
    VECTOR_FREE(&parts.resident_runs);
    VECTOR_FREE(&runs);
    return done;
}

/* ---- A packed file ---- */

static uint8_t *join_packed(const struct packing *packing, const drftz_bytes *index, size_t *length,
                            struct error *error)
{
    *length = index->count;
    VECTOR_EACH (piece, &packing->cut.pieces)
        *length += piece->stored_bytes;
    uint8_t *packed = malloc(*length);
    if (!packed) {
        error_set_transient(error, "out of memory for %zu bytes", *length);
        return NULL;
    }
    uint8_t *at = mempcpy(packed, index->items, index->count);
    for (unsigned lane = DRFTZ_FAR; lane < DRFTZ_LANES; lane++)
        VECTOR_EACH (piece, &packing->cut.pieces)
            if (piece->lane == lane)
                at = mempcpy(at, stored_bytes_of(packing, piece), piece->stored_bytes);
    return packed;
}

uint8_t *drftz_pack(const void *file, size_t length, size_t *packed_length, const struct drftz_progress *progress,
                    struct error *error)
{
    struct packing packing = {.kind = DRFTZ_PACKED};
    if (!drftz_cut(&packing.cut, file, length, error))
        return NULL;
    drftz_train_dictionary(&packing.cut, &packing.dictionary);
    drftz_bytes index = {0};
    uint8_t *packed = NULL;
    if (store_all_pieces(&packing, progress, error) && write_index(&packing, &index, error))
        packed = join_packed(&packing, &index, packed_length, error);
    VECTOR_FREE(&index);
    VECTOR_FREE(&packing.dictionary);
    drftz_cut_free(&packing.cut);
    return packed;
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

static bool fill_index_chunk(struct packing *packing, uint8_t **file, struct error *error)
{
    const struct drft_chunk *chunk = &packing->cut.table.chunks[1];
    assert(chunk->code == DRFTZ_CHUNK);
    drftz_bytes index = {0};
    bool done = store_all_pieces(packing, NULL, error) && write_index(packing, &index, error);
    while (done && index.count > chunk->length)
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
    struct packing packing = {.kind = DRFTZ_HASHED};
    bool done = file && drftz_cut(&packing.cut, file, *length, error);
    if (done) {
        done = fill_index_chunk(&packing, &file, error);
        *length = packing.cut.length;
        drftz_cut_free(&packing.cut);
    }
    if (!done)
        free(file);
    return done ? file : NULL;
}
