/* libcurl on the event loop: one GET at a time to a transfer, over shared connections, with no redirects followed. Only
 * the loop's thread may call it. Callers own their transfers. */
#ifndef FETCH_HTTP_H
#define FETCH_HTTP_H

#include "base/loop.h"
#include "fetch/reply.h"
#include "fetch/url.h"

struct http;

enum transfer_end {
    TRANSFER_COMPLETE,
    TRANSFER_DECLINED, /* by a callback */
    TRANSFER_BROKEN,
    TRANSFER_STALLED,
    TRANSFER_UNREACHABLE,
    TRANSFER_REFUSED, /* for a reason that time will not cure, such as a bad certificate */
};

enum transfer_flow {
    FLOW_ON,
    FLOW_PAUSE, /* the same bytes come again after transfer_resume() */
    FLOW_STOP,
};

/* Needed only during transfer_start(). */
struct transfer_options {
    const struct url *url;
    const char *user, *password, *ca_file, *proxy; /* each may be NULL */
    const char *const *headers;
    size_t header_count;
    uint64_t stall_ms;
    uint64_t connect_ms; /* each of a host's addresses gets half of what is left, and the last gets it all */
};

/* The caller sets the callbacks, of which only `ended` may start or stop transfers, and zeroes the rest. */
struct http_transfer {
    /* `reply` is complete. False declines the body. */
    bool (*headed)(struct http_transfer *transfer);
    enum transfer_flow (*received)(struct http_transfer *transfer, const uint8_t *bytes, size_t length);
    /* It is over, but for transfer_stop(). The error shows no secret. */
    void (*ended)(struct http_transfer *transfer, enum transfer_end end, const struct error *error);

    struct http_reply reply;
    bool has_head, is_paused, is_multiplexed;
    uint64_t heard_ns;   /* when it started, or was last heard from */
    uint64_t latency_ns; /* from sending the request to its head */

    struct curl_call *call;
};

struct http *http_new(struct loop *loop, struct error *error);
/* Stop every transfer first. */
void http_free(struct http *http);
void http_limit_connections(struct http *http, unsigned to_one_server);

void transfer_start(struct http *http, struct http_transfer *transfer, const struct transfer_options *options);
/* Any callback may come from inside this call. */
void transfer_resume(struct http_transfer *transfer);
/* Frees what it holds, and leaves it ready to start again. */
void transfer_stop(struct http_transfer *transfer);
/* Has its connection closed when it stops, if it is the last to use it. */
void transfer_condemn_connection(struct http_transfer *transfer);

#endif
