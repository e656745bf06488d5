/* Batches of edits, and questions about saves. */
#include "commands/edits.h"

enum {
    MOST_UNANSWERED = 2 * BATCH_WINDOW,
};

struct editor *editor_for(struct request request, struct world *world, enum save_use use)
{
    const struct config_editing *editing = &world->config->editing;
    const char *name = world->config->name;
    if (!world->host.editor || ((use == SAVE_EDITED || use == SAVE_FOLLOWS) && !editing->is_editable))
        request_refuse(request, WC_ERROR_DENIED, "world %s is not editable; give it editable: true in the config",
                       name);
    else if ((use == SAVE_EDITED || use == SAVE_RESTORED) && editing->is_follower)
        request_refuse(request, WC_ERROR_DENIED,
                       "world %s is a follower, and takes no edits of its own; make them where it follows", name);
    else if ((use == SAVE_FOLLOWS || use == SAVE_RESTORED) && editing->replicate)
        request_refuse(request, WC_ERROR_DENIED, "world %s is replicated, and changes only through its stream", name);
    else if (use == SAVE_FOLLOWS && !editing->is_follower)
        request_refuse(request, WC_ERROR_DENIED, "world %s is not a follower; give it follower: true in the config",
                       name);
    else if (promises_owed(request.peer, ASKER_OF_SAVES) >= MOST_UNANSWERED)
        request_refuse(request, WC_ERROR_LIMIT, "%d earlier requests about saves are still unanswered",
                       MOST_UNANSWERED);
    else
        return world->host.editor;
    return NULL;
}

struct editor *editor_named(struct service *service, struct request request, const char *name, bool is_whole,
                            enum save_use use)
{
    struct error error;
    struct world *world = NULL;
    if (!is_whole || !memchr(name, '\0', WC_NAME_BYTES))
        request_refuse(request, WC_ERROR_INVALID, "the request is malformed");
    else if (!(world = worlds_find(CONTAINER_OF(service, struct commands, service)->worlds, name, &error)))
        request_refuse(request, WC_ERROR_NOT_FOUND, "%s", error.text);
    return world ? editor_for(request, world, use) : NULL;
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
    wc_applied applied = {batch->sequence, batch->receipt.revision, batch->receipt.added};
    if (batch->form == BATCH_CHANGES)
        promise_keep(sent->promise, batch->result, &applied, sizeof applied, &batch->error);
    else
        promise_keep(sent->promise, batch->result, &batch->receipt, sizeof batch->receipt, &batch->error);
    free((void *)batch->bytes);
    free(sent);
}

static void batch_delayed(struct submission *submission, const struct error *cause)
{
    promise_delay(&CONTAINER_OF(submission, struct sent_batch, submission)->promise, cause);
}

void submit_batch(struct editor *editor, struct request request, enum batch_form form, const void *body, size_t length)
{
    struct sent_batch *sent = NEW(struct sent_batch);
    *sent = (struct sent_batch){{.batch = {.bytes = memory_copy(body, length), .length = length, .form = form},
                                 .done = batch_done,
                                 .delayed = batch_delayed},
                                promise_make(request, ASKER_OF_SAVES)};
    if (editor_submit(editor, &sent->submission))
        return;
    sent->submission.batch.result = WC_ERROR_LIMIT;
    error_set(&sent->submission.batch.error, "too many batches are waiting to be saved in this world; try again later");
    batch_done(&sent->submission);
}

void take_batch(struct service *service, struct request request, const void *body, size_t length)
{
    struct editor *editor = editor_named(
        service, request, body, length >= sizeof(struct batch_head) && length <= WC_MAX_BATCH_BYTES, SAVE_EDITED);
    if (editor)
        submit_batch(editor, request, BATCH_EDITS, body, length);
}

/* ---- Questions ---- */

struct sent_question {
    struct save_query query;
    struct promise promise;
    struct saved_question question;
    struct save_answer answer;
};

void query_release(struct save_query *query)
{
    rules_release(&query->rules);
    save_state_release(query->state);
}

static bool run_question(struct save_job *job, struct save *save, struct error *error)
{
    struct sent_question *sent = CONTAINER_OF(job, struct sent_question, query.job);
    struct answer_inputs inputs = {&sent->question, &sent->query.rules, sent->query.state};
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
    struct editor *editor = editor_named(service, request, body, length >= sizeof(struct saved_question), SAVE_READ);
    if (!editor)
        return;
    struct sent_question *sent = NEW(struct sent_question);
    *sent = (struct sent_question){.query.job = {run_question, question_done, REQUEST_RETRIES},
                                   .promise = promise_make(request, ASKER_OF_SAVES)};
    memcpy(&sent->question, body, sizeof sent->question);
    editor_query(editor, &sent->query);
}
