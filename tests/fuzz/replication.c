/* Any bytes, in a sound envelope of each kind that travels over NATS, are read within their bounds. */
#include "fuzz/fuzz.h"
#include "replication/messages.h"
#include "replication/players.h"

static byte_list enclosed(const char *magic, const uint8_t *bytes, size_t length)
{
    size_t whole = sizeof(struct envelope) + length;
    byte_list list = {memory_new(1, whole), whole, whole};
    memcpy(list.items + sizeof(struct envelope), bytes, length);
    envelope_close((struct envelope_kind){magic, 1}, list.items, length);
    return list;
}

static void read_message(const char *bytes, size_t length)
{
    struct mark mark = {.position = 5, .barrier = 3};
    struct log_message message;
    struct error error;
    if (!message_step(&mark, bytes, length, &message, &error))
        return;
    assert(mark.position == 6 && (message.head.kind != KIND_BATCHES || message.head.seen >= 3));
    for (struct byte_cursor proposal; body_next(&message.body, &proposal);)
        assert(proposal.at >= bytes && proposal.at + proposal.left <= bytes + length);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    byte_list lists[] = {enclosed("WCRL", bytes, length), enclosed("WCRM", bytes, length),
                         enclosed("WCRP", bytes, length)};
    read_message((const char *)bytes, length);
    read_message(lists[0].items, lists[0].count);

    struct manifest manifest = {0};
    struct error error;
    assert(!manifest_parse(lists[1].items, lists[1].count, &manifest, &error) || manifest.head.mark.epoch);
    VECTOR_FREE(&manifest.parts);

    struct other_players players = {0};
    players_hear(&players, lists[2].items, lists[2].count, 0);
    players_free(&players);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VECTOR_FREE(&lists[i]);
    return 0;
}
