/* server: the socket, the clients on it, and the service manager. It opens views in the stream for them, and passes
 * their other requests to a service that it knows nothing of. Nothing that a client sends is trusted.
 *
 * Only the loop's thread may call it. The server owns its peers. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "server/peer.h"

struct server;

/* Takes over `listening_fd`, which may be -1 for none. */
struct server *server_new(struct loop *loop, struct stream *stream, const struct arena *arena, struct service *service,
                          int listening_fd);
/* Drops every client. Takes NULL. */
void server_free(struct server *server);
/* Takes over a socket that is already connected. */
void server_adopt(struct server *server, int fd);
/* Tells the client on such a socket why there will be no server. */
void server_decline(int fd, const struct error *error);
/* Whether a connection that server_adopt() took over is still open. */
bool server_has_peers(const struct server *server);

struct server_status server_status(const struct server *server);

#endif
