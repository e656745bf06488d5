/* server: the socket, the clients on it, and the service manager. It opens views in the stream for them, and passes
 * their other requests to a service that it knows nothing of. Nothing that a client sends is trusted.
 *
 * Only the loop's thread may call it. The server owns its peers. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "stream/stream.h"

/* docs/service.md lists these. */
enum {
    SERVER_MAX_CLIENTS = 256,
    SERVER_MAX_VIEWS = 4096,
    SERVER_MAX_CLIENT_VIEWS = 256,
    /* Moves count as messages, and a request as several. A client that sends more is made to wait. */
    SERVER_MESSAGES_PER_S = 20000,
    SERVER_REQUEST_COST = 20,
};

struct server;
struct peer;

/* What an answer is sent to. It may be kept for as long as its peer lasts. */
struct request {
    struct peer *peer;
    uint32_t ticket;
};

/* Each request is answered once, now or later. */
struct service {
    void (*catalog)(struct service *service, struct request request);
    void (*command)(struct service *service, struct request request, const char *text, size_t length);
    void (*land)(struct service *service, struct request request, const void *body, size_t length);
    void (*batch)(struct service *service, struct request request, const void *body, size_t length);
    void (*saved)(struct service *service, struct request request, const void *body, size_t length);
    void (*explain_unknown_world)(struct service *service, const char *name, struct error *error);
};

/* Takes over `listening_fd`, which may be -1 for none. */
struct server *server_new(struct loop *loop, struct stream *stream, const struct arena *arena, struct service *service,
                          int listening_fd);
/* Drops every client. Takes NULL. */
void server_free(struct server *server);
/* Takes over a socket that is already connected. */
void server_adopt(struct server *server, int fd);
/* Tells the client on such a socket why there will be no server. */
void server_decline(int fd, const struct error *error);
bool server_has_peers(const struct server *server);

struct server_status {
    size_t clients, views;
};

struct server_status server_status(const struct server *server);

void request_reply(struct request request, const void *bytes, size_t length);
/* A short reply with a descriptor, which stays the caller's. */
void request_reply_with(struct request request, const void *bytes, size_t length, int fd);
void request_refuse(struct request request, wc_result result, const char *format, ...) PRINTF_LIKE(3, 4);

/* Whether it runs as root or as the daemon's own user. */
bool peer_may_administer(const struct peer *peer);

/* Something that a service keeps for a peer. Take it off with list_remove(). */
struct attachment {
    void (*drop)(struct attachment *attachment); /* the peer is going; it must take it off */
    struct list link;
};

void peer_attach(struct peer *peer, struct attachment *attachment);
/* The peer's attachment with that `drop`, or NULL. */
struct attachment *peer_attachment(const struct peer *peer, void (*drop)(struct attachment *attachment));

#endif
