/* Where the other daemons' players are, so that no daemon lets a transient object expire beside someone else's. Each
 * daemon announces its own again and again. One that falls silent is remembered for a while, since it may only be
 * moving to another server. Pure; `struct other_players` owns what it holds, and all zeroes is an empty one. */
#ifndef REPLICATION_PLAYERS_H
#define REPLICATION_PLAYERS_H

#include "editing/writer.h"

struct daemon_players {
    uint64_t daemon, heard_ns;
    focus_list foci;
};

struct other_players {
    VECTOR(struct daemon_players) daemons;
};

/* An announcement of one daemon's foci, of at most that length, for the caller to free. */
byte_list players_announcement(uint64_t daemon, const focus_list *foci, size_t most_bytes);
/* Takes in an untrusted announcement. */
void players_hear(struct other_players *players, const void *bytes, size_t length, uint64_t now_ns);
/* Counts them all as just heard: for when this daemon has not been listening. */
void players_renew(struct other_players *players, uint64_t now_ns);
void players_forget_silent(struct other_players *players, uint64_t now_ns);
void players_add_to(const struct other_players *players, focus_list *foci);
void players_free(struct other_players *players);

#endif
