/* Origins on web servers: which version they have, where their requests go, and how long they wait after an error. A
 * remote origin is freed as its `origin`. Only the loop's thread may call it. */
#ifndef FETCH_REMOTE_H
#define FETCH_REMOTE_H

#include "fetch/host.h"
#include "fetch/origin.h"
#include "fetch/vote.h"

enum remote_error_kind {
    REMOTE_ERROR_NONE,
    REMOTE_ERROR_PASSING, /* a busy server, a cut connection, a bad reply */
    REMOTE_ERROR_STALLED,
    REMOTE_ERROR_UNREACHABLE,
    REMOTE_ERROR_LASTING, /* someone has to put it right */
};

struct remote_error {
    enum remote_error_kind kind;
    uint64_t wait_s; /* that the server asked for */
    struct error error;
};

/* Bytes that came with nothing to tell their version by. They stay in flight until a later probe finds it unchanged. */
struct unverified_bytes {
    struct version *version;
    struct byte_range range;
    uint64_t arrived_ns;
    uint8_t *bytes;
};

struct remote {
    struct origin origin;
    struct url url;    /* none if the options are unusable */
    struct url target; /* where redirects last led, if anywhere */
    char *ca_file, *proxy;
    VECTOR(char *) headers;
    bool has_secret;
    uint64_t first_bytes;
    struct http_host *host; /* the target's, or the URL's */

    struct version *fallback; /* the disk cache's, until the server has answered or failed to */
    struct version_vote vote;
    /* Where a probe last found the known version: url_host_key() and key_of_path(). 0 before the first. */
    uint64_t verified_host, verified_path;
    VECTOR(struct unverified_bytes) unverified;
    bool is_shorter;  /* the file now ends before the known version's head starts */
    bool is_in_doubt; /* a reply was not of the newest version, so reads wait for a probe */

    /* The server's habits with this file. */
    bool has_sent_ranges, ignores_ranges;
    bool failed_precondition, honours_if_match, refuses_if_match;
    bool omits_size, refuses_suffix, calls_it_html;
    bool has_warned;

    struct http_request *stream; /* that is bringing the whole file */
    bool is_silent;              /* its last request went unanswered, so it gives way to other origins */
    bool was_displaced;          /* it has lost a connection to another origin since its last answer */
    bool probe_failed_last;
    unsigned errors; /* in a row */
    uint64_t failed_ns, resume_ns, embargo_ns;
    struct timer resume_timer, timeout_timer;
};

static inline struct remote *remote_of(struct origin *origin)
{
    assert(!origin->is_local);
    return CONTAINER_OF(origin, struct remote, origin);
}

struct origin *remote_open(struct fetcher *fetcher, const struct origin_options *options);
/* Once the store is listed, and again if it has been dormant. */
void remote_start(struct remote *remote);
/* Free its requests first. */
void remote_close(struct remote *remote);

/* NULL for the URL itself. */
void remote_set_target(struct remote *remote, const struct url *target);
/* The version that the server is thought to have, or NULL. */
struct version *remote_known_version(const struct remote *remote);
/* A probe that was sent at `sent_ns` has found this version. */
void remote_confirm(struct remote *remote, struct version *version, uint64_t sent_ns);
/* Whether it has neither a digest nor a validator that counts. */
bool remote_has_only_bytes(const struct remote *remote, const struct version *version);
/* Whether no reply's stamp could show a change of its bytes, as the server's validators mean nothing. */
bool remote_needs_verifying(const struct remote *remote, const struct version *version);
/* Copies the bytes, which must be in flight. */
void remote_hold_unverified(struct remote *remote, struct version *version, struct byte_range range,
                            const uint8_t *bytes);
/* Takes a reply's word on whether the version may go in the disk cache. */
void remote_set_no_store(struct remote *remote, struct version *version, bool forbids_storing);

/* A request that was sent at `sent_ns` has failed. */
void remote_fail(struct remote *remote, const struct remote_error *error, bool is_probe, uint64_t sent_ns);

#endif
