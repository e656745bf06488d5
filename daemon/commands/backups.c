/* Backups and snapshots. The client is given a descriptor to read one from or write one to, and never names a path. */
#include <sys/socket.h>
#include <unistd.h>

#include "commands/edits.h"
#include "save/sender.h"

enum {
    /* The write-ahead log cannot be reused while a copy is being read. */
    BACKUP_STALL_S = 10,
};

/* ---- Sending ---- */

struct backup_request {
    struct save_query query;
    struct promise promise;
    int sockets[2]; /* ours and the client's */
    bool is_snapshot;
    struct snapshot_sink sink;
};

static void backup_free(struct backup_request *backup)
{
    query_release(&backup->query);
    free(backup);
}

static bool send_part(struct snapshot_sink *sink, const void *bytes, size_t length, struct error *error)
{
    return sender_part(CONTAINER_OF(sink, struct backup_request, sink)->sockets[0], 0, bytes, length) ||
           FAIL_TRANSIENT(error, "the snapshot's reader has gone, or has taken nothing for %d s", BACKUP_STALL_S);
}

static bool send_backup(struct save_job *job, struct save *save, struct error *error)
{
    struct backup_request *backup = CONTAINER_OF(job, struct backup_request, query.job);
    struct save_totals totals;
    bool ok = backup->is_snapshot ? save_take_snapshot(save, &backup->query.rules, &backup->sink, &totals, error)
                                  : save_send(save, backup->sockets[0], error);
    sender_end(backup->sockets[0], ok ? NULL : error);
    return ok;
}

static void backup_sent(struct save_job *job, UNUSED const struct error *error)
{
    struct backup_request *backup = CONTAINER_OF(job, struct backup_request, query.job);
    close(backup->sockets[0]);
    backup_free(backup);
}

/* A save is checked before its backup, so that a damaged copy never takes the place of a sound one. A snapshot is
 * checked as it is loaded. */
static bool prepare_backup(struct save_job *job, struct save *save, struct error *error)
{
    struct backup_request *backup = CONTAINER_OF(job, struct backup_request, query.job);
    int *sockets = backup->sockets;
    if (!backup->is_snapshot && !save_check(save, error))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return FAIL_ERRNO(error, "cannot make a socket for the backup");
    setsockopt(sockets[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){BACKUP_STALL_S, 0}, sizeof(struct timeval));
    return true;
}

static void backup_prepared(struct save_job *job, const struct error *error)
{
    struct backup_request *backup = CONTAINER_OF(job, struct backup_request, query.job);
    backup->promise.fd = error ? -1 : backup->sockets[1];
    promise_keep(backup->promise, error ? WC_ERROR_FAILED : WC_OK, "{}", 2, error);
    if (error) {
        backup_free(backup);
        return;
    }
    close(backup->sockets[1]);
    struct save_queue *queue = job->queue;
    *job = (struct save_job){send_backup, backup_sent, .is_urgent = true};
    if (queue->is_closed)
        backup_sent(job, NULL);
    else
        save_queue_push(queue, job);
}

static void send_copy(struct editor *editor, struct request request, bool is_snapshot)
{
    struct backup_request *backup = NEW(struct backup_request);
    *backup = (struct backup_request){.query = {{prepare_backup, backup_prepared, REQUEST_RETRIES}, .is_long = true},
                                      .promise = promise_make(request, ASKER_OF_SAVES),
                                      .is_snapshot = is_snapshot,
                                      .sink = {send_part}};
    editor_query(editor, &backup->query);
}

void command_save_backup(const struct command_call *call)
{
    struct editor *editor = editor_for(call->request, call->world, SAVE_READ);
    if (editor)
        send_copy(editor, call->request, false);
}

void send_snapshot(struct editor *editor, struct request request)
{
    send_copy(editor, request, true);
}

/* ---- Receiving ---- */

struct restore_request {
    struct save_transfer transfer;
    struct promise promise;
};

static void step_done(struct save_transfer *transfer, const struct error *error)
{
    struct restore_request *restore = CONTAINER_OF(transfer, struct restore_request, transfer);
    char *text = text_format("{\"ticket\": \"%llu\"}", (unsigned long long)transfer->ticket);
    wc_applied applied = {transfer->sequence, transfer->revision};
    restore->promise.fd = transfer->fd;
    if (!transfer->is_snapshot)
        promise_keep(restore->promise, transfer->result, text, strlen(text), error);
    else if (transfer->is_received)
        promise_keep(restore->promise, transfer->result, &applied, sizeof applied, error);
    else
        promise_keep(restore->promise, transfer->result, &transfer->ticket, sizeof transfer->ticket, error);
    free(text);
    if (transfer->fd >= 0)
        close(transfer->fd);
    free(restore);
}

static void take_step(struct editor *editor, struct request request, struct save_transfer step)
{
    struct restore_request *restore = NEW(struct restore_request);
    *restore = (struct restore_request){step, promise_make(request, ASKER_OF_SAVES)};
    restore->transfer.done = step_done;
    editor_transfer(editor, &restore->transfer);
}

void take_snapshot_step(struct editor *editor, struct request request, bool is_received, uint64_t ticket)
{
    take_step(editor, request, (struct save_transfer){is_received, .is_snapshot = true, .ticket = ticket});
}

static void take_restore_step(const struct command_call *call, bool is_received)
{
    struct editor *editor = editor_for(call->request, call->world, SAVE_RESTORED);
    const char *ticket = json_string_value(json_object_get(call->body, "ticket"));
    if (editor)
        take_step(editor, call->request,
                  (struct save_transfer){is_received, .ticket = ticket ? strtoull(ticket, NULL, 10) : 0});
}

void command_save_receive(const struct command_call *call)
{
    take_restore_step(call, false);
}

void command_save_restore(const struct command_call *call)
{
    take_restore_step(call, true);
}
