#include "server/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"

struct outgoing {
    struct list link;
    int fds[MAX_MESSAGE_FDS];
    size_t fd_count;
    size_t length, sent_bytes;
    char bytes[];
};

void wire_open(struct peer_wire *wire, int fd)
{
    *wire = (struct peer_wire){.fd = fd};
    list_init(&wire->outgoing);
}

static void close_fds(struct outgoing *message)
{
    while (message->fd_count)
        close(message->fds[--message->fd_count]);
}

static void outgoing_free(struct peer_wire *wire, struct outgoing *message)
{
    close_fds(message);
    wire->outgoing_count--;
    wire->outgoing_bytes -= message->length;
    list_remove(&message->link);
    free(message);
}

void wire_close(struct peer_wire *wire)
{
    LIST_EACH (message, &wire->outgoing, struct outgoing, link)
        outgoing_free(wire, message);
    free(wire->body);
    close(wire->fd);
}

/* Reads the part of the message from byte `start` up to `end`, which lies at `bytes`. */
static bool receive_part(struct peer_wire *wire, void *bytes, size_t start, size_t end)
{
    while (wire->received_bytes < end) {
        ssize_t count =
            recv(wire->fd, (char *)bytes + (wire->received_bytes - start), end - wire->received_bytes, MSG_DONTWAIT);
        if (count <= 0) {
            wire->is_broken |= count == 0 || (errno != EAGAIN && errno != EINTR);
            return false;
        }
        wire->received_bytes += (size_t)count;
    }
    return true;
}

char *wire_receive(struct peer_wire *wire)
{
    size_t header_bytes = sizeof wire->header;
    if (wire->is_broken || !receive_part(wire, &wire->header, 0, header_bytes))
        return NULL;
    wire->is_broken = wire->header.body_bytes > MAX_REQUEST_BYTES;
    if (wire->is_broken)
        return NULL;
    if (!wire->body)
        wire->body = memory_new(wire->header.body_bytes + 1, 1);
    if (!receive_part(wire, wire->body, header_bytes, header_bytes + wire->header.body_bytes))
        return NULL;
    char *body = wire->body;
    wire->body = NULL;
    wire->received_bytes = 0;
    return body;
}

static bool send_some(struct peer_wire *wire, struct outgoing *message)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof message->fds)];
    } control = {0};
    struct iovec rest = {message->bytes + message->sent_bytes, message->length - message->sent_bytes};
    struct msghdr parts = {.msg_iov = &rest, .msg_iovlen = 1};
    if (message->fd_count) {
        size_t fd_bytes = message->fd_count * sizeof(int);
        parts.msg_control = &control;
        parts.msg_controllen = CMSG_SPACE(fd_bytes);
        control.header.cmsg_len = CMSG_LEN(fd_bytes);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), message->fds, fd_bytes);
    }
    ssize_t count = sendmsg(wire->fd, &parts, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0) {
        wire->is_broken |= errno != EAGAIN && errno != EINTR;
        return false;
    }
    close_fds(message);
    message->sent_bytes += (size_t)count;
    return message->sent_bytes == message->length;
}

void wire_flush(struct peer_wire *wire)
{
    LIST_EACH (message, &wire->outgoing, struct outgoing, link) {
        if (wire->is_broken || !send_some(wire, message))
            return;
        outgoing_free(wire, message);
    }
}

void wire_send(struct peer_wire *wire, struct message_header header, const void *body, const int *fds, size_t fd_count)
{
    size_t length = sizeof header + header.body_bytes;
    struct outgoing *message = memory_new(1, sizeof *message + length);
    message->length = length;
    memcpy(message->bytes, &header, sizeof header);
    if (header.body_bytes)
        memcpy(message->bytes + sizeof header, body, header.body_bytes);
    for (size_t i = 0; i < fd_count && !wire->is_broken; i++) {
        int fd = fcntl(fds[i], F_DUPFD_CLOEXEC, 0);
        wire->is_broken = fd < 0;
        if (fd >= 0)
            message->fds[message->fd_count++] = fd;
    }
    list_push_back(&wire->outgoing, &message->link);
    wire->outgoing_count++;
    wire->outgoing_bytes += length;
    wire_flush(wire);
}
