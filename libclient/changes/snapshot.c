/* Carrying snapshots between a caller's descriptor and the daemon's. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "changes/changes.h"
#include "view.h"

struct snapshot_transfer {
    uint64_t deadline_ms;
    wc_error *error;
    char buffer[SNAPSHOT_PART_BYTES];
};

static wc_result await(struct snapshot_transfer *transfer, int fd, short events)
{
    int ready;
    while ((ready = poll(&(struct pollfd){fd, events, 0}, 1, deadline_left_ms(transfer->deadline_ms))) < 0)
        if (errno != EINTR)
            return fail_errno(transfer->error, WC_ERROR_SYSTEM, "cannot wait for the snapshot", errno);
    return ready ? WC_OK : fail(transfer->error, WC_ERROR_TIMED_OUT, "timed out in the middle of the snapshot");
}

/* Reads until it has `*length` bytes or the end, and says how many. */
static wc_result read_all(struct snapshot_transfer *transfer, int fd, void *bytes, size_t *length)
{
    for (size_t done = 0; done < *length;) {
        wc_result result = await(transfer, fd, POLLIN);
        if (result != WC_OK)
            return result;
        ssize_t count = read(fd, (char *)bytes + done, *length - done);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return fail_errno(transfer->error, WC_ERROR_SYSTEM, "cannot read the snapshot", errno);
        done += count < 0 ? 0 : (size_t)count;
        *length = count ? *length : done;
    }
    return WC_OK;
}

/* A socket whose other end has gone must not raise SIGPIPE in a game, and a full pipe must not outlast the timeout. */
static wc_result write_all(struct snapshot_transfer *transfer, int fd, size_t length)
{
    for (size_t done = 0; done < length;) {
        wc_result result = await(transfer, fd, POLLOUT);
        if (result != WC_OK)
            return result;
        ssize_t count = send(fd, transfer->buffer + done, length - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count < 0 && errno == ENOTSOCK)
            count = write(fd, transfer->buffer + done, min_u64(length - done, PIPE_BUF));
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return fail_errno(transfer->error, WC_ERROR_SYSTEM, "cannot write the snapshot", errno);
        done += count < 0 ? 0 : (size_t)count;
    }
    return WC_OK;
}

static wc_result receive(struct snapshot_transfer *transfer, int socket, void *bytes, size_t length)
{
    size_t count = min_u64(length, SNAPSHOT_PART_BYTES);
    wc_result result = read_all(transfer, socket, bytes, &count);
    return result != WC_OK || count == length
               ? result
               : fail(transfer->error, WC_ERROR_FAILED, "the daemon stopped sending the snapshot before its end");
}

static wc_result pass_parts_on(struct snapshot_transfer *transfer, int socket, int to, uint64_t *revision)
{
    const size_t revision_at = sizeof(struct envelope) + offsetof(struct snapshot_head, at.revision);
    wc_result result = WC_OK;
    for (bool is_first = true; result == WC_OK; is_first = false) {
        struct backup_part part;
        if ((result = receive(transfer, socket, &part, sizeof part)) != WC_OK ||
            (result = receive(transfer, socket, transfer->buffer, part.length)) != WC_OK)
            break;
        if (part.offset == BACKUP_END)
            return part.length ? fail(transfer->error, WC_ERROR_FAILED, "%.*s", (int)part.length, transfer->buffer)
                               : WC_OK;
        if (is_first && revision && part.length >= revision_at + sizeof *revision)
            memcpy(revision, transfer->buffer + revision_at, sizeof *revision);
        result = write_all(transfer, to, part.length);
    }
    return result;
}

/* Asks for the daemon's descriptor. After WC_OK the caller frees the transfer, and closes that. */
static wc_result start(wc_client *client, const char *world, int fd, struct changes_call call, uint64_t *ticket,
                       struct snapshot_transfer **transfer, int32_t timeout_ms, wc_error *error)
{
    if (fd < 0)
        return fail(error, WC_ERROR_INVALID, "a snapshot needs an open descriptor");
    uint64_t deadline_ms = deadline_after(timeout_ms);
    wc_result result = changes_call(client, world, call, deadline_ms, error);
    if (result != WC_OK)
        return result;
    memcpy(ticket, client->call.reply, call.least_bytes);
    free(client->call.reply);
    if (!(*transfer = malloc(sizeof **transfer))) {
        close(*call.fd);
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot carry the snapshot", ENOMEM);
    }
    (*transfer)->deadline_ms = deadline_ms;
    (*transfer)->error = error;
    return WC_OK;
}

wc_result wc_snapshot_take(wc_client *client, const char *world, int fd, uint64_t *revision, int32_t timeout_ms,
                           wc_error *error)
{
    int socket = -1;
    uint64_t none;
    struct snapshot_transfer *transfer = NULL;
    struct changes_call call = {{.operation = CHANGES_TAKE_SNAPSHOT}, .fd = &socket};
    wc_result result = start(client, world, fd, call, &none, &transfer, timeout_ms, error);
    if (!transfer)
        return result;
    result = pass_parts_on(transfer, socket, fd, revision);
    close(socket);
    free(transfer);
    return result;
}

wc_result wc_snapshot_load(wc_client *client, const char *world, int fd, uint64_t *revision, int32_t timeout_ms,
                           wc_error *error)
{
    int file = -1;
    uint64_t ticket = 0;
    struct snapshot_transfer *transfer = NULL;
    struct changes_call call = {{.operation = CHANGES_RECEIVE_SNAPSHOT}, .least_bytes = sizeof ticket, .fd = &file};
    wc_result result = start(client, world, fd, call, &ticket, &transfer, timeout_ms, error);
    if (!transfer)
        return result;
    for (size_t length = sizeof transfer->buffer; result == WC_OK && length == sizeof transfer->buffer;)
        if ((result = read_all(transfer, fd, transfer->buffer, &length)) == WC_OK)
            result = write_all(transfer, file, length);
    wc_applied applied = {0};
    call = (struct changes_call){{.operation = CHANGES_LOAD_SNAPSHOT, .number = ticket}, sizeof applied};
    if (result == WC_OK && (result = changes_call(client, world, call, transfer->deadline_ms, error)) == WC_OK) {
        memcpy(&applied, client->call.reply, sizeof applied);
        free(client->call.reply);
        views_note_edit(client, world, applied.frame_revision);
    }
    applications_forget(client, world);
    if (revision)
        *revision = applied.revision;
    close(file);
    free(transfer);
    return result;
}
