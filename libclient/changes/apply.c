/* Applying changes. The client keeps a copy of them until the daemon has answered, as it does a batch, so a call that
 * times out loses nothing: wc_pump() sends the rest, and the same call again finds the outcome. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "changes/changes.h"
#include "view.h"

#define MOST_WAITING_BYTES (512 * MIB)

enum {
    APPLY_WINDOW = 16, /* envelopes that have been sent and not answered */
};

/* What one call was given. */
struct application {
    struct application *next;
    char world[WC_NAME_BYTES];
    uint64_t hash;
    uint32_t connection; /* that the tickets are of */
    uint32_t tickets[APPLY_WINDOW], waiting;
    size_t answered_bytes, sent_bytes, byte_count;
    char *requests; /* one for each envelope; NULL once it is over */
    wc_result result;
    wc_error error;
    wc_applied applied;
};

static size_t length_of(const char *envelope)
{
    uint64_t body_bytes;
    memcpy(&body_bytes, envelope + offsetof(struct envelope, body_bytes), sizeof body_bytes);
    return sizeof(struct envelope) + body_bytes;
}

/* ---- The pump's side ---- */

/* False while it has more to send. */
static bool send_more(wc_client *client, struct application *application, uint32_t *room, bool *lacks_memory)
{
    for (size_t slot = 0; application->sent_bytes < application->byte_count; slot++) {
        if (!*room)
            return false;
        if (application->tickets[slot])
            continue;
        const char *request = application->requests + application->sent_bytes;
        size_t length = sizeof(struct changes_request) + length_of(request + sizeof(struct changes_request));
        uint32_t ticket = client_new_ticket(client);
        if ((*lacks_memory = !channel_send(&client->channel, MESSAGE_CHANGES, ticket, request, length)))
            return false;
        application->tickets[slot] = ticket;
        application->waiting++;
        application->sent_bytes += length;
        --*room;
    }
    return true;
}

bool applications_tend(wc_client *client)
{
    uint32_t room = APPLY_WINDOW;
    bool lacks_memory = false;
    for (struct application *each = client->applications; each; each = each->next) {
        if (each->connection != client->connections) {
            memset(each->tickets, 0, sizeof each->tickets);
            each->waiting = 0;
            each->sent_bytes = each->answered_bytes;
            each->connection = client->connections;
        }
        room -= each->waiting;
    }
    for (struct application *each = client->mapping ? client->applications : NULL; each; each = each->next)
        if (each->requests && !send_more(client, each, &room, &lacks_memory))
            break;
    return lacks_memory;
}

static void take_answer(wc_client *client, struct application *application, const struct message *message)
{
    if (message->header.type == MESSAGE_REPLY) {
        uint64_t count = application->applied.count;
        copy_out(&application->applied, sizeof application->applied, message->body, message->header.body_bytes);
        application->applied.count += count;
        views_note_edit(client, application->world, application->applied.frame_revision);
    } else {
        application->result = message_error(message, &application->error);
    }
    if (--application->waiting == 0)
        application->answered_bytes = application->sent_bytes;
    if (application->result == WC_OK && application->answered_bytes < application->byte_count)
        return;
    free(application->requests);
    application->requests = NULL;
    application->waiting = 0;
}

bool applications_receive(wc_client *client, const struct message *message)
{
    for (struct application *each = client->applications; each; each = each->next) {
        for (size_t slot = 0; each->waiting && message->header.ticket && slot < APPLY_WINDOW; slot++) {
            if (each->tickets[slot] == message->header.ticket) {
                each->tickets[slot] = 0;
                take_answer(client, each, message);
                return true;
            }
        }
    }
    return false;
}

void applications_forget(wc_client *client, const char *world)
{
    for (struct application **link = &client->applications, *each; (each = *link);) {
        if (world && (each->requests || strcmp(each->world, world) != 0)) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        free(each->requests);
        free(each);
    }
}

/* ---- The caller's side ---- */

/* The daemon takes one envelope at a time. So that none is applied where a later one would be refused, this finds
 * damage in any of them, and any that does not go with those before it. It sets the hash and the size. */
static wc_result check_all(const char *bytes, size_t byte_count, struct application *application, wc_error *error)
{
    struct changes_head all = {0};
    size_t at = 0;
    do {
        struct changes_head head;
        size_t body_bytes;
        enum envelope_state state = envelope_open(CHANGES_FORMAT, bytes + at, byte_count - at, &body_bytes);
        if (state != ENVELOPE_SOUND || body_bytes < sizeof head || body_bytes > WC_MAX_CHANGES_BYTES)
            return refuse_envelope(state, "the changes are", error);
        memcpy(&head, bytes + at + sizeof(struct envelope), sizeof head);
        if (at && (head.fingerprint != all.fingerprint || (head.origin && all.origin && head.origin != all.origin) ||
                   (head.from.revision == all.to.revision && head.from.log_hash != all.to.log_hash)))
            return fail(error, WC_ERROR_DIVERGED, "the changes are refused: some are of another world than the rest");
        if (at && head.from.revision > all.to.revision)
            return fail(error, WC_ERROR_GAP,
                        "the changes are refused: they have a gap from revision %" PRIu64 " to %" PRIu64,
                        all.to.revision, head.from.revision);
        if (head.to.revision >= all.to.revision)
            all = head;
        application->hash = envelope_hash(application->hash, bytes + at, sizeof(struct envelope));
        application->byte_count += sizeof(struct changes_request) + sizeof(struct envelope) + body_bytes;
        at += sizeof(struct envelope) + body_bytes;
    } while (at < byte_count);
    return WC_OK;
}

static wc_result enqueue(wc_client *client, const struct changes_request *request, const char *bytes,
                         struct application *wanted, wc_error *error)
{
    applications_forget(client, request->world);
    struct application **last = &client->applications;
    size_t waiting_bytes = wanted->byte_count;
    for (; *last; last = &(*last)->next)
        waiting_bytes += (*last)->requests ? (*last)->byte_count : 0;
    if (waiting_bytes > MOST_WAITING_BYTES)
        return fail(error, WC_ERROR_LIMIT, "a client may have 512 MiB of changes waiting to be applied");
    struct application *made = malloc(sizeof *made);
    if (!made || !(wanted->requests = malloc(wanted->byte_count))) {
        free(made);
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot hold the changes", ENOMEM);
    }
    for (char *at = wanted->requests; at < wanted->requests + wanted->byte_count; bytes += length_of(bytes))
        at = mempcpy(mempcpy(at, request, sizeof *request), bytes, length_of(bytes));
    *made = *wanted;
    *last = made;
    return WC_OK;
}

static struct application **find(wc_client *client, const struct application *wanted)
{
    struct application **link = &client->applications;
    while (*link && ((*link)->hash != wanted->hash || strcmp((*link)->world, wanted->world) != 0))
        link = &(*link)->next;
    return link;
}

wc_result wc_changes_apply(wc_client *client, const char *world, const void *bytes, size_t byte_count,
                           wc_applied *applied, size_t size, int32_t timeout_ms, wc_error *error)
{
    uint64_t deadline_ms = deadline_after(timeout_ms);
    struct changes_request request = {.operation = CHANGES_APPLY};
    struct application wanted = {0};
    const char *given = bytes ? bytes : "";
    copy_out(applied, size, &wanted.applied, sizeof wanted.applied);
    wc_result result = changes_address(client, world, &request, error);
    memcpy(wanted.world, request.world, sizeof wanted.world);
    if (result == WC_OK)
        result = check_all(given, bytes ? byte_count : 0, &wanted, error);
    if (result == WC_OK && !*find(client, &wanted))
        result = enqueue(client, &request, given, &wanted, error);
    if (result != WC_OK)
        return result;
    struct application **link = find(client, &wanted), *application = *link;
    while (application && application->requests) {
        wc_result pumped = wc_pump(client);
        if (pumped == WC_ERROR_VERSION)
            return fail(error, pumped, "%s", client->error.message);
        if (application->requests && !client_sleep(client, deadline_ms))
            return fail(error, WC_ERROR_TIMED_OUT, "timed out, and the changes may still be applied: %s",
                        pumped == WC_OK ? "the daemon has not answered yet" : client->error.message);
    }
    if (application) {
        wanted = *application;
        *link = application->next;
        free(application);
    }
    copy_out(applied, size, &wanted.applied, sizeof wanted.applied);
    return wanted.result == WC_OK ? WC_OK : fail(error, wanted.result, "%s", wanted.error.message);
}
