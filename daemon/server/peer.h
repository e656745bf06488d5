/* One client's connection, as the server's own files see it. */
#ifndef SERVER_PEER_H
#define SERVER_PEER_H

#include "base/map.h"
#include "server/server.h"
#include "server/wire.h"

struct server {
    struct loop *loop;
    struct stream *stream;
    const struct arena *arena;
    struct service *service;
    struct watch listening;
    struct timer accept_timer;
    struct list peers;
    struct server_status status;
};

struct peer {
    struct server *server;
    struct list link;
    struct wire wire;
    struct watch socket_watch, wake_watch; /* the second has no descriptor until the client is greeted */
    uint32_t events;
    bool may_administer;
    struct owner owner;
    struct map views; /* by ticket */
    struct list attachments;

    struct timer timer;     /* the end of a wait for its HELLO, or of a pause */
    uint64_t paid_until_ns; /* each message moves it on; the client is paused while it is far ahead of the clock */
    bool is_paused;
};

void peer_open(struct server *server, int fd);
void peer_close(struct peer *peer);

#endif
