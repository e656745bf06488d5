#include "replication/order.h"

#include <inttypes.h>
#include <zstd.h>

enum {
    MOST_DELIVERED = 1024, /* messages at once */
    MOST_DELIVERED_BYTES = 1 << 20,
};

static bool put(struct jetstream *jetstream, const struct message_head *head, const void *body, size_t length,
                struct mark *stored, struct error *error)
{
    byte_list bytes = message_write(head, body, length);
    stored->id = message_id(bytes.items, bytes.count);
    stored->position = jetstream_put(jetstream, TOPIC_LOG, bytes.items, bytes.count, error);
    VECTOR_FREE(&bytes);
    return stored->position;
}

/* A batch may be longer than a server's max_payload. Its parts are fetched by position, so that reading needs no memory
 * of earlier messages. They cannot have been purged: the log is only cut at a barrier, and no message counts whose
 * parts lie before one. */
bool order_send(struct jetstream *jetstream, struct message_head head, const byte_list *body, struct mark *stored,
                struct error *error)
{
    size_t most = jetstream_most_bytes(jetstream) - MESSAGE_HEAD_BYTES;
    if (body->count <= most)
        return put(jetstream, &head, body->items, body->count, stored, error);
    byte_list positions = {0};
    bool ok = true;
    head.kind = KIND_PART;
    for (size_t at = 0; ok && at < body->count; at += most) {
        ok = put(jetstream, &head, body->items + at, min_u64(most, body->count - at), stored, error);
        bytes_append(&positions, &stored->position, sizeof stored->position);
    }
    head.kind = KIND_PARTS;
    ok = ok && put(jetstream, &head, positions.items, positions.count, stored, error);
    VECTOR_FREE(&positions);
    return ok;
}

static bool fail_on_copies(uint64_t position, struct error *error)
{
    return FAIL_TRANSIENT(error, "NATS's servers do not agree on message %" PRIu64 " of the stream", position);
}

/* Puts the parts together as the message's body. Every daemon stops at the same one, if they make no sense. */
static bool gather(struct jetstream *jetstream, struct log_message *message, struct log_delivery *delivery,
                   struct error *error)
{
    byte_list whole = {0};
    bool ok = true;
    for (uint64_t position, last = message->head.seen;
         ok && whole.count < MESSAGE_MAX_BODY_BYTES && cursor_copy(&message->body, &position, sizeof position) &&
         position > last && position < delivery->mark.position;
         last = position) {
        struct stored_message stored;
        struct log_message part = {0};
        ok = jetstream_get(jetstream, TOPIC_LOG, position, &stored, error);
        delivery->lacks_parts = ok && !stored.position;
        if (delivery->lacks_parts)
            ok = FAIL_TRANSIENT(error, "message %" PRIu64 " has been removed from the stream", position);
        if (ok && (ok = message_parse(stored.bytes, stored.length, &part, error)))
            bytes_append(&whole, part.body.at, part.body.left);
        if (ok && part.head.nonce != message->head.nonce)
            ok = fail_on_copies(position, error);
        free(stored.bytes);
    }
    VECTOR_PUSH(&delivery->buffers, whole.items);
    message->body = (struct byte_cursor){whole.items, whole.count};
    return ok;
}

static struct delivered *add(struct log_delivery *delivery, struct byte_cursor bytes, const struct mark *mark)
{
    struct batch batch = {
        .bytes = bytes.at, .length = bytes.left, .form = BATCH_PROPOSAL, .place = place_of_mark(mark)};
    VECTOR_PUSH(&delivery->proposals, (struct delivered){.submission.batch = batch});
    return &delivery->proposals.items[delivery->proposals.count - 1];
}

/* Edits can compress a hundredfold, and it is their plain size that a daemon which joins has to work through. */
static uint64_t bytes_saved(struct byte_cursor proposal)
{
    bool has_head = cursor_skip(&proposal, sizeof(struct envelope) + sizeof(uint64_t));
    uint64_t bytes = has_head ? ZSTD_getFrameContentSize(proposal.at, proposal.left) : 0;
    return bytes <= ENTRY_MAX_BYTES ? less_or_zero(bytes, proposal.left) : 0;
}

/* The save may commit between any two proposals, so each has the mark to go on from. */
static void add_proposals(struct log_delivery *delivery, struct log_message *message, struct mark before)
{
    struct delivered *added = NULL;
    struct byte_cursor bytes;
    for (size_t index = 0; index < MESSAGE_MAX_PROPOSALS && body_next(&message->body, &bytes); index++) {
        delivery->mark.bytes += bytes_saved(bytes);
        if (index < before.decided)
            continue;
        before.decided = index + 1;
        added = add(delivery, bytes, &before);
        added->nonce = message->head.nonce;
        added->index = index;
        if (message->is_witness)
            added->submission.batch.witness = message->head.point;
    }
    if (added)
        added->submission.batch.place = place_of_mark(&delivery->mark);
}

static bool take(struct jetstream *jetstream, const struct stored_message *stored, struct log_delivery *delivery,
                 struct error *error)
{
    struct mark before = delivery->mark;
    struct log_message message;
    if (!message_step(&delivery->mark, stored->bytes, stored->length, &message, error) ||
        (message.head.kind == KIND_PARTS && !gather(jetstream, &message, delivery, error)))
        return false;
    if (message.head.kind == KIND_BATCHES || message.head.kind == KIND_PARTS)
        add_proposals(delivery, &message, before);
    if (message.head.kind == KIND_CLAIM && !delivery->claim_position) {
        delivery->claim_position = stored->position;
        delivery->claim_nonce = message.head.nonce;
    }
    return true;
}

typedef VECTOR(struct stored_message) stored_messages;

static bool receive(struct jetstream *jetstream, unsigned wait_ms, struct log_delivery *delivery,
                    stored_messages *messages, struct error *error)
{
    for (size_t bytes = 0; bytes < MOST_DELIVERED_BYTES && messages->count < MOST_DELIVERED;) {
        struct stored_message stored;
        uint64_t last = delivery->mark.position + messages->count;
        if (!jetstream_next(jetstream, messages->count ? 0 : wait_ms, &stored, error))
            return false;
        if (!stored.position)
            break;
        VECTOR_PUSH(&delivery->buffers, stored.bytes);
        if (stored.position != last + 1)
            return FAIL_TRANSIENT(error, "the stream gave message %" PRIu64 " after %" PRIu64, stored.position, last);
        VECTOR_PUSH(messages, stored);
        bytes += stored.length;
    }
    return true;
}

/* How many of the first were read just so by the sender of a later one. */
static size_t count_confirmed(const struct mark *mark, const stored_messages *messages)
{
    uint32_t chains[MOST_DELIVERED + 1] = {mark->chain};
    size_t confirmed = 0;
    for (size_t i = 0; i < messages->count; i++) {
        const struct stored_message *stored = &messages->items[i];
        struct log_message message;
        struct error error;
        chains[i + 1] = message_chain(chains[i], stored->bytes, stored->length);
        if (!message_parse(stored->bytes, stored->length, &message, &error) || message.head.epoch != mark->epoch)
            continue;
        uint64_t read = message.head.seen - mark->position;
        if (read <= i && message.head.chain == chains[read])
            confirmed = max_u64(confirmed, read);
    }
    return confirmed;
}

/* A consumer reads any one replica. In NATS 2.9, one that comes back during an election can keep a message that was
 * never acknowledged, in the place of the one that was. So nothing is applied on one replica's word alone: the
 * stream's leader must have the same, unless another daemon has seen to that already. */
static bool confirm(struct jetstream *jetstream, const struct mark *mark, const stored_messages *messages,
                    struct error *error)
{
    for (size_t i = count_confirmed(mark, messages); i < messages->count; i++) {
        const struct stored_message *stored = &messages->items[i];
        struct stored_message leaders;
        if (!jetstream_get(jetstream, TOPIC_LOG, stored->position, &leaders, error))
            return false;
        bool is_same = leaders.position && leaders.length == stored->length &&
                       memcmp(leaders.bytes, stored->bytes, stored->length) == 0;
        free(leaders.bytes);
        if (!is_same)
            return fail_on_copies(stored->position, error);
    }
    return true;
}

bool order_read(struct jetstream *jetstream, unsigned wait_ms, struct log_delivery *delivery, struct error *error)
{
    stored_messages messages = {0};
    bool ok = receive(jetstream, wait_ms, delivery, &messages, error) &&
              confirm(jetstream, &delivery->mark, &messages, error);
    VECTOR_EACH (stored, &messages)
        ok = ok && take(jetstream, stored, delivery, error);
    size_t count = delivery->proposals.count;
    uint64_t reached = count ? delivery->proposals.items[count - 1].submission.batch.place.position : 0;
    if (ok && messages.count && reached != place_of_mark(&delivery->mark).position)
        add(delivery, (struct byte_cursor){0}, &delivery->mark);
    VECTOR_FREE(&messages);
    return ok;
}

void delivery_move_to(struct log_delivery *delivery, const struct mark *mark)
{
    delivery->mark = *mark;
    add(delivery, (struct byte_cursor){0}, mark);
}

void delivery_clear(struct log_delivery *delivery)
{
    VECTOR_EACH (buffer, &delivery->buffers)
        free(*buffer);
    VECTOR_FREE(&delivery->buffers);
    VECTOR_FREE(&delivery->proposals);
    *delivery = (struct log_delivery){0};
}
