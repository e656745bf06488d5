/* What daemons store in a world's streams, and the rules by which each reads the log to the same result.
 *
 * The log holds batches that nobody has decided yet. A daemon that cannot tell whether its last message was stored must
 * not just send it again: both copies could land, and the save knows a key only once it has accepted it, so the second
 * could be applied after the client was told of a refusal. JetStream's own detection of duplicates would forget after
 * two minutes. So the daemon stores a barrier. A message counts only if its sender had read the last barrier before it,
 * and whoever has read up to a barrier knows for good what became of all that it sent earlier.
 *
 * The bytes are little-endian, and untrusted. Any thread may call these, and the caller frees what it is given. */
#ifndef REPLICATION_MESSAGES_H
#define REPLICATION_MESSAGES_H

#include "save/save.h"

/* How far a save has come in the log, and all that reading on from there depends on. It is stored with the save. */
struct mark {
    uint64_t epoch;       /* random and even, from whoever started the stream's history; 0 for none */
    uint64_t position;    /* of the last message that was read */
    uint32_t id;          /* its hash, by which a log that has been made again is told from the one before */
    uint32_t chain;       /* the hash of all messages so far */
    uint64_t barrier;     /* the position of the last one */
    uint64_t witnessed;   /* of the last message whose sender's save was held against ours */
    uint64_t bytes;       /* of all messages so far, were they not compressed */
    uint64_t decided;     /* how many proposals of the next message the save has too */
    uint64_t is_disputed; /* the stream has contradicted the save here, so no snapshot may take its place */
};

struct stream_place place_of_mark(const struct mark *mark);
struct mark mark_of_place(const struct stream_place *place);

enum message_kind {
    KIND_NOTHING, /* never stored: a message that does not count */
    KIND_BARRIER,
    KIND_CLAIM,   /* a barrier whose sender offers to store a snapshot */
    KIND_START,   /* the first barrier of an epoch; `seen` is how far its sender had come in the epoch `parent` */
    KIND_BATCHES, /* its body is proposals, each with its length in front */
    KIND_PART,    /* of a body that is too long for one message */
    KIND_PARTS,   /* its body is the positions of such parts */
};

struct message_head {
    uint64_t kind;
    uint64_t epoch, parent;
    uint64_t nonce;         /* by which the sender knows it again */
    uint64_t seen;          /* the position that the sender had come to */
    uint64_t chain;         /* its mark's there */
    struct log_point point; /* and its save's */
};

enum {
    MESSAGE_HEAD_BYTES = sizeof(struct envelope) + sizeof(struct message_head),
    MESSAGE_MAX_BODY_BYTES = 2 << 20,
    MESSAGE_MAX_PROPOSALS = 1023,
};

struct log_message {
    struct message_head head;
    struct byte_cursor body;
    bool is_witness; /* a save that was not at `head.point` has diverged */
};

/* Even, and never 0. */
uint64_t random_nonce(void);

byte_list message_write(const struct message_head *head, const void *body, size_t length);
/* What is not ours reads as KIND_NOTHING. False for a newer format, which no daemon may pass over. */
bool message_parse(const void *bytes, size_t length, struct log_message *message, struct error *error);
uint32_t message_id(const void *bytes, size_t length);
uint32_t message_chain(uint32_t chain, const void *bytes, size_t length);
/* The same for the message that follows the mark, which moves past it. One that does not count is KIND_NOTHING. */
bool message_step(struct mark *mark, const void *bytes, size_t length, struct log_message *message,
                  struct error *error);

void body_add(byte_list *body, const void *proposal, size_t length);
/* False at its end. */
bool body_next(struct byte_cursor *body, struct byte_cursor *proposal);

/* Says what the stream's world is, and which snapshot a daemon can start from. The last one counts. */
struct manifest_head {
    uint64_t fingerprint;
    struct mark mark;                 /* of the snapshot */
    struct log_point point;           /* likewise */
    struct log_point first;           /* of the save that the epoch started from */
    uint64_t parent, parent_position; /* where that save stood in an earlier epoch, or zeroes */
    uint64_t snapshot_bytes;
};

struct manifest {
    uint64_t position; /* in its stream; 0 for no manifest */
    struct manifest_head head;
    VECTOR(uint64_t) parts; /* the positions of the snapshot's bytes */
};

byte_list manifest_write(const struct manifest *manifest);
/* Fills in all but the position. */
bool manifest_parse(const void *bytes, size_t length, struct manifest *manifest, struct error *error);

#endif
