/* The editor's requests, and which of them is written next. */
#include "editing/editor.h"
#include "editing/internal.h"

/* A view keeps its frame until the cells that were edited are whole again, so a steady stream of edits could keep it
 * for ever. Once it has waited this long, batches wait for it instead, and then go to disk together. */
#define VIEW_TIMEOUT_NS (50 * NS_PER_MS)
#define BATCH_TIMEOUT_NS (2 * NS_PER_S)
/* Batches outlive their clients, so the limit on each of those is not enough. */
#define MOST_WAITING_BYTES (256 * MIB)

void editor_schedule(struct editor *editor)
{
    if (editor->listener)
        timer_start(editor->loop, &editor->next, 0);
}

void editor_plan_expiry(struct editor *editor)
{
    bool has_work = editor->state->totals.transient_count && editor->rules.is_editable && !editor->rules.is_follower &&
                    !editor->damage.text[0];
    if (has_work && !editor->owes_expiry && !timer_is_running(&editor->expiry))
        timer_start(editor->loop, &editor->expiry, editor->linger_ms * NS_PER_MS);
}

static bool views_allow_commit(struct editor *editor)
{
    uint64_t lag_ns = editor->listener->view_lag_ns(editor->listener);
    if ((lag_ns < VIEW_TIMEOUT_NS || lag_ns > BATCH_TIMEOUT_NS) && !editor->listener->is_paused(editor->listener))
        return true;
    timer_start(editor->loop, &editor->next, NS_PER_MS);
    return false;
}

struct list *editor_line_of(struct editor *editor, const struct submission *submission)
{
    return submission->batch.form == BATCH_PROPOSAL ? &editor->deliveries : &editor->submissions;
}

/* Changes are kept or refused whole, so they have a transaction to themselves. */
static void take_batches(struct editor *editor, struct list *line)
{
    struct save_write *write = &editor->write;
    size_t bytes = 0;
    write->kind = WRITE_BATCHES;
    LIST_EACH (submission, line, struct submission, link) {
        bool is_alone = submission->batch.form == BATCH_CHANGES;
        if (bytes >= WC_MAX_BATCH_BYTES || (is_alone && write->batches.count))
            break;
        bytes += is_alone ? WC_MAX_BATCH_BYTES : submission->batch.length;
        list_remove(&submission->link);
        VECTOR_PUSH(&write->batches, &submission->batch);
    }
}

/* Hands the world's own batches to the replicator. Packing them takes time, so a turn of the loop does only so many. */
static void propose(struct editor *editor)
{
    static const struct error is_replicated = {"the world is replicated, and takes changes only from its stream"};
    byte_list entry = {0};
    size_t bytes = 0;
    for (struct submission *submission;
         editor->replicator && (submission = LIST_FIRST_OF(&editor->submissions, struct submission, link));) {
        struct batch *batch = &submission->batch;
        if (bytes >= WC_MAX_BATCH_BYTES) {
            editor_schedule(editor);
            break;
        }
        bytes += batch->length;
        list_remove(&submission->link);
        if (batch->form == BATCH_CHANGES) {
            editor_fail(editor, submission, &is_replicated);
            continue;
        }
        byte_list proposal = {0};
        entry_make(&entry, &editor->rules, batch->bytes, batch->length, batch->form == BATCH_EXPIRY);
        packet_write(&proposal, PROPOSAL_FORMAT, &editor->fingerprint, sizeof editor->fingerprint, &entry);
        editor->replicator->propose(editor->replicator, submission, proposal.items, proposal.count);
    }
    VECTOR_FREE(&entry);
}

static void take_expiry(struct editor *editor)
{
    struct save_write *write = &editor->write;
    editor->owes_expiry = false;
    *write = (struct save_write){
        .kind = WRITE_EXPIRY, .foci = editor->listener->foci(editor->listener), .near_m = editor->near_m};
    write->knows_foci = !editor->rules.is_follower &&
                        (!editor->replicator || editor->replicator->may_expire(editor->replicator, &write->foci));
}

static void take_transfer(struct editor *editor)
{
    editor->transfer = LIST_FIRST_OF(&editor->transfers, struct save_transfer, link);
    list_remove(&editor->transfer->link);
    editor->write.kind = editor->transfer->is_received ? WRITE_RESTORE : WRITE_RECEIVE;
    editor->write.ticket = editor->transfer->ticket;
    editor->write.is_snapshot = editor->transfer->is_snapshot;
    if (editor->transfer->is_received)
        editor->write.rules = rules_hold(editor->rules.kinds ? &editor->rules : &editor->wanted);
}

/* Fills in editor->write, or returns false. */
static bool choose_write(struct editor *editor, uint32_t state)
{
    struct save_write *write = &editor->write;
    struct list *line =
        editor->replicator || !list_is_empty(&editor->deliveries) ? &editor->deliveries : &editor->submissions;
    bool has_parts = !editor_has_part(editor, PART_EXPECTED) && !editor_has_part(editor, PART_MISSING);
    if (editor->owes_opening && has_parts && !timer_is_running(&editor->opening.timer)) {
        editor->owes_opening = false;
        *write = (struct save_write){.kind = WRITE_OPEN, .rules = rules_hold(&editor->wanted)};
    } else if (editor->owes_checkpoint && !timer_is_running(&editor->checkpointing.timer)) {
        write->kind = WRITE_CHECKPOINT;
    } else if (state != WC_WORLD_OPENING && !list_is_empty(&editor->transfers)) {
        take_transfer(editor);
    } else if (state != WC_WORLD_READY || timer_is_running(&editor->committing.timer) ||
               (!editor->owes_expiry && list_is_empty(line)) || !views_allow_commit(editor)) {
        return false;
    } else if (editor->owes_expiry) {
        take_expiry(editor);
    } else {
        take_batches(editor, line);
    }
    return true;
}

void editor_answer(struct editor *editor, struct submission *submission)
{
    if (submission->batch.form != BATCH_PROPOSAL)
        editor->submitted_bytes -= submission->batch.length;
    submission->done(submission);
}

void editor_fail(struct editor *editor, struct submission *submission, const struct error *error)
{
    submission->batch.result = WC_ERROR_FAILED;
    submission->batch.error = *error;
    editor_answer(editor, submission);
}

void editor_fail_all(struct editor *editor, struct list *line, const struct error *error)
{
    LIST_EACH (submission, line, struct submission, link) {
        list_remove(&submission->link);
        editor_fail(editor, submission, error);
    }
}

static void refuse_transfers(struct editor *editor, const struct error *error)
{
    LIST_EACH (transfer, &editor->transfers, struct save_transfer, link) {
        list_remove(&transfer->link);
        transfer->done(transfer, error);
    }
}

/* Or with an error, refuses them. */
static void start_queries(struct editor *editor, const struct error *error)
{
    LIST_EACH (query, &editor->queries, struct save_query, job.link) {
        list_remove(&query->job.link);
        if (error) {
            query->job.done(&query->job, error);
            continue;
        }
        query->rules = rules_hold(&editor->rules);
        query->state = save_state_hold(editor->state);
        save_queue_push(query->is_long ? &editor->copies : &editor->reads, &query->job);
    }
}

void editor_refuse_all(struct editor *editor, const struct error *error)
{
    editor_fail_all(editor, &editor->submissions, error);
    editor_fail_all(editor, &editor->deliveries, error);
    refuse_transfers(editor, error);
    start_queries(editor, error);
}

void editor_start_next(struct timer *timer)
{
    struct editor *editor = CONTAINER_OF(timer, struct editor, next);
    if (editor->owes_news) {
        editor->owes_news = false;
        editor->listener->changed(editor->listener);
    }
    struct editor_status status = editor_status(editor);
    if (status.state != WC_WORLD_OPENING)
        start_queries(editor, status.state == WC_WORLD_FAILED ? status.error : NULL);
    if (status.state == WC_WORLD_FAILED || (status.state == WC_WORLD_READY && editor->damage.text[0])) {
        editor_fail_all(editor, &editor->submissions, status.error);
        editor_fail_all(editor, &editor->deliveries, status.error);
        editor->owes_expiry = false;
    }
    if (status.state == WC_WORLD_FAILED && editor_has_part(editor, PART_MISSING))
        refuse_transfers(editor, status.error);
    if (status.state == WC_WORLD_READY && editor->replicator)
        propose(editor);
    if (editor->is_writing || !choose_write(editor, status.state))
        return;
    editor->write.least_sequence = editor->listener->revision(editor->listener) + 1;
    editor->is_writing = true;
    pool_submit(editor->pool, &editor->job);
}

static void request(struct editor *editor, struct list *list, struct list *link)
{
    assert(editor->listener);
    list_push_back(list, link);
    editor_schedule(editor);
}

bool editor_submit(struct editor *editor, struct submission *submission)
{
    if (editor->submitted_bytes + submission->batch.length > MOST_WAITING_BYTES)
        return false;
    editor->submitted_bytes += submission->batch.length;
    request(editor, &editor->submissions, &submission->link);
    return true;
}

void editor_deliver(struct editor *editor, struct submission *submission)
{
    assert(submission->batch.form == BATCH_PROPOSAL);
    request(editor, &editor->deliveries, &submission->link);
}

void editor_replicate(struct editor *editor, struct replicator *replicator)
{
    editor->replicator = replicator;
    editor_schedule(editor);
}

void editor_transfer(struct editor *editor, struct save_transfer *transfer)
{
    transfer->fd = -1;
    transfer->result = WC_ERROR_FAILED;
    request(editor, &editor->transfers, &transfer->link);
}

void editor_query(struct editor *editor, struct save_query *query)
{
    request(editor, &editor->queries, &query->job.link);
}
