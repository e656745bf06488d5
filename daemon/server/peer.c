#include "server/peer.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
#include "base/text.h"
#include "server/wire.h"

#define HELLO_TIMEOUT_NS (10 * NS_PER_S)
#define BURST_NS (200 * NS_PER_MS)
/* The same for the loop's time. Workers yield to the loop, so where cores are few a longer burst would hold them up. */
#define BUSY_BURST_NS (4 * NS_PER_MS)
#define PAUSE_NS (20 * NS_PER_MS)
/* One client's messages are handled for about this long before the others get their turn. */
#define TURN_NS NS_PER_MS

enum {
    MAX_CONNECTIONS = 2 * SERVER_MAX_CLIENTS,
    /* A message costs its sender at least this many times as long as it took, so no client gets more than half the
     * loop. */
    COST_PER_NS = 2,
    /* A client with this much unread is not listened to until it catches up. */
    BACKLOG_MESSAGES = 32,
    BACKLOG_BYTES = 1 << 20,
};

struct peer {
    struct peer_set *set;
    struct list link;
    struct peer_wire wire;
    struct watch socket_watch, wake_watch; /* the second has no descriptor until the client is greeted */
    uint32_t events;
    bool may_administer;
    bool is_adopted, is_spare;
    struct owner owner;
    struct map views; /* struct peer_view, by ticket */
    struct list attachments;

    struct timer timer;     /* the end of a wait for its HELLO, or of a pause */
    uint64_t paid_until_ns; /* each message moves it on; the client is paused while it is far ahead of the clock */
    uint64_t busy_until_ns; /* the same, by the time that they took */
    bool is_paused;
};

static void peer_close(struct peer *peer);

struct peer_view {
    struct view *view;
    struct view_page *page;
};

static bool is_greeted(const struct peer *peer)
{
    return peer->wake_watch.fd >= 0;
}

static bool listens(const struct peer *peer)
{
    return !peer->is_paused && peer->wire.outgoing_count < BACKLOG_MESSAGES &&
           peer->wire.outgoing_bytes < BACKLOG_BYTES;
}

/* A broken wire is closed from the loop, never from inside whatever was sending. */
static void watch_socket(struct peer *peer)
{
    uint32_t events = (listens(peer) ? EPOLLIN : 0) | (peer->wire.outgoing_count ? EPOLLOUT : 0);
    if (events != peer->events && !loop_watch(peer->set->loop, &peer->socket_watch, events))
        peer->wire.is_broken = true;
    peer->events = events;
    if (peer->wire.is_broken)
        timer_start(peer->set->loop, &peer->timer, 0);
}

static void send_message(struct request to, uint32_t type, const void *body, size_t length, const int *fds,
                         size_t fd_count)
{
    wire_send(&to.peer->wire, (struct message_header){type, to.ticket, (uint32_t)length}, body, fds, fd_count);
    watch_socket(to.peer);
}

void request_reply(struct request request, const void *bytes, size_t length)
{
    if (length > MAX_REPLY_BYTES)
        request_refuse(request, WC_ERROR_LIMIT, "the reply is longer than %d bytes", MAX_REPLY_BYTES);
    else
        send_message(request, MESSAGE_REPLY, bytes, length, NULL, 0);
}

void request_reply_with(struct request request, const void *bytes, size_t length, int fd)
{
    send_message(request, MESSAGE_REPLY, bytes, length, &fd, 1);
}

void request_refuse(struct request request, wc_result result, const char *format, ...)
{
    char text[2 * WC_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct error_reply reply = {.result = result};
    text_to_utf8(reply.message, sizeof reply.message, text, strlen(text));
    send_message(request, MESSAGE_REFUSED, &reply, sizeof reply, NULL, 0);
}

bool peer_may_administer(const struct peer *peer)
{
    return peer->may_administer;
}

void peer_attach(struct peer *peer, struct attachment *attachment)
{
    list_push_back(&peer->attachments, &attachment->link);
}

struct attachment *peer_attachment(const struct peer *peer, void (*drop)(struct attachment *attachment))
{
    LIST_EACH (attachment, &peer->attachments, struct attachment, link)
        if (attachment->drop == drop)
            return attachment;
    return NULL;
}

/* ---- The rate ---- */

static void pay(struct peer *peer, unsigned messages, uint64_t took_ns)
{
    uint64_t now_ns = clock_now_ns();
    peer->paid_until_ns = max_u64(peer->paid_until_ns, now_ns) + messages * (NS_PER_S / SERVER_MESSAGES_PER_S);
    peer->busy_until_ns = max_u64(peer->busy_until_ns, now_ns - took_ns) + COST_PER_NS * took_ns;
    bool sends_too_many = peer->paid_until_ns >= now_ns + BURST_NS;
    if ((!sends_too_many && peer->busy_until_ns < now_ns + BUSY_BURST_NS) || !is_greeted(peer))
        return;
    /* Its moves are still heard while only its requests have been slow. */
    if (sends_too_many)
        loop_unwatch(peer->set->loop, &peer->wake_watch);
    if (peer->is_paused)
        return;
    peer->is_paused = true;
    timer_start(peer->set->loop, &peer->timer,
                sends_too_many ? PAUSE_NS : min_u64(peer->busy_until_ns - now_ns, BURST_NS));
    watch_socket(peer);
}

/* Each write is an edge, so the count need never be read. */
static bool watch_wakes(struct peer *peer)
{
    return loop_watch(peer->set->loop, &peer->wake_watch, EPOLLIN | EPOLLET);
}

static void woken(struct watch *watch, UNUSED uint32_t epoll_events)
{
    struct peer *peer = CONTAINER_OF(watch, struct peer, wake_watch);
    stream_wake(peer->set->stream);
    pay(peer, 1, 0);
}

static void time_is_up(struct timer *timer)
{
    struct peer *peer = CONTAINER_OF(timer, struct peer, timer);
    uint64_t debt_ns = less_or_zero(peer->paid_until_ns, clock_now_ns() + BURST_NS);
    if (debt_ns && !peer->wire.is_broken) {
        timer_start(peer->set->loop, timer, debt_ns);
        return;
    }
    if (peer->wire.is_broken || !is_greeted(peer) || !watch_wakes(peer)) {
        peer_close(peer);
        return;
    }
    peer->is_paused = false;
    watch_socket(peer);
}

/* ---- Messages. Each handler returns false for a client that is not worth keeping. ---- */

/* A spare connection lasts only until its place is needed, so that tools which hang cannot keep `status` out. */
static void take_spare_place(struct peer *peer)
{
    struct peer_set *peers = peer->set;
    LIST_EACH (other, &peers->list, struct peer, link)
        if (other->is_spare && peers->spare_clients == SERVER_SPARE_CLIENTS)
            peer_close(other);
    peer->is_spare = true;
    peers->spare_clients++;
}

static bool greet(struct peer *peer, const char *body)
{
    struct peer_set *peers = peer->set;
    struct request request = {peer, 0};
    struct hello hello;
    if (peer->wire.header.type != MESSAGE_HELLO || peer->wire.header.body_bytes < sizeof hello)
        return false;
    memcpy(&hello, body, sizeof hello);
    if (hello.magic != PROTOCOL_MAGIC)
        return false;
    if (hello.oldest_protocol > PROTOCOL_VERSION || hello.newest_protocol < PROTOCOL_VERSION ||
        hello.oldest_layout > LAYOUT_VERSION || hello.newest_layout < LAYOUT_VERSION) {
        request_refuse(request, WC_ERROR_VERSION,
                       "the daemon (%s) speaks protocol %d and layout %d, and the library protocols %u to %u and "
                       "layouts %u to %u: upgrade the older of them",
                       PACKAGE_VERSION, PROTOCOL_VERSION, LAYOUT_VERSION, hello.oldest_protocol, hello.newest_protocol,
                       hello.oldest_layout, hello.newest_layout);
        return false;
    }
    uint32_t flags = 0;
    if (peer->wire.header.body_bytes >= sizeof hello + sizeof flags)
        memcpy(&flags, body + sizeof hello, sizeof flags);
    bool is_full = peers->status.clients - peers->spare_clients >= SERVER_MAX_CLIENTS;
    if (is_full && !(flags & HELLO_TAKES_SPARE)) {
        request_refuse(request, WC_ERROR_LIMIT, "the daemon already has its limit of %d clients", SERVER_MAX_CLIENTS);
        return false;
    }
    peer->wake_watch.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    peers->status.clients += is_greeted(peer);
    if (!is_greeted(peer) || !watch_wakes(peer))
        return false;
    if (is_full)
        take_spare_place(peer);
    timer_stop(&peer->timer);
    struct welcome welcome = {PROTOCOL_VERSION, LAYOUT_VERSION, peers->arena->address_bytes};
    send_message(request, MESSAGE_WELCOME, &welcome, sizeof welcome,
                 (const int[]){peers->arena->read_only_fd, peer->wake_watch.fd}, 2);
    return true;
}

static void nudge(struct owner *owner)
{
    struct peer *peer = CONTAINER_OF(owner, struct peer, owner);
    if (!peer->wire.outgoing_count)
        send_message((struct request){peer, 0}, MESSAGE_NUDGE, NULL, 0, NULL, 0);
}

static void open_on_page(struct request request, const struct open_view *wanted, int page_fd)
{
    struct peer *peer = request.peer;
    struct peer_set *peers = peer->set;
    struct view_page *page =
        page_fd < 0 ? MAP_FAILED : mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, page_fd, 0);
    struct error error;
    if (page == MAP_FAILED) {
        error_set_errno(&error, "the daemon cannot create the view's page");
        request_refuse(request, WC_ERROR_LIMIT, "%s", error.text);
        return;
    }
    struct peer_view open = {view_open(peers->stream, wanted, &peer->owner, page), page};
    if (!open.view) {
        munmap(page, sizeof *page);
        peers->service->explain_unknown_world(peers->service, wanted->world, &error);
        request_refuse(request, WC_ERROR_NOT_FOUND, "%s", error.text);
        return;
    }
    map_put(&peer->views, request.ticket, memory_copy(&open, sizeof open));
    peers->status.views++;
    send_message(request, MESSAGE_OPENED, NULL, 0, &page_fd, 1);
}

static void pass_on_stale_frame(const struct peer_view *open, const char *bytes, size_t length)
{
    struct stale_frame frame;
    if (!open || length < sizeof frame)
        return;
    memcpy(&frame, bytes, sizeof frame);
    if (frame.coverage_count <= min_u64(WC_MAX_FOCI, (length - sizeof frame) / sizeof(struct coverage)))
        view_set_stale_frame(open->view, frame, bytes + sizeof frame);
}

static bool open_view(struct request request, const char *body)
{
    struct peer *peer = request.peer;
    struct open_view wanted;
    if (peer->wire.header.body_bytes < sizeof wanted || map_get(&peer->views, request.ticket))
        return false;
    memcpy(&wanted, body, sizeof wanted);
    if (!memchr(wanted.world, 0, sizeof wanted.world) || !memchr(wanted.asset_name, 0, sizeof wanted.asset_name))
        return false;
    if (peer->is_spare) {
        request_refuse(request, WC_ERROR_LIMIT, "the daemon already has its limit of %d clients", SERVER_MAX_CLIENTS);
        return true;
    }
    if (peer->views.count >=
        (peer->set->status.views < SERVER_MAX_VIEWS ? SERVER_MAX_CLIENT_VIEWS : SERVER_SURE_CLIENT_VIEWS)) {
        request_refuse(request, WC_ERROR_LIMIT, "too many views: a client may have %d, and all together %d",
                       SERVER_MAX_CLIENT_VIEWS, SERVER_MAX_VIEWS);
        return true;
    }
    int page_fd = sealed_memory("worldcache-view", sizeof(struct view_page));
    open_on_page(request, &wanted, page_fd);
    pass_on_stale_frame(map_get(&peer->views, request.ticket), body + sizeof wanted,
                        peer->wire.header.body_bytes - sizeof wanted);
    if (page_fd >= 0)
        close(page_fd);
    return true;
}

static void close_view(struct peer *peer, struct peer_view *open)
{
    if (!open)
        return;
    view_close(open->view);
    munmap(open->page, sizeof *open->page);
    peer->set->status.views--;
    free(open);
}

static bool handle(struct peer *peer, const char *body)
{
    struct message_header header = peer->wire.header;
    struct request request = {peer, header.ticket};
    struct service *service = peer->set->service;
    if (!is_greeted(peer))
        return greet(peer, body);
    switch (header.type) {
    case MESSAGE_OPEN:
        return open_view(request, body);
    case MESSAGE_CLOSE:
        close_view(peer, map_get(&peer->views, header.ticket));
        map_remove(&peer->views, header.ticket);
        return true;
    case MESSAGE_CATALOG:
        service->catalog(service, request);
        return true;
    case MESSAGE_COMMAND:
        service->command(service, request, body, header.body_bytes);
        return true;
    case MESSAGE_LAND:
        service->land(service, request, body, header.body_bytes);
        return true;
    case MESSAGE_BATCH:
        service->batch(service, request, body, header.body_bytes);
        return true;
    case MESSAGE_SAVED:
        service->saved(service, request, body, header.body_bytes);
        return true;
    case MESSAGE_CHANGES:
        service->changes(service, request, body, header.body_bytes);
        return true;
    default:
        return false;
    }
}

static void socket_ready(struct watch *watch, uint32_t epoll_events)
{
    struct peer *peer = CONTAINER_OF(watch, struct peer, socket_watch);
    wire_flush(&peer->wire);
    bool stays = !(epoll_events & (EPOLLHUP | EPOLLERR));
    char *body;
    uint64_t now_ns = clock_now_ns();
    uint64_t turn_ends_ns = now_ns + TURN_NS;
    while (stays && now_ns < turn_ends_ns && listens(peer) && (body = wire_receive(&peer->wire))) {
        struct message_header header = peer->wire.header;
        uint64_t started_ns = now_ns;
        stays = handle(peer, body);
        if (!stays)
            log_debug("dropped a client for a message of type %u", header.type);
        free(body);
        now_ns = clock_now_ns();
        bool is_request = header.type == MESSAGE_CATALOG || header.type == MESSAGE_COMMAND;
        pay(peer, (is_request ? SERVER_REQUEST_COST : 1) + header.body_bytes / 4096, now_ns - started_ns);
    }
    if (stays && !peer->wire.is_broken)
        watch_socket(peer);
    else
        peer_close(peer);
}

/* Connections that never say HELLO make way for those that might. */
static void limit_connections(struct peer_set *peers)
{
    size_t count = 0;
    struct peer *oldest_silent = NULL;
    LIST_EACH (peer, &peers->list, struct peer, link) {
        count++;
        if (!oldest_silent && !is_greeted(peer) && !peer->is_adopted)
            oldest_silent = peer;
    }
    if (count >= MAX_CONNECTIONS && oldest_silent)
        peer_close(oldest_silent);
}

void peer_open(struct peer_set *peers, int fd, bool is_adopted)
{
    limit_connections(peers);
    struct ucred credentials;
    socklen_t length = sizeof credentials;
    bool is_known = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &length) == 0;
    struct peer *peer = NEW(struct peer);
    *peer = (struct peer){
        .set = peers,
        .socket_watch = {fd, socket_ready},
        .wake_watch = {-1, woken},
        .may_administer = is_known && (credentials.uid == 0 || credentials.uid == geteuid()),
        .is_adopted = is_adopted,
        .owner = {.nudge = nudge, .process = is_known ? credentials.pid : 0},
        .timer.fire = time_is_up,
    };
    wire_open(&peer->wire, fd);
    peers->adopted += is_adopted;
    list_init(&peer->attachments);
    list_push_back(&peers->list, &peer->link);
    timer_start(peers->loop, &peer->timer, HELLO_TIMEOUT_NS);
    watch_socket(peer);
}

static void peer_close(struct peer *peer)
{
    struct peer_set *peers = peer->set;
    LIST_EACH (attachment, &peer->attachments, struct attachment, link)
        attachment->drop(attachment);
    MAP_EACH (slot, &peer->views)
        close_view(peer, slot->pointer);
    map_free(&peer->views);
    peers->adopted -= peer->is_adopted;
    peers->spare_clients -= peer->is_spare;
    if (is_greeted(peer)) {
        peers->status.clients--;
        loop_unwatch(peers->loop, &peer->wake_watch);
        close(peer->wake_watch.fd);
    }
    loop_unwatch(peers->loop, &peer->socket_watch);
    wire_close(&peer->wire);
    timer_stop(&peer->timer);
    list_remove(&peer->link);
    free(peer);
}

void peers_close(struct peer_set *peers)
{
    LIST_EACH (peer, &peers->list, struct peer, link)
        peer_close(peer);
}
