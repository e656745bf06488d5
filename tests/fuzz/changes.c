/* What one machine sends another about edits. A fuzzer cannot make checksums, so the first byte says what the rest is
 * the inside of: changes, a proposal from a stream, a player's batch, or a packet before it is unpacked. Whatever is
 * refused changes nothing, and whatever is taken can be read back from the log. */
#include "client.h"
#include "fuzz/fuzz.h"
#include "fuzz/scratch_save.h"

static void decide(struct save *save, struct batch *batch)
{
    struct save_totals before = save->state->totals;
    struct save_change change = save_change_empty();
    struct error error, gap;
    bool is_saved = save_commit(save, &batch, 1, 0, &change, &error);
    save_change_clear(&change);
    assert(is_saved && batch->result != WC_ERROR_FAILED);
    before.place = save->state->totals.place;
    assert(batch->result == WC_OK || memcmp(&before, &save->state->totals, sizeof before) == 0);
    for (uint32_t operation = CHANGES_READ; operation <= CHANGES_LIST; operation++) {
        byte_list reply = {0};
        struct changes_request request = {.operation = operation, .number = before.sequence};
        bool is_read = save_read_log(save, &save->rules, &request, &reply, &gap, &error);
        assert(is_read && reply.count);
        VECTOR_FREE(&reply);
    }
}

static void follow(struct save *save, const byte_list *plain, uint64_t count)
{
    const struct save_totals *totals = &save->state->totals;
    struct changes_head head = {save->fingerprint, totals->origin, {totals->sequence, totals->log_hash}, {count}};
    byte_list packet = {0};
    packet_write(&packet, CHANGES_FORMAT, &head, sizeof head, plain);
    decide(save, &(struct batch){packet.items, packet.count, BATCH_CHANGES});
    VECTOR_FREE(&packet);
}

static void propose(struct save *save, const byte_list *plain)
{
    byte_list packet = {0};
    packet_write(&packet, PROPOSAL_FORMAT, &save->fingerprint, sizeof save->fingerprint, plain);
    decide(save,
           &(struct batch){packet.items, packet.count, BATCH_PROPOSAL, {1, save->state->totals.place.position + 1}});
    VECTOR_FREE(&packet);
}

static byte_list enveloped(struct envelope_kind kind, const byte_list *body)
{
    byte_list bytes = {0};
    bytes_append(&bytes, &(struct envelope){0}, sizeof(struct envelope));
    bytes_append(&bytes, body->items, body->count);
    envelope_close(kind, bytes.items, body->count);
    return bytes;
}

static void look_inside(const byte_list *bytes)
{
    static wc_client client;
    wc_batch *batch;
    if (wc_batch_from_bytes(&client, "w", bytes->items, bytes->count, &batch, NULL) != WC_OK)
        return;
    size_t cursor = 0, length = 0;
    for (wc_edit edit; wc_batch_next_edit(batch, &cursor, &edit, sizeof edit);) {
        assert(!edit.kind || strlen(edit.kind) < WC_OBJECT_KIND_BYTES);
        (void)hash_bytes(hash_bytes(0, edit.data, edit.data_bytes), edit.tiles, edit.tile_count * sizeof *edit.tiles);
    }
    wc_batch_to_bytes(batch, NULL, 0, &length, NULL);
    assert(length == bytes->count && length == sizeof(struct envelope) + WC_KEY_BYTES + cursor);
    wc_batch_free(batch);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (!length || length > WC_MAX_BATCH_BYTES)
        return 0;
    byte_list inside = {0}, whole = {0};
    bytes_append(&inside, bytes + 1, length - 1);
    if (bytes[0] % 4 == 0) {
        follow(scratch_save(), &inside, bytes[0] / 4);
    } else if (bytes[0] % 4 == 1) {
        propose(scratch_save(), &inside);
    } else if (bytes[0] % 4 == 2) {
        whole = enveloped(BATCH_FORMAT, &inside);
        look_inside(&whole);
    } else {
        whole = enveloped(CHANGES_FORMAT, &inside);
        decide(scratch_save(), &(struct batch){whole.items, whole.count, BATCH_CHANGES});
    }
    VECTOR_FREE(&inside);
    VECTOR_FREE(&whole);
    return 0;
}
