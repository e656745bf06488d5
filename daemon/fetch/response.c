#include "fetch/response.h"

#include <inttypes.h>

#include "base/log.h"
#include "fetch/probe.h"
#include "fetch/read.h"

enum {
    MOST_REDIRECTS = 10,
    /* A body of no use is still read if it is this short, which saves the connection. */
    DRAINED_BYTES = 16 << 10,
    TRIES_OF_PARTS = 2,
    LAPSES_IN_A_ROW = 3,
};

static bool has_many_ranges(const struct http_request *request)
{
    return request->asked.count > 1;
}

/* ---- Ranges ---- */

static void hold_unverified(struct http_request *request, struct byte_range range, const uint8_t *bytes)
{
    for (struct byte_range run; range_length(run = ranges_first_in(&request->awaited, range));) {
        request->awaited_bytes -= ranges_remove(&request->awaited, run);
        remote_hold_unverified(request->remote, request->version, run, bytes + (run.start - range.start));
    }
}

static void deliver(struct http_request *request, uint64_t offset, const uint8_t *bytes, size_t length)
{
    struct remote *remote = request->remote;
    struct byte_range range = {offset, offset + length};
    origin_count_bytes(&remote->origin, length);
    probe_measure_head(request, offset, bytes, length);
    /* A whole file that always breaks off at one place gets no further by being fetched again. */
    bool is_useful = request->body == BODY_PARTIAL;
    if (!request->compares_head && remote_needs_verifying(remote, request->version)) {
        hold_unverified(request, range, bytes);
    } else {
        request_settle(request, range);
        is_useful |= reads_deliver(request->version, offset, bytes, length);
    }
    request->is_useful |= is_useful;
    remote->errors = is_useful ? 0 : remote->errors;
}

static void add_to_head(struct http_request *request, const uint8_t *bytes, size_t length)
{
    VECTOR_RESERVE(&request->head, request->head.count + length);
    memcpy(request->head.items + request->head.count, bytes, length);
    request->head.count += length;
}

static void take_part(struct partial *partial, uint64_t offset, const uint8_t *bytes, size_t length)
{
    struct http_request *request = CONTAINER_OF(partial, struct http_request, partial);
    if (request->awaits_head)
        add_to_head(request, bytes, length);
    else
        deliver(request, offset, bytes, length);
}

static void take_verdict(struct http_request *request, enum partial_verdict verdict)
{
    request->body = verdict == PARTIAL_GOOD ? BODY_PARTIAL : BODY_IGNORED;
    if (verdict == PARTIAL_OTHER_SIZE) {
        probe_note_miss(request);
    } else if (verdict == PARTIAL_NO_SIZE) {
        /* From a server that had been giving the size, it is believed the second time. */
        REQUEST_ERROR(request, REMOTE_ERROR_PASSING, "%s", request->partial.error.text);
        request->remote->omits_size = true;
    } else if (verdict == PARTIAL_WASTEFUL) {
        request->host->most_ranges = 1;
    } else if (verdict == PARTIAL_BAD) {
        REQUEST_ERROR(request, REMOTE_ERROR_PASSING, "%s", request->partial.error.text);
        if (has_many_ranges(request) && request->host->has_sent_parts)
            request->host->most_ranges = max_u64(request->asked.count / 2, 1);
    }
}

static void start_ranges(struct http_request *request, uint64_t file_bytes)
{
    request->remote->ignores_ranges = false;
    request->remote->has_sent_ranges = true;
    request->partial = (struct partial){.asked = &request->asked,
                                        .file_bytes = file_bytes,
                                        .size_may_be_missing = request->is_probe || request->remote->omits_size,
                                        .take = take_part};
    take_verdict(request, partial_start(&request->partial, &request->transfer.reply));
}

/* The reply was sound, and may yet have left ranges out. */
static void learn_from_parts(struct http_request *request)
{
    struct http_host *host = request->host;
    size_t part_count = request->partial.part_count;
    if (!has_many_ranges(request))
        return;
    host->has_sent_parts = true;
    if (request->awaited.count && !request->transfer.reply.boundary[0])
        host->most_ranges = 1;
    else if (request->awaited.count > part_count)
        host->most_ranges = min_u64(host->most_ranges, max_u64(part_count, request->asked.count / 2));
}

/* ---- Whole files ---- */

static void start_whole(struct http_request *request)
{
    struct remote *remote = request->remote;
    remote->ignores_ranges = true;
    request_give_up_ranges(request);
    request->body = remote->stream ? BODY_IGNORED : BODY_WHOLE;
    /* One that is of an older version is about to be ended, and this one will be made again. */
    if (remote->stream) {
        remote->stream->is_outdated |= remote->stream->version != request->version;
        return;
    }
    remote->stream = request;
    request->version->is_streaming = true;
}

/* A whole file holds up everything else, so a server that has been sending ranges is first asked again. */
static bool may_be_a_lapse(const struct http_request *request)
{
    const struct remote *remote = request->remote;
    return remote->has_sent_ranges && !remote->ignores_ranges && remote->errors < LAPSES_IN_A_ROW;
}

static enum transfer_flow take_whole(struct http_request *request, const uint8_t *bytes, size_t length)
{
    if (length > request->version->stamp.size - request->position) {
        probe_note_miss(request);
        request->body = BODY_IGNORED;
        return FLOW_STOP;
    }
    request->remote->origin.fetcher->allowance_bytes -= (double)length;
    deliver(request, request->position, bytes, length);
    request->position += length;
    return FLOW_ON;
}

/* ---- The file's first bytes ---- */

/* Over HTTP/2, a server may have queued megabytes of a declined body ahead of every other reply. */
static void note_flood(struct http_request *request)
{
    uint64_t length = reply_length(&request->transfer.reply);
    request->floods_connection = request->transfer.is_multiplexed && request->transfer.reply.status == 200 &&
                                 length > gauge_window_bytes(&request->host->gauge);
    LIST_EACH (other, &request->host->requests, struct http_request, host_link)
        request->floods_connection &= other->body != BODY_WHOLE;
    if (request->floods_connection)
        transfer_condemn_connection(&request->transfer);
}

/* Whether to go on receiving the body. */
static bool wants_body(struct http_request *request)
{
    const struct http_reply *reply = &request->transfer.reply;
    if (request->body != BODY_IGNORED || reply->status == 304 || reply_length(reply) <= DRAINED_BYTES)
        return true;
    note_flood(request);
    return false;
}

static void judge_head(struct http_request *request)
{
    if (!probe_judge_head(request)) {
        request->body = BODY_IGNORED;
    } else if (request->body == BODY_WHOLE) {
        start_whole(request);
        if (request->body == BODY_WHOLE && request->head.count)
            take_whole(request, request->head.items, request->head.count);
    } else if (request->body == BODY_PARTIAL) {
        request_await(request, request->transfer.reply.range);
        deliver(request, request->head_offset, request->head.items, request->head.count);
    }
}

/* Unless they are to be compared, a few suffice, and the first reads need not wait for a second round trip. */
static void judge_head_if_enough(struct http_request *request)
{
    if (request->awaits_head && request->body != BODY_IGNORED &&
        (request->compares_head ? probe_has_whole_head(request) : request->head.count >= REPLY_SNIFF_BYTES))
        judge_head(request);
}

/* ---- Headers ---- */

static void take_probe(struct http_request *probe)
{
    const struct http_reply *reply = &probe->transfer.reply;
    if (reply->status == 206 && reply->boundary[0])
        REQUEST_ERROR(probe, REMOTE_ERROR_PASSING, "the server sent several parts for one range");
    else if (reply->status == 206)
        start_ranges(probe, probe->stamp.size);
    if (probe->error.kind != REMOTE_ERROR_NONE)
        return;
    probe_take_reply(probe);
    if (probe->awaits_head && reply->status == 416)
        judge_head(probe);
}

static void take_read(struct http_request *read)
{
    bool is_whole = read->transfer.reply.status == 200;
    if (is_whole && !may_be_a_lapse(read) && remote_needs_verifying(read->remote, read->version)) {
        read->awaits_head = read->compares_head = true;
        read->body = BODY_WHOLE;
    } else if (!probe_accepts_read(read)) {
        return;
    } else if (is_whole && may_be_a_lapse(read)) {
        REQUEST_ERROR(read, REMOTE_ERROR_PASSING, "the server sent the whole file for a range");
    } else if (is_whole) {
        start_whole(read);
    } else {
        start_ranges(read, read->version->stamp.size);
    }
}

/* Without a suffix range, the whole file's Content-Length is the way to its size. */
static void note_no_size(struct http_request *probe)
{
    probe->remote->refuses_suffix = !probe->remote->refuses_suffix;
    REQUEST_ERROR(probe, REMOTE_ERROR_PASSING,
                  "the server gives the file's size in neither Content-Range nor Content-Length");
}

static void take_file(struct http_request *request)
{
    const struct http_reply *reply = &request->transfer.reply;
    probe_read_stamp(request);
    /* A probe looks at the bytes before it says so, where it can. */
    if (reply->is_html && (request->is_probe ? reply->compressed : !request->remote->calls_it_html))
        probe_note_web_page(request);
    else if (request->size_search == SIZE_BEING_SOUGHT && !probe_take_size(request))
        note_no_size(request);
    else if (request->next_url.text)
        return;
    else if (reply->status == 200 && has_many_ranges(request))
        request->host->most_ranges = 1;
    else if (reply->compressed)
        REQUEST_ERROR(request, REMOTE_ERROR_PASSING,
                      "the server sends the file compressed; turn compression off for it");
    else if (reply->status == 200 && range_length(reply->range) && range_length(reply->range) != reply->stamp.size)
        REQUEST_ERROR(request, REMOTE_ERROR_PASSING, "the server sent a range as if it were the whole file");
    else if (request->is_probe)
        take_probe(request);
    else
        take_read(request);
}

static void take_redirect(struct http_request *request)
{
    if (request->redirects++ == MOST_REDIRECTS)
        REQUEST_ERROR(request, REMOTE_ERROR_LASTING, "the server redirects more than %d times", MOST_REDIRECTS);
    else if (!url_follow(&request->next_url, &request->url, request->transfer.reply.location, &request->error.error))
        request->error.kind = REMOTE_ERROR_LASTING;
}

static const char *advice_for(int status)
{
    if (status == 404 || status == 410)
        return " (not found); check the URL";
    if (status == 401 || status == 403)
        return " (access denied); check the credentials";
    if (status == 511)
        return " (the network wants a login)";
    if (status == 407)
        return " (the proxy wants credentials)";
    return status == 429 ? " (too many requests)" : status >= 500 ? " (server error)" : "";
}

static void take_error_status(struct http_request *request)
{
    const struct http_reply *reply = &request->transfer.reply;
    int status = reply->status;
    bool is_passing = status == 408 || status == 425 || status == 429 || status >= 500;
    bool is_too_long = status == 400 || status == 413 || status == 414 || status == 431;
    if (request->size_search == SIZE_BEING_SOUGHT && (is_too_long || status == 416 || status == 501)) {
        note_no_size(request);
    } else if (request->is_probe && status == 416 && request->head_range.start) {
        request->remote->is_shorter = request->remote->is_in_doubt = true;
    } else if (request->began_at_target && !is_passing && status != 412) {
        /* Its signature may have expired. The bytes are asked for again, from the URL itself. */
        if (request->remote->target.text &&
            (request->redirects || !strcmp(request->url.text, request->remote->target.text)))
            remote_set_target(request->remote, NULL);
    } else if (request->is_try && (is_too_long || status == 403 || status == 416 || status == 501)) {
        request->host->most_ranges = 1;
    } else if (has_many_ranges(request) && (is_too_long || status == 416)) {
        request->host->most_ranges = request->asked.count / 2;
    } else if (!request->is_probe && (status == 412 || status == 416)) {
        request->remote->failed_precondition |= status == 412 && request->version == request->remote->origin.version;
        probe_note_miss(request);
    } else {
        REQUEST_ERROR(request, is_passing ? REMOTE_ERROR_PASSING : REMOTE_ERROR_LASTING,
                      "the server answered HTTP %d%s", status, advice_for(status));
        request->error.wait_s = reply_wait_s(reply, time(NULL));
    }
}

static bool take_headers(struct http_transfer *transfer)
{
    struct http_request *request = CONTAINER_OF(transfer, struct http_request, transfer);
    struct remote *remote = request->remote;
    const struct http_reply *reply = &transfer->reply;
    int status = reply->status;
    bool is_unchanged = status == 304 && request->has_if_none_match;
    bool gives_size =
        status == 416 && request->is_probe &&
        (request->size_search == SIZE_BEING_SOUGHT ? reply->stamp.size != SIZE_UNKNOWN : !reply->stamp.size);
    request->host->heard_ns = transfer->heard_ns;
    remote->is_silent = remote->was_displaced = false;
    if (status == 200 || status == 206 || is_unchanged || gives_size) {
        take_file(request);
    } else if (status / 100 == 3 && reply->location) {
        take_redirect(request);
    } else {
        take_error_status(request);
    }
    return wants_body(request);
}

/* ---- Bodies ---- */

static enum transfer_flow take_bytes(struct http_transfer *transfer, const uint8_t *bytes, size_t length)
{
    struct http_request *request = CONTAINER_OF(transfer, struct http_request, transfer);
    request->host->heard_ns = transfer->heard_ns;
    fetcher_wake(request->remote->origin.fetcher);
    if (request->body == BODY_IGNORED)
        return FLOW_ON;
    if (request->body == BODY_WHOLE && !request->awaits_head)
        return request->lets_flow(request) ? take_whole(request, bytes, length) : FLOW_PAUSE;
    if (request->body == BODY_WHOLE) {
        add_to_head(request, bytes, length);
    } else {
        gauge_note_bytes(&request->host->gauge, transfer->heard_ns, length);
        take_verdict(request, partial_feed(&request->partial, bytes, length));
        if (request->body != BODY_PARTIAL)
            return FLOW_STOP;
    }
    judge_head_if_enough(request);
    return wants_body(request) ? FLOW_ON : FLOW_STOP;
}

static void take_complete_body(struct http_request *request)
{
    if (request->body == BODY_PARTIAL)
        take_verdict(request, partial_finish(&request->partial));
    if (request->body != BODY_IGNORED && request->awaits_head)
        judge_head(request);
    if (request->body == BODY_PARTIAL) {
        learn_from_parts(request);
    } else if (request->body == BODY_WHOLE && request->is_probe) {
        request->version->stamp.size = request->position;
        probe_confirm(request, request->version);
    } else if (request->body == BODY_WHOLE && request->position != request->version->stamp.size) {
        REQUEST_ERROR(request, REMOTE_ERROR_PASSING, "the file ended after %" PRIu64 " of its %" PRIu64 " bytes",
                      request->position, request->version->stamp.size);
    }
}

static void take_outcome(struct http_request *request, enum transfer_end end, const struct error *error)
{
    static const enum remote_error_kind kinds[] = {[TRANSFER_COMPLETE] = REMOTE_ERROR_PASSING,
                                                   [TRANSFER_BROKEN] = REMOTE_ERROR_PASSING,
                                                   [TRANSFER_STALLED] = REMOTE_ERROR_STALLED,
                                                   [TRANSFER_UNREACHABLE] = REMOTE_ERROR_UNREACHABLE,
                                                   [TRANSFER_REFUSED] = REMOTE_ERROR_LASTING};
    int status = request->transfer.reply.status;
    if (!request->transfer.has_head) {
        REQUEST_ERROR(request, kinds[end], "%s", error->text[0] ? error->text : "the server's reply broke off");
        if (request->began_at_target)
            remote_set_target(request->remote, NULL);
    } else if (request->body != BODY_IGNORED && end == TRANSFER_COMPLETE) {
        take_complete_body(request);
    } else if (request->body != BODY_IGNORED && end != TRANSFER_DECLINED) {
        REQUEST_ERROR(request, kinds[end], "%s", error->text);
        if (request->body == BODY_PARTIAL)
            partial_salvage(&request->partial);
        judge_head_if_enough(request);
    }
    /* Some servers simply fall over when asked for several ranges. */
    if (request->is_try && request->error.kind == REMOTE_ERROR_PASSING && !request->is_useful && status != 429 &&
        status != 503 && ++request->host->failed_tries >= TRIES_OF_PARTS)
        request->host->most_ranges = 1;
}

/* One that has died unnoticed would otherwise be used again and again. */
static bool has_dead_connection(const struct http_request *stalled)
{
    uint64_t silent_ns = clock_now_ns() - stalled->host->heard_ns;
    return stalled->host->is_multiplexed && silent_ns >= stalled->host->fetcher->options.stall_ms * NS_PER_MS / 2;
}

static void take_end(struct http_transfer *transfer, enum transfer_end end, const struct error *error)
{
    struct http_request *request = CONTAINER_OF(transfer, struct http_request, transfer);
    struct remote *remote = request->remote;
    if (request->floods_connection || (end == TRANSFER_STALLED && has_dead_connection(request)))
        request_drop_connection(request);
    if (request->next_url.text) {
        request->floods_connection = false;
        request_send_again(request);
        return;
    }
    remote->is_silent |= end == TRANSFER_STALLED;
    take_outcome(request, end, error);
    if (request->error.kind != REMOTE_ERROR_NONE) {
        remote->origin.fetcher->counts.errors++;
        /* A transfer that got somewhere goes on from there at once. */
        if (request->is_useful && !request->is_probe && !remote->is_in_doubt)
            log_debug("%s: %s", remote->origin.name, request->error.error.text);
        else
            remote_fail(remote, &request->error, request->is_probe, request->started_ns);
        request->is_probe = false;
    }
    request_free(request);
}

void response_await(struct http_request *request, bool (*lets_flow)(struct http_request *stream))
{
    request->transfer = (struct http_transfer){.headed = take_headers, .received = take_bytes, .ended = take_end};
    request->lets_flow = lets_flow;
    request_send(request);
}
