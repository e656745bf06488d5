/* What a reply means for its request: whether its bytes may be used, and what it shows of the server. These run inside
 * libcurl, so a fault is only noted here, and is acted on when the transfer has ended. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/hash.h"
#include "fetch/parts.h"

enum {
    MOST_REDIRECTS = 10,
    /* A body of no use is still read if it is this short, which saves the connection. */
    DRAINED_BYTES = 16 << 10,
    TRIES_OF_PARTS = 2,
    LAPSES_IN_A_ROW = 3,
};

#define NOTE_FAULT(request, fault_kind, ...) \
    ((request)->fault.kind = (fault_kind), error_set(&(request)->fault.error, __VA_ARGS__))

static bool has_many_ranges(const struct request *request)
{
    return request->asked.count > 1;
}

static void note_other_version(struct request *request)
{
    /* For an older version this is no news. */
    if (request->version != request->origin->version)
        return;
    request->origin->is_in_doubt = true;
    NOTE_FAULT(request, FAULT_PASSING,
               "the server's replies disagree about the file's ETag, date or size; if it has mirrors, make them alike");
}

/* ---- Ranges ---- */

static void deliver(struct request *request, uint64_t offset, const uint8_t *bytes, size_t length)
{
    struct origin *origin = request->origin;
    request_settle(request, (struct range){offset, offset + length});
    origin_count_bytes(origin, length);
    /* A whole file that always breaks off at one place gets no further by being fetched again. */
    if (reads_deliver(request->version, offset, bytes, length) || request->body == BODY_PARTIAL) {
        request->is_useful = true;
        origin->failures = 0;
    }
}

static void take_part(struct partial *partial, uint64_t offset, const uint8_t *bytes, size_t length)
{
    deliver(CONTAINER_OF(partial, struct request, partial), offset, bytes, length);
}

static void take_verdict(struct request *request, enum partial_verdict verdict)
{
    request->body = verdict == PARTIAL_GOOD ? BODY_PARTIAL : BODY_IGNORED;
    if (verdict == PARTIAL_OTHER_SIZE) {
        note_other_version(request);
    } else if (verdict == PARTIAL_WASTEFUL) {
        request->server->most_ranges = 1;
    } else if (verdict == PARTIAL_BAD) {
        NOTE_FAULT(request, FAULT_PASSING, "%s", request->partial.error.text);
        if (has_many_ranges(request) && request->server->has_sent_parts)
            request->server->most_ranges = max_u64(request->asked.count / 2, 1);
    }
}

static void start_ranges(struct request *request, uint64_t file_bytes)
{
    request->origin->ignores_ranges = false;
    request->origin->has_sent_ranges = true;
    request->partial = (struct partial){.asked = &request->asked, .file_bytes = file_bytes, .take = take_part};
    take_verdict(request, partial_start(&request->partial, &request->transfer.reply));
}

/* The reply was sound, and may yet have left ranges out. */
static void learn_from_parts(struct request *request)
{
    struct server *server = request->server;
    size_t part_count = request->partial.part_count;
    if (!has_many_ranges(request))
        return;
    server->has_sent_parts = true;
    if (request->awaited.count && !request->transfer.reply.boundary[0])
        server->most_ranges = 1;
    else if (request->awaited.count > part_count)
        server->most_ranges = min_u64(server->most_ranges, max_u64(part_count, request->asked.count / 2));
}

/* ---- Whole files ---- */

static void start_whole(struct request *request)
{
    struct origin *origin = request->origin;
    origin->ignores_ranges = true;
    request_give_up_ranges(request);
    /* One that is of an older version is about to be ended, and this one will be made again. */
    if (!origin->stream) {
        origin->stream = request;
        request->body = BODY_WHOLE;
    }
}

/* A whole file holds up everything else, so a server that has been sending ranges is first asked again. */
static bool may_be_a_lapse(const struct request *request)
{
    const struct origin *origin = request->origin;
    return origin->has_sent_ranges && !origin->ignores_ranges && origin->failures < LAPSES_IN_A_ROW;
}

static enum transfer_flow take_whole(struct request *request, const uint8_t *bytes, size_t length)
{
    if (length > request->version->stamp.size - request->position) {
        note_other_version(request);
        return FLOW_STOP;
    }
    if (!schedule_lets_flow(request))
        return FLOW_PAUSE;
    request->origin->fetcher->allowance_bytes -= (double)length;
    deliver(request, request->position, bytes, length);
    request->position += length;
    return FLOW_ON;
}

/* ---- Probes ---- */

static void confirm(struct request *request, struct version *version)
{
    request->is_probe = false;
    remote_confirm(request->origin, version_hold(version));
}

static bool is_known_version(const struct origin *origin, const struct stamp *stamp)
{
    const struct version *known = remote_known_version(origin);
    /* With nothing at all to go by, the file is fetched anew at a start, and when someone asks. */
    bool is_bare = stamp->size == SIZE_UNKNOWN && !stamp_has_validator(stamp);
    if (is_bare && (!origin->version || origin->is_in_doubt || !list_is_empty(&origin->running_checks)))
        return false;
    return known && stamp_matches(&known->stamp, stamp);
}

static void take_new_version(struct request *request, const struct stamp *stamp)
{
    struct origin *origin = request->origin;
    const struct reply *reply = &request->transfer.reply;
    const struct version *known = remote_known_version(origin);
    if (known && reply->is_web_page && !stamp_has_validator(stamp) && stamp_has_validator(&known->stamp)) {
        NOTE_FAULT(request, FAULT_PASSING, "a web page came in place of the file; the network may want a login");
        return;
    }
    if (!remote_believes(origin, stamp)) {
        NOTE_FAULT(request, FAULT_PASSING, "the server gave another size for the same ETag");
        return;
    }
    bool is_bare = stamp->size == SIZE_UNKNOWN && !stamp_has_validator(stamp);
    uint64_t seed = is_bare ? hash_number((uint64_t)time(NULL), clock_now_ns()) : origin->file_key;
    request->version = version_of(origin, stamp_hash(seed, stamp), stamp);
    if (reply->status == 200)
        start_whole(request);
    else if (reply->status == 206)
        request_await(request, reply->range);
    /* A file that comes without its size is measured as it goes to disk. */
    if (request->version->stamp.size != SIZE_UNKNOWN)
        confirm(request, request->version);
}

static void take_probe(struct request *request, const struct stamp *stamp)
{
    if (request->transfer.reply.status == 206) {
        start_ranges(request, stamp->size);
        if (request->body == BODY_PARTIAL && stamp->size == SIZE_UNKNOWN)
            NOTE_FAULT(request, FAULT_PASSING, "the server sent several parts for one range");
        if (request->fault.kind != FAULT_NONE) {
            request->body = BODY_IGNORED;
            return;
        }
    }
    if (is_known_version(request->origin, stamp))
        confirm(request, remote_known_version(request->origin));
    else
        take_new_version(request, stamp);
    if (!request->version)
        request->body = BODY_IGNORED;
}

/* ---- Heads ---- */

static void take_file(struct request *request)
{
    const struct reply *reply = &request->transfer.reply;
    struct stamp stamp = reply->stamp;
    if (reply->status == 200)
        stamp.size = reply_length(reply);
    if (reply->status == 200 && has_many_ranges(request))
        request->server->most_ranges = 1;
    else if (reply->compressed)
        NOTE_FAULT(request, FAULT_PASSING, "the server sends the file compressed; turn compression off for it");
    else if (reply->status == 200 && range_length(reply->range) && range_length(reply->range) != reply->stamp.size)
        NOTE_FAULT(request, FAULT_PASSING, "the server sent a range as if it were the whole file");
    else if (request->is_probe)
        take_probe(request, &stamp);
    else if (!stamp_matches(&request->version->stamp, &stamp))
        note_other_version(request);
    else if (reply->status == 200 && may_be_a_lapse(request))
        NOTE_FAULT(request, FAULT_PASSING, "the server sent the whole file for a range");
    else if (reply->status == 200)
        start_whole(request);
    else
        start_ranges(request, request->version->stamp.size);
}

static void take_redirect(struct request *request)
{
    if (request->redirects == MOST_REDIRECTS)
        NOTE_FAULT(request, FAULT_LASTING, "the server redirects more than %d times", MOST_REDIRECTS);
    else if (!url_follow(&request->next_url, &request->url, request->transfer.reply.location, &request->fault.error))
        request->fault.kind = FAULT_LASTING;
}

static const char *advice_for(int status)
{
    if (status == 404 || status == 410)
        return " (not found); check the URL";
    if (status == 401 || status == 403)
        return " (access denied); check the credentials";
    if (status == 407)
        return " (the proxy wants credentials)";
    return status == 429 ? " (too many requests)" : status >= 500 ? " (server error)" : "";
}

static void take_refusal(struct request *request)
{
    const struct reply *reply = &request->transfer.reply;
    int status = reply->status;
    bool is_passing = status == 408 || status == 425 || status == 429 || status >= 500;
    bool is_too_long = status == 400 || status == 413 || status == 414 || status == 431;
    if (request->began_at_target && !is_passing && status != 412) {
        /* Its signature may have expired. The bytes are asked for again, from the URL itself. */
        if (request->origin->target.text &&
            (request->redirects || !strcmp(request->url.text, request->origin->target.text)))
            remote_set_target(request->origin, NULL);
    } else if (request->is_try && (is_too_long || status == 403 || status == 416 || status == 501)) {
        request->server->most_ranges = 1;
    } else if (has_many_ranges(request) && (is_too_long || status == 416)) {
        request->server->most_ranges = request->asked.count / 2;
    } else if (!request->is_probe && (status == 412 || status == 416)) {
        request->origin->failed_precondition |= status == 412 && request->version == request->origin->version;
        note_other_version(request);
    } else {
        NOTE_FAULT(request, is_passing ? FAULT_PASSING : FAULT_LASTING, "the server answered HTTP %d%s", status,
                   advice_for(status));
        request->fault.wait_s = reply_wait_s(reply, time(NULL));
    }
}

/* Over HTTP/2, a server may have queued megabytes of a declined body ahead of every other reply. */
static void note_flood(struct request *request)
{
    uint64_t length = reply_length(&request->transfer.reply);
    request->floods_connection = request->transfer.is_multiplexed && request->transfer.reply.status == 200 &&
                                 length > gauge_window_bytes(&request->server->gauge);
    LIST_EACH (other, &request->server->requests, struct request, server_link)
        request->floods_connection &= other->body != BODY_WHOLE;
    if (request->floods_connection)
        transfer_condemn_connection(&request->transfer);
}

bool answer_take_head(struct transfer *transfer)
{
    struct request *request = CONTAINER_OF(transfer, struct request, transfer);
    struct origin *origin = request->origin;
    const struct reply *reply = &transfer->reply;
    int status = reply->status;
    bool is_unchanged = status == 304 && request->is_probe && remote_known_version(origin);
    bool is_empty = status == 416 && request->is_probe && reply->stamp.size == 0;
    request->server->heard_ns = transfer->heard_ns;
    if (status == 200 || status == 206 || is_unchanged || is_empty) {
        if (request->redirects || !request->began_at_target)
            remote_set_target(origin, &request->url);
        origin->server->is_multiplexed = transfer->is_multiplexed;
        gauge_note_latency(&origin->server->gauge, transfer->latency_ns, request->was_idle);
        if (is_unchanged)
            confirm(request, remote_known_version(origin));
        else
            take_file(request);
    } else if (status / 100 == 3 && reply->location) {
        take_redirect(request);
    } else {
        take_refusal(request);
    }
    if (request->body != BODY_IGNORED || status == 304 || reply_length(reply) <= DRAINED_BYTES)
        return true;
    note_flood(request);
    return false;
}

/* ---- Bodies ---- */

enum transfer_flow answer_take_bytes(struct transfer *transfer, const uint8_t *bytes, size_t length)
{
    struct request *request = CONTAINER_OF(transfer, struct request, transfer);
    request->server->heard_ns = transfer->heard_ns;
    fetcher_wake(request->origin->fetcher);
    if (request->body == BODY_IGNORED)
        return FLOW_ON;
    if (request->body == BODY_WHOLE)
        return take_whole(request, bytes, length);
    gauge_note_bytes(&request->server->gauge, transfer->heard_ns, length);
    take_verdict(request, partial_feed(&request->partial, bytes, length));
    return request->body == BODY_PARTIAL ? FLOW_ON : FLOW_STOP;
}

static void take_complete_body(struct request *request)
{
    if (request->body == BODY_PARTIAL) {
        take_verdict(request, partial_finish(&request->partial));
        if (request->body == BODY_PARTIAL)
            learn_from_parts(request);
    } else if (request->is_probe) {
        request->version->stamp.size = request->position;
        confirm(request, request->version);
    } else if (request->position != request->version->stamp.size) {
        NOTE_FAULT(request, FAULT_PASSING, "the file ended after %" PRIu64 " of its %" PRIu64 " bytes",
                   request->position, request->version->stamp.size);
    }
}

void answer_take_end(struct request *request, enum transfer_end end, const struct error *error)
{
    static const enum fault_kind kinds[] = {[TRANSFER_COMPLETE] = FAULT_PASSING,
                                            [TRANSFER_BROKEN] = FAULT_PASSING,
                                            [TRANSFER_STALLED] = FAULT_STALLED,
                                            [TRANSFER_UNREACHABLE] = FAULT_UNREACHABLE,
                                            [TRANSFER_REFUSED] = FAULT_LASTING};
    int status = request->transfer.reply.status;
    if (!request->transfer.has_head) {
        NOTE_FAULT(request, kinds[end], "%s", error->text[0] ? error->text : "the server's reply broke off");
        if (request->began_at_target)
            remote_set_target(request->origin, NULL);
    } else if (request->body != BODY_IGNORED && end == TRANSFER_COMPLETE) {
        take_complete_body(request);
    } else if (request->body != BODY_IGNORED && end != TRANSFER_DECLINED) {
        NOTE_FAULT(request, kinds[end], "%s", error->text);
        if (request->body == BODY_PARTIAL)
            partial_salvage(&request->partial);
    }
    /* Some servers simply fall over when asked for several ranges. */
    if (request->is_try && request->fault.kind == FAULT_PASSING && !request->is_useful && status != 429 &&
        status != 503 && ++request->server->failed_tries >= TRIES_OF_PARTS)
        request->server->most_ranges = 1;
}
