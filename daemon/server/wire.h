/* Whole messages over one connection, without ever blocking.
 *
 * A wire owns its descriptor and the messages that wait to be sent. The loop's thread only. */
#ifndef SERVER_WIRE_H
#define SERVER_WIRE_H

#include "base/list.h"
#include "private/protocol.h"

struct peer_wire {
    int fd;
    bool is_broken;
    struct message_header header;
    size_t received_bytes; /* of the header and then the body */
    char *body;
    struct list outgoing;
    size_t outgoing_count, outgoing_bytes;
};

void wire_open(struct peer_wire *wire, int fd);
/* Closes the descriptor, and drops what has not been sent. */
void wire_close(struct peer_wire *wire);

/* The next message's body, terminated and for the caller to free, with its header in the wire. NULL when there is none
 * yet, or when the wire has broken. */
char *wire_receive(struct peer_wire *wire);

/* Queues what cannot be sent now. The descriptors stay the caller's. */
void wire_send(struct peer_wire *wire, struct message_header header, const void *body, const int *fds, size_t fd_count);
void wire_flush(struct peer_wire *wire);

#endif
