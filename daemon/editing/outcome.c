/* Putting what came of a write in service, and answering those who asked for it. */
#include "editing/editor.h"
#include "editing/internal.h"

/* A daemon that is on its way out may still have the save, which is no reason to fail the world. */
#define OPENING_TIMEOUT_NS (2 * NS_PER_S)
/* Views come first. */
#define CHECK_DELAY_NS (2 * NS_PER_S)
/* Cells this near to an edit may be built from it. */
#define EFFECT_M 256.0

static struct box effect_of(const struct world_change *change)
{
    struct box all = change->ground;
    box_add(&all, &change->objects);
    box_add(&all, &change->tiles);
    return box_meets(&all, &all) ? column_of(rect_widened(rect_under(&all), EFFECT_M)) : all;
}

struct state_disposal {
    struct job job;
    struct save_state *state;
};

static void release_state(struct job *job)
{
    save_state_release(CONTAINER_OF(job, struct state_disposal, job)->state);
}

static void free_disposal(struct job *job)
{
    free(CONTAINER_OF(job, struct state_disposal, job));
}

/* A state that was read afresh shares nothing with the one before, and freeing all of that could stall the loop. */
static void release_on_worker(struct editor *editor, struct save_state *state)
{
    struct state_disposal *disposal = NEW(struct state_disposal);
    *disposal = (struct state_disposal){{.run = release_state, .done = free_disposal}, state};
    pool_submit(editor->pool, &disposal->job);
}

/* A save that numbers its own batches, and opens past the revision that its world remembers, has caught up with that
 * since. The daemon was killed before the world could note it. */
static uint64_t skipped_by(const struct editor *editor, const struct save_write *write)
{
    const struct save_totals *totals = &write->state->totals;
    bool has_caught_up = !editor->rules.kinds && write->kind == WRITE_OPEN && !write->rules.is_follower &&
                         !totals->place.stream && totals->sequence > editor->listener->revision(editor->listener);
    return has_caught_up ? totals->sequence : write->change.skipped;
}

static void put_in_service(struct editor *editor, const struct save_write *write)
{
    const struct save_change *saved = &write->change;
    struct world_change change = {
        .sequence = write->state->totals.sequence,
        .skipped = skipped_by(editor, write),
        .ground = saved->ground,
        .objects = saved->objects,
        .tiles = saved->tiles,
        .changed_objects = saved->changed_objects.items,
        .changed_object_count = saved->changed_objects.count,
    };
    static const struct error has_new_rules = {"the world's fingerprint has changed"};
    bool is_another_world = write->rules.kinds && editor->rules.kinds && write->fingerprint != editor->fingerprint;
    assert(saved->is_whole || change.sequence >= editor->state->totals.sequence);
    if (saved->is_whole) {
        if (editor->rules.kinds &&
            memcmp(&editor->state->totals, &write->state->totals, sizeof write->state->totals) != 0)
            change.ground = change.objects = change.tiles = box_everywhere();
        editor->damage = editor->write_error = editor->read_error = (struct error){0};
        object_tree_clear(&editor->objects);
        object_tree_learn(&editor->objects, GROUP_ROOT, &saved->groups);
    } else {
        object_tree_update(&editor->objects, &saved->groups);
    }
    if (write->rules.kinds) {
        rules_release(&editor->rules);
        editor->rules = rules_hold(&write->rules);
        editor->fingerprint = write->fingerprint;
        release_on_worker(editor, editor->state);
    } else {
        save_state_release(editor->state);
    }
    editor->state = save_state_hold(write->state);
    if (VALIDATING)
        object_tree_validate(&editor->objects, &editor->state->totals);
    change.effect = effect_of(&change);
    editor->revision_offset = editor->listener->edited(editor->listener, &change) - change.sequence;
    waiters_wake(&editor->waiters);
    waiters_wake(&editor->watchers);
    /* They were delivered for the old rules. Under these they would be refused here, and accepted everywhere else. */
    if (is_another_world)
        editor_fail_all(editor, &editor->deliveries, &has_new_rules);
    if (write->needs_check)
        timer_start(editor->loop, &editor->check_delay, CHECK_DELAY_NS);
}

static void end_opening(struct editor *editor, const struct error *error)
{
    bool is_superseded = editor->owes_opening || editor_has_part(editor, PART_EXPECTED);
    bool will_retry = error && error->is_transient;
    editor_note(editor, &editor->open_error, error);
    if (!is_superseded && (!will_retry || clock_now_ns() - editor->awaited_since_ns > OPENING_TIMEOUT_NS))
        editor->awaited_since_ns = 0;
    editor->owes_opening |= will_retry;
    if (will_retry && !is_superseded)
        retry_later(&editor->opening);
}

static struct submission *submission_of(struct batch *batch)
{
    return CONTAINER_OF(batch, struct submission, batch);
}

/* Proposals cannot be left out of their order, and have no client to give up on them. */
static bool will_retry_batches(const struct editor *editor, const struct save_write *write)
{
    return !write->ok && write->error.is_transient && editor->listener &&
           (write->batches.items[0]->form == BATCH_PROPOSAL || editor->committing.backoff.retries < REQUEST_RETRIES);
}

static void end_batches(struct editor *editor, const struct save_write *write)
{
    if (will_retry_batches(editor, write)) {
        for (size_t i = write->batches.count; i-- > 0;) {
            struct submission *submission = submission_of(write->batches.items[i]);
            list_push_front(editor_line_of(editor, submission), &submission->link);
        }
        retry_later(&editor->committing);
        return;
    }
    retry_reset(&editor->committing);
    struct error error = write->needs_opening && editor->open_error.text[0] ? editor->open_error : write->error;
    error_prefix(&error, "nothing is changed, since it cannot be saved");
    const struct batch *last = write->batches.items[write->batches.count - 1];
    bool breaks_order = last->form == BATCH_PROPOSAL && (!write->ok || last->result == WC_ERROR_FAILED);
    if (write->ok)
        error = last->error;
    VECTOR_EACH (batch, &write->batches) {
        (*batch)->receipt.revision += editor->revision_offset;
        if (write->ok)
            editor_answer(editor, submission_of(*batch));
        else
            editor_fail(editor, submission_of(*batch), &error);
    }
    if (breaks_order)
        editor_fail_all(editor, &editor->deliveries, &error);
}

static void free_expiry(struct submission *submission)
{
    free((void *)submission->batch.bytes);
    free(submission);
}

/* Takes over their bytes. One that comes to nothing is made again after the next look. */
static void submit_expired(struct editor *editor, batch_vector *batches)
{
    VECTOR_EACH (batch, batches) {
        struct submission *submission = memory_copy(&(struct submission){*batch, free_expiry}, sizeof *submission);
        if (!editor_submit(editor, submission))
            free_expiry(submission);
    }
    batches->count = 0;
}

static void end_transfer(struct editor *editor, const struct save_write *write)
{
    struct save_transfer *transfer = editor->transfer;
    transfer->fd = write->kind == WRITE_RECEIVE ? write->fd : -1;
    transfer->ticket = write->ticket;
    transfer->result = write->result;
    transfer->sequence = editor->state->totals.sequence;
    transfer->revision = transfer->sequence + editor->revision_offset;
    transfer->done(transfer, write->ok ? NULL : &write->error);
}

/* Returns whether the status may have changed. */
static bool take_outcome(struct editor *editor, struct save_write *write)
{
    const struct error *error = write->ok ? NULL : &write->error;
    bool has_news = write->kind == WRITE_OPEN || write->kind == WRITE_RESTORE;
    if (write->kind == WRITE_OPEN) {
        end_opening(editor, error);
    } else if (write->expired.count) {
        submit_expired(editor, &write->expired);
    } else if (write->kind == WRITE_BATCHES || write->kind == WRITE_EXPIRY) {
        has_news = editor_note(editor, &editor->write_error, error);
    } else if (write->kind == WRITE_RESTORE && write->ok && editor->open_error.text[0]) {
        /* The rules that the old save would not have may suit this one. */
        editor->owes_opening = true;
        editor->awaited_since_ns = clock_now_ns();
        retry_reset(&editor->opening);
    }
    if (write->ok && (write->rules.kinds || write->state != editor->state) && write->kind != WRITE_RECEIVE)
        put_in_service(editor, write);
    editor->owes_opening |= write->needs_opening;
    editor->owes_checkpoint = write->needs_checkpoint;
    if (!write->needs_checkpoint)
        retry_reset(&editor->checkpointing);
    else if (write->kind == WRITE_CHECKPOINT)
        retry_later(&editor->checkpointing);
    editor_plan_expiry(editor);
    return has_news;
}

void editor_end_write(struct job *job)
{
    struct editor *editor = CONTAINER_OF(job, struct editor, job);
    struct save_write *write = &editor->write;
    if (editor->listener && take_outcome(editor, write))
        editor->listener->changed(editor->listener);
    if (write->kind == WRITE_BATCHES)
        end_batches(editor, write);
    else if (write->kind == WRITE_RECEIVE || write->kind == WRITE_RESTORE)
        end_transfer(editor, write);
    write_clear(write);
    editor->is_writing = false;
    editor_schedule(editor);
    editor_free_save_if_idle(editor);
}
