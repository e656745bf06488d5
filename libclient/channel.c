#include "channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "basics.h"

static const struct message no_message = {.fds = {-1, -1}};

bool channel_open(struct channel *channel, int fd, int epoll_fd)
{
    if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) != 0) {
        int cause = errno;
        close(fd);
        errno = cause;
        return false;
    }
    *channel = (struct channel){.fd = fd, .epoll_fd = epoll_fd, .incoming = no_message};
    return true;
}

void channel_close(struct channel *channel)
{
    if (channel->fd < 0)
        return;
    epoll_ctl(channel->epoll_fd, EPOLL_CTL_DEL, channel->fd, NULL);
    close(channel->fd);
    free(channel->output);
    message_free(&channel->incoming);
    *channel = (struct channel){.fd = -1};
}

bool channel_send(struct channel *channel, uint32_t type, uint32_t ticket, const void *body, size_t body_bytes)
{
    struct message_header header = {type, ticket, (uint32_t)body_bytes};
    char *output = realloc(channel->output, channel->output_bytes + sizeof header + body_bytes);
    if (!output)
        return false;
    memcpy(output + channel->output_bytes, &header, sizeof header);
    if (body_bytes)
        memcpy(output + channel->output_bytes + sizeof header, body, body_bytes);
    channel->output = output;
    channel->output_bytes += sizeof header + body_bytes;
    return true;
}

void channel_flush(struct channel *channel)
{
    if (!channel->output_bytes)
        return;
    ssize_t sent = send(channel->fd, channel->output, channel->output_bytes, MSG_NOSIGNAL);
    if (sent > 0) {
        channel->output_bytes -= (size_t)sent;
        memmove(channel->output, channel->output + sent, channel->output_bytes);
    }
    bool more = channel->output_bytes > 0;
    struct epoll_event event = {.events = EPOLLIN | (more ? EPOLLOUT : 0)};
    if (more != channel->watches_output && epoll_ctl(channel->epoll_fd, EPOLL_CTL_MOD, channel->fd, &event) == 0)
        channel->watches_output = more;
}

static void keep_descriptors(struct message *message, const struct cmsghdr *control)
{
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return;
    size_t count = (control->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    for (size_t i = 0; i < count; i++) {
        int fd;
        memcpy(&fd, CMSG_DATA(control) + i * sizeof fd, sizeof fd);
        if (i < MAX_MESSAGE_FDS && message->fds[i] < 0)
            message->fds[i] = fd;
        else
            close(fd);
    }
}

/* Never reads past the end of a message, so that descriptors stay with the one that brought them. */
static enum reception read_part(struct channel *channel, void *to, size_t bytes)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_MESSAGE_FDS * sizeof(int))];
    struct msghdr header = {.msg_iov = &(struct iovec){to, bytes},
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof control};
    ssize_t got = recvmsg(channel->fd, &header, MSG_CMSG_CLOEXEC);
    if (got < 0 && (errno == EAGAIN || errno == EINTR || errno == ENOMEM))
        return RECEIVED_NOTHING_YET;
    if (got <= 0)
        return RECEIVED_END;
    keep_descriptors(&channel->incoming, CMSG_FIRSTHDR(&header));
    channel->incoming_bytes += (size_t)got;
    return RECEIVED;
}

static enum reception read_header(struct channel *channel)
{
    struct message_header *header = &channel->incoming.header;
    enum reception reception = RECEIVED;
    while (reception == RECEIVED && channel->incoming_bytes < sizeof *header)
        reception =
            read_part(channel, (char *)header + channel->incoming_bytes, sizeof *header - channel->incoming_bytes);
    return reception == RECEIVED && header->body_bytes > MAX_REPLY_BYTES ? RECEIVED_END : reception;
}

enum reception channel_receive(struct channel *channel, struct message *message)
{
    struct message *incoming = &channel->incoming;
    enum reception reception = read_header(channel);
    if (reception != RECEIVED)
        return reception;
    /* Hanging up for want of memory would let the daemon free the frames that are held, so the message waits. */
    if (!incoming->body && !(incoming->body = calloc(1, (size_t)incoming->header.body_bytes + 1)))
        return RECEIVED_NOTHING_YET;
    for (size_t have; (have = channel->incoming_bytes - sizeof incoming->header) < incoming->header.body_bytes;) {
        reception = read_part(channel, incoming->body + have, incoming->header.body_bytes - have);
        if (reception != RECEIVED)
            return reception;
    }
    *message = *incoming;
    *incoming = no_message;
    channel->incoming_bytes = 0;
    return RECEIVED;
}

bool channel_is_stalled(const struct channel *channel)
{
    return channel->fd >= 0 && channel->incoming_bytes >= sizeof channel->incoming.header && !channel->incoming.body;
}

void message_free(struct message *message)
{
    free(message->body);
    for (int i = 0; i < MAX_MESSAGE_FDS; i++)
        if (message->fds[i] >= 0)
            close(message->fds[i]);
    *message = no_message;
}

wc_result message_error(const struct message *message, wc_error *error)
{
    const struct error_reply *reply = (const void *)message->body;
    if (message->header.body_bytes < sizeof *reply || reply->result == WC_OK)
        return fail(error, WC_ERROR_FAILED, "the daemon refused without saying why");
    return fail(error, reply->result, "%s", reply->message);
}
