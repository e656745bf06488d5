/* The errands that raise a world's revision by editing it: batches, and the sweep for transient objects. */
#include "base/clock.h"
#include "editing/editor.h"

/* Cells this near to an edit may be built from it. */
#define EFFECT_M 256.0

struct committing {
    struct errand errand;
    struct editor *editor;
    struct commit commit;
    VECTOR(struct batch *) batches;
    struct residents clients; /* for a sweep */
    double near_m;
    struct edition *edition; /* as it has left the save */
    bool is_damaged;
    struct error damage;
};

static void run_commit(struct errand *errand, struct save *save)
{
    struct committing *committing = CONTAINER_OF(errand, struct committing, errand);
    if (committing->batches.count)
        save_commit(save, committing->batches.items, committing->batches.count, &committing->commit);
    else
        save_sweep(save, committing->clients.foci.items, committing->clients.foci.count, committing->near_m,
                   &committing->commit);
    committing->edition = edition_hold(save->edition);
    committing->is_damaged = save_is_damaged(save, &committing->damage);
}

static void put_in_service(struct committing *committing)
{
    struct editor *editor = committing->editor;
    if (committing->edition != editor->edition) {
        edition_release(editor->edition);
        editor->edition = edition_hold(committing->edition);
        census_update(&editor->census, &committing->commit.quarters);
        struct box effect = column_of(rect_widened(rect_under(&committing->commit.touched), EFFECT_M));
        stream_world_revise(editor->world, editor->edition->tally.revision, &effect);
        editor_wake(editor);
    }
    stream_world_reserve(editor->world, false);
    if (committing->is_damaged)
        editor_note_trouble(editor, &committing->damage);
    editor_plan_sweep(editor);
}

static void committed(struct errand *errand, UNUSED const struct error *refusal)
{
    struct committing *committing = CONTAINER_OF(errand, struct committing, errand);
    if (committing->editor->world)
        put_in_service(committing);
    VECTOR_EACH (batch, &committing->batches) {
        struct submission *submission = CONTAINER_OF(*batch, struct submission, batch);
        submission->done(submission);
    }
    edition_release(committing->edition);
    VECTOR_FREE(&committing->batches);
    VECTOR_FREE(&committing->clients.foci);
    VECTOR_FREE(&committing->commit.quarters);
    free(committing);
}

struct errand *commit_errand_new(struct editor *editor)
{
    struct committing *committing = NEW(struct committing);
    *committing = (struct committing){
        .errand = {.run = run_commit, .done = committed},
        .editor = editor,
        .commit = {.rates = editor->config.rates, .revision = stream_world_revision(editor->world)},
        .near_m = editor->config.near_m,
    };
    stream_world_reserve(editor->world, true);
    size_t bytes = 0;
    LIST_EACH (submission, &editor->submissions, struct submission, link) {
        if (editor->owes_sweep || bytes >= WC_MAX_BATCH_BYTES)
            break;
        bytes += submission->batch.length;
        list_remove(&submission->link);
        VECTOR_PUSH(&committing->batches, &submission->batch);
    }
    if (!committing->batches.count) {
        committing->clients = stream_world_clients(editor->world);
        editor->owes_sweep = false;
    }
    return &committing->errand;
}

void editor_sweep(struct timer *timer)
{
    struct editor *editor = CONTAINER_OF(timer, struct editor, sweep);
    editor->owes_sweep = true;
    editor_stir(editor);
}

void editor_plan_sweep(struct editor *editor)
{
    bool has_work = editor->edition->tally.transient_count && editor->config.is_editable && !editor->has_trouble;
    if (has_work && !editor->owes_sweep && !timer_is_running(&editor->sweep))
        timer_start(editor->context->loop, &editor->sweep, editor->config.linger_ms * NS_PER_MS);
}
