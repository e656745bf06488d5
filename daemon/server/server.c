/* Accepting connections. */
#include "server/server.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "server/wire.h"

#define ACCEPT_PAUSE_NS (200 * NS_PER_MS)

struct server {
    struct peer_set peers;
    struct watch listening;
    struct timer accept_timer;
};

static void resume_accepting(struct timer *timer)
{
    struct server *server = CONTAINER_OF(timer, struct server, accept_timer);
    if (!loop_watch(server->peers.loop, &server->listening, EPOLLIN))
        timer_start(server->peers.loop, timer, ACCEPT_PAUSE_NS);
}

void server_adopt(struct server *server, int fd)
{
    peer_open(&server->peers, fd, true);
}

void server_decline(int fd, const struct error *error)
{
    struct error_reply reply = {.result = WC_ERROR_FAILED};
    text_to_utf8(reply.message, sizeof reply.message, error->text, strlen(error->text));
    struct peer_wire wire;
    wire_open(&wire, fd);
    wire_send(&wire, (struct message_header){MESSAGE_REFUSED, 0, sizeof reply}, &reply, NULL, 0);
    wire_close(&wire);
}

bool server_has_peers(const struct server *server)
{
    return server->peers.adopted > 0;
}

static void accept_one(struct watch *watch, UNUSED uint32_t epoll_events)
{
    struct server *server = CONTAINER_OF(watch, struct server, listening);
    int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0) {
        peer_open(&server->peers, fd, false);
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        struct error error;
        error_set_errno(&error, "cannot accept a client");
        log_warning("%s", error.text);
        loop_unwatch(server->peers.loop, watch);
        timer_start(server->peers.loop, &server->accept_timer, ACCEPT_PAUSE_NS);
    }
}

struct server *server_new(struct loop *loop, struct stream *stream, const struct arena *arena, struct service *service,
                          int listening_fd)
{
    struct server *server = NEW(struct server);
    *server = (struct server){
        .peers = {.loop = loop, .stream = stream, .arena = arena, .service = service},
        .listening = {listening_fd, accept_one},
        .accept_timer.fire = resume_accepting,
    };
    list_init(&server->peers.list);
    if (listening_fd >= 0)
        resume_accepting(&server->accept_timer);
    return server;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    peers_close(&server->peers);
    if (server->listening.fd >= 0) {
        loop_unwatch(server->peers.loop, &server->listening);
        close(server->listening.fd);
    }
    timer_stop(&server->accept_timer);
    free(server);
}

struct server_status server_status(const struct server *server)
{
    return server->peers.status;
}
