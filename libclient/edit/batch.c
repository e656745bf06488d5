#include "edit/batch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "view.h"

enum batch_state {
    BATCH_OPEN,
    BATCH_SENT,
    BATCH_OVER,
};

struct wc_batch {
    wc_client *client; /* NULL once that has gone */
    wc_batch *previous, *next;
    enum batch_state state;
    bool is_abandoned; /* freed by its owner, and kept until it is answered */
    bool is_spoiled;
    bool is_delayed; /* the daemon has said in `error` why it waits, and will answer later */
    uint32_t ticket; /* 0 until it is on the wire to this daemon */
    char *bytes;
    size_t length, capacity;
    wc_result result;
    wc_error error;
    wc_receipt receipt;
};

static struct batch_list *list_of(const wc_batch *batch)
{
    return batch->state == BATCH_SENT ? &batch->client->sent : &batch->client->resting;
}

static void enlist(wc_batch *batch)
{
    struct batch_list *list = list_of(batch);
    batch->previous = list->last;
    batch->next = NULL;
    *(list->last ? &list->last->next : &list->first) = batch;
    list->last = batch;
}

static void delist(wc_batch *batch)
{
    struct batch_list *list = list_of(batch);
    *(batch->previous ? &batch->previous->next : &list->first) = batch->next;
    *(batch->next ? &batch->next->previous : &list->last) = batch->previous;
}

static void set_state(wc_batch *batch, enum batch_state state)
{
    delist(batch);
    batch->state = state;
    enlist(batch);
}

static void destroy(wc_batch *batch)
{
    if (batch->client)
        delist(batch);
    free(batch->bytes);
    free(batch);
}

static bool make_key(char key[WC_KEY_BYTES])
{
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return false;
    snprintf(key, WC_KEY_BYTES, "%016llx%016llx", (unsigned long long)random[0], (unsigned long long)random[1]);
    return true;
}

wc_result wc_batch_new(wc_client *client, const char *world, wc_batch **batch, wc_error *error)
{
    struct batch_head head = {0};
    if (batch)
        *batch = NULL;
    if (!client || !world || !batch)
        return fail(error, WC_ERROR_INVALID, "wc_batch_new needs a client, a world, and somewhere to put the batch");
    if (strlen(world) >= sizeof head.world)
        return fail(error, WC_ERROR_NOT_FOUND, "there is no world '%.40s...'", world);
    memcpy(head.world, world, strlen(world) + 1);
    if (!make_key(head.key))
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot make a key for the batch", errno);
    wc_batch *made = malloc(sizeof *made);
    void *bytes = malloc(sizeof head);
    if (!made || !bytes) {
        free(made);
        free(bytes);
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot create a batch", ENOMEM);
    }
    memcpy(bytes, &head, sizeof head);
    *made = (wc_batch){.client = client, .bytes = bytes, .length = sizeof head, .capacity = sizeof head};
    enlist(made);
    *batch = made;
    return WC_OK;
}

void wc_batch_free(wc_batch *batch)
{
    if (batch && batch->state == BATCH_SENT)
        batch->is_abandoned = true;
    else if (batch)
        destroy(batch);
}

wc_result batch_spoil(wc_batch *batch, wc_result result, const char *cause)
{
    if (batch && batch->state == BATCH_OPEN && batch->result == WC_OK) {
        batch->result = fail(&batch->error, result, "%s", cause);
        batch->is_spoiled = true;
    }
    return result;
}

wc_result batch_check_sound(const wc_batch *batch, wc_error *error)
{
    return batch->is_spoiled ? fail(error, batch->result, "%s", batch->error.message) : WC_OK;
}

const char *batch_edits(const wc_batch *batch, size_t *length)
{
    *length = batch->length - sizeof(struct batch_head);
    return batch->bytes + sizeof(struct batch_head);
}

const char *wc_batch_key(const wc_batch *batch)
{
    return batch ? batch->bytes + offsetof(struct batch_head, key) : "";
}

static wc_result check_open(const wc_batch *batch)
{
    return !batch || batch->state != BATCH_OPEN ? WC_ERROR_INVALID : batch->result;
}

wc_result wc_batch_set_key(wc_batch *batch, const char *key)
{
    if (check_open(batch) != WC_OK)
        return check_open(batch);
    if (!key || !*key || strlen(key) >= WC_KEY_BYTES)
        return batch_spoil(batch, WC_ERROR_INVALID, "a batch's key must have from 1 to 63 bytes");
    strncpy(batch->bytes + offsetof(struct batch_head, key), key, WC_KEY_BYTES);
    return WC_OK;
}

wc_result batch_append(wc_batch *batch, enum edit_type type, const void *head, size_t head_bytes, const void *tail,
                       size_t tail_bytes)
{
    if (check_open(batch) != WC_OK)
        return check_open(batch);
    struct edit_head edit = {type, (uint32_t)(head_bytes + tail_bytes)};
    size_t bytes = sizeof edit + (head_bytes + tail_bytes + EDIT_ALIGNMENT - 1) / EDIT_ALIGNMENT * EDIT_ALIGNMENT;
    if (tail_bytes > WC_MAX_BATCH_BYTES || batch->length + bytes > WC_MAX_BATCH_BYTES)
        return batch_spoil(batch, WC_ERROR_LIMIT, "a batch holds at most 1 MiB of edits; send them as several");
    if (batch->length + bytes > batch->capacity) {
        char *more = realloc(batch->bytes, 2 * (batch->length + bytes));
        if (!more)
            return batch_spoil(batch, WC_ERROR_SYSTEM, "there is no memory for the batch");
        batch->bytes = more;
        batch->capacity = 2 * (batch->length + bytes);
    }
    char *at = memset(batch->bytes + batch->length, 0, bytes);
    memcpy(at, &edit, sizeof edit);
    memcpy(at + sizeof edit, head, head_bytes);
    if (tail_bytes)
        memcpy(at + sizeof edit + head_bytes, tail, tail_bytes);
    batch->length += bytes;
    return WC_OK;
}

/* Those that the daemon has put off do not count, so that one world's wait holds up no other's batches. */
bool batches_tend(wc_client *client)
{
    wc_batch *batch = client->mapping ? client->sent.first : NULL;
    for (unsigned count = 0; batch && count < BATCH_WINDOW; count += !batch->is_delayed, batch = batch->next) {
        if (batch->ticket)
            continue;
        uint32_t ticket = client_new_ticket(client);
        if (!channel_send(&client->channel, MESSAGE_BATCH, ticket, batch->bytes, batch->length))
            return true;
        batch->ticket = ticket;
    }
    return false;
}

bool batches_receive(wc_client *client, const struct message *message)
{
    wc_batch *batch = client->sent.first;
    while (batch && batch->ticket && batch->ticket != message->header.ticket)
        batch = batch->next;
    if (!batch || !batch->ticket)
        return false;
    if (message->header.type != MESSAGE_REPLY && message_error(message, &batch->error) == WC_ERROR_TIMED_OUT) {
        batch->is_delayed = true;
        return true;
    }
    if (message->header.type == MESSAGE_REPLY)
        copy_out(&batch->receipt, sizeof batch->receipt, message->body, message->header.body_bytes);
    else
        batch->result = message_error(message, &batch->error);
    views_note_edit(client, batch->bytes + offsetof(struct batch_head, world), batch->receipt.revision);
    set_state(batch, BATCH_OVER);
    if (batch->is_abandoned)
        destroy(batch);
    return true;
}

void batches_lose_daemon(wc_client *client)
{
    for (wc_batch *batch = client->sent.first; batch; batch = batch->next) {
        batch->ticket = 0;
        batch->is_delayed = false;
    }
}

void batches_orphan(wc_client *client)
{
    wc_batch *lists[] = {client->sent.first, client->resting.first};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        for (wc_batch *batch = lists[i], *next; batch; batch = next) {
            next = batch->next;
            if (batch->state != BATCH_OVER)
                batch->result = fail(&batch->error, WC_ERROR_NO_DAEMON, "the client disconnected before an answer");
            batch->state = BATCH_OVER;
            batch->client = NULL;
            if (batch->is_abandoned)
                destroy(batch);
        }
    }
    client->sent = client->resting = (struct batch_list){0};
}

wc_result wc_batch_commit(wc_batch *batch, wc_receipt *receipt, size_t size, int32_t timeout_ms, wc_error *error)
{
    if (!batch)
        return fail(error, WC_ERROR_INVALID, "wc_batch_commit needs a batch");
    uint64_t deadline_ms = deadline_after(timeout_ms);
    if (batch->state == BATCH_OPEN)
        set_state(batch, batch->result == WC_OK ? BATCH_SENT : BATCH_OVER);
    while (batch->state == BATCH_SENT) {
        wc_client *client = batch->client;
        wc_result pumped = wc_pump(client);
        if (batch->state != BATCH_SENT)
            break;
        if (pumped == WC_ERROR_VERSION)
            return fail(error, pumped, "%s", client->error.message);
        if (!client_sleep(client, deadline_ms))
            return fail(error, WC_ERROR_TIMED_OUT, "timed out, and the edits may still be applied: %s",
                        pumped != WC_OK     ? client->error.message
                        : batch->is_delayed ? batch->error.message
                                            : "the daemon has not answered yet");
    }
    copy_out(receipt, size, &batch->receipt, sizeof batch->receipt);
    return batch->result == WC_OK ? WC_OK : fail(error, batch->result, "%s", batch->error.message);
}
