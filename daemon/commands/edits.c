/* Batches of edits, questions about saves, and backups. */
#include <sys/socket.h>
#include <unistd.h>

#include "commands/asker.h"
#include "commands/commands.h"
#include "editing/editor.h"
#include "save/sender.h"

enum {
    MOST_UNANSWERED = 2 * BATCH_WINDOW,
    /* The log cannot be reused while a backup is being read. */
    BACKUP_STALL_S = 10,
};

/* The editor of the world that a request names. NULL once the request has been refused. */
static struct editor *editor_for(struct request request, struct world *world, bool edits)
{
    const char *name = world->config->name;
    if (!world->host.editor || (edits && !world->config->editing.is_editable))
        request_refuse(request, WC_ERROR_DENIED, "world %s is not editable; give it editable: true in the config",
                       name);
    else if (promises_owed(request.peer, ASKER_OF_SAVES) >= MOST_UNANSWERED)
        request_refuse(request, WC_ERROR_LIMIT, "%d earlier requests about saves are still unanswered",
                       MOST_UNANSWERED);
    else
        return world->host.editor;
    return NULL;
}

static struct editor *editor_named(struct service *service, struct request request, const char *name, bool is_whole,
                                   bool edits)
{
    struct error error;
    struct world *world = NULL;
    if (!is_whole || !memchr(name, '\0', WC_NAME_BYTES))
        request_refuse(request, WC_ERROR_INVALID, "the request is malformed");
    else if (!(world = worlds_find(CONTAINER_OF(service, struct commands, service)->worlds, name, &error)))
        request_refuse(request, WC_ERROR_NOT_FOUND, "%s", error.text);
    return world ? editor_for(request, world, edits) : NULL;
}

/* ---- Batches ---- */

struct sent_batch {
    struct submission submission;
    struct promise promise;
};

static void batch_done(struct submission *submission)
{
    struct sent_batch *sent = CONTAINER_OF(submission, struct sent_batch, submission);
    const struct batch *batch = &submission->batch;
    promise_keep(sent->promise, batch->result, &batch->receipt, sizeof batch->receipt, &batch->error);
    free((void *)batch->bytes);
    free(sent);
}

void take_batch(struct service *service, struct request request, const void *body, size_t length)
{
    struct editor *editor = editor_named(service, request, body, length >= sizeof(struct batch_head), true);
    if (!editor)
        return;
    struct sent_batch *sent = NEW(struct sent_batch);
    *sent = (struct sent_batch){{.batch = {.bytes = memory_copy(body, length), .length = length}, .done = batch_done},
                                promise_make(request, ASKER_OF_SAVES)};
    if (editor_submit(editor, &sent->submission))
        return;
    sent->submission.batch.result = WC_ERROR_LIMIT;
    error_set(&sent->submission.batch.error, "too many batches are waiting to be saved in this world; try again later");
    batch_done(&sent->submission);
}

/* ---- Questions ---- */

struct sent_question {
    struct save_query query;
    struct promise promise;
    struct saved_question question;
    struct save_answer answer;
};

static void query_release(struct save_query *query)
{
    rules_release(&query->rules);
    save_state_release(query->state);
}

static bool run_question(struct save_job *job, struct save *save, struct error *error)
{
    struct sent_question *sent = CONTAINER_OF(job, struct sent_question, query.job);
    struct answer_inputs inputs = {&sent->question, &sent->query.rules, sent->query.state, sent->query.revision};
    return save_answer(save, &inputs, &sent->answer, error);
}

static void question_done(struct save_job *job, const struct error *error)
{
    struct sent_question *sent = CONTAINER_OF(job, struct sent_question, query.job);
    const struct save_answer *answer = &sent->answer;
    wc_result result = error ? WC_ERROR_FAILED : answer->bytes ? WC_OK : WC_ERROR_INVALID;
    promise_keep(sent->promise, result, answer->bytes, answer->length, error ? error : &answer->error);
    query_release(&sent->query);
    free(answer->bytes);
    free(sent);
}

void ask_saved(struct service *service, struct request request, const void *body, size_t length)
{
    struct editor *editor = editor_named(service, request, body, length >= sizeof(struct saved_question), false);
    if (!editor)
        return;
    struct sent_question *sent = NEW(struct sent_question);
    *sent = (struct sent_question){.query.job = {run_question, question_done, REQUEST_RETRIES},
                                   .promise = promise_make(request, ASKER_OF_SAVES)};
    memcpy(&sent->question, body, sizeof sent->question);
    editor_query(editor, &sent->query);
}

/* ---- Backups. The client is given a descriptor to read one from or write one to, and never names a path. ---- */

/* The save is checked first, so that a damaged copy never takes the place of a sound one. */
struct backup_request {
    struct save_query query;
    struct promise promise;
    int sockets[2]; /* ours and the client's */
};

static void backup_free(struct backup_request *backup)
{
    query_release(&backup->query);
    free(backup);
}

static bool send_backup(struct save_job *job, struct save *save, struct error *error)
{
    struct backup_request *backup = CONTAINER_OF(job, struct backup_request, query.job);
    bool ok = save_send(save, backup->sockets[0], error);
    sender_end(backup->sockets[0], ok ? NULL : error);
    return ok;
}

static void backup_sent(struct save_job *job, UNUSED const struct error *error)
{
    struct backup_request *backup = CONTAINER_OF(job, struct backup_request, query.job);
    close(backup->sockets[0]);
    backup_free(backup);
}

static bool prepare_backup(struct save_job *job, struct save *save, struct error *error)
{
    int *sockets = CONTAINER_OF(job, struct backup_request, query.job)->sockets;
    if (!save_check(save, error))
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

void command_save_backup(const struct command_call *call)
{
    struct editor *editor = editor_for(call->request, call->world, false);
    if (!editor)
        return;
    struct backup_request *backup = NEW(struct backup_request);
    *backup = (struct backup_request){.query = {{prepare_backup, backup_prepared, REQUEST_RETRIES}, .is_long = true},
                                      .promise = promise_make(call->request, ASKER_OF_SAVES)};
    editor_query(editor, &backup->query);
}

struct restore_request {
    struct save_transfer transfer;
    struct promise promise;
};

static void restore_step_done(struct save_transfer *transfer, const struct error *error)
{
    struct restore_request *restore = CONTAINER_OF(transfer, struct restore_request, transfer);
    char *reply = text_format("{\"ticket\": \"%llu\"}", (unsigned long long)transfer->ticket);
    restore->promise.fd = transfer->fd;
    promise_keep(restore->promise, error ? WC_ERROR_FAILED : WC_OK, reply, strlen(reply), error);
    free(reply);
    if (transfer->fd >= 0)
        close(transfer->fd);
    free(restore);
}

static void take_restore_step(const struct command_call *call, bool is_received)
{
    struct editor *editor = editor_for(call->request, call->world, false);
    const char *ticket = json_string_value(json_object_get(call->body, "ticket"));
    if (!editor)
        return;
    struct restore_request *restore = NEW(struct restore_request);
    *restore =
        (struct restore_request){{is_received, ticket ? strtoull(ticket, NULL, 10) : 0, .done = restore_step_done},
                                 promise_make(call->request, ASKER_OF_SAVES)};
    editor_transfer(editor, &restore->transfer);
}

void command_save_receive(const struct command_call *call)
{
    take_restore_step(call, false);
}

void command_save_restore(const struct command_call *call)
{
    take_restore_step(call, true);
}
