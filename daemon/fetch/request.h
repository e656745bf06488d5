/* One request to a remote origin: what it says, and the bytes that it has in flight. It is either a probe, which finds
 * out which version the server has, or a read of ranges of one version. It may take several transfers, as with
 * redirects. The fetcher owns it. Only the loop's thread may call it. */
#ifndef FETCH_REQUEST_H
#define FETCH_REQUEST_H

#include "fetch/http.h"
#include "fetch/partial.h"
#include "fetch/remote.h"

enum request_body {
    BODY_IGNORED,
    BODY_PARTIAL,
    BODY_WHOLE,
};

/* Where a server gives no total in Content-Range, a probe asks for the last byte, and then starts again. */
enum size_search {
    SIZE_NOT_SOUGHT,
    SIZE_BEING_SOUGHT,
    SIZE_FOUND,
};

struct http_request {
    struct http_transfer transfer;
    struct remote *remote;
    struct http_host *host;
    struct version *version; /* NULL for a probe, unless it turns out to bring bytes */
    struct byte_ranges asked;
    struct byte_ranges awaited; /* what of that has not arrived */
    uint64_t awaited_bytes;
    unsigned tier;
    uint64_t started_ns;
    bool is_probe;   /* until it has found out which version the server has */
    bool is_try;     /* of whether the server sends several ranges at once */
    bool is_limited; /* it is of a kind that may not take all of its host's connections */
    bool was_idle, is_useful, floods_connection, is_outdated;

    struct url url;
    struct url next_url; /* where it is to be sent next, once this transfer has ended */
    unsigned redirects;
    bool began_at_target, has_if_match, has_if_none_match;

    /* A reply is judged by its stamp and, while it `awaits_head`, by the bytes of its head too. */
    struct stamp stamp;
    struct byte_range head_range; /* as in a stamp */
    bool compares_head;           /* all of it */
    bool awaits_head;
    bool measures_head;   /* of its version, which is new */
    VECTOR(uint8_t) head; /* the reply's first bytes */
    uint64_t head_offset; /* of those in the file */
    enum size_search size_search;
    struct stamp sized; /* of the reply that gave the size */

    enum request_body body;
    struct partial partial;
    uint64_t position; /* in a whole file */
    bool (*lets_flow)(struct http_request *stream);
    struct remote_error error;
    struct list link, host_link;
};

/* Notes an error, which is acted on when the transfer has ended. */
#define REQUEST_ERROR(request, error_kind, ...) \
    ((request)->error.kind = (error_kind), error_set_transient(&(request)->error.error, __VA_ARGS__))

/* Each needs its transfer's callbacks set, and then request_send(). The second takes the ranges. */
struct http_request *request_new_probe(struct remote *remote);
struct http_request *request_new_read(struct version *version, struct byte_ranges *ranges, unsigned tier);
void request_send(struct http_request *request);
/* To `next_url`. */
void request_send_again(struct http_request *request);
void request_free(struct http_request *request);
/* Ends the other requests on its HTTP/2 connection, so that this closes. They are made again, on a new one. */
void request_drop_connection(struct http_request *request);

/* Mark bytes as in flight, as having arrived, and, for all that are left, as not coming. */
void request_await(struct http_request *request, struct byte_range range);
void request_settle(struct http_request *request, struct byte_range range);
void request_give_up_ranges(struct http_request *request);

#endif
