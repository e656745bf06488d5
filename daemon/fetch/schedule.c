#include "fetch/schedule.h"

#include "fetch/local.h"
#include "fetch/plan.h"
#include "fetch/response.h"

enum {
    MOST_STREAMS = 96, /* to one HTTP/2 server; most allow 100 or more */
    SPARE_CONNECTIONS = 2,
    REQUESTS_IN_A_WINDOW = 4,
    LEAST_REQUEST_BYTES = 1024,
    MOST_REQUEST_BYTES = 1 << 20,
    /* About what the headers of a part and of a reply take, and what a request's turn on a connection is worth. */
    PART_COST_BYTES = 100,
    REPLY_COST_BYTES = 300,
    TURN_COST_BYTES = 4096,
    /* The bandwidth cap holds over any time longer than this part of a second. */
    BURSTS_PER_S = 10,
    MOST_UNWRITTEN_BYTES = 8 << 20,
};

static void wake_after(struct fetcher *fetcher, uint64_t delay_ns)
{
    timer_start_within(fetcher->loop, &fetcher->pace_timer, delay_ns);
}

static bool is_bulk(const struct fetcher *fetcher, unsigned tier)
{
    return fetcher->options.first_bulk_tier && tier >= fetcher->options.first_bulk_tier;
}

static uint64_t silent_from_ns(const struct http_request *request)
{
    return request->transfer.heard_ns + host_silence_ns(request->host);
}

static bool is_within_cap(struct fetcher *fetcher)
{
    double rate = (double)fetcher->options.bandwidth_bytes_per_s;
    uint64_t now_ns = clock_now_ns();
    double allowance = fetcher->allowance_bytes + rate * (double)(now_ns - fetcher->allowance_ns) / 1e9;
    fetcher->allowance_bytes = rate > 0 && allowance < rate / BURSTS_PER_S ? allowance : rate / BURSTS_PER_S;
    fetcher->allowance_ns = now_ns;
    if (fetcher->allowance_bytes < 0)
        wake_after(fetcher, (uint64_t)(-fetcher->allowance_bytes / rate * 1e9) + 1);
    return fetcher->allowance_bytes >= 0;
}

/* What the cap and the disk allow, whichever the server. */
static bool may_receive(struct fetcher *fetcher, unsigned tier)
{
    uint64_t most_bytes = is_bulk(fetcher, tier) ? MOST_UNWRITTEN_BYTES : 2 * MOST_UNWRITTEN_BYTES;
    return store_status(fetcher->store).unwritten_bytes < most_bytes && is_within_cap(fetcher);
}

static bool must_give_way(struct fetcher *fetcher, unsigned tier)
{
    if (!is_bulk(fetcher, tier))
        return false;
    uint64_t now_ns = clock_now_ns();
    LIST_EACH (request, &fetcher->requests, struct http_request, link) {
        uint64_t until_ns = silent_from_ns(request);
        if (!is_bulk(fetcher, request->tier) && !request->remote->is_silent && now_ns < until_ns) {
            wake_after(fetcher, until_ns - now_ns);
            return true;
        }
    }
    return false;
}

/* ---- Whole files ---- */

static bool is_worth_spooling(const struct http_request *stream)
{
    struct store_status store = store_status(stream->version->fetcher->store);
    uint64_t size = stream->version->stamp.size;
    return size == SIZE_UNKNOWN ||
           (!store.error && size <= store.limit_bytes && cached_version_may_be_stored(stream->version->cache.version));
}

static bool is_wanted_further_on(const struct http_request *stream)
{
    VECTOR_EACH (place, &stream->version->queue) {
        const struct pending_read *pending = CONTAINER_OF(*place, struct pending_read, queue_place);
        if (ranges_meet(&pending->missing, (struct byte_range){stream->position, UINT64_MAX}))
            return true;
    }
    return false;
}

static bool lets_flow(struct http_request *stream)
{
    struct fetcher *fetcher = stream->version->fetcher;
    const struct pending_read *first = plan_first(stream->version);
    stream->tier = first ? pending_tier(first) : stream->is_probe ? 0 : LAST_TIER;
    return (is_worth_spooling(stream) || is_wanted_further_on(stream)) && !must_give_way(fetcher, stream->tier) &&
           may_receive(fetcher, stream->tier);
}

static void tend_streams(struct fetcher *fetcher)
{
    /* Resuming one can end other requests, so they are found first. An origin outlasts its requests. */
    VECTOR(struct remote *) streaming = {0};
    LIST_EACH (request, &fetcher->requests, struct http_request, link)
        if (request->remote->stream == request)
            VECTOR_PUSH(&streaming, request->remote);
    VECTOR_EACH (remote, &streaming) {
        struct http_request *stream = (*remote)->stream;
        if (!stream)
            continue;
        bool is_outdated = stream->is_outdated || (!stream->is_probe && stream->version->is_gone);
        if (is_outdated || (plan_first(stream->version) && !is_worth_spooling(stream) && !is_wanted_further_on(stream)))
            request_free(stream);
        else if (stream->transfer.is_paused && lets_flow(stream))
            transfer_resume(&stream->transfer);
    }
    VECTOR_FREE(&streaming);
}

/* ---- Connections ----
 *
 * A host has few connections, and a URL that never answers would hold one for the whole stall timeout. So probes, and
 * the requests of origins that have been silent, are limited to three quarters of them. And when an origin that has not
 * been silent finds none free, it takes that of another's silent request, which is made again later. The oldest few
 * are spared, so that a server which is only slow still gets to answer.
 *
 * It takes a while to be sure of silence. A world with less than its share does not wait for that: it takes the
 * connection of any request that is overdue with its first byte. That cannot go round in circles, as it either evens
 * out two worlds' counts, or gives a first connection to an origin that has not lost one since it was last answered. */

static unsigned most_connections(const struct http_host *host)
{
    return host->is_multiplexed ? MOST_STREAMS : host->fetcher->options.connections;
}

static bool is_over_limit(const struct remote *remote, bool is_probe)
{
    unsigned most = most_connections(remote->host);
    return (is_probe || remote->is_silent) && remote->host->limited_count >= most - most / 4;
}

static bool has_free_connection(const struct remote *remote, unsigned tier, bool is_probe)
{
    unsigned most = most_connections(remote->host);
    if (is_bulk(remote->origin.fetcher, tier))
        most = (unsigned)max_u64(less_or_zero(most, SPARE_CONNECTIONS), 1);
    return remote->host->request_count < most && !is_over_limit(remote, is_probe);
}

static unsigned count_of_world(const struct http_host *host, uint64_t world)
{
    unsigned count = 0;
    LIST_EACH (request, &host->requests, struct http_request, host_link)
        count += request->remote->origin.world == world;
    return count;
}

/* A world with nothing in flight on a host goes first there, whatever the tiers, or one of a thousand files
 * would keep its neighbours waiting until it had opened them all. */
static bool is_owed_a_turn(const struct remote *remote)
{
    LIST_EACH (request, &remote->host->requests, struct http_request, host_link)
        if (request->remote->origin.world == remote->origin.world)
            return false;
    return remote->host->request_count && !remote->is_silent;
}

static bool read_is_owed_a_turn(const struct version *version, unsigned tier)
{
    return !version_is_local(version) && !version->is_gone && !is_bulk(version->fetcher, tier) &&
           is_owed_a_turn(remote_of(version->origin));
}

/* A whole file would have to start again, so it gives way only when nobody has a use for it. */
static bool may_be_interrupted(const struct http_request *request)
{
    return request->remote->stream != request ||
           (request->transfer.is_paused && !is_worth_spooling(request) && !request->version->queue.count);
}

/* The request that should give its connection to this origin, or NULL. */
static struct http_request *find_silent_request(const struct remote *remote, bool is_probe)
{
    struct http_host *host = remote->host;
    uint64_t now_ns = clock_now_ns();
    if (remote->is_silent)
        return NULL;
    struct http_request *youngest = NULL;
    if (now_ns >= host->lively_until_ns) {
        unsigned spared = most_connections(host) / 4;
        uint64_t next_ns = now_ns + host_silence_ns(host);
        bool are_all_lively = true;
        LIST_EACH (request, &host->requests, struct http_request, host_link) {
            if (now_ns < silent_from_ns(request)) {
                next_ns = min_u64(next_ns, silent_from_ns(request));
            } else if (spared && !request->transfer.is_paused) {
                spared--;
            } else if (may_be_interrupted(request)) {
                are_all_lively = false;
                if (request->remote != remote && (request->is_limited || !is_over_limit(remote, is_probe)))
                    youngest = request;
            }
        }
        host->lively_until_ns = are_all_lively ? next_ns : 0;
    }
    if (!youngest)
        wake_after(host->fetcher, host->lively_until_ns ? host->lively_until_ns - now_ns : host_silence_ns(host));
    return youngest;
}

/* The oldest overdue request, but for the spared ones, of a world above its share; or NULL. */
static struct http_request *find_overdue_request(const struct remote *remote, bool is_probe)
{
    struct http_host *host = remote->host;
    unsigned own = count_of_world(host, remote->origin.world);
    unsigned least = own || remote->was_displaced ? own + 2 : 1;
    if (remote->is_silent || own + least > host->request_count)
        return NULL;
    uint64_t now_ns = clock_now_ns();
    unsigned spared = most_connections(host) / 4;
    LIST_EACH (request, &host->requests, struct http_request, host_link) {
        if (request->transfer.has_head || request->remote->origin.world == remote->origin.world)
            continue;
        uint64_t overdue_ns = request->transfer.heard_ns + host_timeout_ns(host);
        if (now_ns < overdue_ns)
            wake_after(host->fetcher, overdue_ns - now_ns);
        else if (spared)
            spared--;
        else if ((request->is_limited || !is_over_limit(remote, is_probe)) &&
                 count_of_world(host, request->remote->origin.world) >= least)
            return request;
    }
    return NULL;
}

/* Returns whether one is free now. */
static bool free_a_connection(struct remote *remote, unsigned tier, bool is_probe)
{
    while (!has_free_connection(remote, tier, is_probe)) {
        struct http_request *silent = find_silent_request(remote, is_probe);
        struct http_request *taken = silent ? silent : find_overdue_request(remote, is_probe);
        if (!taken)
            return false;
        taken->remote->is_silent |= taken == silent;
        taken->remote->was_displaced = true;
        request_free(taken);
    }
    return true;
}

/* ---- Ranges ---- */

static bool may_request(const struct version *version, unsigned tier)
{
    if (version->is_gone || version->origin_error)
        return false;
    const struct remote *remote = remote_of(version->origin);
    if (remote->is_in_doubt || remote->stream || timer_is_running(&remote->resume_timer) ||
        (!has_free_connection(remote, tier, false) && !find_silent_request(remote, false) &&
         !find_overdue_request(remote, false)))
        return false;
    uint64_t ahead_bytes = 0;
    uint64_t now_ns = clock_now_ns();
    LIST_EACH (request, &remote->host->requests, struct http_request, host_link) {
        if (remote->ignores_ranges && request->version == version)
            return false;
        /* One file's stalled requests do not fill the window for another. */
        bool counts = request->remote == remote || (!request->remote->is_silent && now_ns < silent_from_ns(request));
        ahead_bytes += counts && request->tier <= tier ? request->awaited_bytes : 0;
    }
    if (ahead_bytes >= gauge_window_bytes(&remote->host->gauge) && !read_is_owed_a_turn(version, tier)) {
        wake_after(version->fetcher, host_silence_ns(remote->host));
        return false;
    }
    return !must_give_way(version->fetcher, tier) && may_receive(version->fetcher, tier);
}

static bool is_hurried(const struct version *version, unsigned tier)
{
    return version_has_digest(version) && tier < version->fetcher->options.hurried_tiers;
}

/* The link has room while the page for collision underfoot is on its way. But whatever took that room would stand in
 * front of the collision itself, so only other pages may, until a moment after it has come. */
static bool must_leave_room(const struct version *version, const struct pending_read *first)
{
    const struct http_host *host = remote_of(version->origin)->host;
    uint64_t now_ns = clock_now_ns();
    uint64_t until_ns =
        version->leading_ns + (version->leading_reads ? host_silence_ns(host) : host->gauge.latency_ns / 4);
    if (!version->leading_ns || now_ns >= until_ns || first->read->leads_on || is_hurried(version, pending_tier(first)))
        return false;
    wake_after(version->fetcher, until_ns - now_ns);
    return true;
}

/* Asking for several ranges costs a round trip where the server turns out not to send them, and over HTTP/2 the other
 * requests too. A file with an index has few ranges that are urgent, so finding out can wait until those are in. */
static bool may_ask_for_parts(const struct version *version, unsigned tier)
{
    const struct remote *remote = remote_of(version->origin);
    if (remote->ignores_ranges || remote->host->is_trying_parts)
        return false;
    if (remote->host->has_sent_parts)
        return true;
    LIST_EACH (request, &remote->host->requests, struct http_request, host_link)
        if (request->version == version && is_hurried(version, request->tier))
            return false;
    return !is_hurried(version, tier);
}

static struct plan_limits limits_for(const struct version *version, unsigned tier)
{
    const struct remote *remote = remote_of(version->origin);
    const struct http_host *host = remote->host;
    const struct fetcher_options *options = &host->fetcher->options;
    uint64_t shares = host->is_multiplexed ? REQUESTS_IN_A_WINDOW : min_u64(REQUESTS_IN_A_WINDOW, options->connections);
    struct plan_limits limits = {
        .bytes = min_u64(gauge_window_bytes(&host->gauge) / shares, MOST_REQUEST_BYTES),
        .ranges = may_ask_for_parts(version, tier) ? host->most_ranges : 1,
    };
    if (options->bandwidth_bytes_per_s)
        limits.bytes =
            max_u64(min_u64(limits.bytes, options->bandwidth_bytes_per_s / BURSTS_PER_S), LEAST_REQUEST_BYTES);
    limits.free_gap_bytes = limits.ranges > 1 ? PART_COST_BYTES : REPLY_COST_BYTES;
    limits.paid_gap_bytes = host->most_ranges > 1 || host->is_multiplexed ? 0 : TURN_COST_BYTES;
    return limits;
}

/* The version with the most urgent read that may go now. */
static struct version *most_urgent(struct fetcher *fetcher)
{
    struct pending_read *best = NULL;
    bool best_is_owed = false;
    LIST_EACH (version, &fetcher->queued, struct version, queued_link) {
        struct pending_read *first = plan_first(version);
        if (!first) {
            list_remove(&version->queued_link);
            continue;
        }
        bool is_owed = read_is_owed_a_turn(version, pending_tier(first));
        bool is_better = !best || (is_owed == best_is_owed ? first->queue_place.key < best->queue_place.key : is_owed);
        if (is_better && (version_is_local(version)
                              ? local_may_read(fetcher)
                              : may_request(version, pending_tier(first)) && !must_leave_room(version, first))) {
            best = first;
            best_is_owed = is_owed;
        }
    }
    return best ? best->version : NULL;
}

static void start_read(struct version *version)
{
    struct remote *remote = remote_of(version->origin);
    /* Taking a connection changes no queue of this version's, as the request that had it was another origin's. */
    unsigned tier = pending_tier(plan_first(version));
    if (!free_a_connection(remote, tier, false))
        return;
    struct plan_limits limits = limits_for(version, tier);
    struct byte_ranges ranges = {0};
    plan_request(version, &limits, &ranges);
    response_await(request_new_read(version, &ranges, tier), lets_flow);
}

/* ---- Checks ---- */

static void start_probe(struct remote *remote)
{
    /* Someone who asks does not wait out our own back-off, but the server's Retry-After stands. */
    bool is_asked_for = !list_is_empty(&remote->origin.new_checks) || !list_is_empty(&remote->origin.running_checks);
    if (timer_is_running(&remote->resume_timer) && (!is_asked_for || clock_now_ns() < remote->embargo_ns))
        return;
    /* Its own whole file could hold the only connection for ever. */
    if (remote->stream && remote->stream->transfer.is_paused && !has_free_connection(remote, 0, true))
        request_free(remote->stream);
    if (free_a_connection(remote, 0, true))
        response_await(request_new_probe(remote), lets_flow);
}

void schedule_requests(struct fetcher *fetcher)
{
    tend_streams(fetcher);
    LIST_EACH (origin, &fetcher->unchecked, struct origin, wait_link) {
        if (origin->is_local)
            local_check(origin);
        else if (is_owed_a_turn(remote_of(origin)))
            start_probe(remote_of(origin));
    }
    LIST_EACH (origin, &fetcher->unchecked, struct origin, wait_link)
        if (!origin->is_local)
            start_probe(remote_of(origin));
    for (struct version *version; (version = most_urgent(fetcher));) {
        if (version_is_local(version))
            local_read(version);
        else
            start_read(version);
    }
}
