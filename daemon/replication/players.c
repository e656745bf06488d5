#include "replication/players.h"

#include <math.h>

#include "base/clock.h"

#define REMEMBERED_NS (30 * NS_PER_S)

static const struct envelope_kind format = {"WCRP", 1};

byte_list players_announcement(uint64_t daemon, const focus_list *foci, size_t most_bytes)
{
    byte_list bytes = {0};
    bytes_append(&bytes, &(struct envelope){0}, sizeof(struct envelope));
    bytes_append(&bytes, &daemon, sizeof daemon);
    VECTOR_EACH (focus, foci)
        if (bytes.count + sizeof focus->position <= most_bytes)
            bytes_append(&bytes, focus->position, sizeof focus->position);
    envelope_close(format, bytes.items, bytes.count - sizeof(struct envelope));
    return bytes;
}

static struct daemon_players *players_of(struct other_players *players, uint64_t daemon)
{
    VECTOR_EACH (known, &players->daemons)
        if (known->daemon == daemon)
            return known;
    VECTOR_PUSH(&players->daemons, (struct daemon_players){daemon});
    return &players->daemons.items[players->daemons.count - 1];
}

void players_hear(struct other_players *players, const void *bytes, size_t length, uint64_t now_ns)
{
    struct byte_cursor body;
    uint64_t daemon;
    if (envelope_open(format, bytes, length, &body.left) != ENVELOPE_SOUND)
        return;
    body.at = (const char *)bytes + sizeof(struct envelope);
    if (!cursor_copy(&body, &daemon, sizeof daemon))
        return;
    struct daemon_players *heard = players_of(players, daemon);
    heard->heard_ns = now_ns;
    heard->foci.count = 0;
    for (wc_focus focus = {0}; cursor_copy(&body, focus.position, sizeof focus.position);)
        if (isfinite(focus.position[0] + focus.position[1] + focus.position[2]))
            VECTOR_PUSH(&heard->foci, focus);
}

void players_renew(struct other_players *players, uint64_t now_ns)
{
    VECTOR_EACH (known, &players->daemons)
        known->heard_ns = now_ns;
}

void players_forget_silent(struct other_players *players, uint64_t now_ns)
{
    for (size_t i = players->daemons.count; i-- > 0;) {
        struct daemon_players *known = &players->daemons.items[i];
        if (now_ns - known->heard_ns > REMEMBERED_NS) {
            VECTOR_FREE(&known->foci);
            VECTOR_REMOVE(&players->daemons, i);
        }
    }
}

void players_add_to(const struct other_players *players, focus_list *foci)
{
    VECTOR_EACH (known, &players->daemons)
        VECTOR_EACH (focus, &known->foci)
            VECTOR_PUSH(foci, *focus);
}

void players_free(struct other_players *players)
{
    VECTOR_EACH (known, &players->daemons)
        VECTOR_FREE(&known->foci);
    VECTOR_FREE(&players->daemons);
}
