/* Reads, from their start to their callback. */
#include <inttypes.h>

#include "fetch/parts.h"

#define MOST_LOADING_BYTES (4 * MIB)

static struct pending *pending_of(struct span *span)
{
    return CONTAINER_OF(span, struct pending, span);
}

static uint64_t key_of(const struct pending *pending)
{
    return (uint64_t)pending->read->priority << 32 | pending->serial;
}

void pending_review_soon(struct pending *pending)
{
    struct fetcher *fetcher = pending->version->fetcher;
    queue_put(&fetcher->reviews, &pending->review_place, key_of(pending));
    fetcher_wake(fetcher);
}

/* ---- Ending ---- */

static void withdraw(struct pending *pending)
{
    struct version *version = pending->version;
    if (!pending->is_finished && range_length(pending->span.range))
        spans_remove(&version->reads, &pending->span);
    pending->is_finished = true;
    queue_remove(&version->fetcher->reviews, &pending->review_place);
    queue_remove(&version->queue, &pending->queue_place);
    list_remove(&pending->link);
}

static void finish(struct pending *pending, enum fetch_result result, const struct error *error)
{
    withdraw(pending);
    pending->result = result;
    pending->error = error ? memory_copy(error, sizeof *error) : NULL;
    list_push_back(&pending->version->fetcher->finished, &pending->link);
    fetcher_wake(pending->version->fetcher);
}

static void finish_if_whole(struct pending *pending)
{
    if (!pending->missing.count && !pending->unwritten.count)
        finish(pending, FETCH_DONE, NULL);
}

static void fail_to_store(struct pending *pending, const char *why)
{
    struct error error;
    error_set(&error, "%s: cannot be kept on disk: %s", pending->version->name, why);
    finish(pending, FETCH_FAILED, &error);
}

void fetch_cancel(struct fetch_read *read)
{
    struct pending *pending = read->pending;
    if (!pending)
        return;
    read->pending = NULL;
    withdraw(pending);
    version_release(pending->version);
    VECTOR_FREE(&pending->missing);
    VECTOR_FREE(&pending->unwritten);
    free(pending->error);
    free(pending);
}

void reads_call_back(struct fetcher *fetcher)
{
    struct pending *pending;
    while ((pending = LIST_FIRST_OF(&fetcher->finished, struct pending, link))) {
        struct fetch_read *read = pending->read;
        enum fetch_result result = pending->result;
        struct error *error = pending->error;
        pending->error = NULL;
        fetch_cancel(read);
        read->done(read, result, error);
        free(error);
    }
}

/* ---- Starting ---- */

void fetch_start(struct version *version, struct fetch_read *read)
{
    struct pending *pending = NEW(struct pending);
    read->pending = pending;
    pending->read = read;
    pending->version = version_hold(version);
    pending->serial = version->fetcher->next_serial++;
    list_init(&pending->link);
    if (read->length && read->length <= less_or_zero(version->stamp.size, read->offset)) {
        pending->span.range = (struct range){read->offset, read->offset + read->length};
        spans_add(&version->reads, &pending->span);
        ranges_add(&pending->missing, pending->span.range);
        if (read->keep && version->fd < 0)
            stock_keep(&version->stock, pending->span.range);
    }
    pending_review_soon(pending);
}

void fetch_set_priority(struct fetch_read *read, uint32_t priority)
{
    struct pending *pending = read->pending;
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
static uint64_t fill(struct pending *pending, struct range range, const uint8_t *bytes, bool is_on_disk)
{
    struct fetch_read *read = pending->read;
    uint64_t filled = 0;
    for (struct range run; range_length(run = ranges_first_in(&pending->missing, range));) {
        if (read->buffer) {
            memcpy((uint8_t *)read->buffer + (run.start - read->offset), bytes + (run.start - range.start),
                   range_length(run));
        } else if (!is_on_disk) {
            ranges_add(&pending->unwritten, run);
            list_enter(&pending->version->fetcher->storing, &pending->link);
        }
        filled += ranges_remove(&pending->missing, run);
    }
    finish_if_whole(pending);
    return filled;
}

bool reads_deliver(struct version *version, uint64_t offset, const uint8_t *bytes, size_t length)
{
    struct range range = {offset, offset + length};
    uint64_t filled = 0;
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found)
        filled += fill(pending_of(*span), range, bytes, false);
    if (version->fd < 0) {
        version->fetcher->counts.miss_bytes += filled;
        stock_add(&version->stock, offset, bytes, length);
    }
    return filled > 0;
}

void reads_take_load(struct stock_user *user, struct range range, const uint8_t *bytes, bool sound)
{
    struct version *version = CONTAINER_OF(user, struct version, stock);
    ranges_remove(&version->loading, range);
    version->fetcher->loading_bytes -= range_length(range);
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found) {
        struct pending *pending = pending_of(*span);
        if (pending->read->buffer ? bytes != NULL : sound)
            version->fetcher->counts.hit_bytes += fill(pending, range, bytes, true);
        else
            pending_review_soon(pending);
    }
    version_release(version);
}

/* ---- Bytes not arriving ---- */

void reads_take_loss(struct stock_user *user, struct range range, const char *why)
{
    struct version *version = CONTAINER_OF(user, struct version, stock);
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found) {
        struct pending *pending = pending_of(*span);
        if (!why && !pending->read->buffer) {
            ranges_remove(&pending->unwritten, range);
            ranges_add(&pending->missing, range_common(range, pending->span.range));
        }
        if (ranges_meet(&pending->unwritten, range))
            fail_to_store(pending, why);
        else
            pending_review_soon(pending);
    }
}

void reads_review_range(struct version *version, struct range range)
{
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found)
        pending_review_soon(pending_of(*span));
}

void reads_review_queue(struct version *version)
{
    for (struct queue_place *place; (place = queue_first(&version->queue));) {
        queue_remove(&version->queue, place);
        pending_review_soon(CONTAINER_OF(place, struct pending, queue_place));
    }
}

void reads_fail(struct version *version, struct range range, enum fetch_result result, const struct error *error)
{
    spans_find(&version->reads, range);
    VECTOR_EACH (span, &version->reads.found)
        if (ranges_meet(&pending_of(*span)->missing, range))
            finish(pending_of(*span), result, error);
}

/* ---- Reviewing ---- */

struct range pending_first_absent(const struct pending *pending, struct range within)
{
    for (struct range run; range_length(run = ranges_first_in(&pending->missing, within)); within.start = run.end) {
        struct range absent = version_first_absent(pending->version, run);
        if (range_length(absent))
            return absent;
    }
    return (struct range){0, 0};
}

static bool can_be_fetched(const struct version *version, struct error *error)
{
    const struct origin *origin = version->origin;
    if (version->fd >= 0)
        return !version->is_overwritten || FAIL(error, "%s: the file has been written over", version->name);
    if (!origin || origin->version != version)
        return FAIL(error, "%s: the server no longer has this version, and the disk cache has only part",
                    version->name);
    return !origin->in_trouble || FAIL(error, "%s", origin->error.text);
}

/* False where the rest has to wait for loads that are running. */
static bool take_from_store(struct pending *pending)
{
    struct version *version = pending->version;
    struct fetcher *fetcher = version->fetcher;
    struct range rest = pending->span.range;
    for (struct range run; !pending->is_finished && range_length(run = ranges_first_in(&pending->missing, rest));) {
        const struct extent *extent = stock_find(&version->stock, run);
        rest.start = extent ? extent->range.end : run.end;
        if (!extent || ranges_meet(&version->loading, extent->range))
            continue;
        if (extent_place(extent) == EXTENT_ON_DISK) {
            if (fetcher->loading_bytes >= MOST_LOADING_BYTES)
                return false;
            fetcher->loading_bytes += range_length(extent->range);
            ranges_add(&version->loading, extent->range);
            stock_load(&version_hold(version)->stock, extent, pending->read->buffer != NULL);
        } else if (extent_place(extent) == EXTENT_STRANDED && !pending->read->buffer) {
            stock_forget_stranded(extent);
        } else {
            fetcher->counts.hit_bytes += fill(pending, extent->range, extent_bytes(extent), false);
        }
    }
    return true;
}

static void join_queue(struct pending *pending)
{
    struct version *version = pending->version;
    struct error error;
    if (pending->is_finished || !range_length(pending_first_absent(pending, pending->span.range)))
        return;
    if (can_be_fetched(version, &error)) {
        queue_put(&version->queue, &pending->queue_place, key_of(pending));
        list_enter(&version->fetcher->hungry, &version->hungry_link);
    } else {
        finish(pending, FETCH_UNAVAILABLE, &error);
    }
}

/* False where it has to be reviewed again, once loads that are running have ended. */
static bool review(struct pending *pending)
{
    struct version *version = pending->version;
    const struct fetch_read *read = pending->read;
    if (read->length != range_length(pending->span.range)) {
        struct error error;
        error_set(&error, "%s: has %" PRIu64 " bytes, too few for %" PRIu64 " from offset %" PRIu64, version->name,
                  version->stamp.size, read->length, read->offset);
        finish(pending, FETCH_FAILED, &error);
    } else if (!read->length || (version->fd >= 0 && !read->buffer)) {
        finish(pending, FETCH_DONE, NULL);
    } else if (!read->buffer && !version->fetcher->options.cache_bytes) {
        fail_to_store(pending, "the disk cache is turned off");
    } else if (version->fd < 0 && !stock_is_indexed(&version->stock)) {
        pending->awaits_index = true;
        list_enter(&version->fetcher->storing, &pending->link);
    } else if (version->fd < 0 && !take_from_store(pending)) {
        return false;
    } else {
        join_queue(pending);
    }
    return true;
}

static void see_what_is_written(struct pending *pending)
{
    struct version *version = pending->version;
    while (pending->unwritten.count) {
        struct range run = pending->unwritten.items[0];
        const struct extent *extent = stock_find(&version->stock, run);
        if (extent && extent_place(extent) == EXTENT_UNWRITTEN) {
            /* With no more on its way, there is nothing to gain by waiting for a fuller pack. */
            if (!version->on_their_way.count && !version->queue.count && !(version->origin && version->origin->stream))
                stock_flush(&version->stock);
            return;
        }
        if (extent && extent_place(extent) == EXTENT_ON_DISK && extent->range.start <= run.start) {
            ranges_remove(&pending->unwritten, extent->range);
        } else {
            ranges_remove(&pending->unwritten, run);
            ranges_add(&pending->missing, run);
            pending_review_soon(pending);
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
        struct pending *pending = CONTAINER_OF(fetcher->storing.next, struct pending, link);
        list_remove(&pending->link);
        list_push_back(&fetcher->storing, &pending->link);
        if (!stock_is_indexed(&pending->version->stock))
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
        if (!review(CONTAINER_OF(place, struct pending, review_place)))
            break;
        queue_remove(&fetcher->reviews, place);
    }
    store_start_loads(fetcher->store);
}
