/* Whole messages over a socket that never blocks.
 *
 * A channel owns its socket and buffers. The client's thread only. */
#ifndef LIBCLIENT_CHANNEL_H
#define LIBCLIENT_CHANNEL_H

#include <stdbool.h>

#include "private/protocol.h"

struct message {
    struct message_header header;
    char *body;               /* followed by a NUL */
    int fds[MAX_MESSAGE_FDS]; /* -1 where none came */
};

struct channel {
    int fd; /* -1 when closed */
    int epoll_fd;
    bool watches_output;
    char *output;
    size_t output_bytes;
    struct message incoming;
    size_t incoming_bytes; /* of its header and body so far */
};

enum reception {
    RECEIVED,
    RECEIVED_NOTHING_YET,
    RECEIVED_END,
};

/* Takes over a connected socket, and adds it to the epoll set. False with errno set, and the socket closed. */
bool channel_open(struct channel *channel, int fd, int epoll_fd);
void channel_close(struct channel *channel);

/* Queues a message. False when out of memory. */
bool channel_send(struct channel *channel, uint32_t type, uint32_t ticket, const void *body, size_t body_bytes);
/* Writes what the socket will take. A broken socket shows in channel_receive(). */
void channel_flush(struct channel *channel);

/* After RECEIVED, the caller frees the message. It may keep the body or a descriptor by clearing that field. */
enum reception channel_receive(struct channel *channel, struct message *message);
/* A message waits for memory, and the socket may have nothing more to wake anyone with. */
bool channel_is_stalled(const struct channel *channel);
void message_free(struct message *message);

/* The result and cause in a REFUSED message. */
wc_result message_error(const struct message *message, wc_error *error);

#endif
