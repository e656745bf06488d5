/* The errands that give an editor a whole new state: opening its save, and restoring it. And the check of a large one.
 */
#include "base/clock.h"
#include "editing/editor.h"

/* Views come first. */
#define CHECK_DELAY_NS (2 * NS_PER_S)

struct opening {
    struct errand errand;
    struct editor *editor;
    struct realm *realm;
    struct save_terms terms;
    struct restoring *restoring; /* or NULL */
    uint64_t ticket, revision;

    bool ok, is_unchecked;
    struct error error;
    struct edition *edition; /* NULL where the save is not open */
    basis basis;
    quarter_list top;
};

static void run_opening(struct errand *errand, struct save *save)
{
    struct opening *opening = CONTAINER_OF(errand, struct opening, errand);
    opening->ok = opening->restoring
                      ? save_restore(save, opening->ticket, &opening->terms, opening->revision, &opening->error)
                      : save_open(save, &opening->terms, &opening->error);
    if (!save->edition)
        return;
    opening->edition = edition_hold(save->edition);
    opening->basis = basis_copy(&save->basis);
    opening->is_unchecked = save->is_unchecked;
    save->is_unchecked = false;
    quarters_under(&save->database, QUARTER_ROOT, &opening->top);
    struct error later;
    opening->ok &= save_settle(save, opening->ok ? &opening->error : &later);
}

static void put_in_service(struct opening *opening)
{
    struct editor *editor = opening->editor;
    if (opening->restoring || !editor->realm)
        census_clear(&editor->census);
    realm_release(editor->realm);
    editor->realm = realm_hold(opening->realm);
    edition_release(editor->edition);
    editor->edition = edition_hold(opening->edition);
    basis_free(&editor->basis);
    editor->basis = basis_copy(&opening->basis);
    editor->has_trouble = false;
    census_learn(&editor->census, QUARTER_ROOT, &opening->top);
    struct box everywhere = box_everywhere();
    stream_world_revise(editor->world, editor->edition->tally.revision, opening->restoring ? &everywhere : NULL);
    editor_wake(editor);
    editor_plan_sweep(editor);
    if (opening->is_unchecked && !opening->restoring)
        timer_start(editor->context->loop, &editor->check, CHECK_DELAY_NS);
}

static void opened(struct errand *errand, const struct error *refusal)
{
    struct opening *opening = CONTAINER_OF(errand, struct opening, errand);
    struct editor *editor = opening->editor;
    bool was_open = editor->realm != NULL;
    refusal = refusal ? refusal : opening->ok ? NULL : &opening->error;
    if (editor->world && !refusal) {
        put_in_service(opening);
    } else if (editor->world && !opening->edition) {
        realm_release(editor->realm);
        editor->realm = NULL;
        if (was_open || !opening->restoring)
            editor_give_up(editor, refusal->text);
    }
    if (opening->restoring)
        opening->restoring->done(opening->restoring, refusal);
    if (editor->listener && !opening->restoring)
        editor->listener->opened(editor->listener, refusal);
    else if (editor->listener && !refusal)
        editor->listener->restored(editor->listener);
    realm_release(opening->realm);
    edition_release(opening->edition);
    basis_free(&opening->basis);
    VECTOR_FREE(&opening->top);
    free(opening);
}

static struct opening *opening_new(struct editor *editor, struct realm *realm)
{
    struct opening *opening = NEW(struct opening);
    *opening = (struct opening){
        .errand = {.run = run_opening, .done = opened, .needs_no_save = true},
        .editor = editor,
        .realm = realm_hold(realm),
        .terms = {{&realm->land, realm->library, realm->heightmap_id},
                  editor->config.is_editable,
                  editor->config.carry_over},
    };
    editor_run(editor, &opening->errand);
    return opening;
}

void editor_open(struct editor *editor, struct realm *realm)
{
    realm_release(editor->offered);
    editor->offered = realm_hold(realm);
    opening_new(editor, realm);
}

void editor_restore(struct editor *editor, uint64_t ticket, struct restoring *restoring)
{
    struct opening *opening = opening_new(editor, editor->realm ? editor->realm : editor->offered);
    editor->restores++;
    opening->restoring = restoring;
    opening->ticket = ticket;
    opening->revision = stream_world_revision(editor->world);
}

/* ---- The check ---- */

struct checking {
    struct job job;
    struct errand errand;
    struct editor *editor;
    uint64_t restores; /* the editor's count when it started */
    bool is_sound;
    struct error error;
};

static void run_check(struct job *job)
{
    struct checking *checking = CONTAINER_OF(job, struct checking, job);
    checking->is_sound = save_check_file(checking->editor->folder, &checking->error);
}

static void mark_damaged(struct errand *errand, struct save *save)
{
    struct checking *checking = CONTAINER_OF(errand, struct checking, errand);
    save->database.is_damaged = true;
    save->database.fault = checking->error;
    save_is_damaged(save, &checking->error);
}

static void end_check(struct errand *errand, const struct error *refusal)
{
    struct checking *checking = CONTAINER_OF(errand, struct checking, errand);
    if (!refusal && checking->editor->world)
        editor_note_trouble(checking->editor, &checking->error);
    editor_release(checking->editor);
    free(checking);
}

static void checked(struct job *job)
{
    struct checking *checking = CONTAINER_OF(job, struct checking, job);
    struct editor *editor = checking->editor;
    if (checking->is_sound || !editor->world || editor->restores != checking->restores)
        end_check(&checking->errand, &checking->error);
    else
        editor_run(editor, &checking->errand);
}

void editor_check(struct timer *timer)
{
    struct editor *editor = CONTAINER_OF(timer, struct editor, check);
    struct checking *checking = NEW(struct checking);
    *checking = (struct checking){.job = {.run = run_check, .done = checked},
                                  .errand = {.run = mark_damaged, .done = end_check},
                                  .editor = editor_hold(editor),
                                  .restores = editor->restores};
    pool_submit(editor->context->copies, &checking->job);
}
