/* A request's life: what it says, its redirects, and the bytes that it has on their way. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "fetch/parts.h"

enum {
    /* The first probe brings the start of the file, which is wanted next. */
    FIRST_PROBE_BYTES = 16 << 10,
    RANGE_TEXT_BYTES = 2 * 20 + 2,
};

static char *range_header(const struct ranges *ranges)
{
    static const char start[] = "Range: bytes=";
    char *header = memory_new(sizeof start + ranges->count * RANGE_TEXT_BYTES, 1);
    char *end = stpcpy(header, start);
    VECTOR_EACH (range, ranges)
        end += snprintf(end, RANGE_TEXT_BYTES + 1, "%" PRIu64 "-%" PRIu64 ",", range->start, range->end - 1);
    end[-1] = '\0';
    return header;
}

/* If-Range would answer a change with the whole new file, and If-Modified-Since would miss a change to an older one. */
static char *condition_header(const struct request *request)
{
    const struct origin *origin = request->origin;
    const struct version *version = request->is_probe ? remote_known_version(origin) : request->version;
    if (request->is_probe && origin->is_in_doubt)
        return text_copy("Cache-Control: no-cache");
    if (request->is_probe && version && version->stamp.etag[0])
        return text_format("If-None-Match: %s", version->stamp.etag);
    if (!request->is_probe && stamp_is_strong(&version->stamp) && !origin->refuses_if_match)
        return text_format("If-Match: %s", version->stamp.etag);
    return NULL;
}

static void send_to_url(struct request *request)
{
    struct origin *origin = request->origin;
    struct fetcher *fetcher = origin->fetcher;
    bool is_home = url_shares_secrets(&origin->url, &request->url);
    const struct url *login = is_home && !request->url.user ? &origin->url : &request->url;
    char *range = range_header(&request->asked);
    char *condition = condition_header(request);
    VECTOR(const char *) headers = {0};
    VECTOR_PUSH(&headers, range);
    VECTOR_PUSH(&headers, "Accept-Encoding: identity");
    if (condition)
        VECTOR_PUSH(&headers, condition);
    for (size_t i = 0; is_home && i < origin->headers.count; i++)
        VECTOR_PUSH(&headers, origin->headers.items[i]);
    struct transfer_options options = {.url = &request->url,
                                       .user = login->user,
                                       .password = login->password,
                                       .ca_file = origin->ca_file,
                                       .proxy = origin->proxy,
                                       .headers = headers.items,
                                       .header_count = headers.count,
                                       .stall_ms = fetcher->options.stall_ms};
    transfer_start(fetcher->http, &request->transfer, &options);
    fetcher->counts.requests++;
    VECTOR_FREE(&headers);
    free(condition);
    free(range);
}

/* An HTTP/2 connection closes only with the last of its requests. The others are made again, on a new one. */
static void drop_connection(struct request *request)
{
    transfer_condemn_connection(&request->transfer);
    LIST_EACH (other, &request->server->requests, struct request, server_link) {
        transfer_condemn_connection(&other->transfer);
        if (other != request)
            request_free(other);
    }
}

/* One that has died unnoticed would otherwise be used again and again. */
static bool has_dead_connection(const struct request *stalled)
{
    uint64_t silent_ns = clock_now_ns() - stalled->server->heard_ns;
    return stalled->server->is_multiplexed && silent_ns >= stalled->origin->fetcher->options.stall_ms * NS_PER_MS / 2;
}

static void take_end(struct transfer *transfer, enum transfer_end end, const struct error *error)
{
    struct request *request = CONTAINER_OF(transfer, struct request, transfer);
    if (request->next_url.text) {
        transfer_stop(transfer);
        url_free(&request->url);
        request->url = request->next_url;
        request->next_url = (struct url){0};
        request->redirects++;
        send_to_url(request);
        return;
    }
    if (request->floods_connection || (end == TRANSFER_STALLED && has_dead_connection(request)))
        drop_connection(request);
    answer_take_end(request, end, error);
    if (request->fault.kind != FAULT_NONE) {
        remote_fail(request->origin, request);
        request->is_probe = false;
    }
    request_free(request);
}

static void start(struct request *request, struct origin *origin)
{
    struct server *server = origin->server;
    request->transfer = (struct transfer){.headed = answer_take_head, .received = answer_take_bytes, .ended = take_end};
    request->origin = origin;
    request->server = server;
    request->started_ns = clock_now_ns();
    request->was_idle = !server->request_count;
    /* Probes start from the URL itself, in case it leads somewhere new. */
    request->began_at_target = origin->target.text && !request->is_probe;
    request->url = url_copy(request->began_at_target ? &origin->target : &origin->url);
    server->holds++;
    server->request_count++;
    list_push_back(&server->requests, &request->server_link);
    list_push_back(&origin->fetcher->requests, &request->link);

    uint64_t outstanding_bytes = 0;
    LIST_EACH (other, &server->requests, struct request, server_link)
        outstanding_bytes += other->awaited_bytes;
    gauge_note_request(&server->gauge, request->started_ns, outstanding_bytes, request->was_idle);
    send_to_url(request);
}

void request_probe(struct origin *origin)
{
    struct request *request = NEW(struct request);
    request->is_probe = true;
    request->tier = origin->version ? LAST_TIER : 0;
    ranges_add(&request->asked, (struct range){0, remote_known_version(origin) ? 1 : FIRST_PROBE_BYTES});
    origin_start_check(origin);
    start(request, origin);
}

void request_await(struct request *request, struct range range)
{
    ranges_add(&request->awaited, range);
    ranges_add(&request->version->on_their_way, range);
    request->awaited_bytes += range_length(range);
    request->origin->fetcher->allowance_bytes -= (double)range_length(range);
}

void request_ranges(struct version *version, struct ranges *ranges, unsigned tier)
{
    struct server *server = version->origin->server;
    struct request *request = NEW(struct request);
    request->version = version_hold(version);
    request->asked = *ranges;
    request->tier = tier;
    request->is_try = ranges->count > 1 && !server->has_sent_parts;
    server->is_trying_parts |= request->is_try;
    request->origin = version->origin;
    VECTOR_EACH (range, ranges)
        request_await(request, *range);
    start(request, version->origin);
}

void request_settle(struct request *request, struct range range)
{
    for (struct range run; range_length(run = ranges_first_in(&request->awaited, range));) {
        request->awaited_bytes -= ranges_remove(&request->awaited, run);
        ranges_remove(&request->version->on_their_way, run);
    }
}

void request_give_up_ranges(struct request *request)
{
    request->origin->fetcher->allowance_bytes += (double)request->awaited_bytes;
    VECTOR_EACH (range, &request->awaited) {
        ranges_remove(&request->version->on_their_way, *range);
        reads_review_range(request->version, *range);
    }
    VECTOR_FREE(&request->awaited);
    request->awaited_bytes = 0;
}

void request_free(struct request *request)
{
    struct origin *origin = request->origin;
    transfer_stop(&request->transfer);
    request_give_up_ranges(request);
    if (request->version)
        version_release(request->version);
    if (origin->stream == request)
        origin->stream = NULL;
    if (request->is_probe) {
        /* It found nothing out, through no fault of its own. */
        origin->is_checking = false;
        origin_want_check(origin);
    }
    request->server->is_trying_parts &= !request->is_try;
    request->server->request_count--;
    list_remove(&request->server_link);
    list_remove(&request->link);
    server_release(request->server);
    partial_free(&request->partial);
    VECTOR_FREE(&request->asked);
    url_free(&request->url);
    url_free(&request->next_url);
    free(request);
    fetcher_wake(origin->fetcher);
}
