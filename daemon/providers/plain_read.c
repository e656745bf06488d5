#include "providers/plain_read.h"

_Static_assert((int)DRFTZ_HASH_BYTES == (int)FETCH_HASH_BYTES &&
                   (int)DRFTZ_MAX_PIECE_BYTES <= (int)FETCH_MAX_PIECE_BYTES,
               "a piece is one read");

/* Of a page or a piece. */
struct stored_read {
    struct fetch_read read;
    struct piece_reads *reads;
    const struct drftz_piece *piece; /* NULL for a page */
    uint32_t page;
    uint8_t *bytes; /* its buffer, unless that is the caller's */
    struct piece_decoding *decoding;
};

struct piece_reads {
    struct plain_read *owner;
    struct version *version;
    struct indexed_file *file;
    VECTOR(struct stored_read) parts;
    size_t unfinished;
    struct timer timer; /* ends a read that needs no fetch */
    const char *error;
};

struct piece_decoding {
    struct job job;
    struct indexed_file *file;
    struct stored_read *part; /* NULL once cancelled */
    const struct drftz_piece *piece;
    uint8_t *stored;
    bool ok;
    struct error error;
    uint8_t plain[];
};

void indexed_file_release(struct indexed_file *file)
{
    if (!file || --file->references)
        return;
    drftz_index_free(&file->index);
    free(file);
}

/* ---- Where things are ---- */

/* The piece at `at`, if that is short of `end`. */
static const struct drftz_piece *piece_within(const struct indexed_file *file, uint64_t at, uint64_t end)
{
    return at < end && end <= file->index.plain_bytes ? drftz_piece_at(&file->index, (uint32_t)at) : NULL;
}

static uint64_t end_of(const struct drftz_piece *piece)
{
    return (uint64_t)piece->offset + piece->length;
}

static struct byte_range stored_range(const struct drftz_stored *stored)
{
    return (struct byte_range){stored->offset, stored->offset + stored->length};
}

/* Nothing is built from an unused piece, so it is fetched only for someone who wants its bytes. */
static bool is_worth_storing(const struct drftz_piece *piece)
{
    return piece->lane != DRFTZ_RESIDENT && piece->lane != DRFTZ_UNUSED;
}

uint64_t plain_round_up(const struct indexed_file *file, uint64_t offset)
{
    const struct drftz_piece *last =
        file && offset && offset <= UINT32_MAX ? drftz_piece_at(&file->index, (uint32_t)offset - 1) : NULL;
    return last ? end_of(last) : offset;
}

uint64_t plain_stored_ranges(const struct indexed_file *file, uint64_t offset, uint64_t length,
                             struct byte_ranges *ranges)
{
    if (!file) {
        if (length)
            ranges_add(ranges, (struct byte_range){offset, offset + length});
        return length;
    }
    uint64_t bytes = 0;
    for (const struct drftz_piece *piece = piece_within(file, offset, offset + length); piece;
         piece = piece_within(file, end_of(piece), offset + length)) {
        if (is_worth_storing(piece)) {
            ranges_add(ranges, stored_range(&piece->stored));
            bytes += piece->stored.length;
        }
    }
    return bytes;
}

uint64_t plain_guess_stored_bytes(const struct indexed_file *file, const struct drft_chunk *chunk)
{
    return file->index.header.kind == DRFTZ_PACKED ? drftz_guess_stored_bytes(&file->index, chunk) : chunk->length;
}

static void add_awaited(const struct fetch_read *read, struct byte_ranges *ranges)
{
    if (read->pending && read->length)
        ranges_add(ranges, (struct byte_range){read->offset, read->offset + read->length});
}

void plain_read_awaited(const struct plain_read *read, struct byte_ranges *ranges)
{
    add_awaited(&read->read, ranges);
    if (read->pieces)
        VECTOR_EACH (part, &read->pieces->parts)
            add_awaited(&part->read, ranges);
}

/* ---- Ending ---- */

void plain_read_cancel(struct plain_read *read)
{
    fetch_cancel(&read->read);
    struct piece_reads *reads = read->pieces;
    if (!reads)
        return;
    VECTOR_EACH (part, &reads->parts) {
        fetch_cancel(&part->read);
        free(part->bytes);
        if (part->decoding)
            part->decoding->part = NULL;
    }
    timer_stop(&reads->timer);
    VECTOR_FREE(&reads->parts);
    free(reads);
    read->pieces = NULL;
}

static void end(struct piece_reads *reads, enum fetch_result result, const struct error *error)
{
    struct plain_read *read = reads->owner;
    plain_read_cancel(read);
    read->read.done(&read->read, result, error);
}

static void end_without_fetching(struct timer *timer)
{
    struct piece_reads *reads = CONTAINER_OF(timer, struct piece_reads, timer);
    struct error error;
    if (reads->error)
        error_set(&error, "%s: %s", version_name(reads->version), reads->error);
    end(reads, reads->error ? FETCH_FAILED : FETCH_DONE, reads->error ? &error : NULL);
}

static void end_part(struct stored_read *part)
{
    free(part->bytes);
    part->bytes = NULL;
    if (!--part->reads->unfinished)
        end(part->reads, FETCH_DONE, NULL);
}

/* ---- Pieces ---- */

/* Gives the caller its share of a piece. */
static void copy_out(const struct fetch_read *read, const struct drftz_piece *piece, const uint8_t *plain)
{
    struct byte_range share = range_common((struct byte_range){read->offset, read->offset + read->length},
                                           (struct byte_range){piece->offset, (uint64_t)piece->offset + piece->length});
    memcpy((uint8_t *)read->buffer + (share.start - read->offset), plain + (share.start - piece->offset),
           range_length(share));
}

static void decode(struct job *job)
{
    struct piece_decoding *decoding = CONTAINER_OF(job, struct piece_decoding, job);
    decoding->ok =
        drftz_decode(&decoding->file->index, decoding->piece, decoding->stored, decoding->plain, &decoding->error);
}

static void decoded(struct job *job)
{
    struct piece_decoding *decoding = CONTAINER_OF(job, struct piece_decoding, job);
    struct stored_read *part = decoding->part;
    if (part)
        part->decoding = NULL;
    if (part && decoding->ok) {
        copy_out(&part->reads->owner->read, part->piece, decoding->plain);
        end_part(part);
    } else if (part) {
        error_prefix(&decoding->error, "%s", version_name(part->reads->version));
        end(part->reads, FETCH_FAILED, &decoding->error);
    }
    indexed_file_release(decoding->file);
    free(decoding->stored);
    free(decoding);
}

static void start_decoding(struct stored_read *part)
{
    struct indexed_file *file = part->reads->file;
    part->decoding = memory_allocate(sizeof *part->decoding + part->piece->length);
    *part->decoding = (struct piece_decoding){.job = {.run = decode, .done = decoded, .urgent = true},
                                              .file = file,
                                              .part = part,
                                              .piece = part->piece,
                                              .stored = part->bytes};
    part->bytes = NULL;
    file->references++;
    pool_submit(file->pool, &part->decoding->job);
}

static void find_buffer(struct stored_read *part)
{
    const struct fetch_read *read = &part->reads->owner->read;
    const struct drftz_piece *piece = part->piece;
    bool is_inside = piece->offset >= read->offset && piece->offset + piece->length <= read->offset + read->length;
    if (read->buffer && is_inside && drftz_is_verbatim(piece))
        part->read.buffer = (uint8_t *)read->buffer + (piece->offset - read->offset);
    else if (read->buffer)
        part->read.buffer = part->bytes = memory_allocate(piece->stored.length);
}

/* ---- Pages ---- */

static bool take_page(struct stored_read *part, struct error *error)
{
    struct piece_reads *reads = part->reads;
    const struct drftz_page *page = &reads->file->index.pages[part->page];
    if (page->is_added)
        return true;
    if (!drftz_page_add(&reads->file->index, part->page, part->bytes, error))
        return FAIL_AT(error, "%s", version_name(reads->version));
    /* It is read once, so it would be evicted ahead of the pieces that are of no use without it. */
    version_keep(reads->version, page->stored.offset, page->stored.length);
    plain_find_pieces(reads->version, page);
    return true;
}

void plain_find_pieces(struct version *version, const struct drftz_page *page)
{
    for (const struct drftz_piece *piece = page->pieces; piece < page->pieces + page->piece_count; piece++)
        if (piece->stored.length)
            version_find_piece(version, piece->stored.offset, piece->stored.length, piece->stored.hash);
}

static void arrived(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    struct stored_read *part = CONTAINER_OF(read, struct stored_read, read);
    if (result != FETCH_DONE) {
        end(part->reads, result, error);
        return;
    }
    if (part->bytes && part->piece && !drftz_is_verbatim(part->piece)) {
        start_decoding(part);
        return;
    }
    if (part->bytes && part->piece)
        copy_out(&part->reads->owner->read, part->piece, part->bytes);
    struct error page_error;
    if (part->piece || take_page(part, &page_error))
        end_part(part);
    else
        end(part->reads, FETCH_FAILED, &page_error);
}

/* ---- Starting ---- */

static struct piece_reads *reads_new(struct version *version, struct indexed_file *file, struct plain_read *read)
{
    assert(!plain_read_is_running(read));
    read->pieces = NEW(struct piece_reads);
    *read->pieces =
        (struct piece_reads){.owner = read, .version = version, .file = file, .timer.fire = end_without_fetching};
    return read->pieces;
}

static void add_part(struct piece_reads *reads, uint32_t page, const struct drftz_piece *piece)
{
    const struct drftz_stored *stored = piece ? &piece->stored : &reads->file->index.pages[page].stored;
    struct fetch_read read = {.offset = stored->offset,
                              .length = stored->length,
                              .leads_on = !piece,
                              .hash = stored->hash,
                              .priority = reads->owner->read.priority,
                              .done = arrived};
    VECTOR_PUSH(&reads->parts, (struct stored_read){.read = read, .reads = reads, .piece = piece, .page = page});
}

static void start_parts(struct piece_reads *reads)
{
    reads->unfinished = reads->parts.count;
    if (reads->error || !reads->parts.count) {
        timer_start(reads->file->loop, &reads->timer, 0);
        return;
    }
    VECTOR_EACH (part, &reads->parts) {
        if (part->piece)
            find_buffer(part);
        else
            part->read.buffer = part->bytes = memory_allocate(part->read.length);
        fetch_start(reads->version, &part->read);
    }
}

void plain_read_start(struct version *version, struct indexed_file *file, struct plain_read *read)
{
    if (!file) {
        fetch_start(version, &read->read);
        return;
    }
    struct piece_reads *reads = reads_new(version, file, read);
    uint64_t at = read->read.offset, end = at + read->read.length;
    for (const struct drftz_piece *piece; (piece = piece_within(file, at, end)); at = end_of(piece)) {
        if (!read->read.buffer && !is_worth_storing(piece))
            continue;
        if (piece->resident)
            copy_out(&read->read, piece, piece->resident);
        else if (piece->stored.length)
            add_part(reads, piece->page, piece);
        else
            reads->error = "its WCHS chunk is an index of hashes, and cannot itself be read";
    }
    if (at < end)
        reads->error = "a read goes past the end of the file";
    start_parts(reads);
}

void plain_read_pages(struct version *version, struct indexed_file *file, struct plain_read *read,
                      const uint32_t *pages, size_t count)
{
    struct piece_reads *reads = reads_new(version, file, read);
    for (uint32_t i = 0; i < (pages ? count : file->index.page_count); i++)
        if (!file->index.pages[pages ? pages[i] : i].is_added)
            add_part(reads, pages ? pages[i] : i, NULL);
    start_parts(reads);
}

void plain_read_set_priority(struct plain_read *read, uint32_t priority)
{
    fetch_set_priority(&read->read, priority);
    if (read->pieces)
        VECTOR_EACH (part, &read->pieces->parts)
            fetch_set_priority(&part->read, priority);
}
