/* What is known of one web server, by scheme, host and port, which all origins there share. Hosts are reference
 * counted. Only the loop's thread may call it. */
#ifndef FETCH_HOST_H
#define FETCH_HOST_H

#include "fetch/context.h"
#include "fetch/gauge.h"
#include "fetch/url.h"

struct http_host {
    struct fetcher *fetcher;
    uint64_t key;
    unsigned references;
    struct list requests;                  /* oldest first */
    unsigned request_count, limited_count; /* all of them; those that `is_limited` */
    struct gauge gauge;
    uint64_t heard_ns;
    uint64_t lively_until_ns; /* none of its requests can count as silent before this */
    size_t most_ranges;       /* in a request */
    bool has_sent_parts, is_trying_parts;
    unsigned failed_tries; /* of several ranges at once, before it has sent parts */
    bool is_multiplexed;
};

struct http_host *host_hold(struct fetcher *fetcher, const struct url *url);
void host_release(struct http_host *host);
/* How long a request may wait for its first byte before a world with less than its share may take its connection. */
uint64_t host_timeout_ns(const struct http_host *host);
/* How long a request may go without a byte before it no longer holds others up. */
uint64_t host_silence_ns(const struct http_host *host);

#endif
