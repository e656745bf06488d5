/* Requests that wait for a reply: the catalog, and administration. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "admin.h"
#include "client.h"

bool call_receive(struct call *call, struct message *message)
{
    if (!call->ticket || message->header.ticket != call->ticket || call->over)
        return false;
    call->over = true;
    if (message->header.type == MESSAGE_REPLY) {
        call->reply = message->body;
        call->reply_bytes = message->header.body_bytes;
        message->body = NULL;
        if (call->fd) {
            *call->fd = message->fds[0];
            message->fds[0] = -1;
        }
    } else {
        call->result = message_error(message, &call->error);
    }
    return true;
}

static wc_result await_reply(wc_client *client, uint64_t deadline_ms, wc_error *error)
{
    const struct call *call = &client->call;
    do {
        wc_result result = wc_pump(client);
        if (call->over)
            return call->result == WC_OK ? WC_OK : fail(error, call->result, "%s", call->error.message);
        if (result != WC_OK)
            return fail(error, result, "%s", client->error.message);
    } while (client_sleep(client, deadline_ms));
    return fail(error, WC_ERROR_TIMED_OUT, "the daemon did not reply in time");
}

static wc_result send_and_wait(wc_client *client, uint32_t type, const void *body, size_t length, int32_t timeout_ms,
                               wc_error *error)
{
    if (length > MAX_REQUEST_BYTES)
        return fail(error, WC_ERROR_LIMIT, "the request is longer than %d bytes", MAX_REQUEST_BYTES);
    uint64_t deadline_ms = deadline_after(timeout_ms);
    wc_result result;
    while ((result = wc_pump(client)) != WC_OK)
        if (result != WC_ERROR_NO_DAEMON || !client_sleep(client, deadline_ms))
            return fail(error, result, "%s", client->error.message);

    uint32_t ticket = client_new_ticket(client);
    if (!channel_send(&client->channel, type, ticket, body, length))
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot send a request", ENOMEM);
    client->call.ticket = ticket;
    result = await_reply(client, deadline_ms, error);
    client->call.ticket = 0;
    return result;
}

wc_result call_make(wc_client *client, uint32_t type, const void *body, size_t length, int32_t timeout_ms,
                    wc_error *error)
{
    client->call = (struct call){0};
    return send_and_wait(client, type, body, length, timeout_ms, error);
}

wc_result call_make_file(wc_client *client, uint32_t type, const void *body, size_t length, int *fd, int32_t timeout_ms,
                         wc_error *error)
{
    *fd = -1;
    client->call = (struct call){.fd = fd};
    return send_and_wait(client, type, body, length, timeout_ms, error);
}

wc_result client_command_file(wc_client *client, const char *request_json, int32_t timeout_ms, char **reply_json,
                              int *fd, wc_error *error)
{
    wc_result result =
        call_make_file(client, MESSAGE_COMMAND, request_json, strlen(request_json), fd, timeout_ms, error);
    *reply_json = client->call.reply;
    return result;
}

wc_result client_command(wc_client *client, const char *request_json, int32_t timeout_ms, char **reply_json,
                         wc_error *error)
{
    wc_result result = call_make(client, MESSAGE_COMMAND, request_json, strlen(request_json), timeout_ms, error);
    *reply_json = client->call.reply;
    return result;
}

/* One allocation holds the catalog and, after it, the daemon's arrays. */
static wc_result read_catalog(const char *reply, size_t reply_bytes, const wc_catalog **out, wc_error *error)
{
    struct catalog_head head = {0};
    memcpy(&head, reply, reply_bytes < sizeof head ? reply_bytes : sizeof head);
    uint64_t worlds_bytes = (uint64_t)head.worlds.count * head.worlds.stride;
    uint64_t spawns_bytes = (uint64_t)head.spawn_points.count * head.spawn_points.stride;
    uint64_t all_bytes = worlds_bytes + spawns_bytes + (uint64_t)head.files.count * head.files.stride;
    if (reply_bytes != sizeof head + all_bytes)
        return fail(error, WC_ERROR_FAILED, "the daemon's catalog is malformed");
    wc_catalog *catalog = malloc(sizeof *catalog + all_bytes);
    if (!catalog)
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot hold the catalog", ENOMEM);
    const char *arrays = memcpy(catalog + 1, reply + sizeof head, all_bytes);
    *catalog = (wc_catalog){
        .worlds = {arrays, head.worlds.count, head.worlds.stride},
        .spawn_points = {arrays + worlds_bytes, head.spawn_points.count, head.spawn_points.stride},
        .files = {arrays + worlds_bytes + spawns_bytes, head.files.count, head.files.stride},
    };
    *out = catalog;
    return WC_OK;
}

wc_result wc_catalog_get(wc_client *client, const wc_catalog **catalog, int32_t timeout_ms, wc_error *error)
{
    if (catalog)
        *catalog = NULL;
    if (!client || !catalog)
        return fail(error, WC_ERROR_INVALID, "wc_catalog_get needs a client, and somewhere to put the catalog");
    wc_result result = call_make(client, MESSAGE_CATALOG, "", 0, timeout_ms, error);
    if (result == WC_OK)
        result = read_catalog(client->call.reply, client->call.reply_bytes, catalog, error);
    free(client->call.reply);
    return result;
}

void wc_catalog_free(const wc_catalog *catalog)
{
    free((void *)catalog);
}
