/* MESSAGE_CHANGES: reading a save's log, waiting for it to grow, and following another. */
#include "commands/edits.h"

enum {
    MOST_WATCHES = 1024, /* of one client */
};

/* ---- Reading ---- */

struct log_question {
    struct save_query query;
    struct promise promise;
    struct changes_request request;
    byte_list reply;
    struct error gap;
};

static bool run_question(struct save_job *job, struct save *save, struct error *error)
{
    struct log_question *question = CONTAINER_OF(job, struct log_question, query.job);
    return save_read_log(save, &question->query.rules, &question->request, &question->reply, &question->gap, error);
}

static void question_done(struct save_job *job, const struct error *error)
{
    struct log_question *question = CONTAINER_OF(job, struct log_question, query.job);
    wc_result result = error ? WC_ERROR_FAILED : question->reply.count ? WC_OK : WC_ERROR_GAP;
    promise_keep(question->promise, result, question->reply.items, question->reply.count,
                 error ? error : &question->gap);
    query_release(&question->query);
    VECTOR_FREE(&question->reply);
    free(question);
}

static void ask_log(struct editor *editor, struct request request, const struct changes_request *asked)
{
    struct log_question *question = NEW(struct log_question);
    *question = (struct log_question){.query.job = {run_question, question_done, REQUEST_RETRIES},
                                      .promise = promise_make(request, ASKER_OF_SAVES),
                                      .request = *asked};
    editor_query(editor, &question->query);
}

/* ---- Waiting. It may last for ever, so it ends with its client, which a promise would not. ---- */

struct client_watches {
    struct attachment attachment;
    struct list list;
    size_t count;
};

struct revision_watch {
    struct client_watches *all;
    struct request request;
    struct editor *editor;
    uint64_t known;
    struct editor_waiter waiter;
    struct list link;
};

static void end_watch(struct revision_watch *watch)
{
    watch->all->count--;
    list_remove(&watch->waiter.link);
    list_remove(&watch->link);
    free(watch);
}

static void drop_watches(struct attachment *attachment)
{
    struct client_watches *all = CONTAINER_OF(attachment, struct client_watches, attachment);
    LIST_EACH (watch, &all->list, struct revision_watch, link)
        end_watch(watch);
    list_remove(&attachment->link);
    free(all);
}

/* A client whose world has been closed is told what it knew. It asks again, and so finds what has taken its place. */
static void look(struct editor_waiter *waiter)
{
    struct revision_watch *watch = CONTAINER_OF(waiter, struct revision_watch, waiter);
    struct request request = watch->request;
    uint64_t revision = editor_state(watch->editor)->totals.sequence;
    if (!editor_is_closed(watch->editor) && (!editor_rules(watch->editor) || revision == watch->known)) {
        editor_watch(watch->editor, waiter);
        return;
    }
    end_watch(watch);
    request_reply(request, &revision, sizeof revision);
}

static void watch_revision(struct editor *editor, struct request request, uint64_t known)
{
    struct attachment *attachment = peer_attachment(request.peer, drop_watches);
    struct client_watches *all =
        attachment ? CONTAINER_OF(attachment, struct client_watches, attachment) : NEW(struct client_watches);
    if (!attachment) {
        all->attachment.drop = drop_watches;
        list_init(&all->list);
        peer_attach(request.peer, &all->attachment);
    }
    struct editor_status status = editor_status(editor);
    if (status.state == WC_WORLD_FAILED) {
        request_refuse(request, WC_ERROR_FAILED, "%s", status.error->text);
    } else if (all->count == MOST_WATCHES) {
        request_refuse(request, WC_ERROR_LIMIT, "a client may wait for the changes of %d worlds", MOST_WATCHES);
    } else {
        struct revision_watch *watch = NEW(struct revision_watch);
        *watch = (struct revision_watch){all, request, editor, known, {.wake = look}};
        all->count++;
        list_init(&watch->waiter.link);
        list_push_back(&all->list, &watch->link);
        look(&watch->waiter);
    }
}

void ask_changes(struct service *service, struct request request, const void *body, size_t length)
{
    struct changes_request asked = {0};
    memcpy(&asked, body, min_u64(length, sizeof asked));
    uint32_t operation = asked.operation;
    bool follows =
        operation == CHANGES_APPLY || operation == CHANGES_RECEIVE_SNAPSHOT || operation == CHANGES_LOAD_SNAPSHOT;
    struct editor *editor =
        editor_named(service, request, asked.world, length >= sizeof asked, follows ? SAVE_FOLLOWS : SAVE_READ);
    if (!editor)
        return;
    if (operation == CHANGES_READ || operation == CHANGES_LIST)
        ask_log(editor, request, &asked);
    else if (operation == CHANGES_WATCH)
        watch_revision(editor, request, asked.number);
    else if (operation == CHANGES_APPLY)
        submit_batch(editor, request, BATCH_CHANGES, (const char *)body + sizeof asked, length - sizeof asked);
    else if (operation == CHANGES_TAKE_SNAPSHOT)
        send_snapshot(editor, request);
    else if (follows)
        take_snapshot_step(editor, request, operation == CHANGES_LOAD_SNAPSHOT, asked.number);
    else
        request_refuse(request, WC_ERROR_INVALID,
                       "this daemon does not know request %u about changes; it may be older than the library",
                       operation);
}
