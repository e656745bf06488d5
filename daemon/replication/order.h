/* Writing to a world's log, and reading it back in the order that the stream gives. These wait for the network, so they
 * run on workers, and touch nothing but what they are given. */
#ifndef REPLICATION_ORDER_H
#define REPLICATION_ORDER_H

#include "editing/editor.h"
#include "replication/jetstream.h"
#include "replication/messages.h"

/* Stores a message, in parts if it must. Gives its position and its id. After an error it may be stored all the same.
 */
bool order_send(struct jetstream *jetstream, struct message_head head, const byte_list *body, struct mark *stored,
                struct error *error);

/* A proposal as the editor takes it. One with no bytes only moves the save's mark. */
struct delivered {
    struct submission submission;
    uint64_t nonce; /* of its message */
    size_t index;   /* within that */
    void *owner;    /* the caller's */
};

/* The caller zeroes it and sets the mark. */
struct log_delivery {
    struct mark mark; /* moves past what has been read */
    VECTOR(struct delivered) proposals;
    VECTOR(void *) buffers;               /* that they point into */
    uint64_t claim_position, claim_nonce; /* of the first KIND_CLAIM, or zeroes */
    bool lacks_parts;                     /* with an error: only a snapshot leads past the next message */
};

/* Waits that long for a message, and takes what has come by then, up to a limit. */
bool order_read(struct jetstream *jetstream, unsigned wait_ms, struct log_delivery *delivery, struct error *error);
/* Makes it one that only moves the save to that mark. */
void delivery_move_to(struct log_delivery *delivery, const struct mark *mark);
void delivery_clear(struct log_delivery *delivery);

#endif
