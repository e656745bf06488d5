/* How a save comes to follow a stream, and the snapshots that let it. A save is only ever replaced by one that has all
 * of its edits. These wait for the network, so they run on workers, and touch nothing but what they are given. A
 * permanent error means that the save and the stream do not go together. */
#ifndef REPLICATION_JOIN_H
#define REPLICATION_JOIN_H

#include "replication/order.h"

/* How the streams stand. Its manifest's parts are the caller's to free. */
struct stream_survey {
    struct jetstream_span span;
    struct manifest manifest;
};

bool survey_streams(struct jetstream *jetstream, struct stream_survey *survey, struct error *error);

enum join_step {
    JOIN_WAIT,   /* ask again in a moment */
    JOIN_FOLLOW, /* done: order_read() goes on from the save's mark */
    JOIN_ADOPT,  /* the save is the snapshot's already: give it the manifest's mark, and ask again */
    JOIN_LOAD,   /* load the snapshot, and ask again */
    JOIN_START,  /* store the save as the first snapshot of the epoch `start`, and ask again */
};

struct join {
    /* The caller's, each time. */
    struct mark mark;
    struct log_point point;
    uint64_t fingerprint;
    uint64_t connected_ns;
    uint64_t name; /* the daemon's, at random */
    bool is_follower, has_edits;
    bool lacks_parts; /* as in a delivery */

    /* Kept from one call to the next on a connection. */
    struct mark start;
    uint64_t started_ns;

    enum join_step step;
    bool is_disputed;   /* with an error: the save's mark is to say so */
    bool may_be_remade; /* a daemon has made the streams, as it does too when they have been lost */
    struct stream_survey survey;
};

bool join_decide(struct jetstream *jetstream, struct join *join, struct error *error);

/* Stores a snapshot in the place of `previous`, unless another daemon has done so first, and deletes those that are
 * older than `previous`, which a daemon may still be fetching. `start` is NULL but for JOIN_START. On a copier's
 * thread. */
bool snapshot_store(struct jetstream *jetstream, struct save *save, const struct edit_rules *rules,
                    uint64_t fingerprint, const struct manifest *previous, const struct mark *start,
                    struct error *error);
bool snapshot_fetch(struct jetstream *jetstream, const struct manifest *manifest, int fd, struct error *error);

#endif
