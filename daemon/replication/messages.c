#include "replication/messages.h"

#include <sys/random.h>

static const struct envelope_kind message_format = {"WCRL", 1}, manifest_format = {"WCRM", 1};

/* The save wants a position that rises with each proposal. */
struct stream_place place_of_mark(const struct mark *mark)
{
    return (struct stream_place){mark->epoch | mark->is_disputed,
                                 mark->position * (MESSAGE_MAX_PROPOSALS + 1) + mark->decided,
                                 {(uint64_t)mark->chain << 32 | mark->id, mark->barrier, mark->witnessed, mark->bytes}};
}

struct mark mark_of_place(const struct stream_place *place)
{
    if (!place->stream)
        return (struct mark){0};
    return (struct mark){
        .epoch = place->stream & ~(uint64_t)1,
        .position = place->position / (MESSAGE_MAX_PROPOSALS + 1),
        .id = (uint32_t)place->notes[0],
        .chain = (uint32_t)(place->notes[0] >> 32),
        .barrier = place->notes[1],
        .witnessed = place->notes[2],
        .bytes = place->notes[3],
        .decided = place->position % (MESSAGE_MAX_PROPOSALS + 1),
        .is_disputed = place->stream & 1,
    };
}

static byte_list enclose(struct envelope_kind format, const void *head, size_t head_bytes, const void *body,
                         size_t length)
{
    byte_list bytes = {0};
    bytes_append(&bytes, &(struct envelope){0}, sizeof(struct envelope));
    bytes_append(&bytes, head, head_bytes);
    bytes_append(&bytes, body, length);
    envelope_close(format, bytes.items, head_bytes + length);
    return bytes;
}

static enum envelope_state disclose(struct envelope_kind format, const char *bytes, size_t length, void *head,
                                    size_t head_bytes, struct byte_cursor *body)
{
    enum envelope_state state = envelope_open(format, bytes, length, &body->left);
    if (state != ENVELOPE_SOUND)
        return state;
    body->at = bytes + sizeof(struct envelope);
    return cursor_copy(body, head, head_bytes) ? ENVELOPE_SOUND : ENVELOPE_DAMAGED;
}

uint64_t random_nonce(void)
{
    uint64_t nonce = 0;
    while (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce || !(nonce << 1))
        continue;
    return nonce << 1;
}

byte_list message_write(const struct message_head *head, const void *body, size_t length)
{
    return enclose(message_format, head, sizeof *head, body, length);
}

bool message_parse(const void *bytes, size_t length, struct log_message *message, struct error *error)
{
    *message = (struct log_message){0};
    enum envelope_state state =
        disclose(message_format, bytes, length, &message->head, sizeof message->head, &message->body);
    if (state != ENVELOPE_SOUND || message->head.kind > KIND_PARTS)
        *message = (struct log_message){0};
    return state != ENVELOPE_OTHER_VERSION || FAIL(error, "the stream is refused: %s", envelope_cause(state));
}

uint32_t message_chain(uint32_t chain, const void *bytes, size_t length)
{
    return (uint32_t)hash_bytes(chain, bytes, length);
}

uint32_t message_id(const void *bytes, size_t length)
{
    return message_chain(0, bytes, length);
}

/* Of two daemons that disagree, the one that speaks first is right. A message is a witness only if its sender had read
 * the last witness, and so agreed with it: what the loser still has on its way cannot stop the others. */
bool message_step(struct mark *mark, const void *bytes, size_t length, struct log_message *message, struct error *error)
{
    if (!message_parse(bytes, length, message, error))
        return false;
    struct message_head *head = &message->head;
    mark->position++;
    mark->decided = mark->is_disputed = 0;
    mark->chain = message_chain(mark->chain, bytes, length);
    mark->id = message_id(bytes, length);
    mark->bytes += length;
    bool has_batches = head->kind == KIND_BATCHES || head->kind == KIND_PARTS;
    if (head->epoch != mark->epoch || (has_batches && head->seen < mark->barrier))
        head->kind = KIND_NOTHING;
    else if (head->kind == KIND_BARRIER || head->kind == KIND_CLAIM)
        mark->barrier = mark->position;
    else if (has_batches && (message->is_witness = head->seen >= mark->witnessed))
        mark->witnessed = mark->position;
    return true;
}

void body_add(byte_list *body, const void *proposal, size_t length)
{
    bytes_append(body, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
    bytes_append(body, proposal, length);
}

bool body_next(struct byte_cursor *body, struct byte_cursor *proposal)
{
    uint32_t length;
    if (!cursor_copy(body, &length, sizeof length))
        return false;
    *proposal = (struct byte_cursor){cursor_skip(body, length), length};
    return proposal->at && length;
}

byte_list manifest_write(const struct manifest *manifest)
{
    return enclose(manifest_format, &manifest->head, sizeof manifest->head, manifest->parts.items,
                   manifest->parts.count * sizeof(uint64_t));
}

bool manifest_parse(const void *bytes, size_t length, struct manifest *manifest, struct error *error)
{
    struct byte_cursor parts;
    enum envelope_state state =
        disclose(manifest_format, bytes, length, &manifest->head, sizeof manifest->head, &parts);
    const struct mark *mark = &manifest->head.mark;
    if (state == ENVELOPE_SOUND && (!mark->epoch || mark->epoch % 2 || mark->is_disputed || !mark->position ||
                                    mark->barrier > mark->position || mark->decided > MESSAGE_MAX_PROPOSALS))
        state = ENVELOPE_DAMAGED;
    if (state != ENVELOPE_SOUND)
        return FAIL(error, "the stream's snapshot is refused: %s", envelope_cause(state));
    manifest->parts.count = 0;
    for (uint64_t position; cursor_copy(&parts, &position, sizeof position);)
        VECTOR_PUSH(&manifest->parts, position);
    return true;
}
