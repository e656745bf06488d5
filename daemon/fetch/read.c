#include "fetch/read.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "store/loader.h"
#include "store/space.h"
#include "store/writer.h"

#define MOST_LOADING_BYTES (4 * MIB)

static struct pending_read *pending_of(struct indexed_span *span)
{
    return CONTAINER_OF(span, struct pending_read, span);
}

static uint64_t key_of(const struct pending_read *pending)
{
    return (uint64_t)pending->read->priority << 32 | pending->serial;
}

static bool wants_bytes(const struct pending_read *pending)
{
    return pending->read->buffer || pending->read->hash;
}

static bool passes_cache_by(const struct pending_read *pending)
{
    return pending->read->comparing == FETCH_SERVER_SIDE;
}

void pending_review_soon(struct pending_read *pending)
{
    struct fetcher *fetcher = pending->version->fetcher;
    queue_put(&fetcher->reviews, &pending->review_place, key_of(pending));
    fetcher_wake(fetcher);
}

/* ---- Ending ---- */

static void withdraw(struct pending_read *pending)
{
    struct version *version = pending->version;
    if (!pending->is_finished && range_length(pending->span.range))
        spans_remove(&version->reads, &pending->span);
    pending->is_finished = true;
    verification_cancel(pending->verification);
    pending->verification = NULL;
    queue_remove(&version->fetcher->reviews, &pending->review_place);
    queue_remove(&version->queue, &pending->queue_place);
    list_remove(&pending->link);
}

static void finish(struct pending_read *pending, enum fetch_result result, const struct error *error)
{
    withdraw(pending);
    pending->result = result;
    pending->error = error ? memory_copy(error, sizeof *error) : NULL;
    list_push_back(&pending->version->fetcher->finished, &pending->link);
    fetcher_wake(pending->version->fetcher);
}

static void fail_to_store(struct pending_read *pending, const struct error *why)
{
    struct error error = *why;
    error_prefix(&error, "%s: cannot be kept on disk", pending->version->name);
    finish(pending, FETCH_FAILED, &error);
}

void fetch_cancel(struct fetch_read *read)
{
    struct pending_read *pending = read->pending;
    if (!pending)
        return;
    read->pending = NULL;
    withdraw(pending);
    if (pending->is_leading && !--pending->version->leading_reads)
        pending->version->leading_ns = clock_now_ns();
    version_release(pending->version);
    VECTOR_FREE(&pending->missing);
    VECTOR_FREE(&pending->unwritten);
    free(pending->piece);
    free(pending->error);
    free(pending);
}

void reads_call_back(struct fetcher *fetcher)
{
    struct pending_read *pending;
    while ((pending = LIST_FIRST_OF(&fetcher->finished, struct pending_read, link))) {
        struct fetch_read *read = pending->read;
        enum fetch_result result = pending->result;
        struct error *error = pending->error;
        pending->error = NULL;
        fetch_cancel(read);
        read->done(read, result, error);
        free(error);
    }
}

/* ---- Pieces ---- */

/* Its bytes were wrong, or did not get to the disk. A piece is of use only whole. */
static void want_again(struct pending_read *pending, struct byte_range range)
{
    range = pending->read->hash ? pending->span.range : range_common(range, pending->span.range);
    ranges_remove(&pending->unwritten, range);
    ranges_add(&pending->missing, range);
    pending->is_verified = pending->took_stored_bytes = false;
    pending_review_soon(pending);
}

static void set_damage(struct version *version, uint64_t offset, const struct error *error)
{
    free(version->damage);
    version->damage = error ? text_copy(error->text) : NULL;
    version->damage_offset = offset;
    list_enter(&version->fetcher->incomplete, &version->incomplete_link);
    fetcher_wake(version->fetcher);
}

static void take_mismatch(struct pending_read *pending)
{
    struct version *version = pending->version;
    const struct fetch_read *read = pending->read;
    version->fetcher->counts.errors++;
    if (pending->took_stored_bytes)
        version_reject(version, read->offset, read->length);
    else
        version_suspect(version);
    if (++pending->mismatches < FETCH_TRIES) {
        want_again(pending, pending->span.range);
        return;
    }
    struct error error;
    error_set_transient(&error,
                        "%s: bytes %" PRIu64 " to %" PRIu64 " do not match their hash; the file is damaged, or is a "
                        "mix of two versions",
                        version->name, read->offset, read->offset + read->length - 1);
    if (!version->damage)
        set_damage(version, read->offset, &error);
    finish(pending, FETCH_FAILED, &error);
}

static void store_piece(struct pending_read *pending)
{
    struct version *version = pending->version;
    struct byte_range rest = pending->span.range;
    if (!pending->read->buffer) {
        ranges_add(&pending->unwritten, rest);
        list_enter(&version->fetcher->storing, &pending->link);
        fetcher_wake(version->fetcher);
    }
    store_add_piece(&version->cache, rest, piece_key_of_hash(pending->read->hash), pending->piece);
    for (const struct store_extent *extent;
         !pending->read->buffer && !pending->is_finished && (extent = extents_find(version->cache.version, rest));) {
        rest.start = extent->range.end;
        if (extent->pack->state == PACK_MEMORY_ONLY)
            store_write_again(extent);
    }
}

static void take_verdict(void *context, uint8_t *bytes, bool matches)
{
    struct pending_read *pending = context;
    struct fetch_read *read = pending->read;
    pending->verification = NULL;
    pending->piece = bytes;
    pending->is_verified = matches;
    if (!matches) {
        take_mismatch(pending);
        return;
    }
    if (pending->version->damage && pending->version->damage_offset == read->offset)
        set_damage(pending->version, 0, NULL);
    if (!version_is_local(pending->version))
        store_piece(pending);
    if (read->buffer) {
        memcpy(read->buffer, bytes, read->length);
        finish(pending, FETCH_DONE, NULL);
    }
}

static void finish_if_whole(struct pending_read *pending)
{
    const struct fetch_read *read = pending->read;
    if (pending->missing.count || pending->unwritten.count)
        return;
    if (!read->hash || pending->is_verified) {
        finish(pending, FETCH_DONE, NULL);
    } else if (!pending->verification) {
        pending->verification = verification_start(pending->version->fetcher->workers, pending->piece, read->length,
                                                   read->hash, read->buffer != NULL, take_verdict, pending);
        pending->piece = NULL;
    }
}

/* ---- Starting ---- */

void fetch_start(struct version *version, struct fetch_read *read)
{
    assert(!read->hash || (read->length && read->length <= FETCH_MAX_PIECE_BYTES));
    struct pending_read *pending = NEW(struct pending_read);
    read->pending = pending;
    pending->read = read;
    pending->version = version_hold(version);
    pending->serial = version->fetcher->next_serial++;
    list_init(&pending->link);
    pending->is_leading = read->leads_on && pending_tier(pending) < version->fetcher->options.hurried_tiers;
    version->leading_reads += pending->is_leading;
    version->leading_ns = pending->is_leading ? clock_now_ns() : version->leading_ns;
    if (read->length && read->length <= less_or_zero(version->stamp.size, read->offset)) {
        pending->span.range = (struct byte_range){read->offset, read->offset + read->length};
        spans_add(&version->reads, &pending->span);
        ranges_add(&pending->missing, pending->span.range);
        if (read->keep)
            version_keep(version, read->offset, read->length);
    }
    pending_review_soon(pending);
}

void fetch_set_priority(struct fetch_read *read, uint32_t priority)
{
    struct pending_read *pending = read->pending;
    bool changes = read->priority != priority;
    read->priority = priority;
    if (!pending || !changes)
        return;
    if (pending->review_place.position)
        pending_review_soon(pending);
    if (pending->queue_place.position) {
        queue_put(&pending->version->queue, &pending->queue_place, key_of(pending));
        fetcher_wake(pending->version->fetcher);
    }
}

/* ---- Bytes arriving ---- */

/* `bytes` are those of `range`. Returns how many of them it missed. */
static uint64_t fill(struct pending_read *pending, struct byte_range range, const uint8_t *bytes, bool is_on_disk)
{
    struct fetch_read *read = pending->read;
    uint64_t filled = 0;
    for (struct byte_range run; range_length(run = ranges_first_in(&pending->missing, range));) {
        if (read->hash && !pending->piece)
            pending->piece = memory_allocate(read->length);
        uint8_t *buffer = read->hash ? pending->piece : read->buffer;
        if (buffer) {
            memcpy(buffer + (run.start - read->offset), bytes + (run.start - range.start), range_length(run));
        } else if (!is_on_disk) {
            ranges_add(&pending->unwritten, run);
            list_enter(&pending->version->fetcher->storing, &pending->link);
        }
        filled += ranges_remove(&pending->missing, run);
    }
    finish_if_whole(pending);
    return filled;
}

static void fill_from_store(struct pending_read *pending, struct byte_range range, const uint8_t *bytes,
                            bool is_on_disk)
{
    pending->took_stored_bytes |= ranges_meet(&pending->missing, range);
    pending->version->fetcher->counts.hit_bytes += fill(pending, range, bytes, is_on_disk);
}

/* A file with a digest is stored piece by piece, once each is verified. But its first bytes come before anyone knows
 * that, and a server that ignores ranges sends pieces long before they are wanted. Those are verified when read. */
static struct byte_range stored_as_it_comes(const struct version *version, struct byte_range range)
{
    bool is_all = !version_has_digest(version) || version->is_streaming;
    return is_all ? range : range_common(range, (struct byte_range){0, FETCH_MOST_FIRST_BYTES});
}

bool reads_deliver(struct version *version, uint64_t offset, const uint8_t *bytes, size_t length)
{
    struct byte_range range = {offset, offset + length};
    struct byte_ranges to_store = {0};
    uint64_t filled = 0;
    if (range_length(stored_as_it_comes(version, range)))
        ranges_add(&to_store, stored_as_it_comes(version, range));
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found) {
        if (!pending_of(*span)->read->hash)
            ranges_add(&to_store, range_common(range, (*span)->range));
        else if (!version->is_streaming)
            ranges_remove(&to_store, (*span)->range);
        filled += fill(pending_of(*span), range, bytes, false);
    }
    if (!version_is_local(version)) {
        version->fetcher->counts.miss_bytes += filled;
        VECTOR_EACH (run, &to_store)
            store_add(&version->cache, run->start, bytes + (run->start - offset), range_length(*run));
    }
    VECTOR_FREE(&to_store);
    return filled > 0;
}

static void take_load(struct store_handle *handle, struct byte_range range, const uint8_t *bytes, bool sound)
{
    struct version *version = CONTAINER_OF(handle, struct version, cache);
    ranges_remove(&version->loading, range);
    version->fetcher->loading_bytes -= range_length(range);
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found) {
        struct pending_read *pending = pending_of(*span);
        if (passes_cache_by(pending))
            continue;
        if (wants_bytes(pending) ? bytes != NULL : sound)
            fill_from_store(pending, range, bytes, true);
        else
            pending_review_soon(pending);
    }
    version_release(version);
}

/* ---- Bytes not arriving ---- */

static void take_loss(struct store_handle *handle, struct byte_range range, const struct error *why)
{
    struct version *version = CONTAINER_OF(handle, struct version, cache);
    if (handle->to_restore.count)
        list_enter(&version->fetcher->restoring, &version->restoring_link);
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found) {
        struct pending_read *pending = pending_of(*span);
        if (!why && !pending->read->buffer && (!pending->read->hash || pending->is_verified))
            want_again(pending, range);
        if (why && ranges_meet(&pending->unwritten, range))
            fail_to_store(pending, why);
        else
            pending_review_soon(pending);
    }
}

void reads_open_cache(struct version *version, uint64_t file_key)
{
    version->cache = (struct store_handle){.loaded = take_load, .lost = take_loss};
    store_open(version->fetcher->store, file_key, version->identity, &version->cache);
    if (version_has_digest(version))
        store_seek_pieces(&version->cache);
}

void reads_review_range(struct version *version, struct byte_range range)
{
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found)
        pending_review_soon(pending_of(*span));
}

void reads_review_queue(struct version *version)
{
    for (struct queue_place *place; (place = queue_first(&version->queue));) {
        queue_remove(&version->queue, place);
        pending_review_soon(CONTAINER_OF(place, struct pending_read, queue_place));
    }
}

void reads_fail(struct version *version, struct byte_range range, const struct error *error)
{
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found)
        if (ranges_meet(&pending_of(*span)->missing, range))
            finish(pending_of(*span), FETCH_FAILED, error);
}

/* ---- Reviewing ---- */

struct byte_range pending_first_absent(const struct pending_read *pending, struct byte_range within)
{
    for (struct byte_range run; range_length(run = ranges_first_in(&pending->missing, within));
         within.start = run.end) {
        struct byte_range absent = passes_cache_by(pending) ? ranges_first_gap(&pending->version->in_flight, run)
                                                            : version_first_absent(pending->version, run);
        if (range_length(absent))
            return absent;
    }
    return (struct byte_range){0, 0};
}

/* The read needs bytes that cannot be fetched. */
static void give_up(struct pending_read *pending)
{
    struct version *version = pending->version;
    struct error error;
    if (!version_is_local(version) && version->cache.version->read_error) {
        errno = version->cache.version->read_error;
        error_set_errno(&error, "%s: cannot read the disk cache", version->name);
        finish(pending, FETCH_FAILED, &error);
        return;
    }
    if (!version->is_gone) {
        finish(pending, FETCH_UNAVAILABLE, version->origin_error);
        return;
    }
    error_set(&error, "%s: %s", version->name,
              version_is_local(version) ? "the file has been written over"
                                        : "the server no longer has this version, and the disk cache has only part");
    if (!version->lacks && pending->read->buffer) {
        version->lacks = text_copy(error.text);
        list_enter(&version->fetcher->incomplete, &version->incomplete_link);
    }
    finish(pending, FETCH_UNAVAILABLE, &error);
}

/* False where the rest has to wait for loads that are running. */
static bool take_from_store(struct pending_read *pending)
{
    struct version *version = pending->version;
    struct fetcher *fetcher = version->fetcher;
    struct byte_range rest = pending->span.range;
    if (pending->read->hash)
        store_link(&version->cache, rest, piece_key_of_hash(pending->read->hash));
    for (struct byte_range run;
         !pending->is_finished && range_length(run = ranges_first_in(&pending->missing, rest));) {
        const struct store_extent *extent = extents_find(version->cache.version, run);
        rest.start = extent ? extent->range.end : run.end;
        if (!extent || ranges_meet(&version->loading, extent->range))
            continue;
        if (extent->pack->state == PACK_ON_DISK) {
            if (fetcher->loading_bytes >= MOST_LOADING_BYTES)
                return false;
            fetcher->loading_bytes += range_length(extent->range);
            ranges_add(&version->loading, extent->range);
            store_load(&version_hold(version)->cache, extent, wants_bytes(pending));
        } else if (extent->pack->state == PACK_MEMORY_ONLY && !wants_bytes(pending)) {
            store_write_again(extent);
            rest.start = run.start;
        } else {
            fill_from_store(pending, extent->range, extent_bytes(extent), false);
        }
    }
    return true;
}

static void join_queue(struct pending_read *pending)
{
    struct version *version = pending->version;
    if (pending->is_finished || !range_length(pending_first_absent(pending, pending->span.range)))
        return;
    if (version->is_gone || version->origin_error) {
        give_up(pending);
        return;
    }
    if (version->awaits_comparison && !pending->read->comparing)
        return;
    queue_put(&version->queue, &pending->queue_place, key_of(pending));
    list_enter(&version->fetcher->queued, &version->queued_link);
}

/* False where it has to be reviewed again, once loads that are running have ended. */
static bool review(struct pending_read *pending)
{
    struct version *version = pending->version;
    const struct fetch_read *read = pending->read;
    if (read->length != range_length(pending->span.range)) {
        struct error error;
        error_set(&error, "%s: has %" PRIu64 " bytes, too few for %" PRIu64 " from offset %" PRIu64, version->name,
                  version->stamp.size, read->length, read->offset);
        finish(pending, FETCH_FAILED, &error);
    } else if (!read->length || (version_is_local(version) && !read->buffer)) {
        finish(pending, FETCH_DONE, NULL);
    } else if (!read->buffer && (!version->fetcher->options.cache_bytes || !version->fetcher->store->has_folder)) {
        fail_to_store(pending, &(struct error){.text = "the disk cache is turned off"});
    } else if (!read->buffer && !cached_version_may_be_stored(version->cache.version)) {
        fail_to_store(pending, &(struct error){.text = "its server says no-store; set keep: all to overrule that"});
    } else if (!version_is_local(version) && !store_is_indexed(&version->cache)) {
        pending->awaits_index = true;
        list_enter(&version->fetcher->storing, &pending->link);
    } else if (!version_is_local(version) && !passes_cache_by(pending) && !take_from_store(pending)) {
        return false;
    } else {
        join_queue(pending);
    }
    return true;
}

static void see_what_is_written(struct pending_read *pending)
{
    struct version *version = pending->version;
    while (pending->unwritten.count) {
        struct byte_range run = pending->unwritten.items[0];
        const struct store_extent *extent = extents_find(version->cache.version, run);
        if (extent && (extent->pack->state == PACK_GATHERING || extent->pack->state == PACK_WRITING)) {
            /* With no more on its way, there is nothing to gain by waiting for a fuller pack. */
            if (!version->in_flight.count && !version->queue.count && !version->is_streaming)
                writer_flush(version->cache.version);
            return;
        }
        if (extent && extent->pack->state == PACK_ON_DISK && extent->range.start <= run.start) {
            ranges_remove(&pending->unwritten, extent->range);
        } else {
            want_again(pending, run);
        }
    }
    list_remove(&pending->link);
    finish_if_whole(pending);
}

static void follow_the_store(struct fetcher *fetcher)
{
    /* Flushing may end any of them, so they are taken one at a time. */
    struct list end;
    list_push_back(&fetcher->storing, &end);
    while (fetcher->storing.next != &end) {
        struct pending_read *pending = CONTAINER_OF(fetcher->storing.next, struct pending_read, link);
        list_remove(&pending->link);
        list_push_back(&fetcher->storing, &pending->link);
        if (!store_is_indexed(&pending->version->cache))
            continue;
        if (pending->awaits_index)
            pending_review_soon(pending);
        pending->awaits_index = false;
        see_what_is_written(pending);
    }
    list_remove(&end);
}

void reads_review(struct fetcher *fetcher)
{
    follow_the_store(fetcher);
    for (struct queue_place *place; (place = queue_first(&fetcher->reviews));) {
        if (!review(CONTAINER_OF(place, struct pending_read, review_place)))
            break;
        queue_remove(&fetcher->reviews, place);
    }
    store_start_loads(fetcher->store);
}
