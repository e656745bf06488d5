/* The connection's life: the handshake, the pump, and starting over when the daemon has gone. */
#include "client.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "address.h"
#include "admin.h"
#include "view.h"

enum {
    RETRY_MS = 50
};

void wc_client_defaults(wc_client_options *options, size_t size)
{
    wc_client_options defaults = {.timeout_ms = 2000};
    copy_defaults(options, size, &defaults, sizeof defaults);
}

void mapping_release(struct arena_mapping *mapping)
{
    if (!mapping || --mapping->users)
        return;
    munmap((void *)mapping->bytes, mapping->byte_count);
    free(mapping);
}

uint32_t client_new_ticket(wc_client *client)
{
    return ++client->last_ticket ? client->last_ticket : ++client->last_ticket;
}

static const char *daemon_name(const wc_client *client)
{
    return client->child.program ? client->child.program : client->address.sun_path;
}

/* `error` already says why. */
static void hang_up(wc_client *client, wc_result result)
{
    channel_close(&client->channel);
    if (client->wake_fd >= 0)
        close(client->wake_fd);
    client->wake_fd = -1;
    mapping_release(client->mapping);
    client->mapping = NULL;
    client->result = result;
    client->retry_at_ms = deadline_after(RETRY_MS);
    views_lose_daemon(client);
    batches_lose_daemon(client);
}

static void say_hello(wc_client *client)
{
    const struct {
        struct hello hello;
        uint32_t flags;
    } hello = {{PROTOCOL_MAGIC, PROTOCOL_VERSION, PROTOCOL_VERSION, LAYOUT_VERSION, LAYOUT_VERSION},
               client->hello_flags};
    wc_error *error = &client->error;
    int fd;
    wc_result result =
        client->child.program ? child_start(&client->child, &fd, error) : address_connect(&client->address, &fd, error);
    if (result == WC_OK && !(channel_open(&client->channel, fd, client->epoll_fd) &&
                             channel_send(&client->channel, MESSAGE_HELLO, 0, &hello, sizeof hello)))
        result = fail_errno(error, WC_ERROR_SYSTEM, "cannot greet the daemon", errno);
    if (result != WC_OK)
        hang_up(client, result);
    else
        client->result = fail(error, WC_ERROR_NO_DAEMON, "the daemon at %s does not answer", daemon_name(client));
}

static wc_result accept_welcome(wc_client *client, struct message *message, wc_error *error)
{
    if (message->header.type == MESSAGE_REFUSED)
        return message_error(message, error);
    const struct welcome *welcome = (const void *)message->body;
    if (message->header.type != MESSAGE_WELCOME || message->header.body_bytes < sizeof *welcome ||
        welcome->protocol != PROTOCOL_VERSION || welcome->layout != LAYOUT_VERSION)
        return fail(error, WC_ERROR_VERSION, "%s does not speak this library's protocol", daemon_name(client));
    if (message->fds[0] < 0 || message->fds[1] < 0)
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot receive the daemon's memory", EMFILE);

    struct arena_mapping *mapping = welcome->arena_bytes <= SIZE_MAX / 2 ? malloc(sizeof *mapping) : NULL;
    void *bytes = mapping ? mmap(NULL, welcome->arena_bytes, PROT_READ, MAP_SHARED, message->fds[0], 0) : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        int cause = mapping ? errno : ENOMEM;
        free(mapping);
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot map the daemon's memory", cause);
    }
    /* A core dump would fault in every page of the sparse arena. */
    madvise(bytes, welcome->arena_bytes, MADV_DONTDUMP);
    *mapping = (struct arena_mapping){bytes, welcome->arena_bytes, 1};
    client->mapping = mapping;
    client->wake_fd = message->fds[1];
    message->fds[1] = -1;
    client->connections++;
    return WC_OK;
}

static void dispatch(wc_client *client, struct message *message)
{
    if (!client->mapping) {
        client->result = accept_welcome(client, message, &client->error);
        if (client->result != WC_OK)
            hang_up(client, client->result);
    } else if (!call_receive(&client->call, message) && !batches_receive(client, message) &&
               !watches_receive(client, message) && !applications_receive(client, message)) {
        views_receive(client, message);
    }
}

static void receive_all(wc_client *client)
{
    struct message message;
    enum reception reception = RECEIVED;
    while (client->channel.fd >= 0 && (reception = channel_receive(&client->channel, &message)) == RECEIVED) {
        dispatch(client, &message);
        message_free(&message);
    }
    if (reception == RECEIVED_END)
        hang_up(client, fail(&client->error, WC_ERROR_NO_DAEMON, "the daemon at %s has gone", daemon_name(client)));
}

static bool retries(const wc_client *client)
{
    return client->channel.fd < 0 && client->result != WC_ERROR_VERSION;
}

void client_wake_daemon(wc_client *client)
{
    client->owes_wake = client->wake_fd >= 0 && eventfd_write(client->wake_fd, 1) != 0;
}

void client_tend(wc_client *client)
{
    if (client->owes_wake)
        client_wake_daemon(client);
    bool runs = views_tend(client) || retries(client) || client->owes_wake || channel_is_stalled(&client->channel);
    runs |= batches_tend(client);
    runs |= applications_tend(client);
    channel_flush(&client->channel);
    struct timespec period = {.tv_nsec = runs ? RETRY_MS * 1000000L : 0};
    if (runs != client->timer_runs &&
        timerfd_settime(client->timer_fd, 0, &(struct itimerspec){period, period}, NULL) == 0)
        client->timer_runs = runs;
}

wc_result wc_pump(wc_client *client)
{
    if (!client)
        return WC_ERROR_INVALID;
    uint64_t ticks;
    bool ticked = client->timer_runs && read(client->timer_fd, &ticks, sizeof ticks) > 0;
    if (retries(client) && (ticked || deadline_left_ms(client->retry_at_ms) == 0) && child_may_start(&client->child))
        say_hello(client);
    receive_all(client);
    client_tend(client);
    return client->result;
}

bool client_sleep(wc_client *client, uint64_t deadline_ms)
{
    int32_t left_ms = deadline_left_ms(deadline_ms);
    if (left_ms != 0)
        poll(&(struct pollfd){.fd = client->epoll_fd, .events = POLLIN}, 1, left_ms);
    return left_ms != 0;
}

static wc_result client_start(wc_client *client, wc_error *error)
{
    *client = (wc_client){.epoll_fd = epoll_create1(EPOLL_CLOEXEC), .timer_fd = -1, .wake_fd = -1, .channel.fd = -1};
    if (client->epoll_fd >= 0)
        client->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (client->timer_fd < 0 ||
        epoll_ctl(client->epoll_fd, EPOLL_CTL_ADD, client->timer_fd, &(struct epoll_event){.events = EPOLLIN}) != 0)
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot create the client's descriptors", errno);
    return WC_OK;
}

static wc_result connect_first(wc_client *client, const wc_client_options *options, wc_error *error)
{
    struct sockaddr_un addresses[MAX_ADDRESSES];
    size_t count = 0;
    wc_result result = options->daemon_path || options->config_path
                           ? child_prepare(&client->child, options->daemon_path, options->config_path, error)
                           : address_list(options->socket_path, addresses, &count, error);
    if (result != WC_OK)
        return result;
    uint64_t deadline_ms = deadline_after(options->timeout_ms);
    do {
        for (size_t i = 0; i < count && client->channel.fd < 0; i++) {
            client->address = addresses[i];
            say_hello(client);
        }
        result = wc_pump(client);
    } while (result == WC_ERROR_NO_DAEMON && client_sleep(client, deadline_ms));
    return result == WC_OK ? WC_OK : fail(error, result, "%s", client->error.message);
}

static wc_result connect_as(uint32_t hello_flags, const wc_client_options *options, wc_client **client, wc_error *error)
{
    if (!client)
        return fail(error, WC_ERROR_INVALID, "wc_connect needs somewhere to put the client");
    *client = NULL;
    wc_client_options chosen;
    wc_client_defaults(&chosen, sizeof chosen);
    wc_result result = copy_options(&chosen, sizeof chosen, options, error);
    if (result != WC_OK)
        return result;
    wc_client *made = malloc(sizeof *made);
    if (!made)
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot create a client", ENOMEM);
    result = client_start(made, error);
    made->hello_flags = hello_flags;
    made->traversal = traversal_choose();
    if (result == WC_OK)
        result = connect_first(made, &chosen, error);
    if (result == WC_OK)
        *client = made;
    else
        wc_disconnect(made);
    return result;
}

wc_result wc_connect(const wc_client_options *options, wc_client **client, wc_error *error)
{
    return connect_as(0, options, client, error);
}

wc_result client_connect_tool(const wc_client_options *options, wc_client **client, wc_error *error)
{
    return connect_as(HELLO_TAKES_SPARE, options, client, error);
}

void wc_disconnect(wc_client *client)
{
    if (!client)
        return;
    views_free(client);
    batches_orphan(client);
    watches_free(client);
    applications_forget(client, NULL);
    hang_up(client, WC_ERROR_NO_DAEMON);
    child_free(&client->child);
    if (client->timer_fd >= 0)
        close(client->timer_fd);
    if (client->epoll_fd >= 0)
        close(client->epoll_fd);
    free(client);
}

int wc_client_fd(const wc_client *client)
{
    return client ? client->epoll_fd : -1;
}

uint32_t wc_client_reconnects(const wc_client *client)
{
    return client ? client->connections - 1 : 0;
}
