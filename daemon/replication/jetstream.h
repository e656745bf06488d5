/* One connection to one NATS server, and a world's two JetStream streams: the only file that calls libnats.
 *
 * Every call may wait for the network, so none is made on the loop. Several threads may share a connection, but only
 * one at a time follows the log, and one listens. After any error the caller gives the connection up and makes another,
 * which is also how it gets away from a server that answers but has lost its cluster. Errors are transient, and never
 * hold a secret. */
#ifndef REPLICATION_JETSTREAM_H
#define REPLICATION_JETSTREAM_H

#include "config/replicate.h"

struct jetstream;

enum jetstream_topic {
    TOPIC_LOG,  /* all of the stream NAME */
    TOPIC_PART, /* these two share NAME-snapshots */
    TOPIC_MANIFEST,
};

/* A position is a message's sequence number in its stream. The first is 1. */
struct stored_message {
    uint64_t position; /* 0 where there is no such message */
    char *bytes;       /* the caller's to free */
    size_t length;
};

/* The positions that a stream has. Without any, `first` is above `last`. */
struct jetstream_span {
    uint64_t first, last, bytes;
};

struct jetstream *jetstream_connect(const struct config_replicate *config, const struct config_nats_server *server,
                                    struct error *error);
/* Makes the calls that are under way fail, and all later ones. */
void jetstream_interrupt(struct jetstream *jetstream);
/* Once no other call is under way. Takes NULL. */
void jetstream_free(struct jetstream *jetstream);

/* Makes the streams that are missing, if it may, and refuses one that is in use for something else. */
bool jetstream_prepare(struct jetstream *jetstream, bool may_make, bool *is_daemon_made, struct error *error);
bool jetstream_span(struct jetstream *jetstream, enum jetstream_topic topic, struct jetstream_span *span,
                    struct error *error);

/* The longest message to put. It is below the server's max_payload. */
size_t jetstream_most_bytes(const struct jetstream *jetstream);
/* Returns the position once a quorum has stored it. After 0 it may still be stored, at any later time. */
uint64_t jetstream_put(struct jetstream *jetstream, enum jetstream_topic topic, const void *bytes, size_t length,
                       struct error *error);
/* Stores a manifest unless the last is no longer at `previous`, which is 0 for none. That is a last guard, and callers
 * settle among themselves who stores one: in NATS 2.9, a replica that crashes soon after its stream has turned down a
 * message numbers later ones differently from the others. Nothing is ever turned down in the log, for that reason. */
bool jetstream_replace_manifest(struct jetstream *jetstream, uint64_t previous, const void *bytes, size_t length,
                                bool *is_stored, struct error *error);
/* With position 0, the log's last message or the last manifest. */
bool jetstream_get(struct jetstream *jetstream, enum jetstream_topic topic, uint64_t position,
                   struct stored_message *message, struct error *error);
/* Removes all that is before that position. In NATS 2.9, a replica that crashes soon after removes all that the stream
 * had at the time. So the log is purged before a snapshot is taken, and snapshots are deleted message by message. */
bool jetstream_purge_log(struct jetstream *jetstream, uint64_t before, struct error *error);
/* A part, or an old manifest. Returns whether it is gone. */
bool jetstream_delete_part(struct jetstream *jetstream, uint64_t position);

/* Once for a connection: jetstream_next() then gives the log's messages after that position. It skips what has been
 * purged, so the caller checks the positions. */
bool jetstream_follow(struct jetstream *jetstream, uint64_t after, struct error *error);
bool jetstream_next(struct jetstream *jetstream, unsigned wait_ms, struct stored_message *message, struct error *error);

/* To the world's other daemons, if they are connected; it is not stored. */
bool jetstream_announce(struct jetstream *jetstream, const void *bytes, size_t length, struct error *error);
/* The next announcement that has come, if any. */
bool jetstream_listen(struct jetstream *jetstream, struct stored_message *message);

#endif
