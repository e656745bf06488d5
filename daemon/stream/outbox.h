/* One view's frames: writing them into the arena, handing them over, and holding their blocks until they come back.
 *
 * The outbox owns its frames and their runs. Each frame holds one reference to every block that it shows. The loop's
 * thread only. */
#ifndef STREAM_OUTBOX_H
#define STREAM_OUTBOX_H

#include "base/pool.h"
#include "stream/changes.h"
#include "stream/draft.h"
#include "stream/mailbox.h"

/* A scene or a list of images. Frames share one for as long as it stays the same. */
struct frame_part {
    struct arena_run run;
    uint64_t signature;
    unsigned references;
};

struct published {
    struct arena_run run;
    struct frame_part *scene, *images; /* or NULL */
    VECTOR(struct block *) blocks;
    unsigned references;    /* by its slot, and as the latest */
    uint64_t superseded_ns; /* 0 for the latest */
    uint64_t signature, revision;
};

struct outbox;

/* The large frames of all outboxes, which are handed over some time after they are published. */
struct deliveries {
    struct loop *loop;
    struct pool *pool; /* builds their scenes */
    /* If the system had no memory for the scene, the frame was not handed over, and another has to be published. */
    void (*ended)(struct outbox *outbox, bool is_handed_over);
    unsigned count;
};

struct outbox {
    struct blocks *blocks;
    struct deliveries *deliveries;
    struct delivery *delivery; /* of the latest, or NULL. Nothing may be published meanwhile */
    struct mailbox mailbox;
    struct published *slots[FRAME_SLOTS];
    struct published *latest;
    uint64_t frame_bytes, shared_bytes;   /* that it last asked for, whether or not there was room */
    struct map uses;                      /* how often the latest shows each block, or holds it through another */
    uint64_t used_bytes;                  /* of those blocks */
    struct map ids;                       /* of the latest */
    VECTOR(struct mesh_portion) portions; /* of the latest */
    struct changes unseen;                /* since the frame that the client had when the latest was offered */
    bool resets;                          /* the next frame is a WC_FRAME_RESET */
};

/* Frees the frames that the client has released. True when there were any. */
bool outbox_collect(struct outbox *outbox);

/* Publishes the draft under `head`, unless that would change nothing. False when there is no room or no slot. */
bool outbox_publish(struct outbox *outbox, const struct frame_draft *draft, struct frame_record head, bool has_scene);

void outbox_free(struct outbox *outbox);

#endif
