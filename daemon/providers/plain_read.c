#include "providers/plain_read.h"

#include "stream/priority.h"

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
    VECTOR(struct stored_read) parts; /* a page comes ahead of the pieces that wait for it */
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

struct piece_span {
    const struct drftz_piece *first, *end;
};

static struct piece_span pieces_of(const struct indexed_file *file, uint64_t offset, uint64_t length)
{
    const struct drftz_index *index = &file->index;
    if (!length || offset + length > index->plain_bytes)
        return (struct piece_span){index->pieces, index->pieces};
    return (struct piece_span){drftz_piece_at(index, (uint32_t)offset),
                               drftz_piece_at(index, (uint32_t)(offset + length - 1)) + 1};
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
    return last ? (uint64_t)last->offset + last->length : offset;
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
    struct piece_span span = pieces_of(file, offset, length);
    for (const struct drftz_piece *piece = span.first; piece < span.end; piece++) {
        if (is_worth_storing(piece)) {
            ranges_add(ranges, stored_range(&file->index.pages[piece->page].stored));
            ranges_add(ranges, stored_range(&piece->stored));
            bytes += piece->stored.length;
        }
    }
    return bytes;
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

static void start_piece(struct stored_read *part)
{
    const struct fetch_read *read = &part->reads->owner->read;
    const struct drftz_piece *piece = part->piece;
    bool is_inside = piece->offset >= read->offset && piece->offset + piece->length <= read->offset + read->length;
    if (read->buffer && is_inside && drftz_is_verbatim(piece))
        part->read.buffer = (uint8_t *)read->buffer + (piece->offset - read->offset);
    else if (read->buffer)
        part->read.buffer = part->bytes = memory_allocate(piece->stored.length);
    fetch_start(part->reads->version, &part->read);
}

/* ---- Pages ---- */

static void take_page(struct stored_read *part)
{
    struct piece_reads *reads = part->reads;
    struct drftz_index *index = &reads->file->index;
    const struct drftz_page *page = &index->pages[part->page];
    if (!page->is_added) {
        drftz_page_add(index, part->page, part->bytes);
        for (uint32_t i = 0; i < page->piece_count; i++) {
            const struct drftz_stored *stored = &index->pieces[page->first_piece + i].stored;
            if (stored->length)
                version_find_piece(reads->version, stored->offset, stored->length, stored->hash);
        }
    }
    const struct stored_read *end = reads->parts.items + reads->parts.count;
    for (struct stored_read *next = part + 1; next < end && next->page == part->page; next++) {
        if (next->read.awaits_hash)
            fetch_hash_has_come(&next->read);
        else if (next->piece)
            start_piece(next);
    }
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
    else if (part->bytes)
        take_page(part);
    end_part(part);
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

static struct stored_read *add_part(struct piece_reads *reads, uint32_t page, const struct drftz_piece *piece)
{
    const struct drftz_stored *stored = piece ? &piece->stored : &reads->file->index.pages[page].stored;
    struct fetch_read read = {.offset = stored->offset,
                              .length = stored->length,
                              .hash = stored->hash,
                              .priority = reads->owner->read.priority,
                              .done = arrived};
    VECTOR_PUSH(&reads->parts, (struct stored_read){.read = read, .reads = reads, .piece = piece, .page = page});
    return &reads->parts.items[reads->parts.count - 1];
}

static void add_page_to_read(struct piece_reads *reads, uint32_t page)
{
    struct stored_read *part = add_part(reads, page, NULL);
    part->read.buffer = part->bytes = memory_allocate(part->read.length);
}

/* A piece's hash may show that the disk cache has it, so its page comes first. But what a player stands on cannot spare
 * that round trip, and in a file that is new to the cache it is asked for at once. */
static void start_parts(struct piece_reads *reads)
{
    bool is_hurried = !reads->file->is_warm && priority_tier(reads->owner->read.priority) <= TIER_UNDERFOOT;
    reads->unfinished = reads->parts.count;
    if (reads->error || !reads->parts.count) {
        timer_start(reads->file->loop, &reads->timer, 0);
        return;
    }
    VECTOR_EACH (part, &reads->parts) {
        bool has_hash = reads->file->index.pages[part->page].is_added;
        part->read.awaits_hash = part->piece && !has_hash && is_hurried;
        if (!part->piece)
            fetch_start(reads->version, &part->read);
        else if (has_hash || is_hurried)
            start_piece(part);
    }
}

static void add_piece(struct piece_reads *reads, const struct drftz_piece *piece)
{
    bool is_new_page = !reads->parts.count || reads->parts.items[reads->parts.count - 1].page != piece->page;
    if (is_new_page && !reads->owner->read.buffer)
        add_part(reads, piece->page, NULL);
    if (is_new_page && !reads->file->index.pages[piece->page].is_added)
        add_page_to_read(reads, piece->page);
    add_part(reads, piece->page, piece);
}

void plain_read_start(struct version *version, struct indexed_file *file, struct plain_read *read)
{
    if (!file) {
        fetch_start(version, &read->read);
        return;
    }
    struct piece_reads *reads = reads_new(version, file, read);
    struct piece_span span = pieces_of(file, read->read.offset, read->read.length);
    if (read->read.length && span.first == span.end)
        reads->error = "a read goes past the end of the file";
    for (const struct drftz_piece *piece = span.first; piece < span.end; piece++) {
        if (!read->read.buffer && !is_worth_storing(piece))
            continue;
        if (piece->lane == DRFTZ_RESIDENT)
            copy_out(&read->read, piece, drftz_resident(&file->index, piece->offset, piece->length));
        else if (piece->stored.length)
            add_piece(reads, piece);
        else
            reads->error = "its WCHS chunk holds the hashes, and has none of its own to be read by";
    }
    start_parts(reads);
}

void plain_read_cached_pages(struct version *version, struct indexed_file *file, struct plain_read *read)
{
    struct piece_reads *reads = reads_new(version, file, read);
    for (uint32_t i = 0; i < file->index.page_count; i++) {
        const struct drftz_stored *stored = &file->index.pages[i].stored;
        if (version_find_piece(version, stored->offset, stored->length, stored->hash))
            add_page_to_read(reads, i);
    }
    file->is_warm = reads->parts.count > 0;
    start_parts(reads);
}

void plain_read_set_priority(struct plain_read *read, uint32_t priority)
{
    fetch_set_priority(&read->read, priority);
    if (read->pieces)
        VECTOR_EACH (part, &read->pieces->parts)
            fetch_set_priority(&part->read, priority);
}
