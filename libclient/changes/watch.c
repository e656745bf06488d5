/* Waiting for a save to change. For each world that it has waited for, the client leaves one request with the daemon,
 * which answers it once the save's revision is not the one that the client knows. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "changes/changes.h"

#define UNKNOWN UINT64_MAX

struct save_watch {
    struct save_watch *next;
    struct changes_request request; /* its number is the revision that the daemon last told, or UNKNOWN */
    uint32_t connection;            /* that this and the ticket are of */
    uint32_t ticket;                /* 0 while no request is with the daemon */
    wc_result result;               /* of a refusal that has not been passed on */
    wc_error error;
};

bool watches_receive(wc_client *client, const struct message *message)
{
    struct save_watch *watch = client->watches;
    while (watch && !(watch->ticket && watch->ticket == message->header.ticket))
        watch = watch->next;
    if (!watch)
        return false;
    watch->ticket = 0;
    watch->request.number = UNKNOWN;
    if (message->header.type == MESSAGE_REPLY)
        copy_out(&watch->request.number, sizeof watch->request.number, message->body, message->header.body_bytes);
    else
        watch->result = message_error(message, &watch->error);
    return true;
}

void watches_free(wc_client *client)
{
    for (struct save_watch *watch = client->watches, *next; watch; watch = next) {
        next = watch->next;
        free(watch);
    }
}

static struct save_watch *watch_of(wc_client *client, const struct changes_request *request)
{
    struct save_watch *watch = client->watches;
    while (watch && strcmp(watch->request.world, request->world) != 0)
        watch = watch->next;
    if (!watch && (watch = malloc(sizeof *watch))) {
        *watch = (struct save_watch){client->watches, *request, client->connections};
        client->watches = watch;
    }
    return watch;
}

/* False for want of memory. */
static bool keep_asking(wc_client *client, struct save_watch *watch)
{
    if (watch->ticket || !client->mapping)
        return true;
    uint32_t ticket = client_new_ticket(client);
    if (!channel_send(&client->channel, MESSAGE_CHANGES, ticket, &watch->request, sizeof watch->request))
        return false;
    watch->ticket = ticket;
    client_tend(client);
    return true;
}

wc_result wc_changes_wait(wc_client *client, const char *world, uint64_t after, int32_t timeout_ms, wc_error *error)
{
    struct changes_request request = {.operation = CHANGES_WATCH, .number = UNKNOWN};
    wc_result result = changes_address(client, world, &request, error);
    if (result != WC_OK)
        return result;
    struct save_watch *watch = watch_of(client, &request);
    uint64_t deadline_ms = deadline_after(timeout_ms);
    do {
        result = wc_pump(client);
        if (result == WC_ERROR_VERSION)
            return fail(error, result, "%s", client->error.message);
        if (watch && watch->connection != client->connections)
            *watch = (struct save_watch){watch->next, request, client->connections};
        if (watch && watch->result != WC_OK) {
            result = fail(error, watch->result, "%s", watch->error.message);
            watch->result = WC_OK;
            return result;
        }
        if (!watch || !keep_asking(client, watch))
            return fail_errno(error, WC_ERROR_SYSTEM, "cannot wait for changes", ENOMEM);
        if (result == WC_OK && watch->request.number != UNKNOWN && watch->request.number > after)
            return WC_OK;
    } while (client_sleep(client, deadline_ms));
    if (result != WC_OK)
        return fail(error, WC_ERROR_TIMED_OUT, "timed out: %s", client->error.message);
    return fail(error, WC_ERROR_TIMED_OUT, "timed out waiting for a change after revision %" PRIu64, after);
}
