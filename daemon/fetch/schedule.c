/* When requests go out. Each server has a window of bytes on their way, just enough to keep the link full. A request
 * counts only against those that are as urgent or less, so urgent work goes out at once, and shares the link with at
 * most one window of other work. */
#include "base/clock.h"
#include "fetch/parts.h"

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
    /* A server that has been silent for this long holds nobody else up. */
    SILENCE_MS = 1000,
    MOST_UNWRITTEN_BYTES = 8 << 20,
};

static void wake_after(struct fetcher *fetcher, uint64_t delay_ns)
{
    if (!timer_is_running(&fetcher->pace_timer) || fetcher->pace_timer.due_ns > clock_now_ns() + delay_ns)
        timer_start(fetcher->loop, &fetcher->pace_timer, delay_ns);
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
    uint64_t most_bytes = tier < FETCH_FIRST_BULK_TIER ? 2 * MOST_UNWRITTEN_BYTES : MOST_UNWRITTEN_BYTES;
    return store_status(fetcher->store).unwritten_bytes < most_bytes && is_within_cap(fetcher);
}

static bool must_give_way(struct fetcher *fetcher, unsigned tier)
{
    if (tier < FETCH_FIRST_BULK_TIER)
        return false;
    uint64_t now_ns = clock_now_ns();
    LIST_EACH (request, &fetcher->requests, struct request, link) {
        uint64_t until_ns = request->transfer.heard_ns + SILENCE_MS * NS_PER_MS;
        if (request->tier < FETCH_FIRST_BULK_TIER && now_ns < until_ns) {
            wake_after(fetcher, until_ns - now_ns);
            return true;
        }
    }
    return false;
}

/* ---- Whole files ---- */

static bool is_worth_spooling(const struct request *stream)
{
    struct store_status store = store_status(stream->origin->fetcher->store);
    uint64_t size = stream->version->stamp.size;
    return size == SIZE_UNKNOWN || (!store.error && size <= store.limit_bytes);
}

static bool is_wanted_further_on(const struct request *stream)
{
    VECTOR_EACH (place, &stream->version->queue) {
        const struct pending *pending = CONTAINER_OF(*place, struct pending, queue_place);
        if (ranges_meet(&pending->missing, (struct range){stream->position, UINT64_MAX}))
            return true;
    }
    return false;
}

bool schedule_lets_flow(struct request *stream)
{
    struct fetcher *fetcher = stream->origin->fetcher;
    const struct pending *first = plan_first(stream->version);
    stream->tier = first ? pending_tier(first) : stream->is_probe ? 0 : LAST_TIER;
    return (is_worth_spooling(stream) || is_wanted_further_on(stream)) && !must_give_way(fetcher, stream->tier) &&
           may_receive(fetcher, stream->tier);
}

static void tend_streams(struct fetcher *fetcher)
{
    LIST_EACH (origin, &fetcher->origins, struct origin, link) {
        struct request *stream = origin->stream;
        if (!stream)
            continue;
        bool is_outdated = !stream->is_probe && stream->version != origin->version;
        if (is_outdated || (plan_first(stream->version) && !is_worth_spooling(stream) && !is_wanted_further_on(stream)))
            request_free(stream);
        else if (stream->transfer.is_paused && schedule_lets_flow(stream))
            transfer_resume(&stream->transfer);
    }
}

/* ---- Ranges ---- */

static bool has_free_connection(const struct fetcher *fetcher, const struct server *server, unsigned tier)
{
    unsigned most = server->is_multiplexed ? MOST_STREAMS : fetcher->options.connections;
    if (tier >= FETCH_FIRST_BULK_TIER)
        most = (unsigned)max_u64(less_or_zero(most, SPARE_CONNECTIONS), 1);
    return server->request_count < most;
}

static bool may_request(const struct version *version, unsigned tier)
{
    const struct origin *origin = version->origin;
    if (!origin || origin->version != version || origin->in_trouble || origin->is_in_doubt || origin->stream ||
        timer_is_running(&origin->resume_timer) || !has_free_connection(origin->fetcher, origin->server, tier))
        return false;
    uint64_t ahead_bytes = 0;
    uint64_t now_ns = clock_now_ns();
    LIST_EACH (request, &origin->server->requests, struct request, server_link) {
        if (origin->ignores_ranges && request->version == version)
            return false;
        /* One file's stalled requests do not fill the window for another. */
        bool counts = request->origin == origin || now_ns - request->transfer.heard_ns < SILENCE_MS * NS_PER_MS;
        ahead_bytes += counts && request->tier <= tier ? request->awaited_bytes : 0;
    }
    if (ahead_bytes >= gauge_window_bytes(&origin->server->gauge)) {
        wake_after(origin->fetcher, SILENCE_MS * NS_PER_MS);
        return false;
    }
    return !must_give_way(origin->fetcher, tier) && may_receive(origin->fetcher, tier);
}

static struct plan_limits limits_for(const struct origin *origin)
{
    const struct server *server = origin->server;
    const struct fetcher_options *options = &origin->fetcher->options;
    uint64_t shares =
        server->is_multiplexed ? REQUESTS_IN_A_WINDOW : min_u64(REQUESTS_IN_A_WINDOW, options->connections);
    struct plan_limits limits = {
        .bytes = min_u64(gauge_window_bytes(&server->gauge) / shares, MOST_REQUEST_BYTES),
        .ranges = origin->ignores_ranges || server->is_trying_parts ? 1 : server->most_ranges,
    };
    if (options->bandwidth_bytes_per_s)
        limits.bytes =
            max_u64(min_u64(limits.bytes, options->bandwidth_bytes_per_s / BURSTS_PER_S), LEAST_REQUEST_BYTES);
    limits.free_gap_bytes = limits.ranges > 1 ? PART_COST_BYTES : REPLY_COST_BYTES;
    limits.paid_gap_bytes = server->most_ranges > 1 || server->is_multiplexed ? 0 : TURN_COST_BYTES;
    return limits;
}

/* The version with the most urgent read that may go now. */
static struct version *most_urgent(struct fetcher *fetcher)
{
    struct pending *best = NULL;
    LIST_EACH (version, &fetcher->hungry, struct version, hungry_link) {
        struct pending *first = plan_first(version);
        if (!first)
            list_remove(&version->hungry_link);
        else if ((!best || first->queue_place.key < best->queue_place.key) &&
                 (version->fd >= 0 ? local_may_read(fetcher) : may_request(version, pending_tier(first))))
            best = first;
    }
    return best ? best->version : NULL;
}

static void start_probes(struct fetcher *fetcher)
{
    LIST_EACH (origin, &fetcher->probing, struct origin, wait_link) {
        bool must_wait = timer_is_running(&origin->resume_timer) &&
                         (list_is_empty(&origin->new_checks) || clock_now_ns() < origin->embargo_ns);
        if (must_wait)
            continue;
        /* A whole file could hold the only connection for ever. */
        if (origin->stream && origin->stream->transfer.is_paused && !has_free_connection(fetcher, origin->server, 0))
            request_free(origin->stream);
        if (has_free_connection(fetcher, origin->server, 0)) {
            list_remove(&origin->wait_link);
            request_probe(origin);
        }
    }
}

void schedule_requests(struct fetcher *fetcher)
{
    tend_streams(fetcher);
    start_probes(fetcher);
    for (struct version *version; (version = most_urgent(fetcher));) {
        if (version->fd >= 0) {
            local_read(version);
            continue;
        }
        unsigned tier = pending_tier(plan_first(version));
        struct plan_limits limits = limits_for(version->origin);
        struct ranges ranges = {0};
        plan_request(version, &limits, &ranges);
        request_ranges(version, &ranges, tier);
    }
}
