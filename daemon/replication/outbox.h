/* A daemon's own batches, from when they are proposed until the save has decided them. Those that wait go into one
 * message, and only one message is on its way at a time, which keeps them in order through any number of retries.
 *
 * The outbox owns each proposal's bytes, and answers each submission once. Only the loop's thread may call it. */
#ifndef REPLICATION_OUTBOX_H
#define REPLICATION_OUTBOX_H

#include "replication/order.h"

struct proposal_outbox {
    struct editor *editor;
    struct list waiting, sent;
    size_t count;             /* of both */
    struct message_head head; /* of the message that has those that are sent */
};

void outbox_init(struct proposal_outbox *outbox, struct editor *editor);
void outbox_add(struct proposal_outbox *outbox, struct submission *submission, void *bytes, size_t length);
/* With none sent: the first that wait become those, and their body is for the caller to free. It is longer than
 * `most_bytes` only for one alone. */
byte_list outbox_pack(struct proposal_outbox *outbox, const struct message_head *head, size_t most_bytes);
/* Answers a proposal that the save has decided, if it is one of ours. */
void outbox_take_outcome(struct proposal_outbox *outbox, const struct delivered *delivered);
/* Once the save is at that mark and revision: those that are sent wait again, if their message can no longer count. */
void outbox_reconsider(struct proposal_outbox *outbox, const struct mark *mark, uint64_t revision);
/* Tells those that have waited that long why. Expiries are dropped instead, as a player may come meanwhile. */
void outbox_explain(struct proposal_outbox *outbox, uint64_t waited_ns, const struct error *cause);
void outbox_fail(struct proposal_outbox *outbox, const struct error *cause);

#endif
