#include "fetch/request.h"

#include <inttypes.h>
#include <stdio.h>

#include "fetch/key.h"
#include "fetch/read.h"

enum {
    RANGE_TEXT_BYTES = 2 * 20 + 2,
    /* It doubles with each error in a row, up to the stall timeout, in case the link is just that slow. */
    FIRST_CONNECT_MS = 4000,
};

/* ---- What it says ---- */

static char *range_header(const struct byte_ranges *ranges)
{
    static const char start[] = "Range: bytes=";
    char *header = memory_new(sizeof start + ranges->count * RANGE_TEXT_BYTES, 1);
    char *end = stpcpy(header, start);
    VECTOR_EACH (range, ranges)
        end += snprintf(end, RANGE_TEXT_BYTES + 1, "%" PRIu64 "-%" PRIu64 ",", range->start, range->end - 1);
    end[-1] = '\0';
    return header;
}

/* Equal validators prove equal bytes only for one URL and one user. */
static bool must_compare_head(const struct http_request *probe)
{
    const struct remote *remote = probe->remote;
    const struct version *known = remote_known_version(remote);
    bool is_elsewhere =
        url_host_key(&probe->url) != remote->verified_host || key_of_path(&probe->url) != remote->verified_path;
    bool may_differ = is_elsewhere && (probe->redirects || remote->has_secret || remote->verified_host);
    return remote->vote.ignored || (known && known->stamp.head_role != HEAD_SETTLES_DOUBTS) ||
           (known && known->stamp.head && (remote->vote.misses || may_differ));
}

static void plan_probe(struct http_request *probe)
{
    const struct remote *remote = probe->remote;
    probe->compares_head = must_compare_head(probe);
    bool expects_known = remote_known_version(remote) && !remote->vote.misses && !remote->is_in_doubt &&
                         !probe->compares_head && probe->size_search == SIZE_NOT_SOUGHT;
    probe->has_if_none_match = expects_known && remote_known_version(remote)->stamp.etag[0];
    struct stamp wanted = {0};
    if (probe->compares_head && remote_known_version(remote) && !remote->is_shorter)
        wanted = remote_known_version(remote)->stamp;
    probe->head_range = wanted.head_range;
    probe->asked.count = 0;
    ranges_add(&probe->asked, expects_known ? (struct byte_range){0, 1} : stamp_head_range(&wanted));
    if (!remote_known_version(remote) && remote->first_bytes)
        ranges_add(&probe->asked, (struct byte_range){0, remote->first_bytes});
}

/* If-Range would answer a change with the whole new file, and If-Modified-Since would miss a change to an older one. */
static char *condition_header(const struct http_request *request)
{
    const struct remote *remote = request->remote;
    if (request->has_if_match)
        return text_format("If-Match: %s", request->version->stamp.etag);
    if (request->has_if_none_match)
        return text_format("If-None-Match: %s", remote_known_version(remote)->stamp.etag);
    return request->is_probe && (remote->is_in_doubt || remote->vote.misses) ? text_copy("Cache-Control: no-cache")
                                                                             : NULL;
}

void request_send(struct http_request *request)
{
    struct remote *remote = request->remote;
    struct fetcher *fetcher = remote->origin.fetcher;
    if (request->is_probe)
        plan_probe(request);
    else
        request->head_range = request->version->stamp.head_range;
    request->has_if_match = !request->is_probe && stamp_is_strong(&request->version->stamp) &&
                            !version_has_digest(request->version) && !remote->refuses_if_match &&
                            !(remote->vote.ignored & STAMP_ETAG);
    bool is_home = url_shares_secrets(&remote->url, &request->url);
    const struct url *login = is_home && !request->url.user ? &remote->url : &request->url;
    char *range = range_header(&request->asked);
    char *condition = condition_header(request);
    VECTOR(const char *) headers = {0};
    if (request->size_search != SIZE_BEING_SOUGHT)
        VECTOR_PUSH(&headers, range);
    else if (!remote->refuses_suffix)
        VECTOR_PUSH(&headers, "Range: bytes=-1");
    VECTOR_PUSH(&headers, "Accept-Encoding: identity");
    if (condition)
        VECTOR_PUSH(&headers, condition);
    for (size_t i = 0; is_home && i < remote->headers.count; i++)
        VECTOR_PUSH(&headers, remote->headers.items[i]);
    struct transfer_options options = {
        .url = &request->url,
        .user = login->user,
        .password = login->password,
        .ca_file = remote->ca_file,
        .proxy = remote->proxy,
        .headers = headers.items,
        .header_count = headers.count,
        .stall_ms = fetcher->options.stall_ms,
        .connect_ms = min_u64(fetcher->options.stall_ms, (uint64_t)FIRST_CONNECT_MS << min_u64(remote->errors, 8)),
    };
    transfer_start(fetcher->http, &request->transfer, &options);
    fetcher->counts.requests++;
    VECTOR_FREE(&headers);
    free(condition);
    free(range);
}

void request_send_again(struct http_request *request)
{
    transfer_stop(&request->transfer);
    url_free(&request->url);
    request->url = request->next_url;
    request->next_url = (struct url){0};
    request_send(request);
}

/* ---- Its life ---- */

static void join_host(struct http_request *request)
{
    struct remote *remote = request->remote;
    struct http_host *host = remote->host;
    request->host = host;
    request->started_ns = clock_now_ns();
    request->was_idle = !host->request_count;
    request->is_limited = request->is_probe || remote->is_silent;
    /* Probes start from the URL itself, in case it leads somewhere new. */
    request->began_at_target = remote->target.text && !request->is_probe;
    request->url = url_copy(request->began_at_target ? &remote->target : &remote->url);
    host->references++;
    host->request_count++;
    host->limited_count += request->is_limited;
    list_push_back(&host->requests, &request->host_link);
    list_push_back(&remote->origin.fetcher->requests, &request->link);

    uint64_t outstanding_bytes = 0;
    LIST_EACH (other, &host->requests, struct http_request, host_link)
        outstanding_bytes += other->awaited_bytes;
    gauge_note_request(&host->gauge, request->started_ns, outstanding_bytes, request->was_idle);
}

struct http_request *request_new_probe(struct remote *remote)
{
    struct http_request *request = NEW(struct http_request);
    request->remote = remote;
    request->is_probe = true;
    request->tier = remote->origin.version ? LAST_TIER : 0;
    origin_start_check(&remote->origin);
    join_host(request);
    return request;
}

struct http_request *request_new_read(struct version *version, struct byte_ranges *ranges, unsigned tier)
{
    struct remote *remote = remote_of(version->origin);
    struct http_request *request = NEW(struct http_request);
    request->remote = remote;
    request->version = version_hold(version);
    request->asked = *ranges;
    request->tier = tier;
    request->is_try = ranges->count > 1 && !remote->host->has_sent_parts;
    remote->host->is_trying_parts |= request->is_try;
    VECTOR_EACH (range, ranges)
        request_await(request, *range);
    join_host(request);
    return request;
}

void request_free(struct http_request *request)
{
    struct remote *remote = request->remote;
    transfer_stop(&request->transfer);
    request_give_up_ranges(request);
    if (remote->stream == request) {
        remote->stream = NULL;
        request->version->is_streaming = false;
    }
    version_assign(&request->version, NULL);
    /* A probe that has found nothing out is made again. */
    remote->origin.is_checking &= !request->is_probe;
    if (request->is_probe || (remote->unverified.count && request->is_useful))
        origin_want_check(&remote->origin);
    request->host->is_trying_parts &= !request->is_try;
    request->host->request_count--;
    request->host->limited_count -= request->is_limited;
    list_remove(&request->host_link);
    list_remove(&request->link);
    host_release(request->host);
    partial_free(&request->partial);
    VECTOR_FREE(&request->asked);
    VECTOR_FREE(&request->head);
    url_free(&request->url);
    url_free(&request->next_url);
    free(request);
    fetcher_wake(remote->origin.fetcher);
}

void request_drop_connection(struct http_request *request)
{
    LIST_EACH (other, &request->host->requests, struct http_request, host_link) {
        transfer_condemn_connection(&other->transfer);
        if (other != request)
            request_free(other);
    }
}

/* ---- Bytes in flight ---- */

void request_await(struct http_request *request, struct byte_range range)
{
    ranges_add(&request->awaited, range);
    ranges_add(&request->version->in_flight, range);
    request->awaited_bytes += range_length(range);
    request->remote->origin.fetcher->allowance_bytes -= (double)range_length(range);
}

void request_settle(struct http_request *request, struct byte_range range)
{
    for (struct byte_range run; range_length(run = ranges_first_in(&request->awaited, range));) {
        request->awaited_bytes -= ranges_remove(&request->awaited, run);
        ranges_remove(&request->version->in_flight, run);
    }
}

void request_give_up_ranges(struct http_request *request)
{
    request->remote->origin.fetcher->allowance_bytes += (double)request->awaited_bytes;
    VECTOR_EACH (range, &request->awaited) {
        ranges_remove(&request->version->in_flight, *range);
        reads_review_range(request->version, *range);
    }
    VECTOR_FREE(&request->awaited);
    request->awaited_bytes = 0;
}
