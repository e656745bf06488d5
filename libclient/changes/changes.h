/* libclient/changes: the calls of worldcache/changes.h, which says who owns what. The client's thread. */
#ifndef LIBCLIENT_CHANGES_CHANGES_H
#define LIBCLIENT_CHANGES_CHANGES_H

#include "base/envelope.h"
#include "client.h"
#include "private/changes.h"

/* Checks the client and the name, and puts that in the request. */
wc_result changes_address(const wc_client *client, const char *world, struct changes_request *request, wc_error *error);

/* Sends a request, and waits for a reply of at least `least_bytes`. After WC_OK, that is in
 * `client->call` for the caller to free. `fd` may be NULL. */
struct changes_call {
    struct changes_request request;
    size_t least_bytes;
    int *fd;
};

wc_result changes_call(wc_client *client, const char *world, struct changes_call call, uint64_t deadline_ms,
                       wc_error *error);

/* `what` is as in "the changes are". */
static inline wc_result refuse_envelope(enum envelope_state state, const char *what, wc_error *error)
{
    return fail(error, state == ENVELOPE_OTHER_VERSION ? WC_ERROR_VERSION : WC_ERROR_INVALID, "%s refused: %s", what,
                envelope_cause(state));
}

#endif
