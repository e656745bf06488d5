/* What replica.c and session.c share. A session is one connection, and all that is done over it. Any error ends it, and
 * the replica starts another from what the save says, so there is one way to recover from everything.
 *
 * A session lasts until its last task is done, and holds its replica until then. The loop's thread only. */
#ifndef REPLICATION_SESSION_H
#define REPLICATION_SESSION_H

#include "base/map.h"
#include "replication/outbox.h"
#include "replication/players.h"

#define TICK_NS (500 * NS_PER_MS)

struct replica_session;

struct replica {
    unsigned references;
    struct loop *loop;
    struct pool *pool;
    struct editor *editor; /* NULL once closed */
    struct editor_listener *listener;
    struct replicator replicator;
    struct config_replicate *config;
    char *world;
    bool is_follower;

    struct replica_session *session; /* or NULL */
    size_t server;                   /* its index in the config */
    size_t editor_requests;          /* that may yet change the save, of this session or an earlier one */
    uint64_t lacks_parts_at;         /* a message that only a snapshot leads past, or 0 */
    bool owes_dispute;               /* the save's mark is yet to say so */
    struct submission dispute;
    struct backoff backoff;
    struct editor_waiter waiter;
    struct timer next, tick, retry;
    struct error error, snapshot_error; /* each is empty text for none */
    struct map logged;                  /* the errors' hashes, since all was last well */

    struct proposal_outbox outbox;
    /* It has read a barrier of its own, so nothing that an earlier process sent can still count. */
    bool is_fenced;
    uint64_t name; /* at random */
    struct other_players players;
};

enum replica_state {
    REPLICA_CONNECTING,
    REPLICA_CATCHING_UP,
    REPLICA_READY,
    REPLICA_OFFLINE, /* it keeps trying, and batches wait */
    REPLICA_REFUSED, /* the save and the stream do not go together, and batches fail */
};

struct session_status {
    enum replica_state state;
    uint64_t last, snapshot; /* positions in the log */
};

/* ---- session.c ---- */

struct replica_session *session_start(struct replica *replica);
/* Its tasks end soon, and then do nothing more. Takes NULL. */
void session_end(struct replica_session *session);
/* Starts whatever can be done now. */
void session_advance(struct replica_session *session);
void session_tick(struct replica_session *session);
struct session_status session_status(const struct replica_session *session);
/* Whether it is up to date, and has listened for long enough to know every other daemon's players. */
bool session_knows_players(const struct replica_session *session);

static inline void replica_release(struct replica *replica)
{
    if (--replica->references > 0)
        return;
    config_replicate_free(replica->config);
    players_free(&replica->players);
    map_free(&replica->logged);
    free(replica->world);
    free(replica);
}

static inline struct mark replica_mark(const struct replica *replica)
{
    return mark_of_place(&editor_state(replica->editor)->totals.place);
}

#endif
