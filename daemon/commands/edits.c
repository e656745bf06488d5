/* Batches of edits, questions about saves, and backups. */
#include <unistd.h>

#include "commands/asker.h"
#include "commands/commands.h"
#include "editing/editor.h"

enum {
    MOST_UNANSWERED = 2 * BATCH_WINDOW,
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
    editor_submit(editor, &sent->submission);
}

/* ---- Questions ---- */

struct inquiry {
    struct errand errand;
    struct promise promise;
    struct saved_question question;
    wc_result result;
    struct error error;
    void *bytes;
    size_t length;
};

static void run_inquiry(struct errand *errand, struct save *save)
{
    struct inquiry *inquiry = CONTAINER_OF(errand, struct inquiry, errand);
    inquiry->result = save_answer(save, &inquiry->question, &inquiry->bytes, &inquiry->length, &inquiry->error);
}

static void inquiry_done(struct errand *errand, const struct error *refusal)
{
    struct inquiry *inquiry = CONTAINER_OF(errand, struct inquiry, errand);
    promise_keep(inquiry->promise, refusal ? WC_ERROR_FAILED : inquiry->result, inquiry->bytes, inquiry->length,
                 refusal ? refusal : &inquiry->error);
    free(inquiry->bytes);
    free(inquiry);
}

void ask_saved(struct service *service, struct request request, const void *body, size_t length)
{
    struct editor *editor = editor_named(service, request, body, length >= sizeof(struct saved_question), false);
    if (!editor)
        return;
    struct inquiry *inquiry = NEW(struct inquiry);
    *inquiry = (struct inquiry){.errand = {.run = run_inquiry, .done = inquiry_done},
                                .promise = promise_make(request, ASKER_OF_SAVES)};
    memcpy(&inquiry->question, body, sizeof inquiry->question);
    editor_run(editor, &inquiry->errand);
}

/* ---- Backups. The client is given a descriptor to read one from or write one to, and never names a path. ---- */

struct transfer {
    struct errand errand;
    struct job job;
    struct restoring restoring;
    struct promise promise;
    struct editor *editor; /* held */
    int fd;
    uint64_t ticket;
    struct error error;
};

static struct transfer *transfer_new(const struct call *call)
{
    struct editor *editor = editor_for(call->request, call->world, false);
    if (!editor)
        return NULL;
    struct transfer *transfer = NEW(struct transfer);
    *transfer = (struct transfer){
        .promise = promise_make(call->request, ASKER_OF_SAVES), .editor = editor_hold(editor), .fd = -1};
    return transfer;
}

static void transfer_end(struct transfer *transfer, const struct error *refusal)
{
    char *reply = text_format("{\"ticket\": \"%llu\"}", (unsigned long long)transfer->ticket);
    transfer->promise.fd = transfer->fd;
    promise_keep(transfer->promise, refusal ? WC_ERROR_FAILED : WC_OK, reply, strlen(reply), refusal);
    free(reply);
    if (transfer->fd >= 0)
        close(transfer->fd);
    editor_release(transfer->editor);
    free(transfer);
}

static void run_copy(struct job *job)
{
    struct transfer *transfer = CONTAINER_OF(job, struct transfer, job);
    transfer->fd = save_copy(transfer->editor->folder, &transfer->error);
}

static void copied(struct job *job)
{
    struct transfer *transfer = CONTAINER_OF(job, struct transfer, job);
    transfer_end(transfer, transfer->fd < 0 ? &transfer->error : NULL);
}

static void await_opening(UNUSED struct errand *errand, UNUSED struct save *save)
{
}

static void start_copy(struct errand *errand, const struct error *refusal)
{
    struct transfer *transfer = CONTAINER_OF(errand, struct transfer, errand);
    transfer->job = (struct job){.run = run_copy, .done = copied};
    if (refusal || !transfer->editor->world)
        transfer_end(transfer, refusal ? refusal : &(struct error){"the world has been closed"});
    else
        pool_submit(transfer->editor->context->copies, &transfer->job);
}

void command_save_backup(const struct call *call)
{
    struct transfer *transfer = transfer_new(call);
    if (!transfer)
        return;
    transfer->errand = (struct errand){.run = await_opening, .done = start_copy};
    editor_run(transfer->editor, &transfer->errand);
}

static void run_receive(struct errand *errand, struct save *save)
{
    struct transfer *transfer = CONTAINER_OF(errand, struct transfer, errand);
    transfer->fd = save_receive(save, &transfer->ticket, &transfer->error);
}

static void ready_to_receive(struct errand *errand, const struct error *refusal)
{
    struct transfer *transfer = CONTAINER_OF(errand, struct transfer, errand);
    transfer_end(transfer, refusal ? refusal : transfer->fd < 0 ? &transfer->error : NULL);
}

void command_save_receive(const struct call *call)
{
    struct transfer *transfer = transfer_new(call);
    if (!transfer)
        return;
    transfer->errand = (struct errand){run_receive, ready_to_receive, .needs_no_save = true};
    editor_run(transfer->editor, &transfer->errand);
}

static void restored(struct restoring *restoring, const struct error *refusal)
{
    transfer_end(CONTAINER_OF(restoring, struct transfer, restoring), refusal);
}

void command_save_restore(const struct call *call)
{
    struct transfer *transfer = transfer_new(call);
    const char *ticket = json_string_value(json_object_get(call->body, "ticket"));
    if (!transfer)
        return;
    transfer->restoring.done = restored;
    if (transfer->editor->offered)
        editor_restore(transfer->editor, strtoull(ticket ? ticket : "", NULL, 10), &transfer->restoring);
    else
        transfer_end(transfer,
                     &(struct error){"the world's land has not opened, so no save can be checked against it"});
}
