#include "fetch/host.h"

enum {
    MOST_RANGES = 200,
    LEAST_TIMEOUT_MS = 20,
    PATIENT_ROUND_TRIPS = 4, /* enough for TCP, TLS and the request */
    LEAST_SILENCE_MS = 250,
    SILENT_ROUND_TRIPS = 8,
};

struct http_host *host_hold(struct fetcher *fetcher, const struct url *url)
{
    struct http_host *host = map_get(&fetcher->hosts, url_host_key(url));
    if (!host) {
        host = NEW(struct http_host);
        *host = (struct http_host){.fetcher = fetcher, .key = url_host_key(url), .most_ranges = MOST_RANGES};
        list_init(&host->requests);
        map_put(&fetcher->hosts, host->key, host);
    }
    host->references++;
    return host;
}

void host_release(struct http_host *host)
{
    assert(host->references);
    if (--host->references)
        return;
    assert(!host->request_count && !host->limited_count);
    map_remove(&host->fetcher->hosts, host->key);
    free(host);
}

uint64_t host_timeout_ns(const struct http_host *host)
{
    return max_u64(LEAST_TIMEOUT_MS * NS_PER_MS, PATIENT_ROUND_TRIPS * host->gauge.latency_ns);
}

uint64_t host_silence_ns(const struct http_host *host)
{
    return max_u64(LEAST_SILENCE_MS * NS_PER_MS, SILENT_ROUND_TRIPS * host->gauge.latency_ns);
}
