/* A peer is one client's connection: its handshake, its views, its requests and its share of the loop's time.
 *
 * Only the loop's thread may call it. A peer frees itself when its connection ends. */
#ifndef SERVER_PEER_H
#define SERVER_PEER_H

#include "stream/stream.h"

/* docs/service.md lists these. */
enum {
    SERVER_MAX_CLIENTS = 256,
    /* For tools that come when all of those are taken. The newest takes the place of the oldest. */
    SERVER_SPARE_CLIENTS = 16,
    SERVER_MAX_VIEWS = 4096,
    /* A client gets this many even past that limit, so that a few clients cannot lock the others out. */
    SERVER_SURE_CLIENT_VIEWS = 4,
    SERVER_MAX_CLIENT_VIEWS = 256,
    /* Moves count as messages, and a request as several. A client that sends more is made to wait. */
    SERVER_MESSAGES_PER_S = 20000,
    SERVER_REQUEST_COST = 20,
};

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
    void (*changes)(struct service *service, struct request request, const void *body, size_t length);
};

struct server_status {
    size_t clients, views;
};

/* All of a server's peers, and what they share. */
struct peer_set {
    struct loop *loop;
    struct stream *stream;
    const struct arena *arena;
    struct service *service;
    struct list list; /* oldest first */
    struct server_status status;
    size_t adopted;       /* connections that did not come through the listening socket */
    size_t spare_clients; /* of `status.clients` */
};

/* Takes over a socket that is already connected. */
void peer_open(struct peer_set *peers, int fd, bool is_adopted);
void peers_close(struct peer_set *peers);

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
