/* Accepting connections. */
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "server/peer.h"

#define ACCEPT_PAUSE_NS (200 * NS_PER_MS)

enum {
    MAX_CONNECTIONS = 2 * SERVER_MAX_CLIENTS
};

static void resume_accepting(struct timer *timer)
{
    struct server *server = CONTAINER_OF(timer, struct server, accept_timer);
    if (!loop_watch(server->loop, &server->listening, EPOLLIN))
        timer_start(server->loop, timer, ACCEPT_PAUSE_NS);
}

/* Connections that never say HELLO make way for those that might. */
static void limit_connections(struct server *server)
{
    size_t count = 0;
    struct peer *oldest_silent = NULL;
    LIST_EACH (peer, &server->peers, struct peer, link) {
        count++;
        if (!oldest_silent && peer->wake_watch.fd < 0)
            oldest_silent = peer;
    }
    if (count >= MAX_CONNECTIONS && oldest_silent)
        peer_close(oldest_silent);
}

void server_adopt(struct server *server, int fd)
{
    limit_connections(server);
    peer_open(server, fd);
}

void server_decline(int fd, const struct error *error)
{
    struct refusal refusal = {.result = WC_ERROR_FAILED};
    text_to_utf8(refusal.message, sizeof refusal.message, error->text, strlen(error->text));
    struct wire wire;
    wire_open(&wire, fd);
    wire_send(&wire, (struct message_header){MESSAGE_REFUSED, 0, sizeof refusal}, &refusal, NULL, 0);
    wire_close(&wire);
}

bool server_has_peers(const struct server *server)
{
    return !list_is_empty(&server->peers);
}

static void accept_one(struct watch *watch, UNUSED uint32_t epoll_events)
{
    struct server *server = CONTAINER_OF(watch, struct server, listening);
    int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0) {
        server_adopt(server, fd);
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        struct error error;
        error_set_errno(&error, "cannot accept a client");
        log_warning("%s", error.text);
        loop_unwatch(server->loop, watch);
        timer_start(server->loop, &server->accept_timer, ACCEPT_PAUSE_NS);
    }
}

struct server *server_new(struct loop *loop, struct stream *stream, const struct arena *arena, struct service *service,
                          int listening_fd)
{
    struct server *server = NEW(struct server);
    *server = (struct server){
        .loop = loop,
        .stream = stream,
        .arena = arena,
        .service = service,
        .listening = {listening_fd, accept_one},
        .accept_timer.fire = resume_accepting,
    };
    list_init(&server->peers);
    if (listening_fd >= 0)
        resume_accepting(&server->accept_timer);
    return server;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    LIST_EACH (peer, &server->peers, struct peer, link)
        peer_close(peer);
    if (server->listening.fd >= 0) {
        loop_unwatch(server->loop, &server->listening);
        close(server->listening.fd);
    }
    timer_stop(&server->accept_timer);
    free(server);
}

struct server_status server_status(const struct server *server)
{
    return server->status;
}
